/* A worker process: one variant after another, each as a run of its own.
 *
 * Keeping a process warm halves the cost of a small variant. But a third party's code may keep
 * state, so a worker that has loaded anything new ends, and the next variant gets a fresh one. */
#include "cache/cache.h"
#include "output.h"
#include "process.h"
#include "state.h"

#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

/* These bound what leaks and the allocator's hoard can grow to. */
#define MAX_JOBS 1000
#define MAX_RESIDENT_BYTES ((uint64_t)512 << 20)

static int add_library(struct dl_phdr_info *library, size_t size, void *names) {
    (void)size;
    VEC_PUSH(*(Strings *)names, library->dlpi_name);
    return 0;
}

static Strings libraries(void) {
    Strings names = {0};
    dl_iterate_phdr(add_library, &names);
    return names;
}

/* The libraries after the first `known` that lie beside the run's shipped stages. */
static json_t *shipped_plugins(Run *run, const Strings *loaded, size_t known) {
    const char *folder = NULL;
    for (size_t i = 0; i < run->steps.count; i++)
        if (run->steps.items[i]->plugin && run->steps.items[i]->plugin->shipped)
            folder = path_directory(&run->pool, run->steps.items[i]->plugin->path);
    json_t *paths = json_array();
    for (size_t i = known; i < loaded->count; i++)
        if (text_equals(path_directory(&run->pool, loaded->items[i]), folder))
            json_array_append_new(paths, json_string(loaded->items[i]));
    return paths;
}

static bool measures_program(const Run *run) {
    for (size_t i = 0; i < run->steps.count; i++)
        if (run->steps.items[i]->observer &&
            run->steps.items[i]->form_out == form_builtin("program"))
            return true;
    return false;
}

static void perform(const Sweep *sweep, const Job *job, Run *run, json_t *row) {
    if (!pipeline_read(run) || !plan_check(run) ||
        (job->kind == JOB_CHECK && !results_check_paths(run, &sweep->destinations))) {
        row_set_status(row, STATUS_INVALID, NULL);
        return;
    }
    bool ok = plan_check_inputs(run);
    if (job->kind == JOB_CHECK) {
        row_set_status(row, ok ? STATUS_OK : STATUS_FAILED, NULL);
        return;
    }
    ok = ok && schedule_run(run);
    ok = ok && (job->kind == JOB_BUILD_CONTROL || output_write(run));
    row_add_run(row, sweep, run, run->refuted ? EXIT_REFUTED : ok ? EXIT_DONE : EXIT_FAILED, true);
    if (run->cache && run->cache->given_up)
        row_set_status(row, STATUS_TIMEOUT, NULL);
}

static json_t *answer(const Sweep *sweep, const Job *job, size_t known_libraries, bool last) {
    Request request = sweep->request;
    request.jobs = job->threads;
    Run run;
    run_init(&run, &request);
    run.matrix = sweep->matrix;
    run.variant = job->variant + 1;
    signals_install(&run, NULL);
    json_t *row = row_create(sweep, job->variant);
    perform(sweep, job, &run, row);

    Strings loaded = libraries();
    uint64_t resident = machine_resident_bytes(getpid());
    bool spent = last || loaded.count > known_libraries || resident > MAX_RESIDENT_BYTES ||
                 resident > sweep->memory / 2;
    json_t *reply = json_pack("{s:o, s:o, s:b, s:b}", "row", row, "plugins",
                              shipped_plugins(&run, &loaded, known_libraries), "runs",
                              measures_program(&run), "spent", spent);
    free(loaded.items);
    run_destroy(&run);
    return reply;
}

/* If the system runs out of memory, it is to end a variant rather than the sweep. */
static void volunteer_for_oom(void) {
    static const char most[] = "1000";
    int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (fd >= 0)
        fd_close_after(fd, fd_write_all(fd, most, sizeof(most) - 1));
}

void worker_main(const Sweep *sweep, int socket) {
    volunteer_for_oom();
    /* Even a worker that has to be killed then leaves nothing behind. */
    setenv("TMPDIR", sweep->folder, 1);
    Strings inherited = libraries();
    free(inherited.items);

    Job job;
    bool more = true;
    for (size_t done = 1; more && recv(socket, &job, sizeof(job), MSG_WAITALL) == sizeof(job);
         done++) {
        json_t *reply = answer(sweep, &job, inherited.count, done == MAX_JOBS);
        Buffer line = {0};
        json_add_line(&line, reply);
        fflush(NULL);
        more = fd_write_all(socket, line.data, line.size) &&
               !json_is_true(json_object_get(reply, "spent"));
        free(line.data);
        json_decref(reply);
    }
    exit(process_end(0));
}
