/* Clang's option parser and its compiler proper, which have no C API. */
#ifndef MTLC_CC_CLANG_SHIM_H
#define MTLC_CC_CLANG_SHIM_H

#include <mtlc/stage.h>
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef void ShimTextVisitor(void *context, const char *text);

/* Gives each word, with every @FILE replaced by its words. False after giving `on_error` why. */
bool shim_expand_responses(const char *const *words, size_t count, ShimTextVisitor *on_word,
                           ShimTextVisitor *on_error, void *context);

typedef struct {
    size_t first;     /* the index of its first word */
    const char *name; /* as clang's table spells it, whatever alias was used; or "<input>" */
    const char *value;
    bool for_linker; /* it has a place among the linker's inputs */
} ShimArgument;

void shim_each_argument(const char *const *words, size_t count,
                        void (*visit)(void *context, const ShimArgument *argument), void *context);

/* Does what `clang -cc1` would with these words, telling the host of the files that it reads. */
bool shim_run_compiler(const MtlcHost *host, const char *const *words, size_t count);
/* Writes out what the driver has printed. False with errno set. */
bool shim_flush(void);

#ifdef __cplusplus
}
#endif

#endif
