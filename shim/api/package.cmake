# What a service needs to build against leasewatch.h: the header, a CMake package and a pkg-config file. None of them
# depends on the architecture, or on where it is installed.
include(CMakePackageConfigHelpers)

add_library(leasewatch_api INTERFACE)
add_library(leasewatch::api ALIAS leasewatch_api)
set_target_properties(leasewatch_api PROPERTIES EXPORT_NAME api)
target_include_directories(leasewatch_api INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
                                                    "$<INSTALL_INTERFACE:include>")
target_link_libraries(leasewatch_api INTERFACE ${CMAKE_DL_LIBS})

write_basic_package_version_file(leasewatch-config-version.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
configure_file("${CMAKE_CURRENT_LIST_DIR}/leasewatch.pc.in" leasewatch.pc @ONLY)

install(TARGETS leasewatch_api EXPORT leasewatch_api COMPONENT leasewatch)
install(FILES "${PROJECT_SOURCE_DIR}/include/leasewatch.h" DESTINATION include COMPONENT leasewatch)
install(EXPORT leasewatch_api NAMESPACE leasewatch:: FILE leasewatch-config.cmake DESTINATION share/cmake/leasewatch
        COMPONENT leasewatch)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/leasewatch-config-version.cmake" DESTINATION share/cmake/leasewatch
        COMPONENT leasewatch)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/leasewatch.pc" DESTINATION share/pkgconfig COMPONENT leasewatch)
