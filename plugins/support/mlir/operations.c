#include "operations.h"

#include <mlir-c/BuiltinAttributes.h>
#include <string.h>

/* MLIR ends the strings that it keeps with a NUL, all but the empty one. */
static const char *kept_text(MlirStringRef text) {
    return text.length ? text.data : "";
}

const char *op_name(MlirOperation op) {
    return kept_text(mlirIdentifierStr(mlirOperationGetName(op)));
}

bool op_name_among(const char *name, const char *names) {
    while (*names) {
        size_t length = strcspn(names, " ");
        if (strncmp(name, names, length) == 0 && (!name[length] || names[length - 1] == '.'))
            return true;
        names += length + strspn(names + length, " ");
    }
    return false;
}

bool op_is(MlirOperation op, const char *names) {
    return !mlirOperationIsNull(op) && op_name_among(op_name(op), names);
}

typedef struct {
    const char *names;
    Map verdicts; /* by the address of an operation's name */
    Operations found;
} Search;

static MlirWalkResult consider(MlirOperation op, void *context) {
    Search *search = context;
    const void *key = mlirOperationGetName(op).ptr;
    size_t wanted = search->names ? map_get(&search->verdicts, key) : true;
    if (wanted == MAP_ABSENT)
        map_put(&search->verdicts, key, wanted = op_is(op, search->names));
    if (wanted)
        VEC_PUSH(search->found, op);
    return MlirWalkResultAdvance;
}

Operations op_find(MlirOperation root, const char *names) {
    Search search = {.names = names};
    mlirOperationWalk(root, consider, &search, MlirWalkPreOrder);
    free(search.verdicts.slots);
    return search.found;
}

MlirAttribute op_attribute(MlirOperation op, const char *name) {
    return mlirOperationGetAttributeByName(op, mlir_ref(name));
}

bool op_has_attribute(MlirOperation op, const char *name) {
    return !mlirAttributeIsNull(op_attribute(op, name));
}

const char *op_text(MlirOperation op, const char *name) {
    MlirAttribute attribute = op_attribute(op, name);
    if (mlirAttributeIsNull(attribute))
        return "";
    if (mlirAttributeIsAFlatSymbolRef(attribute))
        return kept_text(mlirFlatSymbolRefAttrGetValue(attribute));
    return mlirAttributeIsAString(attribute) ? kept_text(mlirStringAttrGetValue(attribute)) : "";
}

void op_set(MlirOperation op, const char *name, MlirAttribute value) {
    mlirOperationSetAttributeByName(op, mlir_ref(name), value);
}

void op_set_text(MlirOperation op, const char *name, const char *text) {
    op_set(op, name, mlirStringAttrGet(mlirOperationGetContext(op), mlir_ref(text)));
}

void op_set_unit(MlirOperation op, const char *name) {
    op_set(op, name, mlirUnitAttrGet(mlirOperationGetContext(op)));
}

MlirBlock op_entry_block(MlirOperation op) {
    return mlirRegionGetFirstBlock(mlirOperationGetRegion(op, 0));
}

MlirOperation op_defining(MlirValue value) {
    return mlirValueIsAOpResult(value) ? mlirOpResultGetOwner(value) : (MlirOperation){NULL};
}

static MlirOperation insert(MlirOperation next, const char *name, const MlirValue *operands,
                            size_t count, const MlirType *type) {
    mlirContextGetOrLoadDialect(mlirOperationGetContext(next),
                                mlirStringRefCreate(name, strcspn(name, ".")));
    MlirOperationState state =
        mlirOperationStateGet(mlir_ref(name), mlirOperationGetLocation(next));
    if (count)
        mlirOperationStateAddOperands(&state, (intptr_t)count, operands);
    if (type)
        mlirOperationStateAddResults(&state, 1, type);
    MlirOperation op = mlirOperationCreate(&state);
    mlirBlockInsertOwnedOperationBefore(mlirOperationGetBlock(next), next, op);
    return op;
}

MlirValue op_insert(MlirOperation next, const char *name, const MlirValue *operands, size_t count,
                    MlirType type) {
    return mlirOperationGetResult(insert(next, name, operands, count, &type), 0);
}

MlirOperation op_insert_statement(MlirOperation next, const char *name, const MlirValue *operands,
                                  size_t count) {
    return insert(next, name, operands, count, NULL);
}

void op_replace(MlirOperation op, MlirValue value) {
    mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(op, 0), value);
    mlirOperationDestroy(op);
}
