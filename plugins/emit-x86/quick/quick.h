/* The quick back end: LLVM IR to an x86-64 ELF object, without LLVM's code generator. */
#ifndef MTLC_QUICK_H
#define MTLC_QUICK_H

#include <mtlc/stage.h>

MtlcStatus quick_run(const MtlcHost *host, MtlcModule *module);

#endif
