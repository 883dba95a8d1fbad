/* The parts of lower-exceptions. */
#ifndef MTLC_LOWER_EXCEPTIONS_H
#define MTLC_LOWER_EXCEPTIONS_H

#include "speak.h"

/* The clauses that some landing pads have in common. */
typedef struct {
    LLVMValueRef *clauses;
    LLVMValueRef selector; /* i32 (exception): 0 if none takes it; made on need */
    LLVMValueRef count;    /* how many calls are under way beneath them; made on need */
} ClauseList;

typedef struct {
    Editor *editor;
    Map throwers;            /* the functions that an exception can leave */
    bool pointers_throw;     /* whether one of those has its address taken */
    bool library_calls_back; /* whether the real C++ library may call one of those */
    /* Whether the state says who would catch, so that a throw can tell that nobody would. */
    bool counts_handlers;
    Map origins; /* then, the functions after whose calls that is asked */

    LLVMValueRef in_flight; /* the variable that holds the exception, or null */
    Map type_ids;
    Map list_index; /* by the hash of the clauses */
    VEC(ClauseList) lists;
} Exceptions;

/* throwers.c */
void throwers_find(Exceptions *exceptions);
/* Adds a function that throws, and the library's that only pass such exceptions on. */
void origins_add(Exceptions *exceptions, LLVMValueRef function);
bool function_is_origin(const Exceptions *exceptions, LLVMValueRef function);
bool function_throws(const Exceptions *exceptions, LLVMValueRef function);
bool call_throws(const Exceptions *exceptions, LLVMValueRef instruction);
/* Whether an exception that leaves this function is uncaught. */
bool function_is_outermost(LLVMValueRef function);
/* Whether a call's exception is caught by a call of __mtlc_take_exception. */
bool call_is_tried(LLVMValueRef call);
LLVMValueRef pad_of(LLVMValueRef invoke);
bool pad_catches_all(LLVMValueRef pad);

/* clauses.c */
LLVMValueRef state_variable(Exceptions *exceptions, const char *name, LLVMTypeRef type);
LLVMValueRef type_id(Exceptions *exceptions, LLVMValueRef type);
/* Builds the value that tells a landing pad which clause took the exception. */
LLVMValueRef pad_select(Exceptions *exceptions, LLVMValueRef pad, LLVMValueRef exception);
/* The counter of the handlers around a call, or NULL if there are none. */
LLVMValueRef handler_count(Exceptions *exceptions, LLVMValueRef call);
void define_has_handler(Exceptions *exceptions, LLVMValueRef function);

#endif
