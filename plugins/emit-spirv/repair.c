/* One walk over the back end's binary. An instruction's first word holds its length and its opcode.
 */
#include "spirv.h"

#include <string.h>

enum { HEADER_WORDS = 5 };
enum {
    OP_CAPABILITY = 17,
    OP_TYPE_INT = 21,
    OP_CONSTANT = 43,
    OP_CONSTANT_NULL = 46,
    OP_DECORATE = 71
};
enum { DECORATION_LINKAGE = 41, LINKAGE_IMPORT = 1 };
enum { CAN_FLOAT16_BUFFER = 8, CAN_FLOAT16 = 9, CAN_INT64_ATOMICS = 12, CAN_GROUPS = 18 };

/* The back end asks for arithmetic in half even where half is only loaded and stored. */
static void settle_capability(Binary *binary, uint32_t *can, bool computes_in_half) {
    if (*can == CAN_FLOAT16 && !computes_in_half)
        *can = CAN_FLOAT16_BUFFER;
    binary->needs_extension |=
        *can == CAN_FLOAT16 || *can == CAN_INT64_ATOMICS || *can == CAN_GROUPS;
}

/* The back end gives the null event a stray operand each further time that it is used. It also
 * writes every integer zero as a null, which may not index a struct. */
static void rewrite_null(Binary *binary, size_t start, unsigned integer_bits) {
    binary->words.count = start + 3;
    for (unsigned bits = 0; bits < integer_bits; bits += 32)
        VEC_PUSH(binary->words, 0);
    binary->words.items[start] = (uint32_t)(binary->words.count - start) << 16 |
                                 (integer_bits ? OP_CONSTANT : OP_CONSTANT_NULL);
}

Binary spirv_repair(MtlcBytes bytes, bool computes_in_half) {
    Binary binary = {0};
    size_t count = bytes.size / sizeof(uint32_t);
    uint32_t *words = memcpy(mem_alloc(count, sizeof(*words)), bytes.data, bytes.size);
    uint8_t *integer_bits = mem_alloc(words[3], 1); /* by the id of a type */
    for (size_t at = 0, length = HEADER_WORDS; at < count; at += length) {
        uint32_t *word = &words[at], opcode = at ? *word & 0xffff : 0;
        size_t start = binary.words.count;
        length = at ? *word >> 16 : HEADER_WORDS;
        if (opcode == OP_CAPABILITY)
            settle_capability(&binary, &word[1], computes_in_half);
        if (opcode == OP_TYPE_INT)
            integer_bits[word[1]] = (uint8_t)word[2];
        if (opcode == OP_DECORATE && word[2] == DECORATION_LINKAGE &&
            word[length - 1] == LINKAGE_IMPORT)
            VEC_PUSH(binary.imports, bytes.data + (at + 3) * sizeof(*words));
        for (size_t i = 0; i < length; i++)
            VEC_PUSH(binary.words, word[i]);
        if (opcode == OP_CONSTANT_NULL)
            rewrite_null(&binary, start, integer_bits[word[1]]);
    }
    VEC_PUSH(binary.imports, NULL);
    free(integer_bits);
    free(words);
    return binary;
}
