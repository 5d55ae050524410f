find_program(HEDDLE_GIT git)
find_program(HEDDLE_CXX NAMES $ENV{CXX} c++ g++ clang++)
mark_as_advanced(HEDDLE_GIT HEDDLE_CXX)

set(cases symbols shorter_descriptors find_package cpack_tgz)

macro(heddle_package_case name found_variable how_to_get_it)
  heddle_optional("the test package.${name}" ${found_variable} "${how_to_get_it}")
  if(${found_variable})
    list(APPEND cases ${name})
  endif()
endmacro()
heddle_package_case(headers HEDDLE_CXX "install g++")
heddle_package_case(pkg_config PKG_CONFIG_FOUND "install pkg-config")
heddle_package_case(fetch_content HEDDLE_GIT "install git")
heddle_package_case(cpack_deb HEDDLE_DPKG_SHLIBDEPS "install dpkg-dev and file")
list(APPEND cases broken_nvcc)
if(HEDDLE_BUILD_APPS)
  list(APPEND cases moved_command)
endif()
if(HEDDLE_HAVE_CUDA)
  list(APPEND cases own_cuda_runtime)
  heddle_package_case(block_bodies PKG_CONFIG_FOUND "install pkg-config")
endif()

cmake_path(GET CMAKE_COMMAND PARENT_PATH cmake_folder)
foreach(case IN LISTS cases)
  add_test(
    NAME package.${case}
    COMMAND
      ${CMAKE_COMMAND} -E env "SOURCE=${PROJECT_SOURCE_DIR}" "BUILD=${PROJECT_BINARY_DIR}" "CONFIG=$<CONFIG>"
      "MPI_INCLUDE=$<$<BOOL:${HEDDLE_HAVE_MPI}>:${MPI_C_HEADER_DIR}>"
      "INSTALL_PREFIX=${CMAKE_INSTALL_PREFIX}" "INSTALL_LIBDIR=${CMAKE_INSTALL_FULL_LIBDIR}"
      "CC=${CMAKE_C_COMPILER}" "CXX=${HEDDLE_CXX}" "NVCC=${CMAKE_CUDA_COMPILER}"
      "NVCC_HOST=${CMAKE_CUDA_HOST_COMPILER}" "WITH_CUDA=${HEDDLE_HAVE_CUDA}"
      bash ${CMAKE_CURRENT_SOURCE_DIR}/cases.sh ${case})
  set_tests_properties(package.${case} PROPERTIES LABELS package TIMEOUT 300 ENVIRONMENT_MODIFICATION
                                                  PATH=path_list_prepend:${cmake_folder})
endforeach()
# CPack relinks and installs in the build tree.
set(cpack_cases ${cases})
list(FILTER cpack_cases INCLUDE REGEX ^cpack)
list(TRANSFORM cpack_cases PREPEND package.)
set_tests_properties(${cpack_cases} PROPERTIES RESOURCE_LOCK cpack)
