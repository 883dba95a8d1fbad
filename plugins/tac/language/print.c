/* Programs as text, in the form that read.c takes back. */
#include "program.h"

#include <string.h>

static void add(Buffer *text, const char *words) {
    buffer_add(text, words, strlen(words));
}

static void add_operand(Buffer *text, const MtlcTac *tac, Operand operand) {
    if (operand.is_variable)
        add(text, tac->names[operand.value]);
    else
        buffer_printf(text, "%d", operand.value);
}

void tac_print_statement(Buffer *text, const MtlcTac *tac, const Statement *statement) {
    /* N stands for the name, L and R for the operands, and O for the operator. */
    static const char *const shapes[MTLC_TAC_OP_COUNT] = {[MTLC_TAC_LABEL] = "N:",
                                                          [MTLC_TAC_GOTO] = "goto N",
                                                          [MTLC_TAC_IF] = "if L goto N",
                                                          [MTLC_TAC_RETURN] = "return L",
                                                          [MTLC_TAC_COPY] = "N = L"};
    for (const char *at = shapes[statement->op] ? shapes[statement->op] : "N = L O R"; *at; at++) {
        if (*at == 'N')
            add(text, tac->names[statement->name]);
        else if (*at == 'L' || *at == 'R')
            add_operand(text, tac, statement->operands[*at == 'R']);
        else if (*at == 'O')
            add(text, op_symbol(statement->op));
        else
            buffer_add(text, at, 1);
    }
}

void tac_print(Buffer *text, const MtlcTac *tac, bool numbered) {
    for (uint32_t i = 0; i < tac->count; i++) {
        tac_print_statement(text, tac, &tac->statements[i]);
        if (numbered)
            buffer_printf(text, " #%u", tac->statements[i].line);
        add(text, "\n");
    }
}

void tac_print_counts(Buffer *text, const MtlcTac *tac) {
    uint32_t labels = 0, jumps = 0, assignments = 0, variables = 0;
    bool *seen = mem_alloc(tac->name_count, sizeof(*seen));
    for (uint32_t i = 0; i < tac->count; i++) {
        const Statement *statement = &tac->statements[i];
        labels += statement->op == MTLC_TAC_LABEL;
        jumps += op_jumps(statement->op);
        assignments += op_assigns(statement->op);
        const uint32_t named[] = {op_assigns(statement->op) ? statement->name : NONE,
                                  statement_reads(statement, 0), statement_reads(statement, 1)};
        for (size_t j = 0; j < COUNT_OF(named); j++) {
            if (named[j] != NONE && !seen[named[j]]) {
                seen[named[j]] = true;
                variables++;
            }
        }
    }
    buffer_printf(text,
                  "{\"instructions\":%u,\"assignments\":%u,\"jumps\":%u,\"labels\":%u,"
                  "\"variables\":%u}",
                  tac->count - labels, assignments, jumps, labels, variables);
    free(seen);
}

MtlcStatus tac_emit_text(const MtlcHost *host, Buffer *text, const char *extension) {
    host->set_property(host, MTLC_PROPERTY_EXTENSION, extension);
    host->emit_saved(host, NULL, (MtlcBytes){buffer_text(text), text->size});
    free(text->data);
    return MTLC_OK;
}
