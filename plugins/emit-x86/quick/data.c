/* Variables and their initial bytes, constructors, and aliases. */
#include "unit.h"

#include <string.h>

#define DEFAULT_PRIORITY 65535

/* The value of a constant expression: plus - minus + addend, where either symbol may be 0. */
typedef struct {
    uint32_t plus, minus;
    uint64_t addend;
} Sum;

/* A variable's bytes, before it is known where they go. */
typedef struct {
    Unit *unit;
    LLVMValueRef variable;
    Buffer bytes;
    VEC(Elf64_Rela) relocations;
} Image;

static Sum refuse_constant(Unit *unit, const char *reason) {
    unit->refusal = reason;
    return (Sum){0};
}

static uint64_t size_of(const Unit *unit, LLVMTypeRef type) {
    return LLVMABISizeOfType(unit->layout, type);
}

static Sum evaluate(Unit *unit, LLVMValueRef constant);

static Sum evaluate_element(Unit *unit, LLVMValueRef constant) {
    Sum sum = evaluate(unit, LLVMGetOperand(constant, 0));
    LLVMTypeRef type = LLVMGetGEPSourceElementType(constant);
    for (int i = 1; i < LLVMGetNumOperands(constant); i++) {
        LLVMValueRef index = LLVMGetOperand(constant, (unsigned)i);
        if (!LLVMIsAConstantInt(index) ||
            LLVMSizeOfTypeInBits(unit->layout, LLVMTypeOf(index)) > 64)
            return refuse_constant(unit, "an initial address with an unusual index");
        uint64_t value = (uint64_t)LLVMConstIntGetSExtValue(index);
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            sum.addend += LLVMOffsetOfElement(unit->layout, type, (unsigned)value);
            type = LLVMStructGetTypeAtIndex(type, (unsigned)value);
        } else {
            type = i > 1 ? LLVMGetElementType(type) : type;
            sum.addend += value * size_of(unit, type);
        }
    }
    return sum;
}

static Sum evaluate_sum(Unit *unit, LLVMValueRef constant, bool subtracts) {
    Sum a = evaluate(unit, LLVMGetOperand(constant, 0));
    Sum b = evaluate(unit, LLVMGetOperand(constant, 1));
    b = subtracts ? (Sum){b.minus, b.plus, -b.addend} : b;
    if (a.plus == b.minus)
        a.plus = b.minus = 0;
    if ((a.plus && b.plus) || (a.minus && b.minus))
        return refuse_constant(unit, "an initial value that adds addresses");
    return (Sum){a.plus | b.plus, a.minus | b.minus, a.addend + b.addend};
}

static Sum evaluate_block(Unit *unit, LLVMValueRef constant) {
    size_t offset = map_get(&unit->block_offsets, LLVMGetBlockAddressBasicBlock(constant));
    if (offset == MAP_ABSENT)
        return refuse_constant(unit, "a table of labels in a function that goes to LLVM");
    const Symbol function =
        unit->object.symbols.items[unit_symbol(unit, LLVMGetBlockAddressFunction(constant))];
    return (Sum){section_symbol(&unit->object, function.section), 0, function.value + offset};
}

/* Right in as many low bits as the constant's type has. */
static Sum evaluate(Unit *unit, LLVMValueRef constant) {
    if (LLVMSizeOfTypeInBits(unit->layout, LLVMTypeOf(constant)) > 64 ||
        LLVMGetTypeKind(LLVMTypeOf(constant)) == LLVMVectorTypeKind)
        return refuse_constant(unit, "a wide constant expression");
    if (LLVMIsAGlobalValue(constant) && unit_symbol(unit, constant))
        return (Sum){.plus = unit_symbol(unit, constant)};
    if (LLVMIsAConstantInt(constant))
        return (Sum){.addend = LLVMConstIntGetZExtValue(constant)};
    if (LLVMIsNull(constant) || LLVMIsUndef(constant))
        return (Sum){0};
    if (LLVMIsABlockAddress(constant))
        return evaluate_block(unit, constant);
    switch (LLVMIsAConstantExpr(constant) ? LLVMGetConstOpcode(constant) : LLVMCall) {
    case LLVMGetElementPtr:
        return evaluate_element(unit, constant);
    case LLVMAdd:
    case LLVMSub:
        return evaluate_sum(unit, constant, LLVMGetConstOpcode(constant) == LLVMSub);
    case LLVMIntToPtr:
        if (LLVMIsAConstantExpr(LLVMGetOperand(constant, 0)) &&
            size_of(unit, LLVMTypeOf(LLVMGetOperand(constant, 0))) != 8)
            break;
        return evaluate(unit, LLVMGetOperand(constant, 0));
    case LLVMPtrToInt:
    case LLVMPtrToAddr:
    case LLVMTrunc:
        return evaluate(unit, LLVMGetOperand(constant, 0));
    default:
        break;
    }
    return refuse_constant(unit, "an initial value that is not understood");
}

static void write_expression(Image *image, LLVMValueRef constant, uint64_t offset) {
    Unit *unit = image->unit;
    Sum sum = evaluate(unit, constant);
    uint64_t bits = LLVMSizeOfTypeInBits(unit->layout, LLVMTypeOf(constant));
    bool from_here = sum.minus == unit_symbol(unit, image->variable);
    if (unit->refusal)
        return;
    if (!sum.plus && !sum.minus && bits % 8 == 0) {
        memcpy(image->bytes.data + offset, &sum.addend, bits / 8);
        return;
    }
    if (!sum.plus || (sum.minus && !from_here) || (bits != 64 && (bits != 32 || !from_here))) {
        refuse_constant(unit, "an initial value that is part of an address, or a difference");
        return;
    }
    uint32_t type = !from_here ? R_X86_64_64 : bits == 64 ? R_X86_64_PC64 : R_X86_64_PC32;
    VEC_PUSH(image->relocations, (Elf64_Rela){offset, ELF64_R_INFO(sum.plus, type),
                                              (int64_t)(sum.addend + (from_here ? offset : 0))});
}

static void write_constant(Image *image, LLVMValueRef constant, uint64_t offset) {
    Unit *unit = image->unit;
    LLVMTypeRef type = LLVMTypeOf(constant);
    LLVMValueKind kind = LLVMGetValueKind(constant);
    size_t size = 0;
    if (kind == LLVMConstantDataArrayValueKind || kind == LLVMConstantDataVectorValueKind) {
        const char *bytes = LLVMGetRawDataValues(constant, &size);
        memcpy(image->bytes.data + offset, bytes, size);
    } else if (kind == LLVMConstantStructValueKind) {
        for (unsigned i = 0, count = LLVMCountStructElementTypes(type); i < count; i++)
            write_constant(image, LLVMGetOperand(constant, i),
                           offset + LLVMOffsetOfElement(unit->layout, type, i));
    } else if (LLVMIsNull(constant) || LLVMIsUndef(constant)) {
        return;
    } else if (kind == LLVMConstantArrayValueKind || kind == LLVMConstantVectorValueKind) {
        size = size_of(unit, LLVMGetElementType(type));
        if (kind == LLVMConstantVectorValueKind &&
            LLVMSizeOfTypeInBits(unit->layout, LLVMGetElementType(type)) != 8 * size)
            refuse_constant(unit, "a vector of bits in memory");
        for (int i = 0, count = LLVMGetNumOperands(constant); i < count && !unit->refusal; i++)
            write_constant(image, LLVMGetOperand(constant, (unsigned)i), offset + (size_t)i * size);
    } else if ((kind == LLVMConstantIntValueKind || kind == LLVMConstantFPValueKind) &&
               LLVMGetTypeKind(type) != LLVMVectorTypeKind) {
        shim_constant_bits(constant, image->bytes.data + offset, SIZE_MAX);
    } else {
        write_expression(image, constant, offset);
    }
}

static bool has_section(LLVMValueRef variable) {
    return LLVMGetSection(variable) && *LLVMGetSection(variable);
}

static void place_variable(Image *image) {
    Unit *unit = image->unit;
    LLVMValueRef variable = image->variable, initial = LLVMGetInitializer(variable);
    uint64_t size = size_of(unit, LLVMTypeOf(initial));
    uint64_t alignment = LLVMPreferredAlignmentOfGlobal(unit->layout, variable);
    bool constant = LLVMIsGlobalConstant(variable), per_thread = LLVMIsThreadLocal(variable);
    if (LLVMGetLinkage(variable) == LLVMCommonLinkage && !per_thread) {
        Symbol *symbol = &unit->object.symbols.items[unit_symbol(unit, variable)];
        symbol->section = SECTION_COMMON;
        symbol->value = alignment;
        symbol->size = size ? size : 1;
        return;
    }
    if ((LLVMIsNull(initial) || LLVMIsUndef(initial)) && !constant && unit->zeros_in_bss &&
        !has_section(variable)) {
        unit_place(unit, variable, per_thread ? TBSS : BSS, NULL, size ? size : 1, alignment);
        return;
    }
    image->bytes.data = mem_reserve(image->bytes.data, &image->bytes.capacity, size, 1);
    memset(image->bytes.data, 0, size);
    image->relocations.count = 0;
    write_constant(image, initial, 0);
    SectionKind kind = !constant ? DATA : image->relocations.count ? RELRO : RODATA;
    const Symbol placed =
        *unit_place(unit, variable, per_thread ? TDATA : kind, image->bytes.data, size, alignment);
    for (size_t i = 0; i < image->relocations.count; i++) {
        const Elf64_Rela *entry = &image->relocations.items[i];
        section_relocate(&unit->object, placed.section, placed.value + entry->r_offset,
                         ELF64_R_TYPE(entry->r_info), ELF64_R_SYM(entry->r_info), entry->r_addend);
    }
}

/* Each entry has a priority, a function, and perhaps a global with which it is kept or dropped. */
static void place_constructors(Unit *unit, LLVMValueRef list, const char *base, uint32_t type) {
    Object *object = &unit->object;
    for (int i = 0; i < LLVMGetNumOperands(list); i++) {
        LLVMValueRef entry = LLVMGetOperand(list, (unsigned)i);
        if (!LLVMIsAConstantStruct(entry) || LLVMIsNull(LLVMGetOperand(entry, 1)))
            return;
        uint64_t priority = evaluate(unit, LLVMGetOperand(entry, 0)).addend;
        Sum function = evaluate(unit, LLVMGetOperand(entry, 1));
        LLVMValueRef key = LLVMIsAGlobalValue(LLVMGetOperand(entry, 2));
        if (key && !is_defined_here(key))
            continue;
        const char *name = priority < DEFAULT_PRIORITY
                               ? pool_printf(&unit->pool, "%s.%u", base, (unsigned)priority)
                               : base;
        uint32_t section = key ? object_add_section(object, "", name, type, SHF_ALLOC | SHF_WRITE,
                                                    unit_named_group(unit, ir_name(key)))
                               : object_shared_section(object, name, type, SHF_ALLOC | SHF_WRITE);
        section_relocate(object, section, section_append(object, section, NULL, 8, 8), R_X86_64_64,
                         function.plus, (int64_t)function.addend);
    }
}

static void place_special(Unit *unit, LLVMValueRef variable) {
    const char *name = ir_name(variable);
    if (text_equals(name, "llvm.global_ctors"))
        place_constructors(unit, LLVMGetInitializer(variable), ".init_array", SHT_INIT_ARRAY);
    else if (text_equals(name, "llvm.global_dtors"))
        place_constructors(unit, LLVMGetInitializer(variable), ".fini_array", SHT_FINI_ARRAY);
    else
        unit->refusal = pool_printf(&unit->pool, "the variable '%s'", name);
}

void unit_place_variables(Unit *unit) {
    Image image = {.unit = unit};
    for (image.variable = LLVMGetFirstGlobal(unit->ir); image.variable && !unit->refusal;
         image.variable = LLVMGetNextGlobal(image.variable)) {
        if (!is_defined_here(image.variable) ||
            text_equals(LLVMGetSection(image.variable), "llvm.metadata"))
            continue;
        if (unit_symbol(unit, image.variable))
            place_variable(&image);
        else
            place_special(unit, image.variable);
    }
    free(image.bytes.data);
    free(image.relocations.items);
}

void unit_place_aliases(Unit *unit) {
    /* An alias of an alias may have to wait a round. */
    for (bool waiting = true, progress = true; waiting && !unit->refusal;) {
        if (!progress)
            unit->refusal = "an alias of something that is not defined";
        waiting = progress = false;
        for (size_t i = 0; i < unit->globals.count && !unit->refusal; i++) {
            LLVMValueRef global = unit->globals.items[i];
            if ((!LLVMIsAGlobalAlias(global) && !LLVMIsAGlobalIFunc(global)) ||
                !is_defined_here(global))
                continue;
            Sum sum = evaluate(unit, LLVMGetOperand(global, 0));
            Symbol *alias = &unit->object.symbols.items[unit_symbol(unit, global)];
            const Symbol *target = &unit->object.symbols.items[sum.plus];
            if (alias->section)
                continue;
            bool ready = target->section && target->section < SECTION_COMMON && !sum.minus;
            waiting |= !ready;
            progress |= ready;
            alias->section = ready ? target->section : 0;
            alias->value = target->value + sum.addend;
            alias->size = sum.addend < target->size ? target->size - sum.addend : 0;
            if (alias->type != STT_GNU_IFUNC && target->type != STT_OBJECT)
                alias->type = target->type;
        }
    }
}
