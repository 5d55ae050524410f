# The optional module with the CUDASTF impls. Build the target heddle_cudastf, or everything, to get it.
set(HEDDLE_CUDASTF_DIR "${PROJECT_SOURCE_DIR}/.deps/cccl" CACHE PATH "A prefix that holds CCCL with CUDASTF")

set(cudastf_include "")
foreach(folder include/cccl include)
  if(EXISTS "${HEDDLE_CUDASTF_DIR}/${folder}/cuda/experimental/stf.cuh")
    set(cudastf_include "${HEDDLE_CUDASTF_DIR}/${folder}")
  endif()
endforeach()
heddle_optional("the CUDASTF benchmarks" cudastf_include
                "micromamba create -y -p ${HEDDLE_CUDASTF_DIR} -c conda-forge cccl=3.2.0")
if(NOT cudastf_include)
  return()
endif()

# CUDASTF's headers take most of a minute to compile, so the impls share one translation unit.
set(cudastf_unit "#include \"bench/cudastf.cu\"\n")
if(have_cublas)
  string(APPEND cudastf_unit "#include \"bench/cudastf_cholesky.cu\"\n")
endif()
file(CONFIGURE OUTPUT cudastf_unit.cu CONTENT "${cudastf_unit}")
add_library(heddle_cudastf MODULE ${CMAKE_CURRENT_BINARY_DIR}/cudastf_unit.cu)
# A peer is measured at its best, whatever the build type. The project's warnings are not for its headers, which
# cannot be system headers: they must come before the toolkit's own copy of CCCL.
set_target_properties(
  heddle_cudastf
  PROPERTIES PREFIX ""
             OUTPUT_NAME heddle-cudastf
             LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib"
             CUDA_VISIBILITY_PRESET hidden
             COMPILE_OPTIONS "-O3;--expt-relaxed-constexpr;--extended-lambda"
             LINK_OPTIONS "LINKER:--exclude-libs,ALL")
target_compile_definitions(heddle_cudastf PRIVATE NDEBUG NVTX_DISABLE)
target_include_directories(heddle_cudastf PRIVATE "${cudastf_include}" ..
                                                  $<TARGET_PROPERTY:heddle::static,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(heddle_cudastf PRIVATE heddle_kernels heddle_tile_orders heddle_tiles)
# These files have no kernels of their own. One architecture compiles fastest.
if(CMAKE_CUDA_ARCHITECTURES MATCHES "^[0-9]+")
  set_target_properties(heddle_cudastf PROPERTIES CUDA_ARCHITECTURES ${CMAKE_MATCH_0}-virtual)
endif()

set_source_files_properties(
  cudastf_load.c PROPERTIES COMPILE_DEFINITIONS "CUDASTF_MODULE=\"heddle-cudastf${CMAKE_SHARED_MODULE_SUFFIX}\"")
if(HEDDLE_INSTALL)
  install(TARGETS heddle_cudastf LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/heddle")
endif()
