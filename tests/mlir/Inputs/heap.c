/* Linked with --wrap=malloc,--wrap=free, it makes the misuse of memory show: freed memory is spoilt
 * and never reused, a bad free aborts, and the blocks that are left are counted at the end. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LIVE = 0x11fe11fe };

typedef struct {
    size_t size, state;
} Header;

static long live, peak;

// NOLINTBEGIN(bugprone-reserved-identifier)
void *__wrap_malloc(size_t size) {
    Header *header = calloc(1, sizeof(*header) + size);
    if (!header)
        abort();
    *header = (Header){size, LIVE};
    peak = ++live > peak ? live : peak;
    return memset(header + 1, 0x5a, size);
}

void __wrap_free(void *block) {
    Header *header = (Header *)block - 1;
    if (header->state != LIVE)
        abort();
    header->state = 0;
    memset(block, 0x7b, header->size);
    live--;
}
// NOLINTEND(bugprone-reserved-identifier)

__attribute__((destructor)) static void report(void) {
    fprintf(stderr, "%ld blocks left, %ld at the peak\n", live, peak);
}
