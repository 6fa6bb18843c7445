// Weighted Jacobi relaxation.
//   spla::relaxation::jacobi step(A, /*omega=*/0.67);
//   step(A, b, x);
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/iterative/inverse_diagonal.h>
#include <spla/relaxation/detail/relaxation.h>

#include <string_view>

namespace spla {
namespace detail {

template <class Element>
struct add_weighted_product {
  using result = Element;
  real_t<Element> omega;

  template <class D, class X>
  SPLA_HOST_DEVICE Element operator()(D d, Element r, X x) const {
    return detail::cast<Element>(x) + detail::times<Element>(d, r) * omega;
  }
};

}  // namespace detail

namespace relaxation {

/// x += omega inverse(D) (b - A x), where D is A's diagonal. A step may be given another omega.
template <class T, class Space, class Index = int>
class jacobi : public detail::relaxation_method<jacobi<T, Space, Index>, T, Space, Index,
                                                detail::inverse_diagonal<T, Space>> {
 public:
  jacobi() = default;

  /// Waits. Reads A and throws as `precond::diagonal` does, and throws `invalid_input_exception` if
  /// omega is not finite.
  template <matrix_operand Matrix>
  jacobi(const context& ctx, const Matrix& A, double omega = 1)
      : omega_(detail::checked_weight(name, omega)) {
    this->set_up(ctx, A);
    this->reserve_work(ctx);
  }

  template <matrix_operand Matrix>
  explicit jacobi(const Matrix& A, double omega = 1)
      : jacobi(detail::after_all_streams(Space{}), A, omega) {}

 private:
  friend detail::method_access;
  static constexpr std::string_view name = "relaxation::jacobi";

  void build(const context& ctx, std::string_view call, const detail::inverse_diagonal<T, Space>& A,
             bool /*keeps_pattern*/) {
    A.store(ctx, call, reciprocals_);
  }

  template <class Operator, class Step>
  void apply(const context& ctx, Operator& A, const Step& step) const {
    apply(ctx, A, step, omega_);
  }

  template <class Operator, class Element, class X>
  void apply(const context& ctx, Operator& /*A*/,
             const detail::relaxation_step<Element, X, Space>& step, double omega) const {
    using namespace detail;
    const auto weight = static_cast<real_t<Element>>(checked_weight(name, omega));
    detail::transform(ctx, name, add_weighted_product<Element>{weight}, "x", step.x,
                      named_input("d", reciprocals_), named_input("r", step.residual()),
                      named_input("x", step.x));
  }

  double omega_ = 1;
  array1d<T, Space> reciprocals_;
};

SPLA_DEDUCE_METHOD(jacobi);

}  // namespace relaxation
}  // namespace spla
