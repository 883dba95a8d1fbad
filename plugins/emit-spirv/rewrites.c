/* Intrinsics and instructions that the back end lacks, or that need an extension to OpenCL 1.2,
 * spelled out in plain ones. Each rewrite is for one lane, of any width. */
#include "spirv.h"

#include <llvm-c/Target.h>
#include <string.h>

typedef struct {
    LLVMBuilderRef builder;
    LLVMValueRef old;
    LLVMValueRef a, b, c; /* its first operands */
    LLVMTypeRef type;     /* of `a` */
    LLVMTypeRef result;
    unsigned bits; /* of one lane of `a` */
} Site;

static LLVMTypeRef lane_of(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
}

static unsigned lanes_of(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetVectorSize(type) : 1;
}

/* A label or metadata has no size, and counts as a byte. */
static unsigned lane_bits(LLVMValueRef instruction, LLVMTypeRef type) {
    LLVMModuleRef ir = LLVMGetGlobalParent(ir_function_of(instruction));
    return LLVMTypeIsSized(type) ? LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(ir), lane_of(type))
                                 : 8;
}

static LLVMValueRef number(const Site *site, unsigned long long value) {
    return LLVMConstInt(site->type, value, false);
}

static LLVMValueRef binary(const Site *site, LLVMOpcode opcode, LLVMValueRef a, LLVMValueRef b) {
    return LLVMBuildBinOp(site->builder, opcode, a, b, "");
}

static LLVMValueRef compare(const Site *site, LLVMIntPredicate predicate, LLVMValueRef a,
                            LLVMValueRef b) {
    return LLVMBuildICmp(site->builder, predicate, a, b, "");
}

static LLVMValueRef choose(const Site *site, LLVMValueRef condition, LLVMValueRef a,
                           LLVMValueRef b) {
    return LLVMBuildSelect(site->builder, condition, a, b, "");
}

static LLVMValueRef is_negative(const Site *site, LLVMValueRef value) {
    return compare(site, LLVMIntSLT, value, LLVMConstNull(LLVMTypeOf(value)));
}

/* ---- Intrinsics. `how` is the row's own datum. ---- */

static LLVMValueRef extreme(const Site *site, int how) {
    return choose(site, compare(site, (LLVMIntPredicate)how, site->a, site->b), site->a, site->b);
}

static LLVMValueRef absolute(const Site *site, int how) {
    (void)how;
    return choose(site, is_negative(site, site->a), LLVMBuildNeg(site->builder, site->a, ""),
                  site->a);
}

static LLVMValueRef three_way(const Site *site, int how) {
    LLVMTypeRef type = site->result;
    LLVMValueRef above = compare(site, (LLVMIntPredicate)how, site->b, site->a);
    return choose(site, compare(site, (LLVMIntPredicate)how, site->a, site->b),
                  LLVMConstAllOnes(type), LLVMBuildZExt(site->builder, above, type, ""));
}

/* Reverses the order of the pieces of `how` bits. */
static LLVMValueRef reverse(const Site *site, int how) {
    LLVMValueRef result = number(site, 0);
    for (unsigned at = 0; at < site->bits; at += how) {
        LLVMValueRef piece =
            binary(site, LLVMAnd, binary(site, LLVMLShr, site->a, number(site, at)),
                   number(site, (1U << how) - 1));
        result = binary(site, LLVMOr, result,
                        binary(site, LLVMShl, piece, number(site, site->bits - how - at)));
    }
    return result;
}

static LLVMValueRef funnel(const Site *site, int how) {
    bool left = how == LLVMShl;
    LLVMValueRef by = binary(site, LLVMURem, site->c, number(site, site->bits));
    LLVMOpcode back = left ? LLVMLShr : LLVMShl;
    /* Two shifts, since one by the whole width is undefined. */
    LLVMValueRef other = binary(site, back, left ? site->b : site->a, number(site, 1));
    other = binary(site, back, other, binary(site, LLVMSub, number(site, site->bits - 1), by));
    return binary(site, LLVMOr, binary(site, (LLVMOpcode)how, left ? site->a : site->b, by), other);
}

enum { COUNT_ONES, COUNT_LEADING, COUNT_TRAILING };

static LLVMValueRef count_bits(const Site *site, int how) {
    if (site->bits > 64)
        return NULL;
    LLVMBuilderRef builder = site->builder;
    unsigned wide = site->bits <= 32 ? 32 : 64;
    LLVMValueRef value = site->a;
    if (how == COUNT_TRAILING)
        value = binary(site, LLVMAnd, LLVMBuildNot(builder, value, ""),
                       binary(site, LLVMSub, value, number(site, 1)));
    value = LLVMBuildZExt(builder, value,
                          LLVMIntTypeInContext(LLVMGetTypeContext(site->type), wide), "");
    value = gpu_call_opencl(builder, how == COUNT_LEADING ? "clz" : "popcount", LLVMTypeOf(value),
                            &value, 1);
    if (how == COUNT_LEADING)
        value = binary(site, LLVMSub, value, LLVMConstInt(LLVMTypeOf(value), wide - site->bits, 0));
    return LLVMBuildTrunc(builder, value, site->type, "");
}

enum { SIGNED = 1 << 8, SATURATE = 1 << 9, OPCODE = SIGNED - 1 };

static LLVMValueRef overflows(const Site *site, int how, LLVMValueRef result) {
    LLVMOpcode opcode = how & OPCODE;
    if (opcode == LLVMMul) {
        LLVMTypeRef wide = LLVMIntTypeInContext(LLVMGetTypeContext(site->type), 2 * site->bits);
        LLVMValueRef product =
            binary(site, LLVMMul, LLVMBuildIntCast2(site->builder, site->a, wide, how & SIGNED, ""),
                   LLVMBuildIntCast2(site->builder, site->b, wide, how & SIGNED, ""));
        LLVMValueRef high = binary(site, LLVMLShr, product, LLVMConstInt(wide, site->bits, 0));
        return compare(site, LLVMIntNE, LLVMBuildTrunc(site->builder, high, site->type, ""),
                       how & SIGNED ? binary(site, LLVMAShr, result, number(site, site->bits - 1))
                                    : number(site, 0));
    }
    if (!(how & SIGNED))
        return compare(site, LLVMIntULT, opcode == LLVMAdd ? result : site->a, site->b);
    LLVMValueRef other = binary(site, LLVMXor, opcode == LLVMAdd ? result : site->a, site->b);
    return is_negative(site, binary(site, LLVMAnd, binary(site, LLVMXor, site->a, result), other));
}

static LLVMValueRef checked(const Site *site, int how) {
    LLVMBuilderRef builder = site->builder;
    LLVMValueRef result = binary(site, how & OPCODE, site->a, site->b);
    LLVMValueRef overflow = overflows(site, how, result);
    if (!(how & SATURATE)) {
        result = LLVMBuildInsertValue(builder, LLVMGetPoison(site->result), result, 0, "");
        return LLVMBuildInsertValue(builder, result, overflow, 1, "");
    }
    LLVMValueRef limit = LLVMConstAllOnes(site->type);
    if (how & SIGNED)
        limit = binary(site, LLVMXor, binary(site, LLVMLShr, limit, number(site, 1)),
                       binary(site, LLVMAShr, site->a, number(site, site->bits - 1)));
    else if ((how & OPCODE) == LLVMSub)
        limit = number(site, 0);
    return choose(site, overflow, limit, result);
}

/* From the lowest, the mask's bits stand for two kinds of NaN, and then for the negative and the
 * positive classes in order from one infinity to the other. */
static LLVMValueRef classify(const Site *site, int how) {
    (void)how;
    LLVMTypeRef type = LLVMIntTypeInContext(LLVMGetTypeContext(site->type), site->bits);
    unsigned fraction = site->bits == 16 ? 10 : site->bits == 32 ? 23 : 52;
    uint64_t sign = 1ULL << (site->bits - 1), normal = 1ULL << fraction, infinity = sign - normal;
    /* Where each class starts: zero, subnormal, normal, infinite, signalling and quiet NaN. */
    const uint64_t starts[] = {0, 1, normal, infinity, infinity + 1, infinity + normal / 2};
    uint64_t mask = LLVMConstIntGetZExtValue(site->b);
    LLVMValueRef bits = LLVMBuildBitCast(site->builder, site->a, type, "");
    LLVMValueRef size = binary(site, LLVMAnd, bits, LLVMConstInt(type, sign - 1, 0));
    LLVMValueRef result = LLVMConstNull(site->result);
    for (unsigned i = 0; i < COUNT_OF(starts); i++) {
        LLVMValueRef by_sign[2];
        for (unsigned negative = 0; negative < 2; negative++) {
            unsigned bit = i >= 4 ? i - 4 : negative ? 5 - i : 6 + i;
            by_sign[negative] = LLVMConstInt(LLVMTypeOf(result), mask >> bit & 1, 0);
        }
        result = choose(site, compare(site, LLVMIntUGE, size, LLVMConstInt(type, starts[i], 0)),
                        choose(site, is_negative(site, bits), by_sign[1], by_sign[0]), result);
    }
    return result;
}

static const struct Intrinsic {
    const char *prefix;
    LLVMValueRef (*build)(const Site *site, int how);
    int how;
} intrinsics[] = {
    {"llvm.smin.", extreme, LLVMIntSLT},
    {"llvm.smax.", extreme, LLVMIntSGT},
    {"llvm.umin.", extreme, LLVMIntULT},
    {"llvm.umax.", extreme, LLVMIntUGT},
    {"llvm.abs.", absolute, 0},
    {"llvm.scmp.", three_way, LLVMIntSLT},
    {"llvm.ucmp.", three_way, LLVMIntULT},
    {"llvm.bswap.", reverse, 8},
    {"llvm.bitreverse.", reverse, 1},
    {"llvm.fshl.", funnel, LLVMShl},
    {"llvm.fshr.", funnel, LLVMLShr},
    {"llvm.ctpop.", count_bits, COUNT_ONES},
    {"llvm.ctlz.", count_bits, COUNT_LEADING},
    {"llvm.cttz.", count_bits, COUNT_TRAILING},
    {"llvm.uadd.sat.", checked, LLVMAdd | SATURATE},
    {"llvm.usub.sat.", checked, LLVMSub | SATURATE},
    {"llvm.sadd.sat.", checked, LLVMAdd | SATURATE | SIGNED},
    {"llvm.ssub.sat.", checked, LLVMSub | SATURATE | SIGNED},
    {"llvm.uadd.with.", checked, LLVMAdd},
    {"llvm.usub.with.", checked, LLVMSub},
    {"llvm.umul.with.", checked, LLVMMul},
    {"llvm.sadd.with.", checked, LLVMAdd | SIGNED},
    {"llvm.ssub.with.", checked, LLVMSub | SIGNED},
    {"llvm.smul.with.", checked, LLVMMul | SIGNED},
    {"llvm.is.fpclass.", classify, 0},
};

/* Hints, which the driver's own optimizer can do without. */
#define DROPPED "llvm.assume llvm.lifetime. llvm.experimental.noalias. llvm.invariant."

/* ---- Instructions ---- */

static LLVMValueRef lane_index(const Site *site, unsigned lane) {
    return LLVMConstInt(LLVMInt32TypeInContext(LLVMGetTypeContext(site->type)), lane, false);
}

static LLVMValueRef lane_value(const Site *site, LLVMValueRef value, unsigned lane) {
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind
               ? LLVMBuildExtractElement(site->builder, value, lane_index(site, lane), "")
               : value;
}

/* Moves the bits one lane at a time. */
static LLVMValueRef recast(const Site *site, LLVMValueRef value, LLVMTypeRef to) {
    LLVMBuilderRef builder = site->builder;
    LLVMTypeRef from = LLVMTypeOf(value);
    LLVMContextRef context = LLVMGetTypeContext(from);
    unsigned in = lane_bits(site->old, from), out = lane_bits(site->old, to);
    LLVMTypeRef work = LLVMIntTypeInContext(context, in > out ? in : out);
    LLVMValueRef result = LLVMGetPoison(to);
    for (unsigned lane = 0, start = 0; lane < lanes_of(to); lane++, start += out) {
        LLVMValueRef bits = LLVMConstNull(work);
        for (unsigned source = start / in; source * in < start + out; source++) {
            LLVMValueRef piece = lane_value(site, value, source);
            piece = LLVMBuildBitCast(builder, piece, LLVMIntTypeInContext(context, in), "");
            piece = LLVMBuildZExt(builder, piece, work, "");
            int offset = (int)(source * in) - (int)start;
            piece = binary(site, offset < 0 ? LLVMLShr : LLVMShl, piece,
                           LLVMConstInt(work, abs(offset), false));
            bits = binary(site, LLVMOr, bits, piece);
        }
        bits = LLVMBuildTrunc(builder, bits, LLVMIntTypeInContext(context, out), "");
        bits = LLVMBuildBitCast(builder, bits, lane_of(to), "");
        result = to == lane_of(to)
                     ? bits
                     : LLVMBuildInsertElement(builder, result, bits, lane_index(site, lane), "");
    }
    return result;
}

static LLVMValueRef with_lanes(LLVMBuilderRef builder, LLVMValueRef vector, void *count) {
    LLVMTypeRef word = LLVMInt32TypeInContext(LLVMGetValueContext(vector));
    LLVMValueRef lanes[] = {LLVMConstInt(word, 0, false), LLVMConstInt(word, 1, false),
                            LLVMConstInt(word, 2, false), LLVMGetPoison(word)};
    return LLVMBuildShuffleVector(builder, vector, LLVMGetPoison(LLVMTypeOf(vector)),
                                  LLVMConstVector(lanes, *(unsigned *)count), "");
}

/* A driver for CPUs may keep a loop's variables in memory, where three lanes take two stores. */
static LLVMValueRef carry_in_four_lanes(const Site *site) {
    LLVMValueRef phi =
        spirv_map_phi(site->builder, site->old, LLVMVectorType(lane_of(site->result), 4),
                      with_lanes, &(unsigned){4});
    return with_lanes(site->builder, phi, &(unsigned){3});
}

/* The back end would split it, and then forbid the driver to fuse it again. */
static LLVMValueRef fuse(const Site *site) {
    LLVMValueRef args[] = {site->a, site->b, site->c};
    bool widens = lanes_of(site->type) == 3;
    for (size_t i = 0; widens && i < COUNT_OF(args); i++)
        args[i] = with_lanes(site->builder, args[i], &(unsigned){4});
    LLVMValueRef fused = gpu_call_intrinsic(site->builder, "llvm.fma", args, COUNT_OF(args));
    return widens ? with_lanes(site->builder, fused, &(unsigned){3}) : fused;
}

static bool has_odd_lanes(const Site *site, LLVMTypeRef type) {
    return type_is_odd_integer(lane_of(type)) || lane_bits(site->old, type) == 1;
}

/* Loads or stores an integer of an odd width, or a bool, a byte at a time. */
static LLVMValueRef access_bytes(const Site *site, LLVMValueRef address, LLVMValueRef stored) {
    LLVMBuilderRef builder = site->builder;
    LLVMTypeRef type = LLVMTypeOf(stored ? stored : site->old);
    LLVMTypeRef byte = LLVMInt8TypeInContext(LLVMGetTypeContext(type));
    LLVMValueRef result = LLVMConstNull(type);
    for (unsigned at = 0; at * 8 < LLVMGetIntTypeWidth(type); at++) {
        LLVMValueRef index = lane_index(site, at), shift = LLVMConstInt(type, at * 8ULL, false);
        LLVMValueRef place = LLVMBuildGEP2(builder, byte, address, &index, 1, "");
        if (stored) {
            LLVMValueRef piece = at ? binary(site, LLVMLShr, stored, shift) : stored;
            LLVMBuildStore(builder, LLVMBuildIntCast2(builder, piece, byte, false, ""), place);
        } else {
            LLVMValueRef piece = LLVMBuildLoad2(builder, byte, place, "");
            piece = LLVMBuildIntCast2(builder, piece, type, false, "");
            result = at ? binary(site, LLVMOr, result, binary(site, LLVMShl, piece, shift)) : piece;
        }
    }
    return result;
}

static LLVMValueRef build_each_lane(const Site *site, const struct Intrinsic *intrinsic) {
    if (site->type == lane_of(site->type))
        return intrinsic->build(site, intrinsic->how);
    if (site->result == lane_of(site->result))
        return NULL;
    LLVMValueRef result = LLVMGetPoison(site->result);
    for (unsigned lane = 0; lane < lanes_of(site->type); lane++) {
        Site one = *site;
        one.a = lane_value(site, site->a, lane);
        one.b = lane_value(site, site->b, lane);
        one.c = lane_value(site, site->c, lane);
        one.type = lane_of(site->type);
        one.result = lane_of(site->result);
        LLVMValueRef value = intrinsic->build(&one, intrinsic->how);
        if (!value)
            return NULL;
        result = LLVMBuildInsertElement(site->builder, result, value, lane_index(site, lane), "");
    }
    return result;
}

/* The format must be a pointer to its first character, and not to the whole array. */
static void point_at_characters(const Site *site) {
    LLVMTypeRef array = LLVMIsAGlobalVariable(site->a) ? LLVMGlobalGetValueType(site->a) : NULL;
    if (!array)
        return;
    /* The builder would fold an address of constants. */
    LLVMValueRef zero = lane_index(site, 0), later = LLVMBuildFreeze(site->builder, zero, "");
    LLVMValueRef first =
        LLVMBuildInBoundsGEP2(site->builder, array, site->a, (LLVMValueRef[]){zero, later}, 2, "");
    gpu_replace(later, zero);
    LLVMSetOperand(site->old, 0, first);
}

/* SPIR-V's ldexp wants an exponent for each lane. */
static LLVMValueRef scale_vector(const Site *site, Pool *pool) {
    unsigned lanes = lanes_of(site->type);
    LLVMValueRef args[] = {site->a, LLVMGetPoison(LLVMVectorType(LLVMTypeOf(site->b), lanes))};
    for (unsigned lane = 0; lane < lanes; lane++)
        args[1] =
            LLVMBuildInsertElement(site->builder, args[1], site->b, lane_index(site, lane), "");
    const char *name = ir_name(ir_callee(site->old));
    return gpu_call(site->builder,
                    pool_printf(pool, "%.*sDv%u_i", (int)strlen(name) - 1, name, lanes),
                    site->result, args, 2);
}

#define PLAIN_COPY "_Z21async_work_group_copy"
#define COPY_END "m9ocl_event"

/* The back end would give the copy a stride of 32 bits, where a size_t is needed. */
static LLVMValueRef copy_with_stride(const Site *site, Pool *pool) {
    const char *pointers = ir_name(ir_callee(site->old)) + strlen(PLAIN_COPY);
    LLVMValueRef args[] = {site->a, site->b, site->c, LLVMConstInt(LLVMTypeOf(site->c), 1, false),
                           LLVMGetOperand(site->old, 3)};
    return gpu_call(site->builder,
                    pool_printf(pool, "_Z29async_work_group_strided_copy%.*sm" COPY_END,
                                (int)(strlen(pointers) - strlen(COPY_END)), pointers),
                    site->result, args, COUNT_OF(args));
}

/* Kernels count on mem_fence to reach other groups, so it has the device's scope. */
static LLVMValueRef fence(const Site *site) {
    enum { DEVICE = 1, ACQUIRE_RELEASE = 0x8, WORKGROUP_MEMORY = 0x100, BUFFER_MEMORY = 0x200 };
    LLVMValueRef args[] = {number(site, DEVICE),
                           number(site, ACQUIRE_RELEASE | WORKGROUP_MEMORY | BUFFER_MEMORY)};
    return gpu_call(site->builder, "_Z21__spirv_MemoryBarrierjj", site->result, args, 2);
}

/* OpenCL cannot trap, so the function returns. */
static void leave(const Site *site) {
    LLVMValueRef function = ir_function_of(site->old);
    LLVMTypeRef type = LLVMGetReturnType(LLVMGlobalGetValueType(function));
    LLVMInstructionEraseFromParent(LLVMGetNextInstruction(site->old));
    if (LLVMGetTypeKind(type) == LLVMVoidTypeKind)
        LLVMBuildRetVoid(site->builder);
    else
        LLVMBuildRet(site->builder, LLVMConstNull(type));
}

static LLVMValueRef rewrite_intrinsic(const Site *site, Pool *pool) {
    const char *name = ir_name(ir_callee(site->old));
    if (text_equals(name, "printf"))
        point_at_characters(site);
    if (text_starts_with(name, "_Z5ldexpDv") && LLVMTypeOf(site->b) == lane_of(LLVMTypeOf(site->b)))
        return scale_vector(site, pool);
    if (text_starts_with(name, PLAIN_COPY) && text_ends_with(name, COPY_END))
        return copy_with_stride(site, pool);
    if (words_contain("_Z9mem_fencej _Z14read_mem_fencej _Z15write_mem_fencej", name))
        return fence(site);
    if (!text_starts_with(name, "llvm."))
        return NULL;
    if (words_contain("llvm.trap llvm.debugtrap llvm.ubsantrap", name)) {
        if (LLVMIsAUnreachableInst(LLVMGetNextInstruction(site->old)))
            leave(site);
        return site->old;
    }
    for (const char **prefix = pool_split(pool, DROPPED, " "); *prefix; prefix++)
        if (text_starts_with(name, *prefix))
            return LLVMGetFirstUse(site->old) ? LLVMGetPoison(site->result) : site->old;
    if (text_starts_with(name, "llvm.fmuladd."))
        return fuse(site);
    if (text_starts_with(name, "llvm.expect."))
        return site->a;
    for (size_t i = 0; i < COUNT_OF(intrinsics); i++)
        if (text_starts_with(name, intrinsics[i].prefix))
            return build_each_lane(site, &intrinsics[i]);
    return NULL;
}

/* What is to replace the instruction, or NULL to keep it. */
static LLVMValueRef rewrite(const Site *site, Pool *pool) {
    LLVMTypeRef type = site->result;
    switch (LLVMGetInstructionOpcode(site->old)) {
    case LLVMCall:
        return rewrite_intrinsic(site, pool);
    case LLVMFreeze:
        return LLVMIsUndef(site->a) ? LLVMConstNull(type) : site->a;
    case LLVMPHI:
        return lanes_of(type) == 3 ? carry_in_four_lanes(site) : NULL;
    case LLVMZExt:
        /* It was a signed index. SPIR-V cannot say so, and a driver would fear that it wraps. */
        return LLVMGetNNeg(site->old) && site->bits == 32
                   ? LLVMBuildSExt(site->builder, site->a, type, "")
                   : NULL;
    case LLVMBitCast:
        return has_odd_lanes(site, type) || has_odd_lanes(site, site->type)
                   ? recast(site, site->a, type)
                   : NULL;
    case LLVMLoad:
        return type == lane_of(type) && has_odd_lanes(site, type)
                   ? access_bytes(site, site->a, NULL)
                   : NULL;
    case LLVMStore:
        return site->type == lane_of(site->type) && has_odd_lanes(site, site->type)
                   ? access_bytes(site, site->b, site->a)
                   : NULL;
    default:
        return NULL;
    }
}

void spirv_rewrite(LLVMBuilderRef builder, LLVMModuleRef ir) {
    Values all = gpu_instructions(ir);
    Pool pool = {0};
    /* Backwards, since a rewrite may erase the instruction after its own. */
    for (size_t i = all.count; i-- > 0;) {
        LLVMValueRef old = all.items[i];
        int operands = LLVMGetNumOperands(old);
        if (!operands)
            continue;
        Site site = {.builder = builder, .old = old, .result = LLVMTypeOf(old)};
        site.a = LLVMGetOperand(old, 0);
        site.b = LLVMGetOperand(old, 1 % operands);
        site.c = LLVMGetOperand(old, 2 % operands);
        site.type = LLVMTypeOf(site.a);
        site.bits = lane_bits(old, site.type);
        gpu_build_before(builder, old);
        LLVMValueRef value = rewrite(&site, &pool);
        if (value)
            gpu_replace(old, value);
    }
    pool_destroy(&pool);
    free(all.items);
}
