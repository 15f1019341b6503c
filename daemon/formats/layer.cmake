tracectl_protos(log_state ROOT ${PROJECT_SOURCE_DIR} FILES daemon/formats/log/log_state.proto)
target_link_libraries(tracectl_formats PUBLIC tracectl_log_state PkgConfig::hyperscan)

# Builds the presets into the daemon, as the rows of a table in log/presets.cc.
file(GLOB presets CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/presets/*.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${presets})
set(preset_rows "")
foreach(preset IN LISTS presets)
  cmake_path(GET preset STEM name)
  file(READ ${preset} yaml)
  string(APPEND preset_rows "{\"${name}\", R\"yaml(${yaml})yaml\"},\n")
endforeach()
file(CONFIGURE OUTPUT ${TRACECTL_GENERATED}/daemon/formats/presets.inc
     CONTENT "@preset_rows@" @ONLY)
