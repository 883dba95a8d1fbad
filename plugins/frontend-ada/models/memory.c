/* The heap, the secondary stack, and the hooks that only tasks need. Memory never runs out. */
#include "gnat.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the names are libgnat's

int gnat_exit_status;

/* The binder's defaults. */
const int __gl_xdr_stream = 0;
const char __gl_wc_encoding = 'b';

void __gnat_init_float(void) {}

void __gnat_set_exit_status(int status) {
    gnat_exit_status = status;
}

void *__gnat_malloc(size_t size) {
    return __mtlc_allocate(size ? size : 1);
}

void __gnat_free(void *memory) {
    free(memory);
}

/* Each result on the secondary stack is an object of its own, and is never released. */
typedef struct {
    void *stack;
    size_t byte;
    void *chunk;
} Mark;

uintptr_t system__secondary_stack__ss_allocate(size_t size) {
    return (uintptr_t)__gnat_malloc(size);
}

Mark system__secondary_stack__ss_mark(void) {
    return (Mark){0};
}

void system__secondary_stack__ss_release(Mark *mark) {
    (void)mark;
}

int system__secondary_stack__ss_pool;

String __gnat_model_string(size_t length) {
    Bounds *bounds = __gnat_malloc(sizeof(Bounds) + length);
    *bounds = (Bounds){1, (int32_t)length};
    return (String){(char *)(bounds + 1), bounds};
}

static void put_two_digits(char *to, uintptr_t bits) {
    to[0] = "0123456789ABCDEF"[bits >> 4 & 15];
    to[1] = "0123456789ABCDEF"[bits & 15];
}

static void put_eight_digits(char *to, uintptr_t bits) {
    put_two_digits(to, bits >> 24);
    put_two_digits(to + 2, bits >> 16);
    put_two_digits(to + 4, bits >> 8);
    put_two_digits(to + 6, bits);
}

/* Every local tagged type calls this for its external tag, so it has no loop to unwind. */
String _ada_system__address_image(uintptr_t address) {
    String text = __gnat_model_string(16);
    put_eight_digits(text.characters, address >> 32);
    put_eight_digits(text.characters + 8, address);
    return text;
}

static void without_tasks(void) {}

static int only_master(void) {
    return 0;
}

void (*const system__soft_links__abort_defer)(void) = without_tasks;
void (*const system__soft_links__abort_undefer)(void) = without_tasks;
void (*const system__soft_links__lock_task)(void) = without_tasks;
void (*const system__soft_links__unlock_task)(void) = without_tasks;
void (*const system__soft_links__enter_master)(void) = without_tasks;
void (*const system__soft_links__complete_master)(void) = without_tasks;
int (*const system__soft_links__current_master)(void) = only_master;

void system__standard_library__abort_undefer_direct(void) {}

Boolean ada__exceptions__triggered_by_abort(void) {
    return false;
}

/* Tags are listed only to be found by name, which is refused. */
void ada__tags__register_tag(void *tag) {
    (void)tag;
}

void ada__tags__unregister_tag(void *tag) {
    (void)tag;
}

void ada__tags__check_tsd(void *data) {
    (void)data;
}

// NOLINTEND(bugprone-reserved-identifier)
