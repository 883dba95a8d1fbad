/* Run-time types: dynamic_cast, and which handler takes which exception. Each type has one
 * type_info object, so types compare by address. Nothing recurses, since some verifiers cannot
 * follow that. */
#include "cxx.h"

#define MAX_DEPTH 32 /* of classes with several or virtual bases, each a base of the last */

struct __mtlc_base {
    const struct __mtlc_type *type;
    long flags; /* above the low byte: the offset, or for a virtual base where the vtable has it */
};
enum { BASE_VIRTUAL = 1, BASE_PUBLIC = 2 };

struct __mtlc_multiple_type {
    struct __mtlc_type type;
    unsigned flags, count;
    struct __mtlc_base bases[];
};

struct __mtlc_pointer_type {
    struct __mtlc_type type;
    unsigned flags;
    const struct __mtlc_type *target;
};
enum { TO_CONST = 1, QUALIFIERS = 7, TO_NOEXCEPT = 0x40 };

struct __mtlc_member_pointer_type {
    struct __mtlc_pointer_type pointer;
    const struct __mtlc_type *owner;
};

/* ---- The kinds of type_info ----------------------------------------------------------------- */

#define KIND(vtable, name)                                                                         \
    static const struct __mtlc_type __mtlc_kind_##vtable = {NULL, "N10__cxxabiv1" name "E"};       \
    const void *const vtable[VTABLE_START + 1] AS("_ZTVN10__cxxabiv1" name                         \
                                                  "E") = {NULL, &__mtlc_kind_##vtable}

KIND(class_vtable, "17__class_type_info");
KIND(single_vtable, "20__si_class_type_info");
KIND(multiple_vtable, "21__vmi_class_type_info");
KIND(pointer_vtable, "19__pointer_type_info");
KIND(member_pointer_vtable, "29__pointer_to_member_type_info");
KIND(function_vtable, "20__function_type_info");
KIND(fundamental_vtable, "23__fundamental_type_info");
KIND(enum_vtable, "16__enum_type_info");
KIND(array_vtable, "17__array_type_info");

/* The two digits in those names tell apart all that matter here, but for the two of length 20. */
enum { FUNCTION = 0, POINTER = 19, SINGLE = 20, MULTIPLE = 21, MEMBER_POINTER = 29 };

/* By name, so that it also holds for the real library's classes, such as streams. */
static int __mtlc_kind_of(const struct __mtlc_type *type) {
    const struct __mtlc_type *kind = type->vtable[-1];
    const char *name = kind->name + sizeof("N10__cxxabiv1") - 1;
    int length = (name[0] - '0') * 10 + (name[1] - '0');
    return length == SINGLE && name[4] == 'f' ? FUNCTION : length;
}

#define POINTER_TO(code, prefix, flags)                                                            \
    const struct __mtlc_pointer_type _ZTI##prefix##code = {                                        \
        {pointer_vtable + VTABLE_START, #prefix #code}, flags, &_ZTI##code};
#define FUNDAMENTAL(code)                                                                          \
    const struct __mtlc_type _ZTI##code = {fundamental_vtable + VTABLE_START, #code};              \
    POINTER_TO(code, P, 0) POINTER_TO(code, PK, TO_CONST)

// clang-format off
FUNDAMENTAL(v) FUNDAMENTAL(b) FUNDAMENTAL(w) FUNDAMENTAL(c) FUNDAMENTAL(a) FUNDAMENTAL(h)
FUNDAMENTAL(s) FUNDAMENTAL(t) FUNDAMENTAL(i) FUNDAMENTAL(j) FUNDAMENTAL(l) FUNDAMENTAL(m)
FUNDAMENTAL(x) FUNDAMENTAL(y) FUNDAMENTAL(n) FUNDAMENTAL(o) FUNDAMENTAL(f) FUNDAMENTAL(d)
FUNDAMENTAL(e) FUNDAMENTAL(g) FUNDAMENTAL(Dn) FUNDAMENTAL(Ds) FUNDAMENTAL(Di) FUNDAMENTAL(Du)
    // clang-format on

    /* ---- Walking an object's bases --------------------------------------------------------------
     */

    struct __mtlc_part {
    const struct __mtlc_type *type;
    char *address; /* NULL throughout, for a null pointer */
    /* These two tell parts apart, even with no address. */
    const struct __mtlc_type *virtual_base;
    long offset;
    bool is_public;
};

/* Visits a part once for each path to it. */
struct __mtlc_walk {
    struct __mtlc_part at;
    unsigned depth;
    struct __mtlc_fork {
        struct __mtlc_part part;
        unsigned next;
    } forks[MAX_DEPTH];
};

static void __mtlc_walk_start(struct __mtlc_walk *walk, const struct __mtlc_type *type,
                              void *object) {
    walk->at.type = type;
    walk->at.address = object;
    walk->at.virtual_base = NULL;
    walk->at.offset = 0;
    walk->at.is_public = true;
    walk->depth = 0;
}

static bool __mtlc_walk_next(struct __mtlc_walk *walk) {
    struct __mtlc_part *at = &walk->at;
    int kind = __mtlc_kind_of(at->type);
    if (kind == SINGLE) {
        at->type = ((const struct __mtlc_single_type *)at->type)->base;
        return true;
    }
    if (kind == MULTIPLE) {
        __mtlc_assert(walk->depth < MAX_DEPTH, "no-model", "the class hierarchy is not too deep");
        walk->forks[walk->depth].part = *at;
        walk->forks[walk->depth++].next = 0;
    }
    if (!walk->depth)
        return false;

    struct __mtlc_fork *fork = &walk->forks[walk->depth - 1];
    const struct __mtlc_multiple_type *type = (const struct __mtlc_multiple_type *)fork->part.type;
    const struct __mtlc_base *base = &type->bases[fork->next++];
    *at = fork->part;
    if (fork->next == type->count)
        walk->depth--;
    long offset = base->flags >> 8;
    at->type = base->type;
    at->is_public = at->is_public && base->flags & BASE_PUBLIC;
    at->offset += offset;
    if (base->flags & BASE_VIRTUAL) {
        at->virtual_base = base->type;
        at->offset = 0;
        if (at->address) {
            const char *vtable = *(const char **)at->address;
            offset = *(const long *)(vtable + offset);
        }
    }
    if (at->address)
        at->address += offset;
    return true;
}

/* Whether an object has exactly one part of that type, and it is public. If so, moves to it. */
static bool __mtlc_find_base(const struct __mtlc_type *wanted, const struct __mtlc_type *type,
                             void **object) {
    struct __mtlc_walk walk;
    struct __mtlc_part found = {0};
    __mtlc_walk_start(&walk, type, *object);
    do {
        if (walk.at.type != wanted)
            continue;
        if (found.type &&
            (found.virtual_base != walk.at.virtual_base || found.offset != walk.at.offset))
            return false;
        if (!found.is_public)
            found = walk.at;
    } while (__mtlc_walk_next(&walk));
    if (found.is_public)
        *object = found.address;
    return found.is_public;
}

enum { ABSENT, PRIVATE, PUBLIC };

static int __mtlc_access(const struct __mtlc_type *type, void *object,
                         const struct __mtlc_type *part_type, const void *part) {
    struct __mtlc_walk walk;
    int access = ABSENT;
    __mtlc_walk_start(&walk, type, object);
    do {
        if (walk.at.type == part_type && walk.at.address == part && access != PUBLIC)
            access = walk.at.is_public ? PUBLIC : PRIVATE;
    } while (__mtlc_walk_next(&walk));
    return access;
}

void *__dynamic_cast(void *object, const struct __mtlc_type *from, const struct __mtlc_type *to,
                     ptrdiff_t hint) {
    (void)hint;
    const void *const *vtable = *(const void *const **)object;
    void *whole = (char *)object + ((const long *)vtable)[-2];
    const struct __mtlc_type *whole_type = vtable[-1];

    /* Down, to the only part of that type which holds the object. */
    struct __mtlc_walk walk;
    void *holder = NULL;
    int holder_access = ABSENT;
    __mtlc_walk_start(&walk, whole_type, whole);
    do {
        if (walk.at.type != to || walk.at.address == holder)
            continue;
        int access = __mtlc_access(to, walk.at.address, from, object);
        if (access == ABSENT)
            continue;
        if (holder)
            return NULL;
        holder = walk.at.address;
        holder_access = access;
    } while (__mtlc_walk_next(&walk));
    if (holder_access == PUBLIC)
        return holder;

    /* Across, by way of the whole object. */
    if (__mtlc_access(whole_type, whole, from, object) == PUBLIC &&
        __mtlc_find_base(to, whole_type, &whole))
        return whole;
    return NULL;
}

/* ---- Handlers ------------------------------------------------------------------------------- */

static bool __mtlc_pointer_converts(const struct __mtlc_type *wanted,
                                    const struct __mtlc_type *thrown, void **pointer) {
    bool is_outermost = true, all_const = true;
    while (wanted != thrown) {
        int kind = __mtlc_kind_of(wanted);
        if ((kind != POINTER && kind != MEMBER_POINTER) || kind != __mtlc_kind_of(thrown))
            return false;
        const struct __mtlc_pointer_type *to = (const struct __mtlc_pointer_type *)wanted;
        const struct __mtlc_pointer_type *from = (const struct __mtlc_pointer_type *)thrown;
        if (!all_const || from->flags & ~to->flags & QUALIFIERS ||
            to->flags & ~from->flags & TO_NOEXCEPT)
            return false;
        if (kind == MEMBER_POINTER && ((const struct __mtlc_member_pointer_type *)to)->owner !=
                                          ((const struct __mtlc_member_pointer_type *)from)->owner)
            return false;
        wanted = to->target;
        thrown = from->target;
        if (is_outermost && kind == POINTER) {
            if (wanted == &_ZTIv)
                return __mtlc_kind_of(thrown) != FUNCTION;
            if (__mtlc_find_base(wanted, thrown, pointer))
                return true;
        }
        is_outermost = false;
        all_const = to->flags & TO_CONST;
    }
    return true;
}

bool __mtlc_handler_takes(const struct __mtlc_type *wanted, const struct __mtlc_type *thrown,
                          void **object) {
    static const long null_member = -1, null_method[2] = {0, 0};
    int kind = __mtlc_kind_of(wanted);
    if (kind != POINTER && kind != MEMBER_POINTER)
        return wanted == thrown || __mtlc_find_base(wanted, thrown, object);
    if (thrown == &_ZTIDn) {
        const struct __mtlc_type *target = ((const struct __mtlc_pointer_type *)wanted)->target;
        if (kind == POINTER)
            *object = NULL;
        else
            *object = (void *)(__mtlc_kind_of(target) == FUNCTION ? null_method : &null_member);
        return true;
    }
    /* A handler gets a pointer itself, and anything else by its address. */
    if (__mtlc_kind_of(thrown) == POINTER)
        *object = *(void **)*object;
    return __mtlc_pointer_converts(wanted, thrown, object);
}
