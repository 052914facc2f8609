file(GLOB sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${sources})
target_link_libraries(unit_tests PRIVATE
  coordinator worker worker_decode worker_files worker_hbase wire simdjson::simdjson GTest::gtest_main)
penstock_warnings(unit_tests)
# The tests' own code compiles in half the time without optimization.
target_compile_options(unit_tests PRIVATE -O0)
