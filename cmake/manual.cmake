# What is installed for people and their editors: the pages, the same as man pages, the examples, and
# the schema of pipeline files.
set(MTLC_DOC_DIR share/doc/mtlc)
install(FILES README.md LICENSE DESTINATION ${MTLC_DOC_DIR})
install(DIRECTORY docs DESTINATION ${MTLC_DOC_DIR})
# Sources only, since an example may have been built where it is.
install(DIRECTORY examples DESTINATION ${MTLC_DOC_DIR} FILES_MATCHING
        REGEX "/(Makefile|[^/]+[.](ad[bs]|c|cir|cl|cpp|cu|h|ir|ll|mlir|pebble|rs|txt|yaml))$"
        REGEX "/examples/.*/(build|refuted-[^/]*)$" EXCLUDE)

if(MTLC_SANITIZE)
  return()
endif()

get_property(plugins GLOBAL PROPERTY MTLC_PLUGINS)
file(GLOB pipelines ${PROJECT_SOURCE_DIR}/pipelines/*.yaml)
set(schema share/mtlc/pipeline.schema.json)
add_custom_command(OUTPUT ${schema} DEPENDS mtlc-run ${plugins} ${pipelines}
  COMMAND env -u MTLC_PLUGIN_PATH $<TARGET_FILE:mtlc-run> --schema > ${schema})
add_custom_target(schema ALL DEPENDS ${schema})
mtlc_install_built(${schema})

find_program(MTLC_LOWDOWN lowdown)
if(NOT MTLC_LOWDOWN)
  message(WARNING "lowdown is not installed, so there will be no man pages")
  return()
endif()

# PAGE=NAME.SECTION. Any other page is mtlc-PAGE.7.
set(man_names command-line=mtlc-run.1 cc=mtlc-cc.1 run-kernel=mtlc-launch.1 api=libmtlc.3
              pipelines=mtlc-pipeline.5)
file(GLOB pages CONFIGURE_DEPENDS docs/*.md)
foreach(page IN LISTS pages)
  cmake_path(GET page STEM stem)
  set(name mtlc-${stem}.7)
  if(";${man_names}" MATCHES ";${stem}=([^;]+)")
    set(name ${CMAKE_MATCH_1})
  endif()
  string(REGEX REPLACE ".*[.]" "share/man/man" folder ${name})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  add_custom_command(OUTPUT ${folder}/${name}.gz DEPENDS ${page} cmake/man.awk
    COMMAND awk -v "name=${name}" -v "names=${man_names}" -v version=${PROJECT_VERSION}
            -f ${PROJECT_SOURCE_DIR}/cmake/man.awk ${page} > ${folder}/${name}.md
    COMMAND ${MTLC_LOWDOWN} -s -Tman --out-no-smarty --parse-no-super
            --parse-no-autolink -o ${folder}/${name} ${folder}/${name}.md
    COMMAND gzip -9nf ${folder}/${name}
    COMMAND rm ${folder}/${name}.md
    VERBATIM)
  list(APPEND man_pages ${folder}/${name}.gz)
  mtlc_install_built(${folder}/${name}.gz)
endforeach()
add_custom_target(man ALL DEPENDS ${man_pages})
file(CREATE_LINK mtlc-cc.1.gz ${PROJECT_BINARY_DIR}/share/man/man1/mtlc-c++.1.gz SYMBOLIC)
mtlc_install_built(share/man/man1/mtlc-c++.1.gz)
