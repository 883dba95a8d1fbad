/* Orders each function's blocks for the fewest bytes of jumps. LLVM orders them for speed, even
 * at -Oz.
 *
 * Any order is right, because the jumps at the blocks' ends are written afresh, as is the rule for
 * the frame's address at their starts. Blocks up to the last that saves a register keep their
 * places. A function with exception tables is left alone, since those list its calls in order. */
#include "listing.h"

#include <string.h>

#define MOST_TRIES 1500 /* for one function */

typedef struct {
    size_t first, end;     /* lines, without the jumps at the end */
    size_t size;           /* of those */
    const char *condition; /* the mnemonic that goes to `taken`, or NULL */
    const char *taken_label, *next_label;
    size_t taken, next; /* blocks; NOWHERE if there is none */
    Frame entry, exit;
    bool has_code, is_closed;
    const char *label;
    size_t offset, ending; /* in the order being tried; the second is the bytes of the jumps */
} Block;

typedef struct {
    Listing *listing;
    VEC(Block) blocks;
    size_t first, end; /* lines */
    size_t fixed;      /* how many blocks keep their places */
    size_t *order, *places, *trial;
    size_t cost, tries;
} Arranger;

static const char *opposite_of(const char *mnemonic) {
    static const char *const pairs[][2] = {{"je", "jne"}, {"jb", "jae"}, {"jbe", "ja"},
                                           {"jl", "jge"}, {"jle", "jg"}, {"js", "jns"},
                                           {"jo", "jno"}, {"jp", "jnp"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        for (int side = 0; side < 2; side++)
            if (mnemonic_is(mnemonic, pairs[i][side]))
                return pairs[i][!side];
    return NULL;
}

/* ---- Reading -------------------------------------------------------------------------------- */

static Block *last_block(Arranger *arranger) {
    return &arranger->blocks.items[arranger->blocks.count - 1];
}

static void begin_block(Arranger *arranger, size_t line) {
    VEC_PUSH(arranger->blocks,
             (Block){line, line, .taken = NOWHERE, .next = arranger->blocks.count + 1});
}

static bool is_local_jump(const Listing *listing, const Line *line) {
    return line->kind == LINE_CODE && *line->text == 'j' && role_of(listing, line) == ROLE_JUMP &&
           text_starts_with(operands_of(line->text), ".LBB");
}

static void add_code(Arranger *arranger, const Line *line, Frame frame) {
    Block *block = last_block(arranger);
    if (!block->has_code)
        block->entry = frame;
    block->has_code = true;
    if (!is_local_jump(arranger->listing, line)) {
        block->size += line->size;
        block->end++;
        block->is_closed = line->never_returns || mnemonic_is(line->text, "retq jmp jmpq ud2");
        block->next = block->is_closed ? NOWHERE : block->next;
        return;
    }
    block->is_closed = true;
    if (mnemonic_is(line->text, "jmp")) {
        block->next_label = operands_of(line->text);
    } else {
        block->condition = opposite_of(opposite_of(line->text));
        block->taken_label = operands_of(line->text);
    }
}

/* False if the function holds what this cannot move. */
static bool read_blocks(Arranger *arranger, const Routine *routine, Names *labels, Map *owners) {
    Listing *listing = arranger->listing;
    Frame frame = {0};
    FOR_EACH_LINE (line, listing, routine) {
        size_t index = (size_t)(line - listing->lines.items);
        if (line->kind == LINE_FRAME &&
            (mnemonic_is(line->text, ".cfi_lsda") || !frame_follow(&frame, line->text)))
            return false;
        if (index < arranger->first || index >= arranger->end)
            continue;
        bool is_jump = is_local_jump(listing, line),
             is_jmp = is_jump && mnemonic_is(line->text, "jmp");
        if (line->kind == LINE_OTHER || (is_jump && !is_jmp && !opposite_of(line->text)))
            return false;
        const Block *open = arranger->blocks.count ? last_block(arranger) : NULL;
        bool second_jump = open && is_jmp && open->condition && !open->next_label;
        if (!open || (open->is_closed && !second_jump) ||
            (line->kind == LINE_LABEL && open->has_code))
            begin_block(arranger, index);
        if (line->kind == LINE_LABEL) {
            const char *name =
                pool_printf(&listing->pool, "%.*s", (int)strlen(line->text) - 1, line->text);
            size_t number = names_add(labels, name);
            map_put(owners, labels->texts.items[number], arranger->blocks.count - 1);
            last_block(arranger)->label = name;
        }
        if (line->kind == LINE_FRAME && mnemonic_is(line->text, ".cfi_offset .cfi_restore"))
            arranger->fixed = arranger->blocks.count;
        if (line->kind == LINE_CODE)
            add_code(arranger, line, frame);
        else
            last_block(arranger)->end++;
        last_block(arranger)->exit = frame;
    }
    return true;
}

static bool resolve(const Names *labels, const Map *owners, const char *label, size_t *block) {
    size_t number = label ? names_find(labels, label, strlen(label)) : NOWHERE;
    if (number < labels->texts.count)
        *block = map_get(owners, labels->texts.items[number]);
    return !label || number != NOWHERE;
}

static bool read_function(Arranger *arranger, const Routine *routine) {
    const Line *lines = arranger->listing->lines.items;
    for (size_t i = routine->first; i < routine->end; i++) {
        if (!arranger->first &&
            (lines[i].kind == LINE_CODE ||
             (lines[i].kind == LINE_LABEL && text_starts_with(lines[i].text, ".LBB"))))
            arranger->first = i;
        arranger->end = lines[i].kind == LINE_CODE ? i + 1 : arranger->end;
    }
    Names labels = {0};
    Map owners = {0};
    bool ok = read_blocks(arranger, routine, &labels, &owners) && arranger->blocks.count > 2;
    for (size_t i = 0; ok && i < arranger->blocks.count; i++) {
        Block *block = &arranger->blocks.items[i];
        ok = resolve(&labels, &owners, block->taken_label, &block->taken) &&
             resolve(&labels, &owners, block->next_label, &block->next);
        /* Only what cannot be reached lies past the end. */
        if (block->next == arranger->blocks.count) {
            block->next = NOWHERE;
            ok &= !block->condition;
        }
    }
    names_destroy(&labels);
    free(owners.slots);
    return ok;
}

/* ---- Searching ------------------------------------------------------------------------------ */

static size_t jump_bytes(const Block *from, const Block *to, bool conditional) {
    size_t end = from->offset + from->size + NEAR_BYTES;
    bool near = to->offset <= end + INT8_MAX && end <= to->offset + INT8_MAX + 1;
    return near ? NEAR_BYTES : FAR_BYTES + conditional;
}

static size_t ending_bytes(const Block *blocks, const Block *block, size_t following) {
    if (block->next == NOWHERE)
        return 0;
    if (!block->condition)
        return block->next == following ? 0 : jump_bytes(block, &blocks[block->next], false);
    if (block->taken == following)
        return jump_bytes(block, &blocks[block->next], true);
    return jump_bytes(block, &blocks[block->taken], true) +
           (block->next == following ? 0 : jump_bytes(block, &blocks[block->next], false));
}

/* Sizes depend on offsets and offsets on sizes, so this is an estimate that `keep` refines. */
static size_t cost_of(Arranger *arranger, const size_t *order, bool keep) {
    Block *blocks = arranger->blocks.items;
    size_t count = arranger->blocks.count, offset = 0, cost = 0;
    for (size_t i = 0; i < count; i++) {
        blocks[order[i]].offset = offset;
        offset += blocks[order[i]].size + blocks[order[i]].ending;
    }
    for (size_t i = 0; i < count; i++) {
        size_t bytes =
            ending_bytes(blocks, &blocks[order[i]], i + 1 < count ? order[i + 1] : NOWHERE);
        cost += bytes;
        blocks[order[i]].ending = keep ? bytes : blocks[order[i]].ending;
    }
    return cost;
}

static size_t settled_cost(Arranger *arranger, const size_t *order) {
    for (size_t i = 0; i < arranger->blocks.count; i++)
        arranger->blocks.items[i].ending = 0;
    cost_of(arranger, order, true);
    cost_of(arranger, order, true);
    return cost_of(arranger, order, true);
}

/* Moves the blocks at places `first` to `last` in front of place `to`, if that is better. */
static bool try_move(Arranger *arranger, size_t first, size_t last, size_t to) {
    size_t count = arranger->blocks.count, *trial = arranger->trial, *order = arranger->order;
    if (first < arranger->fixed || to < arranger->fixed || (to >= first && to <= last + 1) ||
        ++arranger->tries > MOST_TRIES)
        return false;
    size_t low = to < first ? to : first, high = to < first ? last + 1 : to;
    size_t middle = to < first ? first : last + 1;
    memcpy(trial, order, count * sizeof(size_t));
    memcpy(trial + low, order + middle, (high - middle) * sizeof(size_t));
    memcpy(trial + low + high - middle, order + low, (middle - low) * sizeof(size_t));
    if (cost_of(arranger, trial, false) >= arranger->cost)
        return false;
    size_t cost = settled_cost(arranger, trial);
    if (cost >= arranger->cost) {
        settled_cost(arranger, order);
        return false;
    }
    arranger->cost = cost;
    for (size_t i = low; i < high; i++) {
        order[i] = trial[i];
        arranger->places[order[i]] = i;
    }
    return true;
}

static bool falls_through(const Arranger *arranger, size_t place) {
    const Block *block = &arranger->blocks.items[arranger->order[place]];
    return place + 1 < arranger->blocks.count && (block->next == arranger->order[place + 1] ||
                                                  block->taken == arranger->order[place + 1]);
}

/* The first and last places of the blocks that fall into each other around `place`. */
static size_t chain_start(const Arranger *arranger, size_t place) {
    while (place && falls_through(arranger, place - 1))
        place--;
    return place;
}

static size_t chain_end(const Arranger *arranger, size_t place) {
    while (falls_through(arranger, place))
        place++;
    return place;
}

/* Tries ways to bring the two ends of a jump together. */
static bool shorten(Arranger *arranger, size_t source, size_t target) {
    if (target == NOWHERE || arranger->places[target] == arranger->places[source] + 1)
        return false;
    size_t from = arranger->places[source], to = arranger->places[target];
    size_t from_start = chain_start(arranger, from), from_end = chain_end(arranger, from);
    size_t to_start = chain_start(arranger, to), to_end = chain_end(arranger, to);
    const size_t moves[][3] = {
        {to, to_end, from + 1},
        {from_start, from, to},
        {to, to, from + 1},
        {from, from, to},
        {to_start, to_end, from_end + 1},
        {to_start, to_end, from_start},
        {from_start, from_end, to_start},
        {from_start, from_end, to_end + 1},
        {to, to_end, from_end + 1},
    };
    for (size_t i = 0; i < COUNT_OF(moves); i++)
        if (try_move(arranger, moves[i][0], moves[i][1], moves[i][2]))
            return true;
    return false;
}

static bool improve(Arranger *arranger) {
    size_t before = arranger->cost = settled_cost(arranger, arranger->order);
    for (size_t last = SIZE_MAX; arranger->cost < last;) {
        last = arranger->cost;
        for (size_t i = 0; i < arranger->blocks.count && arranger->tries < MOST_TRIES; i++) {
            const Block *block = &arranger->blocks.items[i];
            if (block->ending > (block->condition ? NEAR_BYTES : 0) &&
                !shorten(arranger, i, block->next))
                shorten(arranger, i, block->taken);
        }
    }
    return arranger->cost < before;
}

/* ---- Writing -------------------------------------------------------------------------------- */

static void add_jump(Arranger *arranger, Lines *lines, const char *mnemonic, size_t target) {
    const char *label = arranger->blocks.items[target].label;
    VEC_PUSH(*lines, (Line){pool_printf(&arranger->listing->pool, "%s\t%s", mnemonic, label),
                            LINE_CODE, .size = FAR_BYTES});
}

static void write_body(Arranger *arranger, Lines *lines, const Block *block, Frame before) {
    Listing *listing = arranger->listing;
    Frame entry = block->entry;
    if (entry.by_rbp != before.by_rbp)
        VEC_PUSH(*lines, (Line){pool_printf(&listing->pool, ".cfi_def_cfa %s, %lld",
                                            entry.by_rbp ? "%rbp" : "%rsp", entry.offset),
                                .kind = LINE_FRAME});
    else if (entry.offset != before.offset)
        VEC_PUSH(*lines,
                 (Line){pool_printf(&listing->pool, ".cfi_def_cfa_offset %lld", entry.offset),
                        .kind = LINE_FRAME});
    bool begun = false;
    for (const Line *line = listing->lines.items + block->first;
         line < listing->lines.items + block->end; line++) {
        begun |= line->kind == LINE_CODE;
        if (begun || line->kind != LINE_FRAME ||
            mnemonic_is(line->text, ".cfi_offset .cfi_restore"))
            VEC_PUSH(*lines, *line);
    }
}

static void write_blocks(Arranger *arranger, Lines *lines) {
    size_t count = arranger->blocks.count;
    Block *blocks = arranger->blocks.items;
    Map unlabelled = {0};
    for (size_t i = 0; i < count; i++) {
        if (!blocks[i].label) {
            blocks[i].label = pool_printf(&arranger->listing->pool, ".LBB.%zu", blocks[i].first);
            map_put(&unlabelled, &blocks[i], 0);
        }
    }
    Frame frame = blocks[0].entry;
    for (size_t i = 0; i < count; i++) {
        const Block *block = &blocks[arranger->order[i]];
        size_t following = i + 1 < count ? arranger->order[i + 1] : NOWHERE;
        if (map_get(&unlabelled, block) != MAP_ABSENT)
            VEC_PUSH(*lines, (Line){pool_printf(&arranger->listing->pool, "%s:", block->label),
                                    .kind = LINE_LABEL});
        write_body(arranger, lines, block, frame);
        frame = block->exit;
        bool inverted = block->condition && block->taken == following;
        if (block->condition)
            add_jump(arranger, lines, inverted ? opposite_of(block->condition) : block->condition,
                     inverted ? block->next : block->taken);
        if (!inverted && block->next != NOWHERE && block->next != following)
            add_jump(arranger, lines, "jmp", block->next);
    }
    free(unlabelled.slots);
}

static void copy_lines(const Listing *listing, Lines *lines, size_t *done, size_t end) {
    for (; *done < end; ++*done)
        VEC_PUSH(*lines, listing->lines.items[*done]);
}

void blocks_arrange(Listing *listing) {
    Lines lines = {0};
    size_t done = 0;
    for (size_t i = 0; i < listing->routines.count; i++) {
        Routine *routine = &listing->routines.items[i], old = *routine;
        copy_lines(listing, &lines, &done, old.first);
        routine->first = lines.count;
        Arranger arranger = {listing, .fixed = 1};
        if (!old.is_fragments && read_function(&arranger, &old)) {
            size_t count = arranger.blocks.count;
            arranger.order = mem_alloc(3 * count, sizeof(size_t));
            arranger.places = arranger.order + count;
            arranger.trial = arranger.places + count;
            for (size_t j = 0; j < count; j++)
                arranger.order[j] = arranger.places[j] = j;
            if (improve(&arranger)) {
                copy_lines(listing, &lines, &done, arranger.first);
                write_blocks(&arranger, &lines);
                done = arranger.end;
            }
        }
        copy_lines(listing, &lines, &done, old.end);
        routine->end = lines.count;
        free(arranger.blocks.items);
        free(arranger.order);
    }
    copy_lines(listing, &lines, &done, listing->lines.count);
    free(listing->lines.items);
    listing->lines = lines;
}
