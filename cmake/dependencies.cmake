# The third-party libraries. scripts/packages.sh names their Debian packages.

find_package(PkgConfig REQUIRED)
find_package(absl REQUIRED)
find_package(Protobuf REQUIRED)
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)
find_library(GRPC_REFLECTION grpc++_reflection REQUIRED)

pkg_check_modules(crypto REQUIRED IMPORTED_TARGET libssl libcrypto)
pkg_check_modules(grpc REQUIRED IMPORTED_TARGET grpc++)
pkg_check_modules(hyperscan REQUIRED IMPORTED_TARGET libhs)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET libpcre2-8)
pkg_check_modules(spdlog REQUIRED IMPORTED_TARGET spdlog)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(systemd REQUIRED IMPORTED_TARGET libsystemd)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-cpp)
pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
find_package(simdjson REQUIRED)
find_package(prometheus-cpp REQUIRED)

add_library(tracectl_absl INTERFACE)
target_link_libraries(tracectl_absl INTERFACE
  absl::btree absl::cleanup absl::flat_hash_map absl::flat_hash_set absl::function_ref absl::hash
  absl::node_hash_map absl::status absl::statusor absl::str_format absl::strings
  absl::synchronization absl::time)

if(TRACECTL_GUI)
  pkg_check_modules(gui REQUIRED IMPORTED_TARGET sdl2 imgui freetype2 fontconfig stb x11)
endif()
if(TRACECTL_TESTS)
  find_package(GTest REQUIRED)
  find_package(benchmark REQUIRED)
endif()
