# MPI is for the command's module, an example and the tests. The library never links it.
option(HEDDLE_MPI "Use MPI if there is one" ON)
set(HEDDLE_HAVE_MPI OFF)
if(NOT HEDDLE_MPI OR NOT (HEDDLE_BUILD_APPS OR HEDDLE_BUILD_TESTS))
  return()
endif()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI 3.0 QUIET COMPONENTS C)
set(HEDDLE_HAVE_MPI ${MPI_C_FOUND})
heddle_optional("MPI" HEDDLE_HAVE_MPI "install libopenmpi-dev and openmpi-bin")

# Settings of Open MPI and of MPICH: any user, more ranks than cores, and no way off this machine.
set(HEDDLE_MPI_TEST_ENVIRONMENT
    OMPI_ALLOW_RUN_AS_ROOT=1
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1
    OMPI_MCA_hwloc_base_binding_policy=none
    OMPI_MCA_mpi_yield_when_idle=1
    OMPI_MCA_plm=isolated
    OMPI_MCA_pml=ob1
    OMPI_MCA_osc=sm
    OMPI_MCA_btl=self,vader
    OMPI_MCA_btl_vader_single_copy_mechanism=none
    OMPI_MCA_btl_tcp_if_include=lo
    OMPI_MCA_oob_tcp_if_include=lo
    HYDRA_LAUNCHER=fork
    HYDRA_IFACE=lo
    UCX_TLS=self,sm
    HWLOC_COMPONENTS=-gl)

# heddle_mpi_test(NAME name [RANKS n] [TCP] [LABELS label...] COMMAND program argument...)
# With RANKS, the command runs under mpiexec; without, it is given HEDDLE_MPIEXEC to start ranks by itself.
# Messages go through shared memory, or with TCP over the loopback interface.
function(heddle_mpi_test)
  cmake_parse_arguments(PARSE_ARGV 0 test "TCP" "NAME;RANKS" "LABELS;COMMAND")
  set(launcher "")
  if(test_RANKS)
    set(launcher ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${test_RANKS} ${MPIEXEC_PREFLAGS})
  endif()
  set(environment ${HEDDLE_MPI_TEST_ENVIRONMENT} HEDDLE_MPIEXEC=${MPIEXEC_EXECUTABLE})
  if(test_TCP)
    list(TRANSFORM environment REPLACE "self,vader" "self,tcp")
  endif()
  if(HEDDLE_SANITIZE) # MPI does not free all that it allocates
    list(APPEND environment LSAN_OPTIONS=detect_leaks=0)
  endif()
  list(PREPEND test_LABELS mpi)
  add_test(NAME ${test_NAME} COMMAND ${launcher} ${test_COMMAND})
  set_tests_properties(${test_NAME} PROPERTIES ENVIRONMENT "${environment}" LABELS "${test_LABELS}"
                                               SKIP_RETURN_CODE 77 TIMEOUT 300)
  if(gpu IN_LIST test_LABELS)
    set_tests_properties(${test_NAME} PROPERTIES RESOURCE_LOCK gpu)
  endif()
endfunction()
