/* Reading attributes, keywords and locations. What they mean is for the lowering to say. */
#include "reader.h"

static Item *new_item(Reader *reader, ItemKind kind) {
    Item *item = cir_scratch(reader->cir, 1, sizeof(*item));
    item->kind = kind;
    item->at = reader->at;
    return item;
}

static char closer_of(char opener) {
    switch (opener) {
    case '(':
        return ')';
    case '[':
        return ']';
    case '{':
        return '}';
    case '<':
        return '>';
    default:
        return '\0';
    }
}

/* From an opening bracket to its partner. Returns the new end of the list. */
static Item **read_children(Reader *reader, Item **link) {
    char closer = closer_of(*reader->at++);
    descend(reader);
    for (char c; (c = peek(reader)) != closer;) {
        if (c == ',' || c == ':' || c == '|') {
            reader->at++;
            continue;
        }
        if (!c || c == ')' || c == ']' || c == '}' || c == '>')
            expect(reader, closer);
        *link = read_item(reader);
        link = &(*link)->next;
    }
    reader->at++;
    reader->depth--;
    return link;
}

static void read_type_suffix(Reader *reader, Item *item) {
    const char *colon = skip_space(reader->at);
    if (*colon == ':' && starts_type(skip_space(colon + 1))) {
        reader->at = colon + 1;
        item->type = read_type(reader);
    }
}

/* After `name`: (= ITEM)? */
static bool read_assigned(Reader *reader, Item *item) {
    const char *sign = skip_space(reader->at);
    if (*sign != '=')
        return false;
    reader->at = sign + 1;
    descend(reader);
    item->kind = ITEM_WORD;
    item->first = read_item(reader);
    read_type_suffix(reader, item->first);
    reader->depth--;
    return true;
}

static Item *read_word(Reader *reader) {
    Item *item = new_item(reader, ITEM_WORD), **link = &item->first;
    item->name = read_name(reader);
    while (closer_of(*reader->at) && *reader->at != '{')
        link = read_children(reader, link);
    if (!item->first)
        read_assigned(reader, item);
    return item;
}

static Item *copy_item(Reader *reader, const Item *model, const char *at) {
    Item *item = new_item(reader, model->kind);
    *item = *model;
    item->next = NULL;
    if (item->kind != ITEM_NUMBER)
        item->at = at;
    return item;
}

static Item *read_attribute(Reader *reader) {
    const char *at = reader->at;
    Name *name = read_name(reader);
    if (name->meaning && !starts_location_alias(at))
        return copy_item(reader, name->meaning, at);
    if (!memchr(name->text, '.', name->length) && *reader->at != '<')
        cir_fail(reader->cir, at, "unknown attribute '%s'", name->text);
    Item *item = new_item(reader, ITEM_ATTRIBUTE);
    item->at = at;
    item->name = name;
    /* The triple implies the data layout, which is in a syntax of its own. */
    if (*reader->at == '<' && text_starts_with(name->text, "#dlti."))
        skip_brackets(reader);
    else if (*reader->at == '<')
        read_children(reader, &item->first);
    read_type_suffix(reader, item);
    return item;
}

/* A few dictionaries, repeated on every call and function, are a third of a C++ dump. */
static Item *read_dictionary(Reader *reader) {
    enum { LONGEST_REMEMBERED = 400 };
    const char *at = reader->at;
    size_t left = (size_t)(reader->cir->end - at);
    const char *end = memchr(at, '}', left < LONGEST_REMEMBERED ? left : LONGEST_REMEMBERED);
    Name *text = end ? cir_name(reader->cir, at, (size_t)(end + 1 - at)) : NULL;
    if (text && text->meaning) {
        reader->at = end + 1;
        return copy_item(reader, text->meaning, at);
    }
    /* It outlives the body, since what is remembered about it does. */
    bool is_in_body = reader->cir->is_in_body;
    reader->cir->is_in_body = false;
    Item *item = new_item(reader, ITEM_DICTIONARY);
    read_children(reader, &item->first);
    if (text && reader->at == end + 1)
        text->meaning = copy_item(reader, item, at);
    reader->cir->is_in_body = is_in_body;
    return item;
}

static Item *read_number(Reader *reader) {
    Item *item = new_item(reader, ITEM_NUMBER);
    const char *end = word_end(reader->at + 1);
    if ((*end == '+' || *end == '-') && (end[-1] | 0x20) == 'e')
        end = word_end(end + 1);
    item->length = (uint32_t)(end - reader->at);
    reader->at = end;
    return item;
}

Item *read_item(Reader *reader) {
    char c = peek(reader);
    Item *item;
    if (starts_type(reader->at)) {
        item = new_item(reader, ITEM_TYPE);
        item->type = read_type(reader);
    } else if (is_word_start(c)) {
        item = read_word(reader);
    } else if (is_digit(c) || (c == '-' && is_digit(reader->at[1]))) {
        item = read_number(reader);
    } else if (c == '#') {
        item = read_attribute(reader);
    } else if (c == '{') {
        item = read_dictionary(reader);
    } else if (closer_of(c)) {
        item = new_item(reader, ITEM_LIST);
        read_children(reader, &item->first);
    } else if (c == '"') {
        item = new_item(reader, ITEM_STRING);
        item->name = read_string(reader);
        read_assigned(reader, item);
    } else if (c == '@') {
        item = new_item(reader, ITEM_SYMBOL);
        reader->at++;
        if (*reader->at != '"' && !is_word_start(*reader->at))
            expected(reader, "a symbol's name");
        item->name = *reader->at == '"' ? read_string(reader) : read_name(reader);
    } else if (c == '%' && reader->cir->is_in_body) {
        item = new_item(reader, ITEM_VALUE);
        item->value = read_operand(reader);
    } else if (c == '^' && reader->cir->is_in_body) {
        item = new_item(reader, ITEM_BLOCK);
        item->block = read_successor(reader);
        if (*reader->at == '(')
            read_children(reader, &item->first);
    } else {
        expected(reader, "an operand, a type or an attribute");
    }
    return item;
}

/* Printers number their locations, and most of a file's names would be these. */
static Location *numbered_location(Reader *reader) {
    enum { PAGE = 256 };
    const char *at = reader->at + strlen("#loc");
    size_t number = 0, limit = (size_t)(reader->cir->end - reader->cir->text) / 8;
    if (*at == '0')
        return NULL;
    for (; is_digit(*at) && number < limit; at++)
        number = 10 * number + (size_t)(*at - '0');
    if (number >= limit || word_characters[(unsigned char)*at] || *at == '-')
        return NULL;
    while (reader->location_pages.count <= number / PAGE)
        CIR_PUSH(reader->cir, reader->location_pages, NULL);
    Location **page = &reader->location_pages.items[number / PAGE];
    if (!*page)
        *page = cir_alloc(reader->cir, PAGE, sizeof(**page));
    reader->at = at;
    return &(*page)[number % PAGE];
}

Location *read_location_alias(Reader *reader) {
    if (!starts_location_alias(reader->at))
        expected(reader, "a name that starts with '#loc'");
    Location *location = numbered_location(reader);
    if (location)
        return location;
    Name *name = read_name(reader);
    if (!name->meaning)
        name->meaning = cir_alloc(reader->cir, 1, sizeof(Location));
    return name->meaning;
}

/* "FILE":LINE:COLUMN (to LINE?:COLUMN)? | "NAME" (LOCATION)? */
static void read_file_location(Reader *reader, Location *location) {
    Cir *cir = reader->cir;
    const Name *file = read_string(reader);
    if (peek(reader) == '(')
        read_location(reader, location);
    if (!accept(reader, ':'))
        return;
    if (!cir->files.count || cir->files.items[cir->files.count - 1] != file)
        CIR_PUSH(cir, cir->files, file);
    location->file = file;
    location->line = (uint32_t)read_count(reader, UINT32_MAX);
    if (accept(reader, ':'))
        location->column = (uint32_t)read_count(reader, UINT32_MAX);
    if (accept_word(reader, "to"))
        reader->at += strspn(reader->at, " :0123456789");
}

/* Of several places, a line table can hold only the first. */
static void read_place(Reader *reader, Location *location) {
    Location others = {0};
    descend(reader);
    if (peek(reader) == '#') {
        location->same_as = read_location_alias(reader);
    } else if (peek(reader) == '"') {
        read_file_location(reader, location);
    } else if (accept_word(reader, "fused")) {
        if (peek(reader) == '<')
            skip_brackets(reader);
        expect(reader, '[');
        for (; !accept(reader, ']'); location = &others) {
            read_place(reader, location);
            accept(reader, ',');
        }
    } else if (accept_word(reader, "callsite")) {
        expect(reader, '(');
        read_place(reader, location);
        accept_word(reader, "at");
        read_place(reader, &others);
        expect(reader, ')');
    } else if (!accept_word(reader, "unknown")) {
        expected(reader, "a location");
    }
    reader->depth--;
}

void read_location(Reader *reader, Location *location) {
    expect(reader, '(');
    read_place(reader, location);
    expect(reader, ')');
}

const Location *read_optional_location(Reader *reader) {
    if (!accept_word(reader, "loc"))
        return NULL;
    Location location = {0};
    read_location(reader, &location);
    if (location.same_as)
        return location.same_as;
    return memcpy(cir_scratch(reader->cir, 1, sizeof(location)), &location, sizeof(location));
}
