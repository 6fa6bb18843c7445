// Matrices, vectors and solves across the ranks of an MPI communicator. Link spla::mpi.
#pragma once

#include <spla/distributed/blas.h>
#include <spla/distributed/block_jacobi.h>
#include <spla/distributed/collectively.h>
#include <spla/distributed/csr_matrix.h>
#include <spla/distributed/device.h>
#include <spla/distributed/gather.h>
#include <spla/distributed/matrix_market.h>
#include <spla/distributed/partition.h>
#include <spla/distributed/vector.h>
