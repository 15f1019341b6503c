tracectl_folder(client common LINKS tracectl_dial tracectl_present simdjson::simdjson)
tracectl_folder(cli cli LINKS tracectl_client PkgConfig::isal)
tracectl_program(tracectl cli LINKS tracectl_cli)
# `tracectl run` finds the probe beside its bin/, in a build tree as in an installation.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/tracectl)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/probe ${PROJECT_BINARY_DIR}/share/tracectl/probe
     SYMBOLIC)
if(TRACECTL_GUI)
  tracectl_folder(gui gui LINKS tracectl_client PkgConfig::gui)
  include(gui/layer.cmake)
  tracectl_program(tracectl-gui gui LINKS tracectl_gui)
endif()
