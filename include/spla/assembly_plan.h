// The order of a list of triplets, found once for many sets of values.
#pragma once

#include <spla/assemble.h>
#include <spla/csr_matrix.h>
#include <spla/detail/ordered_csr.h>
#include <spla/detail/owner_shape.h>

#include <cstddef>
#include <string_view>
#include <utility>

namespace spla {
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

/// Repeats `assemble` while the triplets' places stay. It holds one index for each triplet and two
/// for each entry, and no values. `num_rows`, `num_cols` and `num_entries` are the matrix's. The
/// template arguments are deduced from the row indices. A plan moves but does not copy; freeing one
/// waits for the device.
template <class Index, class Space>
class assembly_plan : public detail::owner_shape {
  using position = detail::position_t<Index>;

 public:
  using index_type = Index;
  using memory_space = Space;

  /// The plan for a 0 x 0 matrix.
  assembly_plan() = default;

  /// Waits, and throws as `assemble`. The two arrays are not needed afterwards.
  template <detail::vector_operand Rows, detail::vector_operand Columns>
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

  /// The same on the default context, once the whole device is idle.
  template <detail::vector_operand Rows, detail::vector_operand Columns>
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
  template <detail::matrix_operand Matrix, detail::vector_operand Values>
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

  /// The same on the default context. Waits for the whole device, before and after.
  template <detail::matrix_operand Matrix, detail::vector_operand Values>
  void assemble(Matrix&& matrix, const Values& values) const {
    assemble(detail::after_all_streams(Space{}), matrix, values);
    detail::wait_for_stream(default_context(), Space{});
  }

 private:
  detail::buffer<position, Space> order_;
  detail::buffer<position, Space> starts_;
  detail::result_pattern<Index, Space> pattern_;
};

template <detail::vector_operand Rows, detail::vector_operand Columns>
assembly_plan(const context&, std::size_t, std::size_t, const Rows&, const Columns&)
    -> assembly_plan<typename detail::input_t<Rows>::value_type,
                     detail::space_of<detail::input_t<Rows>, detail::input_t<Columns>>>;

template <detail::vector_operand Rows, detail::vector_operand Columns>
assembly_plan(std::size_t, std::size_t, const Rows&, const Columns&)
    -> assembly_plan<typename detail::input_t<Rows>::value_type,
                     detail::space_of<detail::input_t<Rows>, detail::input_t<Columns>>>;

}  // namespace spla
