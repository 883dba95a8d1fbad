/* The `tac` form. These functions are all that the host needs to cache, sweep, dump and bisect
 * programs of a kind that it has never heard of. A saved program is its text, with each statement's
 * line in a comment. */
#include "program.h"

static MtlcStatus write_text(const MtlcTac *tac, MtlcSink *sink, bool numbered) {
    Buffer text = {0};
    tac_print(&text, tac, numbered);
    sink->write(sink, buffer_text(&text), text.size);
    free(text.data);
    return MTLC_OK;
}

static MtlcStatus form_save(const MtlcHost *host, void *data, MtlcSink *sink) {
    (void)host;
    return write_text(data, sink, true);
}

static MtlcStatus form_print(const MtlcHost *host, void *data, MtlcSink *sink) {
    (void)host;
    return write_text(data, sink, false);
}

static void *form_load(const MtlcHost *host, MtlcBytes bytes) {
    Buffer text = {0}, error = {0};
    buffer_add(&text, bytes.data, bytes.size);
    MtlcTac *tac = tac_read("saved module", (MtlcBytes){text.data, text.size}, true, &error);
    if (!tac)
        host->error(host, "%s", error.data);
    free(text.data);
    free(error.data);
    return tac;
}

static void *form_clone(const MtlcHost *host, void *data) {
    Buffer text = {0};
    tac_print(&text, data, true);
    void *copy = form_load(host, (MtlcBytes){buffer_text(&text), text.size});
    free(text.data);
    return copy;
}

static void form_destroy(void *data) {
    tac_destroy(data);
}

/* The host calls this after each stage of a third party's. */
static MtlcStatus form_verify(const MtlcHost *host, void *data) {
    const MtlcTac *tac = data;
    for (uint32_t i = 0; i < tac->name_count; i++) {
        if (!*tac->names[i] || tac->names[i][name_length(tac->names[i])]) {
            host->error(host, "'%s' is not a name", tac->names[i]);
            return MTLC_FAILED;
        }
    }
    Buffer why = {0};
    uint32_t fault = tac_find_fault(tac, &why);
    if (fault != NONE)
        host->error(host, "line %u: %s", tac->statements[fault].line, why.data);
    free(why.data);
    return fault == NONE ? MTLC_OK : MTLC_FAILED;
}

const MtlcForm mtlc_form_entry = {
    TAC_PLUGIN(MtlcForm),    .name = "tac",       .extension = ".ir",
    .clone = form_clone,     .save = form_save,   .load = form_load,
    .destroy = form_destroy, .print = form_print, .verify = form_verify,
};
