# Adds what Debian's policy asks for to the tree that cpack is about to pack.
if(NOT CPACK_GENERATOR STREQUAL DEB)
  return()
endif()
set(share ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share)
set(doc ${share}/doc/mtlc)

file(READ ${CMAKE_CURRENT_LIST_DIR}/copyright copyright)
file(WRITE ${doc}/copyright "${copyright}")
file(REMOVE ${doc}/LICENSE)
file(READ ${CMAKE_CURRENT_LIST_DIR}/lintian-overrides overrides)
file(WRITE ${share}/lintian/overrides/mtlc "${overrides}")

file(READ ${CPACK_MTLC_SOURCE_DIR}/CHANGELOG.md news)
file(WRITE ${doc}/NEWS "${news}")
string(TIMESTAMP now "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE ${doc}/changelog "mtlc (${CPACK_PACKAGE_VERSION}) stable; urgency=medium\n\n"
     "  * See NEWS.gz.\n\n -- ${CPACK_PACKAGE_CONTACT}  ${now}\n")
execute_process(COMMAND gzip -9n ${doc}/NEWS ${doc}/changelog COMMAND_ERROR_IS_FATAL ANY)

# Whatever the builder's umask is.
execute_process(COMMAND chmod -R u=rwX,go=rX ${share} COMMAND_ERROR_IS_FATAL ANY)
