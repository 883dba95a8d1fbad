/* Throwing and catching, and the ways in which that ends a program. Variables whose names start
 * with
 * __mtlc_exc_ belong to a thread, if there are threads. */
#include "cxx.h"

/* One flight of a thrown object. std::rethrow_exception starts another for the same object. */
struct __mtlc_exception {
    struct __mtlc_header *header;
    void *for_handler; /* the object, as the handler that took it wants it */
    struct __mtlc_exception *outer;
    int handlers; /* that are at work on it; negative once one has thrown it again */
};

/* Stands just before a thrown object. */
struct __mtlc_header {
    _Alignas(16) struct __mtlc_exception first;
    const struct __mtlc_type *type;
    void (*destructor)(void *object);
    size_t references;
};

typedef void Handler(void);

static struct __mtlc_exception *__mtlc_exc_caught;
static int __mtlc_exc_uncaught;
static Handler *__mtlc_terminate_handler, *__mtlc_unexpected_handler;
/* lower-exceptions sets this to the test of the dynamic specification that was broken. */
int (*__mtlc_exc_specification)(void *exception);

static struct __mtlc_header *__mtlc_header_of(void *object) {
    return (struct __mtlc_header *)object - 1;
}

void *__cxa_allocate_exception(size_t size) {
    struct __mtlc_header *header = __mtlc_allocate(sizeof(*header) + size);
    return header + 1;
}

void __cxa_free_exception(void *object) {
    free(__mtlc_header_of(object));
}

void *__cxa_init_primary_exception(void *object, const void *type, void (*destructor)(void *)) {
    struct __mtlc_header *header = __mtlc_header_of(object);
    header->type = type;
    header->destructor = destructor;
    header->references = 0;
    return header;
}

static void *__mtlc_launch(struct __mtlc_exception *exception, struct __mtlc_header *header) {
    exception->header = header;
    exception->for_handler = header + 1;
    exception->outer = NULL;
    exception->handlers = 0;
    header->references++;
    __mtlc_exc_uncaught++;
    return exception;
}

void *__mtlc_prepare_throw(void *object, const void *type, void (*destructor)(void *)) {
    struct __mtlc_header *header = __cxa_init_primary_exception(object, type, destructor);
    return __mtlc_launch(&header->first, header);
}

void __cxa_throw(void *object, const void *type, void (*destructor)(void *)) {
    __mtlc_unwind(__mtlc_prepare_throw(object, type, destructor));
}

bool __mtlc_catches(void *exception, const void *clause) {
    struct __mtlc_exception *flying = exception;
    void *object = flying->header + 1;
    if (!__mtlc_handler_takes(clause, flying->header->type, &object))
        return false;
    flying->for_handler = object;
    return true;
}

void *__cxa_get_exception_ptr(struct __mtlc_exception *exception) {
    return exception->for_handler;
}

void *__cxa_begin_catch(void *exception) {
    struct __mtlc_exception *caught = exception;
    caught->handlers = 1 + (caught->handlers < 0 ? -caught->handlers : caught->handlers);
    __mtlc_exc_uncaught--;
    if (caught != __mtlc_exc_caught) {
        caught->outer = __mtlc_exc_caught;
        __mtlc_exc_caught = caught;
    }
    return caught->for_handler;
}

static void __mtlc_release(struct __mtlc_header *header) {
    if (--header->references)
        return;
    if (header->destructor)
        header->destructor(header + 1);
    free(header);
}

void __cxa_end_catch(void) {
    struct __mtlc_exception *caught = __mtlc_exc_caught;
    bool flies_on = caught->handlers < 0;
    caught->handlers += flies_on ? 1 : -1;
    if (caught->handlers)
        return;
    __mtlc_exc_caught = caught->outer;
    if (flies_on)
        return;
    struct __mtlc_header *header = caught->header;
    if (caught != &header->first)
        free(caught);
    __mtlc_release(header);
}

_Noreturn void __cxa_rethrow(void) {
    if (!__mtlc_exc_caught) {
        __mtlc_check(0, "terminate", "there is an exception to throw again");
        terminate();
    }
    __mtlc_exc_caught->handlers = -__mtlc_exc_caught->handlers;
    __mtlc_exc_uncaught++;
    __mtlc_unwind(__mtlc_exc_caught);
}

const void *__cxa_current_exception_type(void) {
    return __mtlc_exc_caught ? __mtlc_exc_caught->header->type : NULL;
}

int uncaught_exceptions(void) AS("_ZSt19uncaught_exceptionsv");
int uncaught_exceptions(void) {
    return __mtlc_exc_uncaught;
}

bool uncaught_exception(void) AS("_ZSt18uncaught_exceptionv");
bool uncaught_exception(void) {
    return __mtlc_exc_uncaught != 0;
}

/* ---- std::exception_ptr, which holds the object's address ----------------------------------- */

void exception_ptr_hold(void **self) AS("_Z" EXCEPTION_PTR "9_M_addrefEv");
void exception_ptr_hold(void **self) {
    if (*self)
        __mtlc_header_of(*self)->references++;
}

void exception_ptr_release(void **self) {
    if (*self)
        __mtlc_release(__mtlc_header_of(*self));
    *self = NULL;
}

void exception_ptr_create(void **self, void *object) AS("_Z" EXCEPTION_PTR "C1EPv");
void exception_ptr_create(void **self, void *object) {
    *self = object;
    exception_ptr_hold(self);
}

const void *exception_ptr_type(void **self)
    AS("_ZNKSt15__exception_ptr13exception_ptr20__cxa_exception_typeEv");
const void *exception_ptr_type(void **self) {
    return __mtlc_header_of(*self)->type;
}

void current_exception(void **result) AS("_ZSt17current_exceptionv");
void current_exception(void **result) {
    exception_ptr_create(result, __mtlc_exc_caught ? __mtlc_exc_caught->header + 1 : NULL);
}

_Noreturn void rethrow_exception(void **pointer) AS("_ZSt17rethrow_exception" EXCEPTION_PTR "E");
void rethrow_exception(void **pointer) {
    struct __mtlc_exception *flight = __mtlc_allocate(sizeof(*flight));
    __mtlc_unwind(__mtlc_launch(flight, __mtlc_header_of(*pointer)));
}

/* ---- The end -------------------------------------------------------------------------------- */

void terminate(void) {
    Handler *handler = __mtlc_terminate_handler;
    __mtlc_terminate_handler = NULL;
    if (handler) {
        handler();
        __mtlc_take_exception();
    }
    abort();
}

void __mtlc_uncaught(void *exception) {
    __cxa_begin_catch(exception);
    terminate();
}

static void __mtlc_default_terminate(void) {
    abort();
}

static void __mtlc_default_unexpected(void) {
    __mtlc_check(0, "terminate", "the exception specification holds");
    terminate();
}

#define HANDLER(kind, length)                                                                      \
    Handler *get_##kind(void) AS("_ZSt" #length "get_" #kind "v");                                 \
    Handler *get_##kind(void) {                                                                    \
        return __mtlc_##kind##_handler ? __mtlc_##kind##_handler : __mtlc_default_##kind;          \
    }                                                                                              \
    Handler *set_##kind(Handler *handler) AS("_ZSt" #length "set_" #kind "PFvvE");                 \
    Handler *set_##kind(Handler *handler) {                                                        \
        Handler *old = get_##kind();                                                               \
        __mtlc_##kind##_handler = handler;                                                         \
        return old;                                                                                \
    }

HANDLER(terminate, 13)
HANDLER(unexpected, 14)

_Noreturn void unexpected(void) AS("_ZSt10unexpectedv");
void unexpected(void) {
    if (__mtlc_unexpected_handler)
        __mtlc_unexpected_handler();
    __mtlc_default_unexpected();
    abort();
}

/* lower-exceptions treats a call of this as a throw. */
_Noreturn void __mtlc_throw_again(void *exception) {
    __mtlc_unwind(exception);
}

static void *__mtlc_try_unexpected(void) {
    get_unexpected()();
    return __mtlc_take_exception();
}

_Noreturn void __cxa_call_unexpected(void *exception) {
    int (*allows)(void *) = __mtlc_exc_specification;
    __cxa_begin_catch(exception);
    void *other = __mtlc_try_unexpected();
    if (other && !allows(other)) {
        __cxa_begin_catch(other);
        other = __mtlc_prepare_bad_exception();
        if (allows(other))
            __cxa_end_catch();
        else
            other = NULL;
    }
    if (!other)
        __mtlc_default_unexpected();
    __cxa_end_catch();
    __mtlc_throw_again(other);
}
