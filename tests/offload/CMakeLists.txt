# Target regions as bodies. test_offload and test_offload_context take a device spec, like the runtime's tests.

add_library(heddle_test_unoffloaded SHARED unoffloaded.c)
target_include_directories(heddle_test_unoffloaded PRIVATE ${heddle_includes})
set(without_offload -fopenmp $<$<C_COMPILER_ID:GNU>:-foffload=disable>)
target_compile_options(heddle_test_unoffloaded PRIVATE ${without_offload})
target_link_options(heddle_test_unoffloaded PRIVATE ${without_offload})

add_executable(test_offload regions.c)
target_link_libraries(test_offload PRIVATE heddle_test_support heddle_test_unoffloaded heddle::heddle)
heddle_link_target_regions(test_offload)

add_executable(test_offload_parts parts.c ${PROJECT_SOURCE_DIR}/core/offload_gate.c
                                  ${PROJECT_SOURCE_DIR}/core/offload_image.c)
target_include_directories(test_offload_parts PRIVATE ${heddle_includes} ${PROJECT_SOURCE_DIR}/core)
target_compile_definitions(test_offload_parts PRIVATE _GNU_SOURCE
                                                      HAVE_OFFLOAD=$<BOOL:${HEDDLE_HAVE_OFFLOAD}>)
target_link_libraries(test_offload_parts PRIVATE heddle_test_unoffloaded PkgConfig::CMOCKA Threads::Threads)
heddle_link_target_regions(test_offload_parts)

add_test(NAME offload/parts COMMAND test_offload_parts)
add_test(NAME offload/host:3/shuffled COMMAND test_offload host:3 --shuffle 1)
set_tests_properties(offload/parts offload/host:3/shuffled PROPERTIES LABELS offload TIMEOUT 120)

# Settings that users of OpenMP have. Nothing may be printed about them.
get_directory_property(environment DIRECTORY ../runtime DEFINITION environment)
set(bound OMP_PROC_BIND=spread OMP_PLACES=threads OMP_NUM_THREADS=1)
set(dynamic OMP_DYNAMIC=true OMP_NUM_THREADS=1)
set(limited OMP_THREAD_LIMIT=2)
foreach(settings bound dynamic limited)
  add_test(NAME offload/settings/${settings} COMMAND test_runtime host:2 openmp/only_ openmp/threads_ openmp/a_loop)
  set_tests_properties(offload/settings/${settings} PROPERTIES ENVIRONMENT "${environment};${${settings}}"
                       FAIL_REGULAR_EXPRESSION "OMP: Warning|libgomp:" LABELS offload TIMEOUT 120)
endforeach()

# Always declared, so that clang-tidy knows its flags.
add_executable(test_offload_context EXCLUDE_FROM_ALL context.c)
target_link_libraries(test_offload_context PRIVATE heddle_test_support heddle::heddle)
heddle_link_target_regions(test_offload_context)

if(HEDDLE_HAVE_OFFLOAD)
  set_target_properties(test_offload_context PROPERTIES EXCLUDE_FROM_ALL OFF)
  add_test(NAME offload/context COMMAND test_offload_context cuda:0)
  add_test(NAME offload/cuda:0 COMMAND test_offload cuda:0)
  add_test(NAME offload/cuda:0/4 COMMAND test_offload cuda:0/4)
  set_tests_properties(offload/context offload/cuda:0 offload/cuda:0/4
                       PROPERTIES LABELS "offload;gpu" SKIP_RETURN_CODE 77 RESOURCE_LOCK gpu TIMEOUT 120)
endif()

if(HEDDLE_INSTALL AND PKG_CONFIG_FOUND AND NOT HEDDLE_SANITIZE)
  add_test(NAME offload/installed
           COMMAND ${CMAKE_COMMAND} -E env "CC=${CMAKE_C_COMPILER}" "CMAKE=${CMAKE_COMMAND}" "CONFIG=$<CONFIG>"
                   bash ${CMAKE_CURRENT_SOURCE_DIR}/installed.sh ${PROJECT_BINARY_DIR} ${HEDDLE_HAVE_OFFLOAD})
  set_tests_properties(offload/installed PROPERTIES LABELS "offload;package" TIMEOUT 300)
endif()
