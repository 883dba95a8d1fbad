#include "work.h"

#include "route.h"
#include "validate.h"

#include <time.h>

static double thread_cpu(void) {
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

static bool verify(Call *call, MtlcModule *module) {
    if (!call->step->verify || !module->form->verify)
        return true;
    call->blame = "this stage left the module malformed: ";
    bool ok = module_load(&call->host, module) &&
              module->form->verify(&call->host, module->data) == MTLC_OK;
    call->blame = NULL;
    return call_check(call, ok ? MTLC_OK : MTLC_FAILED);
}

static bool dump(Call *call, MtlcModule *module) {
    const char *folder = call->run->request->dump_directory;
    if (!call->step->dump)
        return true;
    Buffer bytes = {0};
    bool ok = module_serialize(&call->host, module, true, folder ? &bytes : &call->report);
    if (ok && folder) {
        bool printed = form_is_text(module->form) && !form_is_bytes(module->form);
        const char *path = pool_printf(&call->pool, "%s/%s.%s%s", folder, path_base(call->step->id),
                                       module->id, printed ? ".txt" : module->form->extension);
        ok = output_check_path(call->run, path) &&
             output_replace(path, (MtlcBytes){buffer_text(&bytes), bytes.size}, false);
        call->failed |= !ok;
    }
    free(bytes.data);
    return call_check(call, ok ? MTLC_OK : MTLC_FAILED);
}

static bool save(Call *call, MtlcModule *module) {
    return call_check(call, module_save(&call->host, module) ? MTLC_OK : MTLC_FAILED);
}

/* One of several modules from a call is always saved, since each starts a segment of its own. */
static bool save_if_due(Call *call, MtlcModule *module, bool last) {
    const Work *work = call->deliver_context;
    if (last && module->data && !route_saves_after(call->run, call->step_index, module->input))
        return true;
    if (!save(call, module))
        return false;
    if (work->segment)
        segment_add_result(work->segment, module);
    return true;
}

/* Sends a module on to the next step, unless the call has failed. */
static void release(Call *call, MtlcModule *module, bool last) {
    Work *work = call->deliver_context;
    module_attach(&call->host, module);
    if (!call->failed && verify(call, module) && validate_module(call, module) &&
        dump(call, module) && save_if_due(call, module, last)) {
        module_attach(NULL, module);
        work->forward(work, module, last);
    } else {
        module_destroy(module);
    }
}

/* Only a one-to-many stage gains from its modules going on before it returns. Another's single
 * result waits, so that the same thread can carry it on. */
static void deliver(Call *call, MtlcModule *module) {
    if (call->step->plugin->stage.shape == MTLC_ONE_TO_MANY)
        release(call, module, false);
    else
        ((Work *)call->deliver_context)->held = module;
}

/* With `input_form`, an input's file holds a saved module, which anyone may have made. */
static bool load_input(Call *call, MtlcModule *module) {
    const MtlcHost *host = &call->host;
    if (!buffer_read_file(&module->saved, module->name, INPUT_MAX_BYTES)) {
        host->error(host, "cannot read '%s': %s", module->name,
                    buffer_read_error(&module->saved, INPUT_MAX_BYTES));
        return false;
    }
    return module_load(host, module) &&
           (!module->form->verify || module->form->verify(host, module->data) == MTLC_OK);
}

static bool prepare(Call *call, MtlcModule *module) {
    bool is_file = !module->data && !module->saved.data && !form_is_source(module->form);
    bool ok = is_file ? load_input(call, module) : module_load(&call->host, module);
    if (!call_check(call, ok ? MTLC_OK : MTLC_FAILED))
        return false;
    module_attach(&call->host, module);
    return true;
}

static void invoke(Call *call) {
    const MtlcStage *stage = &call->step->plugin->stage;
    for (size_t i = 0; i < call->module_count; i++)
        if (!prepare(call, call->modules[i]))
            return;
    if (!validate_remember(call))
        return;
    if (stage->shape == MTLC_MANY_TO_ONE)
        call_check(call, stage->join(&call->host, call->modules, call->module_count));
    else if (stage->shape != MTLC_ROUTER)
        call_check(call, stage->run(&call->host, call->modules[0]));

    const MtlcModule *first = call->modules[0];
    bool in_place = call->module_count == 1 && first->data && first->form == call->step->form_out;
    if (!call->failed && !call->emitted && !in_place)
        call->host.error(&call->host, "the stage emitted no '%s' module",
                         call->step->form_out->name);
}

/* True if the cache had the results of this step, and perhaps of the next ones. */
static bool recall(Call *call, Work *work, Records *records) {
    for (size_t i = 0; i < work->count; i++)
        if (!save(call, work->modules[i]))
            return false;
    work->segment = segment_begin(call->run, work->step, work->modules, work->count);
    Recalled recalled = {0};
    if (!segment_recall(work->segment, work->modules[0], &recalled))
        return false;

    call->failed = !trace_repeat(segment_trace(work->segment));
    segment_end(work->segment, !call->failed);
    work->segment = NULL;
    work->step = recalled.last_step;
    for (size_t i = 0; i < recalled.modules.count; i++)
        work->forward(work, recalled.modules.items[i], i + 1 == recalled.modules.count);
    free(recalled.modules.items);
    *records = recalled.records;
    return true;
}

static void compute(Call *call, Work *work) {
    call->trace = work->segment ? segment_trace(work->segment) : NULL;
    if (!call->failed)
        invoke(call);
    for (size_t i = 0; call->trace && i < work->count; i++)
        call->trace->asked |= work->modules[i]->asked;
    MtlcModule *result = call->emitted ? work->held : work->modules[0];
    if (result)
        release(call, result, true);
}

static void note_in_segment(Work *work, const Record *record, bool succeeded) {
    segment_add_call(work->segment, record);
    if (!succeeded || segment_is_over(work->segment)) {
        segment_end(work->segment, succeeded);
        work->segment = NULL;
    }
}

bool work_do(Work *work, Records *records) {
    Run *run = work->run;
    Record record = {
        .step = work->step,
        .module_id = text_copy(work->modules[0]->id),
        .module_name = text_copy(work->modules[0]->name),
        .start = run_clock(run),
        .cpu = -thread_cpu(),
    };
    Call call = {
        .kind = CALL_RUN,
        .run = run,
        .step = run->steps.items[work->step],
        .step_index = work->step,
        .module_id = record.module_id,
        .module_name = record.module_name,
        .modules = work->modules,
        .module_count = work->count,
        .deliver = deliver,
        .deliver_context = work,
    };
    call_begin(&call);
    bool recalled = run->cache && !work->segment && recall(&call, work, records);
    if (!recalled)
        compute(&call, work);
    record.end = run_clock(run);
    record.cost = record.cpu += thread_cpu() + call.child_cpu;
    record.counts = call.counts;
    record.report = call.report;
    call.counts = (Counts){0};
    call.report = (Buffer){0};
    /* Freeing a module is the cost of whatever made it, so it is left out of this step's time. */
    for (size_t i = recalled || call.emitted ? 0 : 1; i < work->count; i++)
        module_destroy(work->modules[i]);
    call_end(&call);

    if (work->segment)
        note_in_segment(work, &record, !call.failed);
    if (!recalled) {
        VEC_PUSH(*records, record);
        return !call.failed;
    }
    /* The first of the recalled steps bears the time that the lookup took. */
    for (size_t i = 0; i < records->count; i++) {
        records->items[i].start = i ? record.end : record.start;
        records->items[i].end = record.end;
        records->items[i].cpu = i ? 0 : record.cpu;
    }
    record_destroy(&record);
    return !call.failed;
}
