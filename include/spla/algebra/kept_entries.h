// Makes a matrix of some of another's entries: a triangle, or those that are not small.
#pragma once

#include <spla/core/scalar.h>
#include <spla/formats/store_triplets.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

namespace spla {
namespace detail {

// The sorted, unique entries of a matrix, with duplicates added for an output of type Target.
template <class Target, class Matrix>
auto merged_entries(const context& ctx, std::string_view call, const Matrix& matrix) {
  using view = input_t<Matrix>;
  using sum = sum_t<typename view::value_type, Target>;
  return detail::to_triplets<typename triplet_index<view>::type, sum>(ctx, call,
                                                                      input_of(call, matrix));
}

// Triplets for device code.
template <class Index, class Value>
struct entry_reader {
  const Index* rows;
  const Index* columns;
  const Value* values;

  [[nodiscard]] SPLA_HOST_DEVICE std::size_t row(std::size_t k) const {
    return static_cast<std::size_t>(rows[k]);
  }
  [[nodiscard]] SPLA_HOST_DEVICE std::size_t column(std::size_t k) const {
    return static_cast<std::size_t>(columns[k]);
  }
  [[nodiscard]] SPLA_HOST_DEVICE compute_t<Value> value(std::size_t k) const {
    return detail::read(values[k]);
  }
};

template <class Index, class Value, class Space>
entry_reader<Index, Value> reader_of(const triplets<Index, Value, Space>& entries) {
  return {entries.rows.data(), entries.columns.data(), entries.values.data()};
}

// The index type of triplets on their way from one matrix to another.
template <class From, class To>
using passing_index_t =
    typename triplet_index<std::conditional_t<sparse_operand<To>, To, From>>::type;

template <class Reader, class Keep>
struct is_kept {
  Reader entries;
  Keep keep;

  SPLA_HOST_DEVICE bool operator()(std::size_t k) const {
    return keep(entries.row(k), entries.column(k), entries.value(k));
  }
};

template <class Reader, class Writer>
struct gather_kept {
  Reader entries;
  const std::uint64_t* places;
  Writer write;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    write(k, entries.row(places[k]), entries.column(places[k]), entries.value(places[k]));
  }
};

// Gives `to` the entries for which keep(row, column, value) holds once duplicates are added.
template <class From, class Keep, class To>
void store_kept(const context& ctx, std::string_view call, const From& from, const Keep& keep,
                To& to) {
  using space = typename From::memory_space;
  using index = passing_index_t<From, To>;
  using sum = sum_t<typename From::value_type, typename To::value_type>;
  detail::require_shape_storable(call, from.num_rows, from.num_cols, to);
  const auto all = detail::merged_entries<typename To::value_type>(ctx, call, from);
  auto entries = detail::reader_of(all);
  const auto places = detail::select(ctx, space{}, all.values.size(),
                                     is_kept<decltype(entries), Keep>{entries, keep});
  require_index_fits<index>(call, "the number of entries", places.size());
  triplets<index, sum, space> kept(ctx, from.num_rows, from.num_cols, places.size());
  detail::for_each(
      ctx, space{}, places.size(),
      gather_kept<decltype(entries), decltype(kept.write())>{entries, places.data(), kept.write()});
  detail::store_triplets(ctx, call, std::move(kept), to);
}

struct is_not_small {
  double tolerance;

  template <class Value>
  SPLA_HOST_DEVICE bool operator()(std::size_t /*row*/, std::size_t /*column*/,
                                   const Value& value) const {
    return !(detail::wide_modulus(value) <= tolerance);
  }
};

}  // namespace detail

/// Gives B the matrix A without the entries whose modulus, once duplicates are added, is at most
/// `tolerance`; by default, without its explicit zeros. A NaN is never small, and the diagonal is
/// not exempt. The comparison is in double.
///
/// B may be A, or have another format, space and types. Waits, and treats B and throws as `convert`
/// does. Throws `invalid_input_exception` for a tolerance that is negative or NaN.
template <matrix_operand Matrix, matrix_operand Result>
void drop_small_entries(const context& ctx, const Matrix& A, Result&& B, double tolerance = 0) {
  constexpr const char* call = "drop_small_entries";
  if (std::isnan(tolerance) || tolerance < 0) {
    detail::fail(call, "the tolerance is ", tolerance < 0 ? "negative" : "NaN",
                 " but must be at least 0");
  }
  detail::store_kept(ctx, call, A, detail::is_not_small{tolerance}, B);
}

template <matrix_operand Matrix, matrix_operand Result>
void drop_small_entries(const Matrix& A, Result&& B, double tolerance = 0) {
  spla::drop_small_entries(default_context(), A, B, tolerance);
}

namespace detail {

struct in_triangle {
  bool is_lower;
  std::ptrdiff_t offset;

  template <class Value>
  SPLA_HOST_DEVICE bool operator()(std::size_t row, std::size_t column,
                                   const Value& /*value*/) const {
    const auto diagonal = static_cast<std::ptrdiff_t>(column - row);
    return is_lower ? diagonal <= offset : diagonal >= offset;
  }
};

}  // namespace detail

/// Gives L the shape of A and its entries (i, j) with j - i <= `offset`: 0 keeps the diagonal and
/// -1 leaves it out. L may be A, or have another format, space and types. Waits, and treats L and
/// throws as `convert` does.
template <matrix_operand Matrix, matrix_operand Result>
void lower_triangle(const context& ctx, const Matrix& A, Result&& L, std::ptrdiff_t offset = 0) {
  detail::store_kept(ctx, "lower_triangle", A, detail::in_triangle{true, offset}, L);
}

template <matrix_operand Matrix, matrix_operand Result>
void lower_triangle(const Matrix& A, Result&& L, std::ptrdiff_t offset = 0) {
  spla::lower_triangle(default_context(), A, L, offset);
}

/// As `lower_triangle`, for j - i >= `offset`: 0 keeps the diagonal and 1 leaves it out.
template <matrix_operand Matrix, matrix_operand Result>
void upper_triangle(const context& ctx, const Matrix& A, Result&& U, std::ptrdiff_t offset = 0) {
  detail::store_kept(ctx, "upper_triangle", A, detail::in_triangle{false, offset}, U);
}

template <matrix_operand Matrix, matrix_operand Result>
void upper_triangle(const Matrix& A, Result&& U, std::ptrdiff_t offset = 0) {
  spla::upper_triangle(default_context(), A, U, offset);
}

}  // namespace spla
