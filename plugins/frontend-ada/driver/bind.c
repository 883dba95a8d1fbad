/* gnatbind checks that the units agree, orders their elaboration, and writes an Ada package with
 * adainit, adafinal and main. A comment at its end lists what the linker needs. */
#include "build.h"

#include <errno.h>
#include <string.h>

/* No unit has two underscores in its name. */
#define BINDER_SOURCE "b__main.adb"

/* The first input that is a subprogram without parameters, and that no other unit uses. */
static const Job *find_main(const Build *build) {
    const Job *used = NULL;
    for (size_t i = 0; i < build->jobs.count; i++) {
        const Job *job = build->jobs.items[i];
        if (job->named && job->can_be_main && !job->needed)
            return job;
        used = !used && i == 0 && job->can_be_main ? job : used;
    }
    return used;
}

static const char *ali_of(Build *build, const Job *job) {
    return pool_printf(&build->pool, "./%s.ali", job->stem);
}

/* It writes into the current folder only, and must not see the user's own ALI files. */
static bool run_binder(Build *build) {
    Strings words = {0};
    const char *const start[] = {"/usr/bin/env", "-C", build->scratch, GNAT_BINDER,
                                 "-x",           "-o", BINDER_SOURCE};
    for (size_t i = 0; i < COUNT_OF(start); i++)
        VEC_PUSH(words, start[i]);
    VEC_PUSH(words, build->main ? ali_of(build, build->main) : "-n");
    for (size_t i = 0; i < build->jobs.count; i++) {
        const Job *job = build->jobs.items[i];
        if (job->named && job->status == 0 && job != build->main)
            VEC_PUSH(words, ali_of(build, job));
    }
    VEC_PUSH(words, NULL);
    const char *messages = "";
    int status = build->host->spawn(build->host, words.items, &messages);
    free(words.items);
    build->host->relay(build->host, messages, status != 0);
    return status == 0;
}

/* Debian's libgnat-12 has no archive, but the same library under its plain name has. */
static void add_library(Build *build, const char *option) {
    if (words_contain("-shared -static -L./", option))
        return;
    if (words_contain("-lgnat-12 -lgnarl-12", option))
        buffer_printf(&build->libraries, "%.*s\n", (int)(strlen(option) - strlen("-12")), option);
    else
        buffer_printf(&build->libraries, "%s\n", option);
}

static bool read_libraries(Build *build, const char *path) {
    static const char mark[] = "   --   ";
    Buffer file = {0};
    bool ok = buffer_read_file(&file, path, SIZE_MAX);
    const char *list = ok ? strstr(buffer_text(&file), "BEGIN Object file/option list") : NULL;
    for (const char **line = pool_split(&build->pool, list ? list : "", "\n"); *line; line++)
        if (text_starts_with(*line, mark))
            add_library(build, *line + strlen(mark));
    if (!list)
        build->host->error(build->host, "cannot read what gnatbind wrote: %s",
                           strerror(ok ? EIO : errno));
    free(file.data);
    return list != NULL;
}

bool build_bind(Build *build) {
    build->main = find_main(build);
    const char *path = pool_printf(&build->pool, "%s/" BINDER_SOURCE, build->scratch);
    if (!run_binder(build) || !read_libraries(build, path))
        return false;
    build_add(build, path, ROLE_BINDER);
    return build_compile(build);
}
