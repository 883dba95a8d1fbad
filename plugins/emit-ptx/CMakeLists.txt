mtlc_plugin(emit-ptx SOURCES emit_ptx.c limits.c LIBRARIES mtlc-gpu)
