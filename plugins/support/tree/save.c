/* A tree as bytes and back. One walk does both, so the two directions cannot disagree. The bytes
 * end with their hash, which is what catches damage. */
#include "tree.h"

#include <string.h>

#define SIGNATURE "mtlc tree 1\n"

typedef struct {
    TreeProgram *program;
    Buffer *out; /* NULL when loading */
    const unsigned char *at, *end;
    bool failed;
    int depth;
    Map text_numbers;
    Strings texts;
} Codec;

static TreeBits pass_bits(Codec *c, TreeBits value) {
    if (c->out) {
        for (TreeBits rest = value;; rest >>= 7) {
            unsigned char byte = (unsigned char)((rest & 0x7f) | (rest > 0x7f) << 7);
            buffer_add(c->out, &byte, 1);
            if (rest <= 0x7f)
                return value;
        }
    }
    value = 0;
    for (int shift = 0; shift < 128 && c->at < c->end && !c->failed; shift += 7) {
        value |= (TreeBits)(*c->at & 0x7f) << shift;
        if (!(*c->at++ & 0x80))
            return value;
    }
    c->failed = true;
    return 0;
}

#define PASS(c, place) ((place) = (__typeof__(place))pass_bits(c, (TreeBits)(place)))

static size_t pass_below(Codec *c, size_t value, size_t limit) {
    PASS(c, value);
    c->failed |= value >= limit;
    return c->failed ? 0 : value;
}

/* How many of something follow, each of which takes a byte or more. */
static size_t pass_count(Codec *c, size_t count) {
    return pass_below(c, count, c->out ? SIZE_MAX : (size_t)(c->end - c->at));
}

static const char *pass_bytes(Codec *c, const char *bytes, size_t size) {
    size = pass_count(c, size);
    if (c->out) {
        buffer_add(c->out, bytes, size);
        return bytes;
    }
    c->at += size;
    return tree_text(c->program, (const char *)c->at - size, size);
}

/* A text that has been passed before is passed as its number. */
static void pass_text(Codec *c, const char **text) {
    const void *key = *text ? map_key_of(hash_bytes(0, *text, strlen(*text))) : NULL;
    size_t number = key ? map_get(&c->text_numbers, key) : 0;
    if (key && (number == MAP_ABSENT || !text_equals(c->texts.items[number], *text)))
        number = c->texts.count;
    number = pass_below(c, number, c->texts.count + 1);
    if (number == c->texts.count) {
        const char *fresh = pass_bytes(c, *text, *text ? strlen(*text) : 0);
        VEC_PUSH(c->texts, fresh);
        if (key)
            map_put(&c->text_numbers, key, number);
    }
    *text = c->texts.items[number];
}

static void pass_location(Codec *c, TreeLocation *location) {
    pass_text(c, &location->file);
    if (location->file) {
        PASS(c, location->line);
        PASS(c, location->column);
    }
}

static void pass_type(Codec *c, const TreeType **type) {
    size_t number = pass_below(c, *type ? (*type)->id + 1 : 0, c->program->types.count + 1);
    *type = number ? c->program->types.items[number - 1] : NULL;
}

static void pass_symbol(Codec *c, TreeSymbol **symbol) {
    size_t number = pass_below(c, *symbol ? (*symbol)->id + 1 : 0, c->program->symbols.count + 1);
    *symbol = number ? c->program->symbols.items[number - 1] : NULL;
}

static void pass_fields(Codec *c, TreeType *type) {
    type->field_count = (uint32_t)pass_count(c, type->field_count);
    if (!c->out)
        type->fields = tree_alloc(c->program, type->field_count, sizeof(TreeField));
    for (uint32_t i = 0; type->fields && i < type->field_count; i++) {
        TreeField *field = &type->fields[i];
        pass_text(c, &field->name);
        pass_type(c, &field->type);
        PASS(c, field->bit_offset);
        PASS(c, field->bit_width);
        PASS(c, field->qualifiers);
        c->failed |= !field->type;
    }
}

/* Only a record's fields can have types that are younger than itself, so those come afterwards. */
static void pass_types(Codec *c) {
    TreeProgram *program = c->program;
    size_t count = pass_count(c, program->types.count);
    for (size_t i = 0; i < count && !c->failed; i++) {
        TreeType shape = c->out ? *program->types.items[i] : (TreeType){0};
        shape.kind = (TreeTypeKind)pass_below(c, shape.kind, TREE_VA_LIST + 1);
        PASS(c, shape.size);
        PASS(c, shape.align);
        PASS(c, shape.bits);
        PASS(c, shape.is_signed);
        PASS(c, shape.qualifiers);
        PASS(c, shape.count);
        PASS(c, shape.is_variadic);
        PASS(c, shape.is_opaque);
        PASS(c, shape.is_packed);
        PASS(c, shape.is_complex);
        PASS(c, shape.may_alias);
        pass_type(c, &shape.target);
        pass_text(c, &shape.name);
        if (shape.kind == TREE_FUNCTION)
            pass_fields(c, &shape);
        c->failed |= shape.kind == TREE_ARRAY && !shape.target;
        if (c->out || c->failed)
            continue;
        shape.id = (uint32_t)i;
        if (shape.name)
            *tree_record(program, shape.kind, NULL) = shape;
        else
            c->failed = tree_type(program, shape)->id != i;
    }
    for (size_t i = 0; i < count && !c->failed; i++)
        if (program->types.items[i]->name)
            pass_fields(c, program->types.items[i]);
}

static void pass_expr(Codec *c, TreeExpr **place) {
    size_t op = pass_below(c, *place ? (*place)->op + 1 : 0, TREE_OP_COUNT + 1);
    c->failed |= c->depth > TREE_DEPTH_LIMIT;
    if (!op || c->failed)
        return;
    uint32_t count = (uint32_t)pass_count(c, *place ? (*place)->count : 0);
    if (!*place)
        *place = tree_expr(c->program, (TreeOp)(op - 1), NULL, count);
    TreeExpr *expr = *place;
    pass_type(c, &expr->type);
    PASS(c, expr->qualifiers);
    PASS(c, expr->field);
    pass_location(c, &expr->location);
    if (expr->op == TREE_NUMBER)
        PASS(c, expr->bits);
    else if (expr->op == TREE_SYMBOL)
        pass_symbol(c, &expr->symbol);
    else if (expr->op == TREE_STRING)
        expr->bytes = pass_bytes(c, expr->bytes, expr->type ? expr->type->count : 0);
    c->depth++;
    for (uint32_t i = 0; i < count; i++)
        pass_expr(c, &expr->operands[i]);
    c->depth--;
}

static void pass_statements(Codec *c, TreeStmt **place) {
    c->failed |= ++c->depth > TREE_DEPTH_LIMIT;
    for (size_t kind; (kind = pass_below(c, *place ? (*place)->kind + 1 : 0, TREE_STMT_COUNT + 1));
         place = &(*place)->next) {
        if (!*place)
            *place = tree_alloc(c->program, 1, sizeof(TreeStmt));
        TreeStmt *statement = *place;
        statement->kind = (TreeStmtKind)(kind - 1);
        pass_location(c, &statement->location);
        pass_expr(c, &statement->value);
        pass_statements(c, &statement->body);
        pass_statements(c, &statement->other);
        pass_statements(c, &statement->step);
        pass_symbol(c, &statement->symbol);
        pass_text(c, &statement->text);
        pass_text(c, &statement->origins);
    }
    c->depth--;
}

static void pass_definition(Codec *c, TreeSymbol *symbol) {
    PASS(c, symbol->storage);
    pass_text(c, &symbol->name);
    pass_text(c, &symbol->source_name);
    pass_text(c, &symbol->link_name);
    pass_text(c, &symbol->section);
    pass_type(c, &symbol->type);
    PASS(c, symbol->qualifiers);
    PASS(c, symbol->align);
    pass_location(c, &symbol->location);
    PASS(c, symbol->is_temporary);
    PASS(c, symbol->is_defined);
    PASS(c, symbol->is_static);
    PASS(c, symbol->is_weak);
    PASS(c, symbol->is_thread_local);
    PASS(c, symbol->never_returns);
    PASS(c, symbol->returns_twice);
    pass_expr(c, &symbol->value);
    size_t count =
        pass_count(c, symbol->parameters && symbol->type ? symbol->type->field_count : 0);
    if (!c->out)
        symbol->parameters = count ? tree_alloc(c->program, count, sizeof(TreeSymbol *)) : NULL;
    for (size_t i = 0; symbol->parameters && i < count; i++)
        pass_symbol(c, &symbol->parameters[i]);
    pass_statements(c, &symbol->body);
}

static void pass_program(Codec *c) {
    TreeProgram *program = c->program;
    VEC_PUSH(c->texts, NULL);
    pass_types(c);
    size_t count = pass_count(c, program->symbols.count);
    while (program->symbols.count < count)
        tree_symbol(program, TREE_GLOBAL, NULL);
    for (size_t i = 0; i < count; i++)
        pass_definition(c, program->symbols.items[i]);

    count = pass_count(c, program->globals.count);
    for (size_t i = 0; i < count; i++) {
        if (!c->out)
            VEC_PUSH(program->globals, NULL);
        pass_symbol(c, &program->globals.items[i]);
    }
    count = pass_count(c, program->notes.count);
    for (size_t i = 0; i < count; i++) {
        if (!c->out)
            VEC_PUSH(program->notes, NULL);
        pass_text(c, &program->notes.items[i]);
    }
    free(c->text_numbers.slots);
    free(c->texts.items);
}

void tree_save(const TreeProgram *program, Buffer *bytes) {
    size_t start = bytes->size;
    buffer_add(bytes, SIGNATURE, strlen(SIGNATURE));
    /* Saving stores back only the values that it finds. */
    pass_program(&(Codec){.program = (TreeProgram *)program, .out = bytes});
    uint64_t hash = hash_bytes(0, bytes->data + start, bytes->size - start);
    buffer_add(bytes, &hash, sizeof hash);
}

TreeProgram *tree_load(MtlcBytes bytes) {
    uint64_t hash;
    if (bytes.size < strlen(SIGNATURE) + sizeof hash ||
        memcmp(bytes.data, SIGNATURE, strlen(SIGNATURE)) != 0)
        return NULL;
    memcpy(&hash, bytes.data + bytes.size - sizeof hash, sizeof hash);
    if (hash != hash_bytes(0, bytes.data, bytes.size - sizeof hash))
        return NULL;
    const unsigned char *start = (const unsigned char *)bytes.data;
    Codec codec = {
        .program = tree_create(), .at = start + strlen(SIGNATURE), .end = start + bytes.size};
    pass_program(&codec);
    if (!codec.failed)
        return codec.program;
    tree_destroy(codec.program);
    return NULL;
}
