/* Decides whether a stub can do all that a library function can, and what it must then write.
 *
 * A function gets one only if its types show that it can neither call the program nor keep a
 * pointer to the program's memory, and if each byte that it may write is known from its parameters.
 * Any other keeps its code. */
#include "library.h"

#include <string.h>

/* These write only within their first and last parameters, and return no pointer. */
#define REORDERINGS                                                                                \
    "sort stable_sort partial_sort nth_element inplace_merge make_heap push_heap pop_heap "        \
    "sort_heap next_permutation prev_permutation random_shuffle reverse"
/* Given opaque iterators, these reach only the library's own memory. */
#define ALGORITHMS                                                                                 \
    REORDERINGS " find count min_element max_element lower_bound upper_bound equal_range "         \
                "binary_search accumulate inner_product partial_sum copy copy_n copy_backward "    \
                "fill fill_n iota unique remove replace rotate merge equal is_sorted distance "    \
                "lexicographical_compare advance next prev iter_swap swap_ranges swap"
#define CONVERSIONS "stoi stol stoul stoll stoull stof stod stold"
/* With these, a stream holds on to the program's memory or code, or starts to throw. */
#define BINDING_MEMBERS "pubsetbuf register_callback exceptions pword iword"
#define GIVING_THIS                                                                                \
    "operator= operator+= operator-= operator++ operator-- append assign insert replace erase"

typedef struct {
    const char *text;
    Traits traits;
    bool is_pointer, is_reference;
    bool is_const;    /* what it points or refers to */
    bool is_indirect; /* that is a pointer too */
} Parameter;
typedef VEC(Parameter) Parameters;

typedef struct {
    Editor *editor;
    LLVMValueRef function;
    const char *base;
    Parameters parameters;
    Signature *signature;
} Reading;

static Parameter read_parameter(const char *text) {
    const char *array = strstr(text, " (&)");
    size_t end = array ? (size_t)(array - text) : strlen(text);
    Parameter parameter = {.text = text, .traits = traits_of(text), .is_reference = array};
    for (; end && text[end - 1] == '&'; end--)
        parameter.is_reference = true;
    parameter.is_pointer = !parameter.is_reference && end && text[end - 1] == '*';
    end -= parameter.is_pointer;
    size_t qualifier = strlen(" const");
    parameter.is_const = end > qualifier && !strncmp(text + end - qualifier, " const", qualifier);
    end -= parameter.is_const ? qualifier : 0;
    parameter.is_indirect = end && text[end - 1] == '*';
    return parameter;
}

/* From "(A, B<C, D>)". */
static Parameters read_parameters(Pool *pool, const char *text) {
    Parameters parameters = {0};
    int depth = 0;
    for (const char *start = text + 1, *at = text; *at; at++) {
        depth += (*at == '(' || *at == '<') - (*at == ')' || *at == '>');
        if (at > start && (depth == 0 || (depth == 1 && *at == ','))) {
            VEC_PUSH(parameters,
                     read_parameter(pool_printf(pool, "%.*s", (int)(at - start), start)));
            start = at + strlen(", ");
        }
    }
    pool_adopt(pool, parameters.items);
    return parameters;
}

static uint64_t referent_size(LLVMValueRef function, unsigned index) {
    LLVMAttributeRef size = edit_attribute(function, index + 1, "dereferenceable");
    return size ? LLVMGetEnumAttributeValue(size) : 0;
}

static bool write_object(Reading *reading, unsigned index, Write write) {
    uint64_t size = referent_size(reading->function, index);
    reading->signature->effects[index] = (Effect){.write = write, .size = size};
    return size != 0;
}

static bool is_stream(const Parameter *parameter) {
    return parameter->traits.own == FAMILY_STREAMS;
}

/* Whether it is one end of a range that a container copies. */
static bool is_range_end(const Reading *reading, size_t at) {
    const Parameters *all = &reading->parameters;
    return reading->signature->scope.own & (FAMILY_CONTAINERS | FAMILY_STRINGS) &&
           ((at > 0 && text_equals(all->items[at].text, all->items[at - 1].text)) ||
            (at + 1 < all->count && text_equals(all->items[at].text, all->items[at + 1].text)));
}

/* For the source's parameter `at`, which is the IR's `index`. */
static bool find_effect(Reading *reading, size_t at, unsigned index) {
    const Parameter *parameter = &reading->parameters.items[at];
    Effect *effect = &reading->signature->effects[index];
    if (parameter->is_indirect)
        return false;
    bool is_counted = at + 1 < reading->parameters.count &&
                      text_ends_with(reading->parameters.items[at + 1].text, "long");
    effect->reads_text = text_equals(parameter->text, "char const*") && !is_counted &&
                         !is_range_end(reading, at) && !reading->signature->scope.is_iterator;
    if (parameter->is_const || is_stream(parameter))
        return true;
    if (parameter->is_reference)
        return write_object(reading, index, WRITES_OBJECT);
    if (words_contain(CONVERSIONS, reading->base)) {
        *effect = (Effect){.write = WRITES_OPTIONAL, .size = sizeof(uint64_t)};
        return true;
    }
    if (is_range_end(reading, at))
        return !parameter->traits.families; /* or a move could empty them */
    *effect = (Effect){.write = WRITES_COUNTED, .size = 0};
    return text_equals(parameter->text, "char*") && is_counted &&
           words_contain("read readsome get getline copy sgetn", reading->base);
}

/* Pointers and references have `noundef`, which the pieces of a class passed by value lack. */
static bool is_address(LLVMValueRef function, unsigned index) {
    return edit_has_kind(LLVMGetParam(function, index), LLVMPointerTypeKind) &&
           edit_attribute(function, index + 1, "noundef") &&
           !edit_attribute(function, index + 1, "byval") &&
           !edit_attribute(function, index + 1, "sret");
}

static unsigned next_address(LLVMValueRef function, unsigned index) {
    while (index < LLVMCountParams(function) && !is_address(function, index))
        index++;
    return index;
}

static bool find_own_effect(Reading *reading, unsigned index) {
    const char *symbol = ir_name(reading->function);
    if (*reading->base == '~' || text_starts_with(symbol, "_ZNK"))
        return true;
    if (reading->signature->scope.own != FAMILY_STREAMS)
        return write_object(reading, index, WRITES_OBJECT);
    /* Only a constructor is named like a class. */
    bool constructs = traits_of(pool_printf(&reading->editor->pool, "std::%s", reading->base)).own;
    return !constructs || write_object(reading, index, WRITES_STREAM);
}

/* Pairs the source's pointers and references with the IR's, in order. */
static bool find_effects(Reading *reading) {
    LLVMValueRef function = reading->function;
    unsigned count = LLVMCountParams(function), addresses = 0, wanted = 0;
    for (unsigned i = 0; i < count; i++)
        addresses += is_address(function, i);
    for (size_t i = 0; i < reading->parameters.count; i++)
        wanted +=
            reading->parameters.items[i].is_pointer || reading->parameters.items[i].is_reference;
    bool has_this = reading->signature->scope.own && addresses == wanted + 1;
    if (addresses != wanted + has_this)
        return false;

    unsigned index = next_address(function, 0);
    if (has_this && !find_own_effect(reading, index++))
        return false;
    for (size_t at = 0; at < reading->parameters.count; at++) {
        if (!reading->parameters.items[at].is_pointer &&
            !reading->parameters.items[at].is_reference)
            continue;
        index = next_address(function, index);
        if (!find_effect(reading, at, index++))
            return false;
    }
    return true;
}

static size_t count_pointers(const Reading *reading) {
    size_t count = 0;
    for (size_t i = 0; i < reading->parameters.count; i++)
        count += reading->parameters.items[i].is_pointer;
    return count;
}

/* std::sort and its like, on an array. The range is the first pointer and the last. */
static bool reorders_array(Reading *reading) {
    size_t count = count_pointers(reading);
    if (count < 2 || !words_contain(REORDERINGS, reading->base))
        return false;
    for (size_t i = 0; i < reading->parameters.count; i++) {
        const Parameter *parameter = &reading->parameters.items[i];
        if (parameter->is_pointer != (i < count) || parameter->is_reference ||
            parameter->is_indirect || parameter->is_const)
            return false;
    }
    reading->signature->effects[0] = (Effect){.write = WRITES_RANGE, .size = count - 1};
    return true;
}

bool type_holds_pointer(LLVMTypeRef type) {
    for (unsigned i = 0;
         LLVMGetTypeKind(type) == LLVMStructTypeKind && i < LLVMCountStructElementTypes(type); i++)
        if (type_holds_pointer(LLVMStructGetTypeAtIndex(type, i)))
            return true;
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind;
}

/* Such as a clock: it has no body, and all that it can do is give a number. */
static bool only_gives_number(const Reading *reading) {
    LLVMValueRef function = reading->function;
    LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(function));
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        if (type_holds_pointer(LLVMTypeOf(LLVMGetParam(function, i))))
            return false;
    return LLVMIsDeclaration(function) && ir_has_attribute(function, "nounwind") &&
           result != reading->editor->none && !type_holds_pointer(result);
}

static bool is_namespace(const char *scope) {
    return words_contain("std __gnu_cxx std::__cxx11 std::__detail std::__1 std::_V2", scope);
}

static bool fits_free_function(Reading *reading) {
    Signature *signature = reading->signature;
    const char *base = reading->base;
    if (reorders_array(reading))
        return true;
    if (words_contain("to_string to_wstring", base))
        signature->families |= FAMILY_STRINGS;
    if (!signature->families)
        return false;
    if (is_stream(reading->parameters.items) && reading->parameters.items->is_reference) {
        LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(reading->function));
        signature->gift = GIVES_FIRST;
        return LLVMGetTypeKind(result) != LLVMStructTypeKind &&
               !words_contain("move forward addressof __addressof ref cref", base) &&
               !edit_attribute(reading->function, 1, "sret") && find_effects(reading);
    }
    signature->is_known = words_contain(CONVERSIONS " to_string to_wstring", base);
    if (signature->is_known)
        signature->throws = *base == 's' ? THROWS_RANGE | THROWS_ARGUMENT : THROWS_EXHAUSTED;
    return (signature->is_known || text_starts_with(base, "operator") ||
            (words_contain(ALGORITHMS, base) && !count_pointers(reading))) &&
           find_effects(reading);
}

static bool fits_member(Reading *reading) {
    Signature *signature = reading->signature;
    bool gives_reference = edit_attribute(reading->function, 0, "dereferenceable");
    if (signature->scope.own == FAMILY_STREAMS) {
        if (words_contain(BINDING_MEMBERS, reading->base))
            return false;
        signature->gift =
            gives_reference && LLVMCountParams(reading->function) ? GIVES_FIRST : GIVES_UNKNOWN;
    } else if (gives_reference && words_contain(GIVING_THIS, reading->base)) {
        signature->gift = GIVES_FIRST;
    } else if (signature->scope.own == FAMILY_CONTAINERS && text_equals(reading->base, "data")) {
        signature->gift = GIVES_MAYBE_NULL;
    }
    return find_effects(reading);
}

static const char *name_part(Editor *editor, LLVMValueRef function, NamePart part) {
    char *text = shim_name_part(ir_name(function), part);
    return text ? pool_adopt(&editor->pool, text) : "";
}

Signature signature_of(Editor *editor, LLVMValueRef function) {
    const char *scope = name_part(editor, function, NAME_SCOPE);
    Signature signature = {.function = function, .scope = traits_of(scope)};
    if (signature.scope.is_foreign)
        signature.scope = (Traits){0};
    signature.effects = pool_alloc(&editor->pool, LLVMCountParams(function) + 1, sizeof(Effect));
    signature.families = signature.scope.families;
    Reading reading = {editor, function, name_part(editor, function, NAME_BASE), {0}, &signature};
    if (!signature.scope.own && only_gives_number(&reading)) {
        signature.has_stub = true;
        return signature;
    }
    if ((!signature.scope.own && !is_namespace(scope)) ||
        LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function)))
        return signature;

    reading.parameters =
        read_parameters(&editor->pool, name_part(editor, function, NAME_PARAMETERS));
    signature.takes_position = text_equals(reading.base, "at");
    for (size_t i = 0; i < reading.parameters.count; i++) {
        const Parameter *parameter = &reading.parameters.items[i];
        if (parameter->traits.is_foreign) {
            signature.is_manipulator = signature.scope.own == FAMILY_STREAMS &&
                                       words_contain("operator<< operator>>", reading.base);
            return signature;
        }
        signature.families |= parameter->traits.families;
        signature.takes_position |= text_equals(parameter->text, "unsigned long");
    }
    if (signature.scope.own)
        signature.has_stub = fits_member(&reading);
    else
        signature.has_stub = reading.parameters.count && fits_free_function(&reading);
    /* A stream keeps its failures to itself. */
    signature.is_known |= signature.families & FAMILY_STREAMS;
    return signature;
}
