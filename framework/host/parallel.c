/* A stage's own loop, spread over threads. All such loops together add fewer threads than -j. */
#include "call.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    Call *call;
    void (*task)(void *context, size_t index);
    void *context;
    size_t count;
    atomic_size_t next;
} Loop;

static atomic_size_t helper_count;

static bool do_next(Loop *loop) {
    size_t index = loop->next++;
    if (index < loop->count)
        loop->task(loop->context, index);
    return index < loop->count;
}

static void *helper_main(void *argument) {
    Loop *loop = argument;
    const Run *run = loop->call->run;
    void *thread_state = run->thread_enter ? run->thread_enter() : NULL;
    call_assist(loop->call);
    while (do_next(loop))
        ;
    if (run->thread_leave)
        run->thread_leave(thread_state);
    if (run->slot_give)
        run->slot_give();
    helper_count--;
    return NULL;
}

static bool helper_start(Loop *loop, pthread_t *thread) {
    const Run *run = loop->call->run;
    if (run->slot_take && !run->slot_take())
        return false;
    bool started = thread_start(thread, helper_main, loop) == 0;
    if (!started && run->slot_give)
        run->slot_give();
    return started;
}

void call_parallel(const MtlcHost *host, size_t count, void (*task)(void *context, size_t index),
                   void *context) {
    Loop loop = {(Call *)host, task, context, count, 0};
    VEC(pthread_t) helpers = {0};
    size_t most = thread_most(loop.call->run->request->jobs);
    do {
        /* Another loop may have finished since the last task, and left its threads free. */
        while (loop.next + 1 < count && helpers.count + 1 < count) {
            pthread_t thread;
            if (++helper_count >= most || !helper_start(&loop, &thread)) {
                helper_count--;
                break;
            }
            VEC_PUSH(helpers, thread);
        }
    } while (do_next(&loop));
    for (size_t i = 0; i < helpers.count; i++) {
        pthread_join(helpers.items[i], NULL);
    }
    free(helpers.items);
}
