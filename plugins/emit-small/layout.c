/* How large each instruction is, and about where it will lie. */
#include "assemble_shim.h"
#include "listing.h"

#include <llvm-c/Core.h>
#include <string.h>

#define MARK "sizes of instructions"
/* Jumps only grow from one pass to the next, and after a few hardly any do. */
#define RELAXATION_PASSES 6

/* Each distinct instruction is assembled once, after a byte that gives its size. A label that
 * starts with .L would have to be defined, so they are given another name. */
static Buffer probe_text(const Names *distinct) {
    Buffer text = {0};
    buffer_printf(&text, ".ascii \"" MARK "\"\n");
    for (size_t i = 0; i < distinct->texts.count; i++) {
        buffer_printf(&text, ".byte .L%zu-.-1\n", i);
        size_t start = text.size;
        buffer_printf(&text, "%s", distinct->texts.items[i]);
        for (char *at = text.data + start; (at = strstr(at, ".L"));)
            *at = '_';
        buffer_printf(&text, "\n.L%zu:\n", i);
    }
    return text;
}

bool listing_measure(Listing *listing) {
    Names distinct = {0};
    for (size_t i = 0; i < listing->lines.count; i++) {
        Line *line = &listing->lines.items[i];
        if (line->kind == LINE_CODE && !line->size && role_of(listing, line) == ROLE_JUMP)
            line->size = FAR_BYTES;
        else if (line->kind == LINE_CODE && !line->size)
            line->offset = names_add(&distinct, line->text);
    }
    Buffer text = probe_text(&distinct);
    LLVMMemoryBufferRef object = shim_assemble(listing->machine, text.data);
    if (object) {
        const unsigned char *at =
            memmem(LLVMGetBufferStart(object), LLVMGetBufferSize(object), MARK, strlen(MARK));
        unsigned *sizes = pool_alloc(&listing->pool, distinct.texts.count + 1, sizeof(unsigned));
        at += strlen(MARK);
        for (size_t i = 0; i < distinct.texts.count; i++, at += 1 + *at)
            sizes[i] = *at;
        for (Line *line = listing->lines.items; line < listing->lines.items + listing->lines.count;
             line++)
            if (line->kind == LINE_CODE && !line->size)
                line->size = sizes[line->offset];
        LLVMDisposeMemoryBuffer(object);
    }
    free(text.data);
    names_destroy(&distinct);
    return object != NULL;
}

static void set_offsets(Listing *listing) {
    size_t in_text = 0, elsewhere = SIZE_MAX / 2;
    for (size_t i = 0; i < listing->routines.count; i++) {
        const Routine *routine = &listing->routines.items[i];
        size_t *offset = routine->in_text ? &in_text : &elsewhere;
        elsewhere += 2 * NEAR_REACH;
        FOR_EACH_LINE (line, listing, routine) {
            line->offset = *offset;
            *offset += line->kind == LINE_CODE ? line->size : 0;
        }
    }
}

typedef struct {
    Line *line;
    const Line *target; /* NULL if it is outside the routines */
} Jump;

void listing_lay_out(Listing *listing) {
    Names labels = {0};
    VEC(const Line *) places = {0};
    for (Line *line = listing->lines.items; line < listing->lines.items + listing->lines.count;
         line++) {
        const char *name = line->is_target ? line_label(listing, line) : NULL;
        if (line->kind == LINE_LABEL)
            name = pool_printf(&listing->pool, "%.*s", (int)strlen(line->text) - 1, line->text);
        if (name && names_add(&labels, name) == places.count)
            VEC_PUSH(places, line);
    }
    VEC(Jump) jumps = {0};
    for (Line *line = listing->lines.items; line < listing->lines.items + listing->lines.count;
         line++) {
        if (line->kind != LINE_CODE || *line->text != 'j' || role_of(listing, line) != ROLE_JUMP)
            continue;
        const char *name = operands_of(line->text);
        size_t label = names_find(&labels, name, strlen(name));
        VEC_PUSH(jumps, (Jump){line, label < places.count ? places.items[label] : NULL});
        line->size = NEAR_BYTES;
    }
    for (int pass = 0; pass < RELAXATION_PASSES; pass++) {
        set_offsets(listing);
        for (Jump *jump = jumps.items; jump < jumps.items + jumps.count; jump++) {
            size_t from = jump->line->offset + NEAR_BYTES;
            if (!jump->target || jump->target->offset > from + INT8_MAX ||
                jump->target->offset + INT8_MAX + 1 < from)
                jump->line->size = FAR_BYTES + !mnemonic_is(jump->line->text, "jmp");
        }
    }
    set_offsets(listing);
    free(jumps.items);
    free(places.items);
    names_destroy(&labels);
}
