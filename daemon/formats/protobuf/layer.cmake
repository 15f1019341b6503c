find_path(PROTOZERO_INCLUDE protozero/pbf_reader.hpp REQUIRED)
target_include_directories(tracectl_formats SYSTEM PUBLIC ${PROTOZERO_INCLUDE})
