#include "source.h"

#include <errno.h>
#include <string.h>

bool source_read(const MtlcHost *host, const MtlcModule *module, size_t limit, Buffer *file,
                 MtlcBytes *text) {
    if (!buffer_read_file(file, host->module_name(module), limit)) {
        if (errno == EFBIG)
            host->error(host, "the file is over the limit of %zu MiB", limit >> 20);
        else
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
