/* Resolves symbols between the units, and lowers whatever the program's roots lead to. */
#include "lower.h"

#include <string.h>

void lower_refuse(Lower *lower, const char *format, ...) {
    Buffer text = {0};
    const Node *where = lower->where;
    if (where)
        buffer_printf(&text, "%s:%u:%u: ", where->file, where->line, where->column);
    buffer_printf(&text, "cannot translate ");
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    lower->host->error(lower->host, "%s", text.data);
    free(text.data);
    longjmp(lower->refused, 1);
}

/* ---- Symbols -------------------------------------------------------------------------------- */

/* The key of `name` in `by_name`, or the free one that it would take. */
static const void *name_key(const Lower *lower, const char *name) {
    for (uint64_t hash = hash_bytes(0, name, strlen(name));; hash += 2) {
        size_t index = map_get(&lower->by_name, map_key_of(hash));
        if (index == MAP_ABSENT ||
            text_equals(node_symbol(lower->definitions.items[index].node), name))
            return map_key_of(hash);
    }
}

static const Definition *definition_at(const Lower *lower, size_t index) {
    return index == MAP_ABSENT ? NULL : &lower->definitions.items[index];
}

const Definition *symbol_find(const Lower *lower, const char *name) {
    return definition_at(lower, map_get(&lower->by_name, name_key(lower, name)));
}

const Definition *symbol_definition(const Lower *lower, const Node *declaration) {
    const Definition *shared = node_has(declaration, IS_PUBLIC | IS_EXTERNAL)
                                   ? symbol_find(lower, node_symbol(declaration))
                                   : NULL;
    return shared ? shared : definition_at(lower, map_get(&lower->by_node, declaration));
}

/* An external declaration that has a body is a copy for inlining. */
static void add_definition(Lower *lower, Node *node, const Unit *unit) {
    Library *library = lower->options.library;
    if (unit->role != ROLE_USER && library &&
        (library->replaces(library, node_symbol(node)) || text_equals(node_symbol(node), "main")))
        return;
    map_put(&lower->by_node, node, lower->definitions.count);
    VEC_PUSH(lower->definitions, (Definition){node, unit});
    if (!node_has(node, IS_PUBLIC) || node_has(node, IS_EXTERNAL))
        return;
    const Definition *other = symbol_find(lower, node_symbol(node));
    if (other && !node_has(other->node, IS_WEAK) && !node_has(node, IS_WEAK) &&
        unit->role == ROLE_USER) {
        lower->where = node->file ? node : NULL;
        lower_refuse(lower, "a second definition of the symbol '%s'; the first is in %s",
                     node_symbol(node), other->unit->source);
    }
    if (!other || node_has(other->node, IS_WEAK))
        map_put(&lower->by_name, name_key(lower, node_symbol(node)), lower->definitions.count - 1);
}

/* Export and its kind give a name that GNAT's own would not be. */
static bool is_exported(const Node *node) {
    return *node->operands[0]->name == '*' || !text_equals(node->name, node_symbol(node));
}

static bool is_visible(const Lower *lower, const Definition *definition) {
    const Node *node = definition->node;
    if (!node_has(node, IS_PUBLIC) || node_has(node, IS_EXTERNAL))
        return false;
    if (definition->unit->role != ROLE_USER && lower->options.verifying)
        return lower->options.weak_main && words_contain("adainit adafinal", node_symbol(node));
    /* The binder's checksums of the units serve only distributed programs, which refer to them. */
    if (definition->unit->role == ROLE_BINDER)
        return !text_starts_with(node->name, "ada_main__u0");
    return !lower->options.closed || is_exported(node);
}

static LLVMLinkage linkage_of(const Lower *lower, const Node *node, bool defined) {
    if (!defined)
        return node_has(node, IS_WEAK) ? LLVMExternalWeakLinkage : LLVMExternalLinkage;
    if (node_has(node, IS_EXTERNAL) && !node_has(node, IS_ALWAYS_INLINED) &&
        !lower->options.verifying)
        return LLVMAvailableExternallyLinkage;
    const Definition *definition = symbol_definition(lower, node);
    if (!is_visible(lower, definition))
        return LLVMInternalLinkage;
    bool gives_way = lower->options.weak_main && definition->unit->role == ROLE_BINDER &&
                     text_equals(node_symbol(node), "main");
    return node_has(node, IS_WEAK) || gives_way ? LLVMWeakAnyLinkage : LLVMExternalLinkage;
}

void symbol_bind(Lower *lower, Node *declaration, LLVMValueRef global, bool defined) {
    const char *name = node_symbol(declaration);
    LLVMSetLinkage(global, linkage_of(lower, declaration, defined));
    /* GCC's literals have names that an assembler would drop. */
    if (text_starts_with(name, ".L") && ir_is_local(global)) {
        name = "literal";
        LLVMSetUnnamedAddress(global, LLVMGlobalUnnamedAddr);
    }
    /* LLVM renames the later of two, which must be the private one. */
    LLVMValueRef rival =
        ir_is_local(global) ? NULL : ir_find_global(lower->module, name, strlen(name));
    if (rival)
        LLVMSetValueName2(rival, "", 0);
    LLVMSetValueName2(global, name, strlen(name));
    if (rival)
        LLVMSetValueName2(rival, name, strlen(name));
    if (defined && declaration->operands[2])
        LLVMSetSection(global, declaration->operands[2]->name);
    if (node_has(declaration, IS_THREAD_LOCAL))
        LLVMSetThreadLocal(global, true);
    declaration->lowered = global;
}

static LLVMValueRef find_declared(const Lower *lower, const char *name) {
    LLVMValueRef global = ir_find_global(lower->module, name, strlen(name));
    return global && !ir_is_local(global) ? global : NULL;
}

LLVMValueRef symbol_external(Lower *lower, const char *name, LLVMTypeRef type) {
    const Definition *definition = symbol_find(lower, name);
    if (definition)
        return symbol_address(lower, definition->node);
    LLVMValueRef global = find_declared(lower, name);
    if (global)
        return global;
    return LLVMGetTypeKind(type) == LLVMFunctionTypeKind
               ? LLVMAddFunction(lower->module, name, type)
               : LLVMAddGlobal(lower->module, type, name);
}

static LLVMValueRef declare(Lower *lower, Node *declaration) {
    Library *library = lower->options.library;
    const char *missing = library ? library->provide(library, declaration) : NULL;
    if (missing)
        lower_refuse(lower, "'%s' for a verifier: there is no model of %s",
                     node_symbol(declaration), missing);
    LLVMValueRef global = find_declared(lower, node_symbol(declaration));
    if (global)
        return global;
    if (declaration->kind == NODE_FUNCTION_DECL)
        return call_declare(lower, declaration, NULL);
    global = LLVMAddGlobal(lower->module,
                           type_of_object(lower, declaration->type, declaration->size), "");
    LLVMSetAlignment(global, declaration->align);
    symbol_bind(lower, declaration, global, false);
    return global;
}

LLVMValueRef symbol_address(Lower *lower, Node *declaration) {
    if (declaration->lowered)
        return declaration->lowered;
    const Definition *definition = symbol_definition(lower, declaration);
    if (!definition)
        return declaration->lowered = declare(lower, declaration);
    if (definition->node != declaration)
        return declaration->lowered = symbol_address(lower, definition->node);
    if (declaration->kind == NODE_VAR_DECL)
        return constant_define(lower, declaration);
    VEC_PUSH(lower->pending, *definition);
    return call_declare(lower, declaration, declaration->operands[1]);
}

/* ---- The module ----------------------------------------------------------------------------- */

static bool is_root(const Lower *lower, const Definition *definition) {
    const Node *node = definition->node;
    if (symbol_definition(lower, node) != definition)
        return false;
    return is_visible(lower, definition) ||
           (definition->unit->role == ROLE_USER &&
            (node->operands[2] || node_has(node, IS_KEPT | IS_CONSTRUCTOR | IS_DESTRUCTOR)));
}

/* Lists the definitions with one of `flags` in an array that LLVM knows by its name. */
static void add_list(Lower *lower, const char *name, unsigned flags) {
    Values entries = {0};
    for (size_t i = 0; i < lower->definitions.count; i++) {
        const Node *node = lower->definitions.items[i].node;
        if (!node->lowered || !node_has(node, flags))
            continue;
        LLVMValueRef fields[] = {LLVMConstInt(lower->i32, 65535, false), node->lowered,
                                 LLVMConstNull(lower->ptr)};
        VEC_PUSH(entries, flags == IS_KEPT
                              ? fields[1]
                              : LLVMConstStructInContext(lower->context, fields, 3, false));
    }
    if (entries.count) {
        LLVMValueRef array =
            LLVMConstArray2(LLVMTypeOf(entries.items[0]), entries.items, entries.count);
        LLVMValueRef list = LLVMAddGlobal(lower->module, LLVMTypeOf(array), name);
        LLVMSetInitializer(list, array);
        LLVMSetLinkage(list, LLVMAppendingLinkage);
        if (flags == IS_KEPT)
            LLVMSetSection(list, "llvm.metadata");
    }
    free(entries.items);
}

/* The only alias rule that is relied on: storing an element changes no array's bounds. */
static LLVMValueRef alias_tag(const Lower *lower, const char *name) {
    LLVMContextRef context = lower->context;
    LLVMMetadataRef title = LLVMMDStringInContext2(context, "Ada", 3);
    LLVMMetadataRef zero = LLVMValueAsMetadata(constant_i64(lower, 0));
    LLVMMetadataRef fields[] = {LLVMMDStringInContext2(context, name, strlen(name)),
                                LLVMMDNodeInContext2(context, &title, 1), zero};
    LLVMMetadataRef type = LLVMMDNodeInContext2(context, fields, 3);
    LLVMMetadataRef tag[] = {type, type, zero};
    return LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, tag, 3));
}

static void survey(Lower *lower, const Unit *unit) {
    for (size_t i = 1; i < unit->count; i++) {
        Node *node = &unit->nodes[i];
        node->lowered = node->described = NULL;
        node->reads = 0;
        if (node->kind == NODE_PAD)
            lower->catches_storage_error |= exception_is_named(node, "storage_error");
    }
    const Node *root = unit_root(unit);
    for (size_t i = 0; i < root->count; i++)
        add_definition(lower, root->operands[i], unit);
}

static bool lower_all(Lower *lower) {
    if (setjmp(lower->refused))
        return false;
    for (size_t i = 0; i < lower->units->count; i++)
        survey(lower, lower->units->items[i]);
    if (lower->options.verifying)
        closures_choose(lower);
    for (size_t i = 0; i < lower->definitions.count; i++)
        if (is_root(lower, &lower->definitions.items[i]))
            symbol_address(lower, lower->definitions.items[i].node);
    if (lower->options.verifying)
        verifier_add_main(lower);
    for (size_t i = 0; i < lower->pending.count; i++)
        function_lower(lower, lower->pending.items[i]);
    if (lower->options.verifying)
        verifier_finish(lower);
    add_list(lower, "llvm.used", IS_KEPT);
    add_list(lower, "llvm.global_ctors", IS_CONSTRUCTOR);
    add_list(lower, "llvm.global_dtors", IS_DESTRUCTOR);
    return true;
}

bool lower_program(const MtlcHost *host, const LowerOptions *options, const Units *units,
                   LLVMModuleRef module) {
    LLVMContextRef context = LLVMGetModuleContext(module);
    Lower lower = {
        .host = host,
        .options = *options,
        .context = context,
        .module = module,
        .layout = LLVMGetModuleDataLayout(module),
        .builder = LLVMCreateBuilderInContext(context),
        .entry_builder = LLVMCreateBuilderInContext(context),
        .i1 = LLVMInt1TypeInContext(context),
        .i8 = LLVMInt8TypeInContext(context),
        .i32 = LLVMInt32TypeInContext(context),
        .i64 = LLVMInt64TypeInContext(context),
        .ptr = LLVMPointerTypeInContext(context, 0),
        .units = units,
    };
    if (options->optimizing) {
        lower.bounds_tag = alias_tag(&lower, "bounds");
        lower.element_tag = alias_tag(&lower, "element");
    }
    debug_open(&lower);
    bool ok = lower_all(&lower);
    debug_close(&lower);
    LLVMDisposeBuilder(lower.builder);
    LLVMDisposeBuilder(lower.entry_builder);
    free(lower.definitions.items);
    free(lower.pending.items);
    free(lower.sites.items);
    free(lower.raises.items);
    free(lower.messages.data);
    free(lower.frame.regions.items);
    free(lower.by_name.slots);
    free(lower.by_node.slots);
    free(lower.strings.slots);
    free(lower.string_globals.items);
    pool_destroy(&lower.pool);
    return ok;
}
