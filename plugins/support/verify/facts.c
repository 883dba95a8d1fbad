/* Attributes and metadata, sorted into what is modelled, what has no bearing on meaning, and the
 * rest. A name that is in no list here counts as a promise that is not modelled. */
#include "pair.h"

#include <string.h>

static const struct {
    const char *name;
    unsigned claims, oddities;
} simple[] = {
    {"noundef", NO_UNDEF, 0},
    {"nonnull", NO_NULL, 0},
    {"readnone", NO_READ | NO_WRITE, 0},
    {"readonly", NO_WRITE, 0},
    {"writeonly", NO_READ, 0},
    {"noalias", NO_ALIAS, 0},
    {"nofree", NO_FREE, 0},
    {"nounwind", NO_UNWIND, 0},
    {"noreturn", NO_RETURN, 0},
    {"nosync", NO_SYNC, 0},
    {"norecurse", NO_RECURSE, 0},
    {"nocallback", NO_CALLBACK, 0},
    {"willreturn", WILL_RETURN, 0},
    {"returned", RETURNED, 0},
    {"writable", WRITABLE, 0},
    {"speculatable", SPECULATABLE, 0},
    {"null_pointer_is_valid", 0, ODD_NULL},
    {"strictfp", 0, ODD_FLOATS},
};

/* `mustprogress` bears only on runs that never end, which no verdict covers. */
static const char hints[] =
    "alwaysinline builtin cold hot immarg inlinehint jumptable minsize mustprogress nobuiltin "
    "nocf_check nocreateundeforpoison nodivergencesource noduplicate noimplicitfloat noinline "
    "nomerge nonlazybind noprofile noredzone optdebug optforfuzzing optnone optsize skipprofile "
    "ssp sspreq sspstrong uwtable prof llvm.loop annotation nosanitize unpredictable nontemporal "
    "DIAssignID irr_loop make.implicit memprof callsite callee_type alloc_token pcsections";
static const char conventions[] = "zeroext signext noext inreg sret byval byref nest inalloca "
                                  "preallocated swiftself swiftasync swifterror alignstack";
static const char odd_callees[] = "allockind allocsize returns_twice naked presplitcoroutine";

typedef struct {
    Pair *pair;
    Facts *facts;
} Reader;

static void raise_to(uint64_t *value, uint64_t least) {
    *value = *value > least ? *value : least;
}

static void add_unmodelled(Facts *facts, uint64_t hash) {
    if (facts->unmodelled_count < MAX_UNMODELLED)
        facts->unmodelled[facts->unmodelled_count++] = hash;
    else
        facts->unmodelled[0] = hash_with(facts->unmodelled[0], hash);
}

static bool read_measure(Facts *facts, const Note *note) {
    if (text_equals(note->name, "align")) {
        raise_to(&facts->align, note->number);
    } else if (text_equals(note->name, "dereferenceable")) {
        raise_to(&facts->bytes, note->number);
    } else if (text_equals(note->name, "dereferenceable_or_null")) {
        raise_to(&facts->bytes_or_null, note->number);
    } else if (text_equals(note->name, "nofpclass")) {
        facts->banned_classes |= note->number;
    } else if (text_equals(note->name, "memory")) {
        facts->denied |= ~note->number & (READS_ANY | WRITES_ANY);
    } else if (text_equals(note->name, "captures") && !note->node && !note->number) {
        facts->claims |= NO_CAPTURE;
    } else if (text_equals(note->name, "tbaa")) {
        facts->tag = note->node;
    } else if (text_equals(note->name, "tbaa.struct")) {
        facts->field_tags = note->node;
    } else if (text_equals(note->name, "range") && note->bound_count &&
               facts->range_count < COUNT_OF(facts->ranges)) {
        Range *range = &facts->ranges[facts->range_count++];
        for (; range->count < note->bound_count; range->count++)
            range->bounds[range->count] = note->bounds[range->count];
    } else {
        return false;
    }
    return true;
}

static void read_note(void *context, const Note *note) {
    const Reader *reader = context;
    Facts *facts = reader->facts;
    if (note->text) {
        if (strstr(note->name, "fp-math") && !words_contain("false ieee ieee,ieee", note->text)) {
            facts->oddities |= ODD_FLOATS;
            facts->abi += note->hash;
        }
        return;
    }
    /* Some metadata has the name of an attribute, and another meaning. */
    bool is_simple = !note->node || words_contain("noundef nonnull", note->name);
    for (size_t i = 0; is_simple && i < COUNT_OF(simple); i++) {
        if (text_equals(note->name, simple[i].name)) {
            facts->claims |= simple[i].claims;
            facts->oddities |= simple[i].oddities;
            return;
        }
    }
    if (read_measure(facts, note) || words_contain(hints, note->name))
        return;
    if (text_equals(note->name, "byval")) {
        facts->by_value = true;
        raise_to(&facts->bytes, LLVMABISizeOfType(reader->pair->layout, note->type));
    }
    if (words_contain(conventions, note->name)) {
        facts->abi += note->hash;
        return;
    }
    add_unmodelled(facts, note->node ? note->hash + shim_metadata_hash(note->node) : note->hash);
    if (text_equals(note->name, "allocsize"))
        facts->allocation = note->number + 1;
    if (words_contain(odd_callees, note->name))
        facts->oddities |= ODD_CALLEE;
    else if (!words_contain("initializes captures allocptr allocalign", note->name))
        facts->oddities |= ODD_MEMORY;
}

static void read_attributes(Pair *pair, Signature *signature, LLVMValueRef holder, unsigned count) {
    shim_each_attribute(holder, LLVMAttributeFunctionIndex, read_note,
                        &(Reader){pair, &signature->whole});
    shim_each_attribute(holder, LLVMAttributeReturnIndex, read_note,
                        &(Reader){pair, &signature->result});
    for (unsigned i = 0; i < count; i++)
        shim_each_attribute(holder, i + 1, read_note, &(Reader){pair, &signature->parameters[i]});
}

static void add_hash(void *hash, const Note *note) {
    *(uint64_t *)hash = hash_with(*(uint64_t *)hash, note->hash);
}

static uint64_t declaration_hash(LLVMValueRef function) {
    LLVMTypeRef type = LLVMGlobalGetValueType(function);
    uint64_t hash = shim_type_hash(type);
    for (unsigned i = 0; i < LLVMCountParamTypes(type) + 2; i++) {
        hash = hash_with(hash, i);
        shim_each_attribute(function, i - 1, add_hash, &hash);
    }
    return hash;
}

/* What the C standard says of a function's arguments, whether or not the module does. */
static void read_library(Signature *signature, const char *name, unsigned count) {
    unsigned strings = words_contain("strcmp strcpy stpcpy strcat strstr sprintf vsprintf", name)
                           ? 2
                       : words_contain("strlen strchr strrchr puts printf", name) ? 1
                                                                                  : 0;
    for (unsigned i = 0; i < count; i++) {
        if (i < strings)
            raise_to(&signature->parameters[i].bytes, 1);
        if (words_contain("malloc calloc free", name))
            signature->parameters[i].claims |= NO_UNDEF;
    }
}

/* A callee's attributes are checked with the callee, so here both sides get the source's. */
static void read_callee(Pair *pair, Signature *signature, LLVMValueRef callee) {
    const char *name = ir_name(callee), *intrinsic = shim_intrinsic_name(callee);
    signature->callee = callee;
    signature->intrinsic = intrinsic ? intrinsic + sizeof("llvm") : NULL;
    LLVMValueRef before = LLVMGetNamedFunction(pair->modules[SOURCE], name);
    if (before && before != callee && declaration_hash(before) != declaration_hash(callee)) {
        signature->redeclared = true;
        if (shim_type_hash(LLVMGlobalGetValueType(before)) ==
            shim_type_hash(LLVMGlobalGetValueType(callee)))
            callee = before;
    }
    unsigned count = LLVMCountParamTypes(LLVMGlobalGetValueType(callee));
    read_attributes(pair, signature, callee, count);
    signature->whole.oddities &= ~(unsigned)(ODD_FLOATS | ODD_NULL);
    /* How values are passed is the call's to say. */
    signature->whole.abi = signature->result.abi = 0;
    for (unsigned i = 0; i < count; i++)
        signature->parameters[i].abi = 0;
    signature->library = shim_is_library_name(name) || text_starts_with(name, "llvm.");
    if (LLVMIsDeclaration(callee))
        read_library(signature, name, count);
}

static uint64_t pointer_claims(const Signature *signature, unsigned count) {
    uint64_t hash = 0;
    for (unsigned i = 0; i < count; i++)
        hash = hash_with(hash, signature->parameters[i].claims & (NO_READ | NO_WRITE | NO_ALIAS));
    return hash;
}

const Signature *signature_of(Pair *pair, LLVMValueRef holder) {
    Signature *signature = cache_get(&pair->cache, holder);
    if (signature)
        return signature;
    signature = cache_put(&pair->cache, holder, pool_alloc(&pair->pool, 1, sizeof(Signature)));
    bool is_call = !LLVMIsAFunction(holder);
    unsigned count = is_call ? LLVMGetNumArgOperands(holder) : LLVMCountParams(holder);
    signature->parameters = pool_alloc(&pair->pool, count, sizeof(Facts));
    if (is_call) {
        LLVMValueRef callee = LLVMGetCalledValue(holder);
        if (LLVMIsAFunction(callee) &&
            LLVMGlobalGetValueType(callee) == LLVMGetCalledFunctionType(holder))
            read_callee(pair, signature, callee);
        shim_each_metadata(holder, read_note, &(Reader){pair, &signature->result});
        if (LLVMIsACallInst(holder) && LLVMIsTailCall(holder))
            signature->whole.claims |= NO_STACK;
    }
    signature->bare = is_call;
    for (unsigned i = 0; is_call && i < count + 2; i++)
        signature->bare &= !LLVMGetCallSiteAttributeCount(holder, i - 1);
    unsigned denied = signature->whole.denied;
    uint64_t before = pointer_claims(signature, count);
    read_attributes(pair, signature, holder, count);
    signature->no_builtin =
        is_call && LLVMGetCallSiteEnumAttribute(holder, LLVMAttributeFunctionIndex,
                                                ir_attribute_kind("nobuiltin"));
    if (is_call &&
        (denied != signature->whole.denied || before != pointer_claims(signature, count)))
        signature->adds_claims =
            hash_with(pointer_claims(signature, count), signature->whole.denied);
    signature->library |= (signature->whole.oddities & ODD_CALLEE) != 0;
    if ((signature->whole.denied & WRITES_ANY) == WRITES_ANY)
        signature->whole.claims |= NO_FREE;
    return signature;
}

const Facts *access_facts(Pair *pair, LLVMValueRef instruction) {
    static const Facts none;
    if (!LLVMHasMetadata(instruction))
        return &none;
    Facts *facts = cache_get(&pair->cache, instruction);
    if (!facts) {
        facts = cache_put(&pair->cache, instruction, pool_alloc(&pair->pool, 1, sizeof(Facts)));
        shim_each_metadata(instruction, read_note, &(Reader){pair, facts});
    }
    return facts;
}

const TagHashes *tag_hashes(Pair *pair, const void *tag) {
    TagHashes *hashes = cache_get(&pair->cache, tag);
    if (!hashes) {
        hashes = cache_put(&pair->cache, tag, pool_alloc(&pair->pool, 1, sizeof(TagHashes)));
        *hashes =
            (TagHashes){shim_metadata_hash(tag), shim_tag_type_hash(tag), shim_tag_has_path(tag)};
    }
    return hashes;
}

bool facts_cover(const Facts *source, const Facts *target) {
    for (unsigned i = 0; i < target->unmodelled_count; i++) {
        bool found = false;
        for (unsigned k = 0; k < source->unmodelled_count; k++)
            found |= source->unmodelled[k] == target->unmodelled[i];
        if (!found)
            return false;
    }
    return source->abi == target->abi;
}
