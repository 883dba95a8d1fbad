find_package(Threads REQUIRED)
find_library(MTLC_LIBYAML yaml REQUIRED)

add_library(mtlc-base STATIC base/buffer.c base/map.c base/memory.c base/suggest.c base/text.c)
target_include_directories(mtlc-base PUBLIC base include)
set_target_properties(mtlc-base PROPERTIES C_VISIBILITY_PRESET hidden)

add_library(mtlc-host STATIC
  host/call.c host/cleanup.c host/diag.c host/document.c host/loader.c host/module.c host/options.c
  host/output.c host/params.c host/pipeline.c host/plan.c host/render.c host/reproducer.c host/run.c
  host/schedule.c host/timing.c host/parallel.c host/validate.c host/work.c)
target_include_directories(mtlc-host PUBLIC host)
target_compile_definitions(mtlc-host PRIVATE
  MTLC_PLUGIN_DIR="${MTLC_PLUGIN_DIR}" MTLC_PIPELINE_DIR="${MTLC_PIPELINE_DIR}")
target_link_libraries(mtlc-host PUBLIC mtlc-base ${MTLC_LIBYAML} Threads::Threads ${CMAKE_DL_LIBS})

add_executable(mtlc-run run/command.c run/describe.c run/main.c run/signals.c)
target_compile_definitions(mtlc-run PRIVATE MTLC_VERSION="${PROJECT_VERSION}")
target_link_libraries(mtlc-run PRIVATE mtlc-host)
set_target_properties(mtlc-run PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(MTLC_SANITIZE)
  target_compile_definitions(mtlc-run PRIVATE MTLC_SANITIZE)
  # Z3 throws exceptions, and ASan can follow them only if the C++ library is there from the start.
  target_link_libraries(mtlc-run PRIVATE -Wl,--no-as-needed stdc++)
else()
  find_library(MTLC_LIBJEMALLOC jemalloc REQUIRED)
  target_link_libraries(mtlc-run PRIVATE ${MTLC_LIBJEMALLOC})
endif()
install(TARGETS mtlc-run DESTINATION bin)
