// What a caller can ask of a sparse factorization, and what one costs.
//   spla::direct::ldlt factor(A, spla::direct::quasi_definite(labels));
#pragma once

#include <spla/dense/options.h>
#include <spla/direct/ordering.h>
#include <spla/direct/symbolic/schedule.h>

#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace spla {
namespace direct {

/// What a sparse factor costs. With pivoting, these hold if few pivots are delayed.
struct factor_cost {
  /// Of the factors, with one diagonal, and without the zeros that are stored to make blocks dense.
  std::size_t entries = 0;
  /// The sum of the squares of the lengths of L's columns, and twice that for LU. Complex values
  /// take four times as many.
  double flops = 0;
  /// The most that the factor holds in its memory space, apart from right-hand sides.
  std::size_t bytes = 0;
};

/// Another name for `factor_cost`.
using cholesky_cost = factor_cost;

/// The type of `complex_symmetric`.
struct complex_symmetric_t {};

/// A setting of `ldlt`: a complex A equals its transpose, and not its adjoint.
inline constexpr complex_symmetric_t complex_symmetric;

/// A setting of `ldlt`: A is positive definite on the rows whose sign is positive, and negative
/// definite on the others, as in interior-point methods. The diagonal then gives the pivots, so
/// time and memory do not depend on the values. If that turns out too inaccurate, it pivots.
class quasi_definite {
 public:
  /// Copies one real number for each row, from either space, and waits. Throws
  /// `invalid_input_exception` for a zero or NaN.
  template <vector_operand Signs>
  explicit quasi_definite(const Signs& given) {
    std::vector<double> numbers;
    spla::copy(detail::after_all_streams(detail::space_of<detail::input_t<Signs>>{}), given,
               numbers);
    for (const double number : numbers) {
      if (number == 0 || std::isnan(number))
        detail::fail("direct::quasi_definite", "element ", signs_.size(), " has no sign");
      signs_.push_back(number > 0 ? 1 : -1);
    }
  }

  /// Each is 1 or -1.
  [[nodiscard]] const std::vector<std::int8_t>& signs() const { return signs_; }

 private:
  std::vector<std::int8_t> signs_;
};

}  // namespace direct

namespace detail {

enum class factor_method : std::uint8_t { cholesky, ldlt, lu };

// The arguments that follow A, which may come in any order.
struct factor_settings {
  triangle part = triangle::both;
  direct::ordering order = direct::ordering::automatic();
  nearly_singular policy = nearly_singular::refuse;
  bool is_complex_symmetric = false;
  std::optional<std::vector<std::int8_t>> signs;
  std::optional<front_tuning> tuning;  // lets a test run one space's path in the other

  template <factor_method Method, class... Settings>
  static factor_settings of(const Settings&... settings) {
    factor_settings all;
    (all.take<Method>(settings), ...);
    return all;
  }

 private:
  template <factor_method Method, class Setting>
  void take(const Setting& setting) {
    constexpr bool is_ldlt = Method == factor_method::ldlt;
    if constexpr (std::same_as<Setting, triangle> && Method != factor_method::lu) {
      part = setting;
    } else if constexpr (std::convertible_to<Setting, direct::ordering>) {
      order = setting;
    } else if constexpr (std::same_as<Setting, nearly_singular>) {
      policy = setting;
    } else if constexpr (std::same_as<Setting, direct::complex_symmetric_t> && is_ldlt) {
      is_complex_symmetric = true;
    } else if constexpr (std::same_as<Setting, direct::quasi_definite> && is_ldlt) {
      signs = setting.signs();
    } else {
      static_assert(
          std::same_as<Setting, front_tuning>,
          "spla: after A, a sparse factor takes an ordering and nearly_singular; cholesky and ldlt "
          "also take a triangle, and ldlt complex_symmetric and quasi_definite");
      tuning = setting;
    }
  }
};

}  // namespace detail
}  // namespace spla
