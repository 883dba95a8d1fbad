/* What CBMC's C front end adds to a program, and a symbol table must bring by itself: the variables
 * of its checks, __CPROVER_initialize and the entry point.
 *
 * CBMC writes both functions anew for --function, and the first also when its library adds a
 * variable. It then goes by each symbol's value, so the two ways must give the same. */
#include "translate.h"

#define INITIALIZE "__CPROVER_initialize"
#define ENTRY_POINT "__CPROVER__start"

void startup_begin(Translator *t) {
    static const char *const trackers[] = {"__CPROVER_dead_object", "__CPROVER_deallocated",
                                           "__CPROVER_memory_leak"};
    for (size_t i = 0; i < COUNT_OF(trackers); i++)
        entry_write(t, (Entry){.name = trackers[i],
                               .type = t->address,
                               .value = number(t, t->address, 0),
                               .flags = IS_GLOBAL});
    t->rounding_mode = symbol_declare(t, (Entry){.name = "__CPROVER_rounding_mode",
                                                 .type = t->integer,
                                                 .value = number(t, t->integer, 0),
                                                 .flags = IS_GLOBAL | IS_THREAD_LOCAL});
    /* What a pointer that is made from an integer points into. */
    Irep *memory = NODE(t, IREP_ARRAY_TYPE, NULL, t->byte, LEAF(t, IREP_INFINITE, t->index));
    entry_write(
        t, (Entry){.name = "__CPROVER_memory", .type = memory, .flags = IS_GLOBAL | IS_EXTERN});
}

/* Begins a function that traces leave out. */
static void begin_hidden(Translator *t, const char *name, TreeLocation place) {
    symbol_enter(t, NULL, name, place);
    STATEMENT(t, IREP_LABEL, LEAF(t, IREP_SKIP, NULL), TEXT(t, "__CPROVER_HIDE"));
}

static Irep *finish_hidden(Translator *t) {
    return symbol_declare(t, (Entry){.name = t->scope,
                                     .type = type_code(t, t->empty, NULL, 0, false),
                                     .value = take_block(t, 0)});
}

/* An array of `count` unknown pointers, and then a null one. */
static Irep *unknown_strings(Translator *t, Irep *count) {
    Irep *string = type_pointer(t, t->character);
    Irep *length = NODE(t, IREP_ADD, t->size, convert(t, count, t->size), number(t, t->size, 1));
    Irep *size = NODE(t, IREP_MULTIPLY, t->size, size_hint(t, 8, string), length);
    Irep *array = copy(t, NODE(t, IREP_ALLOCATE, t->address, size, number(t, t->truth, 0)));
    array = convert(t, array, type_pointer(t, string));
    Irep *end = NODE(t, IREP_ADD, array->type, array, convert(t, count, t->index));
    assign(t, object_at(t, end, string), number(t, string, 0));
    return array;
}

static Irep *unknown_count(Translator *t) {
    Irep *count = copy(t, LEAF(t, IREP_UNKNOWN, t->integer));
    STATEMENT(t, IREP_ASSUME,
              NODE(t, IREP_GREATER_EQUAL, t->truth, count, number(t, t->integer, 0)));
    return count;
}

static void call_main(Translator *t, const TreeSymbol *main) {
    IrepList arguments = {0};
    Irep *count = NULL;
    for (size_t i = 0; i < main->type->field_count; i++) {
        const TreeType *type = main->type->fields[i].type;
        Irep *value = LEAF(t, IREP_UNKNOWN, type_of(t, type));
        if (i == 0 && type->kind == TREE_INTEGER && main->type->field_count > 1)
            value = count = unknown_count(t);
        else if (count && type->kind == TREE_POINTER)
            value = unknown_strings(t, i == 1 ? count : unknown_count(t));
        VEC_PUSH(arguments, convert(t, value, type_of(t, type)));
    }
    Irep *result = type_of(t, main->type->target);
    discard(t, call_symbol(t, symbol_of(t, main), result, arguments.items, arguments.count));
    free((void *)arguments.items);
}

void startup_finish(Translator *t) {
    begin_hidden(t, INITIALIZE, (TreeLocation){0});
    struct Irep *assignments = LEAF(t, IREP_TEXT, NULL);
    assignments->json = (MtlcBytes){t->initialisers.data + 1, t->initialisers.size - 1};
    add_statement(t, assignments);
    Irep *initialize = finish_hidden(t);

    for (size_t i = 0; i < t->program->globals.count; i++) {
        const TreeSymbol *main = t->program->globals.items[i];
        if (main->type->kind != TREE_FUNCTION || !main->is_defined ||
            !text_equals(main->link_name, "main"))
            continue;
        begin_hidden(t, ENTRY_POINT, main->location);
        call_symbol(t, initialize, t->empty, NULL, 0);
        call_main(t, main);
        finish_hidden(t);
    }
}
