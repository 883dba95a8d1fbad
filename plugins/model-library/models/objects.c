/* The lives of objects: new and delete on malloc, the guards of static locals, and the entries of a
 * vtable that must not be called. A program may replace any form of new or delete, so the others go
 * through the basic ones, as the standard says. */
#include "cxx.h"

/* A smaller request is taken to succeed. Otherwise every `new` would be a failed proof. */
#define LARGE_REQUEST ((size_t)1 << 30)

void *aligned_alloc(size_t alignment, size_t size) __attribute__((nothrow));

typedef void NewHandler(void);
static NewHandler *__mtlc_new_handler;
const char nothrow AS("_ZSt7nothrow") = 0;

NewHandler *get_new_handler(void) AS("_ZSt15get_new_handlerv");
NewHandler *get_new_handler(void) {
    return __mtlc_new_handler;
}

NewHandler *set_new_handler(NewHandler *handler) AS("_ZSt15set_new_handlerPFvvE");
NewHandler *set_new_handler(NewHandler *handler) {
    NewHandler *old = __mtlc_new_handler;
    __mtlc_new_handler = handler;
    return old;
}

/* model-library sends a small constant size here, since this cannot throw. */
void *__mtlc_new(size_t size) {
    return __mtlc_allocate(size ? size : 1);
}

static void __mtlc_make_room(size_t size) {
    __mtlc_approximation("unsound", "a request below 1 GiB succeeds");
    if (size < LARGE_REQUEST)
        abort();
    if (!__mtlc_new_handler)
        __mtlc_throw_bad_alloc();
    __mtlc_new_handler();
}

void *operator_new(size_t size) AS("_Znwm");
void *operator_new(size_t size) {
    if (size < LARGE_REQUEST)
        return __mtlc_allocate(size ? size : 1);
    void *memory = malloc(size);
    while (!memory) {
        __mtlc_make_room(size);
        memory = malloc(size);
    }
    return memory;
}

void *aligned_new(size_t size, size_t alignment) AS("_ZnwmSt11align_val_t");
void *aligned_new(size_t size, size_t alignment) {
    size_t room = size > SIZE_MAX - alignment ? SIZE_MAX : size + alignment - 1;
    room = size ? room - room % alignment : alignment;
    void *memory = aligned_alloc(alignment, room);
    while (!memory) {
        __mtlc_make_room(size);
        memory = aligned_alloc(alignment, room);
    }
    return memory;
}

/* model-library sends `new (std::nothrow)` here if the program leaves `new` alone, since then a
 * request of any size may fail. */
void *__mtlc_new_or_null(size_t size, const void *tag) {
    (void)tag;
    return malloc(size ? size : 1);
}

static void *__mtlc_null_if_thrown(void *memory, void *exception) {
    if (!exception)
        return memory;
    __cxa_begin_catch(exception);
    __cxa_end_catch();
    return NULL;
}

void __mtlc_delete(void *memory) {
    free(memory);
}

void aligned_delete(void *memory, size_t alignment) AS("_ZdlPvSt11align_val_t");
void aligned_delete(void *memory, size_t alignment) {
    (void)alignment;
    free(memory);
}

#define UNUSED __attribute__((unused))
#define FORM(result, name, symbol, parameters, ...)                                                \
    result name parameters AS(symbol);                                                             \
    result name parameters {                                                                       \
        __VA_ARGS__;                                                                               \
    }
#define NEW(name, symbol, call, ...) FORM(void *, name, symbol, (__VA_ARGS__), return call)
#define NEW_OR_NULL(name, symbol, call, ...)                                                       \
    FORM(void *, name, symbol "RKSt9nothrow_t", (__VA_ARGS__, UNUSED const void *tag),             \
         void *memory = call;                                                                      \
         return __mtlc_null_if_thrown(memory, __mtlc_take_exception()))
#define DELETE(name, symbol, call, ...)                                                            \
    FORM(void, name, symbol, (void *memory, ##__VA_ARGS__), call)
#define ALIGNED "St11align_val_t"

NEW(array_new, "_Znam", operator_new(size), size_t size)
NEW(aligned_array_new, "_Znam" ALIGNED, aligned_new(size, alignment), size_t size, size_t alignment)
NEW_OR_NULL(nothrow_new, "_Znwm", operator_new(size), size_t size)
NEW_OR_NULL(nothrow_array_new, "_Znam", array_new(size), size_t size)
NEW_OR_NULL(nothrow_aligned_new, "_Znwm" ALIGNED, aligned_new(size, alignment), size_t size,
            size_t alignment)
NEW_OR_NULL(nothrow_aligned_array_new, "_Znam" ALIGNED, aligned_array_new(size, alignment),
            size_t size, size_t alignment)

DELETE(array_delete, "_ZdaPv", __mtlc_delete(memory))
DELETE(aligned_array_delete, "_ZdaPv" ALIGNED, aligned_delete(memory, alignment), size_t alignment)

/* The forms that say more than the basic one needs. */
#define RICHER_DELETES(name, symbol, basic, aligned)                                               \
    DELETE(sized_##name, symbol "m", basic(memory), UNUSED size_t size)                            \
    DELETE(nothrow_##name, symbol "RKSt9nothrow_t", basic(memory), UNUSED const void *tag)         \
    DELETE(sized_aligned_##name, symbol "m" ALIGNED, aligned(memory, alignment),                   \
           UNUSED size_t size, size_t alignment)                                                   \
    DELETE(nothrow_aligned_##name, symbol ALIGNED "RKSt9nothrow_t", aligned(memory, alignment),    \
           size_t alignment, UNUSED const void *tag)

RICHER_DELETES(delete, "_ZdlPv", __mtlc_delete, aligned_delete)
RICHER_DELETES(array_delete, "_ZdaPv", array_delete, aligned_array_delete)

/* ---- Static locals. The program itself reads a guard's first byte. -------------------------- */

enum { INITIALIZED, UNDER_WAY };

int __cxa_guard_acquire(char *guard) {
    if (guard[INITIALIZED])
        return 0;
    __mtlc_assert(!guard[UNDER_WAY], "static-local", "its initializer does not reach it again");
    guard[UNDER_WAY] = 1;
    return 1;
}

void __cxa_guard_abort(char *guard) {
    guard[UNDER_WAY] = 0;
}

void __cxa_guard_release(char *guard) {
    guard[UNDER_WAY] = 0;
    guard[INITIALIZED] = 1;
}

void __cxa_pure_virtual(void) {
    __mtlc_check(0, "pure-virtual", "no pure virtual function is called");
    terminate();
}

void __cxa_deleted_virtual(void) {
    __cxa_pure_virtual();
}

/* ---- std::call_once, which passes its function to pthread_once through these ---------------- */

_Thread_local void *once_callable AS("_ZSt15__once_callable");
_Thread_local void (*once_call)(void) AS("_ZSt11__once_call");

void __once_proxy(void) {
    once_call();
}
