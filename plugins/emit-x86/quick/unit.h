/* One module on its way to an object. */
#ifndef MTLC_QUICK_UNIT_H
#define MTLC_QUICK_UNIT_H

#include "ir.h"
#include "lower/lower.h"
#include "object/object.h"
#include "read_shim.h"

#include <llvm-c/Target.h>

typedef enum { TEXT, RODATA, RELRO, DATA, BSS, TDATA, TBSS, SECTION_KINDS } SectionKind;

/* A function with a body, and what became of it. */
typedef struct {
    LLVMValueRef function;
    Refusal refusal;      /* has a reason if the function goes to LLVM */
    const Output *output; /* where its code is, if it does not */
    Assembled assembled;
    uint32_t size; /* in machine instructions; 0 if it could not be lowered */
    bool has_loops;
} Job;

typedef struct {
    const MtlcHost *host;
    LLVMModuleRef ir;
    LLVMTargetDataRef layout;
    Pool pool;
    const char *refusal; /* why the whole module goes to LLVM */
    DebugLevel debug;
    bool mixed, is_part, for_program, function_sections, data_sections, zeros_in_bss;

    Object object;
    uint32_t standard_sections[SECTION_KINDS], frames; /* 0 until they are needed */
    Values globals;
    VEC(Job) jobs;
    Map symbols;       /* from globals, as lowering wants it */
    Map groups;        /* from the globals that they are named after */
    Map retained;      /* the globals in llvm.used */
    Map block_offsets; /* within their functions, of blocks whose addresses are taken */
    Map pointers;      /* from symbols to offsets in .data.rel.ro, for the unwind tables */
    Map frame_headers; /* from personalities to offsets in .eh_frame */
    Names other_symbols, other_groups; /* those that the IR does not have */
} Unit;

/* survey.c: sets the refusal if the module as a whole has something that is not understood. */
void unit_survey(Unit *unit);
/* NULL if the global's metadata asks for nothing. */
const char *metadata_refusal(Unit *unit, LLVMValueRef global);

/* mixed.c, in the order of asking: before any work, after a function's registers are allocated, and
 * after all functions. Where a module fails either of its tests, LLVM compiles all of it. */
bool mixed_suits_module(const MtlcHost *host, LLVMModuleRef ir);
bool mixed_prefers_llvm(LLVMValueRef source, const Function *function);
bool mixed_is_worthwhile(const Unit *unit);

/* symbols.c */
void unit_add_symbols(Unit *unit);
bool is_defined_here(LLVMValueRef global);
/* 0 for an intrinsic or another global of LLVM's own. */
uint32_t unit_symbol(const Unit *unit, LLVMValueRef global);
uint32_t unit_named_symbol(Unit *unit, const char *name);
uint32_t unit_named_group(Unit *unit, const char *name);

uint32_t unit_standard_section(Unit *unit, SectionKind kind);
/* Adds a global's bytes to the section where it belongs, and defines its symbol. */
const Symbol *unit_place(Unit *unit, LLVMValueRef global, SectionKind kind, const void *bytes,
                         uint64_t size, uint64_t alignment);

/* functions.c */
void unit_place_function(Unit *unit, const Job *job);

/* lines.c: once the functions have their places. */
void unit_write_lines(Unit *unit);

/* data.c: these may set the refusal. Aliases come last, once all else has its place. */
void unit_place_variables(Unit *unit);
void unit_place_aliases(Unit *unit);

/* fallback.c: false after an error. */
bool unit_import_refused(Unit *unit);
bool unit_emit_through_llvm(const Unit *unit);

#endif
