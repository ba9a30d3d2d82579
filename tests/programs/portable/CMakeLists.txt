# The tests compile these for each libc. The targets tell the linter how.
add_library(tiny_pool OBJECT EXCLUDE_FROM_ALL tiny_pool.c)
target_link_libraries(tiny_pool PRIVATE leasewatch::api)
add_library(python_launcher OBJECT EXCLUDE_FROM_ALL ../python/launcher.c)
