// NULL, defaults, types and latched errors; and each header by itself, as C99 and as C++.
// RUN: %fresh && %client %s -o test && ./test 2> errors
// RUN: FileCheck %s < errors
// RUN: for header in build context module mtlc pipeline target type; do \
// RUN:   for language in "c -std=c99" c++; do \
// RUN:     clang -x $language -pedantic -Werror -fsyntax-only %{root}/framework/include/mtlc/$header.h || exit 1; \
// RUN:   done; done
// RUN: llvm-nm -D --defined-only %{build}/lib/libmtlc.so | not grep -v ' mtlc_'
#include "Inputs/check.h"

#include <stddef.h>
#include <stdint.h>

static void nulls(void) {
    mtlc_context_destroy(NULL);
    mtlc_context_set_opt_level(NULL, 1);
    mtlc_context_set_ml_opt(NULL, 1);
    mtlc_context_set_whole_program(NULL, 1);
    mtlc_context_set_explain(NULL, 1, "a");
    CHECK(!mtlc_context_opt_level(NULL) && !mtlc_context_ml_opt(NULL));
    CHECK(!mtlc_context_whole_program(NULL) && !mtlc_context_explain(NULL));
    CHECK(!mtlc_context_explain_focus_file(NULL) && !mtlc_context_last_error(NULL));
    mtlc_module_destroy(NULL);
    CHECK(!mtlc_module_ir(NULL) && !mtlc_module_function_count(NULL) &&
          !mtlc_module_adopt_ir(NULL));
    mtlc_builder_destroy(NULL);
    mtlc_builder_global(NULL, "g", T(INT8), 0, 0);
    CHECK(!mtlc_builder_finish(NULL) &&
          !mtlc_builder_function(NULL, "f", T(VOID), NULL, NULL, 0, 0));
    const MtlcValue values[] = {
        mtlc_fn_param(NULL, 0),
        mtlc_const_int(NULL, T(INT8), 0),
        mtlc_const_float(NULL, T(FLOAT32), 0),
        mtlc_const_string(NULL, ""),
        mtlc_local(NULL, "x", T(INT8)),
        mtlc_global_ref(NULL, "g"),
        mtlc_binary(NULL, "?", 0, 0, T(INT8)),
        mtlc_unary(NULL, NULL, 0, T(INT8)),
        mtlc_call(NULL, "f", NULL, 0, T(INT8)),
        mtlc_cast(NULL, 0, T(INT8)),
        mtlc_address_of(NULL, 0, T(STRING)),
        mtlc_load_element(NULL, 0, NULL, 0),
        mtlc_load_field(NULL, 0, NULL, 0),
    };
    for (size_t i = 0; i < sizeof(values) / sizeof(*values); i++)
        CHECK(values[i] == MTLC_NO_VALUE);
    mtlc_assign(NULL, 0, 0);
    mtlc_store(NULL, 0, 0, T(INT8));
    mtlc_label(NULL, "a");
    mtlc_jump(NULL, "a");
    mtlc_branch_if_zero(NULL, 0, "a");
    mtlc_return(NULL, 0);

    // CHECK-COUNT-5: error: the module is NULL
    MtlcMlOptStats stats = {.proposals = 1};
    CHECK(!mtlc_optimize(NULL, NULL) && !mtlc_emit_object(NULL, NULL, "a.o"));
    CHECK(!mtlc_build_executable(NULL, NULL, "a") && !mtlc_jit_function(NULL, NULL, "f"));
    CHECK(!mtlc_apply_ml_opt(NULL, NULL, &stats) && stats.proposals == 0);
}

static void contexts(void) {
    static const char focus[] = "focus.c";
    MtlcContext *context = mtlc_context_create();
    CHECK(!mtlc_context_opt_level(context) && !mtlc_context_ml_opt(context));
    CHECK(!mtlc_context_whole_program(context) && !mtlc_context_explain(context));
    mtlc_context_set_opt_level(context, 7);
    mtlc_context_set_ml_opt(context, 2);
    mtlc_context_set_whole_program(context, 256);
    mtlc_context_set_explain(context, 1, focus);
    CHECK(mtlc_context_opt_level(context) == 7 && mtlc_context_ml_opt(context) == 1);
    CHECK(mtlc_context_whole_program(context) == 1 && mtlc_context_explain(context) == 1);
    CHECK(mtlc_context_explain_focus_file(context) == focus);
    mtlc_context_destroy(context);

    CHECK(strncmp(mtlc_version(), "libmtlc ", 8) == 0);
    CHECK(mtlc_host_object_format() == MTLC_OBJ_ELF && mtlc_host_link_target() == MTLC_LINK_ELF);
    CHECK(strcmp(mtlc_arch_name(MTLC_ARCH_X86_64), "x86-64") == 0);
}

typedef struct {
    int8_t tag;
    double weight;
    int16_t items[3];
} Record;

static const MtlcType *record_type(void) {
    const char *names[] = {"tag", "weight", "items"};
    const MtlcType *fields[] = {T(INT8), T(FLOAT64), mtlc_type_array(T(INT16), 3)};
    return mtlc_type_struct("Record", names, fields, 3);
}

static void types(void) {
    CHECK(T(INT16)->size == 2 && T(VOID)->size == 0 && T(VOID)->alignment == 1);
    CHECK(!T(STRUCT) && !T(ARRAY) && !T(TAGGED_ENUM) && !T(POINTER) && !mtlc_type_pointer(NULL));
    const MtlcType *twice = mtlc_type_pointer(mtlc_type_pointer(T(INT64)));
    CHECK(twice == mtlc_type_pointer(mtlc_type_pointer(T(INT64))) && twice->size == 8);
    CHECK(strcmp(twice->name, "int64**") == 0 && twice->base_type->base_type == T(INT64));
    CHECK(mtlc_type_is_integer(T(BOOL)) && mtlc_type_is_unsigned(T(BOOL)));
    CHECK(!mtlc_type_is_unsigned(T(INT64)) && !mtlc_type_is_integer(twice));
    CHECK(mtlc_type_is_float(T(FLOAT32)) && !mtlc_type_is_float(NULL) && !mtlc_type_size(NULL));

    const MtlcType *record = record_type();
    CHECK(record == record_type() && mtlc_type_is_aggregate(record));
    CHECK(record->size == sizeof(Record) && mtlc_type_alignment(record) == _Alignof(Record));
    CHECK(mtlc_type_field_offset(record, mtlc_type_field_index(record, "items")) ==
          offsetof(Record, items));
    CHECK(mtlc_type_field_offset(record, 3) == SIZE_MAX && mtlc_type_field_count(twice) == 0);
    CHECK(!mtlc_type_array(record, SIZE_MAX / 2) && !mtlc_type_array(T(VOID), 1));
    CHECK(mtlc_type_function_pointer(T(VOID), &twice, 1) !=
          mtlc_type_variadic_pointer(T(VOID), &twice, 1));
}

static double combine(int8_t tag, float weight) {
    return (double)tag * 100 + weight;
}

/* Fields, an initialized global, and calls back into this program. */
static void records(MtlcContext *context) {
    const Record first = {-3, 1.5, {7, 8, 9}};
    const MtlcType *pointer = mtlc_type_pointer(record_type());
    const MtlcType *params[] = {T(INT8), T(FLOAT32)};
    const MtlcType *callback = mtlc_type_function_pointer(T(FLOAT64), params, 2);
    MtlcBuilder *builder = mtlc_builder_create();
    mtlc_builder_global_bytes(builder, "record", record_type(), &first);
    mtlc_builder_global(builder, "step", T(INT32), 0, 1);
    MtlcFn *fn = mtlc_builder_function(builder, "visit", T(FLOAT64), NULL, &callback, 1, 0);
    MtlcValue base = mtlc_address_of(fn, mtlc_global_ref(fn, "record"), pointer);
    MtlcValue items = mtlc_field_address(fn, base, pointer, 2), two = mtlc_const_int(fn, NULL, 2);
    MtlcValue last = mtlc_load_element(fn, items, mtlc_type_pointer(T(INT16)), two);
    mtlc_store_element(
        fn, items, mtlc_type_pointer(T(INT16)), two,
        mtlc_binary_op(fn, MTLC_BINOP_ADD, last, mtlc_global_ref(fn, "step"), T(INT32)));
    MtlcValue args[] = {mtlc_load_field(fn, base, pointer, 0),
                        mtlc_load_field(fn, base, pointer, 1)};
    mtlc_store_field(fn, base, pointer, 0, two);
    mtlc_return(fn, mtlc_call_indirect(fn, mtlc_fn_param(fn, 0), args, 2, T(FLOAT64)));
    MtlcModule *module = mtlc_builder_finish(builder);

    // CHECK: error: JIT: {{.*}}step
    static int step = 20;
    CHECK(!mtlc_jit_function(context, module, "visit") && error_has(context, "step"));
    mtlc_context_define_symbol(context, "step", &step);
    double (*visit)(double (*)(int8_t, float)) =
        (__typeof__(visit))mtlc_jit_function(context, module, "visit");
    const Record *record = mtlc_jit_global(context, module, "record");
    CHECK(visit && record && visit(combine) == -298.5 && visit(combine) == 201.5);
    CHECK(record->items[1] == 8 && record->items[2] == 49);
    // CHECK: error: the module defines no public function 'record'
    CHECK(!mtlc_jit_function(context, module, "record"));
    mtlc_module_destroy(module);
}

static void count_error(void *count, MtlcDiagSeverity severity, const char *message) {
    CHECK(severity == MTLC_DIAG_ERROR && *message && message[strlen(message) - 1] != '\n');
    ++*(int *)count;
}

// CHECK-NOT: error
static void latching(MtlcContext *context) {
    int errors = 0;
    MtlcBuilder *builder = mtlc_builder_create();
    mtlc_builder_set_diagnostic_handler(builder, count_error, &errors);
    CHECK(!mtlc_builder_function(builder, "outside", T(VOID), NULL, NULL, 0, 1));
    MtlcFn *fn = mtlc_builder_function(builder, "f", T(VOID), NULL, NULL, 0, 0);
    CHECK(mtlc_call(fn, "outside", NULL, 0, T(VOID)) == MTLC_NO_VALUE && mtlc_builder_ok(builder));
    mtlc_return(fn, 12345);
    CHECK(mtlc_const_int(fn, T(INT8), 1) == MTLC_NO_VALUE && !mtlc_fn_ok(fn));
    mtlc_label(fn, NULL);
    CHECK(strstr(mtlc_builder_error(builder), "12345, which is no value's handle"));
    CHECK(!mtlc_builder_finish(builder) && errors == 1);

    MtlcModule *module = scaling_module(7);
    mtlc_context_set_diagnostic_handler(context, count_error, &errors);
    CHECK(!mtlc_emit_object(context, module, "no/folder.o") && error_has(context, "no/folder.o"));
    CHECK(!mtlc_emit_object(context, module, NULL) && errors == 3);
    mtlc_context_clear_error(context);
    CHECK(run_scale(context, module, 3) == 21 && !mtlc_context_last_error(context));
    CHECK(mtlc_module_function_count(module) == 2);
    mtlc_module_destroy(module);
}

int main(void) {
    nulls();
    contexts();
    types();
    MtlcContext *context = mtlc_context_create();
    records(context);
    latching(context);
    mtlc_context_destroy(context);
    return 0;
}
