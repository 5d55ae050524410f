# The command links the static library, so that it runs from wherever it is copied.
add_executable(heddle_cli main.c cli.c cli_json.c cli_runtime.c devices.c)
set_target_properties(heddle_cli PROPERTIES OUTPUT_NAME heddle RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
target_include_directories(heddle_cli PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_definitions(heddle_cli PRIVATE $<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
target_link_libraries(heddle_cli PRIVATE heddle::static heddle_kernels)

add_subdirectory(image)
add_subdirectory(bench)
add_subdirectory(examples)
