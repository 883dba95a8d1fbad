/* Bit-fields. The IR loads a whole storage unit and then shifts and masks it. Where that picks out
 * exactly the bits of a field, the field is used; anything else stays arithmetic on the unit. */
#include "body.h"

/* The operand, if it nests and is `opcode` with a constant; its value goes in `*constant`. */
static const Op *with_constant(const Op *op, LLVMOpcode opcode, TreeBits *constant) {
    if (op->opcode != opcode || op->operands[1]->expr->op != TREE_NUMBER)
        return NULL;
    *constant = op->operands[1]->expr->bits;
    return op->operands[0];
}

static bool nests(const Op *op) {
    return op && op->is_nested;
}

/* The n in a mask of the low n bits, or 0. */
static uint32_t mask_width(TreeBits mask) {
    uint32_t width = 0;
    while (width < 128 && (mask >> width & 1))
        width++;
    return mask == tree_mask(width) ? width : 0;
}

static TreeExpr *find_field(Body *b, const Op *access, uint32_t offset, Wanted wanted) {
    const Op *address = access->operands[access->opcode == LLVMStore];
    wanted.trusts_pointer = true;
    TreeExpr *field = wanted.bit_width ? find_place(b->unit, address->expr, offset, wanted) : NULL;
    if (!field || LLVMGetOrdering(access->ir) != LLVMAtomicOrderingNotAtomic ||
        (LLVMGetVolatile(access->ir) && !(field->qualifiers & TREE_VOLATILE)) ||
        (access->opcode == LLVMStore && (field->qualifiers & TREE_CONST)))
        return NULL;
    return field;
}

static uint32_t width_of(LLVMValueRef value) {
    return kind_of(value) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(LLVMTypeOf(value)) : 0;
}

TreeExpr *build_bit_field_read(Body *b, Op *op) {
    uint32_t bits = width_of(op->ir);
    Wanted wanted = {.bit_width = bits,
                     .is_signed = op->opcode == LLVMAShr,
                     .takes_any_sign = op->opcode == LLVMLoad};
    TreeBits left = 0, right = 0, mask = 0;
    const Op *unit = op, *inner;
    if (op->opcode == LLVMAShr && nests(unit = with_constant(op, LLVMAShr, &right))) {
        if ((inner = with_constant(unit, LLVMShl, &left)))
            unit = inner;
    } else if (op->opcode == LLVMAnd && nests(unit = with_constant(op, LLVMAnd, &mask))) {
        if ((inner = with_constant(unit, LLVMLShr, &right)))
            unit = inner;
    } else if (op->opcode == LLVMLShr) {
        unit = with_constant(op, LLVMLShr, &right);
    }
    if (!unit || unit->opcode != LLVMLoad || (unit != op && !nests(unit) && !unit->is_free) ||
        right >= bits || left > right)
        return NULL;
    wanted.bit_width = op->opcode == LLVMAnd ? mask_width(mask) : bits - (uint32_t)right;
    TreeExpr *field = right + wanted.bit_width <= bits
                          ? find_field(b, unit, (uint32_t)(right - left), wanted)
                          : NULL;
    return field ? convert(b->unit, field, integer_type(b->unit, bits, field->type->is_signed))
                 : NULL;
}

/* Assigns `value`, of which only the field's bits count. */
static TreeExpr *assign_field(Unit *u, TreeExpr *field, TreeExpr *value) {
    uint32_t width = field_of(field)->bit_width;
    while (value->op == TREE_CAST && value->type->bits >= width &&
           value->type->kind == TREE_INTEGER && value->operands[0]->type->kind <= TREE_INTEGER)
        value = value->operands[0];
    if (value->op == TREE_NUMBER) {
        TreeBits bits = value->bits & tree_mask(width);
        value =
            number(u, field->type,
                   field->type->is_signed && bits >> (width - 1) ? bits | ~tree_mask(width) : bits);
    }
    if (field->type == u->bool_type && value->type != u->bool_type)
        value = binary(u, TREE_BIT_AND, u->int_type, convert(u, value, u->int_type),
                       number(u, u->int_type, 1));
    return assign(u, field, value);
}

/* store (load & ~(mask << offset)) | (value & mask) << offset */
TreeExpr *build_bit_field_write(Body *b, Op *store) {
    uint32_t bits = width_of(LLVMGetOperand(store->ir, 0));
    const Op *merged = store->operands[0], *cleared = merged, *value = NULL;
    if (merged->opcode == LLVMOr && nests(merged)) {
        cleared = merged->operands[0];
        value = merged->operands[1];
    }
    TreeBits kept = 0, shift = 0, mask = 0;
    const Op *load = nests(cleared) ? with_constant(cleared, LLVMAnd, &kept) : NULL;
    if (!nests(load) || load->opcode != LLVMLoad || store->uses ||
        (load->operands[0] != store->operands[1] &&
         !tree_equal(load->operands[0]->expr, store->operands[1]->expr)) ||
        tree_has_effects(store->operands[1]->expr) > (LLVMGetVolatile(store->ir) != 0))
        return NULL;
    TreeBits hole = ~kept & tree_mask(bits);
    uint32_t offset = 0;
    while (offset < bits && !(hole >> offset & 1))
        offset++;
    uint32_t width = hole ? mask_width(hole >> offset) : 0;
    TreeExpr *field =
        find_field(b, store, offset, (Wanted){.bit_width = width, .takes_any_sign = true});
    if (!field)
        return NULL;
    if (!value || value->expr->op == TREE_NUMBER) {
        TreeBits set = value ? value->expr->bits : 0;
        return set & kept ? NULL
                          : assign_field(
                                b->unit, field,
                                number(b->unit, integer_type(b->unit, bits, false), set >> offset));
    }
    if (offset &&
        (!nests(value) || !(value = with_constant(value, LLVMShl, &shift)) || shift != offset))
        return NULL;
    const Op *unmasked = with_constant(value, LLVMAnd, &mask);
    if (unmasked && mask == tree_mask(width))
        return assign_field(b->unit, field, nests(value) ? unmasked->expr : value->expr);
    bool is_truth = narrowest(value->expr)->type == b->unit->bool_type;
    return is_truth ? assign_field(b->unit, field, value->expr) : NULL;
}

TreeExpr *build_whole_bit_field_write(Body *b, Op *store) {
    Wanted wanted = {.bit_width = width_of(LLVMGetOperand(store->ir, 0)), .takes_any_sign = true};
    TreeExpr *field = wanted.bit_width > 1 ? find_field(b, store, 0, wanted) : NULL;
    if (!field)
        return NULL;
    TreeExpr *assignment = assign_field(b->unit, field, store->operands[0]->expr);
    return store->uses ? convert(b->unit, assignment,
                                 integer_type(b->unit, wanted.bit_width, field->type->is_signed))
                       : assignment;
}
