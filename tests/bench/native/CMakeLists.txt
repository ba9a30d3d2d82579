find_package(benchmark REQUIRED)
find_package(CURL REQUIRED)

add_executable(bench_c_api c_api.cpp)
target_link_libraries(bench_c_api PRIVATE leasewatch::api benchmark::benchmark_main)

add_executable(bench_curl_gets curl_gets.cpp)
target_link_libraries(bench_curl_gets PRIVATE CURL::libcurl Threads::Threads)

add_executable(bench_load load.cpp)
target_link_libraries(bench_load PRIVATE leasewatch::api)
