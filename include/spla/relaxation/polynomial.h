// Relaxation by a polynomial in the matrix.
//   spla::relaxation::polynomial step(A);
//   step(A, b, x);
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/eigen/spectral_radius.h>
#include <spla/formats/csr_adapter.h>
#include <spla/relaxation/detail/relaxation.h>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace spla::relaxation {

/// Which polynomial a list of coefficients describes.
enum class polynomial_form : std::uint8_t {
  /// p itself.
  correction,
  /// 1 - t p(t), by which a step multiplies the residual. The list's last number is taken to be 1.
  residual
};

/// x += p(A) (b - A x). Coefficients run from the highest power down to the constant. A step may be
/// given other coefficients of p as its last argument, and waits if they are on the device.
template <class T, class Space, class Index = int>
class polynomial : public detail::relaxation_method<polynomial<T, Space, Index>, T, Space, Index,
                                                    detail::ordered_csr<Index, T, Space>, 3> {
 public:
  polynomial() = default;

  /// For a Hermitian positive definite matrix or view in `Space`: the quadratic p that best damps
  /// the eigenvalues from 1/30 to 1.1 times an estimate of the largest. `update_values` estimates
  /// it again.
  ///
  /// Waits. Throws `invalid_input_exception` if A is not square, `format_exception` for broken
  /// indices, and `numerical_exception` if A is zero or not finite.
  template <matrix_operand Matrix>
  polynomial(const context& ctx, const Matrix& A) : follows_spectrum_(true) {
    // 1 - t p(t) is the cubic Chebyshev polynomial of the interval, divided by its value at 0.
    const auto interval = detail::smoothing_interval::below(1);
    const double c = interval.centre();
    const double w = interval.half_width();
    const double at_zero = c * (4 * c * c - 3 * w * w);
    coefficients_ = {4 / at_zero, -12 * c / at_zero, (12 * c * c - 3 * w * w) / at_zero};
    this->set_up(ctx, A);
    this->reserve_work(ctx);
  }

  /// For any square A, with the caller's coefficients in either space. Throws
  /// `invalid_input_exception` also if p has no coefficient or one that is not finite.
  template <matrix_operand Matrix, vector_operand Coefficients>
  polynomial(const context& ctx, const Matrix& A, const Coefficients& coefficients,
             polynomial_form form)
      : coefficients_(fetch(ctx, coefficients, form)) {
    this->set_up(ctx, A);
    this->reserve_work(ctx);
  }

  template <matrix_operand Matrix>
  explicit polynomial(const Matrix& A) : polynomial(detail::after_all_streams(Space{}), A) {}
  template <matrix_operand Matrix, vector_operand Coefficients>
  polynomial(const Matrix& A, const Coefficients& coefficients, polynomial_form form)
      : polynomial(
            detail::after_all_streams(detail::space_of<Matrix, detail::input_t<Coefficients>>{}), A,
            coefficients, form) {}

  /// These do not compile, and say how to name the form.
  template <matrix_operand Matrix, vector_operand Coefficients>
  polynomial(const Matrix& /*A*/, const Coefficients& /*coefficients*/) {
    static_assert(
        detail::never<Matrix>,
        "spla: follow the coefficients with relaxation::polynomial_form::residual if they "
        "are those of 1 - t p(t), as in CUSP, or with polynomial_form::correction if they "
        "are those of p");
  }
  template <matrix_operand Matrix, vector_operand Coefficients>
  polynomial(const context& /*ctx*/, const Matrix& A, const Coefficients& coefficients)
      : polynomial(A, coefficients) {}

 private:
  friend detail::method_access;
  static constexpr std::string_view name = "relaxation::polynomial";
  using list = std::vector<detail::common_t<T, double>>;

  template <class Coefficients>
  static list fetch(const context& ctx, const Coefficients& coefficients, polynomial_form form) {
    list fetched;
    spla::copy(ctx, coefficients, fetched);
    if (form == polynomial_form::residual && !fetched.empty()) {
      fetched.pop_back();
      for (auto& coefficient : fetched) coefficient = -coefficient;
    }
    if (fetched.empty()) detail::fail(name, "there are no coefficients");
    for (std::size_t k = 0; k < fetched.size(); ++k) {
      if (!detail::is_finite(fetched[k])) {
        detail::fail(name, "coefficient ", k, " is not finite");
      }
    }
    return fetched;
  }

  void build(const context& ctx, std::string_view call,
             const detail::ordered_csr<Index, T, Space>& A, bool /*keeps_pattern*/) {
    using namespace detail;
    if (!follows_spectrum_ || A.view.num_rows == 0) return;
    const double radius = lanczos_radius(ctx, call, map_of(ctx, call, A.view), radius_steps);
    if (!is_usable_pivot(static_cast<real_t<T>>(radius), true)) {
      fail_at(call, numerical_cause::singular, 0, 0,
              "A's spectral radius is zero or out of its type's range");
    }
    unit_ = radius;
  }

  template <class Operator, class Step>
  void apply(const context& ctx, Operator& A, const Step& step) const {
    add_polynomial(ctx, A, step, coefficients_, unit_);
  }

  template <class Operator, class Step, vector_operand Coefficients>
  void apply(const context& ctx, Operator& A, const Step& step,
             const Coefficients& coefficients) const {
    add_polynomial(ctx, A, step, fetch(ctx, coefficients, polynomial_form::correction), 1);
  }

  // Adds p(A / unit) r / unit by Horner's rule. Powers of the unit itself might overflow.
  template <class Operator, class Step>
  static void add_polynomial(const context& ctx, Operator& A, const Step& step, const list& p,
                             double unit) {
    const auto r = step.residual();
    const auto sum = step.spare(1);
    const auto product = step.spare(2);
    blas::axpby(ctx, r, r, sum, p[0] / unit, 0);
    for (std::size_t k = 1; k < p.size(); ++k) {
      detail::apply_operator(ctx, name, A, sum, product);
      blas::axpby(ctx, product, r, sum, 1 / unit, p[k] / unit);
    }
    blas::axpy(ctx, sum, step.x, 1);
  }

  list coefficients_;
  double unit_ = 1;
  bool follows_spectrum_ = false;
};

SPLA_DEDUCE_METHOD(polynomial);

}  // namespace spla::relaxation
