# Zig takes --as-needed after -Wl but not after -Xlinker. This has to be said once CMake has loaded its rules for clang.
set(CMAKE_C_LINKER_WRAPPER_FLAG "-Wl,")
set(CMAKE_C_LINKER_WRAPPER_FLAG_SEP ",")
set(CMAKE_C_LINKER_DEPFILE_SUPPORTED FALSE)
set(CMAKE_LINK_DEPENDS_USE_LINKER FALSE)
