/* Adding registers, instructions and blocks to the function. */
#include "lowering.h"

#include <string.h>

#define POOL_ENTRY 16
#define POOL_MEMORY 32 /* how many entries back an equal constant is looked for */
#define MAX_FRAME (1U << 30)

Reg number(Lowering *l, int64_t value) {
    uint8_t bits = value ? (uint8_t)(64 - __builtin_clzll((uint64_t)value)) : 0;
    return reg_add(l, (Register){.home = HOME_NUMBER, .bits = bits, .value = value});
}

Reg pooled(Lowering *l, const void *bytes, size_t size) {
    static const uint8_t zeros[POOL_ENTRY] = {0};
    uint8_t entry[POOL_ENTRY] = {0};
    memcpy(entry, bytes, size);
    Buffer *pool = &l->function.constants;
    Register reg = {.home = HOME_POOL, .xmm = true, .bits = 64, .value = -1};
    if (memcmp(entry, zeros, POOL_ENTRY) == 0)
        return reg_add(l, reg);
    /* The entries of jump tables are still to change, so the search stays past the last. */
    size_t tables = l->function.tables.count, at = pool->size;
    size_t floor = tables ? l->function.tables.items[tables - 1].offset +
                                4 * (size_t)l->function.tables.items[tables - 1].count
                          : 0;
    for (int left = POOL_MEMORY; left && at >= floor + POOL_ENTRY && reg.value < 0; left--)
        if (memcmp(pool->data + (at -= POOL_ENTRY), entry, POOL_ENTRY) == 0)
            reg.value = (int64_t)at;
    if (reg.value < 0) {
        reg.value = (int64_t)pool->size;
        buffer_add(pool, entry, POOL_ENTRY);
    }
    return reg_add(l, reg);
}

Reg pooled_splat(Lowering *l, uint64_t value, unsigned bits) {
    uint8_t bytes[POOL_ENTRY];
    for (unsigned at = 0; at < POOL_ENTRY; at += bits / 8)
        memcpy(bytes + at, &value, bits / 8);
    return pooled(l, bytes, sizeof(bytes));
}

bool pooled_bytes(const Lowering *l, Reg reg, uint8_t bytes[16]) {
    const Register *found = reg_at(l, reg);
    if (found->home == HOME_POOL && found->value >= 0)
        memcpy(bytes, l->function.constants.data + found->value, POOL_ENTRY);
    else
        memset(bytes, 0, POOL_ENTRY);
    return found->home == HOME_POOL;
}

Reg local_reserve(Lowering *l, uint64_t size, uint32_t alignment) {
    uint32_t offset = (l->function.frame.locals + alignment - 1) & ~(alignment - 1);
    if (size > MAX_FRAME || offset + size > MAX_FRAME)
        refuse(l, "a stack frame of over 1 GiB");
    l->function.frame.locals = offset + (uint32_t)size;
    if (size > l->function.frame.largest_local)
        l->function.frame.largest_local = (uint32_t)size;
    return reg_add(l, (Register){.home = HOME_LOCAL, .bits = 64, .value = offset});
}

Address temporary(Lowering *l) {
    if (!l->temporary)
        l->temporary = local_reserve(l, 32, 16);
    return (Address){.base = l->temporary};
}

Reg compute(Lowering *l, Op op, unsigned size, Reg a, Reg b) {
    return result_of(l, (Ins){.op = op, .size = (uint8_t)size, .a = a, .b = b});
}

Reg compute_with(Lowering *l, Op op, unsigned size, Reg a, int64_t b) {
    if (b == 0 && op_info[op].form == FORM_SHIFT)
        return a;
    return compute(l, op, size, a, number(l, b));
}

Reg transform(Lowering *l, Op op, unsigned size, Reg operand, unsigned imm) {
    Ins ins = {.op = op, .size = (uint8_t)size, .imm = (uint8_t)imm};
    *(op_info[op].form == FORM_READ ? &ins.b : &ins.a) = operand;
    return result_of(l, ins);
}

void move(Lowering *l, Reg to, Reg from) {
    add(l, (Ins){.op = OP_MOVE, .d = to, .a = from});
}

Reg copy_of(Lowering *l, Reg from) {
    Reg copy = reg_fresh(l, reg_at(l, from)->xmm);
    move(l, copy, from);
    return copy;
}

Reg narrow(Lowering *l, Reg reg, unsigned bits) {
    if (bits < reg_at(l, reg)->bits)
        reg_at(l, reg)->bits = (uint8_t)bits;
    return reg;
}

Reg zero_extend(Lowering *l, Reg reg, unsigned bits) {
    int64_t value = 0;
    if (reg_at(l, reg)->bits <= bits)
        return reg;
    if (is_number(l, reg, &value))
        return number(l, (int64_t)((uint64_t)value & low_mask(bits)));
    if (is_machine_width(bits))
        reg = transform(l, OP_ZERO8 + __builtin_ctz(bits / 8), bits / 8, reg, 0);
    else
        reg = compute_with(l, OP_AND, size_for(bits), reg, (int64_t)low_mask(bits));
    return narrow(l, reg, bits);
}

Reg sign_extend(Lowering *l, Reg reg, unsigned bits) {
    int64_t value = 0;
    const Ins *source = definition(l, reg);
    if (bits == 64 || reg_at(l, reg)->bits < bits ||
        (source->op >= OP_SIGN8 && source->op <= OP_SIGN32 && source->size * 8U <= bits))
        return reg;
    if (is_number(l, reg, &value))
        return number(l, sign_extended((uint64_t)value, bits));
    if (is_machine_width(bits))
        return transform(l, OP_SIGN8 + __builtin_ctz(bits / 8), bits / 8, reg, 0);
    if (bits == 1)
        return transform(l, OP_NEG, 8, zero_extend(l, reg, 1), 0);
    return compute_with(l, OP_SAR, 8, compute_with(l, OP_SHL, 8, reg, 64 - bits), 64 - bits);
}

Reg extend(Lowering *l, Reg reg, unsigned bits, bool is_signed) {
    return is_signed ? sign_extend(l, reg, bits) : zero_extend(l, reg, bits);
}

void set_flags(Lowering *l, Op op, unsigned size, Reg a, Reg b) {
    add(l, (Ins){.op = op, .size = (uint8_t)size, .sets_flags = true, .a = a, .b = b});
}

Condition test_truth(Lowering *l, Reg reg) {
    unsigned negated = 0;
    int64_t value = 0;
    for (; is_from_this_block(l, reg); negated ^= value & 1) {
        const Ins *source = definition(l, reg);
        Op before = source[-1].op;
        if (source->op == OP_SET &&
            (before == OP_CMP || before == OP_TEST || op_info[before].form == FORM_COMPARE)) {
            Condition condition = source->imm ^ negated;
            add(l, source[-1]);
            return condition;
        }
        if (source->op != OP_XOR || !is_number(l, source->b, &value))
            break;
        reg = source->a;
    }
    set_flags(l, OP_TEST, 1, reg, number(l, 1));
    return CC_NE ^ negated;
}

Reg flag_value(Lowering *l, Condition condition) {
    return narrow(l, result_of(l, (Ins){.op = OP_SET, .imm = condition}), 1);
}

Reg flag_select(Lowering *l, Condition condition, Reg yes, Reg no) {
    Reg result = result_of(l, (Ins){.op = OP_SELECT, .imm = condition, .a = no, .b = yes});
    const Register *one = reg_at(l, yes), *other = reg_at(l, no);
    reg_at(l, result)->xmm = one->xmm;
    return narrow(l, result, one->bits > other->bits ? one->bits : other->bits);
}

uint32_t label_create(Lowering *l) {
    *APPEND(l->function.labels) = 0;
    return (uint32_t)l->function.labels.count - 1;
}

Block *block_begin(Lowering *l, uint32_t label, float frequency, bool cold) {
    Function *function = &l->function;
    function->labels.items[label] = (uint32_t)function->blocks.count;
    l->block_first = (uint32_t)function->code.count;
    *APPEND(function->code) = (Ins){.op = OP_LABEL};
    Block *block = APPEND(function->blocks);
    *block = (Block){.first = l->block_first,
                     .first_edge = (uint32_t)function->edges.count,
                     .frequency = frequency,
                     .cold = cold};
    return block;
}

static Block *last_block(const Lowering *l) {
    return &l->function.blocks.items[l->function.blocks.count - 1];
}

void block_continue(Lowering *l, uint32_t label) {
    block_begin(l, label, l->nodes.items[l->node].frequency, l->nodes.items[l->node].cold);
}

void block_add_successor(Lowering *l, uint32_t label) {
    *APPEND(l->function.edges) = label;
}

void block_end(Lowering *l, Exit exit) {
    Block *block = last_block(l);
    block->end = (uint32_t)l->function.code.count;
    block->end_edge = (uint32_t)l->function.edges.count;
    block->exit = exit;
}

void block_jump(Lowering *l, uint32_t label) {
    block_add_successor(l, label);
    block_end(l, EXIT_JUMP);
}

void block_branch(Lowering *l, Condition condition, uint32_t yes, uint32_t no) {
    block_add_successor(l, yes);
    block_add_successor(l, no);
    last_block(l)->condition = condition;
    block_end(l, EXIT_BRANCH);
}
