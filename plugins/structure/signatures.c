/* C prototypes for the IR's functions and calls. The IR has the x86-64 calling convention built in:
 * a small struct has become one or two scalars, and a large one a pointer. The source's prototype
 * is given back only where C would pass it in just that way, so calls with either one agree. */
#include "unit.h"

typedef enum { CLASS_NONE, CLASS_FLOAT, CLASS_INTEGER, CLASS_MEMORY } Class;

static LLVMTypeRef site_type(LLVMValueRef site) {
    return LLVMIsAFunction(site) ? LLVMGlobalGetValueType(site) : LLVMGetCalledFunctionType(site);
}

static LLVMAttributeRef attribute_at(LLVMValueRef site, LLVMAttributeIndex index,
                                     const char *name) {
    unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    if (LLVMIsAFunction(site))
        return LLVMGetEnumAttributeAtIndex(site, index, kind);
    LLVMAttributeRef found = LLVMGetCallSiteEnumAttribute(site, index, kind);
    LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(site));
    return found || !callee ? found : LLVMGetEnumAttributeAtIndex(callee, index, kind);
}

LLVMTypeRef argument_memory(LLVMValueRef site, unsigned index, const char *attribute) {
    LLVMAttributeRef found = attribute_at(site, index + 1, attribute);
    return found ? LLVMGetTypeAttributeValue(found) : NULL;
}

/* Merges into the classes of a record's two eightbytes those of an object at `offset` bits. */
static void classify(const TreeType *type, uint64_t offset, uint32_t bit_width, Class classes[2]) {
    if (!type->size || offset >= 128)
        return;
    if (tree_is_record(type)) {
        for (const TreeField *field = type->fields; field < type->fields + type->field_count;
             field++)
            if (field->name)
                classify(field->type, offset + field->bit_offset, field->bit_width, classes);
    } else if (type->kind == TREE_ARRAY) {
        for (uint64_t i = 0; i < type->count; i++)
            classify(type->target, offset + i * 8 * type->target->size, 0, classes);
    } else {
        Class class = type->kind == TREE_FLOAT ? CLASS_FLOAT : CLASS_INTEGER;
        if (type->size > 8 || (!bit_width && offset % (type->align * 8)))
            class = CLASS_MEMORY;
        uint64_t last = offset + (bit_width ? bit_width : type->size * 8) - 1;
        for (uint64_t i = offset / 64; i <= last / 64 && i < 2; i++)
            classes[i] = class > classes[i] ? class : classes[i];
    }
}

/* In how many registers C passes a record; 0 if in memory, or if that is in doubt. */
static unsigned register_count(const TreeType *record, Class classes[2]) {
    classes[0] = classes[1] = CLASS_NONE;
    if (record->size > 16)
        return 0;
    classify(record, 0, 0, classes);
    unsigned count = (unsigned)(record->size + 7) / 8;
    for (unsigned i = 0; i < count; i++)
        if (classes[i] == CLASS_NONE || classes[i] == CLASS_MEMORY)
            return 0;
    return count;
}

static bool piece_has_class(Unit *u, LLVMTypeRef piece, Class class) {
    LLVMTypeKind kind = LLVMGetTypeKind(piece);
    bool is_integer = kind == LLVMIntegerTypeKind || kind == LLVMPointerTypeKind;
    return size_of(u, piece) <= 8 && kind != LLVMStructTypeKind && kind != LLVMArrayTypeKind &&
           kind != LLVMVoidTypeKind && class == (is_integer ? CLASS_INTEGER : CLASS_FLOAT);
}

static bool pieces_carry(Unit *u, const TreeType *record, const LLVMTypeRef *pieces,
                         unsigned available, unsigned *count) {
    Class classes[2];
    *count = register_count(record, classes);
    bool carry = *count && *count <= available;
    for (unsigned i = 0; carry && i < *count; i++)
        carry = piece_has_class(u, pieces[i], classes[i]);
    return carry;
}

static bool is_by_reference(Unit *u, const TreeType *record) {
    return ((const Record *)lookup(&u->records, record))->by_reference;
}

/* What the IR alone says of the result (index 0) or of an argument. */
static const TreeType *plain_type(Unit *u, LLVMValueRef site, unsigned index, LLVMTypeRef type,
                                  bool guess) {
    LLVMTypeRef memory = index ? argument_memory(site, index - 1, "byval") : NULL;
    if (memory) {
        const TreeType *record = memory_type(u, memory);
        if (tree_is_record(record) || record->kind == TREE_FLOAT || record->bits == 128)
            return record;
        if (size_of(u, memory) <= 16)
            refuse(u, "a small value that is passed in memory");
        return value_type(u, memory);
    }
    const TreeType *plain = value_type(u, type);
    if (plain->kind == TREE_INTEGER && plain->bits < 32)
        return integer_type(u, plain->bits, !attribute_at(site, index, "zeroext"));
    if (guess && index)
        return guess_value_type(u, LLVMGetParam(site, index - 1));
    LLVMUseRef use = guess ? LLVMGetFirstUse(site) : NULL;
    bool is_called =
        use && LLVMIsACallInst(LLVMGetUser(use)) && LLVMTypeOf(LLVMGetUser(use)) == type;
    return is_called && plain->kind == TREE_POINTER ? guess_value_type(u, LLVMGetUser(use)) : plain;
}

static bool scalar_fits(Unit *u, const TreeType *type, LLVMTypeRef ir) {
    return type_matches(u, type, ir) && (type->kind != TREE_BOOL || LLVMGetIntTypeWidth(ir) == 1);
}

typedef struct {
    LLVMValueRef site;
    LLVMTypeRef *arguments, result;
    unsigned count;
    Fields fields;
    Signature signature;
} Matching;

static void add_parameter(Matching *m, const TreeType *type, unsigned count) {
    unsigned first = m->signature.count;
    m->signature.parameters[m->fields.count] =
        (Passing){first, count, count && argument_memory(m->site, first, "byval")};
    VEC_PUSH(m->fields, (TreeField){.type = type});
    m->signature.count += count;
}

static void add_plain_parameter(Unit *u, Matching *m, bool guess) {
    unsigned next = m->signature.count;
    add_parameter(m, plain_type(u, m->site, next + 1, m->arguments[next], guess), 1);
}

static const TreeType *match_result(Unit *u, Matching *m, const TreeType *wanted) {
    LLVMTypeRef memory = m->count ? argument_memory(m->site, 0, "sret") : NULL;
    bool is_record = tree_is_record(complete(u, wanted)) && !wanted->is_opaque;
    if (memory && is_record && !is_by_reference(u, wanted) && wanted->size > 16 &&
        wanted->size == size_of(u, memory)) {
        m->signature.result_in_memory = true;
        m->signature.count = 1;
        return wanted;
    }
    if (memory && is_record)
        add_parameter(m, pointer_to(u, wanted, 0), 1);
    else if (memory && wanted->kind != TREE_VOID)
        add_plain_parameter(u, m, false);

    LLVMTypeRef pieces[2] = {m->result};
    unsigned available = 1, count;
    if (LLVMGetTypeKind(m->result) == LLVMStructTypeKind && element_count(m->result) == 2 &&
        element_offset(u, m->result, 1) == 8)
        LLVMGetStructElementTypes(m->result, pieces), available = 2;
    if (is_record ? pieces_carry(u, wanted, pieces, available, &count) && count == available
                  : scalar_fits(u, wanted, m->result))
        return wanted;
    return plain_type(u, m->site, 0, m->result, false);
}

static bool match_parameter(Unit *u, Matching *m, const TreeType *wanted) {
    unsigned next = m->signature.count, count;
    bool is_empty = tree_is_record(complete(u, wanted)) && !wanted->is_opaque &&
                    wanted->size <= 1 &&
                    (!wanted->field_count || text_equals(wanted->fields->name, "padding"));
    if (is_empty && !is_by_reference(u, wanted))
        return true;
    if (next == m->count)
        return false;
    LLVMTypeRef memory = argument_memory(m->site, next, "byval");
    if (!tree_is_record(wanted)) {
        if (!memory && scalar_fits(u, wanted, m->arguments[next]))
            add_parameter(m, wanted, 1);
        else
            add_plain_parameter(u, m, false);
    } else if (is_by_reference(u, wanted) || wanted->is_opaque) {
        if (memory || LLVMGetTypeKind(m->arguments[next]) != LLVMPointerTypeKind)
            return false;
        add_parameter(m, pointer_to(u, wanted, 0), 1);
    } else if (memory) {
        if (size_of(u, memory) != wanted->size)
            return false;
        add_parameter(m, wanted, 1);
    } else {
        if (!pieces_carry(u, wanted, m->arguments + next, m->count - next, &count) ||
            argument_memory(m->site, next + count - 1, "byval"))
            return false;
        add_parameter(m, wanted, count);
    }
    return true;
}

/* The result's type, or NULL if the parameters do not fit. */
static const TreeType *match(Unit *u, Matching *m, const TreeType *wanted, bool is_variadic) {
    const TreeType *result = match_result(u, m, wanted->target);
    for (uint32_t i = 0; i < wanted->field_count; i++)
        if (!match_parameter(u, m, wanted->fields[i].type))
            return NULL;
    /* A call without a prototype lists its arguments in its type. */
    if (!wanted->field_count && is_variadic && wanted->is_variadic && !LLVMIsAFunction(m->site))
        return result;
    return m->signature.count == m->count ? result : NULL;
}

Signature signature_of(Unit *u, LLVMValueRef site, const TreeType *wanted) {
    const Signature *known = lookup(&u->signatures, site);
    if (known)
        return *known;
    LLVMTypeRef ir = site_type(site);
    Matching m = {.site = site, .count = LLVMCountParamTypes(ir), .result = LLVMGetReturnType(ir)};
    m.arguments = mem_alloc(m.count, sizeof(LLVMTypeRef));
    LLVMGetParamTypes(ir, m.arguments);
    m.signature.parameters = tree_alloc(u->program, m.count, sizeof(Passing));

    TreeType shape = {.kind = TREE_FUNCTION, .is_variadic = LLVMIsFunctionVarArg(ir)};
    if (wanted && wanted->kind == TREE_FUNCTION)
        shape.target = match(u, &m, wanted, shape.is_variadic);
    if (!shape.target) {
        m.fields.count = m.signature.count = 0;
        m.signature.result_in_memory = false;
        bool guess = wanted && LLVMIsAFunction(site) && !LLVMIsDeclaration(site);
        shape.target = plain_type(u, site, 0, m.result, guess);
        while (m.signature.count < m.count)
            add_plain_parameter(u, &m, guess);
    }
    shape.fields = m.fields.items;
    shape.field_count = (uint32_t)m.fields.count;
    m.signature.type = tree_type(u->program, shape);
    free(m.fields.items);
    free(m.arguments);
    if (LLVMIsAFunction(site)) {
        Signature *kept = pool_alloc(&u->pool, 1, sizeof *kept);
        *kept = m.signature;
        remember(&u->signatures, site, kept);
    }
    return m.signature;
}
