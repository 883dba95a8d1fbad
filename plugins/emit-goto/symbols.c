/* The table's entries: their names, their places in the source, and their JSON.
 *
 * A global has its name from the tree. A local is FUNCTION::NUMBER::NAME, which traces shorten to
 * NAME. The names that we add have a `$` or begin with __CPROVER. */
#include "translate.h"

#include <string.h>

static const char *const flag_keys[] = {
    "isType",      "isLvalue", "isStaticLifetime", "isThreadLocal",
    "isFileLocal", "isExtern", "isParameter",      "isAuxiliary",
};

static void add_text(Buffer *out, const char *text) {
    buffer_add(out, text, strlen(text));
}

static void add_key(Buffer *out, const char *key) {
    add_text(out, ",\"");
    add_text(out, key);
    add_text(out, "\":");
}

void entry_write(Translator *t, Entry entry) {
    Buffer *out = &t->out;
    const char *base_name = entry.base_name ? entry.base_name : entry.name;
    add_text(out, out->data[out->size - 1] == '{' ? "\n" : ",\n");
    json_add_text(out, entry.name);
    add_text(out, ":{\"mode\":\"C\",\"name\":");
    json_add_text(out, entry.name);
    add_key(out, "baseName");
    json_add_text(out, base_name);
    add_key(out, "prettyName");
    json_add_text(out, entry.pretty_name ? entry.pretty_name : base_name);
    for (size_t i = 0; i < COUNT_OF(flag_keys); i++) {
        if (entry.flags >> i & 1) {
            add_key(out, flag_keys[i]);
            add_text(out, "true");
        }
    }
    const struct {
        const char *key;
        Irep *irep;
    } parts[] = {{"location", entry.location}, {"type", entry.type}, {"value", entry.value}};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i].irep) {
            add_key(out, parts[i].key);
            irep_write(out, parts[i].irep);
        }
    }
    add_text(out, "}");

    /* Where paths meet, CBMC takes a variable that one never set to be as the other set it. */
    if (entry.flags & IS_EXTERN && !text_starts_with(entry.name, "__CPROVER_"))
        entry.value = LEAF(t, IREP_UNKNOWN, entry.type);
    if (entry.value && entry.flags & IS_STATIC_LIFETIME) {
        struct Irep *setting =
            NODE(t, IREP_ASSIGN, NULL, symbol_named(t, entry.name, entry.type), entry.value);
        setting->location = entry.location;
        add_text(&t->initialisers, ",");
        irep_write(&t->initialisers, setting);
    }
}

static Irep *location_of(Translator *t, TreeLocation place, Irep *class_name, Irep *description) {
    bool is_known = place.file && place.line;
    return NODE(t, IREP_LOCATION, NULL, is_known ? TEXT(t, place.file) : NULL,
                is_known ? irep_decimal(&t->ireps, place.line) : NULL, t->function_name, class_name,
                description);
}

Irep *location_with(Translator *t, Irep *class_name, Irep *description) {
    return location_of(t, t->place, class_name, description);
}

Irep *location_here(void *translator) {
    Translator *t = translator;
    if (!t->location || t->place.file != t->located_place.file ||
        t->place.line != t->located_place.line) {
        t->located_place = t->place;
        t->location = location_with(t, NULL, NULL);
    }
    return t->location;
}

void symbol_enter(Translator *t, const TreeSymbol *function, const char *name, TreeLocation place) {
    ireps_recycle(&t->ireps);
    t->function = function;
    t->scope = name;
    t->function_name = name ? TEXT(t, name) : NULL;
    t->place = place;
    t->location = NULL;
    t->temporaries = 0;
}

Irep *symbol_named(Translator *t, const char *name, Irep *type) {
    return irep_keep(&t->ireps, NODE(t, IREP_SYMBOL, type, TEXT(t, name)));
}

Irep *symbol_declare(Translator *t, Entry entry) {
    Irep *symbol = symbol_named(t, entry.name, entry.type);
    if (map_get(&t->declared, symbol) == MAP_ABSENT) {
        map_put(&t->declared, symbol, 1);
        entry_write(t, entry);
    }
    return symbol;
}

const char *global_name(Translator *t, const TreeSymbol *global) {
    bool is_function = global->type->kind == TREE_FUNCTION;
    if (is_function && !global->is_defined && library_model(global->link_name) == MODEL_CBMC)
        return library_name(global->link_name);
    /* Nothing else may take the name of a function of CBMC's, or of one of its own symbols. */
    bool is_renamed = !text_equals(global->name, global->link_name);
    if ((is_renamed && library_model(global->name) == MODEL_CBMC) ||
        text_starts_with(global->name, "__CPROVER_"))
        return pool_printf(&t->pool, "$%s", global->name);
    return global->name;
}

const char *shown_name(const TreeSymbol *symbol) {
    return symbol->source_name && *symbol->source_name ? symbol->source_name : symbol->name;
}

static const char *local_write(Translator *t, Entry entry, size_t number, TreeLocation place) {
    entry.name = pool_printf(&t->pool, "%s::%zu::%s", t->scope, number, entry.base_name);
    entry.flags |= IS_LOCAL;
    entry.location = entry.flags & IS_AUXILIARY ? NULL : location_of(t, place, NULL, NULL);
    entry_write(t, entry);
    return entry.name;
}

static const char *variable_write(Translator *t, const TreeSymbol *local) {
    Entry entry = {.base_name = shown_name(local), .type = type_of(t, local->type)};
    entry.flags = local->storage == TREE_PARAMETER ? IS_PARAMETER
                  : local->is_temporary            ? IS_AUXILIARY
                                                   : 0;
    const char *name = local_write(t, entry, t->temporaries++, local->location);
    t->symbols[local->id] = symbol_named(t, name, entry.type);
    return name;
}

Irep *symbol_of(Translator *t, const TreeSymbol *symbol) {
    if (t->symbols[symbol->id])
        return t->symbols[symbol->id];
    if (symbol->storage != TREE_GLOBAL) {
        variable_write(t, symbol);
    } else {
        t->symbols[symbol->id] = symbol_named(t, global_name(t, symbol), type_of_global(t, symbol));
        if (symbol->type->kind == TREE_FUNCTION && !symbol->is_defined)
            VEC_PUSH(t->wanted, symbol);
    }
    return t->symbols[symbol->id];
}

Irep *signature_write(Translator *t, const TreeSymbol *function) {
    const TreeType *type = function->type;
    IrepList parameters = {0};
    for (size_t i = 0; i < type->field_count; i++) {
        Entry entry = {.base_name =
                           function->is_defined ? shown_name(function->parameters[i]) : "unused",
                       .type = type_of(t, type->fields[i].type),
                       .flags = IS_PARAMETER};
        const char *name = function->is_defined ? variable_write(t, function->parameters[i])
                                                : local_write(t, entry, i, function->location);
        VEC_PUSH(parameters,
                 NODE(t, IREP_PARAMETER, entry.type, TEXT(t, name), TEXT(t, entry.base_name)));
    }
    Irep *code = type_code(t, type_of(t, type->target), parameters.items, parameters.count,
                           type->is_variadic);
    free((void *)parameters.items);
    return code;
}

static void global_write(Translator *t, const TreeSymbol *global) {
    bool is_function = global->type->kind == TREE_FUNCTION;
    Entry entry = {.name = global_name(t, global), .flags = global->is_static ? IS_FILE_LOCAL : 0};
    symbol_enter(t, is_function ? global : NULL, is_function ? entry.name : NULL, global->location);
    entry.location = location_here(t);
    entry.pretty_name = shown_name(global);
    if (is_function) {
        entry.type = signature_write(t, global);
        entry.value = function_body(t, global);
    } else {
        entry.type = type_of_global(t, global);
        entry.flags |= IS_GLOBAL | (global->is_thread_local ? IS_THREAD_LOCAL : 0);
        entry.flags |= global->is_temporary ? IS_AUXILIARY : 0;
        if (!global->is_defined)
            entry.flags |= IS_EXTERN; /* so it starts unknown */
        else
            entry.value = global->value ? stored_value(t, global->value) : zero_of(t, global->type);
    }
    entry_write(t, entry);
}

void globals_write(Translator *t) {
    for (size_t i = 0; i < t->program->globals.count; i++) {
        const TreeSymbol *global = t->program->globals.items[i];
        if (global->is_defined || global->type->kind != TREE_FUNCTION)
            global_write(t, global);
    }
}
