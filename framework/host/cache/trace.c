#include "trace.h"

#include "run.h"

#include <fts.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_TREE_ENTRIES 10000

typedef enum { EFFECT_WARNING, EFFECT_RELAY, EFFECT_FILE } Effect;

/* A file is one dependency, whether its content or its stamp stands for it. */
static const void *known_key(DependencyKind kind, const char *name) {
    Digest key = digest_bytes(name, strlen(name));
    key.low += (uint64_t)(kind == DEPEND_STAMP ? DEPEND_CONTENT : kind) << 1;
    return map_key_of(key.low);
}

static const Dependency *find(const Trace *trace, DependencyKind kind, const char *name) {
    size_t index = map_get(&trace->known, known_key(kind, name));
    const Dependency *found = index == MAP_ABSENT ? NULL : &trace->dependencies.items[index];
    return found && text_equals(found->name, name) ? found : NULL;
}

static void add(Trace *trace, Dependency dependency) {
    dependency.name = pool_adopt(&trace->pool, text_copy(dependency.name));
    map_put(&trace->known, known_key(dependency.kind, dependency.name), trace->dependencies.count);
    VEC_PUSH(trace->dependencies, dependency);
}

Digest trace_depend(Trace *trace, DependencyKind kind, const char *name, size_t limit,
                    const struct timespec *since) {
    const Dependency *known = find(trace, kind, name);
    if (known)
        return known->value;
    Dependency dependency = {.kind = kind, .name = name};
    trace->unsteady |= !dependency_read(&dependency, limit, since);
    add(trace, dependency);
    return dependency.value;
}

static int compare_entries(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

void trace_depend_on_tree(Trace *trace, const char *path) {
    FTS *tree = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL, compare_entries);
    trace->unsteady |= !tree;
    size_t count = 0;
    for (const FTSENT *entry = NULL; !trace->unsteady && (entry = fts_read(tree));) {
        trace_depend(trace, DEPEND_CONTENT, entry->fts_path, TRACE_CONTENT_LIMIT, NULL);
        trace->unsteady |= ++count > MAX_TREE_ENTRIES;
    }
    if (tree)
        fts_close(tree);
}

void trace_add_dependencies(Trace *trace, const Trace *other) {
    trace->impure |= other->impure;
    trace->unsteady |= other->unsteady;
    for (size_t i = 0; i < other->dependencies.count; i++) {
        const Dependency *dependency = &other->dependencies.items[i];
        const Dependency *known = find(trace, dependency->kind, dependency->name);
        if (!known || known->kind != dependency->kind ||
            !digest_equals(known->value, dependency->value))
            add(trace, *dependency);
    }
}

bool trace_has_read(const Trace *trace, const char *path) {
    struct stat file, other;
    if (!path || stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return false;
    for (size_t i = 0; i < trace->dependencies.count; i++) {
        const Dependency *dependency = &trace->dependencies.items[i];
        if ((dependency->kind == DEPEND_CONTENT || dependency->kind == DEPEND_STAMP) &&
            stat(dependency->name, &other) == 0 && other.st_ino == file.st_ino &&
            other.st_dev == file.st_dev)
            return true;
    }
    return false;
}

bool trace_is_current(const Trace *trace) {
    for (size_t i = 0; i < trace->dependencies.count && !trace->unsteady; i++)
        if (!dependency_holds(&trace->dependencies.items[i], true))
            return false;
    return !trace->unsteady;
}

static void add_effect(Trace *trace, Effect effect, Location where, MtlcBytes bytes) {
    fields_put_number(&trace->effects, effect);
    fields_put_text(&trace->effects, where.file);
    fields_put_number(&trace->effects, where.line);
    fields_put_number(&trace->effects, where.column);
    fields_put_bytes(&trace->effects, bytes.data, bytes.size);
}

void trace_warning(Trace *trace, Location where, const char *text) {
    add_effect(trace, EFFECT_WARNING, where, (MtlcBytes){text, strlen(text)});
    trace->asked |= ASKED_PLACE;
}

void trace_relay(Trace *trace, const char *text) {
    add_effect(trace, EFFECT_RELAY, NOWHERE, (MtlcBytes){text, strlen(text)});
    trace->asked |= ASKED_PLACE;
}

void trace_file(Trace *trace, const char *path) {
    Buffer bytes = {0};
    /* What went to a device cannot be read back, nor what was added to a standard stream. */
    if (!text_starts_with(path, "/dev/") && !text_starts_with(path, "/proc/") &&
        !text_equals(path, "-") && file_is_regular(path) &&
        buffer_read_file(&bytes, path, INPUT_MAX_BYTES))
        add_effect(trace, EFFECT_FILE, (Location){.file = path},
                   (MtlcBytes){bytes.data, bytes.size});
    else
        trace->unsteady = true;
    free(bytes.data);
}

bool trace_repeat(const Trace *trace) {
    Fields fields = fields_of((MtlcBytes){buffer_text(&trace->effects), trace->effects.size});
    bool ok = true;
    while (ok && fields_remain(&fields)) {
        uint64_t effect = fields_get_number(&fields);
        const char *file = fields_get_text(&fields);
        Location where = {.file = *file ? file : NULL};
        where.line = fields_get_number(&fields);
        where.column = fields_get_number(&fields);
        MtlcBytes bytes = fields_get_bytes(&fields);
        Buffer text = {0};
        buffer_add(&text, bytes.data, bytes.size);
        if (effect == EFFECT_FILE)
            ok = output_replace(file, bytes, false);
        else if (effect == EFFECT_WARNING)
            diag_warning(where, "%s", text.data);
        else
            diag_relay(text.data);
        free(text.data);
    }
    return ok;
}

static void put_value(Buffer *fields, const Dependency *dependency) {
    fields_put_number(fields, dependency->kind);
    fields_put_text(fields, dependency->name);
    fields_put_digest(fields, dependency->value);
}

void trace_put_values(Buffer *fields, const Trace *trace) {
    for (size_t i = 0; i < trace->dependencies.count; i++)
        put_value(fields, &trace->dependencies.items[i]);
}

void trace_put(Buffer *fields, const Trace *trace) {
    fields_put_number(fields, trace->asked);
    fields_put_number(fields, trace->impure);
    fields_put_number(fields, trace->dependencies.count);
    for (size_t i = 0; i < trace->dependencies.count; i++) {
        put_value(fields, &trace->dependencies.items[i]);
        fields_put_digest(fields, trace->dependencies.items[i].stamp);
    }
    fields_put_bytes(fields, trace->effects.data, trace->effects.size);
}

bool trace_get(Fields *fields, Trace *trace) {
    trace->asked = (unsigned)fields_get_number(fields);
    trace->impure = fields_get_number(fields);
    for (uint64_t left = fields_get_number(fields); left; left--) {
        Dependency dependency = {
            .kind = (DependencyKind)(fields_get_number(fields) % DEPEND_KIND_COUNT)};
        dependency.name = fields_get_text(fields);
        dependency.value = fields_get_digest(fields);
        dependency.stamp = fields_get_digest(fields);
        if (fields->bad || !dependency_holds(&dependency, false))
            return false;
        add(trace, dependency);
    }
    MtlcBytes effects = fields_get_bytes(fields);
    buffer_add(&trace->effects, effects.data, effects.size);
    return !fields->bad;
}

void trace_destroy(Trace *trace) {
    free(trace->dependencies.items);
    free(trace->known.slots);
    free(trace->effects.data);
    pool_destroy(&trace->pool);
    *trace = (Trace){0};
}
