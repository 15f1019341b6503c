cmake_minimum_required(VERSION 3.25)

# Clang checks the lock annotations and builds the fuzzers, so prefer it where it is installed.
if(NOT DEFINED CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  find_program(TRACECTL_CLANG clang++-19)
  if(TRACECTL_CLANG)
    set(CMAKE_CXX_COMPILER ${TRACECTL_CLANG})
  endif()
endif()

project(tracectl VERSION 0.2.0 LANGUAGES CXX)

option(TRACECTL_GUI "Build tracectl-gui" ON)
option(TRACECTL_TESTS "Build the tests and benchmarks" ON)
# Off, because a newer compiler's warnings must not stop a user's build.
option(TRACECTL_WERROR "Treat warnings as errors, as ./dev does" OFF)
option(CMAKE_UNITY_BUILD "Compile each directory as one unit, which is several times faster" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_compile_options(-Wall -Wextra $<$<BOOL:${TRACECTL_WERROR}>:-Werror>
                    -Wno-missing-field-initializers -pthread
                    $<$<CXX_COMPILER_ID:Clang>:-Wthread-safety>)
# libstdc++ 12 trips over its own deprecation inside std::stable_sort.
add_compile_options(-Wno-deprecated-declarations)
# GCC lacks this hint, whose value is its argument.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-D__builtin_unpredictable=>)
add_link_options(-pthread LINKER:--as-needed)

include(cmake/dependencies.cmake)
include(cmake/static_grpc.cmake)
include(cmake/targets.cmake)

configure_file(util/version.h.in ${TRACECTL_GENERATED}/util/version.h)

tracectl_folder(util util LINKS tracectl_absl PkgConfig::pcre2 PkgConfig::utf8proc PkgConfig::yaml)
target_link_options(tracectl_util INTERFACE LINKER:--undefined=tracectl_ignores_lock_order)
add_subdirectory(proto)
tracectl_folder(present present LINKS tracectl_messages tracectl_util)
tracectl_folder(dial dial LINKS tracectl_services tracectl_util)
add_subdirectory(daemon)
add_subdirectory(clients)
add_subdirectory(deploy)
if(TRACECTL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
