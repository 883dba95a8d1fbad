/* Making the nodes of a tree, and the questions that every reader asks of them. */
#include "tree.h"

#include <string.h>

enum { PIECE_SIZE = 1 << 16, NODE_ALIGNMENT = 16 };

TreeProgram *tree_create(void) {
    return mem_alloc(1, sizeof(TreeProgram));
}

void tree_destroy(TreeProgram *program) {
    if (!program)
        return;
    free(program->types.items);
    free(program->symbols.items);
    free(program->globals.items);
    free(program->notes.items);
    free(program->known_types.slots);
    pool_destroy(&program->pool);
    free(program);
}

void *tree_alloc(TreeProgram *program, size_t count, size_t size) {
    if (count > PIECE_SIZE / 4 / size)
        return pool_alloc(&program->pool, count, size);
    size_t needed = (count * size + NODE_ALIGNMENT - 1) / NODE_ALIGNMENT * NODE_ALIGNMENT;
    if (needed >= program->spare_size) {
        program->spare = pool_alloc(&program->pool, PIECE_SIZE, 1);
        program->spare_size = PIECE_SIZE;
    }
    void *memory = program->spare;
    program->spare += needed;
    program->spare_size -= needed;
    return memory;
}

const char *tree_text(TreeProgram *program, const char *text, size_t length) {
    char *copy = tree_alloc(program, length + 1, 1);
    return length ? memcpy(copy, text, length) : copy;
}

static TreeType *add_type(TreeProgram *program, TreeType shape) {
    TreeType *type = tree_alloc(program, 1, sizeof *type);
    *type = shape;
    type->id = (uint32_t)program->types.count;
    VEC_PUSH(program->types, type);
    return type;
}

static uint64_t hash_shape(const TreeType *shape) {
    uint64_t words[] = {shape->kind | (uint64_t)shape->bits << 8 |
                            (uint64_t)shape->is_signed << 24 | (uint64_t)shape->is_variadic << 25 |
                            (uint64_t)shape->qualifiers << 32,
                        shape->target ? shape->target->id : 0, shape->count};
    uint64_t hash = hash_bytes(0, words, sizeof words);
    for (uint32_t i = 0; i < shape->field_count; i++)
        hash = hash_bytes(hash, &shape->fields[i].type->id, sizeof(uint32_t));
    return hash;
}

static bool same_shape(const TreeType *a, const TreeType *b) {
    bool same = a->kind == b->kind && a->bits == b->bits && a->is_signed == b->is_signed &&
                a->target == b->target && a->qualifiers == b->qualifiers && a->count == b->count &&
                a->is_variadic == b->is_variadic && a->field_count == b->field_count;
    for (uint32_t i = 0; same && i < a->field_count; i++)
        same = a->fields[i].type == b->fields[i].type;
    return same;
}

static void measure(TreeType *type) {
    type->align = 1;
    if (type->kind == TREE_BOOL) {
        type->size = 1;
    } else if (type->kind == TREE_INTEGER || type->kind == TREE_FLOAT) {
        type->size = type->align = type->bits == 80 ? 16 : type->bits / 8;
    } else if (type->kind == TREE_POINTER || type->kind == TREE_VA_LIST) {
        type->size = type->kind == TREE_POINTER ? 8 : 24;
        type->align = 8;
    } else if (type->kind == TREE_ARRAY) {
        type->size = type->target->size * type->count;
        type->align = type->target->align;
    }
}

const TreeType *tree_type(TreeProgram *program, TreeType shape) {
    uint64_t hash = hash_shape(&shape);
    for (size_t at; (at = map_get(&program->known_types, map_key_of(hash))) != MAP_ABSENT;
         hash += 2)
        if (same_shape(program->types.items[at], &shape))
            return program->types.items[at];

    TreeType *type = add_type(program, shape);
    type->fields = tree_alloc(program, shape.field_count, sizeof(TreeField));
    for (uint32_t i = 0; i < shape.field_count; i++)
        type->fields[i].type = shape.fields[i].type;
    measure(type);
    map_put(&program->known_types, map_key_of(hash), type->id);
    return type;
}

const TreeType *tree_integer(TreeProgram *program, uint32_t bits, bool is_signed) {
    return tree_type(program,
                     (TreeType){.kind = TREE_INTEGER, .bits = bits, .is_signed = is_signed});
}

const TreeType *tree_pointer(TreeProgram *program, const TreeType *target, uint32_t qualifiers) {
    return tree_type(program,
                     (TreeType){.kind = TREE_POINTER, .target = target, .qualifiers = qualifiers});
}

const TreeType *tree_array(TreeProgram *program, const TreeType *element, uint64_t count) {
    return tree_type(program, (TreeType){.kind = TREE_ARRAY, .target = element, .count = count});
}

TreeType *tree_record(TreeProgram *program, TreeTypeKind kind, const char *name) {
    return add_type(program, (TreeType){.kind = kind, .name = name, .align = 1, .is_opaque = true});
}

TreeSymbol *tree_symbol(TreeProgram *program, TreeStorage storage, const TreeType *type) {
    TreeSymbol *symbol = tree_alloc(program, 1, sizeof *symbol);
    *symbol =
        (TreeSymbol){.storage = storage, .id = (uint32_t)program->symbols.count, .type = type};
    VEC_PUSH(program->symbols, symbol);
    return symbol;
}

TreeExpr *tree_expr(TreeProgram *program, TreeOp op, const TreeType *type, uint32_t count) {
    TreeExpr *expr = tree_alloc(program, 1, sizeof *expr + count * sizeof(TreeExpr *));
    expr->op = op;
    expr->type = type;
    expr->count = count;
    expr->operands = (TreeExpr **)(expr + 1);
    return expr;
}

__int128 tree_value(const TreeExpr *number) {
    const TreeType *type = number->type;
    bool negative = type->is_signed && (number->bits >> (type->bits - 1) & 1);
    return (__int128)(negative ? number->bits | ~tree_mask(type->bits) : number->bits);
}

bool tree_equal(const TreeExpr *a, const TreeExpr *b) {
    if (a == b)
        return true;
    bool same = a->op == b->op && a->type == b->type && a->field == b->field &&
                a->count == b->count && a->bits == b->bits;
    for (uint32_t i = 0; same && i < a->count; i++)
        same = tree_equal(a->operands[i], b->operands[i]);
    return same;
}

bool tree_has_effects(const TreeExpr *expr) {
    bool has = expr->op >= TREE_ASSIGN || (expr->qualifiers & TREE_VOLATILE);
    for (uint32_t i = 0; !has && i < expr->count; i++)
        has = tree_has_effects(expr->operands[i]);
    return has;
}

const TreeSymbol *tree_callee(const TreeExpr *call) {
    const TreeExpr *callee = call->operands[0];
    return callee->type->kind == TREE_FUNCTION ? callee->symbol : NULL;
}

bool tree_is_remark(const char *link_name) {
    return text_starts_with(link_name, "__mtlc_") &&
           words_contain("assert check approximation", link_name + strlen("__mtlc_"));
}

const char *tree_string(const TreeExpr *pointer) {
    while (pointer->op == TREE_CAST || pointer->op == TREE_ADDRESS ||
           (pointer->op == TREE_INDEX && pointer->operands[1]->op == TREE_NUMBER &&
            pointer->operands[1]->bits == 0))
        pointer = pointer->operands[0];
    return pointer->op == TREE_STRING ? pointer->bytes : NULL;
}

TreeExpr *tree_without_casts(TreeExpr *expr) {
    while (expr->op == TREE_CAST)
        expr = expr->operands[0];
    return expr;
}
