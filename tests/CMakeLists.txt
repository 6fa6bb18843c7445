include("${PROJECT_SOURCE_DIR}/cmake/test-suites.cmake")
find_package(Eigen3 3.4 REQUIRED NO_MODULE)

spla_test_files(host_only core matrix_market_host files_host eigen_interop)
spla_test_files(storage containers views convert matrix_market files sort data_files)
spla_test_files(arithmetic blas multiply block_multiply context cusparse)
spla_test_files(formats formats format_products parts)
spla_add_suite(tests HOST ${host_only} GROUPS storage arithmetic formats
               NEEDS_DATA io/data_files_test.cpp
               LINK Eigen3::Eigen
               DEVICE_LINK spla::cusparse CUDA::cublas CUDA::cusolver)

spla_test_files(plans plan plan_device plan_files algebra algebra_large algebra_device)
spla_add_suite(plan_tests GROUPS plans NEEDS_DATA plan/plan_files_test.cpp)

spla_test_files(ranges overflow broken_product cusp_names shared_plans device_limits)
spla_add_suite(range_tests GROUPS ranges)

spla_test_files(reset device_reset)
spla_add_suite(reset_tests GROUPS reset DEVICE_LINK CUDA::cublas)

spla_test_files(graphs gallery graph permutation triangular triangular_device)
spla_add_suite(graph_tests GROUPS graphs)

spla_test_files(solvers krylov krylov_device krylov_methods stopping multigrid solver_files solver_large)
spla_add_suite(solver_tests GROUPS solvers NEEDS_DATA iterative/solver_files_test.cpp)

spla_test_files(methods precond precond_device relaxation eigen)
spla_add_suite(method_tests GROUPS methods)

spla_test_files(dense dense_factor dense_scaling dense_spectral dense_blas dense_device)
spla_add_suite(dense_tests GROUPS dense LINK spla::dense)

spla_test_files(direct cholesky cholesky_scaling cholesky_files cholesky_device ordering stress)
spla_add_suite(direct_tests GROUPS direct NEEDS_DATA direct/cholesky_files_test.cpp
               LINK spla::dense spla::metis)

spla_test_files(pivoting pivoting pivoting_files schur_complement batch matching)
spla_add_suite(pivoting_tests GROUPS pivoting NEEDS_DATA direct/pivoting_files_test.cpp
               LINK spla::dense)

spla_test_files(solve solve solve_files)
spla_add_suite(solve_tests GROUPS solve NEEDS_DATA solve/solve_files_test.cpp LINK spla::dense)

spla_test_files(distributed distributed distributed_solve distributed_device)
include(distributed/ranks.cmake)

spla_require_every_test_file_listed()

add_subdirectory(build)
