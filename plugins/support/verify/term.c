/* The store of terms, and walks over them. Nothing here depends on an address, so results repeat.
 */
#include "term.h"

#include <stdio.h>
#include <string.h>

/* Walks recurse, and this keeps them within a thread's stack. */
#define MAX_DEPTH 3000
#define CHUNK_SIZE (((size_t)64 << 10) - 16)

unsigned word_length(Word value) {
    if (value >> 64)
        return 128 - (unsigned)__builtin_clzll((uint64_t)(value >> 64));
    return value ? 64 - (unsigned)__builtin_clzll((uint64_t)value) : 0;
}

/* For large blocks calloc may hand the pages back to the system, only to fault them in again. */
static void *zeroed(size_t count, size_t size) {
    size_t capacity = 0;
    return memset(mem_reserve(NULL, &capacity, count, size), 0, count * size);
}

static void terms_grow(Terms *terms) {
    size_t capacity = terms->capacity ? 4 * terms->capacity : 1024;
    Term *slots = zeroed(capacity, sizeof(Term));
    for (size_t i = 0; i < terms->capacity; i++) {
        if (!terms->slots[i])
            continue;
        size_t at = terms->slots[i]->hash;
        while (slots[at & (capacity - 1)])
            at++;
        slots[at & (capacity - 1)] = terms->slots[i];
    }
    free(terms->slots);
    free(terms->memos);
    terms->slots = slots;
    terms->memos = zeroed(capacity / 2, sizeof(*terms->memos));
    terms->capacity = capacity;
}

Terms *terms_create(size_t work_limit) {
    Terms *terms = mem_alloc(1, sizeof(*terms));
    terms->work_limit = work_limit;
    terms_grow(terms);
    terms->no = term_node(terms, OP_CONST, 1, 0, NULL, 0);
    terms->yes = term_node(terms, OP_CONST, 1, 1, NULL, 0);
    terms->no->negation = terms->yes;
    terms->yes->negation = terms->no;
    terms->yes->low = true;
    return terms;
}

void terms_destroy(Terms *terms) {
    if (!terms)
        return;
    pool_destroy(&terms->pool);
    free(terms->slots);
    free(terms->memos);
    free(terms);
}

void terms_give_up(Terms *terms, const char *format, ...) {
    va_list args;
    va_start(args, format);
    vsnprintf(terms->why, sizeof(terms->why), format, args);
    va_end(args);
    longjmp(*terms->escape, 1);
}

bool terms_try(Terms *terms, void (*work)(void *context), void *context) {
    jmp_buf escape, *outer = terms->escape;
    terms->escape = &escape;
    if (setjmp(escape)) {
        terms->escape = outer;
        return false;
    }
    work(context);
    terms->escape = outer;
    return true;
}

void terms_spend(Terms *terms, size_t work) {
    terms->work += work;
    if (terms->work > terms->work_limit)
        terms_give_up(terms, "the function is too large to encode");
}

void *terms_alloc(Terms *terms, size_t count, size_t size) {
    size_t bytes = (count * size + 16) & ~(size_t)15;
    terms_spend(terms, bytes / 32);
    if (bytes > CHUNK_SIZE / 4)
        return pool_adopt(&terms->pool, zeroed(bytes, 1));
    if (bytes > terms->spare_size) {
        terms->spare = pool_adopt(&terms->pool, zeroed(CHUNK_SIZE, 1));
        terms->spare_size = CHUNK_SIZE;
    }
    terms->spare_size -= bytes;
    return terms->spare + terms->spare_size;
}

static uint64_t mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 29);
}

static struct Memo *memo_slot(unsigned key, Term a, Term b, Term c) {
    uint64_t hash = mix(mix(key, (uint64_t)a->id << 32 | (b ? b->id : 0)), c ? c->id : 0);
    return &a->terms->memos[hash & (a->terms->capacity / 2 - 1)];
}

Term memo_get(unsigned key, Term a, Term b, Term c) {
    const struct Memo *memo = memo_slot(key, a, b, c);
    return memo->key == key && memo->a == a && memo->b == b && memo->c == c ? memo->result : NULL;
}

Term memo_put(unsigned key, Term a, Term b, Term c, Term result) {
    terms_spend(a->terms, 1);
    *memo_slot(key, a, b, c) = (struct Memo){a, b, c, result, key};
    return result;
}

static Word bound_of_sum(Term node) {
    Word sum = node->value;
    for (size_t i = 0; i < node->count; i++)
        if (__builtin_add_overflow(sum, node->args[i]->max, &sum))
            return ~(Word)0;
    return sum;
}

static Word upper_bound(Term node) {
    const Term *args = node->args;
    Word bound = 0;
    switch (node->op) {
    case OP_CONST:
        return node->value;
    case OP_ITE:
        return args[1]->max > args[2]->max ? args[1]->max : args[2]->max;
    case OP_SUM:
        return bound_of_sum(node);
    case OP_MUL:
        return __builtin_mul_overflow(args[0]->max, args[1]->max, &bound) ? ~(Word)0 : bound;
    case OP_UDIV:
        return is_const(args[1]) && args[1]->value ? args[0]->max / args[1]->value : ~(Word)0;
    case OP_UREM:
        return is_const(args[1]) && args[1]->value ? args[1]->value - 1 : args[0]->max;
    case OP_AND:
        return args[0]->max < args[1]->max ? args[0]->max : args[1]->max;
    case OP_OR:
    case OP_XOR:
        return word_mask(word_length(args[0]->max | args[1]->max));
    case OP_LSHR:
        return args[0]->max;
    case OP_EXTRACT:
        return args[0]->max >> (unsigned)node->value;
    case OP_CONCAT:
        for (size_t i = node->count; i-- > 0;)
            bound = bound << args[i]->width | args[i]->max;
        return bound;
    default:
        return ~(Word)0;
    }
}

static void describe(Term node) {
    for (size_t i = 0; i < node->count && node->op != OP_CHOICE; i++) {
        node->has |= node->args[i]->has;
        if (node->args[i]->depth >= node->depth)
            node->depth = node->args[i]->depth + 1;
    }
    node->has |= (node->op == OP_INPUT ? HAS_INPUT : 0) | (node->op == OP_FLOAT ? HAS_FLOAT : 0);
    node->has =
        node->width ? node->has & ~(HAS_BLANK | HAS_MEMORY) : (node->has & ~HAS_LOOSE) | HAS_MEMORY;
    Word bound = upper_bound(node);
    node->max = bound < word_mask(node->width) ? bound : word_mask(node->width);
    node->low = node->op == OP_BRANCH && node->args[2]->low;
    node->table = node->op == OP_CONST ||
                  (node->op == OP_ITE && node->args[1]->table && node->args[2]->table);
    if (node->depth > MAX_DEPTH)
        terms_give_up(node->terms, "the function's formulas nest too deeply");
}

Term term_node(Terms *terms, Op op, unsigned width, Word value, const Term *args, size_t count) {
    uint64_t hash = mix(mix(op << 8 | width, (uint64_t)value), (uint64_t)(value >> 64));
    for (size_t i = 0; i < count; i++)
        hash = mix(hash, args[i]->id);
    size_t at = (uint32_t)hash & (terms->capacity - 1);
    for (Term old; (old = terms->slots[at]); at = (at + 1) & (terms->capacity - 1))
        if (old->hash == (uint32_t)hash && old->op == op && old->width == width &&
            old->value == value && old->count == count &&
            (!count || memcmp(old->args, args, count * sizeof(Term)) == 0))
            return old;

    Term node = terms_alloc(terms, 1, sizeof(*node) + count * sizeof(Term));
    node->terms = terms;
    node->op = op;
    node->width = width;
    node->value = value;
    node->count = count;
    node->hash = (uint32_t)hash;
    node->id = (uint32_t)++terms->count;
    for (size_t i = 0; i < count; i++)
        node->args[i] = args[i];
    terms->slots[at] = node;
    if (2 * terms->count > terms->capacity)
        terms_grow(terms);
    describe(node);
    return node;
}

Term term_const(Terms *terms, unsigned width, Word value) {
    if (width == 1)
        return value & 1 ? terms->yes : terms->no;
    return term_node(terms, OP_CONST, width, value & word_mask(width), NULL, 0);
}

Term term_input(Terms *terms, uint64_t name, unsigned width, const Term *args, size_t count) {
    Term input = term_node(terms, OP_INPUT, width, name, args, count);
    if (!terms->oracle)
        return input;
    for (size_t i = 0; i < count; i++)
        if (!is_const(args[i]))
            return input;
    if (!input->link)
        input->link = term_const(terms, width, terms->oracle(terms->oracle_context, input));
    return input->link;
}

Term term_choice(Term origin, unsigned width, unsigned occurrence, unsigned has) {
    Term choice = term_node(origin->terms, OP_CHOICE, width, occurrence << 8 | has, &origin, 1);
    choice->has = HAS_CHOICE | has;
    return choice;
}

static Term as_loose_as(Term old, Term term) {
    if (!is_const(term) && (old->loose || !(old->has & HAS_LOOSE))) {
        term->loose = old->loose;
        term->has = (term->has & ~HAS_LOOSE) | (old->has & HAS_LOOSE);
    }
    return term;
}

static Term rebuild(Term old, const Term *args) {
    Term result = NULL;
    switch (old->op) {
    case OP_INPUT:
        return as_loose_as(
            old, term_input(old->terms, (uint64_t)old->value, old->width, args, old->count));
    case OP_RECORD:
        result = term_node(old->terms, OP_RECORD, old->width, old->value, args, old->count);
        result->has |= old->has & HAS_BLANK;
        return as_loose_as(old, result);
    case OP_BRANCH:
    case OP_ITE:
        return term_ite(args[0], args[1], args[2]);
    case OP_SUM:
        result = bv_like(old, old->value);
        for (size_t i = 0; i < old->count; i++)
            result = bv_add(result, args[i]);
        return result;
    case OP_CONCAT:
        return bv_concat(args, old->count);
    case OP_EXTRACT:
        return bv_extract(args[0], (unsigned)old->value, old->width);
    case OP_SEXT:
        return bv_sext(args[0], old->width);
    case OP_FLOAT:
        return bv_float((FloatOp){.packed = (uint32_t)old->value}, old->width, args, old->count);
    default:
        return bv_binary(old->op, args[0], args[1]);
    }
}

typedef struct {
    uint32_t mark;
    unsigned has;
    TermReplacer *replace;
    void *context;
} Walk;

static Term replace_in(const Walk *walk, Term term) {
    if (!(term->has & walk->has))
        return term;
    if (term->mark == walk->mark)
        return term->image;
    Term image = term;
    bool is_leaf = term->op == OP_CHOICE || (term->loose && walk->has & HAS_LOOSE);
    if (!is_leaf) {
        Term *args = terms_alloc(term->terms, term->count, sizeof(Term));
        for (size_t i = 0; i < term->count; i++)
            args[i] = replace_in(walk, term->args[i]);
        image = rebuild(term, args);
    }
    if (is_leaf || (image->op == OP_INPUT && walk->has & HAS_INPUT && term->op == OP_INPUT))
        image = walk->replace(walk->context, image);
    term->mark = walk->mark;
    return term->image = image;
}

void term_replace(Term *roots, size_t count, unsigned has, TermReplacer *replace, void *context) {
    Walk walk = {0, has, replace, context};
    for (size_t i = 0; i < count; i++) {
        if (!roots[i])
            continue;
        walk.mark = walk.mark ? walk.mark : ++roots[i]->terms->mark;
        roots[i] = replace_in(&walk, roots[i]);
    }
}

static void collect_in(Term term, Op op, unsigned has, TermList *found) {
    if (!(term->has & has) || term->mark == term->terms->mark)
        return;
    term->mark = term->terms->mark;
    for (size_t i = 0; i < term->count && term->op != OP_CHOICE; i++)
        collect_in(term->args[i], op, has, found);
    if (term->op == op)
        VEC_PUSH(*found, term);
}

void term_collect(const Term *roots, size_t count, Op op, unsigned has, TermList *found) {
    if (count)
        roots[0]->terms->mark++;
    for (size_t i = 0; i < count; i++)
        collect_in(roots[i], op, has, found);
}
