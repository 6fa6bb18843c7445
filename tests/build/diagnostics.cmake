# Mistakes that must not compile, and whose first error must be spla's own.
function(spla_expect_error name message)
  spla_add_test(error_${name} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/expect-error" "${message}"
                ${ARGN} "-I${include_dir}" "${CMAKE_CURRENT_SOURCE_DIR}/mistakes.cpp")
endfunction()

set(mixed_spaces "spla: some operands are in host memory and some in device memory")
set(old_standard "spla needs C++20")

set(compiler "${CMAKE_CXX_COMPILER}" -fsyntax-only -DSPLA_HOST_ONLY)
spla_expect_error(mixed_spaces "${mixed_spaces}" ${compiler} -std=c++20 -DMIXED_SPACES)
spla_expect_error(kernel_without_cuda "device memory needs nvcc" ${compiler} -std=c++20 -DKERNEL)
foreach(mistake pointer_as_vector pointers_as_csr pointers_as_coo)
  string(TOUPPER ${mistake} macro)
  spla_expect_error(${mistake} "pass spla::device_view" ${compiler} -std=c++20 -D${macro})
endforeach()
foreach(mistake tolerance_as_limit verbose_as_tolerance)
  string(TOUPPER ${mistake} macro)
  spla_expect_error(${mistake} "spla: a monitor takes" ${compiler} -std=c++20 -D${macro})
endforeach()
spla_expect_error(solver_without_matrix "write solve" ${compiler} -std=c++20 -DSOLVER_WITHOUT_MATRIX)
spla_expect_error(geometric_rate "write geometric_mean_rate" ${compiler} -std=c++20 -DGEOMETRIC_RATE)
spla_expect_error(multigrid_solve "write iterate" ${compiler} -std=c++20 -DMULTIGRID_SOLVE)
spla_expect_error(lanczos_without_options "lanczos needs options" ${compiler} -std=c++20
                  -DLANCZOS_WITHOUT_OPTIONS)
spla_expect_error(result_ignored nodiscard ${compiler} -std=c++20 -Werror -DRESULT_IGNORED)
spla_expect_error(old_standard "${old_standard}" ${compiler} -std=c++17)
spla_expect_error(eigen_temporary "temporary Eigen matrix" ${compiler} -std=c++20 -DEIGEN_TEMPORARY
                  "-I${EIGEN3_INCLUDE_DIR}")

foreach(call symv symm syr syrk syr2k trmv trmm trmm_in_place trsv trsm)
  spla_add_test(error_${call}_without_triangle
                COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/expect-error" "spla: name the triangle"
                ${compiler} -std=c++20 -DCALL=${call} "-I${include_dir}"
                "${CMAKE_CURRENT_SOURCE_DIR}/unnamed_triangle.cpp")
endforeach()

if(TARGET spla::mpi)
  list(TRANSFORM MPI_CXX_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mpi_includes)
  spla_expect_error(partly_distributed "A, x and b must all be" ${compiler} -std=c++20
                    -DPARTLY_DISTRIBUTED ${mpi_includes})
endif()

if(spla_has_nvcc)
  list(TRANSFORM CUDAToolkit_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE cuda_includes)
  spla_expect_error(kernel_without_nvcc "compile this file with nvcc" "${CMAKE_CXX_COMPILER}"
                    -fsyntax-only ${cuda_includes} -std=c++20 -DKERNEL)

  set(compiler "${CMAKE_CUDA_COMPILER}" -x cu -ptx -o mistakes.ptx)
  spla_expect_error(mixed_spaces_nvcc "${mixed_spaces}" ${compiler} -std=c++20 -DMIXED_SPACES)
  spla_expect_error(old_standard_nvcc "${old_standard}" ${compiler} -std=c++17)
endif()
