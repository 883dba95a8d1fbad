/* From addresses to lvalues. An address is an expression such as &a[i].b; to find what lies at some
 * offset from it, this looks inside b, then inside a[i], and so on outwards. */
#include "unit.h"

enum { LONGEST_PATH = 64, PLAIN_QUALIFIERS = TREE_CONST | TREE_VOLATILE };

TreeExpr *dereference(Unit *u, TreeExpr *pointer) {
    if (pointer->op == TREE_ADDRESS)
        return pointer->operands[0];
    TreeExpr *place = unary(u, TREE_DEREF, complete(u, pointer->type->target), pointer);
    place->qualifiers = pointer->type->qualifiers;
    return place;
}

TreeExpr *address_of(Unit *u, TreeExpr *place) {
    if (place->op == TREE_DEREF)
        return place->operands[0];
    return unary(u, TREE_ADDRESS,
                 tree_pointer(u->program, place->type, place->qualifiers & PLAIN_QUALIFIERS),
                 place);
}

TreeExpr *member(Unit *u, TreeExpr *record, uint32_t field) {
    const TreeType *type = record->type;
    TreeExpr *expr = unary(u, TREE_MEMBER, type->fields[field].type, record);
    expr->field = field;
    expr->qualifiers = record->qualifiers | type->fields[field].qualifiers |
                       (type->is_packed ? TREE_UNALIGNED : 0) |
                       (type->may_alias || type->kind == TREE_UNION ? TREE_MAY_ALIAS : 0);
    return expr;
}

TreeExpr *element(Unit *u, TreeExpr *array, TreeExpr *index) {
    TreeExpr *expr = binary(u, TREE_INDEX, array->type->target, array, narrowest(index));
    expr->qualifiers = array->qualifiers;
    return expr;
}

static TreeExpr *index_number(Unit *u, int64_t value) {
    return number(u, value == (int32_t)value ? u->int_type : u->long_type, (TreeBits)value);
}

static TreeExpr *decay(Unit *u, TreeExpr *array) {
    return address_of(u, element(u, array, index_number(u, 0)));
}

/* ---- Searching ------------------------------------------------------------------------------ */

typedef struct {
    Unit *unit;
    Wanted wanted;
    bool enters_structs;
    uint64_t steps[LONGEST_PATH];
    int length;
} Search;

static bool is_wanted(Search *s, const TreeType *type) {
    const Wanted *wanted = &s->wanted;
    if (wanted->type || wanted->bit_width)
        return type == wanted->type;
    if (type->kind == TREE_BOOL && wanted->avoids_bool)
        return false;
    return wanted->ir ? type_matches(s->unit, type, wanted->ir) : s->length > 0;
}

static bool is_wanted_bit_field(Search *s, const TreeField *field) {
    const Wanted *wanted = &s->wanted;
    return field->name && field->bit_width == wanted->bit_width &&
           (wanted->takes_any_sign || field->type->is_signed == wanted->is_signed);
}

static bool search(Search *s, const TreeType *type, uint64_t offset);

static bool search_step(Search *s, uint64_t step, const TreeType *type, uint64_t offset) {
    s->steps[s->length++] = step;
    bool found = search(s, type, offset);
    s->length -= !found;
    return found;
}

static bool search_field(Search *s, const TreeType *record, uint32_t index, uint64_t offset) {
    const TreeField *field = &record->fields[index];
    if (!field->bit_width)
        return search_step(s, index, field->type, offset - field->bit_offset);
    if (field->bit_offset != offset || !is_wanted_bit_field(s, field))
        return false;
    s->steps[s->length++] = index;
    return true;
}

/* `offset` is in bits. */
static bool search(Search *s, const TreeType *type, uint64_t offset) {
    if (offset == 0 && is_wanted(s, type))
        return true;
    if (s->length == LONGEST_PATH)
        return false;
    if (type->kind == TREE_ARRAY && type->target->size) {
        uint64_t stride = type->target->size * 8, index = offset / stride;
        return (index < type->count || !type->count) &&
               search_step(s, index, type->target, offset % stride);
    }
    if (type->kind == TREE_UNION && !s->wanted.avoids_unions) {
        for (uint32_t i = 0; i < type->field_count; i++)
            if (offset < type->size * 8 && search_field(s, type, i, offset))
                return true;
    } else if (type->kind == TREE_STRUCT && s->enters_structs) {
        uint32_t low = fields_up_to(type, offset);
        /* Fields without a size share their offset with the next. */
        for (uint32_t i = low;
             i > 0 && type->fields[i - 1].bit_offset == type->fields[low - 1].bit_offset; i--)
            if (search_field(s, type, i - 1, offset))
                return true;
    }
    return false;
}

static bool is_in_variable(const TreeExpr *place) {
    while (place->op == TREE_MEMBER || place->op == TREE_INDEX)
        place = place->operands[0];
    return place->op != TREE_DEREF;
}

/* Moves the pointer one step outwards, or returns NULL. */
static TreeExpr *outer_pointer(Unit *u, TreeExpr *pointer, int64_t *offset) {
    if (pointer->op == TREE_CAST)
        return pointer->operands[0]->type->kind == TREE_POINTER ? pointer->operands[0] : NULL;
    TreeExpr *step = pointer->op == TREE_ADDRESS ? pointer->operands[0] : pointer;
    if (step != pointer && step->op == TREE_MEMBER) {
        *offset += (int64_t)(field_of(step)->bit_offset / 8);
        return address_of(u, step->operands[0]);
    }
    if (step->op != (step == pointer ? TREE_OFFSET : TREE_INDEX) ||
        step->operands[1]->op != TREE_NUMBER)
        return NULL;
    __int128 distance = tree_value(step->operands[1]);
    if (distance != (int32_t)distance || pointer->type->target->size >> 20)
        return NULL;
    *offset += (int64_t)distance * (int64_t)pointer->type->target->size;
    return step == pointer ? step->operands[0] : address_of(u, step->operands[0]);
}

TreeExpr *split_address(Unit *u, TreeExpr *pointer, int64_t *offset) {
    for (TreeExpr *outer; (outer = outer_pointer(u, pointer, offset));)
        pointer = outer;
    return pointer;
}

TreeExpr *find_place(Unit *u, TreeExpr *pointer, int64_t bit_offset, Wanted wanted) {
    Search s;
    s.unit = u;
    s.wanted = wanted;
    for (int64_t bytes = 0; pointer; pointer = outer_pointer(u, pointer, &bytes)) {
        const TreeType *target = complete(u, pointer->type->target);
        int64_t offset = bit_offset + bytes * 8;
        s.length = 0;
        /* C lets a pointer to one struct stand for a pointer to another, until it is followed. */
        s.enters_structs = wanted.trusts_pointer || !u->is_strict || target->may_alias ||
                           (pointer->op == TREE_ADDRESS && is_in_variable(pointer->operands[0]));
        if (offset < 0 || target->kind == TREE_VOID || target->kind == TREE_FUNCTION ||
            !search(&s, target, (uint64_t)offset))
            continue;
        TreeExpr *place = dereference(u, pointer);
        for (int i = 0; i < s.length; i++)
            place = place->type->kind == TREE_ARRAY
                        ? element(u, place, index_number(u, (int64_t)s.steps[i]))
                        : member(u, place, (uint32_t)s.steps[i]);
        return place;
    }
    return NULL;
}

/* ---- Casts and offsets ---------------------------------------------------------------------- */

static TreeExpr *without_pointer_casts(TreeExpr *pointer) {
    while (pointer->op == TREE_CAST && pointer->operands[0]->type->kind == TREE_POINTER)
        pointer = pointer->operands[0];
    return pointer;
}

TreeExpr *plain_cast(Unit *u, TreeExpr *pointer, const TreeType *type) {
    pointer = without_pointer_casts(pointer);
    if (pointer->type == type)
        return pointer;
    if (pointer->op == TREE_NUMBER)
        return number(u, type, 0);
    return unary(u, TREE_CAST, type, pointer->op == TREE_CAST ? pointer->operands[0] : pointer);
}

TreeExpr *pointer_cast(Unit *u, TreeExpr *pointer, const TreeType *type) {
    pointer = without_pointer_casts(pointer);
    TreeExpr *place = NULL;
    if (pointer->type->target != type->target && type->target->size && pointer->op != TREE_NUMBER)
        place =
            find_place(u, pointer, 0,
                       (Wanted){.type = type->target, .avoids_unions = type->target->size == 1});
    /* A pointer to a struct may be null, and then has no member to take the address of. */
    if (place && (pointer->op == TREE_ADDRESS || pointer->op == TREE_OFFSET))
        pointer = address_of(u, place);
    else if (pointer->op == TREE_ADDRESS && pointer->type->target->kind == TREE_ARRAY &&
             pointer->type->target != type->target)
        pointer = decay(u, pointer->operands[0]);
    return plain_cast(u, pointer, type);
}

static TreeExpr *retarget(Unit *u, TreeExpr *pointer, const TreeType *target) {
    uint32_t qualifiers = without_pointer_casts(pointer)->type->qualifiers & TREE_CONST;
    return plain_cast(u, pointer,
                      pointer_to(u, target, target->kind == TREE_ARRAY ? 0 : qualifiers));
}

/* `pointer` has the right type already. */
static TreeExpr *moved(Unit *u, TreeExpr *pointer, TreeExpr *index) {
    complete(u, pointer->type->target);
    if (index->op == TREE_NUMBER && !index->bits)
        return pointer;
    return binary(u, TREE_OFFSET, pointer->type, pointer, narrowest(index));
}

TreeExpr *byte_offset(Unit *u, TreeExpr *pointer, int64_t offset) {
    if (!offset)
        return pointer;
    pointer = without_pointer_casts(pointer);
    const TreeType *target = pointer->type->target;
    bool is_scalar = target->kind != TREE_VOID && target->kind <= TREE_POINTER;
    if (is_scalar && pointer->op != TREE_ADDRESS && offset % (int64_t)target->size == 0)
        return moved(u, pointer, index_number(u, offset / (int64_t)target->size));
    return moved(u, retarget(u, pointer, u->char_type), index_number(u, offset));
}

TreeExpr *place_as(Unit *u, TreeExpr *place, const TreeType *type, uint32_t needs,
                   bool is_written) {
    uint32_t has = place->qualifiers | (is_in_variable(place) ? TREE_MAY_ALIAS : 0);
    if (type->align == 1)
        needs &= ~(uint32_t)TREE_UNALIGNED;
    if (type->may_alias || (type->kind == TREE_INTEGER && type->size == 1))
        needs &= ~(uint32_t)TREE_MAY_ALIAS;
    else if (place->type != type &&
             (type->kind != TREE_INTEGER || place->type->kind != TREE_INTEGER ||
              type->size != place->type->size))
        needs |= TREE_MAY_ALIAS;
    if (place->type == type && !(needs & ~has) && !(is_written && (has & TREE_CONST)))
        return place;
    uint32_t qualifiers =
        needs | (place->qualifiers & (is_written ? TREE_VOLATILE : PLAIN_QUALIFIERS));
    qualifiers |= needs & TREE_UNALIGNED ? TREE_MAY_ALIAS : 0;
    return dereference(
        u, plain_cast(u, address_of(u, place), tree_pointer(u->program, type, qualifiers)));
}

/* ---- getelementptr -------------------------------------------------------------------------- */

/* A pointer to the IR's `type`, for arithmetic. That may leave a row of an array or a member of a
 * struct, so only a whole array is looked into. */
static TreeExpr *stride_pointer(Unit *u, TreeExpr *pointer, LLVMTypeRef type) {
    for (TreeExpr *at = pointer;; at = at->operands[0]) {
        const TreeType *target = complete(u, at->type->target);
        bool is_whole = at->op == TREE_ADDRESS && at->operands[0]->op == TREE_SYMBOL;
        if (is_whole && target->kind == TREE_ARRAY && target->target->size == size_of(u, type) &&
            type_matches(u, target->target, type))
            return decay(u, at->operands[0]);
        if (target->size == size_of(u, type) && type_matches(u, target, type))
            return at;
        if (at == without_pointer_casts(at))
            return retarget(u, pointer, memory_type(u, type));
    }
}

static TreeExpr *first_index(Unit *u, TreeExpr *pointer, LLVMTypeRef type, TreeExpr *index,
                             bool is_decayed, bool is_subscript) {
    bool is_zero = index->op == TREE_NUMBER && !index->bits;
    if (is_zero && is_subscript && pointer->op != TREE_ADDRESS &&
        pointer->type->target->size == size_of(u, type) && size_of(u, type))
        return binary(u, TREE_OFFSET, pointer->type, pointer, index);
    if (is_zero || !size_of(u, type))
        return pointer;
    TreeExpr *base = stride_pointer(u, pointer, type);
    TreeExpr *first = base->op == TREE_ADDRESS ? base->operands[0] : base;
    if (first != base && first->op == TREE_INDEX && first->operands[1]->op == TREE_NUMBER &&
        !first->operands[1]->bits &&
        ((is_decayed && base == pointer) || first->operands[0]->op <= TREE_SYMBOL))
        return address_of(u, element(u, first->operands[0], index));
    return moved(u, base, index);
}

static TreeExpr *inner_index(Unit *u, TreeExpr *pointer, LLVMTypeRef outer, TreeExpr *index) {
    Wanted wanted = {.ir = outer};
    TreeExpr *place = find_place(u, pointer, 0, wanted);
    if (LLVMGetTypeKind(outer) == LLVMStructTypeKind) {
        uint64_t offset = element_offset(u, outer, (uint64_t)index->bits);
        if (!place && tree_is_record(memory_type(u, outer)))
            place = dereference(u, retarget(u, pointer, memory_type(u, outer)));
        pointer = place ? address_of(u, place) : pointer;
        wanted = (Wanted){.ir = element_type(outer, (uint64_t)index->bits), .trusts_pointer = true};
        place = place ? find_place(u, pointer, (int64_t)offset * 8, wanted) : NULL;
        return place ? address_of(u, place) : byte_offset(u, pointer, (int64_t)offset);
    }
    if (place && place->type->kind == TREE_ARRAY)
        return address_of(u, element(u, place, index));
    LLVMTypeRef inner = LLVMGetElementType(outer);
    if (LLVMGetTypeKind(outer) == LLVMArrayTypeKind && memory_type(u, outer) == u->va_list_type)
        return pointer;
    return size_of(u, inner) ? moved(u, stride_pointer(u, pointer, inner), index) : pointer;
}

/* &a[i + 1] for some bytes past &a[i], where the optimizer has split the two; or NULL. */
static TreeExpr *neighbouring_element(Unit *u, TreeExpr *pointer, int64_t bytes) {
    TreeExpr *step = pointer->op == TREE_ADDRESS ? pointer->operands[0] : pointer;
    int64_t size = (int64_t)pointer->type->target->size;
    if (step->op != (step == pointer ? TREE_OFFSET : TREE_INDEX) ||
        step->operands[1]->op == TREE_NUMBER || !size || bytes % size)
        return NULL;
    TreeExpr *index = binary(u, bytes < 0 ? TREE_SUBTRACT : TREE_ADD, u->long_type,
                             convert(u, step->operands[1], u->long_type),
                             number(u, u->long_type, (TreeBits)llabs(bytes / size)));
    return step == pointer ? moved(u, step->operands[0], index)
                           : address_of(u, element(u, step->operands[0], index));
}

TreeExpr *element_pointer(Unit *u, LLVMValueRef gep, TreeExpr **operands, bool is_raw) {
    LLVMTypeRef type = LLVMGetGEPSourceElementType(gep);
    int count = LLVMGetNumOperands(gep);
    TreeExpr *pointer = operands[0];
    if (count == 1)
        return pointer;
    __int128 bytes =
        operands[1]->op == TREE_NUMBER ? tree_value(operands[1]) * size_of(u, type) : 0;
    if (!is_raw && count == 2 && bytes && bytes == (int32_t)bytes) {
        TreeExpr *neighbour = neighbouring_element(u, pointer, (int64_t)bytes);
        if (neighbour)
            return neighbour;
        Wanted wanted = {.ir = size_of(u, type) > 1 ? type : NULL, .avoids_unions = true};
        TreeExpr *place = find_place(u, pointer, (int64_t)bytes * 8, wanted);
        if (place)
            return address_of(u, place);
        if (!wanted.ir)
            return byte_offset(u, pointer, (int64_t)bytes);
    }
    bool is_decayed = is_raw && text_starts_with(ir_name(LLVMGetOperand(gep, 0)), "arraydecay");
    pointer = first_index(u, pointer, type, operands[1], is_decayed, is_raw && count == 2);
    for (int i = 2; i < count; i++) {
        pointer = inner_index(u, pointer, type, operands[i]);
        type = element_type(
            type, LLVMGetTypeKind(type) == LLVMStructTypeKind ? (uint64_t)operands[i]->bits : 0);
    }
    return pointer;
}
