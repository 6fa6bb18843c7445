// A pass is one traversal of a method's vectors, fused with the scalar work before and after it.
// The scalars stay in the vectors' memory space, so the host can queue many steps without waiting.
// Once a pass has halted the cycle, later ones do nothing. A pass derives from `pass_over<Scalars>`
// and has:
//   is_skipped()                     optional; if so, the pass does nothing
//   before(scalars, dots)            optional; each thread runs it on a copy; returns a `halt`
//   operator()(scalars, i)           does element i, and returns its sums, or `no_sums`
//   after(scalars, totals, progress) optional; one thread runs it
#pragma once

#include <spla/backend/common/fold_sums.h>
#include <spla/blas/reductions.h>

#include <cmath>
#include <cstddef>
#include <cstdint>

namespace spla::detail {

// Why a cycle has ended. `reached` means that the residual which the method updates by recurrence
// has met the target; the true residual has yet to be checked.
enum class halt : std::uint8_t { none, reached, breakdown, not_finite };

// The reason to halt if this is zero or not finite, and otherwise `none`.
template <class T>
SPLA_HOST_DEVICE halt fault_of_divisor(T divisor) {
  if (!detail::is_finite(divisor)) return halt::not_finite;
  return divisor == T() ? halt::breakdown : halt::none;
}

// The part of the state that the host reads. Each cycle divides its initial residual by a power of
// two to bring its norm near 1; `target` and `norms` are in that scale.
struct solve_progress {
  static constexpr std::size_t most_unread = 32;

  double target;
  std::uint64_t steps;  // of this cycle
  halt halted;
  double norms[most_unread];
  // Squared norms of r, row-scaled r, b, row-scaled b, and the reciprocal row sizes.
  sums<sum_of_squares, 6> measured;

  // Ends a step by recording its residual norm.
  SPLA_HOST_DEVICE void record(double norm) {
    if (!detail::is_finite(norm)) {
      halted = halt::not_finite;
      return;
    }
    norms[steps++ % most_unread] = norm;
    if (norm <= target) halted = halt::reached;
  }

  SPLA_HOST_DEVICE void halt_for(halt cause) {
    if (halted == halt::none) halted = cause;
  }
};

// The state of a solve, in the vectors' memory space. `scalars` is zero when a cycle starts.
template <class T>
struct alignas(16) solve_state {
  static constexpr std::size_t scalar_words = 32;

  solve_progress progress;
  product_dots<T> dots;  // of the last product that was asked for them
  alignas(16) double scalars[scalar_words];
};

struct no_scalars {};

template <class Scalars>
struct pass_over {
  using scalars = Scalars;
  static constexpr bool goes_backwards = false;
  static constexpr bool runs_when_halted = false;
};

template <class Pass, class T>
struct pass_work {
  using scalars = typename Pass::scalars;
  static_assert(sizeof(scalars) <= sizeof(solve_state<T>::scalars));

  static constexpr bool has_before = requires { &Pass::before; };
  static constexpr bool has_after = requires { &Pass::after; };
  static constexpr bool has_end = has_before || has_after;
  static constexpr bool goes_backwards = Pass::goes_backwards;

  struct kept {
    scalars values;
    halt fault;
    bool is_idle;
    bool is_void = false;
  };

  Pass pass;
  solve_state<T>* state;

  [[nodiscard]] SPLA_HOST_DEVICE scalars& stored() const {
    return *reinterpret_cast<scalars*>(state->scalars);
  }

  [[nodiscard]] SPLA_HOST_DEVICE kept begin() const {
    kept mine{stored(), halt::none,
              !Pass::runs_when_halted && state->progress.halted != halt::none};
    if constexpr (requires { pass.is_skipped(); }) mine.is_idle = mine.is_idle || pass.is_skipped();
    mine.is_void = mine.is_idle;
    if constexpr (has_before) {
      mine.fault = pass.before(mine.values, state->dots);
      if (mine.is_idle) mine.fault = halt::none;
      mine.is_idle = mine.is_idle || mine.fault != halt::none;
    }
    return mine;
  }

  SPLA_HOST_DEVICE auto operator()(const kept& mine, std::size_t i) const {
    return pass(mine.values, i);
  }

  template <class Sums>
  SPLA_HOST_DEVICE void end(kept& mine, [[maybe_unused]] const Sums& totals) const {
    if (mine.fault != halt::none) {
      state->progress.halted = mine.fault;
    } else if (mine.is_idle) {
      return;
    } else if constexpr (has_after) {
      pass.after(mine.values, totals, state->progress);
    }
    if constexpr (!std::is_empty_v<scalars>) stored() = mine.values;
  }
};

// An elementwise preconditioner: the identity if there is no diagonal.
template <class T>
struct scaling {
  const T* diagonal;

  SPLA_HOST_DEVICE T operator()(std::size_t i, T value) const {
    return diagonal != nullptr ? diagonal[i] * value : value;
  }
};

// Stores M v while a pass computes v, if M is diagonal.
template <class T>
struct scaled_copy {
  const T* diagonal;
  T* to;

  SPLA_HOST_DEVICE void operator()(std::size_t i, T value) const {
    if (diagonal != nullptr) to[i] = diagonal[i] * value;
  }
};

// x += owed * p, the update of x that the last step put off.
template <class T, class Scalars>
struct settle_owed_step : pass_over<Scalars> {
  static constexpr bool runs_when_halted = true;

  T* x;
  const T* p;

  SPLA_HOST_DEVICE no_sums operator()(const Scalars& s, std::size_t i) const {
    if (s.owed != decltype(s.owed)()) x[i] += detail::widen<T>(s.owed) * p[i];
    return {};
  }
};

}  // namespace spla::detail
