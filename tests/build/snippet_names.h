// The names that the manual's snippets take as given. Nothing is linked, so none is defined.
#pragma once

#include <dlpack/dlpack.h>
#include <spla/all.h>
#include <spla/compiled.h>
#include <spla/cusparse.h>
#include <spla/dense.h>
#include <spla/direct/batch.h>
#include <spla/direct/cholesky.h>
#include <spla/direct/metis_ordering.h>
#include <spla/direct/queued.h>
#include <spla/direct/schur_complement.h>
#include <spla/distributed.h>
#include <spla/eigen/shift_invert.h>
#include <spla/interop/dlpack.h>
#include <spla/interop/eigen.h>
#include <spla/solve.h>

#include <cuda/functional>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

namespace snippets {

using matrix = spla::csr_matrix<int, double, spla::device_memory>;
using block = spla::array2d<double, spla::device_memory>;
using reals = spla::array1d<double, spla::device_memory>;
using integers = spla::array1d<int, spla::device_memory>;

extern spla::context ctx;
extern cudaStream_t stream;
extern matrix A, B, K;
extern reals x, y, b;
extern int n;
bool user_pressed_escape();
extern spla::monitor<double> monitor;
extern spla::precond::diagonal<double, spla::device_memory> M;

namespace page_readme {
extern int *offsets, *columns;
extern double *values, *x, *y;
extern reals solution;
}  // namespace page_readme

namespace page_algebra {
extern matrix M, P, AP;
extern integers I, J;
extern reals values;
extern double dt;
}  // namespace page_algebra

namespace page_algorithms {
extern matrix L;
extern reals distance, next;
extern integers free_nodes;
}  // namespace page_algorithms

namespace page_direct {
extern std::size_t budget;
extern cudaGraph_t graph;
extern spla::array2d<double, spla::device_memory> member_values, sides, X;
}  // namespace page_direct

namespace page_coming_from_cusparse {
extern int rows, cols, entries;
extern int *offsets, *columns;
extern double *values, *x_pointer, *y_pointer;
extern double alpha, beta;
}  // namespace page_coming_from_cusparse

namespace page_containers {
extern Eigen::SparseMatrix<double, Eigen::RowMajor> S;
extern DLTensor tensor;
}  // namespace page_containers

namespace page_contexts {
extern cudaStream_t stream1;
extern std::shared_ptr<spla::device_allocator> my_allocator;
}  // namespace page_contexts

namespace page_dense {
extern spla::array2d<double, spla::host_memory> A, B;
extern std::vector<double> x, b;
}  // namespace page_dense

namespace page_distributed {
namespace dist = spla::distributed;
using space = spla::device_memory;
extern MPI_Comm comm;
extern dist::csr_matrix<int, double, space> A;
extern dist::vector<double, space> x, y, b;
extern std::size_t my_rows, all_columns, my_entries;
extern spla::array1d<std::int64_t, space> offsets, columns64;
extern reals values;
extern std::string mesh_path;
matrix assemble_my_rows(const std::string& path);
}  // namespace page_distributed

namespace page_multigrid {
extern block modes, coordinates;
}

namespace page_block_systems {
extern spla::array2d<int, spla::device_memory> elements;
extern reals values;
extern integers boundary, pressures;
}  // namespace page_block_systems

namespace page_eigen {
extern matrix mass;
}

namespace page_preconditioners {
extern reals r, z;
}

namespace page_solvers {
extern matrix At;
extern reals D;
extern int blocks, threads;
__global__ void kernel(const double* x, double* y);
}  // namespace page_solvers

namespace page_triangular {
extern matrix LU;
}

namespace page_tutorial {
using space = spla::device_memory;
extern reals values, v;
extern spla::csr_matrix_view<integers::view, integers::view, reals::view> A;
extern spla::spmv_plan<int, double, space> plan;
extern spla::precond::aggregation::smoothed_aggregation<int, double, space> M;
extern spla::krylov::cg_solver<double, space> solver;
extern spla::solve_result result;
}  // namespace page_tutorial

}  // namespace snippets
