// What the program does when mpirun starts several of it.
#pragma once

#include <spla/distributed/collectively.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>

#include "output_paths.h"
#include "solve.h"
#include "spread_problem.h"

namespace spla_solve {

// MPI runs while this lives, if there are several ranks. Starting it takes time that one can spare.
class mpi_launch {
 public:
  explicit mpi_launch(report& out) {
    if (!has_several_ranks()) return;
    int threads = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &threads);
    if (rank() != 0) out.keep_silent();
  }
  mpi_launch(const mpi_launch&) = delete;
  mpi_launch& operator=(const mpi_launch&) = delete;
  ~mpi_launch() {
    if (has_several_ranks()) MPI_Finalize();
  }

  // By what the launchers of Open MPI, MPICH and Slurm set.
  static bool has_several_ranks() {
    return std::ranges::any_of(
        std::array{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"},
        [](const char* name) {
          const char* const size = std::getenv(name);
          return size != nullptr && std::string_view(size) != "1";
        });
  }

  static int rank() {
    int number = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &number);
    return number;
  }
};

inline exit_status solve_on_ranks(options given, report& out) {
  if (given.iteration || given.helper || given.keeps_unconverged ||
      !given.pattern_picture.empty()) {
    throw bad_input(
        "--solver, --preconditioner, --keep-unconverged and --spy need a single process");
  }
  problem_files files;
  std::string gpu;
  const auto group = spla::detail::rank_group::of("spla-solve", MPI_COMM_WORLD);
  group->together([&] {
    try {
      files.matrix.emplace(given.matrix);
      if (!given.right_side.empty()) files.right_side.emplace(given.right_side);
      files.is_complex =
          files.matrix->is_complex() || (files.right_side && files.right_side->is_complex());
      if (mpi_launch::rank() == 0) check_output_paths(given);
      gpu = choose_gpu(given.space);
    } catch (const bad_input& error) {
      throw spla::io_exception(error.what());  // which keeps its type on the other ranks
    }
  });
  if (group->any(gpu.empty())) gpu.clear();
  files.is_complex = group->any(files.is_complex);
  const std::unique_ptr<spread_problem> system = [&] {
    if constexpr (has_cuda) {
      if (!gpu.empty()) return spread_on_device(files);
    }
    return spread_on_host(files);
  }();
  const description A = system->describe();
  out.matrix(given.matrix, A, A.is_square());
  out.setting(given.right_side, gpu, given.settings.tolerance, given.settings.has_own_tolerance);
  out.ranks(group->size());
  const chosen_outcome chosen = system->solve(given.settings);
  const verdict found =
      judge(chosen, system->relative_residual(), !A.is_square(), given.settings, out);
  if (mpi_launch::rank() != 0) given.convergence_picture.clear();
  return conclude(found, given, out, [&] { system->write_solution(given.solution); });
}

}  // namespace spla_solve
