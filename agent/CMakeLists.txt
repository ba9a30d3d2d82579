find_package(PkgConfig REQUIRED)
pkg_check_modules(libbpf REQUIRED IMPORTED_TARGET libbpf>=1.1)
pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw)
pkg_check_modules(ncurses REQUIRED IMPORTED_TARGET ncursesw)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-cpp)
find_package(OpenSSL 3 REQUIRED)
find_package(Boost 1.81 REQUIRED CONFIG)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)

# From tables to text, with no privilege and no network: what the unit tests and fuzzers link.
file(GLOB core_sources CONFIGURE_DEPENDS attach/*.cpp diagnose/*.cpp gate/*.cpp model/*.cpp render/*.cpp snapshot/*.cpp
                                         symbols/*.cpp tables/*.cpp util/*.cpp)
file(GLOB pure_sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}"
     monitor/incident_*.cpp serve/addresses.cpp serve/connection_limiter.cpp sockets/*ledger.cpp)
add_library(agent_core STATIC ${core_sources} ${pure_sources})
target_link_libraries(agent_core PUBLIC fmt::fmt PRIVATE Boost::headers PkgConfig::prometheus)
target_link_libraries(agent_core PRIVATE PkgConfig::libdw)
target_compile_definitions(agent_core PUBLIC LEASEWATCH_VERSION="${PROJECT_VERSION}")

file(GLOB program_sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}"
     commands/*.cpp monitor/*.cpp serve/*.cpp sockets/*.cpp)
list(REMOVE_ITEM program_sources ${pure_sources})
add_executable(leasewatch main.cpp ${program_sources})
target_link_libraries(leasewatch PRIVATE agent_core bpf_skeleton Boost::headers CLI11::CLI11 spdlog::spdlog
                                         PkgConfig::libbpf PkgConfig::ncurses PkgConfig::yaml OpenSSL::SSL Threads::Threads)

# Templates that take long to optimise and are never hot.
set_source_files_properties(main.cpp serve/http.cpp serve/server.cpp serve/web_config.cpp PROPERTIES COMPILE_OPTIONS -O0)

# What one folder needs beyond this, such as a library of its own.
file(GLOB folder_rules CONFIGURE_DEPENDS */*.cmake)
foreach(rules IN LISTS folder_rules)
  include("${rules}")
endforeach()
