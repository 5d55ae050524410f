# One program plays each scenario again and again: with each of its calls failing in turn, or with `--races N`,
# while other threads cancel its work and its runtime is destroyed early. Without options it fails every call.

if(NOT HEDDLE_HAVE_CMOCKA)
  return()
endif()

set(network ../mpi/runtimes/worlds/network.c)
set_source_files_properties(${network} PROPERTIES COMPILE_DEFINITIONS calloc=__real_calloc)

add_executable(test_faults sweep.c failing.c scene.c scenarios/tasks.c scenarios/spanning.c scenarios/streams.c
                           scenarios/processes.c ${network} ${heddle_objects})
add_dependencies(test_faults heddle_combine)
target_include_directories(
  test_faults PRIVATE . ../mpi/runtimes/worlds ${PROJECT_SOURCE_DIR}/core
                      $<TARGET_PROPERTY:heddle_test_support,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(test_faults PRIVATE _GNU_SOURCE HEDDLE_HAVE_HWLOC=$<BOOL:${HEDDLE_HAVE_HWLOC}>
                                               MACHINE_FILE="${CMAKE_CURRENT_SOURCE_DIR}/machine.xml")
target_link_libraries(test_faults PRIVATE ${heddle_cudart} ${heddle_system_libraries})

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS failing.c)
file(STRINGS failing.c wrappers REGEX "^WRAP\\(")
foreach(line IN LISTS wrappers)
  if(line MATCHES "^WRAP\\([^,]+, ([a-z_]+),")
    target_link_options(test_faults PRIVATE LINKER:--wrap=${CMAKE_MATCH_1})
  endif()
endforeach()

# For heddle_runtime_test. The ledger in failing.c finds leaks, much sooner than the sanitizer would.
get_directory_property(environment DIRECTORY ../runtime DEFINITION environment)
list(TRANSFORM environment REPLACE "^LSAN_OPTIONS=.*" LSAN_OPTIONS=detect_leaks=0)
# Spinning at the start and end of thousands of teams would take most of the time.
list(APPEND environment OMP_WAIT_POLICY=passive)

# Of the calls that have the same few callers, one fails.
if(NOT HEDDLE_SANITIZE)
  heddle_runtime_test(faults/calls test_faults --depth=3 /plain copies/observed importing/observed
                      settled_views/observed)
  heddle_runtime_test(faults/model test_faults eviction/modelled)
  heddle_runtime_test(faults/races test_faults --races=3)
elseif(HEDDLE_SANITIZE MATCHES "thread")
  heddle_runtime_test(faults/races test_faults --races=3 /plain /shuffled)
else()
  heddle_runtime_test(faults/calls test_faults --depth=3 /plain)
  heddle_runtime_test(faults/races test_faults --races=3 /plain)
endif()
