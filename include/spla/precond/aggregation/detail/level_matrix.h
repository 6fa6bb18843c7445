// A matrix of the hierarchy, whose products do a cycle's vector work as well.
#pragma once

#include <spla/formats/owned_csr.h>
#include <spla/plan/strip_matrix.h>

#include <cstddef>

namespace spla::detail {

// The ring of out = base + weight scale (b - A x), where a null array is left out. Every product of
// a cycle has this form, so one kernel for each layout serves them all.
template <class T>
struct row_step : plus_times<T, T> {
  const T* base;
  const T* scale;
  const T* b;
  real_t<T> weight;

  static row_step product(T* out, const T* base = nullptr) {
    return {{{out, 1, 0}}, base, nullptr, nullptr, -1};
  }
  static row_step residual(T* out, const T* b) { return {{{out, 1, 0}}, nullptr, nullptr, b, 1}; }
  static row_step jacobi(T* out, const T* x, double weight, const T* inverse_diagonal, const T* b) {
    return {{{out, 1, 0}}, x, inverse_diagonal, b, static_cast<real_t<T>>(weight)};
  }

  SPLA_HOST_DEVICE void finish(std::size_t row, T sum) const {
    const T from = base != nullptr ? base[row] : T();
    const T right = b != nullptr ? b[row] : T();
    const T factor = scale != nullptr ? scale[row] : T(1);
    this->update.y[row] = from + weight * factor * (right - sum);
  }

  // For x = 0, which needs no product.
  SPLA_HOST_DEVICE void operator()(std::size_t row) const { finish(row, T()); }
};

template <class Index, class T, class Space>
struct level_matrix {
  owned_csr<Index, T, Space> rows;
  strip_matrix<T, Space> strips;  // in place of the rows, unless it is empty

  // A copy of a const CSR view. Waits.
  template <class Matrix>
  static level_matrix copy_of(const context& ctx, std::string_view call, const Matrix& A) {
    level_matrix copy;
    if (is_worth_a_plan(A)) copy.strips = {ctx, A};
    if (copy.strips.empty()) copy.rows = owned_csr<Index, T, Space>::copy_of(ctx, call, A);
    return copy;
  }

  void multiply(const context& ctx, const T* x, const row_step<T>& step) const {
    if (strips.empty()) {
      detail::multiply_short_rows(ctx, Space{}, rows.view(), x, step);
    } else {
      strips.multiply(ctx, x, step);
    }
  }

  void detach() {
    rows.detach();
    strips.detach();
  }
};

}  // namespace spla::detail
