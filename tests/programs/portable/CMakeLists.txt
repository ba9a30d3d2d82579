# The tests compile it for each libc. This target tells the linter how.
add_library(tiny_pool OBJECT EXCLUDE_FROM_ALL tiny_pool.c)
target_link_libraries(tiny_pool PRIVATE leasewatch::api)
