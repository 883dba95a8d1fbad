/* The default lowering, a row for each step.
 *
 * A step runs only if the module holds an operation that it lowers at that point, so a module pays
 * for the dialects that it uses and loads no others. Every step keeps the program's meaning;
 * optimizing is left to `mlir-opt` before, and to LLVM after. */
#include "lower.h"
#include "passes.h"
#include "target.h"

#include <mlir-c/BuiltinTypes.h>

#define MAX_REFUSALS 10

/* The dialects that translate to LLVM IR, and those that the steps lower to them. */
#define TRANSLATED "llvm. omp. ptr. x86vector. amx. arm_neon. arm_sve. arm_sme. nvvm. rocdl."
#define CONVERTED "arith. cf. complex. func. index. memref. ub. vector."
#define STRUCTURED "affine. bufferization. linalg. math. scf. tensor."

/* Refuses the first operation of each name that is not among `allowed`. */
static bool refuse_all_but(Lowering *lowering, const char *allowed, const char *why) {
    Operations all = op_find(lowering->top, NULL);
    Map seen = {0};
    size_t refused = 0;
    for (size_t i = 1; i < all.count && refused < MAX_REFUSALS; i++) {
        const char *name = op_name(all.items[i]);
        if (map_get(&seen, name) != MAP_ABSENT)
            continue;
        map_put(&seen, name, 0);
        if (!op_name_among(name, allowed)) {
            mlir_error(all.items[i], "cannot lower '%s' to LLVM IR: %s", name, why);
            refused++;
        }
    }
    free(seen.slots);
    free(all.items);
    return !refused;
}

static bool refuse_foreign(Lowering *lowering) {
    return refuse_all_but(lowering, TRANSLATED " " CONVERTED " " STRUCTURED " " CAST,
                          "the default lowering does not know it; lower it with 'mlir-opt' first");
}

static MlirWalkResult refuse_if_scalable(MlirOperation op, void *ok) {
    for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++) {
        MlirType type = mlirValueGetType(mlirOperationGetResult(op, i));
        if (mlirTypeIsAVector(type) && mlirVectorTypeIsScalable(type)) {
            mlir_error(op, "cannot lower '%s' for x86, which has no scalable vectors", op_name(op));
            *(bool *)ok = false;
            return MlirWalkResultInterrupt;
        }
    }
    return MlirWalkResultAdvance;
}

/* They would translate, and then crash the code generator. */
static bool refuse_scalable(Lowering *lowering) {
    bool ok = true;
    if (target_has_architecture(op_text(lowering->top, "llvm.target_triple"), "x86_64"))
        mlirOperationWalk(lowering->top, refuse_if_scalable, &ok, MlirWalkPreOrder);
    return ok;
}

/* Casts gather around whatever was left, so they are to blame only when nothing else is. */
static bool refuse_left_over(Lowering *lowering) {
    return refuse_all_but(lowering, TRANSLATED " " CAST,
                          "the default lowering has no rule for it with these types and "
                          "attributes") &&
           refuse_all_but(lowering, TRANSLATED, "a value here has no LLVM type");
}

/* A declaration with a C interface becomes a definition that forwards to it, in every module that
 * calls the function. */
bool function_is_local(MlirOperation function) {
    bool declared = mlirBlockIsNull(op_entry_block(function));
    return declared == op_has_attribute(function, "llvm.emit_c_interface") &&
           text_equals(op_text(function, "sym_visibility"), "private") &&
           !op_has_attribute(function, "llvm.linkage");
}

/* Runs late, to catch the helpers that passes add. */
static bool note_private_functions(Lowering *lowering) {
    Operations functions = op_find(lowering->top, "func.func");
    for (size_t i = 0; i < functions.count; i++)
        if (function_is_local(functions.items[i]))
            VEC_PUSH(lowering->private_functions, op_text(functions.items[i], "sym_name"));
    free(functions.items);
    return true;
}

static const struct {
    const char *wanted_by; /* operations, or NULL for every module */
    const char *passes;
    bool (*function)(Lowering *lowering);
} steps[] = {
    {"transform.", .function = rewrite_drop_schedules},
    {NULL, .function = refuse_foreign},
    {NULL, .function = refuse_scalable},
    {"cf.assert", .function = rewrite_locate_assertions},
    {"linalg.pack linalg.unpack linalg.softmax vector.scan", .function = rewrite_decompose},
    {"memref.realloc", .passes = "expand-realloc"},
    {NULL, .function = tensors_bufferize},
    {"bufferization.", .passes = "bufferization-lower-deallocations,"
                                 "convert-bufferization-to-memref"},
    {"linalg.", .function = flatten_elementwise},
    {"linalg.", .passes = "convert-linalg-to-loops"},

    {"vector.multi_reduction", .passes = "func.func(lower-vector-multi-reduction)"},
    {"vector.mask", .passes = "func.func(lower-vector-mask)"},
    {"affine.delinearize_index affine.linearize_index", .passes = "affine-expand-index-ops"},
    {"affine.vector_load affine.vector_store", .passes = "lower-affine"},
    {"vector.load vector.store", .function = rewrite_tile_accesses},
    {"vector.transfer_read vector.transfer_write vector.print", .passes = "convert-vector-to-scf"},
    {"memref.reshape", .passes = "memref-expand"},
    {"memref.subview memref.expand_shape memref.collapse_shape",
     .passes = "expand-strided-metadata"},
    {"affine.", .passes = "lower-affine"},
    {"memref.alloca", .function = rewrite_hoist_allocas},
    {"func.call", .function = kernels_describe},

    {"complex.", .passes = "convert-complex-to-standard"},
    {"math.clampf", .passes = "math-expand-ops{ops=clampf}"},
    {"math.ipowi math.fpowi", .passes = "convert-math-to-funcs"},
    {"arith.scaling_extf arith.scaling_truncf", .passes = "arith-expand{include-f8e8m0}"},
    {"math.isinf math.isnormal", .function = rewrite_float_classes},
    {"math.", .function = rewrite_math},
    {"vector.", .passes = "convert-vector-to-llvm{force-32bit-vector-indices=false}"},
    {"scf.", .function = rewrite_split_blocks},
    {"scf.", .passes = "convert-scf-to-cf"},

    {"func.func", .function = note_private_functions},
    {CONVERTED, .passes = "convert-to-llvm"},
    /* Some folds make constants behind the conversion's back. */
    {"arith.constant", .passes = "convert-arith-to-llvm"},
    {CAST, .passes = "reconcile-unrealized-casts"},
    {NULL, .function = refuse_left_over},
};

/* The names of the module's operations, each once. */
typedef struct {
    Map seen;
    Strings names;
} Survey;

static MlirWalkResult survey_add(MlirOperation op, void *context) {
    Survey *survey = context;
    const void *key = mlirOperationGetName(op).ptr;
    if (map_get(&survey->seen, key) == MAP_ABSENT) {
        map_put(&survey->seen, key, 0);
        VEC_PUSH(survey->names, op_name(op));
    }
    return MlirWalkResultAdvance;
}

static Strings survey_take(MlirOperation top) {
    Survey survey = {0};
    mlirOperationWalk(top, survey_add, &survey, MlirWalkPreOrder);
    free(survey.seen.slots);
    return survey.names;
}

static bool any_among(const Strings *present, const char *names) {
    for (size_t i = 0; i < present->count; i++)
        if (op_name_among(present->items[i], names))
            return true;
    return false;
}

bool steps_run(Lowering *lowering) {
    Strings present = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(steps); i++) {
        if (steps[i].wanted_by && !present.items)
            present = survey_take(lowering->top);
        if (steps[i].wanted_by && !any_among(&present, steps[i].wanted_by))
            continue;
        ok = steps[i].passes ? mlir_passes_run(lowering->top, steps[i].passes, false)
                             : steps[i].function(lowering);
        free(present.items);
        present = (Strings){0};
    }
    free(present.items);
    return ok;
}
