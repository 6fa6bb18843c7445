// Tries the candidates on a problem, and writes what the user asked for.
#pragma once

#include <spla/blas.h>
#include <spla/io/matrix_market.h>
#include <spla/io/spy.h>
#include <spla/multiply.h>

#include <array>
#include <cmath>
#include <filesystem>
#include <optional>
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

struct verdict {
  std::vector<outcome> attempts;
  double residual = 1;
  bool converged = false;
  bool is_fit = false;
  std::optional<spla::solve_report> report = std::nullopt;
};

template <class T>
struct answer : verdict {
  std::vector<T> x;  // of the attempt that converged, or else the best; at worst zero
};

template <class T>
answer<T> try_in_turn(const problem<T>& system, const std::vector<candidate>& candidates,
                      bool is_on_device, const solve_settings& settings, report& out) {
  answer<T> best{{}, std::vector<T>(system.A.num_cols)};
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
  best.converged = best.attempts.back().converged();
  best.is_fit = is_least_squares(best.attempts.back().methods.iteration);
  return best;
}

inline outcome outcome_of(const spla::solve_attempt& made) {
  constexpr auto pairs = std::to_array<method_pair>({{solver::cholesky, preconditioner::none},
                                                     {solver::ldlt, preconditioner::none},
                                                     {solver::lu, preconditioner::none},
                                                     {solver::cg, preconditioner::amg},
                                                     {solver::bicgstab, preconditioner::ilu0},
                                                     {solver::bicgstab, preconditioner::ilut},
                                                     {solver::bicgstab, preconditioner::classical},
                                                     {solver::bicgstab, preconditioner::saddle},
                                                     {solver::qr, preconditioner::none},
                                                     {solver::cgls, preconditioner::factor},
                                                     {solver::cgls, preconditioner::norms}});
  static_assert(pairs.size() == static_cast<std::size_t>(spla::solve_method::cgls) + 1);
  outcome done{pairs.at(static_cast<std::size_t>(made.method)),
               std::nullopt,
               {made.steps, 0, made.reason},
               made.residuals,
               made.setup_seconds,
               made.solve_seconds};
  if (made.residuals.empty()) done.setup_error = made.failure;
  return done;
}

// Reports what `spla::solve` did.
inline verdict judge(const chosen_outcome& chosen, double residual, bool is_fit,
                     const solve_settings& settings, report& out) {
  verdict best{.attempts = {}, .residual = residual, .is_fit = is_fit};
  for (const spla::solve_attempt& made : chosen.report.attempts) {
    const outcome& done = best.attempts.emplace_back(outcome_of(made));
    out.trying({done.methods, made.why});
    out.tried(done);
  }
  best.converged = chosen.error.empty();
  if (!best.converged) {
    out.note(chosen.error);
    return best;
  }
  best.report = chosen.report;
  if (settings.has_own_tolerance && !best.is_fit && best.residual > settings.tolerance) {
    best.converged = false;
    out.note("The residual is only rounding error, but that is more than --tolerance.");
  }
  return best;
}

// With no method named, `spla::solve` does the work.
template <class T>
answer<T> let_spla_choose(const problem<T>& system, [[maybe_unused]] bool is_on_device,
                          const solve_settings& settings, report& out) {
  answer<T> best{{}, std::vector<T>(system.A.num_cols)};
  const chosen_outcome chosen = [&] {
    if constexpr (has_cuda) {
      if (is_on_device) return solve_on_device(system, settings, best.x);
    }
    return solve_on_host(system, settings, best.x);
  }();
  const bool is_fit = system.A.num_rows != system.A.num_cols;
  static_cast<verdict&>(best) =
      judge(chosen, relative_residual(system, best.x), is_fit, settings, out);
  return best;
}

template <class T>
answer<T> find_answer(const problem<T>& system, const options& given,
                      const std::vector<candidate>& candidates, bool is_on_device, report& out) {
  solve_settings settings = given.settings;
  if (report::can_show_progress()) {
    settings.progress = [&](std::size_t steps, double residual) { out.progress(steps, residual); };
  }
  if (given.iteration || given.helper)
    return try_in_turn(system, candidates, is_on_device, settings, out);
  answer<T> best = let_spla_choose(system, is_on_device, settings, out);
  if (!best.report && given.keeps_unconverged) {
    // `spla::solve` gives no x that it cannot vouch for.
    const answer<T> fit =
        try_in_turn(system, {{{solver::lsqr, preconditioner::none}, "it finds the closest fit"}},
                    is_on_device, settings, out);
    best.attempts.push_back(fit.attempts.back());
    best.x = fit.x;
    best.residual = fit.residual;
  }
  return best;
}

inline std::string title_of(const options& given) {
  return std::filesystem::path(given.matrix).filename().string();
}

template <class Write>
exit_status conclude(const verdict& best, const options& given, report& out,
                     const Write& write_solution) {
  out.verdict(best.converged, best.is_fit, best.residual);
  if (best.report) out.accuracy(*best.report);
  if (!best.converged && !best.is_fit && (given.iteration || given.helper)) {
    out.note(
        "Try a higher --limit, --restart or --tolerance, or --solver lsqr if A may be singular.");
  }
  if (!given.solution.empty() && (best.converged || given.keeps_unconverged)) {
    write_solution();
    out.wrote("solution", given.solution);
  } else if (!given.solution.empty()) {
    out.note("The solution was not written; --keep-unconverged writes the best x.");
  }
  if (!given.convergence_picture.empty()) {
    chart(best.attempts, given.settings.tolerance, title_of(given)).save(given.convergence_picture);
    out.wrote("chart", given.convergence_picture);
  }
  return best.converged ? exit_status::success : exit_status::unconverged;
}

template <class T>
exit_status solve(const problem<T>& system, const options& given, const std::string& gpu,
                  report& out) {
  const description A = describe(system.A);
  out.matrix(given.matrix, A);
  const auto candidates = candidates_for(A, given.iteration, given.helper);
  if (!given.pattern_picture.empty()) {
    spla::io::spy(system.A, given.pattern_picture, {title_of(given)});
    out.wrote("pattern", given.pattern_picture);
  }
  out.setting(given.right_side, gpu, given.settings.tolerance,
              given.iteration || given.helper || given.settings.has_own_tolerance);
  if (given.iteration && needs_hermitian(*given.iteration) && !A.is_hermitian) {
    out.note("A differs from its adjoint, so this solver is likely to fail.");
  }

  const answer<T> best = find_answer(system, given, candidates, !gpu.empty(), out);
  return conclude(best, given, out,
                  [&] { spla::io::write_matrix_market_file(best.x, given.solution); });
}

}  // namespace spla_solve
