/* Where the variables, components, elements and views that GIMPLE names lie in memory. */
#include "lower.h"

#include <ctype.h>

Place place_at(LLVMValueRef address, Node *type) {
    return (Place){address, type, type->size, .align = type->align ? type->align : 1};
}

LLVMValueRef place_alloca(Lower *lower, LLVMTypeRef type, const char *name) {
    return LLVMBuildAlloca(lower->entry_builder, type, name ? name : "");
}

Place place_temporary(Lower *lower, Node *type, int64_t size, const char *name) {
    if (size < 0)
        lower_refuse(lower, "a temporary whose size varies");
    Place place = place_at(place_alloca(lower, type_of_object(lower, type, size), name), type);
    if (place.align > LLVMGetAlignment(place.address))
        LLVMSetAlignment(place.address, place.align);
    place.size = size;
    return place;
}

static unsigned align_after(unsigned align, uint64_t offset) {
    uint64_t both = align | offset;
    return (unsigned)(both & -both);
}

static LLVMValueRef add_bytes(Lower *lower, LLVMValueRef address, LLVMValueRef count) {
    return LLVMIsNull(count) ? address
                             : LLVMBuildGEP2(lower->builder, lower->i8, address, &count, 1, "");
}

Place place_offset(Lower *lower, Place place, int64_t bits) {
    int64_t total = place.bit + bits, bytes = total >> 3;
    place.address = add_bytes(lower, place.address, constant_i64(lower, bytes));
    place.align = align_after(place.align, (uint64_t)bytes);
    place.bit = total & 7;
    return place;
}

bool place_is_bit_field(const Place *place) {
    return place->bit || (place->size > 0 && place->size % 8 != 0) ||
           (!type_is_aggregate(place->type) && place->size != place->type->size);
}

static bool is_declaration(const Node *node) {
    return node->kind == NODE_VAR_DECL || node->kind == NODE_PARM_DECL ||
           node->kind == NODE_RESULT_DECL;
}

bool node_is_place(const Node *node) {
    return is_declaration(node) ||
           (node->kind >= NODE_COMPONENT_REF && node->kind <= NODE_IMAGPART_EXPR);
}

/* To read an unset scalar is a bounded error in Ada, but would let LLVM drop the code around. */
static LLVMValueRef add_local(Lower *lower, Node *variable) {
    int64_t size = variable->size < 0 ? variable->type->size : variable->size;
    LLVMValueRef address = place_temporary(lower, variable->type, size, variable->name).address;
    if (variable->align > LLVMGetAlignment(address))
        LLVMSetAlignment(address, variable->align);
    if (variable->kind != NODE_VAR_DECL)
        return address;
    debug_variable(lower, variable, address, 0);
    if (lower->options.optimizing && !node_has(variable, IS_ARTIFICIAL | IS_VOLATILE) &&
        !type_is_aggregate(variable->type))
        LLVMBuildStore(lower->entry_builder, LLVMConstNull(LLVMGetAllocatedType(address)), address);
    return address;
}

static Place declared_place(Lower *lower, Node *variable) {
    LLVMValueRef address = variable->lowered;
    if (!address)
        address = variable->lowered = node_has(variable, IS_STATIC)
                                          ? symbol_address(lower, variable)
                                          : add_local(lower, variable);
    if (node_has(variable, IS_THREAD_LOCAL))
        address = value_intrinsic(lower, "llvm.threadlocal.address", lower->ptr, &address, 1);
    Place place = place_at(address, variable->type);
    if (type_is_aggregate(variable->type) && variable->size >= 0 &&
        (place.size < 0 || variable->size < place.size))
        place.size = variable->size;
    place.align = variable->align ? variable->align : 1;
    place.is_volatile = node_has(variable, IS_VOLATILE);
    return place;
}

/* GNAT calls an array's bounds LB0, UB0, LB1 and so on. The names of users' fields are lower case.
 */
static bool is_bound(const Node *field) {
    const char *name = field->name ? field->name : "";
    return (text_starts_with(name, "LB") || text_starts_with(name, "UB")) &&
           isdigit((unsigned char)name[2]);
}

static Place locate(Lower *lower, Node *node, bool in_bounds);

static Place component_place(Lower *lower, const Node *node, bool in_bounds) {
    Node *record = node->operands[0], *field = node->operands[1], *offset = node->operands[2];
    Place place = locate(lower, record, in_bounds);
    int index = place.bit || offset->kind != NODE_INTEGER_CST ? -1 : type_field_index(lower, field);
    if (index >= 0) {
        LLVMValueRef path[] = {LLVMConstNull(lower->i32), LLVMConstInt(lower->i32, index, false)};
        place.address = LLVMBuildGEPWithNoWrapFlags(
            lower->builder, type_in_memory(lower, field->operands[0]), place.address, path, 2,
            field->name ? field->name : "", in_bounds ? LLVMGEPFlagInBounds : 0);
    } else if (offset->kind == NODE_INTEGER_CST) {
        place = place_offset(lower, place, offset->value * 8 + node->value);
    } else {
        place.address = add_bytes(lower, place.address, value_as(lower, offset, lower->i64));
        place = place_offset(lower, place, node->value);
    }
    bool is_smaller = field->size >= 0 && (node->type->size < 0 || field->size < node->type->size);
    place.size = is_smaller ? field->size : node->type->size;
    /* This tells which way the bits of an aggregate are counted. */
    place.reversed = type_is_aggregate(node->type) && node_has(record->type, IS_REVERSED);
    place.tag = is_bound(field) ? lower->bounds_tag : place.tag;
    return place;
}

static Place element_place(Lower *lower, const Node *node, bool in_bounds) {
    Node *array = node->operands[0], *step = node->operands[3];
    in_bounds &= node->kind == NODE_ARRAY_REF;
    Place place = locate(lower, array, in_bounds);
    LLVMValueRef index = value_as(lower, node->operands[1], lower->i64);
    LLVMValueRef low = value_as(lower, node->operands[2], lower->i64);
    if (!LLVMIsNull(low))
        index = LLVMBuildSub(lower->builder, index, low, "");

    LLVMTypeRef whole = type_in_memory(lower, array->type);
    LLVMValueRef path[] = {constant_i64(lower, 0), index};
    if (step->kind == NODE_INTEGER_CST &&
        (uint64_t)step->value == type_bytes(lower, LLVMGetElementType(whole))) {
        bool open = LLVMGetArrayLength2(whole) == 0;
        place.address = LLVMBuildGEPWithNoWrapFlags(
            lower->builder, open ? LLVMGetElementType(whole) : whole, place.address, path + open,
            2 - open, "", in_bounds ? LLVMGEPFlagInBounds : 0);
    } else {
        LLVMValueRef bytes = value_as(lower, step, lower->i64);
        place.address =
            add_bytes(lower, place.address, LLVMBuildMul(lower->builder, index, bytes, ""));
    }
    place.size = node->type->size;
    place.reversed = type_is_aggregate(node->type) && node_has(array->type, IS_REVERSED);
    place.tag = lower->element_tag;
    return place;
}

/* A view of a variable or of a narrowed field ends where that does. */
static Place view_place(Lower *lower, const Node *node, bool in_bounds) {
    Place place = locate(lower, node->operands[0], in_bounds);
    bool narrowed = place.size >= 0 && place.size < place.type->size;
    bool limited =
        narrowed || !node_is_place(node->operands[0]) || is_declaration(node->operands[0]);
    if (node->type->size >= 0 && (!limited || place.size < 0 || node->type->size < place.size))
        place.size = node->type->size;
    place.reversed &= narrowed || place.bit;
    place.tag = NULL;
    return place;
}

static Place referenced_place(Lower *lower, Node *node, bool in_bounds) {
    Node **operands = node->operands;
    Place place;
    switch (node->kind) {
    case NODE_COMPONENT_REF:
        return component_place(lower, node, in_bounds);
    case NODE_ARRAY_REF:
    case NODE_ARRAY_RANGE_REF:
        return element_place(lower, node, in_bounds);
    case NODE_VIEW_CONVERT_EXPR:
        return view_place(lower, node, in_bounds);
    case NODE_BIT_FIELD_REF:
        place = place_offset(lower, locate(lower, operands[0], in_bounds), operands[2]->value);
        place.size = operands[1]->value;
        place.tag = NULL;
        return place;
    case NODE_REALPART_EXPR:
    case NODE_IMAGPART_EXPR:
        place = place_offset(lower, locate(lower, operands[0], in_bounds),
                             node->kind == NODE_IMAGPART_EXPR ? node->type->size : 0);
        place.size = node->type->size;
        return place;
    default:
        place = place_at(value_as(lower, operands[0], lower->ptr), node->type);
        if (node->kind == NODE_MEM_REF)
            place.address =
                add_bytes(lower, place.address, constant_i64(lower, operands[1]->value));
        return place;
    }
}

static Place locate(Lower *lower, Node *node, bool in_bounds) {
    if (is_declaration(node))
        return declared_place(lower, node);
    if (node_is_place(node)) {
        Place place = referenced_place(lower, node, in_bounds);
        place.type = node->type;
        place.align = node->align ? node->align : 1;
        place.is_volatile |= node_has(node, IS_VOLATILE);
        place.reversed |= node_has(node, IS_REVERSED);
        return place;
    }
    switch (node->kind) {
    case NODE_WITH_SIZE_EXPR:
        return locate(lower, node->operands[0], in_bounds);
    case NODE_CONST_DECL:
        return place_at(constant_address(lower, node->operands[0]), node->type);
    case NODE_STRING_CST:
    case NODE_CONSTRUCTOR:
    case NODE_INTEGER_CST:
    case NODE_REAL_CST:
        return place_at(constant_address(lower, node), node->type);
    default:
        return place_spill(lower, node);
    }
}

Place place_spill(Lower *lower, Node *scalar) {
    LLVMValueRef value = value_of(lower, scalar);
    Place place = place_temporary(lower, scalar->type, scalar->type->size, NULL);
    memory_store(lower, &place, value);
    return place;
}

Place place_of(Lower *lower, Node *node) {
    return locate(lower, node, true);
}

LLVMValueRef place_address(Lower *lower, Node *node) {
    if (node->kind == NODE_FUNCTION_DECL)
        return symbol_address(lower, node);
    /* Nothing can jump to a label's address, so any address in its subprogram will do. */
    if (node->kind == NODE_LABEL_DECL && lower->frame.function)
        return lower->frame.function;
    return locate(lower, node, false).address;
}
