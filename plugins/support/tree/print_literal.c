/* Numbers, strings and comments as C. Each gives back exactly its value, and no text can end the
 * literal or the comment that holds it. */
#include "printer.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { STRING_LINE = 100 };

const TreeType mask_style;

/* `quote` is the character that would end the literal. */
static void put_character(Printer *p, unsigned char c, unsigned char quote) {
    static const char plain[] = "\n\t\r\\", escaped[] = "ntr\\";
    const char *special = c ? strchr(plain, c) : NULL;
    if (special || c == quote)
        buffer_printf(p->out, "\\%c", special ? escaped[special - plain] : quote);
    else if (c < ' ' || c > '~')
        buffer_printf(p->out, "\\%03o", c);
    else
        buffer_add(p->out, &c, 1);
}

void put_string(Printer *p, const char *bytes, size_t size) {
    put(p, "\"");
    for (size_t i = 0; i < size; i++) {
        if (i && i % STRING_LINE == 0 && size > 2 * STRING_LINE) {
            put(p, "\"\n");
            put_line_start(p);
            put(p, "    \"");
        }
        if (bytes[i] == '?' && i && bytes[i - 1] == '?')
            put(p, "\\"); /* or it could be a trigraph */
        put_character(p, (unsigned char)bytes[i], '"');
    }
    put(p, "\"");
}

void put_comment(Printer *p, const char *text) {
    put(p, "/* ");
    for (const char *c = text; *c; c++) {
        bool pairs =
            (*c == '*' && c[1] == '/') || (*c == '/' && c[1] == '*') || (*c == '?' && c[1] == '?');
        buffer_add(p->out, *c >= ' ' && *c <= '~' ? c : "_", 1);
        put(p, pairs ? " " : "");
    }
    put(p, " */");
}

void put_integer(Printer *p, __int128 value, const TreeType *type, NumberStyle style) {
    if (type->bits == 128) {
        uint64_t high = (uint64_t)((TreeBits)value >> 64);
        put(p, type->is_signed ? "(__int128)" : "(unsigned __int128)");
        if (value > INT64_MIN && value <= INT64_MAX)
            buffer_printf(p->out, "%" PRId64, (int64_t)value);
        else
            buffer_printf(p->out, "((unsigned __int128)%#" PRIx64 "UL << 64 | %#" PRIx64 "UL)",
                          high, (uint64_t)value);
        return;
    }
    const char *suffix =
        type->bits == 64 ? (type->is_signed ? "L" : "UL") : (type->is_signed ? "" : "U");
    bool is_text =
        (value >= ' ' && value <= '~') || value == '\n' || value == '\t' || value == '\r';
    for (uint32_t i = 0; style && style->name && !*suffix && i < style->field_count; i++) {
        if ((int64_t)style->fields[i].bit_offset == value) {
            need_definition(p, style);
            put(p, style->fields[i].name);
            return;
        }
    }
    if (style && style->bits == 8 && style->is_signed && is_text && !*suffix) {
        put(p, "'");
        put_character(p, (unsigned char)value, '\'');
        put(p, "'");
    } else if (value == -((__int128)1 << (type->bits - 1))) {
        buffer_printf(p->out, "(%" PRId64 "%s - 1)", (int64_t)(value + 1), suffix);
    } else if (value < 0) {
        buffer_printf(p->out, "%" PRId64 "%s", (int64_t)value, suffix);
    } else {
        bool is_mask = (style == STYLE_MASK && value > 15) || (!type->is_signed && value >> 31);
        buffer_printf(p->out, is_mask ? "%#" PRIx64 "%s" : "%" PRIu64 "%s", (uint64_t)value,
                      suffix);
    }
}

static const struct FloatFormat {
    uint32_t bits, exponent_bits, fraction_bits;
    const char *suffix, *builtin_suffix;
} formats[] = {
    {16, 5, 10, "F16", "f16"}, {32, 8, 23, "f", "f"},       {64, 11, 52, "", ""},
    {80, 15, 63, "L", "l"},    {128, 15, 112, "Q", "f128"},
};

/* The fewest digits that read back as the same number. */
static void put_decimal(Printer *p, long double value, uint32_t bits) {
    char text[64];
    int digits = 0;
    for (bool same = false; !same && digits < 21;) {
        snprintf(text, sizeof text, "%.*Lg", ++digits, value);
        same = value == (bits == 32   ? strtof(text, NULL)
                         : bits == 64 ? strtod(text, NULL)
                                      : strtold(text, NULL));
    }
    if (strchr(text, '+') && value < 1e7L)
        snprintf(text, sizeof text, "%.0Lf", value);
    put(p, text);
    put(p, strpbrk(text, ".e") ? "" : ".0");
}

static void put_hexadecimal(Printer *p, TreeBits value) {
    if (value >> 64)
        buffer_printf(p->out, "0x%" PRIx64 "%016" PRIx64, (uint64_t)(value >> 64), (uint64_t)value);
    else
        buffer_printf(p->out, "0x%" PRIx64, (uint64_t)value);
}

void put_float(Printer *p, const TreeExpr *number) {
    const struct FloatFormat *format = formats;
    while (format->bits != number->type->bits)
        format++;
    uint32_t top = (1U << format->exponent_bits) - 1;
    uint32_t exponent =
        (uint32_t)(number->bits >> (format->bits - 1 - format->exponent_bits)) & top;
    TreeBits fraction = number->bits & tree_mask(format->fraction_bits);
    put(p, number->bits >> (format->bits - 1) ? "-" : "");

    if (exponent == top && !fraction) {
        buffer_printf(p->out, "__builtin_inf%s()", format->builtin_suffix);
    } else if (exponent == top) {
        TreeBits payload = fraction & tree_mask(format->fraction_bits - 1);
        buffer_printf(p->out, "__builtin_nan%s%s(\"", payload == fraction ? "s" : "",
                      format->builtin_suffix);
        if (payload)
            put_hexadecimal(p, payload);
        put(p, "\")");
    } else {
        TreeBits significand = fraction + (exponent ? tree_mask(format->fraction_bits) + 1 : 0);
        int scale = (int)(exponent ? exponent : 1) - (int)(top / 2) - (int)format->fraction_bits;
        if (format->bits == 16 || format->bits == 128) {
            put_hexadecimal(p, significand);
            buffer_printf(p->out, "p%d", scale);
        } else {
            put_decimal(p, ldexpl((long double)significand, scale), format->bits);
        }
        put(p, format->suffix);
    }
}
