/* Facts about loop kernels that are plain in MLIR and lost in LLVM IR.
 *
 * LLVM inlines a kernel to learn that its arguments do not overlap. Then it optimizes both copies,
 * and the caller grows into one function that cannot be split among threads. Where every call shows
 * that the arguments are apart, they are marked noalias instead, which also spares the vectorizer
 * its checks; and a kernel that runs long enough to hide a call is not inlined. */
#include "buffers.h"

#include <string.h>

#define LONG_RUN_TURNS 1024

#define ALIASES                                                                                    \
    "memref.cast memref.view memref.transpose memref.reinterpret_cast "                            \
    "memref.extract_strided_metadata memref.assume_alignment"

static bool constant_of(MlirValue value, double *number) {
    MlirOperation op = op_defining(value);
    if (!op_is(op, "arith.constant") || !mlirTypeIsAIndex(mlirValueGetType(value)))
        return false;
    *number = (double)mlirIntegerAttrGetValueInt(op_attribute(op, "value"));
    return true;
}

/* How often a loop's body runs in one call, if it is in nothing but loops; or else 0. */
static double turns_of(MlirOperation loop) {
    double turns = 1, from = 0, to = 0, step = 0;
    for (; op_is(loop, "scf.for"); loop = mlirOperationGetParentOperation(loop))
        if (constant_of(mlirOperationGetOperand(loop, 0), &from) &&
            constant_of(mlirOperationGetOperand(loop, 1), &to) &&
            constant_of(mlirOperationGetOperand(loop, 2), &step) && step > 0)
            turns *= to > from ? (to - from) / step : 0;
    return op_is(loop, "func.func") ? turns : 0;
}

static bool runs_long(MlirOperation function) {
    Operations loops = op_find(function, "scf.for");
    bool found = false;
    for (size_t i = 0; i < loops.count && !found; i++)
        found = turns_of(loops.items[i]) >= LONG_RUN_TURNS;
    free(loops.items);
    return found;
}

static MlirOperation symbol_in(MlirOperation op, const char *attribute, MlirSymbolTable symbols) {
    return mlirSymbolTableLookup(symbols, mlir_ref(op_text(op, attribute)));
}

static bool is_plain(MlirType type) {
    return mlirTypeIsAInteger(type) || mlirTypeIsAIndex(type) || mlirTypeIsAFloat(type) ||
           mlirTypeIsAVector(type) || mlirTypeIsAComplex(type);
}

/* Whether the function reaches no writable memory but its own and that of its ranked memrefs.
 * Atomics are a sign that another thread reaches those too. */
static bool is_self_contained(MlirOperation function, MlirSymbolTable symbols) {
    MlirBlock entry = op_entry_block(function);
    bool ok = true;
    for (intptr_t i = 0; i < mlirBlockGetNumArguments(entry); i++) {
        MlirType type = mlirValueGetType(mlirBlockGetArgument(entry, i));
        ok &= is_plain(mlirTypeIsAMemRef(type) ? mlirShapedTypeGetElementType(type) : type);
    }
    Operations reaching =
        op_find(function, "func.call func.call_indirect memref.get_global memref.dealloc llvm. "
                          "omp. ptr. memref.atomic_rmw memref.generic_atomic_rmw "
                          "memref.extract_aligned_pointer_as_index " CAST);
    for (size_t i = 0; ok && i < reaching.count; i++) {
        MlirOperation op = reaching.items[i];
        ok = op_is(op, "memref.get_global")
                 ? op_has_attribute(symbol_in(op, "name", symbols), "constant")
                 : op_is(op, "memref.dealloc") &&
                       op_is(op_defining(mlirOperationGetOperand(op, 0)), "memref.alloc");
    }
    free(reaching.items);
    return ok;
}

/* What identifies the allocation that a memref is part of, or NULL if that is not known. */
static const void *allocation_of(MlirValue memref, MlirSymbolTable symbols) {
    while (op_is(op_defining(memref), ALIASES))
        memref = mlirOperationGetOperand(op_defining(memref), 0);
    MlirOperation op = op_defining(memref);
    if (op_is(op, "memref.get_global"))
        return symbol_in(op, "name", symbols).ptr;
    return op_is(op, "memref.alloc memref.alloca") || call_result_was_tensor(memref, symbols)
               ? memref.ptr
               : NULL;
}

static bool passes_apart(MlirOperation call, MlirSymbolTable symbols) {
    Map passed = {0};
    bool apart = true;
    for (intptr_t i = 0; apart && i < mlirOperationGetNumOperands(call); i++) {
        MlirValue operand = mlirOperationGetOperand(call, i);
        if (!is_memref(mlirValueGetType(operand)))
            continue;
        const void *allocation = allocation_of(operand, symbols);
        apart = allocation && map_get(&passed, allocation) == MAP_ABSENT;
        if (apart)
            map_put(&passed, allocation, 0);
    }
    free(passed.slots);
    return apart;
}

/* The functions that some call, or some pointer to them, may give overlapping arguments. */
static Map find_overlapping(MlirOperation top, MlirSymbolTable symbols) {
    Map overlapping = {0};
    Operations uses = op_find(top, "func.call func.constant");
    for (size_t i = 0; i < uses.count; i++) {
        bool is_call = op_is(uses.items[i], "func.call");
        if (!is_call || !passes_apart(uses.items[i], symbols))
            map_put(&overlapping,
                    symbol_in(uses.items[i], is_call ? "callee" : "value", symbols).ptr, 0);
    }
    free(uses.items);
    return overlapping;
}

/* Whether nothing is linked in that could call a public function: the module is the program's only
 * input, and the flags bring no library or object. */
static bool is_whole_program(const MtlcHost *host) {
    bool whole = host->setting(host, SETTING_SOLE_INPUT) != NULL;
    for (const char *const *flag = host->flags(host); *flag; flag++)
        whole &= text_equals(*flag, "-lm") ||
                 (**flag == '-' && (*flag)[1] && strchr("gOmDI", (*flag)[1]));
    return whole;
}

/* A ranked memref becomes two pointers, an offset, and a size and a stride for each dimension. Its
 * elements are reached through the second pointer. */
static void note_apart(Lowering *lowering, MlirBlock entry, const char *name) {
    unsigned parameter = 1;
    for (intptr_t i = 0; i < mlirBlockGetNumArguments(entry); i++, parameter++) {
        MlirType type = mlirValueGetType(mlirBlockGetArgument(entry, i));
        if (!mlirTypeIsAMemRef(type))
            continue;
        VEC_PUSH(lowering->marks, (Mark){name, parameter + 1, "noalias"});
        parameter += 2 + 2 * (unsigned)mlirShapedTypeGetRank(type);
    }
}

static size_t count_memrefs(MlirBlock entry) {
    size_t count = 0;
    for (intptr_t i = 0; i < mlirBlockGetNumArguments(entry); i++)
        count += is_memref(mlirValueGetType(mlirBlockGetArgument(entry, i)));
    return count;
}

bool kernels_describe(Lowering *lowering) {
    MlirSymbolTable symbols = mlirSymbolTableCreate(lowering->top);
    Map overlapping = find_overlapping(lowering->top, symbols);
    bool whole = is_whole_program(lowering->host);
    Operations functions = op_find(lowering->top, "func.func");
    for (size_t i = 0; i < functions.count; i++) {
        MlirOperation function = functions.items[i];
        MlirBlock entry = op_entry_block(function);
        if (mlirBlockIsNull(entry) || op_has_attribute(function, "llvm.bareptr") ||
            op_has_attribute(function, "passthrough") ||
            op_has_attribute(function, "always_inline") || !is_self_contained(function, symbols))
            continue;
        const char *name = op_text(function, "sym_name");
        bool apart = map_get(&overlapping, function.ptr) == MAP_ABSENT &&
                     (whole || function_is_local(function));
        if (apart)
            note_apart(lowering, entry, name);
        if ((apart || count_memrefs(entry) < 2) && runs_long(function))
            VEC_PUSH(lowering->marks, (Mark){name, LLVMAttributeFunctionIndex, "noinline"});
    }
    free(functions.items);
    free(overlapping.slots);
    mlirSymbolTableDestroy(symbols);
    return true;
}
