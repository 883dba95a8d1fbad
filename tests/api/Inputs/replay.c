/* Makes builder calls from a script, then compiles the module as the other arguments say.
 *
 *     replay SCRIPT [level=N] [whole] [explain[=FILE]] [optimize] [ml] [print] [jit]
 *                   [exe=PATH] [x86-64=PATH] [arm64=PATH] [ptx=PATH] [spirv=PATH]...
 *
 * A line is `[NAME =] CALL ARGUMENT...`; ";" also ends one. An operand is a NAME, or a literal. A
 * type is a scalar's name, followed by any of * and [N]. Exits with 1 if the builder gives no
 * module, and with 2 if a later call fails. */
#include <llvm-c/Core.h>
#include <mtlc/build.h>
#include <mtlc/mtlc.h>

#include <search.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_ARGUMENTS 32

static MtlcBuilder *builder;
static MtlcFn *fn;
static char *words[MAX_ARGUMENTS + 8];
static size_t word_count;

static long long number(size_t at) {
    return (long long)strtoull(words[at], NULL, 0);
}

static const MtlcType *type(size_t at) {
    const MtlcType *found = NULL;
    size_t length = strcspn(words[at], "*[");
    for (MtlcTypeKind kind = MTLC_TYPE_INT8; kind <= MTLC_TYPE_VOID; kind++)
        if (strlen(mtlc_type_kind_name(kind)) == length &&
            strncmp(words[at], mtlc_type_kind_name(kind), length) == 0)
            found = mtlc_type_scalar(kind);
    for (const char *rest = words[at] + length; *rest; rest++)
        if (*rest == '*' || *rest == '[')
            found = *rest == '*' ? mtlc_type_pointer(found)
                                 : mtlc_type_array(found, strtoul(rest + 1, NULL, 10));
    return found;
}

static MtlcValue value(size_t at) {
    if (at >= word_count)
        return MTLC_NO_VALUE;
    if (strchr("-0123456789", *words[at]))
        return mtlc_const_int(fn, mtlc_type_scalar(MTLC_TYPE_INT64), number(at));
    const ENTRY *entry = hsearch((ENTRY){.key = words[at]}, FIND);
    return entry ? (MtlcValue)(intptr_t)entry->data : MTLC_NO_VALUE;
}

static int is(const char *call) {
    return strcmp(words[0], call) == 0;
}

/* CALL NAME RESULT PARAMETER... */
static void declare(void) {
    const MtlcType *params[MAX_ARGUMENTS];
    size_t count = word_count - 3;
    for (size_t i = 0; i < count; i++)
        params[i] = type(3 + i);
    if (is("variadic"))
        mtlc_builder_declare_variadic(builder, words[1], type(2), params, count);
    else if (is("extern"))
        mtlc_builder_function(builder, words[1], type(2), NULL, params, count, 1);
    else if (is("kernel"))
        fn = mtlc_builder_kernel(builder, words[1], NULL, params, count);
    else
        fn = mtlc_builder_function(builder, words[1], type(2), NULL, params, count, 0);
}

/* CALL CALLEE RESULT ARGUMENT... */
static MtlcValue call(void) {
    MtlcValue arguments[MAX_ARGUMENTS];
    size_t count = word_count - 3;
    for (size_t i = 0; i < count; i++)
        arguments[i] = value(3 + i);
    return is("call") ? mtlc_call(fn, words[1], arguments, count, type(2))
                      : mtlc_call_indirect(fn, value(1), arguments, count, type(2));
}

/* In a string, ~ is a newline and _ a space. */
static MtlcValue string(void) {
    for (char *at = words[1]; (at = strpbrk(at, "~_"));)
        *at = *at == '~' ? '\n' : ' ';
    return mtlc_const_string(fn, words[1]);
}

static MtlcValue perform(void) {
#define GIVES(name, ...)                                                                           \
    if (is(name))                                                                                  \
    return __VA_ARGS__
#define DOES(name, ...) GIVES(name, (__VA_ARGS__, MTLC_NO_VALUE))
    DOES("fn", declare());
    DOES("kernel", declare());
    DOES("extern", declare());
    DOES("variadic", declare());
    DOES("global", mtlc_builder_global(builder, words[1], type(2), number(3), 0));
    DOES("at", mtlc_set_location(fn, words[1], (unsigned)number(2), (unsigned)number(3)));
    DOES("assign", mtlc_assign(fn, value(1), value(2)));
    DOES("store", mtlc_store(fn, value(1), value(2), type(3)));
    DOES("label", mtlc_label(fn, words[1]));
    DOES("jump", mtlc_jump(fn, words[1]));
    DOES("unless", mtlc_branch_if_zero(fn, value(1), words[2]));
    DOES("return", mtlc_return(fn, value(1)));
    DOES("barrier", mtlc_gpu_barrier(fn));
    GIVES("param", mtlc_fn_param(fn, (size_t)number(1)));
    GIVES("local", mtlc_local(fn, words[1], type(2)));
    GIVES("ref", mtlc_global_ref(fn, words[1]));
    GIVES("float", mtlc_const_float(fn, type(2), strtod(words[1], NULL)));
    GIVES("string", string());
    GIVES("binary", mtlc_binary(fn, words[1], value(2), value(3), type(4)));
    GIVES("unary", mtlc_unary(fn, words[1], value(2), type(3)));
    GIVES("cast", mtlc_cast(fn, value(1), type(2)));
    GIVES("address", mtlc_address_of(fn, value(1), type(2)));
    GIVES("element", mtlc_element_address(fn, value(1), type(2), value(3)));
    GIVES("load", mtlc_load(fn, value(1), type(2)));
    GIVES("function", mtlc_function_address(fn, words[1]));
    GIVES("call", call());
    GIVES("indirect", call());
    GIVES("atomic", mtlc_atomic(fn, (MtlcAtomicOp)number(1), value(2), value(3), type(4)));
    GIVES("exchange", mtlc_compare_exchange(fn, value(1), value(2), value(3), type(4)));
    GIVES("index", mtlc_gpu_index(fn, (MtlcGpuIndex)number(1), (unsigned)number(2)));
    GIVES("workgroup", mtlc_gpu_workgroup_array(fn, type(1), (size_t)number(2)));
    fprintf(stderr, "replay: no call '%s'\n", words[0]);
    exit(3);
}

static void perform_line(char *line) {
    char *name = NULL, *rest = NULL;
    word_count = 0;
    for (char *word = strtok_r(line, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        if (word_count == 1 && !name && strcmp(word, "=") == 0)
            name = words[--word_count];
        else
            words[word_count++] = word;
    }
    if (!word_count || *words[0] == '#')
        return;
    intptr_t result = perform();
    if (name) // NOLINTNEXTLINE(performance-no-int-to-ptr): the table holds only pointers.
        hsearch((ENTRY){.key = name}, ENTER)->data = (void *)result;
}

static int act(MtlcContext *context, MtlcModule *module, char *action) {
    char *argument = strchr(action, '=');
    if (argument)
        *argument++ = '\0';
    words[0] = action;
    for (MtlcArch arch = MTLC_ARCH_X86_64; arch <= MTLC_ARCH_SPIRV; arch++)
        GIVES(mtlc_arch_name(arch), mtlc_emit(context, module, arch, argument));
    GIVES("exe", mtlc_build_executable(context, module, argument));
    GIVES("optimize", mtlc_optimize(context, module));
    if (is("level") && argument) {
        mtlc_context_set_opt_level(context, *argument - '0');
    } else if (is("whole")) {
        mtlc_context_set_whole_program(context, 1);
    } else if (is("explain")) {
        mtlc_context_set_explain(context, 1, argument);
    } else if (is("print")) {
        char *text = LLVMPrintModuleToString(mtlc_module_ir(module));
        fputs(text, stdout);
        LLVMDisposeMessage(text);
    } else if (is("ml")) {
        MtlcMlOptStats stats;
        int ok = mtlc_apply_ml_opt(context, module, &stats);
        printf("%d proposals, %d validated, %d proven, %d rejected, %d skipped\n", stats.proposals,
               stats.validated, stats.proven, stats.rejected, stats.skipped);
        return ok;
    } else {
        MtlcCode entry = is("jit") ? mtlc_jit_function(context, module, "main") : NULL;
        return entry && ((int (*)(void))entry)() == 0;
    }
    return 1;
}

int main(int argc, char **argv) {
    static char script[16 << 20];
    FILE *file = argc > 1 ? fopen(argv[1], "r") : NULL;
    if (!file)
        return 3;
    size_t size = fread(script, 1, sizeof(script) - 1, file);
    fclose(file);
    hcreate(size / 4 + 16);
    builder = mtlc_builder_create();
    char *rest = NULL;
    for (char *line = strtok_r(script, ";\n", &rest); line; line = strtok_r(NULL, ";\n", &rest))
        perform_line(line);
    MtlcModule *module = mtlc_builder_finish(builder);
    MtlcContext *context = mtlc_context_create();
    int status = module ? 0 : 1;
    for (int i = 2; i < argc && status == 0; i++)
        status = act(context, module, argv[i]) ? 0 : 2;
    mtlc_module_destroy(module);
    mtlc_context_destroy(context);
    hdestroy();
    return status;
}
