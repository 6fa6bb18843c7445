// The minimal residual method, for Hermitian matrices that need not be definite.
//   spla::solve_result result = spla::krylov::minres(A, x, b, monitor, M);
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/krylov/cg.h>
#include <spla/krylov/detail/weigh.h>

#include <cmath>
#include <cstddef>

namespace spla {
namespace detail {

// Lanczos makes a tridiagonal matrix column by column, and plane reflections make that triangular.
struct minres_scalars {
  double weight;  // u^H M u of the newest Lanczos vector, before it is normalised
  double alpha;   // on the diagonal
  double beta;    // above it
  double largest;
  double cosine;
  double sine;
  double next_near;  // the next column's two entries above the diagonal, reflected so far
  double next_far;
  double left;  // the residual, in the norm that M defines

  // The coefficients of this step's vector updates.
  double near;
  double far;
  double inverse_pivot;
  double length;
  double to_u;
  double to_v;

  template <class Number>
  SPLA_HOST_DEVICE void take_weight(Number sum, solve_progress& progress) {
    const double now = spla::real(sum);
    if (now != 0 || weight == 0) progress.halt_for(fault_of_form(now, weight));
    // A negative definite M is used as -M.
    to_u = now != 0 ? 1 / ::sqrt(::fabs(now)) : 0;
    to_v = now < 0 ? -to_u : to_u;
    weight = now;
  }

  SPLA_HOST_DEVICE halt reflect_column(double rounding) {
    const double below = ::sqrt(::fabs(weight));
    const double diagonal = sine * next_near - cosine * alpha;
    far = next_far;
    near = cosine * next_near + sine * alpha;
    next_far = sine * below;
    next_near = -cosine * below;
    beta = below;
    largest = greater(largest, greater(::fabs(alpha), below));
    // A maps the residual to rounding error: A is singular, and no step can improve x.
    if (::hypot(diagonal, next_near) <= 4 * rounding * largest) return halt::breakdown;
    inverse_pivot = 1 / ::hypot(diagonal, below);
    cosine = diagonal * inverse_pivot;
    sine = below * inverse_pivot;
    length = cosine * left;
    left *= sine;
    return fault_of_divisor(inverse_pivot);
  }
};

template <class T>
struct minres_start : pass_over<minres_scalars> {
  const T* r;
  const T* z;
  scaling<T> scale;
  T* u;
  T* v;

  SPLA_HOST_DEVICE no_sums operator()(const minres_scalars& s, std::size_t i) const {
    u[i] = static_cast<real_t<T>>(s.to_u) * r[i];
    v[i] = static_cast<real_t<T>>(s.to_v) * scale(i, z[i]);
    return {};
  }
  SPLA_HOST_DEVICE void after(minres_scalars& s, no_sums /*sum*/,
                              solve_progress& /*progress*/) const {
    s.left = ::sqrt(::fabs(s.weight));
    s.cosine = -1;
  }
};

template <class T>
struct minres_lanczos : pass_over<minres_scalars> {
  static constexpr bool goes_backwards = true;

  const T* av;
  const T* u;
  T* next_u;  // holds the one before u
  scaling<T> scale;
  bool weighs;

  SPLA_HOST_DEVICE halt before(minres_scalars& s, const product_dots<T>& dots) const {
    s.alpha = spla::real(dots.with_w);
    return is_finite(s.alpha) ? halt::none : halt::not_finite;
  }
  SPLA_HOST_DEVICE sums<double, 1> operator()(const minres_scalars& s, std::size_t i) const {
    using real = real_t<T>;
    const T next =
        av[i] - static_cast<real>(s.beta) * next_u[i] - static_cast<real>(s.alpha) * u[i];
    next_u[i] = next;
    return {{spla::real(inner(next, scale(i, next)))}};
  }
  SPLA_HOST_DEVICE void after(minres_scalars& s, sums<double, 1> sum,
                              solve_progress& progress) const {
    if (weighs) s.take_weight(sum.at[0], progress);
  }
};

// r is updated explicitly: the scalars give only its M-norm, and the monitor needs its 2-norm.
template <class T>
struct minres_step : pass_over<minres_scalars> {
  using real = real_t<T>;

  T* x;
  T* r;
  T* v;
  T* next_u;
  const T* z;
  scaling<T> scale;
  const T* w;
  T* next_w;  // holds the one before w
  double unit;

  SPLA_HOST_DEVICE halt before(minres_scalars& s, const product_dots<T>& /*dots*/) const {
    return s.reflect_column(epsilon<T>);
  }
  SPLA_HOST_DEVICE sums<double, 1> operator()(const minres_scalars& s, std::size_t i) const {
    const T u = next_u[i];
    const T direction =
        static_cast<real>(s.inverse_pivot) *
        (v[i] - static_cast<real>(s.far) * next_w[i] - static_cast<real>(s.near) * w[i]);
    const T left = static_cast<real>(s.sine * s.sine) * r[i] -
                   static_cast<real>(s.length * s.inverse_pivot) * u;
    x[i] += static_cast<real>(unit * s.length) * direction;
    v[i] = static_cast<real>(s.to_v) * scale(i, z[i]);
    next_u[i] = static_cast<real>(s.to_u) * u;
    next_w[i] = direction;
    r[i] = left;
    return {{squared(left)}};
  }
  SPLA_HOST_DEVICE void after(minres_scalars& s, sums<double, 1> sum,
                              solve_progress& progress) const {
    progress.record(::sqrt(sum.at[0]));
    progress.halt_for(fault_of_divisor(s.weight));
  }
};

template <class T, class Space>
class minres_method : public method_base<T, Space> {
  using base = method_base<T, Space>;
  using weigh = weigh_pass<T, minres_scalars>;

 public:
  using base::frame;
  using base::r;

  static constexpr bool may_lose_x = true;

  explicit minres_method(solve_frame<T, Space>& given)
      : base(given),
        u_{frame.vector(), frame.vector()},
        w_{frame.vector(), frame.vector()},
        v_(frame.vector()),
        spare_(frame.vector()) {}

  void start() const {
    const scaling<T> scale{frame.M.diagonal()};
    const T* const z = frame.M.is_elementwise() ? r : spare_;
    for (T* const vector : {u_[1], w_[0], w_[1]}) frame.clear(vector);
    frame.precondition_unless_fused(r, spare_);
    frame.run(weigh{{}, r, z, scale});
    frame.run(minres_start<T>{{}, r, z, scale, u_[0], v_});
  }

  void step(std::size_t k) const {
    const bool is_fused = frame.M.is_elementwise();
    const scaling<T> scale{frame.M.diagonal()};
    const std::size_t now = k % 2;
    const std::size_t next = 1 - now;
    const T* const z = is_fused ? u_[next] : spare_;
    // alpha = <v, A v>, where v = M u; next u = A v - alpha u - beta * previous u
    frame.multiply_with_dots(v_, spare_, v_);
    frame.run(minres_lanczos<T>{{}, spare_, u_[now], u_[next], scale, is_fused});
    // next beta = sqrt(<next u, M next u>). For a diagonal M, minres_lanczos has done this.
    frame.precondition_unless_fused(u_[next], spare_);
    if (!is_fused) frame.run(weigh{{}, u_[next], z, scale});
    // w = (v - near * previous w - far * the w before that) / pivot; x += length * w
    frame.run(
        minres_step<T>{{}, frame.x, r, v_, u_[next], z, scale, w_[now], w_[next], frame.unit});
  }

  void finish(const solve_progress& /*progress*/) const {}

 private:
  T* u_[2];   // the last two Lanczos vectors
  T* w_[2];   // the last two directions
  T* v_;      // M u
  T* spare_;  // A v, and then M times the next u
};

}  // namespace detail

namespace krylov {

/// As `cg`, for a Hermitian A that may be indefinite; M must be Hermitian and definite. Each step
/// minimises the residual in the norm that M defines, but the monitor sees its 2-norm.
template <system_operator Operator, system_vector X, system_vector B, monitor_operand Monitor,
          system_preconditioner Preconditioner = detail::no_preconditioner>
solve_result minres(const context& ctx, Operator&& A, X&& x, const B& b, Monitor&& monitor,
                    Preconditioner&& M = {}) {
  return detail::solve_once<detail::minres_method>(ctx, "krylov::minres", A, x, b, monitor, M);
}

template <system_operator Operator, system_vector X, system_vector B, monitor_operand Monitor,
          system_preconditioner Preconditioner = detail::no_preconditioner>
solve_result minres(Operator&& A, X&& x, const B& b, Monitor&& monitor, Preconditioner&& M = {}) {
  return krylov::minres(default_context(), A, x, b, monitor, M);
}

SPLA_WITHOUT_MONITOR(minres);

}  // namespace krylov
}  // namespace spla
