find_package(GTest REQUIRED)
include(GoogleTest)
add_subdirectory(fuzz)

# The recorder and the reader in one process, on a table in ordinary memory.
file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources})
# Not all of shim_native, whose exports would stand in for libcurl's.
target_sources(unit_tests PRIVATE ../shim/curl/no_proxy.cpp ../shim/native/origin.cpp)
target_link_libraries(unit_tests PRIVATE agent_core shim_recorder GTest::gmock GTest::gtest_main)
target_compile_options(unit_tests PRIVATE -O1)
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST)

add_subdirectory(programs/faults)
add_subdirectory(programs/native)
add_subdirectory(programs/portable)
add_subdirectory(bench/native)
add_subdirectory("${PROJECT_SOURCE_DIR}/examples/https_pool" https_pool)
target_compile_options(https_pool PRIVATE -O0)
