#include "dependency.h"

#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>

/* Some file systems keep times to the second, and FAT to two. */
#define COARSEST_SECONDS 2
#define MAX_REMEMBERED 100000

/* Content by stamp, so that a header is read once for all the files that include it. */
static struct {
    pthread_mutex_t lock;
    Map by_stamp;
    VEC(Dependency) files;
} remembered = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool recall(Dependency *file) {
    pthread_mutex_lock(&remembered.lock);
    size_t index = map_get(&remembered.by_stamp, map_key_of(file->stamp.low));
    bool found =
        index != MAP_ABSENT && digest_equals(remembered.files.items[index].stamp, file->stamp);
    if (found)
        file->value = remembered.files.items[index].value;
    pthread_mutex_unlock(&remembered.lock);
    return found;
}

static void remember(const Dependency *file) {
    pthread_mutex_lock(&remembered.lock);
    if (remembered.files.count < MAX_REMEMBERED) {
        map_put(&remembered.by_stamp, map_key_of(file->stamp.low), remembered.files.count);
        VEC_PUSH(remembered.files, (Dependency){.value = file->value, .stamp = file->stamp});
    }
    pthread_mutex_unlock(&remembered.lock);
}

struct timespec dependency_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return now;
}

/* No call can set a file's ctime, so it tells the truth where mtime may not. */
static bool changed_since(const struct stat *file, struct timespec time) {
    time_t seconds = file->st_ctim.tv_sec + (file->st_ctim.tv_nsec ? 0 : COARSEST_SECONDS);
    return seconds != time.tv_sec ? seconds > time.tv_sec : file->st_ctim.tv_nsec >= time.tv_nsec;
}

static Digest stamp_of(const struct stat *file) {
    const int64_t facts[] = {(int64_t)file->st_ino, file->st_size,        file->st_mtim.tv_sec,
                             file->st_mtim.tv_nsec, file->st_ctim.tv_sec, file->st_ctim.tv_nsec};
    return digest_bytes(facts, sizeof(facts));
}

/* A sum, since the order of the names means nothing. */
static bool read_folder(const char *path, Digest *sum) {
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    *sum = (Digest){0};
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        Digest name = digest_bytes(entry->d_name, strlen(entry->d_name));
        *sum = (Digest){sum->low + name.low, sum->high + name.high};
    }
    closedir(folder);
    return true;
}

static bool read_content(Dependency *dependency, const struct stat *file) {
    if (S_ISDIR(file->st_mode))
        return read_folder(dependency->name, &dependency->value);
    bool has_stamp = !digest_equals(dependency->stamp, (Digest){0});
    if (has_stamp && recall(dependency))
        return true;
    struct stat after;
    bool ok = digest_file(dependency->name, &dependency->value) &&
              stat(dependency->name, &after) == 0 &&
              digest_equals(stamp_of(&after), stamp_of(file));
    if (ok && has_stamp)
        remember(dependency);
    return ok;
}

bool dependency_read(Dependency *dependency, size_t limit, const struct timespec *since) {
    dependency->value = dependency->stamp = (Digest){0};
    if (dependency->kind == DEPEND_VARIABLE) {
        const char *value = getenv(dependency->name);
        if (value)
            dependency->value = digest_bytes(value, strlen(value));
        return true;
    }
    struct timespec now = dependency_clock();
    struct stat file;
    if (stat(dependency->name, &file) != 0) {
        dependency->value.low = (uint64_t)errno;
        return true;
    }
    if (dependency->kind == DEPEND_PRESENCE) {
        dependency->value.high = file.st_mode & S_IFMT;
        return true;
    }
    if (!(S_ISREG(file.st_mode) || S_ISDIR(file.st_mode)) ||
        (since && changed_since(&file, *since)))
        return false;

    /* The files of /proc claim to be empty, and keep their times. */
    bool steady = !changed_since(&file, now) && file.st_size > 0;
    if (steady)
        dependency->stamp = stamp_of(&file);
    if (S_ISREG(file.st_mode) &&
        ((size_t)file.st_size > INPUT_MAX_BYTES || ((size_t)file.st_size > limit && steady)))
        dependency->kind = DEPEND_STAMP;
    if (dependency->kind == DEPEND_CONTENT)
        return read_content(dependency, &file);
    dependency->value = dependency->stamp;
    return steady;
}

bool dependency_holds(const Dependency *dependency, bool untouched) {
    if (!digest_equals(dependency->stamp, (Digest){0})) {
        struct stat file;
        if (stat(dependency->name, &file) == 0 && digest_equals(stamp_of(&file), dependency->stamp))
            return true;
        if (untouched)
            return false;
    }
    Dependency now = *dependency;
    return dependency_read(&now, SIZE_MAX, NULL) && digest_equals(now.value, dependency->value);
}
