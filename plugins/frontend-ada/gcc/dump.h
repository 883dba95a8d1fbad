/* The file that the GCC plugin writes for one Ada unit: GIMPLE with its control-flow graph, and all
 * the declarations, types and layouts that it mentions, as one graph of uniform nodes.
 *
 *     DumpHeader, DumpNode[nodes], uint32_t operands[operands], char texts[texts]
 *
 * Node 0 and text 0 stand for "none", and node 1 is the UNIT. Writer and reader are built together,
 * so the numbers are in the machine's own form. Sizes and positions are in bits. */
#ifndef MTLC_ADA_DUMP_H
#define MTLC_ADA_DUMP_H

#include <stdint.h>

/* GCC's tree codes that are kept under their own names. An expression has its type and GCC's
 * operands, except as follows.
 *
 *   INTEGER_TYPE, BOOLEAN_TYPE, ENUMERAL_TYPE, REAL_TYPE
 *                   value: precision. With `types`, operands: an enumeration's named
 *                   INTEGER_CSTs, or else the subtype's two bounds if they are static.
 *   POINTER_TYPE    type: what it points to, only if the plugin was asked for `types`.
 *   ARRAY_TYPE      type: the element. value: the lower bound.
 *   RECORD_TYPE     operands: the fields. So for the unions.
 *   FIELD_DECL      value: position, or -1 if it varies. Operand: the record.
 *   VAR_DECL        operands: linker's name, initial value, section.
 *   FUNCTION_DECL   operands: linker's name, BODY, section, SIGNATURE.
 *   CONST_DECL      operand: the value.
 *   INTEGER_CST     value and size: the low and the high 64 bits. So for REAL_CST.
 *   STRING_CST      name: the bytes. value: how many.
 *   CONSTRUCTOR     operands: an index or a field, then a value, for each element.
 *   COMPONENT_REF   operands: record, field, offset in bytes. value: further bits.
 *   ARRAY_REF       operands: array, index, lower bound, bytes to an element. So for a range. */
// clang-format off
#define DUMP_TREE_CODES(X) \
    X(VOID_TYPE) X(INTEGER_TYPE) X(BOOLEAN_TYPE) X(ENUMERAL_TYPE) X(REAL_TYPE) X(POINTER_TYPE) \
    X(REFERENCE_TYPE) X(COMPLEX_TYPE) X(ARRAY_TYPE) X(RECORD_TYPE) X(UNION_TYPE) \
    X(QUAL_UNION_TYPE) X(FUNCTION_TYPE) X(METHOD_TYPE) \
    X(IDENTIFIER_NODE) X(FIELD_DECL) X(VAR_DECL) X(PARM_DECL) X(RESULT_DECL) X(CONST_DECL) \
    X(FUNCTION_DECL) X(LABEL_DECL) X(SSA_NAME) \
    X(INTEGER_CST) X(REAL_CST) X(STRING_CST) X(COMPLEX_CST) X(CONSTRUCTOR) X(RANGE_EXPR) \
    X(COMPONENT_REF) X(ARRAY_REF) X(ARRAY_RANGE_REF) X(BIT_FIELD_REF) X(MEM_REF) X(INDIRECT_REF) \
    X(VIEW_CONVERT_EXPR) X(REALPART_EXPR) X(IMAGPART_EXPR) X(ADDR_EXPR) X(WITH_SIZE_EXPR) \
    X(NOP_EXPR) X(CONVERT_EXPR) X(NON_LVALUE_EXPR) X(PAREN_EXPR) X(FLOAT_EXPR) X(FIX_TRUNC_EXPR) \
    X(NEGATE_EXPR) X(ABS_EXPR) X(ABSU_EXPR) X(BIT_NOT_EXPR) X(TRUTH_NOT_EXPR) X(COND_EXPR) \
    X(PLUS_EXPR) X(MINUS_EXPR) X(MULT_EXPR) X(RDIV_EXPR) X(EXACT_DIV_EXPR) X(TRUNC_DIV_EXPR) \
    X(TRUNC_MOD_EXPR) X(FLOOR_DIV_EXPR) X(FLOOR_MOD_EXPR) X(CEIL_DIV_EXPR) X(ROUND_DIV_EXPR) \
    X(POINTER_PLUS_EXPR) X(POINTER_DIFF_EXPR) X(MIN_EXPR) X(MAX_EXPR) X(COMPLEX_EXPR) \
    X(BIT_AND_EXPR) X(BIT_IOR_EXPR) X(BIT_XOR_EXPR) X(LSHIFT_EXPR) X(RSHIFT_EXPR) \
    X(LROTATE_EXPR) X(RROTATE_EXPR) \
    X(EQ_EXPR) X(NE_EXPR) X(LT_EXPR) X(LE_EXPR) X(GT_EXPR) X(GE_EXPR) X(UNEQ_EXPR) X(LTGT_EXPR) \
    X(UNLT_EXPR) X(UNLE_EXPR) X(UNGT_EXPR) X(UNGE_EXPR) X(ORDERED_EXPR) X(UNORDERED_EXPR)
// clang-format on

typedef enum {
    NODE_UNKNOWN, /* name: what GCC calls it */
#define DUMP_KIND(code) NODE_##code,
    DUMP_TREE_CODES(DUMP_KIND)
#undef DUMP_KIND
        NODE_UNIT,  /* operands: the functions and variables that it defines */
    NODE_LIST,      /* operands */
    NODE_BODY,      /* operands: result, static chain, LIST of parameters, LIST of BLOCKs */
    NODE_BLOCK,     /* value: its number. operands: statements. The first block is the entry. */
    NODE_SIGNATURE, /* operands: a PASSING for the result, then one for each parameter */
    NODE_PASSING,   /* type. operands: a REGISTER for each that it takes; none if in memory */
    NODE_REGISTER,  /* value: position in the value. size: 0 for a word of no particular mode */
    NODE_PAD,       /* value: block. size: region. operands: what is caught, innermost first */

    /* Statements. A PAD is where an exception goes, if it stays in the function. */
    NODE_ASSIGN,   /* operands: PAD, target, value */
    NODE_CALL,     /* operands: see DumpCallOperand. name: that of an internal function */
    NODE_ASSEMBLY, /* name: template. operands: LISTs of outputs, inputs and clobbers */
    NODE_OPERAND,  /* of ASSEMBLY. name: constraint or clobber. operand: the value */
    NODE_GOTO,     /* value: block */
    NODE_IF,       /* operands: condition, GOTO, GOTO */
    NODE_SWITCH,   /* operands: index, then CASEs, the default first */
    NODE_CASE,     /* value: block. operands: lowest, highest */
    NODE_RETURN,   /* operand: value */
    NODE_CATCH,    /* value: block. size: region. operand: what is caught. Else it falls through. */
    NODE_RESUME,   /* size: region. operand: PAD */
    NODE_KIND_COUNT,
} DumpKind;

typedef enum {
    CALL_PAD,
    CALL_TARGET,
    CALL_CALLEE,
    CALL_CHAIN,
    CALL_SIGNATURE,
    CALL_ARGUMENTS,
} DumpCallOperand;

typedef enum {
    IS_UNSIGNED = 1 << 0,
    IS_WRAPPING = 1 << 1, /* an integer type whose overflow is defined */
    IS_REVERSED = 1 << 2, /* a record, an array or an access with the other storage order */
    IS_VOLATILE = 1 << 3,
    IS_READ_ONLY = 1 << 4,
    IS_ARTIFICIAL = 1 << 5,
    IS_STATIC = 1 << 6, /* has a symbol */
    IS_PUBLIC = 1 << 7,
    IS_EXTERNAL = 1 << 8,
    IS_WEAK = 1 << 9,
    IS_THREAD_LOCAL = 1 << 10,
    IS_KEPT = 1 << 11, /* even if nothing uses it */
    IS_BY_REFERENCE = 1 << 12,
    IS_ADDRESS_TAKEN = 1 << 13,
    IS_NO_RETURN = 1 << 14,
    IS_NO_THROW = 1 << 15,
    IS_NEVER_INLINED = 1 << 16,
    IS_ALWAYS_INLINED = 1 << 17,
    IS_INLINE = 1 << 18,
    IS_CONSTRUCTOR = 1 << 19,
    IS_DESTRUCTOR = 1 << 20,
    IS_BUILTIN = 1 << 21,
    IS_VARIADIC = 1 << 22,
    IS_BY_DESCRIPTOR = 1 << 23, /* the callee may be a nested function's descriptor */
    IS_IN_PLACE = 1 << 24,      /* the callee may build its result in the target */
    IS_FLOATING = 1 << 25,      /* a REGISTER */
    IS_CLEANUP = 1 << 26,       /* a PAD that is entered for any exception */
    IS_CLOBBER = 1 << 27,       /* a CONSTRUCTOR that only ends a lifetime */
    IS_RETURNS_TWICE = 1 << 28,
    IS_VERBATIM = 1 << 29, /* ASSEMBLY in which % means nothing */
} DumpFlag;

typedef struct {
    uint32_t nodes, operands, texts, unused;
} DumpHeader;

typedef struct {
    uint16_t kind, column;
    uint32_t flags, type, name, file, line;
    uint32_t first, count; /* of its operands */
    uint32_t align;        /* in bytes, of a type, a declaration or an access */
    int64_t value, size;   /* a size is -1 if it varies */
} DumpNode;

#endif
