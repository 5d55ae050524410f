# Compiler and layout settings. All are scoped to Heddle's folders, so a parent project keeps its own.

if(PROJECT_IS_TOP_LEVEL)
  get_property(multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  if(NOT multi_config AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Debug, Release, RelWithDebInfo or MinSizeRel" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endif()
# So that bin/ and lib/ of the build tree can be moved together.
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)

# GCC would note a change of ABI in its version 4.4, for functions that are not exported.
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wno-psabi>")

if(HEDDLE_WERROR)
  # tests/ sets the directory property that exempts its targets.
  set(strict "$<NOT:$<BOOL:$<TARGET_PROPERTY:HEDDLE_IS_TEST>>>")
  define_property(TARGET PROPERTY HEDDLE_IS_TEST INHERITED BRIEF_DOCS "Test code" FULL_DOCS "Test code")
  add_compile_options(
    "$<$<AND:${strict},$<COMPILE_LANGUAGE:C>>:-Wconversion;-Wstrict-prototypes;-Werror>"
    "$<$<AND:${strict},$<COMPILE_LANGUAGE:CUDA>>:-Werror=all-warnings;-Xcompiler=-Wall,-Wextra,-Wconversion>")
endif()

if(HEDDLE_SANITIZE)
  string(REPLACE ";" "," sanitizers "${HEDDLE_SANITIZE}")
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:C>:-fsanitize=${sanitizers};-fno-sanitize-recover=all;-fno-omit-frame-pointer>")
  add_link_options(-fsanitize=${sanitizers})
endif()
