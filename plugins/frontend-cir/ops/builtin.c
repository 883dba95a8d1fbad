/* Hints, inline assembly and the compiler's other builtins. */
#include "checks_shim.h"
#include "ops.h"

#include <string.h>

/* LLVM's bundles and the like only permit optimizations, so the predicate is all that is kept. */
static LLVMValueRef lower_assume(Lower *lower, Op *op) {
    call_intrinsic(lower, "llvm.assume", lower->void_type, ARGUMENTS(operand(op, 0)));
    return NULL;
}

static LLVMValueRef lower_expect(Lower *lower, Op *op) {
    const Item *probability = item_of_kind(op->items, ITEM_NUMBER);
    if (!probability)
        return lower_intrinsic(lower, op);
    LLVMValueRef likelihood =
        LLVMConstReal(LLVMDoubleTypeInContext(lower->context), strtod(probability->at, NULL));
    return call_intrinsic(lower, "llvm.expect.with.probability", result_llvm_type(lower, op),
                          ARGUMENTS(operand(op, 0), operand(op, 1), likelihood));
}

static LLVMValueRef lower_is_constant(Lower *lower, Op *op) {
    return operand_type(op, 0)->bits ? lower_intrinsic(lower, op) : boolean(lower, false);
}

static LLVMValueRef lower_object_size(Lower *lower, Op *op) {
    return call_intrinsic(lower, "llvm.objectsize", result_llvm_type(lower, op),
                          ARGUMENTS(operand(op, 0), boolean(lower, op_has(op, "min")),
                                    boolean(lower, op_has(op, "nullunknown")),
                                    boolean(lower, op_has(op, "dynamic"))));
}

static LLVMValueRef lower_prefetch(Lower *lower, Op *op) {
    enum { DATA_CACHE = 1 };
    call_intrinsic(
        lower, "llvm.prefetch", lower->void_type,
        ARGUMENTS(operand(op, 0), int32(lower, op_has(op, "write")),
                  int32(lower, item_integer(lower, op_word(lower, op, "locality")->first)),
                  int32(lower, DATA_CACHE)));
    return NULL;
}

static void clear_bits(Lower *lower, LLVMValueRef base, int64_t byte, int64_t from, int64_t to) {
    LLVMValueRef address = add_offset(lower, base, byte);
    LLVMValueRef kept = LLVMConstInt(lower->i8, ~((1U << to) - (1U << from)) & 0xff, false);
    store_raw(lower, LLVMBuildAnd(lower->builder, load_raw(lower, lower->i8, address, 1), kept, ""),
              address, 1);
}

/* (align(N) %p, [#cir.offset_pair<FIRST-BIT, END-BIT>...]) */
static LLVMValueRef lower_clear_padding(Lower *lower, Op *op) {
    FOR_EACH_ITEM (pair, op_item(lower, op, ITEM_LIST)->first) {
        int64_t from = item_integer(lower, pair->first),
                to = item_integer(lower, pair->first->next);
        if (from < 0 || to < from)
            cir_fail(lower->cir, pair->at, "this is no range of bits");
        int64_t first = from / 8 + (from % 8 != 0), last = to / 8;
        if (from % 8)
            clear_bits(lower, operand(op, 0), from / 8, from % 8, first > last ? to % 8 : 8);
        if (first < last)
            LLVMBuildMemSet(lower->builder, add_offset(lower, operand(op, 0), first),
                            LLVMConstNull(lower->i8), int64(lower, last - first), 1);
        if (to % 8 && first <= last)
            clear_bits(lower, operand(op, 0), last, 0, to % 8);
    }
    return NULL;
}

/* Several results come as an LLVM struct, and a record value lives in memory. */
static LLVMTypeRef results_type(Lower *lower, Op *op) {
    op->type = op->type_count > op->input_type_count ? op->types[op->input_type_count]
                                                     : lower->cir->void_type;
    if (op->type->kind == TYPE_VOID)
        return lower->void_type;
    if (!is_aggregate(op->type))
        return result_llvm_type(lower, op);
    require(lower, op, op->type->kind == TYPE_STRUCT);
    LLVMTypeRef *members = cir_alloc(lower->cir, op->type->count, sizeof(*members));
    for (size_t i = 0; i < op->type->count; i++) {
        require(lower, op, !is_aggregate(op->type->members[i].type));
        members[i] = layout_of(lower, op->type->members[i].type)->value;
    }
    return LLVMStructTypeInContext(lower->context, members, (unsigned)op->type->count, false);
}

static LLVMValueRef results_of(Lower *lower, const Op *op, LLVMValueRef call) {
    if (!is_aggregate(op->type))
        return call;
    LLVMValueRef record = new_slot(lower, op->type);
    for (unsigned i = 0; i < op->type->count; i++) {
        LLVMValueRef member = to_stored(lower, op->type->members[i].type,
                                        LLVMBuildExtractValue(lower->builder, call, i, ""));
        store_raw(lower, member,
                  add_offset(lower, record, (int64_t)layout_of(lower, op->type)->offsets[i]), 1);
    }
    return record;
}

static LLVMValueRef lower_named_intrinsic(Lower *lower, Op *op) {
    const char *name = op_item(lower, op, ITEM_STRING)->name->text;
    if (!text_starts_with(name, "llvm."))
        name = pool_printf(&lower->cir->pool, "llvm.%s", name);
    LLVMTypeRef result = results_type(lower, op);
    return results_of(lower, op, call_intrinsic(lower, name, result, op_arguments(lower, op)));
}

typedef struct {
    const char *text, *constraints;
    bool has_side_effects, is_intel;
} Assembly;

/* LLVM reads the two letters after ^, and the N after @N, without looking for the end. */
static bool has_whole_codes(const char *constraints) {
    for (const char *at = constraints; *at; at++) {
        size_t left =
            *at == '^' || *at == '@' || *at == '{' ? strcspn(at + 1, *at == '{' ? "}," : ",") : 0;
        if (*at == '{')
            at += left;
        else if (*at == '^'
                     ? left < 2
                     : *at == '@' && (at[1] < '1' || at[1] > '9' || left <= (size_t)(at[1] - '0')))
            return false;
    }
    return true;
}

static LLVMValueRef call_assembly(Lower *lower, Assembly assembly, LLVMTypeRef result,
                                  Arguments arguments) {
    LLVMTypeRef type = type_of_call(lower, result, arguments);
    if (!has_whole_codes(assembly.constraints) || !shim_constraints_fit(assembly.constraints, type))
        FAIL(lower, "the constraints '%s' do not fit the operands and results",
             assembly.constraints);
    LLVMValueRef code = LLVMGetInlineAsm(
        type, assembly.text, strlen(assembly.text), assembly.constraints,
        strlen(assembly.constraints), assembly.has_side_effects, false,
        assembly.is_intel ? LLVMInlineAsmDialectIntel : LLVMInlineAsmDialectATT, false);
    LLVMValueRef call = build_call(lower, type, code, arguments, NULL);
    add_attribute(lower, call, LLVMAttributeFunctionIndex, "nounwind", 0);
    return call;
}

/* (FLAVOR, out = [...], in = [...], in_out = [...], {"TEXT" "CONSTRAINTS"}) side_effects? (-> T)?
 */
static LLVMValueRef lower_assembly(Lower *lower, Op *op) {
    const Item *strings = op_item(lower, op, ITEM_DICTIONARY)->first;
    Assembly assembly = {.text = item_name(lower, strings, ITEM_STRING)->text,
                         .has_side_effects = op_has(op, "side_effects"),
                         .is_intel = op_has(op, "x86_intel")};
    assembly.constraints = item_name(lower, strings->next, ITEM_STRING)->text;
    LLVMTypeRef result = results_type(lower, op);
    LLVMValueRef call = call_assembly(lower, assembly, result, op_arguments(lower, op));

    /* An operand in memory is `%address : T (maybe_memory)`. */
    unsigned position = 0;
    FOR_EACH_ITEM (group, op->items) {
        FOR_EACH_ITEM (item,
                       group->kind == ITEM_WORD && group->first ? group->first->first : NULL) {
            position += item->kind == ITEM_VALUE;
            if (item->kind != ITEM_LIST || !position)
                continue;
            require(lower, op,
                    position <= op->operand_count &&
                        operand_type(op, position - 1)->kind == TYPE_POINTER);
            add_type_attribute(lower, call, position, "elementtype",
                               operand_type(op, position - 1)->element);
        }
    }
    return results_of(lower, op, call);
}

static LLVMValueRef lower_cpuid(Lower *lower, Op *op) {
    /* rbx may be the compiler's base pointer. */
    Assembly cpuid = {.text = "xchgq %rbx, ${1:q}\ncpuid\nxchgq %rbx, ${1:q}",
                      .constraints = "={ax},=r,={cx},={dx},0,2",
                      .has_side_effects = true};
    require(lower, op, lower->is_x86 && LLVMTypeOf(operand(op, 1)) == lower->i32);
    LLVMTypeRef four = LLVMStructTypeInContext(
        lower->context, (LLVMTypeRef[]){lower->i32, lower->i32, lower->i32, lower->i32}, 4, false);
    LLVMValueRef registers =
        call_assembly(lower, cpuid, four, ARGUMENTS(operand(op, 1), operand(op, 2)));
    for (unsigned i = 0; i < 4; i++)
        store_raw(lower, LLVMBuildExtractValue(lower->builder, registers, i, ""),
                  add_offset(lower, operand(op, 0), 4 * (int64_t)i), 4);
    return NULL;
}

const OpRow builtin_ops[] = {
    {"assume", "b*", 0, "align dereferenceable separate_storage", lower_assume},
    {"assume_aligned", "p?i", AS_FIRST, "alignment 0 [", lower_identity},
    {"assume_separate_storage", "pp", 0, "", lower_identity},
    {"expect", "i=", AS_FIRST, "0", lower_expect, .intrinsic = "llvm.expect"},
    {"is_constant", "a", A_BOOL, "", lower_is_constant, .intrinsic = "llvm.is.constant"},
    {"objsize", "p", 'i', "min max nullunknown dynamic", lower_object_size},
    {"prefetch", "p", 0, "read write locality", lower_prefetch},
    {"clear_cache", "pp", 0, "", lower_intrinsic, .intrinsic = "llvm.clear_cache"},
    {"clear_padding", "p", 0, "align [", lower_clear_padding},
    {"return_address", "i", A_POINTER, "", lower_intrinsic, .intrinsic = "llvm.returnaddress"},
    {"frame_address", "i", A_POINTER, "", lower_intrinsic, .intrinsic = "llvm.frameaddress"},
    {"address_of_return_address", "", A_POINTER, "", lower_intrinsic,
     .intrinsic = "llvm.addressofreturnaddress"},
    {"call_llvm_intrinsic", "*", OWN_TYPE, "\"", lower_named_intrinsic},
    {"asm", "*", OWN_TYPE, "x86_att x86_intel out in in_out () side_effects", lower_assembly},
    {"cpuid", "pi=", 0, "", lower_cpuid},
    {0},
};
