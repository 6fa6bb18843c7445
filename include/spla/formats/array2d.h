// A dense matrix that owns its elements, in host or device memory.
#pragma once

#include <spla/core/owner_shape.h>
#include <spla/formats/array1d.h>
#include <spla/formats/store_triplets.h>
#include <spla/views/array2d_view.h>

#include <cstddef>
#include <initializer_list>
#include <utility>

namespace spla {

/// A dense matrix, `row_major` unless Order says otherwise. Its lines (rows, or columns) start
/// `pitch` elements apart in `values`. Members wait and throw as `array1d`'s do.
template <class Value, class Space, class Order>
class array2d : public detail::owner_shape {
  using shape = detail::dense_shape<Order>;

 public:
  using value_type = Value;
  using memory_space = Space;
  using orientation = Order;
  using format = array2d_format;
  using values_array_type = array1d<Value, Space>;
  using container = array2d;
  using view = array2d_view<typename values_array_type::view, Order>;
  using const_view = typename view::const_view;
  using index_type = typename view::index_type;
  using reference = typename view::reference;
  using const_reference = typename const_view::reference;
  using row_view = typename view::row_view;
  using column_view = typename view::column_view;
  using const_row_view = typename const_view::row_view;
  using const_column_view = typename const_view::column_view;
  template <class OtherSpace>
  using rebind = typename view::template rebind<OtherSpace>;

  std::size_t pitch = 0;
  values_array_type values;

  array2d() = default;

  /// All zeros.
  array2d(std::size_t rows, std::size_t cols) : array2d(default_context(), rows, cols) {}
  array2d(const context& ctx, std::size_t rows, std::size_t cols)
      : owner_shape(rows, cols, rows * cols),
        pitch(shape(rows, cols).width),
        values(ctx, storage_size(rows, cols, pitch)) {}

  /// All `value`, with no padding unless a pitch is given.
  array2d(std::size_t rows, std::size_t cols, const Value& value)
      : array2d(default_context(), rows, cols, value) {}
  array2d(std::size_t rows, std::size_t cols, const Value& value, std::size_t line_pitch)
      : array2d(default_context(), rows, cols, value, line_pitch) {}
  array2d(const context& ctx, std::size_t rows, std::size_t cols, const Value& value)
      : array2d(ctx, rows, cols, value, shape(rows, cols).width) {}
  array2d(const context& ctx, std::size_t rows, std::size_t cols, const Value& value,
          std::size_t line_pitch)
      : owner_shape(rows, cols, rows * cols),
        pitch(line_pitch),
        values(ctx, storage_size(rows, cols, pitch), value) {}

  /// Row by row, whatever the order: `{{1, 2}, {3, 4}}`. Throws `invalid_input_exception` if the
  /// rows differ in length.
  array2d(std::initializer_list<std::initializer_list<Value>> rows) {
    array2d<Value, host_memory> staged(rows.size(), rows.size() == 0 ? 0 : rows.begin()->size());
    std::size_t i = 0;
    for (const auto& row : rows) {
      if (row.size() != staged.num_cols) {
        detail::fail("array2d", "row ", i, " has ", row.size(), " elements but row 0 has ",
                     staged.num_cols);
      }
      spla::copy(row, staged.row(i++));
    }
    *this = staged;
  }

  /// A copy of any matrix, or of a vector as one column, as by `copy`.
  template <any_operand Source>
  array2d(const Source& source) {
    detail::assign(default_context(), "array2d", source, *this);
  }
  template <any_operand Source>
  array2d(const context& ctx, const Source& source) {
    detail::copy_and_wait(ctx, "array2d", source, *this);
  }

  array2d(const array2d&) = default;
  array2d(array2d&&) noexcept = default;
  array2d& operator=(array2d&&) noexcept = default;
  ~array2d() = default;

  /// As by `copy`: the storage and pitch stay if the shape does.
  array2d& operator=(const array2d& other) {
    if (this != &other) operator=(const_view(other));
    return *this;
  }
  template <any_operand Source>
  array2d& operator=(const Source& source) {
    detail::assign(detail::array_access::home(values), "array2d", source, *this);
    return *this;
  }

  /// Element (i, j), unchecked. On the device it is a `device_reference`.
  reference operator()(std::size_t i, std::size_t j) {
    return values[detail::dense_offset<Order>(i, j, pitch)];
  }
  const_reference operator()(std::size_t i, std::size_t j) const {
    return values[detail::dense_offset<Order>(i, j, pitch)];
  }

  /// Views of a row, a column, a part and the transpose, as `array2d_view` gives them.
  [[nodiscard]] row_view row(std::size_t i) & { return view(*this).row(i); }
  [[nodiscard]] const_row_view row(std::size_t i) const& { return const_view(*this).row(i); }
  [[nodiscard]] column_view column(std::size_t j) & { return view(*this).column(j); }
  [[nodiscard]] const_column_view column(std::size_t j) const& {
    return const_view(*this).column(j);
  }
  [[nodiscard]] view block(std::size_t i, std::size_t j, std::size_t rows, std::size_t cols) & {
    return view(*this).block(i, j, rows, cols);
  }
  [[nodiscard]] const_view block(std::size_t i, std::size_t j, std::size_t rows,
                                 std::size_t cols) const& {
    return const_view(*this).block(i, j, rows, cols);
  }
  [[nodiscard]] typename view::transpose_view T() & { return view(*this).T(); }
  [[nodiscard]] typename const_view::transpose_view T() const& { return const_view(*this).T(); }

  /// Deleted, because a view of a temporary would dangle.
  void row(std::size_t) const&& = delete;
  void column(std::size_t) const&& = delete;
  void block(std::size_t, std::size_t, std::size_t, std::size_t) const&& = delete;
  void T() const&& = delete;

  /// Elements keep their (i, j), and new ones are zero. There is padding only if a pitch is given.
  void resize(std::size_t rows, std::size_t cols) { resize(rows, cols, shape(rows, cols).width); }
  void resize(std::size_t rows, std::size_t cols, std::size_t line_pitch) {
    if (rows == num_rows && cols == num_cols && line_pitch == pitch) return;
    const context home = detail::array_access::home(values);
    values_array_type resized(home, storage_size(rows, cols, line_pitch));
    const std::size_t kept_rows = detail::lesser(rows, num_rows);
    const std::size_t kept_cols = detail::lesser(cols, num_cols);
    view kept = view(rows, cols, line_pitch, resized).block(0, 0, kept_rows, kept_cols);
    detail::assign(home, "array2d", block(0, 0, kept_rows, kept_cols), kept);
    owner_shape::operator=({rows, cols, rows * cols});
    pitch = line_pitch;
    values.swap(resized);
  }

  void swap(array2d& other) noexcept { std::swap(*this, other); }

 private:
  static std::size_t storage_size(std::size_t rows, std::size_t cols, std::size_t line_pitch) {
    if (shape(rows, cols).extent("array2d", line_pitch) == 0) return 0;
    return detail::checked_product("array2d", shape(rows, cols).lines, line_pitch);
  }
};

}  // namespace spla
