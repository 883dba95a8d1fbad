/* Finding the name that a user meant. */
#include "base.h"

#include <ctype.h>
#include <string.h>

#define MOST_NAMES_LISTED 24

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Edits from `a` to `b`, ignoring case and counting a swap of neighbours as one. */
static size_t edit_distance(const char *a, const char *b) {
    enum { LONGEST = 48 };
    size_t rows = strnlen(a, LONGEST), columns = strnlen(b, LONGEST);
    size_t cost[LONGEST + 1][LONGEST + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            cost[i][j] =
                smaller(cost[i - 1][j - 1] + differ, smaller(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = smaller(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

const char *text_unknown(Pool *pool, const char *what, const char *name, const Strings *known) {
    const char *nearest = NULL;
    size_t best = known->count > MOST_NAMES_LISTED ? SIZE_MAX : strlen(name) / 3 + 2;
    for (size_t i = 0; i < known->count; i++) {
        size_t distance = edit_distance(name, known->items[i]);
        if (distance < best) {
            best = distance;
            nearest = known->items[i];
        }
    }
    Buffer text = {0};
    buffer_printf(&text, "unknown %s '%s'; %s", what, name, known->count ? "" : "there are none");
    if (nearest)
        buffer_printf(&text, "did you mean '%s'?", nearest);
    for (size_t i = 0; !nearest && i < known->count; i++)
        buffer_printf(&text, "%s%s", i ? ", " : "choose from ", known->items[i]);
    return pool_adopt(pool, text.data);
}
