# Each unit/test_*.c is one cmocka program; the other C files there are helpers that all may use.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
file(GLOB UNIT_TESTS CONFIGURE_DEPENDS unit/test_*.c)
file(GLOB SUPPORT CONFIGURE_DEPENDS unit/*.c)
list(FILTER SUPPORT EXCLUDE REGEX "/test_[^/]*$")
add_library(test_support STATIC ${SUPPORT})
target_link_libraries(test_support PUBLIC compiler PkgConfig::CMOCKA)
foreach(source IN LISTS UNIT_TESTS)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
# It makes each of the library's allocations fail in turn.
target_link_options(test_library PRIVATE LINKER:--wrap=calloc)
target_compile_definitions(test_support PUBLIC
  TEST_SOURCE_DIR="${CMAKE_CURRENT_SOURCE_DIR}" TEST_BINARY_DIR="${CMAKE_CURRENT_BINARY_DIR}")
