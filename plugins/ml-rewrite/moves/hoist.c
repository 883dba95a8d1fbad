/* Moves that decide where a constant or an address is computed.
 *
 * A displacement of 128 or more takes three bytes more than a smaller one, and a global's address,
 * a callee's or a long constant takes four wherever it is named. One copy in a register serves them
 * all. The copy is a `freeze`, which changes no value, but which the code generator does not look
 * through to put the constant back. */
#include "proposal.h"

#include <string.h>

#define SHORT_REACH 128
#define BYTES_SAVED_PER_USE 3
/* To compute the copy, and to save and restore its register. */
#define BYTES_TO_HOIST 9
#define MAX_WINDOWS 4
#define MAX_RECOMPUTED 3
#define MAX_OFFSET ((int64_t)1 << 30)

typedef struct {
    LLVMValueRef value;
    Spots spots;
} Group;

typedef struct {
    VEC(Group) all;
    Map numbers;
} Groups;

static void group_add(Groups *groups, LLVMValueRef value, Spot spot) {
    size_t number = map_get(&groups->numbers, value);
    if (number >= groups->all.count) {
        map_put(&groups->numbers, value, number = groups->all.count);
        VEC_PUSH(groups->all, (Group){.value = value});
    }
    VEC_PUSH(groups->all.items[number].spots, spot);
}

static void groups_destroy(Groups *groups) {
    for (size_t i = 0; i < groups->all.count; i++)
        free(groups->all.items[i].spots.items);
    free(groups->all.items);
    free(groups->numbers.slots);
}

static LLVMValueRef common_dominator(const Graph *graph, const Spots *spots) {
    LLVMValueRef place = NULL;
    for (size_t i = 0; i < spots->count; i++) {
        LLVMValueRef use = place_of_use(spots->items[i].user, spots->items[i].operand);
        place = place ? shim_common_dominator(graph->analysis, place, use) : use;
    }
    return place;
}

/* Whether a call comes between the first spot and the last, and how much of the function does. */
static unsigned reach_of(const Graph *graph, const Proposal *proposal) {
    enum { LONGEST_LOOK = 200 };
    size_t first = map_get(&graph->numbers, proposal->anchor), last = first;
    for (size_t i = 0; i < proposal->spots.count; i++) {
        size_t number = map_get(&graph->numbers, proposal->spots.items[i].user);
        last = number > last ? number : last;
    }
    bool has_call = last - first > LONGEST_LOOK;
    for (size_t i = first; i < last && !has_call; i++)
        has_call = ir_is_call(graph->nodes.items[i]) && !intrinsic_of(graph->nodes.items[i]);
    LLVMBasicBlockRef block = LLVMGetInstructionParent(proposal->anchor);
    unsigned extent = block == LLVMGetInstructionParent(graph->nodes.items[last]) ? 0
                      : 2 * (last - first) < graph->nodes.count                   ? 1
                                                                                  : 2;
    return 2 * extent + has_call;
}

static void add_hoist(Proposals *proposals, Proposal proposal, unsigned variant) {
    if (proposal.estimate <= 0) {
        free(proposal.spots.items);
        return;
    }
    proposal.anchor = common_dominator(proposals->graph, &proposal.spots);
    proposal.amount = (unsigned)proposal.spots.count;
    proposal.detail = 6 * variant + reach_of(proposals->graph, &proposal);
    proposals_add(proposals, proposal);
}

/* ---- Addresses ------------------------------------------------------------------------------ */

static bool is_near(int64_t offset) {
    return offset >= -SHORT_REACH && offset < SHORT_REACH;
}

static int compare_offsets(const void *a, const void *b) {
    int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

/* The new base that brings the most of the offsets near, which it then takes out of the list. */
static int64_t take_window(int64_t *offsets, size_t *count) {
    size_t best = 0, best_end = 0;
    for (size_t start = 0, end = 0; start < *count; start++) {
        while (end < *count && offsets[end] - offsets[start] < 2 * SHORT_REACH)
            end++;
        if (end - start > best_end - best)
            best = start, best_end = end;
    }
    int64_t low = offsets[best], high = offsets[best_end - 1];
    memmove(offsets + best, offsets + best_end, (*count - best_end) * sizeof(*offsets));
    *count -= best_end - best;
    return high - low < SHORT_REACH ? low : high - SHORT_REACH + 1;
}

/* Either the spots that gain, or with `whole` all of them, which frees the old base's register. */
static void propose_base(Proposals *proposals, const Group *group, Kind kind, int64_t base,
                         bool whole) {
    Proposal proposal = {kind, .value = group->value, .offset = base,
                         .estimate = whole ? 2 - BYTES_TO_HOIST / 2 : -BYTES_TO_HOIST};
    bool is_indirect = kind == KIND_GLOBAL && !shim_is_dso_local(group->value);
    for (size_t i = 0; i < group->spots.count; i++) {
        Spot spot = group->spots.items[i];
        int gain = is_near(spot.offset - base) - (kind == KIND_REBASE && is_near(spot.offset));
        proposal.estimate += whole || gain > 0 ? gain * BYTES_SAVED_PER_USE + 2 * is_indirect : 0;
        if (whole || gain > 0)
            VEC_PUSH(proposal.spots, spot);
    }
    bool is_all = proposal.spots.count == group->spots.count;
    add_hoist(proposals, proposal,
              whole + 2 * is_all + 4 * (is_indirect || LLVMIsAArgument(group->value)));
}

static void propose_bases(Proposals *proposals, const Group *group) {
    enum { LEAST_SPOTS = 3 };
    Kind kind = LLVMIsAGlobalVariable(group->value)     ? KIND_GLOBAL
                : opcode_of(group->value) == LLVMAlloca ? KIND_STACK
                                                        : KIND_REBASE;
    if (group->spots.count < LEAST_SPOTS)
        return;
    int64_t *offsets = mem_alloc(group->spots.count, sizeof(*offsets));
    size_t count = 0;
    for (size_t i = 0; i < group->spots.count; i++)
        if (kind != KIND_REBASE || !is_near(group->spots.items[i].offset))
            offsets[count++] = group->spots.items[i].offset;
    qsort(offsets, count, sizeof(*offsets), compare_offsets);
    for (unsigned window = 0; count >= 2 && window < MAX_WINDOWS; window++) {
        int64_t base = take_window(offsets, &count);
        propose_base(proposals, group, kind, base, false);
        if (kind == KIND_REBASE && window == 0)
            propose_base(proposals, group, kind, base, true);
    }
    free(offsets);
}

static bool has_parameter_attribute(LLVMValueRef call, unsigned operand, const char *name) {
    unsigned kind = ir_attribute_kind(name);
    return LLVMGetCallSiteEnumAttribute(call, operand + 1, kind);
}

/* Whether the operand may be any value of its type. Intrinsics often ask for a particular one. */
static bool is_free_operand(LLVMValueRef user, unsigned operand) {
    switch (opcode_of(user)) {
    case LLVMCall:
    case LLVMInvoke:
        if (LLVMGetIntrinsicID(LLVMGetCalledValue(user)))
            return operand < 2 && intrinsic_is(user, "llvm.mem");
        return operand < LLVMGetNumArgOperands(user) &&
               !has_parameter_attribute(user, operand, "inalloca") &&
               !has_parameter_attribute(user, operand, "preallocated");
    case LLVMGetElementPtr:
        return operand == 0;
    case LLVMLoad:
    case LLVMStore:
    case LLVMPHI:
    case LLVMSelect:
    case LLVMICmp:
    case LLVMRet:
    case LLVMAdd:
    case LLVMSub:
    case LLVMAnd:
    case LLVMOr:
    case LLVMXor:
    case LLVMMul:
        return true;
    default:
        return false;
    }
}

static bool is_plain_pointer(LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind && !LLVMGetPointerAddressSpace(type);
}

static void note_address(Groups *groups, LLVMModuleRef module, Spot spot) {
    LLVMValueRef base =
        shim_strip_offsets(LLVMGetOperand(spot.user, spot.operand), module, &spot.offset);
    bool is_usable = LLVMIsAGlobalVariable(base)
                         ? !LLVMIsThreadLocal(base)
                         : !LLVMIsConstant(base) && !LLVMIsATerminatorInst(base);
    if (is_usable && spot.offset > -MAX_OFFSET && spot.offset < MAX_OFFSET &&
        !shim_is_swift_error(base))
        group_add(groups, base, spot);
}

static LLVMValueRef build_offset(const Edit *edit, LLVMValueRef base, int64_t offset) {
    LLVMContextRef context = LLVMGetValueContext(base);
    LLVMValueRef bytes = LLVMConstInt(LLVMInt64TypeInContext(context), (uint64_t)offset, true);
    return offset
               ? LLVMBuildGEP2(edit->builder, LLVMInt8TypeInContext(context), base, &bytes, 1, "")
               : base;
}

void apply_address(Edit *edit, const Proposal *proposal) {
    edit_position(edit, edit_copy(edit, proposal->anchor));
    LLVMValueRef base = LLVMBuildFreeze(
        edit->builder, build_offset(edit, edit_current(edit, proposal->value), proposal->offset),
        "");
    for (size_t i = 0; i < proposal->spots.count; i++) {
        Spot spot = proposal->spots.items[i];
        LLVMValueRef user = edit_copy(edit, spot.user);
        edit_position(edit, place_of_use(user, spot.operand));
        edit_set_operand(edit, user, spot.operand,
                         build_offset(edit, base, spot.offset - proposal->offset));
    }
}

/* An address that is kept for a later block holds a register all the way there. */
static void propose_recompute(Proposals *proposals, LLVMValueRef address, LLVMValueRef base,
                              int64_t offset) {
    if ((!LLVMIsAArgument(base) && opcode_of(base) != LLVMAlloca) ||
        LLVMGetOperand(address, 0) != base)
        return;
    Proposal proposal = {KIND_RECOMPUTE, address,
                         .value = base,  .offset = offset,
                         .estimate = 2,  .detail = 2 * is_near(offset) + !LLVMIsAArgument(base)};
    FOR_EACH_USE (use, address) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMGetInstructionParent(user) == LLVMGetInstructionParent(address) ||
            !ir_is_call(user))
            continue;
        for (unsigned i = 0; i < LLVMGetNumArgOperands(user); i++)
            if (LLVMGetOperandUse(user, i) == use && is_free_operand(user, i))
                VEC_PUSH(proposal.spots, (Spot){user, i, .offset = offset});
    }
    proposal.amount = (unsigned)proposal.spots.count;
    if (proposal.amount && proposal.amount <= MAX_RECOMPUTED)
        proposals_add(proposals, proposal);
    else
        free(proposal.spots.items);
}

void apply_recompute(Edit *edit, const Proposal *proposal) {
    for (size_t i = 0; i < proposal->spots.count; i++) {
        Spot spot = proposal->spots.items[i];
        LLVMValueRef user = edit_copy(edit, spot.user);
        edit_position(edit, user);
        edit_set_operand(edit, user, spot.operand,
                         build_offset(edit, edit_current(edit, proposal->value), spot.offset));
    }
}

/* ---- Constants and callees ------------------------------------------------------------------ */

static bool is_long_constant(LLVMValueRef value) {
    return LLVMIsAConstantInt(value) && !value_lanes(value) && value_width(value) >= 32 &&
           value_width(value) <= 64 && !is_near(LLVMConstIntGetSExtValue(value));
}

/* A function elsewhere would need a table entry for its address, and lose lazy binding. */
static bool may_call_indirectly(LLVMValueRef call) {
    static const char *const special[] = {"returns_twice", "nocf_check", "convergent"};
    static const char *const special_by_name[] = {"dontcall-error", "dontcall-warn",
                                                  "no_callee_saved_registers",
                                                  "no_caller_saved_registers"};
    LLVMValueRef callee = LLVMGetCalledValue(call);
    if (!LLVMIsAFunction(callee) || LLVMGetIntrinsicID(callee) || !shim_is_dso_local(callee) ||
        LLVMIsDeclaration(callee) || LLVMGetNumOperandBundles(call) ||
        LLVMGetCalledFunctionType(call) != LLVMGlobalGetValueType(callee))
        return false;
    for (size_t i = 0; i < COUNT_OF(special); i++)
        if (ir_has_attribute(callee, special[i]))
            return false;
    for (size_t i = 0; i < COUNT_OF(special_by_name); i++)
        if (LLVMGetStringAttributeAtIndex(callee, LLVMAttributeFunctionIndex, special_by_name[i],
                                          (unsigned)strlen(special_by_name[i])))
            return false;
    return true;
}

/* Where indirect calls are checked, their targets need marks and grow. */
static bool checks_indirect_calls(LLVMModuleRef module) {
    static const char *const flags[] = {"cf-protection-branch", "branch-target-enforcement", "kcfi",
                                        "cfguard"};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (LLVMGetModuleFlag(module, flags[i], strlen(flags[i])))
            return true;
    return false;
}

static void propose_shared(Proposals *proposals, Group *group) {
    bool is_callee = LLVMIsAFunction(group->value);
    int64_t number = is_callee ? 0 : LLVMConstIntGetSExtValue(group->value);
    bool is_huge = number != (int32_t)number;
    int estimate = (int)group->spots.count * (is_huge ? 8 : BYTES_SAVED_PER_USE) -
                   (is_huge     ? 14
                    : is_callee ? BYTES_TO_HOIST + 2
                                : BYTES_TO_HOIST - 2);
    add_hoist(proposals,
              (Proposal){is_callee ? KIND_CALLEE : KIND_CONSTANT, .spots = group->spots,
                         .value = group->value, .estimate = estimate},
              is_huge + 2 * (opcode_of(group->spots.items[0].user) == LLVMStore) +
                  4 * (opcode_of(group->spots.items[0].user) == LLVMPHI));
    group->spots = (Spots){0};
}

void apply_shared(Edit *edit, const Proposal *proposal) {
    edit_position(edit, edit_copy(edit, proposal->anchor));
    LLVMValueRef shared = LLVMBuildFreeze(edit->builder, edit_copy(edit, proposal->value), "");
    for (size_t i = 0; i < proposal->spots.count; i++) {
        LLVMValueRef user = edit_copy(edit, proposal->spots.items[i].user);
        if (proposal->kind == KIND_CALLEE)
            shim_adopt_callee_attributes(user);
        edit_set_operand(edit, user, proposal->spots.items[i].operand, shared);
    }
}

void propose_hoists(Proposals *proposals) {
    const Graph *graph = proposals->graph;
    LLVMModuleRef module = LLVMGetGlobalParent(graph->function);
    /* Without a layout, the offsets of fields are not settled yet. */
    bool has_layout = *LLVMGetDataLayoutStr(module),
         shares_callees = !checks_indirect_calls(module);
    Groups addresses = {0}, shared = {0};
    for (size_t i = 0; i < graph->nodes.count; i++) {
        LLVMValueRef user = graph->nodes.items[i], base = user;
        unsigned count = (unsigned)LLVMGetNumOperands(user);
        int64_t offset = 0;
        if (has_layout && is_plain_pointer(user))
            base = shim_strip_offsets(user, module, &offset);
        if (base != user) {
            propose_recompute(proposals, user, base, offset);
            continue;
        }
        if (shares_callees && ir_is_call(user) && may_call_indirectly(user))
            group_add(&shared, LLVMGetCalledValue(user), (Spot){user, .operand = count - 1});
        for (unsigned j = 0; j < count; j++) {
            LLVMValueRef operand = LLVMGetOperand(user, j);
            if (has_layout && is_plain_pointer(operand) && is_free_operand(user, j))
                note_address(&addresses, module, (Spot){user, .operand = j});
            else if (is_long_constant(operand) && is_free_operand(user, j))
                group_add(&shared, operand, (Spot){user, .operand = j});
        }
    }
    for (size_t i = 0; i < addresses.all.count; i++)
        propose_bases(proposals, &addresses.all.items[i]);
    for (size_t i = 0; i < shared.all.count; i++)
        propose_shared(proposals, &shared.all.items[i]);
    groups_destroy(&addresses);
    groups_destroy(&shared);
}
