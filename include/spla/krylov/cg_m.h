// Conjugate gradients for many shifts of one matrix at once.
//   spla::krylov::cg_m(A, x, b, shifts, monitor);  // x has shifts.size() * n elements
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/krylov/cg.h>
#include <spla/krylov/detail/solve_shifted.h>

#include <cmath>
#include <cstddef>

namespace spla {
namespace detail {

template <class T>
struct cg_m_residual : pass_over<seed_scalars<T>> {
  static constexpr bool goes_backwards = true;

  T* r;
  const T* v;

  SPLA_HOST_DEVICE halt before(seed_scalars<T>& s, const product_dots<T>& dots) const {
    const double curvature = spla::real(dots.with_w);
    const halt fault = fault_of_form(curvature, s.curvature);
    s.curvature = curvature;
    s.alpha = s.rho / curvature;
    return fault;
  }
  SPLA_HOST_DEVICE sums<double, 1> operator()(const seed_scalars<T>& s, std::size_t i) const {
    const T left = r[i] - static_cast<real_t<T>>(spla::real(s.alpha)) * v[i];
    r[i] = left;
    return {{squared(left)}};
  }
  SPLA_HOST_DEVICE void after(seed_scalars<T>& s, sums<double, 1> sum,
                              solve_progress& progress) const {
    if (!is_finite(sum.at[0])) progress.halt_for(halt::not_finite);
    s.norm = ::sqrt(sum.at[0]);
    s.beta = sum.at[0] / spla::real(s.rho);
    s.rho = sum.at[0];
  }
};

template <class T, class Space>
class cg_m_method : public shifted_method<T, Space> {
  using base = shifted_method<T, Space>;
  using base::p;
  using base::v;

 public:
  using base::base;
  using base::frame;
  using base::r;
  using ordinary = cg_method<T, Space>;

  static constexpr bool needs_real_shifts = true;

  void step(std::size_t /*k*/) const {
    // v = A p, where A includes the seed's shift
    frame.multiply_with_dots(p, v, p);
    // alpha = <r, r> / <p, v>; r -= alpha v; beta = <r, r> / previous <r, r>
    frame.run(cg_m_residual<T>{{}, r, v});
    this->move_all(nullptr);
  }
};

}  // namespace detail

namespace krylov {

/// Solves (A + shift I) x = b for every shift, with one product a step for all of them. x is
/// overwritten by the solutions, end to end. Each A + shift I is Hermitian and definite; A itself
/// need not be. The shifts are real, in any order, and in either space.
///
/// It has converged only if the true residual of every shift is within the tolerance. One that
/// misses is finished by `cg`, whose steps count against the same limit. The result has the largest
/// residual, and the reason of the worst shift that has not converged.
///
/// Waits and throws as `cg`; also for a shift that is not finite or not real.
template <operator_operand Operator, vector_operand X, vector_operand B, vector_operand Shifts,
          monitor_operand Monitor>
solve_result cg_m(const context& ctx, Operator&& A, X&& x, const B& b, const Shifts& shifts,
                  Monitor&& monitor) {
  return detail::solve_shifted<detail::cg_m_method>(ctx, "krylov::cg_m", A, x, b, shifts, monitor);
}

template <operator_operand Operator, vector_operand X, vector_operand B, vector_operand Shifts,
          monitor_operand Monitor>
solve_result cg_m(Operator&& A, X&& x, const B& b, const Shifts& shifts, Monitor&& monitor) {
  return krylov::cg_m(default_context(), A, x, b, shifts, monitor);
}

SPLA_WITHOUT_MONITOR(cg_m);

}  // namespace krylov
}  // namespace spla
