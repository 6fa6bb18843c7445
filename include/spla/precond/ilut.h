// Incomplete LU factorisation with a threshold, for a matrix whose diagonal is weak or has zeros.
//   spla::krylov::gmres(A, x, b, 50, monitor, spla::precond::ilut(A, {.drop = 1e-4}));
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/direct/detail/value_checks.h>
#include <spla/direct/pivoted/units.h>
#include <spla/precond/detail/composite_operator.h>
#include <spla/precond/detail/preconditioner.h>
#include <spla/precond/detail/threshold_elimination.h>
#include <spla/triangular/triangular_solve.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace spla::detail {

template <class T>
struct shift_entry {
  const int* row_shifts;
  const int* column_shifts;
  T* values;

  SPLA_HOST_DEVICE void operator()(std::size_t k, std::size_t row, std::size_t column,
                                   T value) const {
    values[k] = times_two_to(value, row_shifts[row] + column_shifts[column]);
  }
};

}  // namespace spla::detail

namespace spla::precond {

/// The choices for `ilut`.
struct ilut_options {
  /// From 0 to 1. Entries of the factors up to this size are dropped, with A scaled so that the
  /// largest entry of each row and column is about 1.
  double drop = 1e-4;

  /// At least 1. The factors have at most this many times the entries of A; past that, the smallest
  /// of a row are dropped. That weakens the factors far more than a larger `drop` does.
  double fill = 30;

  /// The order of elimination. If it is given, the host makes the factors. By default short rows
  /// come first, which lets the device take many pivots at once.
  std::optional<direct::ordering> order = std::nullopt;
};

/// Solves with incomplete factors L U. The rows are first matched with columns so that large
/// entries lie on the diagonal, and both are scaled and ordered. A pivot that turns out small is
/// exchanged for another of its row, and one that vanishes is replaced.
///
/// It is factored and applied in `Space`; the host does the matching and the last rows.
/// `update_values` factors afresh. Even for a Hermitian A it is not Hermitian, so use it with GMRES
/// or BiCGStab. It moves but does not copy.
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
  ilut(const context& ctx, const Matrix& A, ilut_options options = {},
       detail::round_tuning tuning = detail::rounds_for(Space{}))
      : options_(std::move(options)), tuning_(tuning) {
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
              const std::vector<int>& shifts)
        : lines(ctx, order) {
      std::vector<double> powers(order.size());
      for (std::size_t k = 0; k < order.size(); ++k) powers[k] = std::ldexp(1.0, shifts[order[k]]);
      scales = array1d<double, Space>(ctx, powers);
    }
  };

  static std::vector<int> shifts_for(const std::vector<std::int64_t>& prices) {
    constexpr long most = 1000;  // so that the power is a double
    std::vector<int> shifts(prices.size());
    std::ranges::transform(prices, shifts.begin(), [&](std::int64_t price) {
      return static_cast<int>(
          std::clamp(std::lround(static_cast<double>(price) / detail::costs_per_bit), -most, most));
    });
    return shifts;
  }

  void build(const context& ctx, std::string_view call,
             const detail::ordered_csr<Index, value, Space>& A, bool /*keeps_pattern*/) {
    using namespace detail;
    require_finite_part(ctx, call, A.view, triangle::both);
    host_pattern pattern;
    spla::copy(ctx, A.view.row_offsets, pattern.offsets);
    spla::copy(ctx, A.view.column_indices, pattern.columns);
    const std::vector<entry_cost> costs = entry_costs(ctx, A.view.values);
    const sparse_matching matching(pattern, costs);
    const line_prices prices = choose_units<value>(pattern, costs, matching);
    const std::vector<int> row_shifts = shifts_for(prices.rows);
    const std::vector<int> column_shifts = shifts_for(prices.columns);
    auto scaled = owned_csr<Index, value, Space>::with_pattern_of(ctx, call, A.view);
    detail::for_each_entry(
        ctx, Space{}, slots_of(A.view),
        shift_entry<value>{detail::upload<Space>(ctx, row_shifts).data(),
                           detail::upload<Space>(ctx, column_shifts).data(), scaled.values.data()});
    // A thread takes each row in a round, so a dense one would hold up all.
    constexpr std::size_t longest_in_rounds = 4096;
    const bool takes_rounds = !options_.order && A.survey.longest_row <= longest_in_rounds;
    const threshold_elimination<Index, value, Space> factors(
        ctx, call, std::move(scaled), preferring_diagonal(pattern, costs, matching), options_.drop,
        options_.fill, options_.order.value_or(direct::ordering::minimum_degree()),
        takes_rounds ? tuning_ : rounds_for(host_memory{}));
    keep(ctx, factors.LU, {ctx, factors.rows, row_shifts}, {ctx, factors.columns, column_shifts});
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
  detail::round_tuning tuning_ = detail::rounds_for(Space{});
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
