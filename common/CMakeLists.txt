# Lowest first: a library uses only those above it.
penstock_library(base base PUBLIC Threads::Threads PRIVATE OpenSSL::Crypto simdjson::simdjson spdlog::spdlog)
penstock_library(model model PUBLIC base)
penstock_library(job job PUBLIC model PRIVATE tomlplusplus::tomlplusplus rdkafka)
penstock_library(wire wire PUBLIC model PRIVATE proto)
penstock_library(actor actor PUBLIC model PRIVATE wire caf::core caf::io OpenSSL::SSL)
penstock_library(kafka kafka PUBLIC job rdkafka)
penstock_library(commit_log commit_log PUBLIC kafka PRIVATE wire)
penstock_library(store store PUBLIC model)
