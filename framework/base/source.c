#include "source.h"

#include <string.h>

#define KNOWN_ENDINGS ".c .cc .cpp .cxx .cl .cu .ll .bc .cir .mlir .mlirbc .ir .adb .ads .o .a .so"

bool source_read(const MtlcHost *host, const MtlcModule *module, size_t limit, Buffer *file,
                 MtlcBytes *text) {
    if (!buffer_read_file(file, host->module_name(module), limit)) {
        host->error(host, "cannot read the file: %s", buffer_read_error(file, limit));
        return false;
    }
    const char *start = text_after_mark(file->data);
    if (!start) {
        host->error(host, UTF16_REFUSAL);
        return false;
    }
    *text = (MtlcBytes){start, file->size - (size_t)(start - file->data)};
    return true;
}

/* The closing quote, or else the end of the line. */
static const char *string_end(const char *quote) {
    const char *at = quote + 1;
    while (*(at += strcspn(at, "\"\\\n")) == '\\' && at[1])
        at += 2;
    return at;
}

/* The first bracket that is nested too deep, or NULL. It looks no further than a NUL. */
static const char *find_deep_nesting(const char *text, const char *comment, size_t limit) {
    size_t depth = 0;
    for (const char *at = text; *(at += strcspn(at, "\"/;([{<)]}>")); at += *at != '\0') {
        if (*at == '"') {
            at = string_end(at);
        } else if (*at == '/' || *at == ';') {
            at += text_starts_with(at, comment) ? strcspn(at, "\r\n") : 0;
        } else if (*at == '(' || *at == '[' || *at == '{' || *at == '<') {
            if ((*at != '<' || at[1] != '=') && ++depth > limit)
                return at;
        } else if (*at != '>' || (at[1] != '=' && (at == text || at[-1] != '-'))) {
            depth -= depth > 0;
        }
    }
    return NULL;
}

bool source_check_nesting(const MtlcHost *host, MtlcBytes text, const char *comment, size_t limit) {
    const char *deep = find_deep_nesting(text.data, comment, limit);
    const char *place = deep ? deep : memchr(text.data, '\0', text.size);
    if (!place)
        return true;
    size_t line = 1;
    for (const char *at = text.data; at < place; at++)
        line += *at == '\n';
    if (deep)
        host->error(host, "brackets are nested more than %zu deep on line %zu", limit, line);
    else
        host->error(host, "this is not text: line %zu has a NUL byte", line);
    return false;
}

MtlcStatus source_check_endings(const MtlcHost *host, const char *own, const char *what) {
    const char *const *inputs = host->inputs(host);
    for (const char *const *input = inputs; *input; input++)
        if (words_contain(own, path_extension(*input)) ||
            !words_contain(KNOWN_ENDINGS, path_extension(*input)))
            return MTLC_OK;
    if (*inputs)
        host->error(host, "this reads %s, but '%s' is named as something else", what, *inputs);
    return *inputs ? MTLC_FAILED : MTLC_OK;
}
