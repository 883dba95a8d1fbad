/* What the C++ models share. Layouts and symbols are those of the Itanium C++ ABI and of libstdc++.
 * A function's C name is for the reader; AS gives the symbol that it stands for. */
#ifndef MTLC_MODELS_CXX_H
#define MTLC_MODELS_CXX_H

#include "../../support/plain/model.h"

#define AS(symbol) __asm__(symbol)

/* The start of every type_info object. */
struct __mtlc_type {
    const void *const *vtable;
    const char *name;
};

/* That of a class with one public base at its start. */
struct __mtlc_single_type {
    struct __mtlc_type type;
    const struct __mtlc_type *base;
};

/* An object points at the third entry of its vtable. */
#define VTABLE_START 2
extern const void *const class_vtable[] AS("_ZTVN10__cxxabiv117__class_type_infoE");
extern const void *const single_vtable[] AS("_ZTVN10__cxxabiv120__si_class_type_infoE");

/* Whether a handler for `wanted` takes an object of type `thrown`, and what it then gets. */
bool __mtlc_handler_takes(const struct __mtlc_type *wanted, const struct __mtlc_type *thrown,
                          void **object);

void *__cxa_allocate_exception(size_t size) __attribute__((nothrow));
_Noreturn void __cxa_throw(void *object, const void *type, void (*destructor)(void *));
/* Makes an object ready for __mtlc_unwind. */
void *__mtlc_prepare_throw(void *object, const void *type, void (*destructor)(void *));
void *__mtlc_prepare_bad_exception(void);
_Noreturn void __mtlc_throw_bad_alloc(void) AS("_ZSt17__throw_bad_allocv");
void __mtlc_delete(void *memory) AS("_ZdlPv") __attribute__((nothrow));

_Noreturn void terminate(void) AS("_ZSt9terminatev");
#define EXCEPTION_PTR "NSt15__exception_ptr13exception_ptr"
void exception_ptr_release(void **self) AS("_Z" EXCEPTION_PTR "10_M_releaseEv")
    __attribute__((nothrow));
void *__cxa_begin_catch(void *exception) __attribute__((nothrow));
void __cxa_end_catch(void);

#endif
