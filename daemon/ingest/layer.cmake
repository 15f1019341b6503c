tracectl_protos(resume_state ROOT ${PROJECT_SOURCE_DIR} FILES daemon/ingest/rotation/resume_state.proto)
target_link_libraries(tracectl_ingest PUBLIC tracectl_resume_state)
tracectl_protos(tensorboard ROOT ${PROJECT_SOURCE_DIR}
                FILES daemon/ingest/readers/tensorboard/tensorboard.proto)
target_link_libraries(tracectl_ingest PUBLIC tracectl_tensorboard)
