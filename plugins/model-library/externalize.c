/* Chooses the library functions that become stubs. Kept code must not work on the insides of an
 * object whose other members are stubs, so a family stays opaque only while no such code is
 * reached. */
#include "library.h"

#include <string.h>

/* Beside THROWS_*: it can call the program, or throw what no stub does. */
enum { DOES_MORE = 1 << 8 };

typedef struct {
    Editor *editor;
    Map index; /* from a library function to its signature */
    VEC(Signature) signatures;
    unsigned *conduct; /* for each: THROWS_* and DOES_MORE, of all that it can reach */
} Survey;

static const struct {
    const char *part;
    unsigned conduct;
} throwers[] = {
    {"__throw_out_of_range", THROWS_RANGE},
    {"__throw_invalid_argument", THROWS_ARGUMENT},
    {"__throw_length_error", THROWS_EXHAUSTED},
    {"__throw_logic_error", THROWS_EXHAUSTED},
    {"__throw_bad_alloc", THROWS_EXHAUSTED},
    {"__throw_bad_array_new_length", THROWS_EXHAUSTED},
    {"__throw_", DOES_MORE},
};

/* What a library function's name says, or else 0. */
static unsigned conduct_by_name(const char *symbol) {
    for (size_t i = 0; i < COUNT_OF(throwers); i++)
        if (strstr(symbol, throwers[i].part))
            return throwers[i].conduct;
    return 0;
}

/* Not counting what its callees in the library do. */
static unsigned own_conduct(const Survey *survey, LLVMValueRef function) {
    unsigned conduct = conduct_by_name(ir_name(function));
    if (conduct || (LLVMIsDeclaration(function) && ir_has_attribute(function, "nounwind")))
        return conduct;
    if (words_contain(TERMINATORS, ir_name(function)))
        return 0;
    if (LLVMIsDeclaration(function))
        return THROWS_RANGE | THROWS_EXHAUSTED;
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_INSTRUCTION (call, block) {
            LLVMValueRef callee = ir_callee(call);
            if (!ir_is_call(call) || (callee && map_get(&survey->index, callee) != MAP_ABSENT))
                continue;
            if (!callee || !LLVMIsDeclaration(callee) ||
                text_equals(ir_name(callee), "__cxa_throw"))
                conduct |= DOES_MORE;
            else if (text_starts_with(ir_name(callee), "_Zn"))
                conduct |= THROWS_EXHAUSTED;
        }
    }
    return conduct;
}

static void find_conduct(Survey *survey) {
    VEC(size_t) waiting = {0};
    size_t count = survey->signatures.count;
    survey->conduct = pool_alloc(&survey->editor->pool, count + 1, sizeof(unsigned));
    for (size_t i = 0; i < count; i++) {
        const Signature *signature = &survey->signatures.items[i];
        survey->conduct[i] = signature->has_stub && signature->is_known
                                 ? signature->throws
                                 : own_conduct(survey, signature->function);
        if (survey->conduct[i])
            VEC_PUSH(waiting, i);
    }
    while (waiting.count) {
        size_t from = waiting.items[--waiting.count];
        FOR_EACH_VALUE (call,
                        edit_calls_of(survey->editor, survey->signatures.items[from].function)) {
            size_t to = map_get(&survey->index, ir_function_of(call));
            if (to == MAP_ABSENT || !(survey->conduct[from] & ~survey->conduct[to]))
                continue;
            const Signature *caller = &survey->signatures.items[to];
            if ((caller->has_stub && caller->is_known) ||
                conduct_by_name(ir_name(caller->function)))
                continue;
            survey->conduct[to] |= survey->conduct[from];
            VEC_PUSH(waiting, to);
        }
    }
    free(waiting.items);
}

static void survey_library(Survey *survey, LLVMModuleRef models) {
    FOR_EACH_FUNCTION (function, survey->editor->ir) {
        if (!function_is_library(function))
            continue;
        Signature signature = {.function = function};
        LLVMValueRef model = LLVMGetNamedFunction(models, ir_name(function));
        if (symbol_is_library(ir_name(function)) && !model)
            signature = signature_of(survey->editor, function);
        map_put(&survey->index, function, survey->signatures.count);
        VEC_PUSH(survey->signatures, signature);
    }
    find_conduct(survey);
    for (size_t i = 0; i < survey->signatures.count; i++) {
        Signature *signature = &survey->signatures.items[i];
        signature->has_stub &= !(survey->conduct[i] & DOES_MORE);
        if (signature->is_known)
            continue;
        signature->throws =
            ir_has_attribute(signature->function, "nounwind") ? 0 : survey->conduct[i];
        if (!signature->takes_position)
            signature->throws &= ~THROWS_RANGE;
    }
}

/* The library calls these, whatever its types say. */
static bool replaces_allocation(Editor *editor) {
    static const char *const names[] = {"_Znwm", "_Znam", "_ZdlPv", "_ZdlPvm", "_ZdaPv"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (edit_defined(editor, names[i]))
            return true;
    return edit_declared(editor, "_ZSt15set_new_handlerPFvvE");
}

/* Whether the program derives a class from a stream, a buffer or a facet, whose virtual functions
 * the library would call. Such a class constructs its base. */
static bool extends_streams(Survey *survey) {
    for (size_t i = 0; i < survey->signatures.count; i++) {
        LLVMValueRef function = survey->signatures.items[i].function;
        const char *symbol = ir_name(function);
        if (!strstr(symbol, "C2E") ||
            !(symbol_is_about_streams(symbol) || strstr(symbol, "5facet")))
            continue;
        FOR_EACH_VALUE (call, edit_calls_of(survey->editor, function))
            if (!function_is_library(ir_function_of(call)))
                return true;
    }
    return false;
}

/* Whether a string passes through a function that only a stub can stand for: a stream's, or one
 * with no code. */
static bool strings_need_stubs(const Survey *survey) {
    for (size_t i = 0; i < survey->signatures.count; i++) {
        const Signature *signature = &survey->signatures.items[i];
        bool is_of_stream = signature->families & FAMILY_STREAMS;
        if (!signature->has_stub || !(is_of_stream || LLVMIsDeclaration(signature->function)))
            continue;
        if (signature->families & FAMILY_STRINGS || edit_attribute(signature->function, 1, "sret"))
            return true;
    }
    return false;
}

static bool is_stub(const Signature *signature, unsigned opaque) {
    return signature->has_stub && !(signature->families & ~opaque);
}

static const Signature *find_signature(const Survey *survey, LLVMValueRef function) {
    size_t at = function ? map_get(&survey->index, function) : MAP_ABSENT;
    return at == MAP_ABSENT ? NULL : &survey->signatures.items[at];
}

/* The families whose insides a kept library function works on. */
static unsigned families_opened(const Survey *survey, const Signature *kept, unsigned opaque) {
    if (kept->scope.own && !kept->is_manipulator && !(kept->scope.families & ~opaque))
        return kept->scope.own;
    unsigned opened = 0;
    FOR_EACH_BLOCK (block, kept->function) {
        FOR_EACH_INSTRUCTION (call, block) {
            const Signature *callee = find_signature(survey, ir_callee(call));
            if (callee && callee->scope.is_iterator && is_stub(callee, opaque))
                opened |= callee->scope.own;
        }
    }
    return opened;
}

/* Returns the stubs that are reached, and takes from `opaque` the families that cannot be. */
static Signature *choose_stubs(Survey *survey, LLVMValueRef *roots, unsigned *opaque) {
    Map leaves = {0};
    VEC(Signature) stubs = {0};
    for (size_t i = 0; i < survey->signatures.count; i++)
        if (is_stub(&survey->signatures.items[i], *opaque))
            map_put(&leaves, survey->signatures.items[i].function, 0);
    unsigned opened = 0;
    FOR_EACH_VALUE (function, functions_reached(survey->editor, roots, &leaves)) {
        const Signature *signature = find_signature(survey, function);
        if (signature && is_stub(signature, *opaque))
            VEC_PUSH(stubs, *signature);
        else if (signature)
            opened |= families_opened(survey, signature, *opaque);
    }
    free(leaves.slots);
    *opaque &= ~opened;
    VEC_PUSH(stubs, (Signature){0});
    return pool_adopt(&survey->editor->pool, stubs.items);
}

unsigned externalize(Editor *editor, LLVMModuleRef models) {
    Survey survey = {.editor = editor};
    survey_library(&survey, models);
    unsigned opaque = replaces_allocation(editor) ? 0 : ALL_FAMILIES;
    if (extends_streams(&survey))
        opaque &= ~FAMILY_STREAMS;
    /* A model checker follows this code exactly, and a stub would hide a bad index from it. */
    if (editor->host->setting(editor->host, SETTING_VERIFY_ONLY))
        opaque &= ~(FAMILY_CONTAINERS | (strings_need_stubs(&survey) ? 0 : FAMILY_STRINGS));

    Values own = {0};
    FOR_EACH_VALUE (global, edit_list(editor, ir_globals(editor->ir)))
        if (!LLVMIsDeclaration(global) && !find_signature(&survey, global) &&
            (!symbol_is_library(ir_name(global)) || LLVMIsAFunction(global)))
            VEC_PUSH(own, global);
    LLVMValueRef *roots = edit_list(editor, own);
    const Signature *stubs = NULL;
    for (unsigned before = ~opaque; before != opaque;) {
        before = opaque;
        stubs = choose_stubs(&survey, roots, &opaque);
    }
    write_stubs(editor, stubs, opaque);
    free(survey.index.slots);
    free(survey.signatures.items);
    return opaque;
}
