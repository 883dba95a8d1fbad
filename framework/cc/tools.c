#include "tools.h"

#include "diag.h"

#include <dlfcn.h>

bool tools_load(Tools *tools) {
    if (tools->shim_flush)
        return true;
    void *library = dlopen("$ORIGIN/../" MTLC_LIBRARY_DIR "/libmtlc-cc-tools.so", RTLD_LAZY);
    bool ok = library != NULL;
#define FIND(name) ok = ok && (tools->name = dlsym(library, #name));
    TOOLS(FIND)
    return ok || diag_error(NOWHERE, "cannot load clang: %s", dlerror());
}
