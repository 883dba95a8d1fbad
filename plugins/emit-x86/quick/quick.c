/* The order of the quick back end's steps. The module is only read.
 *
 * Functions are compiled on several threads, each into its thread's own output, and are then placed
 * in the module's order. So the bytes never depend on which thread took which. */
#include "quick.h"

#include "emit.h"
#include "flags.h"
#include "unit.h"

#include <stdatomic.h>
#include <string.h>

#define DATA_LAYOUT                                                                                \
    "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
#define MAX_WORKERS 64
#define JOBS_PER_WORKER 48 /* fewer do not pay for starting a thread */
#define JOBS_AT_ONCE 8

typedef struct {
    LLVMBasicBlockRef block;
    uint32_t offset;
} BlockOffset;

typedef struct {
    Lowering *lowering; /* NULL if the others left it nothing to do */
    Output output;
    VEC(BlockOffset) blocks;
} Worker;

typedef struct {
    Unit *unit;
    atomic_size_t next;
    Worker *workers;
    size_t count;
} Crew;

static void compile(Worker *worker, Allocator *allocator, Assembler *assembler, Job *job,
                    bool mixed) {
    Function *function = function_lower(worker->lowering, job->function, &job->refusal);
    if (!function)
        return;
    liveness_compute(allocator, function);
    registers_allocate(allocator, function);
    job->size = (uint32_t)function->code.count;
    job->has_loops = function->has_loops;
    if (mixed && mixed_prefers_llvm(job->function, function)) {
        job->refusal.reason = "the speed of its code";
        return;
    }
    job->assembled = function_assemble(assembler, function, &worker->output);
    job->output = &worker->output;
    size_t count = 0;
    const TakenBlock *taken = lowering_taken_blocks(worker->lowering, &count);
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(worker->blocks,
                 (BlockOffset){taken[i].block, assembler_label_offset(assembler, taken[i].label)});
}

static void work(void *context, size_t index) {
    Crew *crew = context;
    Worker *worker = &crew->workers[index];
    size_t count = crew->unit->jobs.count;
    if (crew->next >= count)
        return;
    worker->lowering = lowering_create(&crew->unit->symbols, crew->unit->debug == DEBUG_LINES);
    Allocator allocator = {0};
    Assembler *assembler = assembler_create();
    for (size_t first = 0; (first = atomic_fetch_add(&crew->next, JOBS_AT_ONCE)) < count;)
        for (size_t i = first; i < first + JOBS_AT_ONCE && i < count; i++)
            if (!crew->unit->jobs.items[i].refusal.reason)
                compile(worker, &allocator, assembler, &crew->unit->jobs.items[i],
                        crew->unit->mixed);
    assembler_destroy(assembler);
    allocator_destroy(&allocator);
}

static void compile_functions(Crew *crew) {
    Unit *unit = crew->unit;
    size_t wanted = 1 + unit->jobs.count / JOBS_PER_WORKER;
    crew->count = wanted < MAX_WORKERS ? wanted : MAX_WORKERS;
    crew->workers = mem_alloc(crew->count, sizeof(Worker));
    unit->host->parallel(unit->host, crew->count, work, crew);
}

static void place_functions(const Crew *crew) {
    Unit *unit = crew->unit;
    for (const Worker *worker = crew->workers; worker < crew->workers + crew->count; worker++)
        for (size_t i = 0; i < worker->blocks.count; i++)
            map_put(&unit->block_offsets, worker->blocks.items[i].block,
                    worker->blocks.items[i].offset);
    /* Room that is never touched costs nothing, and growing would copy. */
    Section *text = &unit->object.sections.items[unit_standard_section(unit, TEXT)];
    size_t bytes = 0, fixups = 0;
    for (const Worker *worker = crew->workers; worker < crew->workers + crew->count; worker++) {
        bytes += worker->output.bytes.count;
        fixups += worker->output.fixups.count;
    }
    text->bytes.data = mem_reserve(text->bytes.data, &text->bytes.capacity, bytes, 1);
    RESERVE(text->relocations, fixups);
    for (size_t i = 0; i < unit->jobs.count; i++)
        if (unit->jobs.items[i].output)
            unit_place_function(unit, &unit->jobs.items[i]);
    if (unit->debug == DEBUG_LINES)
        unit_write_lines(unit);
}

static void crew_destroy(Crew *crew) {
    for (Worker *worker = crew->workers; crew->count--; worker++) {
        if (worker->lowering)
            lowering_destroy(worker->lowering);
        free(worker->output.bytes.items);
        free(worker->output.fixups.items);
        free(worker->output.numbers.items);
        free(worker->output.places.items);
        free(worker->blocks.items);
    }
    free(crew->workers);
}

static void unit_create(Unit *unit, const MtlcHost *host, LLVMModuleRef ir) {
    bool position_independent = shim_is_pic(ir) || flags_position_independent(host);
    *unit = (Unit){
        .host = host,
        .ir = ir,
        .layout = LLVMGetModuleDataLayout(ir),
        .for_program = !position_independent || shim_is_pie(ir),
        .function_sections =
            flags_switch(host, "-ffunction-sections", "-fno-function-sections", false),
        .data_sections = flags_switch(host, "-fdata-sections", "-fno-data-sections", false),
        .zeros_in_bss =
            flags_switch(host, "-fzero-initialized-in-bss", "-fno-zero-initialized-in-bss", true),
        .debug = shim_debug_level(ir),
        .globals = ir_globals(ir),
    };
    Object *object = &unit->object;
    object_create(object);
    size_t length = 0;
    const char *file = LLVMGetSourceFileName(ir, &length);
    file = path_base(pool_printf(&unit->pool, "%.*s", (int)length, file));
    object_add_symbol(object, (Symbol){.name = object_add_string(object, "", file, strlen(file)),
                                       .section = SECTION_ABSOLUTE,
                                       .type = STT_FILE});
    unit_standard_section(unit, TEXT);
    object_shared_section(object, ".note.GNU-stack", SHT_PROGBITS, 0);
    FOR_EACH_FUNCTION (function, ir)
        if (is_defined_here(function))
            VEC_PUSH(unit->jobs, (Job){.function = function,
                                       .refusal.reason = metadata_refusal(unit, function)});
}

static void unit_destroy(Unit *unit) {
    void *arrays[] = {
        (void *)unit->globals.items,
        unit->jobs.items,
        unit->symbols.slots,
        unit->groups.slots,
        unit->retained.slots,
        unit->block_offsets.slots,
        unit->pointers.slots,
        unit->frame_headers.slots,
        unit->other_symbols.by_hash.slots,
        unit->other_groups.by_hash.slots,
    };
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
    object_destroy(&unit->object);
    pool_destroy(&unit->pool);
}

/* Tells of what goes to LLVM, as the option `fallback` asks. False if that is an error. */
static bool report_fallbacks(const Unit *unit) {
    const MtlcHost *host = unit->host;
    const char *policy = host->option_string(host, "fallback");
    bool forbidden = text_equals(policy, "error"), tells = !text_equals(policy, "count");
    void (*tell)(const MtlcHost *, const char *, ...) = forbidden ? host->error : host->warning;
    size_t count = unit->refusal ? unit->jobs.count : 0;
    if (unit->refusal && (tells || unit->debug == DEBUG_MORE))
        tell(host, "the whole module needs LLVM's back end, because of %s", unit->refusal);
    for (size_t i = 0; i < unit->jobs.count && !unit->refusal; i++) {
        const Job *job = &unit->jobs.items[i];
        count += job->refusal.reason != NULL;
        if (!job->refusal.reason || !tells)
            continue;
        char *text =
            job->refusal.instruction ? LLVMPrintValueToString(job->refusal.instruction) : NULL;
        tell(host, "'%s' needs LLVM's back end, because of %s%s%.200s", ir_name(job->function),
             job->refusal.reason, text ? ": " : "", text ? text + strspn(text, " ") : "");
        LLVMDisposeMessage(text);
    }
    host->count(host, "functions", (int64_t)unit->jobs.count);
    host->count(host, "fallbacks", (int64_t)count);
    return !forbidden || (!count && !unit->refusal);
}

/* Fills in the object, or sets the refusal. False after an error. */
static bool unit_compile(Unit *unit, Crew *crew) {
    unit_add_symbols(unit);
    if (!unit->refusal)
        unit_survey(unit);
    if (!unit->refusal)
        compile_functions(crew);
    if (!unit->refusal && unit->mixed && !mixed_is_worthwhile(unit))
        unit->refusal = "the speed of its code";
    if (unit->refusal)
        return true;
    place_functions(crew);
    unit_place_variables(unit);
    if (!unit->refusal && !unit_import_refused(unit))
        return false;
    unit_place_aliases(unit);
    return true;
}

static bool unit_emit(Unit *unit, MtlcModule *module) {
    if (unit->refusal)
        return unit->mixed ? emit_run(unit->host, module) == MTLC_OK : unit_emit_through_llvm(unit);
    Buffer file = object_write(&unit->object);
    unit->host->emit_saved(unit->host, NULL, (MtlcBytes){file.data, file.size});
    free(file.data);
    return true;
}

MtlcStatus quick_run(const MtlcHost *host, MtlcModule *module, bool mixed) {
    LLVMModuleRef ir = host->module_data(module);
    if (mixed && !mixed_suits_module(host, ir))
        return emit_run(host, module);
    /* Adopting a module makes a target machine, which takes longer than compiling a small one. */
    bool is_ours = text_equals(LLVMGetTarget(ir), host->setting(host, MTLC_SETTING_TARGET)) &&
                   text_equals(LLVMGetDataLayoutStr(ir), DATA_LAYOUT);
    if ((!is_ours && !target_adopt(host, ir)) || !emit_lower_leftovers(host, ir))
        return MTLC_FAILED;
    Unit unit;
    unit_create(&unit, host, ir);
    unit.mixed = mixed;
    unit.is_part = host->module_property(module, PROPERTY_PART) != NULL;
    if (!text_equals(LLVMGetDataLayoutStr(ir), DATA_LAYOUT))
        unit.refusal = "its data layout";
    Crew crew = {.unit = &unit};
    bool ok = unit_compile(&unit, &crew) && report_fallbacks(&unit) && unit_emit(&unit, module);
    crew_destroy(&crew);
    unit_destroy(&unit);
    return ok ? MTLC_OK : MTLC_FAILED;
}
