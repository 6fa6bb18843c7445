// A + shift I.
#pragma once

#include <spla/detail/solve/solver_operator.h>

#include <cstddef>

namespace spla::detail {

// Adds shift x to y, and gives the dots of the sum.
template <class T>
struct shift_element {
  T shift;
  const T* x;
  T* y;
  const T* w;

  SPLA_HOST_DEVICE product_dots<T> operator()(std::size_t i) const {
    const T sum = y[i] + shift * x[i];
    y[i] = sum;
    return product_dots<T>::of(w[i], sum);
  }
};

template <class T, class Space>
class shifted_operator final : public solver_operator<T, Space> {
 public:
  T shift{};

  shifted_operator(const context& ctx, solver_operator<T, Space>& A)
      : solver_operator<T, Space>(owner_shape(A)), unshifted_(&A), unread_dots_(ctx, 1) {}

  void apply(const context& ctx, const T* x, T* y) override {
    apply_with_dots(ctx, x, y, x, unread_dots_.data());
  }

  void apply_with_dots(const context& ctx, const T* x, T* y, const T* w,
                       product_dots<T>* dots) override {
    if (shift == T()) {
      unshifted_->apply_with_dots(ctx, x, y, w, dots);
      return;
    }
    unshifted_->apply(ctx, x, y);
    detail::fold(ctx, Space{}, this->num_rows,
                 store_total<product_dots<T>, shift_element<T>>{{shift, x, y, w}, dots});
  }

  void expect_many_products(const context& ctx) override { unshifted_->expect_many_products(ctx); }

 private:
  solver_operator<T, Space>* unshifted_;
  buffer<product_dots<T>, Space> unread_dots_;
};

}  // namespace spla::detail
