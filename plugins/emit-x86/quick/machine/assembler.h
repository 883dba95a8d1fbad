/* What the assembler's files share. Blocks are first encoded one by one, without their jumps, and
 * then laid out. */
#ifndef MTLC_QUICK_ASSEMBLER_H
#define MTLC_QUICK_ASSEMBLER_H

#include "encode.h"

#define NOWHERE UINT32_MAX

/* A block's bytes. Offsets count from the start of all blocks' bytes, but for `offset`. */
typedef struct {
    uint32_t start, end;
    uint32_t first_fixup, end_fixup, first_place, end_place;
    uint32_t epilogue;             /* where it begins, or NOWHERE */
    uint32_t call_start, call_end; /* of the call that unwinds, if `call_end` is not 0 */

    uint32_t forward;      /* the block that stands for it: another, if this one only jumps */
    uint32_t branch, jump; /* targets, or NOWHERE */
    uint8_t condition;
    bool short_branch, short_jump;
    uint32_t loop_size; /* if a short innermost loop starts here */
    uint32_t offset;    /* in the function */
} Piece;

/* A prologue or an epilogue, and the rules that describe it to an unwinder. */
typedef struct {
    uint8_t code[48], rules[96];
    uint8_t code_size, rules_size;
    uint8_t described; /* how far into the code the rules advance */
} FrameCode;

struct Assembler {
    Function *function;
    Encoder encoder;
    size_t capacity;
    VEC(Piece) pieces;
    Numbers order;
    Buffer call_sites;
    SourcePlaces places;
    size_t places_passed; /* of the function's */

    FrameCode prologue, epilogue;
    Reg frame_base;
    int32_t kept_at, spills_at, locals_at, incoming_at; /* from the base */
};

void frame_plan(Assembler *assembler);
void block_encode(Assembler *assembler, const Block *block, Piece *piece);
/* These add to the output, once the pieces have their offsets. */
void unwind_write_rules(const Assembler *assembler, Output *output, Assembled *result);
void unwind_write_exceptions(Assembler *assembler, Output *output, Assembled *result);

Span output_add(Output *output, const void *bytes, size_t size);

#endif
