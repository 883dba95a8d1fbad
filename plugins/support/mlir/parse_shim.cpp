#include "parse_shim.h"

#include <mlir/CAPI/IR.h>
#include <mlir/CAPI/Support.h>
#include <mlir/Parser/Parser.h>

MlirModule shim_parse(MlirContext context, MlirStringRef source, const char *name) {
    mlir::ParserConfig config(unwrap(context));
    return wrap(mlir::parseSourceString<mlir::ModuleOp>(unwrap(source), config, name).release());
}
