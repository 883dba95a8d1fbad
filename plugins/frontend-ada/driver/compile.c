/* Runs gnat1 on the units, as many at once as -j allows. What a unit needs is guessed at
 * once, and known when its ALI file is there. Wrong guesses are dropped, and the rest put in an
 * order that does not depend on timing, before anything is reported. */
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

static Job *add_job(Build *build, const char *source, Role role) {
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

Job *build_add(Build *build, const char *source, Role role) {
    Job *job = add_job(build, source, role);
    job->wanted = true;
    return job;
}

/* ---- ALI files ------------------------------------------------------------------------------ */

/* A name with a space in it stands in quotes, in which a quote is doubled. */
static const char *next_word(Pool *pool, const char **line) {
    const char *at = *line + strspn(*line, " \t");
    char *word = pool_alloc(pool, strlen(at) + 1, 1), *end = word;
    bool quoted = *at == '"';
    for (at += quoted; *at && (quoted || !strchr(" \t", *at)); at++) {
        if (quoted && *at == '"') {
            at++;
            if (*at != '"')
                break;
        }
        *end++ = *at;
    }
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
        if (words_contain("W Y Z", key))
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
        [ROLE_BINDER] = "-gnatA -gnatWb -gnatiw -gnatws -gnatp",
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

/* GNAT has no limit on size, and would complain of each NUL byte of a sparse file. */
static bool screen_source(Job *job) {
    Buffer file = {0};
    const char *flaw = NULL;
    if (!buffer_read_file(&file, job->unit.source, INPUT_MAX_BYTES))
        flaw = buffer_read_error(&file, INPUT_MAX_BYTES);
    else if (!text_after_mark(file.data))
        flaw = UTF16_REFUSAL;
    else if (memchr(file.data, '\0', file.size))
        flaw = "this is not text: it has a NUL byte";
    if (flaw) {
        job->messages = pool_printf(&job->pool, "%s: error: %s\n", job->unit.source, flaw);
        job->status = 1;
    }
    free(file.data);
    return !flaw;
}

static void run_job(const Build *build, Job *job) {
    if (job->unit.role == ROLE_USER && file_is_regular(job->unit.source) && !screen_source(job))
        return;
    job->status = build->host->spawn(build->host, compile_command(build, job), &job->messages);
    if (job->status == 0 && !(read_ali(job, scratch_file(build, job, ".ali")) &&
                              unit_load(&job->unit, scratch_file(build, job, ".s.dump")))) {
        job->messages = pool_printf(&job->pool, "%s%s: GNAT gave no code for it: %s\n",
                                    job->messages, job->unit.source, strerror(errno));
        job->status = 1;
    }
}

/* ---- The queue ------------------------------------------------------------------------------ */

/* The job for a file that a unit names, or NULL if it is libgnat's. */
static Job *job_for(Build *build, const char *name) {
    const char *compiled =
        pool_printf(&build->pool, GNAT_LIBRARY "/%s.ali", stem_of(&build->pool, name));
    const char *source =
        *name && access(compiled, F_OK) != 0 ? build_find(build, &build->pool, name) : NULL;
    return source ? add_job(build, source, ROLE_USER) : NULL;
}

static void add_guesses(Build *build) {
    for (size_t i = build->finished; i < build->jobs.count; i++) {
        Job *job = build->jobs.items[i];
        Strings specs = job->unit.role == ROLE_USER && !job->size ? job_preview(job) : (Strings){0};
        for (size_t j = 0; j < specs.count; j++)
            job_for(build, specs.items[j]);
    }
}

/* Once a job is both wanted and done, so are all that it needs wanted. */
static void want_needs(Build *build, const Job *job) {
    for (size_t i = 0; job->unit.role == ROLE_USER && i < job->needs.count; i++) {
        Job *other = job_for(build, job->needs.items[i]);
        if (!other || other == job)
            continue;
        bool is_news = !other->wanted;
        other->wanted = other->needed = true;
        if (is_news && other->done)
            want_needs(build, other);
    }
}

/* The largest first. After an error, guesses would only delay its report. */
static Job *next_job(const Build *build) {
    Job *best = NULL;
    for (size_t i = build->finished; i < build->jobs.count; i++) {
        Job *job = build->jobs.items[i];
        if (!job->started && (job->wanted || !build->failed) &&
            (!best || (job->named != best->named ? job->named : job->size > best->size)))
            best = job;
    }
    return best;
}

static void work(void *context, size_t worker) {
    (void)worker;
    Build *build = context;
    pthread_mutex_lock(&build->lock);
    for (Job *job; (job = next_job(build)) || build->running;) {
        if (!job) {
            pthread_cond_wait(&build->changed, &build->lock);
            continue;
        }
        job->started = true;
        build->running++;
        pthread_mutex_unlock(&build->lock);
        run_job(build, job);
        pthread_mutex_lock(&build->lock);
        job->done = true;
        build->running--;
        build->failed |= job->status != 0;
        size_t known = build->jobs.count;
        if (job->wanted)
            want_needs(build, job);
        if (known < build->jobs.count)
            add_guesses(build);
        pthread_cond_broadcast(&build->changed);
    }
    pthread_mutex_unlock(&build->lock);
}

static void drop_wrong_guesses(Build *build) {
    size_t kept = 0;
    for (size_t i = 0; i < build->jobs.count; i++) {
        if (build->jobs.items[i]->wanted)
            build->jobs.items[kept++] = build->jobs.items[i];
        else
            job_destroy(build->jobs.items[i]);
    }
    build->jobs.count = kept;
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
    size_t first = build->finished, queued = build->jobs.count;
    add_guesses(build);
    build->host->parallel(build->host, MAX_WORKERS, work, build);
    drop_wrong_guesses(build);
    build->finished = build->jobs.count;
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
