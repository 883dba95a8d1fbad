# What a third party builds against, in an installation or the build tree: the headers,
# find_package(mtlc) and pkg-config mtlc.
install(DIRECTORY framework/include/ DESTINATION include)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/framework/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)

mtlc_data(cmake/mtlc.pc.in lib/pkgconfig/mtlc.pc @ONLY)
mtlc_data(cmake/mtlc-mlir.pc.in lib/pkgconfig/mtlc-mlir.pc @ONLY)
mtlc_data(cmake/mtlc-config.cmake.in lib/cmake/mtlc/mtlc-config.cmake @ONLY)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/lib/cmake/mtlc/mtlc-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
mtlc_install_built(lib/cmake/mtlc/mtlc-config-version.cmake)
