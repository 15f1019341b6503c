file(GLOB api CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} tracectl/v1/*.proto)
tracectl_protos(messages ROOT ${CMAKE_CURRENT_SOURCE_DIR} FILES ${api})

list(FILTER api INCLUDE REGEX "_service\\.proto$")
tracectl_protos(services ROOT ${CMAKE_CURRENT_SOURCE_DIR} FILES ${api} GRPC)
target_link_libraries(tracectl_services PUBLIC tracectl_messages PkgConfig::grpc)
# The services are thin forwarding code, which takes long to optimise and gains nothing from it.
target_compile_options(tracectl_services PRIVATE -O1)
