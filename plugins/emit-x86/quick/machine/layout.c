/* Puts a function's blocks in order, cold ones last, and joins them with the shortest jumps that
 * are sure to reach. */
#include "assembler.h"

#define FUNCTION_ALIGNMENT 16
#define LINE 64 /* processors fetch code in aligned pieces of this size */
#define SHORT_LOOP (2 * LINE)
#define MAX_PADDING 40
#define SHORT_JUMP 2
#define LONG_JUMP 5
#define LONG_BRANCH 6
#define SLACK 8 /* encode_number writes this much */

Assembler *assembler_create(void) {
    Assembler *assembler = mem_alloc(1, sizeof(*assembler));
    assembler->encoder.start = mem_reserve(NULL, &assembler->capacity, 1, 1);
    return assembler;
}

void assembler_destroy(Assembler *assembler) {
    free(assembler->encoder.start);
    free(assembler->encoder.fixups.items);
    free(assembler->pieces.items);
    free(assembler->order.items);
    free(assembler->call_sites.data);
    free(assembler->places.items);
    free(assembler);
}

Span output_add(Output *output, const void *bytes, size_t size) {
    Span span = {output->bytes.count, (uint32_t)size};
    if (size) {
        RESERVE(output->bytes, span.start + size);
        memcpy(output->bytes.items + span.start, bytes, size);
        output->bytes.count += size;
    }
    return span;
}

static uint32_t final_target(Piece *pieces, uint32_t block) {
    uint32_t target = block;
    while (pieces[target].forward != target)
        target = pieces[target].forward;
    return pieces[block].forward = target;
}

/* Jumps to an empty block go straight to where it goes. Of a circle of them, one stays. */
static void skip_empty_blocks(Assembler *assembler) {
    const Function *function = assembler->function;
    Piece *pieces = assembler->pieces.items;
    for (uint32_t i = (uint32_t)function->blocks.count; i-- > 1;) {
        const Block *block = &function->blocks.items[i];
        if (block->exit == EXIT_JUMP && pieces[i].start == pieces[i].end)
            pieces[i].forward = final_target(pieces, function->edges.items[block->first_edge]);
    }
    for (uint32_t i = 0; i < function->blocks.count; i++)
        final_target(pieces, i);
}

static void choose_jumps(Assembler *assembler, uint32_t id, uint32_t next) {
    const Function *function = assembler->function;
    const Block *block = &function->blocks.items[id];
    Piece *pieces = assembler->pieces.items, *piece = &pieces[id];
    piece->branch = piece->jump = NOWHERE;
    if (block->exit == EXIT_OWN)
        return;
    const uint32_t *edges = &function->edges.items[block->first_edge];
    piece->jump = pieces[edges[0]].forward;
    if (block->exit == EXIT_BRANCH) {
        uint32_t taken = piece->jump, other = pieces[edges[1]].forward;
        /* Where both need a jump, the likelier gets the one that comes first. */
        bool negate =
            taken == next || (other != next && function->blocks.items[other].frequency >
                                                   function->blocks.items[taken].frequency);
        piece->condition = block->condition ^ negate;
        piece->branch = negate ? other : taken;
        piece->jump = negate ? taken : other;
    }
    if (piece->jump == next)
        piece->jump = NOWHERE;
}

static uint32_t branch_size(const Piece *piece) {
    return piece->branch == NOWHERE ? 0 : piece->short_branch ? SHORT_JUMP : LONG_BRANCH;
}

static uint32_t jump_size(const Piece *piece) {
    return piece->jump == NOWHERE ? 0 : piece->short_jump ? SHORT_JUMP : LONG_JUMP;
}

static uint32_t most_padding(const Piece *head) {
    uint32_t last_line = (head->loop_size - 1) % LINE;
    return last_line < MAX_PADDING ? last_line : MAX_PADDING;
}

/* A loop moves to the start of a line only if it then touches one line fewer. */
static uint32_t padding_at(uint32_t offset, const Piece *head) {
    uint32_t padding = -offset % LINE;
    return padding <= most_padding(head) ? padding : 0;
}

/* With `worst`, every alignment is taken to need the most padding, so distances are upper bounds.
 */
static uint32_t assign_offsets(Assembler *assembler, bool worst) {
    uint32_t offset = assembler->prologue.code_size;
    for (size_t i = 0; i < assembler->order.count; i++) {
        Piece *piece = &assembler->pieces.items[assembler->order.items[i]];
        if (piece->loop_size)
            offset += worst ? most_padding(piece) : padding_at(offset, piece);
        piece->offset = offset;
        offset += piece->end - piece->start + branch_size(piece) + jump_size(piece);
    }
    return offset;
}

static bool is_near(const Piece *pieces, uint32_t from, uint32_t target) {
    return target != NOWHERE && fits_int8((int64_t)pieces[target].offset - (from + SHORT_JUMP));
}

static void shorten_jumps(Assembler *assembler) {
    Piece *pieces = assembler->pieces.items;
    for (size_t i = 0; i < assembler->order.count; i++)
        pieces[assembler->order.items[i]].short_branch =
            pieces[assembler->order.items[i]].short_jump = false;
    assign_offsets(assembler, true);
    for (size_t i = 0; i < assembler->order.count; i++) {
        Piece *piece = &pieces[assembler->order.items[i]];
        uint32_t end = piece->offset + piece->end - piece->start;
        piece->short_jump = is_near(pieces, end + branch_size(piece), piece->jump);
        piece->short_branch = is_near(pieces, end, piece->branch);
    }
}

/* Gives a size to each short innermost loop, and tells whether there are any. */
static bool measure_loops(Assembler *assembler) {
    Piece *pieces = assembler->pieces.items;
    bool found = false;
    assign_offsets(assembler, false);
    for (size_t i = 0; i < assembler->order.count; i++) {
        const Piece *piece = &pieces[assembler->order.items[i]];
        uint32_t end = piece->offset + piece->end - piece->start + branch_size(piece);
        const uint32_t targets[] = {piece->branch, piece->jump};
        for (size_t j = 0; j < COUNT_OF(targets); j++, end += jump_size(piece)) {
            const Block *head =
                targets[j] == NOWHERE ? NULL : &assembler->function->blocks.items[targets[j]];
            if (!head || !head->loop_head || head->cold || pieces[targets[j]].offset >= end ||
                end - pieces[targets[j]].offset > SHORT_LOOP)
                continue;
            pieces[targets[j]].loop_size = end - pieces[targets[j]].offset;
            found = true;
        }
    }
    return found;
}

uint32_t assembler_label_offset(const Assembler *assembler, uint32_t label) {
    const Piece *pieces = assembler->pieces.items;
    return label == LABEL_OF_FUNCTION
               ? 0
               : pieces[pieces[assembler->function->labels.items[label]].forward].offset;
}

static void write_jump(Encoder *out, uint32_t opcode, unsigned opcode_size, bool is_short,
                       uint32_t target) {
    unsigned size = is_short ? 1 : 4;
    encode_number(out, opcode, opcode_size);
    encode_number(out, target - (uint32_t)(out->at + size - out->start), size);
}

static void write_piece(const Assembler *assembler, const Piece *piece, Encoder *out,
                        Output *output) {
    const Piece *pieces = assembler->pieces.items;
    encode_padding(out, piece->offset - (uint32_t)(out->at - out->start));
    memcpy(out->at, assembler->encoder.start + piece->start, piece->end - piece->start);
    out->at += piece->end - piece->start;
    for (uint32_t i = piece->first_fixup; i < piece->end_fixup; i++) {
        Fixup fixup = assembler->encoder.fixups.items[i];
        fixup.offset += piece->offset - piece->start;
        if (fixup.symbol != SYMBOL_LABEL) {
            *APPEND(output->fixups) = fixup;
            continue;
        }
        uint32_t distance = assembler_label_offset(assembler, fixup.label) - (fixup.offset + 4);
        memcpy(out->start + fixup.offset, &distance, sizeof(distance));
    }
    for (uint32_t i = piece->first_place; i < piece->end_place; i++) {
        SourcePlace place = assembler->places.items[i];
        place.from += piece->offset - piece->start;
        *APPEND(output->places) = place;
    }
    if (piece->branch != NOWHERE)
        write_jump(out,
                   piece->short_branch ? 0x70 + piece->condition
                                       : 0x800f + ((uint32_t)piece->condition << 8),
                   piece->short_branch ? 1 : 2, piece->short_branch, pieces[piece->branch].offset);
    if (piece->jump != NOWHERE)
        write_jump(out, piece->short_jump ? 0xeb : 0xe9, 1, piece->short_jump,
                   pieces[piece->jump].offset);
}

static void fill_jump_tables(const Assembler *assembler) {
    const Function *function = assembler->function;
    for (size_t i = 0; i < function->tables.count; i++) {
        const JumpTable *table = &function->tables.items[i];
        for (uint32_t entry = 0, label = 0; entry < table->count; entry++) {
            char *at = function->constants.data + table->offset + entry * sizeof(label);
            memcpy(&label, at, sizeof(label));
            label = assembler_label_offset(assembler, label);
            memcpy(at, &label, sizeof(label));
        }
    }
}

static void order_blocks(Assembler *assembler) {
    const Function *function = assembler->function;
    Piece *pieces = assembler->pieces.items;
    Numbers *order = &assembler->order;
    order->count = 0;
    for (int cold = 0; cold <= 1; cold++) {
        for (uint32_t i = 0; i < function->blocks.count; i++) {
            const Block *block = &function->blocks.items[i];
            if ((block->cold && i > 0) != cold)
                continue;
            if (pieces[i].forward == i)
                *APPEND(*order) = i;
        }
    }
    for (size_t i = 0; i < order->count; i++)
        choose_jumps(assembler, order->items[i],
                     i + 1 < order->count ? order->items[i + 1] : NOWHERE);
}

Assembled function_assemble(Assembler *assembler, Function *function, Output *output) {
    assembler->function = function;
    assembler->encoder.at = assembler->encoder.start;
    assembler->encoder.fixups.count = assembler->places.count = assembler->places_passed = 0;
    frame_plan(assembler);
    RESERVE(assembler->pieces, function->blocks.count);
    for (uint32_t i = 0; i < function->blocks.count; i++) {
        block_encode(assembler, &function->blocks.items[i], &assembler->pieces.items[i]);
        assembler->pieces.items[i].forward = i;
    }
    skip_empty_blocks(assembler);
    order_blocks(assembler);
    shorten_jumps(assembler);
    Assembled result = {.alignment = FUNCTION_ALIGNMENT};
    if (function->has_loops && measure_loops(assembler)) {
        result.alignment = LINE;
        shorten_jumps(assembler);
    }
    result.code = (Span){output->bytes.count, assign_offsets(assembler, false)};
    result.fixups.start = output->fixups.count;
    result.places.start = output->places.count;

    RESERVE(output->bytes, result.code.start + result.code.count + SLACK);
    Encoder out = {.start = output->bytes.items + result.code.start};
    memcpy(out.start, assembler->prologue.code, assembler->prologue.code_size);
    out.at = out.start + assembler->prologue.code_size;
    for (size_t i = 0; i < assembler->order.count; i++)
        write_piece(assembler, &assembler->pieces.items[assembler->order.items[i]], &out, output);
    output->bytes.count += result.code.count;
    result.fixups.count = (uint32_t)(output->fixups.count - result.fixups.start);
    result.places.count = (uint32_t)(output->places.count - result.places.start);

    fill_jump_tables(assembler);
    result.constants = output_add(output, function->constants.data, function->constants.size);
    unwind_write_rules(assembler, output, &result);
    if (function->frame.catches)
        unwind_write_exceptions(assembler, output, &result);
    return result;
}
