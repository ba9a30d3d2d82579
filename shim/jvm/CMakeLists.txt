find_package(Java 11 REQUIRED COMPONENTS Runtime Development)
include(UseJava)
find_jar(ASM_JAR asm)
find_jar(ASM_COMMONS_JAR asm-commons)
find_jar(ASM_TREE_JAR asm-tree)
file(REAL_PATH "${Java_JAVAC_EXECUTABLE}" javac)
cmake_path(SET jdk_include NORMALIZE "${javac}/../../include")

file(GLOB_RECURSE bridge_sources CONFIGURE_DEPENDS java/*.java)
file(GLOB_RECURSE stubs CONFIGURE_DEPENDS stubs/*.java)
file(GLOB packer_sources CONFIGURE_DEPENDS packer/*.java)
set(out "${CMAKE_CURRENT_BINARY_DIR}")
set(packer_path "${ASM_JAR}:${ASM_COMMONS_JAR}:${ASM_TREE_JAR}")
set(javac_flags -Xlint:all,-options,-path -Werror -encoding UTF-8)
add_custom_command(
  OUTPUT classes.pack registry.inc client-matrix.md leasewatch_pool_Recorder.h
  COMMAND "${CMAKE_COMMAND}" -E rm -rf classes
  COMMAND "${javac}" ${javac_flags} --release 8 -cp "${ASM_JAR}" -sourcepath "${CMAKE_CURRENT_SOURCE_DIR}/stubs"
          -implicit:none -d classes -h . ${bridge_sources}
  COMMAND "${javac}" ${javac_flags} --release 8 -cp "classes:${packer_path}" -d packer ${packer_sources}
  COMMAND "${Java_JAVA_EXECUTABLE}" --patch-module java.base=classes --add-opens java.base/leasewatch.clients=ALL-UNNAMED
          --add-exports java.base/leasewatch.pool=ALL-UNNAMED --add-exports java.base/leasewatch.weave=ALL-UNNAMED
          -cp "packer:${packer_path}" Packer classes "${ASM_JAR}"
  COMMAND "${CMAKE_COMMAND}" -E touch leasewatch_pool_Recorder.h
  DEPENDS ${bridge_sources} ${stubs} ${packer_sources}
  COMMENT "Packing the Java bridge"
  VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(shim_jvm OBJECT ${sources} classes.pack registry.inc)
target_link_libraries(shim_jvm PRIVATE shim_options)
target_include_directories(shim_jvm SYSTEM PRIVATE "${out}" "${jdk_include}" "${jdk_include}/linux")
target_compile_definitions(shim_jvm PRIVATE CLASSES_PACK="${out}/classes.pack")
set_source_files_properties(bridge.cpp PROPERTIES OBJECT_DEPENDS "${out}/classes.pack")
