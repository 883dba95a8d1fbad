/* Ada.Exceptions, and what GNAT's code calls to raise and to handle. There are no tracebacks. */
#include "gnat.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the names are libgnat's

enum { MAX_MESSAGE = 200, MAX_TRACEBACK = 50 };

typedef struct {
    bool not_handled_by_others;
    char language;
    int32_t name_length; /* with its NUL */
    const char *name;
    void *next, *foreign_data, *hook;
} Exception;

/* An exception in flight. It is never freed, so an Occurrence can refer to it. The front end
 * makes constant ones too. */
typedef struct {
    Exception *id;
    const char *message;
    int length, site;
} Raised;

/* Only `id` and `raised` are used. GNAT's code reads no other field. */
typedef struct {
    Exception *id;
    Raised *raised;
    int32_t message_length;
    char message[MAX_MESSAGE];
    bool was_raised;
    int32_t process, traceback_length;
    uintptr_t traceback[MAX_TRACEBACK];
} Occurrence;

#define EXCEPTION(symbol, text)                                                                    \
    Exception symbol = {.language = 'A', .name_length = sizeof(text), .name = (text)}
EXCEPTION(constraint_error, "CONSTRAINT_ERROR");
EXCEPTION(program_error, "PROGRAM_ERROR");
EXCEPTION(storage_error, "STORAGE_ERROR");
EXCEPTION(tasking_error, "TASKING_ERROR");
EXCEPTION(_abort_signal, "_ABORT_SIGNAL");
EXCEPTION(ada__assertions__assertion_error, "ADA.ASSERTIONS.ASSERTION_ERROR");

/* What `when others` and a cleanup catch. */
const char __gnat_others_value = 'O', __gnat_all_others_value = 'A';
const Occurrence ada__exceptions__null_occurrence = {0};

int __gnat_model_site;
static Raised *current;

void system__exception_table__register_exception(Exception *exception) {
    (void)exception;
}

/* ---- Raising -------------------------------------------------------------------------------- */

_Noreturn void __gnat_reraise_zcx(Raised *raised) {
    current = raised;
    __mtlc_unwind(raised);
}

/* `message` must last. */
static _Noreturn void raise_new(Exception *id, const char *message, int length) {
    Raised *raised = __gnat_malloc(sizeof(Raised));
    *raised = (Raised){id, message, length, __gnat_model_site};
    __gnat_model_site = 0;
    __gnat_reraise_zcx(raised);
}

#define RAISE(id, message) raise_new(&(id), message, sizeof(message) - 1)

_Noreturn void __gnat_raise_exception(Exception *id, const char *message, const Bounds *bounds) {
    size_t length = string_length(bounds) < MAX_MESSAGE ? string_length(bounds) : MAX_MESSAGE;
    char *copy = __gnat_malloc(length);
    __builtin_memcpy(copy, message, length);
    raise_new(id, copy, (int)length);
}

_Noreturn void ada__exceptions__raise_exception(Exception *id, const char *message,
                                                const Bounds *bounds) {
    __gnat_raise_exception(id ? id : &constraint_error, message, bounds);
}

_Noreturn void system__assertions__raise_assert_failure(const char *message, const Bounds *bounds) {
    __gnat_raise_exception(&ada__assertions__assertion_error, message, bounds);
}

/* The front end has stated the property. */
void ada__assertions__assert__2(Boolean holds, const char *message, const Bounds *bounds) {
    if (holds)
        return;
    __gnat_model_site = -1;
    system__assertions__raise_assert_failure(message, bounds);
}

void ada__assertions__assert(Boolean holds) {
    ada__assertions__assert__2(holds, "", &(Bounds){1, 0});
}

void ada__exceptions__reraise_occurrence(const Occurrence *occurrence) {
    if (occurrence->id)
        __gnat_reraise_zcx(occurrence->raised);
}

_Noreturn void ada__exceptions__reraise_occurrence_always(const Occurrence *occurrence) {
    __gnat_reraise_zcx(occurrence->raised);
}

_Noreturn void ada__exceptions__reraise_occurrence_no_defer(const Occurrence *occurrence) {
    __gnat_reraise_zcx(occurrence->raised);
}

_Noreturn void __gnat_raise_from_controlled_operation(const Occurrence *occurrence) {
    __gnat_model_site = occurrence->raised->site;
    RAISE(program_error, "adjust/finalize raised an exception");
}

/* ---- Texts --------------------------------------------------------------------------------- */

static char *append(char *to, const char *text, size_t length) {
    __builtin_memcpy(to, text, length);
    return to + length;
}

static String string_of(const char *text, size_t length) {
    String result = __gnat_model_string(length);
    append(result.characters, text, length);
    return result;
}

static String information(const Raised *raised) {
    size_t name = raised->id->name_length - 1, colon = raised->length ? 3 : 0;
    String text = __gnat_model_string(sizeof("raised ") + name + colon + raised->length);
    char *at = append(append(text.characters, "raised ", 7), raised->id->name, name);
    *append(append(at, " : ", colon), raised->message, raised->length) = '\n';
    return text;
}

/* ---- Handling ------------------------------------------------------------------------------- */

bool __mtlc_catches(void *exception, const void *clause) {
    return clause == ((Raised *)exception)->id || clause == &__gnat_others_value ||
           clause == &__gnat_all_others_value;
}

_Noreturn void __mtlc_uncaught(void *exception) {
    const Raised *raised = exception;
    __gnat_model_unhandled(raised->site);
    __mtlc_check(raised->site != 0, "unhandled exception",
                 "unhandled exception from GNAT's run time");
    __gnat_model_close_files();
    String text = information(raised);
    put_bytes(2, "\n", 1);
    put_bytes(2, text.characters, string_length(text.bounds));
    exit(1);
}

void *__gnat_begin_handler_v1(Raised *raised) {
    current = raised;
    return NULL;
}

void __gnat_end_handler_v1(Raised *raised, void *cleanup, Raised *propagated) {
    (void)raised, (void)cleanup, (void)propagated;
}

void __gnat_set_exception_parameter(Occurrence *occurrence, Raised *raised) {
    occurrence->id = raised->id;
    occurrence->raised = raised;
}

static Occurrence *current_occurrence(void) {
    static Occurrence occurrence;
    if (current)
        __gnat_set_exception_parameter(&occurrence, current);
    return &occurrence;
}

Occurrence *(*const system__soft_links__get_current_excep)(void) = current_occurrence;

/* An exception has left the Finalize of an object of a library package. */
void system__soft_links__save_library_occurrence(const Occurrence *occurrence) {
    __mtlc_uncaught(occurrence ? occurrence->raised : current);
}

/* ---- Occurrences ---------------------------------------------------------------------------- */

void ada__exceptions__exception_occurrenceIP(Occurrence *occurrence) {
    occurrence->id = NULL;
}

void ada__exceptions__save_occurrence(Occurrence *target, const Occurrence *source) {
    target->id = source->id;
    target->raised = source->raised;
}

Occurrence *ada__exceptions__save_occurrence__2(const Occurrence *source) {
    Occurrence *target = __gnat_malloc(sizeof(Occurrence));
    ada__exceptions__save_occurrence(target, source);
    return target;
}

Exception *ada__exceptions__exception_identity(const Occurrence *occurrence) {
    return occurrence->id;
}

String ada__exceptions__exception_name(const Exception *id) {
    if (!id)
        RAISE(constraint_error, "null Exception_Id");
    return string_of(id->name, id->name_length - 1);
}

String ada__exceptions__exception_name__2(const Occurrence *occurrence) {
    return ada__exceptions__exception_name(occurrence->id);
}

String ada__exceptions__exception_message(const Occurrence *occurrence) {
    if (!occurrence->id)
        RAISE(constraint_error, "null occurrence");
    return string_of(occurrence->raised->message, occurrence->raised->length);
}

String ada__exceptions__exception_information(const Occurrence *occurrence) {
    if (!occurrence->id)
        RAISE(constraint_error, "null occurrence");
    return information(occurrence->raised);
}

// NOLINTEND(bugprone-reserved-identifier)
