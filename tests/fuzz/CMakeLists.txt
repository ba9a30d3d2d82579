# scripts/fuzz configures a build of its own for these, with clang and the sanitizers.
file(GLOB targets CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS targets)
  cmake_path(GET source STEM name)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(fuzz_${name} PRIVATE agent_core shim_recorder)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()

target_sources(fuzz_small_parsers PRIVATE ../../shim/curl/no_proxy.cpp ../../shim/native/origin.cpp)

target_sources(fuzz_files PRIVATE ../../shim/python/system_call.cpp)
target_link_options(fuzz_files PRIVATE LINKER:--wrap=open)

find_package(PkgConfig REQUIRED)
pkg_check_modules(fuzz_yaml REQUIRED IMPORTED_TARGET yaml-cpp libssl)
target_sources(fuzz_web_config PRIVATE "${PROJECT_SOURCE_DIR}/agent/serve/web_config.cpp")
target_link_libraries(fuzz_web_config PRIVATE PkgConfig::fuzz_yaml)
