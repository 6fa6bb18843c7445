# Every .cpp and .cu file here is a program, and a test that it exits with 0.
file(GLOB examples CONFIGURE_DEPENDS *.cpp)
if(spla_has_nvcc)
  file(GLOB device_examples CONFIGURE_DEPENDS *.cu)
  file(CONFIGURE OUTPUT demo_gpu.cu CONTENT "#include \"${CMAKE_CURRENT_SOURCE_DIR}/demo.cpp\"\n")
  list(APPEND examples ${device_examples} "${CMAKE_CURRENT_BINARY_DIR}/demo_gpu.cu")
endif()
if(SPLA_CHECK_DEVICE_TESTS)
  # This is the host code's level alone: kernels are optimized, assembled and linked as a user's are.
  string(REPLACE -O3 "" CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}")
endif()

list(FILTER examples EXCLUDE REGEX "/distributed_cg\\.cpp$")
if(TARGET spla::mpi)
  spla_add_program(distributed_cg distributed_cg.cpp LINK spla::mpi)
  target_compile_options(distributed_cg PRIVATE $<$<BOOL:${SPLA_CHECK_DEVICE_TESTS}>:-O0>)
  if(SPLA_BUILD_TESTS)
    spla_add_mpi_test(example_distributed_cg RANKS 2 COMMAND $<TARGET_FILE:distributed_cg>)
  endif()
endif()

foreach(source IN LISTS examples)
  cmake_path(GET source STEM name)
  # An example links spla::<name> if it includes <spla/<name>.h> and there is such a target.
  file(STRINGS "${source}" includes REGEX "^#include <spla/[a-z]+\\.h>")
  list(TRANSFORM includes REPLACE "^#include <spla/([a-z]+).*" "$<TARGET_NAME_IF_EXISTS:spla::\\1>")
  file(STRINGS "${source}" factors REGEX "^#include <spla/direct/")
  if(factors)
    list(APPEND includes spla::dense)
  endif()
  spla_add_program(${name} "${source}" LINK ${includes})

  if(SPLA_BUILD_TESTS AND source MATCHES "\\.cu$")
    spla_add_test(example_${name} GPU COMMAND with_gpu $<TARGET_FILE:${name}>)
  elseif(SPLA_BUILD_TESTS)
    spla_add_test(example_${name} COMMAND ${name})
  endif()
endforeach()

if(spla_has_nvcc)
  # Only scripts/demo asks for this one.
  file(CONFIGURE OUTPUT multigrid_cg_gpu.cu
       CONTENT "#include \"${CMAKE_CURRENT_SOURCE_DIR}/multigrid_cg.cpp\"\n")
  spla_add_program(multigrid_cg_gpu EXCLUDE_FROM_ALL
                   "${CMAKE_CURRENT_BINARY_DIR}/multigrid_cg_gpu.cu")
endif()

add_subdirectory(spla-solve)
