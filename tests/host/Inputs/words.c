/* Three stages over a form of their own, a string, with no LLVM in sight. SHAPE picks the stage:
 * read a file, cut it into words, or join the words with dashes. */
#include <mtlc/stage.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef SHAPE
#define SHAPE MTLC_ONE_TO_ONE
#endif

static void *words_load(const MtlcHost *host, MtlcBytes bytes) {
    (void)host;
    return strndup(bytes.data, bytes.size);
}

static void *words_clone(const MtlcHost *host, void *data) {
    return words_load(host, (MtlcBytes){data, strlen(data)});
}

static MtlcStatus words_save(const MtlcHost *host, void *data, MtlcSink *sink) {
    (void)host;
    sink->write(sink, data, strlen(data));
    return MTLC_OK;
}

const MtlcForm mtlc_form_entry = {
    .abi_major = MTLC_ABI_MAJOR,
    .size = sizeof(MtlcForm),
    .name = "words",
    .extension = ".words",
    .clone = words_clone,
    .save = words_save,
    .load = words_load,
    .destroy = free,
    .print = words_save,
};

static MtlcStatus read_file(const MtlcHost *host, MtlcModule *module) {
    char line[256] = "";
    FILE *file = fopen(host->module_name(module), "r");
    bool ok = file && fgets(line, sizeof(line), file);
    if (file)
        fclose(file);
    /* Short files finish last, so that any dependence on timing shows. */
    usleep((useconds_t)(200000 / (strlen(line) + 1)));
    host->set_property(host, "origin", host->module_name(module));
    host->emit(host, NULL, strdup(line));
    return ok ? MTLC_OK : MTLC_FAILED;
}

static MtlcStatus cut(const MtlcHost *host, MtlcModule *module) {
    char *rest = NULL;
    for (char *word = strtok_r(host->module_data(module), " \n", &rest); word;
         word = strtok_r(NULL, " \n", &rest))
        host->emit_saved(host, word, (MtlcBytes){word, strlen(word)});
    return MTLC_OK;
}

static MtlcStatus join(const MtlcHost *host, MtlcModule *const *modules, size_t count) {
    char text[1024] = "";
    for (size_t i = 0; i < count; i++)
        snprintf(text + strlen(text), sizeof(text) - strlen(text), "%s%s",
                 (const char *)host->module_data(modules[i]), i + 1 < count ? "-" : "\n");
    host->report(host, "the last word came from %s\n",
                 host->module_property(modules[count - 1], "origin"));
    host->emit_saved(host, NULL, (MtlcBytes){text, strlen(text)});
    return MTLC_OK;
}

const MtlcStage mtlc_stage_entry = {
    .abi_major = MTLC_ABI_MAJOR,
    .size = sizeof(MtlcStage),
    .shape = SHAPE,
    .name = "words",
    .form_in = SHAPE ? "words" : "source",
    .form_out = "words",
    .run = SHAPE ? cut : read_file,
    .join = join,
};
