/* For library models: C that is compiled to bitcode and linked into the program on need. Models are
 * for 64-bit targets. They include no system header, and call only the C library.
 *
 * A language plugs its exceptions in by defining __mtlc_catches and __mtlc_uncaught, and by calling
 * __mtlc_unwind where its run time would start the unwinder. Its front end emits the usual invoke,
 * landingpad, resume and llvm.eh.typeid.for, under any personality. */
#ifndef MTLC_SUPPORT_MODEL_H
#define MTLC_SUPPORT_MODEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The names are reserved so that they cannot meet a program's. */
// NOLINTBEGIN(bugprone-reserved-identifier)

/* See PlainCall in plain.h. */
void __mtlc_assert(int condition, const char *class_name, const char *description);
void __mtlc_check(int condition, const char *class_name, const char *description);
void __mtlc_approximation(const char *direction, const char *description);
void __VERIFIER_assume(int condition);
void __VERIFIER_nondet_memory(void *memory, size_t size);
int __VERIFIER_nondet_int(void);

/* Leaves for the nearest landing pad that wants `exception`, which is the pointer that it gets
 * and is not null. */
_Noreturn void __mtlc_unwind(void *exception);
/* Catches whatever the call just before it threw, or returns NULL. No branch may come between. */
void *__mtlc_take_exception(void);

/* For the language to define: whether a landing pad's clause, which is not null, takes it. */
bool __mtlc_catches(void *exception, const void *clause);
/* For the language to define: the exception has left main, a constructor or an exit handler. */
_Noreturn void __mtlc_uncaught(void *exception);

void *malloc(size_t size) __attribute__((nothrow));
void free(void *memory) __attribute__((nothrow));
_Noreturn void abort(void) __attribute__((nothrow));

/* Memory that a model cannot go on without. To a verifier, abort ends a path and is no fault. */
__attribute__((weak)) void *__mtlc_allocate(size_t size) {
    __mtlc_approximation("unsound", "memory does not run out");
    void *memory = malloc(size);
    if (!memory)
        abort();
    return memory;
}

// NOLINTEND(bugprone-reserved-identifier)

#endif
