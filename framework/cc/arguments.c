/* The command line and the environment. Clang's parser says where each argument ends and what it is
 * called; only those that the pipeline must not see are named here. */
#include "cache/cache.h"
#include "cc.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PIPELINE_FLAG "--mtlc-pipeline="
#define SET_FLAG "--mtlc-set="

#define FOR_DRIVER "-o -x -c -S -emit-llvm -MF -MT -MQ -MJ -v -### --"
/* By prefix. */
#define INSTRUMENTING                                                                              \
    "-fsanitize -fprofile-generate -fprofile-instr- -fprofile-use -fprofile-arcs -ftest-coverage " \
    "--coverage -coverage -fcoverage-mapping -fcoverage-mcdc -fmemory-profile"

static void on_word(void *context, const char *word) {
    Cc *cc = context;
    VEC_PUSH(cc->words, pool_adopt(&cc->pool, text_copy(word)));
}

static void on_error(void *context, const char *why) {
    (void)context;
    diag_error(NOWHERE, "%s", why);
}

static Role role_of(Pool *pool, const ShimArgument *parsed, const char *word) {
    /* With -flto, clang would leave the code to the linker and so go round the pipeline. */
    if (text_starts_with(word, PIPELINE_FLAG) || text_starts_with(word, SET_FLAG) ||
        text_starts_with(parsed->name, "-flto"))
        return ROLE_OURS;
    if (words_contain(FOR_DRIVER, parsed->name))
        return ROLE_DRIVER;
    for (const char **prefix = pool_split(pool, INSTRUMENTING, " "); *prefix; prefix++)
        if (text_starts_with(parsed->name, *prefix))
            return ROLE_INSTRUMENT;
    if (text_equals(parsed->name, "<input>"))
        return ROLE_FILE;
    return parsed->for_linker ? ROLE_LINKER : ROLE_FLAG;
}

static void on_argument(void *context, const ShimArgument *parsed) {
    Cc *cc = context;
    VEC_PUSH(cc->arguments,
             (Argument){.role = role_of(&cc->pool, parsed, cc->words.items[parsed->first]),
                        .name = pool_adopt(&cc->pool, text_copy(parsed->name)),
                        .value = pool_adopt(&cc->pool, text_copy(parsed->value)),
                        .first = parsed->first});
    if (text_equals(parsed->name, "--"))
        for (size_t i = parsed->first + 1; i < cc->words.count; i++)
            VEC_PUSH(cc->arguments,
                     (Argument){ROLE_FILE, "<input>", cc->words.items[i], .first = i});
}

static bool read_words(Cc *cc) {
    size_t count = 0;
    bool has_response = false;
    for (; cc->argv[count + 1]; count++)
        has_response |= *cc->argv[count + 1] == '@';
    if (has_response)
        return tools_load(&cc->tools) &&
               cc->tools.shim_expand_responses((const char *const *)cc->argv + 1, count, on_word,
                                               on_error, cc);
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(cc->words, cc->argv[i + 1]);
    return true;
}

void arguments_parse(Cc *cc) {
    cc->tools.shim_each_argument(cc->words.items, cc->words.count, on_argument, cc);
    const char *language = NULL;
    for (size_t i = 0; i < cc->arguments.count; i++) {
        Argument *argument = &cc->arguments.items[i];
        size_t end = i + 1 < cc->arguments.count ? argument[1].first : cc->words.count;
        argument->count = end - argument->first;
        if (text_equals(argument->name, "-x"))
            language = text_equals(argument->value, "none") ? NULL : argument->value;
        argument->language = language;
    }
}

/* A build enters folders below the one in which the user named the file. Somebody else's file in a
 * folder above, such as /tmp, is not taken, since a pipeline can run code. */
static const char *find_upward(Pool *pool, const char *name) {
    if (*name == '/' || loader_find_pipeline(pool, name) || access(name, F_OK) == 0)
        return name;
    const char *folder = pool_adopt(pool, realpath(".", NULL));
    while (folder && !text_equals(folder, "/")) {
        folder = path_directory(pool, folder);
        const char *path = path_resolve(pool, folder, name);
        struct stat file;
        if (stat(path, &file) == 0 && S_ISREG(file.st_mode) && file.st_uid == geteuid())
            return path;
    }
    return name;
}

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

bool arguments_read(Cc *cc) {
    Request *request = &cc->common;
    const char *pipeline = variable("MTLC_PIPELINE");
    bool ok = read_words(cc);
    for (const char **pair = pool_split(&cc->pool, variable("MTLC_SET"), " \n"); ok && *pair;
         pair++)
        ok = process_parse_param("MTLC_SET", *pair, &cc->pool, request);
    for (size_t i = 0; ok && i < cc->words.count; i++) {
        const char *word = cc->words.items[i];
        if (text_starts_with(word, PIPELINE_FLAG))
            pipeline = word + strlen(PIPELINE_FLAG);
        else if (text_starts_with(word, SET_FLAG))
            ok = process_parse_param(SET_FLAG, word + strlen(SET_FLAG), &cc->pool, request);
    }
    cc->user_chose_pipeline = *pipeline;
    request->cache = cache_default_folder(&cc->pool);
    request->pipeline = *pipeline ? find_upward(&cc->pool, pipeline) : "native";
    if (ok && *variable("MTLC_JOBS"))
        return process_parse_jobs("MTLC_JOBS", variable("MTLC_JOBS"), &request->jobs);
    request->jobs = jobserver_connect(thread_core_count());
    return ok;
}

const Argument *arguments_find(const Cc *cc, const char *name) {
    for (size_t i = cc->arguments.count; i-- > 0;)
        if (text_equals(cc->arguments.items[i].name, name))
            return &cc->arguments.items[i];
    return NULL;
}

bool arguments_instrument(const Cc *cc) {
    for (size_t i = 0; i < cc->arguments.count; i++)
        if (cc->arguments.items[i].role == ROLE_INSTRUMENT)
            return true;
    return false;
}

void arguments_add_words(const Cc *cc, const Argument *argument, Strings *words) {
    for (size_t i = 0; i < argument->count; i++)
        VEC_PUSH(*words, cc->words.items[argument->first + i]);
}
