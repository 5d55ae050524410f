# What programs that were built against another version rely on. baseline.sh needs a Debug build, and so is a
# step of CI and no test.

add_test(NAME abi/documented COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/documented.sh $<TARGET_FILE:heddle>)

if(HEDDLE_HAVE_CMOCKA)
  add_executable(test_sizes sizes.c)
  target_compile_options(test_sizes PRIVATE -Wno-unused-parameter -Wno-missing-field-initializers)
  target_compile_definitions(test_sizes PRIVATE _GNU_SOURCE)
  target_link_libraries(test_sizes PRIVATE heddle_test_support heddle::heddle)

  # For heddle_runtime_test.
  get_directory_property(environment DIRECTORY ../runtime DEFINITION environment)
  list(APPEND environment OMP_WAIT_POLICY=passive)
  heddle_runtime_test(abi/sizes test_sizes host:2)
endif()
