// Gauss-Seidel relaxation, a colour at a time.
//   spla::relaxation::gauss_seidel step(A, spla::relaxation::FORWARD);
//   step(A, b, x);
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/relaxation/detail/successive.h>

#include <string_view>

namespace spla::relaxation {

/// Solves each row for its own unknown in turn, in the order of `colors()`, which is the same in
/// both spaces. It holds a copy of A. A step takes another direction as an optional argument.
template <class T, class Space, class Index = int>
class gauss_seidel
    : public detail::successive_relaxation<gauss_seidel<T, Space, Index>, T, Space, Index> {
 public:
  gauss_seidel() = default;

  /// From any square matrix or view in `Space`. Waits. Throws as `precond::diagonal` does, and
  /// `numerical_exception` for any entry that is not finite.
  template <matrix_operand Matrix>
  gauss_seidel(const context& ctx, const Matrix& A, sweep direction = SYMMETRIC)
      : direction_(direction) {
    this->require_settings(1, direction);
    this->set_up(ctx, A);
    this->reserve_work(ctx);
  }

  template <matrix_operand Matrix>
  explicit gauss_seidel(const Matrix& A, sweep direction = SYMMETRIC)
      : gauss_seidel(detail::after_all_streams(Space{}), A, direction) {}

 private:
  friend detail::method_access;
  static constexpr std::string_view name = "relaxation::gauss_seidel";

  template <class Operator, class Step>
  void apply(const context& ctx, Operator& A, const Step& step) const {
    apply(ctx, A, step, direction_);
  }

  template <class Operator, class Step>
  void apply(const context& ctx, Operator& /*A*/, const Step& step, sweep direction) const {
    this->correct(ctx, step, 1, direction);
  }

  sweep direction_ = SYMMETRIC;
};

SPLA_DEDUCE_METHOD(gauss_seidel);

}  // namespace spla::relaxation
