// Algebraic multigrid by smoothed aggregation.
//   spla::krylov::cg(A, x, b, monitor, spla::precond::aggregation::smoothed_aggregation(A));
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/core/description.h>
#include <spla/core/exclusive_use.h>
#include <spla/iterative/solve.h>
#include <spla/iterative/stationary.h>
#include <spla/precond/aggregation/detail/parts.h>
#include <spla/precond/aggregation/detail/tentative.h>
#include <spla/precond/aggregation/options.h>
#include <spla/precond/detail/preconditioner.h>

#include <cmath>
#include <cstddef>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <string_view>
#include <utility>
#include <vector>

namespace spla::detail {

inline precond::aggregation::multigrid_options checked_options(
    std::string_view call, const precond::aggregation::multigrid_options& options) {
  const auto require_within = [&](const char* name, std::size_t given, std::size_t least,
                                  std::size_t most) {
    if (given < least || given > most) {
      fail(call, name, " is ", given, " but must be from ", least, " to ", most);
    }
  };
  const double threshold = options.strength_threshold.value_or(0);
  if (std::isnan(threshold) || threshold < 0 || threshold > 1) {
    fail(call, "strength_threshold must be from 0 to 1");
  }
  require_within("smoother_degree", options.smoother_degree, 1, 8);
  require_within("coarsest_rows", options.coarsest_rows, 0, 4096);
  require_at_least_one(call, "max_levels", options.max_levels);
  return options;
}

template <class T>
struct is_not_finite_element {
  const T* elements;

  SPLA_HOST_DEVICE bool operator()(std::size_t k) const { return !detail::is_finite(elements[k]); }
};

// Copies and checks the caller's near-null vectors, from either memory space. Waits.
template <class T, class Space, class Vectors>
near_null_vectors<T, Space> copy_near_null(const context& ctx, std::string_view call,
                                           std::size_t rows, const Vectors& given) {
  constexpr std::size_t most_vectors = 32;
  const auto view = detail::input_of(call, given);
  std::size_t count = 1;
  std::size_t length = element_count(view);
  if constexpr (dense_operand<Vectors>) {
    count = view.num_cols;
    length = view.num_rows;
  }
  if (length != rows || count == 0 || count > most_vectors) {
    fail(call, "the near-null space is ", length, " x ", count, " but must have A's ", rows,
         " rows and 1 to ", most_vectors, " columns");
  }
  near_null_vectors<T, Space> copy{{ctx, rows * count}, count};
  if constexpr (dense_operand<Vectors>) {
    detail::copy_elements(
        ctx, call, view, dense_view<T, Space, row_major>(rows, count, count, whole(copy.elements)));
  } else {
    detail::copy_elements(ctx, call, view, whole(copy.elements));
  }
  const std::size_t bad = detail::find_first(ctx, Space{}, copy.elements.size(),
                                             is_not_finite_element<T>{copy.elements.data()});
  if (bad != copy.elements.size()) {
    fail_at(call, numerical_cause::not_finite, bad / count, bad % count, "element (", bad / count,
            ", ", bad % count, ") of the near-null space is not finite");
  }
  return copy;
}

}  // namespace spla::detail

namespace spla::precond::aggregation {

/// A V-cycle preconditioner, for Hermitian definite matrices such as those of diffusion and
/// elasticity, and for those that are nearly so. It is set up and applied in `Space`, and repeats
/// bit for bit.
///
/// T is the precision of the hierarchy: float can precondition a solve in double, in about two
/// thirds of the time and memory. It holds its own copy of A, and work vectors that threads and
/// streams use in turn; in double, vectors of another type go through temporary copies. It moves
/// but does not copy. `update_values` keeps the aggregates, and so every pattern; it needs CSR to
/// list its entries in the same order as before.
template <class Index, class T, class Space>
class smoothed_aggregation
    : public detail::preconditioner<smoothed_aggregation<Index, T, Space>, T, Space, Index,
                                    detail::unsorted_csr<Index, detail::compute_t<T>, Space>>,
      public detail::prefers_compute_type {
  using value = detail::compute_t<T>;
  using parts_type = detail::aggregation_parts<Index, value, Space>;

 public:
  /// What `coarse_matrix` and `prolongator` return: a read-only CSR view.
  using matrix_view = detail::const_csr_view<Index, value, Space>;

  smoothed_aggregation() = default;

  /// From any square matrix or view in `Space`, with a vector of ones as its near-null space.
  /// Waits.
  ///
  /// Throws `invalid_input_exception` if A is not square or an option is out of range,
  /// `format_exception` for broken indices, and `numerical_exception`, with the first such row, for
  /// a value that is not finite in T or a diagonal entry that is missing or zero.
  template <matrix_operand Matrix>
  smoothed_aggregation(const context& ctx, const Matrix& A, const multigrid_options& options = {})
      : options_(detail::checked_options(name, options)) {
    this->set_up(ctx, A);
  }

  /// With a given near-null space: a vector, or the columns of a dense matrix, that A maps to
  /// nearly zero, such as the rigid-body modes of elasticity. Also throws unless that is finite and
  /// has A's number of rows and 1 to 32 columns.
  template <matrix_operand Matrix, columns_operand Vectors>
  smoothed_aggregation(const context& ctx, const Matrix& A, const Vectors& near_null_space,
                       const multigrid_options& options = {})
      : options_(detail::checked_options(name, options)),
        vectors_(detail::copy_near_null<value, Space>(ctx, name, A.num_rows, near_null_space)) {
    this->set_up(ctx, A);
  }

  template <matrix_operand Matrix>
  explicit smoothed_aggregation(const Matrix& A, const multigrid_options& options = {})
      : smoothed_aggregation(detail::after_all_streams(Space{}), A, options) {}

  template <matrix_operand Matrix, columns_operand Vectors>
  smoothed_aggregation(const Matrix& A, const Vectors& near_null_space,
                       const multigrid_options& options = {})
      : smoothed_aggregation(detail::after_all_streams(Space{}), A, near_null_space, options) {}

  /// Solves A x = b by repeated V-cycles. Otherwise as `krylov::cg`, which needs fewer cycles with
  /// this as its M.
  template <operator_operand Operator, vector_operand X, vector_operand B, monitor_operand Monitor>
  solve_result iterate(const context& ctx, Operator&& A, X&& x, const B& b,
                       Monitor&& monitor) const {
    constexpr const char* call = "precond::aggregation::smoothed_aggregation::iterate";
    return detail::solve_once<detail::stationary_method>(ctx, call, A, x, b, monitor, *this);
  }

  template <operator_operand Operator, vector_operand X, vector_operand B, monitor_operand Monitor>
  solve_result iterate(Operator&& A, X&& x, const B& b, Monitor&& monitor) const {
    return iterate(default_context(), A, x, b, monitor);
  }

  /// The same with a default monitor.
  template <class... Operands>
    requires without_monitor<Operands...>
  [[nodiscard]] solve_result iterate(Operands&&... operands) const {
    return iterate(operands..., detail::no_monitor());
  }

  /// Does not compile, because CUSP's takes b before x while every other solve takes x first.
  template <class... Operands>
  solve_result solve(Operands&&... /*operands*/) const {
    static_assert(detail::never<Operands...>,
                  "spla: in place of multigrid's solve(b, x, monitor), write iterate(A, x, b, "
                  "monitor), with x before b");
    return {};
  }

  /// The size of each level, from A's own down.
  [[nodiscard]] std::vector<multigrid_level> levels() const {
    std::vector<multigrid_level> sizes;
    for (const auto& level : hierarchy_.levels()) sizes.push_back({level.rows, level.entries});
    return sizes;
  }

  /// The matrix P^H A P of a level from 1 on, and the P that leads from it to the level above. They
  /// last until `update_values`. Each throws `invalid_input_exception` if there is no such level.
  [[nodiscard]] matrix_view coarse_matrix(std::size_t level) const& {
    return hierarchy_.levels()[checked_coarse(level)].A.rows();
  }
  [[nodiscard]] matrix_view prolongator(std::size_t level) const& {
    return hierarchy_.levels()[checked_coarse(level) - 1].prolongator.rows();
  }
  void coarse_matrix(std::size_t) const&& = delete;  // the view would dangle
  void prolongator(std::size_t) const&& = delete;

  /// The total entries, or rows, of all levels, divided by those of A.
  [[nodiscard]] double operator_complexity() const { return complexity(&multigrid_level::entries); }
  [[nodiscard]] double grid_complexity() const { return complexity(&multigrid_level::rows); }

  /// The size of A, the entries of all levels' matrices, and the memory held. Does not wait.
  [[nodiscard]] description describe() const {
    description own{"multigrid", this->size(), this->size(), 0,
                    hierarchy_.bytes() + vectors_.elements.bytes()};
    for (const auto& level : hierarchy_.levels()) own.entries += level.entries;
    for (const auto& choice : choices_)
      own.bytes += choice.tentative.bytes() + choice.is_weak.bytes();
    return own;
  }

  /// Writes a table of the levels. Does not wait.
  void print(std::ostream& stream = std::cout) const {
    std::ostringstream text;
    text << std::fixed << std::setprecision(2) << "level        rows       entries  in a row\n";
    const auto sizes = levels();
    for (std::size_t k = 0; k < sizes.size(); ++k) {
      const auto [rows, entries] = sizes[k];
      text << std::setw(5) << k << std::setw(12) << rows << std::setw(14) << entries
           << std::setw(10) << static_cast<double>(entries) / static_cast<double>(rows) << '\n';
    }
    text << "operator complexity " << operator_complexity() << ", grid complexity "
         << grid_complexity() << '\n';
    stream << text.str();
  }

 private:
  friend detail::method_access;
  static constexpr std::string_view name = "precond::aggregation::smoothed_aggregation";

  void build(const context& ctx, std::string_view call,
             const detail::unsorted_csr<Index, value, Space>& A, bool keeps_pattern) {
    decltype(choices_) fresh;
    parts_type parts(ctx, call, options_, vectors_, keeps_pattern ? choices_ : fresh,
                     keeps_pattern);
    decltype(hierarchy_) built(ctx, call, A.view, options_.coarsest_rows, parts);
    for (auto& choice : fresh) choice.detach();
    vectors_.elements.detach();
    hierarchy_ = std::move(built);
    if (!keeps_pattern) choices_ = std::move(fresh);
  }

  template <class X, class Y>
  void apply(const context& ctx, const X& x, const Y& y) const {
    const auto turn = vectors_in_use_.turn(ctx);
    constexpr bool is_same_type =
        std::same_as<typename X::value_type, value> && std::same_as<typename Y::value_type, value>;
    if constexpr (is_same_type) {
      hierarchy_.cycle(ctx, x.raw_data(), y.raw_data());
    } else {
      const auto& first = hierarchy_.levels().front();
      const bool has_own = first.b.size() != 0;
      const detail::buffer<value, Space> both(ctx, has_own ? 0 : 2 * x.size());
      value* const from = has_own ? first.b.data() : both.data();
      value* const to = has_own ? first.x.data() : both.data() + x.size();
      detail::copy_elements(ctx, name, x, array_view<value, Space>(from, x.size()));
      hierarchy_.cycle(ctx, from, to);
      detail::copy_elements(ctx, name, array_view<const value, Space>(to, y.size()), y);
    }
  }

  [[nodiscard]] std::size_t checked_coarse(std::size_t level) const {
    if (level == 0 || level >= hierarchy_.levels().size()) {
      detail::fail(name, "level ", level, " is not a coarse one; there are ",
                   hierarchy_.levels().size(), " levels, and 0 is A's own");
    }
    return level;
  }

  [[nodiscard]] double complexity(std::size_t multigrid_level::* count) const {
    const auto sizes = levels();
    if (sizes.empty()) return 1;
    double sum = 0;
    for (const auto& level : sizes) sum += static_cast<double>(level.*count);
    return sum / static_cast<double>(sizes.front().*count);
  }

  multigrid_options options_;
  detail::near_null_vectors<value, Space> vectors_;
  std::vector<detail::level_aggregates<Index, value, Space>> choices_;
  typename parts_type::levels hierarchy_;
  detail::exclusive_use<Space> vectors_in_use_;
};

template <matrix_operand Matrix>
smoothed_aggregation(const context&, const Matrix&, const multigrid_options& = {})
    -> smoothed_aggregation<detail::own_index_t<Matrix>, typename Matrix::value_type,
                            typename Matrix::memory_space>;

template <matrix_operand Matrix, columns_operand Vectors>
smoothed_aggregation(const context&, const Matrix&, const Vectors&, const multigrid_options& = {})
    -> smoothed_aggregation<detail::own_index_t<Matrix>, typename Matrix::value_type,
                            typename Matrix::memory_space>;

template <matrix_operand Matrix>
smoothed_aggregation(const Matrix&, const multigrid_options& = {})
    -> smoothed_aggregation<detail::own_index_t<Matrix>, typename Matrix::value_type,
                            typename Matrix::memory_space>;

template <matrix_operand Matrix, columns_operand Vectors>
smoothed_aggregation(const Matrix&, const Vectors&, const multigrid_options& = {})
    -> smoothed_aggregation<detail::own_index_t<Matrix>, typename Matrix::value_type,
                            typename Matrix::memory_space>;

}  // namespace spla::precond::aggregation
