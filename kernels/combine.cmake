# The kernels that belong to the library: heddle_combine and, with CUDA, the objects in heddle_combine_cuda.
set(kernels ${CMAKE_CURRENT_LIST_DIR})

add_library(heddle_combine OBJECT ${kernels}/calibrate.c ${kernels}/combine.c)
target_include_directories(heddle_combine PRIVATE ${kernels}/include)
set_target_properties(heddle_combine PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
# GCC vectorises the loops only from -O3, and a parent's -ffast-math would lose the NaNs.
target_compile_options(heddle_combine PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O3> -fno-fast-math -fno-lto)
target_include_directories(heddle_sched PRIVATE ${kernels}/include)

if(NOT HEDDLE_HAVE_CUDA)
  target_sources(heddle_combine PRIVATE ${kernels}/calibrate_absent.c ${kernels}/combine_absent.c)
  return()
endif()

# nvcc is called directly, so that a parent project need not enable CUDA and its architectures do not narrow ours:
# machine code for Hopper, and PTX for any other GPU since Turing.
heddle_nvcc_flags(flags)
if(HEDDLE_WERROR)
  list(APPEND flags -Werror=all-warnings -Xcompiler=-Wall,-Wextra,-Wconversion)
endif()
set(heddle_combine_cuda "")
foreach(name calibrate combine)
  set(object ${PROJECT_BINARY_DIR}/${name}-cuda.o)
  list(APPEND heddle_combine_cuda ${object})
  add_custom_command(
    OUTPUT ${object}
    COMMAND
      ${CMAKE_CUDA_COMPILER_LAUNCHER} ${heddle_nvcc} ${flags} -std=c++17 -O2 --ftz=false
      -gencode=arch=compute_75,code=compute_75 -gencode=arch=compute_90,code=sm_90
      -Xcompiler=-fPIC,-fvisibility=hidden,-fno-exceptions,-fno-threadsafe-statics,-fno-lto -I${kernels}/include -c
      ${kernels}/${name}.cu -o ${object}
    DEPENDS ${kernels}/${name}.cu ${kernels}/combine_loops.h ${kernels}/include/heddle/${name}_kernels.h
    COMMENT "Building the library's CUDA kernels in ${name}.cu"
    VERBATIM)
endforeach()
# One target owns the command, or the two libraries would race to run it.
add_custom_target(heddle_combine_cuda DEPENDS ${heddle_combine_cuda})
add_dependencies(heddle_combine heddle_combine_cuda)
