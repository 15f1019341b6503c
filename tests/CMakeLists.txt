configure_file(support/paths.h.in ${TRACECTL_GENERATED}/tests/support/paths.h)
tracectl_folder(test_support support LINKS tracectl_formats tracectl_store GTest::gmock)

# tracectl_test(FOLDER library...) builds the tests in FOLDER into one program, FOLDER_test.
function(tracectl_test folder)
  add_executable(${folder}_test)
  tracectl_sources(${folder}_test ${folder})
  target_link_libraries(${folder}_test PRIVATE ${ARGN} tracectl_test_support GTest::gmock_main)
  # Optimising test bodies costs more time in the build than it saves in the run.
  target_compile_options(${folder}_test PRIVATE -O0)
  set_target_properties(${folder}_test PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME ${folder} COMMAND ${folder}_test --gtest_brief=1)
endfunction()

foreach(layer util formats index store migration outside analysis cluster app cli)
  tracectl_test(${layer} tracectl_${layer})
endforeach()
tracectl_test(ingest tracectl_migration)
tracectl_test(query tracectl_sql)
tracectl_test(common tracectl_client)
tracectl_test(e2e tracectl_client simdjson::simdjson PkgConfig::zlib)
foreach(program tracectl tracectld)
  add_dependencies(e2e_test ${program})
endforeach()
if(TRACECTL_GUI)
  tracectl_test(gui tracectl_gui)
  add_test(NAME web COMMAND python3 -B -m unittest web_test
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/web)
  set_tests_properties(web PROPERTIES ENVIRONMENT TRACECTL_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endif()

add_test(NAME corpus COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/corpus/run.py
                             --bin ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

add_test(NAME guide COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/corpus/guide.py
                            --bin ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

add_test(NAME invariance COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/e2e/invariance.py
                                 ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

foreach(name probe run outside_proc outside_stacks)
  add_test(NAME ${name} COMMAND python3 -B -m unittest ${name}_test
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/probe)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT TRACECTL_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endforeach()
set_tests_properties(outside_stacks PROPERTIES SKIP_REGULAR_EXPRESSION "OK \\(skipped")

add_test(NAME kills
         COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/soak/soak.py --kills 20 --idle-seconds 0)
set_tests_properties(kills PROPERTIES ENVIRONMENT TRACECTL_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

foreach(folder bench fuzz)
  add_subdirectory(${folder})
endforeach()
