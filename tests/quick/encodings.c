// UNSUPPORTED: sanitized
// RUN: clang -O1 -D_GNU_SOURCE -Wall -Werror %s -o %t -I%{root}/framework/base -isystem `llvm-config --includedir` -L`llvm-config --libdir` -lLLVM
// RUN: %t | FileCheck %s
// CHECK: {{^[1-9][0-9][0-9][0-9][0-9][0-9]}} encodings, 0 wrong

/* Encodes every row of the table with every register and many kinds of address, and compares what
 * LLVM's disassembler reads with the text that was meant. */
// NOLINTBEGIN(bugprone-suspicious-include)
#include "../../framework/base/buffer.c"
#include "../../framework/base/memory.c"
#include "../../plugins/emit-x86/quick/machine/encode.c"
// NOLINTEND(bugprone-suspicious-include)

#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>

static const char *const mnemonics[] = {
#define X(name, text, ...) (text),
    QUICK_OPS(X)
#undef X
};

static LLVMDisasmContextRef disassembler;
static uint8_t bytes[64];
static Encoder encoder = {bytes, bytes, {0}};
static int tried, wrong;

/* A size of 16 means an xmm register. */
static const char *register_name(Reg reg, unsigned size) {
    static const char *const low[][8] = {
        [1] = {"al", "cl", "dl", "bl", "spl", "bpl", "sil", "dil"},
        [2] = {"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"},
        [4] = {"eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi"},
        [8] = {"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi"}};
    const char *ending = size == 1 ? "b" : size == 2 ? "w" : size == 4 ? "d" : "";
    static char names[4][8];
    static unsigned turn;
    if (size <= 8 && !(reg & 8))
        return low[size][reg & 7];
    char *name = names[turn++ % 4];
    snprintf(name, sizeof(names[0]), "%s%u%s", size == 16 ? "xmm" : "r", reg & 15, ending);
    return name;
}

static const char *operand_text(const Operand *rm, unsigned size) {
    static Buffer text;
    if (!rm->memory)
        return register_name(rm->base, size);
    text.size = 0;
    buffer_printf(&text, "[%s",
                  rm->base         ? register_name(rm->base, 8)
                  : rm->relocation ? "rip"
                                   : "");
    if (rm->index)
        buffer_printf(&text, rm->scale ? " + %2$d*%1$s" : " + %s", register_name(rm->index, 8),
                      1 << rm->scale);
    if (rm->disp && rm->base)
        buffer_printf(&text, " %c %d", rm->disp < 0 ? '-' : '+', abs(rm->disp));
    else if (rm->disp)
        buffer_printf(&text, "%d", rm->disp);
    buffer_printf(&text, "]");
    return text.data;
}

/* Checks the bytes so far. Memory must be `width` wide, unless that is NULL. */
static void expect(const char *width, const char *format, ...) {
    char wanted[128], read[128] = "", got[128] = "", *out = got;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(wanted, sizeof(wanted), format, arguments);
    va_end(arguments);
    size_t size = (size_t)(encoder.at - bytes);
    size_t done = LLVMDisasmInstruction(disassembler, bytes, size, 0, read, sizeof(read));
    if (strcmp(read, "\tlock") == 0) /* which it reads as an instruction of its own */
        done += LLVMDisasmInstruction(disassembler, bytes + done, size - done, 0,
                                      read + strlen(read), sizeof(read) - strlen(read));
    bool right = done == size;
    const char *previous = "";
    char *before_previous = got;
    for (char *word = strtok(read, " \t"); word; previous = word, word = strtok(NULL, " \t")) {
        if (strcmp(word, "ptr") != 0) {
            before_previous = out;
            out += sprintf(out, out == got ? "%s" : " %s", word);
            continue;
        }
        right &= !width || strcmp(previous, width) == 0;
        out = before_previous;
        *out = '\0';
    }
    tried++;
    if ((!right || strcmp(got, wanted) != 0) && wrong++ < 40)
        printf("wanted '%s', got '%s'\n", wanted, got);
    encoder.at = bytes;
    encoder.fixups.count = 0;
}

static const char *width_name(unsigned size) {
    return size == 1 ? "byte" : size == 2 ? "word" : size == 4 ? "dword" : "qword";
}

/* The sizes of the register and the r/m operand, by the manuals. */
static void operand_sizes(Op op, unsigned size, unsigned *reg, unsigned *rm) {
    static const struct {
        Op first, last;
        unsigned reg, rm; /* 0 is the instruction's size */
    } rows[] = {{OP_JUMP, OP_JUMP, 8, 8},
                {OP_ZERO8, OP_ZERO8, 4, 1},
                {OP_ZERO16, OP_ZERO16, 4, 2},
                {OP_ZERO32, OP_ZERO32, 4, 4},
                {OP_LOAD64, OP_LOAD64, 8, 8},
                {OP_SIGN8, OP_SIGN8, 8, 1},
                {OP_SIGN16, OP_SIGN16, 8, 2},
                {OP_SIGN32, OP_SIGN32, 8, 4},
                {OP_MOVD_IN, OP_MOVD_IN, 16, 4},
                {OP_MOVQ_IN, OP_MOVQ_IN, 16, 8},
                {OP_MOVD_OUT, OP_MOVD_OUT, 16, 4},
                {OP_MOVQ_OUT, OP_MOVQ_OUT, 16, 8},
                {OP_CVTSI2SS, OP_CVTSI2SD, 16, 0},
                {OP_CVTTSS2SI, OP_CVTTSD2SI, 4, 16},
                {OP_CVTTSS2SQ, OP_CVTTSD2SQ, 8, 16},
                {OP_CVTSS2SI, OP_CVTSD2SI, 4, 16},
                {OP_CVTSS2SQ, OP_CVTSD2SQ, 8, 16},
                {OP_PEXTRW, OP_MOVMSKPD, 4, 16},
                {OP_PINSRW, OP_PINSRW, 16, 4},
                {OP_NOP, OP_CMPXCHG, 0, 0},
                {OP_NOP, OP_COUNT, 16, 16}};
    size_t i = 0;
    while (op < rows[i].first || op > rows[i].last)
        i++;
    *reg = rows[i].reg ? rows[i].reg : size;
    *rm = rows[i].rm ? rows[i].rm : size;
}

static void check_immediates(Op op, unsigned size, const Operand *rm) {
    const int64_t values[] = {2, 63, 127, 128, 30000, 2000000000, -5, -200};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        int64_t value = values[i];
        if ((op_info[op].form == FORM_SHIFT && (value < 0 || value > 63)) ||
            (value >= 0 ? (value >> (8 * size - 1)) != 0 : size != 8))
            continue;
        encode_immediate(&encoder, op, size, rm, value);
        expect(width_name(size), "%s %s, %lld", mnemonics[op], operand_text(rm, size),
               (long long)value);
    }
}

static void check(Op op, unsigned size, Reg number, Operand rm) {
    const OpInfo *info = &op_info[op];
    unsigned reg_size = 0, rm_size = 0;
    operand_sizes(op, size, &reg_size, &rm_size);
    Reg reg = (reg_size == 16 ? XMM0 : RAX) + number;
    bool memory_only = info->form == FORM_WRITE || op == OP_LEA ||
                       (op >= OP_XCHG && op <= OP_XADD) ||
                       (info->form == FORM_OPERAND && op > OP_JUMP);
    if (rm.memory ? (info->traits & NO_MEMORY) || (info->form == FORM_UNARY && op > OP_NEG)
                  : memory_only)
        return;
    if (!rm.memory && rm_size == 16)
        rm.base += XMM0 - RAX;
    const char *width = rm_size < 16 && op != OP_PINSRW ? width_name(rm_size) : NULL;
    const char *name = mnemonics[op], *tail = info->traits & IMMEDIATE ? ", 9" : "";
    const char *own = register_name(reg, reg_size), *other = operand_text(&rm, rm_size);
    encode_op(&encoder, op, size, reg, &rm, 9);
    if (info->form == FORM_SHIFT)
        expect(width, "%s %s, cl", name, other);
    else if (info->form == FORM_UNARY || info->form == FORM_OPERAND)
        expect(width, "%s %s%s", name, other, tail);
    else if (info->form == FORM_ALU || info->form == FORM_EXPORT || (memory_only && op != OP_LEA))
        expect(width, "%s%s %s, %s", info->traits & LOCKED ? "lock " : "", name, other, own);
    else
        expect(width, "%s %s, %s%s", name, own, other, tail);
    if (info->form == FORM_ALU && op != OP_TEST) {
        encode_alu_into(&encoder, op, size, reg, &rm);
        expect(width, "%s %s, %s", name, own, other);
    }
    if (info->form == FORM_ALU || info->form == FORM_SHIFT || op == OP_STORE)
        check_immediates(op, size, &rm);
}

static void check_operands(Op op, unsigned size) {
    const int32_t offsets[] = {0, 8, -128, 127, 128, -100000};
    for (Reg i = 0; i < 256; i++) {
        Reg one = RAX + i % 16, other = RAX + i / 16;
        check(op, size, i / 16, operand_register(one));
        Operand memory = operand_memory(one, offsets[(i / 16 + i) % COUNT_OF(offsets)]);
        memory.index = other == RSP ? 0 : (uint8_t)other;
        memory.scale = other == RSP ? 0 : (i + i / 16) % 4;
        check(op, size, i * 7 % 16, memory);
        if (i < 16 * COUNT_OF(offsets))
            check(op, size, i * 5 % 16, operand_memory(one, offsets[i / 16]));
    }
    check(op, size, 9, (Operand){.memory = true, .relocation = 1});
    check(op, size, 3, operand_memory(0, 40));
}

int main(void) {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86Disassembler();
    disassembler = LLVMCreateDisasm("x86_64-pc-linux-gnu", NULL, 0, NULL, NULL);
    LLVMSetDisasmOptions(disassembler, LLVMDisassembler_Option_AsmPrinterVariant);
    for (Op op = OP_ADD; op < OP_COUNT; op++) {
        if (op_info[op].form == FORM_PLAIN) {
            encode_op(&encoder, op, 4, 0, &(Operand){0}, 0);
            expect(NULL, "%s", mnemonics[op]);
            continue;
        }
        bool has_narrow_forms =
            op != OP_IMUL && op != OP_LEA && op != OP_BSF && op != OP_BSR && op <= OP_CMPXCHG;
        unsigned smallest = !(op_info[op].traits & SIZED) ? 8 : has_narrow_forms ? 1 : 4;
        for (unsigned size = smallest; size <= 8; size *= 2)
            check_operands(op, size);
    }
    for (Reg reg = RAX; reg <= R15; reg++) {
        encode_short(&encoder, 0x50, false, reg);
        expect(NULL, "push %s", register_name(reg, 8));
        encode_short(&encoder, 0x0fc8, true, reg);
        expect(NULL, "bswap %s", register_name(reg, 8));
        encode_load_number(&encoder, reg, 4000000000);
        expect(NULL, "mov %s, 4000000000", register_name(reg, 4));
        encode_load_number(&encoder, reg, -3);
        expect(NULL, "mov %s, -3", register_name(reg, 8));
        encode_load_number(&encoder, reg, -4000000000);
        expect(NULL, "movabs %s, -4000000000", register_name(reg, 8));
    }
    const char *const nops[] = {
        "", "", " [rax]", " [rax]", " [rax + rax]", " [rax + rax]", " [rax]", " [rax + rax]"};
    for (unsigned size = 1; size <= COUNT_OF(nops); size++) {
        encode_padding(&encoder, size);
        expect(NULL, "nop%s", nops[size - 1]);
    }
    printf("%d encodings, %d wrong\n", tried, wrong);
    return wrong != 0;
}
