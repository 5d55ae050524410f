# Sets HEDDLE_HAVE_CUDA and, with it, provides CUDA::cudart_static and heddle_nvcc. The library calls that directly,
# so the CUDA language is enabled only for the apps and tests: a parent project is left to choose its own settings.

# The one nvcc that the user named, or else those in the usual places.
function(heddle_nvcc_candidates result)
  if(CMAKE_CUDA_COMPILER)
    set(candidates ${CMAKE_CUDA_COMPILER})
  elseif(DEFINED ENV{CUDACXX})
    set(candidates $ENV{CUDACXX})
  elseif(CUDAToolkit_ROOT)
    set(candidates ${CUDAToolkit_ROOT}/bin/nvcc)
  else()
    find_program(on_path nvcc NO_CACHE)
    foreach(nvcc ${on_path} $ENV{CUDA_PATH}/bin/nvcc $ENV{CUDA_HOME}/bin/nvcc /usr/local/cuda/bin/nvcc)
      if(EXISTS ${nvcc})
        list(APPEND candidates ${nvcc})
      endif()
    endforeach()
    list(REMOVE_DUPLICATES candidates)
  endif()
  set(${result} ${candidates} PARENT_SCOPE)
endfunction()

# The host compiler and the flags that the user asked for.
function(heddle_nvcc_flags result)
  if(CMAKE_CUDA_HOST_COMPILER)
    set(host_compiler -ccbin ${CMAKE_CUDA_HOST_COMPILER})
  elseif(DEFINED ENV{CUDAHOSTCXX})
    set(host_compiler -ccbin $ENV{CUDAHOSTCXX})
  endif()
  separate_arguments(flags UNIX_COMMAND "$ENV{CUDAFLAGS} ${CMAKE_CUDA_FLAGS}")
  set(${result} ${host_compiler} ${flags} PARENT_SCOPE)
endfunction()

# enable_language cannot fail gently, so nvcc is tried first. Gives the first of the further arguments that works,
# or "" and the reason.
function(heddle_find_nvcc result reason)
  heddle_nvcc_flags(flags)
  set(${result} "" PARENT_SCOPE)
  foreach(nvcc IN LISTS ARGN)
    execute_process(
      COMMAND ${nvcc} ${flags} -c ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/cuda_probe.cu -o
              ${PROJECT_BINARY_DIR}/cuda_probe.o
      RESULT_VARIABLE status
      OUTPUT_VARIABLE output
      ERROR_VARIABLE output)
    if(status EQUAL 0)
      set(${result} ${nvcc} PARENT_SCOPE)
      return()
    endif()
    string(STRIP "${output}" output)
    if(output STREQUAL "")
      set(output ${status})
    endif()
    set(${reason} "${nvcc} does not work; CUDACXX names another, CUDAHOSTCXX its host compiler:\n${output}"
        PARENT_SCOPE)
  endforeach()
endfunction()

set(HEDDLE_HAVE_CUDA OFF)
if(NOT HEDDLE_CUDA)
  message(STATUS "Heddle: without CUDA: HEDDLE_CUDA is off")
  return()
endif()

set(cuda_advice "install the CUDA Toolkit, 12.4 or later")
set(cuda_usable ON)
set(heddle_nvcc "")
if((HEDDLE_BUILD_APPS OR HEDDLE_BUILD_TESTS) AND NOT CMAKE_CUDA_COMPILER_LOADED)
  heddle_nvcc_candidates(candidates)
  heddle_find_nvcc(heddle_nvcc cuda_advice ${candidates})
  if(heddle_nvcc)
    if(NOT CMAKE_CUDA_COMPILER)
      set(CMAKE_CUDA_COMPILER ${heddle_nvcc} CACHE FILEPATH "CUDA compiler" FORCE)
    endif()
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
      # Machine code for Hopper, and PTX that the driver compiles for any other GPU since Turing.
      set(CMAKE_CUDA_ARCHITECTURES "75-virtual;90-real" CACHE STRING "CUDA architectures")
    endif()
    enable_language(CUDA)
  else()
    set(cuda_usable OFF)
  endif()
endif()

if(cuda_usable)
  find_package(CUDAToolkit 12.4 QUIET)
  if(CUDAToolkit_FOUND AND TARGET CUDA::cudart_static)
    if(NOT heddle_nvcc)
      heddle_find_nvcc(heddle_nvcc cuda_advice ${CUDAToolkit_NVCC_EXECUTABLE})
    endif()
    if(heddle_nvcc)
      set(HEDDLE_HAVE_CUDA ON)
    endif()
  endif()
endif()
heddle_optional(CUDA HEDDLE_HAVE_CUDA "${cuda_advice}")
