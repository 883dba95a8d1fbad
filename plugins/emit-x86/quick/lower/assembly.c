/* Inline assembly that has no instructions, which programs use to hide values from the optimizer.
 * Its inputs are computed, and each output is the input that is tied to it. */
#include "lowering.h"

#include <ctype.h>
#include <string.h>

#define REFUSAL "inline assembly"
#define HARMLESS_CLOBBERS "~{memory} ~{cc} ~{dirflag} ~{fpsr} ~{flags}"

static const char *copy_text(Lowering *l, const char *(*get)(LLVMValueRef, size_t *),
                             LLVMValueRef assembly) {
    size_t length = 0;
    const char *text = get(assembly, &length);
    return pool_printf(&l->pool, "%.*s", (int)length, length ? text : "");
}

static bool is_blank_or_comment(const char *text) {
    text += strspn(text, " \t\n");
    return !*text || (*text == '#' && !strpbrk(text, "\n\r;"));
}

static void keep_alive(Lowering *l, Value value) {
    for (uint32_t i = 0; i < value.shape->part_count; i++)
        add(l, (Ins){.op = OP_BARRIER, .a = part(l, value, i)});
}

Value lower_assembly(Lowering *l, LLVMValueRef call, LLVMValueRef assembly) {
    if (!is_blank_or_comment(copy_text(l, LLVMGetInlineAsmAsmString, assembly)))
        refuse(l, REFUSAL);
    const Shape *shape = shape_of(l, call);
    Value zeros = value_from_bytes(l, shape, NULL);
    Reg parts[MAX_PARTS];
    for (uint32_t i = 0; i < shape->part_count; i++)
        parts[i] = part(l, zeros, i);
    const char **constraints =
        pool_split(&l->pool, copy_text(l, LLVMGetInlineAsmConstraintString, assembly), ",");
    unsigned argument = 0, results = 0;
    for (const char **at = constraints; *at; at++) {
        const char *text = *at;
        if (*text == '~' ? !words_contain(HARMLESS_CLOBBERS, text) : strpbrk(text, "{|") != NULL)
            refuse(l, REFUSAL);
        if (*text == '~')
            continue;
        if (*text == '=' && !strchr(text, '*')) {
            results++;
            continue;
        }
        Value input = operand(l, call, argument++);
        keep_alive(l, input);
        if (!isdigit((unsigned char)*text))
            continue;
        /* Outputs come first. One that is written through a pointer is no result. */
        unsigned long tied = strtoul(text, NULL, 10);
        if (tied >= results)
            refuse(l, REFUSAL);
        for (unsigned long i = 0; i <= tied; i++)
            if (strchr(constraints[i], '*'))
                refuse(l, REFUSAL);
        Field output = results > 1 ? shape->fields[tied] : (Field){.shape = shape};
        if (output.shape != input.shape)
            refuse(l, REFUSAL);
        for (uint32_t i = 0; i < input.shape->part_count; i++)
            parts[output.first_part + i] = part(l, input, i);
    }
    add(l, (Ins){.op = OP_BARRIER});
    return value_gather(l, shape, parts);
}
