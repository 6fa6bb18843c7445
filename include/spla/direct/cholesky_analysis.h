// The symbolic half of a sparse Cholesky factorization: what the factor will cost.
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/core/description.h>
#include <spla/direct/cholesky/mixed_factors.h>

#include <cstddef>
#include <memory>
#include <string_view>

namespace spla {
namespace direct {

/// What a sparse factor costs.
struct cholesky_cost {
  /// Of L, with its diagonal, and without the zeros that are stored to make blocks dense.
  std::size_t entries = 0;
  /// The sum of the squares of the lengths of L's columns. Complex values take four times as many.
  double flops = 0;
  /// The most that the factor holds in its memory space, apart from right-hand sides.
  std::size_t bytes = 0;
};

}  // namespace direct

namespace detail {

template <class Factors>
direct::cholesky_cost cost_of(const analysed_pattern& analysed) {
  const double bytes = lesser(Factors::bytes(analysed), static_cast<double>(largest_size));
  return {analysed.entries, analysed.flops, static_cast<std::size_t>(bytes)};
}

template <class Derived, class T, class Space, class Index, class Factors, class Shape>
class sparse_factorization;

}  // namespace detail

namespace direct {

/// Orders a matrix's pattern and lays out its factor, on the host, without allocating the factor.
/// Any number of factors of that pattern, of any value type, can be made from it. Copies share
/// their data.
template <class T, class Space, class Index = int>
class cholesky_analysis {
 public:
  /// Takes any square matrix or view in `Space`, and reads only its pattern: that of `part`, or of
  /// the lower triangle for `triangle::both`. Waits. Throws `invalid_input_exception` if A is not
  /// square, has 2^31 rows or more, differs in size from a given permutation, or has entries only
  /// on the other side of the diagonal from `part`; and `format_exception` if it is not valid.
  template <matrix_operand Matrix>
  cholesky_analysis(const context& ctx, const Matrix& A, triangle part = triangle::both,
                    const ordering& order = ordering::minimum_degree())
      : analysed_(std::make_shared<const detail::analysed_pattern>(
            ctx, name, detail::ordered_for_factoring<Index, T, Space>(ctx, name, A), part, order)) {
  }

  template <matrix_operand Matrix>
  cholesky_analysis(const context& ctx, const Matrix& A, const ordering& order)
      : cholesky_analysis(ctx, A, triangle::both, order) {}

  /// The same on the default context, once the whole device is idle.
  template <matrix_operand Matrix, class... Settings>
  explicit cholesky_analysis(const Matrix& A, const Settings&... settings)
      : cholesky_analysis(detail::after_all_streams(Space{}), A, settings...) {}

  // No moves, so that no analysis is ever empty.
  cholesky_analysis(const cholesky_analysis&) = default;
  cholesky_analysis& operator=(const cholesky_analysis&) = default;
  ~cholesky_analysis() = default;

  /// The size of A, and the entries and bytes of a `cholesky` of T.
  [[nodiscard]] description describe() const {
    const std::size_t rows = analysed_->mark.num_rows;
    return {"Cholesky analysis", rows, rows, cost().entries, cost().bytes};
  }

  /// That of a `cholesky` of T.
  [[nodiscard]] cholesky_cost cost() const {
    return detail::cost_of<detail::exact_factors<T, Space, Index>>(*analysed_);
  }

  /// That of a `mixed_cholesky` of T, for as long as it has not fallen back.
  [[nodiscard]] cholesky_cost mixed_cost() const {
    return detail::cost_of<detail::mixed_factors<T, Space, Index>>(*analysed_);
  }

  /// Unknown v is eliminated in place `permutation[v]`. This is the ordering that was asked for,
  /// rearranged in ways that change nothing of the fill. It can be given as an `ordering`.
  [[nodiscard]] permutation_matrix<Index, host_memory> permutation() const {
    const auto& order = analysed_->schedule.order;
    return {order.size(), detail::inverse_permutation(order)};
  }

 private:
  template <class, class, class, class, class, class>
  friend class detail::sparse_factorization;
  static constexpr std::string_view name = "direct::cholesky_analysis";

  std::shared_ptr<const detail::analysed_pattern> analysed_;
};

// Lets the types be deduced from the matrix.
#define SPLA_DEDUCE_SPARSE_FACTOR(factor)                                   \
  template <matrix_operand Matrix, class... Settings>                       \
  factor(const Matrix&, const Settings&...)                                 \
      -> factor<typename Matrix::value_type, typename Matrix::memory_space, \
                detail::own_index_t<Matrix>>;                               \
  template <matrix_operand Matrix, class... Settings>                       \
  factor(const context&, const Matrix&, const Settings&...)                 \
      ->factor<typename Matrix::value_type, typename Matrix::memory_space,  \
               detail::own_index_t<Matrix>>

SPLA_DEDUCE_SPARSE_FACTOR(cholesky_analysis);

}  // namespace direct
}  // namespace spla
