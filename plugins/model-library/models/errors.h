/* The standard exception classes, as lists, and their symbols. */
#ifndef MTLC_MODELS_ERRORS_H
#define MTLC_MODELS_ERRORS_H

#include "cxx.h"

/* Each row has the class, the length of its name, and its base. */

/* These have a fixed text. */
#define PLAIN_ERRORS(X)                                                                            \
    X(bad_alloc, 9, exception, "std::bad_alloc")                                                   \
    X(bad_array_new_length, 20, bad_alloc, "std::bad_array_new_length")                            \
    X(bad_cast, 8, exception, "std::bad_cast")                                                     \
    X(bad_typeid, 10, exception, "std::bad_typeid")                                                \
    X(bad_exception, 13, exception, "std::bad_exception")                                          \
    X(bad_function_call, 17, exception, "bad_function_call")                                       \
    X(bad_weak_ptr, 12, exception, "bad_weak_ptr")

/* These hold a message. */
#define MESSAGE_ERRORS(X)                                                                          \
    X(logic_error, 11, exception)                                                                  \
    X(runtime_error, 13, exception)
#define DERIVED_ERRORS(X)                                                                          \
    X(domain_error, 12, logic_error)                                                               \
    X(invalid_argument, 16, logic_error)                                                           \
    X(length_error, 12, logic_error)                                                               \
    X(out_of_range, 12, logic_error)                                                               \
    X(range_error, 11, runtime_error)                                                              \
    X(overflow_error, 14, runtime_error)                                                           \
    X(underflow_error, 15, runtime_error)

struct __mtlc_error {
    const void *const *vtable;
    const char *message; /* only in the classes that hold one */
};

#define MEMBER(name, length, rest) AS("_ZNSt" #length #name rest)

#define DECLARE_ERROR(name, length, ...)                                                           \
    extern const void *const name##_vtable[] AS("_ZTVSt" #length #name);                           \
    extern const struct __mtlc_single_type name##_type AS("_ZTISt" #length #name);                 \
    void name##_destroy(void *self) MEMBER(name, length, "D1Ev");
#define DECLARE_MESSAGE_ERROR(name, length, ...)                                                   \
    DECLARE_ERROR(name, length)                                                                    \
    void name##_create(struct __mtlc_error *self, const char *text) MEMBER(name, length, "C1EPKc");

DECLARE_ERROR(exception, 9)
PLAIN_ERRORS(DECLARE_ERROR)
MESSAGE_ERRORS(DECLARE_MESSAGE_ERROR)
DERIVED_ERRORS(DECLARE_MESSAGE_ERROR)

/* A message that may be any text. */
const char *__mtlc_unknown_text(const void *unused);

#endif
