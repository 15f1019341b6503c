target_include_directories(tracectl_formats SYSTEM PUBLIC ${PROTOZERO_INCLUDE})
