// An operator together with its adjoint.
#pragma once

#include <spla/iterative/solve.h>

#include <string_view>
#include <utility>

namespace spla::detail {

// It acts as A. The adjoint is used as often, so the two are planned together.
template <class T, class Space>
class with_adjoint final : public solver_operator<T, Space> {
 public:
  with_adjoint(operator_pointer<T, Space> A, operator_pointer<T, Space> At)
      : solver_operator<T, Space>(owner_shape(*A)),
        forward_(std::move(A)),
        adjoint_(std::move(At)) {}

  void apply(const context& ctx, const T* x, T* y) override { forward_->apply(ctx, x, y); }

  void apply_with_dots(const context& ctx, const T* x, T* y, const T* w,
                       product_dots<T>* dots) override {
    forward_->apply_with_dots(ctx, x, y, w, dots);
  }

  void expect_many_products(const context& ctx) override {
    forward_->expect_many_products(ctx);
    adjoint_->expect_many_products(ctx);
  }

  [[nodiscard]] const double* largest_in_rows(const context& ctx) override {
    return forward_->largest_in_rows(ctx);
  }

  [[nodiscard]] solver_operator<T, Space>& adjoint() const { return *adjoint_; }

 private:
  operator_pointer<T, Space> forward_;
  operator_pointer<T, Space> adjoint_;
};

// Checks A and At and wraps them, valid for one call.
template <class Operator, class Adjoint, class X>
with_adjoint<solve_value_t<X>, solve_space_t<X>> operator_pair_for(const context& ctx,
                                                                   std::string_view call,
                                                                   Operator& A, Adjoint& At, X& x) {
  require_operator_shape(call, "At", At, A.num_cols, A.num_rows);
  if constexpr (matrix_operand<Adjoint>) {
    require_disjoint(call, "At", input_of(call, At), "x", view_of(call, x));
  }
  return {operator_for(ctx, call, A, x),
          make_solver_operator<solve_value_t<X>, solve_space_t<X>>(ctx, call, At)};
}

}  // namespace spla::detail
