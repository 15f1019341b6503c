target_link_libraries(tracectl_formats PUBLIC PkgConfig::zlib PkgConfig::zstd)
