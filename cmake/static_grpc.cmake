# Links gRPC, Protocol Buffers and Abseil from their archives. As shared libraries they are some 50
# files, and binding them costs each program 9 ms at every start. OpenSSL, c-ares and zlib stay
# shared, so that they get the system's security updates.

option(TRACECTL_STATIC_GRPC "Link gRPC, Protocol Buffers and Abseil statically" ON)
find_library(GRPC_ARCHIVE libgrpc++.a)
if(NOT TRACECTL_STATIC_GRPC OR NOT GRPC_ARCHIVE)
  return()
endif()
cmake_path(GET GRPC_ARCHIVE PARENT_PATH archives)

file(GLOB absl_archives ${archives}/libabsl_*.a)
list(JOIN absl_archives "," absl_group)
set(grpc_archives grpc++ grpc gpr upb address_sorting re2)
list(TRANSFORM grpc_archives REPLACE "(.+)" "${archives}/lib\\1.a")

set_target_properties(tracectl_absl PROPERTIES
  INTERFACE_LINK_LIBRARIES "$<LINK_GROUP:RESCAN,${absl_group}>;atomic")
set_target_properties(PkgConfig::grpc PROPERTIES
  INTERFACE_LINK_LIBRARIES "${grpc_archives};tracectl_absl;cares;ssl;crypto;z")
set_target_properties(protobuf::libprotobuf PROPERTIES
  IMPORTED_LOCATION ${archives}/libprotobuf.a
  IMPORTED_LOCATION_RELEASE ${archives}/libprotobuf.a)
target_link_libraries(protobuf::libprotobuf INTERFACE z)
set(GRPC_REFLECTION ${archives}/libgrpc++_reflection.a)
add_link_options(LINKER:--gc-sections)
