/* Truth values as ordered decision diagrams, and choices between wider terms.
 *
 * Two programs that reach a block under the same tests get the same diagram, however their branches
 * are arranged. The oldest atom is on top, so a diagram asks its questions in the order in which
 * the program does, and grows no faster than the program. An operation that runs out of fuel
 * becomes an atom itself: that hides structure, but never changes a value. */
#include "term.h"

#define FUEL 4000
#define MAX_CASES 24

enum { MEMO_ITE = 1 << 16, MEMO_RESTRICT, MEMO_FOCUS };

static Term top_atom(Term a) {
    return a->op == OP_BRANCH ? a->args[0] : a;
}

static Term older(Term a, Term b) {
    return is_const(b) || (!is_const(a) && a->id < b->id) ? a : b;
}

static Term cofactor(Term a, Term atom, bool value) {
    if (top_atom(a) != atom)
        return a;
    if (a == atom)
        return value ? a->terms->yes : a->terms->no;
    return a->args[value ? 1 : 2];
}

static Term branch(Term atom, Term high, Term low) {
    if (high == low)
        return high;
    if (is_true(high) && is_false(low))
        return atom;
    return term_node(atom->terms, OP_BRANCH, 1, 0, TERMS(atom, high, low));
}

Term bool_not(Term a) {
    if (!a->negation) {
        Term atom = top_atom(a);
        Term high = bool_not(cofactor(a, atom, true));
        a->negation = branch(atom, high, bool_not(cofactor(a, atom, false)));
        a->negation->negation = a;
    }
    return a->negation;
}

/* NULL once the fuel is gone. */
static Term apply(Term f, Term g, Term h) {
    Terms *terms = f->terms;
    if (is_const(f))
        return f->value ? g : h;
    g = g == f ? terms->yes : g == f->negation ? terms->no : g;
    h = h == f ? terms->no : h == f->negation ? terms->yes : h;
    if (g == h)
        return g;
    if (is_const(g) && is_const(h))
        return g->value ? f : bool_not(f);
    Term known = memo_get(MEMO_ITE, f, g, h);
    if (known || --terms->fuel < 0)
        return known;
    Term atom = older(top_atom(f), older(top_atom(g), top_atom(h)));
    Term high = apply(cofactor(f, atom, true), cofactor(g, atom, true), cofactor(h, atom, true));
    Term low = apply(cofactor(f, atom, false), cofactor(g, atom, false), cofactor(h, atom, false));
    return high && low ? memo_put(MEMO_ITE, f, g, h, branch(atom, high, low)) : NULL;
}

static Term bool_ite(Term f, Term g, Term h) {
    f->terms->fuel = FUEL;
    Term result = apply(f, g, h);
    return result ? result
                  : memo_put(MEMO_ITE, f, g, h, term_node(f->terms, OP_ITE, 1, 0, TERMS(f, g, h)));
}

Term bool_and(Term a, Term b) {
    return a->id < b->id ? bool_ite(a, b, a->terms->no) : bool_ite(b, a, a->terms->no);
}

Term bool_or(Term a, Term b) {
    return a->id < b->id ? bool_ite(a, a->terms->yes, b) : bool_ite(b, a->terms->yes, a);
}

Term bool_xor(Term a, Term b) {
    return bool_ite(a, bool_not(b), b);
}

bool bool_implies(Term a, Term b) {
    return bool_and(a, b) == a;
}

static void add_atoms(Term a, TermList *atoms) {
    if (is_const(a) || a->mark == a->terms->mark)
        return;
    a->mark = a->terms->mark;
    if (a->op != OP_BRANCH && a->op != OP_ITE) {
        VEC_PUSH(*atoms, a);
        return;
    }
    for (size_t i = 0; i < 3; i++)
        add_atoms(a->args[i], atoms);
}

void bool_atoms(Term a, TermList *atoms) {
    a->terms->mark++;
    add_atoms(a, atoms);
}

static void add_leaves(Term term, TermList *cases) {
    if (term->mark == term->terms->mark)
        return;
    term->mark = term->terms->mark;
    if (term->op != OP_ITE) {
        VEC_PUSH(*cases, term);
        return;
    }
    add_leaves(term->args[1], cases);
    add_leaves(term->args[2], cases);
}

void term_cases(Term term, TermList *cases) {
    term->terms->mark++;
    add_leaves(term, cases);
}

/* Coudert and Madre's restrict: drops from `f` the tests that `care` decides. */
static Term restrict_to(Term f, Term care) {
    if (is_const(f) || is_const(care))
        return f;
    if (f == care)
        return f->terms->yes;
    Term result = memo_get(MEMO_RESTRICT, f, care, NULL);
    if (result || --f->terms->fuel < 0)
        return result;
    Term atom = older(top_atom(f), top_atom(care));
    Term care_high = cofactor(care, atom, true), care_low = cofactor(care, atom, false);
    if (is_false(care_high) || is_false(care_low)) {
        result = restrict_to(cofactor(f, atom, is_false(care_low)),
                             is_false(care_low) ? care_high : care_low);
    } else if (atom != top_atom(f)) {
        Term either = apply(care_high, f->terms->yes, care_low);
        result = either ? restrict_to(f, either) : NULL;
    } else {
        Term high = restrict_to(cofactor(f, atom, true), care_high);
        Term low = restrict_to(cofactor(f, atom, false), care_low);
        result = high && low ? branch(atom, high, low) : NULL;
    }
    return result ? memo_put(MEMO_RESTRICT, f, care, NULL, result) : NULL;
}

static Term bool_focus(Term f, Term care) {
    f->terms->fuel = FUEL;
    Term within = apply(f, care, f->terms->no);
    Term result = within ? restrict_to(within, care) : NULL;
    return result ? result : f;
}

Term term_ite(Term condition, Term then, Term otherwise) {
    if (is_const(condition) || then == otherwise)
        return is_false(condition) ? otherwise : then;
    if (then->width == 1)
        return bool_ite(condition, then, otherwise);
    if (condition->low)
        return term_ite(bool_not(condition), otherwise, then);
    if (then->op == OP_ITE && then->args[0] == condition)
        return term_ite(condition, then->args[1], otherwise);
    if (otherwise->op == OP_ITE && otherwise->args[0] == condition)
        return term_ite(condition, then, otherwise->args[2]);
    return term_node(then->terms, OP_ITE, then->width, 0, TERMS(condition, then, otherwise));
}

/* The distinct values of a tree of choices, oldest first, each with the condition for it. */
typedef struct {
    Term values[MAX_CASES], conditions[MAX_CASES];
    size_t count, visits;
} Cases;

static bool add_cases(Cases *cases, Term term, Term when) {
    if (is_false(when))
        return true;
    if (++cases->visits > 4 * MAX_CASES)
        return false;
    if (term->op == OP_ITE)
        return add_cases(cases, term->args[1], bool_and(when, term->args[0])) &&
               add_cases(cases, term->args[2], bool_and(when, bool_not(term->args[0])));
    size_t at = 0;
    while (at < cases->count && cases->values[at]->id < term->id)
        at++;
    if (at < cases->count && cases->values[at] == term) {
        cases->conditions[at] = bool_or(cases->conditions[at], when);
        return true;
    }
    if (cases->count == MAX_CASES)
        return false;
    for (size_t i = cases->count++; i > at; i--) {
        cases->values[i] = cases->values[i - 1];
        cases->conditions[i] = cases->conditions[i - 1];
    }
    cases->values[at] = term;
    cases->conditions[at] = when;
    return true;
}

static Term focus_cases(Term term, Term care) {
    Cases cases = {0};
    if (!add_cases(&cases, term, care) || !cases.count)
        return term;
    Term result = cases.values[0], covered = cases.conditions[0];
    for (size_t i = 1; i < cases.count; i++) {
        covered = bool_or(covered, cases.conditions[i]);
        result = term_ite(bool_focus(cases.conditions[i], covered), cases.values[i], result);
    }
    return result;
}

Term term_focus(Term term, Term care) {
    if (is_const(term) || (term->width != 1 && term->op != OP_ITE))
        return term;
    Term known = memo_get(MEMO_FOCUS, term, care, NULL);
    if (known)
        return known;
    return memo_put(MEMO_FOCUS, term, care, NULL,
                    term->width == 1 ? bool_focus(term, care) : focus_cases(term, care));
}
