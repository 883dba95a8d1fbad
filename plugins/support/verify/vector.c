/* Intrinsics that move lanes about, or between memory and a vector under a mask. */
#include "machine.h"

static size_t count_of(const Lane *value) {
    size_t count = 0;
    while (value[count].bits)
        count++;
    return count;
}

/* The lane of the arguments, laid end to end, that becomes lane `i`. SIZE_MAX for an unknown name.
 */
static size_t origin_of(const char *name, const Value *arguments, size_t count, size_t i) {
    size_t first = count_of(arguments[0]);
    if (text_equals(name, "reverse"))
        return count - 1 - i;
    if (text_equals(name, "interleave2"))
        return i % 2 * first + i / 2;
    if (text_equals(name, "deinterleave2"))
        return i % (count / 2) * 2 + i / (count / 2);
    if (text_equals(name, "extract"))
        return (size_t)arguments[1]->bits->value + i;
    if (!text_equals(name, "insert"))
        return SIZE_MAX;
    size_t into = i - (size_t)arguments[2]->bits->value;
    return into < count_of(arguments[1]) ? first + into : i;
}

bool vector_permute(const char *name, const Value *arguments, Value result, size_t count) {
    size_t first = count_of(arguments[0]);
    for (size_t i = 0; i < count; i++) {
        size_t from = origin_of(name, arguments, count, i);
        if (from == SIZE_MAX)
            return false;
        result[i] = from < first ? arguments[0][from] : arguments[1][from - first];
    }
    return true;
}

bool vector_access(Machine *m, const char *name, const Value *arguments, Value result) {
    bool stores = words_contain("store scatter", name),
         spread = words_contain("gather scatter", name);
    if (!stores && !words_contain("load gather", name))
        return false;
    LLVMTypeRef element = LLVMGetElementType(LLVMTypeOf(stores ? LLVMGetOperand(m->at, 0) : m->at));
    uint64_t size = type_size(m, element);
    if (8 * size != shape_of(m, element)->leaves[0].width)
        return false;
    const Lane *pointers = arguments[stores], *mask = arguments[stores + 1];
    /* A pointer that is not as aligned as the call says is poison by now. */
    static const Facts none;
    Term path = m->state.path;
    for (size_t i = 0; mask[i].bits; i++) {
        doubt_if(m, bool_or(mask[i].poison, mask[i].undef), "a mask is poison or undef");
        Term on = lane_pick(m, mask[i]).bits;
        if (m->side == TARGET)
            undef_demand(m, on);
        /* What a poison mask does is open, so the target may only repeat it. */
        m->state.path = bool_and(path, mask[i].poison);
        promise(m, 2, &mask[i].poison, 1);
        Lane pointer = pointers[spread ? i : 0];
        pointer.bits = bv_offset(pointer.bits, spread ? 0 : i * size);
        m->state.path = bool_and(path, on);
        if (!stores)
            result[i] = arguments[2][i];
        if (stores && !is_false(m->state.path))
            access_store_if(m, on, pointer, &arguments[0][i], element, 1, &none);
        else if (!is_false(m->state.path))
            result[i] = lane_ite(on, *access_load(m, pointer, element, 1, &none), result[i]);
        m->state.path = path;
        if (!stores)
            result[i].poison = bool_or(result[i].poison, mask[i].poison);
    }
    return true;
}
