cmake_minimum_required(VERSION 3.22)
project(
  heddle
  VERSION 1.0.0
  DESCRIPTION "Task graphs and pipelines on several GPUs"
  LANGUAGES C)

if(PROJECT_SOURCE_DIR STREQUAL PROJECT_BINARY_DIR)
  message(FATAL_ERROR "A build here would overwrite the Makefile. Remove CMakeCache.txt and run: cmake -B build")
endif()

option(HEDDLE_CUDA "Use the CUDA Toolkit if there is one" ON)
option(HEDDLE_BUILD_APPS "Build the heddle command and the examples" ${PROJECT_IS_TOP_LEVEL})
option(HEDDLE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(HEDDLE_INSTALL "Add install rules" ${PROJECT_IS_TOP_LEVEL})
option(HEDDLE_REQUIRE_ALL "Fail when an optional part cannot be built" OFF)
option(HEDDLE_WERROR "Check types strictly and make warnings errors, outside the tests" OFF)
set(HEDDLE_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

include(cmake/Optional.cmake)
include(cmake/Settings.cmake)
include(cmake/Cuda.cmake)

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C)
include(cmake/Offload.cmake)
include(cmake/Mpi.cmake)

add_subdirectory(core)
add_subdirectory(sched)
include(cmake/Libraries.cmake)

if(HEDDLE_BUILD_APPS)
  add_subdirectory(kernels)
  add_subdirectory(apps)
endif()

if(HEDDLE_INSTALL)
  include(cmake/Install.cmake)
  if(PROJECT_IS_TOP_LEVEL)
    include(cmake/Packages.cmake)
  endif()
endif()

if(HEDDLE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
