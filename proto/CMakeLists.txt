add_library(proto STATIC model.proto commit_log.proto console.proto control.proto)
target_link_libraries(proto PUBLIC protobuf::libprotobuf)
target_include_directories(proto SYSTEM PUBLIC "${PROJECT_BINARY_DIR}")
protobuf_generate(TARGET proto IMPORT_DIRS "${PROJECT_SOURCE_DIR}" PROTOC_OUT_DIR "${PROJECT_BINARY_DIR}")

find_program(THRIFT_COMPILER thrift REQUIRED)
set(thrift_sources hbase_types.cpp THBaseService.cpp)
add_custom_command(OUTPUT ${thrift_sources} DEPENDS hbase.thrift
  COMMAND "${THRIFT_COMPILER}" --gen cpp:no_skeleton,no_default_operators -out . "${CMAKE_CURRENT_SOURCE_DIR}/hbase.thrift")
add_library(proto_hbase STATIC hbase.proto ${thrift_sources})
target_link_libraries(proto_hbase PUBLIC protobuf::libprotobuf thrift)
target_include_directories(proto_hbase SYSTEM PUBLIC "${PROJECT_BINARY_DIR}")
protobuf_generate(TARGET proto_hbase IMPORT_DIRS "${PROJECT_SOURCE_DIR}" PROTOC_OUT_DIR "${PROJECT_BINARY_DIR}")
