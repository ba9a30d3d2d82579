# CPack reads this once for each package. The .deb depends on the libraries that the tarball carries.
set(components leasewatch portable_shims)
if(CPACK_GENERATOR STREQUAL TGZ)
  list(APPEND components libraries)
endif()
set(CPACK_INSTALL_CMAKE_PROJECTS)
foreach(component IN LISTS components)
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS "${CPACK_LEASEWATCH_BUILD}" leasewatch ${component} /)
endforeach()
