mtlc_support(mtlc-splice SOURCES splice.c splice_shim.cpp LIBRARIES mtlc-llvm)
