/* Type descriptors. Those that are made of others are interned for the whole process. */
#include "types.h"

#include "store.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define MAX_TYPE_BYTES ((size_t)1 << 40)
#define MAX_ALIGNMENT ((size_t)1 << 16)
#define POINTER_BYTES 8

#define ROW(which, text, bytes)                                                                    \
    [MTLC_TYPE_##which] = {                                                                        \
        .kind = MTLC_TYPE_##which, .name = (text), .size = (bytes), .alignment = (bytes)}

static const MtlcType kinds[] = {
    ROW(INT8, "int8", 1),
    ROW(INT16, "int16", 2),
    ROW(INT32, "int32", 4),
    ROW(INT64, "int64", 8),
    ROW(UINT8, "uint8", 1),
    ROW(UINT16, "uint16", 2),
    ROW(UINT32, "uint32", 4),
    ROW(UINT64, "uint64", 8),
    ROW(BOOL, "bool", 1),
    ROW(FLOAT32, "float32", 4),
    ROW(FLOAT64, "float64", 8),
    ROW(STRING, "string", POINTER_BYTES),
    ROW(FUNCTION_POINTER, "fnptr", POINTER_BYTES),
    ROW(POINTER, "pointer", POINTER_BYTES),
    ROW(ARRAY, "array", 0),
    ROW(STRUCT, "struct", 0),
    ROW(ENUM, "enum", 0),
    ROW(TAGGED_ENUM, "tagged_enum", 0),
    [MTLC_TYPE_VOID] = {.kind = MTLC_TYPE_VOID, .name = "void", .alignment = 1},
};

const MtlcType type_address = {.kind = MTLC_TYPE_POINTER,
                               .name = "pointer",
                               .size = POINTER_BYTES,
                               .alignment = POINTER_BYTES};

/* ---- Queries -------------------------------------------------------------------------------- */

static bool kind_is_between(const MtlcType *type, MtlcTypeKind first, MtlcTypeKind last) {
    return type && type->kind >= first && type->kind <= last;
}

int mtlc_type_is_integer(const MtlcType *t) {
    return kind_is_between(t, MTLC_TYPE_INT8, MTLC_TYPE_BOOL);
}

int mtlc_type_is_unsigned(const MtlcType *t) {
    return kind_is_between(t, MTLC_TYPE_UINT8, MTLC_TYPE_BOOL);
}

int mtlc_type_is_float(const MtlcType *t) {
    return kind_is_between(t, MTLC_TYPE_FLOAT32, MTLC_TYPE_FLOAT64);
}

int mtlc_type_is_aggregate(const MtlcType *t) {
    return kind_is_between(t, MTLC_TYPE_ARRAY, MTLC_TYPE_TAGGED_ENUM) && t->kind != MTLC_TYPE_ENUM;
}

size_t mtlc_type_size(const MtlcType *t) {
    return t ? t->size : 0;
}

size_t mtlc_type_alignment(const MtlcType *t) {
    return t ? t->alignment : 0;
}

const char *mtlc_type_kind_name(MtlcTypeKind kind) {
    return (size_t)kind < COUNT_OF(kinds) ? kinds[kind].name : "?";
}

size_t mtlc_type_field_count(const MtlcType *t) {
    return t && t->kind == MTLC_TYPE_STRUCT ? t->field_count : 0;
}

size_t mtlc_type_field_offset(const MtlcType *t, size_t index) {
    return index < mtlc_type_field_count(t) && t->field_offsets ? t->field_offsets[index]
                                                                : SIZE_MAX;
}

size_t mtlc_type_field_index(const MtlcType *t, const char *name) {
    for (size_t i = 0; name && i < mtlc_type_field_count(t) && t->field_names; i++)
        if (text_equals(t->field_names[i], name))
            return i;
    return SIZE_MAX;
}

static bool is_power_of_two(size_t number, size_t most) {
    return number && number <= most && (number & (number - 1)) == 0;
}

unsigned type_bits(const MtlcType *type) {
    if (!kind_is_between(type, MTLC_TYPE_INT8, MTLC_TYPE_VOID))
        return 0;
    if (type->kind == MTLC_TYPE_ENUM)
        return is_power_of_two(type->size, 8) ? 8 * (unsigned)type->size : 0;
    return 8 * (unsigned)kinds[type->kind].size;
}

size_t type_bytes(const MtlcType *type) {
    if (!mtlc_type_is_aggregate(type))
        return type_bits(type) / 8;
    return type->size <= MAX_TYPE_BYTES && is_power_of_two(type->alignment, MAX_ALIGNMENT)
               ? type->size
               : 0;
}

size_t type_alignment(const MtlcType *type) {
    return mtlc_type_is_aggregate(type) ? type->alignment : type_bytes(type);
}

bool type_is_pointer(const MtlcType *type) {
    return kind_is_between(type, MTLC_TYPE_STRING, MTLC_TYPE_POINTER);
}

bool type_is_unsigned(const MtlcType *type) {
    return mtlc_type_is_unsigned(type) || type_is_pointer(type);
}

const MtlcType *type_integer(unsigned bits, bool is_unsigned) {
    return &kinds[(is_unsigned ? MTLC_TYPE_UINT8 : MTLC_TYPE_INT8) + __builtin_ctz(bits / 8)];
}

const char *type_name(const MtlcType *type) {
    return !type ? "NULL" : type->name ? type->name : mtlc_type_kind_name(type->kind);
}

/* ---- Constructors --------------------------------------------------------------------------- */

const MtlcType *mtlc_type_scalar(MtlcTypeKind kind) {
    return (unsigned)kind <= MTLC_TYPE_STRING || kind == MTLC_TYPE_VOID ? &kinds[kind] : NULL;
}

/* All that a constructor was given. */
typedef struct {
    MtlcType type; /* but for its name and its arrays */
    const char *name;
    const MtlcType *const *members;
    const char *const *member_names;
    size_t count;
} Recipe;

static struct {
    pthread_mutex_t lock;
    Arena arena;
    Names names;
    VEC(const MtlcType *) types;
} interned = {.lock = PTHREAD_MUTEX_INITIALIZER};

static size_t round_up(size_t size, size_t alignment) {
    return (size + alignment - 1) & ~(alignment - 1);
}

static char *key_add(char *at, const void *bytes, size_t size) {
    return size ? mempcpy(at, bytes, size) : at;
}

/* The layout is in the key since a descriptor of the caller's may be freed and its address reused.
 */
static Name *recipe_enter(const Recipe *recipe) {
    const MtlcType *type = &recipe->type;
    const uintptr_t words[] = {type->kind,
                               type->size,
                               type->alignment,
                               (uintptr_t)type->base_type,
                               (uintptr_t)type->fn_return_type,
                               (uintptr_t)type->fn_is_variadic,
                               recipe->count};
    size_t members = recipe->count * sizeof(MtlcType *);
    size_t size = sizeof(words) + members + strlen(recipe->name) + 1;
    for (size_t i = 0; recipe->member_names && i < recipe->count; i++)
        size += strlen(recipe->member_names[i]) + 1;
    char *key = malloc(size);
    if (!key)
        return NULL;
    char *at = key_add(key_add(key, words, sizeof(words)), recipe->members, members);
    at = stpcpy(at, recipe->name) + 1;
    for (size_t i = 0; recipe->member_names && i < recipe->count; i++)
        at = stpcpy(at, recipe->member_names[i]) + 1;
    Name *name = names_enter(&interned.names, &interned.arena, key, size);
    free(key);
    return name;
}

static bool add_fields(MtlcType *type, const Recipe *recipe) {
    type->field_count = recipe->count;
    type->field_offsets = arena_alloc(&interned.arena, recipe->count, sizeof(size_t));
    type->field_names = arena_alloc(&interned.arena, recipe->count, sizeof(char *));
    if (!type->field_offsets || !type->field_names)
        return false;
    for (size_t i = 0, end = 0; i < recipe->count; i++) {
        const char *name = recipe->member_names ? recipe->member_names[i] : "";
        type->field_offsets[i] = round_up(end, type_alignment(recipe->members[i]));
        end = type->field_offsets[i] + type_bytes(recipe->members[i]);
        type->field_names[i] = arena_copy(&interned.arena, name, strlen(name));
        if (!type->field_names[i])
            return false;
    }
    return true;
}

static const MtlcType *recipe_make(const Recipe *recipe) {
    Arena *arena = &interned.arena;
    MtlcType *type = arena_copy(arena, &recipe->type, sizeof(*type));
    MtlcType **members = arena_copy(arena, recipe->members, recipe->count * sizeof(MtlcType *));
    if (!type || !members || !(type->name = arena_copy(arena, recipe->name, strlen(recipe->name))))
        return NULL;
    if (type->kind == MTLC_TYPE_STRUCT) {
        type->field_types = members;
        return add_fields(type, recipe) ? type : NULL;
    }
    type->fn_param_types = recipe->count ? members : NULL;
    type->fn_param_count = recipe->count;
    return type;
}

static const MtlcType *intern(const Recipe *recipe) {
    pthread_mutex_lock(&interned.lock);
    Name *name = recipe_enter(recipe);
    const MtlcType *type = NULL;
    if (name && name->index != NO_INDEX) {
        type = interned.types.items[name->index];
    } else if (name && VEC_HAS_ROOM(interned.types) && (type = recipe_make(recipe))) {
        name->index = (int)interned.types.count;
        interned.types.items[interned.types.count++] = type;
    }
    pthread_mutex_unlock(&interned.lock);
    return type;
}

/* Names are for messages, so a long one is cut short. */
typedef char DerivedName[256];

const MtlcType *mtlc_type_pointer(const MtlcType *base) {
    if (!base)
        return NULL;
    DerivedName name;
    snprintf(name, sizeof(name), "%s*", type_name(base));
    Recipe recipe = {.type = type_address, .name = name};
    recipe.type.base_type = (MtlcType *)base;
    return intern(&recipe);
}

const MtlcType *mtlc_type_array(const MtlcType *element, size_t count) {
    size_t stride = type_bytes(element);
    if (!stride || !count || count > MAX_TYPE_BYTES / stride)
        return NULL;
    DerivedName name;
    snprintf(name, sizeof(name), "%s[%zu]", type_name(element), count);
    return intern(&(Recipe){.name = name,
                            .type = {.kind = MTLC_TYPE_ARRAY,
                                     .size = stride * count,
                                     .alignment = type_alignment(element),
                                     .base_type = (MtlcType *)element,
                                     .array_size = count}});
}

const MtlcType *mtlc_type_struct(const char *name, const char *const *field_names,
                                 const MtlcType *const *field_types, size_t field_count) {
    MtlcType type = {.kind = MTLC_TYPE_STRUCT, .alignment = 1};
    if (!field_types || !field_count)
        return NULL;
    for (size_t i = 0; i < field_count; i++) {
        size_t size = type_bytes(field_types[i]), alignment = type_alignment(field_types[i]);
        if (!size || (field_names && !field_names[i]))
            return NULL;
        type.size = round_up(type.size, alignment) + size;
        type.alignment = alignment > type.alignment ? alignment : type.alignment;
        if (type.size > MAX_TYPE_BYTES)
            return NULL;
    }
    type.size = round_up(type.size, type.alignment);
    return intern(&(Recipe){type, name ? name : "struct", field_types, field_names, field_count});
}

static const MtlcType *signature(const MtlcType *result, const MtlcType *const *params,
                                 size_t count, bool variadic) {
    if (!result || (count && !params))
        return NULL;
    for (size_t i = 0; i < count; i++)
        if (!type_bytes(params[i]))
            return NULL;
    Recipe recipe = {kinds[MTLC_TYPE_FUNCTION_POINTER], "fnptr", params, NULL, count};
    recipe.type.fn_return_type = (MtlcType *)result;
    recipe.type.fn_is_variadic = variadic;
    return intern(&recipe);
}

const MtlcType *mtlc_type_function_pointer(const MtlcType *return_type,
                                           const MtlcType *const *param_types, size_t param_count) {
    return signature(return_type, param_types, param_count, false);
}

const MtlcType *mtlc_type_variadic_pointer(const MtlcType *return_type,
                                           const MtlcType *const *param_types, size_t param_count) {
    return signature(return_type, param_types, param_count, true);
}
