# What a third party builds against: find_package(mtlc) and pkg-config mtlc.
include(CMakePackageConfigHelpers)
set(package_dir ${PROJECT_BINARY_DIR}/package)
configure_file(cmake/mtlc-config.cmake.in ${package_dir}/mtlc-config.cmake @ONLY)
configure_file(cmake/mtlc.pc.in ${package_dir}/mtlc.pc @ONLY)
configure_file(cmake/mtlc-mlir.pc.in ${package_dir}/mtlc-mlir.pc @ONLY)
write_basic_package_version_file(${package_dir}/mtlc-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)

install(DIRECTORY framework/include/ DESTINATION include)
install(FILES ${package_dir}/mtlc-config.cmake ${package_dir}/mtlc-config-version.cmake
        DESTINATION lib/cmake/mtlc)
install(FILES ${package_dir}/mtlc.pc ${package_dir}/mtlc-mlir.pc DESTINATION lib/pkgconfig)
install(FILES LICENSE DESTINATION share/doc/mtlc)
