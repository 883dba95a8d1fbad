/* The module: its symbols, and then each function. */
#include "lower.h"

#include <string.h>

#define WORKGROUP_SPACE 3
#define UNWIND_TABLE_ASYNC 2

/* LLVM puts calls of these in place of loops and of other calls. */
#define SUBSTITUTED                                                                                \
    "bcmp calloc exp2 exp2f fputc fputs fwrite ldexp ldexpf memchr memcmp memcpy memmove memset "  \
    "putchar puts sincos sincosf sqrt sqrtf stpcpy strchr strcpy strlen wcslen"

LLVMTypeRef lower_type(const Lowering *l, const MtlcType *type) {
    unsigned bits = type_bits(type);
    if (type->kind == MTLC_TYPE_VOID)
        return LLVMVoidTypeInContext(l->context);
    if (!bits)
        return LLVMArrayType2(l->integers[0], type->size);
    if (mtlc_type_is_float(type))
        return l->floats[bits == 64];
    return type_is_pointer(type) ? l->pointer : l->integers[__builtin_ctz(bits / 8)];
}

static LLVMAttributeRef attribute(LLVMContextRef context, const char *name, uint64_t value) {
    return LLVMCreateEnumAttribute(context, LLVMGetEnumAttributeKindForName(name, strlen(name)),
                                   value);
}

void lower_attribute(LLVMValueRef function_or_call, unsigned index, const char *name) {
    LLVMAttributeRef made = attribute(LLVMGetValueContext(function_or_call), name, 0);
    if (LLVMIsAFunction(function_or_call))
        LLVMAddAttributeAtIndex(function_or_call, index, made);
    else
        LLVMAddCallSiteAttribute(function_or_call, index, made);
}

LLVMValueRef lower_function_symbol(Lowering *l, int symbol, LLVMTypeRef type) {
    if (!l->symbols[symbol])
        l->symbols[symbol] =
            LLVMAddFunction(l->module, l->program->symbols.items[symbol].name, type);
    return l->symbols[symbol];
}

static LLVMValueRef first_value(Lowering *l, const Symbol *symbol) {
    if (symbol->bytes)
        return LLVMConstStringInContext2(l->context, symbol->bytes, symbol->size, true);
    if (symbol->kind == SYMBOL_WORKGROUP)
        return LLVMGetPoison(
            LLVMArrayType2(lower_type(l, symbol->type->base_type), symbol->type->array_size));
    if (symbol->number && symbol->defined)
        return lower_convert(l, (Operand){.literal = symbol->number}, symbol->type);
    return LLVMConstNull(lower_type(l, symbol->type));
}

static LLVMValueRef declare_data(Lowering *l, const Symbol *symbol) {
    LLVMValueRef first = first_value(l, symbol);
    bool is_shared = symbol->kind == SYMBOL_WORKGROUP;
    LLVMValueRef global = LLVMAddGlobalInAddressSpace(l->module, LLVMTypeOf(first), symbol->name,
                                                      is_shared ? WORKGROUP_SPACE : 0);
    LLVMSetAlignment(global, symbol->type ? (unsigned)type_alignment(symbol->type) : 1);
    if (symbol->defined)
        LLVMSetInitializer(global, first);
    if (symbol->kind == SYMBOL_STRING) {
        LLVMSetLinkage(global, LLVMPrivateLinkage);
        LLVMSetGlobalConstant(global, true);
        LLVMSetUnnamedAddress(global, LLVMGlobalUnnamedAddr);
    }
    if (!is_shared)
        return global;
    LLVMSetLinkage(global, LLVMInternalLinkage);
    return LLVMConstAddrSpaceCast(global, l->pointer);
}

static void add_flag(LLVMValueRef function, const char *name) {
    LLVMAddAttributeAtIndex(
        function, LLVMAttributeFunctionIndex,
        LLVMCreateStringAttribute(LLVMGetValueContext(function), name, strlen(name), "", 0));
}

/* A function of the program's may have the name of one in the C library, and another meaning. */
static void describe_functions(Lowering *l) {
    const LLVMAttributeRef common[] = {attribute(l->context, "nobuiltin", 0),
                                       attribute(l->context, "null_pointer_is_valid", 0),
                                       attribute(l->context, "uwtable", UNWIND_TABLE_ASYNC)};
    bool replaces_library = false;
    Pool pool = {0};
    for (const char **name = pool_split(&pool, SUBSTITUTED, " "); *name; name++) {
        LLVMValueRef function = LLVMGetNamedFunction(l->module, *name);
        replaces_library |= function && !LLVMIsDeclaration(function);
    }
    pool_destroy(&pool);
    /* No pass for a CPU may put a barrier, or a call that leads to one, under more conditions. */
    LLVMValueRef barrier = LLVMGetNamedFunction(l->module, "gpu_barrier");
    if (barrier)
        lower_attribute(barrier, LLVMAttributeFunctionIndex, "convergent");

    for (size_t i = 0; i < l->program->functions.count; i++) {
        const MtlcFn *fn = l->program->functions.items[i];
        LLVMValueRef function = l->symbols[fn->symbol];
        for (size_t j = 0; j < COUNT_OF(common); j++)
            LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, common[j]);
        if (fn->inlining != INLINING_FREE)
            lower_attribute(function, LLVMAttributeFunctionIndex,
                            fn->inlining == INLINING_ALWAYS ? "alwaysinline" : "noinline");
        if (barrier)
            lower_attribute(function, LLVMAttributeFunctionIndex, "convergent");
        if (fn->is_kernel)
            add_flag(function, "mtlc-kernel");
        if (replaces_library)
            add_flag(function, "no-builtins");
    }
}

static void lowering_begin(Lowering *l) {
    l->context = LLVMContextCreate();
    LLVMContextSetDiscardValueNames(l->context, true);
    l->module = LLVMModuleCreateWithNameInContext("module", l->context);
    l->builder = LLVMCreateBuilderInContext(l->context);
    l->bit = LLVMInt1TypeInContext(l->context);
    for (unsigned i = 0; i < COUNT_OF(l->integers); i++)
        l->integers[i] = LLVMIntTypeInContext(l->context, 8U << i);
    l->floats[0] = LLVMFloatTypeInContext(l->context);
    l->floats[1] = LLVMDoubleTypeInContext(l->context);
    l->pointer = LLVMPointerTypeInContext(l->context, 0);
    l->symbols = mem_alloc(l->program->symbols.count, sizeof(LLVMValueRef));
    l->values = mem_alloc(l->program->values.count, sizeof(LLVMValueRef));
    l->is_stray = mem_alloc(l->program->values.count, sizeof(bool));
}

static void lowering_end(Lowering *l) {
    LLVMDisposeBuilder(l->builder);
    flow_destroy(&l->flow);
    free(l->symbols);
    free(l->values);
    free(l->is_stray);
    free(l->pointer_sums.items);
    free(l->blocks.items);
    free(l->block_values.items);
    free(l->arguments.items);
    free(l->types.items);
}

LLVMModuleRef program_lower(MtlcBuilder *builder, bool for_gpu) {
    Lowering lowering = {.program = builder, .for_gpu = for_gpu}, *l = &lowering;
    lowering_begin(l);
    for (size_t i = 0; i < builder->symbols.count; i++) {
        const Symbol *symbol = &builder->symbols.items[i];
        if (symbol->kind == SYMBOL_FUNCTION)
            l->symbols[i] = lower_declare_function(l, symbol);
        else if (symbol->kind != SYMBOL_UNDECLARED)
            l->symbols[i] = declare_data(l, symbol);
    }
    for (size_t i = 0; i < builder->functions.count && mtlc_builder_ok(builder); i++)
        lower_function(l, builder->functions.items[i]);
    describe_functions(l);
    lower_finish_pointer_sums(l);
    lines_finish(l);
    lowering_end(l);
    if (mtlc_builder_ok(builder))
        return l->module;
    LLVMContextDispose(l->context);
    return NULL;
}
