/* tac-run: the interpreter.
 *
 * The program is first turned into code without labels, in which every operand is the index of a
 * slot. A literal has a slot of its own, so one step never asks what kind its operands are. */
#include "program.h"

#include <inttypes.h>

/* No 32-bit value. */
#define UNSET INT64_MIN
/* An operation of the code alone, after its last statement. */
#define FALL_OFF MTLC_TAC_LABEL

typedef struct {
    MtlcTacOp op;
    uint32_t target; /* the slot to assign, or the instruction to jump to */
    uint32_t operands[2];
} Instruction;

typedef struct {
    VEC(Instruction) code;
    VEC(const Statement *) sources; /* by instruction */
    VEC(int64_t) slots;             /* the variables, a zero for absent operands, the literals */
} Machine;

static void translate(Machine *machine, const MtlcTac *tac) {
    uint32_t *places = mem_alloc(tac->name_count, sizeof(*places));
    for (uint32_t i = 0; i <= tac->name_count; i++)
        VEC_PUSH(machine->slots, i < tac->name_count ? UNSET : 0);
    for (uint32_t i = 0; i < tac->count; i++) {
        const Statement *statement = &tac->statements[i];
        if (statement->op == MTLC_TAC_LABEL) {
            places[statement->name] = (uint32_t)machine->code.count;
            continue;
        }
        Instruction instruction = {
            statement->op, statement->name, {tac->name_count, tac->name_count}};
        for (unsigned side = 0; side < op_operand_count(statement->op); side++) {
            Operand operand = statement->operands[side];
            if (!operand.is_variable)
                VEC_PUSH(machine->slots, operand.value);
            instruction.operands[side] =
                operand.is_variable ? (uint32_t)operand.value : (uint32_t)machine->slots.count - 1;
        }
        VEC_PUSH(machine->code, instruction);
        VEC_PUSH(machine->sources, statement);
    }
    VEC_PUSH(machine->code, (Instruction){FALL_OFF, 0, {tac->name_count, tac->name_count}});
    for (size_t i = 0; i < machine->code.count; i++)
        if (op_jumps(machine->code.items[i].op))
            machine->code.items[i].target = places[machine->code.items[i].target];
    free(places);
}

/* Runs until an instruction would stop the program, or `*left` steps are done. Returns the
 * instruction that it did not carry out. */
static const Instruction *execute(const Instruction *code, int64_t *slots, int64_t *left) {
    const Instruction *at = code;
    int64_t steps = *left;
    for (; steps > 0; steps--) {
        const int64_t a = slots[at->operands[0]], b = slots[at->operands[1]];
        if (a == UNSET || b == UNSET)
            break;
        switch (at->op) {
#define CASE(name, symbol, result)                                                                 \
    case MTLC_TAC_##name:                                                                          \
        if (MTLC_TAC_##name == MTLC_TAC_DIVIDE && b == 0)                                          \
            break;                                                                                 \
        slots[at++->target] = (int32_t)(result);                                                   \
        continue;
            BINARY_OPERATIONS(CASE)
#undef CASE
        case MTLC_TAC_COPY:
            slots[at++->target] = a;
            continue;
        case MTLC_TAC_IF:
            if (!a) {
                at++;
                continue;
            }
            __attribute__((fallthrough));
        case MTLC_TAC_GOTO:
            at = code + at->target;
            continue;
        default:
            break;
        }
        break;
    }
    *left = steps;
    return at;
}

/* A return and a trap each count as a step. Falling off the end is none. */
static void describe(Buffer *text, const Machine *machine, const MtlcTac *tac,
                     const Instruction *at, int64_t steps, bool has_steps_left) {
    const int64_t *slots = machine->slots.items;
    uint32_t unset = at->operands[slots[at->operands[0]] != UNSET];
    bool is_stuck = at->op == FALL_OFF || !has_steps_left;
    bool returns = !is_stuck && at->op == MTLC_TAC_RETURN && slots[unset] != UNSET;
    const char *status = at->op == FALL_OFF ? "fell_off"
                         : is_stuck         ? "limit"
                         : returns          ? "return"
                                            : "trap";
    buffer_printf(text, "{\"status\":\"%s\",\"value\":%" PRId64 ",\"steps\":%" PRId64, status,
                  returns ? slots[at->operands[0]] : 0, steps + !is_stuck);
    if (!is_stuck && !returns) {
        buffer_printf(text, ",\"reason\":\"%s\",\"line\":%u",
                      slots[unset] == UNSET ? TRAP_UNDEFINED : TRAP_DIVISION,
                      machine->sources.items[at - machine->code.items]->line);
        if (slots[unset] == UNSET)
            buffer_printf(text, ",\"variable\":\"%s\"", tac->names[unset]);
    }
    buffer_printf(text, "}\n");
}

static MtlcStatus tac_run_run(const MtlcHost *host, MtlcModule *module) {
    const MtlcTac *tac = host->module_data(module);
    Machine machine = {0};
    translate(&machine, tac);
    int64_t limit = host->option_int(host, "limit"), left = limit;
    const Instruction *at = execute(machine.code.items, machine.slots.items, &left);
    Buffer text = {0};
    describe(&text, &machine, tac, at, limit - left, left > 0);
    free(machine.code.items);
    free(machine.sources.items);
    free(machine.slots.items);
    return tac_emit_text(host, &text, ".json");
}

static const MtlcOption options[] = {
    {.name = "limit",
     .type = MTLC_OPTION_INT,
     .fallback = "100000",
     .max = INT64_MAX,
     .help = "Stop after this many instructions."},
    {0},
};

const MtlcStage mtlc_stage_entry = {
    TAC_PLUGIN(MtlcStage),
    .name = "tac-run",
    .summary = "Interprets three-address code, and gives its status, value and steps in JSON",
    .form_in = "tac",
    .form_out = "text",
    .options = options,
    .pure = true,
    .run = tac_run_run,
};
