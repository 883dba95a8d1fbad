/* A whole program as one C file: notes, headers, types, declarations, variables and functions.
 * A compiler sees only headers that declare no library function, so no name of the program's
 * clashes.
 */
#include "printer.h"

const char tree_reserved_words[] =
    "auto break case char const continue default do double else enum extern float for goto if "
    "inline int long register restrict return short signed sizeof static struct switch typedef "
    "union unsigned void volatile while asm typeof typeof_unqual alignas alignof constexpr nullptr "
    "thread_local static_assert bool true false NULL offsetof size_t ptrdiff_t wchar_t max_align_t "
    "va_list va_start va_arg va_copy va_end assert linux unix i386 FILE MAY_ALIAS VERIFIER_CHECK "
    "_Alignas _Alignof _Atomic _BitInt _Bool _Complex _Generic _Imaginary _Noreturn _Pragma "
    "_Static_assert _Thread_local _Float16 _Float32 _Float64 _Float128 _Float32x _Float64x "
    "_Decimal32 _Decimal64 _Decimal128 _Accum _Fract _Sat _Nonnull _Nullable __int128 __float128 "
    "__float80 __fp16 __bf16 __asm __asm__ __attribute __attribute__ __const __inline __inline__ "
    "__restrict __restrict__ __signed __thread __typeof __typeof__ __volatile __extension__ "
    "__label__ __real __imag __real__ __imag__ __complex __alignof __func__ __FUNCTION__ "
    "__PRETTY_FUNCTION__ __FILE__ __LINE__ __DATE__ __TIME__ __STDC__ __linux __unix __amd64 "
    "__x86_64 __k8 __P __PMT __THROW __wur __nonnull __flexarr __ptr_t __always_inline _LP64";

/* What Frama-C must be told of functions that it has no body for. */
static const struct {
    const char *name, *parameters, *contract;
} contracts[] = {
    {"__VERIFIER_nondet_memory", "start size",
     "assigns ((char *)start)[0 .. size - 1] \\from \\nothing;\n"
     "    ensures \\initialized((char *)start + (0 .. size - 1));"},
    {"__VERIFIER_error", "", "requires \\false; assigns \\nothing;"},
    {"__VERIFIER_nondet_bool", "",
     "assigns \\result \\from \\nothing; ensures \\result == 0 || \\result == 1;"},
    {"reach_error", "", "requires \\false; assigns \\nothing;"},
};

static const char may_alias_macro[] =
    "\n/* These records may be read and written as other types. */\n"
    "#if defined(__clang__)\n#define MAY_ALIAS __attribute__((may_alias))\n#else\n"
    "#define MAY_ALIAS\n#if !defined(__FRAMAC__)\n#pragma GCC optimize(\"no-strict-aliasing\")\n"
    "#endif\n#endif\n";

static const char check_macro[] =
    "\n/* A property for the verifier alone: a run goes on if it fails. */\n"
    "#if defined(__FRAMAC__) || defined(__CPROVER__) || defined(VERIFYING)\n"
    "#define VERIFIER_CHECK(condition) assert(condition)\n#else\n"
    "#define VERIFIER_CHECK(condition) ((void)(condition))\n#endif\n";

static bool is_function(const TreeSymbol *symbol) {
    return symbol->type->kind == TREE_FUNCTION;
}

static void put_specifiers(Printer *p, const TreeSymbol *global, bool is_definition) {
    if (global->is_static)
        put(p, "static ");
    else if (!is_definition && !is_function(global))
        put(p, "extern ");
    put(p, global->is_thread_local ? "_Thread_local " : "");

    put(p, global->is_weak ? "__attribute__((weak)) " : "");
    put(p, global->never_returns ? "__attribute__((noreturn)) " : "");
    put(p, global->returns_twice ? "__attribute__((returns_twice)) " : "");
    if (global->align && is_function(global))
        buffer_printf(p->out, "__attribute__((aligned(%lu))) ", (unsigned long)global->align);
    if (global->section) {
        put(p, "__attribute__((section(");
        put_string(p, global->section, strlen(global->section));
        put(p, "))) ");
    }
}

/* False if the function has no contract. */
static bool put_with_contract(Printer *p, const TreeSymbol *function) {
    for (size_t i = 0; !function->is_defined && i < COUNT_OF(contracts); i++) {
        if (!text_equals(function->name, contracts[i].name) || !is_function(function))
            continue;
        Strings names = pool_split_strings(&p->pool, contracts[i].parameters, " ");
        if (names.count != function->type->field_count)
            return false;
        TreeSymbol named = *function, parameters[2] = {0};
        for (size_t k = 0; k < names.count; k++)
            parameters[k].name = names.items[k];
        named.is_defined = true;
        named.parameters = (TreeSymbol *[]){&parameters[0], &parameters[1]};
        buffer_printf(p->out, "/*@ %s */\n", contracts[i].contract);
        put_specifiers(p, function, false);
        put_prototype(p, &named);
        return true;
    }
    return false;
}

static void put_forward_declaration(Printer *p, const TreeSymbol *global) {
    if (p->symbol_states[global->id] & SYMBOL_DECLARED)
        return;
    p->symbol_states[global->id] |= SYMBOL_DECLARED;
    if (!put_with_contract(p, global)) {
        put_specifiers(p, global, false);
        if (global->is_static)
            need_definition(p, global->type);
        put_prototype(p, global);
    }
    if (!global->is_defined && !text_equals(global->name, global->link_name)) {
        put(p, " __asm__(");
        put_string(p, global->link_name, strlen(global->link_name));
        put(p, ")");
    }
    put(p, ";\n");
}

static void put_definition(Printer *p, const TreeSymbol *global) {
    p->symbol_states[global->id] |= is_function(global) ? SYMBOL_DECLARED : 0;
    put(p, is_function(global) ? "\n" : "");
    if (global->source_name && text_starts_with(global->link_name, "_Z")) {
        put_comment(p, global->source_name);
        put(p, "\n");
    }
    put_specifiers(p, global, true);
    if (is_function(global)) {
        put_function(p, global);
        return;
    }
    put_variable(p, global);
    p->symbol_states[global->id] |= SYMBOL_DECLARED;
    if (global->value) {
        put(p, " = ");
        put_initializer(p, global->value);
    }
    put(p, ";\n");
}

/* Whatever a definition mentions before its own definition is declared in `declarations`. */
static void put_definitions(Printer *p, bool functions, Buffer *text, Buffer *declarations) {
    for (size_t i = 0; i < p->program->globals.count; i++) {
        const TreeSymbol *global = p->program->globals.items[i];
        if (!global->is_defined || is_function(global) != functions)
            continue;
        p->out = text;
        put_definition(p, global);
        for (size_t k = 0; k < p->mentioned.count; k++) {
            p->out = is_from_header(p, p->mentioned.items[k]) ? &p->library : declarations;
            put_forward_declaration(p, p->mentioned.items[k]);
        }
        p->mentioned.count = 0;
    }
}

static void add_section(Buffer *text, Buffer *section) {
    if (section->size && *section->data != '\n')
        buffer_add(text, "\n", 1);
    buffer_add(text, buffer_text(section), section->size);
    free(section->data);
}

void tree_print(const TreeProgram *program, Buffer *text, TreeSpans *spans) {
    Printer printer = {.program = program, .spans = spans}, *p = &printer;
    p->type_states = pool_alloc(&p->pool, program->types.count, 1);
    p->symbol_states = pool_alloc(&p->pool, program->symbols.count, 1);
    for (size_t i = 0; i < program->symbols.count; i++)
        if (program->symbols.items[i]->name)
            note_taken_name(p, program->symbols.items[i]->name);

    choose_headers(p);
    Buffer declarations = {0}, variables = {0}, functions = {0};
    put_definitions(p, false, &variables, &declarations);
    put_definitions(p, true, &functions, &declarations);

    p->out = text;
    for (size_t i = 0; i < program->notes.count; i++) {
        put_comment(p, program->notes.items[i]);
        put(p, "\n");
    }
    put(p, p->needs_assert ? "#include <assert.h>\n" : "");
    put(p, p->needs_stdarg ? "#include <stdarg.h>\n" : "");
    put(p, "#include <stdbool.h>\n#include <stddef.h>\n");
    put(p, p->needs_may_alias ? may_alias_macro : "");
    put_frama_c_section(p, (Buffer[]){p->library, declarations, variables, functions}, 4);
    put(p, p->needs_check ? check_macro : "");
    Buffer tags = {0};
    p->out = &tags;
    put_tags(p);
    add_section(text, &tags);
    add_section(text, &p->definitions);
    if (p->library.size)
        buffer_printf(text, "\n#if !defined(__FRAMAC__)\n%s#endif\n", p->library.data);
    free(p->library.data);
    add_section(text, &declarations);
    add_section(text, &variables);

    size_t lines = 0;
    for (size_t i = 0; spans && i < text->size; i++)
        lines += text->data[i] == '\n';
    for (size_t i = 0; spans && i < spans->count; i++) {
        spans->items[i].first_line += lines;
        spans->items[i].last_line += lines;
    }
    add_section(text, &functions);

    free(p->typedefs.slots);
    free(p->taken.slots);
    free(p->typedef_names.items);
    free(p->mentioned.items);
    free(p->tagged.items);
    pool_destroy(&p->pool);
}
