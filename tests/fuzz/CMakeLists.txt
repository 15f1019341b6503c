# Each NAME_fuzzer.cc is a libFuzzer program. corpus/NAME holds its seeds, and every input that ever
# found a fault.
#
# In an ordinary build the libraries have no instrumentation, so the test replays the corpus and
# then mutates it blindly. `./dev fuzz` builds them with coverage and sanitizers, for a long run.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  return()
endif()

add_custom_target(fuzzers)
file(GLOB sources CONFIGURE_DEPENDS *_fuzzer.cc)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM fuzzer)
  string(REGEX REPLACE "_fuzzer$" "" name ${fuzzer})
  add_executable(${fuzzer} ${source})
  add_dependencies(fuzzers ${fuzzer})
  target_compile_options(${fuzzer} PRIVATE -O1 -fsanitize=fuzzer)
  target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(${fuzzer} PRIVATE tracectl_ingest)
  set_target_properties(${fuzzer} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

  # libFuzzer writes what it finds to the first directory.
  set(found ${CMAKE_CURRENT_BINARY_DIR}/found/${name})
  file(MAKE_DIRECTORY ${found})
  add_test(NAME ${fuzzer}
           COMMAND ${fuzzer} -seed=1 -runs=2000 ${found} ${CMAKE_CURRENT_SOURCE_DIR}/corpus/${name})
endforeach()

# This needs no gRPC, unlike the rest of its folder.
target_sources(arguments_fuzzer PRIVATE ${PROJECT_SOURCE_DIR}/clients/common/time_parsing.cc)
target_link_libraries(arguments_fuzzer PRIVATE tracectl_present)
