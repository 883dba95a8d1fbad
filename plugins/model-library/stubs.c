/* The bodies that stand in for library functions: havoc, perhaps a throw, and an unknown result.
 *
 * All that opaque objects own, such as a vector's elements, is one region. A pointer that a stub
 * gives is anywhere in it, so any two may be the same, and each stub may change all of it. */
#include "library.h"

#include <string.h>

/* A pointer is at one of this many multiples of its alignment. */
#define PLACES 256
#define MAX_ALIGNMENT 16
/* How far a pointer may be followed, at least. */
#define LEAST_REACH 256
/* An iostream's second base starts here. */
#define SECOND_BASE 16
#define STREAM_WORDS 40

typedef struct {
    Editor *editor;
    LLVMValueRef region; /* NULL if no stub gives a pointer */
    uint64_t region_size;
    LLVMValueRef stream_vtable; /* made on need */
    bool has_handlers;
} Writer;

static uint64_t result_attribute(LLVMValueRef function, const char *name, uint64_t fallback) {
    LLVMAttributeRef attribute = edit_attribute(function, LLVMAttributeReturnIndex, name);
    return attribute ? LLVMGetEnumAttributeValue(attribute) : fallback;
}

static LLVMTypeRef result_type(LLVMValueRef function) {
    return LLVMGetReturnType(LLVMGlobalGetValueType(function));
}

static LLVMValueRef size_value(Editor *editor, uint64_t size) {
    return LLVMConstInt(editor->i64, size, false);
}

/* The program itself reads a stream's vtable, to find its virtual base. This one says "here". */
static LLVMValueRef stream_vtable(Writer *writer) {
    Editor *editor = writer->editor;
    if (writer->stream_vtable)
        return writer->stream_vtable;
    LLVMValueRef table =
        edit_variable(editor, "__mtlc_stream_vtable", LLVMArrayType2(editor->i64, 8));
    LLVMSetGlobalConstant(table, true);
    LLVMValueRef middle = size_value(editor, 4);
    return writer->stream_vtable = LLVMConstGEP2(editor->i64, table, &middle, 1);
}

static void define_standard_streams(Writer *writer) {
    Editor *editor = writer->editor;
    FOR_EACH_VALUE (old, edit_list(editor, ir_globals(editor->ir))) {
        if (!LLVMIsAGlobalVariable(old) || !LLVMIsDeclaration(old) ||
            !symbol_is_library(ir_name(old)))
            continue;
        const char *name = strrchr(edit_source_name(editor, old), ':');
        if (!name || !words_contain("cin cout cerr clog wcin wcout wcerr wclog", name + 1))
            continue;
        LLVMValueRef words[STREAM_WORDS] = {stream_vtable(writer)};
        for (size_t i = 1; i < STREAM_WORDS; i++)
            words[i] = LLVMConstNull(editor->pointer);
        LLVMValueRef contents = LLVMConstArray2(editor->pointer, words, STREAM_WORDS);
        name = pool_printf(&editor->pool, "%s", ir_name(old));
        LLVMSetValueName2(old, "", 0);
        LLVMValueRef stream = edit_variable(editor, name, LLVMTypeOf(contents));
        LLVMSetInitializer(stream, contents);
        LLVMReplaceAllUsesWith(old, stream);
        LLVMDeleteGlobal(old);
    }
}

static void write_through(Writer *writer, LLVMValueRef function, unsigned index, Effect effect) {
    Editor *editor = writer->editor;
    LLVMBuilderRef builder = editor->builder;
    LLVMValueRef pointer = LLVMGetParam(function, index), size = size_value(editor, effect.size);
    LLVMBasicBlockRef after = NULL;
    if (effect.write == WRITES_COUNTED)
        size = LLVMGetParam(function, index + 1);
    else if (effect.write == WRITES_RANGE)
        size = LLVMBuildPtrDiff2(builder, editor->i8, LLVMGetParam(function, effect.size), pointer,
                                 "");
    else if (effect.write == WRITES_OPTIONAL)
        after = edit_if(editor, LLVMBuildIsNotNull(builder, pointer, ""), "wanted");
    plain_havoc(editor, pointer, size);
    if (after) {
        LLVMBuildBr(builder, after);
        LLVMPositionBuilderAtEnd(builder, after);
    }
    for (int64_t at = 0; effect.write == WRITES_STREAM && at <= SECOND_BASE; at += SECOND_BASE)
        if ((uint64_t)at + sizeof(uint64_t) <= effect.size)
            LLVMBuildStore(builder, stream_vtable(writer), edit_offset(editor, pointer, at));
}

static LLVMValueRef pointer_into_region(Writer *writer, uint64_t alignment) {
    Editor *editor = writer->editor;
    plain_unsound(editor,
                  "an index or iterator is valid, and what it names is in one small region");
    LLVMValueRef place =
        LLVMBuildZExt(editor->builder, plain_unknown(editor, editor->i8), editor->i64, "");
    alignment = alignment < MAX_ALIGNMENT ? alignment : MAX_ALIGNMENT;
    place = LLVMBuildMul(editor->builder, place, size_value(editor, alignment), "");
    return LLVMBuildGEP2(editor->builder, editor->i8, writer->region, &place, 1, "");
}

static LLVMValueRef unknown_result(Writer *writer, LLVMTypeRef type, uint64_t alignment) {
    Editor *editor = writer->editor;
    if (type == editor->pointer)
        return pointer_into_region(writer, alignment);
    if (LLVMGetTypeKind(type) != LLVMStructTypeKind)
        return plain_unknown(editor, type);
    LLVMValueRef whole = LLVMConstNull(type);
    for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++) {
        LLVMTypeRef part = LLVMStructGetTypeAtIndex(type, i);
        /* As in the result of `insert`. */
        bool is_flag =
            i == 1 && part == editor->i8 && LLVMStructGetTypeAtIndex(type, 0) == editor->pointer;
        LLVMValueRef value =
            is_flag ? LLVMBuildZExt(editor->builder, plain_unknown(editor, editor->i1), part, "")
                    : unknown_result(writer, part, 1);
        whole = LLVMBuildInsertValue(editor->builder, whole, value, i, "");
    }
    return whole;
}

static LLVMValueRef give(Writer *writer, const Signature *stub) {
    Editor *editor = writer->editor;
    LLVMTypeRef type = result_type(stub->function);
    if (type == editor->none)
        return NULL;
    if (stub->gift == GIVES_FIRST && type == editor->pointer)
        return LLVMGetParam(stub->function, 0);
    LLVMValueRef result =
        unknown_result(writer, type, result_attribute(stub->function, "align", 1));
    if (stub->gift != GIVES_MAYBE_NULL)
        return result;
    return LLVMBuildSelect(editor->builder, plain_unknown(editor, editor->i1), result,
                           LLVMConstNull(type), "");
}

static void write_stub(Writer *writer, const Signature *stub) {
    Editor *editor = writer->editor;
    LLVMValueRef function = stub->function;
    edit_redefine(editor, function);
    mark_as_stand_in(function);
    edit_remove_attributes(function, LLVMAttributeFunctionIndex, "memory");
    plain_conservative(editor, pool_printf(&editor->pool, "%s gives and writes unknown values",
                                           edit_source_name(editor, function)));
    for (unsigned i = 0; i < LLVMCountParams(function); i++) {
        LLVMAttributeRef result = edit_attribute(function, i + 1, "sret");
        Effect effect = stub->effects[i];
        if (result)
            effect = (Effect){
                .write = WRITES_OBJECT,
                .size = LLVMABISizeOfType(editor->layout, LLVMGetTypeAttributeValue(result))};
        if (effect.reads_text)
            LLVMBuildLoad2(editor->builder, editor->i8, LLVMGetParam(function, i), "");
        if (effect.write != WRITES_NOTHING)
            write_through(writer, function, i, effect);
    }
    if (writer->region && stub->families)
        plain_havoc(editor, writer->region, size_value(editor, writer->region_size));
    if (stub->throws & THROWS_RANGE)
        edit_call(editor, "__mtlc_maybe_out_of_range", editor->none, NULL, 0);
    if (stub->throws & THROWS_ARGUMENT)
        edit_call(editor, "__mtlc_maybe_invalid_argument", editor->none, NULL, 0);
    if (stub->throws & THROWS_EXHAUSTED) {
        plain_unsound(editor, "a lack of memory that nothing catches is no fault");
        if (writer->has_handlers)
            edit_call(editor, "__mtlc_maybe_exhausted", editor->none, NULL, 0);
    }
    LLVMValueRef result = give(writer, stub);
    LLVMBuildRet(editor->builder, result);
}

void write_stubs(Editor *editor, const Signature *stubs, unsigned opaque) {
    Writer writer = {.editor = editor};
    /* With no main, the handlers may be in other code. */
    writer.has_handlers = *tried_calls(editor) || !edit_defined(editor, "main");
    for (const Signature *stub = stubs; stub->function; stub++) {
        if (stub->gift == GIVES_FIRST || !type_holds_pointer(result_type(stub->function)))
            continue;
        uint64_t reach = result_attribute(stub->function, "dereferenceable", 0);
        uint64_t size =
            (uint64_t)PLACES * MAX_ALIGNMENT + (reach > LEAST_REACH ? reach : LEAST_REACH);
        writer.region_size = size > writer.region_size ? size : writer.region_size;
    }
    if (writer.region_size) {
        writer.region = edit_variable(editor, "__mtlc_library_memory",
                                      LLVMArrayType2(editor->i8, writer.region_size));
        LLVMSetAlignment(writer.region, MAX_ALIGNMENT);
    }
    if (opaque & FAMILY_STREAMS)
        define_standard_streams(&writer);
    for (const Signature *stub = stubs; stub->function; stub++)
        write_stub(&writer, stub);
}
