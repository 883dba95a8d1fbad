/* The last operation between a term and a hole. Each check stops at the first lane that disagrees,
 * which is nearly always the first or the second. */
#include "terms.h"

#define EFFORT_AS_IS 4
#define EFFORT_WITH_CONSTANT 110
#define EFFORT_WITH_TERM 35
/* No operation on two terms costs less, by either goal. */
#define LEAST_COST 3

/* `b` is read with this `step`, so that a constant needs no lanes. */
__attribute__((always_inline)) static inline bool
fits(const Hole *hole, Op op, unsigned width, const uint64_t *a, const uint64_t *b, size_t step) {
    FOR_EACH_ITEM (i, hole->cared)
        if ((op_apply(op, width, a[i], b[i * step], 0) & hole->care[i]) != hole->want[i])
            return false;
    return true;
}

static void offer(Search *search, const Hole *hole, Op op, const Term *a, const Term *b) {
    Term term = term_make(search, op, hole->width, a, b, NULL);
    hole_offer(search, hole, &term);
}

static void offer_constant(Search *search, const Hole *hole, Op op, const Term *a, uint64_t value) {
    Term constant = term_constant(a->node.width, value);
    offer(search, hole, op, a, &constant);
}

void finish_as_is(Search *search, const Hole *hole, const Term *term) {
    search->answer->effort += EFFORT_AS_IS;
    if (term->node.width == hole->width &&
        fits(hole, OP_TRUNC, hole->width, term->lanes, term->lanes, 0))
        hole_offer(search, hole, term);
}

/* ---- Solving for a constant ----------------------------------------------------------------- */

/* What the lanes demand of a constant's bits. */
typedef struct {
    uint64_t ones, zeros;
} Demand;

/* The constants that meet a demand and are likely to be short. Gives their number. */
static unsigned short_constants(Demand demand, unsigned width, uint64_t constants[4]) {
    if (demand.ones & demand.zeros)
        return 0;
    uint64_t all = width_mask(width), free_bits = all & ~demand.zeros;
    const uint64_t forms[] = {demand.ones, free_bits & UINT8_MAX, free_bits & UINT16_MAX,
                              free_bits & UINT32_MAX, free_bits};
    unsigned count = 0;
    for (size_t i = 0; i < COUNT_OF(forms) && count < 4; i++)
        if ((forms[i] & demand.ones) == demand.ones && (!count || constants[count - 1] != forms[i]))
            constants[count++] = forms[i];
    return count;
}

/* The bits below the lowest that does not matter. A sum's other bits depend on unknown carries. */
static uint64_t low_run(uint64_t care) {
    return care & ~(care + 1);
}

static uint64_t odd_inverse(uint64_t odd) {
    uint64_t inverse = odd;
    for (int i = 0; i < 5; i++)
        inverse *= 2 - odd * inverse;
    return inverse;
}

/* OP_SUB stands for the constant minus the term. */
__attribute__((always_inline)) static inline Demand demand_of(Op op, uint64_t have, uint64_t want,
                                                              uint64_t care) {
    uint64_t value = want;
    if (op == OP_AND || op == OP_OR) {
        if ((op == OP_AND ? want & ~have : have & ~want) & care)
            return (Demand){1, 1};
        care &= op == OP_AND ? have : ~have;
    } else if (op == OP_XOR) {
        value ^= have;
    } else if (op == OP_MUL) {
        unsigned zeros = have ? (unsigned)__builtin_ctzll(have) : 0;
        care = have ? low_run(care) >> zeros : 0;
        value = (want >> zeros) * odd_inverse(have >> zeros);
    } else {
        care = low_run(care);
        value = op == OP_ADD ? want - have : want + have;
    }
    return (Demand){value & care, ~value & care};
}

__attribute__((always_inline)) static inline void solve_bits(Search *search, const Hole *hole,
                                                             const Term *term, Op op) {
    Demand all = {0};
    FOR_EACH_ITEM (i, hole->cared) {
        Demand here = demand_of(op, term->lanes[i], hole->want[i], hole->care[i]);
        all = (Demand){all.ones | here.ones, all.zeros | here.zeros};
        if (all.ones & all.zeros)
            return;
    }
    uint64_t constants[4];
    for (unsigned i = 0, count = short_constants(all, hole->width, constants); i < count; i++) {
        Term constant = term_constant(hole->width, constants[i]);
        uint64_t neutral = op == OP_AND ? width_mask(hole->width) : op == OP_MUL;
        if (op == OP_SUB)
            offer(search, hole, op, &constant, term);
        else if (constants[i] != neutral &&
                 fits(hole, op, hole->width, term->lanes, &constants[i], 0))
            offer(search, hole, op, term, &constant);
    }
}

__attribute__((always_inline)) static inline void
try_constant(Search *search, const Hole *hole, const Term *term, Op op, uint64_t value) {
    value &= width_mask(term->node.width);
    if (fits(hole, op, term->node.width, term->lanes, &value, 0))
        offer_constant(search, hole, op, term, value);
}

static unsigned sign_bits(uint64_t value, unsigned width) {
    return (unsigned)__builtin_clrsbll(as_signed(value, width));
}

/* For the other operations, one lane that changes the term suggests the constant. */
static void solve_by_example(Search *search, const Hole *hole, const Term *term) {
    unsigned width = hole->width;
    bool clamped = false;
    FOR_EACH_ITEM (i, hole->cared) {
        uint64_t have = term->lanes[i], want = hole->want[i];
        if ((have & hole->care[i]) == want)
            continue;
        if (!clamped) {
            try_constant(search, hole, term, have > want ? OP_UMIN : OP_UMAX, want);
            try_constant(search, hole, term, OP_SMIN, want);
            try_constant(search, hole, term, OP_SMAX, want);
            clamped = true;
        }
        if (!have && want)
            return;
        if (!want || want == width_mask(width))
            continue;
        unsigned left = (unsigned)(__builtin_ctzll(want) - __builtin_ctzll(have));
        unsigned right = (unsigned)(__builtin_clzll(want) - __builtin_clzll(have));
        unsigned signed_right = sign_bits(want, width) - sign_bits(have, width);
        if (left < width)
            try_constant(search, hole, term, OP_SHL, left);
        if (right < width)
            try_constant(search, hole, term, OP_LSHR, right);
        if (signed_right < width)
            try_constant(search, hole, term, OP_ASHR, signed_right);
        if (have > want)
            try_constant(search, hole, term, OP_USUBSAT, have - want);
        return;
    }
}

/* A constant shifted by the term shows the most of itself where it is shifted least. */
static void solve_shifted(Search *search, const Hole *hole, const Term *term) {
    uint64_t least = hole->width, shifted = 0;
    FOR_EACH_ITEM (i, hole->cared) {
        if (term->lanes[i] >= 2U * hole->width)
            return;
        shifted = term->lanes[i] < least ? hole->want[i] : shifted;
        least = term->lanes[i] < least ? term->lanes[i] : least;
    }
    for (Op op = OP_SHL; least < hole->width && op <= OP_LSHR; op++) {
        Term constant =
            term_constant(hole->width, op == OP_SHL ? shifted >> least : shifted << least);
        uint64_t wrong = 0;
        for (unsigned i = 0; i < LANES && !wrong; i++)
            wrong = (op_apply(op, hole->width, constant.node.value, term->lanes[i], 0) &
                     hole->care[i]) ^
                    hole->want[i];
        if (!wrong)
            offer(search, hole, op, &constant, term);
    }
}

/* Whether the term lies in one interval in the `inside` lanes and in no other. Adding `bias` puts
 * signed numbers in order. */
static void solve_interval(Search *search, const Hole *hole, const Term *term, bool inside,
                           uint64_t bias) {
    uint64_t within = hole->cared & (inside ? hole->truth : ~hole->truth);
    uint64_t low = UINT64_MAX, high = 0, all = width_mask(term->node.width);
    uint64_t outside = hole->cared & ~within;
    if (!within || !outside)
        return;
    uint64_t probe = term->lanes[__builtin_ctzll(outside)] ^ bias;
    FOR_EACH_ITEM (i, within) {
        uint64_t value = term->lanes[i] ^ bias;
        low = value < low ? value : low;
        high = value > high ? value : high;
        if (low <= probe && probe <= high)
            return;
    }
    bool below = false, above = false;
    FOR_EACH_ITEM (i, outside) {
        uint64_t value = term->lanes[i] ^ bias;
        if (low <= value && value <= high)
            return;
        below |= value < low;
        above |= value > high;
    }
    Op less = bias ? OP_SLT : OP_ULT, greater = bias ? OP_SGT : OP_UGT;
    if (low == high && !bias)
        offer_constant(search, hole, inside ? OP_EQ : OP_NE, term, low);
    if (!below)
        offer_constant(search, hole, inside ? less : greater, term, ((high + inside) ^ bias) & all);
    if (!above)
        offer_constant(search, hole, inside ? greater : less, term, ((low - inside) ^ bias) & all);
    if (below && above && low != high) {
        Term start = term_constant(term->node.width, -(low ^ bias));
        Term shifted = term_make(search, OP_ADD, term->node.width, term, &start, NULL);
        offer_constant(search, hole, inside ? OP_ULT : OP_UGT, &shifted, high - low + inside);
    }
}

/* Whether some of the term's bits are the same in the `inside` lanes, and in no other. */
static void solve_mask(Search *search, const Hole *hole, const Term *term, bool inside) {
    uint64_t within = hole->cared & (inside ? hole->truth : ~hole->truth);
    if (!within || within == hole->cared)
        return;
    uint64_t first = term->lanes[__builtin_ctzll(within)], mask = width_mask(term->node.width);
    FOR_EACH_ITEM (i, within)
        if (!(mask &= ~(term->lanes[i] ^ first)))
            return;
    uint64_t needed = 0;
    FOR_EACH_ITEM (i, hole->cared & ~within) {
        uint64_t differing = (term->lanes[i] ^ first) & mask;
        if (!differing)
            return;
        needed |= differing;
    }
    Term bits = term_constant(term->node.width, needed);
    Term masked = term_make(search, OP_AND, term->node.width, term, &bits, NULL);
    offer_constant(search, hole, inside ? OP_EQ : OP_NE, &masked, first & needed);
}

void finish_with_constant(Search *search, const Hole *hole, const Term *term) {
    unsigned width = term->node.width;
    if ((width != hole->width && hole->width != 1) || width == WIDTH_OPAQUE ||
        cost_in_hole(search, hole, term) + LEAST_COST >= search->limit)
        return;
    search->answer->effort += EFFORT_WITH_CONSTANT;
    if (width == 1) {
        try_constant(search, hole, term, OP_XOR, 1);
    } else if (hole->width == 1) {
        for (int inside = 0; inside < 2; inside++) {
            solve_interval(search, hole, term, inside, 0);
            solve_interval(search, hole, term, inside, NODE(width - 1));
            solve_mask(search, hole, term, inside);
        }
    } else {
        solve_bits(search, hole, term, OP_ADD);
        solve_bits(search, hole, term, OP_SUB);
        solve_bits(search, hole, term, OP_AND);
        solve_bits(search, hole, term, OP_OR);
        solve_bits(search, hole, term, OP_XOR);
        solve_bits(search, hole, term, OP_MUL);
        solve_by_example(search, hole, term);
        solve_shifted(search, hole, term);
    }
}

/* ---- Matching another term ------------------------------------------------------------------ */

__attribute__((always_inline)) static inline void try_terms(Search *search, const Hole *hole, Op op,
                                                            const Term *a, const Term *b) {
    if (fits(hole, op, a->node.width, a->lanes, b->lanes, 1))
        offer(search, hole, op, a, b);
}

static void try_arithmetic(Search *search, const Hole *hole, const Term *a, const Term *b) {
    try_terms(search, hole, OP_ADD, a, b);
    try_terms(search, hole, OP_MUL, a, b);
    try_terms(search, hole, OP_UMIN, a, b);
    try_terms(search, hole, OP_UMAX, a, b);
    try_terms(search, hole, OP_SMIN, a, b);
    try_terms(search, hole, OP_SMAX, a, b);
    try_terms(search, hole, OP_UADDSAT, a, b);
    for (int swap = 0; swap < 2; swap++) {
        const Term *left = swap ? b : a, *right = swap ? a : b;
        try_terms(search, hole, OP_SUB, left, right);
        try_terms(search, hole, OP_SHL, left, right);
        try_terms(search, hole, OP_LSHR, left, right);
        try_terms(search, hole, OP_ASHR, left, right);
        try_terms(search, hole, OP_USUBSAT, left, right);
    }
}

/* One pass rules out each predicate that disagrees with some lane. */
static void try_compares(Search *search, const Hole *hole, const Term *a, const Term *b) {
    enum { COMPARES = OP_SLE - OP_EQ + 1 };
    /* For each way that two numbers can stand, the predicates that hold, from OP_EQ up. */
    enum { EQUAL = 0x2a9, UNEQUAL = 0x2, ABOVE = 0xc, BELOW = 0x30, MORE = 0xc0, LESS = 0x300 };
    uint64_t possible = width_mask(COMPARES), sign = NODE(a->node.width - 1);
    FOR_EACH_ITEM (i, hole->cared) {
        uint64_t x = a->lanes[i], y = b->lanes[i];
        uint64_t holding =
            x == y ? EQUAL
                   : UNEQUAL | (x > y ? ABOVE : BELOW) | ((x ^ sign) > (y ^ sign) ? MORE : LESS);
        if (!(possible &= hole->want[i] ? holding : ~holding))
            return;
    }
    FOR_EACH_ITEM (predicate, possible)
        offer(search, hole, (Op)(OP_EQ + predicate), a, b);
}

void finish_with_terms(Search *search, const Hole *hole, const Term *term, const Terms *others) {
    unsigned width = term->node.width, cost = cost_in_hole(search, hole, term) + LEAST_COST;
    if ((width != hole->width && hole->width != 1) || width == WIDTH_OPAQUE)
        return;
    for (size_t i = 0; i < others->count && cost < search->limit; i++) {
        const Term *other = others->items[i];
        Nodes shared = other->kept & (hole->kept | term->kept);
        search->answer->effort += 2;
        if (cost + other->cost - nodes_cost(search, shared) >= search->limit)
            continue;
        search->answer->effort += EFFORT_WITH_TERM;
        if (width != hole->width) {
            try_compares(search, hole, term, other);
            continue;
        }
        try_terms(search, hole, OP_AND, term, other);
        try_terms(search, hole, OP_OR, term, other);
        try_terms(search, hole, OP_XOR, term, other);
        if (width > 1)
            try_arithmetic(search, hole, term, other);
    }
}

/* ---- Choices -------------------------------------------------------------------------------- */

typedef struct {
    const Term *term;
    uint64_t right; /* the lanes in which it fits */
} Arm;

typedef VEC(Arm) Arms;

static bool constant_for(const Hole *hole, uint64_t lanes, Term *constant) {
    Demand demand = {0};
    FOR_EACH_ITEM (i, lanes) {
        demand =
            (Demand){demand.ones | hole->want[i], demand.zeros | (hole->care[i] ^ hole->want[i])};
        if (demand.ones & demand.zeros)
            return false;
    }
    *constant = term_constant(hole->width, demand.ones);
    return hole->width != WIDTH_OPAQUE;
}

/* The cheapest that fits in these lanes, or NULL. */
static const Term *arm_for(Search *search, const Hole *hole, const Arms *arms, uint64_t lanes,
                           Term *constant) {
    if (constant_for(hole, lanes, constant))
        return constant;
    search->answer->effort += arms->count / 2;
    for (size_t i = 0; i < arms->count; i++)
        if ((arms->items[i].right & lanes) == lanes)
            return arms->items[i].term;
    return NULL;
}

void finish_with_choice(Search *search, const Hole *hole) {
    Term constants[2];
    if (hole->cast == OP_INPUT && constant_for(hole, hole->cared, &constants[0]))
        hole_offer(search, hole, &constants[0]);
    const Terms *terms = &search->all[hole->width], *conditions = &search->all[1];
    Arms arms = {0};
    for (size_t i = 0; conditions->count && i < terms->count; i++) {
        Arm arm = {terms->items[i], 0};
        if (cost_in_hole(search, hole, arm.term) + LEAST_COST >= search->limit)
            continue;
        for (unsigned lane = 0; lane < LANES; lane++)
            arm.right |= (uint64_t)((arm.term->lanes[lane] & hole->care[lane]) == hole->want[lane])
                         << lane;
        search->answer->effort += LANES;
        if (arm.right & hole->cared)
            VEC_PUSH(arms, arm);
    }
    for (size_t i = 0; i < conditions->count && !search_is_spent(search); i++) {
        const Term *condition = conditions->items[i];
        if (cost_in_hole(search, hole, condition) + LEAST_COST >= search->limit)
            continue;
        uint64_t set = 0;
        for (unsigned lane = 0; lane < LANES; lane++)
            set |= condition->lanes[lane] << lane;
        search->answer->effort += LANES;
        if (!(hole->cared & set) || !(hole->cared & ~set))
            continue;
        const Term *yes = arm_for(search, hole, &arms, hole->cared & set, &constants[0]);
        const Term *no =
            yes ? arm_for(search, hole, &arms, hole->cared & ~set, &constants[1]) : NULL;
        if (no && no != yes) {
            Term choice = term_make(search, OP_SELECT, hole->width, condition, yes, no);
            hole_offer(search, hole, &choice);
        }
    }
    free(arms.items);
}
