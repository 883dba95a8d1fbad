/* Loads, stores, addresses, atomic operations and the parts of aggregates. An access goes through
 * the object's own type where that is sound, and otherwise through a cast that says what it needs:
 * to be volatile, to alias or to be unaligned. */
#include "body.h"

static uint32_t access_needs(Body *b, LLVMValueRef access, const TreeType *type) {
    bool obeys = b->unit->is_strict && shim_obeys_aliasing(access);
    return (LLVMGetVolatile(access) ? TREE_VOLATILE : 0) | (obeys ? 0 : TREE_MAY_ALIAS) |
           (LLVMGetAlignment(access) < type->align ? TREE_UNALIGNED : 0);
}

/* The scalar that a load or a store touches; NULL if it takes a cast. */
static TreeExpr *find_scalar(Body *b, LLVMValueRef access, TreeExpr *pointer, LLVMTypeRef type,
                             bool avoids_bool) {
    TreeExpr *place =
        find_place(b->unit, pointer, 0, (Wanted){.ir = type, .avoids_bool = avoids_bool});
    if (!place || place->type->kind > TREE_POINTER)
        return NULL;
    uint32_t needs = access_needs(b, access, place->type);
    /* A variable's members lie as it was laid out, whatever the IR could prove. */
    if (place->op == TREE_SYMBOL)
        needs &= ~(uint32_t)TREE_UNALIGNED;
    return place_as(b->unit, place, place->type, needs, LLVMIsAStoreInst(access) != NULL);
}

static TreeExpr *cast_place(Body *b, LLVMValueRef access, TreeExpr *pointer, const TreeType *type) {
    Unit *u = b->unit;
    uint32_t needs = access_needs(b, access, type);
    /* The source's pointer may have had another type than the one that is guessed here. */
    needs |= type->kind == TREE_POINTER || pointer->op == TREE_ADDRESS || (needs & TREE_UNALIGNED)
                 ? TREE_MAY_ALIAS
                 : 0;
    if (type->align == 1 || (type->may_alias && !(needs & TREE_UNALIGNED)))
        needs &= type->kind == TREE_INTEGER || type->may_alias ? TREE_VOLATILE
                                                               : ~(uint32_t)TREE_UNALIGNED;
    needs |= LLVMIsALoadInst(access) ? pointer->type->qualifiers & TREE_CONST : 0;
    const TreeType *cast = tree_pointer(u->program, type, needs);
    return dereference(u, plain_cast(u, pointer, cast));
}

static TreeExpr *load_value(Body *b, const Op *op, TreeExpr *pointer, LLVMTypeRef ir) {
    Unit *u = b->unit;
    const TreeType *type = value_type(u, ir);
    if (!tree_is_record(type)) {
        bool is_bool = type == u->bool_type || has_metadata(u, op->ir, "range") ||
                       LLVMIsATruncInst(only_user(op->ir));
        TreeExpr *place = find_scalar(b, op->ir, pointer, ir, !is_bool);
        if (!place && type->kind == TREE_INTEGER && LLVMTypeOf(op->ir) == ir)
            place = build_bit_field_read(b, (Op *)op);
        if (!place)
            place = cast_place(b, op->ir, pointer,
                               LLVMTypeOf(op->ir) == ir ? guess_value_type(u, op->ir) : type);
        return type == u->bool_type ? convert(u, place, type) : place;
    }
    /* Part by part, for there may be no memory where the aggregate has padding. */
    TreeExpr *list = tree_expr(u->program, TREE_LIST, type, type->field_count);
    for (uint32_t i = 0; i < type->field_count; i++)
        list->operands[i] = zero(u, type->fields[i].type);
    for (uint64_t i = 0; i < element_count(ir); i++) {
        int field = value_field(u, ir, i);
        if (field >= 0) {
            TreeExpr *part = byte_offset(u, pointer, (int64_t)element_offset(u, ir, i));
            list->operands[field] =
                convert(u, load_value(b, op, part, element_type(ir, i)), type->fields[field].type);
        }
    }
    return list;
}

static TreeExpr *atomic_pointer(Body *b, TreeExpr *pointer, LLVMTypeRef ir) {
    Unit *u = b->unit;
    TreeExpr *place = find_place(u, pointer, 0, (Wanted){.ir = ir, .avoids_bool = true});
    const TreeType *type = place ? place->type : value_type(u, ir);
    if (type->size > 8 || type->kind > TREE_POINTER)
        refuse_instruction(u);
    type = type->kind == TREE_FLOAT ? integer_type(u, type->bits, false) : type;
    return convert(u, pointer,
                   tree_pointer(u->program, type, pointer->type->qualifiers & TREE_VOLATILE));
}

/* Between a float and the integer that stands for it in an atomic operation. */
static TreeExpr *atomic_value(Unit *u, TreeExpr *value, const TreeType *type) {
    bool has_float = value->type->kind == TREE_FLOAT || type->kind == TREE_FLOAT;
    return has_float ? reinterpret(u, value, type) : convert(u, value, type);
}

static TreeExpr *build_atomic(Body *b, const Op *op, TreeOp kind, unsigned address_at,
                              LLVMTypeRef ir) {
    Unit *u = b->unit;
    TreeExpr *pointer = atomic_pointer(b, op->operands[address_at]->expr, ir);
    const TreeType *type = pointer->type->target;
    TreeExpr *atomic =
        tree_expr(u->program, kind, kind == TREE_ATOMIC_STORE ? u->void_type : type, op->count);
    atomic->operands[0] = pointer;
    for (uint32_t i = 1; i < op->count; i++)
        atomic->operands[i] = atomic_value(u, op->operands[i - address_at]->expr, type);
    bool gives_float = kind != TREE_ATOMIC_STORE && value_type(u, ir)->kind == TREE_FLOAT;
    return gives_float ? reinterpret(u, atomic, value_type(u, ir)) : atomic;
}

static TreeExpr *build_update(Body *b, const Op *op) {
    static const TreeOp kinds[] = {
        [LLVMAtomicRMWBinOpXchg] = TREE_ATOMIC_EXCHANGE, [LLVMAtomicRMWBinOpAdd] = TREE_ATOMIC_ADD,
        [LLVMAtomicRMWBinOpSub] = TREE_ATOMIC_SUBTRACT,  [LLVMAtomicRMWBinOpAnd] = TREE_ATOMIC_AND,
        [LLVMAtomicRMWBinOpNand] = TREE_ATOMIC_NAND,     [LLVMAtomicRMWBinOpOr] = TREE_ATOMIC_OR,
        [LLVMAtomicRMWBinOpXor] = TREE_ATOMIC_XOR};
    LLVMAtomicRMWBinOp kind = LLVMGetAtomicRMWBinOp(op->ir);
    return kind < COUNT_OF(kinds) ? build_atomic(b, op, kinds[kind], 0, LLVMTypeOf(op->ir)) : NULL;
}

static TreeExpr *build_compare_exchange(Body *b, const Op *op, List *list) {
    Unit *u = b->unit;
    TreeExpr *exchange =
        build_atomic(b, op, TREE_ATOMIC_COMPARE_EXCHANGE, 0, LLVMTypeOf(LLVMGetOperand(op->ir, 1)));
    TreeExpr *old = keep(b, op, exchange, list);
    const TreeType *pair = value_type(u, LLVMTypeOf(op->ir)),
                   *type = old->type->size < 4 ? u->int_type : old->type;
    TreeExpr *found = binary(u, TREE_EQUAL, u->bool_type, convert(u, old, type),
                             convert(u, exchange->operands[1], type));
    return binary(u, TREE_LIST, pair, convert(u, old, pair->fields[0].type), found);
}

static TreeExpr *part_of(Unit *u, TreeExpr *aggregate, LLVMTypeRef ir, uint64_t index) {
    int field = value_field(u, ir, index);
    if (field < 0)
        return zero(u, value_type(u, element_type(ir, index)));
    if (aggregate->op == TREE_LIST && !tree_has_effects(aggregate))
        return (uint32_t)field < aggregate->count ? aggregate->operands[field]
                                                  : zero(u, aggregate->type->fields[field].type);
    return member(u, aggregate, (uint32_t)field);
}

static TreeExpr *with_part(Unit *u, TreeExpr *aggregate, LLVMTypeRef ir, const unsigned *path,
                           unsigned length, TreeExpr *value) {
    const TreeType *type = value_type(u, ir);
    if (!length)
        return convert(u, value, type);
    TreeExpr *list = tree_expr(u->program, TREE_LIST, type, type->field_count);
    for (uint32_t i = 0; i < type->field_count; i++)
        list->operands[i] = zero(u, type->fields[i].type);
    for (uint64_t i = 0; i < element_count(ir); i++) {
        TreeExpr *part = part_of(u, aggregate, ir, i);
        if (value_field(u, ir, i) >= 0)
            list->operands[value_field(u, ir, i)] =
                i == *path ? with_part(u, part, element_type(ir, i), path + 1, length - 1, value)
                           : part;
    }
    return list;
}

static TreeExpr *build_aggregate(Unit *u, const Op *op) {
    bool inserts = op->opcode == LLVMInsertValue || op->opcode == LLVMInsertElement;
    LLVMTypeRef ir = LLVMTypeOf(LLVMGetOperand(op->ir, 0));
    unsigned index = 0, length = 1;
    const unsigned *path = &index;
    if (op->opcode == LLVMInsertValue || op->opcode == LLVMExtractValue) {
        path = LLVMGetIndices(op->ir);
        length = LLVMGetNumIndices(op->ir);
    } else if (op->operands[op->count - 1]->expr->op == TREE_NUMBER) {
        index = (unsigned)(op->operands[op->count - 1]->expr->bits % element_count(ir));
    } else {
        return NULL;
    }
    TreeExpr *value = op->operands[0]->expr;
    if (inserts)
        return with_part(u, value, ir, path, length, op->operands[1]->expr);
    for (unsigned i = 0; i < length; ir = element_type(ir, path[i++]))
        value = part_of(u, value, ir, path[i]);
    return value;
}

/* Stores an aggregate that is in a variable part by part, as load_value() loads it. */
static TreeExpr *store_value(Body *b, const Op *op, TreeExpr *pointer, TreeExpr *value,
                             LLVMTypeRef ir, List *list) {
    Unit *u = b->unit;
    if (!tree_is_record(value->type)) {
        const TreeExpr *inner = narrowest(value);
        bool is_bool =
            inner->type == u->bool_type || (inner->op == TREE_NUMBER && inner->bits <= 1);
        TreeExpr *place = find_scalar(b, op->ir, pointer, ir, !is_bool);
        TreeExpr *field = place || LLVMTypeOf(LLVMGetOperand(op->ir, 0)) != ir
                              ? NULL
                              : build_whole_bit_field_write(b, (Op *)op);
        if (field)
            return field;
        const TreeType *type = value->type == u->bool_type ? value_type(u, ir) : value->type;
        if (place && field_of(place) && place->operands[0]->type->kind == TREE_UNION &&
            convert(u, place, value->type)->op == TREE_MEMBER)
            place = convert(u, place, value->type);
        if (!place && type->kind == TREE_POINTER && type->target->kind == TREE_ARRAY)
            type = u->void_pointer;
        return assign(u, place ? place : cast_place(b, op->ir, pointer, type), value);
    }
    TreeExpr *last = NULL;
    for (uint64_t i = 0; i < element_count(ir); i++) {
        if (last)
            list_append(list, &statement_for(b, op, TREE_EVALUATE, last)->tree);
        last = store_value(b, op, byte_offset(u, pointer, (int64_t)element_offset(u, ir, i)),
                           part_of(u, value, ir, i), element_type(ir, i), list);
    }
    return last;
}

TreeExpr *build_store(Body *b, Op *op, List *list) {
    Unit *u = b->unit;
    LLVMTypeRef ir = LLVMTypeOf(LLVMGetOperand(op->ir, 0));
    TreeExpr *value = op->operands[0]->expr, *pointer = op->operands[1]->expr;
    if (LLVMGetOrdering(op->ir) != LLVMAtomicOrderingNotAtomic)
        return build_atomic(b, op, TREE_ATOMIC_STORE, 1, ir);
    /* A record that a call returned in registers goes back together. */
    TreeExpr *record = value->op == TREE_REINTERPRET ? value->operands[0] : value;
    if (record != value && record->op == TREE_CALL && tree_is_record(record->type) && !op->uses &&
        (record->type->size == size_of(u, ir) || LLVMGetTypeKind(ir) == LLVMStructTypeKind)) {
        TreeExpr *place = find_place(u, pointer, 0, (Wanted){.type = record->type});
        if (place)
            return assign(
                u,
                place_as(u, place, record->type, LLVMGetVolatile(op->ir) ? TREE_VOLATILE : 0, true),
                record);
    }
    TreeExpr *field =
        LLVMGetTypeKind(ir) == LLVMIntegerTypeKind ? build_bit_field_write(b, op) : NULL;
    if (field)
        return field;
    if (tree_is_record(value->type) && value->op != TREE_SYMBOL)
        value = keep(b, op, value, list);
    return store_value(b, op, pointer, value, ir, list);
}

TreeExpr *build_step(Body *b, const Op *op) {
    Unit *u = b->unit;
    LLVMTypeRef ir = LLVMTypeOf(op->step);
    TreeExpr *pointer = op->operands[0]->expr, *place = find_scalar(b, op->ir, pointer, ir, true);
    const TreeType *type = place ? place->type : value_type(u, ir);
    if (type->kind == TREE_POINTER) {
        const TreeType *stride = memory_type(u, LLVMGetGEPSourceElementType(op->step));
        if (complete(u, type->target)->size != stride->size || type->target->kind == TREE_VOID)
            type = pointer_to(u, stride, 0);
    } else if (type->bits >= 32) {
        type = integer_type(u, type->bits, LLVMGetNSW(op->step));
    }
    place = place ? place_as(u, place, type, place->qualifiers & ~(uint32_t)TREE_CONST, true)
                  : cast_place(b, op->ir, pointer, type);
    bool increments = shim_constant_bits(LLVMGetOperand(op->step, 1)) == 1;
    return unary(u, increments ? TREE_POST_INCREMENT : TREE_POST_DECREMENT, type, place);
}

static TreeExpr *build_alloca(Body *b, const Op *op) {
    Unit *u = b->unit;
    LLVMTypeRef ir = LLVMGetAllocatedType(op->ir);
    const DebugEntity *entity = lookup(&u->variables, op->ir);
    uint32_t qualifiers = 0;
    const TreeType *type = debug_type(u, entity ? entity->type : NULL, &qualifiers);
    type = type->kind == TREE_ARRAY && type->target->size == size_of(u, ir) ? type->target
                                                                            : memory_type(u, ir);
    TreeExpr *count =
        with_sign(u, op->operands[0]->expr, LLVMTypeOf(LLVMGetOperand(op->ir, 0)), false);
    TreeExpr *size = convert(u, count, u->size_type);
    if (type->size != 1)
        size = binary(u, TREE_MULTIPLY, u->size_type, size, number(u, u->size_type, type->size));
    uint64_t slack = LLVMGetAlignment(op->ir) > 16 ? LLVMGetAlignment(op->ir) - 1 : 0;
    if (slack) {
        size = binary(u, TREE_ADD, u->size_type, size, number(u, u->size_type, slack));
        TreeExpr *start = convert(u, unary(u, TREE_ALLOCA, u->void_pointer, size), u->size_type);
        start = binary(u, TREE_ADD, u->size_type, start, number(u, u->size_type, slack));
        return convert(
            u, binary(u, TREE_BIT_AND, u->size_type, start, number(u, u->size_type, ~slack)),
            pointer_to(u, type, 0));
    }
    /* The count is unsigned only because the front end widened it. */
    if (entity && op->operands[0]->opcode == LLVMZExt && op->operands[0]->is_nested)
        count = op->operands[0]->operands[0]->expr;
    const TreeType *pointer = tree_pointer(u->program, type, qualifiers & TREE_VOLATILE);
    bool is_array = text_starts_with(ir_name(op->ir), "vla");
    return is_array ? binary(u, TREE_ALLOCA, pointer, size, count)
                    : unary(u, TREE_ALLOCA, pointer, size);
}

/* Whether the optimizer may have let an address stray from its object, on the way to another. */
static bool may_stray(Body *b, const Op *op) {
    Unit *u = b->unit;
    if (!u->is_optimized || LLVMIsInBounds(op->ir) || op->count != 2)
        return false;
    uint64_t stride = size_of(u, LLVMGetGEPSourceElementType(op->ir));
    const Op *user = op->is_nested && op->uses == 1 ? op->user : NULL;
    if (user && user->opcode == LLVMGetElementPtr && user->count == 2 &&
        LLVMIsAConstantInt(user->operands[1]->ir) && stride &&
        op->operands[1]->kind != OP_CONSTANT) {
        int64_t bytes = LLVMConstIntGetSExtValue(user->operands[1]->ir) % INT32_MAX *
                        (int64_t)(size_of(u, LLVMGetGEPSourceElementType(user->ir)) % INT32_MAX);
        return bytes % (int64_t)stride != 0;
    }
    bool strays = false;
    for (LLVMUseRef use = LLVMGetFirstUse(op->ir); use && !strays; use = LLVMGetNextUse(use))
        strays = LLVMIsAGetElementPtrInst(LLVMGetUser(use)) || LLVMIsAICmpInst(LLVMGetUser(use));
    return strays;
}

static TreeExpr *build_address(Body *b, const Op *op) {
    Unit *u = b->unit;
    TreeExpr **operands = scratch(b, op->count, sizeof *operands);
    operands[0] = op->operands[0]->expr;
    for (uint32_t i = 1; i < op->count; i++) {
        TreeExpr *index = op->operands[i]->expr;
        bool is_unsigned = index->type->bits == 64 && b->is_raw &&
                           (LLVMGEPGetNoWrapFlags(op->ir) & LLVMGEPFlagNUW);
        operands[i] =
            is_unsigned ? index : with_sign(u, index, LLVMTypeOf(LLVMGetOperand(op->ir, i)), true);
    }
    if (!may_stray(b, op))
        return element_pointer(u, op->ir, operands, b->is_raw);
    const TreeType *word = u->size_type;
    uint64_t stride = size_of(u, LLVMGetGEPSourceElementType(op->ir));
    TreeExpr *bytes = convert(u, operands[1], word);
    if (stride != 1)
        bytes = binary(u, TREE_MULTIPLY, word, bytes, number(u, word, stride));
    return convert(u, binary(u, TREE_ADD, word, convert(u, operands[0], word), bytes),
                   u->void_pointer);
}

TreeExpr *build_memory(Body *b, Op *op, List *list) {
    switch (op->opcode) {
    case LLVMLoad:
        if (LLVMGetOrdering(op->ir) != LLVMAtomicOrderingNotAtomic)
            return build_atomic(b, op, TREE_ATOMIC_LOAD, 0, LLVMTypeOf(op->ir));
        return load_value(b, op, op->operands[0]->expr, LLVMTypeOf(op->ir));
    case LLVMGetElementPtr:
        return kind_of(op->ir) == LLVMPointerTypeKind ? build_address(b, op) : NULL;
    case LLVMExtractValue:
    case LLVMInsertValue:
    case LLVMExtractElement:
    case LLVMInsertElement:
        return build_aggregate(b->unit, op);
    case LLVMAlloca:
        return build_alloca(b, op);
    case LLVMAtomicRMW:
        return build_update(b, op);
    case LLVMAtomicCmpXchg:
        return build_compare_exchange(b, op, list);
    case LLVMFence:
        return tree_expr(b->unit->program, TREE_FENCE, b->unit->void_type, 0);
    default:
        return NULL;
    }
}
