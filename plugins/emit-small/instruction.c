/* What the passes need to know of an instruction, read from its AT&T syntax. */
#include "listing.h"

#include <ctype.h>
#include <string.h>

#define PREFIXES "data16 rex64 addr32 lock rep repne xacquire xrelease cs ds es fs gs ss notrack"

/* These mark a place, use the stack or the return address in their own ways, or trap. */
#define FIXED_MNEMONICS                                                                            \
    "endbr64 nop nopw nopl ud2 ud1l int int3 hlt syscall leave enter pushfq popfq xbegin xend "    \
    "xabort rdsspq incsspq notrack data16 rex64 addr32 cs ds"

size_t mnemonic_length(const char *text) {
    return strcspn(text, " \t");
}

bool mnemonic_is(const char *text, const char *words) {
    size_t length = mnemonic_length(text);
    for (const char *word = words; *word; word += *word == ' ') {
        size_t word_length = strcspn(word, " ");
        if (word_length == length && memcmp(word, text, length) == 0)
            return true;
        word += word_length;
    }
    return false;
}

const char *operands_of(const char *text) {
    text += mnemonic_length(text);
    return text + strspn(text, " \t");
}

static bool is_name_character(char c) {
    return isalnum((unsigned char)c) || c == '_' || c == '.' || c == '$' ||
           (unsigned char)c >= 0x80;
}

const char *next_symbol(const char *at, size_t *length) {
    for (char before = ' '; *at; before = *at++) {
        /* A dollar sign marks an immediate, or in brackets begins a name. */
        if (!is_name_character(*at) || (*at == '$' && before != '('))
            continue;
        for (*length = 1; is_name_character(at[*length]);)
            ++*length;
        if (before != '%' && before != '@' && !isdigit((unsigned char)*at))
            return at;
        at += *length - 1;
    }
    return NULL;
}

Line *code_beside(const Listing *listing, const Line *line, int direction) {
    size_t index = (size_t)(line - listing->lines.items);
    while ((index += (size_t)direction) < listing->lines.count) {
        Line *other = &listing->lines.items[index];
        if (other->kind == LINE_CODE)
            return other;
        if (other->kind == LINE_OTHER || other->kind == LINE_LABEL)
            break;
    }
    return NULL;
}

Line *pop_of_constant(const Listing *listing, const Line *line) {
    if (!line || !mnemonic_is(line->text, "pushq") || *operands_of(line->text) != '$')
        return NULL;
    Line *next = code_beside(listing, line, 1);
    return next && mnemonic_is(next->text, "popq") ? next : NULL;
}

static bool is_lone_prefix(const Line *line) {
    return line && !*operands_of(line->text) && mnemonic_is(line->text, PREFIXES);
}

/* The linker rewrites the instructions of a thread-local access together. */
static bool is_thread_local(const char *operands) {
    return strcasestr(operands, "@tls") || strstr(operands, "TPOFF") ||
           strstr(operands, "__tls_get_addr");
}

static bool names_confined_symbol(const Listing *listing, const char *operands) {
    size_t length = 0;
    for (const char *at = operands; (at = next_symbol(at, &length)); at += length)
        if (names_find(&listing->confined, at, length) != NOWHERE)
            return true;
    return false;
}

Role role_of(const Listing *listing, const Line *line) {
    const char *text = line->text, *operands = operands_of(text);
    if (line->kind != LINE_CODE || mnemonic_is(text, FIXED_MNEMONICS) ||
        is_thread_local(operands) || is_lone_prefix(line) ||
        is_lone_prefix(code_beside(listing, line, -1)))
        return ROLE_FIXED;
    if (*text == 'j')
        return *operands == '*' || mnemonic_is(text, "jrcxz jecxz") ? ROLE_FIXED : ROLE_JUMP;
    if (names_confined_symbol(listing, operands))
        return ROLE_FIXED;
    if (mnemonic_is(text, "retq"))
        return ROLE_RETURN;
    if (mnemonic_is(text, "callq"))
        return ROLE_CALL;
    if (mnemonic_is(text, "pushq popq") || text_ends_with(operands, "%rsp"))
        return ROLE_STACK;
    static const char *const other_widths[] = {"push",  "pop",  "call", "ret",
                                               "lcall", "lret", "iret", "loop"};
    for (size_t i = 0; i < COUNT_OF(other_widths); i++)
        if (text_starts_with(text, other_widths[i]) && !text_starts_with(text, "popcnt"))
            return ROLE_FIXED;
    return ROLE_PLAIN;
}

bool frame_follow(Frame *frame, const char *text) {
    const char *operands = operands_of(text), *comma = strchr(operands, ',');
    if (mnemonic_is(text, ".cfi_startproc"))
        *frame = (Frame){.offset = 8};
    else if (mnemonic_is(text, ".cfi_def_cfa_offset"))
        frame->offset = strtoll(operands, NULL, 10);
    else if (mnemonic_is(text, ".cfi_adjust_cfa_offset"))
        frame->offset += strtoll(operands, NULL, 10);
    else if (mnemonic_is(text, ".cfi_offset .cfi_restore"))
        frame->saves = hash_bytes(frame->saves, text, strlen(text));
    else if (mnemonic_is(text, ".cfi_def_cfa .cfi_def_cfa_register") &&
             (text_starts_with(operands, "%rbp") || text_starts_with(operands, "%rsp")))
        *frame = (Frame){operands[2] == 'b', comma ? strtoll(comma + 1, NULL, 10) : frame->offset,
                         frame->saves};
    else
        return mnemonic_is(text, ".cfi_endproc .cfi_personality .cfi_lsda .cfi_sections");
    return true;
}
