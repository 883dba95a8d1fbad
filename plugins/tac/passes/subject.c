#include "passes.h"

const Flow *subject_flow(Subject *subject) {
    if (!subject->flow.tac)
        flow_build(&subject->flow, subject->tac);
    return &subject->flow;
}

Ssa *subject_ssa(Subject *subject) {
    if (!subject->ssa.flow)
        ssa_build(&subject->ssa, subject_flow(subject));
    return &subject->ssa;
}

void subject_drop_analyses(Subject *subject) {
    ssa_destroy(&subject->ssa);
    flow_destroy(&subject->flow);
}

bool subject_remove(Subject *subject, bool *doomed) {
    bool changed = tac_remove(subject->tac, doomed);
    if (changed)
        subject_drop_analyses(subject);
    return changed;
}
