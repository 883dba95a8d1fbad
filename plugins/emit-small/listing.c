/* Reading and printing a listing. LLVM's comments say where each function begins and ends. */
#include "listing.h"

#include <string.h>

/* The key under which a text is, or else would go. */
static const void *name_key(const Names *names, const char *text, size_t length, size_t *number) {
    for (uint64_t hash = 0;;) {
        hash = hash_bytes(hash, text, length);
        const void *key = map_key_of(hash);
        *number = map_get(&names->numbers, key);
        if (*number >= names->texts.count ||
            (strncmp(names->texts.items[*number], text, length) == 0 &&
             !names->texts.items[*number][length]))
            return key;
    }
}

size_t names_add(Names *names, const char *text) {
    size_t number = 0;
    const void *key = name_key(names, text, strlen(text), &number);
    if (number != MAP_ABSENT)
        return number;
    map_put(&names->numbers, key, names->texts.count);
    VEC_PUSH(names->texts, text);
    return names->texts.count - 1;
}

size_t names_find(const Names *names, const char *text, size_t length) {
    size_t number = 0;
    name_key(names, text, length, &number);
    return number == MAP_ABSENT ? NOWHERE : number;
}

void names_destroy(Names *names) {
    free(names->numbers.slots);
    free(names->texts.items);
}

typedef struct {
    Listing *listing;
    const char *section; /* the operands of its directive */
    Names public_symbols, comdat_symbols;
    Names needed_labels; /* those that anything but debug information refers to */

    const char *function, *function_section; /* NULL outside one, and before its first code */
    Routine routine;
    bool untouchable;
} Reader;

/* Cuts the line at its comment, which it gives. */
static const char *cut_comment(char *line) {
    bool quoted = false;
    char *at = line;
    for (; *at && (quoted || *at != '#'); at++) {
        quoted ^= *at == '"';
        at += *at == '\\' && at[1];
    }
    const char *comment = *at ? at + 1 : "";
    for (*at = '\0'; at > line && (at[-1] == ' ' || at[-1] == '\t');)
        *--at = '\0';
    return comment;
}

static LineKind kind_of(const char *text, bool indented) {
    if (!indented)
        return text_ends_with(text, ":") ? LINE_LABEL : LINE_OTHER;
    if (text_starts_with(text, ".cfi_"))
        return LINE_FRAME;
    if (mnemonic_is(text, ".loc"))
        return LINE_NOTE;
    return *text == '.' ? LINE_OTHER : LINE_CODE;
}

/* A linker script may put a section that the user named anywhere, or discard it. */
static bool is_usual_section(Pool *pool, const char *section, const char *function) {
    static const char *const stems[] = {".text", ".text.startup", ".text.unlikely", ".text.hot"};
    const char *name = pool_printf(pool, "%.*s", (int)strcspn(section, ","), section);
    for (size_t i = 0; i < COUNT_OF(stems); i++) {
        const char *rest = text_starts_with(name, stems[i]) ? name + strlen(stems[i]) : "?";
        if (!*rest || (*rest == '.' && (!rest[1] || text_equals(rest + 1, function))))
            return true;
    }
    return false;
}

static void end_function(Reader *reader) {
    Listing *listing = reader->listing;
    Routine *routine = &reader->routine;
    const char *section = reader->function_section;
    routine->end = listing->lines.count;
    routine->in_text = text_equals(section, ".text");
    if (section && !reader->untouchable &&
        is_usual_section(&listing->pool, section, reader->function))
        VEC_PUSH(listing->routines, *routine);
    else
        FOR_EACH_LINE (line, listing, routine)
            line->kind = LINE_OTHER;
    reader->function = NULL;
}

static void note_symbols(Reader *reader, const char *text, LineKind kind) {
    Pool *pool = &reader->listing->pool;
    if (mnemonic_is(text, ".globl .weak"))
        names_add(&reader->public_symbols, operands_of(text));
    /* An alias could be of a symbol in any section. */
    bool is_alias = kind == LINE_OTHER && text_starts_with(operands_of(text), "= ");
    if (is_alias || (kind == LINE_LABEL && strstr(reader->section, ",comdat")))
        names_add(&reader->comdat_symbols,
                  pool_printf(pool, "%.*s", (int)strcspn(text, ": "), text));
    if (kind == LINE_LABEL || text_starts_with(reader->section, ".debug_"))
        return;
    size_t length = 0;
    for (const char *at = text; (at = strstr(at, ".Ltmp")) && next_symbol(at, &length);
         at += length)
        names_add(&reader->needed_labels, pool_printf(pool, "%.*s:", (int)length, at));
}

static void read_line(Reader *reader, char *line) {
    static const char begin[] = " -- Begin function ";
    Listing *listing = reader->listing;
    const char *comment = cut_comment(line), *text = line + strspn(line, " \t");
    if (text_starts_with(comment, begin) && !reader->function) {
        reader->function = comment + strlen(begin);
        reader->function_section = NULL;
        reader->routine = (Routine){.first = listing->lines.count};
        reader->untouchable = false;
    }
    reader->untouchable |= text_equals(comment, "APP");
    if (*text) {
        LineKind kind = kind_of(text, text != line);
        if (mnemonic_is(text, ".text .data .bss .section"))
            reader->section = mnemonic_is(text, ".section") ? operands_of(text) : text;
        listing->has_debug_info |= kind == LINE_NOTE;
        reader->routine.has_frames |= kind == LINE_FRAME;
        if (kind == LINE_CODE && !reader->function_section)
            reader->function_section = reader->section;
        /* A quoted name could hold anything, such as what looks like a register. */
        if (kind == LINE_CODE)
            reader->untouchable |=
                strchr(text, '"') || !text_equals(reader->section, reader->function_section);
        note_symbols(reader, text, kind);
        listing_add(listing, reader->function ? kind : LINE_OTHER, text);
    }
    if (text_equals(comment, " -- End function") && reader->function)
        end_function(reader);
}

void listing_read(Listing *listing, const char *text, size_t size) {
    Reader reader = {.listing = listing, .section = ".text"};
    char *copy = memcpy(pool_alloc(&listing->pool, size + 1, 1), text, size);
    for (char *line = NULL; (line = strsep(&copy, "\n"));)
        read_line(&reader, line);

    for (size_t i = 0; i < reader.comdat_symbols.texts.count; i++) {
        const char *name = reader.comdat_symbols.texts.items[i];
        if (names_find(&reader.public_symbols, name, strlen(name)) == NOWHERE)
            names_add(&listing->confined, name);
    }
    for (size_t i = 0; i < listing->lines.count; i++) {
        Line *line = &listing->lines.items[i];
        if (line->kind == LINE_LABEL && text_starts_with(line->text, ".Ltmp") &&
            names_find(&reader.needed_labels, line->text, strlen(line->text)) == NOWHERE)
            line->kind = LINE_NOTE;
    }
    names_destroy(&reader.public_symbols);
    names_destroy(&reader.comdat_symbols);
    names_destroy(&reader.needed_labels);
}

void listing_add(Listing *listing, LineKind kind, const char *text) {
    VEC_PUSH(listing->lines, (Line){.text = text, .kind = kind});
}

#define TARGET_LABEL ".Lmtlc.%zu"

const char *line_label(Listing *listing, Line *line) {
    line->is_target = true;
    return pool_printf(&listing->pool, TARGET_LABEL, (size_t)(line - listing->lines.items));
}

Buffer listing_print(const Listing *listing) {
    Buffer text = {0};
    for (size_t i = 0; i < listing->lines.count; i++) {
        const Line *line = &listing->lines.items[i];
        if (line->is_target)
            buffer_printf(&text, TARGET_LABEL ":\n", i);
        if (line->kind == LINE_GONE)
            continue;
        buffer_add(&text, "\t", !text_ends_with(line->text, ":"));
        buffer_add(&text, line->text, strlen(line->text));
        buffer_add(&text, "\n", 1);
    }
    return text;
}

void listing_destroy(Listing *listing) {
    names_destroy(&listing->confined);
    free(listing->lines.items);
    free(listing->routines.items);
    pool_destroy(&listing->pool);
}
