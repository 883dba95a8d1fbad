# The Debian package, which `cpack` builds in the build folder.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The mtlc maintainers <maintainers@mtlc.example>")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "compiler pipeline framework")
set(CPACK_PACKAGE_DESCRIPTION "\
A YAML file lists stages, each stage is a shared object with a plain C ABI,
and mtlc-run passes code through them in parallel. This package holds the
commands, the shipped stages and pipelines, libmtlc, and the headers for
writing a stage or a language of your own.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_COMPRESSION_TYPE gzip)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE
    GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

# CPack's own shlibs file would come with a warning for each plugin.
set(control ${PROJECT_BINARY_DIR}/debian)
file(CONFIGURE OUTPUT ${control}/shlibs
     CONTENT "libmtlc ${PROJECT_VERSION_MAJOR} mtlc (>= ${PROJECT_VERSION})\n")
file(CONFIGURE OUTPUT ${control}/triggers CONTENT "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${control}/shlibs ${control}/triggers)

# dpkg-shlibdeps finds the libraries. packages.txt names the programs and files that stages use.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS packages.txt)
foreach(field depends recommends suggests)
  file(STRINGS packages.txt lines REGEX "^${field} ")
  list(TRANSFORM lines REPLACE "^${field} +" "")
  string(REGEX REPLACE "[; ]+" ", " names "${lines}")
  string(TOUPPER ${field} field)
  set(CPACK_DEBIAN_PACKAGE_${field} ${names})
endforeach()

set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/debian/finish.cmake)
set(CPACK_MTLC_SOURCE_DIR ${PROJECT_SOURCE_DIR})
include(CPack)
