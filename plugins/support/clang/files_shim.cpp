#include "files_shim.h"

extern "C" {
#include "base.h"
}

using namespace llvm;

namespace {
struct LimitCategory final : std::error_category {
    const char *name() const noexcept override { return "mtlc"; }
    std::string message(int mebibytes) const override {
        return "it is over the limit of " + std::to_string(mebibytes) + " MiB";
    }
};

std::error_code past_limit(size_t limit) {
    static const LimitCategory category;
    return {static_cast<int>(limit >> 20), category};
}

/* A pipe, a device, or a file that is too large. It is opened only when it is read. */
class BoundedFile final : public vfs::File {
    vfs::Status facts;

public:
    explicit BoundedFile(vfs::Status found) : facts(std::move(found)) {}

    ErrorOr<vfs::Status> status() override { return facts; }
    std::error_code close() override { return {}; }
    ErrorOr<std::unique_ptr<MemoryBuffer>> getBuffer(const Twine &name, int64_t size,
                                                     bool terminated, bool changing) override {
        const size_t limit = facts.isRegularFile() ? INPUT_MAX_BYTES : STREAM_MAX_BYTES;
        if (size >= 0 && static_cast<size_t>(size) <= limit)
            return vfs::getRealFileSystem()->getBufferForFile(facts.getName(), size, terminated,
                                                              changing);
        Buffer bytes = {};
        const int error =
            buffer_read_file(&bytes, facts.getName().str().c_str(), limit) ? 0 : errno;
        auto copy = MemoryBuffer::getMemBufferCopy({bytes.data, error ? 0 : bytes.size}, name);
        free(bytes.data);
        if (!error)
            return copy;
        return error == EFBIG ? past_limit(limit) : std::error_code(error, std::generic_category());
    }
};

/* A header that was looked for in vain counts too: one that appears there would shadow another. */
class WatchedFiles final : public vfs::ProxyFileSystem {
    const MtlcHost *host;

    void tell(void (*MtlcHost::*function)(const MtlcHost *, const char *), const Twine &path) {
        if (host)
            (host->*function)(host, path.str().c_str());
    }

public:
    explicit WatchedFiles(const MtlcHost *told)
        : ProxyFileSystem(vfs::getRealFileSystem()), host(told) {}

    ErrorOr<vfs::Status> status(const Twine &path) override {
        tell(&MtlcHost::depend_on_presence, path);
        return ProxyFileSystem::status(path);
    }
    bool exists(const Twine &path) override {
        tell(&MtlcHost::depend_on_presence, path);
        return ProxyFileSystem::exists(path);
    }
    ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const Twine &path) override {
        tell(&MtlcHost::depend, path);
        ErrorOr<vfs::Status> found = ProxyFileSystem::status(path);
        if (!found)
            return found.getError();
        if (found->isOther() || found->getSize() > INPUT_MAX_BYTES)
            return std::unique_ptr<vfs::File>(std::make_unique<BoundedFile>(std::move(*found)));
        return ProxyFileSystem::openFileForRead(path);
    }
    vfs::directory_iterator dir_begin(const Twine &path, std::error_code &error) override {
        tell(&MtlcHost::depend, path);
        return ProxyFileSystem::dir_begin(path, error);
    }
};
} // namespace

IntrusiveRefCntPtr<vfs::FileSystem> shim_watched_files(const MtlcHost *host) {
    return makeIntrusiveRefCnt<WatchedFiles>(host);
}
