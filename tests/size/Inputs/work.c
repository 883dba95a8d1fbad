/* A stack machine and some sorting: code with enough repeats, loops and exits for every step of
 * `size` to have something to do. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    long stack[16];
    int depth, errors;
    unsigned hash;
} Machine;

static Machine diary;
static volatile unsigned long ticks;

__attribute__((noinline)) void note(Machine *machine, const char *what, int count, ...) {
    va_list values;
    va_start(values, count);
    while (*what)
        machine->hash = machine->hash * 31 + (unsigned char)*what++;
    while (count--)
        machine->hash = machine->hash * 31 + (unsigned)va_arg(values, long);
    va_end(values);
}

/* Called once, and too long to be inlined without asking. */
static unsigned mix(unsigned x) {
#define ROUND(n) x = (x ^ x >> (n)) * (2654435761U + 2 * (n)), x += x << (n) ^ (n)
    ROUND(3), ROUND(5), ROUND(7), ROUND(9), ROUND(11), ROUND(13), ROUND(15), ROUND(17);
    return x;
}

static long pop(Machine *machine) {
    if (machine->depth)
        return machine->stack[--machine->depth];
    note(machine, "empty", 1, (long)++machine->errors);
    return 1;
}

static void push(Machine *machine, long value) {
    if (machine->depth == 16)
        note(machine, "full", 2, (long)++machine->errors, pop(machine));
    machine->stack[machine->depth++] = value % 100003;
}

#define BINARY(name, result)                                                                       \
    __attribute__((noinline)) int name(Machine *machine, int times) {                              \
        int zeros = 0;                                                                             \
        for (int i = 0; i < times; i++) {                                                          \
            long a = pop(machine), b = pop(machine);                                               \
            note(machine, #name, 7, a, b, a + 1, b + 2, a - b, (long)i, (long)zeros);              \
            zeros += (result) == 0;                                                                \
            ticks = ticks * 6364136223846793005U + 1;                                              \
            note(&diary, "step", 2, 1L, (long)(ticks >> 40));                                      \
            push(machine, result);                                                                 \
        }                                                                                          \
        return zeros;                                                                              \
    }
BINARY(add, a + b)
BINARY(subtract, a - b)
BINARY(multiply, (a * b))
BINARY(divide, b ? a / b : 0)
BINARY(least, a < b ? a : b)

static int compare(const void *a, const void *b) {
    return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

/* A leaf, so its array lies below the stack pointer. */
__attribute__((noinline)) long spread(const long *values, int count) {
    volatile long buckets[8] = {0};
    for (int i = 0; i < count; i++)
        buckets[values[i] & 7] += values[i] % 100003;
    return (buckets[0] % 100003) ^ (buckets[3] % 100003) ^ (buckets[7] % 100003);
}

__attribute__((noinline)) unsigned work(const char *code) {
    Machine machine = {.hash = 1};
    for (; *code; code++) {
        long copy[machine.depth + 1];
        switch (*code) {
        case '+':
            machine.errors += add(&machine, 2);
            break;
        case '-':
            machine.errors += subtract(&machine, 1);
            break;
        case '*':
            machine.errors += multiply(&machine, 2);
            break;
        case '/':
            machine.errors += divide(&machine, 1);
            break;
        case ',':
            machine.errors += least(&machine, 3);
            break;
        case '.':
            memcpy(copy, machine.stack, sizeof(long) * (size_t)machine.depth);
            qsort(copy, (size_t)machine.depth, sizeof(long), compare);
            push(&machine, spread(copy, machine.depth));
            break;
        default:
            push(&machine, *code * 1237L);
        }
    }
    return mix(diary.hash) + machine.hash + (unsigned)pop(&machine);
}

#ifndef NO_MAIN
int main(void) {
    printf("%u\n", work("+abc*defghijklmnopqrstuvw.-/,+xyz.**--/,,,,,,,"));
}
#endif
