/* Runs the programs, one at a time, and completes each row against its control.
 *
 * The variants of one program race together. Those whose bytes are equal are one entrant, so noise
 * cannot tell them apart. After a run each that is only checked, they take turns in rounds, so that
 * a drift in the machine's speed falls on all alike. Every run is compared with the control's
 * first, except in what the control itself does not repeat. */
#include "state.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define TIMEOUT_FACTOR 100
#define TIMEOUT_LEAST_SECONDS 10.0
#define MAX_REPEATS 1000
#define QUOTED_BYTES 60

/* What is compared: the streams, and then the exit code. */
enum { PART_EXIT_CODE = STREAM_COUNT, PART_COUNT };
static const char *const part_names[PART_COUNT] = {"standard output", "standard error",
                                                   "exit code"};

typedef struct {
    const char *program;
    json_t *request, *samples;
    DigestText key;
    size_t repeats;
    bool comparable; /* it is run as the control is */
    Status status;
    const char *message;
    int exit_code;
    const char *differences[PART_COUNT]; /* the first of each */
} Entrant;

typedef struct {
    Sweep *sweep;
    Journal *journal;
    Progress *progress;
    Pool pool;
    VEC(Entrant) entrants;
    json_t *by_key;   /* indexes into `entrants` */
    Entrant *control; /* NULL if it was not built, or has not run to its end */
    double control_seconds;
    const char *program, *expected[STREAM_COUNT], *printed[STREAM_COUNT];
} Race;

static const json_t *request_of(const json_t *row) {
    return json_object_get(json_object_get(row, "run"), "request");
}

static DigestText key_of(const json_t *row) {
    json_t *identity = json_pack("[s, O]", json_get_text(row, "digest"), request_of(row));
    DigestText key = digest_text(json_digest(identity));
    json_decref(identity);
    return key;
}

/* The control enters first. */
static void enter(Race *race, size_t variant) {
    json_t *row = results_get(&race->sweep->results, variant);
    if (request_of(row) && row_status(row) == STATUS_OK &&
        !json_object_get(race->by_key, key_of(row).text)) {
        double repeats = json_get_number(request_of(row), "repeats");
        Entrant entrant = {
            .program = row_program_path(race->sweep, &race->pool, row),
            .request = json_incref((json_t *)request_of(row)),
            .samples = json_array(),
            .key = key_of(row),
            .repeats = (size_t)fmin(fmax(repeats, 1), MAX_REPEATS),
        };
        json_object_set_new(race->by_key, entrant.key.text,
                            json_integer((json_int_t)race->entrants.count));
        VEC_PUSH(race->entrants, entrant);
    }
    json_decref(row);
}

/* ---- Comparing ------------------------------------------------------------------------------- */

static const char *quote_line(Pool *pool, FILE *file, long start) {
    char text[QUOTED_BYTES + 1];
    if (fseek(file, start, SEEK_SET) != 0 || !fgets(text, sizeof(text), file))
        return "nothing";
    Buffer quoted = {0};
    buffer_add_quoted(&quoted, pool_printf(pool, "%.*s", (int)strcspn(text, "\n"), text));
    return pool_adopt(pool, quoted.data);
}

/* Where two files first differ, or NULL. */
static const char *compare_stream(Race *race, Stream stream) {
    FILE *ours = fopen(race->printed[stream], "re"), *theirs = fopen(race->expected[stream], "re");
    const char *difference = ours && theirs ? NULL : "what it printed cannot be read back";
    long line = 1, start = 0;
    for (long at = 0; !difference; at++) {
        int byte = getc_unlocked(ours);
        if (byte != getc_unlocked(theirs)) {
            start = at - start > QUOTED_BYTES / 2 ? at - QUOTED_BYTES / 2 : start;
            const char *found = quote_line(&race->pool, ours, start);
            difference =
                pool_printf(&race->pool, "line %ld of %s has %s where the control has %s", line,
                            part_names[stream], found, quote_line(&race->pool, theirs, start));
        } else if (byte == '\n') {
            line++;
            start = at + 1;
        } else if (byte == EOF) {
            break;
        }
    }
    if (ours)
        fclose(ours);
    if (theirs)
        fclose(theirs);
    return difference;
}

static bool is_checked(const Race *race, const Entrant *entrant, int part) {
    return race->control && entrant->comparable && !race->control->differences[part] &&
           (part == PART_EXIT_CODE || !json_is_false(json_object_get(entrant->request, "compare")));
}

static void compare(Race *race, Entrant *entrant, const Trial *trial) {
    for (int part = 0; part < PART_COUNT; part++) {
        if (entrant->differences[part] || !is_checked(race, entrant, part))
            continue;
        if (part != PART_EXIT_CODE)
            entrant->differences[part] = compare_stream(race, (Stream)part);
        else if (trial->exit_code != race->control->exit_code)
            entrant->differences[part] =
                pool_printf(&race->pool, "the exit code is %d, and the control's is %d",
                            trial->exit_code, race->control->exit_code);
    }
}

static const char *difference_of(const Race *race, const Entrant *entrant) {
    for (int part = 0; part < PART_COUNT; part++)
        if (entrant->differences[part] && is_checked(race, entrant, part))
            return entrant->differences[part];
    return NULL;
}

static bool runs_alike(const json_t *request, const json_t *other) {
    static const char *const keys[] = {"arguments", "stdin", "directory"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const json_t *ours = json_object_get(request, keys[i]);
        const json_t *theirs = json_object_get(other, keys[i]);
        if ((ours || theirs) && !json_equal(ours, theirs))
            return false;
    }
    return true;
}

/* ---- Running --------------------------------------------------------------------------------- */

static double limit_of(const Race *race, const Entrant *entrant) {
    double given = json_get_number(entrant->request, "timeout");
    if (given > 0)
        return given;
    if (!race->control || !entrant->comparable)
        return race->sweep->timeout;
    double derived = fmax(TIMEOUT_LEAST_SECONDS, TIMEOUT_FACTOR * race->control_seconds);
    return fmin(derived, fmax(race->sweep->timeout, 4 * race->control_seconds));
}

/* Every entrant runs under one name, since a program can see its own. */
static Trial run_once(Race *race, Entrant *entrant, const char *const *streams) {
    Trial trial = {.status = STATUS_RUN_FAILED};
    unlink(race->program);
    if (link(entrant->program, race->program) == 0)
        trial = trial_run(race->sweep, race->program, entrant->request, limit_of(race, entrant),
                          streams);
    else
        snprintf(trial.message, sizeof(trial.message), "cannot link '%s': %s", race->program,
                 strerror(errno));
    entrant->status = trial.status;
    if (trial.status != STATUS_OK)
        entrant->message = pool_printf(&race->pool, "%s", trial.message);
    else if (streams == race->printed)
        compare(race, entrant, &trial);
    progress_show(race->progress, race->sweep);
    return trial;
}

/* The control runs twice, to learn what it prints and whether it does so each time. */
static void set_standard(Race *race, Entrant *control) {
    Trial trial = run_once(race, control, race->expected);
    if (trial.status != STATUS_OK)
        return;
    race->control = control;
    race->control_seconds = trial.seconds;
    control->exit_code = trial.exit_code;
    for (size_t i = 0; i < race->entrants.count; i++)
        race->entrants.items[i].comparable =
            runs_alike(race->entrants.items[i].request, control->request);
}

static void put_file(Buffer *fields, const char *path) {
    Digest content = {0};
    digest_file(path, &content);
    fields_put_digest(fields, content);
}

/* Samples count again only if the control still prints what it did when they were taken. */
static Digest standard_of(const Race *race) {
    Buffer fields = {0};
    for (int stream = 0; race->control && stream < STREAM_COUNT; stream++)
        if (is_checked(race, race->control, stream))
            put_file(&fields, race->expected[stream]);
    return digest_finish(&fields);
}

/* The files that the program is given may change its time, and not what it prints. */
static Digest files_given(Race *race, const json_t *request) {
    Buffer fields = {0};
    const char *directory = json_get_text(request, "directory");
    const json_t *arguments = json_object_get(request, "arguments");
    put_file(&fields, json_get_text(request, "stdin"));
    for (size_t i = 0; i < json_array_size(arguments); i++) {
        const char *word = json_string_value(json_array_get(arguments, i));
        if (word)
            put_file(&fields, path_resolve(&race->pool, *directory ? directory : ".", word));
    }
    return digest_finish(&fields);
}

static const char **journal_keys(Race *race) {
    const Entrant *entrants = race->entrants.items;
    const char **keys = pool_alloc(&race->pool, race->entrants.count, sizeof(*keys));
    Digest standard = standard_of(race), files = {0};
    for (size_t i = 0; i < race->entrants.count; i++) {
        if (!i || !runs_alike(entrants[i].request, entrants[i - 1].request))
            files = files_given(race, entrants[i].request);
        keys[i] = pool_printf(&race->pool, "%s-%s-%s", entrants[i].key.text,
                              digest_text(standard).text, digest_text(files).text);
    }
    return keys;
}

static void take_sample(Race *race, Entrant *entrant, const char *key, size_t round) {
    json_t *sample =
        json_incref(json_array_get(json_object_get(race->journal->earlier, key), round));
    if (!sample) {
        Trial trial = run_once(race, entrant, race->printed);
        if (trial.status != STATUS_OK)
            return;
        sample =
            json_pack("{s:f, s:f, s:o*}", "seconds", trial.seconds, "cpu_seconds",
                      trial.cpu_seconds, "instructions",
                      trial.instructions > 0 ? json_integer((json_int_t)trial.instructions) : NULL);
        if (!difference_of(race, entrant))
            journal_add(race->journal, key, sample);
    }
    json_array_append_new(entrant->samples, sample);
}

/* Progress is counted in runs. Until its turn, each variant is taken to need as many as those of
 * the programs so far did. */
static void plan_progress(Race *race, size_t runs, size_t variants_so_far) {
    size_t known = race->progress->done + runs, all = race->sweep->end - race->sweep->first;
    race->progress->total = known + known * (all - variants_so_far) / variants_so_far;
}

static void run_rounds(Race *race, bool has_control, size_t variants_so_far) {
    size_t count = race->entrants.count, rounds = 0, runs = 0;
    Entrant *entrants = race->entrants.items;
    for (size_t i = 0; i < count; i++) {
        rounds = entrants[i].repeats > rounds ? entrants[i].repeats : rounds;
        runs += entrants[i].repeats + 1;
    }
    plan_progress(race, runs, variants_so_far);
    if (has_control)
        set_standard(race, &entrants[0]);
    for (size_t i = 0; i < count; i++, race->progress->done++)
        if (entrants[i].status == STATUS_OK)
            entrants[i].exit_code = run_once(race, &entrants[i], race->printed).exit_code;

    const char **keys = journal_keys(race);
    for (size_t round = 0; round < rounds; round++) {
        for (size_t turn = 0; turn < count; turn++) {
            size_t i = (turn + round) % count;
            if (round >= entrants[i].repeats)
                continue;
            if (entrants[i].status == STATUS_OK)
                take_sample(race, &entrants[i], keys[i], round);
            race->progress->done++;
        }
    }
}

/* ---- Rows ------------------------------------------------------------------------------------ */

/* Why a run that showed no difference may still be wrong, or NULL. */
static const char *gap_in_check(Race *race, const Entrant *entrant) {
    if (!race->control)
        return "the output is unchecked, since the control did not run";
    if (!entrant->comparable)
        return "the output is unchecked, since it is not run as the control is; name the axis that "
               "does this in the 'programs' of 'sweep'";
    for (int part = 0; part < PART_COUNT; part++)
        if (race->control->differences[part])
            return pool_printf(&race->pool, "%s is unchecked, since the control's own varies",
                               part_names[part]);
    if (race->control->exit_code)
        return pool_printf(&race->pool, "the control itself exits with code %d",
                           race->control->exit_code);
    return NULL;
}

static void add_run(Race *race, json_t *row) {
    json_t *run = json_object_get(row, "run");
    const json_t *index = run ? json_object_get(race->by_key, key_of(row).text) : NULL;
    if (!index || row_status(row) != STATUS_OK)
        return;
    const Entrant *entrant = &race->entrants.items[json_integer_value(index)];
    if (entrant->status != STATUS_OK) {
        row_set_status(row, entrant->status, entrant->message);
        return;
    }
    const char *difference = difference_of(race, entrant), *gap = gap_in_check(race, entrant);
    json_t *checked = json_array();
    for (int part = 0; part < PART_COUNT; part++)
        if (is_checked(race, entrant, part))
            json_array_append_new(checked, json_string(part_names[part]));
    json_object_set_new(run, "checked", checked);
    json_object_set_new(run, "exit_code", json_integer(entrant->exit_code));
    if (difference) {
        row_set_status(row, STATUS_WRONG, difference);
        return;
    }
    if (gap)
        row_set_status(row, STATUS_OK, gap);
    compare_add_samples(row, entrant->samples);
}

static void race_program(Race *race, size_t first, size_t end) {
    Sweep *sweep = race->sweep;
    size_t control = matrix_control(sweep->matrix, first);
    if (sweep->runs_programs) {
        enter(race, control);
        bool has_control = race->entrants.count > 0;
        for (size_t variant = first; variant < end; variant++)
            enter(race, variant);
        run_rounds(race, has_control, end - sweep->first);
    }

    json_t *standard = results_get(&sweep->results, control);
    add_run(race, standard);
    for (size_t variant = first; variant < end; variant++) {
        json_t *row = results_get(&sweep->results, variant);
        add_run(race, row);
        compare_with_control(row, standard);
        results_list(&sweep->results, variant, row);
        json_decref(row);
    }
    json_decref(standard);
}

static void race_destroy(Race *race) {
    for (size_t i = 0; i < race->entrants.count; i++) {
        json_decref(race->entrants.items[i].request);
        json_decref(race->entrants.items[i].samples);
    }
    free(race->entrants.items);
    json_decref(race->by_key);
    pool_destroy(&race->pool);
}

void race_run(Sweep *sweep) {
    Journal journal = {.fd = -1};
    if (sweep->runs_programs) {
        quiet_take(sweep, true);
        journal_open(&journal, sweep);
    }
    Progress progress = progress_start(sweep, "timed", "runs", 0);
    size_t configs = sweep->matrix->configs;
    for (size_t first = sweep->first, end = 0; first < sweep->end; first = end) {
        end = first - first % configs + configs;
        end = end < sweep->end ? end : sweep->end;
        Race race = {
            .sweep = sweep, .journal = &journal, .progress = &progress, .by_key = json_object()};
        race.program = path_resolve(&race.pool, sweep->folder, "program");
        for (int stream = 0; stream < STREAM_COUNT; stream++) {
            race.expected[stream] =
                pool_printf(&race.pool, "%s/expected-%d", sweep->folder, stream);
            race.printed[stream] = pool_printf(&race.pool, "%s/printed-%d", sweep->folder, stream);
        }
        race_program(&race, first, end);
        race_destroy(&race);
    }
    diag_progress("");
    journal_remove(&journal);
}
