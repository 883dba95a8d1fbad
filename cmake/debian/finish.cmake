# Adds what Debian's policy asks for to the tree that cpack is about to pack.
if(NOT CPACK_GENERATOR STREQUAL DEB)
  return()
endif()
set(share ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share)
set(doc ${share}/doc/mtlc)

file(REMOVE ${doc}/LICENSE)
file(INSTALL ${CMAKE_CURRENT_LIST_DIR}/copyright DESTINATION ${doc} MESSAGE_NEVER)
execute_process(COMMAND gzip -9n INPUT_FILE ${CPACK_MTLC_SOURCE_DIR}/CHANGELOG.md
                OUTPUT_FILE ${doc}/changelog.gz COMMAND_ERROR_IS_FATAL ANY)
