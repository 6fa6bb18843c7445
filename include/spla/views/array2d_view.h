// A view of a dense matrix.
#pragma once

#include <spla/views/array_view.h>
#include <spla/views/strided_view.h>

#include <cstddef>
#include <string_view>
#include <utility>

namespace spla {
namespace detail {

template <class Order>
SPLA_HOST_DEVICE constexpr std::size_t dense_offset(std::size_t i, std::size_t j,
                                                    std::size_t pitch) {
  return by_rows<Order> ? i * pitch + j : j * pitch + i;
}

// A dense matrix is `lines` runs of `width` consecutive elements, `pitch` apart.
template <class Order>
struct dense_shape {
  std::size_t lines;
  std::size_t width;

  dense_shape(std::size_t rows, std::size_t cols)
      : lines(by_rows<Order> ? rows : cols), width(by_rows<Order> ? cols : rows) {}

  // The elements from the first of the matrix to its last.
  [[nodiscard]] std::size_t extent(std::string_view call, std::size_t pitch) const {
    require_size(call, by_rows<Order> ? "the number of rows" : "the number of columns", lines);
    require_size(call, by_rows<Order> ? "the number of columns" : "the number of rows", width);
    if (pitch < width) {
      fail(call, "the pitch is ", pitch, " but a ", by_rows<Order> ? "row" : "column", " has ",
           width, " elements");
    }
    return lines == 0 || width == 0 ? 0 : checked_product(call, lines - 1, pitch) + width;
  }
};

}  // namespace detail

/// A dense matrix over an `array_view` that someone else owns. Lines (rows, or columns if Order is
/// `column_major`) start `pitch` elements apart; the padding between them is never touched.
template <class ArrayView, class Order = row_major>
class array2d_view {
 public:
  using element_type = typename ArrayView::element_type;
  using value_type = typename ArrayView::value_type;
  using index_type = typename ArrayView::index_type;
  using memory_space = typename ArrayView::memory_space;
  using reference = typename ArrayView::reference;
  using orientation = Order;
  using format = array2d_format;
  using values_array_type = ArrayView;
  using container = array2d<value_type, memory_space, Order>;
  using view = array2d_view;
  using const_view = array2d_view<typename ArrayView::const_view, Order>;
  using row_view = std::conditional_t<detail::by_rows<Order>, ArrayView,
                                      strided_view<element_type, memory_space>>;
  using column_view = std::conditional_t<detail::by_rows<Order>,
                                         strided_view<element_type, memory_space>, ArrayView>;
  using transpose_view = array2d_view<ArrayView, detail::other_order<Order>>;
  template <class OtherSpace>
  struct rebind {
    using type = array2d<value_type, OtherSpace, Order>;
  };

  std::size_t num_rows = 0;
  std::size_t num_cols = 0;
  std::size_t num_entries = 0;
  std::size_t pitch = 0;
  ArrayView values;

  array2d_view() = default;
  array2d_view(const array2d_view&) = default;

  /// Rebinds the view; `copy` copies elements. Assigning to a temporary view does not compile.
  array2d_view& operator=(const array2d_view&) & = default;

  /// The last line needs no padding. Throws `invalid_input_exception` if the pitch is shorter than
  /// a line or `elements` is too short.
  array2d_view(std::size_t rows, std::size_t cols, std::size_t line_pitch, ArrayView elements)
      : num_rows(rows),
        num_cols(cols),
        num_entries(rows * cols),
        pitch(line_pitch),
        values(elements) {
    const std::size_t needed = detail::dense_shape<Order>(rows, cols).extent("array2d_view", pitch);
    if (values.size() < needed) {
      detail::fail("array2d_view", "values has ", values.size(), " elements but a ", rows, " x ",
                   cols, " matrix with pitch ", pitch, " needs ", needed);
    }
  }

  /// Views all of an `array2d`, or of another view, in the same order.
  template <dense_operand Matrix>
    requires(!std::same_as<detail::bare<Matrix>, array2d_view> && lasting_operand<Matrix> &&
             std::same_as<typename detail::bare<Matrix>::orientation, Order> &&
             std::constructible_from<ArrayView, decltype((std::declval<Matrix&>().values))>)
  array2d_view(Matrix&& matrix)
      : array2d_view(matrix.num_rows, matrix.num_cols, matrix.pitch, matrix.values) {}

  /// Element (i, j), unchecked. On the device it is a `device_reference`.
  reference operator()(std::size_t i, std::size_t j) const { return values[offset(i, j)]; }

  /// Row i as a vector. Throws `invalid_input_exception` if there is none.
  [[nodiscard]] row_view row(std::size_t i) const {
    return as_vector<row_view>(block(i, 0, 1, num_cols));
  }

  /// Column j as a vector. Throws `invalid_input_exception` if there is none.
  [[nodiscard]] column_view column(std::size_t j) const {
    return as_vector<column_view>(block(0, j, num_rows, 1));
  }

  /// The `rows` x `cols` part whose first element is (i, j). Throws `invalid_input_exception` if it
  /// reaches outside the matrix.
  [[nodiscard]] array2d_view block(std::size_t i, std::size_t j, std::size_t rows,
                                   std::size_t cols) const {
    if (i > num_rows || rows > num_rows - i || j > num_cols || cols > num_cols - j) {
      detail::fail("array2d", "the ", rows, " x ", cols, " part at (", i, ", ", j,
                   ") reaches outside the ", num_rows, " x ", num_cols, " matrix");
    }
    const std::size_t extent = detail::dense_shape<Order>(rows, cols).extent("array2d", pitch);
    return {rows, cols, pitch, values.subarray(extent == 0 ? 0 : offset(i, j), extent)};
  }

  /// The transpose, over the same memory.
  [[nodiscard]] transpose_view T() const { return {num_cols, num_rows, pitch, values}; }

  /// Views the same memory in another shape, without padding unless a pitch is given. Throws
  /// `invalid_input_exception` if the memory is too short.
  void resize(std::size_t rows, std::size_t cols) {
    resize(rows, cols, detail::dense_shape<Order>(rows, cols).width);
  }
  void resize(std::size_t rows, std::size_t cols, std::size_t line_pitch) {
    ArrayView all = values;
    all.resize(all.capacity());
    *this = array2d_view(rows, cols, line_pitch, all);
  }

  /// Does not compile, and says how to swap the views or their elements.
  template <class View>
  void swap(View&& /*other*/) const {
    detail::refuse_view_swap<View>();
  }

 private:
  [[nodiscard]] std::size_t offset(std::size_t i, std::size_t j) const noexcept {
    return detail::dense_offset<Order>(i, j, pitch);
  }

  template <class Vector>
  static Vector as_vector(const array2d_view& line) {
    if constexpr (Vector::is_contiguous) {
      return line.values;
    } else {
      return {line.values, line.pitch};
    }
  }
};

/// Views a `rows` x `cols` matrix in any contiguous array. Throws as `array2d_view` does.
template <contiguous_operand Array, class Order = row_major>
auto make_array2d_view(std::size_t rows, std::size_t cols, std::size_t pitch, Array&& values,
                       Order /*order*/ = {}) {
  const auto elements = spla::make_array1d_view(std::forward<Array>(values));
  return array2d_view<std::remove_const_t<decltype(elements)>, Order>(rows, cols, pitch, elements);
}

/// Views an `array2d`, or another view; the elements are const if the owner is.
template <dense_operand Matrix>
  requires lasting_operand<Matrix>
auto make_array2d_view(Matrix&& matrix) {
  return spla::make_array2d_view(matrix.num_rows, matrix.num_cols, matrix.pitch, matrix.values,
                                 typename detail::bare<Matrix>::orientation{});
}

}  // namespace spla
