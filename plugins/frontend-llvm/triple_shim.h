/* Reading bitcode's target alone, which the C API cannot. */
#ifndef MTLC_TRIPLE_SHIM_H
#define MTLC_TRIPLE_SHIM_H

#ifdef __cplusplus
extern "C" {
#endif

/* The triple of the bitcode file at `path`, or "" if it has none or is damaged. free() it. */
char *shim_bitcode_triple(const char *path);

#ifdef __cplusplus
}
#endif

#endif
