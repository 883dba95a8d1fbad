mtlc_plugin(emit-x86 SOURCES emit_x86.c)
