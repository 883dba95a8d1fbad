/* Decides, for each symbol of libgnat that a verifier needs, where its definition comes from. */
#include "runtime.h"

#include "plain.h"

#include <string.h>
#include <unistd.h>

PLAIN_EMBED(models_bitcode, MODELS_BITCODE)

/* Units that rest on the operating system, by the start of their symbols. */
static const struct {
    const char *prefixes, *what;
} refusals[] = {
    /* This only formats, and then calls what is modelled. */
    {"ada__text_io__enumeration_aux__put", NULL},
    {"system__task ada__task ada__dynamic_prio ada__synchronous system__interrupt ada__interrupts "
     "system__os_interface",
     "tasks and protected objects"},
    {"ada__calendar ada__real_time system__os_primitives", "clocks and delays"},
    {"ada__text_io__ ada__wide_text_io ada__wide_wide_text_io ada__streams__stream_io "
     "system__file_io "
     "system__direct_io system__sequential_io ada__directories system__os_lib gnat__sockets",
     "files, and input"},
    {"ada__tags__internal_tag ada__tags__descendant_tag", "looking a tag up by its name"},
    {"ada__command_line ada__environment_variables", "the command line and the environment"},
    {"ada__exceptions__ system__soft_links__ system__secondary_stack__ system__exception_table__ "
     "system__standard_library__ system__traceback system__memory__",
     "this part of GNAT's run time"},
};

static bool is_modelled(const Runtime *runtime, const char *name) {
    LLVMValueRef global = ir_find_global(runtime->models, name, strlen(name));
    return global && !LLVMIsDeclaration(global) && !ir_is_local(global);
}

static const char *refusal_of(const char *name) {
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        if (starts_with_any(name, refusals[i].prefixes))
            return refusals[i].what;
    return NULL;
}

static bool replaces(const Library *library, const char *name) {
    return is_modelled((const Runtime *)library, name) || refusal_of(name);
}

/* The spec of the unit of libgnat that a declaration belongs to, or NULL. A generic's instance is
 * located in the generic, so the symbol is the better guide. */
static const char *spec_of(Runtime *runtime, const Node *declaration) {
    Build *build = runtime->build;
    const char *name = node_symbol(declaration), *spec = NULL;
    name += text_starts_with(name, "_ada_") ? strlen("_ada_") : 0;
    size_t longest = 0;
    for (size_t i = 0; i < build->jobs.count; i++) {
        const Job *job = build->jobs.items[i];
        for (size_t j = 0; j < job->read.count; j++) {
            const char *unit = job->read_units.items[j], *rest = name;
            for (; *unit != '%' &&
                   (*unit == '.' ? text_starts_with(rest, "__") : *unit && *unit == *rest);
                 unit++)
                rest += *unit == '.' ? 2 : 1;
            if (text_equals(unit, "%s") && (*rest == '_' || !*rest) &&
                (size_t)(rest - name) > longest) {
                longest = (size_t)(rest - name);
                spec = job->read.items[j];
            }
        }
    }
    if (!spec && text_equals(name, "__gnat_mulv128"))
        spec = "s-arit128.ads";
    if (!spec && declaration->file && text_starts_with(declaration->file, GNAT_SOURCES))
        spec = path_base(declaration->file);
    return spec && access(pool_printf(&build->pool, GNAT_SOURCES "/%s", spec), F_OK) == 0 ? spec
                                                                                          : NULL;
}

static const char *provide(Library *library, const Node *declaration) {
    Runtime *runtime = (Runtime *)library;
    Build *build = runtime->build;
    const char *name = node_symbol(declaration);
    const char *renamed = pool_printf(&build->pool, "__gnat_model_%s", name);
    if (declaration->file && text_starts_with(declaration->file, GNAT_SOURCES) &&
        is_modelled(runtime, renamed))
        name = declaration->operands[0]->name = renamed;
    const char *spec = is_modelled(runtime, name) ? NULL : spec_of(runtime, declaration);
    bool is_gnats =
        starts_with_any(name, "__gnat_ __gl_ _ada_") || (strstr(name, "__") && *name != '_');
    if (!spec || !is_gnats)
        return NULL;
    if (refusal_of(name))
        return refusal_of(name);
    const Job *job =
        build_add(build, pool_printf(&build->pool, GNAT_SOURCES "/%s", spec), ROLE_RUNTIME);
    return job->unit.nodes ? "this part of GNAT's run time" : NULL;
}

bool runtime_open(Build *build, Runtime *runtime, LowerOptions *options) {
    *runtime = (Runtime){{replaces, provide},
                         build,
                         ir_load(build->host, models_bitcode(), "the models of libgnat")};
    options->library = &runtime->library;
    options->main = &(build->main ? build->main : build->jobs.items[0])->unit;
    return runtime->models != NULL;
}

void runtime_close(Runtime *runtime) {
    if (runtime->models)
        ir_destroy(runtime->models);
}

bool runtime_is_incomplete(const Runtime *runtime) {
    return runtime->build->finished < runtime->build->jobs.count;
}

bool runtime_link(const Runtime *runtime, LLVMModuleRef ir) {
    return plain_link_models(runtime->build->host, ir, models_bitcode());
}
