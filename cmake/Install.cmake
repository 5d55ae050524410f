# Install rules. Everything installed refers to the rest by relative paths, so a prefix can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS heddle heddle_static heddle_omp EXPORT heddle INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
foreach(part IN LISTS heddle_parts)
  install(DIRECTORY ${part}/include/ TYPE INCLUDE)
endforeach()

if(TARGET heddle_cli)
  install(TARGETS heddle_cli)
endif()

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/heddle)
configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/heddle-config.cmake.in heddle-config.cmake
                              INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(heddle-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT heddle NAMESPACE heddle:: FILE heddle-targets.cmake DESTINATION ${package_dir})
install(FILES ${PROJECT_BINARY_DIR}/heddle-config.cmake ${PROJECT_BINARY_DIR}/heddle-config-version.cmake
        DESTINATION ${package_dir})

foreach(folder PREFIX FULL_LIBDIR FULL_INCLUDEDIR)
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_${folder} BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
             OUTPUT_VARIABLE pc_to_${folder})
endforeach()
list(TRANSFORM heddle_system_libraries REPLACE "^([^/].*)" "-l\\1" OUTPUT_VARIABLE pc_private_libraries)
list(JOIN pc_private_libraries " " pc_private_libraries)
configure_file(${CMAKE_CURRENT_LIST_DIR}/heddle.pc.in heddle.pc @ONLY)
list(JOIN heddle_omp_flags " " pc_omp_flags)
configure_file(${CMAKE_CURRENT_LIST_DIR}/heddle-omp.pc.in heddle-omp.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/heddle.pc ${PROJECT_BINARY_DIR}/heddle-omp.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
