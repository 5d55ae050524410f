# The same cases and random graphs in two worlds: with threads as ranks, which needs no MPI and suits the sanitizers,
# and under MPI. The programs take the options of those in tests/runtime, and choose cases by parts of their names.

add_library(heddle_rank_cases OBJECT cases/owners.c cases/order.c cases/share.c cases/errors.c cases/mismatch.c)
target_link_libraries(heddle_rank_cases PUBLIC heddle_test_support)

function(heddle_ranks_program name)
  add_executable(${name} ${ARGN} ../../runtime/support/regions.c)
  target_include_directories(${name} PRIVATE worlds)
  target_link_libraries(${name} PRIVATE heddle_rank_cases heddle_random_graphs heddle_test_support heddle::heddle)
  heddle_link_target_regions(${name})
endfunction()

# For heddle_runtime_test.
get_directory_property(environment DIRECTORY ../../runtime DEFINITION environment)
list(APPEND environment OMP_WAIT_POLICY=passive)

heddle_ranks_program(test_thread_ranks worlds/threads.c worlds/network.c cases/messenger.c)
heddle_runtime_test(ranks/threads:2 test_thread_ranks host:2 --ranks 2 --shuffle 1 --seed 10 --count 1)
heddle_runtime_test(ranks/threads:3/direct test_thread_ranks host:1 --ranks 3 --direct 1 --seed 20 --count 1
                    owners/ errors/ messenger/ with_default)

heddle_nccl_model_program(test_thread_nccl worlds/threads.c worlds/network.c cases/nccl.c cases/nccl_faults.c)
heddle_runtime_test(ranks/threads:2/nccl_model test_thread_nccl host:2 --ranks 2 --shuffle 1)
heddle_runtime_test(ranks/threads:3/nccl_model/observed test_thread_nccl host:1 --ranks 3 --direct 1 --observe 1)

if(NOT HEDDLE_HAVE_MPI OR HEDDLE_SANITIZE)
  return()
endif()
heddle_ranks_program(test_ranks worlds/processes.c cases/communicators.c cases/limits.c cases/nccl.c
                     ../../runtime/support/trial.c)
target_link_libraries(test_ranks PRIVATE MPI::MPI_C)
list(APPEND HEDDLE_MPI_TEST_ENVIRONMENT OMP_WAIT_POLICY=passive)
set(run $<TARGET_FILE:test_ranks>)
set(cases owners/ order/ share/ errors/ communicators/)

heddle_mpi_test(NAME ranks/1 RANKS 1 COMMAND ${run} host:2 --seed 100 --count 1 owners/ with_default)
heddle_mpi_test(NAME ranks/2 RANKS 2 COMMAND ${run} host:2 --seed 200 --count 1 random_graphs/ ${cases} tag_limit)
heddle_mpi_test(NAME ranks/3/shuffled/direct RANKS 3
                COMMAND ${run} host:2 --shuffle 1 --direct 1 --seed 300 --count 1 random_graphs/ ${cases} mismatch/)
heddle_mpi_test(NAME ranks/4/shuffled/observed RANKS 4
                COMMAND ${run} host:1 --shuffle 1 --observe 1 --seed 401 --count 1 random_graphs/ owners/ staged_once)
heddle_mpi_test(NAME ranks/2/tcp RANKS 2 TCP COMMAND ${run} host:1 --seed 500 --count 2 with_default order/)
# This takes over 4 GiB of memory.
heddle_mpi_test(NAME ranks/2/large RANKS 2 LABELS large COMMAND ${run} host:1 past_2_gib)

heddle_mpi_test(NAME ranks/2/cuda:0 RANKS 2 LABELS gpu COMMAND ${run} cuda:0 --count 3 random_graphs/ ${cases})
heddle_mpi_test(NAME ranks/2/cuda:0/mismatch RANKS 2 LABELS gpu COMMAND ${run} cuda:0 mismatch/one_ another_size)
# NCCL takes two ranks on one GPU only if each names a machine of its own. It then joins them by sockets.
list(APPEND HEDDLE_MPI_TEST_ENVIRONMENT NCCL_SOCKET_IFNAME=lo NCCL_IB_DISABLE=1 NCCL_RAS_ENABLE=0)
heddle_mpi_test(NAME ranks/2/cuda:0/nccl RANKS 2 LABELS gpu COMMAND ${run} cuda:0 --timeout 120 nccl/)
