/* The functions that MLIR programs expect of upstream's runner libraries, with the same names and
 * the same output. Each module gets only those that it calls.
 *
 * One build serves every 64-bit little-endian target. So this file includes no header of the C
 * library, passes only scalars, and uses nothing that Linux or MinGW lacks. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

int printf(const char *format, ...);
int snprintf(char *text, size_t size, const char *format, ...);
int fflush(void *stream);
int write(int fd, const void *bytes, size_t size);
int gettimeofday(void *time, void *zone);

#define PRINT_ERROR(...)                                                                           \
    do {                                                                                           \
        char line[512];                                                                            \
        write(2, line, (size_t)snprintf(line, sizeof(line), __VA_ARGS__));                         \
    } while (0)

/* ---- Numbers -------------------------------------------------------------------------------- */

static float from_f16(uint16_t bits) {
    return (float)__builtin_bit_cast(_Float16, bits);
}

static float from_bf16(uint16_t bits) {
    return __builtin_bit_cast(float, (uint32_t)bits << 16);
}

/* To the nearest, and to even on a tie. */
static __bf16 to_bf16(uint32_t bits) {
    bool is_nan = (bits & 0x7fffffff) > 0x7f800000;
    uint32_t rounded = is_nan ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1);
    return __builtin_bit_cast(__bf16, (uint16_t)(rounded >> 16));
}

/* LLVM's code generator calls these two, which GCC's runtime has only from version 13. */
// NOLINTBEGIN(bugprone-reserved-identifier)
__bf16 __truncsfbf2(float value) {
    return to_bf16(__builtin_bit_cast(uint32_t, value));
}

/* Rounding to odd on the way keeps the two roundings from adding up. */
__bf16 __truncdfbf2(double value) {
    float near = (float)value;
    uint32_t bits = __builtin_bit_cast(uint32_t, near);
    if (near < value || near > value)
        bits = (bits - (__builtin_fabs(near) > __builtin_fabs(value))) | 1;
    return to_bf16(bits);
}
// NOLINTEND(bugprone-reserved-identifier)

/* ---- vector.print --------------------------------------------------------------------------- */

#define PRINTER(name, parameter, ...)                                                              \
    void name(parameter) {                                                                         \
        printf(__VA_ARGS__);                                                                       \
    }

PRINTER(printI64, long long value, "%lld", value)
PRINTER(printU64, unsigned long long value, "%llu", value)
PRINTER(printF64, double value, "%g", value)
PRINTER(printF32, float value, "%g", value)
PRINTER(printF16, uint16_t bits, "%g", from_f16(bits))
PRINTER(printBF16, uint16_t bits, "%g", from_bf16(bits))
PRINTER(printString, const char *text, "%s", text)
PRINTER(printOpen, void, "( ")
PRINTER(printClose, void, " )")
PRINTER(printComma, void, ", ")
PRINTER(printNewline, void, "\n")
/* What a `main` that returns a float ends with, as under mlir-runner. */
PRINTER(mtlc_print_result, double value, "%e\n", value)

/* ---- Time ----------------------------------------------------------------------------------- */

/* The two fields are 64 bits wide on Linux. On Windows they both fit the first word. */
static int64_t microseconds(void) {
    int64_t time[2] = {0, -1};
    gettimeofday(time, NULL);
    if (time[1] < 0)
        return (time[0] & 0xffffffff) * 1000000 + (time[0] >> 32);
    return time[0] * 1000000 + time[1];
}

double rtclock(void) {
    return (double)microseconds() / 1e6;
}

void printFlops(double flops) {
    PRINT_ERROR("%f GFLOPS\n", flops / 1e9);
}

/* ---- Memrefs -------------------------------------------------------------------------------- */

typedef struct {
    char *allocated, *data;
    int64_t offset;
    int64_t shape[]; /* the sizes, then the strides */
} Ranked;

typedef struct {
    int64_t rank;
    const Ranked *ranked;
} Unranked;

static void copy_from(int64_t dimension, int64_t rank, int64_t width, const Ranked *source,
                      const char *from, const Ranked *target, char *to) {
    const int64_t *sizes = source->shape;
    int64_t from_step = source->shape[rank + dimension] * width;
    int64_t to_step = target->shape[rank + dimension] * width;
    bool last = dimension + 1 == rank;
    if (last && from_step == width && to_step == width) {
        __builtin_memmove(to, from, (size_t)(sizes[dimension] * width));
        return;
    }
    for (int64_t i = 0; i < sizes[dimension]; i++, from += from_step, to += to_step) {
        if (last)
            __builtin_memmove(to, from, (size_t)width);
        else
            copy_from(dimension + 1, rank, width, source, from, target, to);
    }
}

void memrefCopy(int64_t width, const Unranked *source, const Unranked *target) {
    const char *from = source->ranked->data + source->ranked->offset * width;
    char *to = target->ranked->data + target->ranked->offset * width;
    if (source->rank)
        copy_from(0, source->rank, width, source->ranked, from, target->ranked, to);
    else
        __builtin_memmove(to, from, (size_t)width);
}

/* X(name, C type, how to print `x`, relative error that verifyMemRef allows) */
#define ELEMENT_TYPES(X)                                                                           \
    X(I8, char, printf("%c", *x), 0)                                                               \
    X(I16, int16_t, printf("%d", *x), 0)                                                           \
    X(I32, int32_t, printf("%d", *x), 0)                                                           \
    X(I64, long long, printf("%lld", *x), 0)                                                       \
    X(Ind, unsigned long long, printf("%llu", *x), 0)                                              \
    X(F16, uint16_t, printf("%g", from_f16(*x)), 0)                                                \
    X(BF16, uint16_t, printf("%g", from_bf16(*x)), 0)                                              \
    X(F32, float, printf("%g", *x), 1e-6F)                                                         \
    X(F64, double, printf("%g", *x), 1e-12)                                                        \
    X(C32, _Complex float, printf("(%g,%g)", __real__ *x, __imag__ *x), 0)                         \
    X(C64, _Complex double, printf("(%g,%g)", __real__ *x, __imag__ *x), 0)

typedef void ElementPrinter(const void *data, int64_t index);

static void print_list(const char *title, const int64_t *numbers, int64_t count) {
    printf(" %s = [", title);
    for (int64_t i = 0; i < count; i++)
        printf(i ? ", %lld" : "%lld", (long long)numbers[i]);
    printf("]");
}

static void print_shape(const char *kind, int64_t rank, const Ranked *memref) {
    printf("%sMemref base@ = %#llx rank = %d offset = %lld", kind,
           (unsigned long long)(uintptr_t)memref->data, (int)rank, (long long)memref->offset);
    print_list("sizes", memref->shape, rank);
    print_list("strides", memref->shape + rank, rank);
}

static void print_from(int64_t dimension, int64_t rank, const Ranked *memref, int64_t index,
                       ElementPrinter *print) {
    if (dimension == rank) {
        print(memref->data, index);
        return;
    }
    printf("[");
    for (int64_t i = 0; i < memref->shape[dimension]; i++) {
        if (i)
            printf(dimension + 1 < rank ? ", \n%*s" : ", %*s", (int)dimension + 1, "");
        print_from(dimension + 1, rank, memref, index + i * memref->shape[rank + dimension], print);
    }
    printf("]");
}

static void print_memref(const char *kind, int64_t rank, const Ranked *memref,
                         ElementPrinter *print) {
    print_shape(kind, rank, memref);
    printf(rank ? " data = \n" : " data = \n[");
    print_from(0, rank, memref, memref->offset, print);
    printf(rank ? "\n" : "]\n");
    fflush(NULL);
}

typedef bool ElementComparer(const void *actual, const void *expected, int64_t index);

static int64_t count_differences(int64_t dimension, int64_t rank, const Ranked *actual,
                                 const Ranked *expected, int64_t index, ElementComparer *agree) {
    if (dimension == rank)
        return !agree(actual->data, expected->data, index);
    int64_t count = 0;
    for (int64_t i = 0; i < actual->shape[dimension]; i++)
        count += count_differences(dimension + 1, rank, actual, expected,
                                   index + i * actual->shape[rank + dimension], agree);
    return count;
}

/* How many elements differ, or -1 if the layouts do. */
static int64_t verify_memref(int64_t rank, const Ranked *actual, int64_t expected_rank,
                             const Ranked *expected, ElementComparer *agree) {
    bool alike = rank == expected_rank && actual->offset == expected->offset;
    for (int64_t i = 0; alike && i < 2 * rank; i++)
        alike = actual->shape[i] == expected->shape[i];
    return alike ? count_differences(0, rank, actual, expected, actual->offset, agree) : -1;
}

static bool is_close(double actual, double expected, double error) {
    return __builtin_isfinite(actual) && __builtin_isfinite(expected) &&
           __builtin_fabs(actual - expected) <= error * __builtin_fabs(expected);
}

/* A declaration with llvm.emit_c_interface calls the _mlir_ciface_ function, with pointers. */
// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
#define RANKED_PRINTER(name, rank)                                                                 \
    void _mlir_ciface_printMemref##rank##d##name(const Ranked *memref) {                           \
        print_memref("", rank, memref, print_##name);                                              \
    }

#define MEMREF_FUNCTIONS(name, type, printing, error)                                              \
    static void print_##name(const void *data, int64_t index) {                                    \
        const type *x = (const type *)data + index;                                                \
        printing;                                                                                  \
    }                                                                                              \
    static bool agree_##name(const void *actual, const void *expected, int64_t index) {            \
        type a = ((const type *)actual)[index], b = ((const type *)expected)[index];               \
        return error > 0 ? is_close((double)a, (double)b, error) : a == b;                         \
    }                                                                                              \
    void printMemref##name(int64_t rank, const Ranked *memref) {                                   \
        print_memref("Unranked ", rank, memref, print_##name);                                     \
    }                                                                                              \
    void _mlir_ciface_printMemref##name(const Unranked *memref) {                                  \
        print_memref("Unranked ", memref->rank, memref->ranked, print_##name);                     \
    }                                                                                              \
    void _mlir_ciface_printMemrefShape##name(const Unranked *memref) {                             \
        print_shape("Unranked ", memref->rank, memref->ranked);                                    \
        printf("\n");                                                                              \
    }                                                                                              \
    int64_t verifyMemRef##name(int64_t rank, const Ranked *actual, const Ranked *expected) {       \
        return verify_memref(rank, actual, rank, expected, agree_##name);                          \
    }                                                                                              \
    int64_t _mlir_ciface_verifyMemRef##name(const Unranked *actual, const Unranked *expected) {    \
        return verify_memref(actual->rank, actual->ranked, expected->rank, expected->ranked,       \
                             agree_##name);                                                        \
    }                                                                                              \
    RANKED_PRINTER(name, 1)

ELEMENT_TYPES(MEMREF_FUNCTIONS)
RANKED_PRINTER(F32, 0)
RANKED_PRINTER(F32, 2)
RANKED_PRINTER(F32, 3)
RANKED_PRINTER(F32, 4)

int64_t _mlir_ciface_nanoTime(void) {
    return microseconds() * 1000;
}
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)
