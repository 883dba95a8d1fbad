#include "reads.h"

#include <pthread.h>
#include <string.h>
#include <sys/stat.h>

struct Reads {
    pthread_mutex_t lock;
    Pool names;
    Map by_name, by_file; /* from hashes to indices of `names` */
    size_t examined;      /* how many of the names `by_file` has seen */
};

Reads *reads_create(void) {
    Reads *reads = mem_alloc(1, sizeof(*reads));
    pthread_mutex_init(&reads->lock, NULL);
    return reads;
}

void reads_clear(Reads *reads) {
    pool_destroy(&reads->names);
    free(reads->by_name.slots);
    free(reads->by_file.slots);
    reads->by_name = reads->by_file = (Map){0};
    reads->examined = 0;
}

void reads_destroy(Reads *reads) {
    reads_clear(reads);
    pthread_mutex_destroy(&reads->lock);
    free(reads);
}

void reads_add(Reads *reads, const char *path) {
    const void *key = map_key_of(hash_bytes(0, path, strlen(path)));
    pthread_mutex_lock(&reads->lock);
    size_t known = map_get(&reads->by_name, key);
    if (known == MAP_ABSENT || !text_equals(reads->names.items[known], path)) {
        map_put(&reads->by_name, key, reads->names.count);
        pool_adopt(&reads->names, text_copy(path));
    }
    pthread_mutex_unlock(&reads->lock);
}

/* NULL unless it is a regular file. */
static const void *file_key(const char *path) {
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode)
               ? map_key_of(hash_bytes(file.st_dev, &file.st_ino, sizeof(file.st_ino)))
               : NULL;
}

const char *reads_find(Reads *reads, const char *path) {
    const void *wanted = file_key(path);
    if (!wanted)
        return NULL;
    pthread_mutex_lock(&reads->lock);
    for (; reads->examined < reads->names.count; reads->examined++) {
        const void *key = file_key(reads->names.items[reads->examined]);
        if (key)
            map_put(&reads->by_file, key, reads->examined);
    }
    size_t index = map_get(&reads->by_file, wanted);
    const char *name = index == MAP_ABSENT ? NULL : reads->names.items[index];
    pthread_mutex_unlock(&reads->lock);
    return files_are_same(name, path) ? name : NULL;
}
