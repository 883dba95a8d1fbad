/* GCC's built-in and internal functions. One that has a namesake in the C library, such as sin, is
 * left to be called. */
#include "lower.h"

#include <ctype.h>
#include <string.h>
#include <sys/mman.h>

typedef struct Builtin Builtin;

typedef struct {
    Lower *lower;
    const Builtin *builtin;
    const Node *call;
    Node *target, **arguments;
    size_t count;
    int64_t size; /* in bytes, where the name of an atomic operation ends in it */
    LLVMTypeRef result;
} Use;

/* `lower` gives the result, or NULL if there is none. */
struct Builtin {
    const char *names; /* without "__builtin_", and without a size such as "_4" */
    LLVMValueRef (*lower)(const Use *use);
    const char *text;
    int number;
};

static LLVMValueRef argument(const Use *use, size_t index) {
    return value_of(use->lower, use->arguments[index]);
}

static LLVMValueRef argument_as(const Use *use, size_t index, LLVMTypeRef type) {
    return value_as(use->lower, use->arguments[index], type);
}

static LLVMValueRef pointer(const Use *use, size_t index) {
    return argument_as(use, index, use->lower->ptr);
}

static LLVMValueRef first_argument(const Use *use) {
    return use->target ? argument(use, 0) : NULL;
}

static LLVMValueRef zero(const Use *use) {
    return use->target ? LLVMConstNull(use->result) : NULL;
}

/* ---- Arithmetic ----------------------------------------------------------------------------- */

/* An intrinsic on the type of the first argument. `number` asks for a further "false". */
static LLVMValueRef intrinsic(const Use *use) {
    LLVMValueRef values[4] = {0};
    unsigned count = 0;
    for (; count < use->count && count < 3; count++)
        values[count] = argument(use, count);
    LLVMTypeRef type = count ? LLVMTypeOf(values[0]) : NULL;
    if (use->builtin->number)
        values[count++] = LLVMConstNull(use->lower->i1);
    return value_intrinsic(use->lower, use->builtin->text, type, values, count);
}

static LLVMValueRef parity(const Use *use) {
    LLVMValueRef ones = intrinsic(use);
    return LLVMBuildAnd(use->lower->builder, ones, LLVMConstInt(LLVMTypeOf(ones), 1, false), "");
}

static LLVMValueRef first_set(const Use *use) {
    LLVMBuilderRef builder = use->lower->builder;
    LLVMValueRef value = argument(use, 0), below = intrinsic(use);
    LLVMValueRef position =
        LLVMBuildAdd(builder, below, LLVMConstInt(LLVMTypeOf(below), 1, false), "");
    return LLVMBuildSelect(builder, LLVMBuildIsNull(builder, value, ""), value, position, "");
}

/* The result and whether it overflowed. Mixed types are first widened until nothing can. */
static LLVMValueRef checked(const Use *use) {
    Lower *lower = use->lower;
    LLVMBuilderRef builder = lower->builder;
    if (!use->target)
        return NULL;
    Node *type = use->target->type->type;
    LLVMTypeRef part = type_of_value(lower, type);
    bool is_signed = !node_has(type, IS_UNSIGNED), uniform = true;
    int64_t widest = type->value;
    for (size_t i = 0; i < 2; i++) {
        const Node *own = use->arguments[i]->type;
        uniform &= own->value == type->value && node_is_signed(use->arguments[i]) == is_signed;
        widest = own->value > widest ? own->value : widest;
    }
    LLVMTypeRef wide = uniform ? part : type_integer(lower, widest < 64 ? 128 : 2 * widest + 2);
    LLVMValueRef values[] = {argument_as(use, 0, wide), argument_as(use, 1, wide)}, value, overflow;
    if (uniform) {
        const char *name = pool_printf(&lower->pool, "llvm.%c%s.with.overflow",
                                       is_signed ? 's' : 'u', use->builtin->text);
        LLVMValueRef both = value_intrinsic(lower, name, part, values, 2);
        value = LLVMBuildExtractValue(builder, both, 0, "");
        overflow = LLVMBuildExtractValue(builder, both, 1, "");
    } else {
        LLVMValueRef exact =
            LLVMBuildBinOp(builder, use->builtin->number, values[0], values[1], "");
        value = value_cast(lower, exact, part, false);
        overflow =
            LLVMBuildICmp(builder, LLVMIntNE, value_cast(lower, value, wide, is_signed), exact, "");
    }
    LLVMValueRef result = LLVMBuildInsertValue(builder, LLVMConstNull(use->result), value, 0, "");
    return LLVMBuildInsertValue(builder, result, value_cast(lower, overflow, part, false), 1, "");
}

/* ---- Memory --------------------------------------------------------------------------------- */

enum { COPY, MOVE, SET };

static LLVMValueRef block_operation(const Use *use) {
    Lower *lower = use->lower;
    int kind = use->builtin->number;
    LLVMValueRef to = pointer(use, 0),
                 from = argument_as(use, 1, kind == SET ? lower->i8 : lower->ptr);
    LLVMValueRef count = argument_as(use, 2, lower->i64);
    if (kind == SET)
        LLVMBuildMemSet(lower->builder, to, from, count, 1);
    else
        (kind == COPY ? LLVMBuildMemCpy : LLVMBuildMemMove)(lower->builder, to, 1, from, 1, count);
    return to;
}

static LLVMValueRef allocate(const Use *use) {
    Lower *lower = use->lower;
    LLVMValueRef size = argument_as(use, 0, lower->i64);
    signal_guard_allocation(lower, use->call, size);
    LLVMValueRef memory = LLVMBuildArrayAlloca(lower->builder, lower->i8, size, "");
    unsigned align = use->count > 1 ? (unsigned)use->arguments[1]->value / 8 : 0;
    LLVMSetAlignment(memory, align > 16 ? align : 16);
    return memory;
}

/* An intrinsic that gives an address. With `number`, it is overloaded on that. */
static LLVMValueRef frame_query(const Use *use) {
    Lower *lower = use->lower;
    LLVMValueRef level = use->count ? argument_as(use, 0, lower->i32) : NULL;
    return value_intrinsic(lower, use->builtin->text, use->builtin->number ? lower->ptr : NULL,
                           &level, use->count > 0);
}

static LLVMValueRef result_slot(const Use *use) {
    LLVMValueRef address = use->lower->frame.result_address;
    return address ? address : LLVMConstNull(use->lower->ptr);
}

/* ---- Nested subprograms --------------------------------------------------------------------- */

static LLVMValueRef fill_descriptor(const Use *use) {
    const Closure *closure = closure_of(use->lower, use->call);
    if (closure) {
        LLVMBuildStore(use->lower->builder, pointer(use, 2), closure->frame);
        return NULL;
    }
    Place chain = {.address = pointer(use, 0), .align = 8};
    Place code = place_offset(use->lower, chain, 64);
    memory_write(use->lower, &chain, pointer(use, 2));
    memory_write(use->lower, &code, pointer(use, 1));
    return NULL;
}

static LLVMValueRef mark_descriptor(const Use *use) {
    const Closure *closure = closure_of(use->lower, use->call);
    if (closure)
        return closure->code;
    return place_offset(use->lower, (Place){.address = pointer(use, 0), .align = 8}, 8).address;
}

/* C knows no descriptors, so for its sake code is written on the stack. GNAT makes the whole stack
 * executable; here just the pages that need it are. */
static LLVMValueRef fill_trampoline(const Use *use) {
    enum { PAGE = 4096, TRAMPOLINE = 24 };
    Lower *lower = use->lower;
    LLVMBuilderRef builder = lower->builder;
    if (lower->options.verifying)
        lower_refuse(lower,
                     "the address of a nested subprogram with a foreign convention for a verifier");
    LLVMTypeRef i16 = type_integer(lower, 16);
    const struct {
        int64_t byte;
        LLVMValueRef value;
    } code[] = {
        {0, LLVMConstInt(i16, 0xbb49, false)},
        {2, pointer(use, 1)}, /* movabs $code, %r11 */
        {10, LLVMConstInt(i16, 0xba49, false)},
        {12, pointer(use, 2)},                             /* movabs $chain, %r10 */
        {20, LLVMConstInt(lower->i32, 0x90e3ff49, false)}, /* jmp *%r11; nop */
    };
    Place trampoline = {.address = pointer(use, 0), .align = 1};
    for (size_t i = 0; i < COUNT_OF(code); i++) {
        Place part = place_offset(lower, trampoline, code[i].byte * 8);
        memory_write(lower, &part, code[i].value);
    }
    LLVMValueRef start = value_cast(lower, trampoline.address, lower->i64, false);
    LLVMValueRef within = LLVMBuildAnd(builder, start, constant_i64(lower, PAGE - 1), "");
    LLVMValueRef arguments[] = {
        value_cast(lower, LLVMBuildSub(builder, start, within, ""), lower->ptr, false),
        LLVMBuildAdd(builder, within, constant_i64(lower, TRAMPOLINE), ""),
        LLVMConstInt(lower->i32, PROT_READ | PROT_WRITE | PROT_EXEC, false)};
    call_external(lower, "mprotect", lower->i32, arguments, 3, NULL);
    return NULL;
}

/* ---- Exceptions ----------------------------------------------------------------------------- */

static LLVMValueRef current_exception(const Use *use) {
    Lower *lower = use->lower;
    return LLVMBuildLoad2(lower->builder, lower->ptr,
                          exception_region(lower, use->arguments[0]->value).exception, "");
}

static LLVMValueRef copy_exception(const Use *use) {
    exception_copy(use->lower, use->arguments[0]->value, use->arguments[1]->value);
    return NULL;
}

/* ---- Atomics. All are sequentially consistent, which satisfies any order. ------------------- */

#define ORDER LLVMAtomicOrderingSequentiallyConsistent

static LLVMValueRef atomically(LLVMValueRef access) {
    LLVMSetOrdering(access, ORDER);
    return access;
}

static LLVMValueRef atomic_load(const Use *use) {
    return use->target
               ? atomically(LLVMBuildLoad2(use->lower->builder, use->result, pointer(use, 0), ""))
               : NULL;
}

static LLVMValueRef atomic_store(const Use *use) {
    LLVMValueRef address = pointer(use, 0);
    atomically(LLVMBuildStore(use->lower->builder, argument(use, 1), address));
    return NULL;
}

static LLVMValueRef atomic_clear(const Use *use) {
    LLVMTypeRef type = use->size ? type_integer(use->lower, use->size * 8) : use->lower->i8;
    atomically(LLVMBuildStore(use->lower->builder, LLVMConstNull(type), pointer(use, 0)));
    return NULL;
}

static LLVMValueRef atomic_set(const Use *use) {
    return LLVMBuildAtomicRMW(use->lower->builder, LLVMAtomicRMWBinOpXchg, pointer(use, 0),
                              LLVMConstInt(use->lower->i8, 1, false), ORDER, false);
}

static LLVMValueRef fetch_then_change(const Use *use) {
    LLVMValueRef address = pointer(use, 0);
    return LLVMBuildAtomicRMW(use->lower->builder, use->builtin->number, address, argument(use, 1),
                              ORDER, false);
}

static LLVMValueRef change_then_fetch(const Use *use) {
    static const int again[] = {
        [LLVMAtomicRMWBinOpAdd] = LLVMAdd, [LLVMAtomicRMWBinOpSub] = LLVMSub,
        [LLVMAtomicRMWBinOpAnd] = LLVMAnd, [LLVMAtomicRMWBinOpNand] = LLVMAnd,
        [LLVMAtomicRMWBinOpOr] = LLVMOr,   [LLVMAtomicRMWBinOpXor] = LLVMXor};
    LLVMBuilderRef builder = use->lower->builder;
    LLVMValueRef before = fetch_then_change(use);
    LLVMValueRef after =
        LLVMBuildBinOp(builder, again[use->builtin->number], before, LLVMGetOperand(before, 1), "");
    return use->builtin->number == LLVMAtomicRMWBinOpNand ? LLVMBuildNot(builder, after, "")
                                                          : after;
}

enum { GIVES_VALUE, GIVES_SUCCESS, UPDATES_EXPECTED };

static LLVMValueRef compare_and_swap(const Use *use) {
    LLVMBuilderRef builder = use->lower->builder;
    int kind = use->builtin->number;
    LLVMValueRef address = pointer(use, 0), second = argument(use, 1), wanted = argument(use, 2);
    Place expected = {.address = second, .align = 1};
    LLVMValueRef old =
        kind == UPDATES_EXPECTED ? memory_read(use->lower, &expected, LLVMTypeOf(wanted)) : second;
    LLVMValueRef outcome =
        LLVMBuildAtomicCmpXchg(builder, address, old, wanted, ORDER, ORDER, false);
    if (kind == UPDATES_EXPECTED)
        memory_write(use->lower, &expected, LLVMBuildExtractValue(builder, outcome, 0, ""));
    return LLVMBuildExtractValue(builder, outcome, kind != GIVES_VALUE, "");
}

static LLVMValueRef fence(const Use *use) {
    LLVMBuildFence(use->lower->builder, ORDER, false, "");
    return NULL;
}

#define ATOMIC_CHANGE(name, operation)                                                             \
    {"__atomic_fetch_" name " __sync_fetch_and_" name, fetch_then_change, NULL, operation}, {      \
        "__atomic_" name "_fetch __sync_" name "_and_fetch", change_then_fetch, NULL, operation    \
    }

static const Builtin builtins[] = {
    {"ADD_OVERFLOW", checked, "add", LLVMAdd},
    {"SUB_OVERFLOW", checked, "sub", LLVMSub},
    {"MUL_OVERFLOW", checked, "mul", LLVMMul},
    {"eh_pointer", current_exception},
    {"eh_copy_values", copy_exception},
    {"memcpy", block_operation, NULL, COPY},
    {"memmove", block_operation, NULL, MOVE},
    {"memset", block_operation, NULL, SET},
    {"alloca alloca_with_align alloca_with_align_and_max", allocate},
    {"stack_save", frame_query, "llvm.stacksave", true},
    {"stack_restore", intrinsic, "llvm.stackrestore"},
    {"frame_address", frame_query, "llvm.frameaddress", true},
    {"return_address", frame_query, "llvm.returnaddress"},
    {"return_slot", result_slot},
    /* The frame's base is stored only for GCC's debug information. */
    {"dwarf_cfa constant_p prefetch unreachable", zero},
    {"BUILTIN_EXPECT ANNOTATE expect expect_with_probability assume_aligned adjust_trampoline",
     first_argument},
    {"init_descriptor", fill_descriptor},
    {"adjust_descriptor", mark_descriptor},
    {"init_trampoline", fill_trampoline},
    {"trap", intrinsic, "llvm.trap"},
    {"bswap16 bswap32 bswap64 bswap128", intrinsic, "llvm.bswap"},
    {"popcount popcountl popcountll", intrinsic, "llvm.ctpop"},
    {"parity parityl parityll", parity, "llvm.ctpop"},
    {"clz clzl clzll", intrinsic, "llvm.ctlz", true},
    {"ctz ctzl ctzll", intrinsic, "llvm.cttz", true},
    {"ffs ffsl ffsll", first_set, "llvm.cttz", true},
    {"sqrt sqrtf sqrtl", intrinsic, "llvm.sqrt"},
    {"fabs fabsf fabsl", intrinsic, "llvm.fabs"},
    {"copysign copysignf copysignl", intrinsic, "llvm.copysign"},
    {"__atomic_load", atomic_load},
    {"__atomic_store", atomic_store},
    {"__atomic_clear __sync_lock_release", atomic_clear},
    {"__atomic_test_and_set", atomic_set},
    {"__atomic_exchange __sync_lock_test_and_set", fetch_then_change, NULL, LLVMAtomicRMWBinOpXchg},
    ATOMIC_CHANGE("add", LLVMAtomicRMWBinOpAdd),
    ATOMIC_CHANGE("sub", LLVMAtomicRMWBinOpSub),
    ATOMIC_CHANGE("and", LLVMAtomicRMWBinOpAnd),
    ATOMIC_CHANGE("nand", LLVMAtomicRMWBinOpNand),
    ATOMIC_CHANGE("or", LLVMAtomicRMWBinOpOr),
    ATOMIC_CHANGE("xor", LLVMAtomicRMWBinOpXor),
    {"__sync_val_compare_and_swap", compare_and_swap, NULL, GIVES_VALUE},
    {"__sync_bool_compare_and_swap", compare_and_swap, NULL, GIVES_SUCCESS},
    {"__atomic_compare_exchange", compare_and_swap, NULL, UPDATES_EXPECTED},
    {"__sync_synchronize __atomic_thread_fence __atomic_signal_fence", fence},
};

static bool is_atomic(const char *name) {
    return text_starts_with(name, "__atomic_") || text_starts_with(name, "__sync_");
}

bool builtin_lower(Lower *lower, const Node *call) {
    const Node *function = call_callee(call);
    if (!call->name && !(function && node_has(function, IS_BUILTIN)))
        return false;
    const char *full = call->name ? call->name : function->name;
    const char *name = full + (text_starts_with(full, "__builtin_") ? strlen("__builtin_") : 0);
    Use use = {lower, .call = call, .target = call->operands[CALL_TARGET],
               .arguments = call->operands + CALL_ARGUMENTS, .count = call->count - CALL_ARGUMENTS};
    const char *suffix = strrchr(name, '_');
    if (is_atomic(name) && isdigit((unsigned char)suffix[1])) {
        use.size = strtol(suffix + 1, NULL, 10);
        name = pool_printf(&lower->pool, "%.*s", (int)(suffix - name), name);
    }
    for (size_t i = 0; i < COUNT_OF(builtins) && !use.builtin; i++)
        if (words_contain(builtins[i].names, name))
            use.builtin = &builtins[i];
    if (!use.builtin &&
        (call->name || is_atomic(name) || text_starts_with(node_symbol(function), "__builtin_")))
        lower_refuse(lower, "GCC's built-in function '%s'", full);
    if (!use.builtin)
        return false;
    use.result = use.target ? type_of_value(lower, use.target->type) : NULL;
    LLVMValueRef result = use.builtin->lower(&use);
    if (result)
        memory_define(lower, use.target, result, false);
    return true;
}
