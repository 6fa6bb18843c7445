// Times each one-level preconditioner: its set-up, refresh and application, and a solve with it.
// That is CG on 7-point Poisson, or BiCGStab on convection. Every solution is checked on the host.
#include <spla/gallery/poisson.h>
#include <spla/krylov/bicgstab.h>
#include <spla/precond/ainv.h>
#include <spla/precond/block_jacobi.h>
#include <spla/precond/diagonal.h>
#include <spla/precond/ic0.h>
#include <spla/precond/ilu0.h>
#include <spla/precond/ilut.h>
#include <spla/precond/relaxed.h>
#include <spla/relaxation/chebyshev.h>
#include <spla/relaxation/gauss_seidel.h>

#include <cstdio>
#include <exception>
#include <iostream>
#include <utility>

#include "device_timer.h"
#include "linear_system.h"
#include "model_problems.h"

namespace {

namespace precond = spla::precond;
namespace relaxation = spla::relaxation;

template <class Make, class Solve>
void measure(bench::linear_system& system, const char* name, const Make& make, const Solve& solve) {
  // Each is done once untimed, which loads its kernels and fills the pool.
  const auto milliseconds = [](const auto& call) {
    call();
    return bench::waiting_microseconds(call) / 1000;
  };
  const double set_up = milliseconds(make);
  auto M = make();
  const double refresh = milliseconds([&] { M.update_values(system.A); });
  std::size_t steps = 0;
  const double whole = system.milliseconds([&] { steps = solve(M); });
  const double apply = bench::device_microseconds(20, [&] { M(system.b, system.x); }) / 1000;
  std::printf("%-16s %8.1f %8.1f %8.3f %8zu %8.1f\n", name, set_up, refresh, apply, steps, whole);
}

void time_on_poisson() {
  bench::linear_system::host_matrix poisson;
  spla::gallery::poisson7pt(poisson, 100, 100, 100);
  bench::linear_system system{std::move(poisson)};
  const auto& A = system.A;
  const auto with_cg = [&](const char* name, const auto& make) {
    measure(system, name, make,
            [&](const auto& M) { return system.cg(spla::default_context(), M); });
  };
  std::printf("CG on Poisson 100^3\n");
  with_cg("diagonal", [&] { return precond::diagonal(A); });
  with_cg("block_jacobi", [&] { return precond::block_jacobi(A, 4); });
  with_cg("ilu0", [&] { return precond::ilu0(A); });
  with_cg("ic0", [&] { return precond::ic0(A); });
  with_cg("bridson_ainv", [&] { return precond::bridson_ainv(A); });
  with_cg("gauss_seidel", [&] { return precond::relaxed(A, relaxation::gauss_seidel(A)); });
  with_cg("chebyshev", [&] { return precond::relaxed(A, relaxation::chebyshev(A)); });
}

void time_on_convection() {
  bench::linear_system system{bench::convection(40, 3)};
  spla::monitor<double> monitor(system.b, bench::linear_system::most_steps,
                                bench::linear_system::tolerance);
  const auto bicgstab = [&](const auto& M) {
    return spla::krylov::bicgstab(system.A, system.x, system.b, monitor, M).iterations;
  };
  std::printf("BiCGStab on convection 40^3\n");
  measure(system, "ilu0", [&] { return precond::ilu0(system.A); }, bicgstab);
  measure(system, "ilut", [&] { return precond::ilut(system.A); }, bicgstab);
}

}  // namespace

int main() try {
  std::printf("%s\n%-16s %8s %8s %8s %8s %8s  (ms)\n", bench::device_and_runtime().c_str(), "",
              "set-up", "refresh", "apply", "steps", "solve");
  time_on_poisson();
  time_on_convection();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
