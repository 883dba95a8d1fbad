/* Runs the functions of random_ir.py on several inputs, and prints a hash of what each stores. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

extern void (*functions[])(uint8_t *memory, uint8_t *out);

uint64_t clobber(uint64_t value) {
    __asm__ volatile(".irp r,ax,cx,dx,si,di,8,9,10,11\n mov $-7, %%r\\r\n.endr\n"
                     ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
                     " pcmpeqb %%xmm\\n, %%xmm\\n\n.endr"
                     :
                     :
                     : "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11");
    return value * 3 + (uintptr_t)__builtin_frame_address(0) % 16;
}

int main(void) {
    for (int i = 0; functions[i]; i++) {
        uint64_t hash = 0, state = 1;
        for (int round = 0; round < 12; round++) {
            uint8_t bytes[256 + 128 * 64] = {0};
            for (int at = 0; at < 256; at++) {
                state = state * 6364136223846793005U + 1442695040888963407U;
                const uint8_t edges[] = {0, 0, 0, 0xff, 0xff, 0x80, 0x7f, 1};
                bytes[at] = round % 3 ? (uint8_t)(state >> 56) : edges[state >> 61];
            }
            functions[i](bytes, bytes + 256);
            for (size_t at = 0; at < sizeof(bytes); at++)
                hash = hash * 1000003 + bytes[at];
        }
        printf("%016llx\n", (unsigned long long)hash);
    }
    return 0;
}
