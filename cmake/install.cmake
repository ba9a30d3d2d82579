# What is installed, by component:
#   leasewatch      the program, and everything else that is not a library
#   local_shim      the shim of this build, for `cmake --install`
#   portable_shims  the shims that scripts/package builds, for both packages
#   libraries       the program's shared libraries, for the tarball

# An RPATH, unlike a RUNPATH, also holds for what those libraries need.
set_target_properties(leasewatch PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/leasewatch")
target_link_options(leasewatch PRIVATE "LINKER:--disable-new-dtags,-z,relro,-z,now")
install(TARGETS leasewatch RUNTIME DESTINATION bin COMPONENT leasewatch)
install(TARGETS shim LIBRARY DESTINATION lib COMPONENT local_shim)

install(FILES deploy/systemd/leasewatch.service DESTINATION lib/systemd/system COMPONENT leasewatch)
install(DIRECTORY dashboards/ DESTINATION share/leasewatch/dashboards COMPONENT leasewatch
        FILES_MATCHING PATTERN "*.json" PATTERN "*.yml" REGEX "/dashboards/(generator|tests)$" EXCLUDE)
install(DIRECTORY docs/ DESTINATION share/doc/leasewatch COMPONENT leasewatch)

configure_file(cmake/install_documents.cmake.in install_documents.cmake @ONLY)
install(SCRIPT "${PROJECT_BINARY_DIR}/install_documents.cmake" COMPONENT leasewatch)

install(FILES "${PROJECT_BINARY_DIR}/portable/glibc/lib/libleasewatch.so" DESTINATION lib
        COMPONENT portable_shims EXCLUDE_FROM_ALL)
install(FILES "${PROJECT_BINARY_DIR}/portable/musl/lib/libleasewatch.so" DESTINATION lib RENAME libleasewatch-musl.so
        COMPONENT portable_shims EXCLUDE_FROM_ALL)

install(CODE "set(program \"$<TARGET_FILE:leasewatch>\")" COMPONENT libraries EXCLUDE_FROM_ALL)
install(SCRIPT cmake/install_libraries.cmake COMPONENT libraries EXCLUDE_FROM_ALL)
