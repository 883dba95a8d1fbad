# The shipped rules are built in, as a list of bytes.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS rules.txt)
file(READ rules.txt rules HEX)
string(REGEX REPLACE "(..)" "0x\\1," rules "${rules}")
file(CONFIGURE OUTPUT rules.inc CONTENT "${rules}")

find_library(MTLC_LIBJANSSON jansson REQUIRED)
add_library(mtlc-rewrite STATIC
  expr/expr.c expr/interpret.c expr/rules_match.c expr/rules_read.c
  ir/graph.c ir/ir_shim.cpp ir/prove.c ir/slice.c ir/translate.c
  moves/counters.c moves/flow.c moves/hoist.c net/features.c net/network.c
  search/finish.c search/holes.c search/samples.c search/search.c
  budget.c improve.c measure.c proposal.c session.c synthesis.c values.c)
target_include_directories(mtlc-rewrite PUBLIC . PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(mtlc-rewrite PUBLIC mtlc-llvm mtlc-model mtlc-verify)
# A fused multiply and add rounds differently, and results must be the same on every machine.
target_compile_options(mtlc-rewrite PRIVATE -ffp-contract=off -fvisibility=hidden)

mtlc_plugin(ml-rewrite SOURCES ml_rewrite.c LIBRARIES mtlc-rewrite)
mtlc_plugin(ml-survey SOURCES ml_survey.c LIBRARIES mtlc-rewrite ${MTLC_LIBJANSSON})
mtlc_plugin(check-rules SOURCES check_rules.c LIBRARIES mtlc-rewrite)
mtlc_model_files(ml-rewrite.safetensors moves.ll rules.txt)
