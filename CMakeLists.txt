cmake_minimum_required(VERSION 3.22)

include(cmake/version.cmake)
project(spla VERSION ${spla_version} LANGUAGES CXX
        DESCRIPTION "Sparse linear algebra for CPUs and CUDA GPUs")

option(SPLA_BUILD_TESTS "Build spla's tests" ${PROJECT_IS_TOP_LEVEL})
option(SPLA_BUILD_EXAMPLES "Build spla's examples" ${PROJECT_IS_TOP_LEVEL})
option(SPLA_BUILD_BENCHMARKS "Build spla's benchmarks" OFF)
option(SPLA_CHECK_BENCHMARKS "Only check the benchmarks for errors and warnings" OFF)
option(SPLA_BUILD_COMPILED "Build the library spla::compiled" OFF)
option(SPLA_BUILD_PYTHON "Build the Python package; pip sets this" OFF)
option(SPLA_INSTALL "Install spla's headers and CMake package" ${PROJECT_IS_TOP_LEVEL})

# CUDA is enabled first so that the targets use the toolkit that the compiler belongs to.
if(SPLA_BUILD_TESTS OR SPLA_BUILD_EXAMPLES OR SPLA_BUILD_BENCHMARKS OR SPLA_CHECK_BENCHMARKS OR
   SPLA_BUILD_COMPILED OR SPLA_BUILD_PYTHON)
  include(cmake/toolchain.cmake)
  include(cmake/programs.cmake)
endif()

set(spla_include_dir "${PROJECT_SOURCE_DIR}/include")
set(spla_imported "")
include(cmake/spla-targets.cmake)

# The tests and spla-solve use the compiled library too.
if(SPLA_BUILD_COMPILED OR SPLA_BUILD_PYTHON OR
   (LAPACK_FOUND AND (SPLA_BUILD_TESTS OR SPLA_BUILD_EXAMPLES)))
  include(cmake/compiled.cmake)
endif()
if(SPLA_INSTALL)
  include(cmake/install.cmake)
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/reference.cmake)
endif()
if(SPLA_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(SPLA_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(SPLA_BUILD_PYTHON)
  if(NOT SPLA_BUILD_EXAMPLES)
    add_subdirectory(examples/spla-solve)
  endif()
  add_subdirectory(python)
endif()
if(SPLA_BUILD_BENCHMARKS OR SPLA_CHECK_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
