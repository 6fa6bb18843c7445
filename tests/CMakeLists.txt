include("${PROJECT_SOURCE_DIR}/cmake/test-suites.cmake")
find_package(Eigen3 3.4 REQUIRED NO_MODULE)

# Most of the build's time goes on instantiating templates, so files that use the same ones are
# compiled together.
spla_test_files(host_only core matrix_market_host files_host eigen_interop)
spla_test_files(basics containers views convert matrix_market files sort data_files blas multiply
                block_multiply context cusparse foreign foreign_device formats format_products
                parts systems)
spla_add_suite(tests FILES ${basics} HOST ${host_only} NEEDS_DATA io/data_files_test.cpp
               LINK Eigen3::Eigen
               DEVICE_LINK spla::cusparse CUDA::cublas CUDA::cusolver)

spla_test_files(plans plan plan_device plan_files algebra algebra_large algebra_device overflow
                broken_product cusp_names shared_plans device_limits)
spla_add_suite(plan_tests FILES ${plans} NEEDS_DATA plan/plan_files_test.cpp)

spla_test_files(reset device_reset)
spla_add_suite(reset_tests FILES ${reset} DEVICE_LINK CUDA::cublas)

spla_test_files(solvers krylov krylov_device krylov_methods stopping multigrid solver_files
                solver_large precond precond_device relaxation eigen gallery graph permutation
                triangular triangular_device classical fields ilut spectra)
spla_add_suite(solver_tests FILES ${solvers} NEEDS_DATA iterative/solver_files_test.cpp)

spla_test_files(dense dense_factor dense_scaling dense_spectral dense_blas dense_device)
spla_add_suite(dense_tests FILES ${dense} LINK spla::dense)

spla_test_files(direct cholesky cholesky_scaling cholesky_files cholesky_device ordering stress
                pivoting pivoting_files schur_complement batch queued matching solve solve_files
                shift_invert)
spla_add_suite(direct_tests FILES ${direct} LINK spla::dense spla::metis
               NEEDS_DATA direct/cholesky_files_test.cpp direct/pivoting_files_test.cpp
                          solve/solve_files_test.cpp)

spla_test_files(compiled compiled)
spla_add_suite(compiled_tests FILES ${compiled} WITHOUT_NVCC LINK spla::compiled)

spla_test_files(distributed distributed distributed_files distributed_solve distributed_multigrid
                distributed_device)
include(distributed/ranks.cmake)

spla_require_every_test_file_listed()

add_subdirectory(build)
