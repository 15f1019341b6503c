# `./dev bench` builds and runs this. See docs/performance.md.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(tracectl-bench ${sources})
target_link_libraries(tracectl-bench PRIVATE
  benchmark::benchmark tracectl_client tracectl_ingest tracectl_test_support)
set_target_properties(tracectl-bench PROPERTIES UNITY_BUILD_BATCH_SIZE 0
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

if(TRACECTL_GUI)
  add_executable(tracectl-gui-bench gui/main.cc gui/sdl_baseline.cc report.cc timing.cc)
  target_link_libraries(tracectl-gui-bench PRIVATE
    benchmark::benchmark tracectl_gui tracectl_ingest tracectl_test_support)
  set_target_properties(tracectl-gui-bench PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(tracectl-bench tracectl-gui-bench)
endif()
