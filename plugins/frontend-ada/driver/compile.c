/* Runs gnat1 on the units, as many at once as -j allows. What a unit needs is read from its ALI
 * file, so the queue grows while it is worked on. Results are put in an order that does not depend
 * on timing before anything is reported. */
#include "build.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* No more compilers than this run at once, whatever -j is. */
#define MAX_WORKERS 64

void job_destroy(Job *job) {
    unit_unload(&job->unit);
    free(job->needs.items);
    free(job->read.items);
    free(job->read_units.items);
    pool_destroy(&job->pool);
    free(job);
}

static const char *stem_of(Pool *pool, const char *path) {
    const char *name = path_base(path);
    return pool_printf(pool, "%.*s", (int)(strlen(name) - strlen(path_extension(name))), name);
}

static Job *job_named(const Build *build, const char *stem) {
    for (size_t i = 0; i < build->jobs.count; i++)
        if (text_equals(build->jobs.items[i]->stem, stem))
            return build->jobs.items[i];
    return NULL;
}

Job *build_add(Build *build, const char *source, Role role) {
    const char *stem = stem_of(&build->pool, source);
    Job *job = job_named(build, stem);
    if (job)
        return job;
    if (text_ends_with(source, ".ads")) {
        const char *beside = pool_printf(&build->pool, "%.*sb", (int)strlen(source) - 1, source);
        const char *body =
            access(beside, F_OK) == 0 ? beside : build_find(build, &build->pool, path_base(beside));
        source = body ? body : source;
    }
    job = mem_alloc(1, sizeof(*job));
    *job = (Job){.unit = {role, source}, .stem = stem, .messages = ""};
    VEC_PUSH(build->jobs, job);
    return job;
}

/* ---- ALI files ------------------------------------------------------------------------------ */

/* A name with a space in it stands in quotes, in which a quote is doubled. */
static const char *next_word(Pool *pool, const char **line) {
    const char *at = *line + strspn(*line, " \t");
    char *word = pool_alloc(pool, strlen(at) + 1, 1), *end = word;
    if (*at != '"')
        while (*at && *at != ' ' && *at != '\t')
            *end++ = *at++;
    else
        for (at++; *at && (*at != '"' || *++at == '"');)
            *end++ = *at++;
    *line = at;
    return word;
}

static bool read_ali(Job *job, const char *path) {
    Buffer file = {0};
    bool ok = buffer_read_file(&file, path, SIZE_MAX);
    for (const char **line = pool_split(&job->pool, buffer_text(&file), "\n");
         *line && **line != 'X'; line++) {
        const char *rest = *line, *key = next_word(&job->pool, &rest),
                   *first = next_word(&job->pool, &rest);
        job->can_be_main |= text_equals(key, "M");
        if (text_equals(key, "D")) {
            VEC_PUSH(job->read, first);
            VEC_PUSH(job->read_units, strrchr(*line, ' ') + 1);
        }
        for (int i = 0; i < 2 && words_contain("W Y Z", key); i++)
            VEC_PUSH(job->needs, next_word(&job->pool, &rest));
    }
    free(file.data);
    return ok;
}

/* ---- One unit ------------------------------------------------------------------------------- */

static const char *scratch_file(const Build *build, Job *job, const char *extension) {
    return pool_printf(&job->pool, "%s/%s%s", build->scratch, job->stem, extension);
}

static const char **compile_command(const Build *build, Job *job) {
    static const char *const role_flags[] = {
        [ROLE_USER] = "-I-",
        [ROLE_BINDER] = "-gnatA -gnatWb -gnatiw -gnatws",
        [ROLE_RUNTIME] = "-gnatA -gnatpg -gnatws -gnatyN",
    };
    Pool *pool = &job->pool;
    const char *source = job->unit.source;
    Strings words = {0};
    VEC_PUSH(words, GNAT_COMPILER);
    for (size_t i = 0; job->unit.role == ROLE_USER && i < build->folders.count; i++)
        VEC_PUSH(words, pool_printf(pool, "-I%s/", build->folders.items[i]));
    for (const char **flag = pool_split(pool, role_flags[job->unit.role], " "); *flag; flag++)
        VEC_PUSH(words, *flag);
    VEC_PUSH(words, "-quiet");
    VEC_PUSH(words, "-gnatx");
    /* None of GCC's optimizers runs, but GNAT expands loops and aggregates better. */
    VEC_PUSH(words, build->optimizing ? "-O1" : "-O0");
    for (size_t i = 0; job->unit.role == ROLE_USER && i < build->flags.count; i++)
        VEC_PUSH(words, build->flags.items[i]);
    VEC_PUSH(words, pool_printf(pool, "-fplugin=%s", build->plugin));
    VEC_PUSH(words, pool_printf(pool, "-fplugin-arg-mtlc_ada-output=%s",
                                scratch_file(build, job, ".dump")));
    if (build->with_types)
        VEC_PUSH(words, "-fplugin-arg-mtlc_ada-types");
    VEC_PUSH(words, "-gnatO");
    VEC_PUSH(words, scratch_file(build, job, ".o"));
    VEC_PUSH(words, *source == '-' || *source == '@' ? pool_printf(pool, "./%s", source) : source);
    VEC_PUSH(words, "-o");
    VEC_PUSH(words, scratch_file(build, job, ".s"));
    VEC_PUSH(words, NULL);
    return pool_adopt(pool, words.items);
}

static bool mentions_suppress(const char *path) {
    Buffer file = {0};
    bool found = buffer_read_file(&file, path, SIZE_MAX) &&
                 strcasestr(buffer_text(&file), "pragma Suppress");
    free(file.data);
    return found;
}

static void run_job(const Build *build, Job *job) {
    job->suppresses = job->unit.role == ROLE_USER && mentions_suppress(job->unit.source);
    job->status = build->host->spawn(build->host, compile_command(build, job), &job->messages);
    if (job->status == 0 && !(read_ali(job, scratch_file(build, job, ".ali")) &&
                              unit_load(&job->unit, scratch_file(build, job, ".dump")))) {
        job->messages = pool_printf(&job->pool, "%s%s: GNAT gave no code for it: %s\n",
                                    job->messages, job->unit.source, strerror(errno));
        job->status = 1;
    }
}

/* ---- The queue ------------------------------------------------------------------------------ */

static void add_needs(Build *build, Job *job) {
    for (size_t i = 0; job->unit.role == ROLE_USER && i < job->needs.count; i += 2) {
        const char *name = job->needs.items[i];
        const char *compiled =
            pool_printf(&build->pool, GNAT_LIBRARY "/%s", job->needs.items[i + 1]);
        const char *source =
            *name && access(compiled, F_OK) != 0 ? build_find(build, &build->pool, name) : NULL;
        Job *needed = source ? build_add(build, source, ROLE_USER) : job;
        needed->needed |= needed != job;
    }
}

static void work(void *context, size_t worker) {
    (void)worker;
    Build *build = context;
    pthread_mutex_lock(&build->lock);
    while (build->started < build->jobs.count || build->running) {
        if (build->started == build->jobs.count) {
            pthread_cond_wait(&build->changed, &build->lock);
            continue;
        }
        Job *job = build->jobs.items[build->started++];
        build->running++;
        pthread_mutex_unlock(&build->lock);
        run_job(build, job);
        pthread_mutex_lock(&build->lock);
        add_needs(build, job);
        build->running--;
        pthread_cond_broadcast(&build->changed);
    }
    pthread_mutex_unlock(&build->lock);
}

static int job_order(const void *left, const void *right) {
    return strcmp((*(Job *const *)left)->stem, (*(Job *const *)right)->stem);
}

/* `*.adb` names subunits too, which are compiled with their parents. */
static bool is_covered_subunit(const Build *build, const Job *job) {
    for (size_t i = 0;
         job->status > 0 && strstr(job->messages, "(subunit)") && i < build->jobs.count; i++) {
        const Strings *read = &build->jobs.items[i]->read;
        for (size_t j = 0; j < read->count; j++)
            if (text_equals(read->items[j], path_base(job->unit.source)))
                return true;
    }
    return false;
}

bool build_compile(Build *build) {
    size_t first = build->started, queued = build->jobs.count;
    if (first + 1 == queued && build->jobs.items[first]->unit.role != ROLE_USER)
        work(build, 0);
    else
        build->host->parallel(build->host, MAX_WORKERS, work, build);
    qsort(build->jobs.items + queued, build->jobs.count - queued, sizeof(Job *), job_order);

    Map told = {0};
    bool ok = true;
    for (size_t i = first; i < build->jobs.count; i++) {
        Job *job = build->jobs.items[i];
        if (job->unit.role == ROLE_USER)
            build_depend(build, job, &told);
        if (is_covered_subunit(build, job))
            continue;
        build->host->relay(build->host, job->messages, job->status != 0);
        ok &= job->status == 0;
    }
    free(told.slots);
    return ok;
}
