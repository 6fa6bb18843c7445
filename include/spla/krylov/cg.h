// Conjugate gradients, for Hermitian definite matrices.
//   spla::solve_result result = spla::krylov::cg(A, x, b, monitor, M);
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/krylov/detail/kept_solver.h>

#include <cmath>
#include <cstddef>

namespace spla {
namespace detail {

struct cg_scalars {
  double rz;
  double curvature;  // p^H A p
  double alpha;
  double beta;
  double owed;  // x += owed * p is still to be done
};

// r^H M r and p^H A p keep their sign if M and A are definite. `before` is 0 in the first step.
SPLA_HOST_DEVICE inline halt fault_of_form(double now, double before) {
  const halt fault = fault_of_divisor(now);
  return fault == halt::none && before != 0 && (now < 0) != (before < 0) ? halt::breakdown : fault;
}

SPLA_HOST_DEVICE inline void take_rz(cg_scalars& s, double rz, solve_progress& progress) {
  progress.halt_for(fault_of_form(rz, s.rz));
  s.beta = s.rz != 0 ? rz / s.rz : 0;
  s.rz = rz;
}

template <class T>
struct cg_weigh : pass_over<cg_scalars> {
  const T* r;
  const T* z;
  scaling<T> scale;

  SPLA_HOST_DEVICE sums<double, 1> operator()(const cg_scalars& /*s*/, std::size_t i) const {
    return {{spla::real(inner(r[i], scale(i, z[i])))}};
  }
  SPLA_HOST_DEVICE void after(cg_scalars& s, sums<double, 1> rz, solve_progress& progress) const {
    take_rz(s, rz.at[0], progress);
  }
};

// The previous step's update of x is done here, where p is read anyway.
template <class T>
struct cg_direction : pass_over<cg_scalars> {
  T* x;
  T* p;
  const T* z;
  scaling<T> scale;

  SPLA_HOST_DEVICE no_sums operator()(const cg_scalars& s, std::size_t i) const {
    const T old = p[i];
    const T moved = x[i] + static_cast<real_t<T>>(s.owed) * old;
    p[i] = scale(i, z[i]) + static_cast<real_t<T>>(s.beta) * old;
    x[i] = moved;
    return {};
  }
};

// Also makes q = A p from w = A z, by the recurrence of p, and leaves the dot that `cg_residual`
// needs.
template <class T>
struct cg_direction_and_image : cg_direction<T> {
  T* q;
  const T* w;
  product_dots<T>* dots;

  SPLA_HOST_DEVICE sums<double, 1> operator()(const cg_scalars& s, std::size_t i) const {
    cg_direction<T>::operator()(s, i);
    q[i] = w[i] + static_cast<real_t<T>>(s.beta) * q[i];
    return {{spla::real(inner(this->p[i], q[i]))}};
  }
  SPLA_HOST_DEVICE void after(cg_scalars& /*s*/, sums<double, 1> curvature,
                              solve_progress& /*progress*/) const {
    dots->with_w = curvature.at[0];
  }
};

template <class T>
struct cg_residual : pass_over<cg_scalars> {
  static constexpr bool goes_backwards = true;

  T* r;
  const T* q;
  scaling<T> scale;
  bool weighs;
  double unit;

  SPLA_HOST_DEVICE halt before(cg_scalars& s, const product_dots<T>& dots) const {
    const double curvature = spla::real(dots.with_w);
    const halt fault = fault_of_form(curvature, s.curvature);
    s.curvature = curvature;
    s.alpha = s.rz / curvature;
    s.owed = 0;
    return fault;
  }
  SPLA_HOST_DEVICE sums<double, 2> operator()(const cg_scalars& s, std::size_t i) const {
    const T left = r[i] - static_cast<real_t<T>>(s.alpha) * q[i];
    const T z = scale(i, left);
    r[i] = left;
    return {{squared(left), spla::real(inner(left, z))}};
  }
  SPLA_HOST_DEVICE void after(cg_scalars& s, sums<double, 2> sum, solve_progress& progress) const {
    progress.record(::sqrt(sum.at[0]));
    if (progress.halted != halt::not_finite) s.owed = unit * s.alpha;
    if (weighs) take_rz(s, sum.at[1], progress);
  }
};

template <class T, class Space>
class cg_method : public method_base<T, Space> {
  using base = method_base<T, Space>;

 public:
  using base::frame;
  using base::r;

  explicit cg_method(solve_frame<T, Space>& given)
      : base(given), p_(frame.vector()), q_(frame.vector()) {
    if constexpr (may_overlap) {
      if (!frame.overlaps_sums()) return;
      w_ = frame.vector();
      z_ = frame.M.is_identity() ? r : frame.vector();
    }
  }

  void start() const {
    frame.clear(p_);
    if (w_ != nullptr) frame.clear(q_);
  }

  void step(std::size_t k) const {
    if constexpr (may_overlap) {
      if (w_ != nullptr) return step_overlapping(k);
    }
    const bool is_fused = frame.M.is_elementwise();
    const scaling<T> scale{frame.M.diagonal()};
    const T* const z = is_fused ? r : q_;  // q is free until the product
    // z = M r; beta = <r, z> / previous <r, z>. For a diagonal M, cg_residual has done this.
    if (!is_fused) frame.M.apply(frame.ctx, r, q_);
    if (!is_fused || k == 0) frame.run(cg_weigh<T>{{}, r, z, scale});
    // x += previous alpha * p; p = z + beta p
    frame.run(cg_direction<T>{{}, frame.x, p_, z, scale});
    // q = A p
    frame.multiply_with_dots(p_, q_, p_);
    // alpha = <r, z> / <p, q>; r -= alpha q
    frame.run(cg_residual<T>{{}, r, q_, scale, is_fused, frame.unit});
  }

  void finish(const solve_progress& /*progress*/) const {
    frame.run(settle_owed_step<T, cg_scalars>{{}, frame.x, p_});
  }

 private:
  static constexpr bool may_overlap = requires(solve_frame<T, Space> f) { f.overlaps_sums(); };

  // Gropp's order of the same step: the product takes z, so it need not wait for <r, z> and beta.
  void step_overlapping(std::size_t k) const {
    const bool is_fused = frame.M.is_elementwise();
    const scaling<T> scale{frame.M.diagonal()};
    const auto multiply = [&] {  // w = A z
      if (scale.diagonal != nullptr) frame.M.apply(frame.ctx, r, z_);
      frame.A.apply(frame.ctx, z_, w_);
    };
    if (!is_fused) frame.M.apply(frame.ctx, r, z_);
    if (!is_fused || k == 0)
      frame.run_overlapping(cg_weigh<T>{{}, r, is_fused ? r : z_, scale}, multiply);
    // x += previous alpha * p; p = z + beta p; q = w + beta q
    frame.run(cg_direction_and_image<T>{{{}, frame.x, p_, z_, {}}, q_, w_, &frame.state->dots});
    const cg_residual<T> next{{}, r, q_, scale, is_fused, frame.unit};
    is_fused ? frame.run_overlapping(next, multiply) : frame.run(next);
  }

  T* p_;
  T* q_;
  T* z_ = nullptr;
  T* w_ = nullptr;  // null unless the ranks' sums overlap the product
};

}  // namespace detail

namespace krylov {

/// Solves A x = b from the guess in x. A and the preconditioner M, an approximate inverse of A,
/// must be Hermitian and definite. Each is a matrix, a view, a plan or a `linear_operator`. With no
/// monitor it stops as a default `monitor` would, and its result is `[[nodiscard]]`.
///
/// Waits, though on the device only every so many steps. A solve that does not converge is no
/// error: the result says why. Throws `invalid_input_exception` if a size does not match or x
/// shares memory with A or b, and `format_exception` for broken indices; x is then untouched.
///
/// With the operands of <spla/distributed.h> it is collective, and M is distributed too or acts on
/// this rank's elements alone. Every rank gets the same result, or throws.
template <system_operator Operator, system_vector X, system_vector B, monitor_operand Monitor,
          system_preconditioner Preconditioner = detail::no_preconditioner>
solve_result cg(const context& ctx, Operator&& A, X&& x, const B& b, Monitor&& monitor,
                Preconditioner&& M = {}) {
  return detail::solve_once<detail::cg_method>(ctx, "krylov::cg", A, x, b, monitor, M);
}

template <system_operator Operator, system_vector X, system_vector B, monitor_operand Monitor,
          system_preconditioner Preconditioner = detail::no_preconditioner>
solve_result cg(Operator&& A, X&& x, const B& b, Monitor&& monitor, Preconditioner&& M = {}) {
  return krylov::cg(default_context(), A, x, b, monitor, M);
}

SPLA_WITHOUT_MONITOR(cg);

/// `cg` for many solves: `solve(A, x, b[, monitor[, M]])` keeps the workspace, and the plan of A's
/// pattern, from one to the next. T is the type of x. It moves but does not copy, and takes one
/// solve at a time.
template <class T, class Space>
class cg_solver : public detail::kept_solver<detail::cg_method, T, Space> {
 public:
  cg_solver() = default;

  /// Plans A, to which it keeps no reference. Waits, and throws as `cg`.
  template <system_operator Operator>
  cg_solver(const context& ctx, Operator&& A)
      : cg_solver::kept_solver(ctx, "krylov::cg_solver", A) {}

  template <system_operator Operator>
  explicit cg_solver(Operator&& A) : cg_solver(detail::after_all_streams(Space{}), A) {}
};

SPLA_DEDUCE_SOLVER(cg_solver);

}  // namespace krylov
}  // namespace spla
