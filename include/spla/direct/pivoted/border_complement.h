// The Schur complement on the last rows and columns of a matrix, its border, by an LU factorization
// that stops before them. The corner, where they cross, is left out until the end, so that its size
// has no effect on the scaling.
#pragma once

#include <spla/direct/lu.h>
#include <spla/multiply/multiply.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace spla::detail {

struct border_units {
  // The border's rows are made too small to fail any pivot of a matrix that is not singular.
  static constexpr int of_rows = -60;

  std::size_t inner;
  const int* row_shifts;
  const int* column_shifts;
};

template <class Wide>
struct scale_outside_corner {
  border_units units;
  Wide* values;

  template <class T>
  SPLA_HOST_DEVICE void operator()(std::size_t k, std::size_t i, std::size_t j, T value) const {
    values[k] =
        lesser(i, j) >= units.inner
            ? Wide()
            : times_two_to(detail::cast<Wide>(value), units.row_shifts[i] + units.column_shifts[j]);
  }
};

template <class Wide>
struct read_border_front {
  dense_block<const Wide> front;
  front_row_id first_row;
  const front_row_id* places;  // of the border's vertices
  dense_block<Wide> S;

  SPLA_HOST_DEVICE void operator()(std::size_t i, std::size_t j) const {
    S(i, j) = front.value(places[i] - first_row, places[j] - first_row);
  }
};

template <class Index, class T>
struct unscale_and_add_corner {
  border_units units;
  sparse_elements<Index, T> A;
  dense_block<wide_t<compute_t<T>>> S;

  SPLA_HOST_DEVICE void operator()(std::size_t i, std::size_t j) const {
    const std::size_t row = units.inner + i;
    const std::size_t column = units.inner + j;
    S(i, j) = detail::cast<wide_t<compute_t<T>>>(A(row, column)) +
              times_two_to(S(i, j), -units.row_shifts[row] - units.column_shifts[column]);
  }
};

// Random on the border, and zero elsewhere.
template <class Wide>
struct draw_border_probe {
  std::size_t inner;
  std::uint64_t seed;
  int shift;
  Wide* elements;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    elements[i] = i < inner ? 0 : times_two_to(2 * fraction_of(split_mix(seed, i)) - 1, shift);
  }
};

template <class Wide>
struct undo_shifts {
  const int* shifts;
  Wide* elements;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    elements[i] = times_two_to(elements[i], -shifts[i]);
  }
};

// Gives each line of the border a largest entry near 1 outside the corner, and then shrinks the
// rows. Throws if the product of two entries might underflow.
inline void scale_border(std::string_view call, pivoted_analysis& analysis, node_id inner,
                         const std::vector<entry_cost>& costs) {
  const auto for_each_coupling = [&](const auto& visit) {
    analysis.for_each_entry([&](std::size_t k, node_id row, node_id column) {
      if (costs[k] == cost_of_zero || (row < inner) == (column < inner)) return;
      int& of_row = analysis.row_shifts[row];
      int& of_column = analysis.column_shifts[column];
      const bool is_below = row >= inner;
      visit(is_below, greater(row, column), is_below ? of_row : of_column,
            costs[k] / costs_per_bit - (is_below ? of_column : of_row));
    });
  };
  std::vector<bool> is_seen(2 * analysis.row_shifts.size());
  for_each_coupling([&](bool is_below, std::size_t line, int& shift, int wanted) {
    const std::size_t place = 2 * line + (is_below ? 1 : 0);
    shift = is_seen[place] ? lesser(shift, wanted) : wanted;
    is_seen[place] = true;
  });
  int spans[2] = {};
  for_each_coupling([&](bool is_below, std::size_t /*line*/, int shift, int wanted) {
    int& span = spans[is_below ? 1 : 0];
    span = greater(span, wanted - shift);
  });
  // What underflows is negligible in the caller's units too, unless those differ widely.
  const auto is_wide = [&](const std::vector<int>& shifts) {
    const auto [least, most] = std::ranges::minmax(std::span(shifts).first(inner));
    return most - least > 400;
  };
  if (spans[0] + spans[1] > 850 &&
      (is_wide(analysis.row_shifts) || is_wide(analysis.column_shifts))) {
    fail_at(call, numerical_cause::overflow, 0, 0,
            "the entries of the chosen rows and columns span too wide a range; scale A");
  }
  for (node_id row = inner; row < analysis.pattern.size(); ++row)
    analysis.row_shifts[row] += border_units::of_rows;
}

// It works in double, since the scaled entries of a float matrix may span more than a float does.
template <class T, class Space, class Index>
class border_complement {
  using wide = wide_t<compute_t<T>>;

 public:
  // `inner` is the factor of A without its border, in one block. Both must outlive this. Waits.
  border_complement(const context& ctx, std::string_view call,
                    const ordered_csr<Index, T, Space>& A, const direct::lu<T, Space, Index>& inner)
      : call_(call), A_(A.view), inner_(&inner) {
    pivoted_analysis analysis(ctx, A, analysis_access::of(inner));
    scale_border(call, analysis, static_cast<node_id>(inner.size()), entry_costs(ctx, A_.values));
    row_shifts_ = detail::upload<Space>(ctx, analysis.row_shifts);
    column_shifts_ = detail::upload<Space>(ctx, analysis.column_shifts);
    allocate_factor<Space>(call, pivoted_factors<wide, Space, Index>::bytes(analysis), [&] {
      factor_ = {ctx, analysis};
      values_ = {ctx, A_.num_entries};
      detail::for_each_entry(ctx, Space{}, slots_of(A_),
                             scale_outside_corner<wide>{units(), values_.data()});
      tree_ = {ctx, analysis, *analysis.structure(call), slots_of(scaled())};
      S_.reshape(ctx, A_.num_rows - inner.size(), A_.num_rows - inner.size());
    });
  }

  // Valid for as long as this is. Waits.
  dense_block<wide> checked(const context& ctx) {
    const auto serves = [&](float threshold) {
      return eliminate(ctx, threshold) && is_accurate(ctx);
    };
    if (!serves(usual_threshold) && !serves(strict_threshold)) {
      fail_at(call_, numerical_cause::no_convergence, 0, 0,
              "S fails its check: A without the chosen unknowns is too near to singular");
    }
    const sparse_elements<Index, T> elements{
        {A_.row_offsets.raw_data(), A_.column_indices.raw_data()}, A_.values.raw_data()};
    detail::for_each_element(ctx, Space{}, S_.rows(), S_.cols(),
                             unscale_and_add_corner<Index, T>{units(), elements, S_.block()});
    return S_.block();
  }

 private:
  [[nodiscard]] border_units units() const {
    return {inner_->size(), row_shifts_.data(), column_shifts_.data()};
  }

  [[nodiscard]] const_csr_view<Index, wide, Space> scaled() const {
    return {A_.num_rows,    A_.num_cols,       A_.num_entries,
            A_.row_offsets, A_.column_indices, whole(values_)};
  }

  // Returns false if a pivot was left for the border.
  bool eliminate(const context& ctx, float threshold) {
    factor_.factor(ctx, tree_, values_.data(), threshold, SIZE_MAX);
    const pivoted_front<wide>& last = factor_.layout.fronts.back();
    if (last.delayed != 0) return false;
    detail::for_each_element(
        ctx, Space{}, last.rows, last.rows,
        read_border_front<wide>{packed_block(last.panel, last.rows, last.rows).read_only(),
                                tree_.schedule.fronts.back().first_row,
                                tree_.row_of_vertex.data() + inner_->size(), S_.block()});
    return true;
  }

  // A vector that is random on the border, and that A, or its adjoint, takes to zero elsewhere.
  [[nodiscard]] buffer<wide, Space> probe(const context& ctx, bool is_adjoint) const {
    const std::size_t inner = inner_->size();
    buffer<wide, Space> x(ctx, A_.num_rows);
    const buffer<wide, Space> b(ctx, A_.num_rows);
    const auto undo = [&](bool of_rows, const buffer<wide, Space>& vector) {
      const int* const shifts = (of_rows ? row_shifts_ : column_shifts_).data();
      detail::for_each(ctx, Space{}, inner, undo_shifts<wide>{shifts, vector.data()});
      return whole(vector).subarray(0, inner);
    };
    detail::for_each(ctx, Space{}, x.size(),
                     draw_border_probe<wide>{inner, is_adjoint ? 1U : 2U,
                                             is_adjoint ? -border_units::of_rows : 0, x.data()});
    if (is_adjoint) {
      spla::multiply(ctx, -1, spla::adjoint(scaled()), whole(x), 0, whole(b));
      inner_->solve_adjoint(ctx, whole(x).subarray(0, inner), undo(false, b));
    } else {
      spla::multiply(ctx, -1, scaled(), whole(x), 0, whole(b));
      inner_->solve(ctx, whole(x).subarray(0, inner), undo(true, b));
    }
    undo(is_adjoint, x);
    return x;
  }

  // For two such vectors u^H A v = u^H S v, and their errors enter only as a product.
  bool is_accurate(const context& ctx) {
    const std::size_t inner = inner_->size();
    const buffer<wide, Space> u = probe(ctx, true);
    const buffer<wide, Space> v = probe(ctx, false);
    const auto expected = reducer_.template all<bilinear_sums>(
        ctx, u.size(), 1, false,
        bilinear_row_terms<Index, wide>{slots_of(scaled()), u.data(), v.data(), nullptr, u.size()});
    const bilinear_sums found = measure_dense(
        ctx, reducer_,
        dense_bilinear_term<wide>{{S_.input()}, u.data() + inner, v.data() + inner, false});
    // Rounding errors that line up grow as the moduli's sum, and the others as their 2-norm.
    const double squares = expected.squares + found.squares + static_cast<double>(S_.rows());
    const double noise = 4 * (expected.moduli + found.moduli) + 256 * std::sqrt(squares);
    return std::hypot(found.real - expected.real, found.imag - expected.imag) <= epsilon<T> * noise;
  }

  std::string_view call_;
  const_csr_view<Index, T, Space> A_;
  const direct::lu<T, Space, Index>* inner_;
  buffer<int, Space> row_shifts_;
  buffer<int, Space> column_shifts_;
  buffer<wide, Space> values_;
  pivoted_factor<wide, Space> factor_;
  pivoted_tree<Space> tree_;
  dense_storage<wide, Space> S_;
  column_reducer<Space> reducer_;
};

}  // namespace spla::detail
