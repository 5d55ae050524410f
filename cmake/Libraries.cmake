# heddle::heddle (shared) and heddle::static, from the same objects. Each holds a private copy of the CUDA
# runtime and shows only hd_* symbols, so neither can clash with a program's own names or its own CUDA runtime.

set(heddle_parts core sched)
foreach(part IN LISTS heddle_parts)
  list(APPEND heddle_objects $<TARGET_OBJECTS:heddle_${part}>)
  list(APPEND heddle_includes $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${part}/include>)
  # objcopy, below, cannot hide symbols in link-time bytecode.
  target_compile_options(heddle_${part} PRIVATE $<$<COMPILE_LANGUAGE:C>:-fno-lto>)
endforeach()

include(${PROJECT_SOURCE_DIR}/kernels/combine.cmake)
list(APPEND heddle_objects $<TARGET_OBJECTS:heddle_combine> ${heddle_combine_cuda})

# Plain names and paths, not imported targets: a program that links the archive needs the OpenMP runtime that
# Heddle was compiled for, whichever its own compiler would pick.
foreach(name IN LISTS OpenMP_C_LIB_NAMES)
  cmake_path(GET OpenMP_${name}_LIBRARY PARENT_PATH folder)
  if(folder IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
    list(APPEND heddle_system_libraries ${name})
  else()
    list(APPEND heddle_system_libraries ${OpenMP_${name}_LIBRARY})
  endif()
endforeach()
list(APPEND heddle_system_libraries pthread ${CMAKE_DL_LIBS} rt m)
list(REMOVE_DUPLICATES heddle_system_libraries)

if(HEDDLE_HAVE_CUDA)
  set(heddle_cudart $<TARGET_FILE:CUDA::cudart_static>)
endif()

add_library(heddle SHARED ${heddle_objects})
add_library(heddle::heddle ALIAS heddle)
add_dependencies(heddle heddle_combine)
target_include_directories(heddle INTERFACE ${heddle_includes})
target_link_libraries(heddle PRIVATE ${heddle_cudart} ${heddle_system_libraries})
target_link_options(heddle PRIVATE LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map)
if(NOT HEDDLE_SANITIZE) # Clang leaves the sanitizers' symbols to the executable
  target_link_options(heddle PRIVATE LINKER:--no-undefined)
endif()
set_target_properties(
  heddle
  PROPERTIES VERSION ${PROJECT_VERSION}
             SOVERSION ${PROJECT_VERSION_MAJOR}
             LINK_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/exports.map)

# Visibility means nothing within an archive, so the objects are first joined into one. Section groups are
# dissolved, or the final link would swap ours for those of the program's own CUDA runtime.
set(heddle_joined ${PROJECT_BINARY_DIR}/heddle-$<CONFIG>.o)
add_custom_command(
  OUTPUT ${heddle_joined}
  COMMAND ${CMAKE_C_COMPILER} -r -nostdlib -Wl,--force-group-allocation -o ${heddle_joined} ${heddle_objects}
          ${heddle_cudart}
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=hd_* ${heddle_joined}
  DEPENDS ${heddle_objects} heddle_core heddle_sched heddle_combine
  COMMENT "Joining Heddle's objects and hiding their internal symbols"
  COMMAND_EXPAND_LISTS VERBATIM)

add_library(heddle_static STATIC ${heddle_joined})
add_library(heddle::static ALIAS heddle_static)
target_include_directories(heddle_static INTERFACE ${heddle_includes})
target_link_libraries(heddle_static INTERFACE ${heddle_system_libraries})
set_target_properties(heddle_static PROPERTIES OUTPUT_NAME heddle EXPORT_NAME static LINKER_LANGUAGE C)
