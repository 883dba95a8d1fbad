#include "store.h"

#include "diag.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_LIMIT ((uint64_t)5 << 30)
#define SLOTS 4
#define KEY_DIGITS 32
#define BLOCK_BYTES 4096
#define ENTRIES "entries"

bool store_limit(uint64_t *limit) {
    static const char units[] = "KkMmGgTt";
    const char *text = getenv("MTLC_CACHE_SIZE");
    *limit = DEFAULT_LIMIT;
    if (!text || !*text)
        return true;
    char *end = NULL;
    double bytes = strtod(text, &end);
    const char *unit = *end ? strchr(units, *end) : NULL;
    if (unit)
        bytes *= (double)((uint64_t)1 << (10 * ((unit - units) / 2 + 1)));
    if (*text < '0' || *text > '9' || bytes > 1e18 ||
        (*end && !(unit && (!end[1] || words_contain("B iB", end + 1)))))
        return diag_error(NOWHERE, "MTLC_CACHE_SIZE must be a size such as 500M or 5G, not '%s'",
                          text);
    *limit = (uint64_t)bytes;
    return true;
}

char *store_path(Pool *pool, const char *folder, Digest key, const char *suffix) {
    return pool_printf(pool, "%s/" ENTRIES "/%s.%s", folder, digest_text(key).text, suffix);
}

static const char *slot_path(Pool *pool, const char *folder, Digest key, int slot) {
    return store_path(pool, folder, key, (char[]){(char)('0' + slot), '\0'});
}

static Digest checksum(Digest key, const char *bytes, size_t size) {
    Digest sum = digest_bytes(bytes, size);
    return (Digest){sum.low ^ key.low, sum.high ^ key.high};
}

/* Leaves the checksum out of `entry`. */
static bool entry_read(int fd, Digest key, Buffer *entry) {
    struct stat file;
    Digest stored;
    entry->size = 0;
    if (fstat(fd, &file) != 0 || !S_ISREG(file.st_mode) ||
        !buffer_read_fd(entry, fd, INPUT_MAX_BYTES) || entry->size < sizeof(stored))
        return false;
    entry->size -= sizeof(stored);
    memcpy(&stored, entry->data + entry->size, sizeof(stored));
    return digest_equals(stored, checksum(key, entry->data, entry->size));
}

bool store_find(const char *folder, Digest key, bool (*accept)(void *context, Fields fields),
                void *context, Buffer *entry) {
    Pool pool = {0};
    bool found = false;
    for (int slot = 0; slot < SLOTS && !found; slot++) {
        int fd = open(slot_path(&pool, folder, key, slot), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (fd < 0)
            break;
        found = entry_read(fd, key, entry) &&
                accept(context, fields_of((MtlcBytes){entry->data, entry->size}));
        /* An entry's time is that of its last use. */
        if (found)
            futimens(fd, NULL);
        close(fd);
    }
    pool_destroy(&pool);
    return found;
}

/* ---- The bound ------------------------------------------------------------------------------ */

typedef struct {
    const char *path;
    struct timespec used;
    uint64_t bytes;
} Listed;
typedef VEC(Listed) Listing;

static uint64_t on_disk(uint64_t size) {
    return (size + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
}

/* Also lists what a killed writer left half done. Returns the bytes of them all. */
static uint64_t list_entries(Pool *pool, const char *folder, Listing *listing) {
    const char *inner = pool_printf(pool, "%s/" ENTRIES, folder);
    DIR *directory = opendir(inner);
    if (!directory)
        return 0;
    uint64_t total = 0;
    for (const struct dirent *item = readdir(directory); item; item = readdir(directory)) {
        const char *path = path_resolve(pool, inner, item->d_name);
        struct stat file;
        if (strspn(item->d_name, "0123456789abcdef") != KEY_DIGITS ||
            item->d_name[KEY_DIGITS] != '.' || stat(path, &file) != 0)
            continue;
        uint64_t bytes = on_disk((uint64_t)file.st_size);
        VEC_PUSH(*listing, (Listed){path, file.st_mtim, bytes});
        total += bytes;
    }
    closedir(directory);
    pool_adopt(pool, listing->items);
    return total;
}

static int compare_oldest_first(const void *a, const void *b) {
    const struct timespec *left = &((const Listed *)a)->used, *right = &((const Listed *)b)->used;
    if (left->tv_sec != right->tv_sec)
        return left->tv_sec < right->tv_sec ? -1 : 1;
    return (left->tv_nsec > right->tv_nsec) - (left->tv_nsec < right->tv_nsec);
}

/* Returns the bytes that stay. */
static uint64_t trim(Pool *pool, const char *folder, uint64_t to) {
    Listing listing = {0};
    uint64_t total = list_entries(pool, folder, &listing);
    if (listing.count)
        qsort(listing.items, listing.count, sizeof(Listed), compare_oldest_first);
    for (size_t i = 0; i < listing.count && total > to; i++)
        if (unlink(listing.items[i].path) == 0 || errno == ENOENT)
            total -= listing.items[i].bytes;
    return total;
}

static void make_folders(Pool *pool, const char *path) {
    if (mkdir(path, 0700) != 0 && errno == ENOENT && strchr(path, '/')) {
        make_folders(pool, path_directory(pool, path));
        mkdir(path, 0700);
    }
}

static int open_own_file(Pool *pool, const char *folder, const char *name) {
    const char *path = pool_printf(pool, "%s/" ENTRIES "/%s", folder, name);
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0 || errno != ENOENT)
        return fd;
    make_folders(pool, path_directory(pool, path));
    return open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
}

/* Counts an entry before it is written, so a writer that is killed leaves the count too high, which
 * the next trim corrects. The count stands with its complement, so that damage shows. */
static bool make_room(Pool *pool, const char *folder, uint64_t limit, uint64_t bytes) {
    int fd = bytes <= limit / 2 ? open_own_file(pool, folder, "size") : -1;
    if (fd < 0)
        return false;
    uint64_t count[2] = {0};
    flock(fd, LOCK_EX);
    bool known = pread(fd, count, sizeof(count), 0) == sizeof(count) && count[0] == ~count[1];
    if (!known || count[0] > limit - bytes)
        count[0] = trim(pool, folder, (limit - bytes) / 5 * 4);
    count[0] += bytes;
    count[1] = ~count[0];
    return fd_close_after(fd, pwrite(fd, count, sizeof(count), 0) == sizeof(count));
}

bool store_add(const char *folder, uint64_t limit, Digest key, Buffer *entry) {
    fields_put_digest(entry, checksum(key, entry->data, entry->size));
    /* Writing past this limit would raise a signal. */
    struct rlimit largest = {0};
    getrlimit(RLIMIT_FSIZE, &largest);
    Pool pool = {0};
    char *temporary = store_path(&pool, folder, key, "XXXXXX");
    int fd = entry->size <= largest.rlim_cur && entry->size <= INPUT_MAX_BYTES &&
                     make_room(&pool, folder, limit, on_disk(entry->size))
                 ? mkostemp(temporary, O_CLOEXEC)
                 : -1;
    bool ok = fd >= 0 && fd_close_after(fd, fd_write_all(fd, entry->data, entry->size));
    const char *newest = slot_path(&pool, folder, key, 0);
    for (int slot = ok && access(newest, F_OK) == 0 ? SLOTS - 1 : 0; slot > 0; slot--)
        rename(slot_path(&pool, folder, key, slot - 1), slot_path(&pool, folder, key, slot));
    ok = ok && rename(temporary, newest) == 0;
    if (fd >= 0 && !ok)
        unlink(temporary);
    pool_destroy(&pool);
    entry->size -= sizeof(Digest);
    return ok;
}

int store_lock(const char *folder, Digest key) {
    Pool pool = {0};
    int fd = open_own_file(&pool, folder, "locks");
    struct flock byte = {.l_type = F_WRLCK, .l_start = (off_t)(key.low >> 2), .l_len = 1};
    while (fd >= 0 && fcntl(fd, F_OFD_SETLKW, &byte) != 0 && errno == EINTR)
        ;
    pool_destroy(&pool);
    return fd;
}

StoreUse store_measure(const char *folder) {
    Pool pool = {0};
    Listing listing = {0};
    uint64_t bytes = list_entries(&pool, folder, &listing);
    pool_destroy(&pool);
    return (StoreUse){listing.count, bytes};
}

bool store_clear(const char *folder) {
    Pool pool = {0};
    Listing listing = {0};
    list_entries(&pool, folder, &listing);
    bool ok = true;
    for (size_t i = 0; ok && i < listing.count; i++)
        ok = unlink(listing.items[i].path) == 0 || errno == ENOENT ||
             diag_error(NOWHERE, "cannot remove '%s': %s", listing.items[i].path, strerror(errno));
    pool_destroy(&pool);
    return ok;
}
