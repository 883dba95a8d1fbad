/* Timed runs are the one thing that a sweep cannot get back from the cache, so each is appended to
 * a file as it is made. A sample's key covers the program's bytes and how it is run, so a journal
 * is safe to use whatever has been edited since. A damaged line is skipped. */
#include "cache/store.h"
#include "state.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* After this long the machine may not be what it was. */
#define MAX_AGE_SECONDS (7 * 24 * 3600)

static void remove_if_stale(const char *path) {
    struct stat file;
    if (stat(path, &file) == 0 && time(NULL) - file.st_mtime > MAX_AGE_SECONDS)
        unlink(path);
}

static size_t read_samples(Journal *journal) {
    Pool pool = {0};
    Buffer file = {0};
    size_t count = 0;
    buffer_read_file(&file, journal->path, INPUT_MAX_BYTES);
    for (const char **line = pool_split(&pool, buffer_text(&file), "\n"); *line; line++) {
        json_t *entry = json_loads(*line, 0, NULL), *sample = json_object_get(entry, "sample");
        const char *key = json_get_text(entry, "key");
        if (json_get_number(sample, "seconds") > 0) {
            if (!json_object_get(journal->earlier, key))
                json_object_set_new(journal->earlier, key, json_array());
            json_array_append(json_object_get(journal->earlier, key), sample);
            count++;
        }
        json_decref(entry);
    }
    free(file.data);
    pool_destroy(&pool);
    return count;
}

void journal_open(Journal *journal, Sweep *sweep) {
    *journal = (Journal){.fd = -1, .earlier = json_object()};
    if (!sweep->request.cache)
        return;
    const json_t *header = sweep->results.header;
    json_t *identity = json_pack(
        "[O, O, O, O?]", json_object_get(header, "directory"), json_object_get(header, "command"),
        json_object_get(header, "machines"), json_object_get(header, "shard"));
    journal->path =
        store_path(&sweep->pool, sweep->request.cache, json_digest(identity), "samples");
    json_decref(identity);

    remove_if_stale(journal->path);
    size_t count = read_samples(journal);
    if (count)
        diag_relay(pool_printf(&sweep->pool, "note: resuming, with %zu timed run%s from before\n",
                               count, count == 1 ? "" : "s"));
    journal->fd = open(journal->path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
}

void journal_add(Journal *journal, const char *key, const json_t *sample) {
    Buffer line = {0};
    json_t *entry = json_pack("{s:s, s:O}", "key", key, "sample", sample);
    json_add_line(&line, entry);
    if (journal->fd >= 0)
        fd_write_all(journal->fd, line.data, line.size);
    json_decref(entry);
    free(line.data);
}

void journal_remove(Journal *journal) {
    if (journal->fd >= 0)
        fd_close_after(journal->fd, unlink(journal->path) == 0);
    json_decref(journal->earlier);
}
