mtlc_plugin(emit-ptx SOURCES emit_ptx.c limits.c tune.c LIBRARIES mtlc-gpu)
