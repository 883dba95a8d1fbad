/* Checks a step's `with:` against the options that its stage declares. */
#include "keys.h"
#include "run.h"

#include <errno.h>
#include <inttypes.h>

bool options_parse_bool(const Node *node, const char *what, bool *value) {
    *value = words_contain(TRUE_WORDS, node->text);
    return *value || words_contain(FALSE_WORDS, node->text) ||
           diag_error(node->where, "'%s' must be true or false, not '%s'", what, node->text);
}

static bool parse_int(const MtlcOption *option, const Node *node, int64_t *value) {
    char *end = NULL;
    errno = 0;
    *value = strtoll(node->text, &end, text_starts_with(node->text, "0x") ? 16 : 10);
    if (errno || *end)
        return diag_error(node->where, "'%s' must be a whole number, not '%s'", option->name,
                          node->text);
    if ((option->min || option->max) && (*value < option->min || *value > option->max))
        return diag_error(node->where, "'%s' must be from %" PRId64 " to %" PRId64 ", not %s",
                          option->name, option->min, option->max, node->text);
    return true;
}

static bool check_choice(Pool *pool, const MtlcOption *option, const Node *node) {
    if (words_contain(option->choices, node->text))
        return true;
    Strings known = pool_split_strings(pool, option->choices, " ");
    return diag_unknown(node->where, option->name, node->text, &known);
}

static bool option_bind(Pool *pool, const Step *step, const MtlcOption *option,
                        OptionValue *value) {
    /* An empty value asks for the default, so that a pipeline can pass an unset param on. */
    const Node *node = node_get(step->with, option->name);
    value->given = node && (node->kind != NODE_TEXT || *node->text);
    if (!value->given)
        node = node_create_text(pool, option->fallback ? option->fallback : "", step->where);
    value->where = node->where;
    value->text = node->kind == NODE_TEXT ? node->text : "";
    value->list = node_texts(pool, node);
    const char *folder = node->where.file ? path_directory(pool, node->where.file) : ".";
    if (option->type == MTLC_OPTION_PATHS) {
        const char **paths = node_texts(pool, node);
        for (const char **path = paths; *path; path++)
            *path = path_resolve(pool, folder, *path);
        value->list = paths;
    } else if (option->type != MTLC_OPTION_LIST && node->kind != NODE_TEXT) {
        return diag_error(node->where, "'%s' takes one value, not a list", option->name);
    }
    if (!*value->text)
        return true;

    bool truth = false, ok = true;
    switch (option->type) {
    case MTLC_OPTION_BOOL:
        ok = options_parse_bool(node, option->name, &truth);
        value->number = truth;
        value->text = truth ? "true" : "false";
        break;
    case MTLC_OPTION_INT:
        ok = parse_int(option, node, &value->number);
        break;
    case MTLC_OPTION_CHOICE:
        ok = check_choice(pool, option, node);
        break;
    case MTLC_OPTION_PATH:
        value->text = path_resolve(pool, folder, node->text);
        break;
    case MTLC_OPTION_STRING:
    case MTLC_OPTION_LIST:
    case MTLC_OPTION_PATHS:
        break;
    }
    return ok;
}

const OptionValue *options_find(const Step *step, const char *name) {
    const MtlcOption *options = step->plugin->stage.options;
    for (size_t i = 0; options && options[i].name; i++)
        if (text_equals(options[i].name, name))
            return &step->options[i];
    return NULL;
}

bool options_bind(Pool *pool, Step *step) {
    const MtlcStage *stage = &step->plugin->stage;
    Strings names = {0};
    for (const MtlcOption *option = stage->options; option && option->name; option++)
        VEC_PUSH(names, option->name);
    pool_adopt(pool, names.items);
    step->options = pool_alloc(pool, names.count, sizeof(*step->options));

    for (size_t i = 0; step->with && i < step->with->count; i++) {
        const Node *key = step->with->keys[i];
        if (!options_find(step, key->text))
            return diag_unknown(key->where, pool_printf(pool, "%s option", stage->name), key->text,
                                &names);
    }
    for (size_t i = 0; i < names.count; i++)
        if (!option_bind(pool, step, &stage->options[i], &step->options[i]))
            return false;
    return true;
}
