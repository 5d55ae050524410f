# The checker and time-outs. The program holds the library's objects, so that op_log.c can stand
# between the binder and the tracker.

add_executable(test_check by_hand_graphs.c loans.c parts.c program.c scheduled_graphs.c settings.c streams.c
                          tasks.c timeouts.c views.c op_log.c ${heddle_objects})
add_dependencies(test_check heddle_combine)
target_include_directories(test_check PRIVATE ${PROJECT_SOURCE_DIR}/core)
target_compile_definitions(test_check PRIVATE _GNU_SOURCE)
target_link_libraries(test_check PRIVATE heddle_test_support ${heddle_system_libraries})
target_link_options(test_check PRIVATE LINKER:--wrap=tracker_reduce)
if(HEDDLE_SANITIZE MATCHES "thread")
  target_compile_definitions(test_check PRIVATE TESTS_FORBID_RACES)
endif()

# For heddle_runtime_test.
get_directory_property(environment DIRECTORY ../runtime DEFINITION environment)
# Spinning at the start and end of thousands of teams would take most of the time.
list(APPEND environment OMP_WAIT_POLICY=passive)

set(graphs 1000)
set(sample 10)
set(thorough 4)
if(HEDDLE_SANITIZE)
  set(graphs 20)
  set(sample 4)
  set(thorough 1)
endif()
set(cases loans/ parts/ settings/ streams/ tasks/ timeouts/ views/ on_the_devices --count ${sample})

heddle_runtime_test(check/graphs test_check host:1 graphs/modelled --count ${graphs})
heddle_runtime_test(check/graphs/each_wait test_check host:1 without_each_wait --count ${thorough})
heddle_runtime_test(check/host:1 test_check host:1 ${cases})
heddle_runtime_test(check/host:3 test_check host:3 ${cases} --seed 100)
heddle_runtime_test(check/host:4/shuffled test_check host:4 ${cases} --seed 200 --shuffle 1)
foreach(spec cuda:0 cuda:0/4 cuda:0+host:2)
  heddle_runtime_test(check/${spec} test_check ${spec} ${cases})
endforeach()

find_program(HEDDLE_CXX NAMES c++ g++ clang++)
if(HEDDLE_CXX AND NOT HEDDLE_SANITIZE)
  set(compile ${HEDDLE_CXX} -std=c++11 -Wall -Wextra -Wpedantic -Werror -fsyntax-only -I${PROJECT_SOURCE_DIR}/core/include
              -I${PROJECT_SOURCE_DIR}/sched/include ${CMAKE_CURRENT_SOURCE_DIR}/source_lines.cpp)
  add_test(NAME check/c++ COMMAND ${compile})
  add_test(NAME check/c++/no_source_lines COMMAND ${compile} -DHD_NO_SOURCE_LINES)
endif()
