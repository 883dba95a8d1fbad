/* What runs when a program ends: the handlers of atexit and the destructors of static objects, in
 * one list, last first. A handler may register more, which run next. */
#include "../../support/plain/model.h"

struct __mtlc_exit_handler {
    struct __mtlc_exit_handler *next;
    void (*destructor)(void *object);
    void (*function)(void);
    void *object;
};

static struct __mtlc_exit_handler *__mtlc_exit_handlers, *__mtlc_thread_handlers;

static int __mtlc_register(struct __mtlc_exit_handler **list, void (*destructor)(void *),
                           void *object, void (*function)(void)) {
    struct __mtlc_exit_handler *handler = __mtlc_allocate(sizeof(*handler));
    handler->next = *list;
    handler->destructor = destructor;
    handler->function = function;
    handler->object = object;
    *list = handler;
    return 0;
}

int __cxa_atexit(void (*destructor)(void *), void *object, void *library) {
    (void)library;
    return __mtlc_register(&__mtlc_exit_handlers, destructor, object, NULL);
}

int __cxa_thread_atexit(void (*destructor)(void *), void *object, void *library) {
    (void)library;
    return __mtlc_register(&__mtlc_thread_handlers, destructor, object, NULL);
}

int __mtlc_atexit(void (*function)(void)) {
    return __mtlc_register(&__mtlc_exit_handlers, NULL, NULL, function);
}

int __mtlc_has_exit_handler(void) {
    return __mtlc_thread_handlers || __mtlc_exit_handlers;
}

void __mtlc_run_exit_handler(void) {
    struct __mtlc_exit_handler **list = &__mtlc_exit_handlers;
    if (__mtlc_thread_handlers)
        list = &__mtlc_thread_handlers;
    struct __mtlc_exit_handler *handler = *list;
    if (!handler)
        return;
    *list = handler->next;
    if (handler->destructor)
        handler->destructor(handler->object);
    else
        handler->function();
    free(handler);
}

void __mtlc_run_exit_handlers(void) {
    while (__mtlc_has_exit_handler())
        __mtlc_run_exit_handler();
}
