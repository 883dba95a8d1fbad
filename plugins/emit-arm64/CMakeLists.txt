mtlc_plugin(emit-arm64 SOURCES emit_arm64.c)
