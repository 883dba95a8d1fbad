/* Addresses, loads and stores, the stack, and copying and filling memory. */
#include "lowering.h"

/* The small code model leaves this much room around a symbol. */
#define MAX_SYMBOL_OFFSET (1 << 24)
#define MAX_DISPLACEMENT (1 << 30)
#define MAX_INLINE_COPY 128
#define MAX_INLINE_MOVE 64

Address address_of(Lowering *l, Reg pointer) {
    const Ins *source = definition(l, pointer);
    /* Two registers that are added in another block were probably added outside a loop. */
    if (source->op == OP_LEA && source->size == 8 &&
        (!source->index || is_from_this_block(l, pointer)))
        return (Address){source->b, source->index, source->scale, source->disp};
    return (Address){.base = pointer};
}

static Reg address_value(Lowering *l, Address address) {
    Register base = *reg_at(l, address.base);
    if (address.index)
        return result_of(l, memory_access(OP_LEA, 8, address));
    if (!address.disp)
        return address.base;
    if (base.home != HOME_SYMBOL || base.value + address.disp >= MAX_SYMBOL_OFFSET ||
        base.value + address.disp <= -MAX_SYMBOL_OFFSET)
        return result_of(l, memory_access(OP_LEA, 8, address));
    base.value += address.disp;
    return reg_add(l, base);
}

Address address_plus(Lowering *l, Address address, int64_t offset) {
    int64_t sum = (int64_t)((uint64_t)offset + (uint64_t)(int64_t)address.disp);
    int64_t most =
        reg_at(l, address.base)->home == HOME_SYMBOL ? MAX_SYMBOL_OFFSET : MAX_DISPLACEMENT;
    bool fits = sum > -most && sum < most;
    address.disp = fits ? (int32_t)sum : 0;
    if (!fits)
        address.base = compute_with(l, OP_ADD, 8, address.base, sum);
    return address;
}

static Address address_indexed(Lowering *l, Address address, Reg index, uint64_t stride) {
    for (int64_t value = 0; is_from_this_block(l, index);) {
        const Ins source = *definition(l, index);
        if (source.size != 8 || source.memory || !is_number(l, source.b, &value))
            break;
        if (source.op == OP_ADD)
            address = address_plus(l, address, (int64_t)((uint64_t)value * stride));
        else if (source.op == OP_SHL && value <= 3 && stride << value <= 8 && stride <= 8)
            stride <<= value;
        else
            break;
        index = source.a;
    }
    if (address.index)
        address = (Address){.base = address_value(l, address)};
    unsigned scale = (unsigned)__builtin_ctzll(stride | 8);
    address.scale = (uint8_t)scale;
    address.index = stride >> scale == 1
                        ? index
                        : integer_multiply(l, 8, index, number(l, (int64_t)(stride >> scale)));
    return address;
}

Value lower_element_address(Lowering *l, LLVMValueRef user) {
    Value pointer = operand(l, user, 0);
    if (pointer.shape->kind != SHAPE_INT)
        refuse(l, "a vector of addresses");
    const Shape *shape = shape_of_type(l, LLVMGetGEPSourceElementType(user));
    Address address = address_of(l, pointer.reg);
    uint64_t offset = 0;
    bool indexed = false;
    for (unsigned i = 1, count = (unsigned)LLVMGetNumOperands(user); i < count; i++) {
        Value index = operand(l, user, i);
        if (is_vector(index.shape))
            refuse(l, "a vector of addresses");
        Reg reg = sign_extend(l, part(l, index, 0), index.shape->parts[0].bits);
        int64_t value = 0;
        bool fixed = is_number(l, reg, &value);
        if (i > 1 && shape->fields) {
            offset += shape->fields[value].offset;
            shape = shape->fields[value].shape;
            continue;
        }
        shape = i > 1 ? shape->element : shape;
        if (fixed) {
            offset += (uint64_t)value * shape->size;
        } else if (shape->size) {
            if (address.index && !indexed)
                address = (Address){.base = pointer.reg};
            address = address_indexed(l, address, reg, shape->size);
            indexed = true;
        }
    }
    if (indexed || offset)
        pointer.reg = address_value(l, address_plus(l, address, (int64_t)offset));
    return pointer;
}

/* Offsets within a value are small, and the limits above leave room for them. */
static Address further(Address address, unsigned offset) {
    address.disp += (int32_t)offset;
    return address;
}

static unsigned largest_piece(unsigned size) {
    return 1U << (31 - __builtin_clz(size));
}

Reg load_integer(Lowering *l, Address address, unsigned size) {
    unsigned first = largest_piece(size);
    Reg low = narrow(
        l, result_of(l, memory_access(OP_ZERO8 + __builtin_ctz(first), first, address)), 8 * first);
    if (first == size)
        return low;
    Reg high = load_integer(l, further(address, first), size - first);
    return narrow(l, compute(l, OP_OR, 8, compute_with(l, OP_SHL, 8, high, 8 * first), low),
                  8 * size);
}

static void store_with(Lowering *l, Op op, unsigned size, Address address, Reg value) {
    Ins store = memory_access(op, size, address);
    store.a = value;
    add(l, store);
}

void store_integer(Lowering *l, Address address, unsigned size, Reg value) {
    unsigned first = largest_piece(size);
    store_with(l, OP_STORE, first, address, value);
    if (first < size)
        store_integer(l, further(address, first), size - first,
                      compute_with(l, OP_SHR, 8, value, 8 * first));
}

static Reg load_xmm(Lowering *l, Address address, unsigned size, bool aligned) {
    if (size == 4 || size == 8)
        return result_of(l, memory_access(size == 4 ? OP_LOADSS : OP_LOADSD, size, address));
    if (size == 16)
        return result_of(l, memory_access(aligned ? OP_LOADAPS : OP_LOADUPS, size, address));
    if (size < 8)
        return transform(l, OP_MOVQ_IN, 8, load_integer(l, address, size), 0);
    Reg low = load_xmm(l, address, 8, false);
    return compute(l, OP_PUNPCKLQDQ, 16, low, load_xmm(l, further(address, 8), size - 8, false));
}

static void store_xmm(Lowering *l, Address address, unsigned size, Reg value) {
    if (size == 4 || size == 8 || size == 16) {
        store_with(l,
                   size == 4   ? OP_STORESS
                   : size == 8 ? OP_STORESD
                               : OP_STOREUPS,
                   size, address, value);
    } else if (size < 8) {
        store_integer(l, address, size, transform(l, OP_MOVQ_OUT, 8, value, 0));
    } else {
        store_xmm(l, address, 8, value);
        store_xmm(l, further(address, 8), size - 8, transform(l, OP_PSRLDQ, 16, value, 8));
    }
}

Value load_value(Lowering *l, const Shape *shape, Address address, unsigned alignment) {
    if (!shape->storable)
        refuse(l, "a vector of bits in memory");
    Reg parts[MAX_PARTS];
    for (uint32_t i = 0; i < shape->part_count; i++) {
        const Part *piece = &shape->parts[i];
        Address at = further(address, piece->offset);
        unsigned size = (piece->bits + 7U) / 8;
        parts[i] = piece->xmm ? load_xmm(l, at, size, (alignment | piece->offset) % 16 == 0)
                              : load_integer(l, at, size);
    }
    return value_gather(l, shape, parts);
}

void store_value(Lowering *l, Value value, Address address) {
    if (!value.shape->storable)
        refuse(l, "a vector of bits in memory");
    for (uint32_t i = 0; i < value.shape->part_count; i++) {
        const Part *piece = &value.shape->parts[i];
        Address at = further(address, piece->offset);
        unsigned size = (piece->bits + 7U) / 8;
        Reg reg = part(l, value, i);
        if (piece->xmm)
            store_xmm(l, at, size, reg);
        else
            store_integer(l, at, size, piece->bits % 8 ? zero_extend(l, reg, piece->bits) : reg);
    }
}

/* Marks the accesses from `first` on as ones that must happen as they are. */
static void pin_accesses(Lowering *l, size_t first) {
    for (size_t i = first; i < l->function.code.count; i++)
        l->function.code.items[i].keep |= l->function.code.items[i].memory;
}

Value lower_load(Lowering *l, LLVMValueRef instruction) {
    const Shape *shape = shape_of(l, instruction);
    Address address = address_of(l, operand(l, instruction, 0).reg);
    size_t first = l->function.code.count;
    Value value =
        load_value(l, shape, address, shape->size >= 16 ? LLVMGetAlignment(instruction) : 1);
    bool atomic = LLVMIsAtomic(instruction);
    if (atomic)
        require_atomic(l, instruction, shape);
    if (atomic || LLVMGetVolatile(instruction))
        pin_accesses(l, first);
    return value;
}

void lower_store(Lowering *l, LLVMValueRef instruction) {
    Value value = operand(l, instruction, 0);
    Address address = address_of(l, operand(l, instruction, 1).reg);
    size_t first = l->function.code.count;
    bool atomic = LLVMIsAtomic(instruction);
    if (atomic)
        store_ordered(l, instruction, value, address);
    else
        store_value(l, value, address);
    if (atomic || LLVMGetVolatile(instruction))
        pin_accesses(l, first);
}

Value lower_alloca(Lowering *l, LLVMValueRef instruction) {
    const Shape *pointer = shape_of(l, instruction);
    uint64_t element = shape_of_type(l, LLVMGetAllocatedType(instruction))->size, size = 0;
    Value length = operand(l, instruction, 0);
    Reg count = zero_extend(l, part(l, length, 0), length.shape->parts[0].bits), start = 0;
    uint32_t alignment = LLVMGetAlignment(instruction);
    /* The stack is aligned to 16 bytes. For more, there is room to move up within. */
    uint32_t slack = alignment > 16 ? alignment - 16 : 0;
    int64_t fixed = 0;
    if (l->node == 0 && is_number(l, count, &fixed) &&
        !__builtin_mul_overflow(element, (uint64_t)fixed, &size) && size < UINT32_MAX) {
        start = local_reserve(l, (size ? size : 1) + slack, alignment - slack);
    } else {
        Reg bytes = integer_multiply(l, 8, count, number(l, (int64_t)element));
        bytes = compute_with(l, OP_AND, 8, compute_with(l, OP_ADD, 8, bytes, slack + 15LL), -16);
        add(l, (Ins){.op = OP_SUB, .size = 8, .keep = true, .d = RSP, .a = RSP, .b = bytes});
        start = copy_of(l, reg_add(l, (Register){.home = HOME_DYNAMIC, .bits = 64}));
        l->function.frame.dynamic = l->function.frame.pointer = true;
    }
    if (slack)
        start = compute_with(l, OP_AND, 8, compute_with(l, OP_ADD, 8, start, slack),
                             -(int64_t)alignment);
    return (Value){pointer, start};
}

/* A run of bytes is covered by pieces of one size, the last of which may overlap the one before. */
static unsigned piece_size(int64_t length) {
    return length >= 16 ? 16 : largest_piece((unsigned)length);
}

static unsigned piece_offset(unsigned index, unsigned size, int64_t length) {
    return (index + 1) * size <= length ? index * size : (unsigned)length - size;
}

static void call_for_memory(Lowering *l, const char *name, Reg to, Reg source, Reg size) {
    const Shape *word = shape_integer(l, 64);
    call_library(l, name, &shape_void, (Value[]){{word, to}, {word, source}, {word, size}}, 3);
}

void copy_memory(Lowering *l, Reg to, Reg from, Reg size, bool may_overlap) {
    int64_t length = 0;
    if (!is_number(l, size, &length) ||
        (uint64_t)length > (may_overlap ? MAX_INLINE_MOVE : MAX_INLINE_COPY)) {
        call_for_memory(l, may_overlap ? "memmove" : "memcpy", to, from, size);
        return;
    }
    if (!length)
        return;
    Address target = address_of(l, to), source = address_of(l, from);
    unsigned piece = piece_size(length), count = ((unsigned)length + piece - 1) / piece;
    Reg loaded[MAX_INLINE_COPY / 16];
    for (unsigned i = 0; i < count; i++) {
        Address at = further(source, piece_offset(i, piece, length));
        loaded[i] = piece == 16 ? load_xmm(l, at, 16, false) : load_integer(l, at, piece);
    }
    for (unsigned i = 0; i < count; i++)
        store_with(l, piece == 16 ? OP_STOREUPS : OP_STORE, piece,
                   further(target, piece_offset(i, piece, length)), loaded[i]);
}

void fill_memory(Lowering *l, Reg to, Reg byte, Reg size) {
    int64_t length = 0, value = 0;
    if (!is_number(l, size, &length) || (uint64_t)length > MAX_INLINE_COPY ||
        !is_number(l, byte, &value)) {
        call_for_memory(l, "memset", to, byte, size);
        return;
    }
    if (!length)
        return;
    Address target = address_of(l, to);
    unsigned piece = piece_size(length), count = ((unsigned)length + piece - 1) / piece;
    uint64_t pattern = (uint8_t)value * 0x0101010101010101U;
    Reg filler =
        piece == 16 ? copy_of(l, pooled_splat(l, pattern, 64)) : number(l, (int64_t)pattern);
    for (unsigned i = 0; i < count; i++)
        store_with(l, piece == 16 ? OP_STOREUPS : OP_STORE, piece,
                   further(target, piece_offset(i, piece, length)), filler);
}
