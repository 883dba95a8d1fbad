/* Encodes instructions whose registers have their homes.
 *
 * An operand that is not where the processor needs it goes through scratch registers: the r/m
 * operand ends up using r11 or xmm14 at most, which leaves r10 and xmm15 for the other. */
#include "assembler.h"

#include <elf.h>

/* More than any one instruction can become, a call that saves every register included. */
#define ROOM 1024

static const Register *home_of(const Assembler *assembler, Reg id) {
    return &assembler->function->regs.items[id];
}

static Reg in_register(const Register *reg) {
    return reg->home == HOME_REGISTER ? reg->reg : 0;
}

static Reg work_scratch(const Register *reg) {
    return reg->xmm ? XMM15 : R10;
}

static Operand relative(uint32_t relocation, uint32_t symbol, int64_t disp) {
    return (Operand){
        .memory = true, .disp = (int32_t)disp, .relocation = relocation, .symbol = symbol};
}

/* Where memory holds the register's value. */
static bool stored_at(const Assembler *assembler, const Register *reg, Operand *place) {
    if (reg->home == HOME_SPILL)
        *place = operand_memory(assembler->frame_base, assembler->spills_at + (int32_t)reg->value);
    else if (reg->home == HOME_POOL && reg->value >= 0)
        *place = relative(R_X86_64_PC32, SYMBOL_CONSTANTS, reg->value);
    else
        return false;
    return true;
}

/* The memory that the register points to, if that is known without loading it. */
HOT_INLINE bool points_at(const Assembler *assembler, const Register *reg, Operand *place) {
    switch (reg->home) {
    case HOME_REGISTER:
        *place = operand_memory(reg->reg, 0);
        return true;
    case HOME_LOCAL:
        *place = operand_memory(assembler->frame_base, assembler->locals_at + (int32_t)reg->value);
        return true;
    case HOME_INCOMING:
        *place =
            operand_memory(assembler->frame_base, assembler->incoming_at + (int32_t)reg->value);
        return true;
    case HOME_DYNAMIC:
        *place = operand_memory(RSP, (int32_t)assembler->function->frame.outgoing);
        return true;
    case HOME_SYMBOL:
        *place = relative(R_X86_64_PC32, reg->symbol, reg->value);
        return true;
    default:
        return false;
    }
}

static void load_label(Encoder *encoder, Reg to, uint32_t label) {
    Operand place = relative(R_X86_64_PC32, SYMBOL_LABEL, 0);
    encode_op(encoder, OP_LEA, 8, to, &place, 0);
    encoder->fixups.items[encoder->fixups.count - 1].label = label;
}

static void load(Assembler *assembler, Reg to, const Register *from) {
    Encoder *encoder = &assembler->encoder;
    Operand place = operand_register(from->reg);
    Op op = to >= XMM0 ? OP_LOADAPS : OP_LOAD64;
    switch (from->home) {
    case HOME_REGISTER:
        if (from->reg == to)
            return;
        break;
    case HOME_NUMBER:
        encode_load_number(encoder, to, from->value);
        return;
    case HOME_LABEL:
        load_label(encoder, to, (uint32_t)from->value);
        return;
    case HOME_GOT:
        place = relative(R_X86_64_REX_GOTPCRELX, from->symbol, 0);
        break;
    case HOME_TLS_GOT:
        place = relative(R_X86_64_GOTTPOFF, from->symbol, 0);
        break;
    case HOME_TLS:
        place = operand_register(to);
        encode(encoder, 0xc7, WIDE, 8, 0, &place, 4);
        encode_relative(encoder, R_X86_64_TPOFF32, from->symbol)->addend = 0;
        return;
    default:
        if (points_at(assembler, from, &place)) {
            op = OP_LEA;
        } else if (!stored_at(assembler, from, &place)) {
            op = OP_PXOR;
            place = operand_register(to);
        }
    }
    encode_op(encoder, op, 8, to, &place, 0);
}

static void store(Assembler *assembler, const Register *to, Reg from) {
    if (in_register(to) == from)
        return;
    Operand place = operand_register(to->reg);
    if (stored_at(assembler, to, &place))
        encode_op(&assembler->encoder, to->xmm ? OP_STOREUPS : OP_STORE, 8, from, &place, 0);
    else
        load(assembler, to->reg, home_of(assembler, from));
}

static Reg fetch(Assembler *assembler, const Register *reg, Reg scratch) {
    if (reg->home == HOME_REGISTER)
        return reg->reg;
    load(assembler, scratch, reg);
    return scratch;
}

HOT_INLINE Operand address(Assembler *assembler, const Ins *ins) {
    Operand place = operand_memory(0, 0);
    const Register *base = home_of(assembler, ins->b);
    if (ins->b && (!points_at(assembler, base, &place) || (place.relocation && ins->index) ||
                   !fits_int32((int64_t)place.disp + ins->disp)))
        place = operand_memory(fetch(assembler, base, R11), 0);
    place.disp += ins->disp;
    if (!ins->index)
        return place;
    place.scale = ins->scale;
    place.index =
        (uint8_t)fetch(assembler, home_of(assembler, ins->index), place.base == R11 ? R10 : R11);
    if (place.index != R10)
        return place;
    encode_op(&assembler->encoder, OP_LEA, 8, R11, &place, 0);
    return operand_memory(R11, 0);
}

HOT_INLINE Operand value_operand(Assembler *assembler, const Register *reg, bool may_be_memory) {
    Operand place;
    if (may_be_memory && stored_at(assembler, reg, &place))
        return place;
    return operand_register(fetch(assembler, reg, reg->xmm ? XMM14 : R11));
}

HOT_INLINE Operand operand_b(Assembler *assembler, const Ins *ins) {
    if (ins->memory)
        return address(assembler, ins);
    return value_operand(assembler, home_of(assembler, ins->b),
                         !(op_info[ins->op].traits & NO_MEMORY));
}

/* Whether the register is a number that an instruction of this size can hold. */
static bool immediate(const Register *reg, unsigned size, int64_t *value) {
    unsigned unused = 64 - 8 * size;
    *value = (int64_t)((uint64_t)reg->value << unused) >> unused;
    return reg->home == HOME_NUMBER && fits_int32(*value);
}

/* Puts a in a register that may be overwritten while `rm` is still to be read: d's, if possible. */
static Reg begin_update(Assembler *assembler, const Register *d, const Register *a,
                        const Operand *rm) {
    Reg work = in_register(d);
    if (!work || (rm && (rm->base == work || rm->index == work) && in_register(a) != work))
        work = work_scratch(d);
    load(assembler, work, a);
    return work;
}

static Reg begin_result(const Register *d) {
    return d->home == HOME_REGISTER ? d->reg : work_scratch(d);
}

static void encode_move(Assembler *assembler, const Register *d, const Register *a) {
    Operand place = operand_register(d->reg);
    int64_t value = 0;
    if (d->home == HOME_REGISTER) {
        if (a->home == HOME_NUMBER && a->value == 0)
            encode_op(&assembler->encoder, OP_XOR, 4, d->reg, &place, 0);
        else
            load(assembler, d->reg, a);
    } else if (immediate(a, 8, &value) && stored_at(assembler, d, &place)) {
        encode_immediate(&assembler->encoder, OP_STORE, 8, &place, value);
    } else if (a->home != HOME_SPILL || a->value != d->value) {
        store(assembler, d, fetch(assembler, a, work_scratch(a)));
    }
}

/* rm op= a, and comparisons that have their first operand in rm. */
static void encode_into_rm(Assembler *assembler, const Ins *ins, const Operand *rm,
                           const Register *a) {
    int64_t value = 0;
    bool has_immediate_form = op_info[ins->op].form == FORM_ALU || ins->op == OP_STORE;
    if (!has_immediate_form || !immediate(a, ins->size, &value))
        encode_op(&assembler->encoder, ins->op, ins->size, fetch(assembler, a, work_scratch(a)), rm,
                  0);
    else if (ins->op == OP_CMP && value == 0 && !rm->memory)
        encode_op(&assembler->encoder, OP_TEST, ins->size, rm->base, rm, 0);
    else
        encode_immediate(&assembler->encoder, ins->op, ins->size, rm, value);
}

/* Additions that need not overwrite an operand, and multiplications by a number. */
static bool encode_three_address(Assembler *assembler, const Ins *ins) {
    const Register *d = home_of(assembler, ins->d), *a = home_of(assembler, ins->a);
    const Register *b = home_of(assembler, ins->b);
    int64_t value = 0;
    if (ins->op == OP_IMUL && immediate(ins->memory ? a : b, ins->size, &value)) {
        Operand rm = ins->memory ? address(assembler, ins) : value_operand(assembler, a, true);
        unsigned length = fits_int8(value) ? 1 : ins->size == 2 ? 2 : 4;
        encode(&assembler->encoder, length == 1 ? 0x6b : 0x69, SIZED, ins->size, begin_result(d),
               &rm, length);
        encode_number(&assembler->encoder, (uint64_t)value, length);
    } else if (ins->op == OP_ADD && !ins->memory && !ins->sets_flags && ins->size >= 4 &&
               in_register(a) && in_register(a) != in_register(d) &&
               (in_register(b) || immediate(b, ins->size, &value))) {
        Operand sum = operand_memory(a->reg, in_register(b) ? 0 : (int32_t)value);
        sum.index = (uint8_t)in_register(b);
        encode_op(&assembler->encoder, OP_LEA, ins->size, begin_result(d), &sum, 0);
    } else {
        return false;
    }
    store(assembler, d, begin_result(d));
    return true;
}

static void encode_binary(Assembler *assembler, Ins *ins) {
    const OpInfo *info = &op_info[ins->op];
    const Register *d = home_of(assembler, ins->d), *a = home_of(assembler, ins->a);
    const Register *b = home_of(assembler, ins->b);
    if ((info->traits & COMMUTES) && !ins->memory && in_register(b) &&
        (in_register(b) == in_register(d) || a->home == HOME_NUMBER)) {
        Reg other = ins->a;
        ins->a = ins->b;
        ins->b = other;
        a = b;
        b = home_of(assembler, other);
    }
    if (encode_three_address(assembler, ins))
        return;
    int64_t value = 0;
    Reg work = 0;
    if (info->form != FORM_UPDATE && !ins->memory && immediate(b, ins->size, &value)) {
        work = begin_update(assembler, d, a, NULL);
        Operand rm = operand_register(work);
        encode_immediate(&assembler->encoder, ins->op, ins->size, &rm, value);
    } else {
        Operand rm = operand_b(assembler, ins);
        work = begin_update(assembler, d, a, &rm);
        if (info->form == FORM_SHIFT)
            rm = operand_register(work);
        if (info->form == FORM_ALU)
            encode_alu_into(&assembler->encoder, ins->op, ins->size, work, &rm);
        else
            encode_op(&assembler->encoder, ins->op, ins->size, work, &rm, ins->imm);
    }
    store(assembler, d, work);
}

static void encode_alu(Assembler *assembler, Ins *ins) {
    const Register *a = home_of(assembler, ins->a);
    if (ins->d) {
        encode_binary(assembler, ins);
    } else if (!ins->memory) {
        Operand rm = value_operand(assembler, a, true);
        encode_into_rm(assembler, ins, &rm, home_of(assembler, ins->b));
    } else {
        Operand rm = address(assembler, ins);
        if (ins->reversed)
            encode_into_rm(assembler, ins, &rm, a);
        else
            encode_alu_into(&assembler->encoder, ins->op, ins->size, fetch(assembler, a, R10), &rm);
    }
}

static void encode_read(Assembler *assembler, const Ins *ins) {
    const Register *d = home_of(assembler, ins->d);
    Operand rm = operand_b(assembler, ins);
    Reg work = begin_result(d);
    if ((op_info[ins->op].traits & MERGES) && rm.base != work) {
        Operand self = operand_register(work);
        encode_op(&assembler->encoder, OP_PXOR, 16, work, &self, 0);
    }
    encode_op(&assembler->encoder, ins->op, ins->size, work, &rm, ins->imm);
    store(assembler, d, work);
}

/* d = condition ? b : a */
static void encode_select(Assembler *assembler, const Ins *ins) {
    Encoder *encoder = &assembler->encoder;
    const Register *d = home_of(assembler, ins->d);
    bool swap = in_register(d) && in_register(d) == in_register(home_of(assembler, ins->b));
    unsigned condition = ins->imm ^ swap;
    Operand rm = value_operand(assembler, home_of(assembler, swap ? ins->a : ins->b), true);
    Reg work = begin_update(assembler, d, home_of(assembler, swap ? ins->b : ins->a), &rm);
    if (d->xmm) {
        uint8_t *jump = encoder->at;
        encode_number(encoder, 0x70 + (condition ^ 1), 2);
        encode_op(encoder, OP_LOADAPS, 16, work, &rm, 0);
        jump[1] = (uint8_t)(encoder->at - jump - 2);
    } else {
        encode(encoder, 0x0f40 + condition, WIDE, 8, work, &rm, 0);
    }
    store(assembler, d, work);
}

static void keep_registers(Assembler *assembler, uint32_t mask, bool restore) {
    uint32_t kept = assembler->function->frame.kept;
    for (; mask; mask &= mask - 1) {
        Reg reg = RAX + (Reg)__builtin_ctz(mask);
        uint32_t before = kept & (BIT(reg) - 1);
        int32_t offset = 8 * (__builtin_popcount(before) + __builtin_popcount(before & XMM_MASK));
        Operand slot = operand_memory(assembler->frame_base, assembler->kept_at + offset);
        static const Op ops[2][2] = {{OP_STORE, OP_LOAD64}, {OP_STOREUPS, OP_LOADUPS}};
        encode_op(&assembler->encoder, ops[reg >= XMM0][restore], 8, reg, &slot, 0);
    }
}

static uint32_t position(const Assembler *assembler) {
    return (uint32_t)(assembler->encoder.at - assembler->encoder.start);
}

static void encode_epilogue(Assembler *assembler, Piece *piece) {
    piece->epilogue = position(assembler);
    memcpy(assembler->encoder.at, assembler->epilogue.code, sizeof(assembler->epilogue.code));
    assembler->encoder.at += assembler->epilogue.code_size;
}

static void encode_call(Assembler *assembler, const Ins *ins, Piece *piece) {
    Encoder *encoder = &assembler->encoder;
    const Register *target = home_of(assembler, ins->b);
    bool tail = ins->op == OP_TAIL_CALL;
    bool direct = target->home == HOME_GOT || target->home == HOME_LIBRARY ||
                  (target->home == HOME_SYMBOL && !target->value);
    keep_registers(assembler, ins->saved, false);
    if (ins->op == OP_TLS_CALL) {
        /* Linkers rewrite this sequence, so they need it byte for byte. */
        encode_number(encoder, 0x3d8d4866, 4);
        encode_relative(encoder, R_X86_64_TLSGD, target->symbol);
        encode_number(encoder, 0xe8486666, 4);
        encode_relative(encoder, R_X86_64_PLT32, SYMBOL_NAMED)->name = "__tls_get_addr";
        keep_registers(assembler, ins->saved, true);
        return;
    }
    Operand rm = operand_register(R11);
    if (tail && !direct)
        load(assembler, R11, target);
    else if (!direct)
        rm = value_operand(assembler, target, true);
    if (tail)
        encode_epilogue(assembler, piece);
    uint32_t start = position(assembler);
    if (direct) {
        *encoder->at++ = tail ? 0xe9 : 0xe8;
        bool named = target->home == HOME_LIBRARY;
        encode_relative(encoder, R_X86_64_PLT32, named ? SYMBOL_NAMED : target->symbol)->name =
            named ? target->name : NULL;
    } else {
        encode(encoder, 0xff, 0, 4, tail ? 4 : 2, &rm, 0);
    }
    if (ins->unwinds) {
        piece->call_start = start;
        piece->call_end = position(assembler);
    }
    keep_registers(assembler, ins->saved, true);
}

/* The entries are offsets from the start of the function, so they need no relocations. */
static void encode_jump_table(Assembler *assembler, const Ins *ins) {
    Encoder *encoder = &assembler->encoder;
    Operand table = relative(R_X86_64_PC32, SYMBOL_CONSTANTS, ins->disp);
    Operand entry = operand_memory(R11, 0), target = operand_register(R11);
    entry.index = (uint8_t)fetch(assembler, home_of(assembler, ins->a), R10);
    entry.scale = 2;
    encode_op(encoder, OP_LEA, 8, R11, &table, 0);
    encode_op(encoder, OP_ZERO32, 4, R10, &entry, 0);
    load_label(encoder, R11, LABEL_OF_FUNCTION);
    encode_op(encoder, OP_ADD, 8, R10, &target, 0);
    encode_op(encoder, OP_JUMP, 8, 0, &target, 0);
}

static void encode_special(Assembler *assembler, const Ins *ins, Piece *piece) {
    Encoder *encoder = &assembler->encoder;
    const Register *d = home_of(assembler, ins->d);
    Reg work = begin_result(d);
    Operand rm = operand_register(work);
    switch (ins->op) {
    case OP_SET:
        encode(encoder, 0x0f90 + ins->imm, BYTE_RM, 1, 0, &rm, 0);
        encode_op(encoder, OP_ZERO8, 1, work, &rm, 0);
        break;
    case OP_BSWAP:
        load(assembler, work, home_of(assembler, ins->a));
        encode_short(encoder, 0x0fc8, ins->size == 8, work);
        break;
    case OP_THREAD_LOAD:
        *encoder->at++ = 0x64; /* fs: */
        rm = operand_memory(0, ins->disp);
        encode_op(encoder, OP_LOAD64, 8, work, &rm, 0);
        break;
    case OP_SELECT:
        encode_select(assembler, ins);
        return;
    case OP_JUMP_TABLE:
        encode_jump_table(assembler, ins);
        return;
    case OP_RETURN:
        encode_epilogue(assembler, piece);
        *encoder->at++ = 0xc3;
        return;
    default:
        encode_call(assembler, ins, piece);
        return;
    }
    store(assembler, d, work);
}

static void encode_instruction(Assembler *assembler, Ins *ins, Piece *piece) {
    const Register *d = home_of(assembler, ins->d), *a = home_of(assembler, ins->a);
    Operand rm = {0};
    Reg reg = 0;
    switch (op_info[ins->op].form) {
    case FORM_MOVE:
        encode_move(assembler, d, a);
        return;
    case FORM_ALU:
        encode_alu(assembler, ins);
        return;
    case FORM_UPDATE:
    case FORM_SHIFT:
        encode_binary(assembler, ins);
        return;
    case FORM_READ:
        encode_read(assembler, ins);
        return;
    case FORM_WRITE:
        rm = address(assembler, ins);
        encode_into_rm(assembler, ins, &rm, a);
        return;
    case FORM_SPECIAL:
        encode_special(assembler, ins, piece);
        return;
    case FORM_UNARY:
        rm = operand_register(begin_update(assembler, d, a, NULL));
        break;
    case FORM_EXPORT:
        reg = fetch(assembler, a, XMM15);
        rm = operand_register(begin_result(d));
        break;
    case FORM_COMPARE:
        rm = operand_b(assembler, ins);
        reg = fetch(assembler, a, XMM15);
        break;
    case FORM_OPERAND:
        rm = operand_b(assembler, ins);
        break;
    default:
        break;
    }
    encode_op(&assembler->encoder, ins->op, ins->size, reg, &rm, ins->imm);
    if (ins->d)
        store(assembler, d, rm.base);
}

/* Notes that the next bytes come from the same place as instruction `at`. */
static void note_place(Assembler *assembler, uint32_t at) {
    const SourcePlaces *known = &assembler->function->places;
    while (assembler->places_passed < known->count &&
           known->items[assembler->places_passed].from <= at)
        assembler->places_passed++;
    if (assembler->places_passed)
        *APPEND(assembler->places) =
            (SourcePlace){position(assembler), known->items[assembler->places_passed - 1].location};
}

void block_encode(Assembler *assembler, const Block *block, Piece *piece) {
    Encoder *encoder = &assembler->encoder;
    *piece = (Piece){.start = position(assembler),
                     .first_fixup = (uint32_t)encoder->fixups.count,
                     .first_place = (uint32_t)assembler->places.count,
                     .epilogue = NOWHERE};
    bool has_places = assembler->function->places.count > 0;
    for (uint32_t at = block->first; at < block->end; at++) {
        Ins *ins = &assembler->function->code.items[at];
        if (op_info[ins->op].form == FORM_NONE)
            continue;
        size_t used = position(assembler);
        if (used + ROOM > assembler->capacity) {
            encoder->start = mem_reserve(encoder->start, &assembler->capacity, used + ROOM, 1);
            encoder->at = encoder->start + used;
        }
        if (has_places)
            note_place(assembler, at);
        encode_instruction(assembler, ins, piece);
    }
    /* For its jump. The next block's own places start after its label. */
    if (has_places)
        note_place(assembler, block->end);
    piece->end_place = (uint32_t)assembler->places.count;
    piece->end = position(assembler);
    piece->end_fixup = (uint32_t)encoder->fixups.count;
}
