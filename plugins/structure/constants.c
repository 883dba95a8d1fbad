/* Constants. The IR's type for an initialiser is whatever suited its bytes, so an initialiser is
 * flattened to bytes and addresses, and then read back as the variable's own type. */
#include "unit.h"

enum { DEEPEST_CONSTANT = 256 };

/* A run of bytes that are not all zero, or one address. */
typedef struct {
    uint64_t offset, size;
    const char *bytes;
    LLVMValueRef address;
    LLVMTypeKind kind; /* of its scalars */
} Piece;

typedef struct {
    Unit *unit;
    VEC(Piece) pieces; /* by rising offset */
    Pool pool;
    bool trial;
    /* Set bits and addresses that have been read, and those of them as another kind of scalar. */
    uint64_t consumed, misread;
} Image;

static TreeExpr *address_expr(Unit *u, LLVMValueRef constant) {
    LLVMOpcode opcode = LLVMGetConstOpcode(constant);
    const TreeType *type = value_type(u, LLVMTypeOf(constant));
    unsigned count = (unsigned)LLVMGetNumOperands(constant);
    TreeExpr **operands = tree_alloc(u->program, count, sizeof *operands);
    for (unsigned i = 0; i < count; i++)
        operands[i] = constant_expr(u, LLVMGetOperand(constant, i));
    if (opcode == LLVMGetElementPtr && type->kind == TREE_POINTER)
        return element_pointer(u, constant, operands, false);
    if (opcode == LLVMIntToPtr || opcode == LLVMPtrToInt || opcode == LLVMTrunc) {
        const TreeType *word = operands[0]->type->kind == TREE_POINTER || opcode == LLVMTrunc
                                   ? u->size_type
                                   : integer_type(u, operands[0]->type->bits, false);
        return convert(u, convert(u, convert(u, operands[0], word), u->size_type), type);
    }
    if (opcode == LLVMBitCast)
        return reinterpret(u, operands[0], type);
    if ((opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMXor) &&
        type->kind == TREE_INTEGER) {
        TreeOp op = opcode == LLVMAdd ? TREE_ADD : opcode == LLVMSub ? TREE_SUBTRACT : TREE_BIT_XOR;
        const TreeType *word = integer_type(u, type->bits > 64 ? 128 : 64, false);
        return convert(
            u, binary(u, op, word, convert(u, operands[0], word), convert(u, operands[1], word)),
            type);
    }
    return NULL;
}

TreeExpr *constant_expr(Unit *u, LLVMValueRef constant) {
    const TreeType *type = value_type(u, LLVMTypeOf(constant));
    TreeExpr *expr = NULL;
    if (u->failed || LLVMIsUndef(constant) || LLVMIsNull(constant)) {
        expr = zero(u, type);
    } else if (LLVMIsAFunction(constant) || LLVMIsAGlobalVariable(constant)) {
        TreeExpr *object = global_object(u, constant);
        expr = address_of(u, object->op == TREE_STRING ? element(u, object, zero(u, u->int_type))
                                                       : object);
    } else if (LLVMIsAConstantExpr(constant)) {
        if (++u->type_depth < DEEPEST_CONSTANT)
            expr = address_expr(u, constant);
        u->type_depth--;
    } else if (tree_is_record(type)) {
        expr = constant_as(u, constant, type, false);
    } else if (LLVMIsAConstantInt(constant) || LLVMIsAConstantFP(constant)) {
        expr = number(u, type, shim_constant_bits(constant));
    }
    if (expr)
        return expr;
    char *text = LLVMPrintValueToString(constant);
    refuse(u, "the constant '%.200s'", text);
    LLVMDisposeMessage(text);
    return zero(u, type);
}

/* ---- Flattening ----------------------------------------------------------------------------- */

static void flatten(Image *image, LLVMValueRef constant, uint64_t offset) {
    Unit *u = image->unit;
    LLVMTypeRef type = LLVMTypeOf(constant);
    if (LLVMIsUndef(constant) || LLVMIsNull(constant) || u->failed)
        return;
    Piece piece = {.offset = offset,
                   .size = LLVMStoreSizeOfType(u->layout, type),
                   .kind = LLVMGetTypeKind(type)};
    if (LLVMIsAConstantDataSequential(constant)) {
        size_t size;
        piece.bytes = LLVMGetRawDataValues(constant, &size);
        piece.kind = LLVMGetTypeKind(LLVMGetElementType(type));
    } else if (element_count(type)) {
        for (uint64_t i = 0; i < element_count(type); i++) {
            LLVMValueRef part = LLVMGetAggregateElement(constant, (unsigned)i);
            if (part)
                flatten(image, part, offset + element_offset(u, type, i));
            else
                refuse(u, "an initialiser that is computed");
        }
        return;
    } else if ((LLVMIsAConstantInt(constant) || LLVMIsAConstantFP(constant)) && piece.size <= 16) {
        TreeBits *bits = pool_alloc(&image->pool, 1, sizeof *bits);
        *bits = shim_constant_bits(constant);
        piece.bytes = (const char *)bits;
    } else {
        piece.address = constant;
    }
    VEC_PUSH(image->pieces, piece);
}

/* The first piece that ends after `offset`. */
static const Piece *piece_after(const Image *image, uint64_t offset) {
    size_t low = 0, high = image->pieces.count;
    while (low < high) {
        const Piece *middle = &image->pieces.items[(low + high) / 2];
        if (middle->offset + middle->size <= offset)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    }
    return low < image->pieces.count ? &image->pieces.items[low] : NULL;
}

static const Piece *next_piece(const Image *image, const Piece *piece) {
    return piece + 1 < image->pieces.items + image->pieces.count ? piece + 1 : NULL;
}

/* The set bits and the addresses in a range. With `bytes`, also copies the range there. */
static uint64_t weigh(const Image *image, uint64_t offset, uint64_t size, char *bytes) {
    uint64_t weight = 0;
    for (const Piece *piece = piece_after(image, offset); piece && piece->offset < offset + size;
         piece = next_piece(image, piece)) {
        weight += piece->address != NULL;
        uint64_t from = piece->offset > offset ? piece->offset : offset;
        for (uint64_t at = from;
             piece->bytes && at < piece->offset + piece->size && at < offset + size; at++) {
            weight += (uint64_t)__builtin_popcount((unsigned char)piece->bytes[at - piece->offset]);
            if (bytes)
                bytes[at - offset] = piece->bytes[at - piece->offset];
        }
    }
    return weight;
}

/* ---- Reading -------------------------------------------------------------------------------- */

/* What is not read is not counted as consumed, so a reader that cannot cope just reads nothing. */
static TreeExpr *read_object(Image *image, const TreeType *type, uint64_t offset);

static bool has_address(const TreeExpr *expr) {
    bool has = expr->op == TREE_ADDRESS;
    for (uint32_t i = 0; !has && i < expr->count; i++)
        has = has_address(expr->operands[i]);
    return has;
}

/* Whether C can compute it before the program starts: an address, plus or minus a number. */
static bool is_static_address(const TreeExpr *expr) {
    if (expr->type->size != 8)
        return false;
    if (expr->op == TREE_ADD || expr->op == TREE_SUBTRACT)
        return expr->operands[1]->op == TREE_NUMBER && is_static_address(expr->operands[0]);
    return expr->op == TREE_CAST ? is_static_address(expr->operands[0])
                                 : expr->op != TREE_BIT_XOR && expr->op != TREE_REINTERPRET;
}

static TreeExpr *read_scalar(Image *image, const TreeType *type, uint64_t bit_offset,
                             uint32_t width) {
    Unit *u = image->unit;
    uint64_t offset = bit_offset / 8;
    const Piece *piece = piece_after(image, offset);
    if (piece && piece->address && piece->offset == offset && !width && type->size == piece->size &&
        type->kind != TREE_FLOAT) {
        image->consumed++;
        image->misread += (type->kind == TREE_POINTER) != (piece->kind == LLVMPointerTypeKind);
        if (image->trial)
            return NULL;
        TreeExpr *address = convert(u, constant_expr(u, piece->address), type);
        if (LLVMIsAGlobalVariable(u->current) && has_address(address) &&
            !is_static_address(address))
            refuse(u, "an initialiser that computes with addresses");
        return address;
    }
    width = width ? width : type->kind == TREE_BOOL ? 1 : type->bits ? type->bits : 64;
    TreeBits words[2] = {0};
    unsigned shift = bit_offset % 8;
    weigh(image, offset, (shift + width + 7) / 8, (char *)words);
    TreeBits bits =
        (shift ? words[0] >> shift | words[1] << (128 - shift) : words[0]) & tree_mask(width);
    uint64_t weight = (uint64_t)__builtin_popcountll((uint64_t)bits) +
                      (uint64_t)__builtin_popcountll((uint64_t)(bits >> 64));
    image->consumed += weight;
    if (piece && weight &&
        (type->kind == TREE_POINTER ||
         (type->kind == TREE_FLOAT) == (piece->kind == LLVMIntegerTypeKind)))
        image->misread++;
    if (image->trial)
        return NULL;
    if (type->kind == TREE_POINTER)
        return convert(u, number(u, u->size_type, bits), type);
    return number(u, type,
                  type->is_signed && bits >> (width - 1) ? bits | ~tree_mask(width) : bits);
}

/* NULL unless the bytes look like text. */
static TreeExpr *read_text(Image *image, const TreeType *type, uint64_t offset) {
    const Piece *piece = piece_after(image, offset);
    if (type->target->kind != TREE_INTEGER || type->target->bits != 8 || image->trial || !piece ||
        piece->offset != offset || !piece->bytes || piece->size < 2 || piece->size > type->count ||
        piece->size < type->count / 64 ||
        weigh(image, offset + piece->size, type->count - piece->size, NULL))
        return NULL;
    uint64_t length = piece->size, odd = 0;
    while (length && !piece->bytes[length - 1])
        length--;
    for (uint64_t i = 0; i < length; i++)
        odd += (piece->bytes[i] < ' ' || piece->bytes[i] > '~') && piece->bytes[i] != '\n';
    if (odd * 4 > length)
        return NULL;
    char *bytes = tree_alloc(image->unit->program, type->count + 1, 1);
    image->consumed += weigh(image, offset, type->count, bytes);
    TreeExpr *text = tree_expr(image->unit->program, TREE_STRING, type, 0);
    text->bytes = bytes;
    return text;
}

static TreeExpr *read_union(Image *image, const TreeType *type, uint64_t offset) {
    uint64_t consumed = image->consumed, misread = image->misread, least = UINT64_MAX;
    uint64_t weight = weigh(image, offset, type->size, NULL);
    bool trial = image->trial;
    const TreeField *best = NULL;
    image->trial = true;
    for (const TreeField *field = type->fields; field < type->fields + type->field_count && least;
         field++) {
        image->consumed = image->misread = 0;
        if (field->bit_width)
            read_scalar(image, field->type, offset * 8, field->bit_width);
        else
            read_object(image, field->type, offset);
        /* Compilers need not zero what a smaller member leaves of a local. */
        uint64_t cost = image->misread * 2 + (field->type->size < type->size);
        if (field->name && image->consumed == weight && cost < least)
            best = field, least = cost;
    }
    image->trial = trial;
    image->consumed = consumed + (best && trial ? weight : 0);
    image->misread = misread + (best && trial ? least / 2 : 0);
    if (!best || trial)
        return trial ? NULL : zero(image->unit, type);
    TreeExpr *list =
        unary(image->unit, TREE_LIST, type,
              best->bit_width ? read_scalar(image, best->type, offset * 8, best->bit_width)
                              : read_object(image, best->type, offset));
    list->field = (uint32_t)(best - type->fields);
    return list;
}

/* Up to the last part that is not zero. */
static TreeExpr *read_parts(Image *image, const TreeType *type, uint64_t offset) {
    bool is_array = type->kind == TREE_ARRAY;
    VEC(TreeExpr *) parts = {0};
    size_t kept = 0;
    for (uint64_t i = 0; i < (is_array ? type->count : type->field_count); i++) {
        TreeField part =
            is_array ? (TreeField){.type = type->target, .bit_offset = i * type->target->size * 8}
                     : type->fields[i];
        const Piece *piece = piece_after(image, offset + part.bit_offset / 8);
        if (!piece || piece->offset >= offset + type->size)
            break;
        uint64_t before = image->consumed;
        TreeExpr *value =
            part.bit_width
                ? read_scalar(image, part.type, offset * 8 + part.bit_offset, part.bit_width)
                : read_object(image, part.type, offset + part.bit_offset / 8);
        if (!is_array && !part.name)
            image->consumed = before;
        if (!image->trial)
            VEC_PUSH(parts, value);
        kept = image->consumed > before ? parts.count : kept;
    }
    TreeExpr *list =
        image->trial ? NULL : tree_expr(image->unit->program, TREE_LIST, type, (uint32_t)kept);
    for (size_t i = 0; list && i < kept; i++)
        list->operands[i] = parts.items[i];
    free(parts.items);
    return list;
}

static TreeExpr *read_object(Image *image, const TreeType *type, uint64_t offset) {
    const Piece *piece = piece_after(image, offset);
    if (!piece || piece->offset >= offset + type->size || !type->size || type->kind == TREE_VA_LIST)
        return image->trial ? NULL : zero(image->unit, type);
    if (type->kind <= TREE_POINTER)
        return read_scalar(image, type, offset * 8, 0);
    if (type->kind == TREE_UNION)
        return read_union(image, type, offset);
    TreeExpr *text = type->kind == TREE_ARRAY ? read_text(image, type, offset) : NULL;
    return text ? text : read_parts(image, type, offset);
}

TreeExpr *constant_as(Unit *u, LLVMValueRef constant, const TreeType *type, bool trial) {
    Image image = {.unit = u, .trial = trial};
    flatten(&image, constant, 0);
    TreeExpr *value = read_object(&image, type, 0);
    bool is_whole = image.consumed == weigh(&image, 0, size_of(u, LLVMTypeOf(constant)), NULL);
    free(image.pieces.items);
    pool_destroy(&image.pool);
    return !is_whole ? NULL : trial ? zero(u, type) : value;
}
