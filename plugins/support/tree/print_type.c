/* Types as C declarators. A record is defined only once its members or its size are needed. */
#include "printer.h"

#include <inttypes.h>

enum { TYPE_MENTIONED = 1, TYPE_DEFINED = 2, TYPE_FINISHED = 4, TYPE_IN_PROTOTYPE = 8 };
enum { ATTRIBUTES = TREE_MAY_ALIAS | TREE_UNALIGNED };

static const struct {
    TreeTypeKind kind;
    uint32_t bits;
    const char *names[2]; /* unsigned, signed */
    const char *stems[2]; /* for the name of a typedef */
} scalars[] = {
    {TREE_VOID, 0, {"void"}, {"void"}},
    {TREE_BOOL, 0, {"bool"}, {"bool"}},
    {TREE_INTEGER, 32, {"unsigned", "int"}, {"uint", "int"}},
    {TREE_INTEGER, 8, {"unsigned char", "char"}, {"uchar", "char"}},
    {TREE_INTEGER, 16, {"unsigned short", "short"}, {"ushort", "short"}},
    {TREE_INTEGER, 64, {"unsigned long", "long"}, {"ulong", "long"}},
    {TREE_INTEGER, 128, {"unsigned __int128", "__int128"}, {"uint128", "int128"}},
    {TREE_FLOAT, 16, {"_Float16"}, {"half"}},
    {TREE_FLOAT, 32, {"float"}, {"float"}},
    {TREE_FLOAT, 64, {"double"}, {"double"}},
    {TREE_FLOAT, 80, {"long double"}, {"ldouble"}},
    {TREE_FLOAT, 128, {"__float128"}, {"quad"}},
    {TREE_VA_LIST, 0, {"va_list"}, {"va_list"}},
};

static const char *scalar_name(const TreeType *type, bool stem) {
    for (size_t i = 0; i < COUNT_OF(scalars); i++)
        if (scalars[i].kind == type->kind && scalars[i].bits == type->bits)
            return (stem ? scalars[i].stems : scalars[i].names)[type->is_signed];
    return "function";
}

static const void *name_key(const char *name) {
    return map_key_of(hash_bytes(0, name, strlen(name)));
}

void note_taken_name(Printer *p, const char *name) {
    if (text_starts_with(name, "any_") || text_starts_with(name, "unaligned_"))
        map_put(&p->taken, name_key(name), 0);
}

static const char *stem_of(Printer *p, const TreeType *type) {
    if (type->kind == TREE_POINTER || type->kind == TREE_ARRAY)
        return pool_printf(&p->pool, "%s_%s", stem_of(p, type->target),
                           type->kind == TREE_POINTER ? "ptr" : "array");
    return type->name ? type->name : scalar_name(type, true);
}

/* Prints apart from the text in hand, which may be a definition too. */
static Buffer *begin_definition(Printer *p, Buffer *text) {
    Buffer *outer = p->out;
    p->out = text;
    p->definitions_open++;
    return outer;
}

static void end_definition(Printer *p, Buffer *outer) {
    buffer_add(&p->definitions, p->out->data, p->out->size);
    free(p->out->data);
    p->out = outer;
    p->definitions_open--;
}

/* C can attach an attribute to a type only through a typedef. */
static const char *typedef_name(Printer *p, const TreeType *type, uint32_t attributes) {
    const void *key = map_key_of(((uint64_t)type->id << 4 | attributes) << 1);
    size_t known = map_get(&p->typedefs, key);
    if (known != MAP_ABSENT)
        return p->typedef_names.items[known];

    need_definition(p, type);
    const char *prefix = attributes & TREE_UNALIGNED ? "unaligned" : "any";
    const char *name = pool_printf(&p->pool, "%s_%s", prefix, stem_of(p, type));
    while (map_get(&p->taken, name_key(name)) != MAP_ABSENT)
        name = pool_printf(&p->pool, "%s_%u", name, type->id);
    note_taken_name(p, name);
    map_put(&p->typedefs, key, p->typedef_names.count);
    VEC_PUSH(p->typedef_names, name);

    Buffer text = {0}, *outer = begin_definition(p, &text);
    put(p, "typedef ");
    put_declaration(p, type, 0, name);
    put(p, attributes & TREE_UNALIGNED ? " __attribute__((may_alias, aligned(1)));\n"
                                       : " __attribute__((may_alias));\n");
    end_definition(p, outer);
    return name;
}

static void put_tag(Printer *p, const TreeType *record) {
    const char *keyword = record->kind == TREE_UNION    ? "union"
                          : record->kind == TREE_STRUCT ? "struct"
                                                        : "enum";
    uint8_t *state = &p->type_states[record->id];
    if (!(*state & TYPE_MENTIONED))
        VEC_PUSH(p->tagged, record);
    /* A tag that first appears among parameters would mean a record of its own. */
    *state |=
        TYPE_MENTIONED |
        (p->prototypes && p->definitions_open && !(*state & TYPE_FINISHED) ? TYPE_IN_PROTOTYPE : 0);
    buffer_printf(p->out, "%s %s", keyword, record->name);
}

void put_tags(Printer *p) {
    for (size_t i = 0; i < p->tagged.count; i++) {
        uint8_t state = p->type_states[p->tagged.items[i]->id];
        if (!(state & TYPE_DEFINED) || (state & TYPE_IN_PROTOTYPE)) {
            put_tag(p, p->tagged.items[i]);
            put(p, ";\n");
        }
        /* Clang knows the functions of stdio.h only where it has seen this name. */
        if (text_equals(p->tagged.items[i]->name, "_IO_FILE") && !(state & TYPE_DEFINED))
            put(p, "#if defined(__FRAMAC__)\n#define _IO_FILE __fc_FILE\n#else\n"
                   "typedef struct _IO_FILE FILE;\n#endif\n");
    }
}

static bool is_behind_typedef(const TreeType *type, uint32_t qualifiers) {
    return (qualifiers & ATTRIBUTES) && type->kind != TREE_ARRAY;
}

static bool binds_tighter(const TreeType *target) {
    return target->kind == TREE_ARRAY || target->kind == TREE_FUNCTION;
}

static void put_qualifiers(Printer *p, uint32_t qualifiers) {
    if (qualifiers & TREE_CONST)
        put(p, "const ");
    if (qualifiers & TREE_VOLATILE)
        put(p, "volatile ");
}

/* What stands before the declared name. */
static void put_front(Printer *p, const TreeType *type, uint32_t qualifiers) {
    if (is_behind_typedef(type, qualifiers)) {
        const char *name = typedef_name(p, type, qualifiers & TREE_UNALIGNED ? TREE_UNALIGNED : 0);
        put_qualifiers(p, qualifiers);
        put(p, name);
        put(p, " ");
    } else if (type->kind == TREE_POINTER) {
        put_front(p, type->target, type->qualifiers);
        put(p, binds_tighter(type->target) ? "(*" : "*");
        put_qualifiers(p, qualifiers);
    } else if (type->kind == TREE_ARRAY) {
        need_definition(p, type->target);
        put_front(p, type->target, qualifiers);
    } else if (type->kind == TREE_FUNCTION) {
        put_front(p, type->target, 0);
    } else {
        put_qualifiers(p, qualifiers);
        if (type->kind == TREE_INTEGER)
            need_definition(p, type);
        if (type->name)
            put_tag(p, type);
        else
            put(p, scalar_name(type, false));
        p->needs_stdarg |= type->kind == TREE_VA_LIST;
        put(p, " ");
    }
}

/* `function` is NULL for a mere type. */
static void put_parameters(Printer *p, const TreeType *type, const TreeSymbol *function) {
    put(p, "(");
    p->prototypes++;
    for (uint32_t i = 0; i < type->field_count; i++) {
        const TreeType *parameter = type->fields[i].type;
        put(p, i ? ", " : "");
        if (function && function->is_defined)
            put_declaration(p, parameter, function->parameters[i]->qualifiers,
                            function->parameters[i]->name);
        else if (function && parameter->kind == TREE_POINTER &&
                 parameter->target->kind == TREE_VA_LIST)
            put_declaration(p, parameter->target, 0, ""); /* the library's way to say the same */
        else
            put_declaration(p, parameter, 0, "");
    }
    p->prototypes--;
    if (type->is_variadic)
        put(p, type->field_count ? ", ...)" : ")");
    else
        put(p, type->field_count ? ")" : "void)");
}

static void put_back(Printer *p, const TreeType *type, uint32_t qualifiers, bool may_be_open) {
    if (is_behind_typedef(type, qualifiers))
        return;
    if (type->kind == TREE_POINTER) {
        put(p, binds_tighter(type->target) ? ")" : "");
        put_back(p, type->target, type->qualifiers, true);
    } else if (type->kind == TREE_ARRAY) {
        if (type->count || !may_be_open)
            buffer_printf(p->out, "[%" PRIu64 "]", type->count);
        else
            put(p, "[]");
        put_back(p, type->target, qualifiers, false);
    } else if (type->kind == TREE_FUNCTION) {
        put_parameters(p, type, NULL);
        put_back(p, type->target, 0, false);
    }
}

static void put_declarator(Printer *p, const TreeType *type, uint32_t qualifiers, const char *name,
                           bool may_be_open) {
    put_front(p, type, qualifiers);
    if (!*name && p->out->data[p->out->size - 1] == ' ')
        p->out->size--;
    put(p, name);
    put_back(p, type, qualifiers, may_be_open);
}

void put_declaration(Printer *p, const TreeType *type, uint32_t qualifiers, const char *name) {
    put_declarator(p, type, qualifiers, name, false);
}

void put_prototype(Printer *p, const TreeSymbol *function) {
    const TreeType *type = function->type;
    if (type->kind != TREE_FUNCTION) {
        put_declarator(p, type, function->qualifiers, function->name, !function->is_defined);
        return;
    }
    if (type->target->is_complex && !function->is_defined)
        put(p, "long double _Complex ");
    else
        put_front(p, type->target, 0);
    put(p, function->name);
    put_parameters(p, type, function);
    put_back(p, type->target, 0, false);
}

/* The alignment that C gives the record unless it is told another. */
static uint64_t natural_alignment(const TreeType *record) {
    uint64_t align = 1;
    for (uint32_t i = 0; !record->is_packed && i < record->field_count; i++)
        if (record->fields[i].name && record->fields[i].type->align > align)
            align = record->fields[i].type->align;
    return align;
}

static void define_enumeration(Printer *p, const TreeType *type) {
    Buffer text = {0}, *outer = begin_definition(p, &text);
    buffer_printf(&text, "\nenum %s {\n", type->name);
    for (uint32_t i = 0; i < type->field_count; i++) {
        const TreeField *constant = &type->fields[i];
        buffer_printf(&text, "    %s", constant->name);
        if (constant->bit_offset != (i ? constant[-1].bit_offset + 1 : 0))
            buffer_printf(&text, " = %" PRId64, (int64_t)constant->bit_offset);
        put(p, ",\n");
    }
    put(p, "};\n");
    end_definition(p, outer);
}

void need_definition(Printer *p, const TreeType *type) {
    while (type->kind == TREE_ARRAY)
        type = type->target;
    if (!type->name || type->is_opaque || (p->type_states[type->id] & TYPE_DEFINED))
        return;
    p->type_states[type->id] |= TYPE_DEFINED;
    if (type->kind == TREE_INTEGER) {
        define_enumeration(p, type);
        return;
    }
    p->needs_may_alias |= type->may_alias;
    for (uint32_t i = 0; i < type->field_count; i++)
        need_definition(p, type->fields[i].type);

    Buffer text = {0}, *outer = begin_definition(p, &text);
    buffer_printf(&text, "\n%s %s {\n", type->kind == TREE_UNION ? "union" : "struct", type->name);
    for (uint32_t i = 0; i < type->field_count; i++) {
        const TreeField *field = &type->fields[i];
        bool is_flexible = type->kind == TREE_STRUCT && i && i + 1 == type->field_count;
        put(p, "    ");
        put_declarator(p, field->type, field->qualifiers, field->name ? field->name : "",
                       is_flexible);
        if (field->bit_width)
            buffer_printf(&text, " : %u", field->bit_width);
        put(p, ";\n");
    }
    put(p, type->is_packed ? "} __attribute__((packed))" : "}");
    if (type->align > natural_alignment(type))
        buffer_printf(&text, " __attribute__((aligned(%" PRIu64 ")))", type->align);
    put(p, type->may_alias ? " MAY_ALIAS;\n" : ";\n");
    p->type_states[type->id] |= TYPE_FINISHED;
    end_definition(p, outer);
}
