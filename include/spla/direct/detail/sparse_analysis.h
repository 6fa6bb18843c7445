// What the analysis classes share: the symbolic half of a factorization, and what it will cost.
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/core/description.h>
#include <spla/direct/symbolic/analysed_pattern.h>

#include <array>
#include <cstddef>
#include <memory>
#include <string_view>

namespace spla::detail {

// By `factor_method`.
inline constexpr std::array<std::string_view, 3> analysis_names{
    "direct::cholesky_analysis", "direct::ldlt_analysis", "direct::lu_analysis"};

template <class Factors>
direct::factor_cost cost_of(const typename Factors::analysis_type& analysed) {
  const double bytes = lesser(Factors::bytes(analysed), static_cast<double>(largest_size));
  return {analysed.entries, analysed.flops, static_cast<std::size_t>(bytes)};
}

// What every analysis of one method is, whatever its value type.
template <factor_method Method, class Analysed, class Space, class Index>
class shared_analysis {
 public:
  // No moves, so that no analysis is ever empty.
  shared_analysis(const shared_analysis&) = default;
  shared_analysis& operator=(const shared_analysis&) = default;
  ~shared_analysis() = default;

  /// Unknown v is eliminated in place `permutation[v]`, unless pivoting moves it. This is the
  /// ordering that was asked for, rearranged in ways that change nothing of Cholesky's fill. It can
  /// be given as an `ordering`.
  [[nodiscard]] permutation_matrix<Index, host_memory> permutation() const {
    const auto& order = analysed_->schedule.order;
    return {order.size(), detail::inverse_permutation(order)};
  }

 protected:
  explicit shared_analysis(std::shared_ptr<const Analysed> analysed)
      : analysed_(std::move(analysed)) {}

  std::shared_ptr<const Analysed> analysed_;

 private:
  template <class, factor_method, class, class, class, class, class>
  friend class sparse_factorization;
};

template <factor_method Method, class T, class Space, class Index, class Factors,
          class MixedFactors>
class sparse_analysis
    : public shared_analysis<Method, typename Factors::analysis_type, Space, Index> {
  using analysed = typename Factors::analysis_type;
  static constexpr std::string_view name = analysis_names[static_cast<std::size_t>(Method)];

 public:
  /// Takes any square matrix or view in `Space`, and the settings that the factor takes, in any
  /// order. Waits. Throws `invalid_input_exception` if A is not square, has 2^31 rows or more,
  /// differs in size from a setting, or has entries only on the other side of the diagonal from a
  /// given `triangle`; and `format_exception` if it is not valid.
  template <matrix_operand Matrix, class... Settings>
  sparse_analysis(const context& ctx, const Matrix& A, const Settings&... settings)
      : sparse_analysis::shared_analysis(std::make_shared<const analysed>(
            ctx, name, ordered_for_factoring<Index, T, Space>(ctx, name, A),
            factor_settings::of<Method>(settings...), Method)) {}

  template <matrix_operand Matrix, class... Settings>
  explicit sparse_analysis(const Matrix& A, const Settings&... settings)
      : sparse_analysis(after_all_streams(Space{}), A, settings...) {}

  /// The size of A, and the entries and bytes of its factor in T.
  [[nodiscard]] description describe() const {
    const std::size_t rows = this->analysed_->mark.num_rows;
    return {name, rows, rows, cost().entries, cost().bytes};
  }

  /// That of a factor in T.
  [[nodiscard]] direct::factor_cost cost() const { return cost_of<Factors>(*this->analysed_); }

  /// That of a mixed-precision factor, for as long as it has not fallen back.
  [[nodiscard]] direct::factor_cost mixed_cost() const {
    return cost_of<MixedFactors>(*this->analysed_);
  }
};

}  // namespace spla::detail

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
