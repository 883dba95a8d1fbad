/* IEEE arithmetic in every format, from LLVM's APFloat, which has no C API. */
#ifndef MTLC_VERIFY_FLOAT_SHIM_H
#define MTLC_VERIFY_FLOAT_SHIM_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef unsigned __int128 Word;

typedef enum { FORMAT_HALF, FORMAT_BRAIN, FORMAT_SINGLE, FORMAT_DOUBLE, FORMAT_QUAD } FloatFormat;

/* Numbered as llvm::RoundingMode is. */
typedef enum { ROUND_ZERO, ROUND_EVEN, ROUND_UP, ROUND_DOWN, ROUND_AWAY } Rounding;

typedef enum {
    FLOAT_ADD,
    FLOAT_MUL,
    FLOAT_DIV,
    FLOAT_REM,
    FLOAT_FMA,
    FLOAT_SQRT, /* up to double, and only to the nearest */
    FLOAT_ROUND,
    FLOAT_CONVERT,
    FLOAT_FROM_SIGNED,
    FLOAT_FROM_UNSIGNED,
    FLOAT_TO_SIGNED, /* these two mean nothing for a value out of range */
    FLOAT_TO_UNSIGNED,
} FloatAction;

typedef union {
    struct {
        uint8_t action, from, to, rounding;
    };
    uint32_t packed;
} FloatOp;

static inline unsigned format_fraction(unsigned format) {
    static const unsigned bits[] = {10, 7, 23, 52, 112};
    return bits[format];
}

static inline unsigned format_width(unsigned format) {
    static const unsigned bits[] = {16, 16, 32, 64, 128};
    return bits[format];
}

static inline Word format_infinity(unsigned format) {
    return ((Word)1 << (format_width(format) - 1)) - ((Word)1 << format_fraction(format));
}

static inline Word format_quiet_bit(unsigned format) {
    return (Word)1 << (format_fraction(format) - 1);
}

/* `integer_width` is that of a conversion's integer side. There are always three `args`. */
Word shim_float(FloatOp op, unsigned integer_width, const Word *args);

#ifdef __cplusplus
}
#endif

#endif
