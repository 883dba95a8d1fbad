/* Reading operations, blocks, regions and the file around them. */
#include "reader.h"

#define NAME_OF(cir, literal) cir_name(cir, literal, sizeof(literal) - 1)

/* Gives `name` a meaning until the current region ends. */
static void bind(Reader *reader, Name *name, void *meaning, void *afterwards) {
    CIR_PUSH(reader->cir, reader->shadowed, (Shadowed){name, afterwards});
    name->meaning = meaning;
}

static Value *define_value(Reader *reader, Name *name, const char *at) {
    Value *value = name->meaning ? name->meaning : cir_scratch(reader->cir, 1, sizeof(Value));
    if (value->is_defined)
        cir_fail(reader->cir, at, "'%s' is defined twice", name->text);
    value->is_defined = true;
    bind(reader, name, value, NULL);
    return value;
}

Value *read_operand(Reader *reader) {
    const char *at = reader->at;
    Name *name = read_name(reader);
    /* In flattened text, a block may come before the one that defines what it uses. */
    if (!name->meaning) {
        name->meaning = cir_scratch(reader->cir, 1, sizeof(Value));
        CIR_PUSH(reader->cir, reader->early_uses, (EarlyUse){name->meaning, at});
    }
    Value *value = name->meaning;
    if (*reader->at == '#') {
        reader->at++;
        uint64_t index = read_count(reader, 1);
        if (!value->definition || !(value = value->definition->results[index]))
            cir_fail(reader->cir, at, "'%s' has no such result", name->text);
    }
    if (!value->uses++)
        value->first_use = reader->op;
    CIR_PUSH(reader->cir, reader->operands, value);
    return value;
}

Block *read_successor(Reader *reader) {
    const char *at = reader->at;
    Name *name = read_name(reader);
    Block *block = name->meaning;
    if (!block || block->region != reader->region) {
        block = cir_scratch(reader->cir, 1, sizeof(*block));
        block->region = reader->region;
        bind(reader, name, block, name->meaning);
        block->first_mention = at;
    }
    return block;
}

/* %name: TYPE */
static Type *read_argument(Reader *reader) {
    const char *at = reader->at;
    Value *value = define_value(reader, read_name(reader), at);
    expect(reader, ':');
    value->type = read_type(reader);
    CIR_PUSH(reader->cir, reader->arguments, value);
    return value->type;
}

static void *copy_pointers(Reader *reader, void *const *stack, size_t from, size_t count) {
    void **copy = cir_scratch(reader->cir, count, sizeof(*copy));
    return count ? memcpy(copy, stack + from, count * sizeof(*copy)) : copy;
}

static void take_arguments(Reader *reader, Block *block) {
    block->argument_count = (uint32_t)reader->arguments.count;
    block->arguments =
        copy_pointers(reader, (void **)reader->arguments.items, 0, block->argument_count);
    reader->arguments.count = 0;
}

/* ^name (ARGUMENTS)? : */
static Block *read_block_header(Reader *reader) {
    const char *at = reader->at;
    Block *block = read_successor(reader);
    if (block->is_defined)
        cir_fail(reader->cir, at, "this block is defined twice");
    block->is_defined = true;
    if (accept(reader, '(')) {
        while (peek(reader) == '%') {
            read_argument(reader);
            read_optional_location(reader);
            accept(reader, ',');
        }
        expect(reader, ')');
    }
    expect(reader, ':');
    return block;
}

static void end_scope(Reader *reader, size_t scope) {
    while (reader->shadowed.count > scope) {
        Shadowed *entry = &reader->shadowed.items[--reader->shadowed.count];
        const Block *block = entry->name->text[0] == '^' ? entry->name->meaning : NULL;
        if (block && !block->is_defined)
            cir_fail(reader->cir, block->first_mention, "this region has no block '%s'",
                     entry->name->text);
        entry->name->meaning = entry->before;
    }
}

static Op *read_op(Reader *reader);

static void check_early_uses(Reader *reader) {
    for (size_t i = 0; i < reader->early_uses.count; i++) {
        const char *at = reader->early_uses.items[i].at;
        if (!reader->early_uses.items[i].value->is_defined)
            cir_fail(reader->cir, at, "'%.*s' is not defined", (int)(name_end(at) - at), at);
    }
    reader->early_uses.count = 0;
}

/* { OP* (BLOCK-HEADER OP*)* }, whose first block takes any arguments that were read since `scope`.
 */
static Region *read_region(Reader *reader, size_t scope) {
    Region *outer = reader->region, *region = cir_scratch(reader->cir, 1, sizeof(*region));
    region->begin = reader->at++;
    reader->region = region;
    descend(reader);
    Block *block = region->first = peek(reader) == '^' ? read_block_header(reader)
                                                       : cir_scratch(reader->cir, 1, sizeof(Block));
    take_arguments(reader, block);
    for (char c; (c = peek(reader)) != '}';) {
        if (!c)
            expect(reader, '}');
        if (c == '^') {
            block = block->next = read_block_header(reader);
            take_arguments(reader, block);
        } else {
            Op *op = read_op(reader);
            *(block->last ? &block->last->next : &block->first) = op;
            block->last = op;
        }
    }
    region->end = reader->at++;
    reader->depth--;
    reader->region = outer;
    end_scope(reader, scope);
    return region;
}

/* The end of the braces that open at `at`, or NULL if they do not close. */
static const char *closing_brace(const char *at) {
    for (size_t open = 0;; at++) {
        at += strcspn(at, "{}\"/");
        if (*at == '"') {
            while (*(at += 1 + strcspn(at + 1, "\"\\\n")) == '\\' && at[1])
                at++;
            if (*at != '"')
                return NULL;
        } else if (*at == '/') {
            at += at[1] == '/' ? strcspn(at, "\n\r") - 1 : 0;
        } else if (!*at || (open += *at == '{' ? 1 : -1) == 0) {
            return *at ? at : NULL;
        }
    }
}

/* Notes where a function's body is and what its parameters are called, for cir_read_body. */
static Region *skip_body(Reader *reader, size_t scope) {
    Region *region = cir_alloc(reader->cir, 1, sizeof(*region));
    region->begin = reader->at;
    if (!(region->end = closing_brace(reader->at))) {
        /* Reading it finds the mistake. */
        reader->cir->is_in_body = true;
        read_region(reader, scope);
        expected(reader, "'}'");
    }
    region->parameter_count = reader->shadowed.count - scope;
    region->parameters = cir_alloc(reader->cir, region->parameter_count, sizeof(Parameter));
    for (size_t i = 0; i < region->parameter_count; i++) {
        Name *name = reader->shadowed.items[scope + i].name;
        region->parameters[i] = (Parameter){name, ((const Value *)name->meaning)->type};
    }
    end_scope(reader, scope);
    reader->at = region->end + 1;
    return region;
}

const Region *cir_read_body(Cir *cir, const Op *function) {
    Reader *reader = cir->reader;
    const Region *skipped = item_of_kind(function->items, ITEM_REGION)->region;
    cir->is_in_body = true;
    reader->at = skipped->begin;
    reader->function = item_of_kind(function->items, ITEM_SYMBOL)->name;
    for (size_t i = 0; i < skipped->parameter_count; i++) {
        Value *value = define_value(reader, skipped->parameters[i].name, function->at);
        value->type = skipped->parameters[i].type;
        CIR_PUSH(cir, reader->arguments, value);
    }
    const Region *region = read_region(reader, 0);
    check_early_uses(reader);
    return region;
}

/* At a '{'. Printers put no space inside a dictionary's braces, but people may. */
static bool starts_region(const char *brace) {
    const char *at = skip_space(brace + 1);
    if (*at == '"')
        return at != brace + 1 && at[1 + strcspn(at + 1, "\"")] == '"' &&
               at[2 + strcspn(at + 1, "\"")] == '(';
    if (!is_word_start(*at))
        return true;
    const char *end = word_end(at);
    char after = *skip_space(end);
    if (after == '}')
        return at != brace + 1 && memchr(at, '.', (size_t)(end - at));
    return after != '=' && (after != ',' || is_word(at, "cir.throw"));
}

/* Whether the token at `at`, outside all brackets, starts the next statement. */
static bool starts_statement(const char *at, bool starts_line) {
    switch (*at) {
    case '}':
    case '\0':
        return true;
    case '%':
        return starts_line || *skip_space(name_end(at)) == '=';
    case '^':
    case '!':
    case '#':
    case '"':
        return starts_line;
    default:
        return starts_with(at, "cir.") ||
               (starts_line && is_word_start(*at) &&
                (is_word(at, "module") || memchr(at, '.', (size_t)(word_end(at) - at))));
    }
}

/* The operation whose items are being read. */
typedef struct {
    Op *op;
    Item **link, *last;
    size_t type_base, scope;
    unsigned open_parentheses;
    bool has_arguments; /* that wait for a region; they were bound after `scope` */
    bool follows_type;
    bool is_unfinished; /* the last token was punctuation that promises more */
} Statement;

static void add_item(Statement *statement, Item *item) {
    *statement->link = statement->last = item;
    statement->link = &item->next;
}

static void read_braces(Reader *reader, Statement *statement, bool follows_type) {
    if (follows_type && statement->open_parentheses) {
        add_item(statement, read_item(reader));
        statement->last->owner = (uint32_t)(reader->types.count - statement->type_base);
    } else if (starts_region(reader->at)) {
        Item *item = cir_scratch(reader->cir, 1, sizeof(*item));
        *item = (Item){.kind = ITEM_REGION, .at = reader->at};
        item->region = (reader->region ? read_region : skip_body)(
            reader, statement->has_arguments ? statement->scope : reader->shadowed.count);
        statement->has_arguments = false;
        add_item(statement, item);
    } else {
        add_item(statement, read_item(reader));
    }
}

/* Words that print their value after a space. Returns false for others. */
static bool read_prefixed(Reader *reader, Statement *statement) {
    if (accept_word(reader, "attributes")) {
        if (peek(reader) != '{')
            expected(reader, "'{'");
        add_item(statement, read_item(reader));
        return true;
    }
    /* These are hints, and dropped. */
    if (accept_word(reader, "loop_id") || accept_word(reader, "loop_hints")) {
        read_item(reader);
        return true;
    }
    return false;
}

static bool has_region_arguments(const Reader *reader, const Op *op) {
    return op->name == reader->func_op || op->name == reader->try_op;
}

/* Returns false for anything but punctuation. */
static bool read_punctuation(Reader *reader, Statement *statement) {
    const char *at = reader->at;
    if (at[0] == '-' && at[1] == '>') {
        statement->op->input_type_count = (uint32_t)(reader->types.count - statement->type_base);
        reader->at++;
    } else if (*at == '(') {
        statement->open_parentheses++;
    } else if (*at == ')' && statement->open_parentheses) {
        statement->open_parentheses--;
    } else if (*at != ',' && *at != ':' && *at != '=' && *at != '|') {
        return false;
    }
    statement->is_unfinished = *reader->at++ != ')';
    return true;
}

static void read_part(Reader *reader, Statement *statement) {
    bool follows_type = statement->follows_type;
    statement->follows_type = statement->is_unfinished = false;
    char c = *reader->at;
    if (read_punctuation(reader, statement))
        return;
    if (c == '%' && !(statement->open_parentheses && has_region_arguments(reader, statement->op))) {
        read_operand(reader);
    } else if (c == '%' || starts_type(reader->at)) {
        if (c == '%' && !statement->has_arguments) {
            statement->has_arguments = true;
            statement->scope = reader->shadowed.count;
        }
        Type *type = c == '%' ? read_argument(reader) : read_type(reader);
        CIR_PUSH(reader->cir, reader->types, type);
        statement->follows_type = true;
    } else if (c == 'l' && is_word(reader->at, "loc")) {
        statement->op->location = read_optional_location(reader);
    } else if (c == '{') {
        read_braces(reader, statement, follows_type);
    } else if (c == '.' && accept_word(reader, "...")) {
        Item *item = cir_scratch(reader->cir, 1, sizeof(*item));
        *item = (Item){.at = reader->at - 3, .name = NAME_OF(reader->cir, "...")};
        add_item(statement, item);
    } else if (!read_prefixed(reader, statement)) {
        add_item(statement, read_item(reader));
    }
}

/* Everything after the name. */
static void read_op_parts(Reader *reader, Op *op) {
    Statement statement = {.op = op, .link = &op->items, .type_base = reader->types.count};
    size_t operand_base = reader->operands.count;
    Op *outer = reader->op;
    reader->op = op;
    op->input_type_count = UINT32_MAX;
    for (;;) {
        const char *before = reader->at, *at = skip_space(before);
        if (statement.open_parentheses) {
            if (!*at || *at == '}')
                expect(reader, ')');
        } else if (starts_statement(at, !statement.is_unfinished && at - before > 0 &&
                                            memchr(before, '\n', (size_t)(at - before)))) {
            break;
        }
        reader->at = at;
        read_part(reader, &statement);
    }
    if (statement.is_unfinished)
        expected(reader, "the rest of the operation");
    if (statement.has_arguments)
        end_scope(reader, statement.scope);
    reader->op = outer;
    reader->arguments.count = 0;

    op->operand_count = (uint32_t)(reader->operands.count - operand_base);
    op->operands =
        copy_pointers(reader, (void **)reader->operands.items, operand_base, op->operand_count);
    reader->operands.count = operand_base;
    op->type_count = (uint32_t)(reader->types.count - statement.type_base);
    op->types =
        copy_pointers(reader, (void **)reader->types.items, statement.type_base, op->type_count);
    reader->types.count = statement.type_base;
    if (op->input_type_count > op->type_count)
        op->input_type_count = op->type_count;
}

static void note_label(Reader *reader, Op *op) {
    if (!op->items || op->items->kind != ITEM_STRING)
        return;
    Label *label = cir_label(reader->cir, reader->function, op->items->name);
    if (label->at && label->at != op->at)
        cir_fail(reader->cir, op->at, "the label '%s' is defined twice", op->items->name->text);
    label->at = op->at;
}

/* (%a (:2 | , %b)? =)? NAME PARTS */
static Op *read_op(Reader *reader) {
    Cir *cir = reader->cir;
    const char *start = reader->at;
    Op *op = cir_scratch(cir, 1, sizeof(*op));
    Name *names[2] = {0};
    bool is_pair = false;
    if (*start == '%') {
        names[0] = read_name(reader);
        if (accept(reader, ':'))
            is_pair = read_count(reader, 2) == 2;
        else if (accept(reader, ',') && peek(reader) == '%')
            names[1] = read_name(reader);
        expect(reader, '=');
    }
    if (peek(reader) == '"')
        cir_fail(cir, reader->at,
                 "this is MLIR's generic form; print the module without --mlir-print-op-generic");
    if (!is_word_start(*reader->at))
        expected(reader, "an operation");
    op->at = reader->at;
    op->name = read_name(reader);
    if (!op->name->meaning)
        cir_fail(cir, op->at, "unknown operation '%s'", op->name->text);
    read_op_parts(reader, op);

    for (size_t i = 0; i < COUNT_OF(names) && (names[i] || is_pair); i++) {
        op->results[i] =
            names[i] ? define_value(reader, names[i], start) : cir_scratch(cir, 1, sizeof(Value));
        op->results[i]->definition = op;
    }
    if (op->name == reader->label_op)
        note_label(reader, op);
    return op;
}

/* !name = TYPE | #name = ATTRIBUTE | #locN = loc(...) */
static void read_alias(Reader *reader) {
    const char *at = reader->at;
    if (starts_location_alias(at)) {
        Location *location = read_location_alias(reader);
        expect(reader, '=');
        if (!accept_word(reader, "loc"))
            expected(reader, "a location");
        read_location(reader, location);
        return;
    }
    Name *name = read_name(reader);
    expect(reader, '=');
    if (name->meaning || memchr(name->text, '.', name->length))
        cir_fail(reader->cir, at, "'%s' is defined already", name->text);
    name->meaning = *at == '!' ? (void *)read_type(reader) : (void *)read_item(reader);
}

static Op **read_symbol(Reader *reader, Op **link) {
    if (*reader->at == '%')
        expected(reader, "a function or a global");
    *link = read_op(reader);
    check_early_uses(reader);
    return &(*link)->next;
}

/* module @NAME? (attributes {...})? { SYMBOL* } LOCATION? */
static Op **read_module(Reader *reader, Op **link) {
    Cir *cir = reader->cir;
    if (cir->module || cir->symbols)
        cir_fail(cir, reader->at, "a file holds one module, and nothing beside it");
    cir->module = cir_scratch(cir, 1, sizeof(Op));
    cir->module->at = reader->at;
    cir->module->name = read_name(reader);
    Statement statement = {.op = cir->module, .link = &cir->module->items};
    if (peek(reader) == '@')
        add_item(&statement, read_item(reader));
    read_prefixed(reader, &statement);
    expect(reader, '{');
    while (!accept(reader, '}')) {
        if (!*reader->at)
            expect(reader, '}');
        link = read_symbol(reader, link);
    }
    read_optional_location(reader);
    return link;
}

static void read_file(Reader *reader) {
    Cir *cir = reader->cir;
    reader->at = text_after_mark(cir->text);
    if (!reader->at)
        cir_fail(cir, cir->text, UTF16_REFUSAL);
    if (text_starts_with(cir->text, "ML\xefR"))
        cir_fail(cir, cir->text, "the file is MLIR bytecode; print it as text");
    Op **link = &cir->symbols;
    for (char c; (c = peek(reader));) {
        if (c == '!' || c == '#')
            read_alias(reader);
        else if (is_word(reader->at, "module") || is_word(reader->at, "builtin.module"))
            link = read_module(reader, link);
        else if (!cir->module)
            link = read_symbol(reader, link);
        else
            expected(reader, "nothing but aliases after the module");
    }
    if (reader->at != cir->end)
        cir_fail(cir, reader->at, "the file has a NUL byte; it must be UTF-8 text");
    if (!cir->module && !cir->symbols)
        expected(reader, "a module");
}

bool cir_read(Cir *cir) {
    if (setjmp(cir->on_failure))
        return false;
    cir->reader = cir_alloc(cir, 1, sizeof(Reader));
    *cir->reader = (Reader){.cir = cir,
                            .at = cir->text,
                            .func_op = NAME_OF(cir, "cir.func"),
                            .try_op = NAME_OF(cir, "cir.try"),
                            .label_op = NAME_OF(cir, "cir.label")};
    read_file(cir->reader);
    return true;
}
