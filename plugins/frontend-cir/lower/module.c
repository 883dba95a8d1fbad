/* The module's own attributes, and the order of the lowering. */
#include "ops.h"

#include <llvm-c/Analysis.h>
#include <string.h>

#define MODULE_ATTRIBUTES                                                                          \
    "cir.lang cir.triple cir.module_asm cir.record_layouts cir.global_ctors cir.global_dtors "     \
    "dlti.dl_spec cir.opt_info cir.sob cir.uwtable cir.type_size_info cir.size_type_width "        \
    "cir.int_type_width cir.target_abi cir.lowering_lang_options cir.default_tls_model "           \
    "cir.cxx_module_init_fn_name cir.global_annotations cir.sdk_version cir.target-cpu "           \
    "cir.tune-cpu cir.target-features llvm.data_layout llvm.target_triple llvm.ident"

static const Item *module_attribute(const Cir *cir, const char *name) {
    const Item *word = cir->module ? item_find(cir->module->items, name) : NULL;
    return word ? word->first : NULL;
}

/* The elements of a list or dictionary. */
static const Item *module_list(const Cir *cir, const char *name) {
    const Item *list = module_attribute(cir, name);
    return list ? list->first : NULL;
}

const char *cir_triple(const Cir *cir) {
    const Item *triple = module_attribute(cir, "cir.triple");
    return triple && triple->kind == ITEM_STRING ? triple->name->text : "";
}

static const Name *name_of(const Op *op) {
    const Item *symbol = item_of_kind(op->items, ITEM_SYMBOL);
    return symbol ? symbol->name : NULL;
}

/* Without a language, C++ is assumed where there is a mangled name. */
static bool is_cxx(const Cir *cir) {
    const Item *language = module_list(cir, "cir.lang");
    for (const Op *op = cir->symbols; op && !language; op = op->next)
        if (name_of(op) && (text_starts_with(name_of(op)->text, "_Z") ||
                            text_starts_with(name_of(op)->text, "__gxx_")))
            return true;
    return item_is(language, ITEM_WORD, "cxx");
}

Runtime cir_runtime(const Cir *cir) {
    if (!is_cxx(cir))
        return RUNTIME_NONE;
    Runtime runtime = RUNTIME_ANY_CXX;
    for (const Op *op = cir->symbols; op; op = op->next) {
        const char *name = ((const Symbol *)op->lowered)->name->text;
        if (strstr(name, "St3__1"))
            return RUNTIME_LIBCXX;
        if (strstr(name, "__cxx11") || strstr(name, "__gnu_cxx") || text_equals(name, "_ZSt4cout"))
            runtime = RUNTIME_LIBSTDCXX;
    }
    for (size_t i = 0; i < cir->files.count && runtime == RUNTIME_ANY_CXX; i++)
        if (strstr(cir->files.items[i]->text, "/c++/"))
            return strstr(cir->files.items[i]->text, "/c++/v1/") ? RUNTIME_LIBCXX
                                                                 : RUNTIME_LIBSTDCXX;
    return runtime;
}

static void check_module_attributes(Lower *lower) {
    const Op *module = lower->cir->module;
    const Item *attributes = module ? item_of_kind(module->items, ITEM_DICTIONARY) : NULL;
    FOR_EACH_ITEM (item, attributes ? attributes->first : NULL) {
        if (item->kind != ITEM_WORD && item->kind != ITEM_STRING)
            cir_fail(lower->cir, item->at, "expected the name of an attribute");
        if (!words_contain(MODULE_ATTRIBUTES, item->name->text))
            cir_fail(lower->cir, item->at, "unknown attribute '%s' of the module",
                     item->name->text);
    }
}

static void read_target(Lower *lower) {
    const char *triple = LLVMGetTarget(lower->module);
    lower->is_x86 = text_starts_with(triple, "x86_64-") && !text_ends_with(triple, "x32");
    if (!lower->is_x86 && !text_starts_with(triple, "aarch64-") &&
        !text_starts_with(triple, "arm64-"))
        FAIL(lower, "the target is %s, but only x86-64 and AArch64 are supported", triple);
    lower->is_system_v = lower->is_x86 && !strstr(triple, "windows") && !strstr(triple, "mingw");
    lower->may_be_abi_lowered =
        lower->cir->has_tagged_members || module_attribute(lower->cir, "cir.size_type_width");

    /* Vector registers are as wide as the flags that every function was compiled with allow. */
    bool all_avx = true, all_avx512 = true, any = false;
    for (const Op *op = lower->cir->symbols; op && all_avx; op = op->next) {
        const Item *features = item_find(op->items, "cir.target-features");
        if (!features)
            continue;
        const char *text = item_name(lower, features->first, ITEM_STRING)->text;
        any = true;
        all_avx &= strstr(text, "+avx") != NULL;
        all_avx512 &= strstr(text, "+avx512f") != NULL;
    }
    lower->has_avx = any && all_avx;
    lower->has_avx512 = any && all_avx512;
}

static void read_record_layouts(Lower *lower) {
    FOR_EACH_ITEM (entry, module_list(lower->cir, "cir.record_layouts")) {
        if (entry->kind != ITEM_WORD ||
            !item_is(entry->first, ITEM_ATTRIBUTE, "#cir.record_layout"))
            cir_fail(lower->cir, entry->at, "expected a record's name and its layout");
        const Item *passing = item_find(entry->first->first, "arg_passing_kind");
        const Item *align = item_find(entry->first->first, "record_align");
        if (!passing)
            cir_fail(lower->cir, entry->at, "the layout lacks 'arg_passing_kind'");
        Type *record = type_record(lower->cir, entry->name);
        record->is_nontrivial = !item_is(passing->first, ITEM_WORD, "can_pass_in_regs");
        record->declared_align = align ? item_alignment(lower, align) : 1;
    }
}

/* Without layouts, a destructor or a copy or move constructor that does something tells the same.
 */
static void infer_nontrivial_records(Lower *lower) {
    for (const Op *op = lower->cir->symbols; op; op = op->next) {
        const Item *kind = special_member_of(op);
        if (!kind)
            continue;
        Type *record = kind->first->type;
        bool copies = item_is(kind, ITEM_ATTRIBUTE, "#cir.cxx_ctor") &&
                      (item_find(kind->first, "copy") || item_find(kind->first, "move"));
        if ((copies || item_is(kind, ITEM_ATTRIBUTE, "#cir.cxx_dtor")) &&
            !item_find(kind->first, "trivial") && !record->declared_align &&
            type_in_class(record, 'r'))
            record->is_nontrivial = true;
    }
}

typedef VEC(LLVMValueRef) Entries;

static void add_structor(Lower *lower, Entries *entries, Symbol *function, int64_t priority,
                         const Item *associated) {
    LLVMValueRef fields[] = {int32(lower, priority), function->global, LLVMConstNull(lower->ptr)};
    if (associated && (associated->kind == ITEM_STRING || associated->kind == ITEM_SYMBOL))
        fields[2] = find_symbol(lower, associated->name)->global;
    CIR_PUSH(lower->cir, *entries, LLVMConstStructInContext(lower->context, fields, 3, false));
    function->is_listed = true;
}

/* Those in the module's list, then any function that has the word but is not in the list. */
static void list_structors(Lower *lower, const char *list, const char *word,
                           const char *llvm_name) {
    enum { DEFAULT_PRIORITY = 65535 };
    Entries entries = {0};
    FOR_EACH_ITEM (entry, module_list(lower->cir, list)) {
        lower->at = entry->at;
        Symbol *function = find_symbol(lower, item_name(lower, entry->first, ITEM_STRING));
        const Item *priority = entry->first->next;
        add_structor(lower, &entries, function,
                     priority ? item_integer(lower, priority) : DEFAULT_PRIORITY,
                     priority ? priority->next : NULL);
    }
    for (const Op *op = lower->cir->symbols; op; op = op->next) {
        Symbol *function = op->lowered;
        const Item *mark = item_find(op->items, word);
        if (mark && !function->is_listed)
            add_structor(lower, &entries, function,
                         mark->first ? item_integer(lower, mark->first) : DEFAULT_PRIORITY, NULL);
        function->is_listed = false;
    }
    if (!entries.count)
        return;
    LLVMValueRef array =
        LLVMConstArray2(LLVMTypeOf(entries.items[0]), entries.items, entries.count);
    LLVMValueRef global = LLVMAddGlobal(lower->module, LLVMTypeOf(array), llvm_name);
    LLVMSetLinkage(global, LLVMAppendingLinkage);
    LLVMSetInitializer(global, array);
}

static void lower_module(Lower *lower) {
    Cir *cir = lower->cir;
    const Name *source = cir->module ? name_of(cir->module) : NULL;
    if (source)
        LLVMSetSourceFileName(lower->module, source->text, source->length);
    check_module_attributes(lower);
    read_target(lower);
    read_record_layouts(lower);
    infer_nontrivial_records(lower);
    FOR_EACH_ITEM (line, module_list(cir, "cir.module_asm")) {
        const Name *text = item_name(lower, line, ITEM_STRING);
        LLVMAppendModuleInlineAsm(lower->module, text->text, text->length);
    }
    declare_symbols(lower);
    define_symbols(lower);
    check_labels(lower);
    list_structors(lower, "cir.global_ctors", "global_ctor", "llvm.global_ctors");
    list_structors(lower, "cir.global_dtors", "global_dtor", "llvm.global_dtors");
}

static bool try_to_lower(Lower *lower) {
    if (setjmp(lower->cir->on_failure))
        return false;
    lower_module(lower);
    return true;
}

bool cir_lower(Cir *cir, LLVMModuleRef module, LowerOptions options) {
    LLVMContextRef context = LLVMGetModuleContext(module);
    Lower lower = {
        .cir = cir,
        .options = options,
        .context = context,
        .module = module,
        .builder = LLVMCreateBuilderInContext(context),
        .alloca_builder = LLVMCreateBuilderInContext(context),
        .void_type = LLVMVoidTypeInContext(context),
        .i1 = LLVMInt1TypeInContext(context),
        .i8 = LLVMInt8TypeInContext(context),
        .i32 = LLVMInt32TypeInContext(context),
        .i64 = LLVMInt64TypeInContext(context),
        .ptr = LLVMPointerTypeInContext(context, 0),
        .is_c = item_is(module_list(cir, "cir.lang"), ITEM_WORD, "c"),
        .is_cxx = is_cxx(cir),
        .at = cir->module ? cir->module->at : cir->text,
        .constants_left = 16 * (size_t)(cir->end - cir->text),
    };
    lower.token = pair_type(&lower, lower.ptr, lower.i32);
    bool ok = try_to_lower(&lower);
    LLVMDisposeBuilder(lower.builder);
    LLVMDisposeBuilder(lower.alloca_builder);
    lines_finish(&lower);
    free(lower.addressed_members.slots);
    return ok;
}

bool cir_verify(Cir *cir, LLVMModuleRef module) {
    char *why = NULL;
    bool broken = LLVMVerifyModule(module, LLVMReturnStatusAction, &why);
    if (broken) {
        cir->error_at = cir->module ? cir->module->at : cir->text;
        for (const Op *op = cir->symbols; op; op = op->next) {
            LLVMValueRef global = ((const Symbol *)op->lowered)->global;
            if (LLVMIsAFunction(global) && LLVMVerifyFunction(global, LLVMReturnStatusAction)) {
                cir->error_at = op->at;
                break;
            }
        }
        buffer_printf(&cir->error, "this is not a valid program: %.*s", (int)strcspn(why, "\n"),
                      why);
    }
    LLVMDisposeMessage(why);
    return !broken;
}
