# Many graphs, and large ones. docs/limits.md says how to run them at full size.
if(NOT HEDDLE_SANITIZE)
  add_executable(test_load measure.c loads.c)
  target_compile_definitions(test_load PRIVATE _GNU_SOURCE)
  target_link_libraries(test_load PRIVATE heddle::heddle Threads::Threads)
  add_test(NAME load/all COMMAND test_load 0.003)
  add_test(NAME load/all/observed COMMAND test_load 0.001 --observe)
  # These are past the most write-backs at once, and the most pending ranges of a buffer.
  add_test(NAME load/write_backs COMMAND test_load 0.02 data/wrapped)
  add_test(NAME load/ranges COMMAND test_load 0.03 --observe fan-in/parts)
  set_tests_properties(load/all load/all/observed load/write_backs load/ranges PROPERTIES LABELS load TIMEOUT 300)
  # Only `ctest -C large` runs it.
  add_test(NAME load/full_size CONFIGURATIONS large COMMAND test_load 1)
  set_tests_properties(load/full_size PROPERTIES LABELS large TIMEOUT 3600 RUN_SERIAL ON)
endif()

if(NOT HEDDLE_HAVE_CMOCKA)
  return()
endif()

add_executable(test_short_graphs short_graphs.c bystanders.c)
target_include_directories(test_short_graphs PRIVATE ../runtime/random)
target_compile_definitions(test_short_graphs PRIVATE _GNU_SOURCE)
target_link_libraries(test_short_graphs PRIVATE heddle_random_graphs heddle_test_support heddle::heddle)
if(HEDDLE_SANITIZE)
  target_sources(test_short_graphs PRIVATE ../runtime/support/regions.c)
  heddle_link_target_regions(test_short_graphs)
else()
  target_link_libraries(test_short_graphs PRIVATE heddle_host_regions)
endif()

# What the sanitizers need in the runtime's tests, they need here.
get_directory_property(environment DIRECTORY ../runtime DEFINITION environment)
list(APPEND environment OMP_WAIT_POLICY=passive)

set(graphs 1000)
if(HEDDLE_SANITIZE)
  set(graphs 40)
endif()
heddle_runtime_test(random/short test_short_graphs host:8 short_graphs/ --count ${graphs})
