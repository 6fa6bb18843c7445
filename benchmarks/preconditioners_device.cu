// Times each one-level preconditioner on 7-point Poisson: its set-up, refresh and application, and
// CG with it. Every solution is checked on the host.
#include <spla/gallery/poisson.h>
#include <spla/precond/ainv.h>
#include <spla/precond/block_jacobi.h>
#include <spla/precond/diagonal.h>
#include <spla/precond/ic0.h>
#include <spla/precond/ilu0.h>
#include <spla/precond/relaxed.h>
#include <spla/relaxation/chebyshev.h>
#include <spla/relaxation/gauss_seidel.h>

#include <cstdio>
#include <exception>
#include <iostream>
#include <utility>

#include "device_timer.h"
#include "linear_system.h"

namespace {

template <class Make>
void measure(bench::linear_system& system, const char* name, const Make& make) {
  // Each is done once untimed, which loads its kernels and fills the pool.
  const auto milliseconds = [](const auto& call) {
    call();
    return bench::waiting_microseconds(call) / 1000;
  };
  const double set_up = milliseconds(make);
  auto M = make();
  const double refresh = milliseconds([&] { M.update_values(system.A); });
  std::size_t steps = 0;
  const double solve = system.milliseconds([&] { steps = system.cg(spla::default_context(), M); });
  const double apply = bench::device_microseconds(20, [&] { M(system.b, system.x); }) / 1000;
  std::printf("%-16s %8.1f %8.1f %8.3f %8zu %8.1f\n", name, set_up, refresh, apply, steps, solve);
}

}  // namespace

int main() try {
  namespace precond = spla::precond;
  namespace relaxation = spla::relaxation;
  bench::linear_system::host_matrix poisson;
  spla::gallery::poisson7pt(poisson, 100, 100, 100);
  bench::linear_system system{std::move(poisson)};
  const auto& A = system.A;
  std::printf("%s\n%-16s %8s %8s %8s %8s %8s  (ms)\n", bench::device_and_runtime().c_str(), "",
              "set-up", "refresh", "apply", "steps", "CG");
  measure(system, "diagonal", [&] { return precond::diagonal(A); });
  measure(system, "block_jacobi", [&] { return precond::block_jacobi(A, 4); });
  measure(system, "ilu0", [&] { return precond::ilu0(A); });
  measure(system, "ic0", [&] { return precond::ic0(A); });
  measure(system, "bridson_ainv", [&] { return precond::bridson_ainv(A); });
  measure(system, "gauss_seidel", [&] { return precond::relaxed(A, relaxation::gauss_seidel(A)); });
  measure(system, "chebyshev", [&] { return precond::relaxed(A, relaxation::chebyshev(A)); });
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
