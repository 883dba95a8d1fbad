/* mlir-opt: runs a textual MLIR pass pipeline on a module. */
#include "passes.h"

#include <ctype.h>
#include <string.h>

#define MAX_NESTING 64
#define ANCHOR "builtin.module("

/* The list's items with commas between them. An item may open a bracket that a later one closes.
 * White space is kept only where it means something: among a pass's options. */
static Buffer joined_items(const MtlcHost *host) {
    Buffer text = {0};
    int braces = 0;
    for (const char *const *item = host->option_list(host, "passes"); *item; item++) {
        bool separate = text.size && !strchr("(,", text.data[text.size - 1]);
        bool spaced = false;
        for (const char *at = *item; *at; at++) {
            bool space = isspace((unsigned char)*at);
            if (space && !braces) {
                spaced = text.size && !strchr("(,", text.data[text.size - 1]);
                continue;
            }
            /* Two names with no comma between them must not fuse into a third. */
            if ((separate || spaced) && !strchr("(){,", *at))
                buffer_add(&text, separate ? "," : " ", 1);
            separate = spaced = false;
            braces += (*at == '{') - (*at == '}');
            buffer_add(&text, space ? " " : at, 1);
        }
    }
    return text;
}

/* Where the bracket that opens first closes, and how deep brackets go before that. */
static size_t first_group_end(const char *text, int *deepest) {
    size_t end = 0;
    int depth = 0;
    for (size_t i = 0; text[i]; i++) {
        depth += (text[i] == '(' || text[i] == '{') - (text[i] == ')' || text[i] == '}');
        *deepest = depth > *deepest ? depth : *deepest;
        if (!end && !depth && text[i] == ')')
            end = i;
    }
    return end;
}

/* The passes for the module, less any builtin.module(...) around them all. NULL after an error. */
static const char *module_passes(const MtlcHost *host, Pool *pool) {
    Buffer joined = joined_items(host);
    const char *text = buffer_text(&joined);
    pool_adopt(pool, joined.data);
    int deepest = 0;
    size_t end = first_group_end(text, &deepest);
    if (deepest > MAX_NESTING) {
        host->option_error(host, "passes", "passes are nested more than %d deep", MAX_NESTING);
        return NULL;
    }
    if (text_starts_with(text, ANCHOR) && end + 1 == joined.size)
        return pool_printf(pool, "%.*s", (int)(end - strlen(ANCHOR)), text + strlen(ANCHOR));
    return text;
}

/* MLIR starts with a place in a file that does not exist, and the host gives the true one. */
static const char *without_place(const char *message) {
    const char *rest = strstr(message, ": error: ");
    return rest && text_starts_with(message, "MLIR Textual") ? rest + strlen(": error: ") : message;
}

/* Parts of the names and options of passes that print, or that read or write files. */
#define IMPURE_PARTS "print dump view snapshot debug file librar path transform- binary test-"

static MtlcStatus mlir_opt_plan(const MtlcHost *host) {
    Pool pool = {0};
    Buffer why = {0};
    const char *passes = module_passes(host, &pool);
    bool ok = passes && mlir_passes_check(passes, &why);
    for (const char **part = pool_split(&pool, IMPURE_PARTS, " "); passes && *part; part++)
        if (strstr(passes, *part))
            host->impure(host);
    if (passes && !ok)
        host->option_error(host, "passes", "%s", without_place(buffer_text(&why)));
    free(why.data);
    pool_destroy(&pool);
    return ok ? MTLC_OK : MTLC_FAILED;
}

static MtlcStatus mlir_opt_run(const MtlcHost *host, MtlcModule *module) {
    Pool pool = {0};
    MlirOperation top = mlirModuleGetOperation((MlirModule){host->module_data(module)});
    bool ok =
        mlir_passes_run(top, module_passes(host, &pool), host->option_bool(host, "verify_each"));
    pool_destroy(&pool);
    return ok ? MTLC_OK : MTLC_FAILED;
}

static const MtlcOption options[] = {
    {.name = "passes",
     .type = MTLC_OPTION_LIST,
     .fallback = "canonicalize",
     .help = "An MLIR pass pipeline, as one string or as a list."},
    {.name = "verify_each",
     .type = MTLC_OPTION_BOOL,
     .fallback = "true",
     .help = "Verify the module after every pass."},
    {0},
};

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage), .name = "mlir-opt",    .summary = "Runs any pipeline of MLIR's passes",
    .form_in = "mlir",      .form_out = "mlir",    .options = options,
    .pure = true,           .plan = mlir_opt_plan, .run = mlir_opt_run,
};
