/* Describes instructions and proposals to the network. */
#include "features.h"

#include <assert.h>

/* Gives each feature a run of rows of its own. */
typedef struct {
    uint16_t *rows;
    unsigned next_row;
} Writer;

static void put(Writer *writer, unsigned choices, size_t value) {
    *writer->rows++ = (uint16_t)(writer->next_row + (value < choices ? value : choices - 1));
    writer->next_row += choices;
}

/* 0, 1, 2, 3, then two steps for each doubling. */
static unsigned magnitude(size_t value) {
    unsigned top = value < 4 ? 0 : 63 - (unsigned)__builtin_clzll(value);
    return top ? 2 * top + (value >> (top - 1) & 1) : (unsigned)value;
}

static unsigned type_class(LLVMValueRef value) {
    switch (LLVMGetTypeKind(LLVMTypeOf(value))) {
    case LLVMVoidTypeKind:
        return 0;
    case LLVMPointerTypeKind:
        return 1;
    case LLVMFloatTypeKind:
    case LLVMDoubleTypeKind:
        return 2;
    case LLVMIntegerTypeKind:
        return 4 + magnitude(value_width(value)) / 2;
    default:
        return 3;
    }
}

static unsigned constant_class(LLVMValueRef constant) {
    enum { SPECIAL = 3, SIZES = 5 };
    unsigned width = value_width(constant);
    int64_t value = width == WIDTH_OPAQUE ? INT64_MAX : LLVMConstIntGetSExtValue(constant);
    uint64_t bits = (uint64_t)value & width_mask(width);
    if (value >= -1 && value <= 1)
        return (unsigned)(value + 1);
    unsigned size = value == (int8_t)value    ? 0
                    : bits <= UINT8_MAX       ? 1
                    : value == (int32_t)value ? 2
                    : bits <= UINT32_MAX      ? 3
                                              : 4;
    unsigned form = !(bits & (bits - 1)) ? 1 : !(bits & (bits + 1)) ? 2 : value < 0 ? 3 : 0;
    return SPECIAL + form * SIZES + size;
}

static unsigned operand_class(LLVMValueRef user, unsigned index) {
    enum { ABSENT, ARGUMENT, NEARBY, FAR_OFF, GLOBAL, LABEL, OTHER, INTEGER };
    if (index >= (unsigned)LLVMGetNumOperands(user))
        return ABSENT;
    LLVMValueRef operand = LLVMGetOperand(user, index);
    if (LLVMIsAInstruction(operand))
        return LLVMGetInstructionParent(operand) == LLVMGetInstructionParent(user) ? NEARBY
                                                                                   : FAR_OFF;
    if (LLVMIsAConstantInt(operand))
        return INTEGER + (value_lanes(operand) ? 0 : constant_class(operand));
    return LLVMIsAArgument(operand)         ? ARGUMENT
           : LLVMIsAGlobalValue(operand)    ? GLOBAL
           : LLVMValueIsBasicBlock(operand) ? LABEL
                                            : OTHER;
}

typedef struct {
    unsigned count;
    bool leaves_block, meets_phi;
    size_t last; /* the last instruction that needs the value */
} Uses;

static Uses uses_of(const Graph *graph, LLVMValueRef value, size_t position) {
    Uses uses = {.last = position};
    FOR_EACH_USE (use, value) {
        LLVMValueRef user = LLVMGetUser(use);
        size_t number = map_get(&graph->numbers, user);
        uses.count++;
        uses.meets_phi |= opcode_of(user) == LLVMPHI;
        uses.leaves_block |=
            opcode_of(value) && LLVMGetInstructionParent(user) != LLVMGetInstructionParent(value);
        uses.last = number != MAP_ABSENT && number > uses.last ? number : uses.last;
    }
    return uses;
}

/* Whether it is likely to hold a general register. A field's address goes into its users. */
static bool takes_register(LLVMValueRef value) {
    unsigned type = type_class(value);
    if (opcode_of(value) == LLVMGetElementPtr)
        return !LLVMIsConstant(LLVMGetOperand(value, (unsigned)LLVMGetNumOperands(value) - 1));
    return opcode_of(value) != LLVMAlloca && (type == 1 || type > 4);
}

static void describe(const Graph *graph, LLVMValueRef instruction, Uses uses, unsigned alive,
                     NodeFeatures *features) {
    enum { OPCODES = 72 };
    Writer writer = {.rows = features->rows};
    Node node = {0};
    LLVMValueRef operands[3];
    bool is_node = node_of_instruction(instruction, &node, operands);
    unsigned count = (unsigned)LLVMGetNumOperands(instruction);
    put(&writer, OPCODES + OP_COUNT,
        is_node                     ? OPCODES + node.op
        : intrinsic_of(instruction) ? 0
                                    : opcode_of(instruction));
    put(&writer, 12, type_class(instruction));
    put(&writer, 12, count ? type_class(LLVMGetOperand(instruction, 0)) : 0);
    put(&writer, 5, !is_node ? 0 : node.flags > FLAG_EXACT ? FLAG_EXACT : node.flags);
    put(&writer, 4 * 8,
        4 * (uses.count < 12 ? magnitude(uses.count) : 7) + 2 * uses.leaves_block + uses.meets_phi);
    put(&writer, 8, magnitude(count));
    put(&writer, 4, shim_loop_depth(graph->analysis, LLVMGetInstructionParent(instruction)));
    put(&writer, 24, alive);
    for (unsigned i = 0; i < OPERAND_EDGES; i++) {
        size_t number =
            i < count ? map_get(&graph->numbers, LLVMGetOperand(instruction, i)) : MAP_ABSENT;
        features->operands[i] = number == MAP_ABSENT ? -1 : (int32_t)number;
        put(&writer, 32, operand_class(instruction, i));
    }
    assert(writer.rows == features->rows + NODE_FEATURES && writer.next_row <= NODE_ROWS);
}

Features features_of_graph(const Graph *graph) {
    size_t count = graph->nodes.count;
    Features features = {.nodes = mem_alloc(count, sizeof(NodeFeatures))};
    unsigned *ending = mem_alloc(count, sizeof(unsigned)), alive = 0;
    for (LLVMValueRef argument = LLVMGetFirstParam(graph->function); argument;
         argument = LLVMGetNextParam(argument)) {
        alive += takes_register(argument);
        ending[uses_of(graph, argument, 0).last] += takes_register(argument);
    }
    for (size_t i = 0; i < count; i++) {
        LLVMValueRef instruction = graph->nodes.items[i];
        Uses uses = uses_of(graph, instruction, i);
        alive -= ending[i];
        describe(graph, instruction, uses, alive, &features.nodes[i]);
        features.pressure = alive > features.pressure ? alive : features.pressure;
        if (ir_is_call(instruction) && !intrinsic_of(instruction) &&
            alive + 1 > features.call_pressure)
            features.call_pressure = alive + 1;
        if (uses.last > i && takes_register(instruction)) {
            alive++;
            ending[uses.last]++;
        }
    }
    free(ending);
    return features;
}

/* The anchor's operation with those of its operands, which no sum of rows can single out. */
static size_t pattern_of(const Features *features, size_t anchor, Kind kind) {
    const NodeFeatures *node = &features->nodes[anchor];
    uint16_t parts[2 + OPERAND_EDGES] = {(uint16_t)kind, node->rows[0]};
    for (unsigned i = 0; i < OPERAND_EDGES; i++)
        parts[2 + i] = node->operands[i] < 0 ? 0 : features->nodes[node->operands[i]].rows[0];
    return hash_bytes(0, parts, sizeof(parts));
}

void features_of_proposal(const Graph *graph, const Features *features, const Proposal *proposal,
                          uint16_t rows[PROPOSAL_FEATURES]) {
    enum { PATTERNS = 768, DETAILS = 48, RULES = 256 };
    const struct {
        unsigned choices;
        size_t value;
    } by_kind[] = {
        {20, magnitude(proposal->estimate > 0 ? (size_t)proposal->estimate : 0)},
        {14, magnitude(proposal->amount)},
        {DETAILS, proposal->rule ? 0 : proposal->detail},
        {12, magnitude(graph->nodes.count) / 2},
        {20, features->pressure},
        {14, features->call_pressure},
    };
    Writer writer = {.rows = rows};
    for (size_t i = 0; i < COUNT_OF(by_kind); i++) {
        unsigned choices = by_kind[i].choices;
        put(&writer, KIND_COUNT * choices,
            proposal->kind * choices +
                (by_kind[i].value < choices ? by_kind[i].value : choices - 1));
    }
    put(&writer, PATTERNS,
        pattern_of(features, map_get(&graph->numbers, proposal->anchor), proposal->kind) %
            PATTERNS);
    put(&writer, RULES + KIND_COUNT,
        proposal->rule ? KIND_COUNT + proposal->rule->hash % RULES : proposal->kind);
    assert(writer.rows == rows + PROPOSAL_FEATURES && writer.next_row <= PROPOSAL_ROWS);
}
