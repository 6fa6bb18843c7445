# Tests of how spla compiles, links, installs and exits.

# Inlining would hide which copy of a function the linker keeps; without it, this builds faster too.
string(TOUPPER "${CMAKE_BUILD_TYPE}" config)
set(CMAKE_CXX_FLAGS_${config} "")
set(CMAKE_CUDA_FLAGS_${config} "")

set(include_dir "${PROJECT_SOURCE_DIR}/include")

include(headers.cmake)
include(diagnostics.cmake)
include(cusp-spellings.cmake)
if(spla_has_nvcc)
  include(device-programs.cmake)
endif()
if(spla_has_nvcc AND TARGET spla::mpi AND TARGET spla::metis)
  include(snippets.cmake)
endif()

spla_add_test(layers COMMAND "${CMAKE_COMMAND}" "-Droot=${include_dir}/spla"
                             -P "${CMAKE_CURRENT_SOURCE_DIR}/check-layers.cmake")
spla_add_test(layers_checker COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/break-layers" "${CMAKE_COMMAND}")

# spla_check_header_examples(<kind> <include folder>...)
function(spla_check_header_examples kind)
  list(JOIN ARGN : path)
  spla_add_test(header_examples_${kind} COMMAND "${CMAKE_COMMAND}" "-Droot=${include_dir}"
                -Dkind=${kind} "-Dcompiler=${CMAKE_CXX_COMPILER}" "-Dpath=${path}"
                "-Dskip=${unavailable}" -Doutput=header_examples_${kind}.cpp
                -P "${CMAKE_CURRENT_SOURCE_DIR}/header-examples.cmake")
endfunction()

set(unavailable "^$")
get_target_property(folders Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
if(TARGET spla::mpi)
  get_target_property(mpi_folders MPI::MPI_CXX INTERFACE_INCLUDE_DIRECTORIES)
  list(APPEND folders ${mpi_folders})
else()
  string(APPEND unavailable "|distributed")
endif()
if(TARGET spla::metis)
  list(APPEND folders "${SPLA_METIS_INCLUDE_DIR}")
else()
  string(APPEND unavailable "|metis")
endif()
spla_check_header_examples(host ${folders})
if(spla_has_nvcc)
  spla_check_header_examples(vendor ${CUDAToolkit_INCLUDE_DIRS})
endif()

if(SPLA_BUILD_EXAMPLES)
  set(check_demo "${CMAKE_CURRENT_SOURCE_DIR}/check-demo")
  spla_add_test(demo_output COMMAND "${check_demo}" $<TARGET_FILE:demo>)
  if(spla_has_nvcc)
    spla_add_test(demo_output_gpu GPU COMMAND with_gpu "${check_demo}" $<TARGET_FILE:demo_gpu>)
  endif()
endif()

foreach(route install archive subdirectory fetch)
  # The two kinds of target, imported and in-tree, are each tried once under nvcc.
  set(options "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}" "-G${CMAKE_GENERATOR}")
  if(spla_has_nvcc AND route MATCHES "install|subdirectory")
    list(APPEND options -DWITH_CUDA=ON "-DCMAKE_CUDA_COMPILER=${CMAKE_CUDA_COMPILER}")
  else()
    list(APPEND options -DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON)
  endif()
  if(TARGET spla::mpi AND route STREQUAL install)
    list(APPEND options -DWITH_MPI=ON)
  else()
    list(APPEND options -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON)
  endif()
  if(SPLA_INSTALL OR route MATCHES "subdirectory|fetch")
    spla_add_test(consume_${route} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/consume" ${route}
                  "${PROJECT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}" ${options}
                  -DVERSION=${PROJECT_VERSION})
  endif()
endforeach()
