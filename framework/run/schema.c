/* --schema: a JSON Schema (draft 7) of pipeline files, from the keys, the stages and the shipped
 * pipelines.
 *
 * The host reads every scalar as text, but a validator sees YAML's types. So each value is allowed
 * in every type that its text may get, and any may be empty or hold a `${param}`. */
#include "catalog.h"
#include "cli.h"
#include "keys.h"

#include <jansson.h>
#include <string.h>

/* The definitions that depend on no table. */
static const char fixed[] =
    "{'later': {'type': ['string', 'null'], 'pattern': '^$|[$][{]'},"
    " 'text': {'type': ['string', 'number', 'boolean', 'null']},"
    " 'texts': {'type': ['string', 'number', 'boolean', 'null', 'array'],"
    "           'items': {'$ref': '#/definitions/text'}},"
    " 'values': {'type': ['object', 'null'],"
    "            'additionalProperties': {'$ref': '#/definitions/texts'}},"
    " 'matrix': {'type': ['object', 'null'], 'additionalProperties': {"
    "     'type': ['string', 'number', 'boolean', 'array'], 'minItems': 1,"
    "     'items': {'if': {'type': 'object'},"
    "               'then': {'allOf': [{'$ref': '#/definitions/values'}], 'required': ['name']},"
    "               'else': {'$ref': '#/definitions/texts'}}}},"
    " 'use': {'if': {'type': 'array'}, 'then': {'items': {'$ref': '#/definitions/name'}},"
    "         'else': {'$ref': '#/definitions/name'}},"
    " 'steps': {'type': 'array', 'minItems': 1, 'items': {"
    "     'if': {'type': 'object'}, 'then': {'$ref': '#/definitions/step'},"
    "     'else': {'$ref': '#/definitions/name'}}}}";

static json_t *fixed_definitions(Pool *pool) {
    char *text = pool_printf(pool, "%s", fixed);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    return json_loads(text, 0, NULL);
}

static json_t *reference(const char *definition) {
    return json_pack("{s:s+}", "$ref", "#/definitions/", definition);
}

/* In draft 7 nothing may stand beside a $ref. Help that is absent or not UTF-8 is left out. */
static json_t *described(json_t *schema, const char *help) {
    if (json_object_get(schema, "$ref"))
        schema = json_pack("{s:[o]}", "allOf", schema);
    json_object_set_new(schema, "description", json_string(help));
    return schema;
}

static json_t *or_later(json_t *schema) {
    return json_pack("{s:[o,o]}", "anyOf", schema, reference("later"));
}

static void add_distinct(json_t *array, json_t *value) {
    bool seen = false;
    for (size_t i = 0; i < json_array_size(array); i++)
        seen |= json_equal(json_array_get(array, i), value) != 0;
    if (seen)
        json_decref(value);
    else
        json_array_append_new(array, value);
}

static json_t *choice_schema(Pool *pool, const char *choices) {
    json_t *values = json_array();
    for (const char **word = pool_split(pool, choices, " "); *word; word++) {
        add_distinct(values, json_string(*word));
        char *end = NULL;
        double number = strtod(*word, &end);
        if (!*end)
            add_distinct(values, json_real(number));
        else if (words_contain(TRUE_WORDS " " FALSE_WORDS, *word))
            add_distinct(values, json_boolean(words_contain(TRUE_WORDS, *word)));
    }
    return or_later(json_pack("{s:o}", "enum", values));
}

static json_t *number_schema(const MtlcOption *option) {
    json_t *schema = json_pack("{s:[s,s], s:s}", "type", "integer", "string", "pattern",
                               "^([-+]?[0-9]+|0x[0-9a-fA-F]+)$");
    if (option->min || option->max)
        json_object_update_new(schema, json_pack("{s:I, s:I}", "minimum", (json_int_t)option->min,
                                                 "maximum", (json_int_t)option->max));
    return or_later(schema);
}

static json_t *value_schema(Pool *pool, const MtlcOption *option) {
    switch (option->type) {
    case MTLC_OPTION_BOOL:
        return reference("boolean");
    case MTLC_OPTION_INT:
        return number_schema(option);
    case MTLC_OPTION_CHOICE:
        return choice_schema(pool, option->choices);
    case MTLC_OPTION_LIST:
    case MTLC_OPTION_PATHS:
        return reference("texts");
    case MTLC_OPTION_STRING:
    case MTLC_OPTION_PATH:
        break;
    }
    return reference("text");
}

/* `option` may be NULL, for any value. */
static void add_value(Pool *pool, json_t *properties, const char *name, const MtlcOption *option,
                      const char *fallback) {
    json_t *schema = described(option ? value_schema(pool, option) : reference("texts"),
                               option ? option->help : NULL);
    if (fallback && *fallback)
        json_object_set_new(schema, "default", json_string(fallback));
    json_object_set_new(properties, name, schema);
}

static json_t *closed_map(json_t *properties) {
    return json_pack("{s:o, s:b}", "properties", properties, "additionalProperties", false);
}

static json_t *keys_schema(const Key *keys) {
    json_t *properties = json_object();
    for (const Key *key = keys; key->name; key++)
        json_object_set_new(properties, key->name, described(reference(key->shape), key->help));
    return closed_map(properties);
}

/* What `with` may hold. */
static json_t *with_schema(Pool *pool, const Offer *offer) {
    json_t *properties = json_object();
    Outline outline;
    if (offer->stage) {
        for (const MtlcOption *option = offer->stage->options; option && option->name; option++)
            add_value(pool, properties, option->name, option, option->fallback);
    } else if (catalog_outline(pool, loader_pipeline_path(pool, offer->name), &outline)) {
        for (const Setting *param = outline.settings; param->name; param++)
            add_value(pool, properties, param->name, param->option, param->fallback);
    }
    return closed_map(properties);
}

typedef struct {
    json_t *names, *rules, *validators;
} Uses;

static void add_offers(Pool *pool, const Offer *offers, Uses *uses) {
    for (const Offer *offer = offers; offer->name; offer++) {
        /* In a step, a stage wins over a pipeline of its name. */
        if (!offer->stage && loader_find_plugin(pool, offer->name))
            continue;
        if (offer->stage && offer->stage->shape == MTLC_VALIDATOR) {
            json_array_append_new(uses->validators, with_schema(pool, offer));
            continue;
        }
        json_array_append_new(uses->names,
                              described(json_pack("{s:s}", "const", offer->name), offer->summary));
        json_array_append_new(uses->rules,
                              json_pack("{s:{s:{s:{s:s}}, s:[s]}, s:{s:{s:o}}}", "if", "properties",
                                        "use", "const", offer->name, "required", "use", "then",
                                        "properties", "with", with_schema(pool, offer)));
    }
}

static json_t *map_or(json_t *map, json_t *otherwise) {
    return json_pack("{s:{s:s}, s:o, s:o}", "if", "type", "object", "then", map, "else", otherwise);
}

static json_t *definitions(Pool *pool) {
    Uses uses = {json_array(), json_array(), json_array()};
    add_offers(pool, catalog_stages(pool), &uses);
    add_offers(pool, catalog_pipelines(pool), &uses);
    json_array_append_new(uses.names, json_pack("{s:s}", "pattern", "/|[.](so|ya?ml)$|[$][{]"));
    if (!json_array_size(uses.validators))
        json_array_append_new(uses.validators, reference("values"));

    json_t *step = keys_schema(step_keys), *all = fixed_definitions(pool);
    json_object_update_new(step, json_pack("{s:[s], s:o}", "required", "use", "allOf", uses.rules));
    const struct {
        const char *name;
        json_t *schema;
    } made[] = {
        {"boolean", choice_schema(pool, TRUE_WORDS " " FALSE_WORDS)},
        {"on_refuted", choice_schema(pool, ON_REFUTED_WORDS)},
        {"target", map_or(keys_schema(target_keys), reference("text"))},
        {"sweep", map_or(keys_schema(sweep_keys), json_pack("{s:s}", "type", "null"))},
        {"validate", map_or(json_pack("{s:o}", "anyOf", uses.validators), reference("boolean"))},
        {"name", json_pack("{s:s, s:o}", "type", "string", "anyOf", uses.names)},
        {"step", step},
    };
    for (size_t i = 0; i < COUNT_OF(made); i++)
        json_object_set_new(all, made[i].name, made[i].schema);
    return all;
}

void schema_render(Buffer *text) {
    Pool pool = {0};
    json_t *schema =
        json_pack("{s:s, s:s, s:s, s:[s]}", "$schema", "http://json-schema.org/draft-07/schema#",
                  "title", "An mtlc pipeline", "type", "object", "required", "stages");
    json_object_update_new(schema, keys_schema(pipeline_keys));
    json_object_set_new(schema, "definitions", definitions(&pool));
    /* Fewer digits than a double has, so that the choice 1.1 is written as it was given. */
    char *dumped = json_dumps(schema, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
    buffer_printf(text, "%s\n", dumped);
    free(dumped);
    json_decref(schema);
    pool_destroy(&pool);
}
