// Biconjugate gradients, for any square matrix whose adjoint is available.
//   spla::solve_result result = spla::krylov::bicg(A, spla::adjoint(A), x, b, monitor);
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/krylov/detail/weigh.h>
#include <spla/krylov/detail/with_adjoint.h>

#include <cmath>
#include <concepts>
#include <cstddef>

namespace spla {
namespace detail {

template <class T>
struct bicg_scalars {
  wide_t<T> rho;  // shadow^H M r
  wide_t<T> alpha;
  wide_t<T> beta;

  SPLA_HOST_DEVICE void take_weight(wide_t<T> sum, solve_progress& progress) {
    progress.halt_for(fault_of_divisor(sum));
    beta = rho != wide_t<T>() ? sum / rho : wide_t<T>();
    rho = sum;
  }
};

// The vectors of the system with A, or of the shadow system with A^H.
template <class T>
struct bicg_side {
  T* r;
  T* p;
  T* q;  // M r unless M is elementwise, and then A p
  scaling<T> scale;
  bool is_fused;

  [[nodiscard]] SPLA_HOST_DEVICE const T* z() const { return is_fused ? r : q; }

  SPLA_HOST_DEVICE void turn(std::size_t i, T beta) const { p[i] = scale(i, z()[i]) + beta * p[i]; }
};

template <class T>
struct bicg_direction : pass_over<bicg_scalars<T>> {
  bicg_side<T> own;
  bicg_side<T> shadow;

  SPLA_HOST_DEVICE no_sums operator()(const bicg_scalars<T>& s, std::size_t i) const {
    own.turn(i, cast<T>(s.beta));
    shadow.turn(i, cast<T>(spla::conj(s.beta)));
    return {};
  }
};

template <class T>
struct bicg_step : pass_over<bicg_scalars<T>> {
  static constexpr bool goes_backwards = true;
  using totals = sums<wide_t<T>, 2>;

  T* x;
  bicg_side<T> own;
  bicg_side<T> shadow;
  double unit;

  SPLA_HOST_DEVICE halt before(bicg_scalars<T>& s, const product_dots<T>& dots) const {
    s.alpha = s.rho / dots.with_w;
    return fault_of_divisor(dots.with_w);
  }
  SPLA_HOST_DEVICE totals operator()(const bicg_scalars<T>& s, std::size_t i) const {
    const T left = own.r[i] - cast<T>(s.alpha) * own.q[i];
    const T shadow_left = shadow.r[i] - cast<T>(spla::conj(s.alpha)) * shadow.q[i];
    x[i] += cast<T>(unit * s.alpha) * own.p[i];
    own.r[i] = left;
    shadow.r[i] = shadow_left;
    return {{squared(left), inner(shadow_left, own.scale(i, left))}};
  }
  SPLA_HOST_DEVICE void after(bicg_scalars<T>& s, totals sum, solve_progress& progress) const {
    progress.record(::sqrt(spla::real(sum.at[0])));
    if (own.is_fused) s.take_weight(sum.at[1], progress);
  }
};

template <class T, class Space>
class bicg_method : public method_base<T, Space> {
  using base = method_base<T, Space>;
  using linear_map = solver_operator<T, Space>;

 public:
  using base::frame;
  using base::r;

  // Restarting picks a new shadow residual, which usually cures a breakdown.
  static constexpr bool restarts_after_breakdown = true;
  static constexpr bool may_lose_x = true;

  bicg_method(solve_frame<T, Space>& given, linear_map& At, linear_map& Mt)
      : base(given),
        adjoint_(&At),
        adjoint_preconditioner_(&Mt),
        own_(side_of(r, frame.M)),
        shadow_(side_of(frame.vector(), Mt)) {}

  void start() const {
    frame.copy(r, shadow_.r);
    frame.clear(own_.p);
    frame.clear(shadow_.p);
  }

  void step(std::size_t k) const {
    // z = M r; z' = M^H r', where a prime marks the shadow system
    frame.precondition_unless_fused(r, own_.q);
    if (!shadow_.is_fused) adjoint_preconditioner_->apply(frame.ctx, shadow_.r, shadow_.q);
    // rho = <r', z>; beta = rho / previous rho. For a diagonal M, bicg_step has done this.
    if (!own_.is_fused || k == 0) {
      frame.run(weigh_pass<T, bicg_scalars<T>>{{}, shadow_.r, own_.z(), own_.scale});
    }
    // p = z + beta p; p' = z' + conj(beta) p'
    frame.run(bicg_direction<T>{{}, own_, shadow_});
    // q' = A^H p'; q = A p
    adjoint_->apply(frame.ctx, shadow_.p, shadow_.q);
    frame.multiply_with_dots(own_.p, own_.q, shadow_.p);
    // alpha = rho / <p', q>; x += alpha p; r -= alpha q; r' -= conj(alpha) q'
    frame.run(bicg_step<T>{{}, frame.x, own_, shadow_, frame.unit});
  }

  void finish(const solve_progress& /*progress*/) const {}

 private:
  [[nodiscard]] bicg_side<T> side_of(T* residual, const linear_map& M) const {
    return {residual, frame.vector(), frame.vector(), {M.diagonal()}, M.is_elementwise()};
  }

  linear_map* adjoint_;
  linear_map* adjoint_preconditioner_;
  bicg_side<T> own_;
  bicg_side<T> shadow_;
};

}  // namespace detail

namespace krylov {

/// Solves A x = b for any square A and M. At and Mt are their adjoints (conjugate transposes). A
/// step takes one product with each of the four. Otherwise as `cg`.
template <operator_operand Operator, operator_operand Adjoint, vector_operand X, vector_operand B,
          monitor_operand Monitor,
          preconditioner_operand Preconditioner = detail::no_preconditioner,
          preconditioner_operand AdjointPreconditioner = detail::no_preconditioner>
solve_result bicg(const context& ctx, Operator&& A, Adjoint&& At, X&& x, const B& b,
                  Monitor&& monitor, Preconditioner&& M = {}, AdjointPreconditioner&& Mt = {}) {
  using namespace detail;
  static_assert(operator_operand<Preconditioner> == operator_operand<AdjointPreconditioner>,
                "spla: bicg needs both M and its adjoint Mt, or neither");
  constexpr const char* call = "krylov::bicg";
  if constexpr (require_one_space<bare<Operator>, bare<Adjoint>, view_t<X>>()) {
    using space = solve_space_t<X>;
    require_square_system(call, A);
    auto pair = operator_pair_for(ctx, call, A, At, x);
    const auto adjoint_of_m =
        preconditioner_for<solve_value_t<X>, space>(call, "Mt", Mt, A.num_cols);
    solve_workspace<space> workspace;
    return solve_with<bicg_method>(ctx, call, pair, workspace, x, b, monitor, M, pair.adjoint(),
                                   *adjoint_of_m);
  } else {
    return {};
  }
}

template <operator_operand Operator, operator_operand Adjoint, vector_operand X, vector_operand B,
          monitor_operand Monitor,
          preconditioner_operand Preconditioner = detail::no_preconditioner,
          preconditioner_operand AdjointPreconditioner = detail::no_preconditioner>
solve_result bicg(Operator&& A, Adjoint&& At, X&& x, const B& b, Monitor&& monitor,
                  Preconditioner&& M = {}, AdjointPreconditioner&& Mt = {}) {
  return krylov::bicg(default_context(), A, At, x, b, monitor, M, Mt);
}

SPLA_WITHOUT_MONITOR(bicg);

}  // namespace krylov
}  // namespace spla
