// Stabilised biconjugate gradients, for any square matrix.
//   spla::solve_result result = spla::krylov::bicgstab(A, x, b, monitor, M);
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/krylov/detail/kept_solver.h>

#include <cmath>
#include <cstddef>

namespace spla {
namespace detail {

template <class T>
struct bicgstab_scalars {
  wide_t<T> rho;
  wide_t<T> alpha;
  wide_t<T> omega;
  wide_t<T> beta;
  wide_t<T> owed;  // x += owed * M p is still to be done
};

template <class T>
struct bicgstab_start : pass_over<bicgstab_scalars<T>> {
  using totals = sums<double, 1>;

  const T* r;
  T* shadow;
  T* p;
  T* v;

  SPLA_HOST_DEVICE totals operator()(const bicgstab_scalars<T>& /*s*/, std::size_t i) const {
    const T left = r[i];
    shadow[i] = left;
    p[i] = v[i] = T();
    return {{squared(left)}};
  }
  SPLA_HOST_DEVICE void after(bicgstab_scalars<T>& s, totals sum,
                              solve_progress& /*unused*/) const {
    s.rho = sum.at[0];
  }
};

template <class T>
struct bicgstab_direction : pass_over<bicgstab_scalars<T>> {
  const T* r;
  const T* v;
  T* p;
  scaled_copy<T> preconditioned;

  SPLA_HOST_DEVICE no_sums operator()(const bicgstab_scalars<T>& s, std::size_t i) const {
    const T direction = r[i] + cast<T>(s.beta) * (p[i] - cast<T>(s.omega) * v[i]);
    preconditioned(i, direction);
    p[i] = direction;
    return {};
  }
};

// The first half of a step, which ends the cycle if its residual already meets the target.
template <class T>
struct bicgstab_half_step : pass_over<bicgstab_scalars<T>> {
  static constexpr bool goes_backwards = true;
  using totals = sums<double, 1>;

  T* r;
  const T* v;
  scaled_copy<T> preconditioned;
  double unit;

  SPLA_HOST_DEVICE halt before(bicgstab_scalars<T>& s, const product_dots<T>& dots) const {
    s.alpha = s.rho / dots.with_w;
    return fault_of_divisor(dots.with_w);
  }
  SPLA_HOST_DEVICE totals operator()(const bicgstab_scalars<T>& s, std::size_t i) const {
    const T left = r[i] - cast<T>(s.alpha) * v[i];
    preconditioned(i, left);
    r[i] = left;
    return {{squared(left)}};
  }
  SPLA_HOST_DEVICE void after(bicgstab_scalars<T>& s, totals sum, solve_progress& progress) const {
    const double norm = ::sqrt(sum.at[0]);
    if (is_finite(norm)) s.owed = unit * s.alpha;
    if (!is_finite(norm) || norm <= progress.target) progress.record(norm);
  }
};

template <class T>
struct bicgstab_full_step : pass_over<bicgstab_scalars<T>> {
  static constexpr bool goes_backwards = true;
  using totals = sums<wide_t<T>, 2>;

  T* x;
  T* r;
  const T* shadow;
  const T* mp;
  const T* ms;  // may be r itself
  const T* t;
  double unit;

  SPLA_HOST_DEVICE halt before(bicgstab_scalars<T>& s, const product_dots<T>& dots) const {
    s.omega = dots.with_itself != 0 ? spla::conj(dots.with_w) / dots.with_itself : wide_t<T>();
    return is_finite(s.omega) && is_finite(dots.with_itself) ? halt::none : halt::not_finite;
  }
  SPLA_HOST_DEVICE totals operator()(const bicgstab_scalars<T>& s, std::size_t i) const {
    const T moved = x[i] + (cast<T>(s.owed) * mp[i] + cast<T>(unit * s.omega) * ms[i]);
    const T left = r[i] - cast<T>(s.omega) * t[i];
    const wide_t<T> with_shadow = inner(shadow[i], left);
    x[i] = moved;
    r[i] = left;
    return {{squared(left), with_shadow}};
  }
  SPLA_HOST_DEVICE void after(bicgstab_scalars<T>& s, totals sum, solve_progress& progress) const {
    progress.record(::sqrt(spla::real(sum.at[0])));
    progress.halt_for(fault_of_divisor(sum.at[1]));
    progress.halt_for(fault_of_divisor(s.omega));
    s.beta = sum.at[1] / s.rho * (s.alpha / s.omega);
    s.rho = sum.at[1];
    s.owed = 0;
  }
};

template <class T, class Space>
class bicgstab_method : public method_base<T, Space> {
  using base = method_base<T, Space>;

 public:
  using base::frame;
  using base::r;

  // Restarting picks a new shadow residual, which usually cures a breakdown.
  static constexpr bool restarts_after_breakdown = true;
  static constexpr bool may_lose_x = true;

  explicit bicgstab_method(solve_frame<T, Space>& given)
      : base(given),
        shadow_(frame.vector()),
        p_(frame.vector()),
        v_(frame.vector()),
        t_(frame.vector()),
        mp_(frame.M.is_identity() ? p_ : frame.vector()),
        ms_(frame.M.is_identity() ? r : frame.vector()) {}

  void start() const { frame.run(bicgstab_start<T>{{}, r, shadow_, p_, v_}); }

  void step(std::size_t /*k*/) const {
    const T* const diagonal = frame.M.diagonal();
    // p = r + beta (p - omega v)
    frame.run(bicgstab_direction<T>{{}, r, v_, p_, {diagonal, mp_}});
    // v = A M p
    frame.precondition_unless_fused(p_, mp_);
    frame.multiply_with_dots(mp_, v_, shadow_);
    // alpha = rho / <shadow, v>; s = r - alpha v, stored in r; t = A M s
    frame.run_and_multiply(bicgstab_half_step<T>{{}, r, v_, {diagonal, ms_}, frame.unit}, r, ms_,
                           t_);
    // omega = <t, s> / <t, t>; x += alpha M p + omega M s; r = s - omega t;
    // rho = <shadow, r>; beta = (rho / previous rho) (alpha / omega)
    frame.run(bicgstab_full_step<T>{{}, frame.x, r, shadow_, mp_, ms_, t_, frame.unit});
  }

  void finish(const solve_progress& /*progress*/) const {
    frame.run(settle_owed_step<T, bicgstab_scalars<T>>{{}, frame.x, mp_});
  }

 private:
  T* shadow_;
  T* p_;
  T* v_;
  T* t_;
  T* mp_;
  T* ms_;
};

}  // namespace detail

namespace krylov {

/// Solves A x = b for any square A and M, with M applied on the right. A step takes two products
/// with each. Otherwise as `cg`.
template <system_operator Operator, system_vector X, system_vector B, monitor_operand Monitor,
          system_preconditioner Preconditioner = detail::no_preconditioner>
solve_result bicgstab(const context& ctx, Operator&& A, X&& x, const B& b, Monitor&& monitor,
                      Preconditioner&& M = {}) {
  return detail::solve_once<detail::bicgstab_method>(ctx, "krylov::bicgstab", A, x, b, monitor, M);
}

template <system_operator Operator, system_vector X, system_vector B, monitor_operand Monitor,
          system_preconditioner Preconditioner = detail::no_preconditioner>
solve_result bicgstab(Operator&& A, X&& x, const B& b, Monitor&& monitor, Preconditioner&& M = {}) {
  return krylov::bicgstab(default_context(), A, x, b, monitor, M);
}

SPLA_WITHOUT_MONITOR(bicgstab);

/// `bicgstab` for many right-hand sides; otherwise as `cg_solver`.
template <class T, class Space>
class bicgstab_solver : public detail::kept_solver<detail::bicgstab_method, T, Space> {
 public:
  bicgstab_solver() = default;

  /// Waits, and throws as `bicgstab`.
  template <system_operator Operator>
  bicgstab_solver(const context& ctx, Operator&& A)
      : bicgstab_solver::kept_solver(ctx, "krylov::bicgstab_solver", A) {}

  template <system_operator Operator>
  explicit bicgstab_solver(Operator&& A) : bicgstab_solver(detail::after_all_streams(Space{}), A) {}
};

SPLA_DEDUCE_SOLVER(bicgstab_solver);

}  // namespace krylov
}  // namespace spla
