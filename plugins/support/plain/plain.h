/* Plain IR: the subset of LLVM IR that the emitters for verifiers start from, and the stages that
 * give it. It is valid IR for the module's own target, and it still runs.
 *
 *     merge -> model-library -> lower-startup -> lower-exceptions -> lower-operations
 *
 * Gone: invoke, landingpad, resume, personalities, indirectbr, blockaddress, callbr, inline
 * assembly, frem, aliases, ifuncs, available_externally bodies, every `llvm.*` global (so no
 * constructors or destructors), and whatever is private and unused.
 *
 * Integers. Every value is i1, i8, i16, i32, i64 or i128. Another width up to 128 may stand in the
 * type of an alloca, a global or a getelementptr, where it takes the room of the next width up.
 *
 * Vectors are only carried, as an array value is: by load, store, phi, select with an i1 condition,
 * arguments, results, extractvalue and insertvalue, and by extractelement and insertelement with a
 * constant index. A struct that holds an array of the elements will do for one. No element is i1.
 *
 * Intrinsics. Only llvm.memcpy, memmove, memset, va_start, va_copy, va_end, stacksave and
 * stackrestore are left. Debug records stay. Atomic instructions are left only in a program that
 * starts threads, shares memory or handles signals. On x86-64, a variadic function that is only
 * called directly takes a pointer to its extra arguments instead.
 *
 * Still there: phi, select, switch, freeze, fneg, every fcmp, unreachable, undef and poison,
 * bitcast between scalars, struct and array values, allocas of any size in any block, byval and
 * sret, va_arg, constant expressions, thread-local variables, and mangled names.
 *
 * Exceptions, virtual calls and static initialisation have become ordinary variables, functions and
 * calls, so an emitter need not know of them. A virtual call is a call of a defined function
 * `__VERIFIER_virtual_call_<sig>(object, slot, ...)`. What an emitter must know is in PlainCall. */
#ifndef MTLC_SUPPORT_PLAIN_H
#define MTLC_SUPPORT_PLAIN_H

#include "flags.h"
#include "ir.h"

/* ---- For an emitter's descriptor ------------------------------------------------------------ */

/* A row of the emitter's options, which plain_plan reads. */
#define PLAIN_OPTION_EXTERNALIZE_STD                                                               \
    {.name = "externalize_std",                                                                    \
     .type = MTLC_OPTION_BOOL,                                                                     \
     .fallback = "true",                                                                           \
     .help = "Turn calls of std:: functions into unknown values and havoc, rather than keep the "  \
             "library's code"}

/* "true" or "false". Settled whenever the run makes plain IR. */
#define SETTING_EXTERNALIZE_STD "externalize-std"
/* Settled by an emitter that has va_arg. Variadic functions then stay, if they fetch only scalars.
 */
#define SETTING_KEEP_VARIADIC "keep-variadic"

/* In an emitter's `plan`, before it requires any stage of its own: requires the stages above, and
 * asks the front ends for source-like IR (SETTING_SOURCE_LIKE). False after an error. */
bool plain_plan(const MtlcHost *host);

/* ---- Calls that speak to the verifier ------------------------------------------------------- */

/* These functions have no body. A `condition` is an integer of any width, and holds unless it is 0.
 * The texts are constant strings, for plain_text. Their globals have no other use, so an emitter
 * that prints them in place can leave the globals out. Any front end may emit these calls. */
typedef enum {
    PLAIN_ORDINARY,
    /* void __mtlc_assert(condition, class, description): a named property. A run in which it fails
     * aborts. C's assert and __CPROVER_assert arrive as this, with the class "assertion". */
    PLAIN_ASSERT,
    /* void __mtlc_check(condition, class, description): a named property for the verifier alone. A
     * run goes on, as when a failed Ada check raises an exception. */
    PLAIN_CHECK,
    /* void __VERIFIER_assume(condition) */
    PLAIN_ASSUME,
    /* T __VERIFIER_nondet_<type>(): any value of the call's type. */
    PLAIN_UNKNOWN,
    /* void __VERIFIER_nondet_memory(pointer, size): havoc; the bytes get any values. */
    PLAIN_HAVOC,
    /* void __VERIFIER_error() or reach_error(), if it has no body: must not be reached. */
    PLAIN_ERROR,
    /* void __mtlc_approximation(direction, description): does nothing, and marks what follows. The
     * direction is "conservative" or "unsound". An emitter writes a comment in its place. */
    PLAIN_APPROXIMATION,
} PlainCall;

/* What a function is. Anything else, such as a pointer that is called, is PLAIN_ORDINARY. */
PlainCall plain_function_kind(LLVMValueRef callee);
/* The same, by the link name of a function that has no body. */
PlainCall plain_name_kind(const char *name);
/* The text of a constant string, which lasts as long as its global. NULL if it is none. */
const char *plain_text(LLVMValueRef pointer);

/* ---- For a language's run-time models ------------------------------------------------------- */

/* Links those definitions of `bitcode` that the module declares, and what they need in turn, as
 * private ones. The module's own definitions win. Build the bitcode with mtlc_models() of this
 * folder's CMakeLists.txt, from C that includes model.h, which also says how a language plugs its
 * exceptions in. Call it before model-library runs. False after an error. */
bool plain_link_models(const MtlcHost *host, LLVMModuleRef ir, MtlcBytes bitcode);

/* Defines `MtlcBytes name(void)`, which gives the file at `path`. mtlc_models() defines the path as
 * MODELS_BITCODE. */
#define PLAIN_EMBED(name, path)                                                                    \
    __asm__(".pushsection .rodata\n.balign 16\n" #name "_start: .incbin \"" path "\"\n" #name      \
            "_end: .byte 0\n.popsection");                                                         \
    __attribute__((visibility("hidden"))) extern const char name##_start[], name##_end[];          \
    static MtlcBytes name(void) {                                                                  \
        return (MtlcBytes){name##_start, (uintptr_t)name##_end - (uintptr_t)name##_start};         \
    }

#endif
