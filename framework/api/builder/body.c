/* Records a function's values, arithmetic, calls and control flow. What depends on a declaration
 * that may yet come is checked when the function is lowered. */
#include "program.h"

#include <string.h>

/* Offsets into a stack frame have 32 bits. */
#define MAX_FRAME_BYTES ((size_t)1 << 30)

/* ---- Values and ops ------------------------------------------------------------------------- */

MtlcValue fn_add_value(MtlcFn *fn, Value value) {
    value.owner = fn->number;
    return RECORD(fn->builder, fn->builder->values, value);
}

static bool check_value(MtlcFn *fn, const char *call, MtlcValue value) {
    const MtlcBuilder *builder = fn->builder;
    if (value == MTLC_NO_VALUE)
        return FN_FAIL(fn, "%s was given MTLC_NO_VALUE", call);
    if ((size_t)value >= builder->values.count)
        return FN_FAIL(fn, "%s was given %d, which is no value's handle", call, value);
    int owner = builder->values.items[value].owner;
    return owner == fn->number || FN_FAIL(fn, "%s was given a value of the function '%s'", call,
                                          builder->functions.items[owner]->name);
}

bool fn_check_scalar(MtlcFn *fn, const char *call, const MtlcType *type) {
    return mtlc_fn_ok(fn) &&
           (type_bits(type) ||
            FN_FAIL(fn, "%s needs a scalar or a pointer type, not %s", call, type_name(type)));
}

bool fn_check_storage(MtlcFn *fn, const char *call, MtlcValue value) {
    if (!mtlc_fn_ok(fn) || !check_value(fn, call, value))
        return false;
    ValueKind kind = fn->builder->values.items[value].kind;
    return kind == VALUE_VARIABLE || kind == VALUE_GLOBAL ||
           FN_FAIL(fn, "%s needs a local, a parameter or a global, but was given a %s", call,
                   kind == VALUE_TEMPORARY ? "temporary" : "literal");
}

static bool add_operands(MtlcFn *fn, const char *call, const MtlcValue *operands, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!check_value(fn, call, operands[i]) ||
            RECORD(fn->builder, fn->builder->operands, operands[i]) == NO_INDEX)
            return false;
    return true;
}

MtlcValue fn_add_op(MtlcFn *fn, const char *call, Op op, const MtlcType *result,
                    const MtlcValue *operands, size_t count) {
    if (!mtlc_fn_ok(fn) || !add_operands(fn, call, operands, count))
        return MTLC_NO_VALUE;
    /* An op that comes with a count has that many operands in place already. */
    op.count += (int)count;
    op.first = (int)fn->builder->operands.count - op.count;
    op.place = fn->place;
    op.result = MTLC_NO_VALUE;
    if (result)
        op.result = fn_add_value(fn, (Value){.type = result, .block = (int)fn->blocks.count - 1});
    return RECORD(fn->builder, fn->ops, op) == NO_INDEX ? MTLC_NO_VALUE : op.result;
}

void mtlc_set_location(MtlcFn *fn, const char *file, unsigned line, unsigned column) {
    const Name *name = mtlc_fn_ok(fn)
                           ? builder_name(fn->builder, fn, &fn->builder->file_names, "file", file)
                           : NULL;
    if (!name)
        return;
    fn->place = RECORD(fn->builder, fn->builder->places, (Location){name->text, line, column});
    if (fn->first_place == NO_INDEX)
        fn->first_place = fn->place;
}

/* ---- Literals and variables ----------------------------------------------------------------- */

MtlcValue mtlc_const_int(MtlcFn *fn, const MtlcType *type, long long value) {
    if (!mtlc_fn_ok(fn))
        return MTLC_NO_VALUE;
    return fn_add_value(fn, (Value){VALUE_INTEGER, .type = type, .integer = value});
}

MtlcValue mtlc_const_float(MtlcFn *fn, const MtlcType *type, double value) {
    if (!fn_check_scalar(fn, __func__, type))
        return MTLC_NO_VALUE;
    type = type->kind == MTLC_TYPE_FLOAT32 ? SCALAR(FLOAT32) : SCALAR(FLOAT64);
    return fn_add_value(fn, (Value){VALUE_FLOAT, .type = type, .real = value});
}

MtlcValue fn_add_variable(MtlcFn *fn, const MtlcType *type) {
    fn->frame_bytes += type_bytes(type) + type_alignment(type);
    if (fn->frame_bytes > MAX_FRAME_BYTES) {
        FN_FAIL(fn, "the locals take more than the limit of %zu MiB", MAX_FRAME_BYTES >> 20);
        return MTLC_NO_VALUE;
    }
    MtlcValue value = fn_add_value(
        fn, (Value){VALUE_VARIABLE, .type = type, .variable = (int)fn->variables.count});
    (void)RECORD(fn->builder, fn->variables, (Variable){value, .in_memory = !type_bits(type)});
    return mtlc_fn_ok(fn) ? value : MTLC_NO_VALUE;
}

MtlcValue mtlc_fn_param(MtlcFn *fn, size_t index) {
    if (!mtlc_fn_ok(fn))
        return MTLC_NO_VALUE;
    if (index < fn->signature->fn_param_count)
        return fn->variables.items[index].value;
    FN_FAIL(fn, "there is no parameter %zu; the function has %zu", index,
            fn->signature->fn_param_count);
    return MTLC_NO_VALUE;
}

MtlcValue mtlc_local(MtlcFn *fn, const char *name, const MtlcType *type) {
    Name *entry =
        mtlc_fn_ok(fn) ? builder_name(fn->builder, fn, &fn->variable_names, "local", name) : NULL;
    if (!entry || (!type_bytes(type) &&
                   !FN_FAIL(fn, "the local '%s' cannot have the type %s", name, type_name(type))))
        return MTLC_NO_VALUE;
    if (entry->index == NO_INDEX)
        return entry->index = fn_add_variable(fn, type);
    const MtlcType *before = fn->builder->values.items[entry->index].type;
    if (before->kind == type->kind && type_bytes(before) == type_bytes(type))
        return entry->index;
    FN_FAIL(fn, "the local '%s' is declared both as %s and as %s", name, type_name(before),
            type_name(type));
    return MTLC_NO_VALUE;
}

void mtlc_assign(MtlcFn *fn, MtlcValue dest, MtlcValue value) {
    if (fn_check_storage(fn, __func__, dest))
        fn_add_op(fn, __func__, (Op){.code = OP_ASSIGN}, NULL, OPERANDS(dest, value));
}

/* ---- Arithmetic ----------------------------------------------------------------------------- */

typedef char Spelling[3];

/* In the order of MtlcBinaryOp and of MtlcUnaryOp. */
static const Spelling binary_names[] = {"+", "-",  "*",  "/",  "%", "==", "!=", "<",  "<=",
                                        ">", ">=", "&&", "||", "&", "|",  "^",  "<<", ">>"};
static const Spelling unary_names[] = {"-", "!", "~"};

const char *mtlc_binary_op_name(MtlcBinaryOp op) {
    return (size_t)op < COUNT_OF(binary_names) ? binary_names[op] : NULL;
}

const char *mtlc_unary_op_name(MtlcUnaryOp op) {
    return (size_t)op < COUNT_OF(unary_names) ? unary_names[op] : NULL;
}

/* After an error it gives the first operator, which a latched builder ignores. */
static size_t find_operator(MtlcFn *fn, const Spelling *names, size_t count, const char *op) {
    for (size_t i = 0; op && i < count; i++)
        if (names[i][0] == op[0] && names[i][1] == op[1] && (!op[1] || !op[2]))
            return i;
    if (fn)
        FN_FAIL(fn, "'%s' is not a %s operator", op ? op : "NULL",
                names == unary_names ? "unary" : "binary");
    return 0;
}

static MtlcValue add_operator(MtlcFn *fn, const char *call, Op op, bool known,
                              const MtlcValue *operands, size_t count) {
    if (!fn_check_scalar(fn, call, op.type) ||
        (!known && !FN_FAIL(fn, "%s was given a number that is no operator", call)))
        return MTLC_NO_VALUE;
    /* A truth value is an integer, even if the type of the operands was given for it. */
    bool is_truth = op.code == OP_BINARY
                        ? op.which >= MTLC_BINOP_EQ && op.which <= MTLC_BINOP_LOGICAL_OR
                        : op.code == OP_UNARY && op.which == MTLC_UNOP_LOGICAL_NOT;
    return fn_add_op(fn, call, op,
                     is_truth && mtlc_type_is_float(op.type) ? SCALAR(INT64) : op.type, operands,
                     count);
}

MtlcValue mtlc_binary_op(MtlcFn *fn, MtlcBinaryOp op, MtlcValue lhs, MtlcValue rhs,
                         const MtlcType *result_type) {
    return add_operator(fn, "mtlc_binary", (Op){OP_BINARY, op, .type = result_type},
                        mtlc_binary_op_name(op), OPERANDS(lhs, rhs));
}

MtlcValue mtlc_unary_op(MtlcFn *fn, MtlcUnaryOp op, MtlcValue operand,
                        const MtlcType *result_type) {
    return add_operator(fn, "mtlc_unary", (Op){OP_UNARY, op, .type = result_type},
                        mtlc_unary_op_name(op), OPERANDS(operand));
}

MtlcValue mtlc_binary(MtlcFn *fn, const char *op, MtlcValue lhs, MtlcValue rhs,
                      const MtlcType *result_type) {
    size_t which = find_operator(fn, binary_names, COUNT_OF(binary_names), op);
    return mtlc_binary_op(fn, (MtlcBinaryOp)which, lhs, rhs, result_type);
}

MtlcValue mtlc_unary(MtlcFn *fn, const char *op, MtlcValue operand, const MtlcType *result_type) {
    size_t which = find_operator(fn, unary_names, COUNT_OF(unary_names), op);
    return mtlc_unary_op(fn, (MtlcUnaryOp)which, operand, result_type);
}

MtlcValue mtlc_cast(MtlcFn *fn, MtlcValue value, const MtlcType *type) {
    return add_operator(fn, __func__, (Op){OP_CAST, .type = type}, true, OPERANDS(value));
}

/* ---- Calls ---------------------------------------------------------------------------------- */

static MtlcValue add_call(MtlcFn *fn, const char *call, MtlcValue callee, const MtlcValue *args,
                          size_t count, const MtlcType *result) {
    bool is_void = result && result->kind == MTLC_TYPE_VOID;
    if (!mtlc_fn_ok(fn) || (!is_void && !fn_check_scalar(fn, call, result)) ||
        (count && !args && !FN_FAIL(fn, "%s was given NULL for its arguments", call)) ||
        !add_operands(fn, call, &callee, 1))
        return MTLC_NO_VALUE;
    return fn_add_op(fn, call, (Op){OP_CALL, .count = 1, .type = result}, is_void ? NULL : result,
                     args, count);
}

MtlcValue mtlc_call(MtlcFn *fn, const char *callee, const MtlcValue *args, size_t arg_count,
                    const MtlcType *return_type) {
    return add_call(fn, __func__, mtlc_function_address(fn, callee), args, arg_count, return_type);
}

MtlcValue mtlc_call_indirect(MtlcFn *fn, MtlcValue callee, const MtlcValue *args, size_t arg_count,
                             const MtlcType *return_type) {
    return add_call(fn, __func__, callee, args, arg_count, return_type);
}

/* ---- Control flow --------------------------------------------------------------------------- */

static MtlcLabel add_label(MtlcFn *fn, const char *name) {
    return RECORD(fn->builder, fn->builder->labels, (Label){name, fn->number, .block = NO_INDEX});
}

MtlcLabel mtlc_label_new(MtlcFn *fn, const char *hint) {
    const Name *name = mtlc_fn_ok(fn) ? builder_name(fn->builder, fn, &fn->label_names, "label",
                                                     hint ? hint : "unnamed")
                                      : NULL;
    return name ? add_label(fn, name->text) : MTLC_NO_LABEL;
}

static MtlcLabel named_label(MtlcFn *fn, const char *label) {
    Name *name =
        mtlc_fn_ok(fn) ? builder_name(fn->builder, fn, &fn->label_names, "label", label) : NULL;
    if (name && name->index == NO_INDEX)
        name->index = add_label(fn, name->text);
    return name ? name->index : MTLC_NO_LABEL;
}

/* NULL after an error. */
static Label *find_label(MtlcFn *fn, MtlcLabel label) {
    if (!mtlc_fn_ok(fn))
        return NULL;
    if ((size_t)label < fn->builder->labels.count &&
        fn->builder->labels.items[label].owner == fn->number)
        return &fn->builder->labels.items[label];
    FN_FAIL(fn, "%d is not the handle of one of this function's labels", label);
    return NULL;
}

static void start_block(MtlcFn *fn) {
    (void)RECORD(fn->builder, fn->blocks, (Block){(int)fn->ops.count, NO_INDEX});
}

void mtlc_label_here(MtlcFn *fn, MtlcLabel label) {
    Label *found = find_label(fn, label);
    if (!found)
        return;
    if (found->block != NO_INDEX)
        FN_FAIL(fn, "the label '%s' is defined twice", found->name);
    if (fn->blocks.count == 1 || fn->blocks.items[fn->blocks.count - 1].first < (int)fn->ops.count)
        start_block(fn);
    found->block = (int)fn->blocks.count - 1;
}

static void end_block(MtlcFn *fn, const char *call, OpCode code, const MtlcValue *operand,
                      MtlcLabel label) {
    fn_add_op(fn, call, (Op){.code = code}, NULL, operand, operand != NULL);
    if (mtlc_fn_ok(fn)) {
        fn->blocks.items[fn->blocks.count - 1].label = label;
        start_block(fn);
    }
}

static bool use_label(MtlcFn *fn, MtlcLabel label) {
    Label *found = find_label(fn, label);
    if (found) {
        found->used = true;
        found->place = fn->place;
    }
    return found;
}

void mtlc_jump_to(MtlcFn *fn, MtlcLabel label) {
    if (use_label(fn, label))
        end_block(fn, "mtlc_jump", OP_JUMP, NULL, label);
}

/* A literal is decided here, so that `while (1)` needs no return after it. */
void mtlc_branch_if_zero_to(MtlcFn *fn, MtlcValue cond, MtlcLabel label) {
    static const char call[] = "mtlc_branch_if_zero";
    if (!use_label(fn, label) || !check_value(fn, call, cond))
        return;
    const Value *value = &fn->builder->values.items[cond];
    if (value->kind != VALUE_INTEGER)
        end_block(fn, call, OP_BRANCH, &cond, label);
    else if (value->integer == 0)
        mtlc_jump_to(fn, label);
}

void mtlc_label(MtlcFn *fn, const char *label) {
    mtlc_label_here(fn, named_label(fn, label));
}

void mtlc_jump(MtlcFn *fn, const char *label) {
    mtlc_jump_to(fn, named_label(fn, label));
}

void mtlc_branch_if_zero(MtlcFn *fn, MtlcValue cond, const char *label) {
    mtlc_branch_if_zero_to(fn, cond, named_label(fn, label));
}

void mtlc_return(MtlcFn *fn, MtlcValue value) {
    end_block(fn, __func__, OP_RETURN, value == MTLC_NO_VALUE ? NULL : &value, NO_INDEX);
}

/* ---- GPU kernels ---------------------------------------------------------------------------- */

MtlcValue mtlc_gpu_index(MtlcFn *fn, MtlcGpuIndex index, unsigned dimension) {
    if (!mtlc_fn_ok(fn) || (dimension > 2 && !FN_FAIL(fn, "a grid has no dimension %u", dimension)))
        return MTLC_NO_VALUE;
    fn->builder->uses_gpu = true;
    MtlcValue along = mtlc_const_int(fn, NULL, dimension);
    return add_operator(fn, __func__, (Op){OP_GPU_INDEX, index, .type = SCALAR(INT64)},
                        (unsigned)index <= MTLC_GPU_GLOBAL_SIZE, OPERANDS(along));
}

void mtlc_gpu_barrier(MtlcFn *fn) {
    if (!mtlc_fn_ok(fn))
        return;
    fn->builder->uses_gpu = true;
    fn_add_op(fn, __func__, (Op){.code = OP_GPU_BARRIER}, NULL, NULL, 0);
}
