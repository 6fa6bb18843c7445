// Least squares by conjugate gradients on the normal equations, which are never formed.
//   spla::solve_result result = spla::krylov::cgls(A, x, b, monitor);
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/krylov/cg.h>
#include <spla/krylov/detail/least_squares_method.h>
#include <spla/krylov/detail/weigh.h>

#include <cmath>
#include <cstddef>

namespace spla {
namespace detail {

// g is the normal residual S^H t.
struct cgls_scalars {
  double weight;  // g^H M g
  double slope;   // g^H p
  double alpha;
  double beta;

  template <class Number>
  SPLA_HOST_DEVICE void take_weight(Number sum, solve_progress& progress) {
    const double now = spla::real(sum);
    progress.halt_for(fault_of_form(now, weight));
    beta = weight != 0 ? now / weight : 0;
    weight = now;
  }
};

template <class T>
struct cgls_gradient : pass_over<cgls_scalars> {
  static constexpr bool goes_backwards = true;

  T* g;
  scaling<T> scale;
  least_squares_units units;
  bool weighs;
  bool ends_step;

  SPLA_HOST_DEVICE sums<double, 2> operator()(const cgls_scalars& /*s*/, std::size_t i) const {
    const T scaled = static_cast<real_t<T>>(units.of_product) * g[i];
    g[i] = scaled;
    return {{squared(scaled), spla::real(inner(scaled, scale(i, scaled)))}};
  }
  SPLA_HOST_DEVICE void after(cgls_scalars& s, sums<double, 2> sum,
                              solve_progress& progress) const {
    if (ends_step) progress.record(units.of_norm * ::sqrt(sum.at[0]));
    if (weighs) s.take_weight(sum.at[1], progress);
  }
};

template <class T>
struct cgls_direction : pass_over<cgls_scalars> {
  const T* g;
  const T* z;
  scaling<T> scale;
  T* p;

  SPLA_HOST_DEVICE sums<double, 1> operator()(const cgls_scalars& s, std::size_t i) const {
    const T direction = scale(i, z[i]) + static_cast<real_t<T>>(s.beta) * p[i];
    p[i] = direction;
    return {{spla::real(inner(g[i], direction))}};
  }
  SPLA_HOST_DEVICE void after(cgls_scalars& s, sums<double, 1> sum,
                              solve_progress& /*progress*/) const {
    s.slope = sum.at[0];
  }
};

// Uses g^H p, not the theoretically equal g^H M g, so that no step can raise the residual.
template <class T>
struct cgls_step_length : pass_over<cgls_scalars> {
  static constexpr bool goes_backwards = true;

  const T* q;
  least_squares_units units;

  SPLA_HOST_DEVICE sums<double, 1> operator()(const cgls_scalars& /*s*/, std::size_t i) const {
    return {{squared(static_cast<real_t<T>>(units.of_product) * q[i])}};
  }
  SPLA_HOST_DEVICE void after(cgls_scalars& s, sums<double, 1> sum,
                              solve_progress& progress) const {
    progress.halt_for(fault_of_divisor(sum.at[0]));
    s.alpha = s.slope / sum.at[0];
  }
};

template <class T>
struct cgls_step : pass_over<cgls_scalars> {
  T* x;
  const T* p;
  std::size_t width;
  T* t;
  const T* q;
  std::size_t height;
  least_squares_units units;

  SPLA_HOST_DEVICE no_sums operator()(const cgls_scalars& s, std::size_t i) const {
    using real = real_t<T>;
    const auto alpha = static_cast<real>(s.alpha);
    if (i < width) x[i] += static_cast<real>(units.of_step) * (alpha * p[i]);
    if (i < height) t[i] -= alpha * (static_cast<real>(units.of_product) * q[i]);
    return {};
  }
};

template <class T, class Space>
class cgls_method : public least_squares_method<T, Space> {
  using base = least_squares_method<T, Space>;
  using base::height;
  using base::q;
  using base::t;

 public:
  using base::frame;
  using base::r;

  cgls_method(solve_frame<T, Space>& given, solver_operator<T, Space>& At, const real_t<T>* damping)
      : base(given, At, damping),
        p_(frame.vector()),
        z_(frame.M.is_elementwise() ? r : frame.vector()) {}

  void start() const {
    frame.clear(p_);
    find_gradient(false);
  }

  void step(std::size_t /*k*/) const {
    const least_squares_units scale = this->units();
    // z = M g; beta = <g, z> / previous <g, z>; p = z + beta p. The vector r holds g.
    frame.precondition_unless_fused(r, z_);
    if (z_ != r) frame.run(weigh_pass<T, cgls_scalars>{{}, r, z_, {}});
    frame.run(cgls_direction<T>{{}, r, z_, {frame.M.diagonal()}, p_});
    // q = S p; alpha = <g, p> / <q, q>
    this->multiply(p_, q);
    frame.run(cgls_step_length<T>{{}, q, scale}, height);
    // x += alpha p; t -= alpha q; g = S^H t
    frame.run(cgls_step<T>{{}, frame.x, p_, frame.size(), t, q, height, scale},
              greater(frame.size(), height));
    find_gradient(true);
  }

  void finish(const solve_progress& /*progress*/) const {}

 private:
  void find_gradient(bool ends_step) const {
    this->multiply_adjoint(t, r);
    frame.run(cgls_gradient<T>{{}, r, {frame.M.diagonal()}, this->units(), z_ == r, ends_step});
  }

  T* p_;
  T* z_;
};

}  // namespace detail

namespace krylov {

/// As `lsqr`, with a preconditioner M: a Hermitian definite approximate inverse of A^H A + D^2.
/// With M, if several x give the minimum, it need not find the one of least norm.
template <operator_operand Matrix, vector_operand X, vector_operand B, monitor_operand Monitor,
          damping_operand Damping = double,
          preconditioner_operand Preconditioner = detail::no_preconditioner>
solve_result cgls(const context& ctx, Matrix&& A, X&& x, const B& b, Monitor&& monitor,
                  const Damping& D = 0, Preconditioner&& M = {}) {
  detail::no_adjoint At;
  return detail::solve_least_squares<detail::cgls_method>(ctx, "krylov::cgls", A, At, x, b, monitor,
                                                          D, M);
}

template <operator_operand Matrix, vector_operand X, vector_operand B, monitor_operand Monitor,
          damping_operand Damping = double,
          preconditioner_operand Preconditioner = detail::no_preconditioner>
solve_result cgls(Matrix&& A, X&& x, const B& b, Monitor&& monitor, const Damping& D = 0,
                  Preconditioner&& M = {}) {
  return krylov::cgls(default_context(), A, x, b, monitor, D, M);
}

/// The same with the adjoint At given, so that A and At may also be plans or operators.
template <operator_operand Operator, operator_operand Adjoint, vector_operand X, vector_operand B,
          monitor_operand Monitor, damping_operand Damping = double,
          preconditioner_operand Preconditioner = detail::no_preconditioner>
solve_result cgls(const context& ctx, Operator&& A, Adjoint&& At, X&& x, const B& b,
                  Monitor&& monitor, const Damping& D = 0, Preconditioner&& M = {}) {
  return detail::solve_least_squares<detail::cgls_method>(ctx, "krylov::cgls", A, At, x, b, monitor,
                                                          D, M);
}

template <operator_operand Operator, operator_operand Adjoint, vector_operand X, vector_operand B,
          monitor_operand Monitor, damping_operand Damping = double,
          preconditioner_operand Preconditioner = detail::no_preconditioner>
solve_result cgls(Operator&& A, Adjoint&& At, X&& x, const B& b, Monitor&& monitor,
                  const Damping& D = 0, Preconditioner&& M = {}) {
  return krylov::cgls(default_context(), A, At, x, b, monitor, D, M);
}

SPLA_WITHOUT_MONITOR(cgls);

}  // namespace krylov
}  // namespace spla
