# The real CUDA backend over a test double of CUDA, NVML and NCCL: see docs/multi-gpu.md. The programs here are made of
# the objects that the library and the other tests have compiled, less those of nvcc.
if(NOT HEDDLE_HAVE_CMOCKA)
  return()
endif()
include(real_gpus.cmake)
if(NOT HEDDLE_HAVE_CUDA)
  return()
endif()

# No other program may find these libraries, and these programs no others of the same names.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_link_options(LINKER:--disable-new-dtags)
add_compile_definitions(_GNU_SOURCE)
include_directories(. ${PROJECT_SOURCE_DIR}/core/include ${PROJECT_SOURCE_DIR}/sched/include
                    ${PROJECT_SOURCE_DIR}/kernels/include)
include_directories(SYSTEM ${CUDAToolkit_INCLUDE_DIRS})

function(objects_without_nvcc result)
  list(TRANSFORM ARGN REPLACE ".+" "$<FILTER:$<TARGET_OBJECTS:\\0>,EXCLUDE,[.]cu[.]o$>")
  set(${result} ${ARGN} PARENT_SCOPE)
endfunction()

add_library(
  double_driver SHARED
  gpus/calls.c gpus/capture.c gpus/contexts.c gpus/engine.c gpus/graphs.c gpus/machine.c gpus/memory.c gpus/nccl.c
  gpus/nccl_kernels.c gpus/nvml.c gpus/streams.c $<FILTER:$<TARGET_OBJECTS:heddle_combine>,INCLUDE,/combine[.]c[.]o$>)
add_dependencies(double_driver heddle_combine)
target_include_directories(double_driver PRIVATE ${PROJECT_SOURCE_DIR}/core)
target_link_libraries(double_driver PRIVATE Threads::Threads)
set_target_properties(double_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)

# These two only have the names. Their symbols are found in the library that they depend on.
file(CONFIGURE OUTPUT empty.c CONTENT "typedef int empty;\n")
foreach(name_and_version IN ITEMS "nccl;2" "nvidia-ml;1")
  list(POP_FRONT name_and_version name version)
  add_library(double_${name} SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
  target_link_libraries(double_${name} PRIVATE -Wl,--no-as-needed double_driver)
  set_target_properties(double_${name} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${version})
endforeach()

add_library(double_runtime OBJECT runtime.c)
set_target_properties(double_runtime PROPERTIES POSITION_INDEPENDENT_CODE ON)

objects_without_nvcc(objects heddle_core heddle_sched heddle_combine)
add_library(heddle_over_double SHARED kernels/library.c ${objects})
add_dependencies(heddle_over_double heddle_core heddle_sched heddle_combine)
target_link_libraries(heddle_over_double PRIVATE double_runtime -Wl,--no-as-needed double_driver double_nccl
                                                 double_nvidia-ml ${heddle_system_libraries})
target_link_options(heddle_over_double PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)

set(runtime ${PROJECT_SOURCE_DIR}/tests/runtime)
include_directories(${runtime}/support ${runtime}/random ${runtime}/cuda)
add_library(double_stand_ins OBJECT at_exit.c kernels/blocks.c kernels/work.c)

# double_program(NAME SOURCE... OBJECTS_OF TARGET...)
function(double_program name)
  cmake_parse_arguments(PARSE_ARGV 1 program "" "" OBJECTS_OF)
  objects_without_nvcc(objects heddle_test_support ${program_OBJECTS_OF})
  add_executable(${name} ${program_UNPARSED_ARGUMENTS} ${objects})
  add_dependencies(${name} heddle_test_support ${program_OBJECTS_OF})
  target_link_libraries(${name} PRIVATE double_stand_ins double_runtime heddle_over_double double_driver
                                        PkgConfig::CMOCKA OpenMP::OpenMP_C ${CMAKE_DL_LIBS} m)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
  if(CMAKE_C_COMPILER_ID STREQUAL GNU)
    target_link_options(${name} PRIVATE -foffload=disable)
  endif()
endfunction()

double_program(test_double_runtime OBJECTS_OF test_runtime)
double_program(test_double_random OBJECTS_OF test_random_graphs heddle_random_graphs)
double_program(test_double cases/checked.c cases/failing_calls.c cases/launches.c cases/nccl_in_one_process.c
               cases/peers.c cases/refusals.c cases/sticky.c ${runtime}/support/block_step.c)
double_program(test_double_check ../check/loans.c ../check/parts.c ../check/views.c)
set(ranks ${PROJECT_SOURCE_DIR}/tests/mpi/runtimes)
double_program(test_double_ranks cases/late_across_ranks.c cases/lending.c cases/nccl_across_ranks.c
               ${ranks}/cases/nccl.c ${runtime}/support/block_step.c ${runtime}/support/trial.c
               OBJECTS_OF test_thread_ranks heddle_rank_cases heddle_random_graphs)
target_include_directories(test_double_ranks PRIVATE ${ranks}/cases)

function(double_test name gpus machine program)
  add_test(NAME double/${name}/${gpus}:${machine} COMMAND ${program} ${ARGN} --timeout 120)
  set_tests_properties(
    double/${name}/${gpus}:${machine} PROPERTIES LABELS double TIMEOUT 600 ENVIRONMENT
                                                 "HEDDLE_DOUBLE=${gpus} ${machine} ${gpus};OMP_WAIT_POLICY=passive")
endfunction()

double_test(own 4 islands test_double cuda --count 3)
double_test(check 2 pcie test_double_check cuda --count 10)
double_test(peers 2 pcie test_double cuda peers/)
double_test(peers 16 nvswitch test_double cuda through_a_switch mappings_run_out nvml_)

# All topics but the one that needs gigabytes, and cuBLAS.
get_directory_property(topics DIRECTORY ${runtime} DEFINITION topics)
list(TRANSFORM topics REPLACE "cases/(.+)[.]c" "\\1/")
list(REMOVE_ITEM topics large/)
set(across copies/ order/ replay_spanning/ streams/)
double_test(runtime 4 pcie test_double_runtime cuda ${topics} interop/ replay_bodies/ replay_capture/)
double_test(runtime 2 no-peers test_double_runtime cuda ${across} collective)
double_test(runtime 16 nvswitch test_double_runtime cuda replay_spanning/ collectives/)
double_test(slices 2 lossy test_double_runtime cuda:0/2+cuda:1/2 ${across})
double_test(slices/unequal 1 pcie test_double_runtime cuda:0/64,32,16 policy_)

set(seed 0)
foreach(machine IN ITEMS "2;already-enabled" "4;no-peers" "4;islands" "4;one-way" "4;few-mappings" "4;lossy" "16;pcie")
  math(EXPR seed "${seed} + 1")
  double_test(random ${machine} test_double_random cuda --seed ${seed}0 --count 3 with_default)
endforeach()
double_test(random/observed 2 pcie test_double_random cuda --seed 3 --count 2 --observe 1 tight)

double_test(ranks 4 pcie test_double_ranks cuda --ranks 2 --count 1 nccl late_across with_default)
double_test(ranks 3 nvswitch test_double_ranks cuda --ranks 3 nccl)
double_test(ranks/direct 2 pcie test_double_ranks cuda --ranks 2 --direct 1 lending/)

# The gate of the tests for real GPUs, tried on one GPU and on two.
add_executable(with_several_double_gpus $<TARGET_OBJECTS:with_several_gpus>)
add_dependencies(with_several_double_gpus with_several_gpus)
target_link_libraries(with_several_double_gpus PRIVATE heddle_over_double)
double_test(gate 1 pcie with_several_double_gpus echo)
double_test(gate 2 pcie with_several_double_gpus echo it runs)
set_tests_properties(double/gate/1:pcie PROPERTIES PASS_REGULAR_EXPRESSION "^skipped: .* has one")
set_tests_properties(double/gate/2:pcie PROPERTIES PASS_REGULAR_EXPRESSION "^it runs")
