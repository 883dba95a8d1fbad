/* Tree types from debug information. Typedefs become what they stand for, and a
 * record that several source files describe alike becomes one record. */
#include "unit.h"

enum { LONGEST_CHAIN = 256 };

/* Stands in `definitions` where two different records have one name and size. */
static const char ambiguous;

static bool is_record_kind(DebugKind kind) {
    return kind == DEBUG_STRUCT || kind == DEBUG_UNION;
}

/* Looks through typedefs and qualifiers. */
static DebugType underlying(LLVMMetadataRef *node, uint32_t *qualifiers) {
    DebugType type = shim_debug_type(*node);
    for (int i = 0; i < LONGEST_CHAIN && type.kind >= DEBUG_TYPEDEF && type.kind <= DEBUG_WRAPPER;
         i++) {
        *qualifiers |= type.kind == DEBUG_CONST      ? TREE_CONST
                       : type.kind == DEBUG_VOLATILE ? TREE_VOLATILE
                                                     : 0;
        type = shim_debug_type(*node = type.base);
    }
    return type;
}

static const char *name_of(Unit *u, LLVMMetadataRef node, const DebugType *type) {
    const char *name = *type->name ? type->name : lookup(&u->typedef_names, node);
    return name ? name : "anon";
}

static const char *stem_from(Unit *u, const char *name) {
    return strchr(name, '<') ? pool_printf(&u->pool, "%.*s", (int)strcspn(name, "<"), name) : name;
}

/* Equal for records that read and lie alike, to the depth of their members' names for types. */
static const void *shape_key(Unit *u, LLVMMetadataRef node, const DebugType *record) {
    uint64_t hash = (uintptr_t)text_key(name_of(u, node, record), record->size + record->kind);
    for (unsigned i = 0; i < record->count; i++) {
        DebugType part = shim_debug_type(shim_debug_element(node, i));
        if (part.kind != DEBUG_MEMBER && part.kind != DEBUG_BASE_CLASS)
            continue;
        hash = (uintptr_t)text_key(part.name, hash + part.offset * 1000003 + part.size);
        for (int depth = 0; part.base && depth < LONGEST_CHAIN; depth++) {
            part = shim_debug_type(part.base);
            hash = (uintptr_t)text_key(part.name, hash * 31 + part.kind);
        }
    }
    return map_key_of(hash);
}

typedef struct {
    Unit *unit;
    VEC(LLVMMetadataRef) records;
} Catalogue;

static void catalogue_type(void *context, LLVMMetadataRef node) {
    Catalogue *catalogue = context;
    DebugType type = shim_debug_type(node);
    DebugKind base = shim_debug_type(type.base).kind;
    if (type.kind == DEBUG_TYPEDEF && (is_record_kind(base) || base == DEBUG_ENUM) &&
        !lookup(&catalogue->unit->typedef_names, type.base))
        remember(&catalogue->unit->typedef_names, type.base, type.name);
    if (is_record_kind(type.kind) && !type.is_declaration)
        VEC_PUSH(catalogue->records, node);
}

void debug_types_begin(Unit *u) {
    Catalogue catalogue = {.unit = u};
    shim_debug_each_type(u->ir, catalogue_type, &catalogue);
    for (size_t i = 0; i < catalogue.records.count; i++) {
        LLVMMetadataRef node = catalogue.records.items[i];
        DebugType type = shim_debug_type(node);
        const char *name = name_of(u, node, &type);
        if (!lookup(&u->definitions, text_key(name, UINT64_MAX)))
            remember(&u->definitions, text_key(name, UINT64_MAX), node);
        const void *key = text_key(stem_from(u, name), type.size / 8);
        void *rival = lookup(&u->definitions, key);
        DebugType other = shim_debug_type(rival == &ambiguous ? NULL : rival);
        if (!rival)
            remember(&u->definitions, key, node);
        else if (rival != &ambiguous && shape_key(u, rival, &other) != shape_key(u, node, &type))
            remember(&u->definitions, key, &ambiguous);
    }
    free(catalogue.records.items);
}

const TreeType *debug_record_named(Unit *u, const char *stem, uint64_t size) {
    void *node = lookup(&u->definitions, text_key(stem, size));
    uint32_t qualifiers = 0;
    return node && node != &ambiguous ? debug_type(u, node, &qualifiers) : NULL;
}

static const TreeType *record_type(Unit *u, LLVMMetadataRef node, DebugType type) {
    const char *name = name_of(u, node, &type);
    if (text_equals(name, "__va_list_tag"))
        return u->va_list_type;
    LLVMMetadataRef definition = lookup(&u->definitions, text_key(name, UINT64_MAX));
    if (type.is_declaration && definition)
        type = shim_debug_type(node = definition);
    const void *key = shape_key(u, node, &type);
    const TreeType *known = lookup(&u->debug_types, key);
    if (known)
        return known;
    Record *record =
        record_create(u, type.kind == DEBUG_UNION ? TREE_UNION : TREE_STRUCT, name, type.size / 8);
    record->stem = stem_from(u, name);
    record->debug = type.is_declaration ? NULL : node;
    record->by_reference = type.by_reference;
    /* Two files may spell one struct differently, and here those are two types. */
    record->type->may_alias |=
        !text_equals(name, "anon") && LLVMGetNamedMetadataNumOperands(u->ir, "llvm.dbg.cu") > 1 &&
        lookup(&u->definitions, text_key(record->stem, type.size / 8)) == &ambiguous;
    remember(&u->debug_types, key, record->type);
    return record->type;
}

static uint64_t size_in_bits(LLVMMetadataRef node) {
    uint32_t qualifiers = 0;
    return underlying(&node, &qualifiers).size;
}

/* Whether a class holds no data. */
static bool is_empty(LLVMMetadataRef node) {
    uint32_t qualifiers = 0;
    DebugType type = underlying(&node, &qualifiers);
    bool empty = is_record_kind(type.kind) && type.size <= 8;
    for (unsigned i = 0; empty && i < type.count; i++)
        empty = shim_debug_type(shim_debug_element(node, i)).kind != DEBUG_MEMBER;
    return empty;
}

typedef struct {
    DebugType member;
    size_t order;
} Part;

static int by_offset(const void *a, const void *b) {
    const Part *x = a, *y = b;
    if (x->member.offset != y->member.offset)
        return x->member.offset < y->member.offset ? -1 : 1;
    return x->order < y->order ? -1 : 1;
}

/* A record that the source leaves nameless is called after the first field that holds it. */
static void name_after_field(Unit *u, const TreeType *type, const char *outer, const char *field) {
    Record *record = lookup(&u->records, type);
    if (record && text_equals(record->stem, "anon") && text_starts_with(type->name, "anon"))
        record->type->name =
            unique_name(u, &u->record_names,
                        identifier(u, pool_printf(&u->pool, "%.40s_%s", outer, field), ""));
}

/* Adds the members of `node`, which starts at bit `start`, that end by bit `limit`. A base class
 * whose padding holds other data is added member by member. */
static void add_members(Unit *u, Record *record, Fields *fields, LLVMMetadataRef node,
                        uint64_t start, uint64_t limit, uint64_t *align) {
    uint32_t qualifiers = 0;
    DebugType type = underlying(&node, &qualifiers);
    VEC(Part) parts = {0};
    for (unsigned i = 0; is_record_kind(type.kind) && i < type.count; i++) {
        DebugType part = shim_debug_type(shim_debug_element(node, i));
        if ((part.kind == DEBUG_MEMBER && (*part.name || !part.is_bit_field)) ||
            (part.kind == DEBUG_BASE_CLASS && !is_empty(part.base)))
            VEC_PUSH(parts, (Part){part, i});
    }
    if (parts.count)
        qsort(parts.items, parts.count, sizeof(Part), by_offset);
    bool is_union = record->type->kind == TREE_UNION;
    for (size_t i = 0; i < parts.count; i++) {
        DebugType part = parts.items[i].member;
        uint64_t offset = start + part.offset;
        uint64_t end =
            is_union || i + 1 == parts.count ? limit : start + parts.items[i + 1].member.offset;
        end = end < limit ? end : limit;
        if (part.kind == DEBUG_BASE_CLASS && offset + size_in_bits(part.base) > end) {
            add_members(u, record, fields, part.base, offset, end, align);
            continue;
        }
        TreeField field = {.bit_offset = offset,
                           .bit_width = part.is_bit_field ? (uint32_t)part.size : 0};
        field.type = complete(u, debug_type(u, part.base, &field.qualifiers));
        field.qualifiers &= TREE_VOLATILE;
        field.name = part.kind == DEBUG_BASE_CLASS          ? "base"
                     : text_starts_with(part.name, "_vptr") ? "vptr"
                                                            : identifier(u, part.name, "anon");
        if (field.bit_width && field.type->kind == TREE_INTEGER)
            field.type = integer_type(u, field.type->bits, field.type->is_signed);
        name_after_field(u, field.type, record->type->name, field.name);
        uint64_t width = field.bit_width ? field.bit_width : field.type->size * 8;
        bool is_sound = field.bit_width
                            ? field.type->kind <= TREE_INTEGER && width <= field.type->size * 8
                            : offset % 8 == 0 && !part.is_bit_field;
        if (is_sound && offset + width <= end && !(is_union && offset) && !field.type->is_opaque &&
            field.type->kind != TREE_VOID && field.type->kind != TREE_FUNCTION)
            VEC_PUSH(*fields, field);
        *align = part.align / 8 > *align ? part.align / 8 : *align;
    }
    free(parts.items);
}

void debug_fill_record(Unit *u, Record *record) {
    DebugType type = shim_debug_type(record->debug);
    Fields fields = {0};
    uint64_t align = type.align / 8;
    add_members(u, record, &fields, record->debug, 0, type.size, &align);
    record_lay_out(u, record, &fields, align);
}

/* For what C cannot say: just so many bytes. */
static const TreeType *bytes_type(Unit *u, uint64_t bits) {
    return bits ? tree_array(u->program, integer_type(u, 8, false), bits / 8) : u->void_type;
}

static const TreeType *debug_float(Unit *u, uint64_t bits, bool is_extended) {
    bool is_known = bits == 16 || bits == 32 || bits == 64 || bits == 128;
    return is_known ? float_type(u, bits == 128 && is_extended ? 80 : (uint32_t)bits)
                    : bytes_type(u, bits);
}

static const TreeType *complex_type(Unit *u, uint64_t bits) {
    const TreeType *half = debug_float(u, bits / 2, true);
    const TreeType *known = lookup(&u->debug_types, half);
    if (known)
        return known;
    Record *record = record_create(u, TREE_STRUCT,
                                   bits == 64    ? "complex_float"
                                   : bits == 128 ? "complex_double"
                                                 : "complex",
                                   bits / 8);
    Fields fields = {0};
    VEC_PUSH(fields, (TreeField){.name = "real", .type = half});
    VEC_PUSH(fields, (TreeField){.name = "imag", .type = half, .bit_offset = bits / 2});
    record_lay_out(u, record, &fields, 1);
    remember(&u->debug_types, half, record->type);
    return record->type;
}

/* A dimension that varies gives a flat array of what is inside it. */
static const TreeType *array_type(Unit *u, LLVMMetadataRef node, const DebugType *array) {
    uint32_t qualifiers = 0;
    const TreeType *type = complete(u, debug_type(u, array->base, &qualifiers));
    if (type == u->va_list_type && array->size == 8 * type->size)
        return type;
    if (type->is_opaque || type->kind == TREE_VOID)
        return bytes_type(u, array->size);
    for (unsigned i = array->count; i-- > 0;) {
        if (type->kind == TREE_ARRAY && !type->count)
            return type;
        type = tree_array(u->program, type, shim_debug_dimension(node, i));
    }
    /* A vector of three elements has room for four. */
    if (array->count == 1 && type->size && type->size * 8 < array->size)
        return tree_array(u->program, type->target, array->size / 8 / type->target->size);
    return type;
}

static const TreeType *function_type(Unit *u, LLVMMetadataRef node, const DebugType *function) {
    TreeType shape = {.kind = TREE_FUNCTION, .target = u->void_type};
    Fields parameters = {0};
    for (unsigned i = 0; i < function->count; i++) {
        uint32_t qualifiers = 0;
        LLVMMetadataRef part = shim_debug_element(node, i);
        const TreeType *type = debug_type(u, part, &qualifiers);
        /* signatures.c finds that this does not fit, and then goes by the IR. */
        if (type->kind == TREE_ARRAY || type->kind == TREE_FUNCTION ||
            (i && type->kind == TREE_VOID))
            type = u->void_pointer;
        if (i == 0)
            shape.target = type;
        else if (part)
            VEC_PUSH(parameters, (TreeField){.type = type});
        else
            shape.is_variadic = true;
    }
    shape.fields = parameters.items;
    shape.field_count = (uint32_t)parameters.count;
    const TreeType *type = tree_type(u->program, shape);
    free(parameters.items);
    return type;
}

/* Just the integer type, unless a C enum of those constants has that very type. */
static const TreeType *enumeration_type(Unit *u, LLVMMetadataRef node, const DebugType *type) {
    uint32_t qualifiers = 0;
    const TreeType *base =
        type->base ? debug_type(u, type->base, &qualifiers) : integer_type(u, type->size, true);
    TreeField *constants = tree_alloc(u->program, type->count, sizeof *constants);
    const void *key = text_key(name_of(u, node, type), type->count);
    bool has_negative = false;
    for (unsigned i = 0; i < type->count; i++) {
        int64_t value;
        if (!shim_debug_enumerator(node, i, &constants[i].name, &value))
            return base;
        constants[i].bit_offset = (uint64_t)value;
        constants[i].type = u->int_type;
        has_negative |= value < 0;
        key = text_key(constants[i].name, (uintptr_t)key + (uint64_t)value * 2);
    }
    if (!type->count || base != integer_type(u, 32, has_negative))
        return base;
    TreeType *enumeration = lookup(&u->debug_types, key);
    if (enumeration)
        return enumeration;
    for (unsigned i = 0; i < type->count; i++)
        constants[i].name = name_constant(u, constants[i].name);
    const char *name =
        unique_name(u, &u->record_names, identifier(u, name_of(u, node, type), "anon"));
    enumeration = tree_record(u->program, TREE_INTEGER, name);
    *enumeration = (TreeType){.kind = TREE_INTEGER,
                              .id = enumeration->id,
                              .size = 4,
                              .align = 4,
                              .bits = 32,
                              .is_signed = has_negative,
                              .name = name,
                              .fields = constants,
                              .field_count = type->count};
    remember(&u->debug_types, key, enumeration);
    return enumeration;
}

static const TreeType *translate(Unit *u, LLVMMetadataRef node, DebugType type) {
    uint32_t qualifiers = 0;
    switch (type.kind) {
    case DEBUG_BOOL:
        return type.size == 8 ? u->bool_type : bytes_type(u, type.size);
    case DEBUG_FLOAT:
        return debug_float(u, type.size, strstr(type.name, "long") != NULL);
    case DEBUG_COMPLEX:
        return complex_type(u, type.size);
    case DEBUG_POINTER: {
        const TreeType *target = debug_type(u, type.base, &qualifiers);
        while (target->kind == TREE_ARRAY && !target->count)
            target = target->target;
        if (target->kind == TREE_FUNCTION || target->kind == TREE_VA_LIST)
            qualifiers = 0;
        return pointer_to(u, target,
                          target->kind == TREE_ARRAY ? qualifiers & ~TREE_CONST : qualifiers);
    }
    case DEBUG_ENUM:
        return enumeration_type(u, node, &type);
    case DEBUG_ARRAY:
        return array_type(u, node, &type);
    case DEBUG_STRUCT:
    case DEBUG_UNION:
        return record_type(u, node, type);
    case DEBUG_FUNCTION:
        return function_type(u, node, &type);
    default: {
        const TreeType *integer = integer_type(u, type.size, type.kind != DEBUG_UNSIGNED);
        if (text_equals(type.name, "decltype(nullptr)"))
            return u->void_pointer;
        /* A pointer to a member function, which Frama-C could not read as an __int128. */
        if (type.kind == DEBUG_OTHER && type.size == 128)
            return tree_array(u->program, integer_type(u, 64, true), 2);
        return integer->bits == type.size ? integer : bytes_type(u, type.size);
    }
    }
}

const TreeType *debug_type(Unit *u, LLVMMetadataRef node, uint32_t *qualifiers) {
    DebugType type = underlying(&node, qualifiers);
    /* An array is as constant or volatile as its elements. */
    for (DebugType inner = type; inner.kind == DEBUG_ARRAY;)
        inner = underlying(&inner.base, qualifiers);
    if (!node)
        return u->void_type;
    const TreeType *known = lookup(&u->debug_types, node);
    if (known)
        return known;
    known =
        ++u->type_depth > LONGEST_CHAIN / 2 ? bytes_type(u, type.size) : translate(u, node, type);
    u->type_depth--;
    remember(&u->debug_types, node, known);
    return known;
}
