add_library(
  heddle_bench OBJECT
  align.c
  amdahl.c
  bench.c
  collectives.c
  collectives_work.c
  compare.c
  cudastf_load.c
  efficiency.c
  footprint.c
  graphs.c
  jacobi.c
  jacobi_heddle.c
  links.c
  links_measure.c
  machine.c
  overhead.c
  overhead_heddle.c
  overhead_setup.c
  pipeline.c
  pipeline_heddle.c
  placement.c
  placement_cholesky.c
  placement_costs.c
  placement_tasks.c
  plot.c
  plot_file.c
  ranks.c
  report.c
  scaling.c
  scaling_jacobi.c
  scaling_report.c
  scaling_tasks.c)
if(HEDDLE_HAVE_CUDA)
  target_sources(heddle_bench PRIVATE jacobi_contexts.c jacobi_cuda.c jacobi_mpi_cuda.c overhead_block.cu
                                      overhead_cuda.c pipeline_cuda.c)
endif()
target_include_directories(heddle_bench PRIVATE ..)
target_compile_definitions(heddle_bench PRIVATE _GNU_SOURCE)
target_link_libraries(heddle_bench PRIVATE heddle::static heddle_kernels ${CMAKE_DL_LIBS})
target_link_libraries(heddle_cli PRIVATE heddle_bench)

target_sources(heddle_bench PRIVATE cholesky.c linalg_setup.c matmul.c)
target_link_libraries(heddle_bench PRIVATE heddle_linalg)
get_target_property(have_cublas heddle_tiles HEDDLE_HAVE_CUBLAS)
if(have_cublas)
  target_sources(heddle_bench PRIVATE linalg_cuda.c)
endif()

if(HEDDLE_HAVE_CUDA)
  include(cudastf.cmake)
endif()
