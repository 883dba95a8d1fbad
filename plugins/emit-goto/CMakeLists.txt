find_library(MTLC_LIBJANSSON jansson REQUIRED)
mtlc_plugin(emit-goto
  SOURCES calls.c constants.c emit_goto.c expressions.c irep.c library.c memory.c startup.c
          statements.c symbols.c types.c values.c
  LIBRARIES mtlc-plain mtlc-tree ${MTLC_LIBJANSSON})
