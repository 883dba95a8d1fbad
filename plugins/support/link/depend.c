#include "depend.h"

#include <string.h>

/* By prefix. */
#define SAFE_LINKER_FLAGS                                                                          \
    "-z -O -s -S -E -B -L -l -( -) -rpath --rpath -soname --soname --as-needed --no-as-needed "    \
    "--gc-sections --no-gc-sections --icf --export-dynamic -export-dynamic --whole-archive "       \
    "--no-whole-archive --start-group --end-group --no-undefined --version-script --strip- "       \
    "--wrap --hash-style --enable-new-dtags --push-state --pop-state --exclude-libs"

static bool is_safe_for_linker(Pool *pool, const char *word) {
    if (*word != '-' || text_starts_with(word, "-s"))
        return *word != '@' && !strstr(word, "-save-temps") && !strstr(word, "-shuffle");
    for (const char **prefix = pool_split(pool, SAFE_LINKER_FLAGS, " "); *prefix; prefix++)
        if (text_starts_with(word, *prefix))
            return true;
    return false;
}

bool depend_flags_are_safe(const MtlcHost *host, Pool *pool) {
    bool safe = true;
    for (const char *const *flag = host->flags(host); safe && *flag; flag++) {
        if (text_equals(*flag, "-Xlinker") && flag[1])
            safe = is_safe_for_linker(pool, *++flag);
        else if (text_starts_with(*flag, "-Wl,"))
            for (const char **word = pool_split(pool, *flag, ",") + 1; safe && *word; word++)
                safe = is_safe_for_linker(pool, *word);
        else
            safe = text_equals(*flag, "-fuse-ld=lld") ||
                   !(text_starts_with(*flag, "-fuse-ld") || text_starts_with(*flag, "--ld-path") ||
                     text_starts_with(*flag, "-B"));
    }
    return safe;
}

/* After the rule, each file has a line "PATH:" of its own, escaped for make. */
static const char *listed_path(Pool *pool, const char *line) {
    if (!text_ends_with(line, ":"))
        return NULL;
    char *path = pool_alloc(pool, strlen(line), 1), *end = path;
    for (const char *at = line; at[1]; at++) {
        at += (*at == '\\' && (at[1] == ' ' || at[1] == '#')) || (*at == '$' && at[1] == '$');
        *end++ = *at;
    }
    return path;
}

/* A guess at what lld read must not have the output refused as an input. With -soname, say, the
 * output's name is among the command's words. */
static bool is_output(const MtlcHost *host, const char *path) {
    return files_are_same(path, host->setting(host, MTLC_SETTING_OUTPUT));
}

static void depend_on_shadows(const MtlcHost *host, Pool *pool, const Strings *folders,
                              const char *name) {
    const char *extension = path_extension(name);
    int stem = (int)(strlen(name) - strlen(extension));
    for (size_t i = 0; i < folders->count; i++) {
        const char *path = path_resolve(pool, folders->items[i], name);
        (is_output(host, path) ? host->depend_on_presence : host->depend)(host, path);
        if (words_contain(".a .so", extension))
            host->depend_on_presence(host, pool_printf(pool, "%s/%.*s%s", folders->items[i], stem,
                                                       name, extension[1] == 'a' ? ".so" : ".a"));
    }
}

/* Such an archive only names its members, and lld does not list them. */
static bool is_thin_archive(const char *path) {
    static const char magic[] = "!<thin>\n";
    Buffer start = {0};
    bool thin = buffer_read_start(&start, path, strlen(magic)) && text_equals(start.data, magic);
    free(start.data);
    return thin;
}

static void depend_on_input(const MtlcHost *host, const char *path) {
    host->depend(host, path);
    if (is_thin_archive(path))
        host->impure(host);
}

void depend_on_link(const MtlcHost *host, Pool *pool, const char *const *command,
                    const char *listing) {
    Strings folders = {0};
    bool any_name = false; /* -l:NAME searches for a file that need not start with "lib" */
    for (const char *const *word = command; *word; word++) {
        any_name |= text_starts_with(*word, "-l:");
        if (text_starts_with(*word, "-L"))
            VEC_PUSH(folders, (*word)[2] || !word[1] ? *word + 2 : word[1]);
        /* lld's list drops each "folder/..", which is wrong where the folder is a link. */
        else if (file_is_regular(*word) && !is_output(host, *word))
            depend_on_input(host, *word);
    }
    Buffer text = {0};
    if (!buffer_read_file(&text, listing, SIZE_MAX))
        host->impure(host);
    for (const char **line = pool_split(pool, buffer_text(&text), "\n"); *line; line++) {
        const char *path = listed_path(pool, *line);
        if (!path)
            continue;
        depend_on_input(host, path);
        if (any_name || text_starts_with(path_base(path), "lib"))
            depend_on_shadows(host, pool, &folders, path_base(path));
    }
    free(text.data);
    free(folders.items);
}
