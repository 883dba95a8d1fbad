/* Whether one state of memory refines another. */
#include "machine.h"

#define MAX_COMPARED_WRITES 400
#define MAX_COMPARED_BYTES 256

typedef struct {
    Machine *m;
    long fuel;
} Comparison;

static Term decided(Term memory, Term when) {
    while (memory->op == OP_ITE) {
        Term then = bool_and(when, memory->args[0]);
        if (then != when && !is_false(then))
            break;
        memory = memory->args[then == when ? 1 : 2];
    }
    return memory;
}

/* If the two histories have the same shape, the condition under which some pair of their writes
 * differs; otherwise NULL. That is more than it takes for the memories to differ. */
static Term writes_differ(Comparison *comparison, Term when, Term source, Term target) {
    Machine *m = comparison->m;
    if (source != target) {
        source = decided(source, when);
        target = decided(target, when);
    }
    if (source == target)
        return m->terms->no;
    if (--comparison->fuel < 0)
        return NULL;
    if (source->op == OP_ITE || target->op == OP_ITE) {
        Term test = (source->op == OP_ITE ? source : target)->args[0];
        Term then = writes_differ(comparison, bool_and(when, test), source, target);
        Term otherwise =
            then ? writes_differ(comparison, bool_and(when, bool_not(test)), source, target) : NULL;
        return otherwise ? bool_or(then, otherwise) : NULL;
    }
    if (source == memory_blank(m->terms, true))
        return m->terms->no;
    const Term *s = source->args, *t = target->args;
    if (source->value != target->value || source->value < MEMORY_STORE ||
        (source->value == MEMORY_STORE && s[3]->width != t[3]->width))
        return NULL;
    Term differ = writes_differ(comparison, when, s[0], t[0]);
    size_t plain = source->value == MEMORY_STORE ? 3 : source->count;
    for (size_t i = 1; i < plain && differ; i++) {
        Term one = s[i]->width
                       ? bool_and(when, bv_ne(term_focus(s[i], when), term_focus(t[i], when)))
                       : writes_differ(comparison, when, s[i], t[i]);
        differ = one ? bool_or(differ, one) : NULL;
    }
    if (!differ || source->value != MEMORY_STORE)
        return differ;
    Term values =
        lanes_differ(m, when, (Lane){s[3], s[4], s[5], s[6]}, (Lane){t[3], t[4], t[5], t[6]});
    return bool_or(differ, bool_and(when, values));
}

static void expect_byte(Machine *m, Term guard, Term source, Term target, Place place, bool soft) {
    Machine *other = &m->run->machines[SOURCE];
    Goal goal = {.kind = GOAL_MEMORY, .leaf = {KIND_INTEGER, 8, 0, false}, .place = place};
    goal.lanes[SOURCE] = lane_repick(other, memory_read_byte(other, source, place));
    goal.lanes[TARGET] = lane_repick(m, memory_read_byte(m, target, place));
    const Object *object = m->run->mode.concrete ? object_find(m->pair, place.object) : NULL;
    /* Nobody may be left to read these, as far as this function shows. */
    if (object && object->kind == OBJECT_GLOBAL)
        soft |= object->internal && !m->pair->options.ignore_callers;
    else if (object && object->kind != OBJECT_LOCAL)
        soft |= !m->returned || (object->kind == OBJECT_HEAP && !cache_get(&m->run->seen, object));
    lanes_expect(m, guard, goal, soft);
}

static void expect_written(Machine *m, Term guard, const Term *both, Term memory, bool soft) {
    for (; memory->op == OP_ITE || (memory->value >= MEMORY_STORE && memory->value != MEMORY_CALL);
         memory = memory->args[memory->op == OP_ITE ? 2 : 0]) {
        if (memory->note == both)
            return;
        memory->note = (void *)both;
        if (memory->op == OP_ITE)
            expect_written(m, guard, both, memory->args[1], soft);
        if (memory->op == OP_ITE || memory->value == MEMORY_CLOBBER)
            continue;
        Term length = memory->args[3];
        Word size = memory->value == MEMORY_STORE ? length->width / 8U : length->max;
        if (size > MAX_COMPARED_BYTES && (both[SOURCE]->has | guard->has) & HAS_OWN_CHOICE)
            gap(m, "a long write depends on a choice of the source's");
        for (unsigned i = 0; i < size && i < MAX_COMPARED_BYTES; i++) {
            Word at = i + 1 == MAX_COMPARED_BYTES ? size - 1 : i;
            Place place = {memory->args[1], bv_offset(memory->args[2], at)};
            expect_byte(m, guard, both[SOURCE], both[TARGET], place, soft);
        }
    }
}

void memory_expect(Machine *m, Term guard, Term source, Term target, Term object, bool soft) {
    const Mode *mode = &m->run->mode;
    if (source == target || is_false(guard))
        return;
    Term differ = mode->exact ? NULL
                              : writes_differ(&(Comparison){m, MAX_COMPARED_WRITES}, m->state.path,
                                              source, target);
    if (differ) {
        m->run->vague |= !is_false(differ);
        goal_add(m, guard, differ, (Goal){.kind = GOAL_MEMORY}, soft);
        return;
    }
    /* One unknown address stands for all, unless the source could pick to suit that address. */
    if (mode->concrete || (source->has | guard->has) & HAS_OWN_CHOICE) {
        Term *both = terms_alloc(m->terms, 2, sizeof(Term));
        both[SOURCE] = source;
        both[TARGET] = target;
        expect_written(m, guard, both, source, soft);
        expect_written(m, guard, both, target, soft);
    }
    if (mode->concrete)
        return;
    if (!object)
        object = bv_zext(term_input(m->terms, INPUT_PROBE, OBJECT_BITS - 1, NULL, 0), OBJECT_BITS);
    Term offset = term_input(m->terms, INPUT_NAME(INPUT_PROBE, 1), m->pair->pointer_width, NULL, 0);
    Place place = {object, is_const(object) ? bv_add(object_base(m, object), offset) : offset};
    if (is_const(object))
        guard = bool_and(guard, bv_ult(offset, object_size(m, object)));
    expect_byte(m, guard, source, target, place, soft);
}
