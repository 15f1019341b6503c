# How a folder becomes a target. Each folder is one target, so a wrong dependency fails to link.

set(TRACECTL_GENERATED ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${TRACECTL_GENERATED})
include_directories(${PROJECT_SOURCE_DIR})
include_directories(SYSTEM ${TRACECTL_GENERATED})

# Adds the .cc files in and below `folder`, less any main.cc, to `target`. With CMAKE_UNITY_BUILD
# each directory compiles as one unit, which parses the large third-party headers far less often.
function(tracectl_sources target folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH directory)
    cmake_path(GET directory FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  target_sources(${target} PRIVATE ${sources})
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
endfunction()

# tracectl_folder(NAME FOLDER LINKS library...) defines the static library tracectl_NAME.
function(tracectl_folder name folder)
  cmake_parse_arguments(arg "" "" LINKS ${ARGN})
  add_library(tracectl_${name} STATIC)
  tracectl_sources(tracectl_${name} ${folder})
  target_link_libraries(tracectl_${name} PUBLIC ${arg_LINKS})
endfunction()

# tracectl_program(NAME FOLDER LINKS library...) builds FOLDER/main.cc into bin/NAME.
function(tracectl_program name folder)
  cmake_parse_arguments(arg "" "" LINKS ${ARGN})
  add_executable(${name} ${folder}/main.cc)
  target_link_libraries(${name} PRIVATE ${arg_LINKS})
endfunction()

# Makes every file that the library `target` generates before scripts/lint.sh reads the headers.
add_custom_target(generated_headers)

# tracectl_protos(NAME ROOT dir FILES proto... [GRPC]) defines the library tracectl_NAME from
# .proto files named relative to ROOT: their messages, or with GRPC their services.
function(tracectl_protos name)
  cmake_parse_arguments(arg GRPC ROOT FILES ${ARGN})
  set(suffix pb)
  set(generator --cpp_out=${TRACECTL_GENERATED})
  if(arg_GRPC)
    set(suffix grpc.pb)
    set(generator --grpc_out=${TRACECTL_GENERATED} --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN})
  endif()
  foreach(proto IN LISTS arg_FILES)
    string(REGEX REPLACE "proto$" ${suffix} stem ${TRACECTL_GENERATED}/${proto})
    add_custom_command(OUTPUT ${stem}.cc ${stem}.h
      COMMAND protobuf::protoc -I${arg_ROOT} ${generator} ${arg_ROOT}/${proto}
      DEPENDS ${arg_ROOT}/${proto})
    list(APPEND outputs ${stem}.cc ${stem}.h)
  endforeach()
  add_custom_target(tracectl_${name}_sources DEPENDS ${outputs})
  add_dependencies(generated_headers tracectl_${name}_sources)
  add_library(tracectl_${name} STATIC ${outputs})
  add_dependencies(tracectl_${name} tracectl_${name}_sources)
  target_compile_options(tracectl_${name} PRIVATE -w)
  target_link_libraries(tracectl_${name} PUBLIC protobuf::libprotobuf)
  set_target_properties(tracectl_${name} PROPERTIES UNITY_BUILD OFF)
endfunction()
