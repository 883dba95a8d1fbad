/* Types for what debug information does not describe, from how it is used: what a pointer points
 * to, and whether an integer is signed. A wrong guess costs a cast and no more, so each looks only
 * a short way. */
#include "unit.h"

enum { MOST_USES = 24, DEEPEST_GUESS = 4, MOST_FIELD_USES = 6 };

/* A pointer points to `type` through `stars` more pointers. An integer has only a weight, which is
 * positive if it seems unsigned. */
typedef struct {
    LLVMTypeRef type;
    int stars, weight;
} Guess;

typedef struct {
    LLVMValueRef addresses[MOST_FIELD_USES];
    int count;
} FieldUses;

static Guess guess_value(Unit *u, LLVMValueRef value, int depth);

static const void *field_key(LLVMTypeRef structure, uint64_t index) {
    return map_key_of(hash_bytes(index, (const void *)&structure, sizeof structure));
}

static bool is_field_address(LLVMValueRef value) {
    return LLVMIsAGetElementPtrInst(value) && LLVMGetNumOperands(value) == 3 &&
           LLVMGetTypeKind(LLVMGetGEPSourceElementType(value)) == LLVMStructTypeKind;
}

void note_field_use(Unit *u, LLVMValueRef address) {
    if (!is_field_address(address))
        return;
    const void *key = field_key(LLVMGetGEPSourceElementType(address),
                                LLVMConstIntGetZExtValue(LLVMGetOperand(address, 2)));
    FieldUses *uses = lookup(&u->field_uses, key);
    if (!uses)
        remember(&u->field_uses, key, uses = pool_alloc(&u->pool, 1, sizeof *uses));
    if (uses->count < MOST_FIELD_USES)
        uses->addresses[uses->count++] = address;
}

static void consider(Guess *best, Guess guess) {
    if (!guess.type && !best->type)
        best->weight += guess.weight;
    else if (guess.weight > best->weight)
        *best = guess;
}

/* For what is loaded from the address, or stored there. */
static Guess guess_slot(Unit *u, LLVMValueRef address, LLVMTypeRef type, int depth) {
    Guess best = {0};
    LLVMUseRef use = LLVMGetFirstUse(address);
    for (int i = 0; use && i < MOST_USES; i++, use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        LLVMValueRef stored = LLVMIsAStoreInst(user) ? LLVMGetOperand(user, 0) : address;
        if (LLVMIsALoadInst(user) && LLVMTypeOf(user) == type)
            consider(&best, guess_value(u, user, depth + 1));
        else if (stored != address && LLVMTypeOf(stored) == type && LLVMIsAAllocaInst(stored))
            consider(&best, (Guess){LLVMGetAllocatedType(stored), 0, 1});
        else if (stored != address && LLVMTypeOf(stored) == type && LLVMIsALoadInst(stored))
            consider(&best, guess_value(u, stored, depth + 1));
    }
    return best;
}

/* Positive if the use reads an integer as unsigned, and negative if as signed. */
static int sign_of_use(LLVMValueRef user) {
    switch (LLVMGetInstructionOpcode(user)) {
    case LLVMAdd:
    case LLVMSub:
    case LLVMMul:
        return LLVMGetNSW(user) ? -2 : LLVMGetIntTypeWidth(LLVMTypeOf(user)) >= 32;
    case LLVMICmp:
        return LLVMGetICmpPredicate(user) >= LLVMIntSGT ? -2
                                                        : LLVMGetICmpPredicate(user) > LLVMIntNE;
    case LLVMUDiv:
    case LLVMURem:
    case LLVMLShr:
    case LLVMZExt:
    case LLVMUIToFP:
        return 1;
    case LLVMSDiv:
    case LLVMSRem:
    case LLVMAShr:
    case LLVMSExt:
    case LLVMSIToFP:
        return -2;
    default:
        return 0;
    }
}

static Guess guess_argument(Unit *u, LLVMValueRef call, LLVMValueRef value, int depth) {
    LLVMValueRef callee = LLVMGetCalledValue(call);
    if (!LLVMIsAFunction(callee) || LLVMIsDeclaration(callee))
        return (Guess){0};
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call) && i < LLVMCountParams(callee); i++)
        if (LLVMGetOperand(call, i) == value &&
            LLVMTypeOf(LLVMGetParam(callee, i)) == LLVMTypeOf(value))
            return guess_value(u, LLVMGetParam(callee, i), depth + 1);
    return (Guess){0};
}

static Guess guess_from_use(Unit *u, LLVMValueRef value, LLVMValueRef user, int depth) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(user);
    if (opcode == LLVMStore && LLVMGetOperand(user, 0) == value) {
        LLVMValueRef slot = LLVMGetOperand(user, 1);
        return LLVMIsAAllocaInst(slot) ? guess_slot(u, slot, LLVMTypeOf(value), depth) : (Guess){0};
    }
    if (opcode == LLVMPHI || (opcode == LLVMSelect && LLVMTypeOf(user) == LLVMTypeOf(value)))
        return guess_value(u, user, depth + 1);
    if (kind_of(value) != LLVMPointerTypeKind)
        return (Guess){.weight = kind_of(user) == LLVMVectorTypeKind ? 0 : sign_of_use(user)};
    if (opcode == LLVMCall)
        return guess_argument(u, user, value, depth);

    LLVMTypeRef type = NULL;
    if (opcode == LLVMGetElementPtr)
        type = LLVMGetGEPSourceElementType(user);
    else if (opcode == LLVMLoad || opcode == LLVMStore)
        type = LLVMTypeOf(opcode == LLVMLoad ? user : LLVMGetOperand(user, 0));
    if (!type)
        return (Guess){0};
    if (LLVMGetTypeKind(type) == LLVMPointerTypeKind) {
        Guess inner = guess_slot(u, opcode == LLVMGetElementPtr ? user : value, type, depth);
        return inner.type ? (Guess){inner.type, inner.stars + 1, 3} : (Guess){type, 0, 2};
    }
    bool is_named = LLVMGetTypeKind(type) == LLVMStructTypeKind && LLVMGetStructName(type);
    return (Guess){type, 0,
                   is_named                                              ? 5
                   : opcode == LLVMGetElementPtr && size_of(u, type) > 1 ? 4
                                                                         : 2};
}

static Guess guess_value(Unit *u, LLVMValueRef value, int depth) {
    /* One answer for each depth, so that a deep look is not cut short by an earlier shallow one. */
    const void *key = (const char *)value + depth;
    Guess *best = depth < DEEPEST_GUESS ? lookup(&u->guesses, key) : &(Guess){0};
    if (best)
        return *best;
    remember(&u->guesses, key, best = pool_alloc(&u->pool, 1, sizeof *best));
    LLVMUseRef use = LLVMGetFirstUse(value);
    for (int i = 0; use && i < MOST_USES; i++, use = LLVMGetNextUse(use))
        if (LLVMIsAInstruction(LLVMGetUser(use)))
            consider(best, guess_from_use(u, value, LLVMGetUser(use), depth));
    if (!best->type)
        best->weight = (best->weight > 0) - (best->weight < 0);
    return *best;
}

static const TreeType *guessed_type(Unit *u, LLVMTypeRef type, Guess guess) {
    const TreeType *plain = memory_type(u, type);
    if (plain->kind == TREE_INTEGER)
        return integer_type(u, plain->bits, guess.weight <= 0);
    if (plain->kind != TREE_POINTER || !guess.type)
        return plain;
    /* An array's elements must be complete, and these may be the very record that is being made. */
    LLVMTypeRef inner = guess.type;
    while (LLVMGetTypeKind(inner) == LLVMArrayTypeKind)
        inner = LLVMGetElementType(inner);
    bool is_plain = LLVMGetTypeKind(inner) != LLVMStructTypeKind && size_of(u, guess.type);
    plain = target_type(u, is_plain && guess.weight > 1 ? guess.type : inner);
    for (int i = 0; i <= guess.stars; i++)
        plain = pointer_to(u, plain, 0);
    return plain;
}

static bool is_guessable(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind ||
           LLVMGetTypeKind(type) == LLVMIntegerTypeKind;
}

const TreeType *guess_value_type(Unit *u, LLVMValueRef value) {
    const TreeType *plain = value_type(u, LLVMTypeOf(value));
    return is_guessable(LLVMTypeOf(value))
               ? guessed_type(u, LLVMTypeOf(value), guess_value(u, value, 0))
               : plain;
}

const TreeType *guess_slot_type(Unit *u, LLVMValueRef address, LLVMTypeRef type) {
    return guessed_type(u, type, is_guessable(type) ? guess_slot(u, address, type, 0) : (Guess){0});
}

const TreeType *guess_field_type(Unit *u, LLVMTypeRef structure, unsigned index) {
    LLVMTypeRef type = element_type(structure, index);
    /* Nameless structs of one shape are one type, whatever they stand for. */
    const FieldUses *uses = is_guessable(type) && !LLVMIsLiteralStruct(structure)
                                ? lookup(&u->field_uses, field_key(structure, index))
                                : NULL;
    Guess best = {0};
    for (int i = 0; uses && i < uses->count; i++)
        consider(&best, guess_slot(u, uses->addresses[i], type, 0));
    return guessed_type(u, type, best);
}

const char *guess_field_name(Unit *u, LLVMTypeRef structure, unsigned index) {
    const FieldUses *uses = lookup(&u->field_uses, field_key(structure, index));
    const char *best = "";
    for (int i = 0; uses && i < uses->count; i++) {
        const char *name = ir_name(uses->addresses[i]);
        if (*name && !strchr(name, '.') && (!*best || strlen(name) < strlen(best)))
            best = name;
    }
    /* LLVM numbers a name that its function already has, but x1 is more likely the source's. */
    size_t length = strlen(best);
    while (length && best[length - 1] >= '0' && best[length - 1] <= '9')
        length--;
    return length > 2 ? pool_printf(&u->pool, "%.*s", (int)length, best) : best;
}
