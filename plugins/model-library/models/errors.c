/* The standard exception classes. A program that uses any other of the library's, such as
 * std::system_error, gets none of these, since the real ones must then agree with each other. */
#include "errors.h"

#define UNKNOWN_TEXT_SIZE 64

size_t strlen(const char *text) __attribute__((nothrow));

static char __mtlc_any_text[UNKNOWN_TEXT_SIZE];

const char *__mtlc_unknown_text(const void *unused) {
    (void)unused;
    __mtlc_approximation("unsound", "an unknown message has fewer than 64 characters");
    __VERIFIER_nondet_memory(__mtlc_any_text, UNKNOWN_TEXT_SIZE - 1);
    return __mtlc_any_text;
}

/* model-library puts __mtlc_unknown_text in its place if strings are unknown. */
const char *__mtlc_string_text(const void *string) {
    return *(const char *const *)string;
}

static const char *__mtlc_copy_message(const char *text) {
    if (text == __mtlc_any_text)
        return text;
    size_t size = strlen(text) + 1;
    return __builtin_memcpy(__mtlc_allocate(size), text, size);
}

static void __mtlc_free_message(const char *text) {
    if (text != __mtlc_any_text)
        free((void *)text);
}

#define DEFINE(result, function, symbol, parameters, ...)                                          \
    result function parameters symbol;                                                             \
    result function parameters {                                                                   \
        __VA_ARGS__;                                                                               \
    }

/* The ABI has one symbol for a whole object and another for a base, which here do the same. */
#define CONSTRUCTORS(name, length, tag, signature, parameters, ...)                                \
    DEFINE(void, name##_##tag, MEMBER(name, length, "C1E" signature), parameters,                  \
           self->vtable = name##_vtable + VTABLE_START;                                            \
           __VA_ARGS__)                                                                            \
    DEFINE(void, name##_##tag##_base, MEMBER(name, length, "C2E" signature), parameters,           \
           self->vtable = name##_vtable + VTABLE_START;                                            \
           __VA_ARGS__)

#define DESTRUCTORS(name, length, ...)                                                             \
    DEFINE(void, name##_destroy, MEMBER(name, length, "D1Ev"), (void *self), __VA_ARGS__)          \
    DEFINE(void, name##_destroy_base, MEMBER(name, length, "D2Ev"), (void *self), __VA_ARGS__)     \
    DEFINE(void, name##_delete, MEMBER(name, length, "D0Ev"), (void *self), __VA_ARGS__;           \
           __mtlc_delete(self))

#define WHAT(name, length, text)                                                                   \
    DEFINE(const char *, name##_what, AS("_ZNKSt" #length #name "4whatEv"),                        \
           (const struct __mtlc_error *self), (void)self;                                          \
           return text)

#define TABLES(name, length, kind, base, ...)                                                      \
    const struct __mtlc_single_type name##_type AS("_ZTISt" #length #name) = {                     \
        {kind + VTABLE_START, "St" #length #name}, base};                                          \
    const void *const name##_vtable[] AS("_ZTVSt" #length #name) = {                               \
        NULL, &name##_type, name##_destroy, name##_delete, __VA_ARGS__};

#define PLAIN_MEMBERS(name, length, text)                                                          \
    CONSTRUCTORS(name, length, create, "v", (struct __mtlc_error * self), )                        \
    DESTRUCTORS(name, length, (void)self)                                                          \
    WHAT(name, length, text)

#define PLAIN_ERROR(name, length, base, text)                                                      \
    PLAIN_MEMBERS(name, length, text)                                                              \
    TABLES(name, length, single_vtable, &base##_type.type, name##_what)

#define WITH_MESSAGE(name, length, tag, signature, text, parameter)                                \
    CONSTRUCTORS(name, length, tag, signature, (struct __mtlc_error * self, parameter),            \
                 self->message = __mtlc_copy_message(text))

#define MESSAGE_MEMBERS(name, length)                                                              \
    WITH_MESSAGE(name, length, create, "PKc", text, const char *text)                              \
    WITH_MESSAGE(name, length, from_string,                                                        \
                 "RKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE",                         \
                 __mtlc_string_text(string), const void *string)                                   \
    DESTRUCTORS(name, length, __mtlc_free_message(((struct __mtlc_error *)self)->message))

#define ASSIGNMENT(name, length, tag, signature)                                                   \
    DEFINE(void *, name##_##tag, MEMBER(name, length, "aSE" signature),                            \
           (struct __mtlc_error * self, const struct __mtlc_error *other),                         \
           const char *old = self->message;                                                        \
           self->message = __mtlc_copy_message(other->message); __mtlc_free_message(old);          \
           return self)

#define MESSAGE_ERROR(name, length, base)                                                          \
    MESSAGE_MEMBERS(name, length)                                                                  \
    WITH_MESSAGE(name, length, copy, "RKS_", other->message, const struct __mtlc_error *other)     \
    WITH_MESSAGE(name, length, move, "OS_", other->message, const struct __mtlc_error *other)      \
    ASSIGNMENT(name, length, assign, "RKS_")                                                       \
    ASSIGNMENT(name, length, move_assign, "OS_")                                                   \
    WHAT(name, length, self->message)                                                              \
    TABLES(name, length, single_vtable, &base##_type.type, name##_what)

#define DERIVED_ERROR(name, length, base)                                                          \
    MESSAGE_MEMBERS(name, length)                                                                  \
    TABLES(name, length, single_vtable, &base##_type.type, base##_what)

PLAIN_MEMBERS(exception, 9, "std::exception")
TABLES(exception, 9, class_vtable, NULL, exception_what)
PLAIN_ERRORS(PLAIN_ERROR)
MESSAGE_ERRORS(MESSAGE_ERROR)
DERIVED_ERRORS(DERIVED_ERROR)

/* After its vtable, this one holds an exception_ptr. */
DESTRUCTORS(nested_exception, 16, exception_ptr_release((void **)self + 1))
TABLES(nested_exception, 16, class_vtable, NULL, )

/* The library catches this to let a cancelled thread unwind. Nothing here throws it. */
const struct __mtlc_type forced_unwind_type AS("_ZTIN10__cxxabiv115__forced_unwindE") = {
    class_vtable + VTABLE_START, "N10__cxxabiv115__forced_unwindE"};
