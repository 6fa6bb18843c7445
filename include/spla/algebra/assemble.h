// Builds a matrix from unordered triplets, once or for many sets of values.
#pragma once

#include <spla/core/description.h>
#include <spla/core/owner_shape.h>
#include <spla/formats/csr_adapter.h>
#include <spla/formats/csr_matrix.h>
#include <spla/formats/store_triplets.h>

#include <cstddef>
#include <string_view>
#include <utility>

namespace spla {
namespace detail {

// A caller's row and column indices, made contiguous and checked against the shape.
template <class Space, class Rows, class Columns>
class checked_places {
  using row_type = typename input_t<Rows>::value_type;
  using column_type = typename input_t<Columns>::value_type;
  static_assert(std::integral<row_type> && std::integral<column_type>,
                "spla: row and column indices must be integers");

  contiguous_input<Space, input_t<Rows>> rows_;
  contiguous_input<Space, input_t<Columns>> columns_;

 public:
  coordinates<row_type, column_type, Space> at;

  // Waits.
  checked_places(const context& ctx, std::string_view call, std::size_t rows, std::size_t cols,
                 const Rows& row_indices, const Columns& column_indices)
      : rows_(ctx, call, input_of(call, row_indices)),
        columns_(ctx, call, input_of(call, column_indices)),
        at{rows_.data(), columns_.data(), std::size(row_indices), rows, cols} {
    if (std::size(column_indices) != at.count) {
      fail(call, "there are ", at.count, " row indices and ", std::size(column_indices),
           " column indices");
    }
    require_no_fault<invalid_input_exception>(
        call, index_fault(ctx, "row_indices", rows_.view(), rows, "rows"));
    require_no_fault<invalid_input_exception>(
        call, index_fault(ctx, "column_indices", columns_.view(), cols, "columns"));
  }
};

}  // namespace detail

/// Makes `matrix` the `rows` x `cols` matrix with `values[k]` added at (`row_indices[k]`,
/// `column_indices[k]`), counting from 0. Triplets come in any order; duplicates are added in that
/// order, and zeros are kept. The three arrays share a space, where the work is done; `matrix` may
/// have any format and space.
///
/// Waits. Throws `invalid_input_exception` if the arrays differ in size, an index is out of range
/// or a size is past the index type, and `format_conversion_exception` for a sum outside an integer
/// type's range; `matrix` is then as it was.
template <matrix_operand Matrix, vector_operand Rows, vector_operand Columns, vector_operand Values>
void assemble(const context& ctx, Matrix&& matrix, std::size_t rows, std::size_t cols,
              const Rows& row_indices, const Columns& column_indices, const Values& values) {
  using namespace detail;
  using target = bare<Matrix>;
  if constexpr (require_one_space<input_t<Rows>, input_t<Columns>, input_t<Values>>()) {
    using space = space_of<input_t<Rows>, input_t<Columns>, input_t<Values>>;
    constexpr const char* call = "assemble";
    const std::size_t count = std::size(values);
    if (std::size(row_indices) != count || std::size(column_indices) != count) {
      fail(call, "there are ", std::size(row_indices), " row indices, ", std::size(column_indices),
           " column indices and ", count, " values");
    }
    require_shape_storable(call, rows, cols, matrix);
    const checked_places<space, Rows, Columns> given(ctx, call, rows, cols, row_indices,
                                                     column_indices);
    const contiguous_input<space, input_t<Values>> v(ctx, call, input_of(call, values));
    using sum = sum_t<typename input_t<Values>::value_type, typename target::value_type>;
    store_triplets(
        ctx, call,
        sort_and_merge<typename triplet_index<target>::type, sum>(ctx, call, given.at, v.data()),
        matrix);
  }
}

template <matrix_operand Matrix, vector_operand Rows, vector_operand Columns, vector_operand Values>
void assemble(Matrix&& matrix, std::size_t rows, std::size_t cols, const Rows& row_indices,
              const Columns& column_indices, const Values& values) {
  spla::assemble(default_context(), matrix, rows, cols, row_indices, column_indices, values);
}

namespace detail {

template <class Places, class Position, class Index>
struct write_place {
  Places places;
  const Position* starts;
  Index* rows;
  Index* columns;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    rows[k] = static_cast<Index>(places.row(starts[k]));
    columns[k] = static_cast<Index>(places.column(starts[k]));
  }
};

template <class Position, class Source, class Sum>
struct add_duplicates {
  duplicate_runs<Position> runs;
  const Source* from;
  Sum* sums;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    detail::write(sums[k], runs.template sum<Sum>(k, from));
  }
};

}  // namespace detail

/// Repeats `assemble` for new values at the same rows and columns. It holds one index for each
/// triplet and two for each entry, and no values. `num_rows`, `num_cols` and `num_entries` are the
/// matrix's. The template arguments are deduced from the row indices. A plan moves but does not
/// copy; freeing one waits for the device.
template <class Index, class Space>
class assembly_plan : public detail::owner_shape {
  using position = detail::position_t<Index>;

 public:
  using index_type = Index;
  using memory_space = Space;

  assembly_plan() = default;

  /// Waits, and throws as `assemble`. The two arrays are not needed afterwards.
  template <vector_operand Rows, vector_operand Columns>
  assembly_plan(const context& ctx, std::size_t rows, std::size_t cols, const Rows& row_indices,
                const Columns& column_indices) {
    using namespace detail;
    constexpr std::string_view call = "assembly_plan";
    require_plan_space<Space, input_t<Rows>, input_t<Columns>>();
    using shape = const_csr_view<Index, Index, Space>;
    require_shape_fits<shape>(call, rows, cols, 0);
    require_index_fits<position>(call, "the number of triplets", std::size(row_indices));
    const checked_places<Space, Rows, Columns> given(ctx, call, rows, cols, row_indices,
                                                     column_indices);
    auto sorted = sort_entries<position>(ctx, given.at);
    starts_ = select<position>(ctx, Space{}, given.at.count, sorted.places(given.at));
    require_shape_fits<shape>(call, rows, cols, starts_.size());
    const buffer<Index, Space> entry_rows(ctx, starts_.size());
    buffer<Index, Space> columns(ctx, starts_.size());
    detail::for_each(
        ctx, Space{}, starts_.size(),
        write_place<decltype(sorted.places(given.at)), position, Index>{
            sorted.places(given.at), starts_.data(), entry_rows.data(), columns.data()});
    pattern_ = {rows, cols, offsets_of_rows(ctx, whole(entry_rows), rows), std::move(columns)};
    order_ = std::move(sorted.order);
    order_.detach();
    starts_.detach();
    pattern_.detach();
    static_cast<owner_shape&>(*this) = {rows, cols, starts_.size()};
    wait_for_stream(ctx, Space{});
  }

  template <vector_operand Rows, vector_operand Columns>
  assembly_plan(std::size_t rows, std::size_t cols, const Rows& row_indices,
                const Columns& column_indices)
      : assembly_plan(detail::after_all_streams(Space{}), rows, cols, row_indices, column_indices) {
  }

  /// Makes `matrix` what `spla::assemble` would with these values, bit for bit.
  ///
  /// Where it is CSR with the plan's index type and size, and its values are floating-point and no
  /// narrower than the contiguous `values`, this is one pass that allocates nothing and does not
  /// wait. Throws `invalid_input_exception` for another number of values, and otherwise as
  /// `spla::assemble`; `matrix` is then as it was.
  template <matrix_operand Matrix, vector_operand Values>
  void assemble(const context& ctx, Matrix&& matrix, const Values& values) const {
    using namespace detail;
    using source = typename input_t<Values>::value_type;
    using sum = sum_t<source, typename bare<Matrix>::value_type>;
    constexpr std::string_view call = "assembly_plan::assemble";
    require_plan_space<Space, input_t<Values>>();
    if (std::size(values) != order_.size()) {
      fail(call, "there are ", std::size(values), " values but the plan has ", order_.size(),
           " triplets");
    }
    const contiguous_input<Space, input_t<Values>> input(ctx, call, input_of(call, values));
    const duplicate_runs<position> runs{order_.data(), starts_.data(), starts_.size(),
                                        order_.size()};
    require_sums_fit<sum, Space>(ctx, call, runs, input.data());
    const auto fill = [&](sum* sums) {
      detail::for_each(ctx, Space{}, runs.unique,
                       add_duplicates<position, source, sum>{runs, input.data(), sums});
    };
    pattern_.template copy_into<sum>(ctx, call, matrix, fill, input.view());
  }

  template <matrix_operand Matrix, vector_operand Values>
  void assemble(Matrix&& matrix, const Values& values) const {
    assemble(detail::after_all_streams(Space{}), matrix, values);
    detail::wait_for_stream(default_context(), Space{});
  }

  /// The result's size and the memory that the plan holds. Does not wait.
  [[nodiscard]] description describe() const {
    return {"assembly plan", num_rows, num_cols, num_entries,
            pattern_.bytes() + detail::bytes_of(order_, starts_)};
  }

 private:
  detail::buffer<position, Space> order_;
  detail::buffer<position, Space> starts_;
  detail::result_pattern<Index, Space> pattern_;
};

template <vector_operand Rows, vector_operand Columns>
assembly_plan(const context&, std::size_t, std::size_t, const Rows&, const Columns&)
    -> assembly_plan<typename detail::input_t<Rows>::value_type,
                     detail::space_of<detail::input_t<Rows>, detail::input_t<Columns>>>;

template <vector_operand Rows, vector_operand Columns>
assembly_plan(std::size_t, std::size_t, const Rows&, const Columns&)
    -> assembly_plan<typename detail::input_t<Rows>::value_type,
                     detail::space_of<detail::input_t<Rows>, detail::input_t<Columns>>>;

}  // namespace spla
