/* A function's parameters and locals, what each operation does to them, and the removal of the
 * bookkeeping that a front end adds around them. */
#include "body.h"

enum { DEEPEST_FREE_ADDRESS = 8 };

static LLVMValueRef global_under(LLVMValueRef constant) {
    while (LLVMIsAConstantExpr(constant) && LLVMGetConstOpcode(constant) == LLVMGetElementPtr)
        constant = LLVMGetOperand(constant, 0);
    return LLVMIsAGlobalVariable(constant);
}

static bool is_memory_call(const Op *op) {
    return op->opcode == LLVMCall && LLVMIsAMemIntrinsic(op->ir);
}

bool is_passed_as(const Op *op, uint32_t index, const char *attribute) {
    return op->opcode == LLVMCall && index + 1 < op->count &&
           argument_memory(op->ir, index, attribute);
}

/* ---- Effects -------------------------------------------------------------------------------- */

static uint64_t effect_at(Body *b, const Op *address) {
    const Op *object = address->object;
    if (!object)
        return SHARED_MEMORY;
    return object->kind == OP_CONSTANT ? effect_of_global(b->unit, global_under(object->ir))
                                       : effect_bit(object->number, object->escapes);
}

static Effects call_effects(Body *b, const Op *call) {
    if (is_memory_call(call))
        return (Effects){LLVMIsAMemSetInst(call->ir) ? 0 : effect_at(b, call->operands[1]),
                         effect_at(b, call->operands[0])};
    Effects effects = effects_of_call(b->unit, call->ir);
    /* The callee took these for memory of its own. */
    for (uint32_t i = 0; i + 1 < call->count; i++)
        if (is_passed_as(call, i, "byval"))
            effects.reads |= effect_at(b, call->operands[i]);
    if (is_passed_as(call, 0, "sret"))
        effects.writes |= effect_at(b, call->operands[0]);
    return effects;
}

void note_effects(Body *b, Op *op) {
    Effects effects = {0};
    if (op->opcode == LLVMLoad || op->opcode == LLVMStore || op->kind == OP_STEP) {
        uint64_t place = effect_at(b, op->operands[op->opcode == LLVMStore]);
        if (op->kind != OP_STEP && !is_simple_access(op, op->opcode))
            effects = (Effects){place | SHARED_MEMORY, place | SHARED_MEMORY};
        else
            effects =
                (Effects){op->opcode == LLVMStore ? 0 : place, op->opcode == LLVMLoad ? 0 : place};
    } else if (op->opcode == LLVMCall) {
        effects = call_effects(b, op);
    } else if (op->opcode == LLVMVAArg || op->opcode == LLVMAtomicRMW || op->opcode == LLVMFence ||
               op->opcode == LLVMAtomicCmpXchg || op->opcode == LLVMAlloca) {
        effects = (Effects){SHARED_MEMORY, SHARED_MEMORY};
    } else if (op->kind == OP_COPY) {
        effects.writes = effect_bit(op->target->number, false);
    }
    for (uint32_t i = 0; i < op->count; i++)
        if (op->operands[i]->kind == OP_PHI)
            effects.reads |= effect_bit(op->operands[i]->number, false);
    op->effects = effects;
    op->assigns = op->opcode == LLVMStore || op->kind == OP_STEP || op->kind == OP_COPY ||
                  is_memory_call(op) || is_passed_as(op, 0, "sret");
}

/* Counts the loads and stores of each local, and finds those whose address gets away. */
static void note_use(Body *b, Op *user, uint32_t index, Op *operand) {
    if (operand->kind == OP_CONSTANT && global_under(operand->ir))
        operand->object = operand;
    Op *object = operand->object;
    if (!object)
        return;
    bool is_memory = user && is_memory_call(user);
    if (user && user->opcode == LLVMGetElementPtr) {
        user->object = object;
    } else if (user && (user->opcode == LLVMLoad || (is_memory && index == 1) ||
                        is_passed_as(user, index, "byval"))) {
        object->loads++;
    } else if (user && ((user->opcode == LLVMStore && index == 1) || is_memory ||
                        (b->unit->is_strict && is_passed_as(user, index, "sret")))) {
        object->stores++;
    } else if (user && user->kind == OP_STEP) {
        object->loads++;
        object->stores++;
    } else {
        object->escapes = true;
    }
}

static void note_uses(Body *b) {
    for (size_t i = 0; i < b->variables.count; i++)
        b->variables.items[i]->object = b->variables.items[i];
    for (size_t i = 0; i < b->live.count; i++) {
        Node *node = b->live.items[i];
        FOR_EACH_OP(op, node->ops)
        for (uint32_t k = 0; k < op->count; k++)
            note_use(b, op, k, op->operands[k]);
        if (node->exit->count)
            note_use(b, NULL, 0, node->exit->operands[0]);
        for (Edge *edge = node->edges; edge < node->edges + node->edge_count; edge++)
            for (uint32_t k = 0; k < edge->to->phi_count; k++)
                note_use(b, NULL, 0, edge->values[k]);
    }
}

/* ---- Symbols -------------------------------------------------------------------------------- */

static const DebugEntity *entity_of(Body *b, LLVMValueRef value) {
    const DebugEntity *entity = lookup(&b->unit->variables, value);
    return entity && !text_starts_with(entity->name, "__vla_expr") ? entity : NULL;
}

void describe_variable(Body *b, TreeSymbol *symbol, LLVMValueRef value) {
    Unit *u = b->unit;
    const DebugEntity *entity = entity_of(b, value);
    const char *name = entity && *entity->name ? entity->name : ir_name(value);
    const char *suffix = strstr(name, ".addr") ? strstr(name, ".addr") : strstr(name, ".coerce");
    if (suffix && suffix != name)
        name = pool_printf(&u->pool, "%.*s", (int)(suffix - name), name);
    symbol->name = identifier(u, name, symbol->storage == TREE_PARAMETER ? "argument" : "local");
    symbol->is_temporary = !entity;
    if (entity) {
        symbol->source_name = tree_text(u->program, entity->name, strlen(entity->name));
        symbol->location = location_in(u, entity->scope, entity->line, 0);
    }
}

static void create_local(Body *b, Op *local) {
    Unit *u = b->unit;
    u->current = local->ir;
    LLVMTypeRef ir = LLVMGetAllocatedType(local->ir);
    uint64_t count = LLVMConstIntGetZExtValue(LLVMGetOperand(local->ir, 0));
    const DebugEntity *entity = entity_of(b, local->ir);
    uint32_t qualifiers = 0;
    const TreeType *type = complete(u, debug_type(u, entity ? entity->type : NULL, &qualifiers));
    if (!type->size || type->size != size_of(u, ir) * count) {
        type = count == 1 ? guess_slot_type(u, local->ir, ir)
                          : tree_array(u->program, memory_type(u, ir), count);
        const TreeType *result = b->symbol->type->target;
        bool is_pointer = type->kind == TREE_POINTER && type->target->kind != TREE_VOID;
        if (text_ends_with(ir_name(local->ir), "retval") && type_matches(u, result, ir) &&
            !is_pointer)
            type = result;
    }
    TreeSymbol *symbol = local->symbol = new_local(b, type->size ? type : u->char_type, NULL);
    describe_variable(b, symbol, local->ir);
    symbol->qualifiers = qualifiers & TREE_VOLATILE;
    symbol->align =
        extra_alignment(symbol->type, LLVMGetAlignment(local->ir), entity && entity->is_aligned);
    if (entity && local->escapes)
        remember(&b->scopes, symbol, entity->scope);
}

TreeExpr *record_piece(Unit *u, TreeExpr *record, unsigned index, LLVMTypeRef type) {
    if (index == 0)
        return reinterpret(u, record, value_type(u, type));
    LLVMContextRef context = LLVMGetTypeContext(type);
    LLVMTypeRef pair = LLVMStructTypeInContext(
        context, (LLVMTypeRef[]){LLVMInt64TypeInContext(context), type}, 2, false);
    return member(u, reinterpret(u, record, value_type(u, pair)), 1);
}

/* The store that is all that happens to an argument, if it comes before anything else can. */
static Op *homing_store(LLVMValueRef argument, const Map *prologue) {
    LLVMValueRef user = only_user(argument);
    if (LLVMIsAZExtInst(user) && LLVMGetIntTypeWidth(LLVMTypeOf(argument)) == 1)
        user = only_user(user);
    Op *store = user ? lookup(prologue, user) : NULL;
    return store && store->operands[1]->object && store->operands[1]->object->kind == OP_VARIABLE
               ? store
               : NULL;
}

static int64_t offset_in_object(Body *b, const Op *address) {
    int64_t offset = 0;
    for (; address->opcode == LLVMGetElementPtr; address = address->operands[0]) {
        LLVMTypeRef type = LLVMGetGEPSourceElementType(address->ir);
        if (address->count != 3 || LLVMGetTypeKind(type) != LLVMStructTypeKind ||
            !LLVMIsNull(address->operands[1]->ir))
            return -1;
        offset += (int64_t)element_offset(b->unit, type,
                                          LLVMConstIntGetZExtValue(address->operands[2]->ir));
    }
    return offset;
}

/* Makes the parameter itself the local that the function first copies it to. */
static bool adopt_home(Body *b, TreeSymbol *parameter, Passing passing, const Map *prologue) {
    Op *stores[2], *home = NULL;
    for (unsigned i = 0; i < passing.count; i++) {
        LLVMValueRef argument = LLVMGetParam(b->ir, passing.first + i);
        stores[i] = homing_store(argument, prologue);
        if (!stores[i] || offset_in_object(b, stores[i]->operands[1]) != 8 * (int64_t)i ||
            (i && stores[i]->operands[1]->object != home))
            return false;
        home = stores[i]->operands[1]->object;
    }
    if (!home || home->early_stores != passing.count)
        return false;
    const TreeSymbol *local = home->symbol;
    bool is_same =
        local->type == parameter->type ||
        (local->is_temporary && local->type->kind == parameter->type->kind &&
         local->type->size == parameter->type->size && local->type->kind != TREE_POINTER) ||
        (local->type->kind == TREE_POINTER && parameter->type->kind == TREE_POINTER &&
         text_equals(b->symbol->name, "main"));
    if (!is_same || (local->align && home->escapes && local->align > 8))
        return false;
    describe_variable(b, parameter, home->ir);
    parameter->qualifiers = local->qualifiers;
    home->symbol = parameter;
    for (unsigned i = 0; i < passing.count; i++)
        ops_remove(&b->entry->ops, stores[i]);
    home->stores -= passing.count;
    home->early_stores = 0;
    return true;
}

/* The stores that come before anything else touches memory, which are those of the arguments. */
static Map find_prologue(Body *b) {
    Map stores = {0};
    FOR_EACH_OP(op, b->entry->ops) {
        if (op->opcode == LLVMStore) {
            if (!op->operands[1]->object)
                break;
            if (!op->uses)
                remember(&stores, op->ir, op);
            op->operands[1]->object->early_stores++;
        } else if (op->kind != OP_DECLARE && op->opcode != LLVMGetElementPtr &&
                   op->opcode != LLVMZExt) {
            break;
        }
    }
    return stores;
}

static void bind_parameters(Body *b) {
    Unit *u = b->unit;
    const TreeType *type = b->symbol->type;
    Map prologue = find_prologue(b);
    b->symbol->parameters = tree_alloc(u->program, type->field_count, sizeof(TreeSymbol *));
    for (uint32_t i = 0; i < type->field_count; i++) {
        TreeSymbol *parameter =
            tree_symbol(u->program, TREE_PARAMETER, complete(u, type->fields[i].type));
        Passing passing = b->signature.parameters[i];
        LLVMValueRef first = LLVMGetParam(b->ir, passing.first);
        b->symbol->parameters[i] = parameter;
        if (passing.in_memory || !adopt_home(b, parameter, passing, &prologue)) {
            describe_variable(b, parameter, first);
            if (b->is_raw && !passing.in_memory && LLVMIsAStoreInst(only_user(first)))
                parameter->name =
                    identifier(u, pool_printf(&u->pool, "%s_in", parameter->name), "");
        }
        for (unsigned k = 0; k < passing.count; k++) {
            Op *argument = op_of(b, LLVMGetParam(b->ir, passing.first + k));
            TreeExpr *whole = use_symbol(u, parameter);
            argument->expr = passing.in_memory ? address_of(u, whole)
                             : tree_is_record(parameter->type)
                                 ? record_piece(u, whole, k, LLVMTypeOf(argument->ir))
                                 : whole;
        }
    }
    free(prologue.slots);
    if (b->signature.result_in_memory) {
        b->result = new_local(b, type->target, "result");
        if (entity_of(b, LLVMGetParam(b->ir, 0)))
            describe_variable(b, b->result, LLVMGetParam(b->ir, 0));
        op_of(b, LLVMGetParam(b->ir, 0))->expr = address_of(u, use_symbol(u, b->result));
    }
}

/* ---- Bookkeeping ---------------------------------------------------------------------------- */

static bool stores_for(const Op *store, const Op *load) {
    return is_simple_access(store, LLVMStore) && !store->uses &&
           store->operands[1] == load->operands[0] &&
           LLVMTypeOf(LLVMGetOperand(store->ir, 0)) == LLVMTypeOf(load->ir);
}

/* Turns `retval = x; goto end; ... end: return retval;` into `return x;`. */
static void return_directly(Body *b, Node *end) {
    Op *load = end->ops.last;
    if (end->exit_kind != EXIT_RETURN || !is_simple_access(load, LLVMLoad) || end->phi_count ||
        !end->exit->count || end->exit->operands[0] != load)
        return;
    Op *slot = load->operands[0];
    if (slot->object != slot || slot->kind != OP_VARIABLE || slot->escapes ||
        entity_of(b, slot->ir))
        return;
    if (stores_for(load->previous, load)) {
        op_set(end->exit, 0, load->previous->operands[0]);
        ops_remove(&end->ops, load->previous);
        ops_remove(&end->ops, load);
        slot->loads--;
        return;
    }
    if (load->previous)
        return;
    for (Edge *edge = end->first_in; edge; edge = edge->next_in) {
        Node *node = edge->from;
        Op *store = node->ops.last;
        if (node->exit_kind != EXIT_JUMP || !stores_for(store, load))
            continue;
        node->exit = op_create(b, OP_EXIT, node->exit->ir, 1);
        op_set(node->exit, 0, store->operands[0]);
        ops_remove(&node->ops, store);
        node->exit_kind = EXIT_RETURN;
        node->edge_count = 0;
        slot->stores--;
        slot->early_stores = 0;
        end->entries--;
    }
    /* What is left falls off the function's end, which in main means 0. */
    Op *first = b->entry->ops.first;
    bool is_preset = slot->stores == 1 && is_simple_access(first, LLVMStore) &&
                     first->operands[1] == slot && first->operands[0]->kind == OP_CONSTANT &&
                     LLVMTypeOf(first->operands[0]->ir) == LLVMTypeOf(load->ir);
    if (end->entries && !is_preset && slot->stores)
        return;
    op_set(end->exit, 0, is_preset ? first->operands[0] : NULL);
    end->exit->count = is_preset;
    ops_remove(&end->ops, load);
    slot->loads--;
}

/* Whether an operation whose value is unused may go. One that could be at fault stays, so that a
 * verifier sees it. */
static bool is_idle(Body *b, const Op *op) {
    switch (op->opcode) {
    case LLVMStore: {
        const Op *slot = op->operands[1];
        return is_simple_access(op, LLVMStore) && slot->object == slot &&
               slot->kind == OP_VARIABLE && !slot->loads && !slot->escapes &&
               slot->symbol->is_temporary &&
               size_of(b->unit, LLVMTypeOf(LLVMGetOperand(op->ir, 0))) <= slot->symbol->type->size;
    }
    case LLVMLoad:
        return is_simple_access(op, LLVMLoad) &&
               (!b->is_raw || op->operands[0]->kind == OP_VARIABLE);
    case LLVMAdd:
    case LLVMSub:
    case LLVMMul:
        return !b->is_raw || !LLVMGetNSW(op->ir);
    case LLVMShl:
    case LLVMLShr:
    case LLVMAShr:
        return !b->is_raw || op->operands[1]->kind == OP_CONSTANT;
    case LLVMAlloca:
        return !b->is_raw;
    case LLVMCall:
        return text_starts_with(ir_name(op->operands[op->count - 1]->ir), "llvm.stack");
    case LLVMSDiv:
    case LLVMUDiv:
    case LLVMSRem:
    case LLVMURem:
    case LLVMVAArg:
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
    case LLVMFence:
        return false;
    default:
        return op->kind == OP_INSTRUCTION ||
               (op->kind == OP_DECLARE &&
                (op->target->symbol->is_temporary || op->target->symbol->storage != TREE_LOCAL));
    }
}

static void remove_idle(Body *b, Node *node) {
    for (Op *op = node->ops.last; op; op = op->previous) {
        if (op->uses || !is_idle(b, op))
            continue;
        if (op->opcode == LLVMLoad && op->operands[0]->object)
            op->operands[0]->object->loads--;
        ops_remove(&node->ops, op);
    }
}

static bool is_free(const Op *op) {
    if (is_simple_access(op, LLVMLoad)) {
        const Op *slot = op->operands[0];
        return slot->object == slot && slot->kind == OP_VARIABLE && !slot->escapes &&
               slot->stores == slot->early_stores &&
               (slot->stores || slot->symbol->storage == TREE_PARAMETER);
    }
    bool all = op->opcode == LLVMGetElementPtr && op->operands[0]->is_free &&
               op->operands[0]->height < DEEPEST_FREE_ADDRESS;
    for (uint32_t i = 1; all && i < op->count; i++)
        all = op->operands[i]->kind == OP_CONSTANT;
    return all;
}

static bool stays_in_block(LLVMValueRef value) {
    LLVMUseRef use = LLVMGetFirstUse(value);
    while (use && LLVMGetInstructionParent(LLVMGetUser(use)) == LLVMGetInstructionParent(value) &&
           !LLVMIsAPHINode(LLVMGetUser(use)))
        use = LLVMGetNextUse(use);
    return !use;
}

/* The optimizer computes values that go unused on some paths, where they may be poison. */
static void note_certainty(Body *b, Node *node) {
    if (node->exit->count)
        node->exit->operands[0]->is_certain |= node->exit->operands[0]->home == node;
    /* `seen` counts the edges in a row that pass a value on. It is used if they all do. */
    for (Edge *edge = node->edges; edge < node->edges + node->edge_count; edge++) {
        for (uint32_t i = 0; i < edge->to->phi_count; i++) {
            Op *value = edge->values[i];
            if (value->home == node && value->seen == (uint32_t)(edge - node->edges))
                value->is_certain |= ++value->seen == node->edge_count;
        }
    }
    for (Op *op = node->ops.last; op; op = op->previous) {
        /* Where no optimizer has been, what another block uses was meant to be used. */
        op->is_certain |=
            !b->unit->is_optimized && op->kind == OP_INSTRUCTION && !stays_in_block(op->ir);
        op->is_certain |=
            b->is_raw || op->effects.writes || op->opcode == LLVMLoad || op->opcode == LLVMCall;
        uint32_t passed_on = op->opcode == LLVMFreeze   ? 0
                             : op->opcode == LLVMSelect ? 1
                                                        : op->count;
        for (uint32_t i = 0; op->is_certain && i < passed_on; i++)
            op->operands[i]->is_certain |= op->operands[i]->home == node;
    }
}

void variables_bind(Body *b) {
    note_uses(b);
    for (size_t i = 0; i < b->variables.count; i++)
        create_local(b, b->variables.items[i]);
    bind_parameters(b);
    for (size_t i = 0; i < b->variables.count; i++)
        b->variables.items[i]->expr =
            address_of(b->unit, use_symbol(b->unit, b->variables.items[i]->symbol));
    for (size_t i = b->live.count; i-- > 0;)
        remove_idle(b, b->live.items[i]);
    for (size_t i = 0; i < b->live.count; i++)
        return_directly(b, b->live.items[i]);
    graph_refresh(b);
    for (size_t i = b->live.count; i-- > 0;)
        remove_idle(b, b->live.items[i]);
    for (size_t i = 0; i < b->live.count; i++) {
        FOR_EACH_OP(op, b->live.items[i]->ops) {
            op->is_free = op->uses && is_free(op);
            if (op->is_free)
                op->height = op->operands[0]->height + 1;
            else
                note_effects(b, op);
        }
        note_certainty(b, b->live.items[i]);
    }
}
