# What the subcommands share. It links the static library, so the command runs from wherever it is copied.
add_library(heddle_cli_shared STATIC cli.c cli_json.c cli_memory.c cli_module.c cli_ranks.c cli_runtime.c
                                     leftovers.c output_file.c paths.c standard_output.c npy/header.c npy/read.c
                                     npy/write.c)
target_include_directories(heddle_cli_shared PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_definitions(heddle_cli_shared PUBLIC $<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
target_link_libraries(heddle_cli_shared PUBLIC heddle::static Threads::Threads m ${CMAKE_DL_LIBS})

include(GNUInstallDirs)
file(RELATIVE_PATH installed_modules "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}/heddle")
set_source_files_properties(cli_module.c PROPERTIES COMPILE_DEFINITIONS "INSTALLED_MODULES=\"${installed_modules}\"")

add_executable(heddle_cli main.c devices.c devices_print.c)
set_target_properties(heddle_cli PROPERTIES OUTPUT_NAME heddle RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
target_link_libraries(heddle_cli PRIVATE heddle_cli_shared heddle_kernels)
heddle_link_target_regions(heddle_cli)

if(HEDDLE_HAVE_MPI)
  add_subdirectory(mpi)
endif()
add_subdirectory(image)
add_subdirectory(jacobi)
add_subdirectory(reduce)
add_subdirectory(align)
add_subdirectory(linalg)
add_subdirectory(tasks)
add_subdirectory(signal)
add_subdirectory(plan)
add_subdirectory(learn)
add_subdirectory(bench)
add_subdirectory(examples)
