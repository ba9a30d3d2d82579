pkg_check_modules(pugixml REQUIRED IMPORTED_TARGET pugixml)
target_link_libraries(agent_core PRIVATE PkgConfig::pugixml)
