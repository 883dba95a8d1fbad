/* The module's functions and variables as symbols, with their names, types and initialisers. */
#include "unit.h"

enum { LONGEST_REPEATED_STRING = 256 };

static bool is_only_called(LLVMValueRef function) {
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!LLVMIsACallInst(user) ||
            use != LLVMGetOperandUse(user, (unsigned)LLVMGetNumOperands(user) - 1))
            return false;
    }
    return true;
}

/* Two literals with the same text may be two objects, which matters once the optimizer has had the
 * chance to compare their addresses. */
static bool may_repeat(Unit *u, LLVMValueRef global, size_t size) {
    bool is_argument = true;
    for (LLVMUseRef use = LLVMGetFirstUse(global); use && is_argument; use = LLVMGetNextUse(use))
        is_argument = LLVMIsACallInst(LLVMGetUser(use)) != NULL;
    if (only_user(global) && !LLVMIsAConstant(only_user(global)))
        return true;
    return size <= LONGEST_REPEATED_STRING && (is_argument || !u->is_optimized);
}

static bool is_literal(Unit *u, LLVMValueRef global) {
    LLVMValueRef value = LLVMIsAGlobalVariable(global) ? LLVMGetInitializer(global) : NULL;
    LLVMTypeRef type = value ? LLVMTypeOf(value) : NULL;
    if (!value || !ir_is_local(global) || !LLVMIsGlobalConstant(global) ||
        LLVMGetTypeKind(type) != LLVMArrayTypeKind || *shim_debug_global(global).name ||
        LLVMGetElementType(type) != LLVMInt8TypeInContext(LLVMGetTypeContext(type)) ||
        (LLVMGetUnnamedAddress(global) != LLVMGlobalUnnamedAddr &&
         !text_starts_with(ir_name(global), ".str")) ||
        text_starts_with(ir_name(global), "__const.") || LLVMGetAlignment(global) > 1)
        return false;
    size_t size = element_count(type);
    if (LLVMIsNull(value))
        return size == 1;
    return LLVMIsAConstantDataArray(value) && !LLVMGetAsString(value, &size)[size - 1] &&
           may_repeat(u, global, size);
}

TreeExpr *global_object(Unit *u, LLVMValueRef global) {
    TreeSymbol *symbol = lookup(&u->symbols, global);
    if (symbol)
        return use_symbol(u, symbol);
    LLVMValueRef value = LLVMIsAGlobalVariable(global) ? LLVMGetInitializer(global) : NULL;
    if (!value) {
        refuse(u, "the address of '%s'", ir_name(global));
        return dereference(u, zero(u, pointer_to(u, u->char_type, 0)));
    }
    size_t size = 1;
    const char *bytes = LLVMIsNull(value) ? "" : LLVMGetAsString(value, &size);
    TreeExpr *string =
        tree_expr(u->program, TREE_STRING, tree_array(u->program, u->char_type, size), 0);
    string->bytes = tree_text(u->program, bytes, size);
    return string;
}

static TreeSymbol *create_global(Unit *u, const char *link_name) {
    TreeSymbol *symbol = tree_symbol(u->program, TREE_GLOBAL, u->void_type);
    link_name += *link_name == '\1'; /* which asks LLVM to leave the name as it is */
    symbol->link_name = tree_text(u->program, link_name, strlen(link_name));
    VEC_PUSH(u->program->globals, symbol);
    return symbol;
}

TreeSymbol *library_function(Unit *u, const char *name) {
    LLVMValueRef function = LLVMGetNamedFunction(u->ir, name);
    TreeSymbol *symbol =
        lookup(&u->symbols, function && !ir_is_local(function) ? function : text_key(name, 0));
    if (!symbol) {
        symbol = create_global(u, name);
        symbol->type = library_type(u, name);
        name_global(u, symbol);
        remember(&u->symbols, text_key(name, 0), symbol);
    }
    return symbol;
}

static void create_symbol(Unit *u, LLVMValueRef global) {
    LLVMLinkage linkage = LLVMGetLinkage(global);
    DebugEntity debug = shim_debug_global(global);
    TreeSymbol *symbol = create_global(u, ir_name(global));
    symbol->is_defined = !LLVMIsDeclaration(global);
    symbol->is_static = ir_is_local(global);
    symbol->is_weak = linkage == LLVMWeakAnyLinkage || linkage == LLVMExternalWeakLinkage;
    symbol->is_temporary = linkage == LLVMPrivateLinkage && !*debug.name;
    symbol->source_name =
        *debug.name ? tree_text(u->program, debug.name, strlen(debug.name)) : NULL;
    symbol->location = location_in(u, debug.scope, debug.line, 0);
    const char *section = LLVMGetSection(global);
    if (section && *section && symbol->is_defined && !text_starts_with(section, ".text"))
        symbol->section = tree_text(u->program, section, strlen(section));
    remember(&u->symbols, global, symbol);
}

/* ---- Types ---------------------------------------------------------------------------------- */

static const TreeType *main_type(Unit *u, unsigned count) {
    const TreeType *words = tree_pointer(u->program, tree_pointer(u->program, u->char_type, 0), 0);
    TreeField parameters[] = {{.type = u->int_type}, {.type = words}, {.type = words}};
    return tree_type(u->program, (TreeType){.kind = TREE_FUNCTION,
                                            .target = u->int_type,
                                            .fields = parameters,
                                            .field_count = count < 3 ? count : 3});
}

static void type_function(Unit *u, LLVMValueRef function, TreeSymbol *symbol) {
    uint32_t qualifiers = 0;
    bool is_pointed_to = !is_only_called(function);
    const TreeType *wanted = debug_type(u, shim_debug_global(function).type, &qualifiers);
    if (!symbol->is_defined && library_type(u, symbol->link_name))
        wanted = library_type(u, symbol->link_name);
    else if (text_equals(symbol->name, "main"))
        wanted = main_type(u, LLVMCountParams(function));
    else if (is_pointed_to && !u->is_strict)
        wanted = NULL; /* a call through a pointer must have the very same type */
    symbol->type = signature_of(u, function, wanted).type;
    /* Compilers know these to have _Complex in their prototypes, which here are structs or pairs.
     */
    const TreeType *result = complete(u, symbol->type->target);
    bool has_complex = (result->kind == TREE_STRUCT && result->field_count == 2 &&
                        result->fields->type->kind == TREE_FLOAT) ||
                       words_contain("cabs cabsf cabsl carg cargf cargl", symbol->name);
    if (has_complex && !symbol->is_defined && text_equals(symbol->name, symbol->link_name))
        symbol->name = name_constant(u, pool_printf(&u->pool, "%s_pair", symbol->name));
    symbol->never_returns =
        ir_has_attribute(function, "noreturn") && !text_equals(symbol->name, "main");
    symbol->returns_twice = ir_has_attribute(function, "returns_twice");
    symbol->align = symbol->is_defined && LLVMGetAlignment(function) > 1 && is_pointed_to
                        ? LLVMGetAlignment(function)
                        : 0;

    const TreeType *rival = lookup(&u->pointed_to, LLVMGlobalGetValueType(function));
    if (is_pointed_to && u->is_strict)
        remember(&u->pointed_to, LLVMGlobalGetValueType(function),
                 !rival || rival == symbol->type ? symbol->type : u->bool_type);
}

/* The struct, with as many elements in its flexible array as `size` has room for. */
static const TreeType *filled_out(Unit *u, const TreeType *type, uint64_t size) {
    const TreeField *last = type->kind == TREE_STRUCT && type->field_count
                                ? &type->fields[type->field_count - 1]
                                : NULL;
    if (!last || last->type->kind != TREE_ARRAY || last->type->count || !last->type->target->size)
        return type;
    size = (size + type->align - 1) / type->align * type->align;
    Record *record = record_create(u, TREE_STRUCT, type->name, size);
    record->stem = ((Record *)lookup(&u->records, type))->stem;
    record->type->may_alias = true;
    Fields fields = {0};
    for (const TreeField *field = type->fields; field < last; field++)
        if (field->name)
            VEC_PUSH(fields, *field);
    TreeField filled = *last;
    filled.type = tree_array(u->program, last->type->target,
                             (size - last->bit_offset / 8) / last->type->target->size);
    VEC_PUSH(fields, filled);
    record_lay_out(u, record, &fields, type->align);
    return record->type;
}

/* A local's initialiser has the type of the local that it is copied to. */
static DebugEntity described(Unit *u, LLVMValueRef global) {
    LLVMValueRef copy = only_user(global);
    const DebugEntity *local =
        LLVMIsAMemCpyInst(copy) && text_starts_with(ir_name(global), "__const.")
            ? lookup(&u->variables, LLVMGetOperand(copy, 0))
            : NULL;
    return local ? *local : shim_debug_global(global);
}

static void type_variable(Unit *u, LLVMValueRef global, TreeSymbol *symbol) {
    LLVMTypeRef ir = LLVMGlobalGetValueType(global);
    uint64_t size = size_of(u, ir);
    DebugEntity debug = described(u, global);
    const TreeType *type = complete(u, debug_type(u, debug.type, &symbol->qualifiers));
    if (type->size < size)
        type = filled_out(u, type, size);
    bool fits = type->kind != TREE_VOID && type->kind != TREE_FUNCTION && !type->is_opaque &&
                type->size >= size && type->size < size + type->align;
    if (!fits || (symbol->is_defined && !constant_as(u, LLVMGetInitializer(global), type, true))) {
        type = guess_slot_type(u, global, ir);
        if (symbol->is_defined && !constant_as(u, LLVMGetInitializer(global), type, true))
            type = exact_type(u, ir);
    }
    symbol->type = type;
    symbol->qualifiers =
        (symbol->qualifiers & TREE_VOLATILE) | (LLVMIsGlobalConstant(global) ? TREE_CONST : 0);
    symbol->is_thread_local = LLVMIsThreadLocal(global);
    symbol->align =
        symbol->is_defined ? extra_alignment(type, LLVMGetAlignment(global), debug.is_aligned) : 0;
}

void globals_declare(Unit *u) {
    Values globals = ir_globals(u->ir);
    size_t count = 0;
    for (size_t i = 0; i < globals.count; i++) {
        LLVMValueRef global = u->current = globals.items[i];
        if (!LLVMIsAFunction(global) && !LLVMIsAGlobalVariable(global))
            refuse(u, "an alias");
        else if (text_starts_with(ir_name(global), "llvm.") && !LLVMIsAFunction(global))
            refuse(u, "this list");
        else if (!text_starts_with(ir_name(global), "llvm.") && !is_literal(u, global))
            create_symbol(u, globals.items[count++] = global);
    }
    /* Those whose names the linker needs choose first. */
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < count; i++) {
            TreeSymbol *symbol = u->program->globals.items[i];
            if (!symbol->name &&
                (round || (!symbol->is_static && keeps_name(u, symbol->link_name))))
                name_global(u, symbol);
        }
    }
    for (size_t i = 0; i < count; i++) {
        LLVMValueRef global = u->current = globals.items[i];
        (LLVMIsAFunction(global) ? type_function : type_variable)(u, global,
                                                                  u->program->globals.items[i]);
    }
    for (size_t i = 0; i < count && !u->failed; i++) {
        LLVMValueRef global = u->current = globals.items[i];
        LLVMValueRef value = LLVMIsAFunction(global) ? NULL : LLVMGetInitializer(global);
        TreeSymbol *symbol = u->program->globals.items[i];
        if (!value || LLVMIsNull(value) || LLVMIsUndef(value))
            continue;
        symbol->value = constant_as(u, value, symbol->type, false);
        if (symbol->value)
            note_references(u, symbol->value);
        else
            refuse(u, "this initialiser");
    }
    free(globals.items);
}

void note_references(Unit *u, const TreeExpr *expr) {
    if (expr->op == TREE_SYMBOL)
        remember(&u->references, expr->symbol, expr->symbol);
    for (uint32_t i = 0; i < expr->count; i++)
        note_references(u, expr->operands[i]);
}

/* Variables, and then functions; each by file and then by line, as in the source. */
static int by_place(const void *a, const void *b) {
    const TreeSymbol *x = *(TreeSymbol *const *)a, *y = *(TreeSymbol *const *)b;
    int order = (x->type->kind == TREE_FUNCTION) - (y->type->kind == TREE_FUNCTION);
    if (!order)
        order = strcmp(x->location.file ? x->location.file : "",
                       y->location.file ? y->location.file : "");
    if (!order)
        order = (x->location.line > y->location.line) - (x->location.line < y->location.line);
    return order ? order : (x->id > y->id) - (x->id < y->id);
}

void globals_finish(Unit *u) {
    for (size_t i = 0; i < u->unfinished.count; i++)
        complete(u, u->unfinished.items[i]->type);
    TreeProgram *program = u->program;
    size_t kept = 0;
    for (size_t i = 0; i < program->globals.count; i++) {
        TreeSymbol *symbol = program->globals.items[i];
        if (lookup(&u->references, symbol) || (symbol->is_defined && !symbol->is_temporary) ||
            symbol->body)
            program->globals.items[kept++] = symbol;
    }
    program->globals.count = kept;
    if (kept)
        qsort((void *)program->globals.items, kept, sizeof(TreeSymbol *), by_place);
}
