file(GLOB sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${sources})
target_link_libraries(unit_tests PRIVATE
  coordinator worker worker_decode worker_files worker_hbase wire simdjson::simdjson GTest::gtest_main)
penstock_warnings(unit_tests)
# The tests' own code compiles in half the time without optimization.
target_compile_options(unit_tests PRIVATE -O0)

file(GLOB sources CONFIGURE_DEPENDS simulation/*.cpp)
add_executable(simulation ${sources})
target_link_libraries(simulation PRIVATE
  coordinator_machine coordinator_sink worker_machine worker_decode worker_transform worker_files worker_hbase)
penstock_warnings(simulation)
target_compile_options(simulation PRIVATE -O1)
