// Successive over-relaxation, a colour at a time.
//   spla::relaxation::sor step(A, /*omega=*/1.5);
//   step(A, b, x);
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/relaxation/detail/successive.h>

#include <string_view>

namespace spla::relaxation {

/// As `gauss_seidel`, but each unknown moves omega times as far. A step may be given another omega,
/// another direction, or both in that order, as its last arguments.
template <class T, class Space, class Index = int>
class sor : public detail::successive_relaxation<sor<T, Space, Index>, T, Space, Index> {
 public:
  sor() = default;

  /// Waits. Throws as `gauss_seidel` does, and `invalid_input_exception` unless 0 < omega < 2.
  template <matrix_operand Matrix>
  sor(const context& ctx, const Matrix& A, double omega, sweep direction = SYMMETRIC)
      : omega_(omega), direction_(direction) {
    this->require_settings(omega, direction);
    this->set_up(ctx, A);
    this->reserve_work(ctx);
  }

  template <matrix_operand Matrix>
  sor(const Matrix& A, double omega, sweep direction = SYMMETRIC)
      : sor(detail::after_all_streams(Space{}), A, omega, direction) {}

 private:
  friend detail::method_access;
  static constexpr std::string_view name = "relaxation::sor";

  template <class Operator, class Step>
  void apply(const context& ctx, Operator& /*A*/, const Step& step) const {
    this->correct(ctx, step, omega_, direction_);
  }

  template <class Operator, class Step>
  void apply(const context& ctx, Operator& /*A*/, const Step& step, double omega) const {
    this->correct(ctx, step, omega, direction_);
  }

  template <class Operator, class Step>
  void apply(const context& ctx, Operator& /*A*/, const Step& step, sweep direction) const {
    this->correct(ctx, step, omega_, direction);
  }

  template <class Operator, class Step>
  void apply(const context& ctx, Operator& /*A*/, const Step& step, double omega,
             sweep direction) const {
    this->correct(ctx, step, omega, direction);
  }

  double omega_ = 1;
  sweep direction_ = SYMMETRIC;
};

SPLA_DEDUCE_METHOD(sor);

}  // namespace spla::relaxation
