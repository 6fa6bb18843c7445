// Matrix norms.
#pragma once

#include <spla/algebra/kept_entries.h>
#include <spla/blas/reductions.h>
#include <spla/core/scalar.h>
#include <spla/formats/store_triplets.h>

#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace spla {
namespace detail {

template <class Matrix, class Real = real_t<typename Matrix::value_type>>
using matrix_norm_t = std::conditional_t<std::floating_point<Real>, Real, double>;

struct larger_or_nan {
  template <class Real>
  SPLA_HOST_DEVICE Real operator()(Real a, Real b) const {
    return std::isnan(a) || a > b ? a : b;
  }
};

// The sum of the moduli in the row or column that starts at place k, or 0 if none does. With no
// `lines`, each entry stands alone.
template <class Index, class Value>
struct line_sum {
  std::size_t count;
  const Value* values;
  const Index* lines;
  const position_t<Index>* order;  // null if the lines ascend as they are

  [[nodiscard]] SPLA_HOST_DEVICE std::size_t at(std::size_t k) const {
    return order != nullptr ? order[k] : k;
  }

  [[nodiscard]] SPLA_HOST_DEVICE bool continues(std::size_t k) const {
    return lines != nullptr && k != 0 && k != count && lines[at(k)] == lines[at(k - 1)];
  }

  SPLA_HOST_DEVICE wide_real_t<Value> operator()(std::size_t k) const {
    if (continues(k)) return 0;
    auto sum = detail::wide_modulus(detail::read(values[at(k)]));
    while (continues(++k)) sum += detail::wide_modulus(detail::read(values[at(k)]));
    return sum;
  }
};

enum class summed_over : std::uint8_t { nothing, rows, columns };

template <class Index, class Value, class Space>
wide_real_t<Value> largest_sum(const context& ctx, const triplets<Index, Value, Space>& entries,
                               summed_over kind) {
  line_sum<Index, Value> term{entries.values.size(), entries.values.data(), nullptr, nullptr};
  buffer<position_t<Index>, Space> order;
  if (kind == summed_over::rows) term.lines = entries.rows.data();
  if (kind == summed_over::columns && term.count != 0) {
    const coordinates<Index, Index, Space> flipped{entries.columns.data(), entries.rows.data(),
                                                   term.count, entries.num_cols, entries.num_rows};
    order = detail::sorted_positions<position_t<Index>>(ctx, flipped, false);
    term.lines = entries.columns.data();
    term.order = order.data();
  }
  return detail::reduce<wide_real_t<Value>>(ctx, Space{}, term.count, term, larger_or_nan{});
}

template <class Matrix>
matrix_norm_t<Matrix> matrix_norm(const context& ctx, std::string_view call, const Matrix& A,
                                  summed_over kind) {
  return static_cast<matrix_norm_t<Matrix>>(
      detail::largest_sum(ctx, merged_entries<typename Matrix::value_type>(ctx, call, A), kind));
}

}  // namespace detail

/// The largest sum of moduli in a column of any matrix, once duplicates are added. The result has
/// the matrix's real type, or is a double for integers. It is 0 with no entries and NaN if an entry
/// is. Waits. Throws `format_exception` for a broken sparse matrix.
template <matrix_operand Matrix>
detail::matrix_norm_t<Matrix> norm_1(const context& ctx, const Matrix& A) {
  return detail::matrix_norm(ctx, "norm_1", A, detail::summed_over::columns);
}

template <matrix_operand Matrix>
detail::matrix_norm_t<Matrix> norm_1(const Matrix& A) {
  return spla::norm_1(default_context(), A);
}

/// The largest sum of moduli in a row; otherwise as `norm_1`.
template <matrix_operand Matrix>
detail::matrix_norm_t<Matrix> norm_inf(const context& ctx, const Matrix& A) {
  return detail::matrix_norm(ctx, "norm_inf", A, detail::summed_over::rows);
}

template <matrix_operand Matrix>
detail::matrix_norm_t<Matrix> norm_inf(const Matrix& A) {
  return spla::norm_inf(default_context(), A);
}

/// The largest modulus of an entry; otherwise as `norm_1`.
template <matrix_operand Matrix>
detail::matrix_norm_t<Matrix> norm_max(const context& ctx, const Matrix& A) {
  return detail::matrix_norm(ctx, "norm_max", A, detail::summed_over::nothing);
}

template <matrix_operand Matrix>
detail::matrix_norm_t<Matrix> norm_max(const Matrix& A) {
  return spla::norm_max(default_context(), A);
}

/// The root of the sum of the squared moduli, with no overflow on the way; otherwise as `norm_1`.
template <matrix_operand Matrix>
detail::matrix_norm_t<Matrix> norm_frobenius(const context& ctx, const Matrix& A) {
  const auto entries =
      detail::merged_entries<typename Matrix::value_type>(ctx, "norm_frobenius", A);
  return blas::nrm2(ctx, detail::whole(entries.values));
}

template <matrix_operand Matrix>
detail::matrix_norm_t<Matrix> norm_frobenius(const Matrix& A) {
  return spla::norm_frobenius(default_context(), A);
}

}  // namespace spla
