/* For threads.test: each thread compiles and checks programs of its own, at every level. */
#include "check.h"

#include <pthread.h>

typedef struct {
    pthread_t thread;
    int factor;
    const MtlcType *type;
} Worker;

static pthread_barrier_t start;

static void keep_quiet(void *unused, MtlcDiagSeverity severity, const char *message) {
    (void)unused, (void)severity, (void)message;
}

static void *work(void *argument) {
    Worker *worker = argument;
    char path[32], missing[32];
    snprintf(path, sizeof(path), "times-%d", worker->factor);
    snprintf(missing, sizeof(missing), "missing-%d.o", worker->factor);
    MtlcContext *context = mtlc_context_create();
    mtlc_context_set_diagnostic_handler(context, keep_quiet, NULL);
    for (int level = 0; level <= 3; level++) {
        pthread_barrier_wait(&start);
        worker->type = mtlc_type_pointer(mtlc_type_array(T(INT8), (size_t)level + 1));
        mtlc_context_set_opt_level(context, level);
        MtlcModule *module = scaling_module(worker->factor);
        CHECK(mtlc_optimize(context, module));
        CHECK(run_scale(context, module, 10) == 10LL * worker->factor);
        CHECK(mtlc_build_executable(context, module, path));
        if (level == 3) {
            mtlc_context_add_flag(context, missing);
            CHECK(!mtlc_build_executable(context, module, path) && error_has(context, missing));
        }
        mtlc_module_destroy(module);
    }
    mtlc_context_destroy(context);
    return NULL;
}

int main(void) {
    Worker workers[] = {{.factor = 3}, {.factor = 5}};
    pthread_barrier_init(&start, NULL, 2);
    for (int i = 0; i < 2; i++)
        CHECK(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0);
    for (int i = 0; i < 2; i++)
        pthread_join(workers[i].thread, NULL);
    CHECK(workers[0].type == workers[1].type);
    return 0;
}
