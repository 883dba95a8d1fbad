#include "debug.h"

#include "flags.h"

#include <llvm-c/Core.h>
#include <string.h>

#define NO_DEBUG_FLAGS "-g0 -ggdb0"
#define LINE_FLAGS "-g1 -ggdb1 -gmlt -gline-tables-only"

LLVMDWARFEmissionKind debug_wanted(const MtlcHost *host) {
    if (!flags_switch(host, DEBUG_FLAGS, NO_DEBUG_FLAGS, false))
        return LLVMDWARFEmissionNone;
    return flags_switch(host, LINE_FLAGS, DEBUG_FLAGS, false) ? LLVMDWARFEmissionLineTablesOnly
                                                              : LLVMDWARFEmissionFull;
}

void debug_begin_unit(LLVMModuleRef module, LLVMDIBuilderRef builder, LLVMMetadataRef file,
                      LLVMDWARFSourceLanguage language, LLVMDWARFEmissionKind kind) {
    static const char producer[] = "mtlc", flag[] = "Debug Info Version";
    LLVMDIBuilderCreateCompileUnit(builder, language, file, producer, strlen(producer), true, "", 0,
                                   0, "", 0, kind, 0, false, false, "", 0, "", 0);
    LLVMTypeRef i32 = LLVMInt32TypeInContext(LLVMGetModuleContext(module));
    LLVMAddModuleFlag(module, LLVMModuleFlagBehaviorWarning, flag, strlen(flag),
                      LLVMValueAsMetadata(LLVMConstInt(i32, LLVMDebugMetadataVersion(), false)));
}

void debug_declare(LLVMDIBuilderRef builder, LLVMBasicBlockRef block, LLVMMetadataRef place,
                   const char *name, LLVMMetadataRef type, LLVMValueRef slot) {
    LLVMMetadataRef scope = LLVMDILocationGetScope(place);
    LLVMMetadataRef variable = LLVMDIBuilderCreateAutoVariable(
        builder, scope, name, strlen(name), LLVMDIScopeGetFile(scope), LLVMDILocationGetLine(place),
        type, true, LLVMDIFlagZero, 0);
    LLVMDIBuilderInsertDeclareRecordAtEnd(
        builder, slot, variable, LLVMDIBuilderCreateExpression(builder, NULL, 0), place, block);
}
