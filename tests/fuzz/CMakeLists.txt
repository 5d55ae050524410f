# libFuzzer on Heddle's own parsers, in the preset `asan`. For a longer run:
#   build-asan/bin/fuzz TARGET FOLDER -max_total_time=60
if(NOT (CMAKE_C_COMPILER_ID STREQUAL "Clang" AND HEDDLE_SANITIZE MATCHES "address" AND HEDDLE_BUILD_APPS))
  return()
endif()

# Only the parsers report their coverage. Other programs link the same objects, and the sanitizer ignores it there.
function(heddle_fuzz_sources target)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
  set_property(SOURCE ${ARGN} TARGET_DIRECTORY ${target} APPEND PROPERTY COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
endfunction()
heddle_fuzz_sources(heddle_core core/spec.c core/ipc_segment.c core/trace/pack.c core/trace/merge.c core/trace/clocks.c
                    core/trace/escape.c)
heddle_fuzz_sources(heddle_sched sched/policy_config.c)
heddle_fuzz_sources(heddle_cli_shared apps/cli.c apps/npy/header.c apps/npy/read.c)
heddle_fuzz_sources(heddle_align apps/align/fasta.c)
heddle_fuzz_sources(heddle_plan apps/plan/dot_limits.c apps/plan/dot_text.c apps/plan/dot_values.c)

# It links the library's objects, so that it can reach what the library hides.
add_executable(fuzz main.c library.c trace.c files.c words.c ${heddle_objects}
                    "$<FILTER:$<TARGET_OBJECTS:heddle_align>,INCLUDE,/fasta[.]c>"
                    "$<FILTER:$<TARGET_OBJECTS:heddle_plan>,INCLUDE,/(allocate|dot_[a-z]+)[.]c>")
add_dependencies(fuzz heddle_align heddle_plan)
target_include_directories(fuzz PRIVATE ${PROJECT_SOURCE_DIR}/core ${PROJECT_SOURCE_DIR}/sched)
target_link_libraries(fuzz PRIVATE heddle_cli_shared)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)

# Each run begins with the seeds alone.
set(corpora ${CMAKE_CURRENT_BINARY_DIR}/corpora)
add_test(NAME fuzz/afresh COMMAND ${CMAKE_COMMAND} -E rm -rf ${corpora})
set_tests_properties(fuzz/afresh PROPERTIES LABELS fuzz FIXTURES_SETUP fuzz)
foreach(name spec policy settings handle trace npy fasta options dot)
  set(runs 20000)
  if(name MATCHES "settings")
    set(runs 500)
  elseif(name MATCHES "npy|fasta|dot|handle")
    set(runs 4000)
  endif()
  add_test(NAME fuzz/${name} COMMAND fuzz ${name} ${corpora}/${name} -seed=1 -runs=${runs} -print_funcs=0)
  set_tests_properties(fuzz/${name} PROPERTIES LABELS fuzz FIXTURES_REQUIRED fuzz TIMEOUT 600)
endforeach()
