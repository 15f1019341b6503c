# The third-party libraries and tools, each with the Debian package that has it. All are looked for
# before any is reported, so that one message names all that is missing.

set(missing "")

macro(tracectl_need found)
  if(NOT ${found})
    list(APPEND missing ${ARGN})
  endif()
endmacro()

macro(tracectl_package name package)
  find_package(${name} QUIET)
  tracectl_need(${name}_FOUND ${package})
endmacro()

# Defines PkgConfig::NAME.
macro(tracectl_module name module package)
  pkg_check_modules(${name} QUIET IMPORTED_TARGET ${module})
  tracectl_need(${name}_FOUND ${package})
endmacro()

tracectl_package(PkgConfig pkg-config)
tracectl_package(absl libabsl-dev)
tracectl_package(Protobuf libprotobuf-dev)
tracectl_package(simdjson libsimdjson-dev)
tracectl_package(prometheus-cpp prometheus-cpp-dev)
tracectl_need(Protobuf_PROTOC_EXECUTABLE protobuf-compiler)
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin)
tracectl_need(GRPC_CPP_PLUGIN protobuf-compiler-grpc)
find_library(GRPC_REFLECTION grpc++_reflection)
find_path(CLI11_INCLUDE CLI/App.hpp)
tracectl_need(CLI11_INCLUDE libcli11-dev)
find_path(PROTOZERO_INCLUDE protozero/pbf_reader.hpp)
tracectl_need(PROTOZERO_INCLUDE libprotozero-dev)

tracectl_module(crypto "libssl;libcrypto" libssl-dev)
tracectl_module(grpc grpc++ libgrpc++-dev)
tracectl_module(hyperscan libhs libvectorscan-dev)
tracectl_module(isal libisal libisal-dev)
tracectl_module(pcre2 libpcre2-8 libpcre2-dev)
tracectl_module(spdlog spdlog libspdlog-dev)
tracectl_module(sqlite sqlite3 libsqlite3-dev)
tracectl_module(systemd libsystemd libsystemd-dev)
tracectl_module(utf8proc libutf8proc libutf8proc-dev)
tracectl_module(yaml yaml-cpp libyaml-cpp-dev)
tracectl_module(zlib zlib zlib1g-dev)
tracectl_module(zstd libzstd libzstd-dev)

if(TRACECTL_GUI)
  tracectl_module(sdl sdl2 libsdl2-dev)
  tracectl_module(imgui imgui libimgui-dev)
  tracectl_module(freetype freetype2 libfreetype-dev)
  tracectl_module(fontconfig fontconfig libfontconfig-dev)
  tracectl_module(stb stb libstb-dev)
  tracectl_module(x11 x11 libx11-dev)
  find_library(CIVETWEB civetweb)
  tracectl_need(CIVETWEB libcivetweb-dev)
endif()
if(TRACECTL_TESTS)
  tracectl_package(GTest "libgtest-dev;libgmock-dev")
  tracectl_package(benchmark libbenchmark-dev)
endif()

if(missing)
  list(JOIN missing " " missing)
  message(FATAL_ERROR "Some packages are missing. On Debian, install them with\n"
                      "  sudo apt-get install ${missing}\n"
                      "-DTRACECTL_GUI=OFF and -DTRACECTL_TESTS=OFF need fewer.")
endif()

if(TRACECTL_GUI)
  pkg_check_modules(gui QUIET IMPORTED_TARGET sdl2 imgui freetype2 fontconfig stb x11)
endif()

add_library(tracectl_absl INTERFACE)
target_link_libraries(tracectl_absl INTERFACE
  absl::btree absl::cleanup absl::flat_hash_map absl::flat_hash_set absl::function_ref absl::hash
  absl::node_hash_map absl::status absl::statusor absl::str_format absl::strings
  absl::synchronization absl::time)
