// Matrices, vectors and solves across the ranks of MPI, for the CMake target spla::mpi.
//   spla::distributed::csr_matrix<int, double, spla::host_memory> K(MPI_COMM_WORLD);
//   spla::io::read_matrix_market_file(K, "matrix.mtx");  // each rank keeps its own rows
#pragma once

#include <spla/distributed/algebra.h>
#include <spla/distributed/assemble.h>
#include <spla/distributed/binary.h>
#include <spla/distributed/blas.h>
#include <spla/distributed/block_jacobi.h>
#include <spla/distributed/collectively.h>
#include <spla/distributed/csr_matrix.h>
#include <spla/distributed/device.h>
#include <spla/distributed/gather.h>
#include <spla/distributed/lobpcg.h>
#include <spla/distributed/matrix_market.h>
#include <spla/distributed/multigrid.h>
#include <spla/distributed/partition.h>
#include <spla/distributed/repartition.h>
#include <spla/distributed/solve.h>
#include <spla/distributed/vector.h>
