/* Tree types for LLVM's types, and the layout of records. Every record puts each field at the very
 * offset that it was given, by padding or packing if need be. */
#include "unit.h"

#include <ctype.h>
#include <inttypes.h>

enum { DEEPEST_TYPE = 256, WIDEST_VALUE = 4096 };

const TreeType *integer_type(Unit *u, uint64_t bits, bool is_signed) {
    uint32_t width = 8;
    while (width < bits && width < 128)
        width *= 2;
    return tree_integer(u->program, width, is_signed);
}

const TreeType *float_type(Unit *u, uint32_t bits) {
    return tree_type(u->program, (TreeType){.kind = TREE_FLOAT, .bits = bits});
}

const TreeType *pointer_to(Unit *u, const TreeType *target, uint32_t qualifiers) {
    const TreeType *inner = target;
    while (inner->kind == TREE_ARRAY)
        inner = inner->target;
    bool is_scalar = inner->kind == TREE_BOOL || inner->kind == TREE_FLOAT ||
                     inner->kind == TREE_POINTER ||
                     (inner->kind == TREE_INTEGER && inner->bits > 8);
    return tree_pointer(u->program, target,
                        qualifiers | (is_scalar && !u->is_strict ? TREE_MAY_ALIAS : 0));
}

uint64_t element_count(LLVMTypeRef aggregate) {
    switch (LLVMGetTypeKind(aggregate)) {
    case LLVMStructTypeKind:
        return LLVMCountStructElementTypes(aggregate);
    case LLVMArrayTypeKind:
        return LLVMGetArrayLength2(aggregate);
    case LLVMVectorTypeKind:
        return LLVMGetVectorSize(aggregate);
    default:
        return 0;
    }
}

LLVMTypeRef element_type(LLVMTypeRef aggregate, uint64_t index) {
    return LLVMGetTypeKind(aggregate) == LLVMStructTypeKind
               ? LLVMStructGetTypeAtIndex(aggregate, (unsigned)index)
               : LLVMGetElementType(aggregate);
}

uint64_t element_offset(Unit *u, LLVMTypeRef aggregate, uint64_t index) {
    return LLVMGetTypeKind(aggregate) == LLVMStructTypeKind
               ? LLVMOffsetOfElement(u->layout, aggregate, (unsigned)index)
               : index * size_of(u, LLVMGetElementType(aggregate));
}

/* ---- Records -------------------------------------------------------------------------------- */

/* "class.ns::List<int>::Node.base.12" without its decorations is "ns::List<int>::Node". */
static char *plain_name(Unit *u, LLVMTypeRef structure) {
    const char *name =
        LLVMGetTypeKind(structure) == LLVMStructTypeKind ? LLVMGetStructName(structure) : NULL;
    static const char *const prefixes[] = {"struct.", "class.", "union."};
    for (size_t i = 0; name && i < COUNT_OF(prefixes); i++)
        name += text_starts_with(name, prefixes[i]) ? strlen(prefixes[i]) : 0;
    char *plain = pool_printf(&u->pool, "%s", name ? name : "");
    for (char *dot; (dot = strrchr(plain, '.')) && (isdigit(dot[1]) || text_equals(dot, ".base"));)
        *dot = '\0';
    return plain;
}

const char *stem_of(Unit *u, LLVMTypeRef structure) {
    char *stem = lookup(&u->typedef_names, structure);
    if (stem)
        return stem;
    stem = plain_name(u, structure);
    int depth = 0;
    for (char *c = stem; *c; c++) {
        depth += (*c == '<') - (*c == '>');
        stem = !depth && *c == ':' ? c + 1 : stem;
    }
    stem[strcspn(stem, "<")] = '\0';
    remember(&u->typedef_names, structure, stem);
    return stem;
}

Record *record_create(Unit *u, TreeTypeKind kind, const char *name, uint64_t size) {
    Record *record = pool_alloc(&u->pool, 1, sizeof *record);
    name = unique_name(u, &u->record_names, identifier(u, name, "anon"));
    record->type = tree_record(u->program, kind, name);
    record->type->size = size;
    record->type->may_alias = !u->is_strict;
    record->stem = "";
    remember(&u->records, record->type, record);
    VEC_PUSH(u->unfinished, record);
    return record;
}

static uint64_t round_up(uint64_t value, uint64_t step) {
    return (value + step - 1) / step * step;
}

static uint64_t field_bits(const TreeField *field) {
    return field->bit_width ? field->bit_width : field->type->size * 8;
}

/* Where C puts a field if the one before it ends at `end`. */
static uint64_t natural_offset(const TreeField *field, uint64_t end, bool is_packed) {
    uint64_t unit = is_packed ? 8 : field->type->align * 8;
    bool fits =
        field->bit_width && (is_packed || end / unit == (end + field->bit_width - 1) / unit);
    return fits ? end : round_up(end, unit);
}

static void add_padding(Unit *u, Fields *fields, Map *names, uint64_t from, uint64_t to) {
    while (from < to) {
        TreeField padding = {.type = integer_type(u, 8, false), .bit_offset = from};
        if (from % 8 || to - from < 8) {
            padding.bit_width = (uint32_t)(8 - from % 8 < to - from ? 8 - from % 8 : to - from);
        } else {
            padding.name = unique_name(u, names, "padding");
            padding.type = tree_array(u->program, padding.type, (to - from) / 8);
        }
        VEC_PUSH(*fields, padding);
        from += field_bits(&padding);
    }
}

void record_lay_out(Unit *u, Record *record, Fields *fields, uint64_t least_align) {
    TreeType *type = record->type;
    Map names = {0};
    uint64_t align = 1;
    type->is_packed = lookup(&u->packed_stems, text_key(record->stem, type->size)) != NULL;
    for (TreeField *field = fields->items; field < fields->items + fields->count; field++) {
        field->name = unique_name(u, &names, field->name);
        align = field->type->align > align ? field->type->align : align;
        type->is_packed |= natural_offset(field, field->bit_offset, false) != field->bit_offset;
    }
    type->is_packed = align > 1 ? type->is_packed || type->size % align : type->is_packed;
    type->align = type->is_packed ? 1 : align;
    if (least_align > type->align && type->size % least_align == 0)
        type->align = least_align;

    Fields all = {0};
    uint64_t end = 0;
    for (TreeField *field = fields->items; field < fields->items + fields->count; field++) {
        if (type->kind == TREE_STRUCT &&
            natural_offset(field, end, type->is_packed) < field->bit_offset)
            add_padding(u, &all, &names, end, field->bit_offset);
        VEC_PUSH(all, *field);
        if (field->bit_offset + field_bits(field) > end)
            end = field->bit_offset + field_bits(field);
    }
    if (round_up(end, type->align * 8) < type->size * 8)
        add_padding(u, &all, &names, type->kind == TREE_UNION ? 0 : round_up(end, 8),
                    type->size * 8);

    type->field_count = (uint32_t)all.count;
    type->fields = tree_alloc(u->program, all.count, sizeof(TreeField));
    for (size_t i = 0; i < all.count; i++)
        type->fields[i] = all.items[i];
    type->is_opaque = false;
    record->is_started = true;
    free(all.items);
    free(fields->items);
    free(names.slots);
}

static void fill_record(Unit *u, Record *record) {
    Fields fields = {0};
    for (uint64_t i = 0; i < element_count(record->ir); i++) {
        LLVMTypeRef type = element_type(record->ir, i);
        if (!size_of(u, type) && (record->is_value || LLVMGetTypeKind(type) != LLVMArrayTypeKind))
            continue;
        const char *name =
            record->is_value || !*record->stem ? "" : guess_field_name(u, record->ir, (unsigned)i);
        TreeField field = {
            .name = identifier(u, *name ? name : pool_printf(&u->pool, "f%" PRIu64, i), "field"),
            .bit_offset = 8 * element_offset(u, record->ir, i)};
        field.type = record->is_value   ? value_type(u, type)
                     : record->is_exact ? exact_type(u, type)
                                        : guess_field_type(u, record->ir, (unsigned)i);
        VEC_PUSH(fields, field);
    }
    record->type->is_complex = record->is_value && fields.count == 2 && record->type->size == 32 &&
                               fields.items[0].type->bits == 80 && fields.items[1].type->bits == 80;
    record_lay_out(u, record, &fields, 1);
}

const TreeType *complete(Unit *u, const TreeType *type) {
    Record *record = type->is_opaque ? lookup(&u->records, type) : NULL;
    if (!record || record->is_started)
        return type;
    record->is_started = true;
    if (++u->type_depth > DEEPEST_TYPE)
        refuse(u, "a type that nests deeper than %d", DEEPEST_TYPE);
    else if (record->debug)
        debug_fill_record(u, record);
    else if (record->ir && LLVMTypeIsSized(record->ir))
        fill_record(u, record);
    u->type_depth--;
    return type;
}

static bool is_va_list(LLVMTypeRef type) {
    if (LLVMGetTypeKind(type) == LLVMArrayTypeKind && element_count(type) == 1)
        type = LLVMGetElementType(type);
    return LLVMGetTypeKind(type) == LLVMStructTypeKind && LLVMGetStructName(type) &&
           text_starts_with(LLVMGetStructName(type), "struct.__va_list_tag");
}

/* A name that tells the shape, such as tuple_i64_f32. */
static void describe(Unit *u, Buffer *name, LLVMTypeRef type) {
    bool is_struct = LLVMGetTypeKind(type) == LLVMStructTypeKind;
    buffer_printf(name, is_struct ? "tuple" : "array%" PRIu64, element_count(type));
    for (uint64_t i = 0; i < element_count(type) && i < (is_struct ? 4 : 1); i++) {
        LLVMTypeRef part = element_type(type, i);
        LLVMTypeKind kind = LLVMGetTypeKind(part);
        if (kind == LLVMPointerTypeKind || element_count(part))
            buffer_printf(name, element_count(part) ? "_part" : "_ptr");
        else
            buffer_printf(name, "_%c%llu", kind == LLVMIntegerTypeKind ? 'i' : 'f',
                          LLVMSizeOfTypeInBits(u->layout, part));
    }
}

static Record *record_from_ir(Unit *u, LLVMTypeRef type, bool is_value) {
    Buffer name = {0};
    buffer_printf(&name, "%s", plain_name(u, type));
    if (!name.size)
        describe(u, &name, type);
    Record *record = record_create(u, TREE_STRUCT, name.data, size_of(u, type));
    record->ir = type;
    record->stem = stem_of(u, type);
    record->is_value = is_value;
    record->type->may_alias = !is_value || !u->is_strict;
    free(name.data);
    return record;
}

/* ---- LLVM's types --------------------------------------------------------------------------- */

static uint32_t float_bits(LLVMTypeRef type) {
    static const uint32_t bits[] = {[LLVMHalfTypeKind] = 16,
                                    [LLVMFloatTypeKind] = 32,
                                    [LLVMDoubleTypeKind] = 64,
                                    [LLVMX86_FP80TypeKind] = 80,
                                    [LLVMFP128TypeKind] = 128};
    return LLVMGetTypeKind(type) < COUNT_OF(bits) ? bits[LLVMGetTypeKind(type)] : 0;
}

static const TreeType *refuse_type(Unit *u, LLVMTypeRef type) {
    char *text = LLVMPrintTypeToString(type);
    refuse(u, "the type %.200s", text);
    LLVMDisposeMessage(text);
    return u->int_type;
}

static const TreeType *translate_type(Unit *u, LLVMTypeRef type) {
    if (is_va_list(type))
        return u->va_list_type;
    switch (LLVMGetTypeKind(type)) {
    case LLVMVoidTypeKind:
        return u->void_type;
    case LLVMIntegerTypeKind:
        if (LLVMGetIntTypeWidth(type) > 128)
            return tree_array(u->program, u->size_type, size_of(u, type) / 8);
        return LLVMGetIntTypeWidth(type) == 1 ? u->bool_type
                                              : integer_type(u, LLVMGetIntTypeWidth(type), true);
    case LLVMPointerTypeKind:
        return LLVMGetPointerAddressSpace(type) ? refuse_type(u, type) : u->void_pointer;
    case LLVMArrayTypeKind:
        return tree_array(u->program, memory_type(u, LLVMGetElementType(type)),
                          element_count(type));
    case LLVMVectorTypeKind: {
        const TreeType *lane = memory_type(u, LLVMGetElementType(type));
        return tree_array(u->program, lane, size_of(u, type) / lane->size);
    }
    case LLVMStructTypeKind: {
        /* A vtable is an array in a struct by itself. */
        if (LLVMIsLiteralStruct(type) && element_count(type) == 1 &&
            LLVMGetTypeKind(element_type(type, 0)) == LLVMArrayTypeKind)
            return target_type(u, element_type(type, 0));
        const TreeType *known = debug_record_named(u, stem_of(u, type), size_of(u, type));
        return known ? known : record_from_ir(u, type, false)->type;
    }
    default:
        return float_bits(type) ? float_type(u, float_bits(type)) : refuse_type(u, type);
    }
}

const TreeType *target_type(Unit *u, LLVMTypeRef type) {
    const TreeType *known = lookup(&u->memory_types, type);
    if (known)
        return known;
    if (++u->type_depth > DEEPEST_TYPE)
        refuse(u, "a type that nests deeper than %d", DEEPEST_TYPE);
    known = u->failed ? u->int_type : translate_type(u, type);
    u->type_depth--;
    remember(&u->memory_types, type, known);
    return known;
}

const TreeType *memory_type(Unit *u, LLVMTypeRef type) {
    return complete(u, target_type(u, type));
}

const TreeType *value_type(Unit *u, LLVMTypeRef type) {
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (kind != LLVMStructTypeKind && kind != LLVMArrayTypeKind && kind != LLVMVectorTypeKind) {
        const TreeType *scalar = target_type(u, type);
        bool is_odd = kind == LLVMIntegerTypeKind && scalar != u->bool_type &&
                      scalar->bits != LLVMGetIntTypeWidth(type);
        return is_odd ? refuse_type(u, type) : scalar;
    }
    if (element_count(type) > WIDEST_VALUE)
        return refuse_type(u, type);
    const TreeType *known = lookup(&u->value_types, type);
    if (!known)
        remember(&u->value_types, type, known = complete(u, record_from_ir(u, type, true)->type));
    return known;
}

int value_field(Unit *u, LLVMTypeRef aggregate, uint64_t index) {
    if (!size_of(u, element_type(aggregate, index)))
        return -1;
    return (int)fields_up_to(value_type(u, aggregate), 8 * element_offset(u, aggregate, index)) - 1;
}

uint32_t fields_up_to(const TreeType *record, uint64_t bit_offset) {
    uint32_t low = 0, high = record->field_count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (record->fields[middle].bit_offset <= bit_offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const TreeType *exact_type(Unit *u, LLVMTypeRef type) {
    if (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
        return tree_array(u->program, exact_type(u, LLVMGetElementType(type)), element_count(type));
    if (LLVMGetTypeKind(type) != LLVMStructTypeKind)
        return memory_type(u, type);
    const TreeType *known = lookup(&u->memory_types, (const char *)type + 1);
    if (known)
        return known;
    Record *record = record_from_ir(u, type, false);
    record->is_exact = true;
    remember(&u->memory_types, (const char *)type + 1, record->type);
    return complete(u, record->type);
}

uint64_t extra_alignment(const TreeType *type, uint64_t align, bool is_explicit) {
    bool is_usual =
        type->kind >= TREE_ARRAY && !tree_is_record(type) && type->size >= 16 && align == 16;
    return align > type->align && (is_explicit || !is_usual) ? align : 0;
}

bool type_matches(Unit *u, const TreeType *type, LLVMTypeRef ir) {
    LLVMTypeKind kind = LLVMGetTypeKind(ir);
    switch (type->kind) {
    case TREE_VOID:
        return kind == LLVMVoidTypeKind;
    case TREE_BOOL:
        return kind == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(ir) <= 8;
    case TREE_INTEGER:
        return kind == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(ir) == type->bits;
    case TREE_FLOAT:
        return float_bits(ir) == type->bits;
    case TREE_POINTER:
        return kind == LLVMPointerTypeKind;
    case TREE_VA_LIST:
        return is_va_list(ir);
    case TREE_ARRAY:
        return (kind == LLVMArrayTypeKind || kind == LLVMVectorTypeKind) &&
               type->count == element_count(ir) &&
               type->target->size == size_of(u, LLVMGetElementType(ir)) &&
               type_matches(u, type->target, LLVMGetElementType(ir));
    case TREE_STRUCT:
    case TREE_UNION: {
        const Record *record = lookup(&u->records, type);
        if (kind != LLVMStructTypeKind || record->ir == ir || complete(u, type)->is_opaque)
            return record->ir == ir && !record->is_value;
        const char *name = LLVMGetStructName(ir);
        bool is_base = name && strstr(name, ".base") && size_of(u, ir) < type->size;
        return text_equals(record->stem, stem_of(u, ir)) && !record->is_value &&
               (is_base || size_of(u, ir) == type->size);
    }
    default:
        return false;
    }
}

bool has_gaps(const TreeType *type) {
    if (type->kind != TREE_STRUCT)
        return type->kind == TREE_ARRAY ? has_gaps(type->target)
                                        : type->kind == TREE_UNION || type->bits == 80;
    uint64_t size = 0;
    for (const TreeField *field = type->fields; field < type->fields + type->field_count; field++)
        size += field->bit_width || has_gaps(field->type) ? 0 : field->type->size;
    return size != type->size;
}
