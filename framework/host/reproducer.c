/* What a crash leaves behind: the modules as they were before the step, and a pipeline of that step
 * alone.
 *
 * Saving every module before every step would slow all runs for the sake of a few, and the crashed
 * process cannot be trusted. So a fresh process replays the run up to the step and comes here. */
#include "reproducer.h"

#include "cleanup.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

const char *reproducer_module_file(Pool *pool, const char *id, const MtlcForm *form) {
    return pool_printf(pool, "module.%s%s", id, form->extension);
}

static const char *root_folder(void) {
    const char *root = getenv("MTLC_CRASH_DIR");
    return root && *root ? root : cleanup_temp_root();
}

const char *reproducer_create_folder(Pool *pool, const char *kind) {
    return mkdtemp(pool_printf(pool, "%s/mtlc-%s-XXXXXX", root_folder(), kind));
}

/* The module's file, as the reproducer's pipeline should name it. NULL if it cannot be saved. */
static const char *save_module(Call *call, const char *folder, MtlcModule *module) {
    /* A source file needs its headers, so it stays where it is. */
    if (form_is_source(module->form) || (!module->data && !module->saved.data))
        return render_absolute(&call->pool, module->name);
    const char *name = reproducer_module_file(&call->pool, module->id, module->form);
    Buffer bytes = {0};
    bool ok = module_serialize(&call->host, module, false, &bytes) &&
              file_create(path_resolve(&call->pool, folder, name), bytes.data, bytes.size);
    free(bytes.data);
    return ok ? name : NULL;
}

bool reproducer_save(Call *call, const char *folder, MtlcModule *const *modules, size_t count) {
    const MtlcForm *form = modules[0]->form;
    const char **inputs = pool_alloc(&call->pool, count + 1, sizeof(*inputs));
    for (size_t i = 0; i < count; i++) {
        inputs[i] = save_module(call, folder, modules[i]);
        if (!inputs[i])
            return false;
        if (!form_is_source(modules[i]->form))
            form = modules[i]->form;
    }

    /* The output's ending can steer a stage, so it is kept. */
    const char *output = pairs_get(&call->run->settings, MTLC_SETTING_OUTPUT);
    if (call->step->plugin->stage.shape == MTLC_ONE_TO_MANY)
        output = "out/";
    else
        output = pool_printf(&call->pool, "out%s", path_extension(output ? output : ""));

    Buffer text = {0};
    buffer_printf(&text, "description: Reproduces a failure\ninput_form: %s\ninputs: ", form->name);
    render_list(&text, inputs);
    buffer_printf(&text, "output: ");
    buffer_add_quoted(&text, output);
    buffer_printf(&text, "\n");
    render_steps(&text, call->run, call->step_index, call->step_index + 1);
    bool ok = file_create(path_resolve(&call->pool, folder, "pipeline.yaml"), text.data, text.size);
    free(text.data);
    return ok;
}

bool reproducer_write(Run *run, size_t step, MtlcModule *const *modules, size_t count) {
    Call call = {.kind = CALL_FORM, .run = run, .step = run->steps.items[step], .step_index = step};
    call_begin(&call);
    const char *folder = reproducer_create_folder(&call.pool, "crash");
    bool ok = folder && reproducer_save(&call, folder, modules, count);
    const char *message =
        ok ? pool_printf(&call.pool, "note: to reproduce it, run: mtlc-run %s/pipeline.yaml\n",
                         folder)
           : pool_printf(&call.pool, "note: cannot write a reproducer in '%s': %s\n", root_folder(),
                         strerror(errno));
    /* A replay keeps its diagnostics quiet, since the user has seen them once. */
    fd_write_all(STDERR_FILENO, message, strlen(message));
    run->replay.reached = true;
    call_end(&call);
    return ok;
}
