/* Reads what the names of C++ symbols and types say about them. Whatever is not in these tables
 * counts as the program's own, and so is never made unknown. */
#include "library.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

bool symbol_is_library(const char *symbol) {
    if (!text_starts_with(symbol, "_Z"))
        return false;
    const char *at = symbol + strlen("_Z");
    if (at[0] == 'T' && at[1]) /* a table or a thunk */
        at += 2 + (islower((unsigned char)at[1]) ? strspn(at + 2, "0123456789n_") : 0);
    at += strspn(at, "ZNKROV");
    return (at[0] == 'S' && at[1] && strchr("tabsiod", at[1])) ||
           text_starts_with(at, "9__gnu_cxx") || text_starts_with(at, "10__cxxabiv1");
}

static bool mentions(const char *symbol, const char *const *parts) {
    for (; *parts; parts++)
        if (strstr(symbol, *parts))
            return true;
    return false;
}

bool symbol_is_about_streams(const char *symbol) {
    static const char *const parts[] = {"stream",  "NSo",       "NSi",        "NSd",
                                        "NKSo",    "NKSi",      "RSo",        "RSi",
                                        "filebuf", "stringbuf", "basic_ios",  "ios_base",
                                        "5ctypeI", "use_facet", "basic_file", NULL};
    return symbol_is_library(symbol) && mentions(symbol, parts) && !symbol_is_about_errors(symbol);
}

bool symbol_is_about_errors(const char *symbol) {
    static const char *const parts[] = {"_error",     "invalid_argument", "out_of_range", "bad_",
                                        "9exception", "nested_exception", "7failure",     NULL};
    return symbol_is_library(symbol) && !text_starts_with(symbol, "_ZSt") &&
           mentions(symbol, parts);
}

bool function_is_library(LLVMValueRef function) {
    if (!LLVMIsDeclaration(function) && LLVMGetSubprogram(function))
        return edit_is_from_library(function);
    return symbol_is_library(ir_name(function)) ||
           text_equals(ir_name(function), "__clang_call_terminate");
}

/* ---- Types ---------------------------------------------------------------------------------- */

#define NAMESPACES "std __gnu_cxx __cxx11 __1 __detail _V2"
#define KEYWORDS                                                                                   \
    "void bool char wchar_t char8_t char16_t char32_t short int long signed unsigned float "       \
    "double __int128 const true false __mbstate_t"

typedef enum { ROLE_OWNER, ROLE_ITERATOR, ROLE_VALUE, ROLE_PARAMETER } Role;

/* An iterator with no family takes that of its arguments. */
static const struct {
    const char *names;
    Role role;
    unsigned family;
} classes[] = {
    {"ios_base basic_ios istream ostream iostream basic_istream basic_ostream basic_iostream "
     "basic_ifstream basic_ofstream basic_fstream basic_istringstream basic_ostringstream "
     "basic_stringstream basic_streambuf basic_filebuf basic_stringbuf locale",
     ROLE_OWNER, FAMILY_STREAMS},
    {"basic_string string", ROLE_OWNER, FAMILY_STRINGS},
    {"vector deque list forward_list map multimap set multiset unordered_map unordered_multimap "
     "unordered_set unordered_multiset",
     ROLE_OWNER, FAMILY_CONTAINERS},
    /* Clang calls their destructors in place of their containers'. */
    {"_List_base _Fwd_list_base _Bvector_base", ROLE_OWNER, FAMILY_CONTAINERS},
    {"random_device", ROLE_OWNER, FAMILY_DEVICES},
    {"_List_iterator _List_const_iterator _Fwd_list_iterator _Fwd_list_const_iterator "
     "_Rb_tree_iterator _Rb_tree_const_iterator _Node_iterator _Node_const_iterator "
     "_Node_iterator_base _Deque_iterator _Bit_iterator _Bit_const_iterator _Bit_iterator_base "
     "_Bit_reference",
     ROLE_ITERATOR, FAMILY_CONTAINERS},
    {"__normal_iterator reverse_iterator move_iterator", ROLE_ITERATOR, 0},
    {"allocator char_traits pair less greater less_equal greater_equal equal_to hash fpos "
     "_Ios_Openmode _Ios_Fmtflags _Ios_Iostate _Ios_Seekdir _Setw _Setprecision _Setfill _Setbase "
     "_Setiosflags _Resetiosflags",
     ROLE_VALUE, 0},
    /* These point at memory that is only read, so they may be passed but not stored. */
    {"initializer_list basic_string_view", ROLE_PARAMETER, 0},
};

/* Their template arguments name pointers into the container. */
#define POINTING_ITERATORS "__normal_iterator _Deque_iterator"
#define MAX_WORD 64
#define MAX_NESTING 64

static bool is_word_character(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

static void add_class(Traits *traits, const char *name, unsigned depth) {
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        if (!words_contain(classes[i].names, name))
            continue;
        traits->families |= classes[i].family;
        traits->is_foreign |= classes[i].role == ROLE_PARAMETER && depth > 0;
        if (depth == 0) {
            traits->own = classes[i].family;
            traits->is_iterator = classes[i].role == ROLE_ITERATOR;
        }
        return;
    }
    traits->is_foreign = true;
}

Traits traits_of(const char *type) {
    Traits traits = {0};
    char word[MAX_WORD] = "";
    bool is_in_library = false, may_point[MAX_NESTING] = {true};
    unsigned depth = 0;
    for (const char *at = type; *at && !traits.is_foreign;) {
        size_t length = 0;
        while (is_word_character(at[length]))
            length++;
        if (length) {
            snprintf(word, sizeof(word), "%.*s", (int)length, at);
            at += length;
            if (text_starts_with(at, "::")) {
                is_in_library = words_contain(is_in_library ? NAMESPACES : "std __gnu_cxx", word);
                traits.is_foreign = !is_in_library;
                at += strlen("::");
            } else if (is_in_library) {
                add_class(&traits, word, depth);
                is_in_library = false;
            } else {
                traits.is_foreign =
                    !isdigit((unsigned char)*word) && !words_contain(KEYWORDS, word);
            }
        } else if (text_starts_with(at, "(&)")) {
            traits.is_foreign = depth > 0;
            at += strlen("(&)");
        } else if (*at == '<' && depth + 1 < MAX_NESTING) {
            may_point[++depth] = words_contain(POINTING_ITERATORS, word);
            at++;
        } else {
            traits.is_foreign = strchr("*&", *at) ? !may_point[depth] : !strchr("> ,[]", *at);
            depth -= *at == '>' && depth > 0;
            at++;
        }
    }
    if (traits.is_iterator && !traits.own)
        traits.own = traits.families & FAMILY_CONTAINERS ? FAMILY_CONTAINERS : traits.families;
    return traits;
}
