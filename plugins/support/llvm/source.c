/* Reading a front end's input. */
#include "ir.h"

#include <errno.h>
#include <string.h>

bool source_read(const MtlcHost *host, const MtlcModule *module, Buffer *file, MtlcBytes *text) {
    if (!buffer_read_file(file, host->module_name(module), SIZE_MAX)) {
        host->error(host, "cannot read the file: %s", strerror(errno));
        return false;
    }
    const char *start = text_after_mark(file->data);
    if (!start) {
        host->error(host, UTF16_REFUSAL);
        return false;
    }
    *text = (MtlcBytes){start, file->size - (size_t)(start - file->data)};
    return true;
}
