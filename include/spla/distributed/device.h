// Gives each rank a GPU, and says how MPI reaches device memory.
#pragma once

#include <spla/core/cuda_status.h>
#include <spla/distributed/detail/rank_group.h>

#if defined(OPEN_MPI) && __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

namespace spla::distributed {

/// Whether this MPI takes device addresses. If not, halos pass through pinned host memory. Only
/// Open MPI is asked; any other is taken not to. Needs MPI to be running, and is not collective.
inline bool is_cuda_aware() {
#if defined(MPIX_CUDA_AWARE_SUPPORT)
  return MPIX_Query_cuda_support() != 0;
#else
  return false;
#endif
}

#if SPLA_HAS_CUDA

/// Makes a GPU the calling thread's current one, and returns its number. The ranks of `comm` on
/// each machine take those that they can see in turn, and share them if there are too few. Call it
/// before any device work. Collective. Throws `cuda_exception` if some rank has no usable GPU.
inline int select_device(MPI_Comm comm) {
  using namespace detail;
  const auto group = rank_group::of("distributed::select_device", comm);
  int count = 0;
  group->together([&] { check(cudaGetDeviceCount(&count), "finding a CUDA device"); });
  MPI_Comm machine = MPI_COMM_NULL;
  check_mpi(MPI_Comm_split_type(group->comm(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine),
            "finding the ranks of this machine");
  int turn = 0;
  MPI_Comm_rank(machine, &turn);
  MPI_Comm_free(&machine);
  const int device = turn % count;
  group->together([&] { check(cudaSetDevice(device), join("selecting device ", device)); });
  return device;
}

#endif

}  // namespace spla::distributed
