/* What the files of the lowering share.
 *
 * A value is one or more parts, each in a register of its own. The bits of a register above its
 * value's width hold anything, unless its `bits` says that they are zero.
 *
 * Blocks are lowered in reverse postorder, so an operand's instructions are always there to look
 * at. Patterns are matched on those: a user copies what it needs from a definition, and liveness
 * later drops what nobody reads. */
#ifndef MTLC_QUICK_LOWERING_H
#define MTLC_QUICK_LOWERING_H

#include "../read_shim.h"
#include "ir.h"
#include "lower.h"

#include <setjmp.h>

/* ---- Shapes: types as the machine sees them ------------------------------------------------- */

#define MAX_PARTS 64

typedef enum {
    SHAPE_INT,   /* up to 64 bits, or a pointer */
    SHAPE_WIDE,  /* a longer integer, lowest part first */
    SHAPE_FLOAT, /* float or double */
    SHAPE_X87,   /* as two integers: the mantissa, then the sign and exponent */
    SHAPE_QUAD,
    SHAPE_PACKED, /* a vector in xmm registers */
    SHAPE_LANES,  /* a vector with a part for each element */
    SHAPE_AGGREGATE,
    SHAPE_OTHER,
} ShapeKind;

/* How a part is passed to a function. A pair's second part follows it. */
typedef enum { PASS_INT, PASS_FLOAT, PASS_VECTOR, PASS_PAIR, PASS_X87, PASS_NEVER } Passage;

typedef struct {
    uint32_t offset;
    uint8_t bits;
    bool xmm;
    uint8_t passage;
} Part;

typedef struct Shape Shape;

typedef struct {
    const Shape *shape;
    uint64_t offset;
    uint32_t first_part;
} Field;

struct Shape {
    ShapeKind kind;
    uint32_t bits;  /* of a scalar or a vector */
    uint32_t count; /* of a vector's elements */
    uint32_t alignment;
    uint64_t size;
    const Shape *element; /* of a vector or an array */
    const Field *fields;  /* of a struct */
    const Part *parts;    /* NULL if registers cannot hold it */
    uint32_t part_count;
    bool storable;
};

typedef struct {
    const Shape *shape;
    Reg reg; /* with several parts, the index of the first in the lowering's `parts` */
} Value;

/* ---- Attributes ----------------------------------------------------------------------------- */

typedef struct {
    bool zero_extend, sign_extend, returns_struct;
    uint32_t alignment;
    LLVMTypeRef by_value;
} Passing;

typedef struct {
    const char *refusal;      /* for anyone who calls or defines the function */
    const char *body_refusal; /* for its definition only */
    bool returns_twice, frame_pointer, no_tail_calls, no_jump_tables, no_builtins;
    bool protects_locals, protects_always;
    Passing result;
    const Passing *parameters;
    unsigned count;
} Attributes;

/* ---- The flow graph ------------------------------------------------------------------------- */

#define NO_NODE UINT32_MAX

/* A block of the IR. Its index is also its label. */
typedef struct {
    LLVMBasicBlockRef block;
    LLVMValueRef first, last;
    uint32_t first_edge, end_edge;
    uint32_t incoming; /* the first of a list of edges, or NO_NODE */
    uint32_t rank;     /* in reverse postorder; NO_NODE if it cannot be reached */
    uint32_t loop;     /* the head of the innermost loop that holds it, itself aside */
    uint32_t depth;
    uint32_t mark;    /* for one step's own use */
    uint32_t address; /* the label that a block address means */
    uint32_t action;
    Reg exception, selector; /* of a landing pad */
    float frequency;
    bool has_phis; /* that have a choice */
    bool is_pad, is_head, holds_loop, cold, on_stack;
} Node;

/* There is one for each distinct successor. */
typedef struct {
    uint32_t from, to, next_incoming;
    uint32_t successor; /* the terminator's number for it */
    uint32_t phi_index;
    uint32_t label; /* of the copies into the phis, or else `to` */
    float frequency;
    bool unlikely;
} Edge;

/* ---- The lowering --------------------------------------------------------------------------- */

typedef struct {
    const void *key;
    Value value;
} Slot;

typedef struct {
    int64_t value;
    uint32_t label;
} Case;

typedef struct {
    Value value;
    Passing passing;
} Argument;

typedef struct {
    unsigned integers, vectors; /* registers used */
    uint32_t stack;
} Placer;

/* The xmm form of a comparison of vectors. */
typedef struct {
    Reg lanes;
    Value mask;
} Mask;

#define RECENT_SHAPES 64
#define RECENT_MASKS 8

struct Lowering {
    Function function;
    Slot *slots; /* from IR values to ours; a power of two of them, never half full */
    size_t slot_mask, slots_used, slot_capacity;
    Numbers parts;
    uint32_t block_first;
    struct {
        LLVMTypeRef type;
        const Shape *shape;
    } recent_shapes[RECENT_SHAPES];

    /* For the whole module. */
    const Map *symbols;
    bool notes_places;
    Pool pool;
    Map shapes, attributes, attribute_kinds;
    const Shape *integers[129], *floats[2], *x87, *quad;

    /* For one function. */
    LLVMValueRef source, instruction;
    const Attributes *own;
    VEC(Node) nodes;
    VEC(Edge) edges;
    Numbers order, stack;
    VEC(TakenBlock) taken;
    uint32_t node;
    bool left; /* a tail call has ended the block */
    Placer named;
    Reg saved_arguments, returned_struct, temporary, guard;
    VEC(Case) cases;
    VEC(Argument) arguments;
    Mask masks[RECENT_MASKS];
    unsigned mask_count;

    jmp_buf escape;
    const char *refusal;
};

/* Gives the function up. */
_Noreturn void refuse(Lowering *l, const char *reason);

/* A Map whose values are pointers. NULL means absent. */
static inline const void *memo_get(const Map *map, const void *key) {
    size_t value = map_get(map, key);
    return value == MAP_ABSENT ? NULL : (const void *)value; // NOLINT(performance-no-int-to-ptr)
}

static inline void memo_put(Map *map, const void *key, const void *value) {
    map_put(map, key, (size_t)value);
}

/* shapes.c */
extern const Shape shape_void;
#define NO_VALUE ((Value){&shape_void, 0})
const Shape *shape_find(Lowering *l, LLVMTypeRef type);
const Shape *shape_integer(Lowering *l, unsigned bits);
const Shape *shape_float(Lowering *l, unsigned bits);
const Shape *shape_x87(Lowering *l);
const Shape *shape_quad(Lowering *l);

static inline const Shape *shape_of_type(Lowering *l, LLVMTypeRef type) {
    size_t at = (uintptr_t)type / 8 % RECENT_SHAPES;
    if (l->recent_shapes[at].type != type) {
        const Shape *shape = shape_find(l, type);
        l->recent_shapes[at].type = type;
        l->recent_shapes[at].shape = shape;
    }
    return l->recent_shapes[at].shape;
}

/* The shape of a value that has to be in registers. */
static inline const Shape *shape_of(Lowering *l, LLVMValueRef value) {
    const Shape *shape = shape_of_type(l, LLVMTypeOf(value));
    if (!shape->parts)
        refuse(l, "a type that does not fit in registers");
    return shape;
}

static inline bool is_vector(const Shape *shape) {
    return shape->kind == SHAPE_PACKED || shape->kind == SHAPE_LANES;
}

/* attributes.c */
const Attributes *attributes_of(Lowering *l, LLVMValueRef function_or_call, bool is_call);

/* values.c */
void values_reset(Lowering *l, size_t expected);
void values_grow(Lowering *l);
Value constant_lower(Lowering *l, LLVMValueRef constant);
Value value_gather(Lowering *l, const Shape *shape, const Reg *parts);
/* New registers that may be written more than once. */
Value value_fresh(Lowering *l, const Shape *shape);
Value value_integer(Lowering *l, const Shape *shape, int64_t value);
Value value_from_bytes(Lowering *l, const Shape *shape, const void *bytes);
uint32_t symbol_of(Lowering *l, LLVMValueRef global);

static inline Slot *slot_of(const Lowering *l, const void *key) {
    size_t at = (uintptr_t)key * 0x9e3779b97f4a7c15U >> 40;
    for (;; at++) {
        Slot *slot = &l->slots[at & l->slot_mask];
        if (slot->key == key || !slot->key)
            return slot;
    }
}

static inline void define(Lowering *l, const void *key, Value value) {
    if (2 * ++l->slots_used > l->slot_mask)
        values_grow(l);
    *slot_of(l, key) = (Slot){key, value};
}

static inline Value value_of(Lowering *l, LLVMValueRef value) {
    const Slot *slot = slot_of(l, value);
    return slot->key ? slot->value : constant_lower(l, value);
}

static inline Value operand(Lowering *l, LLVMValueRef user, unsigned index) {
    return value_of(l, LLVMGetOperand(user, index));
}

static inline Reg part(const Lowering *l, Value value, unsigned index) {
    return value.shape->part_count == 1 ? value.reg : l->parts.items[value.reg + index];
}

static inline uint32_t node_of(const Lowering *l, LLVMBasicBlockRef block) {
    return slot_of(l, block)->value.reg;
}

/* build.c: instructions. A pointer to a register or an instruction lasts until the next is added.
 */
typedef struct {
    Reg base, index;
    uint8_t scale;
    int32_t disp;
} Address;

static inline Register *reg_at(const Lowering *l, Reg reg) {
    return &l->function.regs.items[reg];
}

HOT_INLINE Reg reg_add(Lowering *l, Register reg) {
    *APPEND(l->function.regs) = reg;
    return (Reg)l->function.regs.count - 1;
}

static inline Reg reg_fresh(Lowering *l, bool xmm) {
    return reg_add(l, (Register){.xmm = xmm, .bits = 64});
}

HOT_INLINE Ins *add(Lowering *l, Ins ins) {
    Register *regs = l->function.regs.items;
    regs[ins.a].uses++;
    regs[ins.b].uses++;
    regs[ins.index].uses++;
    Ins *added = APPEND(l->function.code);
    *added = ins;
    return added;
}

static inline bool is_number(const Lowering *l, Reg reg, int64_t *value) {
    *value = reg_at(l, reg)->value;
    return reg_at(l, reg)->home == HOME_NUMBER;
}

/* The instruction that defines a register; the function's first label if there is not just one. */
static inline const Ins *definition(const Lowering *l, Reg reg) {
    return &l->function.code.items[reg_at(l, reg)->def];
}

static inline bool is_from_this_block(const Lowering *l, Reg reg) {
    return reg_at(l, reg)->def > l->block_first;
}

static inline uint64_t low_mask(unsigned bits) {
    return bits >= 64 ? UINT64_MAX : (1ULL << bits) - 1;
}

static inline int64_t sign_extended(uint64_t value, unsigned bits) {
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static inline bool is_machine_width(unsigned bits) {
    return bits == 8 || bits == 16 || bits == 32 || bits == 64;
}

/* The size of instruction that does arithmetic of this width. */
static inline unsigned size_for(unsigned bits) {
    return bits <= 32 ? 4 : 8;
}

Reg number(Lowering *l, int64_t value);
/* An xmm constant. */
Reg pooled(Lowering *l, const void *bytes, size_t size);
/* One with `value` in each lane of that many bits. */
Reg pooled_splat(Lowering *l, uint64_t value, unsigned bits);
/* False unless the register is an xmm constant. */
bool pooled_bytes(const Lowering *l, Reg reg, uint8_t bytes[16]);
Reg local_reserve(Lowering *l, uint64_t size, uint32_t alignment);
/* 32 bytes that any one instruction may use. */
Address temporary(Lowering *l);

/* Adds the instruction with a new register as its d. */
HOT_INLINE Reg result_of(Lowering *l, Ins ins) {
    const OpInfo *info = &op_info[ins.op];
    bool clears_high_half = (info->traits & (SIZED | TO_XMM)) == SIZED && ins.size == 4;
    ins.d = reg_add(l, (Register){.xmm = info->traits & TO_XMM,
                                  .bits = clears_high_half ? 32 : 64,
                                  .def = (uint32_t)l->function.code.count});
    add(l, ins);
    return ins.d;
}

Reg compute(Lowering *l, Op op, unsigned size, Reg a, Reg b);
Reg compute_with(Lowering *l, Op op, unsigned size, Reg a, int64_t b);
HOT_INLINE Ins memory_access(Op op, unsigned size, Address address) {
    return (Ins){.op = op,
                 .size = (uint8_t)size,
                 .memory = true,
                 .b = address.base,
                 .index = address.index,
                 .scale = address.scale,
                 .disp = address.disp};
}

/* For operations with one operand, whichever field their form keeps it in. */
Reg transform(Lowering *l, Op op, unsigned size, Reg operand, unsigned imm);
void move(Lowering *l, Reg to, Reg from);
Reg copy_of(Lowering *l, Reg from);
/* Notes that a new register's bits from `bits` up are zero. */
Reg narrow(Lowering *l, Reg reg, unsigned bits);
Reg zero_extend(Lowering *l, Reg reg, unsigned bits);
Reg sign_extend(Lowering *l, Reg reg, unsigned bits);
Reg extend(Lowering *l, Reg reg, unsigned bits, bool is_signed);

/* Between one of the next two and the readers of its flags, nothing else may be added. */
void set_flags(Lowering *l, Op op, unsigned size, Reg a, Reg b);
/* Gives the condition that then holds if the register's lowest bit is set. */
Condition test_truth(Lowering *l, Reg reg);
Reg flag_value(Lowering *l, Condition condition);
Reg flag_select(Lowering *l, Condition condition, Reg yes, Reg no);

uint32_t label_create(Lowering *l);
Block *block_begin(Lowering *l, uint32_t label, float frequency, bool cold);
/* Begins a further block of the current node. */
void block_continue(Lowering *l, uint32_t label);
void block_add_successor(Lowering *l, uint32_t label);
void block_end(Lowering *l, Exit exit);
void block_jump(Lowering *l, uint32_t label);
void block_branch(Lowering *l, Condition condition, uint32_t yes, uint32_t no);

/* graph.c */
void graph_build(Lowering *l);

/* control.c */
void lower_terminator(Lowering *l, LLVMValueRef instruction, LLVMOpcode opcode);
/* Starts the current node's block. */
void node_begin(Lowering *l);
Value lower_phi(Lowering *l, LLVMValueRef phi);
/* `guess` is where the block is likely to stand in the phi's list. */
LLVMValueRef incoming_value(LLVMValueRef phi, LLVMBasicBlockRef from, unsigned guess);
Value lower_landing_pad(Lowering *l, LLVMValueRef instruction);
uint32_t exception_type_number(Lowering *l, LLVMValueRef type);

/* memory.c */
Address address_of(Lowering *l, Reg pointer);
Address address_plus(Lowering *l, Address address, int64_t offset);
Reg load_integer(Lowering *l, Address address, unsigned size);
void store_integer(Lowering *l, Address address, unsigned size, Reg value);
Value load_value(Lowering *l, const Shape *shape, Address address, unsigned alignment);
void store_value(Lowering *l, Value value, Address address);
void copy_memory(Lowering *l, Reg to, Reg from, Reg size, bool may_overlap);
void fill_memory(Lowering *l, Reg to, Reg byte, Reg size);
Value lower_alloca(Lowering *l, LLVMValueRef instruction);
Value lower_element_address(Lowering *l, LLVMValueRef user);
Value lower_load(Lowering *l, LLVMValueRef instruction);
void lower_store(Lowering *l, LLVMValueRef instruction);

/* atomic.c */
void store_ordered(Lowering *l, LLVMValueRef instruction, Value value, Address address);
void require_atomic(Lowering *l, LLVMValueRef instruction, const Shape *shape);
Value lower_atomic_update(Lowering *l, LLVMValueRef instruction);
Value lower_compare_exchange(Lowering *l, LLVMValueRef instruction);

/* lower.c: operations on values of any shape. */
Value arithmetic(Lowering *l, LLVMOpcode opcode, Value a, Value b);
Value convert(Lowering *l, LLVMOpcode opcode, Value value, const Shape *to);
Value select_value(Lowering *l, Value condition, Value yes, Value no);

/* integer.c, divide.c and wide.c: scalars. */
Reg integer_arithmetic(Lowering *l, LLVMOpcode opcode, unsigned bits, Reg a, Reg b);
Reg integer_multiply(Lowering *l, unsigned size, Reg a, Reg b);
Value integer_compare(Lowering *l, LLVMIntPredicate predicate, Value a, Value b);
Value integer_resize(Lowering *l, Value value, const Shape *to, bool is_signed);
Reg integer_divide(Lowering *l, LLVMOpcode opcode, unsigned bits, Reg a, Reg b);
/* The high half of a 64-bit product. `low` may be NULL. */
Reg multiply_high(Lowering *l, bool is_signed, Reg a, Reg b, Reg *low);
Value wide_arithmetic(Lowering *l, LLVMOpcode opcode, Value a, Value b);
Reg wide_compare(Lowering *l, LLVMIntPredicate predicate, Value a, Value b);

/* float.c and x87.c: scalars, but for the first three. */
/* `scalar` is the operation's first kind, such as OP_ADDSS. */
Reg float_compute(Lowering *l, Op scalar, const Shape *shape, Reg a, Reg b, unsigned imm);
/* Applies OP_XOR, OP_AND or OP_OR with the sign bit, or for OP_AND with all bits but that. */
Value float_change_sign(Lowering *l, Op op, Value value);
Value float_copy_sign(Lowering *l, Value magnitude, Value sign);
Value float_arithmetic(Lowering *l, LLVMOpcode opcode, Value a, Value b);
Value float_compare(Lowering *l, LLVMRealPredicate predicate, Value a, Value b);
Value float_convert(Lowering *l, LLVMOpcode opcode, Value value, const Shape *to);
/* Calls the C library's function for the first argument's type, of those in MATH_NAMES. */
Value float_library(Lowering *l, const char *const names[4], const Shape *result,
                    const Value *arguments, unsigned count);
#define MATH_NAMES(name) {name "f", name, name "l", name "f128"}
void x87_push(Lowering *l, Value value);
Value x87_pop(Lowering *l, const Shape *shape);
Value x87_from_integer(Lowering *l, Value value, const Shape *to, bool is_signed);
Value x87_to_integer(Lowering *l, Value value, const Shape *to, bool is_signed);

/* vector.c and shuffle.c */
Value vector_lane(Lowering *l, Value vector, unsigned index);
Value vector_from_lanes(Lowering *l, const Shape *shape, const Reg *lanes);
Reg vector_blend(Lowering *l, Reg mask, Reg yes, Reg no);
Value vector_arithmetic(Lowering *l, LLVMOpcode opcode, Value a, Value b);
Value vector_compare(Lowering *l, LLVMValueRef instruction, Value a, Value b);
Value vector_convert(Lowering *l, LLVMOpcode opcode, Value value, const Shape *to);
Value vector_select(Lowering *l, Value condition, Value yes, Value no);
/* Applies an operation to each pair of xmm parts. */
Value vector_each_part(Lowering *l, Op op, Value a, Value b);
Value reinterpret(Lowering *l, Value value, const Shape *to);
Value lower_extract_element(Lowering *l, LLVMValueRef user);
Value lower_insert_element(Lowering *l, LLVMValueRef user);
Value lower_shuffle(Lowering *l, LLVMValueRef user);

/* call.c */
void lower_entry(Lowering *l);
Value lower_call(Lowering *l, LLVMValueRef instruction, bool unwinds);
void lower_return(Lowering *l, LLVMValueRef instruction);
Value call_library(Lowering *l, const char *name, const Shape *result, const Value *arguments,
                   unsigned count);
void start_variadic(Lowering *l, Reg list);

/* library.c: false unless the call is to a function of the C library that has a shortcut. */
bool lower_known_call(Lowering *l, LLVMValueRef call, LLVMValueRef callee, Value *result);

/* assembly.c */
Value lower_assembly(Lowering *l, LLVMValueRef call, LLVMValueRef assembly);

/* intrinsic.c */
/* What llvm.is.constant answers. */
bool is_manifest_constant(LLVMValueRef value);
Value lower_intrinsic(Lowering *l, LLVMValueRef instruction, unsigned id);

/* lower.c: an instruction, or a constant expression. */
Value lower_operation(Lowering *l, LLVMValueRef user, LLVMOpcode opcode);

#endif
