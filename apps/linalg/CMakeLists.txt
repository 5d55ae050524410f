# On its own, as the CUDASTF module takes the same orders.
add_library(heddle_tile_orders STATIC orders.c)
set_target_properties(heddle_tile_orders PROPERTIES POSITION_INDEPENDENT_CODE ON)

add_library(heddle_linalg STATIC cholesky.c cholesky_command.c matmul.c matmul_command.c matrix.c sample.c tiling.c)
target_link_libraries(heddle_linalg PUBLIC heddle_cli_shared heddle_tile_orders heddle_tiles PRIVATE OpenMP::OpenMP_C)
target_link_libraries(heddle_cli PRIVATE heddle_linalg)
