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

# Whole applications. SPLA_CHECK_DEVICE_TESTS leaves them unoptimized, and only checks heat.
list(FILTER examples EXCLUDE REGEX "/(heat|damped_least_squares|pagerank|cavity|drum)\\.")

# add_application(<name> [<library>...]) also adds the target <name>_gpu, which is built on request.
function(add_application name)
  spla_add_program(${name} ${name}.cpp LINK ${ARGN})
  target_compile_options(${name} PRIVATE $<$<BOOL:${SPLA_CHECK_DEVICE_TESTS}>:-O0>)
  if(spla_has_nvcc)
    file(CONFIGURE OUTPUT ${name}_gpu.cu
         CONTENT "#include \"${CMAKE_CURRENT_SOURCE_DIR}/${name}.cpp\"\n")
    spla_add_program(${name}_gpu EXCLUDE_FROM_ALL "${CMAKE_CURRENT_BINARY_DIR}/${name}_gpu.cu"
                     LINK ${ARGN})
  endif()
endfunction()

add_application(cavity)
add_application(drum spla::dense)
if(SPLA_BUILD_TESTS)
  spla_add_test(example_cavity COMMAND cavity 32 cavity.svg)
  spla_add_test(example_drum COMMAND drum 12 drum.svg)
  set_property(TEST example_cavity example_drum APPEND PROPERTY ENVIRONMENT OMP_WAIT_POLICY=passive)
endif()

# add_file_example(<name> MATRIX <file> [ARGUMENTS <word>...] PRINTS <regex> [LINK <library>...])
function(add_file_example name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "MATRIX;PRINTS" "ARGUMENTS;LINK")
  add_application(${name} ${arg_LINK})
  if(SPLA_BUILD_TESTS)
    set(helpers "${PROJECT_SOURCE_DIR}/tests/build")
    # A shell finds the file, since the folder may be named only when the test runs.
    spla_add_test(example_${name}_data
                  COMMAND "${helpers}/with-data" "${helpers}/expect-output" 0 "${arg_PRINTS}"
                          sh -c "\"$0\" \"$SPLA_TEST_DATA/matrices/${arg_MATRIX}\" \"$@\""
                          $<TARGET_FILE:${name}> ${arg_ARGUMENTS})
    if(SPLA_TEST_DATA)
      set_property(TEST example_${name}_data APPEND
                   PROPERTY ENVIRONMENT "SPLA_TEST_DATA=${SPLA_TEST_DATA}")
    endif()
  endif()
endfunction()

# The dense QR of all 9466 rows would take half a teraflop.
add_file_example(damped_least_squares MATRIX ceres_6_1384_converted.mtx.gz ARGUMENTS 1000
                 PRINTS "^1000 residuals, 381 parameters " LINK spla::dense)
# These ranks are those of a separate power iteration over adjacency lists, in Python.
string(CONCAT best_pages "^page 4037: 0.00434771 page 15: 0.00347263 page 6634: 0.00338485 "
                         "page 2625: 0.00309873 page 2398: 0.00246173 $")
add_file_example(pagerank MATRIX wiki-Vote_converted.mtx.gz PRINTS "${best_pages}")

if(spla_has_nvcc)
  set(spla_check_cuda_only ${SPLA_CHECK_DEVICE_TESTS})
  spla_add_program(heat heat.cu)
  unset(spla_check_cuda_only)
  if(SPLA_BUILD_TESTS AND NOT SPLA_CHECK_DEVICE_TESTS)
    spla_add_test(example_heat GPU COMMAND with_gpu $<TARGET_FILE:heat>)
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
