# scripts/fuzz configures a build of its own for these, with clang and the sanitizers.
file(GLOB targets CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS targets)
  cmake_path(GET source STEM name)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(fuzz_${name} PRIVATE agent_core shim_recorder)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()
