/* Throwing and catching, by the Itanium C++ ABI. A token is what a landing pad gives: the exception
 * and the number of the handler that wants it. */
#include "ops.h"

#define HANDLERS "catch catch_all unwind filter unexpected"
typedef enum {
    HANDLER_CATCH,
    HANDLER_ALL,
    HANDLER_UNWIND,
    HANDLER_FILTER,
    HANDLER_UNEXPECTED
} HandlerKind;

typedef struct {
    HandlerKind kind;
    const Item *types; /* one for a catch, any number for a filter */
    const Item *code;  /* a region or a block */
} Handler;

static const Item *first_type_in(const Item *list) {
    while (list && list->kind != ITEM_ATTRIBUTE && list->kind != ITEM_SYMBOL)
        list = list->next;
    return list;
}

/* Reads the handler at `*cursor`, in the items of a cir.try or the list of a cir.eh.dispatch. */
static bool next_handler(Lower *lower, const Item **cursor, Handler *handler) {
    const Item *item = *cursor;
    if (!item || item->kind != ITEM_WORD)
        return false;
    *handler = (Handler){op_choice(lower, &(Item){.name = item->name}, HANDLERS),
                         first_type_in(item->first), NULL};
    for (item = item->next; item && item->kind != ITEM_REGION && item->kind != ITEM_BLOCK;
         item = item->next) {
        if (item_is(item, ITEM_WORD, "all"))
            handler->kind = HANDLER_ALL;
        else if (item->kind == ITEM_LIST)
            handler->types = first_type_in(item->first);
    }
    if (!item || (handler->kind == HANDLER_CATCH && !handler->types))
        cir_fail(lower->cir, (*cursor)->at, "this handler is incomplete");
    handler->code = item;
    *cursor = item->next;
    return true;
}

static const Item *handlers_of(Lower *lower, const Op *op) {
    return op_is(op, "try") ? op_item(lower, op, ITEM_REGION)->next
                            : op_item(lower, op, ITEM_LIST)->first;
}

static LLVMValueRef type_info(Lower *lower, const Item *type) {
    if (type->kind == ITEM_SYMBOL)
        return find_symbol(lower, type->name)->global;
    return find_symbol(lower, item_name(lower, type->first, ITEM_SYMBOL))->global;
}

static void add_filter(Lower *lower, LLVMValueRef pad, const Item *types) {
    VEC(LLVMValueRef) infos = {0};
    for (const Item *type = first_type_in(types); type; type = first_type_in(type->next)) {
        LLVMValueRef info = type_info(lower, type);
        CIR_PUSH(lower->cir, infos, info);
    }
    LLVMAddClause(pad, LLVMConstArray2(lower->ptr, infos.items, infos.count));
}

bool add_handler_clauses(Lower *lower, LLVMValueRef pad, const Op *op) {
    Handler handler;
    for (const Item *cursor = handlers_of(lower, op); next_handler(lower, &cursor, &handler);) {
        if (handler.kind == HANDLER_CATCH)
            LLVMAddClause(pad, type_info(lower, handler.types));
        if (handler.kind == HANDLER_FILTER)
            add_filter(lower, pad, handler.types);
        if (handler.kind == HANDLER_ALL) {
            LLVMAddClause(pad, LLVMConstNull(lower->ptr));
            return true;
        }
    }
    return false;
}

static LLVMValueRef type_number(Lower *lower, LLVMValueRef info) {
    return call_intrinsic(lower, "llvm.eh.typeid.for", lower->i32, ARGUMENTS(info));
}

static LLVMValueRef object_of(Lower *lower, LLVMValueRef exception) {
    return LLVMBuildExtractValue(lower->builder, exception, 0, "");
}

/* Goes to `block` if the handler takes the exception, and else stays open. A filter's number is
 * negative when the exception is not on its list. */
static void test_handler(Lower *lower, const Op *op, const Handler *handler, LLVMValueRef exception,
                         LLVMBasicBlockRef block) {
    LLVMBuilderRef builder = lower->builder;
    if (handler->kind != HANDLER_CATCH && handler->kind != HANDLER_FILTER) {
        branch_to(lower, block);
        return;
    }
    LLVMValueRef number = LLVMBuildExtractValue(builder, exception, 1, ""), takes;
    if (handler->kind == HANDLER_CATCH)
        takes = LLVMBuildICmp(builder, LLVMIntEQ, number,
                              type_number(lower, type_info(lower, handler->types)), "");
    else
        takes = LLVMBuildICmp(builder, op_is(op, "try") ? LLVMIntSGE : LLVMIntSLT, number,
                              int32(lower, 0), "");
    LLVMBasicBlockRef next = new_block(lower);
    LLVMBuildCondBr(builder, takes, block, next);
    close_block(lower);
    start_block(lower, next);
}

static void end_catch(Lower *lower, const void *unused) {
    (void)unused;
    call_runtime(lower, "__cxa_end_catch", lower->void_type, NO_ARGUMENTS, landing_pad(lower));
}

static LLVMValueRef begin_catch(Lower *lower, LLVMValueRef exception) {
    return call_runtime(lower, "__cxa_begin_catch", lower->ptr,
                        ARGUMENTS(object_of(lower, exception)), NULL);
}

static void lower_handler(Lower *lower, const Handler *handler, LLVMValueRef exception) {
    const Region *region = handler->code->region;
    const Block *entry = region->first;
    if (entry->argument_count) {
        if (entry->arguments[0]->type->kind != TYPE_TOKEN)
            cir_fail(lower->cir, region->begin, "a handler's argument is a token");
        entry->arguments[0]->lowered = exception;
        lower_region(lower, region, NULL, NULL);
        return;
    }
    /* LLVM 22 has no tokens, and leaves the start and the end of a catch unsaid. */
    Flow *flow = &lower->function.flow, outer = *flow;
    Scope scope = {.begin = region->begin, .end = region->end, .on_jump = true, .on_unwind = true};
    bool catches = handler->kind == HANDLER_CATCH || handler->kind == HANDLER_ALL;
    flow->exception = exception;
    if (catches) {
        flow->caught = begin_catch(lower, exception);
        scope_enter(lower, &scope);
    }
    lower_region(lower, region, NULL, NULL);
    if (catches)
        scope_clean_up(lower, &scope, end_catch, NULL);
    *flow = outer;
}

static LLVMValueRef lower_try(Lower *lower, Op *op) {

    Scope scope = {.begin = op->at + 1, .on_unwind = true, .try_op = op};
    const Region *body = op_item(lower, op, ITEM_REGION)->region;
    Target after = {.at = op->at};
    scope.end = body->end;
    scope_enter(lower, &scope);
    lower_region(lower, body, NULL, NULL);
    scope_leave(lower, &scope);
    if (lower->is_open)
        jump(lower, &after);

    LLVMValueRef exception = start_unwind_entry(lower, &scope);
    const Item *cursor = handlers_of(lower, op);
    for (Handler handler; next_handler(lower, &cursor, &handler);) {
        LLVMBasicBlockRef block = new_block(lower);
        if (lower->is_open)
            test_handler(lower, op, &handler, exception, block);
        Detour detour = detour_begin(lower, block);
        lower_handler(lower, &handler, exception);
        if (lower->is_open)
            jump(lower, &after);
        detour_end(lower, detour);
    }
    if (item_of_kind(cursor, ITEM_REGION))
        cir_fail(lower->cir, cursor->at, "expected a handler");
    if (lower->is_open)
        continue_unwinding(lower, exception);
    arrive(lower, &after);
    return NULL;
}

static LLVMValueRef lower_resume(Lower *lower, Op *op) {
    LLVMValueRef exception = op->operand_count ? operand(op, 0) : lower->function.flow.exception;
    if (!exception)
        FAIL(lower, "'cir.resume' is outside any handler");
    continue_unwinding(lower, exception);
    return NULL;
}

static LLVMValueRef lower_flat_resume(Lower *lower, Op *op) {
    require(lower, op, LLVMTypeOf(operand(op, 1)) == lower->i32);
    continue_unwinding(lower, make_pair(lower, lower->token, operand(op, 0), operand(op, 1)));
    return NULL;
}

static LLVMValueRef lower_allocate(Lower *lower, Op *op) {
    LLVMValueRef size = int64(lower, item_integer(lower, op_item(lower, op, ITEM_NUMBER)));
    return call_runtime(lower, "__cxa_allocate_exception", lower->ptr, ARGUMENTS(size), NULL);
}

/* (%object : T, @type (, @destructor)?)?, and for cir.try_throw two blocks. */
static LLVMValueRef lower_throw(Lower *lower, Op *op) {
    const Item *normal = row_of(op)->code ? op_item(lower, op, ITEM_BLOCK) : NULL;
    LLVMBasicBlockRef unwind = normal ? successor(lower, normal->next) : landing_pad(lower);
    LLVMValueRef call;
    if (op->operand_count) {
        const Item *type = op_item(lower, op, ITEM_SYMBOL),
                   *destructor = item_of_kind(type->next, ITEM_SYMBOL);
        call = call_runtime(
            lower, "__cxa_throw", lower->void_type,
            ARGUMENTS(operand(op, 0), type_info(lower, type),
                      destructor ? type_info(lower, destructor) : LLVMConstNull(lower->ptr)),
            unwind);
    } else {
        call = call_runtime(lower, "__cxa_rethrow", lower->void_type, NO_ARGUMENTS, unwind);
    }
    add_attribute(lower, call, LLVMAttributeFunctionIndex, "noreturn", 0);
    LLVMBuildUnreachable(lower->builder);
    return close_block(lower);
}

static LLVMValueRef lower_begin_catch(Lower *lower, Op *op) {
    Type *pointer = op_printed_type(lower, op, 2);
    require(lower, op, pointer->kind == TYPE_POINTER);
    set_second_result(op, pointer, begin_catch(lower, operand(op, 0)));
    return operand(op, 0);
}

static LLVMValueRef lower_end_catch(Lower *lower, Op *op) {
    end_catch(lower, op);
    return NULL;
}

static LLVMValueRef lower_catch_parameter(Lower *lower, Op *op) {
    if (!lower->function.flow.caught)
        FAIL(lower, "'%s' is outside any catch", op->name->text);
    return lower->function.flow.caught;
}

#define CATCH_KINDS                                                                                \
    "reference pointer scalar trivial_copy non_trivial_copy reference_to_pointer "                 \
    "reference_to_record_pointer"
enum {
    BY_REFERENCE,
    POINTER,
    SCALAR,
    TRIVIAL_COPY,
    NONTRIVIAL_COPY,
    TO_POINTER,
    TO_RECORD_POINTER
};

/* For a pointer, the runtime hands over its value where it would hand over an object's address. */
static LLVMValueRef lower_init_parameter(Lower *lower, Op *op) {
    LLVMValueRef caught = operand(op, 0), variable = operand(op, 1);
    Type *type = operand_type(op, 1)->element;
    int kind = op_choice(lower, op->items, CATCH_KINDS);
    if (kind == BY_REFERENCE && type->kind == TYPE_POINTER && type->element->kind == TYPE_POINTER)
        kind = type_in_class(type->element->element, 'r') ? TO_RECORD_POINTER : TO_POINTER;
    if (kind == TO_RECORD_POINTER) {
        LLVMValueRef adjusted = new_raw_slot(lower, lower->ptr, 8);
        store_raw(lower, caught, adjusted, 8);
        store_raw(lower, adjusted, variable, 8);
    } else if (kind == BY_REFERENCE || kind == POINTER) {
        store_raw(lower, caught, variable, 8);
    } else if (kind == SCALAR || kind == TRIVIAL_COPY) {
        store_value(lower, type, is_aggregate(type) ? caught : load_value(lower, type, caught),
                    variable);
    } else if (!*cir_memo(lower->cir, MEMO_CONSTRUCTED, variable, NULL)) {
        FAIL(lower, "this parameter needs a 'cir.construct_catch_param' first");
    }
    return NULL;
}

/* What must happen before the catch begins: a copy by constructor, or binding a reference to a
 * thrown pointer, which follows the unwinder's header. */
static LLVMValueRef lower_construct_parameter(Lower *lower, Op *op) {
    enum { UNWIND_HEADER_SIZE = 32 };
    LLVMValueRef object = object_of(lower, operand(op, 0)), variable = operand(op, 1);
    *cir_memo(lower->cir, MEMO_CONSTRUCTED, variable, NULL) = op;
    if (op_choice(lower, op->items, "non_trivial_copy reference reference_to_pointer")) {
        store_raw(lower, add_offset(lower, object, UNWIND_HEADER_SIZE), variable, 8);
        return NULL;
    }
    const Symbol *copy = find_symbol(lower, op_item(lower, op, ITEM_SYMBOL)->name);
    require(lower, op, copy->is_function && copy->type->count == 2);
    LLVMValueRef source =
        call_runtime(lower, "__cxa_get_exception_ptr", lower->ptr, ARGUMENTS(object), NULL);
    Scope no_exception;
    terminate_scope_enter(lower, &no_exception);
    call_runtime(lower, copy->name->text, lower->void_type, ARGUMENTS(variable, source),
                 landing_pad(lower));
    terminate_scope_leave(lower, &no_exception);
    return NULL;
}

static LLVMValueRef lower_terminate(Lower *lower, Op *op) {
    terminate(lower, operand(op, 0));
    return NULL;
}

static LLVMValueRef lower_unexpected(Lower *lower, Op *op) {
    call_runtime(lower, "__cxa_call_unexpected", lower->void_type,
                 ARGUMENTS(object_of(lower, operand(op, 0))), landing_pad(lower));
    LLVMBuildUnreachable(lower->builder);
    return close_block(lower);
}

typedef VEC(const Block *) Blocks;

static void add_successors(Lower *lower, Blocks *blocks, const Item *items, bool first_only) {
    FOR_EACH_ITEM (item, items) {
        if (item->kind == ITEM_LIST)
            add_successors(lower, blocks, item->first, first_only);
        if (item->kind != ITEM_BLOCK)
            continue;
        CIR_PUSH(lower->cir, *blocks, item->block);
        if (first_only)
            return;
    }
}

/* The cir.eh.dispatch or cir.eh.terminate that an exception reaches next from `start`, by way of
 * any cleanups; or NULL if it leaves the function. */
static const Op *next_dispatch(Lower *lower, const Block *start) {
    Blocks found = {0}, traced = {0};
    const Op *dispatch = NULL;
    CIR_PUSH(lower->cir, found, start);
    while (found.count && !dispatch) {
        const Block *block = found.items[--found.count];
        if (!block->lowered || !block->last)
            continue;
        if (block->lowered->is_traced) {
            dispatch = block->lowered->dispatch;
            continue;
        }
        block->lowered->is_traced = true;
        CIR_PUSH(lower->cir, traced, block);
        if (op_is(block->last, "eh.dispatch") || op_is(block->last, "eh.terminate"))
            dispatch = block->last;
        else
            add_successors(lower, &found, block->last->items,
                           op_is(block->last, "try_call") || op_is(block->last, "try_throw"));
    }
    for (size_t i = 0; i < traced.count; i++)
        traced.items[i]->lowered->dispatch = dispatch;
    return dispatch;
}

static const Block *unwind_block_of(Lower *lower, const Op *dispatch) {
    Handler handler;
    for (const Item *cursor = handlers_of(lower, dispatch); next_handler(lower, &cursor, &handler);)
        if (handler.kind == HANDLER_UNWIND && handler.code->kind == ITEM_BLOCK)
            return handler.code->block;
    return NULL;
}

static LLVMValueRef lower_initiate(Lower *lower, Op *op) {
    LLVMValueRef pad = build_landing_pad(lower, true);
    const Block *block = lower->function.block;
    for (unsigned depth = 0; block; depth++) {
        const Op *dispatch = next_dispatch(lower, block);
        if (!dispatch)
            break;
        if (depth == CIR_NESTING_LIMIT)
            cir_fail(lower->cir, op->at, "handlers are nested more than %d deep",
                     CIR_NESTING_LIMIT);
        if (op_is(dispatch, "eh.terminate"))
            LLVMAddClause(pad, LLVMConstNull(lower->ptr));
        if (op_is(dispatch, "eh.terminate") || add_handler_clauses(lower, pad, dispatch)) {
            LLVMSetCleanup(pad, false);
            break;
        }
        block = unwind_block_of(lower, dispatch);
    }
    return pad;
}

static LLVMValueRef lower_dispatch(Lower *lower, Op *op) {
    Handler handler;
    for (const Item *cursor = handlers_of(lower, op);
         lower->is_open && next_handler(lower, &cursor, &handler);)
        test_handler(lower, op, &handler, operand(op, 0),
                     successor_with(lower, handler.code, op->operands[0]));
    if (lower->is_open)
        FAIL(lower, "'cir.eh.dispatch' needs a last handler, 'catch_all' or 'unwind'");
    return NULL;
}

/* cleanup? catch_all? [TYPE...]? (filter [TYPE...])? */
static LLVMValueRef lower_in_flight(Lower *lower, Op *op) {
    LLVMValueRef pad = build_landing_pad(lower, op_has(op, "cleanup"));
    bool is_filter = false;
    FOR_EACH_ITEM (item, op->items) {
        is_filter |= item_is(item, ITEM_WORD, "filter");
        if (item->kind == ITEM_LIST && is_filter)
            add_filter(lower, pad, item->first);
        for (const Item *type = item->kind == ITEM_LIST && !is_filter ? first_type_in(item->first)
                                                                      : NULL;
             type; type = first_type_in(type->next))
            LLVMAddClause(pad, type_info(lower, type));
    }
    if (op_has(op, "catch_all") || !op->items)
        LLVMAddClause(pad, LLVMConstNull(lower->ptr));
    set_second_result(op, type_int(lower->cir, 32, false),
                      LLVMBuildExtractValue(lower->builder, pad, 1, ""));
    return object_of(lower, pad);
}

static LLVMValueRef lower_type_number(Lower *lower, Op *op) {
    op->type = type_int(lower->cir, 32, false);
    return type_number(lower, type_info(lower, op_item(lower, op, ITEM_SYMBOL)));
}

const OpRow exception_ops[] = {
    {"try", "", 0, "{ catch [ all unwind filter unexpected cleanup synthetic", lower_try},
    {"alloc.exception", "", 'p', "0", lower_allocate},
    {"throw", "?p", 0, "@", lower_throw, false},
    {"try_throw", "?p", 0, "@ ^", lower_throw, true},
    {"resume", "?t", 0, "", lower_resume},
    {"resume.flat", "pi", 0, "", lower_flat_resume},
    {"begin_catch", "t", AS_FIRST, "", lower_begin_catch},
    {"end_catch", "t", 0, "", lower_end_catch},
    {"catch_param", "", A_POINTER, "", lower_catch_parameter},
    {"init_catch_param", "pp", 0, "to " CATCH_KINDS, lower_init_parameter},
    {"construct_catch_param", "tp", 0, "to using @ " CATCH_KINDS, lower_construct_parameter},
    {"begin_cleanup", "t", AS_FIRST, "", lower_identity},
    {"end_cleanup", "t", 0, "", lower_identity},
    {"eh.terminate", "t", 0, "", lower_terminate},
    {"eh.unexpected", "t", 0, "", lower_unexpected},
    {"eh.initiate", "", 't', "cleanup", lower_initiate},
    {"eh.dispatch", "t", 0, "[", lower_dispatch},
    {"eh.inflight_exception", "", A_POINTER, "cleanup catch_all filter [", lower_in_flight},
    {"eh.typeid", "", OWN_TYPE, "@", lower_type_number},
    {"eh.setjmp", "p", 'i', "builtin", lower_intrinsic, .intrinsic = "llvm.eh.sjlj.setjmp"},
    {"eh.longjmp", "p", 0, "", lower_intrinsic, .intrinsic = "llvm.eh.sjlj.longjmp"},
    {0},
};
