mtlc_plugin(emit-ptx SOURCES emit_ptx.c branches.c limits.c pointers.c tune.c LIBRARIES mtlc-gpu)
