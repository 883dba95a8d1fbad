#include "program.h"

#include <string.h>

const char *op_symbol(MtlcTacOp op) {
#define ROW(name, symbol, result) [MTLC_TAC_##name] = (symbol),
    static const char *const symbols[MTLC_TAC_OP_COUNT] = {BINARY_OPERATIONS(ROW)};
#undef ROW
    return symbols[op];
}

bool op_evaluate(MtlcTacOp op, int64_t a, int64_t b, int32_t *result) {
    if (op == MTLC_TAC_DIVIDE && b == 0)
        return false;
    switch (op) {
#define CASE(name, symbol, value)                                                                  \
    case MTLC_TAC_##name:                                                                          \
        *result = (int32_t)(value);                                                                \
        break;
        BINARY_OPERATIONS(CASE)
#undef CASE
    default:
        *result = (int32_t)a;
    }
    return true;
}

size_t name_length(const char *text) {
    size_t length = 0;
    for (;; length++) {
        char c = text[length];
        if (!((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
              (length && c >= '0' && c <= '9')))
            return length;
    }
}

uint32_t *tac_find_labels(const MtlcTac *tac) {
    uint32_t *labels = mem_alloc(tac->name_count, sizeof(*labels));
    memset(labels, 0xff, tac->name_count * sizeof(*labels));
    for (uint32_t i = tac->count; i-- > 0;)
        if (tac->statements[i].op == MTLC_TAC_LABEL)
            labels[tac->statements[i].name] = i;
    return labels;
}

static bool is_in_range(const MtlcTac *tac, const Statement *statement) {
    if ((unsigned)statement->op >= MTLC_TAC_OP_COUNT)
        return false;
    for (unsigned side = 0; side < op_operand_count(statement->op); side++)
        if (statement->operands[side].is_variable &&
            (uint32_t)statement->operands[side].value >= tac->name_count)
            return false;
    return statement->op == MTLC_TAC_RETURN || statement->name < tac->name_count;
}

uint32_t tac_find_fault(const MtlcTac *tac, Buffer *why) {
    for (uint32_t i = 0; i < tac->count; i++) {
        if (!is_in_range(tac, &tac->statements[i])) {
            buffer_printf(why, "an operation or a name is out of range");
            return i;
        }
    }
    uint32_t *labels = tac_find_labels(tac), fault = NONE;
    for (uint32_t i = 0; i < tac->count && fault == NONE; i++) {
        const Statement *statement = &tac->statements[i];
        if (statement->op == MTLC_TAC_LABEL && labels[statement->name] != i)
            buffer_printf(why, "the label '%.80s' is already defined, on line %u",
                          tac->names[statement->name],
                          tac->statements[labels[statement->name]].line);
        else if (op_jumps(statement->op) && labels[statement->name] == NONE)
            buffer_printf(why, "there is no label '%.80s'", tac->names[statement->name]);
        else
            continue;
        fault = i;
    }
    free(labels);
    return fault;
}

bool tac_remove(MtlcTac *tac, bool *doomed) {
    uint32_t before = tac->count;
    tac->count = 0;
    for (uint32_t i = 0; i < before; i++)
        if (!doomed[i])
            tac->statements[tac->count++] = tac->statements[i];
    free(doomed);
    return tac->count < before;
}

void tac_destroy(MtlcTac *tac) {
    for (uint32_t i = 0; i < tac->name_count; i++)
        free(tac->names[i]);
    free(tac->names);
    free(tac->statements);
    free(tac);
}
