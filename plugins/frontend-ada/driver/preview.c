/* A glance at a source file before GNAT has seen it. It only guesses, so that units can start
 * before those that need them are done; the ALI files have the last word. */
#include "build.h"

#include <ctype.h>
#include <string.h>

#define MAX_PREVIEW (64 << 20)
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."

/* The next name or other character, as GNAT spells it in a file's name. "" at the end. */
static const char *next_token(Pool *pool, const char **text) {
    const char *at = *text;
    while (text_starts_with(at += strspn(at, " \t\r\n\f"), "--"))
        at += strcspn(at, "\n");
    size_t length = strspn(at, NAME_CHARACTERS);
    length += !length && *at;
    char *token = pool_alloc(pool, length + 1, 1);
    for (size_t i = 0; i < length; i++)
        token[i] = (char)(at[i] == '.' ? '-' : tolower((unsigned char)at[i]));
    *text = at + length;
    return token;
}

static void preview_file(Job *job, const char *path, Strings *specs) {
    Buffer file = {0};
    const char *text =
        buffer_read_file(&file, path, MAX_PREVIEW) ? text_after_mark(buffer_text(&file)) : NULL;
    job->size += file.size;
    job->suppresses |= text && strcasestr(text, "pragma Suppress");
    for (bool in_clause = false; text;) {
        const char *token = next_token(&job->pool, &text);
        if (!*token || words_contain("package procedure function generic separate", token))
            break;
        if (in_clause && isalpha((unsigned char)*token))
            VEC_PUSH(*specs, pool_printf(&job->pool, "%s.ads", token));
        in_clause = text_equals(token, "with") || (in_clause && *token != ';');
    }
    free(file.data);
}

Strings job_preview(Job *job) {
    Strings specs = {0};
    const char *source = job->unit.source, *parent_end = strrchr(job->stem, '-');
    preview_file(job, source, &specs);
    if (text_ends_with(source, ".adb"))
        preview_file(job, pool_printf(&job->pool, "%.*ss", (int)strlen(source) - 1, source),
                     &specs);
    if (parent_end)
        VEC_PUSH(specs,
                 pool_printf(&job->pool, "%.*s.ads", (int)(parent_end - job->stem), job->stem));
    pool_adopt(&job->pool, specs.items);
    return specs;
}
