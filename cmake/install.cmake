# `cmake --install`, and the Debian package that `cpack` makes.
include(GNUInstallDirs)

set(MANUAL_PAGE ${PROJECT_BINARY_DIR}/onnx2rtl.1.gz)
add_custom_command(TARGET onnx2rtl POST_BUILD VERBATIM BYPRODUCTS ${MANUAL_PAGE}
  COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:onnx2rtl> -DPAGE=${MANUAL_PAGE}
          -P ${CMAKE_CURRENT_LIST_DIR}/manual_page.cmake)
set_target_properties(onnx2rtl PROPERTIES LINK_DEPENDS
  "${CMAKE_CURRENT_LIST_DIR}/manual_page.cmake;${CMAKE_CURRENT_LIST_DIR}/onnx2rtl.1.in")

# The first number of the version changes when the header's structures or functions do.
set_target_properties(libonnx2rtl PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  EXPORT_NAME onnx2rtl PUBLIC_HEADER compiler/libonnx2rtl.h)
set(PACKAGE_FILES ${CMAKE_INSTALL_LIBDIR}/cmake/onnx2rtl)
install(TARGETS libonnx2rtl EXPORT onnx2rtl INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT onnx2rtl NAMESPACE onnx2rtl:: FILE onnx2rtlConfig.cmake DESTINATION ${PACKAGE_FILES})
include(CMakePackageConfigHelpers)
write_basic_package_version_file(onnx2rtlConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/onnx2rtlConfigVersion.cmake DESTINATION ${PACKAGE_FILES})

# The prefix is found from the file's own place, since it can be chosen as late as installing.
file(RELATIVE_PATH PREFIX_FROM_PKGCONFIG
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" PREFIX_FROM_PKGCONFIG ${PREFIX_FROM_PKGCONFIG})
configure_file(cmake/onnx2rtl.pc.in onnx2rtl.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/onnx2rtl.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

configure_file(cmake/libonnx2rtl.3.in libonnx2rtl.3 @ONLY)
file(ARCHIVE_CREATE OUTPUT ${PROJECT_BINARY_DIR}/libonnx2rtl.3.gz
  PATHS ${PROJECT_BINARY_DIR}/libonnx2rtl.3 FORMAT raw COMPRESSION GZip)
install(FILES ${PROJECT_BINARY_DIR}/libonnx2rtl.3.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man3)

install(TARGETS onnx2rtl)
install(FILES ${MANUAL_PAGE} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The onnx2rtl developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "compiler from ONNX models to FPGA accelerators")
set(CPACK_PACKAGE_DESCRIPTION
  "Quantizes a neural network, and writes a Verilog core, a memory image and a
C driver for it. Simulates them together under Verilator.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION electronics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# `sim` builds the core and the driver with these.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "verilator (>= 5.006), g++, make, zlib1g-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "yosys (>= 0.23), device-tree-compiler")
include(CPack)
