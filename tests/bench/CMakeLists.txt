# `./dev bench` builds and runs this. See docs/performance.md.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(tracectl-bench ${sources})
target_link_libraries(tracectl-bench PRIVATE
  benchmark::benchmark tracectl_client tracectl_ingest tracectl_test_support)
set_target_properties(tracectl-bench PROPERTIES UNITY_BUILD_BATCH_SIZE 0
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
