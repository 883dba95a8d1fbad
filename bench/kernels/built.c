/* Five of the kernels again, made with libmtlc's builder.
 *
 * usage: built LEVEL OUT.ptx OUT.spv */
#include <mtlc/build.h>
#include <mtlc/mtlc.h>
#include <stdlib.h>

#define TYPE(kind) mtlc_type_scalar(MTLC_TYPE_##kind)
#define INT TYPE(INT32)
#define UINT TYPE(UINT32)
#define FLOAT TYPE(FLOAT32)
#define POINTER(type) mtlc_type_pointer(type)
#define GROUP 256

static const char *const names[] = {"n", "first", "second", "third"};
static MtlcFn *fn; /* the function being built */

static MtlcValue number(long long value) {
    return mtlc_const_int(fn, INT, value);
}

static MtlcValue real(double value) {
    return mtlc_const_float(fn, FLOAT, value);
}

static MtlcValue integers(MtlcValue a, const char *op, MtlcValue b) {
    return mtlc_binary(fn, op, a, b, INT);
}

static MtlcValue floats(MtlcValue a, const char *op, MtlcValue b) {
    return mtlc_binary(fn, op, a, b, FLOAT);
}

static MtlcValue call(const char *name, MtlcValue argument) {
    return mtlc_call(fn, name, &argument, 1, FLOAT);
}

static MtlcValue index_of(MtlcGpuIndex index) {
    return mtlc_cast(fn, mtlc_gpu_index(fn, index, 0), INT);
}

static MtlcValue variable(const char *name, const MtlcType *type, MtlcValue initial) {
    MtlcValue local = mtlc_local(fn, name, type);
    mtlc_assign(fn, local, initial);
    return local;
}

static MtlcValue get(MtlcValue array, MtlcValue index) {
    return mtlc_load_element(fn, array, POINTER(FLOAT), index);
}

static void set(MtlcValue array, MtlcValue index, MtlcValue value) {
    mtlc_store_element(fn, array, POINTER(FLOAT), index, value);
}

/* Starts a kernel that has a thread for each of n elements, and gives the element's index. */
static MtlcValue begin_element(void) {
    MtlcValue i = index_of(MTLC_GPU_GLOBAL_ID);
    mtlc_branch_if_zero(fn, integers(i, "<", mtlc_fn_param(fn, 0)), "end");
    return i;
}

static void end_kernel(void) {
    mtlc_label(fn, "end");
    mtlc_return(fn, MTLC_NO_VALUE);
}

/* A loop in which the whole grid strides over n elements. */
static MtlcValue begin_stride(void) {
    MtlcValue i = variable("i", INT, index_of(MTLC_GPU_GLOBAL_ID));
    mtlc_label(fn, "stride");
    mtlc_branch_if_zero(fn, integers(i, "<", mtlc_fn_param(fn, 0)), "strode");
    return i;
}

static void end_stride(MtlcValue i) {
    mtlc_assign(fn, i, integers(i, "+", index_of(MTLC_GPU_GLOBAL_SIZE)));
    mtlc_jump(fn, "stride");
    mtlc_label(fn, "strode");
}

static void build_saxpy(MtlcBuilder *builder) {
    const MtlcType *types[] = {INT, FLOAT, POINTER(FLOAT), POINTER(FLOAT)};
    fn = mtlc_builder_kernel(builder, "saxpy", names, types, 4);
    MtlcValue i = begin_element(), y = mtlc_fn_param(fn, 3);
    MtlcValue scaled = floats(mtlc_fn_param(fn, 1), "*", get(mtlc_fn_param(fn, 2), i));
    set(y, i, floats(scaled, "+", get(y, i)));
    end_kernel();
}

static void build_reduce(MtlcBuilder *builder) {
    const MtlcType *types[] = {INT, POINTER(FLOAT), POINTER(FLOAT)};
    fn = mtlc_builder_kernel(builder, "reduce", names, types, 3);
    MtlcValue partial = mtlc_gpu_workgroup_array(fn, FLOAT, GROUP);
    MtlcValue me = index_of(MTLC_GPU_LOCAL_ID), sum = variable("sum", FLOAT, real(0));
    MtlcValue i = begin_stride();
    mtlc_assign(fn, sum, floats(sum, "+", get(mtlc_fn_param(fn, 1), i)));
    end_stride(i);
    set(partial, me, sum);
    for (int step = GROUP / 2; step > 1; step /= 2) {
        MtlcLabel idle = mtlc_label_new(fn, NULL);
        mtlc_gpu_barrier(fn);
        mtlc_branch_if_zero_to(fn, integers(me, "<", number(step)), idle);
        MtlcValue other = get(partial, integers(me, "+", number(step)));
        set(partial, me, floats(get(partial, me), "+", other));
        mtlc_label_here(fn, idle);
    }
    mtlc_gpu_barrier(fn);
    mtlc_branch_if_zero(fn, integers(me, "<", number(2)), "end");
    MtlcValue total =
        mtlc_element_address(fn, mtlc_fn_param(fn, 2), POINTER(FLOAT), index_of(MTLC_GPU_GROUP_ID));
    mtlc_atomic(fn, MTLC_ATOMIC_ADD, total, get(partial, me), FLOAT);
    end_kernel();
}

static void count(MtlcValue counts, MtlcValue index, MtlcValue amount) {
    mtlc_atomic(fn, MTLC_ATOMIC_ADD, mtlc_element_address(fn, counts, POINTER(UINT), index), amount,
                UINT);
}

static void build_histogram(MtlcBuilder *builder) {
    const MtlcType *types[] = {INT, POINTER(TYPE(UINT8)), POINTER(UINT)};
    fn = mtlc_builder_kernel(builder, "histogram", names, types, 3);
    MtlcValue own = mtlc_gpu_workgroup_array(fn, UINT, GROUP), me = index_of(MTLC_GPU_LOCAL_ID);
    mtlc_store_element(fn, own, types[2], me, number(0));
    mtlc_gpu_barrier(fn);
    MtlcValue i = begin_stride();
    count(own, mtlc_load_element(fn, mtlc_fn_param(fn, 1), types[1], i), number(1));
    end_stride(i);
    mtlc_gpu_barrier(fn);
    count(mtlc_fn_param(fn, 2), me, mtlc_load_element(fn, own, types[2], me));
    end_kernel();
}

static void build_collatz(MtlcBuilder *builder) {
    const MtlcType *pair[] = {INT, INT}, *types[] = {INT, POINTER(INT)}, *wide = TYPE(UINT64);
    fn = mtlc_builder_function(builder, "common_factor", INT, names, pair, 2, 0);
    MtlcValue a = mtlc_fn_param(fn, 0), b = mtlc_fn_param(fn, 1);
    mtlc_label(fn, "again");
    mtlc_branch_if_zero(fn, b, "found");
    MtlcValue rest = integers(a, "%", b);
    mtlc_assign(fn, a, b);
    mtlc_assign(fn, b, rest);
    mtlc_jump(fn, "again");
    mtlc_label(fn, "found");
    mtlc_return(fn, a);

    fn = mtlc_builder_kernel(builder, "collatz", names, types, 2);
    MtlcValue i = begin_element(), start = integers(i, "+", number(1));
    MtlcValue value = variable("value", wide, start), steps = variable("steps", INT, number(-1));
    mtlc_label(fn, "step");
    mtlc_assign(fn, steps, integers(steps, "+", number(1)));
    mtlc_branch_if_zero(fn, mtlc_binary(fn, "-", value, number(1), wide), "one");
    mtlc_branch_if_zero(fn, mtlc_binary(fn, "&", value, number(1), wide), "even");
    mtlc_assign(fn, value, mtlc_binary(fn, "*", value, number(6), wide));
    mtlc_assign(fn, value, mtlc_binary(fn, "+", value, number(2), wide));
    mtlc_label(fn, "even");
    mtlc_assign(fn, value, mtlc_binary(fn, ">>", value, number(1), wide));
    mtlc_jump(fn, "step");
    mtlc_label(fn, "one");
    MtlcValue factor = mtlc_call(fn, "common_factor", (MtlcValue[]){start, steps}, 2, INT);
    mtlc_store_element(fn, mtlc_fn_param(fn, 1), types[1], i, integers(steps, "*", factor));
    end_kernel();
}

static MtlcValue below(MtlcValue x) {
    return floats(call("erfcf", floats(x, "*", real(-0.70710678))), "*", real(0.5));
}

static void build_options(MtlcBuilder *builder) {
    static const char *const math[] = {"erfcf", "expf", "logf", "sqrtf"};
    const MtlcType *types[] = {INT, POINTER(FLOAT), POINTER(FLOAT)}, *one[] = {FLOAT};
    for (size_t i = 0; i < sizeof(math) / sizeof(*math); i++)
        mtlc_builder_declare_function(builder, math[i], FLOAT, names, one, 1);
    fn = mtlc_builder_kernel(builder, "options", names, types, 3);
    MtlcValue i = begin_element(), at = integers(i, "*", number(2)), terms = mtlc_fn_param(fn, 1);
    MtlcValue spot = get(terms, at), years = get(terms, integers(at, "+", number(1)));
    MtlcValue spread = floats(real(0.3), "*", call("sqrtf", years));
    MtlcValue d = floats(call("logf", spot), "+", floats(real(0.065), "*", years));
    d = floats(d, "/", spread);
    MtlcValue paid =
        floats(call("expf", floats(real(-0.02), "*", years)), "*", below(floats(d, "-", spread)));
    set(mtlc_fn_param(fn, 2), i, floats(floats(spot, "*", below(d)), "-", paid));
    end_kernel();
}

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    MtlcBuilder *builder = mtlc_builder_create();
    build_saxpy(builder);
    build_reduce(builder);
    build_histogram(builder);
    build_collatz(builder);
    build_options(builder);
    MtlcModule *module = mtlc_builder_finish(builder);
    MtlcContext *context = mtlc_context_create();
    mtlc_context_set_opt_level(context, (int)strtol(argv[1], NULL, 10));
    int ok = module && mtlc_optimize(context, module) &&
             mtlc_emit(context, module, MTLC_ARCH_PTX, argv[2]) &&
             mtlc_emit(context, module, MTLC_ARCH_SPIRV, argv[3]);
    mtlc_module_destroy(module);
    mtlc_context_destroy(context);
    return !ok;
}
