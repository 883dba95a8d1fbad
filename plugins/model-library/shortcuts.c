/* models/types.c walks a hierarchy in loops, which a verifier follows badly once it is unsure of a
 * type. Most programs have no virtual or repeated base, so every answer is known now and is one
 * fixed offset. Then the model's body gives way to a list of tests. */
#include "library.h"

#include <string.h>

/* Beyond these, the loops are the better form. */
#define MAX_PARTS 32
#define MAX_ANSWERS 1000

#define THROWERS "__cxa_throw __cxa_init_primary_exception __mtlc_prepare_throw"

/* The fields of a type_info object, and the flags of a base. */
enum { FIELD_FIRST_BASE = 4 };
enum { BASE_VIRTUAL = 1, BASE_PUBLIC = 2, BASE_OFFSET_SHIFT = 8 };

typedef struct {
    LLVMValueRef type;
    int64_t offset;
    bool is_public;
} Part;

/* A type itself, and then all its bases. */
typedef struct {
    Part items[MAX_PARTS];
    size_t count;
    bool is_intricate; /* a base is virtual, repeated, or in the real library */
} Parts;

typedef struct {
    LLVMValueRef types[3]; /* those that the question names; the last may be NULL */
    int64_t offset;
    bool loads; /* the object is a pointer, and the answer is its value */
} Answer;
typedef VEC(Answer) Answers;

/* The name of the vtable that tells a type_info object's kind; "" if it is in the real library. */
static const char *kind_of(Editor *editor, LLVMValueRef type) {
    LLVMValueRef fields = LLVMIsAGlobalVariable(type) ? LLVMGetInitializer(type) : NULL;
    if (!fields || !LLVMIsAConstantStruct(fields))
        return "";
    LLVMValueRef vtable = LLVMGetOperand(fields, 0);
    if (LLVMIsAConstantStruct(vtable))
        vtable = LLVMGetOperand(vtable, 0);
    int64_t offset = 0;
    return vtable && edit_has_kind(vtable, LLVMPointerTypeKind)
               ? ir_name(shim_pointer_base(editor->ir, vtable, &offset))
               : "";
}

static const Part *find_part(const Parts *parts, LLVMValueRef type) {
    for (size_t i = 0; i < parts->count; i++)
        if (parts->items[i].type == type)
            return &parts->items[i];
    return NULL;
}

static void add_part(Parts *parts, Part part) {
    bool is_repeated = find_part(parts, part.type);
    parts->is_intricate |= is_repeated || parts->count == MAX_PARTS;
    if (!is_repeated && parts->count < MAX_PARTS)
        parts->items[parts->count++] = part;
}

static Parts parts_of(Editor *editor, LLVMValueRef type) {
    Parts parts = {.items = {{type, 0, true}}, .count = 1};
    for (size_t i = 0; i < parts.count; i++) {
        Part part = parts.items[i];
        const char *kind = kind_of(editor, part.type);
        parts.is_intricate |= !*kind;
        LLVMValueRef fields = *kind ? LLVMGetInitializer(part.type) : NULL;
        int count = fields ? LLVMGetNumOperands(fields) : 0;
        /* Clang writes the fields flat and the models nest them, but the base comes last in both.
         */
        if (strstr(kind, "__si_class"))
            add_part(&parts,
                     (Part){LLVMGetOperand(fields, count - 1), part.offset, part.is_public});
        if (!strstr(kind, "__vmi_class"))
            continue;
        parts.is_intricate |= count < FIELD_FIRST_BASE + 2;
        for (int at = FIELD_FIRST_BASE; at + 1 < count; at += 2) {
            LLVMValueRef number = LLVMIsAConstantInt(LLVMGetOperand(fields, at + 1));
            int64_t flags = number ? LLVMConstIntGetSExtValue(number) : BASE_VIRTUAL;
            parts.is_intricate |= flags & BASE_VIRTUAL;
            add_part(&parts,
                     (Part){LLVMGetOperand(fields, at), part.offset + (flags >> BASE_OFFSET_SHIFT),
                            part.is_public && flags & BASE_PUBLIC});
        }
    }
    return parts;
}

/* For each answer, tests `asked` against its types. Leaves the builder where none fitted. */
static void write_answers(Editor *editor, const Answers *answers, const LLVMValueRef *asked,
                          void (*give)(Editor *editor, LLVMValueRef function,
                                       const Answer *answer)) {
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInsertBlock(editor->builder));
    for (size_t at = 0; at < answers->count; at++) {
        const Answer *answer = &answers->items[at];
        LLVMBasicBlockRef next = edit_block(editor, "next");
        for (size_t i = 0; i < COUNT_OF(answer->types) && answer->types[i]; i++) {
            LLVMBasicBlockRef fits = edit_block(editor, "fits");
            LLVMValueRef same =
                LLVMBuildICmp(editor->builder, LLVMIntEQ, asked[i], answer->types[i], "");
            LLVMBuildCondBr(editor->builder, same, fits, next);
            LLVMPositionBuilderAtEnd(editor->builder, fits);
        }
        give(editor, function, answer);
        LLVMPositionBuilderAtEnd(editor->builder, next);
    }
}

/* ---- Handlers ------------------------------------------------------------------------------- */

typedef struct {
    Map members;
    Values all;
} Types;

static void add_type(Types *types, LLVMValueRef type) {
    if (LLVMIsNull(type) || map_get(&types->members, type) != MAP_ABSENT)
        return;
    map_put(&types->members, type, 0);
    VEC_PUSH(types->all, type);
}

static void add_clauses(Types *types, LLVMValueRef pad) {
    for (unsigned i = 0; i < LLVMGetNumClauses(pad); i++) {
        LLVMValueRef clause = LLVMGetClause(pad, i);
        if (!edit_has_kind(clause, LLVMArrayTypeKind))
            add_type(types, clause);
        for (int j = 0; LLVMIsAConstantArray(clause) && j < LLVMGetNumOperands(clause); j++)
            add_type(types, LLVMGetOperand(clause, j));
    }
}

static bool is_pointer_like(Editor *editor, LLVMValueRef type) {
    return strstr(kind_of(editor, type), "__pointer") || text_equals(ir_name(type), "_ZTIDn");
}

/* False if the model is needed. A type takes itself with no answer here, unless it is a pointer. */
static bool answer_handlers(Editor *editor, const Types *thrown, const Types *caught,
                            Answers *answers) {
    size_t pointers_caught = 0;
    for (size_t i = 0; i < caught->all.count; i++) {
        pointers_caught += is_pointer_like(editor, caught->all.items[i]);
        if (!*kind_of(editor, caught->all.items[i]))
            return false;
    }
    for (size_t i = 0; i < thrown->all.count; i++) {
        LLVMValueRef type = thrown->all.items[i];
        bool is_caught = map_get(&caught->members, type) != MAP_ABSENT;
        Parts parts = parts_of(editor, type);
        if (parts.is_intricate || (is_pointer_like(editor, type) && pointers_caught > is_caught))
            return false;
        if (is_caught && strstr(kind_of(editor, type), "__pointer_type"))
            VEC_PUSH(*answers, (Answer){{type, type}, 0, true});
        for (const Part *part = parts.items + 1; part < parts.items + parts.count; part++)
            if (part->is_public && map_get(&caught->members, part->type) != MAP_ABSENT)
                VEC_PUSH(*answers, (Answer){{part->type, type}, part->offset, false});
    }
    return answers->count <= MAX_ANSWERS;
}

static void give_to_handler(Editor *editor, LLVMValueRef function, const Answer *answer) {
    LLVMValueRef place = LLVMGetParam(function, 2);
    if (answer->loads || answer->offset) {
        LLVMValueRef object = LLVMBuildLoad2(editor->builder, editor->pointer, place, "");
        object = answer->loads ? LLVMBuildLoad2(editor->builder, editor->pointer, object, "")
                               : edit_offset(editor, object, answer->offset);
        LLVMBuildStore(editor->builder, object, place);
    }
    LLVMBuildRet(editor->builder, LLVMConstAllOnes(editor->i1));
}

static void shorten_handlers(Editor *editor, LLVMValueRef takes) {
    Types thrown = {0}, caught = {0};
    for (const char **name = pool_split(&editor->pool, THROWERS, " "); *name; name++) {
        LLVMValueRef thrower = LLVMGetNamedFunction(editor->ir, *name);
        FOR_EACH_VALUE (call, edit_calls_of(editor, thrower))
            if (!words_contain(THROWERS, ir_name(ir_function_of(call))) &&
                LLVMGetNumArgOperands(call) > 1)
                add_type(&thrown, LLVMGetOperand(call, 1));
        if (thrower && edit_address_is_taken(thrower))
            add_type(&thrown, thrower); /* which is of no known kind */
    }
    FOR_EACH_FUNCTION (function, editor->ir)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (pad, block)
                if (LLVMIsALandingPadInst(pad))
                    add_clauses(&caught, pad);
    Answers answers = {0};
    if (answer_handlers(editor, &thrown, &caught, &answers)) {
        edit_redefine(editor, takes);
        LLVMValueRef *asked = edit_parameters(editor, takes);
        write_answers(editor, &answers, asked, give_to_handler);
        LLVMBuildRet(editor->builder,
                     LLVMBuildICmp(editor->builder, LLVMIntEQ, asked[0], asked[1], ""));
    }
    free(answers.items);
    free(thrown.members.slots), free(thrown.all.items);
    free(caught.members.slots), free(caught.all.items);
}

/* ---- dynamic_cast --------------------------------------------------------------------------- */

/* Adds what the casts from one part of `whole` give. `targets` are all the types cast to from it.
 */
static void answer_casts_from(Editor *editor, const Parts *whole, const Part *from,
                              const Types *targets, Answers *answers) {
    for (const Part *to = whole->items; to < whole->items + whole->count; to++) {
        if (map_get(&targets->members, to->type) == MAP_ABSENT)
            continue;
        Parts of_target = parts_of(editor, to->type);
        const Part *inside = find_part(&of_target, from->type);
        if (inside ? inside->is_public : from->is_public && to->is_public)
            VEC_PUSH(*answers, (Answer){{from->type, to->type, whole->items->type},
                                        to->offset - from->offset,
                                        false});
    }
}

static bool answer_casts(Editor *editor, LLVMValueRef cast, Answers *answers) {
    Map index = {0}; /* from a type that is cast from, to its targets */
    VEC(Types) targets = {0};
    bool is_simple = edit_defined(editor, "main") && !edit_address_is_taken(cast);
    FOR_EACH_VALUE (call, edit_calls_of(editor, cast)) {
        LLVMValueRef from = LLVMGetOperand(call, 1), to = LLVMGetOperand(call, 2);
        is_simple &= *kind_of(editor, from) && *kind_of(editor, to);
        size_t at = map_get(&index, from);
        if (at >= targets.count) {
            map_put(&index, from, at = targets.count);
            VEC_PUSH(targets, (Types){0});
        }
        add_type(&targets.items[at], to);
    }
    FOR_EACH_VARIABLE (type, editor->ir) {
        if (!is_simple || !text_starts_with(ir_name(type), "_ZTI"))
            continue;
        Parts whole = parts_of(editor, type);
        /* What lies beyond the limit or in another file may be one of the types too. */
        is_simple = whole.count < MAX_PARTS &&
                    (!LLVMIsDeclaration(type) || symbol_is_library(ir_name(type)));
        for (const Part *from = whole.items; from < whole.items + whole.count; from++) {
            size_t at = map_get(&index, from->type);
            if (at >= targets.count)
                continue;
            is_simple &= !whole.is_intricate && answers->count <= MAX_ANSWERS;
            answer_casts_from(editor, &whole, from, &targets.items[at], answers);
        }
    }
    for (size_t i = 0; i < targets.count; i++)
        free(targets.items[i].members.slots), free(targets.items[i].all.items);
    free(targets.items);
    free(index.slots);
    return is_simple;
}

static void give_cast(Editor *editor, LLVMValueRef function, const Answer *answer) {
    LLVMBuildRet(editor->builder, edit_offset(editor, LLVMGetParam(function, 0), answer->offset));
}

static void shorten_casts(Editor *editor, LLVMValueRef cast) {
    Answers answers = {0};
    if (answer_casts(editor, cast, &answers)) {
        edit_redefine(editor, cast);
        LLVMValueRef *params = edit_parameters(editor, cast);
        LLVMValueRef vtable = LLVMBuildLoad2(editor->builder, editor->pointer, params[0], "vtable");
        LLVMValueRef at = edit_offset(editor, vtable, -(int64_t)sizeof(uint64_t));
        LLVMValueRef asked[] = {params[1], params[2],
                                LLVMBuildLoad2(editor->builder, editor->pointer, at, "whole")};
        write_answers(editor, &answers, asked, give_cast);
        LLVMBuildRet(editor->builder, LLVMConstNull(editor->pointer));
    }
    free(answers.items);
}

/* libstdc++ compares the names too, but here each type has one object. */
static void shorten_equality(Editor *editor) {
    LLVMValueRef equals = edit_defined(editor, "_ZNKSt9type_infoeqERKS_");
    if (!equals)
        return;
    edit_redefine(editor, equals);
    LLVMBuildRet(editor->builder, LLVMBuildICmp(editor->builder, LLVMIntEQ, LLVMGetParam(equals, 0),
                                                LLVMGetParam(equals, 1), ""));
}

void shorten_type_tests(Editor *editor) {
    if (edit_defined(editor, "main"))
        shorten_equality(editor);
    LLVMValueRef takes = edit_defined(editor, "__mtlc_handler_takes");
    LLVMValueRef cast = edit_defined(editor, "__dynamic_cast");
    /* Once exceptions are lowered, the clauses can no longer be seen. */
    if (takes && !edit_defined(editor, "__mtlc_unwind"))
        shorten_handlers(editor, takes);
    if (cast && edit_is_from_library(cast))
        shorten_casts(editor, cast);
}
