/* Jumps to code that is there already: to the same exit in another function, and to a jump nearby
 * that goes to the same far place. */
#include "listing.h"

#include <inttypes.h>
#include <string.h>

#define LONGEST_EXIT 24 /* instructions */

/* A run of instructions that ends by leaving the function. */
typedef struct {
    Line *first;
    const char *key; /* the frame at its start, and its instructions */
    size_t size;
} Exit;

typedef struct {
    Listing *listing;
    Frame *frames; /* by line */
    Names keys;
    VEC(Line *) latest; /* for each key, the last place in .text that has it */
    size_t removed;     /* bytes, so far, from .text */
} Sharing;

static bool leaves_function(const Listing *listing, const Line *line) {
    const char *name = operands_of(line->text);
    Role role = role_of(listing, line);
    if (role != ROLE_JUMP)
        return role == ROLE_RETURN;
    return mnemonic_is(line->text, "jmp") && !text_starts_with(name, ".LBB") &&
           names_find(&listing->confined, name, strlen(name)) == NOWHERE;
}

/* Shortest first. They hold no call, so no return address and no exception ever comes from them. */
static size_t exits_ending_at(Sharing *sharing, Line *last, Exit *exits) {
    Listing *listing = sharing->listing;
    const char *code = "";
    size_t count = 0, size = 0;
    for (Line *line = last; line && count < LONGEST_EXIT; line = code_beside(listing, line, -1)) {
        Role role = role_of(listing, line);
        if (line != last && role != ROLE_PLAIN && role != ROLE_STACK)
            break;
        const Frame *frame = &sharing->frames[line - listing->lines.items];
        code = pool_printf(&listing->pool, "%s\n%s", line->text, code);
        size += line->size;
        exits[count++] = (Exit){line,
                                pool_printf(&listing->pool, "%d %lld %" PRIx64 " %s", frame->by_rbp,
                                            frame->offset, frame->saves, code),
                                size};
    }
    return count;
}

/* The frame directives stay, for the sake of the code that follows, but of several that set the
 * offset at one address only the last counts. */
static void replace_exit(Listing *listing, Line *first, const Line *last, Line *target,
                         unsigned size) {
    first->text = pool_printf(&listing->pool, "jmp\t%s", line_label(listing, target));
    first->size = size;
    Line *offset_set = NULL;
    for (Line *line = first + 1; line <= last || line->kind != LINE_CODE; line++) {
        if (line->kind == LINE_CODE)
            line->kind = LINE_GONE;
        bool sets = line->kind == LINE_FRAME && mnemonic_is(line->text, ".cfi_def_cfa_offset");
        bool ends = line->kind == LINE_FRAME && mnemonic_is(line->text, ".cfi_endproc");
        if (offset_set && (sets || ends))
            offset_set->kind = LINE_GONE;
        if (line->kind == LINE_FRAME)
            offset_set = sets ? line : NULL;
        if (ends || (line >= last && !offset_set))
            break;
    }
}

static void share_exit(Sharing *sharing, const Routine *routine, Line *last) {
    Exit exits[LONGEST_EXIT];
    size_t count = exits_ending_at(sharing, last, exits), best = 0, saved = 0;
    Line *target = NULL;
    for (size_t i = 0; i < count; i++) {
        size_t key = names_find(&sharing->keys, exits[i].key, strlen(exits[i].key));
        if (key >= sharing->latest.count)
            continue;
        Line *place = sharing->latest.items[key];
        bool near = routine->in_text && exits[i].first->offset - place->offset <= NEAR_REACH;
        size_t jump = near ? NEAR_BYTES : FAR_BYTES;
        if (exits[i].size > jump + saved) {
            saved = exits[i].size - jump;
            best = i;
            target = place;
        }
    }
    if (target)
        replace_exit(sharing->listing, exits[best].first, last, target,
                     (unsigned)(exits[best].size - saved));
    if (!routine->in_text)
        return;
    sharing->removed += saved;
    /* A jump to an exit is as good as the exit. */
    for (size_t i = best; i < count; i++) {
        size_t key = names_add(&sharing->keys, exits[i].key);
        if (key == sharing->latest.count)
            VEC_PUSH(sharing->latest, NULL);
        sharing->latest.items[key] = exits[i].first;
    }
}

static void share_in(Sharing *sharing, const Routine *routine) {
    Listing *listing = sharing->listing;
    Frame frame = {0};
    FOR_EACH_LINE (line, listing, routine) {
        if (line->kind == LINE_FRAME && !frame_follow(&frame, line->text))
            return;
        sharing->frames[line - listing->lines.items] = frame;
    }
    FOR_EACH_LINE (line, listing, routine) {
        line->offset -= routine->in_text ? sharing->removed : 0;
        if (line->kind == LINE_CODE && strchr("jr", *line->text) && leaves_function(listing, line))
            share_exit(sharing, routine, line);
    }
}

void exits_share(Listing *listing) {
    Sharing sharing = {listing, .frames = mem_alloc(listing->lines.count, sizeof(Frame))};
    listing_lay_out(listing);
    /* Only .text is sure to be linked whenever another section is, so only it holds targets. */
    for (int in_text = 1; in_text >= 0; in_text--)
        for (size_t i = 0; i < listing->routines.count; i++)
            if (listing->routines.items[i].in_text == in_text)
                share_in(&sharing, &listing->routines.items[i]);
    free(sharing.frames);
    free(sharing.latest.items);
    names_destroy(&sharing.keys);
}

typedef struct {
    Line *line;
    const char *target;
    bool settled; /* another goes through it, or it through another; so there can be no circle */
} Jump;

static int compare_jumps(const void *a, const void *b) {
    const Jump *first = a, *second = b;
    int order = strcmp(first->target, second->target);
    return order ? order : (first->line > second->line) - (first->line < second->line);
}

static bool is_in_reach(const Jump *jump, const Jump *other) {
    size_t from = jump->line->offset, to = other->line->offset;
    return text_equals(jump->target, other->target) &&
           (from < to ? to - from : from - to) <= NEAR_REACH;
}

/* A jump changes no flag, so one on the same condition is taken too. */
static bool passes_on(const Jump *jump, const Jump *other) {
    const char *text = jump->line->text;
    return mnemonic_is(other->line->text, "jmp") ||
           strncmp(text, other->line->text, mnemonic_length(text) + 1) == 0;
}

static Jump *find_relay(Jump *jumps, size_t count, size_t own) {
    for (size_t i = own; i > 0 && is_in_reach(&jumps[own], &jumps[i - 1]); i--)
        if (passes_on(&jumps[own], &jumps[i - 1]))
            return &jumps[i - 1];
    Jump *farthest = NULL;
    for (size_t i = own + 1; i < count && is_in_reach(&jumps[own], &jumps[i]); i++)
        if (passes_on(&jumps[own], &jumps[i]))
            farthest = &jumps[i];
    return farthest;
}

void jumps_relay(Listing *listing) {
    VEC(Jump) jumps = {0};
    listing_lay_out(listing);
    for (size_t i = 0; i < listing->routines.count; i++) {
        jumps.count = 0;
        FOR_EACH_LINE (line, listing, &listing->routines.items[i])
            if (line->kind == LINE_CODE && *line->text == 'j' &&
                role_of(listing, line) == ROLE_JUMP)
                VEC_PUSH(jumps, (Jump){line, operands_of(line->text), false});
        if (jumps.count)
            qsort(jumps.items, jumps.count, sizeof(Jump), compare_jumps);
        for (size_t j = 0; j < jumps.count; j++) {
            Jump *jump = &jumps.items[j];
            Line *line = jump->line;
            Jump *relay = jump->settled || line->size == NEAR_BYTES
                              ? NULL
                              : find_relay(jumps.items, jumps.count, j);
            if (!relay)
                continue;
            line->text = pool_printf(&listing->pool, "%.*s\t%s", (int)mnemonic_length(line->text),
                                     line->text, line_label(listing, relay->line));
            jump->settled = relay->settled = true;
        }
    }
    free(jumps.items);
}
