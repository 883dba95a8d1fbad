/* The functions through which the compiler and the library's headers throw the standard exceptions.
 * They work with the modelled classes and with the real ones. */
#include "errors.h"

#include <stdarg.h>

#define MESSAGE_SIZE 256

static void *__mtlc_plain_error(const void *const *vtable) {
    const void *const **object = __cxa_allocate_exception(sizeof(*object));
    *object = vtable + VTABLE_START;
    return object;
}

#define THROW_PLAIN(function, symbol, name)                                                        \
    _Noreturn void function(void) AS(symbol);                                                      \
    void function(void) {                                                                          \
        __cxa_throw(__mtlc_plain_error(name##_vtable), &name##_type, NULL);                        \
    }

THROW_PLAIN(__mtlc_throw_bad_alloc, "_ZSt17__throw_bad_allocv", bad_alloc)
THROW_PLAIN(throw_bad_length, "_ZSt28__throw_bad_array_new_lengthv", bad_array_new_length)
THROW_PLAIN(throw_bad_cast, "_ZSt16__throw_bad_castv", bad_cast)
THROW_PLAIN(throw_bad_typeid, "_ZSt18__throw_bad_typeidv", bad_typeid)
THROW_PLAIN(throw_bad_exception, "_ZSt21__throw_bad_exceptionv", bad_exception)
THROW_PLAIN(throw_bad_function_call, "_ZSt25__throw_bad_function_callv", bad_function_call)
THROW_PLAIN(__cxa_throw_bad_array_new_length, "__cxa_throw_bad_array_new_length",
            bad_array_new_length)
THROW_PLAIN(__cxa_bad_cast, "__cxa_bad_cast", bad_cast)
THROW_PLAIN(__cxa_bad_typeid, "__cxa_bad_typeid", bad_typeid)

void *__mtlc_prepare_bad_exception(void) {
    return __mtlc_prepare_throw(__mtlc_plain_error(bad_exception_vtable), &bad_exception_type,
                                NULL);
}

#define THROW_MESSAGE(name, length)                                                                \
    static void *__mtlc_make_##name(const char *text) {                                            \
        struct __mtlc_error *error = __cxa_allocate_exception(sizeof(*error));                     \
        name##_create(error, text);                                                                \
        return error;                                                                              \
    }                                                                                              \
    _Noreturn void throw_##name(const char *text) AS("_ZSt" #length "__throw_" #name "PKc");       \
    void throw_##name(const char *text) {                                                          \
        __cxa_throw(__mtlc_make_##name(text), &name##_type, name##_destroy);                       \
    }

THROW_MESSAGE(logic_error, 19)
THROW_MESSAGE(runtime_error, 21)
THROW_MESSAGE(domain_error, 20)
THROW_MESSAGE(invalid_argument, 24)
THROW_MESSAGE(length_error, 20)
THROW_MESSAGE(out_of_range, 20)
THROW_MESSAGE(range_error, 19)
THROW_MESSAGE(overflow_error, 22)
THROW_MESSAGE(underflow_error, 23)

static size_t __mtlc_add_character(char *message, size_t size, char added) {
    if (size == MESSAGE_SIZE - 1)
        return size;
    message[size] = added;
    return size + 1;
}

static size_t __mtlc_add_number(char *message, size_t size, size_t number) {
    size_t unit = 1;
    while (number / unit >= 10)
        unit *= 10;
    for (; unit; unit /= 10)
        size = __mtlc_add_character(message, size, (char)('0' + number / unit % 10));
    return size;
}

/* The library's formats hold only %s and %zu. */
_Noreturn void throw_formatted(const char *format, ...) AS("_ZSt24__throw_out_of_range_fmtPKcz");
void throw_formatted(const char *format, ...) {
    char message[MESSAGE_SIZE] = "";
    size_t size = 0;
    va_list args;
    va_start(args, format);
    for (; *format; format++) {
        if (*format != '%') {
            size = __mtlc_add_character(message, size, *format);
        } else if (*++format == 's') {
            for (const char *text = va_arg(args, const char *); *text; text++)
                size = __mtlc_add_character(message, size, *text);
        } else {
            size = __mtlc_add_number(message, size, va_arg(args, size_t));
            format++;
        }
    }
    va_end(args);
    throw_out_of_range(message);
}

_Noreturn void throw_system_error(int code) AS("_ZSt20__throw_system_errori");
void throw_system_error(int code) {
    (void)code;
    __mtlc_assert(0, "no-model", "the library throws no std::system_error");
    abort();
}

/* ---- For calls that have become unknown ----------------------------------------------------- */

void __mtlc_maybe_out_of_range(void) {
    if (__VERIFIER_nondet_int())
        throw_out_of_range(__mtlc_unknown_text(NULL));
}

/* In place of throw_formatted, whose loops would outlast a model checker's bound. */
_Noreturn void __mtlc_throw_unformatted(const char *format, ...) {
    (void)format;
    throw_out_of_range(__mtlc_unknown_text(NULL));
}

void __mtlc_maybe_invalid_argument(void) {
    if (__VERIFIER_nondet_int())
        throw_invalid_argument(__mtlc_unknown_text(NULL));
}

#define UNWIND_WITH(name)                                                                          \
    __mtlc_unwind(__mtlc_prepare_throw(__mtlc_make_##name(__mtlc_unknown_text(NULL)),              \
                                       &name##_type, name##_destroy))

/* Memory runs out, a size is too large, or a pointer is null. These reach the program's handlers,
 * but are no fault of its own if it has none for them. */
void __mtlc_maybe_exhausted(void) {
    if (__VERIFIER_nondet_int())
        __mtlc_unwind(
            __mtlc_prepare_throw(__mtlc_plain_error(bad_alloc_vtable), &bad_alloc_type, NULL));
    if (__VERIFIER_nondet_int())
        UNWIND_WITH(length_error);
    if (__VERIFIER_nondet_int())
        UNWIND_WITH(logic_error);
}
