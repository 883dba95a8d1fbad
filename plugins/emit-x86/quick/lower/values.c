/* The table from IR values to registers, and the constants that are entered in it on first use. */
#include "lowering.h"

#include <string.h>

#define MIN_SLOTS 64
#define MAX_BYTES (MAX_PARTS * 16)

void values_reset(Lowering *l, size_t expected) {
    size_t count = MIN_SLOTS;
    while (count < 3 * expected)
        count *= 2;
    l->slots = mem_reserve(l->slots, &l->slot_capacity, count, sizeof(Slot));
    memset(l->slots, 0, count * sizeof(Slot));
    l->slot_mask = count - 1;
    l->slots_used = 0;
}

void values_grow(Lowering *l) {
    Slot *old = l->slots;
    size_t count = l->slot_mask + 1, used = l->slots_used;
    l->slots = NULL;
    l->slot_capacity = 0;
    values_reset(l, count);
    for (size_t i = 0; i < count; i++)
        if (old[i].key)
            *slot_of(l, old[i].key) = old[i];
    l->slots_used = used;
    free(old);
}

Value value_gather(Lowering *l, const Shape *shape, const Reg *parts) {
    if (shape->part_count == 1)
        return (Value){shape, parts[0]};
    Value value = {shape, (Reg)l->parts.count};
    for (uint32_t i = 0; i < shape->part_count; i++)
        *APPEND(l->parts) = parts[i];
    return value;
}

Value value_fresh(Lowering *l, const Shape *shape) {
    Reg parts[MAX_PARTS];
    for (uint32_t i = 0; i < shape->part_count; i++)
        parts[i] = reg_fresh(l, shape->parts[i].xmm);
    return value_gather(l, shape, parts);
}

/* Small negative numbers stay small as immediates, but a truth value is 1. */
static Reg number_of_width(Lowering *l, uint64_t value, unsigned bits) {
    return number(l, bits == 1 ? (int64_t)(value & 1) : sign_extended(value, bits));
}

Value value_integer(Lowering *l, const Shape *shape, int64_t value) {
    Reg parts[MAX_PARTS];
    for (uint32_t i = 0; i < shape->part_count; i++)
        parts[i] = number_of_width(l, (uint64_t)(i ? value >> 63 : value), shape->parts[i].bits);
    return value_gather(l, shape, parts);
}

Value value_from_bytes(Lowering *l, const Shape *shape, const void *bytes) {
    Reg parts[MAX_PARTS];
    for (uint32_t i = 0; i < shape->part_count; i++) {
        const Part *piece = &shape->parts[i];
        uint64_t words[2] = {0};
        if (bytes)
            memcpy(words, (const char *)bytes + piece->offset, (piece->bits + 7U) / 8);
        parts[i] = piece->xmm ? pooled(l, words, sizeof(words))
                              : number_of_width(l, words[0], piece->bits);
    }
    return value_gather(l, shape, parts);
}

uint32_t symbol_of(Lowering *l, LLVMValueRef global) {
    size_t entry = map_get(l->symbols, global);
    if (entry == MAP_ABSENT)
        refuse(l, "an expression where a symbol belongs");
    return (uint32_t)entry;
}

static Reg global_address(Lowering *l, LLVMValueRef global) {
    static const Home homes[] = {[REACH_DIRECT] = HOME_SYMBOL,
                                 [REACH_GOT] = HOME_GOT,
                                 [REACH_TLS_LOCAL] = HOME_TLS,
                                 [REACH_TLS_INITIAL] = HOME_TLS_GOT,
                                 [REACH_TLS_DYNAMIC] = HOME_SYMBOL};
    size_t entry = map_get(l->symbols, global);
    if (entry == MAP_ABSENT)
        refuse(l, "the address of an intrinsic");
    Reach reach = (Reach)(entry >> 32);
    Reg symbol =
        reg_add(l, (Register){.home = homes[reach], .bits = 64, .symbol = (uint32_t)entry});
    if (reach == REACH_TLS_DYNAMIC) {
        add(l, (Ins){.op = OP_TLS_CALL, .b = symbol});
        l->function.frame.calls = true;
        return copy_of(l, RAX);
    }
    if (reach == REACH_TLS_LOCAL || reach == REACH_TLS_INITIAL)
        return compute(l, OP_ADD, 8, compute(l, OP_THREAD_LOAD, 8, 0, 0), symbol);
    return symbol;
}

static Reg block_address(Lowering *l, LLVMValueRef constant) {
    if (LLVMGetBlockAddressFunction(constant) != l->source)
        refuse(l, "the address of another function's block");
    const Node *node = &l->nodes.items[node_of(l, LLVMGetBlockAddressBasicBlock(constant))];
    return reg_add(l, (Register){.home = HOME_LABEL, .bits = 64, .value = node->address});
}

static Value constant_number(Lowering *l, LLVMValueRef constant, const Shape *shape) {
    const Shape *scalar = is_vector(shape) ? shape->element : shape;
    uint8_t bytes[MAX_BYTES];
    shim_constant_bits(constant, bytes, sizeof(bytes));
    Value value = value_from_bytes(l, scalar, bytes);
    if (scalar == shape)
        return value;
    Reg lanes[MAX_PARTS] = {0};
    for (uint32_t i = 0; i < shape->count; i++)
        lanes[i] = value.reg;
    return vector_from_lanes(l, shape, lanes);
}

static Value constant_members(Lowering *l, LLVMValueRef constant, const Shape *shape) {
    Reg parts[MAX_PARTS] = {0};
    unsigned count = 0, members = (unsigned)LLVMGetNumOperands(constant);
    for (unsigned i = 0; i < members; i++) {
        Value member = operand(l, constant, i);
        for (uint32_t j = 0; j < member.shape->part_count; j++)
            parts[count++] = part(l, member, j);
    }
    return is_vector(shape) ? vector_from_lanes(l, shape, parts) : value_gather(l, shape, parts);
}

static Value constant_compute(Lowering *l, LLVMValueRef constant) {
    const Shape *shape = shape_of(l, constant);
    size_t size = 0;
    switch (LLVMGetValueKind(constant)) {
    case LLVMConstantIntValueKind:
        if (shape->kind != SHAPE_INT)
            return constant_number(l, constant, shape);
        return (Value){shape, number_of_width(l, LLVMConstIntGetZExtValue(constant), shape->bits)};
    case LLVMConstantFPValueKind:
        return constant_number(l, constant, shape);
    case LLVMFunctionValueKind:
    case LLVMGlobalVariableValueKind:
    case LLVMGlobalAliasValueKind:
    case LLVMGlobalIFuncValueKind:
        return (Value){shape, global_address(l, constant)};
    case LLVMConstantPointerNullValueKind:
    case LLVMConstantAggregateZeroValueKind:
    case LLVMUndefValueValueKind:
    case LLVMPoisonValueValueKind:
        return value_from_bytes(l, shape, NULL);
    case LLVMConstantDataArrayValueKind:
    case LLVMConstantDataVectorValueKind:
        return value_from_bytes(l, shape, LLVMGetRawDataValues(constant, &size));
    case LLVMConstantArrayValueKind:
    case LLVMConstantStructValueKind:
    case LLVMConstantVectorValueKind:
        return constant_members(l, constant, shape);
    case LLVMBlockAddressValueKind:
        return (Value){shape, block_address(l, constant)};
    case LLVMConstantExprValueKind:
        return lower_operation(l, constant, LLVMGetConstOpcode(constant));
    default:
        refuse(l, "an unknown kind of constant");
    }
}

Value constant_lower(Lowering *l, LLVMValueRef constant) {
    if (!LLVMIsConstant(constant))
        refuse(l, "an operand that is not a value");
    size_t length = l->function.code.count;
    Value value = constant_compute(l, constant);
    /* Instructions that compute it here might not have run where it is used next. */
    if (l->function.code.count == length)
        define(l, constant, value);
    return value;
}
