# The layers, in the order that data flows through them. Each links only layers before it.

tracectl_folder(model model LINKS tracectl_util)
tracectl_folder(formats formats
  LINKS tracectl_model simdjson::simdjson PkgConfig::yaml)
tracectl_folder(index index LINKS tracectl_model PkgConfig::isal)
tracectl_folder(store store
  LINKS tracectl_index PkgConfig::spdlog PkgConfig::sqlite PkgConfig::zstd)
tracectl_folder(ingest ingest LINKS tracectl_formats tracectl_store)
tracectl_folder(migration migration LINKS tracectl_ingest)
tracectl_folder(outside outside LINKS tracectl_ingest)
tracectl_folder(query query LINKS tracectl_formats tracectl_present tracectl_store)
tracectl_folder(analysis analysis LINKS tracectl_query)
tracectl_folder(sql sql LINKS tracectl_analysis)
tracectl_folder(log_tools log_tools LINKS tracectl_ingest tracectl_query)
tracectl_folder(backend backend LINKS tracectl_log_tools tracectl_outside tracectl_sql)
tracectl_folder(report report LINKS tracectl_backend)
tracectl_folder(cluster cluster LINKS tracectl_backend tracectl_dial)
tracectl_folder(rpc rpc LINKS tracectl_dial tracectl_report PkgConfig::crypto prometheus-cpp::pull
  ${GRPC_REFLECTION})
tracectl_folder(app app LINKS tracectl_cluster tracectl_migration tracectl_rpc PkgConfig::systemd)
tracectl_program(tracectld app LINKS tracectl_app)
# Only reflection uses the descriptors of the services, so the linker would leave them out.
set_property(TARGET tracectld PROPERTY LINK_LIBRARY_OVERRIDE_tracectl_messages WHOLE_ARCHIVE)

# A layer or an importer that has Protocol Buffers, embedded files or libraries of its own says so
# in its own layer.cmake.
file(GLOB extras CONFIGURE_DEPENDS */layer.cmake formats/*/layer.cmake)
foreach(extra IN LISTS extras)
  include(${extra})
endforeach()
