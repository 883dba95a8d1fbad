/* Functions, variables and aliases: first all their declarations, then their contents. */
#include "abi.h"
#include "ops.h"

#include <llvm-c/Comdat.h>
#include <string.h>

typedef struct {
    const char *word;
    int value;
} Choice;

static const Choice linkages[] = {
    {"external", LLVMExternalLinkage},
    {"linkonce_odr", LLVMLinkOnceODRLinkage},
    {"internal", LLVMInternalLinkage},
    {"cir_private", LLVMPrivateLinkage},
    {"available_externally", LLVMAvailableExternallyLinkage},
    {"linkonce", LLVMLinkOnceAnyLinkage},
    {"weak", LLVMWeakAnyLinkage},
    {"weak_odr", LLVMWeakODRLinkage},
    {"appending", LLVMAppendingLinkage},
    {"extern_weak", LLVMExternalWeakLinkage},
    {"common", LLVMCommonLinkage},
};

static const Choice visibilities[] = {
    {"hidden", LLVMHiddenVisibility},
    {"protected", LLVMProtectedVisibility},
};

static const Choice thread_models[] = {
    {"tls_dyn", LLVMGeneralDynamicTLSModel},
    {"tls_local_dyn", LLVMLocalDynamicTLSModel},
    {"tls_init_exec", LLVMInitialExecTLSModel},
    {"tls_local_exec", LLVMLocalExecTLSModel},
};

/* The choice that a word among the items makes, or else 0. */
static int chosen(const Item *items, const Choice *choices, size_t count) {
    FOR_EACH_ITEM (item, items)
        for (size_t i = 0; i < count && item->kind == ITEM_WORD; i++)
            if (item_is(item, ITEM_WORD, choices[i].word))
                return choices[i].value;
    return 0;
}

Symbol *find_symbol(Lower *lower, const Name *name) {
    if (!name->symbol)
        FAIL(lower, "the module has no symbol '%s'", name->text);
    return name->symbol;
}

static const Item *initializer_of(const Op *op) {
    return item_of_kind(item_of_kind(op->items, ITEM_SYMBOL), ITEM_ATTRIBUTE);
}

static Type *declared_type(Lower *lower, const Op *op, bool is_function) {
    if (is_function) {
        if (op->type_count > op->input_type_count + 1)
            FAIL(lower, "a function has at most one result");
        Type *result = op->type_count > op->input_type_count ? op->types[op->input_type_count]
                                                             : lower->cir->void_type;
        return type_function(lower->cir, result, op->types, op->input_type_count,
                             item_find(op->items, "...") != NULL);
    }
    const Item *initializer = initializer_of(op),
               *after_name = item_of_kind(op->items, ITEM_SYMBOL)->next;
    if (after_name && (after_name->kind == ITEM_STRING || after_name->kind == ITEM_SYMBOL))
        cir_fail(lower->cir, after_name->at, "expected a constant");
    Type *type = initializer ? initializer->type : op->type_count ? op->types[0] : NULL;
    if (!type)
        FAIL(lower, "expected the global's type");
    return type;
}

static void set_linkage(Lower *lower, const Symbol *symbol, bool is_defined) {
    const Item *items = symbol->op->items, *comdat = item_find(items, "comdat");
    LLVMValueRef global = symbol->global;
    LLVMLinkage linkage = chosen(items, linkages, COUNT_OF(linkages));
    if (!is_defined && linkage != LLVMExternalWeakLinkage)
        linkage = LLVMExternalLinkage;
    LLVMSetLinkage(global, linkage);
    if (linkage != LLVMInternalLinkage && linkage != LLVMPrivateLinkage)
        LLVMSetVisibility(global, chosen(items, visibilities, COUNT_OF(visibilities)));
    if (LLVMIsAGlobalAlias(global))
        return;
    if (comdat && is_defined && linkage != LLVMAvailableExternallyLinkage) {
        const Name *group = comdat->first ? item_name(lower, comdat->first, ITEM_STRING)
                                          : item_of_kind(items, ITEM_SYMBOL)->name;
        LLVMSetComdat(global, LLVMGetOrInsertComdat(lower->module, group->text));
    }
    const Item *section = item_find(items, "section"), *align = item_find(items, "alignment");
    if (section)
        LLVMSetSection(global, item_name(lower, section->first, ITEM_STRING)->text);
    if (align || (align = item_find(items, "align")))
        LLVMSetAlignment(global, item_alignment(lower, align));
}

/* A function may be declared with records that the module never completes, and then is not called.
 */
static bool can_be_called(const Type *function) {
    for (size_t i = 0; i < function->count; i++)
        if (function->members[i].type->is_incomplete)
            return false;
    return !function->element->is_incomplete;
}

static void declare_function(Lower *lower, Symbol *symbol, const Name *name) {
    const Op *op = symbol->op;
    const Item *convention = item_find(op->items, "cc");
    if (convention && !item_is(convention->first, ITEM_WORD, "c"))
        cir_fail(lower->cir, convention->at, "only the C calling convention is supported");
    const Region *body;
    op_regions(lower, op, 0, 1, &body);
    bool has_body = body != NULL;
    const Signature *signature =
        has_body || can_be_called(symbol->type) ? signature_of(lower, symbol->type) : NULL;
    symbol->global = LLVMAddFunction(lower->module, name->text,
                                     signature ? signature->type
                                               : LLVMFunctionType(lower->void_type, NULL, 0, true));
    if (signature)
        signature_annotate(lower, signature, symbol->global, op, 0);
    add_function_attributes(lower, symbol->global, op);
    if (has_body)
        add_attribute(lower, symbol->global, LLVMAttributeFunctionIndex, "uwtable", 2);
    set_linkage(lower, symbol, has_body);
}

static void set_thread_model(const Symbol *symbol) {
    const Item *model = item_find(symbol->op->items, "tls_model");
    LLVMSetThreadLocalMode(symbol->global, chosen(model ? model->first : symbol->op->items,
                                                  thread_models, COUNT_OF(thread_models)));
}

static bool is_defined_variable(const Op *op) {
    return initializer_of(op) || item_find(op->items, "internal") ||
           item_find(op->items, "cir_private") || item_find(op->items, "common");
}

static void add_variable(Lower *lower, Symbol *symbol, LLVMTypeRef type, const char *name) {
    const Op *op = symbol->op;
    symbol->global = LLVMAddGlobal(lower->module, type, name);
    LLVMSetGlobalConstant(symbol->global, item_find(op->items, "constant") != NULL);
    set_thread_model(symbol);
    if (is_defined_variable(op))
        LLVMSetAlignment(symbol->global, (unsigned)align_of(lower, symbol->type));
    if (item_find(op->items, "constant") && item_find(op->items, "cir_private"))
        LLVMSetUnnamedAddress(symbol->global, LLVMGlobalUnnamedAddr);
    set_linkage(lower, symbol, is_defined_variable(op));
}

static LLVMTypeRef variable_type(Lower *lower, Type *type) {
    const Type *inner = type;
    while (inner->kind == TYPE_ARRAY)
        inner = inner->element;
    if (inner->is_incomplete || inner->kind == TYPE_VOID)
        return LLVMArrayType2(lower->i8, 0);
    return layout_of(lower, type)->memory;
}

static void declare_symbol(Lower *lower, Op *op) {
    bool is_function = op_is(op, "func");
    if (!is_function && !op_is(op, "global"))
        FAIL(lower, "'%s' cannot stand outside a function", op->name->text);
    check_items(lower, op);
    Name *name = (Name *)item_name(lower, item_of_kind(op->items, ITEM_SYMBOL), ITEM_SYMBOL);
    if (name->symbol)
        FAIL(lower, "the symbol '%s' is defined twice", name->text);
    if (!name->length || strlen(name->text) != name->length)
        FAIL(lower, "a symbol's name cannot be empty or hold a NUL");
    if (text_starts_with(name->text, "llvm.") &&
        !words_contain("llvm.used llvm.compiler.used", name->text))
        FAIL(lower, "the name '%s' is reserved for LLVM", name->text);
    Symbol *symbol = op->lowered = name->symbol = cir_alloc(lower->cir, 1, sizeof(*symbol));
    *symbol = (Symbol){.op = op,
                       .name = name,
                       .type = declared_type(lower, op, is_function),
                       .is_function = is_function,
                       .is_nothrow = is_function && says_nothrow(op)};
    if (item_find(op->items, "alias")) {
        LLVMTypeRef type = is_function ? signature_of(lower, symbol->type)->type
                                       : variable_type(lower, symbol->type);
        symbol->global =
            LLVMAddAlias2(lower->module, type, 0, LLVMConstNull(lower->ptr), name->text);
        set_linkage(lower, symbol, true);
    } else if (is_function) {
        declare_function(lower, symbol, name);
    } else {
        add_variable(lower, symbol, variable_type(lower, symbol->type), name->text);
    }
}

void declare_symbols(Lower *lower) {
    for (Op *op = lower->cir->symbols; op; op = op->next) {
        lower->at = op->at;
        declare_symbol(lower, op);
    }
}

static void define_variable(Lower *lower, Symbol *symbol) {
    const Item *initializer = initializer_of(symbol->op);
    LLVMValueRef value = initializer ? constant_memory(lower, initializer)
                                     : LLVMConstNull(layout_of(lower, symbol->type)->memory);
    LLVMValueRef declared = symbol->global;
    if (LLVMTypeOf(value) == LLVMGlobalGetValueType(declared)) {
        LLVMSetInitializer(declared, value);
        return;
    }
    /* The value may hold the old variable's address, so it is in place before that goes. */
    LLVMSetValueName2(declared, "", 0);
    add_variable(lower, symbol, LLVMTypeOf(value), symbol->name->text);
    LLVMSetInitializer(symbol->global, value);
    LLVMReplaceAllUsesWith(declared, symbol->global);
    LLVMDeleteGlobal(declared);
}

void define_symbols(Lower *lower) {
    for (const Op *op = lower->cir->symbols; op; op = op->next) {
        Symbol *symbol = op->lowered;
        const Item *alias = item_find(op->items, "alias");
        lower->at = op->at;
        if (alias) {
            LLVMValueRef target =
                find_symbol(lower, item_name(lower, alias->first, ITEM_SYMBOL))->global;
            if (LLVMIsAGlobalAlias(target))
                target = LLVMAliasGetAliasee(target);
            if (LLVMIsNull(target))
                FAIL(lower, "an alias must come after any alias that it names");
            LLVMAliasSetAliasee(symbol->global, target);
        } else if (!symbol->is_function && is_defined_variable(op)) {
            define_variable(lower, symbol);
        }
    }
    for (const Op *op = lower->cir->symbols; op; op = op->next) {
        Symbol *symbol = op->lowered;
        lower->at = op->at;
        if (LLVMIsAFunction(symbol->global) && item_of_kind(op->items, ITEM_REGION))
            lower_function(lower, symbol);
    }
}

#define SYMBOL_ITEMS                                                                               \
    "@ comdat dso_local private linkonce_odr hidden alignment external internal cir_private "      \
    "available_externally linkonce weak weak_odr appending extern_weak common public nested "      \
    "default protected alias section [ "

const OpRow symbol_ops[] = {
    {"func", .items = SYMBOL_ITEMS "{ ... () lambda no_proto personality global_ctor global_dtor "
                                   "cc preferred_alignment"},
    {"global", .items = SYMBOL_ITEMS "# \" constant align tls_dyn tls_local_dyn tls_init_exec "
                                     "tls_local_exec tls_model tls_refs dyn_tls_refs static_local "
                                     "static_local_guard static_local_info dynamic_init_guard "
                                     "dynamic_init_info init_priority"},
    {0},
};
