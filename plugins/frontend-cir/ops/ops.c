/* Finding an operation's row, and holding the operation to it. */
#include "ops.h"

#include <string.h>

static LLVMValueRef lower_by_kind(Lower *lower, Op *op);

static LLVMValueRef refuse_early(Lower *lower, Op *op) {
    FAIL(lower, "'%s' is gone by the time -emit-cir prints; was -clangir-disable-passes given?",
         op->name->text);
}

#define EARLY(name) {name, .lower = refuse_early}

static const OpRow other_ops[] = {
    /* LLVM 22 prints binop(add, ...) for what is now add. */
    {"binop", .lower = lower_by_kind, .intrinsic = ""},
    {"unary", .lower = lower_by_kind, .intrinsic = ""},
    {"binop.overflow", .lower = lower_by_kind, .intrinsic = ".overflow"},
    EARLY("array.ctor"),
    EARLY("array.dtor"),
    EARLY("base_data_member"),
    EARLY("base_method"),
    EARLY("cmp3way"),
    EARLY("complex.div"),
    EARLY("complex.fdiv"),
    EARLY("complex.fmul"),
    EARLY("complex.mul"),
    EARLY("delete_array"),
    EARLY("derived_data_member"),
    EARLY("derived_method"),
    EARLY("dyn_cast"),
    EARLY("get_method"),
    EARLY("local_init"),
    EARLY("register_exit_dtor"),
    {0},
};

static const OpRow *const families[] = {
    arithmetic_ops, atomic_ops, builtin_ops, call_ops,   cast_ops,   control_ops, exception_ops,
    math_ops,       memory_ops, object_ops,  symbol_ops, vector_ops, other_ops,
};

/* Other spellings of a row's name. */
static const struct {
    const char *name, *row;
} renames[] = {
    {"va.start", "va_start"},
    {"va.end", "va_end"},
    {"va.copy", "va_copy"},
    {"va.arg", "va_arg"},
    {"stack_save", "stacksave"},
    {"stack_restore", "stackrestore"},
    {"fneg", "minus"},
    {"fmod", "frem"},
    {"complex.fadd", "complex.add"},
    {"complex.fsub", "complex.sub"},
    {"bswap", "byte_swap"},
    {"bit_reverse", "bitreverse"},
    {"bit.clrsb", "clrsb"},
    {"bit.clz", "clz"},
    {"bit.ctz", "ctz"},
    {"bit.ffs", "ffs"},
    {"bit.parity", "parity"},
    {"bit.popcount", "popcount"},
    {"blockaddress", "block_address"},
    {"indirectbr", "indirect_br"},
    {"llvm.intrinsic", "call_llvm_intrinsic"},
};

/* They only describe the source, or permit an optimization. */
#define IGNORED_WORDS "tbaa ast annotations cir.srcloc fastmath fastmath_flags"

static Name *name_in_dialect(Cir *cir, const char *name, const char *suffix) {
    char text[64] = "cir.";
    strncat(text, name, 40);
    strncat(text, suffix, 16);
    return cir_name(cir, text, strlen(text));
}

void cir_declare_operations(Cir *cir) {
    for (size_t i = 0; i < COUNT_OF(families); i++)
        for (const OpRow *row = families[i]; row->name; row++)
            name_in_dialect(cir, row->name, "")->meaning = (void *)row;
    for (size_t i = 0; i < COUNT_OF(renames); i++)
        name_in_dialect(cir, renames[i].name, "")->meaning =
            name_in_dialect(cir, renames[i].row, "")->meaning;
}

static LLVMValueRef lower_by_kind(Lower *lower, Op *op) {
    const Item *kind = op->items;
    if (!kind || kind->kind != ITEM_WORD)
        FAIL(lower, "expected the kind of '%s'", op->name->text);
    const Name *name = name_in_dialect(lower->cir, kind->name->text, row_of(op)->intrinsic);
    if (!name->meaning ||
        !words_contain("add sub mul div rem and or xor max min inc dec plus minus not",
                       kind->name->text))
        cir_fail(lower->cir, kind->at, "unknown kind '%s' of '%s'", kind->name->text,
                 op->name->text);
    op->name = name;
    op->items = kind->next;
    return NULL;
}

bool type_in_class(Type *type, char class) {
    TypeKind kind =
        class == 'I' || class == 'F' || class == 'N' ? scalar_of(type)->kind : type->kind;
    switch (class) {
    case 'i':
    case 'I':
        return kind == TYPE_INT || kind == TYPE_BOOL;
    case 'f':
    case 'F':
        return kind == TYPE_FLOAT;
    case 'N':
        return kind == TYPE_INT || kind == TYPE_BOOL || kind == TYPE_FLOAT;
    case 'b':
        return kind == TYPE_BOOL;
    case 'p':
        return kind == TYPE_POINTER;
    case 'v':
        return kind == TYPE_VECTOR;
    case 'c':
        return kind == TYPE_COMPLEX;
    case 'r':
        return kind == TYPE_STRUCT || kind == TYPE_UNION;
    case 't':
        return kind == TYPE_TOKEN;
    default:
        return kind != TYPE_VOID && kind != TYPE_FUNCTION;
    }
}

static void check_operands(Lower *lower, const Op *op, const char *classes) {
    bool may_end = false;
    for (uint32_t i = 0; i < op->operand_count; i++) {
        if (!op->operands[i]->lowered)
            FAIL(lower, "operand %u of '%s' is used before it has a value", i + 1, op->name->text);
        may_end |= *classes == '?';
        classes += *classes == '?';
        if (!*classes)
            FAIL(lower, "'%s' has too many operands", op->name->text);
        if (*classes == '=' ? !types_agree(lower, operand_type(op, i), operand_type(op, i - 1))
                            : !type_in_class(operand_type(op, i), *classes))
            FAIL(lower, "operand %u of '%s' has the wrong type", i + 1, op->name->text);
        classes += *classes != '*';
    }
    if (*classes && *classes != '?' && *classes != '*' && !may_end)
        FAIL(lower, "'%s' has too few operands", op->name->text);
}

/* words_contain, for short words in the reader's inner loop. */
static bool allows(const OpRow *row, const char *word) {
    for (const char *at = row->items ? row->items : ""; *at;) {
        const char *letter = word;
        for (; *letter && *letter == *at; at++)
            letter++;
        if (!*letter && (*at == ' ' || !*at))
            return true;
        while (*at && *at != ' ')
            at++;
        at += *at == ' ';
    }
    return false;
}

static void check_word(Lower *lower, const Op *op, const Item *item) {
    if (item->kind != ITEM_WORD && item->kind != ITEM_STRING)
        cir_fail(lower->cir, item->at, "expected the name of an attribute");
    const char *word = item->name->text;
    if (allows(row_of(op), word) || (allows(row_of(op), "()") && is_function_attribute(word)) ||
        words_contain(IGNORED_WORDS, word))
        return;
    if (words_contain("fenv strictfp", word))
        cir_fail(lower->cir, item->at, "'%s': constrained floating point is not supported", word);
    cir_fail(lower->cir, item->at, "unknown attribute '%s' of '%s'", word, op->name->text);
}

void check_items(Lower *lower, const Op *op) {
    static const char *const signs[] = {
        [ITEM_ATTRIBUTE] = "#", [ITEM_SYMBOL] = "@",      [ITEM_STRING] = "\"", [ITEM_NUMBER] = "0",
        [ITEM_LIST] = "[",      [ITEM_BLOCK] = "^",       [ITEM_REGION] = "{",  [ITEM_TYPE] = "!",
        [ITEM_VALUE] = "%",     [ITEM_DICTIONARY] = "()",
    };
    FOR_EACH_ITEM (item, op->items) {
        /* <{...}> holds attributes just as {...} does. */
        const Item *inner = item->kind == ITEM_LIST && item->first ? item->first : item;
        if (item->kind == ITEM_WORD) {
            if (item->first || !row_of(op)->items || *row_of(op)->items != '?')
                check_word(lower, op, item);
        } else if (inner->kind == ITEM_DICTIONARY && !inner->owner && !op_is(op, "asm")) {
            FOR_EACH_ITEM (entry, inner->first)
                if (inner == item)
                    check_word(lower, op, entry);
                else if (!item_is(entry, ITEM_WORD, "fastmath_flags"))
                    cir_fail(lower->cir, entry->at, "unknown property of '%s'", op->name->text);
        } else if (item_is(inner, ITEM_ATTRIBUTE, "#cir.annotation") ||
                   (item->kind == ITEM_ATTRIBUTE && text_ends_with(item->name->text, ".ast"))) {
            continue;
        } else if (!allows(row_of(op), signs[item->kind])) {
            if (item->kind == ITEM_ATTRIBUTE)
                cir_fail(lower->cir, item->at, "unknown attribute '%s' of '%s'", item->name->text,
                         op->name->text);
            cir_fail(lower->cir, item->at, "this has no place in '%s'", op->name->text);
        }
    }
}

static Type *result_type(Lower *lower, const Op *op, char code) {
    Type *last = op->type_count ? op->types[op->type_count - 1] : NULL;
    switch (code) {
    case 0:
    case OWN_TYPE:
        return NULL;
    case AS_FIRST:
    case AS_SECOND:
        return operand_type(op, (size_t)(code - AS_FIRST));
    case A_BOOL:
        return lower->cir->bool_type;
    case A_POINTER:
        return last && last->kind == TYPE_POINTER ? last
                                                  : type_pointer(lower->cir, lower->cir->void_type);
    default:
        if (!last || !type_in_class(last, code))
            FAIL(lower, "the result of '%s' has the wrong type, or none", op->name->text);
        return last;
    }
}

void lower_op(Lower *lower, Op *op) {
    lower->at = op->at;
    if (!row_of(op)->lower)
        FAIL(lower, "'%s' cannot stand inside a function", op->name->text);
    /* Such a row only stands for another, or refuses. */
    if (!row_of(op)->operands)
        row_of(op)->lower(lower, op);
    const OpRow *row = row_of(op);
    check_operands(lower, op, row->operands);
    if (op->items)
        check_items(lower, op);
    op->type = result_type(lower, op, row->result);
    if (!lower->is_open)
        start_block(lower, new_block(lower));
    if (!row->builds_nothing)
        lines_move_to(lower, op->location);

    LLVMValueRef value = row->lower(lower, op);
    if (!op->results[0])
        return;
    lower->at = op->at;
    if (!value || !op->type || op->type->kind == TYPE_VOID ||
        (op->results[1] && !op->results[1]->lowered))
        FAIL(lower, "'%s' does not have so many results", op->name->text);
    require(lower, op,
            LLVMTypeOf(value) ==
                (is_aggregate(op->type) ? lower->ptr : result_llvm_type(lower, op)));
    op->results[0]->type = op->type;
    op->results[0]->lowered = value;
}

void set_second_result(const Op *op, Type *type, LLVMValueRef value) {
    if (op->results[1]) {
        op->results[1]->type = type;
        op->results[1]->lowered = value;
    }
}

void require(Lower *lower, const Op *op, bool types_fit) {
    if (!types_fit)
        cir_fail(lower->cir, op->at, "the types in '%s' do not fit together", op->name->text);
}

const Item *op_item(Lower *lower, const Op *op, ItemKind kind) {
    const Item *item = item_of_kind(op->items, kind);
    if (!item)
        FAIL(lower, "'%s' is incomplete", op->name->text);
    return item;
}

const Item *op_word(Lower *lower, const Op *op, const char *word) {
    const Item *item = item_find(op->items, word);
    if (!item)
        FAIL(lower, "'%s' lacks '%s'", op->name->text, word);
    return item;
}

Type *op_printed_type(Lower *lower, const Op *op, size_t index) {
    if (index >= op->type_count)
        FAIL(lower, "'%s' lacks a type", op->name->text);
    return op->types[index];
}

int64_t op_index(Lower *lower, const Op *op) {
    return item_integer(lower, op_item(lower, op, ITEM_LIST)->first);
}

void op_regions(Lower *lower, const Op *op, size_t least, size_t most, const Region **regions) {
    const Item *item = item_of_kind(op->items, ITEM_REGION);
    for (size_t i = 0; i < most; i++) {
        if (!item && i < least)
            FAIL(lower, "'%s' has too few regions", op->name->text);
        regions[i] = item ? item->region : NULL;
        item = item ? item_of_kind(item->next, ITEM_REGION) : NULL;
    }
    if (item)
        cir_fail(lower->cir, item->at, "'%s' has too many regions", op->name->text);
}

int op_choice(Lower *lower, const Item *items, const char *words) {
    FOR_EACH_ITEM (item, items) {
        int position = 0;
        for (const char *word = words; *word && item->kind == ITEM_WORD; position++) {
            const char *end = strchrnul(word, ' ');
            if (end - word == item->name->length &&
                memcmp(word, item->name->text, item->name->length) == 0)
                return position;
            word = end + (*end != '\0');
        }
    }
    FAIL(lower, "expected one of: %s", words);
}

uint64_t op_alignment(Lower *lower, const Op *op, uint64_t fallback) {
    const Item *word = item_find(op->items, "align");
    if (!word)
        word = item_find(op->items, "alignment");
    return word && !(word->first && *word->first->at == '0') ? item_alignment(lower, word)
                                                             : fallback;
}

Arguments op_arguments(Lower *lower, const Op *op) {
    Arguments arguments = {cir_scratch(lower->cir, op->operand_count + 1, sizeof(LLVMValueRef)),
                           op->operand_count};
    for (uint32_t i = 0; i < op->operand_count; i++) {
        require(lower, op, !is_aggregate(operand_type(op, i)));
        arguments.items[i] = operand(op, i);
    }
    return arguments;
}

LLVMValueRef lower_identity(Lower *lower, Op *op) {
    (void)lower;
    return operand(op, 0);
}

LLVMValueRef lower_intrinsic(Lower *lower, Op *op) {
    return call_intrinsic(lower, row_of(op)->intrinsic,
                          op->type ? result_llvm_type(lower, op) : lower->void_type,
                          op_arguments(lower, op));
}
