/* Params: binding them, and substituting `${name}`. */
#include "params.h"

#include <string.h>

/* Params and includes multiply what a small file asks for, so the total is bounded. */
#define MAX_PARAMS 1024
#define MAX_EXPANDED_BYTES (64 << 20)

bool params_check_keys(Reader *reader, const Node *map, const Key *keys) {
    for (size_t i = 0; i < map->count; i++) {
        const Key *key = keys;
        while (key->name && !text_equals(key->name, map->keys[i]->text))
            key++;
        if (key->name)
            continue;
        Strings known = {0};
        for (key = keys; key->name; key++)
            VEC_PUSH(known, key->name);
        pool_adopt(reader->pool, known.items);
        return diag_unknown(map->keys[i]->where, "key", map->keys[i]->text, &known);
    }
    return true;
}

bool params_check_root(Reader *reader, const Node *root) {
    if (root->kind != NODE_MAP)
        return diag_error(root->where, "a pipeline must be a map with a 'stages' list");
    return params_check_keys(reader, root, pipeline_keys);
}

const char *params_path(Pool *pool, const Node *node) {
    const char *file = node->where.file;
    return path_resolve(pool, file ? path_directory(pool, file) : ".", node->text);
}

Param param_create(const char *name, const Node *value, uint64_t axes) {
    return (Param){name, value, axes, hash_bytes(0, name, strlen(name))};
}

static const Param *param_find(const Scope *scope, const char *name) {
    uint64_t hash = param_create(name, NULL, 0).hash;
    for (size_t i = 0; i < scope->param_count; i++)
        if (scope->params[i].hash == hash && text_equals(scope->params[i].name, name))
            return &scope->params[i];
    return NULL;
}

const Node *params_lookup(Reader *reader, const Scope *scope, const Node *name) {
    const Param *param = param_find(scope, name->text);
    if (param) {
        reader->axes_used |= param->axes;
        return param->value;
    }
    Strings known = {.count = scope->param_count};
    known.items = pool_alloc(reader->pool, known.count, sizeof(*known.items));
    for (size_t i = 0; i < known.count; i++)
        known.items[i] = scope->params[i].name;
    diag_unknown(name->where, "param", name->text, &known);
    return NULL;
}

bool params_charge(Reader *reader, size_t bytes, Location where) {
    reader->expanded += bytes + sizeof(Node);
    return reader->expanded <= MAX_EXPANDED_BYTES ||
           diag_error(where, "params and includes expand to more than the limit of %d MiB",
                      MAX_EXPANDED_BYTES >> 20);
}

/* The value of the `${name}` at `at`, or NULL after an error. */
static const Node *param_at(Reader *reader, const Scope *scope, const Node *node, const char *at) {
    const char *close = strchr(at, '}');
    if (!close) {
        diag_error(node->where, "'${' has no closing '}'; write '$${' for the text itself");
        return NULL;
    }
    Node name = *node;
    name.text = pool_printf(reader->pool, "%.*s", (int)(close - at - 2), at + 2);
    const Node *value = params_lookup(reader, scope, &name);
    if (!value)
        return NULL;
    /* Whoever takes the value may copy it, each time that it is named. */
    size_t bytes = strlen(name.text) + (value->text ? strlen(value->text) : 0);
    for (size_t i = 0; i < value->count; i++)
        bytes += sizeof(Node) + strlen(value->items[i]->text);
    return params_charge(reader, bytes, node->where) ? value : NULL;
}

/* Text that is exactly `${name}` becomes the param's value, which may be a list, and keeps its
 * place so that a bad value is reported where it was written. */
static const Node *substitute_text(Reader *reader, const Scope *scope, const Node *node) {
    if (!strstr(node->text, "${"))
        return params_charge(reader, strlen(node->text), node->where) ? node : NULL;
    if (text_starts_with(node->text, "${") && text_equals(strchr(node->text, '}'), "}"))
        return param_at(reader, scope, node, node->text);

    Buffer text = {0};
    bool ok = true;
    for (const char *at = node->text; ok && *at;) {
        if (text_starts_with(at, "${")) {
            const Node *value = param_at(reader, scope, node, at);
            /* A list that is an axis's value has its label as its text. */
            if (value && !value->text)
                node_expect(value, NODE_TEXT, "a param that is used inside other text");
            ok = value && value->text;
            if (ok) {
                buffer_printf(&text, "%s", value->text);
                at = strchr(at, '}') + 1;
            }
        } else {
            size_t length = text_starts_with(at, "$${") ? 2 : 1;
            at += length - 1;
            buffer_add(&text, at, length);
            at += length;
        }
    }
    pool_adopt(reader->pool, text.data);
    return ok && params_charge(reader, text.size, node->where)
               ? node_create_text(reader->pool, buffer_text(&text), node->where)
               : NULL;
}

const Node *params_substitute(Reader *reader, const Scope *scope, const Node *node) {
    if (node->kind == NODE_TEXT)
        return substitute_text(reader, scope, node);
    if (node->kind == NODE_MAP) {
        diag_error(node->where, "a value must be text or a list, not a map");
        return NULL;
    }
    VEC(const Node *) items = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < node->count; i++) {
        const Node *item = node_expect(node->items[i], NODE_TEXT, "an item of a list")
                               ? substitute_text(reader, scope, node->items[i])
                               : NULL;
        ok = item != NULL;
        if (ok && item->kind == NODE_TEXT)
            VEC_PUSH(items, item);
        for (size_t j = 0; ok && j < item->count; j++)
            VEC_PUSH(items, item->items[j]);
    }
    Node *list = pool_alloc(reader->pool, 1, sizeof(*list));
    *list = (Node){.kind = NODE_LIST,
                   .where = node->where,
                   .items = pool_adopt(reader->pool, items.items),
                   .count = items.count};
    return ok ? list : NULL;
}

const Node *params_substitute_map(Reader *reader, const Scope *scope, const Node *map) {
    Node *copy = pool_alloc(reader->pool, 1, sizeof(*copy));
    *copy = *map;
    copy->items = pool_alloc(reader->pool, map->count, sizeof(const Node *));
    for (size_t i = 0; i < map->count; i++) {
        copy->items[i] = params_substitute(reader, scope, map->items[i]);
        if (!copy->items[i] || !params_charge(reader, strlen(map->keys[i]->text), map->where))
            return NULL;
    }
    return copy;
}

bool params_get(Reader *reader, const Scope *scope, const Node *map, const char *key,
                const Node **value) {
    *value = node_get(map, key);
    if (*value) {
        *value = params_substitute(reader, scope, *value);
        if (!*value)
            return false;
    }
    if (node_is_empty(*value))
        *value = NULL;
    return true;
}

bool params_get_text(Reader *reader, const Scope *scope, const Node *map, const char *key,
                     const Node **value) {
    return params_get(reader, scope, map, key, value) &&
           (!*value || node_expect(*value, NODE_TEXT, pool_printf(reader->pool, "'%s'", key)));
}

bool params_bind(Reader *reader, Scope *scope, const Node *given) {
    const Node *declared = node_get(scope->root, "params");
    size_t count = node_is_empty(declared) ? 0 : declared->count;
    if (!node_is_empty(declared) && !node_expect(declared, NODE_MAP, "'params'"))
        return false;
    if (count > MAX_PARAMS)
        return diag_error(declared->where, "more than the limit of %d params", MAX_PARAMS);

    Param *params = pool_alloc(reader->pool, scope->param_count + count, sizeof(*params));
    for (size_t i = 0; i < scope->param_count; i++)
        params[i] = scope->params[i];
    scope->params = params;
    /* The list grows as it goes, so that a default may use the params above it. */
    for (size_t i = 0; i < count; i++) {
        const char *name = declared->keys[i]->text;
        if (!params_charge(reader, strlen(name), declared->where))
            return false;
        if (param_find(scope, name))
            continue;
        const Node *value = node_get(given, name);
        reader->axes_used = 0;
        if (!value && !(value = params_substitute(reader, scope, declared->items[i])))
            return false;
        params[scope->param_count++] = param_create(name, value, reader->axes_used);
    }
    for (size_t i = 0; given && i < given->count; i++)
        if (!params_lookup(reader, scope, given->keys[i]))
            return false;
    return true;
}
