# Run at install time: every shared library of `program` but glibc's, each with its Debian package's licence.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "${program}" RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|dl|m|pthread|resolv|rt)\\.so")
foreach(library IN LISTS libraries)
  file(REAL_PATH "${library}" real)
  cmake_path(GET library FILENAME name)
  cmake_path(GET real FILENAME real_name)
  file(INSTALL "${real}" DESTINATION "${CMAKE_INSTALL_PREFIX}/lib/leasewatch" RENAME "${name}")

  execute_process(COMMAND dpkg-query --search "*-linux-gnu/${real_name}" OUTPUT_VARIABLE owner
                  COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "^[^:]+" package "${owner}")
  file(INSTALL "/usr/share/doc/${package}/copyright" DESTINATION "${CMAKE_INSTALL_PREFIX}/share/doc/leasewatch/licences"
       RENAME "${package}")
endforeach()
