/* Finds an intrinsic's row, and has the rows for memory, the stack and hints. */
#include "intrinsic.h"

#include <pthread.h>
#include <string.h>

#define VA_LIST_SIZE 24

static Value first_argument(Lowering *l, const Use *use) {
    return operand(l, use->call, 0);
}

static Value fixed_result(Lowering *l, const Use *use) {
    return value_integer(l, use->result, use->row->variant);
}

bool is_manifest_constant(LLVMValueRef value) {
    return LLVMIsAConstantInt(value) || LLVMIsAConstantFP(value) ||
           LLVMIsAConstantPointerNull(value);
}

static Value is_constant(Lowering *l, const Use *use) {
    return value_integer(l, use->result, is_manifest_constant(LLVMGetOperand(use->call, 0)));
}

static Value object_size(Lowering *l, const Use *use) {
    bool wants_least = LLVMConstIntGetZExtValue(LLVMGetOperand(use->call, 1));
    return value_integer(l, use->result, wants_least ? 0 : -1);
}

static Value exception_type(Lowering *l, const Use *use) {
    return value_integer(l, use->result, exception_type_number(l, LLVMGetOperand(use->call, 0)));
}

static Value plain_instruction(Lowering *l, const Use *use) {
    add(l, (Ins){.op = (uint8_t)use->row->variant});
    return NO_VALUE;
}

enum { COPY, MOVE, FILL };

static Value memory_operation(Lowering *l, const Use *use) {
    const Value *arguments = use->arguments;
    Reg size = integer_resize(l, arguments[2], shape_integer(l, 64), false).reg;
    if (use->row->variant == FILL)
        fill_memory(l, arguments[0].reg, arguments[1].reg, size);
    else
        copy_memory(l, arguments[0].reg, arguments[1].reg, size, use->row->variant == MOVE);
    return NO_VALUE;
}

static Value variadic_start(Lowering *l, const Use *use) {
    start_variadic(l, use->arguments[0].reg);
    return NO_VALUE;
}

static Value variadic_copy(Lowering *l, const Use *use) {
    copy_memory(l, use->arguments[0].reg, use->arguments[1].reg, number(l, VA_LIST_SIZE), false);
    return NO_VALUE;
}

static Value stack_save(Lowering *l, const Use *use) {
    return (Value){use->result, copy_of(l, RSP)};
}

static Value stack_restore(Lowering *l, const Use *use) {
    add(l, (Ins){.op = OP_MOVE, .keep = true, .d = RSP, .a = use->arguments[0].reg});
    l->function.frame.dynamic = l->function.frame.pointer = true;
    return NO_VALUE;
}

/* The frame address, or with a variant the return address, of this function alone. */
static Value frame_address(Lowering *l, const Use *use) {
    if (reg_at(l, use->arguments[0].reg)->value != 0)
        refuse(l, "a look at a caller's frame");
    l->function.frame.pointer = true;
    Reg frame = copy_of(l, RBP);
    return (Value){use->result, use->row->variant
                                    ? load_integer(l, (Address){.base = frame, .disp = 8}, 8)
                                    : frame};
}

static Value prefetch(Lowering *l, const Use *use) {
    Op op = OP_PREFETCH0 + (reg_at(l, use->arguments[2].reg)->value & 3);
    add(l, memory_access(op, 1, address_of(l, use->arguments[0].reg)));
    return NO_VALUE;
}

static Value pointer_mask(Lowering *l, const Use *use) {
    return arithmetic(l, LLVMAnd, use->arguments[0], use->arguments[1]);
}

static Value load_relative(Lowering *l, const Use *use) {
    Reg table = use->arguments[0].reg;
    Reg offset = integer_resize(l, use->arguments[1], use->result, true).reg;
    Reg entry = load_integer(l, (Address){.base = table, .index = offset}, 4);
    return (Value){use->result, compute(l, OP_ADD, 8, sign_extend(l, entry, 32), table)};
}

#define IGNORED(text) {.name = (text), .taking = TAKES_CALL}
#define PASSES_ON(text) {.name = (text), .lower = first_argument, .taking = TAKES_CALL}
#define PLAIN(text, op) {.name = (text), .lower = plain_instruction, .variant = (op)}

static const Intrinsic general_intrinsics[] = {
    IGNORED("llvm.lifetime.start"),
    IGNORED("llvm.lifetime.end"),
    IGNORED("llvm.assume"),
    IGNORED("llvm.experimental.noalias.scope.decl"),
    IGNORED("llvm.invariant.end"),
    IGNORED("llvm.var.annotation"),
    IGNORED("llvm.donothing"),
    IGNORED("llvm.sideeffect"),
    IGNORED("llvm.fake.use"),
    IGNORED("llvm.va_end"),
    PASSES_ON("llvm.expect"),
    PASSES_ON("llvm.expect.with.probability"),
    PASSES_ON("llvm.annotation"),
    PASSES_ON("llvm.ptr.annotation"),
    PASSES_ON("llvm.launder.invariant.group"),
    PASSES_ON("llvm.strip.invariant.group"),
    PASSES_ON("llvm.threadlocal.address"),
    PASSES_ON("llvm.arithmetic.fence"),
    PLAIN("llvm.trap", OP_UD2),
    PLAIN("llvm.debugtrap", OP_INT3),
    PLAIN("llvm.x86.sse2.pause", OP_PAUSE),
    PLAIN("llvm.x86.sse2.mfence", OP_MFENCE),
    PLAIN("llvm.x86.sse2.lfence", OP_LFENCE),
    PLAIN("llvm.x86.sse.sfence", OP_SFENCE),
    {.name = "llvm.invariant.start", .lower = fixed_result, .taking = TAKES_CALL},
    {.name = "llvm.is.constant", .lower = is_constant, .taking = TAKES_CALL},
    {.name = "llvm.objectsize", .lower = object_size, .taking = TAKES_CALL},
    {.name = "llvm.eh.typeid.for", .lower = exception_type, .taking = TAKES_CALL},
    {.name = "llvm.memcpy", .lower = memory_operation, .variant = COPY},
    {.name = "llvm.memmove", .lower = memory_operation, .variant = MOVE},
    {.name = "llvm.memset", .lower = memory_operation, .variant = FILL},
    {.name = "llvm.va_start", .lower = variadic_start},
    {.name = "llvm.va_copy", .lower = variadic_copy},
    {.name = "llvm.stacksave", .lower = stack_save},
    {.name = "llvm.stackrestore", .lower = stack_restore},
    {.name = "llvm.frameaddress", .lower = frame_address},
    {.name = "llvm.returnaddress", .lower = frame_address, .variant = 1},
    {.name = "llvm.prefetch", .lower = prefetch},
    {.name = "llvm.ptrmask", .lower = pointer_mask},
    {.name = "llvm.load.relative", .lower = load_relative},
    {0},
};

/* By intrinsic number, with open addressing. */
#define INDEX_SIZE 512
static struct {
    unsigned id;
    const Intrinsic *row;
} by_number[INDEX_SIZE];

static size_t place_of(unsigned id) {
    size_t at = id % INDEX_SIZE;
    while (by_number[at].id && by_number[at].id != id)
        at = (at + 1) % INDEX_SIZE;
    return at;
}

static void index_rows(void) {
    const Intrinsic *tables[] = {general_intrinsics, integer_intrinsics, float_intrinsics,
                                 sse_intrinsics};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const Intrinsic *row = tables[i]; row->name; row++) {
            unsigned id = LLVMLookupIntrinsicID(row->name, strlen(row->name));
            by_number[place_of(id)].row = row;
            by_number[place_of(id)].id = id;
        }
    }
}

const Intrinsic *intrinsic_named(const char *name) {
    return by_number[place_of(LLVMLookupIntrinsicID(name, strlen(name)))].row;
}

Value intrinsic_apply(Lowering *l, const Use *use) {
    const Shape *shape = use->result;
    if (use->row->taking != TAKES_SCALARS || !is_vector(use->arguments[0].shape))
        return use->row->lower(l, use);
    if (!is_vector(shape))
        refuse(l, "an intrinsic with several vector results");
    unsigned bits = shape->element->bits;
    if (shape->kind == SHAPE_PACKED && bits <= 16 && use->row->packed[bits / 16])
        return vector_each_part(l, use->row->packed[bits / 16], use->arguments[0],
                                use->arguments[1]);
    Reg lanes[MAX_PARTS];
    for (unsigned lane = 0; lane < shape->count; lane++) {
        Use scalar = *use;
        scalar.result = shape->element;
        for (unsigned i = 0; i < use->count; i++)
            if (is_vector(use->arguments[i].shape))
                scalar.arguments[i] = vector_lane(l, use->arguments[i], lane);
        lanes[lane] = use->row->lower(l, &scalar).reg;
    }
    return vector_from_lanes(l, shape, lanes);
}

Value lower_intrinsic(Lowering *l, LLVMValueRef instruction, unsigned id) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, index_rows);
    const Intrinsic *row = by_number[place_of(id)].row;
    if (!row)
        refuse(l, "an intrinsic that is not implemented");
    if (!row->lower)
        return NO_VALUE;
    Use use = {row, instruction, shape_of(l, instruction), {NO_VALUE}, 0};
    if (row->taking != TAKES_CALL)
        use.count = LLVMGetNumArgOperands(instruction);
    for (unsigned i = 0; i < use.count; i++)
        use.arguments[i] = operand(l, instruction, i);
    return intrinsic_apply(l, &use);
}
