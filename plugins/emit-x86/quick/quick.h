/* The quick back end: LLVM IR to an x86-64 ELF object, without LLVM's code generator. */
#ifndef MTLC_QUICK_H
#define MTLC_QUICK_H

#include <mtlc/stage.h>

/* With `mixed`, LLVM's back end also gets the functions that it would make faster. */
MtlcStatus quick_run(const MtlcHost *host, MtlcModule *module, bool mixed);

#endif
