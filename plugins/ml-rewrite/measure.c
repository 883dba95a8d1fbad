/* Each copy gets a section of its own, so that the object file says what belongs to which. */
#include "measure.h"

#include "shim.h"
#include "target.h"

#include <llvm-c/DebugInfo.h>
#include <llvm-c/Object.h>
#include <llvm-c/Target.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define SECTION_PREFIX ".text.mtlc.copy."
/* An instruction is taken to run this much more often for each loop around it. */
#define LOOP_WEIGHT 8
#define MAX_LOOP_DEPTH 4

/* The module's target, or the machine's own if it names none. free() it. */
static char *measured_target(LLVMModuleRef module) {
    return text_copy(*LLVMGetTarget(module) ? LLVMGetTarget(module) : LLVM_HOST_TRIPLE);
}

bool can_measure(LLVMModuleRef module) {
    char *triple = measured_target(module);
    bool can =
        target_has_architecture(triple, "x86_64") || target_has_architecture(triple, "aarch64");
    free(triple);
    return can;
}

/* Such as the code model, and whether code is position-independent. */
static void copy_flags(LLVMModuleRef from, LLVMModuleRef to) {
    size_t count = 0, length = 0;
    LLVMModuleFlagEntry *flags = LLVMCopyModuleFlagsMetadata(from, &count);
    for (unsigned i = 0; i < count; i++) {
        const char *key = LLVMModuleFlagEntriesGetKey(flags, i, &length);
        LLVMMetadataRef value = LLVMModuleFlagEntriesGetMetadata(flags, i);
        if (LLVMGetMetadataKind(value) != LLVMMDTupleMetadataKind)
            LLVMAddModuleFlag(to, LLVMModuleFlagBehaviorWarning, key, length, value);
    }
    LLVMDisposeModuleFlagsMetadata(flags);
}

static void start_module(Batch *batch) {
    char *triple = measured_target(batch->original);
    batch->copies = LLVMModuleCreateWithNameInContext("", LLVMGetModuleContext(batch->original));
    LLVMSetTarget(batch->copies, triple);
    copy_flags(batch->original, batch->copies);
    batch->machine = target_machine_acquire(batch->host, batch->copies, LLVMCodeGenLevelDefault);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(batch->machine);
    LLVMSetModuleDataLayout(batch->copies, layout);
    LLVMDisposeTargetData(layout);
    free(triple);
}

/* Whether so little code lies between the two that a jump might take two bytes rather than five. */
static bool is_close(LLVMValueRef function, LLVMValueRef callee) {
    enum { SHORT_REACH = 64 }; /* instructions */
    size_t ahead = 0, behind = 0;
    for (LLVMValueRef at = function; ahead < SHORT_REACH && (at = LLVMGetNextFunction(at));) {
        if (at == callee)
            return !LLVMIsDeclaration(callee);
        ahead += function_length(at);
    }
    for (LLVMValueRef at = function; behind < SHORT_REACH && (at = LLVMGetPreviousFunction(at));) {
        behind += function_length(at);
        if (at == callee)
            return !LLVMIsDeclaration(callee) && behind < SHORT_REACH;
    }
    return false;
}

/* A copy has no neighbours, so it does not show the loss of a short jump to one. */
static int64_t unseen_loss(LLVMValueRef function, const Proposal *proposal) {
    enum { LONG_JUMP_EXTRA = 3 };
    int64_t loss = 0;
    bool changes_calls = proposal->kind == KIND_TAIL || proposal->kind == KIND_CALLEE;
    for (size_t i = 0; changes_calls && i < proposal->spots.count; i++) {
        LLVMValueRef call = proposal->spots.items[i].user;
        if (opcode_of(call) == LLVMCall && LLVMIsATerminatorInst(LLVMGetNextInstruction(call)) &&
            is_close(function, LLVMGetCalledValue(call)))
            loss += LONG_JUMP_EXTRA;
    }
    return loss;
}

size_t batch_add(Batch *batch, LLVMValueRef function, const Proposal *const *proposals,
                 size_t count) {
    if (!batch->copies)
        start_module(batch);
    char name[sizeof(SECTION_PREFIX) + 20];
    snprintf(name, sizeof(name), SECTION_PREFIX "%zu", batch->costs.count);
    Edit edit = {0};
    LLVMValueRef copy = shim_copy_function(function, batch->copies, name + strlen(".text."),
                                           count ? edit_note_copy : NULL, &edit);
    LLVMSetSection(copy, name);
    edit_apply(&edit, proposals, count);
    Cost cost = {0};
    for (size_t i = 0; i < count; i++)
        cost.doubt += unseen_loss(function, proposals[i]);
    VEC_PUSH(batch->costs, cost);
    return batch->costs.count - 1;
}

/* ---- Cycles --------------------------------------------------------------------------------- */

typedef struct {
    double cycles;
    uint64_t loop_end; /* where the last jump back to here stands, plus one */
} Byte;

static void note_instruction(void *bytes, uint64_t offset, int64_t jump, double cycles) {
    ((Byte *)bytes)[offset].cycles = cycles;
    if (jump < 0 && (uint64_t)-jump <= offset)
        ((Byte *)bytes)[offset - (uint64_t)-jump].loop_end = offset + 1;
}

static void register_disassemblers(void) {
    LLVMInitializeAllDisassemblers();
}

/* The latencies in LLVM's model of the processor, with loops weighing more. */
static bool count_cycles(LLVMTargetMachineRef machine, const char *code, size_t size,
                         double *cycles) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_disassemblers);
    Byte *bytes = mem_alloc(size + 1, sizeof(Byte));
    unsigned *ending = mem_alloc(size + 1, sizeof(unsigned)), depth = 0;
    bool ok = shim_each_machine_instruction(machine, code, size, note_instruction, bytes);
    for (size_t i = 0; i < size; i++) {
        depth += (bytes[i].loop_end != 0) - ending[i];
        ending[bytes[i].loop_end] += bytes[i].loop_end != 0;
        double weight = 1;
        for (unsigned level = 0; level < depth && level < MAX_LOOP_DEPTH; level++)
            weight *= LOOP_WEIGHT;
        *cycles += weight * bytes[i].cycles;
    }
    free(ending);
    free(bytes);
    return ok;
}

/* ---- The object file ------------------------------------------------------------------------ */

static Cost *cost_of_section(const Batch *batch, const char *name) {
    if (!name || !text_starts_with(name, SECTION_PREFIX))
        return NULL;
    size_t number = strtoul(name + strlen(SECTION_PREFIX), NULL, 10);
    return number < batch->costs.count ? &batch->costs.items[number] : NULL;
}

/* A frame's record is its length, where its common part is, and then its function's address. */
static void read_frames(const Batch *batch, LLVMSectionIteratorRef relocations, MtlcBytes frames) {
    enum { ADDRESS_AT = 8 };
    LLVMRelocationIteratorRef relocation = LLVMGetRelocations(relocations);
    for (; !LLVMIsRelocationIteratorAtEnd(relocations, relocation);
         LLVMMoveToNextRelocation(relocation)) {
        LLVMSymbolIteratorRef symbol = LLVMGetRelocationSymbol(relocation);
        Cost *cost = cost_of_section(batch, LLVMGetSymbolName(symbol));
        uint64_t offset = LLVMGetRelocationOffset(relocation);
        uint32_t length = 0;
        if (cost && offset >= ADDRESS_AT && offset <= frames.size) {
            memcpy(&length, frames.data + offset - ADDRESS_AT, sizeof(length));
            cost->unwind = length;
        }
        LLVMDisposeSymbolIterator(symbol);
    }
    LLVMDisposeRelocationIterator(relocation);
}

static void read_object(const Batch *batch, LLVMBinaryRef object) {
    MtlcBytes frames = {0};
    LLVMSectionIteratorRef section = LLVMObjectFileCopySectionIterator(object);
    for (; !LLVMObjectFileIsSectionIteratorAtEnd(object, section); LLVMMoveToNextSection(section)) {
        const char *name = LLVMGetSectionName(section);
        size_t size = LLVMGetSectionSize(section);
        Cost *cost = cost_of_section(batch, name);
        if (cost) {
            cost->code = (int64_t)size;
            cost->is_known =
                batch->goal == GOAL_SIZE ||
                count_cycles(batch->machine, LLVMGetSectionContents(section), size, &cost->cycles);
        } else if (name && LLVMBinaryGetType(object) == LLVMBinaryTypeELF64L) {
            if (text_equals(name, ".eh_frame"))
                frames = (MtlcBytes){LLVMGetSectionContents(section), size};
            else if (text_equals(name, ".rela.eh_frame"))
                read_frames(batch, section, frames);
        }
    }
    LLVMDisposeSectionIterator(section);
}

static bool keep_every_pass(void *context, const char *name, size_t length) {
    (void)context, (void)name, (void)length;
    return true;
}

/* The emitter will say the same of the functions themselves. */
static void note_failure(LLVMDiagnosticInfoRef info, void *failed) {
    *(bool *)failed |= LLVMGetDiagInfoSeverity(info) == LLVMDSError;
}

void batch_run(Batch *batch) {
    if (!batch->copies)
        return;
    LLVMContextRef context = LLVMGetModuleContext(batch->copies);
    bool failed = false;
    LLVMContextSetDiagnosticHandler(context, note_failure, &failed);
    LLVMMemoryBufferRef code =
        shim_machine_emit(batch->machine, batch->copies, false, 0, keep_every_pass, NULL);
    ir_context_attach(context, batch->host);
    char *why = NULL;
    LLVMBinaryRef object = code && !failed ? LLVMCreateBinary(code, NULL, &why) : NULL;
    if (object)
        read_object(batch, object);
    LLVMDisposeMessage(why);
    LLVMDisposeBinary(object);
    LLVMDisposeMemoryBuffer(code);
    LLVMDisposeModule(batch->copies);
    target_machine_release(batch->machine);
    batch->copies = NULL;
}

double cost_saving(Goal goal, const Cost *before, const Cost *after) {
    if (!before->is_known || !after->is_known)
        return 0;
    if (goal == GOAL_SPEED)
        return after->cycles < before->cycles && after->code <= before->code
                   ? before->cycles - after->cycles
                   : 0;
    bool is_better = after->code + after->doubt < before->code &&
                     after->code + after->unwind <= before->code + before->unwind;
    return is_better ? (double)(before->code - after->code) : 0;
}
