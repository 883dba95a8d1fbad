/* Attributes of functions, calls and parameters. */
#include "lower.h"

#include <string.h>

typedef enum {
    HINT_DROPPED, /* only permits an optimization, or only describes the source */
    PLAIN,
    WITH_NUMBER,
    WITH_TYPE,
    WITH_TEXT,
    INLINING,
    NO_BUILTINS,
    TEXT_PAIRS,
    EXTRA, /* the incubator's wrapper around further attributes */
} Form;

typedef struct {
    const char *name, *llvm_name;
    Form form;
    bool is_abi; /* a call must repeat it */
} Row;

static const Row function_rows[] = {
    {"nothrow", "nounwind", PLAIN, false},
    {"nounwind", "nounwind", PLAIN, false},
    {"cir.target-cpu", "target-cpu", WITH_TEXT, false},
    {"cir.target-features", "target-features", WITH_TEXT, false},
    {"cir.tune-cpu", "tune-cpu", WITH_TEXT, false},
    {"no_inline", "noinline", INLINING, false},
    {"always_inline", "alwaysinline", INLINING, false},
    {"inline_hint", "inlinehint", INLINING, false},
    {"inline", NULL, INLINING, false},
    {"inline_kind", NULL, INLINING, false},
    {"noreturn", "noreturn", PLAIN, false},
    {"cold", "cold", PLAIN, false},
    {"hot", "hot", PLAIN, false},
    {"builtin", "builtin", PLAIN, false},
    {"nobuiltin", "nobuiltin", PLAIN, false},
    {"nobuiltins", NULL, NO_BUILTINS, false},
    {"returns_twice", "returns_twice", PLAIN, false},
    {"convergent", "convergent", PLAIN, false},
    {"noduplicate", "noduplicate", PLAIN, false},
    {"mustprogress", "mustprogress", PLAIN, false},
    {"optsize", "optsize", PLAIN, false},
    {"minsize", "minsize", PLAIN, false},
    {"no_caller_saved_registers", "no_caller_saved_registers", WITH_TEXT, false},
    {"zero_call_used_regs", "zero-call-used-regs", WITH_TEXT, false},
    {"trap_func_name", "trap-func-name", WITH_TEXT, false},
    {"dontcall-error", "dontcall-error", WITH_TEXT, false},
    {"dontcall-warn", "dontcall-warn", WITH_TEXT, false},
    {"frame_pointer", "frame-pointer", WITH_TEXT, false},
    {"default_func_attrs", NULL, TEXT_PAIRS, false},
    {"extra", NULL, EXTRA, false},
    {.name = "side_effect"},
    {.name = "memory_effects"},
    {.name = "willreturn"},
    {.name = "norecurse"},
    {.name = "nocallback"},
    {.name = "allocsize"},
    {.name = "optnone"},
    {.name = "uwtable"},
    {.name = "modular_format"},
    {.name = "special_member"},
    {.name = "func_info"},
    {.name = "cir.eh.catch_copy_thunk"},
};

static const Row parameter_rows[] = {
    {"llvm.noundef", "noundef", PLAIN, false},
    {"llvm.nonnull", "nonnull", PLAIN, false},
    {"llvm.align", "align", WITH_NUMBER, false},
    {"llvm.dereferenceable", "dereferenceable", WITH_NUMBER, false},
    {"llvm.dereferenceable_or_null", "dereferenceable_or_null", WITH_NUMBER, false},
    {"llvm.noalias", "noalias", PLAIN, false},
    {"llvm.returned", "returned", PLAIN, false},
    {"llvm.writable", "writable", PLAIN, false},
    {"llvm.dead_on_unwind", "dead_on_unwind", PLAIN, false},
    {"llvm.signext", "signext", PLAIN, true},
    {"llvm.zeroext", "zeroext", PLAIN, true},
    {"llvm.inreg", "inreg", PLAIN, true},
    {"llvm.nest", "nest", PLAIN, true},
    {"llvm.sret", "sret", WITH_TYPE, true},
    {"llvm.byval", "byval", WITH_TYPE, true},
    {.name = "llvm.byref"},
    {.name = "llvm.dead_on_return"},
    {.name = "llvm.nocapture"},
    {.name = "llvm.nofree"},
    {.name = "llvm.nofreeobj"},
    {.name = "llvm.nofpclass"},
    {.name = "llvm.range"},
    {.name = "llvm.readnone"},
    {.name = "llvm.readonly"},
    {.name = "llvm.writeonly"},
};

static const Row *find_row(const Row *rows, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (rows[i].name[0] == name[0] && text_equals(rows[i].name, name))
            return &rows[i];
    return NULL;
}

bool is_function_attribute(const char *word) {
    return find_row(function_rows, COUNT_OF(function_rows), word) != NULL;
}

static unsigned kind_of(const char *name) {
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

static void attach(LLVMValueRef holder, unsigned index, LLVMAttributeRef attribute) {
    if (LLVMIsAFunction(holder))
        LLVMAddAttributeAtIndex(holder, index, attribute);
    else
        LLVMAddCallSiteAttribute(holder, index, attribute);
}

void add_attribute(Lower *lower, LLVMValueRef holder, unsigned index, const char *name,
                   uint64_t number) {
    attach(holder, index, LLVMCreateEnumAttribute(lower->context, kind_of(name), number));
}

static LLVMAttributeRef type_attribute(Lower *lower, const char *name, Type *type) {
    return LLVMCreateTypeAttribute(lower->context, kind_of(name), layout_of(lower, type)->memory);
}

void add_type_attribute(Lower *lower, LLVMValueRef holder, unsigned index, const char *name,
                        Type *type) {
    attach(holder, index, type_attribute(lower, name, type));
}

/* Of `word = "text"`, `word(text)` or `word = #attribute<text>`. */
static const char *text_of(const Item *word) {
    const Item *value = word->first;
    if (value && value->kind == ITEM_ATTRIBUTE)
        value = value->first;
    return value && (value->kind == ITEM_STRING || value->kind == ITEM_WORD) ? value->name->text
                                                                             : "";
}

static void list_text(Lower *lower, AttributeList *list, const char *key, const char *text) {
    CIR_PUSH(lower->cir, list->all,
             LLVMCreateStringAttribute(lower->context, key, (unsigned)strlen(key), text,
                                       (unsigned)strlen(text)));
}

static void list_plain(Lower *lower, AttributeList *list, const char *name, uint64_t number) {
    CIR_PUSH(lower->cir, list->all, LLVMCreateEnumAttribute(lower->context, kind_of(name), number));
}

static void list_inlining(Lower *lower, AttributeList *list, const Row *row, const Item *word) {
    const char *name = row->llvm_name, *kind = text_of(word);
    if (!name)
        name = text_starts_with(kind, "always")                             ? "alwaysinline"
               : text_starts_with(kind, "no") || text_equals(kind, "never") ? "noinline"
                                                                            : "inlinehint";
    if (lower->options.keep_no_inline || !text_equals(name, "noinline"))
        list_plain(lower, list, name, 0);
}

static void list_words(Lower *lower, AttributeList *list, const Item *words, bool of_parameter);

static const Item *extra_entries(const Item *extra) {
    const Item *inner = extra->first;
    while (inner && inner->kind != ITEM_DICTIONARY)
        inner = inner->first;
    return inner ? inner->first : NULL;
}

static void list_word(Lower *lower, AttributeList *list, const Row *row, const Item *word) {
    const Item *parts = word->first ? word->first->first : NULL;
    list->has_abi |= row->is_abi;
    switch (row->form) {
    case HINT_DROPPED:
        break;
    case PLAIN:
        list_plain(lower, list, row->llvm_name, 0);
        break;
    case WITH_NUMBER:
        if (text_equals(row->llvm_name, "align"))
            list_plain(lower, list, "align", item_alignment(lower, word));
        else if (item_integer(lower, word->first) > 0)
            list_plain(lower, list, row->llvm_name, (uint64_t)item_integer(lower, word->first));
        break;
    case WITH_TYPE:
        if (!word->first || word->first->kind != ITEM_TYPE)
            cir_fail(lower->cir, word->at, "'%s' needs a type", row->name);
        CIR_PUSH(lower->cir, list->all, type_attribute(lower, row->llvm_name, word->first->type));
        break;
    case WITH_TEXT:
        list_text(lower, list, row->llvm_name,
                  text_equals(text_of(word), "non_leaf") ? "non-leaf" : text_of(word));
        break;
    case INLINING:
        list_inlining(lower, list, row, word);
        break;
    case NO_BUILTINS:
        if (!parts)
            list_text(lower, list, "no-builtins", "");
        FOR_EACH_ITEM (item, parts)
            list_text(lower, list,
                      pool_printf(&lower->cir->pool, "no-builtin-%s",
                                  item_name(lower, item, ITEM_STRING)->text),
                      "");
        break;
    case TEXT_PAIRS:
        FOR_EACH_ITEM (item, parts)
            if (item->kind == ITEM_WORD || item->kind == ITEM_STRING)
                list_text(lower, list, item->name->text, text_of(item));
        break;
    case EXTRA:
        if (item_find(extra_entries(word), "extra"))
            cir_fail(lower->cir, word->at, "'extra' cannot hold itself");
        list_words(lower, list, extra_entries(word), false);
        break;
    }
}

static void list_words(Lower *lower, AttributeList *list, const Item *words, bool of_parameter) {
    FOR_EACH_ITEM (word, words) {
        if (word->kind != ITEM_WORD && word->kind != ITEM_STRING)
            cir_fail(lower->cir, word->at, "expected the name of an attribute");
        const Row *row = of_parameter
                             ? find_row(parameter_rows, COUNT_OF(parameter_rows), word->name->text)
                             : find_row(function_rows, COUNT_OF(function_rows), word->name->text);
        if (!row)
            cir_fail(lower->cir, word->at, "unknown attribute '%s'", word->name->text);
        list_word(lower, list, row, word);
    }
}

void add_parameter_attributes(Lower *lower, LLVMValueRef holder, unsigned index,
                              const Item *dictionary) {
    /* Equal dictionaries share their entries. */
    void **known = cir_memo(lower->cir, MEMO_ATTRIBUTES, dictionary->first, NULL);
    if (!*known) {
        *known = cir_alloc(lower->cir, 1, sizeof(AttributeList));
        list_words(lower, *known, dictionary->first, true);
    }
    const AttributeList *list = *known;
    /* A call's hints repeat its callee's, and LLVM is slow to attach them. */
    for (size_t i = 0; i < list->all.count && (list->has_abi || LLVMIsAFunction(holder)); i++)
        attach(holder, index, list->all.items[i]);
}

static void list_if_known(Lower *lower, AttributeList *list, const Item *item, bool is_call) {
    const Row *row = item->kind == ITEM_WORD || item->kind == ITEM_STRING
                         ? find_row(function_rows, COUNT_OF(function_rows), item->name->text)
                         : NULL;
    /* On a function, `builtin` only says where it came from. */
    if (row && (is_call || !text_equals(row->name, "builtin")))
        list_word(lower, list, row, item);
}

void add_function_attributes(Lower *lower, LLVMValueRef holder, const Op *op) {
    bool is_call = !LLVMIsAFunction(holder);
    AttributeList *list = &lower->attributes;
    list->all.count = 0;
    FOR_EACH_ITEM (item, op->items) {
        list_if_known(lower, list, item, is_call);
        if (item->kind == ITEM_DICTIONARY && !item->owner)
            FOR_EACH_ITEM (entry, item->first)
                list_if_known(lower, list, entry, is_call);
    }
    for (size_t i = 0; i < list->all.count; i++)
        attach(holder, LLVMAttributeFunctionIndex, list->all.items[i]);
}

bool says_nothrow(const Op *op) {
    const Item *extra = item_find(op->items, "extra");
    return item_find(op->items, "nothrow") || item_find(op->items, "nounwind") ||
           (extra && item_find(extra_entries(extra), "nothrow"));
}

const Item *special_member_of(const Op *op) {
    const Item *word = item_find(op->items, "special_member");
    if (!word)
        word = item_find(op->items, "func_info");
    const Item *kind = word ? word->first : NULL;
    return kind && kind->first && kind->first->kind == ITEM_TYPE ? kind : NULL;
}
