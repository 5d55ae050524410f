# Every program takes a device spec, so that one suite covers all backends; run one without arguments for its
# options. The object libraries see Heddle's headers but do not link it, and so fit any build of the library.

add_library(heddle_test_support OBJECT support/harness.c support/fixture.c support/step.c support/stages.c
                                       support/grid.c support/traced.c support/work.c)
target_include_directories(heddle_test_support PUBLIC support ${PROJECT_SOURCE_DIR}/core/include
                                                      ${PROJECT_SOURCE_DIR}/sched/include)
target_link_libraries(heddle_test_support PUBLIC PkgConfig::CMOCKA Threads::Threads)
if(HEDDLE_HAVE_CUDA)
  target_sources(heddle_test_support PRIVATE support/work.cu)
  target_link_libraries(heddle_test_support PUBLIC CUDA::cudart_static)
else()
  target_sources(heddle_test_support PRIVATE support/work_without_cuda.c)
endif()

add_library(heddle_random_graphs OBJECT random/random_graphs.c random/datum.c random/job.c random/tasks.c
                                        random/collective.c random/cut.c random/operation.c random/action.c
                                        random/arrays.c random/runs.c random/policies.c random/wishes.c
                                        random/outcomes.c)
target_link_libraries(heddle_random_graphs PUBLIC heddle_test_support)
if(HEDDLE_HAVE_CUDA)
  target_sources(heddle_random_graphs PRIVATE random/job_blocks.cu)
else()
  target_sources(heddle_random_graphs PRIVATE random/job_blocks_without_cuda.c)
endif()

add_executable(test_random_graphs support/regions.c)
target_link_libraries(test_random_graphs PRIVATE heddle_random_graphs heddle_test_support heddle::heddle)
heddle_link_target_regions(test_random_graphs)

set(topics acquire collective_graph collectives conduct copies counters data devices failure groups growth handles memory openmp order
           pipeline_flow pipeline_items placement pressure shapes shuffle state streams tasks threads views window)
list(APPEND topics arrays eviction mistakes partitions reductions residence)
list(APPEND topics block_control block_data block_failure blocks replay replay_args replay_data replay_errors
     replay_failure replay_spanning replay_threads)
list(APPEND topics needs omp_bodies policy_balance policy_callback policy_choice policy_shares)
list(APPEND topics model trace block_late_failure block_limits replay_limits)
if(NOT HEDDLE_SANITIZE)
  list(APPEND topics large)
endif()
list(TRANSFORM topics REPLACE ".+" "cases/\\0.c")
add_executable(test_runtime support/trial.c support/block_step.c support/placing.c support/regions.c ${topics})
target_link_libraries(test_runtime PRIVATE heddle_test_support heddle::heddle OpenMP::OpenMP_C ${CMAKE_DL_LIBS} m)
heddle_link_target_regions(test_runtime)
if(HEDDLE_HAVE_CUDA)
  target_sources(test_runtime PRIVATE cuda/interop.c cuda/multiprocessors.cu cuda/replay_capture.c cuda/replay_cublas.c
                                      cuda/replay_bodies.c support/block_work.cu support/block_fault.cu)
  # Where cuBLAS is looked for if the loader does not know it.
  set_property(TARGET test_runtime APPEND PROPERTY BUILD_RPATH ${CUDAToolkit_LIBRARY_DIR})
else()
  target_sources(test_runtime PRIVATE support/block_work_without_cuda.c support/block_fault_without_cuda.c)
endif()

function(heddle_nccl_model_program name)
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  add_executable(${name} ${ARGN} ${here}/cuda/nccl_model.c ${here}/support/trial.c ${heddle_objects})
  add_dependencies(${name} heddle_combine)
  target_include_directories(${name} PRIVATE ${here}/cuda ${PROJECT_SOURCE_DIR}/core ${PROJECT_SOURCE_DIR}/kernels/include)
  target_compile_definitions(${name} PRIVATE _GNU_SOURCE)
  target_link_libraries(${name} PRIVATE heddle_test_support ${heddle_system_libraries})
  target_link_options(${name} PRIVATE LINKER:--wrap=nccl_refuses,--wrap=nccl_site,--wrap=nccl_make_id,--wrap=nccl_issue)
endfunction()
heddle_nccl_model_program(test_nccl_model cuda/nccl_ranks.c)

add_executable(test_slots slots.c ${PROJECT_SOURCE_DIR}/core/slots.c)
target_include_directories(test_slots PRIVATE ${PROJECT_SOURCE_DIR}/core)
add_test(NAME slots COMMAND test_slots)
set_tests_properties(slots PROPERTIES LABELS runtime)

add_executable(test_gpu_fault cuda/fault.c)
target_link_libraries(test_gpu_fault PRIVATE heddle_test_support heddle::heddle)

# libomp tells the thread sanitizer of its forks and joins through Archer, which it does not find by itself.
if(HEDDLE_SANITIZE MATCHES "thread" AND OpenMP_omp_LIBRARY)
  cmake_path(GET OpenMP_omp_LIBRARY PARENT_PATH omp_folder)
  find_library(HEDDLE_ARCHER archer HINTS ${omp_folder} REQUIRED)
  set(environment OMP_TOOL_LIBRARIES=${HEDDLE_ARCHER})
elseif(HEDDLE_SANITIZE MATCHES "address")
  # The fast unwinder stops short of the function that is named there. The slow one is paid by the frame.
  set(unwinding fast_unwind_on_malloc=0:malloc_context_size=6)
  set(environment "LSAN_OPTIONS=suppressions='${CMAKE_CURRENT_SOURCE_DIR}/leaks.supp':${unwinding}")
endif()

function(heddle_runtime_test name program spec)
  cmake_parse_arguments(PARSE_ARGV 3 test "" THREAD_LIMIT "")
  add_test(NAME ${name} COMMAND ${program} ${spec} ${test_UNPARSED_ARGUMENTS})
  set_tests_properties(${name} PROPERTIES LABELS runtime TIMEOUT 600)
  if(spec MATCHES "cuda")
    set_tests_properties(${name} PROPERTIES LABELS "runtime;gpu" SKIP_RETURN_CODE 77 RESOURCE_LOCK gpu)
  endif()
  if(test_THREAD_LIMIT)
    list(APPEND environment OMP_THREAD_LIMIT=${test_THREAD_LIMIT})
  endif()
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}")
endfunction()

# A graph takes several times as long under a sanitizer, so the two share out the counts of devices.
set(few 4)
set(many 10)
set(device_counts 1 2 3 4 5 6 7 8)
if(HEDDLE_SANITIZE)
  set(few 2)
  set(many 5)
  set(device_counts 1 3 5 8)
  if(HEDDLE_SANITIZE MATCHES "thread")
    set(device_counts 2 4 6 7)
  endif()
endif()
foreach(devices IN LISTS device_counts)
  heddle_runtime_test(random/host:${devices}/shuffled test_random_graphs host:${devices} --shuffle 1
                      --seed ${devices}00 --count ${few})
endforeach()
heddle_runtime_test(random/host:3 test_random_graphs host:3 --count ${many})
set(observed --shuffle 1 --count ${few} --observe 1)
heddle_runtime_test(random/host:3/observed test_random_graphs host:3 --seed 900 ${observed})
heddle_runtime_test(random/host:3/modelled test_random_graphs host:3 --seed 910 ${observed} --model 1)
heddle_runtime_test(runtime/host:1 test_runtime host:1)
heddle_runtime_test(runtime/host:4 test_runtime host:4)
heddle_runtime_test(runtime/host:64 test_runtime host:64 devices/the_spec devices/peers)
heddle_runtime_test(runtime/host:3/shuffled test_runtime host:3 --shuffle 1)
list(REMOVE_ITEM device_counts 1 3 4) # these ran every case above
foreach(devices IN LISTS device_counts)
  heddle_runtime_test(runtime/host:${devices}/shuffled test_runtime host:${devices} --shuffle ${devices} arrays/
                      eviction/ mistakes/ partitions/ reductions/)
endforeach()
foreach(devices 1 4)
  heddle_runtime_test(runtime/host:${devices}/shuffled/small_tasks test_runtime host:${devices} --shuffle 1${devices}
                      block replay)
endforeach()
heddle_runtime_test(nccl_model/host:8/shuffled test_nccl_model host:8 --shuffle 1)

# With fewer threads than devices, a thread that blocked on one device would hang these.
set(cross_device order/ streams/ copies/small copies/ordinary threads/ openmp/ pipeline_items/ state/)
foreach(limit 1 2)
  foreach(spec host:4 cuda:0/4)
    heddle_runtime_test(random/${spec}/threads:${limit} test_random_graphs ${spec} --seed ${limit}000 --count ${few}
                        THREAD_LIMIT ${limit})
    heddle_runtime_test(runtime/${spec}/threads:${limit} test_runtime ${spec} ${cross_device} THREAD_LIMIT ${limit})
  endforeach()
endforeach()

foreach(spec cuda:0 cuda:0/4 cuda:0x3 cuda:0+host:2)
  heddle_runtime_test(random/${spec} test_random_graphs ${spec})
  heddle_runtime_test(random/${spec}/observed test_random_graphs ${spec} --count 5 --observe 1)
  heddle_runtime_test(runtime/${spec} test_runtime ${spec})
  heddle_runtime_test(fault/${spec} test_gpu_fault ${spec})
endforeach()
heddle_runtime_test(random/cuda:0/64,32,16 test_random_graphs cuda:0/64,32,16 --count 5)
heddle_runtime_test(runtime/cuda:0/64,32,16 test_runtime cuda:0/64,32,16 policy needs omp_)

if(HEDDLE_HAVE_CUDA AND NOT HEDDLE_SANITIZE)
  add_library(test_profiler MODULE cuda/profiler.c)
  target_include_directories(test_profiler SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  foreach(spec host:2 cuda:0)
    heddle_runtime_test(nvtx/${spec} test_runtime ${spec} trace/a_task_has_its_name)
    set_tests_properties(nvtx/${spec} PROPERTIES ENVIRONMENT NVTX_INJECTION64_PATH=$<TARGET_FILE:test_profiler>
                                                 PASS_REGULAR_EXPRESSION "range slow")
  endforeach()
endif()

if(NOT HEDDLE_SANITIZE)
  include(mutants.cmake)
endif()
