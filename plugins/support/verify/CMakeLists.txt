find_library(MTLC_LIBZ3 z3 REQUIRED)
mtlc_support(mtlc-verify
  SOURCES access.c arithmetic.c atomic.c bits.c bytes.c call.c compare.c decide.c event.c facts.c
          float_shim.cpp floating.c flow.c goal.c instruction.c integer.c intrinsic.c library.c logic.c
          memory.c numbers.c object.c read_shim.cpp report.c run.c solver.c survey.c term.c undef.c value.c variadic.c vector.c verify.c wide.c world.c
          x86.c
  LIBRARIES mtlc-llvm ${MTLC_LIBZ3})
# Only verify.h is for other code to call.
set_target_properties(mtlc-verify PROPERTIES C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden)
