/* Modules, and the forms that the host itself defines. */
#ifndef MTLC_HOST_MODULE_H
#define MTLC_HOST_MODULE_H

#include "run.h"

struct MtlcModule {
    const MtlcForm *form;
    void *data;
    void **lender; /* if set, gets `data` back when the module is done with it */
    Buffer saved;  /* stands in for `data` until a step needs it */
    const char *name;
    /* The input's index, then ".N" for each one-to-many step: "2.0.5". This orders modules. */
    const char *id;
    size_t input;
    Pairs properties;
    atomic_uint asked; /* whether a stage wanted its name or id */
    Pool pool;
};

/* One of the host's forms, or NULL. */
const MtlcForm *form_builtin(const char *name);
bool form_is_source(const MtlcForm *form);
bool form_is_bytes(const MtlcForm *form);
bool form_is_text(const MtlcForm *form);

MtlcModule *module_create(const MtlcForm *form, const char *name, const char *id, size_t input);
void module_destroy(MtlcModule *module);
void module_drop_data(MtlcModule *module);
void module_set_property(MtlcModule *module, const char *key, const char *value);
void modules_sort(MtlcModule **modules, size_t count);

/* Sends the form's own diagnostics to `host`, which may be NULL. */
void module_attach(const MtlcHost *host, MtlcModule *module);
/* Makes `data` ready. These report errors through `host`. */
bool module_load(const MtlcHost *host, MtlcModule *module);
/* Puts saved bytes in the place of `data`. */
bool module_save(const MtlcHost *host, MtlcModule *module);
/* Adds the module's saved bytes; with `readable`, its printed text if the form has any. */
bool module_serialize(const MtlcHost *host, MtlcModule *module, bool readable, Buffer *bytes);

#endif
