tracectl_protos(store_records ROOT ${PROJECT_SOURCE_DIR} FILES daemon/store/catalog/records.proto)
target_link_libraries(tracectl_store PUBLIC tracectl_store_records)
