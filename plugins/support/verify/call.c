/* Calls. One is run in place if it is an intrinsic with a model, or if its body is needed to
 * explain inlining. One that writes nothing is an unknown function of what it reads. The rest are
 * events. */
#include "machine.h"

#include <string.h>

#define MAX_INLINED_DEPTH 6

static const Facts plain_facts, lent_facts = {.claims = NO_CAPTURE | NO_WRITE};

static Event *event_create(Machine *m, const Value *arguments, unsigned count) {
    Event *event = terms_alloc(m->terms, 1, sizeof(Event));
    event->instruction = m->at;
    event->type = LLVMTypeOf(m->at);
    event->kind = shim_type_hash(event->type);
    event->callee = lane_blank(m, (Leaf){KIND_POINTER, m->pair->pointer_width, 0, false}, false);
    event->callee.undef = m->terms->no;
    size_t lanes = 0;
    for (unsigned i = 0; i < count; i++)
        lanes += shape_of(m, LLVMTypeOf(LLVMGetOperand(m->at, i)))->count;
    event->arguments = value_create(m, lanes);
    event->argument_facts = terms_alloc(m->terms, lanes, sizeof(Facts *));
    event->leaves = terms_alloc(m->terms, lanes + 1, sizeof(Leaf));
    event->leaves[lanes] = (Leaf){KIND_POINTER, m->pair->pointer_width, 0, false};

    bool is_call = ir_is_call(m->at);
    event->signature = is_call ? signature_of(m->pair, m->at) : NULL;
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef given = LLVMGetOperand(m->at, i);
        const Shape *shape = shape_of(m, LLVMTypeOf(given));
        bool is_metadata = LLVMGetTypeKind(LLVMTypeOf(given)) == LLVMMetadataTypeKind;
        event->kind = hash_with(event->kind, is_metadata ? shim_constant_hash(given)
                                                         : shim_type_hash(LLVMTypeOf(given)));
        for (size_t k = 0; k < shape->count; k++, event->count++) {
            event->arguments[event->count] = arguments[i][k];
            event->leaves[event->count] = shape->leaves[k];
            event->argument_facts[event->count] =
                is_call ? &event->signature->parameters[i] : &plain_facts;
        }
        if (!is_call || i < LLVMCountParamTypes(LLVMGetCalledFunctionType(m->at)))
            event->fixed_count = event->count;
    }
    return event;
}

static Value *operands_of(Machine *m, unsigned count) {
    Value *values = terms_alloc(m->terms, count, sizeof(Value));
    for (unsigned i = 0; i < count; i++)
        values[i] = operand(m, m->at, i);
    return values;
}

static void pass_on(Machine *m, const Event *event) {
    promises_pass_on(m, event->signature ? &event->signature->whole : &event->facts);
    for (size_t i = 0; i < event->count; i++) {
        unsigned claims = event->argument_facts[i]->claims | (event->facts.claims & NO_FREE);
        claims |= (event->facts.denied & READS_ARGUMENTS ? NO_READ : 0) |
                  (event->facts.denied & WRITES_ARGUMENTS ? NO_WRITE : 0);
        parameters_escape(m, event->arguments[i].provenance, claims, true);
    }
}

static Value result_of(Machine *m, const Event *event) {
    size_t count = shape_of(m, event->type)->count;
    Value result = value_create(m, count);
    memcpy(result, event->result, count * sizeof(Lane));
    return result;
}

Value opaque_run(Machine *m, LLVMValueRef instruction) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    unsigned count = LLVMGetNumOperands(instruction);
    Value *arguments = operands_of(m, count);
    bool is_volatile = (opcode == LLVMLoad || opcode == LLVMStore) && !LLVMIsAtomic(instruction);
    if (is_volatile)
        *arguments[count - 1] =
            lane_require(m, *arguments[count - 1], "an address is poison or undef");
    Event *event = event_create(m, arguments, count);
    event->kind = hash_with(event->kind, shim_operation_hash(instruction));
    event->facts = *access_facts(m->pair, instruction);
    event->facts.claims = opcode == LLVMResume ? NO_RETURN : NO_UNWIND | NO_FREE | WILL_RETURN;
    event->facts.claims |= NO_RECURSE | (opcode == LLVMLandingPad ? NO_SYNC : 0);
    event->soft = true;
    if (is_volatile) {
        event->argument_facts[event->count - 1] = &lent_facts;
        event->facts.denied = (READS_ANY | WRITES_ANY) & ~(READS_ARGUMENTS | TOUCHES_INACCESSIBLE);
        event->soft =
            object_is_sheltered(object_find(m->pair, place_of(*arguments[count - 1]).object));
    } else if (opcode == LLVMLandingPad) {
        event->facts.denied = READS_ANY | WRITES_ANY;
    } else if (opcode != LLVMResume && opcode != LLVMVAArg) {
        doubt(m, "volatile atomics are known only by their operands");
    }
    pass_on(m, event);
    event_happen(m, event);
    if (is_volatile && opcode == LLVMStore) {
        /* Its address may be a device's, which is no object's. */
        m->lenient = true;
        access_store(m, *arguments[1], arguments[0], LLVMTypeOf(LLVMGetOperand(instruction, 0)),
                     LLVMGetAlignment(instruction), access_facts(m->pair, instruction));
        m->lenient = false;
    }
    Value result = result_of(m, event);
    wide_unify(result, shape_of(m, event->type));
    if (opcode == LLVMLoad)
        value_constrain(m, result, event->type, access_facts(m->pair, instruction));
    return result;
}

/* ---- Callees with bodies -------------------------------------------------------------------- */

/* The target no longer calls it, or calls it from fewer places. */
static bool looks_inlined(Pair *pair, LLVMValueRef callee) {
    size_t known = map_get(&pair->inlined, callee);
    if (known == MAP_ABSENT) {
        size_t left = verify_count_calls(pair->functions[TARGET], ir_name(callee));
        known = !left || left < verify_count_calls(pair->functions[SOURCE], ir_name(callee));
        map_put(&pair->inlined, callee, known);
    }
    return known;
}

/* The definition to run in place of the call, or NULL. Where the target's module has dropped its
 * copy of a body, the source's serves. */
static LLVMValueRef body_to_enter(Machine *m, LLVMValueRef callee) {
    if (callee && LLVMIsDeclaration(callee) && m->side == TARGET) {
        LLVMValueRef old = LLVMGetNamedFunction(m->pair->modules[SOURCE], ir_name(callee));
        if (old && !LLVMIsDeclaration(old) &&
            shim_type_hash(LLVMGlobalGetValueType(old)) ==
                shim_type_hash(LLVMGlobalGetValueType(callee)))
            callee = old;
    }
    if (!callee || LLVMIsDeclaration(callee))
        return NULL;
    const Mode *mode = &m->run->mode;
    bool can = !shim_is_interposable(callee) && LLVMIsACallInst(m->at) &&
               !LLVMIsFunctionVarArg(LLVMGlobalGetValueType(callee));
    bool inlined = !m->pair->options.ignore_callees && looks_inlined(m->pair, callee);
    if (can && mode->run_callees)
        return callee;
    m->run->skipped_inlined |= can && inlined;
    if (can && mode->enter_inlined && inlined && !function_is_running(m, callee) &&
        function_depth(m) < MAX_INLINED_DEPTH)
        return callee;
    m->run->skipped_callee = true;
    return NULL;
}

static Value enter(Machine *m, LLVMValueRef body, const Signature *signature, Value *arguments) {
    const Signature *own = signature_of(m->pair, body);
    size_t first_local = m->locals.count;
    uint64_t site = m->site;
    if (own->whole.oddities != m->signature->whole.oddities)
        unsupported(m, "a callee with other floating-point modes");
    for (unsigned i = 0; i < LLVMCountParams(signature->callee); i++) {
        const Facts *facts = &signature->parameters[i];
        if (facts->claims & NO_ALIAS || facts->oddities)
            doubt(m, "a callee's noalias is not modelled");
        if (!facts->by_value)
            continue;
        Term size = bv_like(arguments[i]->bits, facts->bytes);
        m->site = hash_with(site, i);
        Lane copy = local_create(m, size, facts->align ? facts->align : 1,
                                 memory_blank(m->terms, false), false);
        access_copy(m, copy, *arguments[i], size, true);
        *arguments[i] = copy;
    }
    m->site = site;
    Value result = function_run(m, body, arguments);
    for (size_t i = first_local; i < m->state.local_count; i++)
        if (!m->locals.items[i].object->allocated)
            m->state.locals[i] = (LocalState){memory_blank(m->terms, true), m->terms->no, false};
    if (result)
        return result;
    const Shape *shape = shape_of(m, LLVMTypeOf(m->at));
    result = value_create(m, shape->count);
    for (size_t i = 0; i < shape->count; i++)
        result[i] = lane_blank(m, shape->leaves[i], true);
    return result;
}

/* ---- Callees that are unknown --------------------------------------------------------------- */

/* All that a call which writes nothing can depend on. In the interpreter it reads no memory. */
static size_t pure_inputs(Machine *m, Event *event, Term **inputs) {
    bool reads = (event->facts.denied & READS_ANY) != READS_ANY && !m->run->mode.concrete;
    event_expose(m, event);
    Term *all = *inputs =
        terms_alloc(m->terms, 3 * event->count + event->exposed_count + 4, sizeof(Term));
    size_t count = 0;
    all[count++] = term_const(m->terms, 64, event->kind);
    all[count++] = event->callee.bits;
    for (size_t i = 0; i < event->count; i++) {
        Lane lane = lane_pick(m, event->arguments[i]);
        if (m->side == SOURCE)
            doubt_if(m, lane.poison, "poison goes to a function that is not modelled");
        if (lane.provenance && m->run->mode.concrete)
            address_observed(m, lane);
        all[count++] = lane.bits;
        all[count++] = lane.poison;
        if (lane.provenance && reads)
            all[count++] = lane.provenance;
    }
    for (size_t i = 0; reads && i < event->exposed_count; i++)
        all[count++] = event->exposed[i].memory;
    if (reads) {
        m->run->vague = true;
        all[count++] = event->memory;
        if (!(event->facts.denied & READS_INACCESSIBLE))
            all[count++] = term_focus(m->state.last_write, m->state.path);
    }
    event->exposed_count = 0;
    return count;
}

/* A function of which nothing is known but its declaration, so that it may do all that allows. */
static bool is_stranger(const Signature *signature) {
    return signature && signature->callee && LLVMIsDeclaration(signature->callee) &&
           !signature->library && !signature->redeclared;
}

/* In the interpreter, such a function is undefined on all that the source does not pass it. */
static void expect_tried(Machine *m, const Event *event, const Term *inputs, size_t count) {
    Run *run = m->run;
    Term call = term_node(m->terms, OP_RECORD, 1, SOURCE, inputs, count);
    bool plain = !(call->has & HAS_CHOICE) && is_true(m->state.path);
    run->unsure_calls |= m->side == SOURCE && !(plain && is_stranger(event->signature));
    if (m->side == TARGET && plain && !run->unsure_calls && is_stranger(event->signature) &&
        !cache_get(&run->pure_calls, call))
        undefined_if(m, m->terms->yes, "a callee that is not speculatable is given new arguments");
}

static Value call_pure(Machine *m, Event *event) {
    Term *inputs = NULL;
    size_t count = pure_inputs(m, event, &inputs);
    unsigned claims = event->facts.claims;
    if (!(claims & SPECULATABLE))
        promise(m, 0, inputs, count);
    if (!(claims & SPECULATABLE) && m->run->mode.concrete)
        expect_tried(m, event, inputs, count);
    for (unsigned claim = 1; claim <= WRITABLE; claim <<= 1)
        if (claims & claim & ~(unsigned)NO_FREE)
            promise(m, claim, inputs, count);
    for (unsigned effect = 1; effect <= WRITES_ANY; effect <<= 1)
        if (event->facts.denied & effect)
            promise(m, (uint64_t)effect << 32, inputs, count);

    /* A call that may not come back is an event too, unless the same one came back before. */
    Term same = term_node(m->terms, OP_RECORD, 1, m->side, inputs, count);
    Term before = cache_get(&m->run->pure_calls, same);
    bool repeats = before && !event->catches && bool_implies(m->state.path, before);
    cache_put(&m->run->pure_calls, same, before ? bool_or(before, m->state.path) : m->state.path);
    if (!repeats && (~claims & (WILL_RETURN | NO_UNWIND) || claims & NO_RETURN))
        event_happen(m, event);
    const Shape *shape = shape_of(m, event->type);
    Value result = value_create(m, shape->count);
    for (size_t i = 0; i < shape->count; i++)
        result[i] =
            world_result(m, SOURCE_LANE(FROM_PURE_CALL, i), shape->leaves[i], inputs, count);
    return result;
}

static void find_callee(Machine *m, Event *event) {
    LLVMValueRef called = LLVMGetCalledValue(m->at);
    const Signature *signature = event->signature;
    if (LLVMIsAInlineAsm(called)) {
        doubt(m, "inline assembly is known only by its text");
        event->kind = hash_with(event->kind, shim_constant_hash(called));
        if (LLVMGetInlineAsmHasSideEffects(called))
            event->facts.denied &= ~(unsigned)TOUCHES_INACCESSIBLE;
        return;
    }
    const char *why = "a call is through null, poison or undef";
    event->callee = lane_require(m, *value_of(m, called), why);
    if (signature->callee) {
        for (size_t i = 0; m->run->mode.concrete && m->side == TARGET && i < m->run->events.count;
             i++) {
            const Event *other = m->run->events.items[i];
            if (other->callee.bits == event->callee.bits && other->signature &&
                !other->signature->callee)
                doubt(m, "an indirect call became a direct one, whose attributes may apply");
        }
        if (LLVMGetFunctionCallConv(signature->callee) != LLVMGetInstructionCallConv(m->at)) {
            doubt(m, "a call's convention is not its callee's");
            promise(m, LLVMGetInstructionCallConv(m->at), &event->callee.bits, 1);
        }
        return;
    }
    undefined_if(m, bv_is(event->callee.bits, 0), why);
    Place place = place_of(event->callee);
    if (object_find(m->pair, place.object))
        doubt(m, "an indirect call is to a known function, whose attributes may apply");
}

static void doubt_library(Machine *m, const Event *event, bool pure) {
    const Signature *signature = event->signature;
    const Shape *shape = shape_of(m, event->type);
    if ((signature->result.oddities | signature->whole.oddities) & ODD_MEMORY)
        doubt(m, "a call has an attribute or metadata that is not modelled");
    if (signature->redeclared)
        doubt(m, "a callee's attributes changed too");
    if (!signature->library)
        return;
    for (size_t i = 0; i < event->count && m->side == SOURCE; i++) {
        Lane lane = event->arguments[i];
        const Object *object = lane.provenance ? object_find(m->pair, place_of(lane).object) : NULL;
        m->run->library_has_pointer |= lane.provenance && (!object || !object->constant[SOURCE]);
        doubt_if(m, lane_has_picks(lane) ? m->terms->yes : bool_or(lane.poison, lane.undef),
                 "a library function is given poison or undef");
    }
    bool plain = !pure && shape->count == 1 &&
                 (shape->leaves[0].kind == KIND_INTEGER || signature->result.claims & NO_ALIAS);
    if ((signature->intrinsic &&
         !words_contain("trap ubsantrap sideeffect", signature->intrinsic)) ||
        (LLVMGetFirstUse(m->at) && !plain))
        doubt(m, "LLVM may know more about an intrinsic or library function than is modelled");
}

static Value call_unknown(Machine *m, const Value *arguments, Term *unwinds) {
    Event *event = event_create(m, arguments, LLVMGetNumArgOperands(m->at));
    const Signature *signature = event->signature;
    assert(signature);
    event->facts = signature->whole;
    /* What the source promises of itself must hold of all that it calls. */
    if (m->side == SOURCE)
        event->facts.claims |= m->signature->whole.claims &
                               (NO_FREE | NO_SYNC | (unwinds || function_depth(m) ? 0 : NO_UNWIND));
    event->catches = unwinds && !(event->facts.claims & NO_UNWIND);
    event->kind = hash_with(event->kind, LLVMGetInstructionCallConv(m->at) << 1 | event->catches);
    event->kind = hash_with(event->kind, shim_type_hash(LLVMGetCalledFunctionType(m->at)));
    if (LLVMGetNumOperandBundles(m->at))
        unsupported(m, "an operand bundle");
    find_callee(m, event);
    bool pure =
        (event->facts.denied & WRITES_ANY) == WRITES_ANY && !(signature->result.claims & NO_ALIAS);
    unsigned denied = event->facts.denied;
    bool movable = denied && (pure || event->facts.claims & WILL_RETURN ||
                              (denied & READS_INACCESSIBLE && !(denied & READS_INACCESSIBLE << 1)));
    event->soft = (signature->library || movable) && !(event->facts.claims & NO_RETURN);
    event->soft &= pure || !text_equals(signature->intrinsic, "sideeffect");
    doubt_library(m, event, pure);
    pass_on(m, event);
    if (m->run->mode.concrete && is_stranger(signature) && !unwinds)
        promises_break(m, &signature->whole);

    Value result = pure ? call_pure(m, event) : NULL;
    if (!pure) {
        event_happen(m, event);
        result = result_of(m, event);
    }
    if (unwinds && event->unwinds)
        *unwinds = event->unwinds;
    return result;
}

/* A tail call promises to leave the caller's locals alone. */
static void promise_tail(Machine *m, const Value *arguments, unsigned count, bool modelled) {
    bool reaches = false;
    for (size_t i = 0; i < m->state.local_count && !modelled; i++)
        reaches |= m->state.locals[i].escaped && !m->locals.items[i].object->allocated;
    for (unsigned i = 0; i < count; i++) {
        Term provenance = arguments[i]->provenance;
        TermList *leaves = &m->run->scratch;
        leaves->count = 0;
        if (provenance && !signature_of(m->pair, m->at)->parameters[i].by_value)
            term_cases(provenance, leaves);
        for (size_t k = 0; k < leaves->count; k++) {
            size_t local = local_find(m, bv_extract(leaves->items[k], 0, OBJECT_BITS));
            reaches |= local != MAP_ABSENT && !m->locals.items[local].object->allocated;
        }
    }
    if (!reaches)
        return;
    promise(m, NO_STACK, NULL, 0);
    if (m->side == SOURCE)
        doubt(m, "a tail call can reach a local");
}

/* For a call that was run in place, and so is compared with no other. */
static void promise_call(Machine *m, const Signature *signature, const Value *arguments,
                         unsigned count) {
    Term *about = terms_alloc(m->terms, count, sizeof(Term));
    size_t used = 0;
    for (unsigned i = 0; i < count; i++)
        if (arguments[i]->provenance)
            about[used++] = arguments[i]->bits;
    promise_facts(m, &signature->result, about, used);
    const void *tag = signature->result.tag, *fields = signature->result.field_tags;
    if (tag && tag_hashes(m->pair, tag)->type)
        doubt(m, "!tbaa on a call is not modelled");
    for (unsigned i = 0; i < count; i++) {
        if (!arguments[i]->provenance)
            continue;
        Place place = place_of(*arguments[i]);
        if (tag)
            promise_type(m, tag, place);
        uint64_t offset = 0;
        const void *own;
        for (unsigned k = 0; fields && (own = shim_field_tag(fields, k, &offset)); k++)
            promise_type(m, own, (Place){place.object, bv_offset(place.address, offset)});
    }
    if (signature->whole.claims & NO_RETURN)
        undefined_if(m, m->terms->yes, "a call marked noreturn returns");
    if (signature->adds_claims)
        promise(m, signature->adds_claims, about, used);
}

/* For a call that may be taken for a function of its arguments. Addresses are demanded instead. */
static void meet_arguments(Machine *m, const Signature *signature, const Value *arguments,
                           unsigned count) {
    if (!m->run->mode.concrete &&
        !(signature->intrinsic && text_starts_with(signature->intrinsic, "mem")))
        undef_meet_all(m, arguments, count);
}

Value call_run(Machine *m, LLVMValueRef call, Term *unwinds) {
    const Signature *signature = signature_of(m->pair, call);
    unsigned count = LLVMGetNumArgOperands(call);
    if (signature->intrinsic && text_starts_with(signature->intrinsic, "dbg."))
        return NULL;
    if (m->pair->has_wide && signature->library && wide_is_involved(call))
        unsupported(m, "an intrinsic on an integer of over 128 bits");
    Value *arguments = operands_of(m, count), result = NULL;
    bool is_library = signature->library && !signature->intrinsic;
    m->lenient = is_library;
    for (unsigned i = 0; i < count; i++)
        value_constrain(m, arguments[i], LLVMTypeOf(LLVMGetOperand(call, i)),
                        &signature->parameters[i]);
    m->lenient = false;
    if (unwinds)
        *unwinds = m->terms->no;

    if (signature->intrinsic || is_library || (signature->whole.denied & WRITES_ANY) == WRITES_ANY)
        meet_arguments(m, signature, arguments, count);
    bool modelled = signature->intrinsic
                        ? intrinsic_run(m, signature->intrinsic, arguments, &result)
                        : is_library && signature->callee && !signature->no_builtin &&
                              LLVMIsDeclaration(signature->callee) &&
                              library_run(m, ir_name(signature->callee), arguments, &result);
    if (signature->whole.claims & NO_STACK)
        promise_tail(m, arguments, count, modelled);
    LLVMValueRef body = modelled ? NULL : body_to_enter(m, signature->callee);
    if (body) {
        result = enter(m, body, signature, arguments);
        modelled = true;
    }
    if (modelled)
        promise_call(m, signature, arguments, count);
    else
        result = call_unknown(m, arguments, unwinds);

    const Shape *shape = shape_of(m, LLVMTypeOf(call));
    for (unsigned i = 0; i < count && !modelled; i++)
        if (signature->parameters[i].claims & RETURNED &&
            LLVMTypeOf(LLVMGetOperand(call, i)) == LLVMTypeOf(call))
            result = arguments[i];
    for (size_t i = 0; i < shape->count && !signature->intrinsic; i++)
        result[i] = float_relax(m, result[i], shape->leaves[i]);
    wide_unify(result, shape);
    /* What is promised of a result holds only if there is one. */
    Term path = m->state.path;
    m->state.path = unwinds ? bool_and(path, bool_not(*unwinds)) : path;
    m->lenient = is_library;
    value_constrain(m, result, LLVMTypeOf(call), &signature->result);
    m->lenient = false;
    m->state.path = path;
    return result;
}
