#include "module.h"

#include <string.h>

static void *bytes_load(const MtlcHost *host, MtlcBytes bytes) {
    (void)host;
    MtlcBytes *copy = mem_alloc(1, sizeof(*copy) + bytes.size + 1);
    *copy = (MtlcBytes){memcpy(copy + 1, bytes.data, bytes.size), bytes.size};
    return copy;
}

static void *bytes_clone(const MtlcHost *host, void *data) {
    return bytes_load(host, *(const MtlcBytes *)data);
}

static MtlcStatus bytes_save(const MtlcHost *host, void *data, MtlcSink *sink) {
    (void)host;
    const MtlcBytes *bytes = data;
    sink->write(sink, bytes->data, bytes->size);
    return MTLC_OK;
}

#define BYTES_FORM .clone = bytes_clone, .save = bytes_save, .load = bytes_load, .destroy = free

static const MtlcForm builtin_forms[] = {
    {.name = "source", .extension = ""},
    {.name = "object", .extension = ".o", BYTES_FORM},
    {.name = "program", .extension = "", BYTES_FORM},
    {.name = "binary", .extension = ".bin", BYTES_FORM},
    {.name = "assembly", .extension = ".s", BYTES_FORM, .print = bytes_save},
    {.name = "text", .extension = ".txt", BYTES_FORM, .print = bytes_save},
};

const MtlcForm *form_builtin(const char *name) {
    for (size_t i = 0; i < COUNT_OF(builtin_forms); i++)
        if (text_equals(builtin_forms[i].name, name))
            return &builtin_forms[i];
    return NULL;
}

bool form_is_source(const MtlcForm *form) {
    return !form->load;
}

bool form_is_bytes(const MtlcForm *form) {
    return form->load == bytes_load;
}

bool form_is_text(const MtlcForm *form) {
    return form->print != NULL;
}

MtlcModule *module_create(const MtlcForm *form, const char *name, const char *id, size_t input) {
    MtlcModule *module = mem_alloc(1, sizeof(*module));
    module->form = form;
    module->name = pool_adopt(&module->pool, text_copy(name));
    module->id = pool_adopt(&module->pool, text_copy(id));
    module->input = input;
    return module;
}

void module_drop_data(MtlcModule *module) {
    if (module->lender) {
        module_attach(NULL, module);
        *module->lender = module->data;
    } else if (module->data) {
        module->form->destroy(module->data);
    }
    module->data = NULL;
    module->lender = NULL;
}

void module_destroy(MtlcModule *module) {
    module_drop_data(module);
    free(module->saved.data);
    free(module->properties.items);
    pool_destroy(&module->pool);
    free(module);
}

void module_set_property(MtlcModule *module, const char *key, const char *value) {
    if (!text_equals(pairs_get(&module->properties, key), value))
        VEC_PUSH(module->properties, (Pair){pool_adopt(&module->pool, text_copy(key)),
                                            pool_adopt(&module->pool, text_copy(value))});
}

static int compare_modules(const void *a, const void *b) {
    return strverscmp((*(MtlcModule *const *)a)->id, (*(MtlcModule *const *)b)->id);
}

void modules_sort(MtlcModule **modules, size_t count) {
    if (count)
        qsort(modules, count, sizeof(MtlcModule *), compare_modules);
}

void module_attach(const MtlcHost *host, MtlcModule *module) {
    if (module->data && module->form->attach)
        module->form->attach(host, module->data);
}

bool module_load(const MtlcHost *host, MtlcModule *module) {
    if (!module->saved.data)
        return true;
    module->data = module->form->load(host, (MtlcBytes){module->saved.data, module->saved.size});
    free(module->saved.data);
    module->saved = (Buffer){0};
    return module->data != NULL;
}

typedef struct {
    MtlcSink sink;
    Buffer *bytes;
} BufferSink;

static void buffer_sink_write(MtlcSink *sink, const void *bytes, size_t size) {
    buffer_add(((BufferSink *)sink)->bytes, bytes, size);
}

bool module_serialize(const MtlcHost *host, MtlcModule *module, bool readable, Buffer *bytes) {
    const MtlcForm *form = module->form;
    readable = readable && form->print;
    if (module->saved.data && !readable) {
        buffer_add(bytes, module->saved.data, module->saved.size);
        return true;
    }
    BufferSink sink = {{buffer_sink_write}, bytes};
    return module_load(host, module) &&
           (readable ? form->print : form->save)(host, module->data, &sink.sink) == MTLC_OK;
}

bool module_save(const MtlcHost *host, MtlcModule *module) {
    if (!module->data)
        return true;
    Buffer bytes = {0};
    buffer_add(&bytes, "", 0);
    bool ok = module_serialize(host, module, false, &bytes);
    module_drop_data(module);
    module->saved = bytes;
    return ok;
}
