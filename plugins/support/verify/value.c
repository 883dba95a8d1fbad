/* Values: their shapes, constants, and the ways in which one can be less than fully defined. */
#include "machine.h"

#define MAX_LANES 1024
#define MAX_NESTING 64

void unsupported(Machine *m, const char *what) {
    terms_give_up(m->terms, "%s is not modelled", what);
}

static Leaf leaf_of(Machine *m, LLVMTypeRef type) {
    static const FloatFormat formats[] = {[LLVMHalfTypeKind] = FORMAT_HALF,
                                          [LLVMBFloatTypeKind] = FORMAT_BRAIN,
                                          [LLVMFloatTypeKind] = FORMAT_SINGLE,
                                          [LLVMDoubleTypeKind] = FORMAT_DOUBLE,
                                          [LLVMFP128TypeKind] = FORMAT_QUAD};
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    switch (kind) {
    case LLVMIntegerTypeKind:
        if (LLVMGetIntTypeWidth(type) > MAX_WIDTH)
            unsupported(m, "this use of an integer of over 128 bits");
        return (Leaf){KIND_INTEGER, LLVMGetIntTypeWidth(type), 0, false};
    case LLVMPointerTypeKind:
        if (LLVMGetPointerAddressSpace(type))
            unsupported(m, "a pointer into another address space");
        return (Leaf){KIND_POINTER, m->pair->pointer_width, 0, false};
    case LLVMHalfTypeKind:
    case LLVMBFloatTypeKind:
    case LLVMFloatTypeKind:
    case LLVMDoubleTypeKind:
    case LLVMFP128TypeKind:
        return (Leaf){KIND_FLOAT, format_width(formats[kind]), formats[kind], false};
    case LLVMX86_FP80TypeKind:
        return (Leaf){KIND_ODD_FLOAT, 80, 0, false};
    case LLVMPPC_FP128TypeKind:
        return (Leaf){KIND_ODD_FLOAT, 128, 0, false};
    default:
        unsupported(m, kind == LLVMScalableVectorTypeKind ? "a scalable vector"
                                                          : "a token or target type");
    }
}

uint64_t verify_element_count(LLVMTypeRef type) {
    switch (LLVMGetTypeKind(type)) {
    case LLVMStructTypeKind:
        return LLVMCountStructElementTypes(type);
    case LLVMArrayTypeKind:
        return LLVMGetArrayLength2(type);
    case LLVMVectorTypeKind:
        return LLVMGetVectorSize(type);
    default:
        return 0;
    }
}

typedef struct {
    Leaf leaves[MAX_LANES];
    size_t count, visits;
} Leaves;

static void add_leaves(Machine *m, LLVMTypeRef type, Leaves *found, unsigned depth) {
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (kind == LLVMVoidTypeKind || kind == LLVMMetadataTypeKind)
        return;
    if (found->count == MAX_LANES || ++found->visits > 8 * MAX_LANES || depth > MAX_NESTING)
        unsupported(m, "a value of over 1024 elements or 64 levels");
    unsigned width = kind == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type) : 0;
    if (width > MAX_WIDTH && width <= MAX_WIDE && !depth && m->pair->has_wide) {
        for (unsigned at = 0; at < width; at += LIMB)
            found->leaves[found->count++] =
                (Leaf){KIND_INTEGER, width - at < LIMB ? width - at : LIMB, 0, true};
    } else if (kind != LLVMStructTypeKind && kind != LLVMArrayTypeKind &&
               kind != LLVMVectorTypeKind) {
        found->leaves[found->count++] = leaf_of(m, type);
    }
    for (uint64_t i = 0; i < verify_element_count(type); i++)
        add_leaves(m,
                   kind == LLVMStructTypeKind ? LLVMStructGetTypeAtIndex(type, i)
                                              : LLVMGetElementType(type),
                   found, depth + 1);
}

const Shape *shape_of(Machine *m, LLVMTypeRef type) {
    Shape *shape = cache_get(&m->pair->cache, type);
    if (shape)
        return shape;
    Leaves found;
    found.count = found.visits = 0;
    add_leaves(m, type, &found, 0);
    shape = pool_alloc(&m->pair->pool, 1, sizeof(Shape) + (found.count + 1) * sizeof(Leaf));
    for (; shape->count < found.count; shape->count++)
        shape->leaves[shape->count] = found.leaves[shape->count];
    return cache_put(&m->pair->cache, type, shape);
}

uint64_t type_size(Machine *m, LLVMTypeRef type) {
    if (shim_is_scalable(type))
        unsupported(m, "a scalable vector");
    return LLVMABISizeOfType(m->pair->layout, type);
}

Value value_create(Machine *m, size_t count) {
    return terms_alloc(m->terms, count + 1, sizeof(Lane));
}

Lane lane_of(Term bits) {
    return (Lane){bits, bits->terms->no, bits->terms->no, NULL};
}

static Lane lane_constant(Machine *m, Leaf leaf, Word bits) {
    Lane lane = lane_of(term_const(m->terms, leaf.width, bits));
    if (leaf.kind == KIND_POINTER)
        lane.provenance = term_const(m->terms, PROVENANCE_BITS, 0);
    return lane;
}

Lane lane_blank(Machine *m, Leaf leaf, bool poison) {
    Lane lane = lane_constant(m, leaf, 0);
    *(poison ? &lane.poison : &lane.undef) = m->terms->yes;
    return lane;
}

Value constant_value(Machine *m, LLVMValueRef constant) {
    const Shape *shape = shape_of(m, LLVMTypeOf(constant));
    LLVMValueKind kind = LLVMGetValueKind(constant);
    if (kind == LLVMConstantExprValueKind)
        return instruction_run(m, constant, LLVMGetConstOpcode(constant));
    Value value = value_create(m, shape->count);
    for (size_t i = 0, next = 0; i < shape->count; i++) {
        switch (kind) {
        case LLVMConstantIntValueKind:
        case LLVMConstantFPValueKind:
        case LLVMConstantDataArrayValueKind:
        case LLVMConstantDataVectorValueKind:
            value[i] = lane_constant(m, shape->leaves[i], shim_constant_bits(constant, i));
            break;
        case LLVMConstantAggregateZeroValueKind:
        case LLVMConstantPointerNullValueKind:
            value[i] = lane_constant(m, shape->leaves[i], 0);
            break;
        case LLVMUndefValueValueKind:
        case LLVMPoisonValueValueKind:
            value[i] = lane_blank(m, shape->leaves[i], kind == LLVMPoisonValueValueKind);
            break;
        case LLVMConstantStructValueKind:
        case LLVMConstantArrayValueKind:
        case LLVMConstantVectorValueKind: {
            LLVMValueRef element = LLVMGetOperand(constant, next++);
            size_t count = shape_of(m, LLVMTypeOf(element))->count;
            Value inner = constant_value(m, element);
            for (size_t k = 0; k < count; k++)
                value[i + k] = inner[k];
            i += count - 1;
            break;
        }
        case LLVMFunctionValueKind:
        case LLVMGlobalVariableValueKind:
        case LLVMGlobalAliasValueKind:
            value[i] = global_pointer(m, constant);
            break;
        default:
            unsupported(m, "the address of a label or an ifunc");
        }
    }
    return value;
}

Lane lane_ite(Term condition, Lane then, Lane otherwise) {
    return (Lane){
        term_ite(condition, then.bits, otherwise.bits),
        term_ite(condition, then.poison, otherwise.poison),
        term_ite(condition, then.undef, otherwise.undef),
        then.provenance ? term_ite(condition, then.provenance, otherwise.provenance) : NULL,
    };
}

Lane lane_focus(Lane lane, Term care) {
    return (Lane){term_focus(lane.bits, care), term_focus(lane.poison, care),
                  term_focus(lane.undef, care),
                  lane.provenance ? term_focus(lane.provenance, care) : NULL};
}

/* Each side counts its picks for an origin, so the same code makes the same choices in both. */
static Term new_choice(Machine *m, Term origin, unsigned width, unsigned has) {
    size_t made = map_get(&m->choices, origin) + 1;
    map_put(&m->choices, origin, made);
    if (m->side == SOURCE && m->run->mode.own_choices)
        has |= HAS_OWN_CHOICE;
    return term_choice(origin, width, (unsigned)made, has);
}

Term choose(Machine *m, Term origin, unsigned width) {
    /* What is chosen about a value with undef in it is chosen again at each use. That is exact only
     * where the undef is certain, and otherwise safe only for a refutation. */
    bool again = m->run->mode.concrete && m->side == SOURCE;
    return new_choice(m, origin, width, again ? origin->has & HAS_UNDEF : 0);
}

Lane lane_pick(Machine *m, Lane lane) {
    if (is_false(lane.undef))
        return lane;
    Lane picked = lane;
    picked.bits = new_choice(m, lane.bits, lane.bits->width, HAS_UNDEF);
    picked.provenance = lane.provenance ? bv_like(lane.provenance, 0) : NULL;
    lane = lane_ite(lane.undef, picked, lane);
    lane.undef = m->terms->no;
    return lane;
}

bool lane_has_picks(Lane lane) {
    return (lane.bits->has | lane.poison->has | lane.undef->has |
            (lane.provenance ? lane.provenance->has : 0)) &
           HAS_UNDEF;
}

static Term pick_again(void *m, Term choice) {
    return new_choice(m, choice->args[0], choice->width, HAS_UNDEF);
}

static Term pick_for_good(void *m, Term choice) {
    return new_choice(m, choice->args[0], choice->width, 0);
}

static Term pick_end(void *which, Term choice) {
    return bv_like(choice, *(size_t *)which ? ~(Word)0 : 0);
}

static Lane replace_picks(Machine *m, Lane lane, TermReplacer *replace) {
    Term parts[] = {lane.bits, lane.poison, lane.undef, lane.provenance};
    term_replace(parts, COUNT_OF(parts), HAS_UNDEF, replace, m);
    return (Lane){parts[0], parts[1], parts[2], parts[3]};
}

Lane lane_repick(Machine *m, Lane lane) {
    return lane_has_picks(lane) ? replace_picks(m, lane, pick_again) : lane;
}

Lane lane_freeze(Machine *m, Lane lane) {
    lane = replace_picks(m, undef_freeze(m, lane), pick_for_good);
    Term loose = bool_or(lane.poison, lane.undef);
    lane.poison = lane.undef = m->terms->no;
    if (is_false(loose))
        return lane;
    Lane picked = lane;
    picked.bits = choose(m, lane.bits, lane.bits->width);
    picked.provenance = lane.provenance ? bv_like(lane.provenance, 0) : NULL;
    return lane_ite(loose, picked, lane);
}

Lane lane_require(Machine *m, Lane lane, const char *why) {
    undefined_if(m, lane.poison, why);
    undefined_if(m, lane.undef, why);
    lane.poison = lane.undef = m->terms->no;
    if (!lane_has_picks(lane)) {
        undef_demand(m, lane.bits);
        return lane;
    }
    /* Two picks that are far apart nearly always show it, which saves the solver from finding them.
     */
    if (m->side == SOURCE) {
        Term ends[] = {lane.bits, lane.bits};
        for (size_t i = 0; i < COUNT_OF(ends); i++)
            term_replace(&ends[i], 1, HAS_UNDEF, pick_end, &i);
        undefined_if(m, bv_ne(ends[0], ends[1]), why);
    }
    Lane settled = replace_picks(m, lane, pick_for_good);
    undefined_if(m, bv_ne(lane.bits, settled.bits), why);
    undef_demand(m, settled.bits);
    return settled;
}

static Term outside(Term bits, const Range *range) {
    Term inside = bits->terms->no;
    for (unsigned i = 0; i < range->count; i += 2)
        inside = bool_or(inside, bv_ult(bv_offset(bits, -range->bounds[i]),
                                        bv_like(bits, range->bounds[i + 1] - range->bounds[i])));
    return bool_not(inside);
}

/* Bit by bit, so that a stricter alignment plainly implies a looser one. */
Term is_misaligned(Term address, uint64_t align) {
    unsigned bits = word_length(align) - 1;
    Term low =
        bits ? bv_extract(address, 0, bits < address->width ? bits : address->width) : address;
    if (bits && low->op == OP_SUM)
        return bool_not(bv_is(low, 0));
    Term any = address->terms->no;
    for (unsigned i = 0; i < bits && i < low->width; i++)
        any = bool_or(any, bv_extract(low, i, 1));
    return any;
}

static Term breaks_facts(Machine *m, Lane lane, Leaf leaf, const Facts *facts) {
    Term broken = m->terms->no, bits = lane.bits;
    if (leaf.kind == KIND_POINTER && facts->claims & NO_NULL)
        broken = pointer_is_null(m, lane);
    if (leaf.kind == KIND_POINTER && facts->align > 1 && !facts->by_value)
        broken = bool_or(broken, is_misaligned(bits, facts->align));
    if (leaf.is_limb && facts->range_count)
        unsupported(m, "a range on an integer of over 128 bits");
    for (unsigned i = 0; leaf.kind == KIND_INTEGER && i < facts->range_count; i++)
        broken = bool_or(broken, outside(bits, &facts->ranges[i]));
    if (facts->banned_classes && leaf.kind == KIND_ODD_FLOAT)
        unsupported(m, "nofpclass on a long double");
    if (facts->banned_classes && leaf.kind == KIND_FLOAT)
        broken = float_in_classes(bits, leaf.format, facts->banned_classes);
    return broken;
}

static Lane lane_constrain(Machine *m, Lane lane, Leaf leaf, const Facts *facts) {
    if (facts->claims & NO_UNDEF || facts->bytes || facts->bytes_or_null) {
        lane = lane_require(m, lane, "a value marked noundef is poison or undef");
        undefined_if(m, breaks_facts(m, lane, leaf, facts),
                     "a value marked noundef breaks nonnull, align, range or nofpclass");
    } else if (facts->claims & NO_NULL || facts->align > 1 || facts->range_count ||
               facts->banned_classes) {
        lane = lane_pick(m, lane);
        lane.poison = bool_or(lane.poison, breaks_facts(m, lane, leaf, facts));
    }
    const char *why = "a pointer marked dereferenceable is not";
    if (facts->bytes && leaf.kind == KIND_POINTER)
        undefined_if(m, pointer_is_unusable(m, lane, bv_like(lane.bits, facts->bytes)), why);
    if (facts->bytes_or_null && leaf.kind == KIND_POINTER) {
        Term unusable = pointer_is_unusable(m, lane, bv_like(lane.bits, facts->bytes_or_null));
        undefined_if(m, bool_and(unusable, bool_not(bv_is(lane.bits, 0))), why);
    }
    return lane;
}

void value_constrain(Machine *m, Value value, LLVMTypeRef type, const Facts *facts) {
    const Shape *shape = shape_of(m, type);
    for (size_t i = 0; i < shape->count; i++)
        value[i] = lane_constrain(m, value[i], shape->leaves[i], facts);
}
