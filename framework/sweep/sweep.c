/* A sweep from start to end: its limits, its shard, the order of its jobs. */
#include "output.h"
#include "state.h"

#include <ctype.h>
#include <string.h>

#define DEFAULT_TIMEOUT "600"
/* Up to here every variant is checked before any is built. Past it, every value of every axis is.
 */
#define MAX_CHECKED_IN_FULL 64

typedef struct {
    const char *suffixes; /* separated by spaces */
    double factor;
} Unit;

static const Unit time_units[] = {{"s", 1}, {"m min", 60}, {"h", 3600}, {0}};
static const Unit memory_units[] = {{"M MB MiB", 1 << 20}, {"G GB GiB", 1 << 30}, {0}};

/* A positive number, in the first of the units unless it names another. */
static bool parse_amount(const char *text, const Unit *units, double *amount) {
    char *end = NULL;
    *amount = isdigit((unsigned char)*text) ? strtod(text, &end) : 0;
    if (!(*amount > 0 && *amount < 1e9))
        return false;
    end += strspn(end, " ");
    while (*end && units->suffixes && !words_contain(units->suffixes, end))
        units++;
    *amount *= units->factor;
    return units->suffixes != NULL;
}

bool sweep_parse_timeout(const char *text, Location where, double *seconds) {
    return parse_amount(text, time_units, seconds) ||
           diag_error(where, "a timeout is seconds, or like 10min or 2h; not '%s'", text);
}

static bool read_limits(Sweep *sweep) {
    const Node *timeout = sweep->matrix->timeout, *memory = sweep->matrix->memory;
    if (sweep->options->timeout || !timeout)
        timeout = node_create_text(
            &sweep->pool, sweep->options->timeout ? sweep->options->timeout : DEFAULT_TIMEOUT,
            NOWHERE);
    if (sweep->options->memory)
        memory = node_create_text(&sweep->pool, sweep->options->memory, NOWHERE);

    double bytes = (double)machine_memory() / 2;
    if (!sweep_parse_timeout(timeout->text, timeout->where, &sweep->timeout))
        return false;
    if (memory && !parse_amount(memory->text, memory_units, &bytes))
        return diag_error(memory->where, "a memory limit is MiB, or like 500M or 4G; not '%s'",
                          memory->text);
    sweep->memory = (uint64_t)bytes;
    return true;
}

/* Reads a number of shards, or one shard's, and returns what follows it. NULL if there is none. */
static const char *parse_shards(const char *text, size_t *number) {
    char *end = NULL;
    *number = isdigit((unsigned char)*text) ? strtoul(text, &end, 10) : 0;
    return *number >= 1 && *number <= MATRIX_MAX_VARIANTS ? end : NULL;
}

/* A shard is a run of consecutive variants, which keeps a program's variants together. */
static bool read_shard(Sweep *sweep) {
    const char *text = sweep->options->shard;
    sweep->end = sweep->matrix->count;
    if (!text)
        return true;
    const char *rest = parse_shards(text, &sweep->shard);
    rest = rest && *rest == '/' ? parse_shards(rest + 1, &sweep->shard_count) : NULL;
    if (!rest || *rest || sweep->shard > sweep->shard_count)
        return diag_error(NOWHERE, "--shard takes K/N, with K from 1 to N; not '%s'", text);
    sweep->first = sweep->matrix->count * (sweep->shard - 1) / sweep->shard_count;
    sweep->end = sweep->matrix->count * sweep->shard / sweep->shard_count;
    return true;
}

static bool read_destinations(Sweep *sweep, const char *output) {
    const char *tag =
        sweep->shard ? pool_printf(&sweep->pool, "-%zu-of-%zu", sweep->shard, sweep->shard_count)
                     : "";
    /* Shards that read one pipeline file must not all write the file that it names. */
    if (output && !sweep->run->request->output && !text_ends_with(output, "/"))
        output = pool_printf(&sweep->pool, "%.*s%s%s",
                             (int)(strlen(output) - strlen(path_extension(output))), output, tag,
                             path_extension(output));
    return results_destinations(&sweep->pool, output, &sweep->options->results, tag,
                                &sweep->destinations);
}

static bool sweep_init(Sweep *sweep, Run *run, const SweepOptions *options, const char *output) {
    *sweep = (Sweep){
        .run = run,
        .options = options,
        .matrix = run->matrix,
        .request = *run->request,
        .marker = -1,
        .quiet = -1,
    };
    return read_limits(sweep) && read_shard(sweep) && read_destinations(sweep, output);
}

static void sweep_destroy(Sweep *sweep) {
    machine_leave(sweep);
    results_close(&sweep->results);
    free(sweep->destinations.items);
    pool_destroy(&sweep->pool);
}

static ExitCode conclude(Sweep *sweep, const Run *reporter) {
    race_run(sweep);
    return results_write(&sweep->results, &sweep->destinations, reporter);
}

/* ---- Many variants --------------------------------------------------------------------------- */

static ExitCode check_variants(Sweep *sweep) {
    const Matrix *matrix = sweep->matrix;
    Jobs jobs = {0};
    size_t longest = 0;
    for (size_t i = 0; i < matrix->axis_count; i++)
        longest = matrix->axes[i].count > longest ? matrix->axes[i].count : longest;
    bool in_full = matrix->count <= MAX_CHECKED_IN_FULL;
    for (size_t i = 0; i < (in_full ? matrix->count : longest); i++) {
        size_t variant = in_full ? i : 0;
        for (size_t j = 0; !in_full && j < matrix->axis_count; j++)
            variant += i < matrix->axes[j].count ? i * matrix->axes[j].stride : 0;
        VEC_PUSH(jobs, (Job){JOB_CHECK, variant, 1});
    }
    ExitCode code = crew_work(sweep, &jobs);
    free(jobs.items);
    return code;
}

/* The controls go first, and programs take turns, so that workers seldom wait for each other. The
 * others of a program wait for what its first shares, so that one gets more threads. */
static Jobs order_builds(const Sweep *sweep) {
    const Matrix *matrix = sweep->matrix;
    Jobs jobs = {0};
    size_t count = sweep->end - sweep->first;
    if (!count)
        return jobs;
    size_t first = sweep->first / matrix->configs, last = (sweep->end - 1) / matrix->configs;
    size_t cores = sweep->request.jobs, programs = last - first + 1;
    size_t leading = programs <= 2 ? cores : (2 * cores + programs - 1) / programs;
    size_t others = (cores + count - 1) / count;
    for (size_t turn = 0; turn < matrix->configs; turn++) {
        for (size_t program = first; program <= last; program++) {
            size_t variant = program * matrix->configs + (matrix->control + turn) % matrix->configs;
            bool ours = variant >= sweep->first && variant < sweep->end;
            if (ours || !turn)
                VEC_PUSH(jobs, (Job){ours ? JOB_BUILD : JOB_BUILD_CONTROL, variant,
                                     turn ? others : leading});
        }
    }
    return jobs;
}

static ExitCode build_variants(Sweep *sweep) {
    if (!results_open(&sweep->results, sweep->matrix, header_create(sweep)))
        return EXIT_FAILED;
    sweep->request.shared = path_resolve(&sweep->pool, sweep->folder, "shared");
    if (!output_make_folder(sweep->request.shared))
        return EXIT_FAILED;
    sweep->runs_programs = false;
    quiet_take(sweep, false);
    Jobs jobs = order_builds(sweep);
    ExitCode code = crew_work(sweep, &jobs);
    free(jobs.items);
    if (code != EXIT_DONE)
        return code;
    code = conclude(sweep, NULL);
    if (sweep->options->time)
        table_write_steps(stderr, &sweep->results);
    return code;
}

static void list_variants(const Sweep *sweep, Buffer *text) {
    for (size_t variant = sweep->first; variant < sweep->end; variant++) {
        Pool pool = {0};
        buffer_printf(text, "%zu  %s%s\n", variant + 1,
                      matrix_describe(&pool, sweep->matrix, variant),
                      matrix_control(sweep->matrix, variant) == variant ? "  (control)" : "");
        pool_destroy(&pool);
    }
}

/* Stores 0 without --slurm. */
static bool read_slurm(const Sweep *sweep, size_t *count) {
    const SweepOptions *options = sweep->options;
    const char *rest = options->slurm ? parse_shards(options->slurm, count) : "";
    if (!rest || *rest)
        return diag_error(NOWHERE, "--slurm takes a number of shards, not '%s'", options->slurm);
    if (options->slurm && options->shard)
        return diag_error(NOWHERE, "--slurm makes the shards itself, so it takes no --shard");
    *count = *count < sweep->matrix->count ? *count : sweep->matrix->count;
    return options->slurm || !options->sbatch.count ||
           diag_error(NOWHERE, "--sbatch does nothing without --slurm");
}

bool sweep_is_needed(const Run *run, const SweepOptions *options) {
    return run->matrix->count > 1 || options->shard || options->slurm || options->sbatch.count;
}

ExitCode sweep_run(Run *run, const SweepOptions *options, Buffer *text) {
    Sweep sweep;
    size_t shards = 0;
    ExitCode code = EXIT_USAGE;
    if (sweep_init(&sweep, run, options, run->matrix->results) && read_slurm(&sweep, &shards))
        code = machine_enter(&sweep) ? check_variants(&sweep) : EXIT_FAILED;
    if (code == EXIT_DONE && run->request->check_only)
        list_variants(&sweep, text);
    else if (code == EXIT_DONE)
        code = shards ? slurm_run(&sweep, shards) : build_variants(&sweep);
    sweep_destroy(&sweep);
    return code;
}

/* ---- One variant ----------------------------------------------------------------------------- */

static bool has_results(const Run *run, const SweepOptions *options) {
    bool counts = false;
    for (size_t i = 0; i < run->records.count; i++)
        counts |= run->steps.items[run->records.items[i].step]->observer &&
                  run->records.items[i].counts.count;
    return counts || options->results.count || output_results_path(run);
}

bool sweep_check_one(Run *run, const SweepOptions *options) {
    if (!has_results(run, options) && !options->timeout && !options->memory &&
        !run->matrix->timeout && !run->matrix->memory)
        return true;
    Sweep sweep;
    bool ok = sweep_init(&sweep, run, options, output_results_path(run)) &&
              results_check_paths(run, &sweep.destinations);
    sweep_destroy(&sweep);
    return ok;
}

ExitCode sweep_conclude_one(Run *run, const SweepOptions *options, ExitCode code) {
    if (code != EXIT_DONE || !has_results(run, options))
        return code;
    Sweep sweep;
    code = EXIT_FAILED;
    if (sweep_init(&sweep, run, options, output_results_path(run)) && machine_enter(&sweep) &&
        results_open(&sweep.results, sweep.matrix, header_create(&sweep))) {
        json_t *row = row_create(&sweep, 0);
        row_add_run(row, &sweep, run, EXIT_DONE, false);
        results_put(&sweep.results, 0, row);
        sweep.runs_programs = json_object_get(row, "run") != NULL;
        json_decref(row);
        code = conclude(&sweep, run);
    }
    sweep_destroy(&sweep);
    return code;
}

ExitCode sweep_merge(const Request *request, const SweepOptions *options) {
    Pool pool = {0};
    Strings files = {0}, destinations = {0};
    if (request->pipeline)
        VEC_PUSH(files, request->pipeline);
    for (size_t i = 0; i < request->inputs.count; i++)
        VEC_PUSH(files, request->inputs.items[i]);
    ExitCode code = EXIT_USAGE;
    if (results_destinations(&pool, request->output, &options->results, "", &destinations))
        code = results_merge(&files, &destinations, &(bool){false});
    free(files.items);
    free(destinations.items);
    pool_destroy(&pool);
    return code;
}
