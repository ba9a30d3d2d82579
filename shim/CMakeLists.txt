# A guest in other people's processes: it links libc alone and exports only its entry points.
add_library(shim_options INTERFACE)
target_compile_options(shim_options INTERFACE -fPIC -fno-exceptions -fno-rtti -fno-threadsafe-statics
                                              -fvisibility=hidden -fvisibility-inlines-hidden)

file(GLOB recorder_sources CONFIGURE_DEPENDS recorder/*.cpp)
add_library(shim_recorder OBJECT ${recorder_sources})
target_link_libraries(shim_recorder PRIVATE shim_options)

add_subdirectory(jvm)
add_subdirectory(python)

file(GLOB native_sources CONFIGURE_DEPENDS api/*.cpp curl/*.cpp native/*.cpp)
add_library(shim_native OBJECT ${native_sources})
target_link_libraries(shim_native PRIVATE shim_options)
# A transfer passes through many small functions in several files, and the calls would be a quarter of its cost.
# Plain clang would need another linker for this.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU OR ZIG)
  foreach(target shim_recorder shim_native)
    target_compile_options(${target} PRIVATE -flto)
    target_link_options(${target} INTERFACE -flto $<$<CXX_COMPILER_ID:GNU>:-flto-partition=one>)
  endforeach()
endif()
include(api/package.cmake)

add_library(shim SHARED sanitizers.cpp)
target_link_libraries(shim PRIVATE shim_options shim_recorder shim_jvm shim_native shim_python Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(shim PROPERTIES OUTPUT_NAME leasewatch LINKER_LANGUAGE C LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_options(shim PRIVATE -static-libgcc "LINKER:--as-needed,-z,defs,-z,nodelete,-z,relro,-z,now"
                                 "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
