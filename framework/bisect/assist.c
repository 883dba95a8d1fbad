/* What bisection does to a module itself. It knows no IR, so stages named after the form do that.
 */
#include "trial.h"

#include <errno.h>
#include <string.h>

static const char *find_assistant(Pool *pool, const char *verb, const MtlcForm *form) {
    return loader_find_plugin(pool, pool_printf(pool, "%s-%s", verb, form->name));
}

bool assist_exists(const char *verb, const MtlcForm *form) {
    Pool pool = {0};
    bool exists = find_assistant(&pool, verb, form) != NULL;
    pool_destroy(&pool);
    return exists;
}

/* A key that comes several times in a row gives a list. */
static const Node *options_node(Pool *pool, const Pair *options) {
    size_t count = 0;
    while (options[count].key)
        count++;
    Node *map = pool_alloc(pool, 1, sizeof(*map));
    const Node **values = pool_alloc(pool, count, sizeof(const Node *));
    *map = (Node){.kind = NODE_MAP,
                  .keys = pool_alloc(pool, count, sizeof(const Node *)),
                  .items = pool_alloc(pool, count, sizeof(const Node *))};
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (; text_equals(options[end].key, options[first].key); end++)
            values[end] = node_create_text(pool, options[end].value, NOWHERE);
        Node *list = pool_alloc(pool, 1, sizeof(*list));
        *list = (Node){.kind = NODE_LIST, .items = values + first, .count = end - first};
        map->keys[map->count] = node_create_text(pool, options[first].key, NOWHERE);
        map->items[map->count++] = list->count > 1 ? list : values[first];
    }
    return map;
}

static void take_result(Call *call, MtlcModule *result) {
    MtlcModule *module = call->modules[0];
    module_drop_data(module);
    if (module_load(&call->host, result))
        module->data = call->host.module_take(result);
    module_destroy(result);
}

const char *assist(Call *outer, MtlcModule *module, const char *verb, const Pair *options) {
    Pool *pool = &outer->pool;
    const char *path = find_assistant(pool, verb, module->form);
    Step step = {.id = verb, .with = options_node(pool, options), .form_out = module->form};
    step.plugin = path ? loader_open_stage(pool, path, NOWHERE) : NULL;
    if (!step.plugin || !options_bind(pool, &step) || !module_load(&outer->host, module))
        return NULL;
    Call call = {.kind = CALL_RUN,
                 .run = outer->run,
                 .step = &step,
                 .module_id = module->id,
                 .module_name = module->name,
                 .modules = &module,
                 .module_count = 1,
                 .deliver = take_result};
    call_begin(&call);
    module_attach(&call.host, module);
    bool ok = call_check(&call, step.plugin->stage.run(&call.host, module));
    const char *report = pool_printf(pool, "%s", buffer_text(&call.report));
    module_attach(&outer->host, module);
    call_end(&call);
    return ok ? report : NULL;
}

bool assist_load(Call *call, MtlcModule *module, const char *path) {
    module_drop_data(module);
    if (!buffer_read_file(&module->saved, path, SIZE_MAX)) {
        call->host.error(&call->host, "cannot read '%s': %s", path, strerror(errno));
        return false;
    }
    bool ok = module_load(&call->host, module);
    module_attach(&call->host, module);
    return ok;
}

static bool write_module(Call *call, MtlcModule *module, const char *path, bool readable) {
    Buffer bytes = {0};
    bool ok = module_serialize(&call->host, module, readable, &bytes) &&
              output_replace(path, (MtlcBytes){buffer_text(&bytes), bytes.size}, false);
    free(bytes.data);
    return ok;
}

bool assist_save(Call *call, MtlcModule *module, const char *path) {
    return write_module(call, module, path, false);
}

const char *assist_print(Call *call, MtlcModule *module, const char *folder, const char *name) {
    const char *ending = text_equals(module->form->name, "llvm") ? ".ll"
                         : form_is_text(module->form)            ? ".txt"
                                                                 : module->form->extension;
    const char *path = pool_printf(&call->pool, "%s/%s%s", folder, name, ending);
    return write_module(call, module, path, true) ? path : NULL;
}
