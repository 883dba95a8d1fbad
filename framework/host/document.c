/* Builds the tree from libyaml's events. Its own loader would hide duplicate keys and has no bound
 * on depth. */
#include "document.h"

#include <errno.h>
#include <search.h>
#include <string.h>
#include <yaml.h>

typedef VEC(const Node *) Nodes;

typedef struct {
    const char *name;
    const Node *node;
} Anchor;

typedef struct {
    Pool *pool;
    const char *path;
    Buffer file;
    yaml_parser_t parser;
    yaml_event_t event;
    void *anchors; /* a tsearch tree of Anchor */
} Reader;

const Node *node_create_text(Pool *pool, const char *text, Location where) {
    Node *node = pool_alloc(pool, 1, sizeof(*node));
    *node = (Node){.kind = NODE_TEXT, .where = where, .text = text};
    return node;
}

bool node_is_empty(const Node *node) {
    return !node || (node->kind == NODE_TEXT ? !*node->text : node->count == 0);
}

bool node_expect(const Node *node, NodeKind kind, const char *what) {
    static const char *const kinds[] = {"text", "a list", "a map of keys to values"};
    return node->kind == kind || diag_error(node->where, "%s must be %s", what, kinds[kind]);
}

const Node *node_get(const Node *map, const char *key) {
    for (size_t i = 0; map && map->kind == NODE_MAP && i < map->count; i++)
        if (text_equals(map->keys[i]->text, key))
            return map->items[i];
    return NULL;
}

const char **node_texts(Pool *pool, const Node *node) {
    const char **texts = pool_alloc(pool, node->count + 2, sizeof(*texts));
    if (node->kind == NODE_TEXT && *node->text)
        texts[0] = node->text;
    for (size_t i = 0; i < node->count; i++)
        texts[i] = node->items[i]->text;
    return texts;
}

static Location reader_place(const Reader *reader, yaml_mark_t mark) {
    return (Location){reader->path, mark.line + 1, mark.column + 1};
}

/* libyaml gives only a byte offset for text that it cannot decode. */
static Location reader_place_of_byte(const Reader *reader, size_t offset) {
    Location where = {reader->path, 1, 1};
    for (size_t i = 0; i < offset && i < reader->file.size; i++) {
        where.line += reader->file.data[i] == '\n';
        where.column = reader->file.data[i] == '\n' ? 1 : where.column + 1;
    }
    return where;
}

static bool reader_next(Reader *reader) {
    yaml_parser_t *parser = &reader->parser;
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(parser, &reader->event))
        return true;
    if (parser->error == YAML_READER_ERROR)
        return diag_error(reader_place_of_byte(reader, parser->problem_offset),
                          "%s; save the file as UTF-8", parser->problem);

    const char *hint = "";
    if (strstr(reader->file.data, "\xc2\xa0"))
        hint = "; the file has a no-break space, which YAML does not take for a space";
    else if (text_equals(parser->problem, "found character that cannot start any token"))
        hint = "; indent with spaces, not tabs, and quote text that starts with @, ` or %";
    else if (parser->context && strstr(parser->context, "flow") && strstr(reader->file.data, "${"))
        hint = "; inside [] and {}, \"${name}\" needs its quotes";
    return diag_error(reader_place(reader, parser->problem_mark), "bad YAML: %s%s%s%s",
                      parser->problem, parser->context ? " " : "",
                      parser->context ? parser->context : "", hint);
}

static int compare_anchors(const void *a, const void *b) {
    return strcmp(((const Anchor *)a)->name, ((const Anchor *)b)->name);
}

static int compare_keys(const void *a, const void *b) {
    return strcmp(((const Node *)a)->text, ((const Node *)b)->text);
}

static void keep(void *item) {
    (void)item;
}

static const Node *read_node(Reader *reader, int depth);

static bool read_key(Reader *reader, int depth, Nodes *keys, void **seen) {
    const Node *key = read_node(reader, depth);
    if (!key)
        return false;
    if (key->kind != NODE_TEXT)
        return diag_error(key->where, "a key must be text");
    if (tfind(key, seen, compare_keys))
        return diag_error(key->where, "the key '%s' is given twice", key->text);
    tsearch(key, seen, compare_keys);
    VEC_PUSH(*keys, key);
    return reader_next(reader);
}

static const Node *read_collection(Reader *reader, NodeKind kind, Location where, int depth) {
    if (depth > DOCUMENT_MAX_DEPTH) {
        diag_error(where, "nested more than %d deep", DOCUMENT_MAX_DEPTH);
        return NULL;
    }
    Nodes keys = {0}, items = {0};
    void *seen = NULL;
    bool ok = reader_next(reader);
    while (ok && reader->event.type != YAML_SEQUENCE_END_EVENT &&
           reader->event.type != YAML_MAPPING_END_EVENT) {
        ok = kind == NODE_LIST || read_key(reader, depth, &keys, &seen);
        const Node *item = ok ? read_node(reader, depth) : NULL;
        VEC_PUSH(items, item);
        ok = item && reader_next(reader);
    }
    tdestroy(seen, keep);
    Node *node = pool_alloc(reader->pool, 1, sizeof(*node));
    *node = (Node){.kind = kind,
                   .where = where,
                   .items = pool_adopt(reader->pool, items.items),
                   .keys = pool_adopt(reader->pool, keys.items),
                   .count = items.count};
    return ok ? node : NULL;
}

static const Node *read_text(Reader *reader, Location where) {
    const char *text = (const char *)reader->event.data.scalar.value;
    if (strlen(text) != reader->event.data.scalar.length) {
        diag_error(where, "text cannot hold a NUL character");
        return NULL;
    }
    bool is_null = reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                   words_contain("~ null Null NULL", text);
    return node_create_text(reader->pool, is_null ? "" : pool_adopt(reader->pool, text_copy(text)),
                            where);
}

/* Reads the node that starts at the current event, and stops on its last event. */
static const Node *read_node(Reader *reader, int depth) {
    const yaml_event_t *event = &reader->event;
    Location where = reader_place(reader, event->start_mark);
    if (event->type == YAML_ALIAS_EVENT) {
        Anchor wanted = {.name = (const char *)event->data.alias.anchor};
        Anchor **found = tfind(&wanted, &reader->anchors, compare_anchors);
        if (!found)
            diag_error(where, "the alias '*%s' has no anchor before it", wanted.name);
        return found ? (*found)->node : NULL;
    }

    bool is_text = event->type == YAML_SCALAR_EVENT,
         is_map = event->type == YAML_MAPPING_START_EVENT;
    const yaml_char_t *label = is_text  ? event->data.scalar.anchor
                               : is_map ? event->data.mapping_start.anchor
                                        : event->data.sequence_start.anchor;
    const char *name = label ? pool_adopt(reader->pool, text_copy((const char *)label)) : NULL;
    const Node *node =
        is_text ? read_text(reader, where)
                : read_collection(reader, is_map ? NODE_MAP : NODE_LIST, where, depth + 1);
    if (node && name) {
        Anchor *anchor = pool_alloc(reader->pool, 1, sizeof(*anchor));
        anchor->name = name;
        Anchor **slot = tsearch(anchor, &reader->anchors, compare_anchors);
        if (slot)
            (*slot)->node = node;
    }
    return node;
}

/* Reads documents to the end of the stream. A stray `---` gives an empty one, which is harmless. */
static const Node *read_stream(Reader *reader) {
    const Node *root = NULL;
    while (reader_next(reader)) {
        if (reader->event.type == YAML_STREAM_END_EVENT) {
            if (!root)
                diag_error((Location){.file = reader->path}, "the file is empty");
            return root;
        }
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        const Node *node = reader_next(reader) ? read_node(reader, 0) : NULL;
        if (!node)
            break;
        if (node->kind == NODE_TEXT && !*node->text)
            continue;
        if (root) {
            diag_error(node->where, "a second YAML document; a file holds one pipeline");
            break;
        }
        root = node;
    }
    return NULL;
}

const Node *document_read(Pool *pool, const char *path, Location from) {
    Reader reader = {.pool = pool, .path = path};
    const Node *root = NULL;
    if (!buffer_read_file(&reader.file, path, DOCUMENT_MAX_BYTES)) {
        if (errno == EFBIG)
            diag_error(from, "'%s' is larger than the limit of %d MiB for a pipeline", path,
                       DOCUMENT_MAX_BYTES >> 20);
        else
            diag_error(from, "cannot read '%s': %s", path, strerror(errno));
    } else if (yaml_parser_initialize(&reader.parser)) {
        yaml_parser_set_input_string(&reader.parser, (const unsigned char *)reader.file.data,
                                     reader.file.size);
        root = read_stream(&reader);
        yaml_event_delete(&reader.event);
        yaml_parser_delete(&reader.parser);
    }
    tdestroy(reader.anchors, keep);
    free(reader.file.data);
    return root;
}
