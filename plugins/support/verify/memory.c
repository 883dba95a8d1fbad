/* States of memory, as the history of writes that made them, and reads that look back through it.
 *
 * A read passes the writes that plainly miss it, and takes its value from one that plainly hits. At
 * a write that may or may not, an exact read goes on byte by byte under conditions. Any other stays
 * an unknown function of the memory: enough wherever both programs read the same history. */
#include "machine.h"

typedef struct {
    Machine *m;
    uint64_t tag;
    bool pointer, exact;
} Reader;

static Term record(unsigned kind, const Term *args, size_t count) {
    return term_node(args[0]->terms, OP_RECORD, 0, kind, args, count);
}

static Term blank_if(Term memory, Term undef) {
    memory->has |= is_false(undef) ? 0 : HAS_BLANK;
    return memory;
}

Term memory_unknown(Term key) {
    return record(MEMORY_UNKNOWN, &key, 1);
}

Term memory_blank(Terms *terms, bool poison) {
    Term flag = term_const(terms, 1, poison);
    return blank_if(record(MEMORY_BLANK, &flag, 1), bool_not(flag));
}

Term memory_constant(Machine *m, const Object *object) {
    Term memory =
        record(MEMORY_CONSTANT, TERMS(term_const(m->terms, 64, object->contents_hash[m->side])));
    memory->note = object->contents[m->side];
    return memory;
}

static bool is_record(Term memory, MemoryKind kind) {
    return memory->op == OP_RECORD && memory->value == kind;
}

/* Where the target stores what the source did with less poison, it takes the source's record. That
 * only makes the target look worse, and keeps all that follows alike. */
Term memory_store(Machine *m, Term memory, Place place, Lane bytes, uint64_t tag) {
    if (is_record(memory, MEMORY_STORE) && memory->args[1] == place.object &&
        memory->args[2] == place.address && memory->args[3]->width == bytes.bits->width)
        memory = memory->args[0];
    Term args[] = {memory,       place.object, place.address,    bytes.bits,
                   m->terms->no, bytes.undef,  bytes.provenance, term_const(m->terms, 64, tag)};
    Term clean = blank_if(record(MEMORY_STORE, args, COUNT_OF(args)), bytes.undef);
    if (m->side == TARGET && clean->link && !m->run->mode.own_choices &&
        bool_implies(bool_and(m->state.path, bytes.poison), clean->link->args[4]))
        return clean->link;
    args[4] = bytes.poison;
    Term stored = blank_if(record(MEMORY_STORE, args, COUNT_OF(args)), bytes.undef);
    if (m->side == SOURCE)
        clean->link = stored;
    return stored;
}

Term memory_fill(Term memory, Place place, Term size, Lane byte) {
    return blank_if(record(MEMORY_FILL, TERMS(memory, place.object, place.address, size, byte.bits,
                                              byte.poison, byte.undef)),
                    byte.undef);
}

Term memory_copy(Term memory, Place place, Term size, Term from, Place origin) {
    return record(MEMORY_COPY, TERMS(memory, place.object, place.address, size, from, origin.object,
                                     origin.address));
}

Term memory_clobber(Machine *m, Term memory, Term object, Term key) {
    if (object)
        return record(MEMORY_CLOBBER, TERMS(memory, object, key));
    return m->run->mode.concrete ? record(MEMORY_CALL, TERMS(memory, key)) : memory_unknown(key);
}

void memory_leak(Machine *m, Term memory) {
    TermList *found = &m->run->scratch;
    found->count = 0;
    term_collect(&memory, 1, OP_RECORD, HAS_MEMORY, found);
    size_t count = 0;
    Term *held = terms_alloc(m->terms, found->count, sizeof(Term));
    for (size_t i = 0; i < found->count; i++)
        if (is_record(found->items[i], MEMORY_STORE))
            held[count++] = found->items[i]->args[6];
    for (size_t i = 0; i < count; i++)
        locals_named(m, held[i], local_escape);
}

/* ---- Reading -------------------------------------------------------------------------------- */

static Lane read(const Reader *reader, Term memory, Place place, unsigned size);

static Place moved(Place place, Word by) {
    return (Place){place.object, bv_offset(place.address, by)};
}

static Lane read_halves(const Reader *reader, Term memory, Place place, unsigned size,
                        unsigned cut) {
    Lane first = read(reader, memory, place, cut);
    return bytes_join(reader->m, first, read(reader, memory, moved(place, cut), size - cut));
}

static Lane read_vaguely(const Reader *reader, Term memory, Place place, unsigned size) {
    Machine *m = reader->m;
    m->run->vague = true;
    if (local_find(m, place.object) != MAP_ABSENT)
        memory_leak(m, memory);
    Term args[] = {memory, place.object, place.address, term_const(m->terms, 64, reader->tag),
                   NULL};
    unsigned kind = MEMORY_READ + 4 * size;
    Lane lane = lane_of(term_node(m->terms, OP_RECORD, 8 * size, kind, args, 4));
    if (memory->has & HAS_BLANK || undef_is_real(m, ORIGIN_OUTSIDE)) {
        args[4] = lane_pick(m, (Lane){lane.bits, lane.poison, m->terms->yes, NULL}).bits;
        lane.bits = term_node(m->terms, OP_RECORD, 8 * size, kind + 1, args, 5);
    }
    lane.poison = term_node(m->terms, OP_RECORD, 1, kind + 2, args, 4);
    lane.poison->has &= ~HAS_LOOSE;
    lane.bits->has &= ~HAS_LOOSE;
    undef_mark(m, lane.bits, ORIGIN_OUTSIDE);
    if (!reader->pointer)
        return bytes_of(m, lane);
    Term both = term_node(m->terms, OP_RECORD, PROVENANCE_BITS - 1, kind + 3, args, 4);
    both->has &= ~HAS_LOOSE;
    Term object = bv_zext(bv_extract(both, 0, OBJECT_BITS - 1), OBJECT_BITS);
    lane.provenance = m->run->has_tags
                          ? bv_concat(TERMS(object, bv_extract(both, OBJECT_BITS - 1, 8)))
                          : bv_zext(object, PROVENANCE_BITS);
    return lane;
}

static Lane read_constant(const Reader *reader, Term memory, Place place, unsigned size) {
    Term offset = bv_sub(place.address, object_base(reader->m, place.object));
    Lane lane = constant_read(reader->m, memory->note, offset, size, reader->exact);
    return lane.bits ? lane : read_vaguely(reader, memory, place, size);
}

static Lane read_unknown(const Reader *reader, Term key, Place place, unsigned size) {
    Machine *m = reader->m;
    const Object *object = m->run->mode.concrete ? object_find(m->pair, place.object) : NULL;
    /* Only its initializer is sure to be a value that a private variable can have. */
    if (object && object->internal && object->contents[m->side] && !m->pair->options.ignore_callers)
        return read_constant(reader, memory_constant(m, object), place, size);
    if (object && object->kind == OBJECT_HEAP)
        doubt(m, "freshly allocated memory is read");
    return world_bytes(m, key, place, size, reader->pointer, reader->exact);
}

static Term written_size(Term write) {
    return write->value == MEMORY_STORE ? bv_like(write->args[2], write->args[3]->width / 8U)
                                        : write->args[3];
}

/* What the write put at `offset` from its start. */
static Lane read_written(const Reader *reader, Term write, Term offset, unsigned size) {
    const Term *args = write->args;
    Machine *m = reader->m;
    if (write->value == MEMORY_COPY)
        return read(&(Reader){m, 0, reader->pointer, reader->exact}, args[4],
                    (Place){args[5], bv_add(args[6], offset)}, size);
    if (write->value == MEMORY_FILL) {
        Term copies[MAX_WIDTH / 8];
        for (unsigned i = 0; i < size; i++)
            copies[i] = args[4];
        /* Each of the bytes could be picked apart. */
        if (size > 1 && m->side == TARGET)
            undef_demand(m, args[4]);
        return bytes_of(m, (Lane){bv_concat(copies, size), args[5], args[6], NULL});
    }
    Lane stored = {args[3], args[4], args[5], args[6]};
    if (is_const(offset))
        return bytes_slice(m, stored, (unsigned)offset->value, size);
    Lane found = bytes_slice(m, stored, 0, 1);
    for (unsigned i = 1; i < stored.bits->width / 8U; i++)
        found.bits = term_ite(bv_eq(bv_extract(offset, 0, 4), term_const(m->terms, 4, i)),
                              bytes_slice(m, stored, i, 1).bits, found.bits);
    return found;
}

static bool objects_differ(Term a, Term b) {
    return a != b && ((is_const(a) && (is_const(b) || a->value > b->max)) ||
                      (is_const(b) && b->value > a->max));
}

static bool types_differ(const Reader *reader, Term write) {
    if (!reader->tag || write->value != MEMORY_STORE || !write->args[7]->value)
        return false;
    uint64_t other = (uint64_t)write->args[7]->value;
    const void *tags[] = {cache_get(&reader->m->tags, as_key(reader->tag)),
                          cache_get(&reader->m->tags, as_key(other))};
    return tags[1] && !shim_tags_may_alias(tags[0], tags[1]);
}

/* At a merge, or at a write that may or may not hit. */
static Lane read_undecided(const Reader *reader, Term memory, Place place, unsigned size) {
    const Term *args = memory->args;
    if (memory->op == OP_ITE) {
        Lane then = read(reader, args[1], place, size);
        return lane_ite(args[0], then, read(reader, args[2], place, size));
    }
    if (!reader->exact)
        return read_vaguely(reader, memory, place, size);
    if (size > 1 && memory->value != MEMORY_CLOBBER)
        return read_halves(reader, memory, place, size, size / 2);
    Term hit = bv_eq(place.object, args[1]);
    Lane written;
    if (memory->value == MEMORY_CLOBBER) {
        written = read_unknown(reader, args[2], place, size);
    } else {
        Term offset = bv_sub(place.address, args[2]);
        hit = bool_and(hit, bv_ult(offset, written_size(memory)));
        written = read_written(reader, memory, offset, 1);
    }
    return lane_ite(hit, written, read(reader, args[0], place, size));
}

static Lane read_once(const Reader *reader, Term memory, Place place, unsigned size) {
    Terms *terms = reader->m->terms;
    unsigned how = size << 3 | reader->exact << 2 | reader->pointer << 1 | reader->m->side;
    Term key = record(MEMORY_READ + how, TERMS(memory, place.object, place.address,
                                               term_const(terms, 64, reader->tag)));
    if (!key->note) {
        Lane lane = read_undecided(reader, memory, place, size);
        key->note = value_create(reader->m, 1);
        *(Lane *)key->note = lane;
    }
    return *(Lane *)key->note;
}

/* Sets `*lane` and returns true if the read ends at this store, fill or copy. */
static bool read_at_write(const Reader *reader, Term write, Place place, unsigned size,
                          Lane *lane) {
    if (objects_differ(place.object, write->args[1]))
        return false;
    Term offset = bv_sub(place.address, write->args[2]), length = written_size(write);
    __int128 from = word_signed(offset->value, offset->width), end = (__int128)length->value;
    if (is_const(offset) && (from + size <= 0 || (is_const(length) && from >= end)))
        return false;
    if (!is_const(offset) || !is_const(length) || place.object != write->args[1]) {
        if (types_differ(reader, write))
            return false;
        *lane = read_once(reader, write, place, size);
    } else if (from < 0 || from + size > end) {
        *lane = read_halves(reader, write, place, size, (unsigned)(from < 0 ? -from : end - from));
    } else {
        *lane = read_written(reader, write, offset, size);
    }
    return true;
}

static Lane read(const Reader *reader, Term memory, Place place, unsigned size) {
    Machine *m = reader->m;
    for (Lane lane;; memory = memory->args[0]) {
        terms_spend(m->terms, 1);
        if (memory->op == OP_ITE)
            return read_once(reader, memory, place, size);
        switch ((unsigned)memory->value) {
        case MEMORY_UNKNOWN:
            return read_unknown(reader, memory->args[0], place, size);
        case MEMORY_BLANK:
            return bytes_of(m, lane_blank(m, (Leaf){KIND_INTEGER, 8 * size, 0, false},
                                          is_true(memory->args[0])));
        case MEMORY_CONSTANT:
            return read_constant(reader, memory, place, size);
        case MEMORY_CALL:
            if (!object_is_sheltered(object_find(m->pair, place.object)))
                return read_unknown(reader, memory->args[1], place, size);
            break;
        case MEMORY_CLOBBER:
            if (place.object == memory->args[1])
                return read_unknown(reader, memory->args[2], place, size);
            if (!objects_differ(place.object, memory->args[1]))
                return read_once(reader, memory, place, size);
            break;
        default:
            if (read_at_write(reader, memory, place, size, &lane))
                return lane;
        }
    }
}

Lane memory_read(Machine *m, Term memory, Place place, unsigned size, uint64_t tag, bool pointer) {
    return read(&(Reader){m, tag, pointer, m->run->mode.exact}, memory, place, size);
}

Lane memory_read_byte(Machine *m, Term memory, Place place) {
    return read(&(Reader){m, 0, !m->run->mode.concrete, true}, memory, place, 1);
}
