/* Passes modules through the steps on up to -j threads.
 *
 * Each module goes on by itself, and a thread keeps to the module that it has, so few modules are
 * alive at once. A many-to-one step waits until nothing else can run. It gets its modules in id
 * order, which is why results never depend on timing. */
#include "cache/shortcut.h"
#include "route.h"
#include "work.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#define PROGRESS_AFTER_SECONDS 1.0
#define PROGRESS_EVERY_NANOSECONDS 100000000L

/* The modules that wait for one step, oldest first. */
typedef struct {
    VEC(MtlcModule *) modules;
    size_t next;
} Queue;

typedef struct Scheduler Scheduler;

typedef struct {
    Scheduler *scheduler;
    pthread_t thread;
    size_t number;
    /* The last module that its task passed on, which it takes next. */
    MtlcModule *carried;
    size_t carried_step;
    Segment *segment; /* that the carried module is in */
} Worker;

struct Scheduler {
    Run *run;
    pthread_mutex_t lock;
    pthread_cond_t work_added, finished;
    Queue *queues;
    VEC(Worker *) workers;
    size_t most_workers;
    size_t waiting, running; /* `waiting` leaves out what waits for a join */
    size_t slots;            /* taken through the run's slot_take */
    bool failed, done;
    char activity[256];
};

static bool is_join(const Run *run, size_t step) {
    return run->steps.items[step]->joins;
}

static void *worker_main(void *argument);

static bool is_caller(const Worker *worker) {
    return worker->number == 0 && worker->scheduler->run->caller_works;
}

static void worker_start(Scheduler *scheduler) {
    Worker *worker = mem_alloc(1, sizeof(*worker));
    *worker = (Worker){.scheduler = scheduler, .number = scheduler->workers.count};
    int error = is_caller(worker) ? 0 : thread_start(&worker->thread, worker_main, worker);
    if (!error) {
        VEC_PUSH(scheduler->workers, worker);
        return;
    }
    free(worker);
    if (scheduler->workers.count == 0) {
        diag_error(NOWHERE, "cannot start a thread: %s", strerror(error));
        scheduler->failed = scheduler->done = true;
    }
}

/* The functions from here to worker_main expect the lock to be held. */
static void enqueue(Scheduler *scheduler, MtlcModule *module, size_t step) {
    Run *run = scheduler->run;
    if (step == run->steps.count) {
        VEC_PUSH(run->results, module);
        return;
    }
    VEC_PUSH(scheduler->queues[step].modules, module);
    if (is_join(run, step))
        return;
    scheduler->waiting++;
    if (scheduler->workers.count < scheduler->waiting + scheduler->running &&
        scheduler->workers.count < scheduler->most_workers && !scheduler->done)
        worker_start(scheduler);
    pthread_cond_signal(&scheduler->work_added);
}

static void take(Scheduler *scheduler, Work *work, size_t step, size_t count) {
    Queue *queue = &scheduler->queues[step];
    work->step = step;
    work->count = count;
    work->modules = mem_alloc(count, sizeof(MtlcModule *));
    memcpy(work->modules, &queue->modules.items[queue->next], count * sizeof(MtlcModule *));
    queue->next += count;
    modules_sort(work->modules, count);
}

/* Takes or gives back slots, to match the work there is. False if no further call may start. */
static bool adjust_slots(Scheduler *scheduler, bool has_work) {
    const Run *run = scheduler->run;
    if (!run->slot_take)
        return true;
    for (; scheduler->slots && scheduler->slots >= scheduler->running + has_work;
         scheduler->slots--)
        run->slot_give();
    if (has_work && scheduler->slots < scheduler->running && run->slot_take())
        scheduler->slots++;
    return scheduler->slots >= scheduler->running;
}

/* Takes the module that is furthest on; failing that, when all is quiet, the earliest join. */
static bool find_work(Scheduler *scheduler, Worker *worker, Work *work) {
    const Run *run = scheduler->run;
    if (worker->carried) {
        work->step = worker->carried_step;
        work->count = 1;
        work->modules = mem_alloc(1, sizeof(MtlcModule *));
        work->modules[0] = worker->carried;
        worker->carried = NULL;
        return true;
    }
    for (size_t step = run->steps.count; scheduler->waiting && step-- > 0;) {
        const Queue *queue = &scheduler->queues[step];
        if (queue->next < queue->modules.count && !is_join(run, step)) {
            take(scheduler, work, step, 1);
            scheduler->waiting--;
            return true;
        }
    }
    for (size_t step = 0; !scheduler->running && step < run->steps.count; step++) {
        const Queue *queue = &scheduler->queues[step];
        if (queue->next < queue->modules.count) {
            take(scheduler, work, step, queue->modules.count - queue->next);
            return true;
        }
    }
    return false;
}

static void forward(Work *work, MtlcModule *module, bool last) {
    Worker *worker = work->context;
    Scheduler *scheduler = worker->scheduler;
    const Run *run = scheduler->run;
    size_t step = route_next(run, module->form, module->input, work->step + 1);
    if (last && step < run->steps.count && !is_join(run, step)) {
        worker->carried = module;
        worker->carried_step = step;
        return;
    }
    pthread_mutex_lock(&scheduler->lock);
    enqueue(scheduler, module, step);
    pthread_mutex_unlock(&scheduler->lock);
}

/* Whether a replay still needs this work to reach its crash: only if it leads to the crashed
 * module, or if a join comes first. */
static bool replay_needs(const Run *run, const Work *work) {
    for (size_t step = work->step; step <= run->replay.step; step++)
        if (is_join(run, step))
            return true;
    const char *id = work->modules[0]->id, *wanted = run->replay.module_id;
    size_t length = strlen(id);
    return work->step <= run->replay.step && text_starts_with(wanted, id) &&
           (wanted[length] == '\0' || wanted[length] == '.');
}

/* Runs without the lock. False stops the run. */
static bool perform(Work *work, Records *records) {
    Run *run = work->run;
    if (!run->replay.module_id || (replay_needs(run, work) && work->step < run->replay.step))
        return work_do(work, records);

    bool found = replay_needs(run, work);
    if (found)
        reproducer_write(run, work->step, work->modules, work->count);
    for (size_t i = 0; i < work->count; i++)
        module_destroy(work->modules[i]);
    return !found;
}

static void *worker_main(void *argument) {
    Worker *worker = argument;
    Scheduler *scheduler = worker->scheduler;
    Run *run = scheduler->run;
    void *thread_state = run->thread_enter ? run->thread_enter() : NULL;
    pthread_mutex_lock(&scheduler->lock);
    while (!scheduler->done) {
        Work work = {.run = run, .forward = forward, .context = worker, .segment = worker->segment};
        bool has_work = !scheduler->failed && (worker->carried || scheduler->waiting);
        if (!adjust_slots(scheduler, has_work) || scheduler->failed ||
            !find_work(scheduler, worker, &work)) {
            if (scheduler->running)
                pthread_cond_wait(&scheduler->work_added, &scheduler->lock);
            else
                scheduler->done = true;
            continue;
        }
        scheduler->running++;
        /* A thread that found no slot tries again. */
        if (run->slot_take && scheduler->waiting)
            pthread_cond_signal(&scheduler->work_added);
        snprintf(scheduler->activity, sizeof(scheduler->activity), "%s %s",
                 run->steps.items[work.step]->id, work.modules[0]->name);
        pthread_mutex_unlock(&scheduler->lock);

        Records records = {0};
        bool ok = perform(&work, &records);
        worker->segment = work.segment;
        free(work.modules);

        pthread_mutex_lock(&scheduler->lock);
        for (size_t i = 0; i < records.count; i++) {
            records.items[i].worker = worker->number;
            VEC_PUSH(run->records, records.items[i]);
        }
        free(records.items);
        scheduler->running--;
        scheduler->failed |= !ok;
    }
    pthread_cond_broadcast(&scheduler->work_added);
    pthread_cond_signal(&scheduler->finished);
    pthread_mutex_unlock(&scheduler->lock);
    if (run->thread_leave)
        run->thread_leave(thread_state);
    return NULL;
}

static void wait_showing_progress(Scheduler *scheduler) {
    bool terminal = diag_is_terminal();
    while (!scheduler->done) {
        struct timespec until;
        clock_gettime(CLOCK_MONOTONIC, &until);
        until.tv_nsec += PROGRESS_EVERY_NANOSECONDS;
        until.tv_sec += until.tv_nsec / 1000000000L + (terminal ? 0 : 3600);
        until.tv_nsec %= 1000000000L;
        pthread_cond_clockwait(&scheduler->finished, &scheduler->lock, CLOCK_MONOTONIC, &until);

        double elapsed = run_clock(scheduler->run);
        if (terminal && elapsed >= PROGRESS_AFTER_SECONDS) {
            char line[sizeof(scheduler->activity) + 96];
            snprintf(line, sizeof(line), "[%.1fs, %zu running, %zu waiting] %s", elapsed,
                     scheduler->running, scheduler->waiting, scheduler->activity);
            diag_progress(scheduler->done ? "" : line);
        }
    }
}

typedef struct {
    size_t index;
    off_t bytes;
} SizedInput;

static int compare_largest_first(const void *a, const void *b) {
    const SizedInput *left = a, *right = b;
    if (left->bytes != right->bytes)
        return left->bytes > right->bytes ? -1 : 1;
    return left->index < right->index ? -1 : 1;
}

/* A large file that started last would leave the other threads idle. */
static void enqueue_inputs(Scheduler *scheduler, Pool *pool, void **data, bool lent) {
    Run *run = scheduler->run;
    SizedInput *inputs = pool_alloc(pool, run->input_count, sizeof(*inputs));
    for (size_t i = 0; i < run->input_count; i++) {
        struct stat file;
        inputs[i] = (SizedInput){i, !data && stat(run->inputs[i], &file) == 0 ? file.st_size : 0};
    }
    qsort(inputs, run->input_count, sizeof(*inputs), compare_largest_first);
    for (size_t i = 0; i < run->input_count; i++) {
        size_t index = inputs[i].index;
        MtlcModule *module = module_create(run->input_form, run->inputs[index],
                                           pool_printf(pool, "%zu", index), index);
        module->data = data ? data[index] : NULL;
        module->lender = lent ? &data[index] : NULL;
        enqueue(scheduler, module, route_next(run, module->form, index, 0));
    }
    if (scheduler->workers.count == 0 && !scheduler->done)
        worker_start(scheduler);
}

bool schedule_run(Run *run) {
    /* The run that crashed has emptied any pipe, and its writer is gone. */
    for (const char **input = run->inputs; run->replay.module_id && *input; input++)
        if (!file_is_regular(*input))
            return false;
    return schedule_run_on(run, NULL, false);
}

bool schedule_run_on(Run *run, void **data, bool lent) {
    Pool pool = {0};
    Scheduler scheduler = {
        .run = run,
        .most_workers = thread_most(run->request->jobs),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .work_added = PTHREAD_COND_INITIALIZER,
        .finished = PTHREAD_COND_INITIALIZER,
        .queues = pool_alloc(&pool, run->steps.count, sizeof(Queue)),
    };
    pthread_mutex_lock(&scheduler.lock);
    enqueue_inputs(&scheduler, &pool, data, lent);
    if (run->caller_works) {
        Worker *caller = scheduler.workers.items[0];
        pthread_mutex_unlock(&scheduler.lock);
        worker_main(caller);
        pthread_mutex_lock(&scheduler.lock);
    }
    wait_showing_progress(&scheduler);
    pthread_mutex_unlock(&scheduler.lock);

    for (size_t i = 0; i < scheduler.workers.count; i++) {
        Worker *worker = scheduler.workers.items[i];
        if (!is_caller(worker))
            pthread_join(worker->thread, NULL);
        if (worker->carried)
            module_destroy(worker->carried);
        if (worker->segment)
            segment_end(worker->segment, false);
        free(worker);
    }
    for (size_t step = 0; step < run->steps.count; step++) {
        Queue *queue = &scheduler.queues[step];
        for (; queue->next < queue->modules.count; queue->next++)
            module_destroy(queue->modules.items[queue->next]);
        free(queue->modules.items);
    }
    free(scheduler.workers.items);
    pool_destroy(&pool);
    modules_sort(run->results.items, run->results.count);
    if (!scheduler.failed)
        shortcut_save(run);
    return !scheduler.failed;
}
