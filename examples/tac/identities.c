/* A stage for three-address code: x + 0, x - 0, x * 1 and x / 1 become x.
 *
 *     cc -shared -fPIC identities.c -o identities.so $(pkg-config --cflags mtlc)
 *     mtlc-run pipeline.yaml sum.ir */
#include <mtlc/stage.h>
#include <mtlc/tac.h>

/* Not x * 0: it must still trap if x is undefined. */
static const struct {
    MtlcTacOp op;
    int32_t right;
} identities[] = {
    {MTLC_TAC_ADD, 0}, {MTLC_TAC_SUBTRACT, 0}, {MTLC_TAC_MULTIPLY, 1}, {MTLC_TAC_DIVIDE, 1}};

static MtlcStatus identities_run(const MtlcHost *host, MtlcModule *module) {
    MtlcTac *tac = host->module_data(module);
    for (uint32_t i = 0; i < tac->count; i++) {
        MtlcTacStatement *statement = &tac->statements[i];
        const MtlcTacOperand *right = &statement->operands[1];
        for (size_t j = 0; j < sizeof(identities) / sizeof(*identities); j++)
            if (statement->op == identities[j].op && !right->is_variable &&
                right->value == identities[j].right)
                statement->op = MTLC_TAC_COPY;
    }
    return MTLC_OK;
}

MTLC_EXPORT const MtlcStage mtlc_stage_entry = {
    .abi_major = MTLC_ABI_MAJOR,
    .size = sizeof(MtlcStage),
    .name = "identities",
    .summary = "Turns operations that change nothing into copies",
    .form_in = "tac",
    .form_out = "tac",
    .pure = true,
    .run = identities_run,
};
