// Times whole solves on cubes and on a mesh: CG, BiCGStab and GMRES against the same methods
// written with cuSPARSE and cuBLAS, and CG with multigrid. Every solution is checked on the host.
#include <spla/array2d.h>
#include <spla/csr_matrix.h>
#include <spla/gallery/elasticity.h>
#include <spla/gallery/poisson.h>
#include <spla/krylov/bicgstab.h>
#include <spla/krylov/gmres.h>
#include <spla/precond/aggregation/smoothed_aggregation.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <exception>
#include <memory>
#include <string>
#include <utility>

#include "device_timer.h"
#include "linear_system.h"
#include "model_problems.h"
#include "vendor_krylov.h"

namespace {

using bench::linear_system;
using spla::device_memory;
using host_matrix = linear_system::host_matrix;
using matrix = linear_system::matrix;
using vector = linear_system::vector;

template <class T>
using multigrid = spla::precond::aggregation::smoothed_aggregation<int, T, device_memory>;

// Each cell's coefficient is random, from 0.1 to 10, and a face has the harmonic mean of its two.
host_matrix diffusion(std::size_t side, bool varies) {
  host_matrix A;
  spla::gallery::poisson7pt(A, side, side, side);
  if (!varies) return A;
  spla::array1d<double, spla::host_memory> cells = spla::random_array<double>(A.num_rows);
  for (double& cell : cells) cell = std::pow(10.0, 2 * cell - 1);
#pragma omp parallel for
  for (std::size_t row = 0; row < A.num_rows; ++row) {
    const int walls = 7 - (A.row_offsets[row + 1] - A.row_offsets[row]);
    double sum = walls * cells[row];
    int diagonal = 0;
    for (int k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k) {
      const auto column = static_cast<std::size_t>(A.column_indices[k]);
      if (column == row) {
        diagonal = k;
      } else {
        A.values[k] = -2 / (1 / cells[row] + 1 / cells[column]);
        sum -= A.values[k];
      }
    }
    A.values[diagonal] = sum;
  }
  return A;
}

struct timed_solve {
  std::size_t steps = 0;
  double milliseconds;

  // `solve` returns its steps.
  template <class Solve>
  timed_solve(linear_system& system, Solve solve)
      : milliseconds(system.milliseconds([&] { steps = solve(); })) {}
};

void report(const std::string& label, const timed_solve& ours, const timed_solve& theirs) {
  std::printf("%-36s spla %.3f ms (%zu steps), vendor %.3f ms (%zu steps), %.2fx\n", label.c_str(),
              ours.milliseconds, ours.steps, theirs.milliseconds, theirs.steps,
              theirs.milliseconds / ours.milliseconds);
}

void time_cg(linear_system& system, const std::string& label) {
  report(label + ", CG", {system, [&] { return system.cg(spla::default_context()); }},
         {system, bench::vendor_cg(system)});
}

void time_unsymmetric(int side) {
  constexpr int restart = 30;
  linear_system system{bench::convection(side, 3)};
  const std::string label = std::to_string(side) + "^3 convection, ";
  spla::monitor<double> monitor(system.b, linear_system::most_steps, linear_system::tolerance);
  const timed_solve bicgstab(system, [&] {
    return spla::krylov::bicgstab(system.A, system.x, system.b, monitor).iterations;
  });
  report(label + "BiCGStab", bicgstab, {system, bench::vendor_bicgstab(system)});
  const timed_solve gmres(system, [&] {
    return spla::krylov::gmres(system.A, system.x, system.b, restart, monitor).iterations;
  });
  report(label + "GMRES", gmres, {system, bench::vendor_gmres(system, restart, 2)});
  report(label + "GMRES, rival's one round", gmres,
         {system, bench::vendor_gmres(system, restart, 1)});
}

struct peak_meter final : spla::device_allocator {
  std::size_t held = 0;
  std::size_t peak = 0;

  void* allocate(std::size_t bytes, spla::stream_handle stream) override {
    void* block = nullptr;
    spla::detail::check(cudaMallocAsync(&block, bytes, stream), "allocating");
    peak = std::max(peak, held += bytes);
    return block;
  }
  void deallocate(void* block, std::size_t bytes, spla::stream_handle stream) noexcept override {
    cudaFreeAsync(block, stream);
    held -= bytes;
  }
};

template <class T, class... NearNull>
void time_multigrid(linear_system& system, const char* label, const NearNull&... near_null) {
  const matrix& A = system.A;
  std::size_t steps = 0;
  const auto set_up_and_solve = [&](const spla::context& ctx) {
    steps = system.cg(ctx, multigrid<T>(ctx, A, near_null...));
  };
  const spla::context ctx;
  spla::copy(spla::constant_array<double>(A.num_rows, 0), system.x);
  const double cold = bench::waiting_microseconds([&] { set_up_and_solve(ctx); }) / 1000;
  const double whole = system.milliseconds([&] { set_up_and_solve(ctx); });
  multigrid<T> M(ctx, A, near_null...);
  const double refresh = bench::waiting_microseconds([&] { M.update_values(ctx, A); }) / 1000;
  const double solve = system.milliseconds([&] { system.cg(ctx, M); });

  const auto meter = std::make_shared<peak_meter>();
  spla::copy(spla::constant_array<double>(A.num_rows, 0), system.x);
  set_up_and_solve(spla::context(nullptr, meter));
  const auto bytes = static_cast<double>(12 * A.num_entries + 4 * (A.num_rows + 1));
  std::printf(
      "%-16s multigrid in %s: %zu steps, %.1f ms (%.1f with an empty pool), solve alone %.1f, "
      "refresh %.1f, %zu levels, peak with A %.2fx A\n",
      label, sizeof(T) == 4 ? "float" : "double", steps, whole, cold, solve, refresh,
      M.levels().size(), 1 + static_cast<double>(meter->peak) / bytes);
}

void run() {
  std::printf("%s\n", bench::device_and_runtime().c_str());
  for (const std::size_t side : {22, 100, 200}) {
    for (const bool varies : {true, false}) {
      linear_system system{diffusion(side, varies)};
      const std::string label = std::to_string(side) + (varies ? "^3 varying" : "^3 constant");
      time_cg(system, label);
      time_multigrid<double>(system, label.c_str());
      time_multigrid<float>(system, label.c_str());
    }
  }
  for (const int side : {40, 100, 160}) time_unsymmetric(side);
  const bench::mesh nodes(3, 1, 32'600'000);  // 2 million of them
  for (const char* order : bench::mesh::orders) {
    linear_system system{bench::diffusion_on_mesh(nodes, order)};
    time_cg(system, std::string("mesh, ") + order);
  }
  for (const std::size_t side : {20, 40, 60}) {
    host_matrix stiffness;
    spla::array2d<double, device_memory> modes;
    spla::gallery::elasticity3d(stiffness, side, side, side);
    spla::gallery::rigid_body_modes(modes, side, side, side);
    linear_system system{std::move(stiffness)};
    time_multigrid<double>(system, (std::to_string(side) + "^3 elasticity").c_str(), modes);
  }
}

}  // namespace

int main() {
  try {
    run();
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 1;
  }
}
