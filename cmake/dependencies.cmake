find_package(Threads REQUIRED)
foreach(package Arrow ArrowCompute Parquet CLI11 ftxui GTest OpenSSL mimalloc protobuf simdjson spdlog tomlplusplus)
  find_package(${package} CONFIG REQUIRED)
endforeach()

# For libraries that ship no CMake package.
function(import_library target header library)
  find_path(${library}_INCLUDE ${header} REQUIRED)
  find_library(${library}_LIBRARY ${library} REQUIRED)
  add_library(${target} SHARED IMPORTED)
  set_target_properties(${target} PROPERTIES
    IMPORTED_LOCATION "${${library}_LIBRARY}" INTERFACE_INCLUDE_DIRECTORIES "${${library}_INCLUDE}")
endfunction()

import_library(rdkafka librdkafka/rdkafka.h rdkafka)
import_library(curl curl/curl.h curl)
import_library(zmq zmq.hpp zmq)
import_library(edit editline/readline.h edit)
import_library(thrift thrift/Thrift.h thrift)
import_library(caf::core caf/all.hpp caf_core)
import_library(caf::io caf/io/all.hpp caf_io)
