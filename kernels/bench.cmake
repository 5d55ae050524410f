target_sources(heddle_kernels PRIVATE bench.c)
if(HEDDLE_HAVE_CUDA)
  target_sources(heddle_kernels PRIVATE bench.cu)
endif()
