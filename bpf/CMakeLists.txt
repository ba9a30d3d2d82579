find_program(CLANG clang REQUIRED)
find_program(BPFTOOL bpftool PATHS /usr/sbin REQUIRED)

add_custom_command(
  OUTPUT sockets.skel.h
  COMMAND "${CLANG}" -target bpf -mcpu=v3 -O2 -g -Wall -Werror "-I/usr/include/${CMAKE_LIBRARY_ARCHITECTURE}"
          "-ffile-prefix-map=${PROJECT_SOURCE_DIR}=." -c "${CMAKE_CURRENT_SOURCE_DIR}/sockets.bpf.c" -o debug.o
  COMMAND "${BPFTOOL}" gen object sockets.o debug.o
  COMMAND "${BPFTOOL}" gen skeleton sockets.o name sockets_bpf > sockets.skel.h
  DEPENDS sockets.bpf.c sockets.h followed.h kernel_types.h
  COMMENT "Compiling the BPF programs"
  VERBATIM)

add_library(bpf_skeleton INTERFACE sockets.skel.h)
target_include_directories(bpf_skeleton SYSTEM INTERFACE "${CMAKE_CURRENT_BINARY_DIR}")
