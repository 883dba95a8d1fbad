/* printf for PTX: a call to the driver's vprintf, with the arguments in a struct. The driver knows
 * nothing of OpenCL's vector conversions, so "%v2d" becomes "%d,%d". For SPIR-V it stays a call,
 * with only the lengths that OpenCL knows. */
#include "lowering.h"

#include <string.h>

#define MAX_ARGUMENTS 32 /* the driver prints the rest of the format as it stands */

static LLVMValueRef promote(Lowering *lowering, LLVMValueRef value, bool is_signed) {
    LLVMTypeRef type = LLVMTypeOf(value);
    LLVMContextRef context = lowering->context;
    switch (LLVMGetTypeKind(type)) {
    case LLVMHalfTypeKind:
    case LLVMFloatTypeKind:
        return LLVMBuildFPExt(lowering->builder, value, LLVMDoubleTypeInContext(context), "");
    case LLVMPointerTypeKind:
        return LLVMBuildPointerCast(lowering->builder, value, LLVMPointerTypeInContext(context, 0),
                                    "");
    case LLVMIntegerTypeKind:
        if (LLVMGetIntTypeWidth(type) < 32)
            return LLVMBuildIntCast2(lowering->builder, value, LLVMInt32TypeInContext(context),
                                     is_signed, "");
        return value;
    default:
        return value;
    }
}

/* `at` is past the '%', and the conversion has a 'v' at `vector`. Returns its end. */
static const char *spread_vector(Lowering *lowering, const char *at, const char *vector,
                                 LLVMValueRef value, Buffer *format, Values *values) {
    const char *kind = vector + 1 + strspn(vector + 1, "0123456789hl");
    LLVMTypeRef type = LLVMTypeOf(value);
    bool is_long = LLVMGetElementType(type) == LLVMInt64TypeInContext(lowering->context);
    for (unsigned lane = 0; lane < LLVMGetVectorSize(type); lane++) {
        LLVMValueRef index = LLVMConstInt(LLVMInt32TypeInContext(lowering->context), lane, 0);
        LLVMValueRef element = LLVMBuildExtractElement(lowering->builder, value, index, "");
        buffer_printf(format, "%s%%%.*s%s%.1s", lane ? "," : "", (int)(vector - at), at,
                      is_long ? "ll" : "", kind);
        VEC_PUSH(*values, promote(lowering, element, *kind == 'd' || *kind == 'i'));
    }
    return kind + (*kind != '\0');
}

/* The format for vprintf, and the values that it prints. */
static LLVMValueRef gather(Lowering *lowering, LLVMValueRef call, Values *values) {
    const char *at = constant_text(LLVMGetOperand(call, 0));
    Buffer format = {0};
    bool has_vectors = false;
    for (unsigned i = 1; i < LLVMGetNumArgOperands(call); i++) {
        LLVMValueRef value = LLVMGetOperand(call, i);
        while (at && *at && (*at != '%' || at[1] == '%')) {
            size_t length = *at == '%' ? 2 : 1;
            buffer_add(&format, at, length);
            at += length;
        }
        const char *vector = at && *at ? at + 1 + strspn(at + 1, "-+ #.0123456789") : "";
        if (*vector == 'v' && LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind) {
            at = spread_vector(lowering, at + 1, vector, value, &format, values);
            has_vectors = true;
            continue;
        }
        if (at && *at)
            buffer_add(&format, at++, 1);
        VEC_PUSH(*values, promote(lowering, value, true));
    }
    buffer_printf(&format, "%s", at ? at : "");
    LLVMValueRef text = has_vectors
                            ? LLVMBuildGlobalString(lowering->builder, format.data, "format")
                            : promote(lowering, LLVMGetOperand(call, 0), false);
    free(format.data);
    return text;
}

static LLVMValueRef pack(Lowering *lowering, LLVMValueRef call, const Values *values) {
    LLVMBuilderRef builder = lowering->builder;
    if (!values->count)
        return LLVMConstNull(LLVMPointerTypeInContext(lowering->context, 0));
    LLVMTypeRef types[MAX_ARGUMENTS];
    for (size_t i = 0; i < values->count; i++)
        types[i] = LLVMTypeOf(values->items[i]);
    LLVMTypeRef type = LLVMStructTypeInContext(lowering->context, types, values->count, false);
    LLVMValueRef function = ir_function_of(call);
    gpu_build_before(builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
    LLVMValueRef packed = LLVMBuildAlloca(builder, type, "");
    gpu_build_before(builder, call);
    for (size_t i = 0; i < values->count; i++)
        LLVMBuildStore(builder, values->items[i],
                       LLVMBuildStructGEP2(builder, type, packed, i, ""));
    return packed;
}

/* OpenCL has only `l` for 64 bits, and prints nothing for C's `ll`, `j`, `t` and `z`. */
static void shorten_lengths(Lowering *lowering, LLVMValueRef call) {
    LLVMValueRef old = LLVMGetOperand(call, 0);
    const char *text = constant_text(old);
    Buffer format = {0};
    for (const char *at = text; at && *at;) {
        size_t length = *at == '%' ? 1 + strspn(at + 1, "-+ #.*0123456789") : 1;
        length += *at == '%' && at[length] == '%';
        bool is_conversion = *at == '%' && (length == 1 || at[length - 1] != '%');
        buffer_add(&format, at, length);
        at += length;
        if (is_conversion && strspn(at, "ljtz")) {
            buffer_add(&format, "l", 1);
            at += strspn(at, "ljtz");
        }
    }
    if (text && !text_equals(text, buffer_text(&format))) {
        LLVMValueRef bytes =
            LLVMConstStringInContext2(lowering->context, format.data, format.size, false);
        LLVMValueRef variable = LLVMAddGlobalInAddressSpace(
            lowering->ir, LLVMTypeOf(bytes), "format", LLVMGetPointerAddressSpace(LLVMTypeOf(old)));
        LLVMSetInitializer(variable, bytes);
        LLVMSetGlobalConstant(variable, true);
        LLVMSetLinkage(variable, LLVMPrivateLinkage);
        LLVMSetOperand(call, 0, variable);
    }
    free(format.data);
}

static bool lower_call(Lowering *lowering, LLVMValueRef call) {
    if (!LLVMCountParams(ir_callee(call)) || !LLVMGetNumArgOperands(call) ||
        LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(call, 0))) != LLVMPointerTypeKind ||
        (LLVMGetFirstUse(call) && LLVMTypeOf(call) != LLVMInt32TypeInContext(lowering->context)))
        return gpu_refuse(lowering->host, call, "printf takes a format and gives an i32");
    if (!lowering->ptx) {
        shorten_lengths(lowering, call);
        return true;
    }
    bool is_opencl = type_points_into(LLVMTypeOf(LLVMGetOperand(call, 0)), SPACE_PTX_CONSTANT);
    Values values = {0};
    gpu_build_before(lowering->builder, call);
    LLVMValueRef args[] = {gather(lowering, call, &values), NULL};
    bool ok =
        values.count <= MAX_ARGUMENTS ||
        gpu_refuse(lowering->host, call, "PTX's printf takes at most %d values", MAX_ARGUMENTS);
    if (ok) {
        LLVMTypeRef i32 = LLVMInt32TypeInContext(lowering->context);
        args[1] = pack(lowering, call, &values);
        LLVMValueRef result = gpu_call(lowering->builder, "vprintf", i32, args, 2);
        /* OpenCL's gives 0 or -1, and the driver's a count or something negative. */
        if (is_opencl)
            result = LLVMBuildAShr(lowering->builder, result, LLVMConstInt(i32, 31, 0), "");
        gpu_replace(call, result);
    }
    free(values.items);
    return ok;
}

bool printf_lower(Lowering *lowering) {
    LLVMValueRef function = LLVMGetNamedFunction(lowering->ir, "printf");
    if (!function || !LLVMIsDeclaration(function))
        return true;
    /* Or else the optimizer would turn some calls into puts. */
    ir_set_attribute(function, "nobuiltin", true);
    Values calls = function_calls(function);
    bool ok = true;
    for (size_t i = 0; ok && i < calls.count; i++)
        ok = lower_call(lowering, calls.items[i]);
    free(calls.items);
    return ok;
}
