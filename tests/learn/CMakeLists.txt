add_executable(learn_turns turns.c)
target_include_directories(learn_turns PRIVATE $<TARGET_PROPERTY:heddle_learn,INCLUDE_DIRECTORIES>)
target_link_libraries(learn_turns PRIVATE heddle_learn)
add_test(NAME learn.turns COMMAND learn_turns)
set_tests_properties(learn.turns PROPERTIES LABELS "apps;learn")

if(NOT HEDDLE_TEST_PYTHON)
  return()
endif()

function(heddle_learn_test name)
  add_test(NAME learn.${name} COMMAND "${HEDDLE_TEST_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py"
                                      $<TARGET_FILE:heddle_cli>)
  set_tests_properties(learn.${name} PROPERTIES LABELS "apps;learn" SKIP_RETURN_CODE 77 TIMEOUT 600 ENVIRONMENT
                                                "CC=${CMAKE_C_COMPILER};${ARGN}")
endfunction()

heddle_learn_test(command)
if(NOT HEDDLE_SANITIZE) # a sanitizer would report the exercises' crashes in its own way
  heddle_learn_test(exercises)
  heddle_learn_test(misbehaviour)
  if(HEDDLE_INSTALL)
    heddle_learn_test(installed "CMAKE=${CMAKE_COMMAND}" "BUILD=${PROJECT_BINARY_DIR}" "CONFIG=$<CONFIG>")
  endif()
endif()
if(HEDDLE_HAVE_CUDA)
  heddle_learn_test(gpu)
  set_tests_properties(learn.gpu PROPERTIES LABELS "apps;learn;gpu" RUN_SERIAL ON)
endif()
