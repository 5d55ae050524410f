# `ctest -L multi-gpu`: the suites that run over the double, and others, on the GPUs of this machine.

add_executable(with_several_gpus with_several_gpus.c)
target_link_libraries(with_several_gpus PRIVATE heddle::heddle)

function(multi_gpu_test name program)
  add_test(NAME multi-gpu/${name} COMMAND with_several_gpus $<TARGET_FILE:${program}> ${ARGN} --timeout 120)
  set_tests_properties(multi-gpu/${name} PROPERTIES LABELS multi-gpu SKIP_RETURN_CODE 77 RESOURCE_LOCK gpu TIMEOUT 3600)
endfunction()

foreach(spec cuda cuda:1,0 cuda:0/2+cuda:1/2 cuda:0,1+host:2)
  multi_gpu_test(random/${spec} test_random_graphs ${spec})
endforeach()
multi_gpu_test(random/cuda/observed test_random_graphs cuda --count 5 --observe 1)
multi_gpu_test(runtime/cuda test_runtime cuda)
multi_gpu_test(fault/cuda test_gpu_fault cuda)
multi_gpu_test(check/cuda test_check cuda loans/ parts/ settings/ streams/ tasks/ timeouts/ views/ on_the_devices
               --count 10)
if(TARGET test_topology)
  multi_gpu_test(topology/cuda test_topology cuda)
endif()

# The ranks share out the GPUs.
if(TARGET test_ranks)
  heddle_mpi_test(NAME multi-gpu/ranks/2 RANKS 2 COMMAND $<TARGET_FILE:with_several_gpus> $<TARGET_FILE:test_ranks> cuda
                  --count 3 --timeout 120 random_graphs/ owners/ order/ share/ errors/ nccl/)
  set_tests_properties(multi-gpu/ranks/2 PROPERTIES LABELS multi-gpu RESOURCE_LOCK gpu TIMEOUT 3600)
endif()
