#include "side_files.h"

#include <string.h>

#define LISTING "dependency-file"

/* Each takes one or two dashes, and its path after '=' or as the next word. */
static const struct {
    const char *option;
    bool is_text;
} kinds[] = {{LISTING, true},      {"Map", true},         {"why-extract", true},
             {"output-def", true}, {"out-implib", false}, {"print-archive-stats", true}};

struct SideFile {
    size_t kind;
    const char *path, *scratch;
};

static const char *divert(Linker *linker, size_t kind, const char *path) {
    /* To the linker, this stands for its own standard output. */
    if (text_equals(path, "-") || !*path)
        return path;
    const char *scratch =
        pool_printf(&linker->pool, "%s.%zu", linker->result, linker->side_files.count);
    SideFile *file = pool_alloc(&linker->pool, 1, sizeof(*file));
    *file = (SideFile){kind, path, scratch};
    VEC_PUSH(linker->side_files, file);
    return scratch;
}

void side_files_divert(Linker *linker, const char **command) {
    for (const char **word = command; *word; word++) {
        const char *name = *word + strspn(*word, "-");
        for (size_t i = 0; **word == '-' && i < COUNT_OF(kinds); i++) {
            size_t length = strlen(kinds[i].option);
            if (text_equals(name, kinds[i].option) && word[1])
                word[1] = divert(linker, i, word[1]);
            else if (text_starts_with(name, kinds[i].option) && name[length] == '=')
                *word = pool_printf(&linker->pool, "%.*s=%s", (int)(name + length - *word), *word,
                                    divert(linker, i, name + length + 1));
        }
    }
}

static bool is_listing(const SideFile *file) {
    return text_equals(kinds[file->kind].option, LISTING);
}

const char *side_files_listing(const Linker *linker) {
    for (size_t i = linker->side_files.count; i-- > 0;)
        if (is_listing(linker->side_files.items[i]))
            return linker->side_files.items[i]->scratch;
    return NULL;
}

void side_files_add_tidy(Buffer *tidy, const Linker *linker, const char *text) {
    for (const char *at = NULL; (at = strstr(text, linker->folder));
         text = at + strlen(linker->folder))
        buffer_add(tidy, text, (size_t)(at - text));
    buffer_printf(tidy, "%s", text);
}

static void add_for_make(Buffer *text, const char *path) {
    for (const char *at = path; *at; at++)
        buffer_printf(text, "%s%c", *at == '$' ? "$" : strchr(" #", *at) ? "\\" : "", *at);
}

/* After the rule, each file that was read has a line "PATH:" of its own. */
static void add_rules(Buffer *rules, Linker *linker, const char *listing) {
    Pool *pool = &linker->pool;
    const char *output = linker->host->setting(linker->host, MTLC_SETTING_OUTPUT);
    /* The name of the whole run's folder, in which mtlc-cc keeps its objects too. */
    const char *scratch = path_base(path_directory(pool, path_directory(pool, linker->result)));
    const char **lines = pool_split(pool, listing, "\n");
    Buffer empty_rules = {0};
    add_for_make(rules, output ? output : "a.out");
    buffer_printf(rules, ":");
    for (const char **line = lines; *line; line++) {
        if (line == lines || !text_ends_with(*line, ":") || strstr(*line, scratch))
            continue;
        buffer_printf(rules, " \\\n %.*s", (int)strlen(*line) - 1, *line);
        buffer_printf(&empty_rules, "\n%s\n", *line);
    }
    buffer_printf(rules, "\n%s", buffer_text(&empty_rules));
    free(empty_rules.data);
}

bool side_files_write(Linker *linker) {
    const MtlcHost *host = linker->host;
    bool ok = true;
    for (size_t i = 0; ok && i < linker->side_files.count; i++) {
        const SideFile *file = linker->side_files.items[i];
        Buffer written = {0}, text = {0};
        /* Of two paths for one kind, the linker writes only the later. */
        if (!buffer_read_file(&written, file->scratch, SIZE_MAX))
            continue;
        if (is_listing(file))
            add_rules(&text, linker, written.data);
        else if (kinds[file->kind].is_text)
            side_files_add_tidy(&text, linker, written.data);
        const Buffer *bytes = text.data ? &text : &written;
        ok = host->write(host, file->path, (MtlcBytes){bytes->data, bytes->size}) == MTLC_OK;
        free(written.data);
        free(text.data);
    }
    return ok;
}
