mtlc_plugin(emit-small
  SOURCES assemble_shim.cpp blocks.c emit_small.c instruction.c jumps.c layout.c listing.c ordinary.c
          outline.c registers.c
  LIBRARIES mtlc-fallback mtlc-tuning)
