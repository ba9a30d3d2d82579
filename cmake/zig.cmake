# Builds the shim for another libc than this machine's. Zig is clang with the headers and symbol lists of each libc.
# Needs -DZIG=PATH and -DZIG_TARGET=TRIPLE.
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ZIG ZIG_TARGET)
set(CMAKE_C_COMPILER "${ZIG}" cc -target "${ZIG_TARGET}")
set(CMAKE_CXX_COMPILER "${ZIG}" c++ -target "${ZIG_TARGET}")
# Linking a C++ program would first build all of libc++, which the shim does not use.
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_C_COMPILER_ID_FLAGS_ALWAYS -c)
set(CMAKE_CXX_COMPILER_ID_FLAGS_ALWAYS -c)
set(CMAKE_CXX_FLAGS_INIT "-O2 -g0")
# Zig has no libgcc. It links LLVM's unwinder statically instead.
set(CMAKE_SHARED_LINKER_FLAGS_INIT "-O2 -lunwind -Wl,--gc-sections,--strip-debug")
set(CMAKE_PROJECT_INCLUDE "${CMAKE_CURRENT_LIST_DIR}/zig_linker.cmake")
