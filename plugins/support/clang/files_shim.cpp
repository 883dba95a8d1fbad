#include "files_shim.h"

using namespace llvm;

namespace {
/* A header that was looked for in vain counts too: one that appears there would shadow another. */
class WatchedFiles final : public vfs::ProxyFileSystem {
    const MtlcHost *host;

public:
    explicit WatchedFiles(const MtlcHost *told)
        : ProxyFileSystem(vfs::getRealFileSystem()), host(told) {}

    ErrorOr<vfs::Status> status(const Twine &path) override {
        host->depend_on_presence(host, path.str().c_str());
        return ProxyFileSystem::status(path);
    }
    bool exists(const Twine &path) override {
        host->depend_on_presence(host, path.str().c_str());
        return ProxyFileSystem::exists(path);
    }
    ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const Twine &path) override {
        host->depend(host, path.str().c_str());
        return ProxyFileSystem::openFileForRead(path);
    }
    vfs::directory_iterator dir_begin(const Twine &path, std::error_code &error) override {
        host->depend(host, path.str().c_str());
        return ProxyFileSystem::dir_begin(path, error);
    }
};
} // namespace

IntrusiveRefCntPtr<vfs::FileSystem> shim_watched_files(const MtlcHost *host) {
    if (!host)
        return vfs::getRealFileSystem();
    return makeIntrusiveRefCnt<WatchedFiles>(host);
}
