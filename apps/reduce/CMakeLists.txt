add_library(heddle_reduce OBJECT reduce.c totals.c)
target_link_libraries(heddle_reduce PUBLIC heddle_cli_shared heddle_kernels)
target_link_libraries(heddle_cli PRIVATE heddle_reduce)
