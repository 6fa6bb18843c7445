// How an iterative solve ended.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ostream>
#include <string_view>

namespace spla {

/// Why a solver returned.
enum class stop_reason : std::uint8_t {
  /// The true residual b - A x is within the tolerance.
  converged,
  /// The monitor's iteration limit was reached.
  iteration_limit,
  /// The method cannot take another step; for CG, A or M is not definite.
  breakdown,
  /// More steps do not lower the true residual, as when the tolerance is finer than the precision.
  stagnation,
  /// An infinity or a NaN was in the input or arose.
  not_finite,
  /// The monitor's callback asked for it.
  stopped
};

/// The enumerator's name, such as "converged".
constexpr std::string_view name_of(stop_reason reason) {
  switch (reason) {
    case stop_reason::converged:
      return "converged";
    case stop_reason::iteration_limit:
      return "iteration_limit";
    case stop_reason::breakdown:
      return "breakdown";
    case stop_reason::stagnation:
      return "stagnation";
    case stop_reason::not_finite:
      return "not_finite";
    case stop_reason::stopped:
      break;
  }
  return "stopped";
}

/// Writes `name_of(reason)`.
inline std::ostream& operator<<(std::ostream& stream, stop_reason reason) {
  return stream << name_of(reason);
}

/// What every iterative solver returns.
struct solve_result {
  /// The number of steps taken.
  std::size_t iterations = 0;

  /// The 2-norm of the true residual of the x that was returned.
  double residual_norm = 0;

  stop_reason reason = stop_reason::iteration_limit;

  [[nodiscard]] bool converged() const { return reason == stop_reason::converged; }
};

/// Writes such a line as "converged after 54 steps, residual 8.1e-07", with no line end.
inline std::ostream& operator<<(std::ostream& stream, const solve_result& result) {
  return stream << result.reason << " after " << result.iterations
                << (result.iterations == 1 ? " step" : " steps") << ", residual "
                << result.residual_norm;
}

}  // namespace spla
