mtlc_support(mtlc-tuning SOURCES names.c passes_shim.cpp recipe.c steps.c LIBRARIES mtlc-llvm)
