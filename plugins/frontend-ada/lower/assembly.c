/* System.Machine_Code: GCC's inline assembly in LLVM's spelling. */
#include "lower.h"

#include <ctype.h>
#include <string.h>

static void add_template(Lower *lower, Buffer *text, const char *at, bool has_operands) {
    for (; *at; at++) {
        if (*at == '$') {
            buffer_printf(text, "$$");
        } else if (*at != '%' || !has_operands) {
            buffer_add(text, at, 1);
        } else if (*++at == '%') {
            buffer_printf(text, "%%");
        } else if (*at == '=') {
            buffer_printf(text, "${:uid}");
        } else {
            int modifier = isalpha((unsigned char)*at) ? 1 : 0,
                digits = (int)strspn(at + modifier, "0123456789");
            if (!digits) {
                free(text->data);
                lower_refuse(lower, "the operand '%%%.1s' in machine code", at);
            }
            buffer_printf(text, "${%.*s%s%.*s}", digits, at + modifier, modifier ? ":" : "",
                          modifier, at);
            at += modifier + digits - 1;
        }
    }
}

static const char *constraint_of(Lower *lower, const char *given) {
    static const char *const spellings[][2] = {
        {"a", "{ax}"}, {"b", "{bx}"}, {"c", "{cx}"}, {"d", "{dx}"},    {"S", "{si}"},
        {"D", "{di}"}, {"t", "{st}"}, {"g", "r"},    {"u", "{st(1)}"}, {"rm", "r"}};
    int marks = (int)strspn(given, "=&%");
    const char *letters = given + marks;
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (text_equals(letters, spellings[i][0]))
            letters = spellings[i][1];
    if (*letters != '{' && letters[strspn(letters, "rqQRxfinIJKLMNeZ0123456789")] &&
        !text_equals(letters, "m"))
        lower_refuse(lower, "the constraint '%s' in machine code", given);
    return pool_printf(&lower->pool, "%.*s%s%s", marks, given, *letters == 'm' ? "*" : "", letters);
}

void assembly_lower(Lower *lower, const Node *statement) {
    const Node *outputs = statement->operands[0], *inputs = statement->operands[1],
               *clobbers = statement->operands[2];
    size_t room = outputs->count + inputs->count + 1;
    LLVMValueRef *values = pool_alloc(&lower->pool, room, sizeof(LLVMValueRef));
    LLVMTypeRef *types = pool_alloc(&lower->pool, room, sizeof(LLVMTypeRef));
    LLVMTypeRef *pointees = pool_alloc(&lower->pool, room, sizeof(LLVMTypeRef));
    LLVMTypeRef *results = pool_alloc(&lower->pool, room, sizeof(LLVMTypeRef));
    Node **targets = pool_alloc(&lower->pool, room, sizeof(Node *));
    unsigned count = 0, result_count = 0;
    const char *constraints = "";
    for (size_t i = 0; i + 1 < room; i++) {
        bool is_output = i < outputs->count;
        const Node *operand =
            is_output ? outputs->operands[i] : inputs->operands[i - outputs->count];
        Node *value = operand->operands[0];
        const char *constraint = constraint_of(lower, operand->name);
        constraints = pool_printf(&lower->pool, "%s%s,", constraints, constraint);
        bool in_memory = strchr(constraint, '*');
        if (is_output && !in_memory) {
            targets[result_count] = value;
            results[result_count++] = type_of_value(lower, value->type);
            continue;
        }
        pointees[count] = in_memory ? type_in_memory(lower, value->type) : NULL;
        values[count] = in_memory ? place_address(lower, value) : value_of(lower, value);
        types[count] = LLVMTypeOf(values[count]);
        count++;
    }
    for (size_t i = 0; i < clobbers->count; i++) {
        const char *name = clobbers->operands[i]->name;
        constraints = pool_printf(&lower->pool, "%s~{%s},", constraints, name + (*name == '%'));
    }
    constraints = pool_printf(&lower->pool, "%s~{dirflag},~{fpsr},~{flags}", constraints);

    Buffer text = {0};
    add_template(lower, &text, statement->name, !node_has(statement, IS_VERBATIM));
    LLVMTypeRef result =
        result_count == 0   ? LLVMVoidTypeInContext(lower->context)
        : result_count == 1 ? results[0]
                            : LLVMStructTypeInContext(lower->context, results, result_count, false);
    LLVMTypeRef type = LLVMFunctionType(result, types, count, false);
    LLVMValueRef code =
        LLVMGetInlineAsm(type, buffer_text(&text), text.size, constraints, strlen(constraints),
                         node_has(statement, IS_VOLATILE), false, LLVMInlineAsmDialectATT, false);
    free(text.data);
    LLVMValueRef call = LLVMBuildCall2(lower->builder, type, code, values, count, "");
    for (unsigned i = 0; i < count; i++)
        if (pointees[i])
            LLVMAddCallSiteAttribute(call, i + 1,
                                     attribute_typed(lower, "elementtype", pointees[i]));
    for (unsigned i = 0; i < result_count; i++)
        memory_define(lower, targets[i],
                      result_count == 1 ? call : LLVMBuildExtractValue(lower->builder, call, i, ""),
                      false);
}
