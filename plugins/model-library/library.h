/* The parts of model-library. */
#ifndef MTLC_MODEL_LIBRARY_H
#define MTLC_MODEL_LIBRARY_H

#include "speak.h"

#define TERMINATORS "__clang_call_terminate _ZSt9terminatev"

/* ---- names.c: what a C++ name says ---------------------------------------------------------- */

/* Classes whose objects own all that they point to. A family's objects are either opaque throughout
 * a program, so that every member is unknown, or else exact throughout. */
typedef enum {
    FAMILY_STREAMS = 1 << 0,
    FAMILY_STRINGS = 1 << 1,
    FAMILY_CONTAINERS = 1 << 2,
    FAMILY_DEVICES = 1 << 3,
    ALL_FAMILIES = (1 << 4) - 1,
} Family;

/* Of a type as the demangler spells it. */
typedef struct {
    unsigned families; /* all that it mentions */
    unsigned own;      /* the family of the type itself, or 0 */
    bool is_iterator;
    /* It mentions a type of the program's, or may hold a pointer to the program's memory. */
    bool is_foreign;
} Traits;

Traits traits_of(const char *type);
bool symbol_is_library(const char *symbol);
/* Whether it belongs to the streams and their locales, or takes a stream. */
bool symbol_is_about_streams(const char *symbol);
/* Whether it belongs to one of the library's exception classes. */
bool symbol_is_about_errors(const char *symbol);
/* With or without a body, and not one that the program has put in the namespace std. */
bool function_is_library(LLVMValueRef function);

/* ---- reach.c -------------------------------------------------------------------------------- */

/* The functions that the `roots` can lead to, without going into the `leaves`. */
LLVMValueRef *functions_reached(Editor *editor, LLVMValueRef *roots, const Map *leaves);
/* What the program calls beneath a `catch` of its own. */
LLVMValueRef *tried_calls(Editor *editor);

/* ---- signatures.c: what can stand in for a library function --------------------------------- */

typedef enum {
    WRITES_NOTHING,
    WRITES_OBJECT,   /* `size` bytes */
    WRITES_OPTIONAL, /* the same, unless the pointer is null */
    WRITES_COUNTED,  /* as many bytes as the next parameter says */
    WRITES_RANGE,    /* up to the parameter that `size` names */
    WRITES_STREAM,   /* `size` bytes, which become a stream */
} Write;

typedef struct {
    Write write;
    uint64_t size;
    bool reads_text; /* it is a C string, so at least its first byte must be there */
} Effect;

typedef enum { GIVES_UNKNOWN, GIVES_FIRST, GIVES_MAYBE_NULL } Gift;

enum { THROWS_RANGE = 1 << 0, THROWS_ARGUMENT = 1 << 1, THROWS_EXHAUSTED = 1 << 2 };

typedef struct {
    LLVMValueRef function;
    Traits scope;      /* its class */
    unsigned families; /* that must be opaque for it to have a stub */
    bool has_stub;     /* then the rest is set */
    Effect *effects;   /* for each parameter */
    Gift gift;
    unsigned throws;
    /* Whether `throws` is known by its name, and says all that it does beyond its effects. */
    bool is_known;
    bool takes_position; /* which can be out of range */
    bool is_manipulator; /* a stream's member that only calls its argument */
} Signature;

Signature signature_of(Editor *editor, LLVMValueRef function);
bool type_holds_pointer(LLVMTypeRef type);

/* ---- The steps, in order -------------------------------------------------------------------- */

void adopt_conventions(Editor *editor);
/* Replaces library functions that `models` lacks with stubs. Returns the opaque families. */
unsigned externalize(Editor *editor, LLVMModuleRef models);
/* The list ends with a NULL function. */
void write_stubs(Editor *editor, const Signature *stubs, unsigned opaque);
void wrap_virtual_calls(Editor *editor);
void shorten_type_tests(Editor *editor);
/* Sees to the library functions that still have no body. */
void guard_unmodelled(Editor *editor);
/* For SETTING_VERIFY_ONLY. It also copies each function that has the mark into its callers. */
void model_c_library(Editor *editor);
void mark_as_stand_in(LLVMValueRef function);

#endif
