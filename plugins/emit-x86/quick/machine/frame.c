/* The stack frame, and the tables that let an unwinder through it at any instruction.
 *
 * From rsp upwards: outgoing arguments, spill slots, registers kept across calls, local variables,
 * callee-saved registers, the return address. The first four are each a multiple of 16 bytes. */
#include "assembler.h"
#include "dwarf.h"

enum { PUSH = 0x50, POP = 0x58 };

typedef struct {
    FrameCode *part;
    Encoder encoder;
} FrameWriter;

static FrameWriter frame_writer(FrameCode *part) {
    part->rules_size = part->described = 0;
    return (FrameWriter){part, {.start = part->code, .at = part->code}};
}

/* Adds a rule that holds from the end of the code so far. Operands below 0 are left out. */
static void add_rule(FrameWriter *writer, uint8_t rule, int64_t operand, int64_t second) {
    FrameCode *part = writer->part;
    uint8_t size = (uint8_t)(writer->encoder.at - part->code);
    if (size > part->described)
        part->rules[part->rules_size++] = CFA_ADVANCE | (size - part->described);
    part->described = size;
    part->rules[part->rules_size++] = rule;
    part->rules_size += leb_write(part->rules + part->rules_size, operand, false);
    if (second >= 0)
        part->rules_size += leb_write(part->rules + part->rules_size, second, false);
}

static uint8_t dwarf_number(Reg reg) {
    return reg == RBX ? DWARF_RBX : reg == RBP ? DWARF_RBP : reg & 15;
}

static void write_prologue(Assembler *assembler, uint32_t pushed, uint32_t size) {
    bool pointer = assembler->function->frame.pointer;
    FrameWriter writer = frame_writer(&assembler->prologue);
    Operand rsp = operand_register(RSP);
    uint32_t depth = 8;
    if (pointer) {
        encode_short(&writer.encoder, PUSH, false, RBP);
        add_rule(&writer, CFA_DEFINE_OFFSET, depth += 8, -1);
        add_rule(&writer, CFA_OFFSET | DWARF_RBP, depth / 8, -1);
        encode_op(&writer.encoder, OP_LOAD64, 8, RBP, &rsp, 0);
        add_rule(&writer, CFA_DEFINE_REGISTER, DWARF_RBP, -1);
    }
    for (; pushed; pushed &= pushed - 1) {
        Reg reg = RAX + (Reg)__builtin_ctz(pushed);
        encode_short(&writer.encoder, PUSH, false, reg);
        depth += 8;
        if (!pointer)
            add_rule(&writer, CFA_DEFINE_OFFSET, depth, -1);
        add_rule(&writer, CFA_OFFSET | dwarf_number(reg), depth / 8, -1);
    }
    if (size)
        encode_immediate(&writer.encoder, OP_SUB, 8, &rsp, size);
    if (size && !pointer)
        add_rule(&writer, CFA_DEFINE_OFFSET, depth + size, -1);
    writer.part->code_size = (uint8_t)(writer.encoder.at - writer.encoder.start);
}

static void write_epilogue(Assembler *assembler, uint32_t pushed, uint32_t size) {
    const struct Frame *frame = &assembler->function->frame;
    FrameWriter writer = frame_writer(&assembler->epilogue);
    int32_t depth = 8 * __builtin_popcount(pushed);
    Operand rsp = operand_register(RSP), saved = operand_memory(RBP, -depth);
    if (frame->dynamic)
        encode_op(&writer.encoder, OP_LEA, 8, RSP, &saved, 0);
    else if (size)
        encode_immediate(&writer.encoder, OP_ADD, 8, &rsp, size);
    if (size && !frame->pointer)
        add_rule(&writer, CFA_DEFINE_OFFSET, depth + 8, -1);
    for (Reg reg = R15; pushed; reg--) {
        if (!(pushed & BIT(reg)))
            continue;
        pushed &= ~BIT(reg);
        encode_short(&writer.encoder, POP, false, reg);
        if (!frame->pointer)
            add_rule(&writer, CFA_DEFINE_OFFSET, depth, -1);
        depth -= 8;
    }
    if (frame->pointer) {
        encode_short(&writer.encoder, POP, false, RBP);
        add_rule(&writer, CFA_DEFINE, DWARF_RSP, 8);
    }
    writer.part->code_size = (uint8_t)(writer.encoder.at - writer.encoder.start);
}

static uint32_t round_to_16(uint32_t size) {
    return (size + 15) & ~15U;
}

void frame_plan(Assembler *assembler) {
    struct Frame *frame = &assembler->function->frame;
    uint32_t pushed = frame->used & CALLEE_SAVED;
    uint32_t pushes = (uint32_t)__builtin_popcount(pushed);
    frame->outgoing = round_to_16(frame->outgoing);
    uint32_t kept_at = frame->outgoing + round_to_16(frame->spills);
    uint32_t locals_at =
        kept_at + round_to_16(8U * (uint32_t)(__builtin_popcount(frame->kept) +
                                              __builtin_popcount(frame->kept & XMM_MASK)));
    uint32_t size = locals_at + round_to_16(frame->locals);
    if ((size || frame->calls || frame->dynamic) && (pushes + frame->pointer) % 2 == 0)
        size += 8;

    int32_t bottom = frame->pointer ? -(int32_t)(size + 8 * pushes) : 0;
    assembler->frame_base = frame->pointer ? RBP : RSP;
    assembler->spills_at = bottom + (int32_t)frame->outgoing;
    assembler->kept_at = bottom + (int32_t)kept_at;
    assembler->locals_at = bottom + (int32_t)locals_at;
    assembler->incoming_at = bottom + (int32_t)(size + 8 * (pushes + frame->pointer + 1));
    write_prologue(assembler, pushed, size);
    write_epilogue(assembler, pushed, size);
}

/* Adds a rule without operands that holds from `offset` on. */
static void add_rule_at(Output *output, uint32_t *described, uint32_t offset, uint8_t rule) {
    uint32_t distance = offset - *described;
    *APPEND(output->bytes) = distance < 64 ? CFA_ADVANCE | (uint8_t)distance : CFA_ADVANCE4;
    if (distance >= 64)
        output_add(output, &distance, sizeof(distance));
    *APPEND(output->bytes) = rule;
    *described = offset;
}

void unwind_write_rules(const Assembler *assembler, Output *output, Assembled *result) {
    const FrameCode *epilogue = &assembler->epilogue;
    Span *rules = &result->frame_rules;
    *rules = output_add(output, assembler->prologue.rules, assembler->prologue.rules_size);
    uint32_t described = assembler->prologue.described;
    for (size_t i = 0; i < assembler->order.count && epilogue->rules_size; i++) {
        const Piece *piece = &assembler->pieces.items[assembler->order.items[i]];
        if (piece->epilogue == NOWHERE)
            continue;
        uint32_t moved = piece->offset - piece->start;
        bool is_last = i + 1 == assembler->order.count;
        add_rule_at(output, &described, piece->epilogue + moved, CFA_REMEMBER);
        output_add(output, epilogue->rules, epilogue->rules_size);
        described += epilogue->described;
        if (!is_last)
            add_rule_at(output, &described, piece->end + moved, CFA_RESTORE);
    }
    rules->count = (uint32_t)(output->bytes.count - rules->start);
}

static void add_call_site(Buffer *table, uint32_t start, uint32_t end, uint32_t pad,
                          uint32_t action) {
    const uint32_t fields[] = {start, end - start, pad, action};
    for (size_t i = 0; i < COUNT_OF(fields) && end > start; i++)
        leb_add(table, fields[i], false);
}

/* A call that is in no entry would end the program if it threw, so the gaps get entries too. */
static void list_call_sites(Assembler *assembler, uint32_t size) {
    const Function *function = assembler->function;
    const Piece *pieces = assembler->pieces.items;
    uint32_t covered = 0;
    assembler->call_sites.size = 0;
    for (size_t i = 0; i < assembler->order.count; i++) {
        uint32_t id = assembler->order.items[i], moved = pieces[id].offset - pieces[id].start;
        if (!pieces[id].call_end)
            continue;
        uint32_t pad = function->edges.items[function->blocks.items[id].first_edge + 1];
        add_call_site(&assembler->call_sites, covered, pieces[id].call_start + moved, 0, 0);
        covered = pieces[id].call_end + moved;
        add_call_site(&assembler->call_sites, pieces[id].call_start + moved, covered,
                      pieces[pieces[pad].forward].offset, function->blocks.items[pad].action);
    }
    add_call_site(&assembler->call_sites, covered, size, 0, 0);
}

void unwind_write_exceptions(Assembler *assembler, Output *output, Assembled *result) {
    const Function *function = assembler->function;
    list_call_sites(assembler, result->code.count);
    uint8_t head[2 + MAX_LEB_SIZE] = {POINTER_OMITTED, POINTER_INDIRECT};
    uint8_t sites_head[1 + MAX_LEB_SIZE] = {POINTER_LEB};
    size_t sites_head_size =
        1 + leb_write(sites_head + 1, (int64_t)assembler->call_sites.size, false);
    size_t to_types_end = sites_head_size + assembler->call_sites.size + function->actions.size +
                          4 * function->types.count;

    Span *table = &result->exceptions;
    *table = output_add(output, head, 2 + leb_write(head + 2, (int64_t)to_types_end, false));
    output_add(output, sites_head, sites_head_size);
    output_add(output, assembler->call_sites.data, assembler->call_sites.size);
    output_add(output, function->actions.data, function->actions.size);
    result->types_at = (uint32_t)(output->bytes.count - table->start);
    result->types = (Span){output->numbers.count, (uint32_t)function->types.count};
    for (size_t i = function->types.count; i-- > 0;) {
        output_add(output, &(uint32_t){0}, 4);
        *APPEND(output->numbers) = function->types.items[i];
    }
    output_add(output, function->filters.data, function->filters.size);
    table->count = (uint32_t)(output->bytes.count - table->start);
}
