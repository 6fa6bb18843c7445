// A sparse factor in the matrix's own precision.
#pragma once

#include <spla/core/exception.h>
#include <spla/dense/detail/singularity.h>
#include <spla/direct/cholesky/hermitian_checks.h>
#include <spla/direct/cholesky/solve_fronts.h>
#include <spla/direct/detail/sparse_factorization.h>
#include <spla/direct/symbolic/analysed_pattern.h>

#include <cstddef>
#include <memory>
#include <string_view>

namespace spla::detail {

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
  using analysis_type = cholesky_pattern;

  cholesky_tree<Space> tree;
  front_factor<compute_t<T>, Space> factor;
  buffer<double, Space> diagonal;  // of A, in its own order
  triangle part = triangle::both;

  static double bytes(const analysed_pattern& analysed) {
    return front_factor<compute_t<T>, Space>::bytes(analysed.schedule) +
           static_cast<double>(cholesky_tree<Space>::bytes(analysed) +
                               analysed.mark.num_rows * sizeof(double));
  }

  [[nodiscard]] std::size_t rows() const { return tree.size(); }
  [[nodiscard]] std::size_t cols() const { return tree.size(); }

  [[nodiscard]] factor_units units() const { return {.diagonal = diagonal.data()}; }

  template <class View>
  void allocate(const context& ctx, std::string_view call,
                const std::shared_ptr<const cholesky_pattern>& analysed, const View& A) {
    factor = {ctx, analysed->schedule};
    tree = {ctx, call, *analysed, A};
    diagonal = {ctx, tree.size()};
    diagonal.detach();
    part = analysed->part;
  }

  void refactor(const context& ctx, std::string_view call, const ordered_csr<Index, T, Space>& A,
                nearly_singular policy, bool /*is_analysed*/) {
    check_and_take_diagonal(ctx, call, A.view, part, diagonal);
    factor_or_fail(ctx, call, tree, A.view, part, diagonal, policy, factor);
  }

  template <class X, class B>
  void apply(const context& ctx, dense_block<X> x, dense_block<const B> b,
             const int* shifts) const {
    solve_fronts(ctx, tree, factor, x, b, substitution::both, shifts);
  }
};

}  // namespace spla::detail
