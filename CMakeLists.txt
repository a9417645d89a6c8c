cmake_minimum_required(VERSION 3.20)
project(onnx2rtl VERSION 0.1.0 LANGUAGES C)

option(ONNX2RTL_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(ONNX2RTL_TESTS "Build the unit tests" ON)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
# Assertions guard against miscompiles, so release builds keep them.
set(CMAKE_C_FLAGS_RELEASE "-O2 -g1")
# Without contraction, host segments give the same bits here and in a package's driver.
add_compile_options(-ffp-contract=off)
if(ONNX2RTL_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
set(WARNINGS -Wall -Wextra -Wshadow -Werror)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
  libprotobuf-c yaml-0.1 jansson libzip openblas GraphicsMagick)

include(cmake/onnx_proto.cmake)
include(cmake/embedded.cmake)

file(GLOB_RECURSE SOURCES CONFIGURE_DEPENDS
  base/*.c runtime/*.c ir/*.c frontend/*.c quant/*.c codegen/*.c sim/*.c samples/*.c report/*.c
  compiler/*.c)
# These two folders hold code that is built only for a board.
list(FILTER SOURCES EXCLUDE REGEX "/runtime/(platform|firmware)/[^/]*$")
# The layer evaluator's loops run several times faster as vectors.
set_source_files_properties(ir/layers/evaluate/sums.c ir/layers/evaluate/real.c
  quant/integers/compensate.c   PROPERTIES COMPILE_OPTIONS -O3)
add_library(compiler STATIC ${SOURCES} ${EMBEDDED_SOURCE})
target_include_directories(compiler PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(compiler PUBLIC _XOPEN_SOURCE=700 ONNX2RTL_VERSION="${PROJECT_VERSION}")
target_compile_options(compiler PRIVATE ${WARNINGS})
target_link_libraries(compiler PUBLIC onnx_proto PkgConfig::LIBRARIES Threads::Threads m
  ${CMAKE_DL_LIBS})
# A failed assertion abandons the call, and not the caller's process: see base/guard.c.
target_link_options(compiler INTERFACE LINKER:--wrap=__assert_fail,--undefined=__wrap___assert_fail)

add_library(libonnx2rtl SHARED $<TARGET_OBJECTS:compiler>)
target_link_libraries(libonnx2rtl PRIVATE compiler)
target_link_options(libonnx2rtl PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
set_target_properties(libonnx2rtl PROPERTIES OUTPUT_NAME onnx2rtl LINKER_LANGUAGE C)

# The program uses only the public header. It has its own copy of the library, so it runs anywhere.
file(GLOB PROGRAM_SOURCES CONFIGURE_DEPENDS cli/*.c)
add_executable(onnx2rtl ${PROGRAM_SOURCES})
target_compile_options(onnx2rtl PRIVATE ${WARNINGS})
target_link_libraries(onnx2rtl PRIVATE compiler)
if(SKBUILD)
  # pip is building: the Python package holds the library and the program.
  install(TARGETS onnx2rtl libonnx2rtl DESTINATION onnx2rtl)
else()
  include(cmake/install.cmake)
endif()

if(ONNX2RTL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
