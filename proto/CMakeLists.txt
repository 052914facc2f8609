add_library(proto STATIC model.proto commit_log.proto control.proto)
target_link_libraries(proto PUBLIC protobuf::libprotobuf)
target_include_directories(proto SYSTEM PUBLIC "${PROJECT_BINARY_DIR}")
protobuf_generate(TARGET proto IMPORT_DIRS "${PROJECT_SOURCE_DIR}" PROTOC_OUT_DIR "${PROJECT_BINARY_DIR}")
