/* Renames each function's saved registers so that its instructions are shortest.
 *
 * The six registers that a function must preserve are alike to its callers and callees, but not to
 * the encoding: r12 to r15 need a prefix byte, and as a base r12 needs one byte more, as do rbp and
 * r13 with no displacement. The pushes and pops keep LLVM's order, so that exits stay alike. */
#include "listing.h"

#include <ctype.h>
#include <string.h>

/* In the order in which they are pushed. */
enum { RBP, R15, R14, R13, R12, RBX, SAVED };
enum { WIDTHS = 4, BYTE_WIDTH = 3 };

static const char *const spellings[SAVED][WIDTHS] = {
    {"rbp", "ebp", "bp", "bpl"},     {"r15", "r15d", "r15w", "r15b"},
    {"r14", "r14d", "r14w", "r14b"}, {"r13", "r13d", "r13w", "r13b"},
    {"r12", "r12d", "r12w", "r12b"}, {"rbx", "ebx", "bx", "bl"},
};

/* These use rbx or rbp without naming it. */
#define HIDDEN_USES                                                                                \
    "cmpxchg8b cmpxchg16b cpuid mwaitx xlatb leave enter enclu encls enclv getsec pconfig"

typedef unsigned Set;

/* What an instruction's size depends on. */
typedef struct {
    Set used, as_byte;
    int base; /* SAVED if it is none of ours */
    bool has_prefix, has_index, has_displacement;
} Shape;

typedef struct {
    Set used, saved, pinned;
    VEC(Shape) shapes;
    VEC(Line *) saving; /* the pushes, pops and frame directives that save and restore */
} Survey;

static size_t register_length(const char *name) {
    size_t length = 0;
    while (isalnum((unsigned char)name[length]))
        length++;
    return length;
}

/* Which of the six follows a '%', or SAVED. */
static int register_at(const char *name, int *width) {
    size_t length = register_length(name);
    for (int i = 0; i < SAVED; i++)
        for (*width = 0; *width < WIDTHS; ++*width)
            if (strncmp(spellings[i][*width], name, length) == 0 && !spellings[i][*width][length])
                return i;
    return SAVED;
}

static int only_register(const Line *line) {
    int width = 0;
    const char *operands = operands_of(line->text);
    return *operands == '%' ? register_at(operands + 1, &width) : SAVED;
}

static bool needs_prefix(const char *name) {
    size_t letters = strspn(name, "rxym");
    return (isdigit((unsigned char)name[letters]) && strtol(name + letters, NULL, 10) >= 8) ||
           text_starts_with(name, "sil") || text_starts_with(name, "dil");
}

static Shape shape_of(const char *text, Set *pinned) {
    const char *bracket = strchr(text, '(');
    Shape shape = {.base = SAVED,
                   .has_prefix = text[mnemonic_length(text) - 1] == 'q' &&
                                 !mnemonic_is(text, "pushq popq callq jmpq"),
                   .has_index = bracket && bracket[strcspn(bracket, ",)")] == ',',
                   .has_displacement = bracket && !strchr("\t *", bracket[-1])};
    bool has_high_byte = false;
    for (const char *at = text; (at = strchr(at, '%')); at++) {
        int width = 0, which = register_at(at + 1, &width);
        has_high_byte |= register_length(at + 1) == 2 && at[2] == 'h';
        shape.used |= (Set)text_starts_with(at, "%bh") << RBX;
        shape.has_prefix |= which == SAVED && needs_prefix(at + 1);
        if (which == SAVED)
            continue;
        shape.used |= 1U << which;
        shape.as_byte |= (Set)(width == BYTE_WIDTH) << which;
        shape.base = at - 1 == bracket ? which : shape.base;
    }
    /* An instruction cannot have both a high byte and a prefix. */
    if (has_high_byte)
        *pinned |= shape.used;
    return shape;
}

static size_t extra_bytes(const Survey *survey, const int *names) {
    Set extended = 0, rbp = 0;
    for (int i = 0; i < SAVED; i++) {
        extended |= (Set)(names[i] != RBP && names[i] != RBX) << i;
        rbp |= (Set)(names[i] == RBP) << i;
    }
    size_t bytes = 0;
    for (size_t i = 0; i < survey->shapes.count; i++) {
        const Shape *shape = &survey->shapes.items[i];
        int base = shape->base == SAVED ? SAVED : names[shape->base];
        bytes += !shape->has_prefix && ((shape->used & extended) || (shape->as_byte & rbp));
        bytes += base == R12 && !shape->has_index;
        bytes += (base == RBP || base == R13) && !shape->has_displacement;
    }
    return bytes;
}

static void swap(int *a, int *b) {
    int kept = *a;
    *a = *b;
    *b = kept;
}

/* Swaps names for as long as that helps. False if it never does. */
static bool choose_names(const Survey *survey, int *names) {
    size_t before = extra_bytes(survey, names), least = before;
    for (size_t last = SIZE_MAX; least < last;) {
        last = least;
        for (int i = 0; i < SAVED; i++) {
            for (int j = 0; j < i && !(survey->pinned >> i & 1); j++) {
                swap(&names[i], &names[j]);
                size_t bytes = survey->pinned >> j & 1 ? SIZE_MAX : extra_bytes(survey, names);
                if (bytes < least)
                    least = bytes;
                else
                    swap(&names[i], &names[j]);
            }
        }
    }
    return least < before;
}

/* False if the function does what this cannot follow. */
static bool survey_registers(const Listing *listing, const Routine *routine, Survey *survey) {
    FOR_EACH_LINE (line, listing, routine) {
        const char *text = line->text;
        if (line->kind == LINE_FRAME && mnemonic_is(text, ".cfi_offset .cfi_restore")) {
            survey->saved |= 1U << only_register(line);
            VEC_PUSH(survey->saving, line);
        } else if (line->kind == LINE_FRAME) {
            if (mnemonic_is(text, ".cfi_escape .cfi_register") ||
                (only_register(line) != SAVED && only_register(line) != RBP))
                return false;
            survey->pinned |= (Set)(only_register(line) == RBP) << RBP;
        } else if (line->kind == LINE_CODE) {
            if (mnemonic_is(mnemonic_is(text, "lock") ? operands_of(text) : text, HIDDEN_USES))
                return false;
            Shape shape = shape_of(text, &survey->pinned);
            survey->used |= shape.used;
            if (shape.used)
                VEC_PUSH(survey->shapes, shape);
        }
    }
    return survey->used && survey->used == survey->saved;
}

static bool moves_one_of_ours(const Line *line, const char *mnemonic) {
    return line && mnemonic_is(line->text, mnemonic) && only_register(line) != SAVED;
}

/* Finds the pushes that come before the directives that describe them, and the pops. False unless
 * each register is pushed there once, and every run of pops restores them all. */
static bool survey_saving(const Listing *listing, const Routine *routine, Survey *survey) {
    const Line *described = NULL;
    for (size_t i = 0; i < survey->saving.count && (!described || only_register(described) == RBP);
         i++)
        described = survey->saving.items[i];
    Set pushed = 0, popped = 0;
    for (Line *line = code_beside(listing, described, -1); line;
         line = code_beside(listing, line, -1)) {
        if (!moves_one_of_ours(line, "pushq"))
            continue;
        if (pushed >> only_register(line) & 1)
            return false;
        pushed |= 1U << only_register(line);
        VEC_PUSH(survey->saving, line);
    }
    FOR_EACH_LINE (line, listing, routine) {
        if (line->kind != LINE_CODE || !moves_one_of_ours(line, "popq") ||
            pop_of_constant(listing, code_beside(listing, line, -1)))
            continue;
        popped |= 1U << only_register(line);
        VEC_PUSH(survey->saving, line);
        if (moves_one_of_ours(code_beside(listing, line, 1), "popq"))
            continue;
        if (popped != survey->saved)
            return false;
        popped = 0;
    }
    return pushed == survey->saved;
}

static const char *renamed(Pool *pool, const char *text, const int *names) {
    Buffer result = {0};
    for (const char *at = NULL; (at = strchr(text, '%'));) {
        int width = 0, which = register_at(at + 1, &width);
        buffer_add(&result, text, (size_t)(at + 1 - text));
        text = at + 1;
        if (which != SAVED) {
            buffer_printf(&result, "%s", spellings[names[which]][width]);
            text += register_length(text);
        }
    }
    buffer_printf(&result, "%s", text);
    return pool_adopt(pool, result.data);
}

static void rename_all(Listing *listing, const Routine *routine, const Survey *survey,
                       const int *names) {
    /* The Nth slot gets the Nth of the new registers. A pinned rbp is first both before and after.
     */
    Set needed = 0;
    int slots[SAVED] = {0};
    for (int i = 0; i < SAVED; i++)
        needed |= (survey->saved >> i & 1) << names[i];
    for (int i = 0; i < SAVED; i++) {
        if (survey->saved >> i & 1) {
            slots[i] = __builtin_ctz(needed);
            needed &= needed - 1;
        }
    }
    Map saving = {0};
    for (size_t i = 0; i < survey->saving.count; i++)
        map_put(&saving, survey->saving.items[i], 0);
    FOR_EACH_LINE (line, listing, routine)
        if (map_get(&saving, line) != MAP_ABSENT)
            line->text = renamed(&listing->pool, line->text, slots);
        else if (line->kind == LINE_CODE)
            line->text = renamed(&listing->pool, line->text, names);
    free(saving.slots);
}

void registers_rename(Listing *listing, bool keep_rbp) {
    for (size_t i = 0; i < listing->routines.count; i++) {
        const Routine *routine = &listing->routines.items[i];
        Survey survey = {.pinned = (Set)keep_rbp << RBP};
        int names[SAVED] = {RBP, R15, R14, R13, R12, RBX};
        if (survey_registers(listing, routine, &survey) &&
            survey_saving(listing, routine, &survey) && choose_names(&survey, names))
            rename_all(listing, routine, &survey, names);
        free(survey.shapes.items);
        free(survey.saving.items);
    }
}
