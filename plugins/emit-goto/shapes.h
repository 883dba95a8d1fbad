/* Every kind of irep that emit-goto writes. A row gives the irep's id, its `statement` if it has
 * one, its number of operands, its traits, and the names of its fields other than `type` and
 * `#source_location`. Only kinds that have kept their shape across CBMC's releases belong here. */
#ifndef MTLC_EMIT_GOTO_SHAPES_H
#define MTLC_EMIT_GOTO_SHAPES_H

#define MANY (-1)

enum {
    LOCATED = 1 << 0, /* CBMC may report on it, so it carries its source location */
    EFFECT = 1 << 1,  /* to evaluate it twice is not to evaluate it once */
};

// clang-format off
#define SHAPES(X)                                                                                  \
    /* Parts */                                                                                    \
    X(NIL,            "nil",          "",  0,    0)                                                \
    X(TEXT,           "",             "",  0,    0) /* its id is its text */                       \
    X(LIST,           "",             "",  MANY, 0, "ellipsis")                                    \
    X(LOCATION,       "",             "",  0,    0, "file", "line", "function", "property_class",  \
                                                    "comment")                                     \
    X(COMPONENT,      "",             "",  0,    0, "name", "#pretty_name", "#is_padding")         \
    X(PARAMETER,      "parameter",    "",  0,    0, "#identifier", "#base_name")                   \
    X(ARGUMENTS,      "arguments",    "",  MANY, 0)                                                \
    /* Types */                                                                                    \
    X(EMPTY,          "empty",        "",  0,    0)                                                \
    X(TRUTH,          "bool",         "",  0,    0)                                                \
    X(C_BOOL,         "c_bool",       "",  0,    0, "width")                                       \
    X(SIGNED,         "signedbv",     "",  0,    0, "width")                                       \
    X(UNSIGNED,       "unsignedbv",   "",  0,    0, "width")                                       \
    X(RAW,            "bv",           "",  0,    0, "width")                                       \
    X(FLOAT,          "floatbv",      "",  0,    0, "width", "f")                                  \
    X(X87_BYTES,      "unsignedbv",   "",  0,    0, "width", "#c_type")                            \
    X(BIT_FIELD,      "c_bit_field",  "",  1,    0, "width")                                       \
    X(POINTER,        "pointer",      "",  1,    0, "width")                                       \
    X(ARRAY_TYPE,     "array",        "",  1,    0, "size")                                        \
    X(STRUCT_TAG,     "struct_tag",   "",  0,    0, "identifier")                                  \
    X(UNION_TAG,      "union_tag",    "",  0,    0, "identifier")                                  \
    X(STRUCT_TYPE,    "struct",       "",  0,    0, "components", "tag", "incomplete")             \
    X(UNION_TYPE,     "union",        "",  0,    0, "components", "tag", "incomplete")             \
    X(CODE_TYPE,      "code",         "",  0,    0, "parameters", "return_type")                   \
    /* Constants */                                                                                \
    X(CONSTANT,       "constant",     "",  0,    0, "value", "#c_sizeof_type")                     \
    X(INFINITE,       "infinity",     "",  0,    0)                                                \
    X(STRING,         "string_constant", "", 0,  0, "value")                                       \
    X(ARRAY,          "array",        "",  MANY, 0)                                                \
    X(ARRAY_OF,       "array_of",     "",  1,    0)                                                \
    X(STRUCT,         "struct",       "",  MANY, 0)                                                \
    X(UNION,          "union",        "",  1,    0, "component_name")                              \
    /* Places */                                                                                   \
    X(SYMBOL,         "symbol",       "",  0,    0, "identifier")                                  \
    X(CALLEE,         "symbol",       "",  0,    LOCATED, "identifier")                            \
    X(DEREFERENCE,    "dereference",  "",  1,    LOCATED)                                          \
    X(MEMBER,         "member",       "",  1,    0, "component_name")                              \
    X(INDEX,          "index",        "",  2,    LOCATED)                                          \
    X(ADDRESS,        "address_of",   "",  1,    0)                                                \
    /* Operations */                                                                               \
    X(CAST,           "typecast",     "",  1,    0)                                                \
    X(BYTE_EXTRACT,   "byte_extract_little_endian", "", 2, 0, "bits_per_byte")                     \
    X(BYTE_UPDATE,    "byte_update_little_endian",  "", 3, 0, "bits_per_byte")                     \
    X(NEGATE,         "unary-",       "",  1,    LOCATED)                                          \
    X(ADD,            "+",            "",  2,    LOCATED)                                          \
    X(SUBTRACT,       "-",            "",  2,    LOCATED)                                          \
    X(MULTIPLY,       "*",            "",  2,    LOCATED)                                          \
    X(DIVIDE,         "/",            "",  2,    LOCATED)                                          \
    X(FLOAT_DIVIDE,   "floatbv_div",  "",  3,    0)                                                \
    X(REMAINDER,      "mod",          "",  2,    LOCATED)                                          \
    X(SHIFT_LEFT,     "shl",          "",  2,    LOCATED)                                          \
    X(SHIFT_LOGICAL,  "lshr",         "",  2,    LOCATED)                                          \
    X(SHIFT_SIGNED,   "ashr",         "",  2,    LOCATED)                                          \
    X(BIT_NOT,        "bitnot",       "",  1,    0)                                                \
    X(BIT_AND,        "bitand",       "",  2,    0)                                                \
    X(BIT_OR,         "bitor",        "",  2,    0)                                                \
    X(BIT_XOR,        "bitxor",       "",  2,    0)                                                \
    X(POINTER_OBJECT, "pointer_object", "", 1,   0)                                                \
    X(POINTER_OFFSET, "pointer_offset", "", 1,   0)                                                \
    X(EQUAL,          "=",            "",  2,    0)                                                \
    X(NOT_EQUAL,      "notequal",     "",  2,    0)                                                \
    X(FLOAT_EQUAL,    "ieee_float_equal",    "", 2, 0)                                             \
    X(FLOAT_NOT_EQUAL, "ieee_float_notequal", "", 2, 0)                                            \
    X(LESS,           "<",            "",  2,    0)                                                \
    X(LESS_EQUAL,     "<=",           "",  2,    0)                                                \
    X(GREATER,        ">",            "",  2,    0)                                                \
    X(GREATER_EQUAL,  ">=",           "",  2,    0)                                                \
    X(NOT,            "not",          "",  1,    0)                                                \
    X(AND,            "and",          "",  2,    0)                                                \
    X(OR,             "or",           "",  2,    0)                                                \
    X(CHOICE,         "if",           "",  3,    0)                                                \
    /* Side effects */                                                                             \
    X(CALL,           "side_effect",  "function_call",        2, LOCATED | EFFECT)                 \
    X(UNKNOWN,        "side_effect",  "nondet",               0, EFFECT)                           \
    X(ALLOCATE,       "side_effect",  "allocate",             2, EFFECT)                           \
    X(VA_START,       "side_effect",  "va_start",             1, EFFECT)                           \
    X(SEQUENCE,       "side_effect",  "statement_expression", 1, LOCATED | EFFECT)                 \
    /* Statements */                                                                               \
    X(BLOCK,          "code", "block",        MANY, 0, "#end_location")                            \
    X(SKIP,           "code", "skip",         0,    0)                                             \
    X(DECLARE,        "code", "decl",         1,    LOCATED)                                       \
    X(ASSIGN,         "code", "assign",       2,    LOCATED)                                       \
    X(EVALUATE,       "code", "expression",   1,    0)                                             \
    X(ASSERT,         "code", "assert",       1,    LOCATED)                                       \
    X(ASSUME,         "code", "assume",       1,    LOCATED)                                       \
    X(IF,             "code", "ifthenelse",   3,    LOCATED)                                       \
    X(WHILE,          "code", "while",        2,    LOCATED)                                       \
    X(DO,             "code", "dowhile",      2,    LOCATED)                                       \
    X(FOR,            "code", "for",          4,    LOCATED)                                       \
    X(SWITCH,         "code", "switch",       2,    LOCATED)                                       \
    X(CASE,           "code", "switch_case",  2,    0, "default")                                  \
    X(BREAK,          "code", "break",        0,    LOCATED)                                       \
    X(CONTINUE,       "code", "continue",     0,    LOCATED)                                       \
    X(RETURN,         "code", "return",       1,    LOCATED)                                       \
    X(LABEL,          "code", "label",        1,    0, "label")                                    \
    X(GOTO,           "code", "goto",         0,    LOCATED, "destination")                        \
    X(PRINTF,         "code", "printf",       MANY, LOCATED)                                       \
    X(OUTPUT,         "code", "output",       2,    LOCATED)                                       \
    X(ATOMIC_BEGIN,   "code", "atomic_begin", 0,    LOCATED)                                       \
    X(ATOMIC_END,     "code", "atomic_end",   0,    LOCATED)
// clang-format on

#endif
