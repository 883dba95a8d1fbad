/* Instructions and constant expressions: taking the operands apart into lanes. */
#include "machine.h"

static const char *const float_names[] = {
    [LLVMFNeg] = "fneg",     [LLVMFAdd] = "fadd",       [LLVMFSub] = "fsub",
    [LLVMFMul] = "fmul",     [LLVMFDiv] = "fdiv",       [LLVMFRem] = "frem",
    [LLVMFPExt] = "fpext",   [LLVMFPTrunc] = "fptrunc", [LLVMFPToSI] = "fptosi",
    [LLVMFPToUI] = "fptoui", [LLVMSIToFP] = "sitofp",   [LLVMUIToFP] = "uitofp",
};

static const Shape *operand_shape(Machine *m, LLVMValueRef user, unsigned index) {
    return shape_of(m, LLVMTypeOf(LLVMGetOperand(user, index)));
}

unsigned integer_flags(Machine *m, LLVMValueRef user, LLVMOpcode opcode) {
    bool wraps = opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul || opcode == LLVMShl ||
                 opcode == LLVMTrunc;
    if (!LLVMIsAInstruction(user)) {
        if (shim_has_flags(user))
            unsupported(m, "nuw or nsw on a constant expression");
        return 0;
    }
    if (wraps)
        return (LLVMGetNUW(user) ? NO_UNSIGNED_WRAP : 0) | (LLVMGetNSW(user) ? NO_SIGNED_WRAP : 0);
    if (opcode == LLVMOr)
        return LLVMGetIsDisjoint(user) ? DISJOINT : 0;
    bool divides =
        opcode == LLVMUDiv || opcode == LLVMSDiv || opcode == LLVMLShr || opcode == LLVMAShr;
    return divides && LLVMGetExact(user) ? EXACT : 0;
}

static Lane poison_if(Lane lane, Term condition) {
    lane.poison = bool_or(lane.poison, condition);
    return lane;
}

static Lane truncate(Lane a, unsigned width, unsigned flags) {
    Lane result = lane_from(bv_extract(a.bits, 0, width), &a, 1);
    if (flags & NO_UNSIGNED_WRAP)
        result = poison_if(result, does_not_fit(a.bits, width, false));
    if (flags & NO_SIGNED_WRAP)
        result = poison_if(result, does_not_fit(a.bits, width, true));
    return result;
}

/* A comparison gives away where a local lies, unless that cannot matter to the answer. */
static void compare_addresses(Machine *m, const Lane *x, bool ordered) {
    Place a = place_of(x[0]), b = place_of(x[1]);
    bool with_null = is_value(a.address, 0) || is_value(b.address, 0);
    for (size_t i = 0; i < 2; i++) {
        parameters_escape(m, x[i].provenance, NO_READ | NO_WRITE | NO_FREE, false);
        Place place = i ? b : a;
        const Object *object = object_find(m->pair, place.object);
        if (!m->run->mode.concrete || !object || (a.object == b.object && !ordered))
            continue;
        Term plain = bool_and(place_in_bounds(m, place), bv_ne(a.address, b.address));
        if (a.object == b.object)
            plain = place_in_bounds(m, place);
        else if (!with_null && (ordered || object->mergeable))
            plain = m->terms->no;
        if (object->kind != OBJECT_UNALIASED &&
            (object->kind != OBJECT_GLOBAL || object->mergeable))
            doubt_if(m, bool_not(plain), "the result depends on where an object is placed");
    }
}

static Lane compare(Machine *m, LLVMValueRef icmp, const Lane *x) {
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(icmp);
    if (x[0].provenance)
        compare_addresses(m, x, predicate != LLVMIntEQ && predicate != LLVMIntNE);
    Lane result = lane_from(integer_compare(predicate, x[0].bits, x[1].bits), x, 2);
    if (x[0].provenance && is_value(x[1].bits, 0) &&
        (predicate == LLVMIntEQ || predicate == LLVMIntNE))
        result.bits =
            bool_xor(pointer_is_null(m, x[0]), term_const(m->terms, 1, predicate == LLVMIntNE));
    return LLVMGetICmpSameSign(icmp)
               ? poison_if(result, bool_xor(bv_sign(x[0].bits), bv_sign(x[1].bits)))
               : result;
}

static Lane run_lane(Machine *m, LLVMValueRef user, LLVMOpcode opcode, Lane *x, size_t count,
                     Leaf from, Leaf to) {
    Lane result = {0};
    if ((opcode == LLVMZExt || opcode == LLVMUIToFP) && LLVMGetNNeg(user)) {
        x[0] = poison_if(x[0], bv_sign(x[0].bits));
    }
    switch (opcode) {
    case LLVMTrunc:
        return truncate(x[0], to.width, integer_flags(m, user, opcode));
    case LLVMSExt:
        return lane_from(bv_sext(x[0].bits, to.width), x, 1);
    case LLVMPtrToInt:
    case LLVMPtrToAddr:
        address_observed(m, x[0]);
        return lane_from(bv_zext(x[0].bits, to.width), x, 1);
    case LLVMZExt:
        return lane_from(bv_zext(x[0].bits, to.width), x, 1);
    case LLVMIntToPtr:
        return pointer_from_address(m, lane_from(bv_zext(x[0].bits, to.width), x, 1));
    case LLVMICmp:
        return compare(m, user, x);
    case LLVMFCmp:
        return float_compare(m, LLVMGetFCmpPredicate(user), x[0], x[1], from);
    default:
        if (opcode < COUNT_OF(float_names) && float_names[opcode]) {
            float_operation(m, float_names[opcode], x, count, from, to, &result);
            return result;
        }
        return integer_binary(m, opcode, integer_flags(m, user, opcode), x[0], x[1]);
    }
}

static void run_lanes(Machine *m, LLVMValueRef user, LLVMOpcode opcode, Value result,
                      const Shape *shape) {
    size_t count = LLVMGetNumOperands(user) > 1 ? 2 : 1;
    Value operands[2] = {operand(m, user, 0)};
    operands[1] = count > 1 ? operand(m, user, 1) : operands[0];
    Leaf from = operand_shape(m, user, 0)->leaves[0];
    for (size_t i = 0; i < shape->count; i++) {
        Lane x[2] = {lane_pick(m, operands[0][i])};
        x[1] = count > 1 ? lane_pick(m, operands[1][i]) : x[0];
        if (count > 1)
            undef_meet(m, &x[0], &x[1]);
        result[i] = run_lane(m, user, opcode, x, count, from, shape->leaves[0]);
    }
}

Value lanes_recut(Machine *m, const Lane *lanes, size_t count, unsigned width) {
    unsigned given = lanes[0].bits->width;
    size_t made = count * given / width;
    bool big = m->pair->big_endian;
    Value picked = value_create(m, count), result = value_create(m, made);
    for (size_t i = 0; i < count; i++)
        picked[big ? count - 1 - i : i] = given == width ? lanes[i] : lane_pick(m, lanes[i]);
    if (given < width || given % width)
        undef_meet_all(m, &picked, 1);
    for (size_t i = 0; i < made; i++) {
        Term parts[MAX_WIDTH];
        size_t used = 0;
        Lane lane = picked[i * width / given];
        for (size_t at = i * width, end = at + width; at < end; at += parts[used++]->width) {
            size_t room = given - at % given;
            parts[used] =
                bv_extract(picked[at / given].bits, at % given, room < end - at ? room : end - at);
            lane.poison = bool_or(lane.poison, picked[at / given].poison);
        }
        lane.bits = bv_concat(parts, used);
        result[big ? made - 1 - i : i] = lane;
    }
    return result;
}

static void run_select(Machine *m, LLVMValueRef select, Value result, const Shape *shape) {
    Value test = operand(m, select, 0), then = operand(m, select, 1);
    Value otherwise = operand(m, select, 2);
    Lane condition = {0};
    for (size_t i = 0; i < shape->count; i++) {
        if (i < operand_shape(m, select, 0)->count)
            condition = lane_pick(m, test[i]);
        undef_meet(m, &condition, &then[i]);
        undef_meet(m, &condition, &otherwise[i]);
        Lane lane = poison_if(lane_ite(condition.bits, then[i], otherwise[i]), condition.poison);
        result[i] = float_relax(m, lane, shape->leaves[i]);
    }
}

static void run_gep(Machine *m, LLVMValueRef gep, Value result, size_t count) {
    unsigned operands = LLVMGetNumOperands(gep);
    Value *all = terms_alloc(m->terms, operands, sizeof(Value)), x = value_create(m, operands);
    for (unsigned k = 0; k < operands; k++)
        all[k] = operand(m, gep, k);
    for (size_t i = 0; i < count; i++) {
        for (unsigned k = 0; k < operands; k++)
            if (i < operand_shape(m, gep, k)->count)
                x[k] = lane_pick(m, all[k][i]);
        undef_meet_all(m, &x, 1);
        result[i] = pointer_offset(m, gep, x[0], x + 1);
    }
}

static void run_element(Machine *m, LLVMValueRef user, bool insert, Value result) {
    size_t count = operand_shape(m, user, 0)->count;
    Value vector = operand(m, user, 0), element = insert ? operand(m, user, 1) : NULL;
    Lane index = lane_pick(m, *operand(m, user, insert ? 2 : 1));
    for (size_t i = 0; i < count + insert; i++)
        undef_meet(m, &index, i < count ? &vector[i] : element);
    Term at = bv_zext(index.bits, index.bits->width < 16 ? 16 : index.bits->width);
    Term poison = bool_or(index.poison, bv_ule(bv_like(at, count), at));
    Lane found = vector[0];
    for (size_t i = 0; i < count; i++) {
        if (insert)
            result[i] = poison_if(lane_ite(bv_is(at, i), *element, vector[i]), poison);
        else
            found = lane_ite(bv_is(at, i), vector[i], found);
    }
    if (!insert)
        *result = poison_if(found, poison);
}

static void run_shuffle(Machine *m, LLVMValueRef shuffle, Value result, const Shape *shape) {
    size_t count = operand_shape(m, shuffle, 0)->count;
    Value first = operand(m, shuffle, 0), second = operand(m, shuffle, 1);
    for (size_t i = 0; i < shape->count; i++) {
        int from = LLVMGetMaskValue(shuffle, i);
        if (from < 0)
            result[i] = lane_blank(m, shape->leaves[i], true);
        else
            result[i] = (size_t)from < count ? first[from] : second[from - count];
    }
}

static size_t first_lane(Machine *m, LLVMValueRef user) {
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(user, 0));
    size_t at = 0;
    for (unsigned i = 0; i < LLVMGetNumIndices(user); i++) {
        unsigned index = LLVMGetIndices(user)[i];
        if (LLVMGetTypeKind(type) == LLVMArrayTypeKind) {
            type = LLVMGetElementType(type);
            at += index * shape_of(m, type)->count;
            continue;
        }
        for (unsigned k = 0; k < index; k++)
            at += shape_of(m, LLVMStructGetTypeAtIndex(type, k))->count;
        type = LLVMStructGetTypeAtIndex(type, index);
    }
    return at;
}

static void copy_lanes(Lane *to, const Lane *from, size_t count) {
    for (size_t i = 0; i < count; i++)
        to[i] = from[i];
}

static bool has_lifetime(LLVMValueRef alloca) {
    for (LLVMUseRef use = LLVMGetFirstUse(alloca); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAIntrinsicInst(user) &&
            text_starts_with(ir_name(LLVMGetCalledValue(user)), "llvm.lifetime.start"))
            return true;
    }
    return false;
}

static Lane run_alloca(Machine *m, LLVMValueRef alloca) {
    Lane count = lane_require(m, *operand(m, alloca, 0), "an alloca's size is poison or undef");
    Term elements = bv_zext(count.bits, m->pair->pointer_width);
    Term each = bv_like(elements, type_size(m, LLVMGetAllocatedType(alloca)));
    Term size = bv_mul(elements, each);
    undefined_if(m, bool_or(bv_binary(OP_UMUL_WRAPS, elements, each), bv_sign(size)),
                 "an alloca is larger than half of memory");
    bool scoped = has_lifetime(alloca);
    return local_create(m, size, LLVMGetAlignment(alloca), memory_blank(m->terms, scoped), scoped);
}

static Value run_access(Machine *m, LLVMValueRef access, bool store) {
    if (LLVMGetVolatile(access) || (LLVMIsAtomic(access) && !m->run->mode.concrete))
        return opaque_run(m, access);
    const Facts *facts = access_facts(m->pair, access);
    if (!store)
        return access_load(m, *operand(m, access, 0), LLVMTypeOf(access), LLVMGetAlignment(access),
                           facts);
    Value value = operand(m, access, 0);
    access_store(m, *operand(m, access, 1), value, LLVMTypeOf(LLVMGetOperand(access, 0)),
                 LLVMGetAlignment(access), facts);
    return NULL;
}

Value instruction_run(Machine *m, LLVMValueRef user, LLVMOpcode opcode) {
    if (opcode == LLVMCall)
        return call_run(m, user, NULL);
    if (opcode == LLVMLoad || opcode == LLVMStore)
        return run_access(m, user, opcode == LLVMStore);
    if (m->pair->has_wide && opcode != LLVMSelect && opcode != LLVMFreeze && wide_is_involved(user))
        return wide_run(m, user, opcode);
    const Shape *shape = shape_of(m, LLVMTypeOf(user));
    Value result = value_create(m, shape->count);
    switch (opcode) {
    case LLVMAlloca:
        *result = run_alloca(m, user);
        break;
    case LLVMGetElementPtr:
        run_gep(m, user, result, shape->count);
        break;
    case LLVMSelect:
        run_select(m, user, result, shape);
        break;
    case LLVMBitCast:
        return lanes_recut(m, operand(m, user, 0), operand_shape(m, user, 0)->count,
                           shape->leaves[0].width);
    case LLVMFreeze:
        result = operand(m, user, 0);
        for (size_t i = 0; i < shape->count; i++)
            result[i] = lane_freeze(m, result[i]);
        break;
    case LLVMExtractElement:
    case LLVMInsertElement:
        run_element(m, user, opcode == LLVMInsertElement, result);
        break;
    case LLVMShuffleVector:
        if (!LLVMIsAInstruction(user))
            unsupported(m, "a shuffle in a constant");
        run_shuffle(m, user, result, shape);
        break;
    case LLVMExtractValue:
        copy_lanes(result, operand(m, user, 0) + first_lane(m, user), shape->count);
        break;
    case LLVMInsertValue:
        result = operand(m, user, 0);
        copy_lanes(result + first_lane(m, user), operand(m, user, 1),
                   operand_shape(m, user, 1)->count);
        break;
    case LLVMFence:
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        return atomic_run(m, user);
    case LLVMVAArg:
        return variadic_next(m, user);
    case LLVMLandingPad:
        return opaque_run(m, user);
    case LLVMAddrSpaceCast:
    case LLVMCatchPad:
    case LLVMCleanupPad:
        unsupported(m, "an address space or funclet");
    default:
        if (opcode != LLVMFPTrunc || !float_narrowed(m, user, result))
            run_lanes(m, user, opcode, result, shape);
    }
    return result;
}
