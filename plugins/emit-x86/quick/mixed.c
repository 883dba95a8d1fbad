/* The mixed back end: which code is worth the time that LLVM's takes.
 *
 * LLVM's back end is some twenty times slower than ours. It earns that where a function computes:
 * in loops, in long runs of arithmetic, in floating point. A function that mostly calls others
 * runs as fast from either. Every choice here is safe, and rests on the module alone. */
#include "flags.h"
#include "target.h"
#include "unit.h"

#include <string.h>

/* In instructions, each weighed by how often it is likely to run in one call. */
#define WORK_FOR_EACH_CALL 20
#define LITTLE_WORK 30
#define FLOAT_SHARE 0.1F

/* LLVM lets variables share their bytes, and spills less. A deep recursion through frames that are
 * much larger than its own might no longer fit the stack. */
#define SHAREABLE_BYTES 256
#define SPILLED_BYTES 512

/* A short recursive function is a loop, and gains from making no frame for its base case. */
#define SHORT_FUNCTION 600
#define TINY_FUNCTION 200

#define BASELINE_FEATURES "+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87"

bool mixed_suits_module(const MtlcHost *host, LLVMModuleRef ir) {
    return !host->option_bool(host, "assembly") &&
           !target_is_windows(host->setting(host, MTLC_SETTING_TARGET)) &&
           !host->setting(host, MTLC_SETTING_CPU) && !host->setting(host, MTLC_SETTING_FEATURES) &&
           !flags_value(host, "-falign-loops") && shim_debug_level(ir) == DEBUG_NONE;
}

static bool has_other_value(LLVMValueRef function, const char *name, const char *usual) {
    LLVMAttributeRef attribute = LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                                               name, (unsigned)strlen(name));
    unsigned length = 0;
    const char *value = attribute ? LLVMGetStringAttributeValue(attribute, &length) : NULL;
    return attribute && (length != strlen(usual) || memcmp(value, usual, length) != 0);
}

static bool asks_for_care(LLVMValueRef function) {
    return has_other_value(function, "target-features", BASELINE_FEATURES) ||
           has_other_value(function, "tune-cpu", "generic") || ir_has_attribute(function, "hot") ||
           ir_has_attribute(function, "optsize");
}

static bool calls_itself(LLVMValueRef function) {
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMIsAInstruction(LLVMGetUser(use));
        if (user && LLVMGetBasicBlockParent(LLVMGetInstructionParent(user)) == function)
            return true;
    }
    return false;
}

static bool computes(const Function *function) {
    float work = 0, calls = 0, floats = 0;
    for (size_t i = 0; i < function->blocks.count; i++) {
        const Block *block = &function->blocks.items[i];
        for (uint32_t at = block->first; at < block->end; at++) {
            Op op = function->code.items[at].op;
            /* An interpreter's computed gotos are fast only if each has a jump of its own. */
            if (op == OP_JUMP)
                return true;
            work += op > OP_MOVE ? block->frequency : 0;
            calls += op == OP_CALL || op == OP_TAIL_CALL ? block->frequency : 0;
            floats += op >= FIRST_FLOAT_OP ? block->frequency : 0;
        }
    }
    return (work > LITTLE_WORK && work > WORK_FOR_EACH_CALL * calls) || floats > FLOAT_SHARE * work;
}

/* Whether a short function can return before any call. LLVM makes no frame on such a path. */
static bool may_leave_early(const Function *function) {
    bool reached[TINY_FUNCTION] = {true};
    for (size_t i = 0; i < function->blocks.count; i++) {
        const Block *block = &function->blocks.items[i];
        bool goes_on = reached[i] && !block->cold;
        for (uint32_t at = block->first; goes_on && at < block->end; at++) {
            Op op = function->code.items[at].op;
            if (op == OP_RETURN || op == OP_TAIL_CALL)
                return true;
            goes_on = op != OP_CALL;
        }
        for (uint32_t edge = block->first_edge; goes_on && edge < block->end_edge; edge++)
            reached[function->edges.items[edge]] = true;
    }
    return false;
}

bool mixed_prefers_llvm(LLVMValueRef source, const Function *function) {
    const struct Frame *frame = &function->frame;
    size_t size = function->code.count;
    if (frame->missed_tail_call || frame->locals - frame->largest_local > SHAREABLE_BYTES ||
        frame->spills > SPILLED_BYTES)
        return true;
    if (size < TINY_FUNCTION && frame->calls && may_leave_early(function))
        return true;
    return (size < SHORT_FUNCTION && calls_itself(source)) || asks_for_care(source) ||
           computes(function);
}

bool mixed_is_worthwhile(const Unit *unit) {
    size_t size = 0, ours = 0;
    bool has_loops = false;
    for (size_t i = 0; i < unit->jobs.count; i++) {
        const Job *job = &unit->jobs.items[i];
        size += job->size;
        ours += !job->refusal.reason;
        has_loops |= job->has_loops;
    }
    if (ours == unit->jobs.count && !has_loops)
        return true;
    /* Any function of a small module may be the one that matters, and little time is at stake. */
    return ours &&
           (unit->is_part || size >= (size_t)unit->host->option_int(unit->host, "mix_from"));
}
