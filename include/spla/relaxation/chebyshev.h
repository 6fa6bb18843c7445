// Chebyshev acceleration of Jacobi relaxation.
//   spla::relaxation::chebyshev step(A, /*degree=*/3);
//   step(A, b, x);
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/eigen/spectral_radius.h>
#include <spla/formats/csr_adapter.h>
#include <spla/relaxation/detail/relaxation.h>

#include <cmath>
#include <cstddef>
#include <string_view>
#include <utility>

namespace spla {
namespace detail {

template <class T, class Element, class X>
struct advance_chebyshev {
  const T* reciprocals;
  Element* residual;
  const Element* product;  // A times the last change; null before the first
  Element* change;
  X* x;
  real_t<Element> of_change;
  real_t<Element> of_residual;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    if (product != nullptr) residual[i] -= product[i];
    Element next = detail::times<Element>(reciprocals[i], residual[i]) * of_residual;
    if (product != nullptr) next += change[i] * of_change;
    change[i] = next;
    detail::write(x[i], detail::cast<Element>(x[i]) + next);
  }
};

}  // namespace detail

namespace relaxation {

/// Multiplies the error by the polynomial in inverse(D) A, of a given degree, that is smallest on
/// an interval of eigenvalues. D is A's diagonal, and the eigenvalues must be real and positive, as
/// for a Hermitian positive definite A. A step costs `degree` products, and may be given another
/// degree as its last argument.
template <class T, class Space, class Index = int>
class chebyshev : public detail::relaxation_method<chebyshev<T, Space, Index>, T, Space, Index,
                                                   detail::ordered_csr<Index, T, Space>, 3> {
 public:
  chebyshev() = default;

  /// For the interval from 1/30 to 1.1 times `eigen::estimate_rho_Dinv_A(A)`, which `update_values`
  /// works out again. Waits. Throws as that does, and `invalid_input_exception` if the degree is
  /// not positive.
  template <matrix_operand Matrix>
  chebyshev(const context& ctx, const Matrix& A, std::size_t degree = 3)
      : degree_(checked(degree)), follows_spectrum_(true) {
    this->set_up(ctx, A);
    this->reserve_work(ctx);
  }

  /// For the caller's interval, which should reach the largest eigenvalue. Throws
  /// `invalid_input_exception` also unless 0 < lower <= upper and both are finite.
  template <matrix_operand Matrix>
  chebyshev(const context& ctx, const Matrix& A, std::size_t degree, double lower, double upper)
      : degree_(checked(degree)), interval_{lower, upper} {
    if (!std::isfinite(lower) || !std::isfinite(upper) || lower <= 0 || upper < lower) {
      detail::fail(name, "the interval must be finite, with 0 < lower <= upper");
    }
    this->set_up(ctx, A);
    this->reserve_work(ctx);
  }

  template <matrix_operand Matrix>
  explicit chebyshev(const Matrix& A, std::size_t degree = 3)
      : chebyshev(detail::after_all_streams(Space{}), A, degree) {}
  template <matrix_operand Matrix>
  chebyshev(const Matrix& A, std::size_t degree, double lower, double upper)
      : chebyshev(detail::after_all_streams(Space{}), A, degree, lower, upper) {}

  /// The ends of the interval.
  [[nodiscard]] double lower() const { return interval_.lower; }
  [[nodiscard]] double upper() const { return interval_.upper; }

 private:
  friend detail::method_access;
  static constexpr std::string_view name = "relaxation::chebyshev";

  static std::size_t checked(std::size_t degree) {
    detail::require_at_least_one(name, "the degree", degree);
    return degree;
  }

  void build(const context& ctx, std::string_view call,
             const detail::ordered_csr<Index, T, Space>& A, bool /*keeps_pattern*/) {
    using namespace detail;
    array1d<T, Space> reciprocals;
    inverse_diagonal<T, Space>(ctx, call, A.view).store(ctx, call, reciprocals);
    if (follows_spectrum_) {
      interval_ = smoothing_interval::below(
          radius_over_diagonal(ctx, call, map_of(ctx, call, A.view), reciprocals));
    }
    reciprocals_ = std::move(reciprocals);
  }

  template <class Operator, class Step>
  void apply(const context& ctx, Operator& A, const Step& step) const {
    apply(ctx, A, step, degree_);
  }

  template <class Operator, class Element, class X>
  void apply(const context& ctx, Operator& A,
             const detail::relaxation_step<Element, X, Space>& step, std::size_t degree) const {
    using real = detail::real_t<Element>;
    const std::size_t products = checked(degree);
    const auto change = step.spare(1);
    const auto product = step.spare(2);
    const double centre = interval_.centre();
    const double width = interval_.half_width() / centre;
    // Twice the ratio of two successive Chebyshev polynomials at 0, over the relative half width.
    double gain = 2;
    for (std::size_t k = 0; k < products; ++k) {
      if (k != 0) {
        detail::apply_operator(ctx, name, A, change, product);
        gain = 1 / (1 - width * width * gain / 4);
      }
      detail::for_each(
          ctx, Space{}, change.size(),
          detail::advance_chebyshev<T, Element, X>{
              reciprocals_.raw_data(), step.work, k == 0 ? nullptr : product.raw_data(),
              change.raw_data(), step.x.raw_data(), static_cast<real>(gain - 1),
              static_cast<real>((k == 0 ? 1 : gain) / centre)});
    }
  }

  std::size_t degree_ = 3;
  detail::smoothing_interval interval_;
  bool follows_spectrum_ = false;
  array1d<T, Space> reciprocals_;
};

SPLA_DEDUCE_METHOD(chebyshev);

}  // namespace relaxation
}  // namespace spla
