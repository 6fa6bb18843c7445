// Brings an operand into a solve's own storage, checking its values on the way.
#pragma once

#include <spla/backend/cuda/blas.h>
#include <spla/backend/cuda/lapack.h>
#include <spla/backend/host/blas.h>
#include <spla/backend/host/lapack.h>
#include <spla/dense/options.h>
#include <spla/formats/array2d.h>
#include <spla/formats/dense_operands.h>
#include <spla/triangular/empty_triangle.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>
#include <utility>

namespace spla::detail {

// The relative size that rounding can give to a pivot that is exactly zero in theory.
template <class T>
double noise_level(std::size_t size) {
  return 16 * std::sqrt(static_cast<double>(size)) * epsilon<T>;
}

// Elements are numbered row by row, so that the first fault is the same in any layout.
template <class T>
struct is_faulty {
  dense_block<const T> matrix;
  triangle part;
  double allowed_asymmetry;  // infinity looks for values that are not finite instead
  bool per_diagonal;         // the allowance is a fraction of the two diagonal elements' mean

  SPLA_HOST_DEVICE bool operator()(std::size_t k) const {
    const std::size_t i = k / matrix.cols;
    const std::size_t j = k % matrix.cols;
    if ((part == triangle::lower && i < j) || (part == triangle::upper && i > j)) return false;
    if (std::isinf(allowed_asymmetry)) return std::isinf(magnitude(matrix.value(i, j)));
    const double allowed = allowed_asymmetry * (per_diagonal ? root_at(i) * root_at(j) : 1);
    return (part == triangle::both || i == j) &&
           magnitude(matrix.value(i, j) - spla::conj(matrix.value(j, i))) > allowed;
  }

  [[nodiscard]] SPLA_HOST_DEVICE double root_at(std::size_t i) const {
    return std::sqrt(static_cast<double>(magnitude(matrix.value(i, i))));
  }
};

template <class Space, class T>
std::pair<std::size_t, std::size_t> first_fault(const context& ctx, Space space,
                                                dense_block<const T> matrix, triangle part,
                                                double allowed_asymmetry = INFINITY,
                                                bool per_diagonal = false) {
  const std::size_t k =
      detail::find_first(ctx, space, matrix.rows * matrix.cols,
                         is_faulty<T>{matrix, part, allowed_asymmetry, per_diagonal});
  return {k / matrix.cols, k % matrix.cols};
}

template <class Space, class T>
[[noreturn]] void fail_not_finite(const context& ctx, Space space, std::string_view call,
                                  std::string_view name, dense_block<const T> matrix,
                                  triangle part) {
  const auto [i, j] = detail::first_fault(ctx, space, matrix, part);
  fail_at(call, numerical_cause::not_finite, i, j, name, " is not finite at (", i, ", ", j, ")");
}

// The operand itself if it has the right space and type, else a copy in `landing`, of its shape.
template <class Space, class T, class View>
dense_block<const T> bring(const context& ctx, std::string_view call, const View& from,
                           dense_block<T> landing) {
  static_assert(library_value<T>, "spla: dense solves take float, double and their complex forms");
  static_assert(
      !any_on_device<typename View::memory_space> || any_on_device<Space>,
      "spla: the matrix was factored in host memory but this operand is in device memory");
  if constexpr (std::same_as<typename View::memory_space, Space> &&
                std::same_as<typename View::value_type, T>) {
    return block_of(from);
  } else {
    const auto target = view_of_block<Space>(landing);
    if constexpr (dense_operand<View>) {
      detail::copy_elements(ctx, call, from, target);
    } else {
      detail::copy_elements(ctx, call, from, target.column(0));
    }
    return landing.read_only();
  }
}

// Copies, and returns the largest magnitude. The two may be the same elements. Waits.
template <class Space, class T>
double load_block(const context& ctx, Space space, std::string_view call, std::string_view name,
                  dense_block<const T> from, dense_block<T> to) {
  const double largest = detail::copy_and_survey(ctx, space, from, to).largest;
  if (std::isinf(largest)) fail_not_finite(ctx, space, call, name, from, triangle::both);
  return largest;
}

template <class Space, class T, class View>
double load(const context& ctx, Space space, std::string_view call, std::string_view name,
            const View& from, dense_block<T> to) {
  return detail::load_block(ctx, space, call, name, bring<Space>(ctx, call, from, to), to);
}

// Loads A if it is at least as tall as it is wide, else its adjoint. Returns what it copied from,
// and the largest magnitude.
template <class Space, class T, class View>
std::pair<dense_block<const T>, double> load_tall(const context& ctx, Space space,
                                                  std::string_view call, const View& from,
                                                  dense_storage<T, Space>& to) {
  to.reshape(ctx, greater(from.num_rows, from.num_cols), lesser(from.num_rows, from.num_cols));
  if (from.num_rows >= from.num_cols) {
    const auto source = bring<Space>(ctx, call, from, to.block());
    return {source, detail::load_block(ctx, space, call, "A", source, to.block())};
  }
  auto source = bring<Space>(ctx, call, from.T(), to.block());
  source.conjugated = true;
  const double largest =
      detail::load_block(ctx, space, call, "A", source.flipped(), to.block().flipped());
  return {source, largest};
}

// Returns the original matrix in memory that factoring `loaded` will not overwrite: `source` if
// that is separate, or else a copy in `spare`.
template <class Space, class T>
dense_block<const T> keep_original(const context& ctx, dense_block<const T> source,
                                   dense_block<T> loaded, dense_storage<T, Space>& spare) {
  if (source.data != loaded.data) return source;
  spare.reshape(ctx, loaded.rows, loaded.cols);
  detail::copy_block(ctx, Space{}, loaded.read_only(), spare.block());
  return spare.input();
}

template <class T>
[[noreturn]] void fail_not_hermitian(std::string_view call, std::size_t i, std::size_t j) {
  fail_at(call, numerical_cause::not_hermitian, i, j, "A is not ",
          complex_value<T> ? "Hermitian" : "symmetric", " at (", i, ", ", j, ")",
          i == j ? "" : "; if only one triangle is filled in, pass spla::triangle::lower or upper");
}

template <class T>
struct diagonal_is_under {
  dense_block<const T> matrix;
  double size;

  SPLA_HOST_DEVICE bool operator()(std::size_t i) const {
    return magnitude(matrix.value(i, i)) < size;
  }
};

template <class T>
struct holds_value_above_diagonal {
  dense_block<const T> matrix;

  SPLA_HOST_DEVICE bool operator()(std::size_t k) const {
    const std::size_t i = k % matrix.rows;
    const std::size_t j = k / matrix.rows;
    return i < j && is_meant_as_value(matrix.value(i, j));
  }
};

// Sets the scale for the symmetry test. In a definite matrix each element is compared with its two
// diagonal elements, so huge rows hide nothing. In any other, with the largest element.
enum class definiteness : std::uint8_t { positive, unknown };

// Throws unless `source`, which `found` describes, is finite, Hermitian to within the square root
// of epsilon, and not filled only in the triangle opposite `part`.
template <class Space, class T>
void require_hermitian(const context& ctx, Space space, std::string_view call,
                       dense_block<const T> source, triangle part, definiteness kind,
                       survey found) {
  const std::size_t n = source.rows;
  if (std::isinf(found.largest)) fail_not_finite(ctx, space, call, "A", source, part);
  if (part != triangle::both && found.off_diagonal == 0) {
    const holds_value_above_diagonal<T> is_filled{part == triangle::lower ? source
                                                                          : source.flipped()};
    if (detail::find_first(ctx, space, n * n, is_filled) != n * n) fail_empty_triangle(call, part);
  }
  if (found.asymmetry == 0) return;
  const double half_digits = std::sqrt(epsilon<T>);
  const double size_needed = found.asymmetry / half_digits;
  const bool per_diagonal = kind == definiteness::positive;
  if (per_diagonal
          ? detail::find_first(ctx, space, n, diagonal_is_under<T>{source, size_needed}) == n
          : found.largest >= size_needed) {
    return;
  }
  const auto [i, j] = detail::first_fault(
      ctx, space, source, part, half_digits * (per_diagonal ? 1 : found.largest), per_diagonal);
  if (i != n) fail_not_hermitian<T>(call, i, j);
}

// Writes the lower triangle and, if `fills`, its mirror. The two may be the same
// memory. Returns the largest magnitude. Waits.
template <class Space, class T>
double load_hermitian(const context& ctx, Space space, std::string_view call,
                      dense_block<const T> source, triangle part, definiteness kind, bool fills,
                      dense_block<T> to) {
  const bool in_place = source.data == to.data;
  dense_block<T> first_target = to;
  if (in_place) first_target.data = nullptr;  // a fault must still be there to be found
  const survey found = detail::copy_hermitian(ctx, space, source, first_target, part, fills);
  detail::require_hermitian(ctx, space, call, source, part, kind, found);
  if (in_place) detail::copy_hermitian(ctx, space, source, to, part, fills);
  return found.largest;
}

// Whether the argument is a moved owner whose storage a factor can reuse. That is impossible where
// the factor needs spare columns.
template <class Matrix, class T, class Space>
concept surrendered = !std::is_reference_v<Matrix> && !std::is_const_v<Matrix> && owner<Matrix> &&
                      std::same_as<typename Matrix::values_array_type, array1d<T, Space>> &&
                      dense_storage<T, Space>::spare_columns == 0;

// Gives `storage` the shape of A, and returns A's elements in Space, possibly in `storage` itself.
// A moved matrix becomes the storage if it is stored by columns, or is Hermitian.
template <bool Hermitian, class T, class Space, class Matrix>
dense_block<const T> take_matrix(const context& ctx, std::string_view call, Matrix&& matrix,
                                 dense_storage<T, Space>& storage) {
  const auto view = detail::input_of(call, matrix);
  if constexpr (surrendered<Matrix, T, Space> &&
                (Hermitian || !by_rows<typename bare<Matrix>::orientation>)) {
    bare<Matrix> taken = std::forward<Matrix>(matrix);
    storage = {array_access::release(taken.values), view.num_rows, view.num_cols, view.pitch};
    return block_of(view);
  } else {
    if (share_memory(view, storage.view())) fail(call, "A shares memory with this factor");
    storage.reshape_to_keep(ctx, view.num_rows, view.num_cols);
    return bring<Space>(ctx, call, view, storage.block());
  }
}

}  // namespace spla::detail
