/* A counterexample in words: the inputs, then what each function did with them. */
#include "machine.h"

#include <string.h>

#define MAX_LINES 12

typedef struct {
    Run *run;
    Machine *m;
    Model *witness;
    Buffer *text;
    Term strangers[MAX_LINES]; /* the objects that have been called object1 and so on */
    size_t stranger_count;
} Report;

static Term evaluated(const Report *report, Term term) {
    terms_evaluate(&term, 1, report->witness, true);
    return term;
}

static void add_place(Report *report, Place place) {
    Term object = evaluated(report, place.object), address = evaluated(report, place.address);
    const Object *known = object_find(report->run->pair, object);
    size_t at = 0;
    while (at < report->stranger_count && report->strangers[at] != object)
        at++;
    if (!object->value || at == MAX_LINES) {
        buffer_printf(report->text, address->value ? "address %#llx" : "null",
                      (unsigned long long)address->value);
        return;
    }
    if (known && known->name) {
        buffer_printf(report->text, "@%s", known->name);
    } else {
        report->strangers[at] = object;
        report->stranger_count += at == report->stranger_count;
        buffer_printf(report->text, "object%zu", at + 1);
    }
    Term offset = bv_sub(address, object_base(report->m, object));
    if (offset->value)
        buffer_printf(report->text, "%+lld", (long long)word_signed(offset->value, offset->width));
}

static void add_bits(Buffer *text, Word bits) {
    if (bits >> 64)
        buffer_printf(text, "0x%llx%016llx", (unsigned long long)(bits >> 64),
                      (unsigned long long)bits);
    else
        buffer_printf(text, "0x%llx", (unsigned long long)bits);
}

static void add_number(Buffer *text, Word bits, Leaf leaf) {
    __int128 number = word_signed(bits, leaf.width);
    if (leaf.kind == KIND_FLOAT) {
        FloatOp op = {.action = FLOAT_CONVERT,
                      .from = leaf.format,
                      .to = FORMAT_DOUBLE,
                      .rounding = ROUND_EVEN};
        uint64_t wide = (uint64_t)shim_float(op, 0, (Word[3]){bits});
        double real;
        memcpy(&real, &wide, sizeof(real));
        buffer_printf(text, "%.*g (", leaf.width > 32 ? 17 : 9, real);
        add_bits(text, bits);
        buffer_printf(text, ")");
    } else if (leaf.width == 1) {
        buffer_printf(text, bits ? "true" : "false");
    } else if (leaf.kind == KIND_INTEGER && number == (long long)number) {
        buffer_printf(text, "%lld", (long long)number);
    } else {
        add_bits(text, bits);
    }
}

static void add_lane(Report *report, Lane lane, Leaf leaf) {
    if (is_true(evaluated(report, lane.poison)))
        buffer_printf(report->text, "poison");
    else if (is_true(evaluated(report, lane.undef)) ||
             (lane.bits->op == OP_CHOICE && lane_has_picks(lane)))
        buffer_printf(report->text, "undef");
    else if (leaf.kind == KIND_POINTER)
        add_place(report, place_of(lane));
    else
        add_number(report->text, evaluated(report, lane.bits)->value, leaf);
    if (lane.bits->op != OP_CHOICE && lane.bits->has & HAS_UNDEF)
        buffer_printf(report->text, " (partly undef)");
    else if (lane.bits->has & HAS_CHOICE && !(lane.bits->has & HAS_UNDEF))
        buffer_printf(report->text, " (by choice)");
}

static void add_limbs(Report *report, const Lane *limbs, size_t count) {
    if (is_true(evaluated(report, bool_or(limbs->poison, limbs->undef)))) {
        add_lane(report, *limbs, (Leaf){0});
        return;
    }
    for (size_t i = count; i-- > 0;)
        buffer_printf(report->text, i + 1 == count ? "0x%llx" : "%016llx",
                      (unsigned long long)evaluated(report, limbs[i].bits)->value);
}

static void add_value(Report *report, const Lane *value, LLVMTypeRef type) {
    const Shape *shape = shape_of(report->m, type);
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    const char *brackets = kind == LLVMVectorTypeKind                                ? "<>"
                           : kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind ? "{}"
                                                                                     : "";
    if (shape->leaves[0].is_limb) {
        add_limbs(report, value, shape->count);
        return;
    }
    buffer_printf(report->text, "%.1s", brackets);
    for (size_t i = 0; i < shape->count; i++) {
        buffer_printf(report->text, "%s", i ? ", " : "");
        add_lane(report, value[i], shape->leaves[i]);
    }
    buffer_printf(report->text, "%s", *brackets ? brackets + 1 : "");
}

static void add_event(Report *report, LLVMValueRef instruction) {
    if (!ir_is_call(instruction))
        buffer_printf(report->text, "a volatile or atomic access");
    else if (LLVMIsAFunction(LLVMGetCalledValue(instruction)))
        buffer_printf(report->text, "a call to @%s", ir_name(LLVMGetCalledValue(instruction)));
    else
        buffer_printf(report->text, "an indirect call");
}

static void add_inputs(Report *report) {
    const Run *run = report->run;
    Buffer *text = report->text;
    LLVMValueRef function = run->pair->functions[SOURCE];
    for (unsigned i = 0; i < LLVMCountParams(function); i++) {
        LLVMValueRef parameter = LLVMGetParam(function, i);
        if (*ir_name(parameter))
            buffer_printf(text, "  %%%s = ", ir_name(parameter));
        else
            buffer_printf(text, "  %%%u = ", i);
        add_value(report, run->parameters[i], LLVMTypeOf(parameter));
        buffer_printf(text, "\n");
    }
    for (size_t i = 0; i < run->readings.count && i < MAX_LINES; i++) {
        const Reading *reading = &run->readings.items[i];
        buffer_printf(text, "  the %u byte%s at ", reading->size, reading->size > 1 ? "s" : "");
        add_place(report, reading->place);
        buffer_printf(text, "%s = ", reading->key->value ? " after a call" : "");
        add_lane(
            report, reading->lane,
            (Leaf){reading->pointer ? KIND_POINTER : KIND_INTEGER, 8 * reading->size, 0, false});
        buffer_printf(text, "\n");
    }
    for (size_t i = 0; i < run->events.count && i < MAX_LINES; i++) {
        const Event *event = run->events.items[i];
        if (!event->result->bits && is_true(event->returns) && is_false(event->unwinds))
            continue;
        buffer_printf(text, "  ");
        add_event(report, event->instruction);
        buffer_printf(text, is_true(event->unwinds)   ? " unwinds"
                            : is_true(event->returns) ? " gives "
                                                      : " does not return");
        if (is_true(event->returns) && is_false(event->unwinds))
            add_value(report, event->result, event->type);
        buffer_printf(text, "\n");
    }
    if (run->readings.count > MAX_LINES || run->events.count > MAX_LINES)
        buffer_printf(text, "  (and more reads or calls)\n");
}

static void add_ending(Report *report, int side) {
    const Machine *m = &report->run->machines[side];
    LLVMTypeRef type = LLVMGetReturnType(LLVMGlobalGetValueType(m->pair->functions[side]));
    if (!is_true(evaluated(report, m->returned))) {
        buffer_printf(report->text, "does not return");
        return;
    }
    buffer_printf(report->text, "returns%s", m->result->bits ? " " : "");
    add_value(report, m->result, type);
}

static void add_outcome(Report *report, const Goal *goal, int side) {
    Buffer *text = report->text;
    if (goal->kind == GOAL_UNDEFINED && side == TARGET) {
        buffer_printf(text, "has undefined behaviour: %s", goal->why);
    } else if (goal->kind == GOAL_MEMORY || goal->kind == GOAL_ARGUMENT) {
        buffer_printf(text, goal->kind == GOAL_MEMORY ? "leaves " : "passes ");
        add_lane(report, goal->lanes[side], goal->leaf);
        if (goal->kind == GOAL_MEMORY) {
            buffer_printf(text, " in the byte at ");
            add_place(report, goal->place);
        }
        if (goal->at) {
            buffer_printf(text, goal->kind == GOAL_MEMORY ? " before " : " in ");
            add_event(report, goal->at);
        }
    } else if (goal->kind >= GOAL_EXTRA_CALL && goal->kind <= GOAL_PROMISE) {
        bool makes =
            goal->kind == GOAL_PROMISE || (goal->kind == GOAL_EXTRA_CALL) == (side == TARGET);
        buffer_printf(text, makes ? "makes " : "does not make ");
        add_event(report, goal->at);
        buffer_printf(text, goal->kind != GOAL_PROMISE ? " at that point"
                            : side == TARGET           ? ", with attributes that the callee breaks"
                                                       : "");
    } else {
        add_ending(report, side);
    }
}

const char *goal_summary(const Goal *goal) {
    static const char *const summaries[] = {
        [GOAL_UNDEFINED] = "the target has undefined behaviour where the source has none",
        [GOAL_RESULT] = "the results differ",
        [GOAL_MEMORY] = "memory differs",
        [GOAL_ARGUMENT] = "a call's arguments differ",
        [GOAL_EXTRA_CALL] = "the target makes a call that the source does not",
        [GOAL_MISSING_CALL] = "the target leaves out a call",
        [GOAL_PROMISE] = "the target promises more about a call",
        [GOAL_ENDING] = "only one of the two returns",
    };
    if (goal->kind == GOAL_UNDEFINED && text_equals(goal->why, NOT_MODELLED))
        return NOT_MODELLED;
    return summaries[goal->kind];
}

const Goal *goal_violated(Run *run, Model *witness) {
    for (size_t i = 0; i + 1 < run->goals.count; i++) {
        Term violation = run->goals.items[i].violation;
        terms_evaluate(&violation, 1, witness, true);
        if (!is_false(violation))
            return &run->goals.items[i];
    }
    return &run->goals.items[run->goals.count - 1];
}

void report_write(Run *run, Model *witness, const Goal *goal, Buffer *text) {
    Report report = {run, &run->machines[TARGET], witness, .text = text};
    add_inputs(&report);
    /* The outcomes may name more objects, and all objects are described before them. */
    Buffer *outcomes = report.text = &run->draft;
    for (int side = SOURCE; side <= TARGET; side++) {
        buffer_printf(outcomes, side == SOURCE ? "  source " : "  target ");
        add_outcome(&report, goal, side);
        buffer_printf(outcomes, "\n");
    }
    for (size_t i = 0; i < report.stranger_count; i++) {
        Term object = report.strangers[i];
        const Object *known = object_find(run->pair, object);
        buffer_printf(text, "  object%zu = %s%llu bytes at %#llx%s\n", i + 1,
                      known && known->kind == OBJECT_LOCAL ? "a local of " : "",
                      (unsigned long long)object_size(report.m, object)->value,
                      (unsigned long long)object_base(report.m, object)->value,
                      is_false(object_writable(report.m, object)) ? ", constant" : "");
    }
    buffer_add(text, outcomes->data, outcomes->size);
}
