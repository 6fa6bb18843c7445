// A sparse factor in the matrix's own precision.
#pragma once

#include <spla/core/exception.h>
#include <spla/dense/detail/singularity.h>
#include <spla/direct/cholesky/hermitian_checks.h>
#include <spla/direct/cholesky/solve_fronts.h>
#include <spla/direct/symbolic/analysed_pattern.h>

#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace spla::detail {

// Runs the allocations of a factor, which come to `bytes`.
template <class Space, class Allocate>
void allocate_factor(std::string_view call, double bytes, const Allocate& allocate) {
  constexpr bool on_host = std::same_as<Space, host_memory>;
  const bool may_fit = bytes <= static_cast<double>(on_host ? installed_memory() : largest_size);
  if (may_fit && fits_in_memory(allocate)) return;
  fail<runtime_exception>(
      call, "the factor needs ", static_cast<std::uint64_t>(std::ceil(bytes / (1U << 20U))),
      " MiB, which is more ", on_host ? "host" : "device",
      " memory than there is to be had; try another ordering or an iterative solver");
}

// Waits.
template <class Space>
cholesky_tree<Space> tree_for(const context& ctx, std::string_view call,
                              const analysed_pattern& analysed) {
  require_index_fits<front_row_id>(call, "the number of rows in all fronts",
                                   analysed.schedule.front_rows + 1);
  return {ctx, analysed,
          front_indices(analysed.schedule, symmetric_graph(analysed.pattern, analysed.part))};
}

template <class Index, class T>
struct hermitian_row_terms {
  const Index* offsets;
  const Index* columns;
  const T* values;
  triangle part;
  hermitian_form<compute_t<T>> form;

  SPLA_HOST_DEVICE bilinear_sums operator()(std::size_t row, std::size_t /*j*/) const {
    bilinear_sums sums;
    for (Index k = offsets[row]; k < offsets[row + 1]; ++k) {
      const auto column = static_cast<std::size_t>(columns[k]);
      if (is_in_part(part, row, column)) sums.add(form.term(row, column, detail::read(values[k])));
    }
    return sums;
  }
};

// Throws unless an ordered CSR view, with this diagonal, is positive definite and, if the policy
// asks, not singular to working precision. Waits.
template <class View, class T, class Space>
void factor_or_fail(const context& ctx, std::string_view call, const cholesky_tree<Space>& tree,
                    const View& A, triangle part, const buffer<double, Space>& diagonal,
                    nearly_singular policy, front_factor<T, Space>& factor) {
  if (tree.size() == 0) return;
  const call_scope scope(ctx);
  column_reducer<Space> reducer;
  const weak_pivot weakest = factor.factor(ctx, tree, A.values.raw_data(), reducer);
  const std::size_t row = tree.schedule.order[weakest.index];
  if (weakest.size == 0) fail_not_positive_definite(call, row, "the pivot");
  if (policy == nearly_singular::allow) return;
  const auto solve = [&](dense_block<T> column, bool adjoint) {
    solve_fronts(ctx, tree, factor, column, column.read_only(),
                 adjoint ? substitution::backward : substitution::forward);
  };
  const auto measure = [&](const hermitian_form<T>& form) {
    const hermitian_row_terms<typename View::index_type, typename View::value_type> terms{
        A.row_offsets.raw_data(), A.column_indices.raw_data(), A.values.raw_data(), part, form};
    return reducer.template all<bilinear_sums>(ctx, tree.size(), 1, false, terms);
  };
  singularity_probe<T, Space> probe;
  const array_view<const double, Space> elements(diagonal.data(), diagonal.size());
  if (!cholesky_is_singular(ctx, probe, reducer, elements, weakest.size, solve, measure)) return;
  fail_at(call, numerical_cause::not_positive_definite, row, row,
          "A is not positive definite: it is singular to working precision, and the pivot of row ",
          row, " is the weakest");
}

template <class T, class Space, class Index>
struct exact_factors {
  cholesky_tree<Space> tree;
  front_factor<compute_t<T>, Space> factor;
  buffer<double, Space> diagonal;  // of A, in its own order

  static double bytes(const analysed_pattern& analysed) {
    return front_factor<compute_t<T>, Space>::bytes(analysed.schedule) +
           static_cast<double>(cholesky_tree<Space>::bytes(analysed) +
                               analysed.mark.num_rows * sizeof(double));
  }

  [[nodiscard]] std::size_t rows() const { return tree.size(); }
  [[nodiscard]] std::size_t cols() const { return tree.size(); }

  void allocate(const context& ctx, std::string_view call, const analysed_pattern& analysed) {
    factor = {ctx, analysed.schedule};
    tree = tree_for<Space>(ctx, call, analysed);
    diagonal = {ctx, tree.size()};
    diagonal.detach();
  }

  void refactor(const context& ctx, std::string_view call, const const_csr_view<Index, T, Space>& A,
                triangle part, nearly_singular policy) {
    check_and_take_diagonal(ctx, call, A, part, diagonal);
    factor_or_fail(ctx, call, tree, A, part, diagonal, policy, factor);
  }
};

}  // namespace spla::detail
