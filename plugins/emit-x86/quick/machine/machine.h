/* A function as machine instructions on virtual registers, and the steps that turn it into bytes.
 *
 * Instructions have three addresses. After allocation each register has one home for its whole
 * life, and the assembler brings operands that are not in registers through the scratch registers.
 * What it adds never changes the flags, except in a MOVE, so no MOVE may stand between an
 * instruction that sets flags and one that reads them.
 *
 * Physical registers appear where x86 or the ABI fixes them, and never live across blocks. */
#ifndef MTLC_QUICK_MACHINE_H
#define MTLC_QUICK_MACHINE_H

#include "base.h"
#include "ops.h"

/* Like VEC_PUSH, but gives the new item's address, and is inline for the innermost loops. */
#define APPEND(vec)                                                                                \
    ((vec).count == (vec).capacity ? RESERVE(vec, (vec).count + 1) : (void)0,                      \
     &(vec).items[(vec).count++])
#define RESERVE(vec, needed)                                                                       \
    ((needed) < (vec).capacity                                                                     \
         ? (void)0                                                                                 \
         : (void)((vec).items = mem_reserve((void *)(vec).items, &(vec).capacity, needed,          \
                                            sizeof(*(vec).items))))
/* Makes the array `length` zeroed items. */
#define RESET(vec, length)                                                                         \
    ((vec).count = (length), RESERVE(vec, (vec).count),                                            \
     (void)__builtin_memset((void *)(vec).items, 0, (vec).count * sizeof(*(vec).items)))

/* For functions that take or give a struct of small fields. Through memory, each call would stall
 * on loading whole what was just stored in pieces. */
#define HOT_INLINE static inline __attribute__((always_inline))

typedef VEC(uint32_t) Numbers;

/* An index into a function's registers. 0 is none. A physical one's low bits are its encoding. */
typedef uint32_t Reg;

enum {
    RAX = 32,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15,
    XMM0,
    XMM1,
    XMM14 = XMM0 + 14,
    XMM15,
    FIRST_VIRTUAL,
};

#define BIT(reg) (1U << ((reg) & 31))
#define XMM_MASK 0xffff0000U
#define SCRATCH_MASK (BIT(R10) | BIT(R11) | BIT(XMM14) | BIT(XMM15))
#define CALLEE_SAVED (BIT(RBX) | BIT(RBP) | BIT(R12) | BIT(R13) | BIT(R14) | BIT(R15))

/* What a register stands for. All but the first three are constants, which need no register. */
typedef enum {
    HOME_VIRTUAL,  /* not yet allocated */
    HOME_REGISTER, /* `reg` */
    HOME_SPILL,    /* the spill slot at `value` */
    HOME_NUMBER,   /* the number `value` */
    HOME_POOL,     /* the 16 bytes at `value` in the function's constants, or zeros if it is -1 */
    HOME_LOCAL,    /* the address `value` bytes into the local variables */
    HOME_INCOMING, /* the address `value` bytes into the arguments on the stack */
    HOME_DYNAMIC,  /* the address of the latest dynamic allocation */
    HOME_SYMBOL,   /* the address `value` bytes past `symbol` */
    HOME_GOT,      /* the address of `symbol`, from the global offset table */
    HOME_LABEL,    /* the address of label `value` */
    HOME_TLS_GOT,  /* the offset of `symbol` from the thread pointer, from that table */
    HOME_TLS,      /* the same offset, fixed by the linker */
    HOME_LIBRARY,  /* the function `name`, which can only be called */
} Home;

typedef struct {
    uint8_t home;
    bool xmm;
    uint8_t bits; /* all bits from this one up are known to be zero */
    uint8_t reg;
    uint32_t uses;
    uint32_t def;         /* its only definition, or 0 if it has none or several */
    uint32_t open_ranges; /* how many of its ranges have no definition in their block */
    union {
        uint32_t symbol;
        uint32_t ranges; /* of a virtual register: where it is live */
    };
    Reg hint, other_hint; /* it saves a move to share a home with these */
    union {
        int64_t value;
        const char *name;
        struct {
            float weight;  /* how often it is read or written */
            Reg merged_to; /* the register that it was coalesced with */
        };
    };
} Register;

typedef struct {
    uint8_t op;
    uint8_t size; /* of the operand B, in bytes */
    uint8_t imm;  /* a condition, or the byte of an IMMEDIATE operation */
    uint8_t scale : 2;
    bool memory : 1;     /* B is at b + (index << scale) + disp */
    bool sets_flags : 1; /* a later instruction or the block's branch reads them */
    bool keep : 1;       /* volatile or atomic: it stays, and stays in place */
    bool reversed : 1;
    bool unwinds : 1; /* the call whose landing pad is the block's second successor */
    Reg d, a, b;
    union {
        Reg index;
        uint32_t saved; /* of a call, after allocation: the registers to keep across it */
    };
    union {
        int32_t disp;
        uint32_t passed; /* of a call or return: the registers that it reads */
    };
} Ins;

typedef enum {
    EXIT_OWN,    /* the last instruction leaves the block */
    EXIT_JUMP,   /* to the first successor */
    EXIT_BRANCH, /* to the first successor if the condition holds, else to the second */
} Exit;

/* Every block begins with a LABEL. */
typedef struct {
    uint32_t first, end;           /* instructions */
    uint32_t first_edge, end_edge; /* successors */
    float frequency;
    uint8_t exit, condition;
    bool cold, loop_head;
    uint32_t action; /* of a landing pad, as the call site table has it */
} Block;

typedef struct {
    uint32_t offset, count; /* in the constants; the entries are labels until the layout */
} JumpTable;

/* From an instruction or an offset on, the code comes from this place in the source. */
typedef struct {
    uint32_t from;
    void *location;
} SourcePlace;

typedef VEC(SourcePlace) SourcePlaces;

typedef struct {
    VEC(Ins) code;
    VEC(Register) regs;
    VEC(Block) blocks;
    Numbers edges;  /* labels during lowering, then blocks */
    Numbers labels; /* to blocks */
    Buffer constants;
    VEC(JumpTable) tables;
    SourcePlaces places;

    /* The exception tables, but for the call sites. A type is a symbol, or 0 for any. */
    Buffer actions, filters;
    Numbers types;

    bool has_loops;
    struct Frame {
        uint32_t locals, largest_local, outgoing, spills; /* sizes */
        uint32_t used, kept; /* masks: all registers, and those kept across calls */
        bool pointer, dynamic, calls, returns_twice, catches, missed_tail_call;
    } frame;
} Function;

/* ---- Allocation ----------------------------------------------------------------------------- */

/* Position i is the moment after instruction i. A range includes both its ends, and a register's
 * ranges are a list in ascending order. */
typedef struct {
    uint32_t from, to, next;
    uint32_t block : 31;
    uint32_t live_in : 1;
} Range;

typedef struct {
    uint32_t at;
    double cost; /* the frequencies of this call and all later ones */
} CallSite;

typedef struct {
    Reg to, from;
    float frequency;
    float cost; /* more, if the copy is all that keeps its block from being skipped */
} Copy;

/* When each of 32 homes is in use, as masks. */
typedef struct {
    Numbers at;                    /* by position */
    Numbers somewhere, throughout; /* by span of positions */
} Timeline;

/* Working memory, kept from one function to the next. Start it at {0}. */
typedef struct {
    VEC(Range) ranges;
    Timeline busy;  /* the physical registers */
    Timeline slots; /* the spill slots that values share */
    uint32_t slot_count, slot_offsets[32];
    Numbers calls_from;  /* by position: how many calls are there or later */
    VEC(CallSite) calls; /* the last first, after one of cost 0 */
    VEC(Copy) copies;
    Numbers first_predecessor, predecessors, stack, last_range;
    VEC(uint64_t) touched;
    Numbers order, priorities;
    int64_t effort; /* what may still be spent on steps that are not linear */
} Allocator;

/* Drops dead instructions, folds loads into their users, and finds the live ranges. */
void liveness_compute(Allocator *allocator, Function *function);
void registers_allocate(Allocator *allocator, Function *function);
void register_spill(Function *function, Register *reg);
void allocator_destroy(Allocator *allocator);

/* ---- Assembly ------------------------------------------------------------------------------- */

enum {
    SYMBOL_NAMED = 0,              /* a fixup's `name` says which */
    SYMBOL_CONSTANTS = UINT32_MAX, /* the function's own */
    SYMBOL_LABEL = UINT32_MAX - 1, /* `label`; never outlives the layout */
};

#define LABEL_OF_FUNCTION UINT32_MAX

typedef struct {
    uint32_t offset, symbol;
    uint32_t type; /* of ELF relocation */
    int32_t addend;
    union {
        const char *name;
        uint32_t label;
    };
} Fixup;

typedef VEC(Fixup) Fixups;

/* Finished functions, one after another. Start it at {0}. */
typedef struct {
    VEC(uint8_t) bytes;
    Fixups fixups;
    Numbers numbers;
    SourcePlaces places;
} Output;

typedef struct {
    size_t start;
    uint32_t count;
} Span;

/* One function in an Output. */
typedef struct {
    Span code, constants, frame_rules, exceptions; /* bytes */
    Span fixups, places;
    Span types;         /* numbers: the symbols for the type table, in the table's order */
    uint32_t types_at;  /* where that table is in `exceptions` */
    uint32_t alignment; /* that its loops count on */
} Assembled;

typedef struct Assembler Assembler;

Assembler *assembler_create(void);
void assembler_destroy(Assembler *assembler);
Assembled function_assemble(Assembler *assembler, Function *function, Output *output);
/* The offset of a label in the function that was assembled last. */
uint32_t assembler_label_offset(const Assembler *assembler, uint32_t label);

#endif
