// The base of a multigrid preconditioner: it holds the levels, applies them and reports on them.
#pragma once

#include <spla/core/description.h>
#include <spla/core/exclusive_use.h>
#include <spla/iterative/solve.h>
#include <spla/iterative/stationary.h>
#include <spla/precond/detail/preconditioner.h>
#include <spla/precond/multigrid/hierarchy.h>

#include <cmath>
#include <cstddef>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace spla::precond {

/// The size of one level's matrix.
struct multigrid_level {
  std::size_t rows = 0;
  std::size_t entries = 0;

  friend bool operator==(const multigrid_level&, const multigrid_level&) = default;
};

}  // namespace spla::precond

namespace spla::detail {

inline void require_option_within(std::string_view call, const char* name, std::size_t given,
                                  std::size_t least, std::size_t most) {
  if (given < least || given > most) {
    fail(call, name, " is ", given, " but must be from ", least, " to ", most);
  }
}

// Checks the options that every method has.
inline void require_level_options(std::string_view call, double strength_threshold,
                                  std::size_t coarsest_rows, std::size_t max_levels) {
  if (std::isnan(strength_threshold) || strength_threshold < 0 || strength_threshold > 1) {
    fail(call, "strength_threshold must be from 0 to 1");
  }
  require_option_within(call, "coarsest_rows", coarsest_rows, 0, 4096);
  require_at_least_one(call, "max_levels", max_levels);
}

// Parts is as `hierarchy` describes. It also names a `reader` of the matrix, and the `choice` that
// it keeps for each level so that `update_values` finds the same patterns.
template <class Method, class Index, class T, class Space, class Parts>
class multigrid_method : public preconditioner<Method, T, Space, Index, typename Parts::reader>,
                         public prefers_compute_type {
  using value = compute_t<T>;
  using levels_type = hierarchy<Index, value, Space, typename Parts::smoother_type>;

 public:
  /// What `coarse_matrix` and `prolongator` return: a read-only CSR view.
  using matrix_view = const_csr_view<Index, value, Space>;

  /// Solves A x = b by repeated V-cycles. Otherwise as `krylov::cg`. A Krylov method with this as
  /// its M needs fewer cycles.
  template <operator_operand Operator, vector_operand X, vector_operand B, monitor_operand Monitor>
  solve_result iterate(const context& ctx, Operator&& A, X&& x, const B& b,
                       Monitor&& monitor) const {
    static const std::string call = join(call_name(), "::iterate");
    return detail::solve_once<stationary_method>(ctx, call, A, x, b, monitor,
                                                 static_cast<const Method&>(*this));
  }

  template <operator_operand Operator, vector_operand X, vector_operand B, monitor_operand Monitor>
  solve_result iterate(Operator&& A, X&& x, const B& b, Monitor&& monitor) const {
    return iterate(default_context(), A, x, b, monitor);
  }

  /// The same with a default monitor.
  template <class... Operands>
    requires without_monitor<Operands...>
  [[nodiscard]] solve_result iterate(Operands&&... operands) const {
    return iterate(operands..., no_monitor());
  }

  /// The size of each level, from A's own down.
  [[nodiscard]] std::vector<precond::multigrid_level> levels() const {
    std::vector<precond::multigrid_level> sizes;
    for (const auto& level : hierarchy_.levels()) sizes.push_back({level.rows, level.entries});
    return sizes;
  }

  /// The matrix R A P of a level from 1 on, and the P that leads from it to the level above. They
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
  [[nodiscard]] double operator_complexity() const {
    return complexity(&precond::multigrid_level::entries);
  }
  [[nodiscard]] double grid_complexity() const {
    return complexity(&precond::multigrid_level::rows);
  }

  /// The size of A, the entries of all levels' matrices, and the memory held. Does not wait.
  [[nodiscard]] description describe() const {
    description own{"multigrid", this->size(), this->size(), 0, hierarchy_.bytes() + kept_bytes()};
    for (const auto& level : hierarchy_.levels()) own.entries += level.entries;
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
  friend Method;
  friend method_access;
  multigrid_method() = default;

  // Builds every level with Parts(ctx, call, choices, settings...). If it throws, the levels are as
  // they were.
  template <class... Settings>
  void build_levels(const context& ctx, std::string_view call, const matrix_view& A,
                    bool keeps_pattern, std::size_t coarsest_rows, const Settings&... settings) {
    decltype(choices_) fresh;
    Parts parts(ctx, call, keeps_pattern ? choices_ : fresh, settings...);
    levels_type built(ctx, call, A, coarsest_rows, parts, keeps_pattern ? &hierarchy_ : nullptr);
    for (auto& choice : fresh) choice.detach();
    hierarchy_ = std::move(built);
    if (!keeps_pattern) choices_ = std::move(fresh);
  }

  static constexpr std::string_view call_name() { return method_access::name_of<Method>(); }

  [[nodiscard]] std::size_t kept_bytes() const {
    std::size_t bytes = 0;
    for (const auto& choice : choices_) bytes += choice.bytes();
    return bytes;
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
      const buffer<value, Space> both(ctx, has_own ? 0 : 2 * x.size());
      value* const from = has_own ? first.b.data() : both.data();
      value* const to = has_own ? first.x.data() : both.data() + x.size();
      detail::copy_elements(ctx, call_name(), x, array_view<value, Space>(from, x.size()));
      hierarchy_.cycle(ctx, from, to);
      detail::copy_elements(ctx, call_name(), array_view<const value, Space>(to, y.size()), y);
    }
  }

  [[nodiscard]] std::size_t checked_coarse(std::size_t level) const {
    if (level == 0 || level >= hierarchy_.levels().size()) {
      fail(call_name(), "level ", level, " is not a coarse one; there are ",
           hierarchy_.levels().size(), " levels, and 0 is A's own");
    }
    return level;
  }

  [[nodiscard]] double complexity(std::size_t precond::multigrid_level::* count) const {
    const auto sizes = levels();
    if (sizes.empty()) return 1;
    double sum = 0;
    for (const auto& level : sizes) sum += static_cast<double>(level.*count);
    return sum / static_cast<double>(sizes.front().*count);
  }

  std::vector<typename Parts::choice> choices_;
  levels_type hierarchy_;
  exclusive_use<Space> vectors_in_use_;
};

}  // namespace spla::detail
