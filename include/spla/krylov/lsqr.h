// Least squares by Golub-Kahan bidiagonalisation.
//   spla::solve_result result = spla::krylov::lsqr(A, x, b, monitor, /*D=*/0.1);
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/krylov/detail/least_squares_method.h>

#include <cmath>
#include <cstddef>

namespace spla {
namespace detail {

// beta and alpha are the norms of u and v before they are normalised.
struct lsqr_scalars {
  double alpha;
  double beta;
  double diagonal;  // the next pivot, rotated so far
  double left;      // the norm of the residual
  double length;    // y moves by this times w
  double turn;      // the next w is v plus this times w
  double gradient;  // the norm of the normal residual
};

SPLA_HOST_DEVICE inline double inverse_or_zero(double norm) { return norm != 0 ? 1 / norm : 0; }

template <class T>
struct lsqr_next_u : pass_over<lsqr_scalars> {
  static constexpr bool goes_backwards = true;

  const T* product;  // null for the first u
  T* u;
  least_squares_units units;

  SPLA_HOST_DEVICE sums<double, 1> operator()(const lsqr_scalars& s, std::size_t i) const {
    if (product != nullptr) {
      u[i] = static_cast<real_t<T>>(units.of_product) * product[i] -
             static_cast<real_t<T>>(s.alpha / s.beta) * u[i];
    }
    return {{squared(u[i])}};
  }
  SPLA_HOST_DEVICE void after(lsqr_scalars& s, sums<double, 1> sum,
                              solve_progress& /*progress*/) const {
    s.beta = ::sqrt(sum.at[0]);
  }
};

template <class T>
struct lsqr_next_v : pass_over<lsqr_scalars> {
  static constexpr bool goes_backwards = true;

  const T* product;
  T* v;
  least_squares_units units;
  bool is_first;

  SPLA_HOST_DEVICE sums<double, 1> operator()(const lsqr_scalars& s, std::size_t i) const {
    const T scaled = static_cast<real_t<T>>(units.of_product) * product[i];
    const T next = static_cast<real_t<T>>(inverse_or_zero(s.beta)) * scaled -
                   static_cast<real_t<T>>(s.beta) * v[i];
    v[i] = next;
    return {{squared(next)}};
  }
  SPLA_HOST_DEVICE void after(lsqr_scalars& s, sums<double, 1> sum,
                              solve_progress& progress) const {
    s.alpha = ::sqrt(sum.at[0]);
    if (is_first) {
      s.diagonal = s.alpha;
      s.left = s.beta;
      progress.halt_for(fault_of_divisor(s.alpha));
      return;
    }
    const double pivot = ::hypot(s.diagonal, s.beta);
    const double cosine = s.diagonal / pivot;
    const double sine = s.beta / pivot;
    progress.halt_for(is_finite(s.alpha) ? fault_of_divisor(pivot) : halt::not_finite);
    s.diagonal = -cosine * s.alpha;
    s.length = cosine * s.left / pivot;
    s.turn = -sine * s.alpha / pivot;
    s.left *= sine;
    s.gradient = ::fabs(s.left * s.diagonal);
  }
};

template <class T>
struct lsqr_step : pass_over<lsqr_scalars> {
  T* x;
  T* v;
  T* w;
  least_squares_units units;
  bool is_first;

  SPLA_HOST_DEVICE no_sums operator()(const lsqr_scalars& s, std::size_t i) const {
    const T normalised = static_cast<real_t<T>>(inverse_or_zero(s.alpha)) * v[i];
    const T old = w[i];
    x[i] += static_cast<real_t<T>>(units.of_step * s.length) * old;
    w[i] = normalised + static_cast<real_t<T>>(s.turn) * old;
    v[i] = normalised;
    return {};
  }
  SPLA_HOST_DEVICE void after(lsqr_scalars& s, no_sums /*sum*/, solve_progress& progress) const {
    if (!is_first) progress.record(units.of_norm * s.gradient);
  }
};

template <class T, class Space>
class lsqr_method : public least_squares_method<T, Space> {
  using base = least_squares_method<T, Space>;

 public:
  using base::frame;
  using base::r;

  lsqr_method(solve_frame<T, Space>& given, solver_operator<T, Space>& At, const real_t<T>* damping)
      : base(given, At, damping), v_(frame.vector()), w_(frame.vector()) {}

  void start() const {
    frame.clear(v_);
    frame.clear(w_);
    advance(nullptr);
  }

  void step(std::size_t /*k*/) const {
    this->multiply(v_, this->q);
    advance(this->q);
  }

  void finish(const solve_progress& /*progress*/) const {}

  [[nodiscard]] const T* residual_direction() const { return v_; }

 private:
  void advance(const T* product) const {
    const least_squares_units scale = this->units();
    T* const u = this->t;
    // beta u = S v - alpha u, where `product` is S v; at first, beta u = t
    frame.run(lsqr_next_u<T>{{}, product, u, scale}, this->height);
    // alpha v = S^H u - beta v; a Givens rotation removes beta and gives rho, theta and phi
    this->multiply_adjoint(u, r);
    frame.run(lsqr_next_v<T>{{}, r, v_, scale, product == nullptr});
    // x += (phi / rho) w; w = v - (theta / rho) w
    frame.run(lsqr_step<T>{{}, frame.x, v_, w_, scale, product == nullptr});
  }

  T* v_;
  T* w_;
};

}  // namespace detail

namespace krylov {

/// Minimises |b - A x|^2 + |D x|^2 from the guess in x, for a matrix or view A of any shape and
/// rank. The damping D is a real scalar, or a real diagonal as a vector in either space. From x = 0
/// it converges to the minimiser of least norm. It holds a copy of A's adjoint during the call.
///
/// The monitor and the result use the residual of the normal equations, A^H (b - A x) - D^2 x, with
/// a tolerance relative to the norm of A^H b. The test must also hold after each element of both is
/// divided by the largest modulus in its column of A and D. If the norm of A^H b is beyond the
/// range of double, the reason is `not_finite`.
///
/// Waits and throws as `cg`; also if D does not have one element for each column.
template <operator_operand Matrix, vector_operand X, vector_operand B, monitor_operand Monitor,
          damping_operand Damping = double>
solve_result lsqr(const context& ctx, Matrix&& A, X&& x, const B& b, Monitor&& monitor,
                  const Damping& D = 0) {
  detail::no_adjoint At;
  detail::no_preconditioner M;
  return detail::solve_least_squares<detail::lsqr_method>(ctx, "krylov::lsqr", A, At, x, b, monitor,
                                                          D, M);
}

template <operator_operand Matrix, vector_operand X, vector_operand B, monitor_operand Monitor,
          damping_operand Damping = double>
solve_result lsqr(Matrix&& A, X&& x, const B& b, Monitor&& monitor, const Damping& D = 0) {
  return krylov::lsqr(default_context(), A, x, b, monitor, D);
}

/// The same with the adjoint At given, so that A and At may also be plans or operators.
template <operator_operand Operator, operator_operand Adjoint, vector_operand X, vector_operand B,
          monitor_operand Monitor, damping_operand Damping = double>
solve_result lsqr(const context& ctx, Operator&& A, Adjoint&& At, X&& x, const B& b,
                  Monitor&& monitor, const Damping& D = 0) {
  detail::no_preconditioner M;
  return detail::solve_least_squares<detail::lsqr_method>(ctx, "krylov::lsqr", A, At, x, b, monitor,
                                                          D, M);
}

template <operator_operand Operator, operator_operand Adjoint, vector_operand X, vector_operand B,
          monitor_operand Monitor, damping_operand Damping = double>
solve_result lsqr(Operator&& A, Adjoint&& At, X&& x, const B& b, Monitor&& monitor,
                  const Damping& D = 0) {
  return krylov::lsqr(default_context(), A, At, x, b, monitor, D);
}

SPLA_WITHOUT_MONITOR(lsqr);

}  // namespace krylov
}  // namespace spla
