# Every program takes a device spec, so that one suite covers all backends; run one without arguments for its
# options. The object libraries see Heddle's headers but do not link it, and so fit any build of the library.

add_library(heddle_test_support OBJECT support/harness.c support/fixture.c support/step.c support/work.c)
target_include_directories(heddle_test_support PUBLIC support ${PROJECT_SOURCE_DIR}/core/include
                                                      ${PROJECT_SOURCE_DIR}/sched/include)
target_link_libraries(heddle_test_support PUBLIC PkgConfig::CMOCKA Threads::Threads)
if(HEDDLE_HAVE_CUDA)
  target_sources(heddle_test_support PRIVATE support/work.cu)
  target_link_libraries(heddle_test_support PUBLIC CUDA::cudart_static)
else()
  target_sources(heddle_test_support PRIVATE support/work_without_cuda.c)
endif()

add_library(heddle_random_graphs OBJECT random/random_graphs.c random/datum.c random/job.c)
target_link_libraries(heddle_random_graphs PUBLIC heddle_test_support)

add_executable(test_random_graphs)
target_link_libraries(test_random_graphs PRIVATE heddle_random_graphs heddle_test_support heddle::heddle)

function(heddle_runtime_test name program)
  add_test(NAME ${name} COMMAND ${program} ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS runtime TIMEOUT 600)
  if(ARGV2 MATCHES "cuda")
    set_tests_properties(${name} PROPERTIES LABELS "runtime;gpu" SKIP_RETURN_CODE 77 RESOURCE_LOCK gpu)
  endif()
endfunction()

foreach(devices RANGE 1 8)
  math(EXPR seed "${devices} * 100")
  heddle_runtime_test(random/host:${devices}/shuffled test_random_graphs host:${devices} --shuffle 1
                      --seed ${seed} --count 8)
endforeach()
heddle_runtime_test(random/host:3 test_random_graphs host:3 --count 16)
foreach(spec cuda:0 cuda:0/4 cuda:0x3 cuda:0+host:2)
  heddle_runtime_test(random/${spec} test_random_graphs ${spec})
endforeach()
