/* Outlining: a run of instructions that occurs in several places becomes a fragment, which they
 * call.
 *
 * A fragment has no frame. It ends by returning or, if the run ended in a call, by jumping to the
 * callee, which then sees the stack and the return address that it would have seen. So exceptions
 * and backtraces pass as before, and one unwind entry covers all fragments. The only difference is
 * the return address below the stack pointer, so a function that may keep data there is left out.
 */
#include "listing.h"

#include <string.h>

#define LONGEST_RUN 48 /* units */
#define UNWIND_ENTRY_BYTES 24

/* One instruction, or a constant's push with its pop. */
typedef struct {
    size_t kind;           /* the same for the same code; NOWHERE for a gap, which no run crosses */
    size_t first, last;    /* lines */
    size_t stamp;          /* of the count that last included it; NOWHERE once it is outlined */
    unsigned size, growth; /* the second is what it needs more in a fragment */
    bool is_call;
} Unit;

/* The places in `order` from `begin` to `end` start with the same `length` units. */
typedef struct {
    size_t begin, end, length;
    long gain;
} Run;

typedef struct {
    size_t start, length; /* units */
    const char *label;
} Fragment;

typedef struct {
    Listing *listing;
    bool with_symbols;
    Names kinds; /* each unit's code as a fragment has it */
    VEC(Unit) units;
    VEC(size_t) order;
    VEC(Run) heap;
    size_t stamp;
    VEC(Fragment) fragments, uses;
    long gain;
} Outliner;

/* ---- Units ---------------------------------------------------------------------------------- */

/* LLVM uses the 128 bytes below the stack pointer only in a function that calls nothing. */
static bool may_use_red_zone(const Listing *listing, const Routine *routine) {
    bool uses_stack = false;
    FOR_EACH_LINE (line, listing, routine) {
        if (line->kind != LINE_CODE)
            continue;
        if (mnemonic_is(line->text, "callq"))
            return false;
        uses_stack |= strstr(line->text, "%rsp") || strstr(line->text, "%esp");
    }
    return uses_stack;
}

static unsigned displacement_bytes(long long displacement) {
    return displacement == 0 ? 0 : displacement >= INT8_MIN && displacement <= INT8_MAX ? 1 : 4;
}

/* The instruction as it must be with 8 more bytes on the stack, or NULL if that is not known. */
static const char *past_return_address(Pool *pool, const char *text, unsigned *growth) {
    static const char copy[] = "movq\t%rsp, %r";
    const char *use = strstr(text, "%rsp");
    if (strstr(text, "%esp") || strstr(text, "%sp") || (use && strstr(use + 1, "%rsp")))
        return NULL;
    if (!use)
        return text;
    if (text_starts_with(text, copy)) {
        *growth = 2;
        return pool_printf(pool, "leaq\t8(%%rsp), %%r%s", text + strlen(copy));
    }
    const char *start = use - 1;
    while (strchr("-0123456789", start[-1]))
        start--;
    long long displacement = start == use - 1 ? 0 : strtoll(start, NULL, 10);
    if (use[-1] != '(' || !strchr("\t *", start[-1]) || displacement > INT32_MAX - 8)
        return NULL;
    if (displacement_bytes(displacement + 8) > displacement_bytes(displacement))
        *growth = displacement_bytes(displacement + 8) - displacement_bytes(displacement);
    return pool_printf(pool, "%.*s%lld%s", (int)(start - text), text, displacement + 8, use - 1);
}

static bool is_adjustment(const Line *line, const char *amount) {
    return line->kind == LINE_FRAME && mnemonic_is(line->text, ".cfi_adjust_cfa_offset") &&
           text_equals(operands_of(line->text), amount);
}

/* The last line of a push and pop that have only their own frame directives, or else NULL. */
static const Line *end_of_constant(const Listing *listing, const Line *line) {
    const Line *pop = pop_of_constant(listing, line);
    if (!pop || role_of(listing, pop) != ROLE_STACK)
        return NULL;
    if (pop == line + 1)
        return pop;
    return pop == line + 2 && is_adjustment(line + 1, "8") && is_adjustment(pop + 1, "-8") ? pop + 1
                                                                                           : NULL;
}

static Unit unit_at(Outliner *outliner, const Line *line) {
    Listing *listing = outliner->listing;
    size_t index = (size_t)(line - listing->lines.items), length = 0;
    Unit unit = {NOWHERE, index, index, .size = line->size};
    Role role = role_of(listing, line);
    if (role == ROLE_FIXED ||
        (!outliner->with_symbols && next_symbol(operands_of(line->text), &length)))
        return unit;
    const char *code = NULL;
    const Line *end = role == ROLE_STACK ? end_of_constant(listing, line) : NULL;
    if (end) {
        const Line *pop = pop_of_constant(listing, line);
        code = pool_printf(&listing->pool, "%s\n%s", line->text, pop->text);
        unit.last = (size_t)(end - listing->lines.items);
        unit.size += pop->size;
    } else if (role == ROLE_PLAIN || role == ROLE_CALL) {
        code = past_return_address(&listing->pool, line->text, &unit.growth);
        unit.is_call = role == ROLE_CALL;
    }
    if (code)
        unit.kind = names_add(&outliner->kinds, code);
    return unit;
}

static bool restores_register(const Line *line) {
    return mnemonic_is(line->text, "popq") &&
           words_contain("%rbx %rbp %r12 %r13 %r14 %r15", operands_of(line->text));
}

static void add_gap(Outliner *outliner) {
    if (!outliner->units.count || outliner->units.items[outliner->units.count - 1].kind != NOWHERE)
        VEC_PUSH(outliner->units, (Unit){.kind = NOWHERE});
}

static void add_units(Outliner *outliner, const Routine *routine) {
    Listing *listing = outliner->listing;
    if (routine->is_fragments || may_use_red_zone(listing, routine))
        return;
    /* After a pop the unwind tables still say that the register is in its slot, which a call would
     * overwrite. */
    bool leaving = false;
    FOR_EACH_LINE (line, listing, routine) {
        if (line->kind == LINE_NOTE || line->kind == LINE_GONE)
            continue;
        leaving = line->kind != LINE_LABEL && (leaving || restores_register(line));
        Unit unit = leaving ? (Unit){.kind = NOWHERE} : unit_at(outliner, line);
        if (unit.kind != NOWHERE) {
            VEC_PUSH(outliner->order, outliner->units.count);
            VEC_PUSH(outliner->units, unit);
            line += unit.last - unit.first;
        }
        if (unit.kind == NOWHERE || unit.is_call)
            add_gap(outliner);
    }
    add_gap(outliner);
}

/* ---- Runs ----------------------------------------------------------------------------------- */

static size_t common_length(const Unit *a, const Unit *b) {
    size_t length = 0;
    while (length < LONGEST_RUN && a[length].kind == b[length].kind && a[length].kind != NOWHERE)
        length++;
    return length;
}

static int compare_places(const void *a, const void *b, void *units) {
    const Unit *first = (Unit *)units + *(const size_t *)a,
               *second = (Unit *)units + *(const size_t *)b;
    size_t length = common_length(first, second);
    if (length < LONGEST_RUN && first[length].kind != second[length].kind)
        return first[length].kind < second[length].kind ? -1 : 1;
    return (first > second) - (first < second);
}

/* Marks the units with `stamp`, unless one has it already or is outlined. */
static bool claim(Unit *units, size_t length, size_t stamp) {
    for (size_t i = 0; i < length; i++)
        if (units[i].stamp == stamp || units[i].stamp == NOWHERE)
            return false;
    for (size_t i = 0; i < length; i++)
        units[i].stamp = stamp;
    return true;
}

/* The bytes that outlining would save now. */
static long gain_of(Outliner *outliner, const Run *run) {
    const Unit *sample = &outliner->units.items[outliner->order.items[run->begin]];
    long size = 0, fragment = !sample[run->length - 1].is_call, count = 0;
    for (size_t i = 0; i < run->length; i++) {
        size += sample[i].size;
        fragment += sample[i].size + sample[i].growth;
    }
    outliner->stamp++;
    for (size_t i = run->begin; i < run->end && size > FAR_BYTES; i++)
        count +=
            claim(&outliner->units.items[outliner->order.items[i]], run->length, outliner->stamp);
    return count * (size - FAR_BYTES) - fragment;
}

static void heap_push(Outliner *outliner, Run run) {
    if (run.gain <= 0)
        return;
    VEC_PUSH(outliner->heap, run);
    Run *heap = outliner->heap.items;
    size_t at = outliner->heap.count - 1;
    for (; at && heap[(at - 1) / 2].gain < run.gain; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = run;
}

static Run heap_pop(Outliner *outliner) {
    Run *heap = outliner->heap.items, top = heap[0], last = heap[--outliner->heap.count];
    size_t at = 0;
    for (size_t child = 1; child < outliner->heap.count; at = child, child = 2 * at + 1) {
        child += child + 1 < outliner->heap.count && heap[child + 1].gain > heap[child].gain;
        if (heap[child].gain <= last.gain)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return top;
}

/* Sorted by the code that follows them, the places of any one run stand together. */
static void find_runs(Outliner *outliner) {
    const Unit *units = outliner->units.items;
    size_t *order = outliner->order.items, count = outliner->order.count;
    qsort_r(order, count, sizeof(size_t), compare_places, outliner->units.items);
    size_t begins[LONGEST_RUN + 1], open = 0;
    for (size_t i = 1; i <= count; i++) {
        size_t shared = i < count ? common_length(units + order[i - 1], units + order[i]) : 0;
        for (; open > shared; open--) {
            Run run = {begins[open], i, open, 0};
            run.gain = gain_of(outliner, &run);
            heap_push(outliner, run);
        }
        while (open < shared)
            begins[++open] = i - 1;
    }
}

static void take(Outliner *outliner, const Run *run) {
    Listing *listing = outliner->listing;
    const char *label = pool_printf(&listing->pool, ".Lmtlc.%zu.%zu", listing->routines.count,
                                    outliner->fragments.count);
    VEC_PUSH(outliner->fragments,
             (Fragment){outliner->order.items[run->begin], run->length, label});
    for (size_t i = run->begin; i < run->end; i++)
        if (claim(&outliner->units.items[outliner->order.items[i]], run->length, NOWHERE))
            VEC_PUSH(outliner->uses, (Fragment){outliner->order.items[i], run->length, label});
    outliner->gain += run->gain;
}

/* Best first. A run's gain only falls as others are taken, so it is counted again when it is next.
 */
static void choose_runs(Outliner *outliner) {
    while (outliner->heap.count) {
        Run run = heap_pop(outliner);
        long expected = run.gain;
        run.gain = gain_of(outliner, &run);
        if (run.gain == expected)
            take(outliner, &run);
        else
            heap_push(outliner, run);
    }
}

/* ---- Rewriting ------------------------------------------------------------------------------ */

/* The call stands for the run's last instruction, so its return address has that one's line. */
static void replace_use(Outliner *outliner, const Fragment *use) {
    Listing *listing = outliner->listing;
    const Unit *units = &outliner->units.items[use->start];
    for (size_t i = 0; i < use->length; i++)
        for (size_t line = units[i].first; line <= units[i].last; line++)
            listing->lines.items[line].kind = LINE_GONE;
    Line *call = &listing->lines.items[units[use->length - 1].last];
    call->text = pool_printf(&listing->pool, "callq\t%s", use->label);
    call->kind = LINE_CODE;
    call->size = FAR_BYTES;
}

static void add_fragment(Outliner *outliner, const Fragment *fragment, bool has_frames) {
    Listing *listing = outliner->listing;
    Pool *pool = &listing->pool;
    listing_add(listing, LINE_LABEL, pool_printf(pool, "%s:", fragment->label));
    const Unit *unit = &outliner->units.items[fragment->start];
    for (const Unit *end = unit + fragment->length; unit < end; unit++) {
        const char **code = pool_split(pool, outliner->kinds.texts.items[unit->kind], "\n");
        const char *operands = operands_of(code[0]);
        if (unit->is_call)
            code[0] = pool_printf(pool, "%s\t%s", *operands == '*' ? "jmpq" : "jmp", operands);
        for (size_t i = 0; code[i]; i++) {
            listing_add(listing, LINE_CODE, code[i]);
            if (code[1] && has_frames)
                listing_add(listing, LINE_FRAME,
                            i ? ".cfi_adjust_cfa_offset -8" : ".cfi_adjust_cfa_offset 8");
        }
    }
    if (!unit[-1].is_call)
        listing_add(listing, LINE_CODE, "retq");
}

/* By their ends, so that those which end alike are near enough to share it. */
static int compare_ends(const void *a, const void *b, void *units) {
    const Fragment *first = a, *second = b;
    for (size_t i = 1; i <= first->length && i <= second->length; i++) {
        size_t own = ((Unit *)units)[first->start + first->length - i].kind;
        size_t other = ((Unit *)units)[second->start + second->length - i].kind;
        if (own != other)
            return own < other ? -1 : 1;
    }
    return (first->length < second->length) - (first->length > second->length);
}

static void add_fragments(Outliner *outliner, bool has_frames) {
    Listing *listing = outliner->listing;
    Pool *pool = &listing->pool;
    const char *name = pool_printf(pool, "mtlc.outlined.%zu", listing->routines.count);
    Routine routine = {listing->lines.count, .in_text = true, .has_frames = has_frames,
                       .is_fragments = true};
    listing_add(listing, LINE_OTHER, ".text");
    listing_add(listing, LINE_OTHER, pool_printf(pool, ".type\t%s,@function", name));
    listing_add(listing, LINE_LABEL, pool_printf(pool, "%s:", name));
    if (has_frames)
        listing_add(listing, LINE_FRAME, ".cfi_startproc");
    qsort_r(outliner->fragments.items, outliner->fragments.count, sizeof(Fragment), compare_ends,
            outliner->units.items);
    for (size_t i = 0; i < outliner->fragments.count; i++)
        add_fragment(outliner, &outliner->fragments.items[i], has_frames);
    listing_add(listing, LINE_OTHER, pool_printf(pool, ".size\t%s, .-%s", name, name));
    if (has_frames)
        listing_add(listing, LINE_FRAME, ".cfi_endproc");
    routine.end = listing->lines.count;
    VEC_PUSH(listing->routines, routine);
}

size_t outline(Listing *listing, bool with_symbols) {
    Outliner outliner = {.listing = listing, .with_symbols = with_symbols};
    bool has_frames = false;
    for (size_t i = 0; i < listing->routines.count; i++) {
        has_frames |= listing->routines.items[i].has_frames;
        add_units(&outliner, &listing->routines.items[i]);
    }
    if (outliner.order.count)
        find_runs(&outliner);
    choose_runs(&outliner);
    bool pays = outliner.gain > (has_frames ? UNWIND_ENTRY_BYTES : 0);
    for (size_t i = 0; pays && i < outliner.uses.count; i++)
        replace_use(&outliner, &outliner.uses.items[i]);
    if (pays)
        add_fragments(&outliner, has_frames);
    names_destroy(&outliner.kinds);
    free(outliner.units.items);
    free(outliner.order.items);
    free(outliner.heap.items);
    free(outliner.fragments.items);
    free(outliner.uses.items);
    return pays ? outliner.fragments.count : 0;
}
