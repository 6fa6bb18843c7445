// What the sparse factor classes share: being made from a matrix, and taking new values.
#pragma once

#include <spla/core/large_storage.h>
#include <spla/dense/detail/factorization.h>
#include <spla/direct/detail/sparse_analysis.h>
#include <spla/iterative/linear_operator.h>

#include <cmath>
#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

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

// Factors holds the numbers, and names its `analysis_type`. Shape is `linear_operator` for a factor
// that can be a preconditioner, and otherwise `owner_shape`.
template <class Derived, factor_method Method, class T, class Space, class Index, class Factors,
          class Shape>
// NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): Derived inherits the constructors
class sparse_factorization : public factorization<Derived, T, Space, Factors>, public Shape {
  using analysed = typename Factors::analysis_type;
  using any_analysis = shared_analysis<Method, analysed, Space, Index>;

 public:
  using index_type = Index;
  using value_type = T;
  using memory_space = Space;

  /// Analyses and factors any square matrix or view in `Space`. The class says which settings may
  /// follow, in any order. `nearly_singular` holds for each `refactor` too. Waits.
  ///
  /// Throws as the analysis and `refactor` do, and `runtime_exception`, with the bytes that are
  /// needed, if the factor is too large for memory.
  template <matrix_operand Matrix, class... Settings>
    requires(!std::derived_from<Settings, any_analysis> && ...)
  sparse_factorization(const context& ctx, const Matrix& A, const Settings&... settings)
      : sparse_factorization::factorization(ctx, nearly_singular::refuse) {
    const auto all = factor_settings::of<Method>(settings...);
    this->policy_ = all.policy;
    const auto ordered = ordered_for_factoring<Index, T, Space>(ctx, Derived::name, A);
    allocate(ctx, std::make_shared<const analysed>(ctx, Derived::name, ordered, all, Method),
             ordered);
    factor(ctx, Derived::name, ordered, true);
  }

  /// The same with an analysis of A's pattern, for any value type, which need not outlive the call.
  template <matrix_operand Matrix>
  sparse_factorization(const context& ctx, const Matrix& A, const any_analysis& analysis,
                       nearly_singular policy = nearly_singular::refuse)
      : sparse_factorization::factorization(ctx, policy) {
    const auto ordered = read_same_pattern(ctx, Derived::name, A, analysis.analysed_->mark);
    allocate(ctx, analysis.analysed_, ordered);
    factor(ctx, Derived::name, ordered, false);
  }

  template <matrix_operand Matrix, class... Settings>
  explicit sparse_factorization(const Matrix& A, const Settings&... settings)
      : sparse_factorization(after_all_streams(Space{}), A, settings...) {}

  /// Factors a matrix with the same pattern, in any format and order, in the same storage. Its
  /// values stay in their memory space, and the same values give the same bits, until pivoting
  /// calls for a new analysis. Waits.
  ///
  /// Throws `invalid_input_exception` for another shape or pattern, and the factor is then as it
  /// was. Throws `numerical_exception`, with a row in A's numbering, if A is not finite, lacks the
  /// symmetry or definiteness that the method needs, or is singular to working precision, and
  /// `invalid_input_exception` if its values are all in the triangle that is not read; so does
  /// every use after that, until a `refactor` succeeds.
  template <matrix_operand Matrix>
  void refactor(const context& ctx, const Matrix& A) {
    this->require_present();
    const auto call = join(Derived::name, "::refactor");
    factor(ctx, call, read_same_pattern(ctx, call, A, mark_), false);
  }

  template <matrix_operand Matrix>
  void refactor(const Matrix& A) {
    refactor(this->by_default(), A);
  }

  /// Solves A y = x by the factor alone, which checks no values and does not wait. Threads with
  /// their own contexts may call it at once. Throws `invalid_input_exception` if a size does not
  /// match or y shares memory with x, and `numerical_exception` if the last `refactor` failed.
  template <vector_operand X, vector_operand Y>
    requires std::derived_from<Shape, operator_tag>
  void operator()(const context& ctx, const X& x, Y&& y) const {
    using input = input_t<X>;
    constexpr const char* call = Derived::name;
    static_assert(complex_value<T> || !complex_value<typename input::value_type>,
                  "spla: complex vectors need a factor with a complex value type");
    if constexpr (require_one_space<Derived, input, view_t<Y>>() &&
                  require_storable<T, typename view_t<Y>::element_type>()) {
      this->require_usable();
      // A solve may replace a factor with pivoting by a safer one.
      std::optional<typename sparse_factorization::checked_turn> turn;
      if constexpr (Method != factor_method::cholesky) turn.emplace(*this, ctx);
      const auto from = input_of(call, x);
      const auto to = view_of(call, y);
      require_operator_operands(call, owner_shape(this->size(), this->size(), 0), from, to);
      const contiguous_input<Space, input> packed(ctx, call, from);
      const auto sides = block_of(packed.view());
      buffer<int, Space> shifts;
      if constexpr (is_narrower<T, typename input::value_type, typename view_t<Y>::value_type>) {
        const call_scope scope(ctx);
        column_reducer<Space> reducer;
        shifts = {ctx, 2};
        find_side_shifts<T>(ctx, reducer, sides, units(), packed_block(shifts.data(), 1, 2));
      }
      this->factors_.apply(ctx, block_of(to), sides, shifts.data());
    }
  }

  template <vector_operand X, vector_operand Y>
    requires std::derived_from<Shape, operator_tag>
  void operator()(const X& x, Y&& y) const {
    (*this)(default_context(), x, y);
  }

  /// The size of A, the entries of the factor and the memory that it holds. Does not wait.
  [[nodiscard]] description describe() const {
    return {Derived::name, mark_.num_rows, mark_.num_cols, cost_.entries, cost_.bytes};
  }

  /// As the first analysis reported it.
  [[nodiscard]] direct::factor_cost cost() const { return cost_; }

 private:
  friend typename sparse_factorization::factorization;

  [[nodiscard]] factor_units units() const { return this->factors_.units(); }

  template <class Matrix>
  static ordered_csr<Index, T, Space> read_same_pattern(const context& ctx, std::string_view call,
                                                        const Matrix& A, const pattern_mark& mark) {
    detail::require_dense_call(ctx, Space{}, call);
    mark.require_shape(call, "A", A);
    auto ordered = ordered_for_factoring<Index, T, Space>(ctx, call, A);
    mark.require_same(call, "A", ordered.mark(), drops_zeros<Matrix>());
    return ordered;
  }

  void allocate(const context& ctx, const std::shared_ptr<const analysed>& analysis,
                const ordered_csr<Index, T, Space>& A) {
    allocate_factor<Space>(Derived::name, Factors::bytes(*analysis),
                           [&] { this->factors_.allocate(ctx, Derived::name, analysis, A.view); });
    static_cast<owner_shape&>(*this) = mark_ = analysis->mark;
    cost_ = cost_of<Factors>(*analysis);
  }

  void factor(const context& ctx, std::string_view call, const ordered_csr<Index, T, Space>& A,
              bool is_analysed) {
    this->overwrite(ctx,
                    [&] { this->factors_.refactor(ctx, call, A, this->policy_, is_analysed); });
  }

  pattern_mark mark_;
  direct::factor_cost cost_;
};

}  // namespace spla::detail
