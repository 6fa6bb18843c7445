// Incomplete LU factorisation with a threshold, for a matrix whose diagonal is weak or has zeros.
//   spla::krylov::gmres(A, x, b, 50, monitor, spla::precond::ilut(A, {.drop = 1e-4}));
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/direct/detail/value_checks.h>
#include <spla/direct/ordering.h>
#include <spla/direct/pivoted/units.h>
#include <spla/precond/detail/composite_operator.h>
#include <spla/precond/detail/preconditioner.h>
#include <spla/precond/detail/threshold_factors.h>
#include <spla/triangular/triangular_solve.h>

#include <cmath>
#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

namespace spla::precond {

/// The choices for `ilut`.
struct ilut_options {
  /// From 0 to 1. Entries of the factors up to this size are dropped, with A scaled so that the
  /// largest entry of each row and column is about 1.
  double drop = 1e-4;

  /// At least 1. The factors have at most this many times the entries of A; past that, the smallest
  /// of a row are dropped. That weakens the factors far more than a larger `drop` does.
  double fill = 30;

  /// The order of elimination.
  direct::ordering order = direct::ordering::minimum_degree();
};

/// Solves with incomplete factors L U. The rows are first matched with columns so that large
/// entries lie on the diagonal, and both are scaled and ordered. A pivot that turns out small is
/// exchanged for another of its row, and one that vanishes is replaced.
///
/// It is factored on the host, and applied in `Space`. `update_values` factors afresh. Even for a
/// Hermitian A it is not Hermitian, so use it with GMRES or BiCGStab. It moves but does not copy.
template <class T, class Space, class Index = int>
class ilut
    : public detail::preconditioner<ilut<T, Space, Index>, T, Space, Index,
                                    detail::ordered_csr<Index, detail::compute_t<T>, Space>> {
  using value = detail::compute_t<T>;

 public:
  ilut() = default;

  /// Factors any square matrix or view in `Space`. Waits. Throws `invalid_input_exception` if A is
  /// not square or an option is out of range, `format_exception` for broken indices, and
  /// `numerical_exception` if A is not finite or the factors overflow.
  template <matrix_operand Matrix>
  ilut(const context& ctx, const Matrix& A, ilut_options options = {})
      : options_(std::move(options)) {
    if (std::isnan(options_.drop) || options_.drop < 0 || options_.drop > 1)
      detail::fail(name, "drop must be from 0 to 1");
    if (std::isnan(options_.fill) || options_.fill < 1)
      detail::fail(name, "fill must be at least 1");
    detail::require_index_fits<detail::node_id>(name, "the number of rows", A.num_rows);
    this->set_up(ctx, A);
  }

  template <matrix_operand Matrix>
  explicit ilut(const Matrix& A, ilut_options options = {})
      : ilut(detail::after_all_streams(Space{}), A, std::move(options)) {}

  /// The size of A, the entries of the factors, and the memory held. Does not wait.
  [[nodiscard]] description describe() const {
    const std::size_t size = this->size();
    const std::size_t lists = 2 * (sizeof(Index) + sizeof(double)) + sizeof(detail::wide_t<value>);
    return {"ilut", size, size, entries_, lower_.bytes() + upper_.bytes() + size * lists};
  }

 private:
  friend detail::method_access;
  static constexpr std::string_view name = "precond::ilut";
  using plan = triangular_plan<Index, value, Space>;

  // The row, or the column, of A that each step takes, and the power of two that scales it.
  struct line_list {
    array1d<Index, Space> lines;
    array1d<double, Space> scales;

    line_list() = default;
    line_list(const context& ctx, const std::vector<detail::node_id>& order,
              const std::vector<std::int64_t>& prices)
        : lines(ctx, order) {
      std::vector<double> powers(order.size());
      for (std::size_t k = 0; k < order.size(); ++k)
        powers[k] = std::ldexp(1.0, shift_for(prices[order[k]]));
      scales = array1d<double, Space>(ctx, powers);
    }
  };

  static int shift_for(std::int64_t price) {
    constexpr long most = 1000;  // so that the power is a double
    return static_cast<int>(
        std::clamp(std::lround(static_cast<double>(price) / detail::costs_per_bit), -most, most));
  }

  void build(const context& ctx, std::string_view call,
             const detail::ordered_csr<Index, value, Space>& A, bool /*keeps_pattern*/) {
    using namespace detail;
    require_finite_part(ctx, call, A.view, triangle::both);
    host_pattern pattern;
    std::vector<value> values;
    spla::copy(ctx, A.view.row_offsets, pattern.offsets);
    spla::copy(ctx, A.view.column_indices, pattern.columns);
    spla::copy(ctx, A.view.values, values);
    const std::vector<entry_cost> costs = entry_costs(ctx, A.view.values);
    const sparse_matching matching(pattern, costs);
    const line_prices prices = choose_units<value>(pattern, costs, matching);
    const std::vector<node_id> column_of_row = preferring_diagonal(pattern, costs, matching);

    // Vertex v is column v with its matched row.
    const host_pattern graph = graph_of_edges(pattern.size(), [&](const auto& visit) {
      for (node_id row = 0; row < pattern.size(); ++row) {
        for (const node_id column : pattern[row]) visit(column_of_row[row], column);
      }
    });
    const std::vector<node_id> order =
        ordering_access::function(options_.order)(order_request::in<Space>(ctx, call), graph);
    const std::vector<node_id> places = inverse_permutation(order);
    std::vector<node_id> rows(order.size());
    for (node_id row = 0; row < pattern.size(); ++row) rows[places[column_of_row[row]]] = row;

    threshold_factors<value> factors(pattern.size(), options_.drop, options_.fill);
    std::vector<typename threshold_factors<value>::entry> scaled;
    for (const node_id row : rows) {
      scaled.clear();
      for (auto k = pattern.offsets[row]; k < pattern.offsets[row + 1]; ++k) {
        const node_id column = pattern.columns[k];
        const int shift = shift_for(prices.rows[row]) + shift_for(prices.columns[column]);
        scaled.push_back({places[column], times_two_to(values[k], shift)});
      }
      factors.add_row(scaled);
    }
    std::vector<node_id> columns = factors.column_at;
    for (node_id& column : columns) column = order[column];
    keep(ctx, {ctx, std::move(factors).template joined<Index>(call)}, {ctx, rows, prices.rows},
         {ctx, columns, prices.columns});
  }

  void keep(const context& ctx, const csr_matrix<Index, value, Space>& LU, line_list rows,
            line_list columns) {
    plan lower(ctx, LU, triangle::lower, diagonal_kind::unit);
    plan upper(ctx, LU, triangle::upper);
    work_ = {ctx, LU.num_rows};
    lower_ = std::move(lower);
    upper_ = std::move(upper);
    rows_ = std::move(rows);
    columns_ = std::move(columns);
    entries_ = LU.num_entries;
  }

  template <class X, class Y>
  void apply(const context& ctx, const X& x, const Y& y) const {
    using namespace detail;
    using from = typename X::value_type;
    using to = typename Y::value_type;
    using element = common_t<T, from, to>;
    work_.template lend<element>(ctx, x.size(), [&](element* own) {
      const array_view<element, Space> z(own, x.size());
      detail::for_each(
          ctx, Space{}, z.size(),
          move_listed<Index, from, element>{rows_.lines.raw_data(), false, x.raw_data(), own,
                                            rows_.scales.raw_data()});
      lower_.solve(ctx, z, z);
      upper_.solve(ctx, z, z);
      detail::for_each(ctx, Space{}, z.size(),
                       move_listed<Index, element, to>{columns_.lines.raw_data(), true, own,
                                                       y.raw_data(), columns_.scales.raw_data()});
    });
  }

  ilut_options options_;
  line_list rows_;
  line_list columns_;
  plan lower_;
  plan upper_;
  std::size_t entries_ = 0;
  detail::work_vectors<T, Space> work_;
};

template <matrix_operand Matrix>
ilut(const context&, const Matrix&, ilut_options = {})
    -> ilut<typename Matrix::value_type, typename Matrix::memory_space,
            detail::own_index_t<Matrix>>;

template <matrix_operand Matrix>
ilut(const Matrix&, ilut_options = {})
    -> ilut<typename Matrix::value_type, typename Matrix::memory_space,
            detail::own_index_t<Matrix>>;

}  // namespace spla::precond
