/* The `tree` form. It is printed as C. */
#include "tree.h"

static MtlcStatus write_out(MtlcSink *sink, Buffer *bytes) {
    sink->write(sink, buffer_text(bytes), bytes->size);
    free(bytes->data);
    return MTLC_OK;
}

static MtlcStatus form_save(const MtlcHost *host, void *data, MtlcSink *sink) {
    (void)host;
    Buffer bytes = {0};
    tree_save(data, &bytes);
    return write_out(sink, &bytes);
}

static MtlcStatus form_print(const MtlcHost *host, void *data, MtlcSink *sink) {
    (void)host;
    Buffer text = {0};
    tree_print(data, &text, NULL);
    return write_out(sink, &text);
}

static void *form_load(const MtlcHost *host, MtlcBytes bytes) {
    TreeProgram *program = tree_load(bytes);
    if (!program)
        host->error(host, "the saved tree is damaged, or is from another version of mtlc");
    return program;
}

static void *form_clone(const MtlcHost *host, void *data) {
    Buffer bytes = {0};
    tree_save(data, &bytes);
    void *copy = form_load(host, (MtlcBytes){bytes.data, bytes.size});
    free(bytes.data);
    return copy;
}

static void form_destroy(void *data) {
    tree_destroy(data);
}

const MtlcForm mtlc_form_entry = {
    .abi_major = MTLC_ABI_MAJOR,
    .size = sizeof(MtlcForm),
    .name = "tree",
    .extension = ".tree",
    .clone = form_clone,
    .save = form_save,
    .load = form_load,
    .destroy = form_destroy,
    .print = form_print,
};
