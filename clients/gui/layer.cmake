target_link_libraries(tracectl_gui PUBLIC ${CIVETWEB} PkgConfig::crypto PkgConfig::zlib)

# See platform/wide_characters.h.
foreach(function _Z18ImTextCharFromUtf8PjPKcS1_ _Z17ImTextStrFromUtf8PtiPKcS1_PS1_
                 _Z15ImTextStrToUtf8PciPKtS1_ _Z27ImTextCountUtf8BytesFromStrPKtS0_)
  target_link_options(tracectl_gui INTERFACE LINKER:--wrap=${function})
endforeach()

# Builds the browser's page, with its scripts inside it, into the program as one string.
set(web ${CMAKE_CURRENT_LIST_DIR}/web)
file(READ ${web}/page.html page)
foreach(name painter input page)
  file(READ ${web}/${name}.js script)
  string(REPLACE "<script src=\"${name}.js\">" "<script>\n${script}" page "${page}")
endforeach()
file(CONFIGURE OUTPUT ${TRACECTL_GENERATED}/clients/gui/web/page.inc
     CONTENT "R\"html(@page@)html\"" @ONLY)
file(GLOB page_files ${web}/*.html ${web}/*.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_files})
