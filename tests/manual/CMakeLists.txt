# The manual, and the two examples that were written from it alone.

if(HEDDLE_BUILD_APPS)
  # manual_example(NAME LABELS ENVIRONMENT PROGRAM ARGUMENT...). Each program checks its own result.
  function(manual_example name labels environment program)
    add_test(NAME example.${program}/${name} COMMAND heddle_example_${program} ${ARGN})
    set_tests_properties(example.${program}/${name} PROPERTIES LABELS "${labels}" ENVIRONMENT "${environment}"
                                                               TIMEOUT 300)
    if(gpu IN_LIST labels)
      set_tests_properties(example.${program}/${name} PROPERTIES SKIP_REGULAR_EXPRESSION "no GPU is usable"
                                                                 RESOURCE_LOCK gpu)
    endif()
  endfunction()

  manual_example(host:1 manual "" cg host:1 48)
  manual_example(checked manual HEDDLE_CHECK=1 cg host:3 20)
  manual_example(shuffled manual HEDDLE_SHUFFLE=7 cg host:4 33)
  manual_example(more_devices_than_rows manual "" cg host:4 2)
  foreach(devices cuda:0 cuda:0/4)
    if(HEDDLE_HAVE_CUDA)
      manual_example(${devices} "manual;gpu" "" cg ${devices})
    endif()
    if(TARGET heddle_example_adopt)
      manual_example(${devices} "manual;gpu" "" adopt ${devices})
    endif()
  endforeach()
endif()

find_package(Python3 3.8 QUIET COMPONENTS Interpreter)
heddle_optional("the tests of the manual" Python3_Interpreter_FOUND "install python3")
if(NOT Python3_Interpreter_FOUND)
  return()
endif()

add_test(NAME manual.text COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/test_text.py")
set_tests_properties(manual.text PROPERTIES LABELS manual)

if(HEDDLE_SANITIZE) # a sanitized library links only into programs that are sanitized too
  return()
endif()
set(tools --library $<TARGET_FILE:heddle> --cc ${CMAKE_C_COMPILER})
if(HEDDLE_HAVE_CUDA)
  list(APPEND tools --nvcc ${CMAKE_CUDA_COMPILER})
  if(CMAKE_CUDA_HOST_COMPILER)
    list(APPEND tools --ccbin ${CMAKE_CUDA_HOST_COMPILER})
  endif()
endif()
if(HEDDLE_HAVE_MPI)
  list(APPEND tools --mpicc ${MPI_C_COMPILER})
endif()
add_test(NAME manual.samples COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/test_samples.py" ${tools})
set_tests_properties(manual.samples PROPERTIES LABELS manual TIMEOUT 600 ENVIRONMENT "${HEDDLE_MPI_TEST_ENVIRONMENT}")
