/* The parts of stmt-map, in the order in which they act.
 *
 *     sources      the text that a location points into
 *     statements   where each statement of that text starts and ends
 *     induction    which instructions only step a loop on
 *     map          each statement's instructions
 *     show         text, JSON or HTML */
#ifndef MTLC_STMT_MAP_H
#define MTLC_STMT_MAP_H

#include "ir.h"

/* Offsets into a text. */
typedef struct {
    size_t start, end;
} Span;
typedef VEC(Span) Spans;

/* From this line of the text on, a `#line` has the lines go by another name and number. */
typedef struct {
    size_t first_line; /* counted from 0 */
    Span name;         /* empty to keep the last one */
    size_t number;
} LineMark;
typedef VEC(LineMark) LineMarks;

/* Cuts C or a language like it into statements, in order. The head of an `if`, `while` or `switch`
 * is one, and so is each third of the head of a `for`. */
void statements_find(const char *text, size_t size, Spans *statements, LineMarks *marks);

typedef struct Source Source;
typedef struct {
    const MtlcHost *host;
    const char *input; /* the module's name */
    VEC(Source *) sources;
    VEC(struct Region) regions;
    VEC(struct File) files;
    Map by_metadata;
    Pool pool;
} Sources;

/* A statement. Without its source, it is all of one line, and has no text. */
typedef struct {
    const void *identity;
    const char *file;
    unsigned line, column;
    const char *text;
    size_t size;
} Place;

/* The caller has set `host` and `input`, and the rest to zero. */
void sources_start(Sources *sources, LLVMModuleRef module);
/* Whether a DIFile is a header of the system's. */
bool sources_is_system(Sources *sources, LLVMMetadataRef file);
Place sources_find(Sources *sources, LLVMMetadataRef file, unsigned line, unsigned column);
void sources_destroy(Sources *sources);

typedef enum {
    /* It has a step's form and runs each time round, but nothing else in the loop reads its
     * variable. It counts as a step beside a real one, as in `i++, j++`. */
    ROLE_LIKE_STEP,
    ROLE_STEP,     /* part of an induction step */
    ROLE_VARIABLE, /* the stack slot of an induction variable */
} Role;

/* Gives a Role to some of a function's instructions. */
void induction_find(LLVMValueRef function, Map *roles);

typedef struct {
    Place place;
    VEC(size_t) instructions; /* counted through the function */
} Statement;

/* An instruction as LLVM prints it, less its metadata. */
typedef struct {
    MtlcBytes text;
    MtlcBytes label; /* if it starts a block that has one */
} Line;

typedef struct {
    char *name;
    size_t first_line, line_count; /* in the map's `lines` */
    VEC(Statement) statements;
} MappedFunction;

/* The functions that have any statement with arithmetic. */
typedef struct {
    VEC(MappedFunction) functions;
    Values values; /* of the same functions */
    bool has_locations, has_code;
    Sources sources;
    char *printed;
    VEC(Line) lines; /* for each of their instructions; they point into `printed` */
} StatementMap;

/* False after an error. Destroy the map either way. */
bool map_build(StatementMap *map, const MtlcHost *host, MtlcModule *module);
void map_destroy(StatementMap *map);

void show_as_text(Buffer *out, const StatementMap *map, const char *title);
void show_as_json(Buffer *out, const StatementMap *map, const char *title);
void show_as_html(Buffer *out, const StatementMap *map, const char *title);

#endif
