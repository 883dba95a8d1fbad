#include "attempt.h"

#include "dependency.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define GOING "attempt-%d-"
#define GIVEN_UP "given-up-"

const char *attempt_begin(Pool *pool, const char *shared, Digest key, const char *what) {
    DigestText name = digest_text(key);
    struct stat link;
    if (lstat(pool_printf(pool, "%s/" GIVEN_UP "%s", shared, name.text), &link) == 0)
        return NULL;
    const char *path = pool_printf(pool, "%s/" GOING "%s", shared, (int)getpid(), name.text);
    /* On a full disk the work goes on unrecorded. */
    return symlink(what, path) == 0 ? path : "";
}

static double age_of(const char *path) {
    struct stat link;
    struct timespec now = dependency_clock();
    if (lstat(path, &link) != 0)
        return 0;
    return (double)(now.tv_sec - link.st_mtim.tv_sec) +
           (double)(now.tv_nsec - link.st_mtim.tv_nsec) / 1e9;
}

const char *attempts_end(Pool *pool, const char *shared, pid_t process, double seconds) {
    DIR *folder = shared ? opendir(shared) : NULL;
    if (!folder)
        return NULL;
    const char *prefix = pool_printf(pool, GOING, (int)process), *given_up = NULL;
    for (const struct dirent *item = readdir(folder); item; item = readdir(folder)) {
        if (!text_starts_with(item->d_name, prefix))
            continue;
        const char *path = path_resolve(pool, shared, item->d_name);
        char what[PATH_MAX] = "";
        if (age_of(path) > seconds && readlink(path, what, sizeof(what) - 1) > 0) {
            given_up = pool_printf(pool, "%s", what);
            rename(path,
                   pool_printf(pool, "%s/" GIVEN_UP "%s", shared, item->d_name + strlen(prefix)));
        }
        unlink(path);
    }
    closedir(folder);
    return given_up;
}
