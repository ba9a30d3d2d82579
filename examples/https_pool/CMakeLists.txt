cmake_minimum_required(VERSION 3.22)
project(https_pool CXX)

if(NOT TARGET leasewatch::api)
  find_package(leasewatch REQUIRED)
endif()
find_package(Boost 1.74 REQUIRED CONFIG)
find_package(OpenSSL REQUIRED)
find_package(Threads REQUIRED)

add_executable(https_pool main.cpp https_pool.cpp)
target_compile_features(https_pool PRIVATE cxx_std_20)
target_link_libraries(https_pool PRIVATE leasewatch::api Boost::headers OpenSSL::SSL Threads::Threads)
# For files and lines in reports.
target_compile_options(https_pool PRIVATE -g)
