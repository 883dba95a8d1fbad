/* Groups each function's instructions by statement, and puts them in order. */
#include "map.h"

#include "analysis_shim.h"
#include "map_shim.h"

#include <ctype.h>
#include <llvm-c/DebugInfo.h>
#include <string.h>

/* By prefix, after "llvm.". */
#define ARITHMETIC_INTRINSICS                                                                      \
    "fmuladd. fma. sadd. uadd. ssub. usub. smul. umul. fshl. fshr. abs. smin. smax. umin. umax. "  \
    "vector.reduce. experimental.constrained.fadd experimental.constrained.fsub "                  \
    "experimental.constrained.fmul experimental.constrained.fdiv experimental.constrained.fma"
/* Instructions with no place of their own are followed this far from one that has. */
#define MAX_BORROWED 8
#define NO_GROUP SIZE_MAX

typedef struct {
    LLVMValueRef value;
    size_t group;
    size_t listed_in; /* the last group that took it */
    bool is_step;
} Item;

typedef struct {
    Place place;
    VEC(size_t) members;
    bool has_arithmetic, has_step;
} Group;

typedef struct {
    StatementMap *map;
    bool wants_system;
    const char **intrinsics;
    VEC(Item) items;
    Map numbers, roles; /* by instruction */
    Map step_locations;
    VEC(Group) groups;
    Map group_of_place;
} Mapper;

static const char *intrinsic_of(LLVMValueRef instruction) {
    LLVMValueRef callee = LLVMIsACallInst(instruction) ? LLVMGetCalledValue(instruction) : NULL;
    return callee && LLVMGetIntrinsicID(callee) ? ir_name(callee) + strlen("llvm.") : "";
}

/* An operation on truth values is logic. */
static bool is_arithmetic(const Mapper *mapper, LLVMValueRef instruction) {
    LLVMTypeRef type = LLVMTypeOf(instruction);
    if (LLVMIsABinaryOperator(instruction) || LLVMIsAUnaryOperator(instruction))
        return LLVMGetTypeKind(type) != LLVMIntegerTypeKind || LLVMGetIntTypeWidth(type) > 1;
    if (LLVMIsAAtomicRMWInst(instruction))
        return LLVMGetAtomicRMWBinOp(instruction) != LLVMAtomicRMWBinOpXchg;
    const char *name = intrinsic_of(instruction);
    for (const char **prefix = mapper->intrinsics; *name && *prefix; prefix++)
        if (text_starts_with(name, *prefix))
            return true;
    return false;
}

static bool computes_nothing(LLVMValueRef instruction) {
    return (LLVMIsABranchInst(instruction) && !LLVMIsConditional(instruction)) ||
           LLVMIsAAllocaInst(instruction) ||
           text_starts_with(intrinsic_of(instruction), "lifetime.");
}

/* Code that was inlined from a system header counts for the statement that called it. */
static bool find_place(Mapper *mapper, LLVMValueRef instruction, Place *place) {
    Sources *sources = &mapper->map->sources;
    for (LLVMMetadataRef at = LLVMInstructionGetDebugLoc(instruction); at;
         at = LLVMDILocationGetInlinedAt(at)) {
        LLVMMetadataRef file = LLVMDIScopeGetFile(LLVMDILocationGetScope(at));
        mapper->map->has_locations = true;
        if (!file || (!mapper->wants_system && sources_is_system(sources, file)))
            continue;
        if (LLVMDILocationGetLine(at) == 0)
            return false;
        *place =
            sources_find(sources, file, LLVMDILocationGetLine(at), LLVMDILocationGetColumn(at));
        return true;
    }
    return false;
}

static size_t group_of(Mapper *mapper, LLVMValueRef instruction) {
    Place place;
    if (computes_nothing(instruction) || !find_place(mapper, instruction, &place))
        return NO_GROUP;
    size_t index = map_get(&mapper->group_of_place, place.identity);
    if (index == MAP_ABSENT) {
        map_put(&mapper->group_of_place, place.identity, index = mapper->groups.count);
        VEC_PUSH(mapper->groups, (Group){.place = place});
    }
    VEC_PUSH(mapper->groups.items[index].members, mapper->items.count);
    return index;
}

/* An unrolled loop has copies of its step, which add a constant and keep the step's line and
 * column. */
static bool adds_constant(LLVMValueRef instruction) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    return (opcode == LLVMAdd || opcode == LLVMOr) &&
           LLVMIsAConstant(LLVMGetOperand(instruction, 1));
}

static const void *location_key(LLVMValueRef instruction) {
    const unsigned place[] = {LLVMGetDebugLocLine(instruction), LLVMGetDebugLocColumn(instruction)};
    return map_key_of(hash_bytes(0, place, sizeof(place)));
}

static void judge_group(Mapper *mapper, Group *group) {
    for (size_t i = 0; i < group->members.count; i++) {
        Item *item = &mapper->items.items[group->members.items[i]];
        if (map_get(&mapper->roles, item->value) == ROLE_STEP)
            group->has_step = item->is_step = true;
    }
    for (size_t i = 0; i < group->members.count; i++) {
        Item *item = &mapper->items.items[group->members.items[i]];
        item->is_step |= group->has_step && map_get(&mapper->roles, item->value) == ROLE_LIKE_STEP;
        if (item->is_step || !is_arithmetic(mapper, item->value))
            continue;
        item->is_step = adds_constant(item->value) &&
                        map_get(&mapper->step_locations, location_key(item->value)) != MAP_ABSENT;
        group->has_arithmetic |= !item->is_step;
    }
}

/* Lists an instruction after those of its operands that belong to this statement or to none. */
static void list_after_operands(Mapper *mapper, size_t group, size_t number, int borrowed,
                                Statement *statement) {
    Item *item = &mapper->items.items[number];
    borrowed = item->group == NO_GROUP ? borrowed + 1 : 0;
    if (item->listed_in == group || borrowed > MAX_BORROWED ||
        (item->group != group && item->group != NO_GROUP))
        return;
    item->listed_in = group;
    /* A phi's operands may come later, round a loop. */
    bool is_leaf = LLVMIsAPHINode(item->value) || LLVMIsAAllocaInst(item->value);
    for (int i = 0; !is_leaf && i < LLVMGetNumOperands(item->value); i++) {
        size_t operand = map_get(&mapper->numbers, LLVMGetOperand(item->value, (unsigned)i));
        if (operand != MAP_ABSENT)
            list_after_operands(mapper, group, operand, borrowed, statement);
    }
    VEC_PUSH(statement->instructions, number);
}

static int compare_slots(const void *a, const void *b, void *context) {
    const Mapper *mapper = context;
    size_t ranks[2] = {*(const size_t *)a, *(const size_t *)b};
    for (size_t i = 0; i < 2; i++)
        if (map_get(&mapper->roles, mapper->items.items[ranks[i]].value) == ROLE_VARIABLE)
            ranks[i] += mapper->items.count;
    return ranks[0] < ranks[1] ? -1 : 1;
}

static Statement list_group(Mapper *mapper, size_t index) {
    const Group *group = &mapper->groups.items[index];
    Statement found = {0}, statement = {.place = group->place};
    for (size_t i = 0; i < group->members.count; i++)
        if (!mapper->items.items[group->members.items[i]].is_step)
            list_after_operands(mapper, index, group->members.items[i], 0, &found);
    for (int slots = 1; slots >= 0; slots--) {
        for (size_t i = 0; i < found.instructions.count; i++)
            if (!LLVMIsAAllocaInst(mapper->items.items[found.instructions.items[i]].value) ==
                !slots)
                VEC_PUSH(statement.instructions, found.instructions.items[i]);
        if (slots && statement.instructions.count)
            qsort_r(statement.instructions.items, statement.instructions.count, sizeof(size_t),
                    compare_slots, mapper);
    }
    free(found.instructions.items);
    return statement;
}

static int compare_statements(const void *a, const void *b) {
    const Place *left = &((const Statement *)a)->place, *right = &((const Statement *)b)->place;
    if (!text_equals(left->file, right->file))
        return strcmp(left->file, right->file);
    if (left->line != right->line)
        return left->line < right->line ? -1 : 1;
    return (left->column > right->column) - (left->column < right->column);
}

/* Returns how many lines it added to the map. */
static size_t map_function(Mapper mapper, LLVMValueRef function, size_t first_line) {
    induction_find(function, &mapper.roles);
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_INSTRUCTION (instruction, block) {
            Item item = {instruction, group_of(&mapper, instruction), .listed_in = NO_GROUP};
            map_put(&mapper.numbers, instruction, mapper.items.count);
            VEC_PUSH(mapper.items, item);
            /* All of a macro has one column, so this holds only where nothing is in memory. */
            if (map_get(&mapper.roles, instruction) == ROLE_STEP && adds_constant(instruction) &&
                LLVMIsAPHINode(LLVMGetOperand(instruction, 0)))
                map_put(&mapper.step_locations, location_key(instruction), 0);
        }
    }
    MappedFunction mapped = {.first_line = first_line, .line_count = mapper.items.count};
    for (size_t i = 0; i < mapper.groups.count; i++) {
        judge_group(&mapper, &mapper.groups.items[i]);
        if (mapper.groups.items[i].has_arithmetic)
            VEC_PUSH(mapped.statements, list_group(&mapper, i));
        free(mapper.groups.items[i].members.items);
    }
    if (mapped.statements.count) {
        qsort(mapped.statements.items, mapped.statements.count, sizeof(Statement),
              compare_statements);
        mapped.name = shim_demangle(ir_name(function), true);
        VEC_PUSH(mapper.map->functions, mapped);
        VEC_PUSH(mapper.map->values, function);
    }
    void *const arrays[] = {mapper.items.items,          mapper.numbers.slots,
                            mapper.roles.slots,          mapper.groups.items,
                            mapper.step_locations.slots, mapper.group_of_place.slots};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
    mapper.map->has_code = true;
    return mapped.statements.count ? mapped.line_count : 0;
}

/* ---- The text of the instructions ----------------------------------------------------------- */

/* Drops each ", !dbg !12" from the end. */
static size_t without_metadata(const char *text, size_t size) {
    for (;;) {
        const char *comma = memrchr(text, ',', size);
        if (!comma || !text_starts_with(comma, ", !") || !isdigit((unsigned char)text[size - 1]))
            return size;
        size = (size_t)(comma - text);
    }
}

/* Printing one instruction costs as much as its whole function, so each function is printed once.
 * There an instruction is indented by exactly two spaces, and its further lines by more, or end a
 * list. */
static void find_lines(StatementMap *map) {
    MtlcBytes label = {"", 0};
    bool in_function = false;
    for (const char *at = map->printed, *end = NULL; (end = strchr(at, '\n')); at = end + 1) {
        size_t indent = strspn(at, " ");
        if (!in_function || *at == '}') {
            in_function = text_starts_with(at, "define ");
        } else if (indent == 0 && at < end) {
            label = (MtlcBytes){at, strcspn(at, " \n")};
        } else if (indent == 2 && at[indent] != ']') {
            VEC_PUSH(
                map->lines,
                (Line){{at + indent, without_metadata(at + indent, (size_t)(end - at) - indent)},
                       label});
            label.size = 0;
        } else if (indent && at[indent] != '#' && map->lines.count) {
            MtlcBytes *text = &map->lines.items[map->lines.count - 1].text;
            text->size = without_metadata(text->data, (size_t)(end - text->data));
        }
    }
}

bool map_build(StatementMap *map, const MtlcHost *host, MtlcModule *module) {
    LLVMModuleRef ir = host->module_data(module);
    *map = (StatementMap){.sources = {.host = host, .input = host->module_name(module)}};
    sources_start(&map->sources, ir);
    Mapper blank = {map, host->option_bool(host, "system_headers"),
                    .intrinsics = pool_split(&map->sources.pool, ARITHMETIC_INTRINSICS, " ")};
    size_t line_count = 0;
    FOR_EACH_FUNCTION (function, ir)
        if (!LLVMIsDeclaration(function))
            line_count += map_function(blank, function, line_count);
    if (!map->functions.count)
        return true;
    map->printed = shim_print_functions(map->values.items, map->values.count);
    find_lines(map);
    if (map->lines.count != line_count)
        host->error(host, "LLVM printed %zu instructions of %zu", map->lines.count, line_count);
    return map->lines.count == line_count;
}

void map_destroy(StatementMap *map) {
    for (size_t i = 0; i < map->functions.count; i++) {
        MappedFunction *function = &map->functions.items[i];
        for (size_t j = 0; j < function->statements.count; j++)
            free(function->statements.items[j].instructions.items);
        free(function->statements.items);
        free(function->name);
    }
    free(map->functions.items);
    free(map->lines.items);
    free(map->values.items);
    free(map->printed);
    sources_destroy(&map->sources);
}
