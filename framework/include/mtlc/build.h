/* The builder: a module from straight-line calls, with variables and labels in place of SSA form.
 *
 * The first misuse is reported and latched. Later calls then do nothing and give MTLC_NO_VALUE,
 * and mtlc_builder_finish gives NULL, so it is enough to check that. Functions and globals may be
 * used before they are declared, and several bodies may be under way at once.
 *
 * A value is converted wherever another type is wanted, as mtlc_cast does it. */
#ifndef MTLC_BUILD_H
#define MTLC_BUILD_H

#include "context.h"
#include "module.h"
#include "type.h"

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct MtlcBuilder MtlcBuilder;
/* One function's body. It belongs to its builder. */
typedef struct MtlcFn MtlcFn;

/* Handles, each valid only with the MtlcFn that gave it. */
typedef int MtlcValue;
typedef int MtlcLabel;
#define MTLC_NO_VALUE (-1)
#define MTLC_NO_LABEL (-1)

/* ---- Modules -------------------------------------------------------------------------------- */

MtlcBuilder *mtlc_builder_create(void);
/* Abandons a builder that was not finished. */
void mtlc_builder_destroy(MtlcBuilder *builder);
/* Uses the builder up, whether it gives a module or NULL. */
MtlcModule *mtlc_builder_finish(MtlcBuilder *builder);

/* With NULL, the default, the error goes to standard error. */
void mtlc_builder_set_diagnostic_handler(MtlcBuilder *builder, MtlcDiagHandler handler,
                                         void *user_data);
int mtlc_builder_ok(const MtlcBuilder *builder);
int mtlc_fn_ok(const MtlcFn *fn);
/* The latched error, which goes with the builder; or NULL. */
const char *mtlc_builder_error(const MtlcBuilder *builder);

/* Parameters and results are scalars or pointers. `param_names` may be NULL. With `is_extern`
 * there is no body, and the result is NULL. */
MtlcFn *mtlc_builder_function(MtlcBuilder *builder, const char *name, const MtlcType *return_type,
                              const char *const *param_names, const MtlcType *const *param_types,
                              size_t param_count, int is_extern);
/* These two declare an extern function, and give 1 or 0. */
int mtlc_builder_declare_function(MtlcBuilder *builder, const char *name,
                                  const MtlcType *return_type, const char *const *param_names,
                                  const MtlcType *const *param_types, size_t param_count);
/* Arguments past the declared ones are promoted as in C. */
int mtlc_builder_declare_variadic(MtlcBuilder *builder, const char *name,
                                  const MtlcType *return_type, const MtlcType *const *param_types,
                                  size_t param_count);

/* Overrules the inliner, and gives 1 or 0. */
int mtlc_fn_set_inline(MtlcFn *fn);
int mtlc_fn_set_noinline(MtlcFn *fn);

/* An aggregate can only start as 0. */
void mtlc_builder_global(MtlcBuilder *builder, const char *name, const MtlcType *type,
                         long long init_value, int is_extern);
/* A global that starts as a copy of as many bytes as the type's size. */
void mtlc_builder_global_bytes(MtlcBuilder *builder, const char *name, const MtlcType *type,
                               const void *bytes);

/* The source position of what follows in this body, for errors, explanations and debuggers. */
void mtlc_set_location(MtlcFn *fn, const char *file, unsigned line, unsigned column);

/* ---- Literals and storage ------------------------------------------------------------------- */

/* Takes its type from each use. `type` may be NULL, and counts only where the use has none. */
MtlcValue mtlc_const_int(MtlcFn *fn, const MtlcType *type, long long value);
MtlcValue mtlc_const_float(MtlcFn *fn, const MtlcType *type, double value);
/* Pointers to read-only bytes that are followed by a NUL. */
MtlcValue mtlc_const_string(MtlcFn *fn, const char *text);
MtlcValue mtlc_const_bytes(MtlcFn *fn, const void *bytes, size_t size);

/* Storage. An instruction that is given one of these reads the value that it has by then. */
MtlcValue mtlc_fn_param(MtlcFn *fn, size_t index);
/* Zero on entry to the function. The same name and type again give the same storage. */
MtlcValue mtlc_local(MtlcFn *fn, const char *name, const MtlcType *type);
MtlcValue mtlc_global_ref(MtlcFn *fn, const char *name);

/* `dest` must be storage. An aggregate can be assigned from storage of the same size. */
void mtlc_assign(MtlcFn *fn, MtlcValue dest, MtlcValue value);

/* ---- Arithmetic ----------------------------------------------------------------------------- */

typedef enum {
    MTLC_BINOP_ADD,
    MTLC_BINOP_SUB,
    MTLC_BINOP_MUL,
    MTLC_BINOP_DIV,
    MTLC_BINOP_REM,
    MTLC_BINOP_EQ,
    MTLC_BINOP_NE,
    MTLC_BINOP_LT,
    MTLC_BINOP_LE,
    MTLC_BINOP_GT,
    MTLC_BINOP_GE,
    MTLC_BINOP_LOGICAL_AND,
    MTLC_BINOP_LOGICAL_OR,
    MTLC_BINOP_BIT_AND,
    MTLC_BINOP_BIT_OR,
    MTLC_BINOP_BIT_XOR,
    MTLC_BINOP_SHL,
    MTLC_BINOP_SHR
} MtlcBinaryOp;
typedef enum { MTLC_UNOP_NEGATE, MTLC_UNOP_LOGICAL_NOT, MTLC_UNOP_BITWISE_NOT } MtlcUnaryOp;

/* The operator as C spells it, or NULL. */
const char *mtlc_binary_op_name(MtlcBinaryOp op);
const char *mtlc_unary_op_name(MtlcUnaryOp op);

/* `op` is one of + - * / % == != < <= > >= && || & | ^ << >>. The result wraps to `result_type`,
 * which also decides whether / % >> and the comparisons are signed. A comparison
 * with a BOOL result leaves that to its operands, as C does. */
MtlcValue mtlc_binary(MtlcFn *fn, const char *op, MtlcValue lhs, MtlcValue rhs,
                      const MtlcType *result_type);
MtlcValue mtlc_binary_op(MtlcFn *fn, MtlcBinaryOp op, MtlcValue lhs, MtlcValue rhs,
                         const MtlcType *result_type);
/* `op` is one of - ! ~. */
MtlcValue mtlc_unary(MtlcFn *fn, const char *op, MtlcValue operand, const MtlcType *result_type);
MtlcValue mtlc_unary_op(MtlcFn *fn, MtlcUnaryOp op, MtlcValue operand, const MtlcType *result_type);
MtlcValue mtlc_cast(MtlcFn *fn, MtlcValue value, const MtlcType *type);

/* ---- Calls ---------------------------------------------------------------------------------- */

/* Gives MTLC_NO_VALUE if `return_type` is void. A name that is never declared is taken to be
 * extern, with the types of this call. */
MtlcValue mtlc_call(MtlcFn *fn, const char *callee, const MtlcValue *args, size_t arg_count,
                    const MtlcType *return_type);
MtlcValue mtlc_function_address(MtlcFn *fn, const char *name);
/* The callee's type gives the signature if it is a function pointer; if not, the arguments do. */
MtlcValue mtlc_call_indirect(MtlcFn *fn, MtlcValue callee, const MtlcValue *args, size_t arg_count,
                             const MtlcType *return_type);

/* ---- Memory --------------------------------------------------------------------------------- */

MtlcValue mtlc_address_of(MtlcFn *fn, MtlcValue storage, const MtlcType *pointer_type);
/* `elem_type` is a scalar or a pointer. Only a GPU needs the address to be aligned. */
MtlcValue mtlc_load(MtlcFn *fn, MtlcValue address, const MtlcType *elem_type);
void mtlc_store(MtlcFn *fn, MtlcValue address, MtlcValue value, const MtlcType *elem_type);

/* base[index], where `pointer_type` points to one element. */
MtlcValue mtlc_element_address(MtlcFn *fn, MtlcValue base, const MtlcType *pointer_type,
                               MtlcValue index);
MtlcValue mtlc_load_element(MtlcFn *fn, MtlcValue base, const MtlcType *pointer_type,
                            MtlcValue index);
void mtlc_store_element(MtlcFn *fn, MtlcValue base, const MtlcType *pointer_type, MtlcValue index,
                        MtlcValue value);

/* base->field, where `struct_pointer_type` points to the struct. */
MtlcValue mtlc_field_address(MtlcFn *fn, MtlcValue base, const MtlcType *struct_pointer_type,
                             size_t field_index);
MtlcValue mtlc_load_field(MtlcFn *fn, MtlcValue base, const MtlcType *struct_pointer_type,
                          size_t field_index);
void mtlc_store_field(MtlcFn *fn, MtlcValue base, const MtlcType *struct_pointer_type,
                      size_t field_index, MtlcValue value);

typedef enum {
    MTLC_ATOMIC_ADD,
    MTLC_ATOMIC_SUB,
    MTLC_ATOMIC_AND,
    MTLC_ATOMIC_OR,
    MTLC_ATOMIC_XOR,
    MTLC_ATOMIC_MIN,
    MTLC_ATOMIC_MAX,
    MTLC_ATOMIC_EXCHANGE
} MtlcAtomicOp;

/* Relaxed atomics on an aligned integer of 32 or 64 bits; ADD also takes a float. Both give the
 * value from before. */
MtlcValue mtlc_atomic(MtlcFn *fn, MtlcAtomicOp op, MtlcValue address, MtlcValue value,
                      const MtlcType *type);
MtlcValue mtlc_compare_exchange(MtlcFn *fn, MtlcValue address, MtlcValue expected,
                                MtlcValue desired, const MtlcType *type);

/* ---- Control flow --------------------------------------------------------------------------- */

/* A label may be used before it is placed. Code falls into it. */
void mtlc_label(MtlcFn *fn, const char *label);
void mtlc_jump(MtlcFn *fn, const char *label);
void mtlc_branch_if_zero(MtlcFn *fn, MtlcValue cond, const char *label);

/* The same with labels that need no unique name. `hint` is for messages, and may be NULL. */
MtlcLabel mtlc_label_new(MtlcFn *fn, const char *hint);
void mtlc_label_here(MtlcFn *fn, MtlcLabel label);
void mtlc_jump_to(MtlcFn *fn, MtlcLabel label);
void mtlc_branch_if_zero_to(MtlcFn *fn, MtlcValue cond, MtlcLabel label);

/* Every path must end in one. A void function returns MTLC_NO_VALUE. */
void mtlc_return(MtlcFn *fn, MtlcValue value);

/* ---- GPU kernels ---------------------------------------------------------------------------- */

/* A void function that is an entry point. In a module without any, every function is one. */
MtlcFn *mtlc_builder_kernel(MtlcBuilder *builder, const char *name, const char *const *param_names,
                            const MtlcType *const *param_types, size_t param_count);

typedef enum {
    MTLC_GPU_LOCAL_ID,
    MTLC_GPU_LOCAL_SIZE,
    MTLC_GPU_GROUP_ID,
    MTLC_GPU_GROUP_COUNT,
    MTLC_GPU_GLOBAL_ID,
    MTLC_GPU_GLOBAL_SIZE
} MtlcGpuIndex;

/* An INT64, along dimension 0, 1 or 2. */
MtlcValue mtlc_gpu_index(MtlcFn *fn, MtlcGpuIndex index, unsigned dimension);
/* Waits for the whole group, and makes its stores visible within it. */
void mtlc_gpu_barrier(MtlcFn *fn);
/* A pointer to `count` elements that the group shares. Store to them before you load them. */
MtlcValue mtlc_gpu_workgroup_array(MtlcFn *fn, const MtlcType *element_type, size_t count);

#ifdef __cplusplus
}
#endif

#endif
