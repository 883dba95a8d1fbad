/* What the attributes of a function or a call ask of the code. One that is in no row is refused. */
#include "lowering.h"

#include <pthread.h>
#include <string.h>

typedef enum {
    UNKNOWN,
    HARMLESS,
    BODY_ONLY, /* not implemented, but no concern of a caller */
    ZERO_EXTEND,
    SIGN_EXTEND,
    BY_VALUE,
    RETURNS_STRUCT,
    ALIGNMENT,
    RETURNS_TWICE,
    NO_BUILTINS,
    PROTECTS_LOCALS,
    PROTECTS_ALWAYS,
    FRAME_POINTER,
    NO_TAIL_CALLS,
    NO_JUMP_TABLES,
    FEATURES,
} Meaning;

typedef struct {
    Meaning meaning;
    const char *names;
} Row;

static const Row enum_rows[] = {
    {HARMLESS,
     "allocalign allockind allocptr allocsize alwaysinline builtin captures cold convergent "
     "coro_elide_safe dead_on_return dead_on_unwind dereferenceable dereferenceable_or_null "
     "disable_sanitizer_instrumentation elementtype hot immarg initializes inlinehint memory "
     "minsize mustprogress noalias nocallback nocreateundeforpoison nodivergencesource "
     "noduplicate nofpclass nofree noinline nomerge nonlazybind nonnull noprofile norecurse "
     "noredzone noreturn nosanitize_bounds nosanitize_coverage nosync noundef nounwind "
     "null_pointer_is_valid optdebug optforfuzzing optnone optsize range readnone readonly "
     "returned skipprofile speculatable uwtable willreturn writable writeonly"},
    {BODY_ONLY, "naked noimplicitfloat presplitcoroutine safestack shadowcallstack strictfp "
                "speculative_load_hardening fn_ret_thunk_extern"},
    {ZERO_EXTEND, "zeroext"},
    {SIGN_EXTEND, "signext"},
    {BY_VALUE, "byval"},
    {RETURNS_STRUCT, "sret"},
    {ALIGNMENT, "align"},
    {RETURNS_TWICE, "returns_twice"},
    {NO_BUILTINS, "nobuiltin"},
    {PROTECTS_LOCALS, "ssp sspstrong"},
    {PROTECTS_ALWAYS, "sspreq"},
};

static const Row string_rows[] = {
    {HARMLESS,
     "min-legal-vector-width no-trapping-math stack-protector-buffer-size target-cpu "
     "tune-cpu alloc-family alloc-variant-zeroed approx-func-fp-math less-precise-fpmad "
     "no-infs-fp-math no-nans-fp-math no-signed-zeros-fp-math unsafe-fp-math "
     "prefer-vector-width reciprocal-estimates modular-format vector-function-abi-variant "
     "denormal-fp-math denormal-fp-math-f32 nooutline"},
    {BODY_ONLY, "probe-stack split-stack stackrealign patchable-function-entry warn-stack-size "
                "patchable-function-prefix zero-call-used-regs fentry-call use-soft-float"},
    {FRAME_POINTER, "frame-pointer"},
    {NO_BUILTINS, "no-builtins"},
    {NO_TAIL_CALLS, "disable-tail-calls"},
    {NO_JUMP_TABLES, "no-jump-tables"},
    {FEATURES, "target-features"},
};

/* Features that forbid instructions which this back end uses, or that ask for hardening. */
static const char *const refused_features[] = {
    "-sse,", "-sse2,", "-x87,",    "-cmov,",    "+soft-float",    "+retpoline",
    "+lvi-", "+seses", "+harden-", "+reserve-", "+tagged-globals"};

bool features_allow_quick(const char *features) {
    for (size_t i = 0; i < COUNT_OF(refused_features); i++)
        if (strstr(features, refused_features[i]))
            return false;
    return true;
}

#define MAX_KINDS 256
static uint8_t enum_meanings[MAX_KINDS];

static void find_enum_meanings(void) {
    for (size_t i = 0; i < COUNT_OF(enum_rows); i++) {
        for (const char *name = enum_rows[i].names; *name; name += *name == ' ') {
            size_t length = strcspn(name, " ");
            unsigned kind = LLVMGetEnumAttributeKindForName(name, length);
            if (kind && kind < MAX_KINDS)
                enum_meanings[kind] = enum_rows[i].meaning;
            name += length;
        }
    }
}

static Meaning string_meaning(Lowering *l, LLVMAttributeRef attribute) {
    unsigned length = 0;
    const char *text = LLVMGetStringAttributeKind(attribute, &length);
    const char *name = pool_printf(&l->pool, "%.*s", (int)length, text);
    text = LLVMGetStringAttributeValue(attribute, &length);
    const char *value = pool_printf(&l->pool, "%.*s,", (int)length, length ? text : "");
    Meaning meaning = text_starts_with(name, "no-builtin-") ? NO_BUILTINS : UNKNOWN;
    for (size_t i = 0; i < COUNT_OF(string_rows); i++)
        if (words_contain(string_rows[i].names, name))
            meaning = string_rows[i].meaning;
    if (meaning != FEATURES)
        return meaning > BODY_ONLY && words_contain("false, none,", value) ? HARMLESS : meaning;
    return features_allow_quick(value) ? HARMLESS : BODY_ONLY;
}

static Meaning meaning_of(Lowering *l, LLVMAttributeRef attribute) {
    if (!LLVMIsStringAttribute(attribute)) {
        unsigned kind = LLVMGetEnumAttributeKind(attribute);
        return kind < MAX_KINDS ? enum_meanings[kind] : UNKNOWN;
    }
    if (map_get(&l->attribute_kinds, attribute) == MAP_ABSENT)
        map_put(&l->attribute_kinds, attribute, string_meaning(l, attribute));
    return (Meaning)map_get(&l->attribute_kinds, attribute);
}

static const char *describe(Lowering *l, LLVMAttributeRef attribute) {
    size_t length = 0;
    const char *name = shim_attribute_name(attribute, &length);
    return pool_printf(&l->pool, "the attribute '%.*s'", (int)length, name);
}

static void apply(Lowering *l, LLVMAttributeRef attribute, Attributes *all, Passing *passing) {
    Meaning meaning = meaning_of(l, attribute);
    if (meaning == UNKNOWN)
        all->refusal = describe(l, attribute);
    if (meaning == BODY_ONLY)
        all->body_refusal = describe(l, attribute);
    if (meaning == BY_VALUE)
        passing->by_value = LLVMGetTypeAttributeValue(attribute);
    if (meaning == ALIGNMENT)
        passing->alignment = (uint32_t)LLVMGetEnumAttributeValue(attribute);
    passing->zero_extend |= meaning == ZERO_EXTEND;
    passing->sign_extend |= meaning == SIGN_EXTEND;
    passing->returns_struct |= meaning == RETURNS_STRUCT;
    all->returns_twice |= meaning == RETURNS_TWICE;
    all->no_builtins |= meaning == NO_BUILTINS;
    all->protects_locals |= meaning == PROTECTS_LOCALS;
    all->protects_always |= meaning == PROTECTS_ALWAYS;
    all->frame_pointer |= meaning == FRAME_POINTER;
    all->no_tail_calls |= meaning == NO_TAIL_CALLS;
    all->no_jump_tables |= meaning == NO_JUMP_TABLES;
}

static Passing read_place(Lowering *l, LLVMValueRef owner, bool is_call, LLVMAttributeIndex index,
                          Attributes *all) {
    LLVMAttributeRef found[MAX_KINDS];
    Passing passing = {0};
    unsigned count =
        (is_call ? LLVMGetCallSiteAttributeCount : LLVMGetAttributeCountAtIndex)(owner, index);
    if (count > COUNT_OF(found))
        refuse(l, "too many attributes");
    (is_call ? LLVMGetCallSiteAttributes : LLVMGetAttributesAtIndex)(owner, index, found);
    for (unsigned i = 0; i < count; i++)
        apply(l, found[i], all, &passing);
    return passing;
}

const Attributes *attributes_of(Lowering *l, LLVMValueRef owner, bool is_call) {
    static const Attributes none = {0};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const void *identity = shim_attributes_identity(owner);
    const Attributes *known = identity ? memo_get(&l->attributes, identity) : &none;
    if (known)
        return known;

    pthread_once(&once, find_enum_meanings);
    Attributes *all = pool_alloc(&l->pool, 1, sizeof(*all));
    all->count = shim_attributed_parameters(owner);
    Passing *parameters = pool_alloc(&l->pool, all->count, sizeof(*parameters));
    read_place(l, owner, is_call, LLVMAttributeFunctionIndex, all);
    all->result = read_place(l, owner, is_call, LLVMAttributeReturnIndex, all);
    for (unsigned i = 0; i < all->count; i++)
        parameters[i] = read_place(l, owner, is_call, i + 1, all);
    all->parameters = parameters;
    memo_put(&l->attributes, identity, all);
    return all;
}
