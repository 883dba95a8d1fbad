/* Reading types, and making equal types one. */
#include "reader.h"

enum { INT_BITS_LIMIT = 1 << 16, VECTOR_LIMIT = 1 << 12 };
#define ARRAY_LIMIT ((uint64_t)1 << 48)

static uintptr_t type_traits(const Type *type) {
    return (uintptr_t)type->bits << 16 | (uintptr_t)type->kind << 8 | type->is_signed |
           type->is_bit_precise << 1 | type->is_bfloat << 2 | type->is_variadic << 3 |
           type->is_packed << 4 | type->is_padded << 5;
}

static Member *copy_members(Cir *cir, const Member *members, size_t count) {
    Member *copy = cir_alloc(cir, count, sizeof(*copy));
    return count ? memcpy(copy, members, count * sizeof(*copy)) : copy;
}

/* `model.members` is copied. */
static Type *intern(Cir *cir, Type model) {
    enum { HEAD = 4 };
    size_t members = model.members ? model.count : 0;
    uintptr_t small[HEAD + 16];
    uintptr_t *key =
        HEAD + members <= COUNT_OF(small) ? small : cir_alloc(cir, HEAD + members, sizeof(*key));
    key[0] = '!';
    key[1] = type_traits(&model);
    key[2] = (uintptr_t)model.element;
    key[3] = model.count;
    for (size_t i = 0; i < members; i++)
        key[HEAD + i] = (uintptr_t)model.members[i].type + model.members[i].role;
    Name *name = cir_name(cir, key, (HEAD + members) * sizeof(*key));
    if (!name->meaning) {
        model.members = copy_members(cir, model.members, members);
        name->meaning = memcpy(cir_alloc(cir, 1, sizeof(model)), &model, sizeof(model));
    }
    return name->meaning;
}

Type *type_int(Cir *cir, uint32_t bits, bool is_signed) {
    return intern(cir, (Type){.kind = TYPE_INT, .bits = bits, .is_signed = is_signed});
}

Type *type_record(Cir *cir, Name *name) {
    if (!name->record) {
        name->record = cir_alloc(cir, 1, sizeof(Type));
        *name->record = (Type){.kind = TYPE_STRUCT, .name = name, .is_incomplete = true};
    }
    return name->record;
}

Type *type_pointer(Cir *cir, Type *pointee) {
    if (!pointee->pointer) {
        pointee->pointer = cir_alloc(cir, 1, sizeof(Type));
        *pointee->pointer = (Type){.kind = TYPE_POINTER, .bits = 64, .element = pointee};
    }
    return pointee->pointer;
}

Type *type_array(Cir *cir, Type *element, uint64_t count) {
    return intern(cir, (Type){.kind = TYPE_ARRAY, .element = element, .count = count});
}

Type *type_function(Cir *cir, Type *result, Type *const *parameters, size_t count, bool variadic) {
    Member *members = cir_alloc(cir, count, sizeof(*members));
    for (size_t i = 0; i < count; i++)
        members[i].type = parameters[i];
    return intern(cir, (Type){.kind = TYPE_FUNCTION,
                              .element = result,
                              .members = members,
                              .count = count,
                              .is_variadic = variadic});
}

/* ptr<T> */
static Type *read_pointer(Reader *reader) {
    Type *pointee = read_type(reader);
    if (accept(reader, ','))
        cir_fail(reader->cir, skip_space(reader->at), "address spaces are not supported");
    return type_pointer(reader->cir, pointee);
}

/* int<s|u, BITS (, bitint)?> */
static Type *read_int(Reader *reader) {
    Type model = {.kind = TYPE_INT, .is_signed = accept_word(reader, "s")};
    if (!model.is_signed && !accept_word(reader, "u"))
        expected(reader, "'s' or 'u'");
    expect(reader, ',');
    model.bits = (uint32_t)read_count(reader, INT_BITS_LIMIT);
    if (!model.bits)
        cir_fail(reader->cir, reader->at - 1, "an integer has at least one bit");
    model.is_bit_precise = accept(reader, ',');
    if (model.is_bit_precise && !accept_word(reader, "bitint"))
        expected(reader, "'bitint'");
    return intern(reader->cir, model);
}

/* array<T x N> */
static Type *read_array(Reader *reader) {
    Type *element = read_type(reader);
    expect(reader, 'x');
    return type_array(reader->cir, element, read_count(reader, ARRAY_LIMIT));
}

/* vector<N x T> or vector<T x N> */
static Type *read_vector(Reader *reader) {
    Type model = {.kind = TYPE_VECTOR};
    const char *at = reader->at;
    if (peek(reader) == '[')
        cir_fail(reader->cir, at, "scalable vectors are not supported");
    if (is_digit(peek(reader))) {
        model.count = read_count(reader, VECTOR_LIMIT);
        expect(reader, 'x');
        model.element = read_type(reader);
    } else {
        model.element = read_type(reader);
        expect(reader, 'x');
        model.count = read_count(reader, VECTOR_LIMIT);
    }
    if (!model.count || !model.element->bits)
        cir_fail(reader->cir, at, "a vector holds one or more scalars");
    return intern(reader->cir, model);
}

/* complex<T> */
static Type *read_complex(Reader *reader) {
    const char *at = reader->at;
    Type *part = read_type(reader);
    if (part->kind != TYPE_INT && part->kind != TYPE_FLOAT)
        cir_fail(reader->cir, at, "the parts of a complex number are integers or floats");
    return intern(reader->cir, (Type){.kind = TYPE_COMPLEX, .element = part, .count = 2});
}

/* func<(T, ...) (-> R)?> */
static Type *read_function(Reader *reader) {
    Type model = {.kind = TYPE_FUNCTION, .element = reader->cir->void_type};
    size_t base = reader->members.count;
    expect(reader, '(');
    while (!accept(reader, ')')) {
        if (accept_word(reader, "...")) {
            model.is_variadic = true;
        } else {
            Type *parameter = read_type(reader);
            CIR_PUSH(reader->cir, reader->members, (Member){.type = parameter});
        }
        if (peek(reader) != ')')
            expect(reader, ',');
    }
    if (accept(reader, '-')) {
        expect(reader, '>');
        model.element = read_type(reader);
    }
    model.count = reader->members.count - base;
    model.members = model.count ? &reader->members.items[base] : NULL;
    reader->members.count = base;
    return intern(reader->cir, model);
}

/* { (TAG? T),* } */
static void read_members(Reader *reader, MemberRole untagged) {
    static const struct {
        const char *tag;
        MemberRole role;
    } tags[] = {{"data", MEMBER_DATA},
                {"bitfield", MEMBER_DATA},
                {"pad", MEMBER_PADDING},
                {"empty", MEMBER_EMPTY}};
    expect(reader, '{');
    while (!accept(reader, '}')) {
        Member member = {.role = untagged};
        for (size_t i = 0; i < COUNT_OF(tags) && peek(reader) != '!'; i++) {
            if (accept_word(reader, tags[i].tag)) {
                member.role = tags[i].role;
                reader->cir->has_tagged_members = true;
            }
        }
        member.type = read_type(reader);
        CIR_PUSH(reader->cir, reader->members, member);
        if (peek(reader) != '}')
            expect(reader, ',');
    }
}

/* A recursive record is printed in full within each type that it leads to. */
static void define_record(Reader *reader, Type *record, const Type *model, const char *at) {
    if (record->is_incomplete) {
        record->is_incomplete = false;
        record->kind = model->kind;
        record->is_packed = model->is_packed;
        record->is_padded = model->is_padded;
        record->count = model->count;
        record->members = copy_members(reader->cir, model->members, model->count);
    }
    bool same = type_traits(record) == type_traits(model) && record->count == model->count;
    for (size_t i = 0; same && i < model->count; i++)
        same = record->members[i].type == model->members[i].type;
    if (!same)
        cir_fail(reader->cir, at, "the record '%s' has two different definitions",
                 record->name->text);
}

/* class? NAME? packed? padded? (incomplete | MEMBERS (, padding = MEMBERS)?)? AST? */
static Type *read_record_of_kind(Reader *reader, TypeKind kind) {
    const char *at = reader->at;
    Type model = {.kind = kind}, *record = NULL;
    accept_word(reader, "class");
    if (peek(reader) == '"')
        record = type_record(reader->cir, read_string(reader));
    model.is_packed = accept_word(reader, "packed");
    model.is_padded = accept_word(reader, "padded");
    if (!record || (!accept_word(reader, "incomplete") && peek(reader) == '{')) {
        size_t base = reader->members.count;
        read_members(reader, MEMBER_UNTAGGED);
        if (kind == TYPE_UNION && model.is_padded && reader->members.count > base)
            reader->members.items[reader->members.count - 1].role = MEMBER_PADDING;
        if (accept(reader, ',')) {
            if (!accept_word(reader, "padding"))
                expected(reader, "'padding'");
            expect(reader, '=');
            read_members(reader, MEMBER_PADDING);
        }
        model.count = reader->members.count - base;
        model.members = model.count ? &reader->members.items[base] : NULL;
        reader->members.count = base;
        if (record)
            define_record(reader, record, &model, at);
        else
            record = intern(reader->cir, model);
    }
    accept_word(reader, "#cir.record.decl.ast");
    return record;
}

static Type *read_struct(Reader *reader) {
    return read_record_of_kind(reader, TYPE_STRUCT);
}

static Type *read_union(Reader *reader) {
    return read_record_of_kind(reader, TYPE_UNION);
}

/* record<struct|class|union ...> */
static Type *read_record(Reader *reader) {
    if (accept_word(reader, "union"))
        return read_union(reader);
    accept_word(reader, "struct");
    return read_struct(reader);
}

/* bitfield<(STORAGE,)? [DECLARATIONS]> is its storage, of which a zero-width field has none. */
static Type *read_bitfield(Reader *reader) {
    Type *storage = type_array(reader->cir, type_int(reader->cir, 8, false), 0);
    if (peek(reader) != '[') {
        storage = read_type(reader);
        expect(reader, ',');
    }
    if (peek(reader) != '[')
        expected(reader, "'['");
    skip_brackets(reader);
    return storage;
}

/* data_member<T in CLASS> is an offset. */
static Type *read_data_member(Reader *reader) {
    read_type(reader);
    if (!accept_word(reader, "in"))
        expected(reader, "'in'");
    read_type(reader);
    return type_int(reader->cir, 64, true);
}

/* method<F in CLASS> is a function or a vtable offset, and an adjustment. */
static Type *read_method(Reader *reader) {
    Member half = {.type = read_data_member(reader)};
    return intern(reader->cir,
                  (Type){.kind = TYPE_STRUCT, .members = (Member[]){half, half}, .count = 2});
}

static const struct {
    const char *name;
    Type *(*read)(Reader *reader); /* what is between < and > */
} bracketed_types[] = {
    {"!cir.ptr", read_pointer},       {"!cir.array", read_array},
    {"!cir.func", read_function},     {"!cir.int", read_int},
    {"!cir.struct", read_struct},     {"!cir.union", read_union},
    {"!cir.record", read_record},     {"!cir.vector", read_vector},
    {"!cir.complex", read_complex},   {"!cir.long_double", read_type},
    {"!cir.bitfield", read_bitfield}, {"!cir.data_member", read_data_member},
    {"!cir.method", read_method},
};

static const struct {
    const char *names;
    Type model;
} plain_types[] = {
    {"!cir.float f32", {.kind = TYPE_FLOAT, .bits = 32}},
    {"!cir.double f64", {.kind = TYPE_FLOAT, .bits = 64}},
    {"!cir.f16", {.kind = TYPE_FLOAT, .bits = 16}},
    {"!cir.bf16", {.kind = TYPE_FLOAT, .bits = 16, .is_bfloat = true}},
    {"!cir.f80", {.kind = TYPE_FLOAT, .bits = 80}},
    {"!cir.f128", {.kind = TYPE_FLOAT, .bits = 128}},
    {"!cir.eh_token !cir.catch_token !cir.cleanup_token", {.kind = TYPE_TOKEN}},
    {"i1", {.kind = TYPE_INT, .bits = 1}},
    {"i8", {.kind = TYPE_INT, .bits = 8, .is_signed = true}},
    {"i16", {.kind = TYPE_INT, .bits = 16, .is_signed = true}},
    {"i32", {.kind = TYPE_INT, .bits = 32, .is_signed = true}},
    {"i64", {.kind = TYPE_INT, .bits = 64, .is_signed = true}},
};

static Type *plain_type(Cir *cir, const char *name) {
    if (text_equals(name, "!cir.void"))
        return cir->void_type;
    if (text_equals(name, "!cir.bool"))
        return cir->bool_type;
    if (text_equals(name, "!cir.vptr"))
        return type_pointer(cir, type_pointer(cir, cir->void_type));
    for (size_t i = 0; i < COUNT_OF(plain_types); i++)
        if (words_contain(plain_types[i].names, name))
            return intern(cir, plain_types[i].model);
    return NULL;
}

bool starts_type(const char *at) {
    if (*at == '<') {
        at = skip_space(at + 1);
        return *at == '!' || (is_digit(*at) && *skip_space(at + strspn(at, "0123456789")) == 'x');
    }
    if ((*at != 'i' && *at != 'f') || !is_digit(at[1]))
        return *at == '!';
    /* A key in a dictionary may look like a builtin type. */
    return *skip_space(word_end(at)) != '=';
}

static Type *read_bracketed(Reader *reader, Type *(*read)(Reader *reader)) {
    descend(reader);
    expect(reader, '<');
    Type *type = read(reader);
    expect(reader, '>');
    reader->depth--;
    return type;
}

Type *read_type(Reader *reader) {
    char c = peek(reader);
    const char *at = reader->at;
    /* Where an operation allows only pointers or only vectors, the kind is left out. */
    if (c == '<')
        return read_bracketed(reader, is_digit(*skip_space(at + 1)) ? read_vector : read_pointer);
    if (c != '!' && !is_word_start(c))
        expected(reader, "a type");
    const char *end = name_end(at);
    size_t length = (size_t)(end - at);
    reader->at = end;
    for (size_t i = 0; *end == '<' && i < COUNT_OF(bracketed_types); i++)
        if (strlen(bracketed_types[i].name) == length &&
            memcmp(bracketed_types[i].name, at, length) == 0)
            return read_bracketed(reader, bracketed_types[i].read);
    Name *name = cir_name(reader->cir, at, length);
    Type *type = c == '!' ? name->meaning : NULL;
    if (!type && !(type = plain_type(reader->cir, name->text)))
        cir_fail(reader->cir, at, "unknown type '%s'", name->text);
    if (c == '!')
        name->meaning = type;
    return type;
}
