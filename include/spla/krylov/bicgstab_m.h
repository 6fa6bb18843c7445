// Stabilised biconjugate gradients for many shifts of one matrix at once.
//   spla::krylov::bicgstab_m(A, x, b, shifts, monitor);  // x has shifts.size() * n elements
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/krylov/bicgstab.h>
#include <spla/krylov/detail/solve_shifted.h>

#include <cmath>
#include <cstddef>

namespace spla {
namespace detail {

template <class T>
struct bicgstab_m_half_step : pass_over<seed_scalars<T>> {
  static constexpr bool goes_backwards = true;

  const T* r;
  const T* v;
  T* half;

  SPLA_HOST_DEVICE halt before(seed_scalars<T>& s, const product_dots<T>& dots) const {
    s.alpha = s.rho / dots.with_w;
    return fault_of_divisor(dots.with_w);
  }
  SPLA_HOST_DEVICE no_sums operator()(const seed_scalars<T>& s, std::size_t i) const {
    half[i] = r[i] - cast<T>(s.alpha) * v[i];
    return {};
  }
};

template <class T>
struct bicgstab_m_residual : pass_over<seed_scalars<T>> {
  static constexpr bool goes_backwards = true;
  using totals = sums<wide_t<T>, 2>;

  T* r;  // holds A s
  const T* half;
  const T* shadow;

  SPLA_HOST_DEVICE halt before(seed_scalars<T>& s, const product_dots<T>& dots) const {
    s.omega = dots.with_itself != 0 ? spla::conj(dots.with_w) / dots.with_itself : wide_t<T>();
    return is_finite(s.omega) && is_finite(dots.with_itself) ? halt::none : halt::not_finite;
  }
  SPLA_HOST_DEVICE totals operator()(const seed_scalars<T>& s, std::size_t i) const {
    const T left = half[i] - cast<T>(s.omega) * r[i];
    r[i] = left;
    return {{squared(left), inner(shadow[i], left)}};
  }
  SPLA_HOST_DEVICE void after(seed_scalars<T>& s, totals sum, solve_progress& progress) const {
    if (!is_finite(sum.at[0])) progress.halt_for(halt::not_finite);
    s.norm = ::sqrt(spla::real(sum.at[0]));
    s.fault = s.omega == wide_t<T>() ? halt::breakdown : fault_of_divisor(sum.at[1]);
    s.beta = s.fault == halt::none ? sum.at[1] / s.rho * (s.alpha / s.omega) : wide_t<T>();
    s.rho = sum.at[1];
  }
};

template <class T, class Space>
class bicgstab_m_method : public shifted_method<T, Space> {
  using base = shifted_method<T, Space>;
  using base::p;
  using base::v;

 public:
  using base::base;
  using base::frame;
  using base::r;
  using ordinary = bicgstab_method<T, Space>;

  static constexpr bool needs_real_shifts = false;

  void start() const {
    frame.copy(r, shadow_);
    base::start();
  }

  void step(std::size_t /*k*/) const {
    // v = A p; alpha = rho / <shadow, v>; s = r - alpha v, where A includes the seed's shift
    frame.multiply_with_dots(p, v, shadow_);
    frame.run(bicgstab_m_half_step<T>{{}, r, v, half_});
    // t = A s; omega = <t, s> / <t, t>; r = s - omega t;
    // rho = <shadow, r>; beta = (rho / previous rho) (alpha / omega)
    frame.multiply_with_dots(half_, r, half_);
    frame.run(bicgstab_m_residual<T>{{}, r, half_, shadow_});
    this->move_all(half_);
  }

 private:
  T* shadow_ = frame.vector();
  T* half_ = frame.vector();
};

}  // namespace detail

namespace krylov {

/// As `cg_m`, for any square A and for complex shifts too. A step takes two products, and a shift
/// that misses the tolerance is finished by `bicgstab`.
template <operator_operand Operator, vector_operand X, vector_operand B, vector_operand Shifts,
          monitor_operand Monitor>
solve_result bicgstab_m(const context& ctx, Operator&& A, X&& x, const B& b, const Shifts& shifts,
                        Monitor&& monitor) {
  return detail::solve_shifted<detail::bicgstab_m_method>(ctx, "krylov::bicgstab_m", A, x, b,
                                                          shifts, monitor);
}

template <operator_operand Operator, vector_operand X, vector_operand B, vector_operand Shifts,
          monitor_operand Monitor>
solve_result bicgstab_m(Operator&& A, X&& x, const B& b, const Shifts& shifts, Monitor&& monitor) {
  return krylov::bicgstab_m(default_context(), A, x, b, shifts, monitor);
}

SPLA_WITHOUT_MONITOR(bicgstab_m);

}  // namespace krylov
}  // namespace spla
