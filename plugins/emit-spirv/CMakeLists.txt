find_library(MTLC_SPIRV_TOOLS SPIRV-Tools REQUIRED)
mtlc_plugin(emit-spirv SOURCES aggregates.c emit_spirv.c integers.c legalize.c recompute.c repair.c rewrites.c
            LIBRARIES mtlc-gpu ${MTLC_SPIRV_TOOLS} stdc++)
target_link_options(emit-spirv PRIVATE LINKER:--exclude-libs,ALL)
