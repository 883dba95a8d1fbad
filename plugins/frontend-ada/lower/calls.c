/* Calls, parameters and results. GCC has said which registers carry each value, so an aggregate
 * becomes one LLVM argument for each of its registers, as with clang.
 *
 * A nested subprogram's static chain is its first argument. It goes in r10 (`nest`) only if the
 * subprogram's address is taken, since libgnat may then call it. */
#include "lower.h"

#include <string.h>

typedef enum { PASS_NOTHING, PASS_SCALAR, PASS_PIECES, PASS_ON_STACK, PASS_ADDRESS } Way;

typedef struct {
    Way way;
    Node *type;
    unsigned count; /* of LLVM values */
    LLVMTypeRef types[2];
    int64_t positions[2];
} Passing;

typedef enum { CHAIN_NONE, CHAIN_ARGUMENT, CHAIN_REGISTER } Chain;

/* The LLVM parameters of a function or the arguments of a call, with one attribute each at most. */
typedef struct {
    LLVMTypeRef *types;
    LLVMValueRef *values;
    LLVMAttributeRef *attributes;
    unsigned *aligns;
    unsigned count;
} Slots;

static unsigned attribute_kind(const char *name) {
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

LLVMAttributeRef attribute_of(const Lower *lower, const char *name, uint64_t value) {
    return LLVMCreateEnumAttribute(lower->context, attribute_kind(name), value);
}

LLVMAttributeRef attribute_typed(const Lower *lower, const char *name, LLVMTypeRef type) {
    return LLVMCreateTypeAttribute(lower->context, attribute_kind(name), type);
}

Node *call_callee(const Node *call) {
    const Node *callee = call->operands[CALL_CALLEE];
    bool direct =
        callee && callee->kind == NODE_ADDR_EXPR && callee->operands[0]->kind == NODE_FUNCTION_DECL;
    return direct ? callee->operands[0] : NULL;
}

/* ---- How a value is passed ------------------------------------------------------------------ */

static bool has_pointer_at(const Node *type, int64_t position) {
    for (size_t i = 0; type->kind == NODE_RECORD_TYPE && i < type->count; i++) {
        const Node *field = type->operands[i];
        if (field->value >= 0 && position >= field->value && position < field->value + field->size)
            return has_pointer_at(field->type, position - field->value);
    }
    return type_is_pointer(type) && position == 0;
}

static void add_piece(const Lower *lower, Passing *passing, int64_t position, int64_t size,
                      bool floating) {
    int64_t left = passing->type->size - position;
    size = left < size ? left : size;
    if (size <= 0 || passing->count == COUNT_OF(passing->types))
        return;
    LLVMContextRef context = lower->context;
    LLVMTypeRef type = type_integer(lower, size);
    if (floating)
        type = size <= 32   ? LLVMFloatTypeInContext(context)
               : size <= 64 ? LLVMDoubleTypeInContext(context)
                            : LLVMX86FP80TypeInContext(context);
    else if (size == 64 && has_pointer_at(passing->type, position))
        type = lower->ptr;
    passing->positions[passing->count] = position;
    passing->types[passing->count++] = type;
}

static Passing scalar_passing(Lower *lower, Node *type) {
    LLVMTypeRef own = type_of_value(lower, type);
    if (LLVMGetTypeKind(own) == LLVMIntegerTypeKind)
        own = type_integer(lower, type->size);
    return (Passing){PASS_SCALAR, type, 1, .types = {own}};
}

static Passing passing_of(Lower *lower, const Node *node) {
    Node *type = node->type;
    if (node_has(node, IS_BY_REFERENCE))
        return (Passing){PASS_ADDRESS, type, 1, .types = {lower->ptr}};
    if (type->kind == NODE_VOID_TYPE || (type_is_aggregate(type) && type->size <= 0))
        return (Passing){PASS_NOTHING, .type = type};
    if (!type_is_compound(type))
        return scalar_passing(lower, type);
    if (!node->count)
        return (Passing){PASS_ON_STACK, type, 1, .types = {lower->ptr}};
    Passing passing = {PASS_PIECES, .type = type};
    for (size_t i = 0; i < node->count; i++) {
        const Node *reg = node->operands[i];
        bool floating = node_has(reg, IS_FLOATING);
        int64_t size = reg->size ? reg->size : 64, word = floating && size > 64 ? 128 : 64;
        for (int64_t done = 0; done < size; done += word)
            add_piece(lower, &passing, reg->value + done, size < word ? size : word, floating);
    }
    return passing;
}

/* A record with no fields is returned in no register. */
static Passing result_passing(Lower *lower, const Node *signature) {
    Passing passing = passing_of(lower, signature->operands[0]);
    return passing.way == PASS_ON_STACK ? (Passing){PASS_NOTHING, .type = passing.type} : passing;
}

static LLVMTypeRef result_type(const Lower *lower, Passing *result) {
    if (result->way == PASS_ADDRESS || result->count == 0)
        return LLVMVoidTypeInContext(lower->context);
    return result->count == 1 ? result->types[0]
                              : LLVMStructTypeInContext(lower->context, result->types, 2, false);
}

static void add_slot(Slots *slots, LLVMTypeRef type, LLVMAttributeRef attribute, unsigned align) {
    slots->types[slots->count] = type;
    slots->attributes[slots->count] = attribute;
    slots->aligns[slots->count++] = align;
}

/* A caller extends small integers, since C compiled by clang expects that. GCC's code need not. */
static void add_parameter(Lower *lower, Slots *slots, const Passing *passing, bool is_call) {
    Node *type = passing->type;
    if (passing->way == PASS_ON_STACK) {
        add_slot(slots, lower->ptr, attribute_typed(lower, "byval", type_in_memory(lower, type)),
                 type->align > 8 ? type->align : 8);
        return;
    }
    bool extends = is_call && passing->way == PASS_SCALAR && type->size < 32;
    for (unsigned i = 0; i < passing->count; i++)
        add_slot(slots, passing->types[i],
                 extends
                     ? attribute_of(lower, node_has(type, IS_UNSIGNED) ? "zeroext" : "signext", 0)
                     : NULL,
                 0);
}

/* The result's address and the static chain, with room for `more` values after them. */
static Slots begin_slots(Lower *lower, const Passing *result, Chain chain, size_t more) {
    size_t room = 2 * more + 2;
    Slots slots = {.types = pool_alloc(&lower->pool, room, sizeof(LLVMTypeRef)),
                   .values = pool_alloc(&lower->pool, room, sizeof(LLVMValueRef)),
                   .attributes = pool_alloc(&lower->pool, room, sizeof(LLVMAttributeRef)),
                   .aligns = pool_alloc(&lower->pool, room, sizeof(unsigned))};
    if (result->way == PASS_ADDRESS)
        add_slot(&slots, lower->ptr,
                 attribute_typed(lower, "sret", type_in_memory(lower, result->type)), 0);
    if (chain != CHAIN_NONE)
        add_slot(&slots, lower->ptr,
                 chain == CHAIN_REGISTER ? attribute_of(lower, "nest", 0) : NULL, 0);
    return slots;
}

static void set_attributes(Lower *lower, const Slots *slots, LLVMValueRef owner) {
    void (*add)(LLVMValueRef, LLVMAttributeIndex, LLVMAttributeRef) =
        LLVMIsAFunction(owner) ? LLVMAddAttributeAtIndex : LLVMAddCallSiteAttribute;
    for (unsigned i = 0; i < slots->count; i++) {
        if (slots->attributes[i])
            add(owner, i + 1, slots->attributes[i]);
        if (slots->aligns[i])
            add(owner, i + 1, attribute_of(lower, "align", slots->aligns[i]));
    }
}

static Chain chain_of(const Lower *lower, const Node *function) {
    bool is_private = function && !node_has(function, IS_ADDRESS_TAKEN | IS_PUBLIC);
    return is_private || lower->options.verifying ? CHAIN_ARGUMENT : CHAIN_REGISTER;
}

/* The object at a place, moved if need be so that it fills whole bytes of the passing's type. */
static Place whole_place(Lower *lower, Node *node, const Passing *passing) {
    Place place = place_of(lower, node);
    bool too_small =
        passing->way != PASS_ADDRESS && place.size >= 0 && place.size < passing->type->size;
    bool misaligned = passing->way == PASS_ON_STACK && place.align < 8;
    if (!place_is_bit_field(&place) && !too_small && !misaligned)
        return place;
    Place copy = place_temporary(lower, passing->type,
                                 passing->type->size < 0 ? place.size : passing->type->size, NULL);
    if (LLVMGetAlignment(copy.address) < 8)
        LLVMSetAlignment(copy.address, 8);
    memory_copy(lower, &copy, &place);
    return copy;
}

static void split_value(Lower *lower, Node *node, const Passing *passing, LLVMValueRef *values) {
    if (passing->way == PASS_NOTHING)
        return;
    if (passing->way == PASS_SCALAR) {
        values[0] = value_as(lower, node, passing->types[0]);
        return;
    }
    Place place = whole_place(lower, node, passing);
    place.tag = NULL;
    values[0] = place.address;
    for (unsigned i = 0; passing->way == PASS_PIECES && i < passing->count; i++) {
        Place piece = place_offset(lower, place, passing->positions[i]);
        values[i] = memory_read(lower, &piece, passing->types[i]);
    }
}

static void join_pieces(Lower *lower, Place place, const Passing *passing, LLVMValueRef *values) {
    place.tag = NULL;
    for (unsigned i = 0; i < passing->count && i < COUNT_OF(passing->types); i++) {
        Place piece = place_offset(lower, place, passing->positions[i]);
        memory_write(lower, &piece, values[i]);
    }
}

/* ---- Functions ------------------------------------------------------------------------------ */

LLVMValueRef call_declare(Lower *lower, Node *function, const Node *body) {
    const Node *signature = function->operands[3];
    Passing result = result_passing(lower, signature);
    Slots slots = begin_slots(lower, &result,
                              body && body->operands[1] ? chain_of(lower, function) : CHAIN_NONE,
                              signature->count);
    for (size_t i = 1; i < signature->count; i++) {
        Passing passing = passing_of(lower, signature->operands[i]);
        add_parameter(lower, &slots, &passing, false);
    }
    LLVMTypeRef type = LLVMFunctionType(result_type(lower, &result), slots.types, slots.count,
                                        !body && node_has(signature, IS_VARIADIC));
    LLVMValueRef value = LLVMAddFunction(lower->module, "", type);
    symbol_bind(lower, function, value, body != NULL);
    set_attributes(lower, &slots, value);
    ir_set_attribute(value, "noreturn", node_has(function, IS_NO_RETURN));
    ir_set_attribute(value, "returns_twice", node_has(function, IS_RETURNS_TWICE));
    ir_set_attribute(value, "nounwind", !body && node_has(function, IS_NO_THROW));
    return value;
}

static void receive(Lower *lower, Node *parameter, const Passing *passing, LLVMValueRef *values,
                    unsigned number) {
    if (passing->way == PASS_ON_STACK || passing->way == PASS_ADDRESS)
        parameter->lowered = values[0];
    Place place = place_of(lower, parameter);
    if (passing->way == PASS_SCALAR)
        memory_define(lower, parameter, values[0], !node_has(passing->type, IS_UNSIGNED));
    if (passing->way == PASS_PIECES)
        join_pieces(lower, place, passing, values);
    if (passing->count == 1 && parameter->name) {
        if (place.address != values[0]) {
            const char *name = pool_printf(&lower->pool, "%s.addr", parameter->name);
            LLVMSetValueName2(place.address, name, strlen(name));
        }
        LLVMSetValueName2(values[0], parameter->name, strlen(parameter->name));
    }
    if (number)
        debug_variable(lower, parameter, place.address, number);
}

void call_enter(Lower *lower) {
    Frame *frame = &lower->frame;
    const Node *signature = frame->definition.node->operands[3];
    const Node *body = frame->definition.node->operands[1], *parameters = body->operands[2];
    if (parameters->count + 1 != signature->count)
        lower_refuse(lower, "a subprogram whose parameters differ from its type's");
    LLVMValueRef *next =
        pool_alloc(&lower->pool, LLVMCountParams(frame->function) + 1, sizeof(LLVMValueRef));
    LLVMGetParams(frame->function, next);

    Node *result = body->operands[0], *chain = body->operands[1];
    if (result_passing(lower, signature).way == PASS_ADDRESS) {
        frame->result_address = *next++;
        if (node_has(result, IS_BY_REFERENCE))
            memory_define(lower, result, frame->result_address, false);
        else
            result->lowered = frame->result_address;
    }
    if (chain) {
        Passing passing = scalar_passing(lower, chain->type);
        receive(lower, chain, &passing, next++, 0);
    }
    for (unsigned i = 0; i < parameters->count; i++) {
        Passing passing = passing_of(lower, signature->operands[i + 1]);
        receive(lower, parameters->operands[i], &passing, next, i + 1);
        next += passing.count;
    }
}

void call_return(Lower *lower, Node *value) {
    Frame *frame = &lower->frame;
    const Node *own = frame->definition.node->operands[1]->operands[0];
    Passing result = result_passing(lower, frame->definition.node->operands[3]);
    LLVMValueRef values[2] = {0};
    if (result.way == PASS_ADDRESS && value && value != own && !node_has(own, IS_BY_REFERENCE)) {
        Place to = place_at(frame->result_address, result.type), from = place_of(lower, value);
        memory_copy(lower, &to, &from);
    }
    if (result.way == PASS_ADDRESS || result.count == 0) {
        LLVMBuildRetVoid(lower->builder);
    } else if (!value) {
        LLVMBuildRet(lower->builder, LLVMConstNull(result_type(lower, &result)));
    } else {
        split_value(lower, value, &result, values);
        if (result.count == 1)
            LLVMBuildRet(lower->builder, values[0]);
        else
            LLVMBuildAggregateRet(lower->builder, values, 2);
    }
}

/* ---- Calls ---------------------------------------------------------------------------------- */

LLVMValueRef call_emit(Lower *lower, LLVMTypeRef type, LLVMValueRef callee, LLVMValueRef *arguments,
                       unsigned count, Node *pad) {
    if (!pad)
        return LLVMBuildCall2(lower->builder, type, callee, arguments, count, "");
    LLVMBasicBlockRef landing = exception_pad(lower, pad), next = function_new_block(lower, "");
    LLVMValueRef call =
        LLVMBuildInvoke2(lower->builder, type, callee, arguments, count, next, landing, "");
    LLVMPositionBuilderAtEnd(lower->builder, next);
    return call;
}

LLVMValueRef call_external(Lower *lower, const char *name, LLVMTypeRef result,
                           LLVMValueRef *arguments, unsigned count, Node *pad) {
    LLVMTypeRef *types = pool_alloc(&lower->pool, count + 1, sizeof(LLVMTypeRef));
    for (unsigned i = 0; i < count; i++)
        types[i] = LLVMTypeOf(arguments[i]);
    LLVMTypeRef type = LLVMFunctionType(result ? result : LLVMVoidTypeInContext(lower->context),
                                        types, count, false);
    return call_emit(lower, type, symbol_external(lower, name, type), arguments, count, pad);
}

static Passing argument_passing(Lower *lower, const Node *call, size_t index) {
    const Node *signature = call->operands[CALL_SIGNATURE];
    if (index + 1 < signature->count)
        return passing_of(lower, signature->operands[index + 1]);
    return scalar_passing(lower, call->operands[CALL_ARGUMENTS + index]->type);
}

static LLVMValueRef emit_with_chain(Lower *lower, const Node *call, LLVMValueRef callee,
                                    LLVMValueRef chain, Passing *result, LLVMValueRef address) {
    const Node *signature = call->operands[CALL_SIGNATURE];
    size_t count = call->count - CALL_ARGUMENTS;
    Slots slots =
        begin_slots(lower, result, chain ? chain_of(lower, call_callee(call)) : CHAIN_NONE, count);
    slots.values[0] = address;
    if (chain)
        slots.values[slots.count - 1] = chain;
    unsigned fixed = slots.count;
    for (size_t i = 0; i < count; i++) {
        Passing passing = argument_passing(lower, call, i);
        split_value(lower, call->operands[CALL_ARGUMENTS + i], &passing,
                    slots.values + slots.count);
        add_parameter(lower, &slots, &passing, true);
        fixed = i + 1 < signature->count ? slots.count : fixed;
    }
    bool variadic = node_has(signature, IS_VARIADIC) || fixed < slots.count;
    LLVMTypeRef type = LLVMFunctionType(result_type(lower, result), slots.types, fixed, variadic);
    LLVMValueRef value =
        call_emit(lower, type, callee, slots.values, slots.count, call->operands[CALL_PAD]);
    set_attributes(lower, &slots, value);
    return value;
}

/* An odd address lies one byte into a descriptor, which holds a static chain and then the code. */
static LLVMValueRef emit_by_descriptor(Lower *lower, const Node *call, LLVMValueRef callee,
                                       Passing *result, LLVMValueRef address) {
    LLVMBuilderRef builder = lower->builder;
    LLVMBasicBlockRef done = function_new_block(lower, "called");
    LLVMBasicBlockRef ways[] = {function_new_block(lower, "nested"),
                                function_new_block(lower, "plain")};
    LLVMValueRef odd = LLVMBuildAnd(builder, value_cast(lower, callee, lower->i64, false),
                                    constant_i64(lower, 1), "");
    LLVMBuildCondBr(builder, LLVMBuildIsNotNull(builder, odd, ""), ways[0], ways[1]);
    LLVMValueRef values[2] = {0};
    for (int i = 0; i < 2; i++) {
        LLVMPositionBuilderAtEnd(builder, ways[i]);
        LLVMValueRef chain = NULL, code = callee;
        if (i == 0) {
            Place descriptor = place_offset(lower, (Place){.address = callee, .align = 1}, -8);
            Place second = place_offset(lower, descriptor, 64);
            chain = memory_read(lower, &descriptor, lower->ptr);
            code = memory_read(lower, &second, lower->ptr);
        }
        values[i] = emit_with_chain(lower, call, code, chain, result, address);
        ways[i] = LLVMGetInsertBlock(builder);
        LLVMBuildBr(builder, done);
    }
    LLVMPositionBuilderAtEnd(builder, done);
    if (LLVMGetTypeKind(LLVMTypeOf(values[0])) == LLVMVoidTypeKind)
        return values[0];
    LLVMValueRef either = LLVMBuildPhi(builder, LLVMTypeOf(values[0]), "");
    LLVMAddIncoming(either, values, ways, 2);
    return either;
}

/* A complex temporary has no place of its own. */
static Place target_place(Lower *lower, Node *target) {
    return target->kind == NODE_SSA_NAME
               ? place_temporary(lower, target->type, target->type->size, NULL)
               : place_of(lower, target);
}

static void finish_target(Lower *lower, Node *target, const Place *place, const Place *built) {
    if (built->address != place->address)
        memory_copy(lower, place, built);
    if (target->kind == NODE_SSA_NAME)
        memory_define(lower, target, memory_load(lower, place), false);
}

static void store_result(Lower *lower, Node *target, const Passing *result, LLVMValueRef value) {
    if (result->way == PASS_SCALAR) {
        memory_define(lower, target, value, !node_has(result->type, IS_UNSIGNED));
        return;
    }
    LLVMValueRef pieces[] = {value, NULL};
    for (unsigned i = 0; result->count == 2 && i < 2; i++)
        pieces[i] = LLVMBuildExtractValue(lower->builder, value, i, "");
    Place place = target_place(lower, target);
    bool fits = !place_is_bit_field(&place) && place.size >= result->type->size;
    Place whole = fits ? place : place_temporary(lower, result->type, result->type->size, NULL);
    join_pieces(lower, whole, result, pieces);
    finish_target(lower, target, &place, &whole);
}

void call_lower(Lower *lower, const Node *call) {
    if (builtin_lower(lower, call) ||
        (lower->options.verifying && verifier_lower_call(lower, call)))
        return;
    Node *target = call->operands[CALL_TARGET], *chain = call->operands[CALL_CHAIN];
    Passing result = result_passing(lower, call->operands[CALL_SIGNATURE]);
    Place place = {0}, built = {0};
    if (result.way == PASS_ADDRESS) {
        place = target ? target_place(lower, target) : place;
        bool in_place = target && !place_is_bit_field(&place) &&
                        (node_has(call, IS_IN_PLACE) || result.type->size < 0);
        built = in_place ? place : place_temporary(lower, result.type, result.type->size, NULL);
    }
    LLVMValueRef callee =
        signal_guard_callee(lower, call, value_as(lower, call->operands[CALL_CALLEE], lower->ptr));
    bool described = node_has(call, IS_BY_DESCRIPTOR) && !call_callee(call) &&
                     closures_may_describe(lower, call->operands[CALL_SIGNATURE]);
    LLVMValueRef value = described
                             ? emit_by_descriptor(lower, call, callee, &result, built.address)
                             : emit_with_chain(lower, call, callee,
                                               chain ? value_as(lower, chain, lower->ptr) : NULL,
                                               &result, built.address);
    if (target && result.way == PASS_ADDRESS)
        finish_target(lower, target, &place, &built);
    else if (target && (result.way == PASS_SCALAR || result.way == PASS_PIECES))
        store_result(lower, target, &result, value);
    if (lower->options.verifying)
        verifier_finish_call(lower, call);
}
