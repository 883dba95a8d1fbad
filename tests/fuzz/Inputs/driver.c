/* A libFuzzer target for any reader: it runs a command of mtlc in this process, again and again,
 * and fails if the command crashes or leaks. fuzz.py has the commands.
 *
 *     FUZZ_COMMAND   its words, separated by spaces
 *     FUZZ_INPUT     where each input goes: a file; "--set", for each line to be the value of a
 *                    param named 1, 2 and so on; or "cache", to be every entry that is looked up
 *     FUZZ_TAIL      optional: a file whose bytes go on from where the input ends
 */
#include "cache/store.h"
#include "run.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#define MOST_PARAMS 6

int run_main(int argc, char **argv);
int cc_main(int argc, char **argv);

static MtlcBytes entry;
static pid_t fuzzer;

/* The linker's --wrap puts these in place of the host's own, so that no input can write a file or
 * take over the fuzzer's signals. */
// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp,
// readability-identifier-naming)
void __wrap_signals_install(Run *run, char **argv) {
    (void)argv;
    run->caller_works = true;
}

/* A sweep's worker is a fork, and libFuzzer would take its exit for a crash. */
int __wrap_process_end(int code) {
    if (getpid() != fuzzer)
        _exit(code);
    return code;
}

bool __wrap_output_replace(const char *path, MtlcBytes bytes, bool executable) {
    (void)path, (void)bytes, (void)executable;
    return true;
}

bool __wrap_store_find(const char *folder, Digest key, bool (*accept)(void *, Fields),
                       void *context, Buffer *bytes) {
    (void)folder, (void)key, (void)bytes;
    return accept(context, fields_of(entry));
}

bool __wrap_store_add(const char *folder, uint64_t limit, Digest key, Buffer *bytes) {
    (void)folder, (void)limit, (void)key, (void)bytes;
    return false;
}

bool __wrap_dependency_holds(const Dependency *dependency, bool untouched) {
    (void)dependency, (void)untouched;
    return true;
}
// NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp,
// readability-identifier-naming)

static void add_params(Pool *pool, Strings *words) {
    const char **lines =
        pool_split(pool, pool_printf(pool, "%.*s", (int)entry.size, entry.data), "\n");
    for (size_t i = 0; i < MOST_PARAMS && lines[i]; i++)
        VEC_PUSH(*words, pool_printf(pool, "--set=%zu=%s", i + 1, lines[i]));
}

static void write_file(const char *path, const char *tail) {
    Buffer file = {0};
    if (tail && !buffer_read_file(&file, tail, SIZE_MAX))
        abort();
    if (file.size > entry.size)
        memcpy(file.data, entry.data, entry.size);
    MtlcBytes bytes = file.size > entry.size ? (MtlcBytes){file.data, file.size} : entry;
    if (!file_create(path, bytes.data, bytes.size))
        abort();
    free(file.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *command = getenv("FUZZ_COMMAND"), *input = getenv("FUZZ_INPUT");
    if (!command || !input)
        abort();
    fuzzer = getpid();
    entry = (MtlcBytes){(const char *)data, size};
    Pool pool = {0};
    Strings words = {0};
    for (const char **word = pool_split(&pool, command, " "); *word; word++)
        VEC_PUSH(words, *word);
    if (text_equals(input, "--set"))
        add_params(&pool, &words);
    else if (!text_equals(input, "cache"))
        write_file(input, getenv("FUZZ_TAIL"));
    VEC_PUSH(words, NULL);
    int code = (text_starts_with(command, "mtlc-cc") ? cc_main : run_main)((int)words.count - 1,
                                                                           (char **)words.items);
    /* fuzz.py looks for this, to know that its inputs get past the first check. */
    if (code == EXIT_DONE && !file_create("accepted", "", 0))
        abort();
    free(words.items);
    pool_destroy(&pool);
    return 0;
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t limit);

typedef struct {
    size_t start, length;
} Span;

/* The first name with this sigil from a random place on, with any <...> after it. */
static Span find_name(const uint8_t *data, size_t size, char sigil, unsigned *seed) {
    const uint8_t *start = data + (size_t)rand_r(seed) % size, *end = data + size;
    if (!(start = memchr(start, sigil, (size_t)(end - start))))
        return (Span){0};
    const uint8_t *at = start + 1;
    for (int open = 0; at < end && (open || isalnum(*at) || strchr("._<", *at)); at++)
        open += (*at == '<') - (*at == '>' && at[-1] != '-');
    return (Span){(size_t)(start - data), (size_t)(at - start)};
}

/* Changed bytes seldom get past a reader of IR. To reach the checks behind it, most changes put
 * one type, value, block, symbol, attribute or operation in the place of another. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t limit, unsigned seed) {
    static const char sigils[] = "!!!%%%^@#.";
    if (!size || rand_r(&seed) % 4 == 0)
        return LLVMFuzzerMutate(data, size, limit);
    char sigil = sigils[(size_t)rand_r(&seed) % strlen(sigils)];
    Span old = find_name(data, size, sigil, &seed), other = find_name(data, size, sigil, &seed);
    if (!old.length || !other.length || size - old.length + other.length > limit)
        return LLVMFuzzerMutate(data, size, limit);
    Buffer changed = {0};
    buffer_add(&changed, data, old.start);
    buffer_add(&changed, data + other.start, other.length);
    buffer_add(&changed, data + old.start + old.length, size - old.start - old.length);
    memcpy(data, changed.data, changed.size);
    free(changed.data);
    return changed.size;
}
