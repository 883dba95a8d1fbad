/* Calls, and the intrinsics that plain IR keeps. */
#include "body.h"

typedef VEC(TreeExpr *) Exprs;

TreeExpr *va_list_pointer(Unit *u, TreeExpr *pointer) {
    return convert(u, pointer, pointer_to(u, u->va_list_type, 0));
}

/* An object of `type` at the pointer, which may have been written as anything unless the
 * source itself has it as that type. */
static TreeExpr *object_at(Unit *u, TreeExpr *pointer, const TreeType *type, bool is_written,
                           bool is_typed) {
    TreeExpr *place = find_place(u, pointer, 0, (Wanted){.type = type});
    if (place)
        return place_as(u, place, type, 0, is_written);
    /* GCC ignores the attribute on a typedef of a record, so the record itself must have it. */
    Record *record = lookup(&u->records, type);
    if (record && !(is_typed && u->is_strict))
        record->type->may_alias = true;
    return dereference(
        u, plain_cast(u, pointer, tree_pointer(u->program, type, record ? 0 : TREE_MAY_ALIAS)));
}

TreeExpr *record_from_pieces(Unit *u, const TreeType *type, Op *const *pieces, unsigned count) {
    /* Pieces that are loaded from one record, just now, are that record. */
    TreeExpr *base = NULL;
    int64_t start = 0;
    bool is_loaded = true;
    for (unsigned i = 0; is_loaded && i < count; i++) {
        int64_t offset = -8 * (int64_t)i;
        is_loaded = pieces[i]->opcode == LLVMLoad && (pieces[i]->is_nested || pieces[i]->is_free);
        TreeExpr *own = is_loaded ? split_address(u, pieces[i]->operands[0]->expr, &offset) : NULL;
        is_loaded =
            own && (!i || (offset == start && tree_equal(own, base) && !tree_has_effects(own)));
        base = own;
        start = offset;
    }
    TreeExpr *place =
        is_loaded ? find_place(u, pieces[0]->operands[0]->expr, 0, (Wanted){.type = type}) : NULL;
    if (place)
        return place;
    if (count == 1)
        return reinterpret(u, pieces[0]->expr, type);

    LLVMContextRef context = LLVMGetModuleContext(u->ir);
    LLVMTypeRef parts[] = {LLVMInt64TypeInContext(context), LLVMInt64TypeInContext(context)};
    TreeExpr *values[2];
    for (int i = 0; i < 2; i++) {
        bool is_word = pieces[i]->expr->type->kind != TREE_FLOAT &&
                       pieces[i]->expr->type->kind <= TREE_POINTER;
        values[i] = is_word ? convert(u, pieces[i]->expr, u->long_type)
                            : reinterpret(u, pieces[i]->expr, u->long_type);
    }
    const TreeType *pair = value_type(u, LLVMStructTypeInContext(context, parts, 2, false));
    return reinterpret(u, binary(u, TREE_LIST, pair, values[0], values[1]), type);
}

static TreeExpr *make_call(Unit *u, const TreeType *type, Exprs *operands) {
    TreeExpr *call =
        tree_expr(u->program, TREE_CALL, complete(u, type->target), (uint32_t)operands->count);
    for (size_t i = 0; i < operands->count; i++) {
        TreeExpr *operand = operands->items[i];
        call->operands[i] =
            i && i <= type->field_count ? convert(u, operand, type->fields[i - 1].type) : operand;
    }
    free(operands->items);
    return call;
}

/* ---- Intrinsics ----------------------------------------------------------------------------- */

/* The record of just `size` bytes that starts at the pointer, or NULL. */
static TreeExpr *record_at(Unit *u, TreeExpr *pointer, uint64_t size) {
    int64_t offset = 0;
    for (const TreeType *type = complete(u, pointer->type->target); type->size >= size;) {
        if (tree_is_record(type) && type->size == size)
            return find_place(u, pointer, 0, (Wanted){.type = type});
        if (type->kind == TREE_ARRAY)
            type = type->target;
        else if (type->kind == TREE_STRUCT && type->field_count)
            type = type->fields[0].type;
        else
            break;
    }
    TreeExpr *base = split_address(u, pointer, &offset);
    bool is_whole =
        !offset && tree_is_record(base->type->target) && base->type->target->size == size;
    return is_whole ? dereference(u, base) : NULL;
}

static uint64_t call_alignment(LLVMValueRef call, unsigned index) {
    unsigned kind = LLVMGetEnumAttributeKindForName("align", strlen("align"));
    LLVMAttributeRef align = LLVMGetCallSiteEnumAttribute(call, index + 1, kind);
    return align ? LLVMGetEnumAttributeValue(align) : 1;
}

/* NULL unless the copy is sure to be an assignment. */
static TreeExpr *build_assignment(Body *b, const Op *op) {
    Unit *u = b->unit;
    TreeExpr *size = op->operands[2]->expr, *pair[2];
    bool is_marked = has_metadata(u, op->ir, "tbaa.struct");
    if (size->op != TREE_NUMBER || !size->bits || !LLVMIsAMemCpyInst(op->ir))
        return NULL;
    for (int i = 0; i < 2; i++)
        pair[i] = record_at(u, op->operands[i]->expr, (uint64_t)size->bits);
    const TreeType *type = pair[0] ? pair[0]->type : pair[1] ? pair[1]->type : NULL;
    for (int i = 0; type && i < 2; i++) {
        Op *object = op->operands[i]->object;
        if (!pair[i] || pair[i]->type != type)
            pair[i] = find_place(u, op->operands[i]->expr, 0,
                                 (Wanted){.type = type, .trusts_pointer = is_marked});
        if (!pair[i] && is_marked)
            pair[i] = object_at(u, op->operands[i]->expr, type, !i, true);
        if (!pair[i] || (!is_marked && !object) ||
            (pair[i]->qualifiers & (TREE_UNALIGNED | (i ? 0 : TREE_CONST))) ||
            (!object && call_alignment(op->ir, (unsigned)i) < type->align))
            return NULL;
    }
    if (!type)
        return NULL;
    /* Only memcpy is sure to copy padding. */
    bool is_initializer = pair[1]->op == TREE_SYMBOL && pair[1]->symbol->is_temporary;
    return is_marked || is_initializer || !has_gaps(type) ? assign(u, pair[0], pair[1]) : NULL;
}

static TreeExpr *build_memory_call(Body *b, const Op *op) {
    Unit *u = b->unit;
    TreeExpr *assignment = build_assignment(b, op);
    if (assignment)
        return assignment;
    /* LLVM's memcpy may copy an object onto itself, and C's may not. */
    const Op *to = op->operands[0]->object, *from = op->operands[1]->object;
    bool may_be_same =
        (!b->is_raw || has_metadata(u, op->ir, "tbaa.struct")) &&
        (!to || !from || to == from || (to->kind == OP_CONSTANT && from->kind == OP_CONSTANT));
    const char *name = LLVMIsAMemSetInst(op->ir)                   ? "memset"
                       : LLVMIsAMemMoveInst(op->ir) || may_be_same ? "memmove"
                                                                   : "memcpy";
    TreeExpr *callee = use_symbol(u, library_function(u, name));
    const TreeType *type = library_type(u, name);
    if (callee->type != type)
        callee = convert(u, address_of(u, callee), pointer_to(u, type, 0));
    Exprs operands = {0};
    VEC_PUSH(operands, callee);
    for (unsigned i = 0; i < 3; i++) {
        LLVMTypeRef ir = LLVMTypeOf(LLVMGetOperand(op->ir, i));
        TreeExpr *operand = op->operands[i]->expr;
        bool is_size = i == 2 && operand->type->bits != 64;
        VEC_PUSH(operands, is_size ? with_sign(u, operand, ir, false) : operand);
    }
    return make_call(u, type, &operands);
}

static TreeExpr *build_intrinsic(Body *b, const Op *op, const char *name) {
    Unit *u = b->unit;
    if (LLVMIsAMemIntrinsic(op->ir))
        return build_memory_call(b, op);
    if (text_starts_with(name, "llvm.stacksave"))
        return zero(u, u->void_pointer);
    if (text_starts_with(name, "llvm.va_copy"))
        return binary(u, TREE_VA_COPY, u->void_type, va_list_pointer(u, op->operands[0]->expr),
                      va_list_pointer(u, op->operands[1]->expr));
    bool starts = text_starts_with(name, "llvm.va_start");
    if (starts && !b->symbol->type->field_count)
        refuse(u, "va_start in a function without a named parameter");
    if (starts || text_starts_with(name, "llvm.va_end"))
        return unary(u, starts ? TREE_VA_START : TREE_VA_END, u->void_type,
                     va_list_pointer(u, op->operands[0]->expr));
    refuse(u, "a call of %s", name);
    return NULL;
}

/* ---- Calls ---------------------------------------------------------------------------------- */

static bool is_wide_vector(Unit *u, LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind &&
           (size_of(u, type) > 8 ||
            LLVMGetTypeKind(LLVMGetElementType(type)) == LLVMIntegerTypeKind);
}

/* An argument for `...`. */
static TreeExpr *extra_argument(Unit *u, const Op *op, unsigned index) {
    TreeExpr *value = op->operands[index]->expr;
    LLVMTypeRef memory = argument_memory(op->ir, index, "byval"),
                ir = LLVMTypeOf(LLVMGetOperand(op->ir, index));
    if (is_wide_vector(u, ir) || (memory && LLVMGetTypeKind(memory) == LLVMVectorTypeKind))
        refuse(u, "a vector as a variadic argument");
    if (memory) {
        TreeExpr *place = find_place(u, value, 0, (Wanted){.ir = memory});
        const TreeType *type = memory_type(u, memory);
        return place && place->type->kind != TREE_ARRAY
                   ? place
                   : object_at(u, value, type->kind == TREE_ARRAY ? value_type(u, memory) : type,
                               false, false);
    }
    /* C would widen a float, unless it is in a struct. */
    if (value->type->kind == TREE_FLOAT && value->type->bits < 64)
        return reinterpret(
            u, value,
            value_type(u, LLVMStructTypeInContext(LLVMGetTypeContext(ir), &ir, 1, false)));
    if (value->op == TREE_ADDRESS && value->type->target->kind == TREE_ARRAY)
        return convert(
            u, value,
            tree_pointer(u->program, value->type->target->target, value->type->qualifiers));
    return value->type->size < 4 && !tree_is_record(value->type) ? convert(u, value, u->int_type)
                                                                 : value;
}

/* Whether a call without a prototype passes just what the function takes. */
static bool passes_alike(const Op *op, LLVMValueRef function) {
    LLVMTypeRef type = LLVMGlobalGetValueType(function);
    unsigned count = LLVMCountParams(function);
    bool alike = LLVMGetReturnType(type) == LLVMTypeOf(op->ir) ||
                 (!op->uses && !element_count(LLVMGetReturnType(type)));
    alike &= LLVMIsFunctionVarArg(type) ? op->count > count : op->count == count + 1;
    for (unsigned i = 0; alike && i < count; i++)
        alike = LLVMTypeOf(LLVMGetParam(function, i)) == LLVMTypeOf(LLVMGetOperand(op->ir, i)) &&
                argument_memory(function, i, "byval") == argument_memory(op->ir, i, "byval");
    return alike;
}

TreeExpr *build_call(Body *b, Op *op) {
    Unit *u = b->unit;
    LLVMValueRef function = LLVMIsAFunction(op->operands[op->count - 1]->ir);
    if (function && text_starts_with(ir_name(function), "llvm."))
        return build_intrinsic(b, op, ir_name(function));
    TreeExpr *callee = op->operands[op->count - 1]->expr;
    const TreeType *wanted = callee->type->target;
    if (wanted->kind != TREE_FUNCTION)
        wanted = lookup(&u->pointed_to, LLVMGetCalledFunctionType(op->ir));
    if (!u->is_strict)
        wanted = NULL;
    Signature signature =
        signature_of(u, function && passes_alike(op, function) ? function : op->ir, wanted);
    const TreeType *type = signature.type;
    for (uint32_t i = 0; function && LLVMIsDeclaration(function) && i < op->count; i++)
        if (is_wide_vector(u, LLVMTypeOf(i + 1 < op->count ? LLVMGetOperand(op->ir, i) : op->ir)))
            refuse(u, "passing a vector to or from '%s', which has no body here,",
                   ir_name(function));

    Exprs operands = {0};
    callee = convert(u, callee, pointer_to(u, type, 0));
    VEC_PUSH(operands, callee->op == TREE_ADDRESS ? callee->operands[0] : callee);
    for (uint32_t i = 0; i < type->field_count; i++) {
        Passing passing = signature.parameters[i];
        const TreeType *parameter = complete(u, type->fields[i].type);
        Op *const *pieces = op->operands + passing.first;
        VEC_PUSH(operands, passing.in_memory
                               ? object_at(u, pieces[0]->expr, parameter, false, false)
                           : tree_is_record(parameter)
                               ? record_from_pieces(u, parameter, pieces, passing.count)
                               : pieces[0]->expr);
    }
    for (unsigned i = signature.count; i + 1 < op->count; i++)
        VEC_PUSH(operands, extra_argument(u, op, i));
    TreeExpr *call = make_call(u, type, &operands);
    if (signature.result_in_memory)
        return assign(u, object_at(u, op->operands[0]->expr, type->target, true, false), call);
    return op->uses && tree_is_record(call->type)
               ? reinterpret(u, call, value_type(u, LLVMTypeOf(op->ir)))
               : call;
}
