/* The real file system, telling the host of each path that clang looks at, and refusing files that
 * are too large to read. For C++ shims only. */
#ifndef MTLC_SUPPORT_FILES_SHIM_H
#define MTLC_SUPPORT_FILES_SHIM_H

#include <llvm/Support/VirtualFileSystem.h>
#include <mtlc/stage.h>

/* With a NULL host it tells nobody. */
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> shim_watched_files(const MtlcHost *host);

#endif
