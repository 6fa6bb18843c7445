// Conjugate residuals, for Hermitian matrices.
//   spla::solve_result result = spla::krylov::cr(A, x, b, monitor, M);
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/krylov/cg.h>
#include <spla/krylov/detail/weigh.h>

#include <cmath>
#include <cstddef>

namespace spla {
namespace detail {

struct cr_scalars {
  double rho;     // z^H A z, where z = M r
  double weight;  // q^H M q, where q = A p
  double alpha;
  double beta;

  template <class Number>
  SPLA_HOST_DEVICE void take_weight(Number sum, solve_progress& progress) {
    progress.halt_for(fault_of_form(spla::real(sum), weight));
    weight = spla::real(sum);
    alpha = rho / weight;
  }
};

template <class T>
struct cr_direction : pass_over<cr_scalars> {
  static constexpr bool goes_backwards = true;

  const T* z;
  const T* az;
  T* p;
  T* q;
  scaling<T> scale;
  bool weighs;

  SPLA_HOST_DEVICE halt before(cr_scalars& s, const product_dots<T>& dots) const {
    const double rho = spla::real(dots.with_w);
    s.beta = s.rho != 0 ? rho / s.rho : 0;
    s.rho = rho;
    return fault_of_divisor(rho);
  }
  SPLA_HOST_DEVICE sums<double, 1> operator()(const cr_scalars& s, std::size_t i) const {
    const auto beta = static_cast<real_t<T>>(s.beta);
    const T image = az[i] + beta * q[i];
    p[i] = z[i] + beta * p[i];
    q[i] = image;
    return {{spla::real(inner(image, scale(i, image)))}};
  }
  SPLA_HOST_DEVICE void after(cr_scalars& s, sums<double, 1> sum, solve_progress& progress) const {
    if (weighs) s.take_weight(sum.at[0], progress);
  }
};

template <class T>
struct cr_step : pass_over<cr_scalars> {
  T* x;
  T* r;
  const T* p;
  const T* q;
  const T* mq;  // null if M is elementwise
  scaled_copy<T> z;
  double unit;

  SPLA_HOST_DEVICE sums<double, 1> operator()(const cr_scalars& s, std::size_t i) const {
    const auto alpha = static_cast<real_t<T>>(s.alpha);
    const T left = r[i] - alpha * q[i];
    x[i] += static_cast<real_t<T>>(unit * s.alpha) * p[i];
    r[i] = left;
    z(i, left);
    if (mq != nullptr) z.to[i] -= alpha * mq[i];
    return {{squared(left)}};
  }
  SPLA_HOST_DEVICE void after(cr_scalars& /*s*/, sums<double, 1> sum,
                              solve_progress& progress) const {
    progress.record(::sqrt(sum.at[0]));
  }
};

template <class T, class Space>
class cr_method : public method_base<T, Space> {
  using base = method_base<T, Space>;

 public:
  using base::frame;
  using base::r;

  static constexpr bool may_lose_x = true;

  explicit cr_method(solve_frame<T, Space>& given)
      : base(given),
        z_(frame.M.is_identity() ? r : frame.vector()),
        p_(frame.vector()),
        q_(frame.vector()),
        spare_(frame.vector()) {}

  void start() const {
    frame.clear(p_);
    frame.clear(q_);
    if (z_ != r) frame.M.apply(frame.ctx, r, z_);
  }

  void step(std::size_t /*k*/) const {
    const bool is_fused = frame.M.is_elementwise();
    const T* const diagonal = frame.M.diagonal();
    // rho = <z, A z>; beta = rho / previous rho; p = z + beta p; q = A z + beta q, which is A p
    frame.multiply_with_dots(z_, spare_, z_);
    frame.run(cr_direction<T>{{}, z_, spare_, p_, q_, {diagonal}, is_fused});
    // alpha = rho / <q, M q>. For a diagonal M, cr_direction has done this.
    if (!is_fused) {
      frame.M.apply(frame.ctx, q_, spare_);
      frame.run(weigh_pass<T, cr_scalars>{{}, q_, spare_, {}});
    }
    const T* const mq = is_fused ? nullptr : spare_;
    // x += alpha p; r -= alpha q; z -= alpha M q, which keeps z = M r
    frame.run(cr_step<T>{{}, frame.x, r, p_, q_, mq, {diagonal, z_}, frame.unit});
  }

  void finish(const solve_progress& /*progress*/) const {}

 private:
  T* z_;
  T* p_;
  T* q_;
  T* spare_;  // A z, and then M q
};

}  // namespace detail

namespace krylov {

/// As `cg`, but each step minimises the residual, in the norm that M defines. A is Hermitian; if it
/// is not definite the method may break down, which `minres` does not.
template <operator_operand Operator, vector_operand X, vector_operand B, monitor_operand Monitor,
          preconditioner_operand Preconditioner = detail::no_preconditioner>
solve_result cr(const context& ctx, Operator&& A, X&& x, const B& b, Monitor&& monitor,
                Preconditioner&& M = {}) {
  return detail::solve_once<detail::cr_method>(ctx, "krylov::cr", A, x, b, monitor, M);
}

template <operator_operand Operator, vector_operand X, vector_operand B, monitor_operand Monitor,
          preconditioner_operand Preconditioner = detail::no_preconditioner>
solve_result cr(Operator&& A, X&& x, const B& b, Monitor&& monitor, Preconditioner&& M = {}) {
  return krylov::cr(default_context(), A, x, b, monitor, M);
}

SPLA_WITHOUT_MONITOR(cr);

}  // namespace krylov
}  // namespace spla
