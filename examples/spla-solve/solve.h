// Tries the candidates on a problem, and writes what the user asked for.
#pragma once

#include <spla/blas.h>
#include <spla/io/matrix_market.h>
#include <spla/io/spy.h>
#include <spla/multiply.h>

#include <cmath>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "chart.h"
#include "choice.h"
#include "options.h"
#include "report.h"

namespace spla_solve {

#if defined(SPLA_SOLVE_WITH_CUDA)
inline constexpr bool has_cuda = true;
#else
inline constexpr bool has_cuda = false;
#endif

// The name of the GPU to use; empty for the host. Throws `bad_input`.
inline std::string choose_gpu(const std::string& space) {
  std::string name;
  if constexpr (has_cuda) {
    if (space != "host") name = gpu_name();
  }
  if (space == "device" && name.empty()) {
    throw bad_input(has_cuda ? "--on device: there is no usable GPU"
                             : "--on device: this program was built without CUDA");
  }
  return name;
}

template <class T>
outcome attempt([[maybe_unused]] bool is_on_device, const problem<T>& system, method_pair methods,
                const solve_settings& settings, std::vector<T>& x) {
  if constexpr (has_cuda) {
    if (is_on_device) return attempt_on_device(system, methods, settings, x);
  }
  return attempt_on_host(system, methods, settings, x);
}

// |b - A x| / |b|
template <class T>
double relative_residual(const problem<T>& system, const std::vector<T>& x) {
  std::vector<T> residual = system.b;
  spla::multiply(-1.0, system.A, x, 1.0, residual);
  const double norm = spla::blas::nrm2(residual);
  return norm == 0 ? 0 : norm / spla::blas::nrm2(system.b);
}

template <class T>
struct answer {
  std::vector<outcome> attempts;
  std::vector<T> x;  // of the attempt that converged, or else the best; at worst zero
  double residual;
};

template <class T>
answer<T> try_in_turn(const problem<T>& system, const std::vector<candidate>& candidates,
                      bool is_on_device, solve_settings settings, report& out) {
  if (report::can_show_progress()) {
    settings.progress = [&](std::size_t steps, double residual) { out.progress(steps, residual); };
  }
  answer<T> best{{}, std::vector<T>(system.A.num_cols), 1};
  for (const candidate& next : candidates) {
    out.trying(next);
    std::vector<T> x;
    const outcome& done =
        best.attempts.emplace_back(attempt(is_on_device, system, next.methods, settings, x));
    out.tried(done);
    if (done.setup_error) continue;
    if (const double own = relative_residual(system, x); done.converged() || own < best.residual) {
      best.x = std::move(x);
      best.residual = own;
    }
    if (done.converged()) break;
  }
  return best;
}

template <class T>
exit_status solve(const problem<T>& system, const options& given, const std::string& gpu,
                  report& out) {
  const std::string title = std::filesystem::path(given.matrix).filename().string();
  const description A = describe(system.A);
  out.matrix(given.matrix, A);
  const auto candidates = candidates_for(A, given.iteration, given.helper);
  if (!given.pattern_picture.empty()) {
    spla::io::spy(system.A, given.pattern_picture, {title});
    out.wrote("pattern", given.pattern_picture);
  }
  out.setting(given.right_side, gpu, given.settings.tolerance);
  if (given.iteration && needs_hermitian(*given.iteration) && !A.is_hermitian) {
    out.note("A differs from its adjoint, so this solver is likely to fail.");
  }

  const answer<T> best = try_in_turn(system, candidates, !gpu.empty(), given.settings, out);
  const outcome& last = best.attempts.back();
  out.verdict(last, best.residual);
  if (!last.converged() && !is_least_squares(last.methods.iteration)) {
    out.note(
        "Try a higher --limit, --restart or --tolerance, or --solver lsqr if A may be singular.");
  }
  if (!given.solution.empty() && (last.converged() || given.keeps_unconverged)) {
    spla::io::write_matrix_market_file(best.x, given.solution);
    out.wrote("solution", given.solution);
  } else if (!given.solution.empty()) {
    out.note("The solution was not written; --keep-unconverged writes the best x.");
  }
  if (!given.convergence_picture.empty()) {
    chart(best.attempts, given.settings.tolerance, title).save(given.convergence_picture);
    out.wrote("chart", given.convergence_picture);
  }
  return last.converged() ? exit_status::success : exit_status::unconverged;
}

}  // namespace spla_solve
