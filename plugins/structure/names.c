/* C identifiers for whatever the IR and the source call things. */
#include "unit.h"

#include <ctype.h>

enum { LONGEST_NAME = 96 };

void names_begin(Unit *u) {
    for (const char **word = pool_split(&u->pool, tree_reserved_words, " "); *word; word++)
        remember(&u->reserved, text_key(*word, 0), *word);
}

static bool is_word_character(char c) {
    return c > 0 && (isalnum(c) || c == '_');
}

static bool is_reserved(Unit *u, const char *name) {
    bool is_compilers = text_starts_with(name, "__builtin_") ||
                        (text_starts_with(name, "__") && text_ends_with(name, "__"));
    return is_compilers || lookup(&u->reserved, text_key(name, 0));
}

static bool is_identifier(Unit *u, const char *text) {
    const char *c = text;
    while (is_word_character(*c))
        c++;
    return *text && !*c && !isdigit(*text) && !is_reserved(u, text);
}

const char *identifier(Unit *u, const char *text, const char *fallback) {
    if (is_identifier(u, text))
        return tree_text(u->program, text, strlen(text));
    Buffer name = {0};
    bool needs_gap = false;
    for (const char *c = text; *c && name.size < LONGEST_NAME; c++) {
        if (!is_word_character(*c)) {
            needs_gap = name.size && name.data[name.size - 1] != '_';
            continue;
        }
        buffer_printf(&name, "%s%c",
                      !name.size && isdigit(*c) ? "v"
                      : needs_gap && *c != '_'  ? "_"
                                                : "",
                      *c);
        needs_gap = false;
    }
    if (name.size && is_reserved(u, name.data))
        buffer_printf(&name, "%s", text_ends_with(name.data, "_") ? "1" : "_");
    size_t skip = text_starts_with(buffer_text(&name), "__builtin_") ? 2 : 0;
    const char *kept =
        name.size ? tree_text(u->program, name.data + skip, name.size - skip) : fallback;
    free(name.data);
    return kept;
}

const char *unique_name(Unit *u, Map *taken, const char *name) {
    const void *key = text_key(name, 0);
    size_t number = map_get(taken, key);
    if (number != MAP_ABSENT) {
        Buffer numbered = {0};
        do {
            numbered.size = 0;
            buffer_printf(&numbered, "%s_%zu", name, ++number);
        } while (map_get(taken, text_key(numbered.data, 0)) != MAP_ABSENT);
        map_put(taken, key, number);
        name = tree_text(u->program, numbered.data, numbered.size);
        free(numbered.data);
    }
    map_put(taken, text_key(name, 0), 1);
    return name;
}

/* Where one spelling begins another, the longer comes first. */
static const struct {
    const char *text, *word;
} spellings[] = {
    {"(anonymous namespace)::", ""},
    {"::__1::", "__"},
    {"::__cxx11::", "__"},
    {"::", "__"},
    {"operator()", "operator_call"},
    {"operator[]", "operator_index"},
    {"operator->", "operator_arrow"},
    {"operator<=>", "operator_compare"},
    {"operator<<", "operator_shl"},
    {"operator>>", "operator_shr"},
    {"operator<=", "operator_le"},
    {"operator>=", "operator_ge"},
    {"operator<", "operator_lt"},
    {"operator>", "operator_gt"},
    {"operator==", "operator_eq"},
    {"operator!=", "operator_ne"},
    {"operator++", "operator_inc"},
    {"operator--", "operator_dec"},
    {"operator&&", "operator_and"},
    {"operator||", "operator_or"},
    {"operator+", "operator_add"},
    {"operator-", "operator_sub"},
    {"operator*", "operator_mul"},
    {"operator/", "operator_div"},
    {"operator%", "operator_mod"},
    {"operator&", "operator_bitand"},
    {"operator|", "operator_bitor"},
    {"operator^", "operator_xor"},
    {"operator!", "operator_not"},
    {"operator~", "operator_compl"},
    {"=", " assign"},
    {"~", "dtor_"},
    {"[]", " array"},
    {" const", ""},
    {"*", " ptr"},
    {"&&", " rref"},
    {"&", " ref"},
};

/* C++ text as words, leaving out template arguments that nest deeper than `depth`. */
static void add_words(Buffer *words, const char *text, int depth) {
    for (const char *c = text; *c;) {
        if (text_starts_with(c, "[abi:")) {
            c += strcspn(c, "]");
            continue;
        }
        size_t i = 0;
        while (i < COUNT_OF(spellings) &&
               (*c != *spellings[i].text || !text_starts_with(c, spellings[i].text)))
            i++;
        bool is_spelt = i < COUNT_OF(spellings);
        depth -= !is_spelt && *c == '<';
        if (depth >= 0)
            buffer_add(words, is_spelt ? spellings[i].word : c,
                       is_spelt ? strlen(spellings[i].word) : 1);
        depth += !is_spelt && *c == '>';
        c += is_spelt ? strlen(spellings[i].text) : 1;
    }
}

/* ns::f(int) becomes ns__f_int. NULL if the name is not mangled. */
static const char *demangled(Unit *u, TreeSymbol *symbol) {
    char *name, *parameters;
    if (!text_starts_with(symbol->link_name, "_Z") ||
        !shim_demangle(symbol->link_name, &name, &parameters))
        return NULL;
    Buffer words = {0};
    buffer_printf(&words, "%s%s", name, parameters ? parameters : "");
    symbol->source_name = tree_text(u->program, words.data, words.size);
    for (int depth = 1; depth >= 0 && (depth == 1 || words.size > LONGEST_NAME / 2); depth--) {
        words.size = 0;
        add_words(&words, name, depth);
        /* A bare name could be one of the C library's. */
        if (text_equals(parameters, "()") && !strstr(name, "::"))
            buffer_printf(&words, " void");
        else if (parameters)
            add_words(&words, parameters, depth);
    }
    const char *result = identifier(u, buffer_text(&words), "symbol");
    free(words.data);
    free(name);
    free(parameters);
    return result;
}

const char *name_constant(Unit *u, const char *text) {
    const char *name = identifier(u, text, "constant");
    if (library_type(u, name))
        name = identifier(u, pool_printf(&u->pool, "%s_", name), name);
    name = unique_name(u, &u->global_names, name);
    remember(&u->constant_names, text_key(name, 0), name);
    return name;
}

bool keeps_name(Unit *u, const char *link_name) {
    return is_identifier(u, link_name) && !text_starts_with(link_name, "_Z");
}

void name_global(Unit *u, TreeSymbol *symbol) {
    const char *name = demangled(u, symbol);
    if (!name)
        name = identifier(u, symbol->link_name, "global");
    bool is_renamed = symbol->is_static || !text_equals(name, symbol->link_name);
    if (is_renamed &&
        (library_type(u, name) || shim_is_library_name(name) || text_equals(name, "main")))
        name = identifier(u, pool_printf(&u->pool, "%s_", name), name);
    symbol->name = unique_name(u, &u->global_names, name);
}
