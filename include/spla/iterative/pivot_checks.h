// Says which pivot a method cannot divide by, and why.
#pragma once

#include <spla/core/scalar.h>
#include <spla/primitives/primitives.h>

#include <cstddef>
#include <string_view>

namespace spla::detail {

template <class T>
SPLA_HOST_DEVICE bool is_usable_pivot(const T& pivot, bool must_be_positive) {
  return is_finite(pivot) && is_finite(T(1) / pivot) && pivot != T() &&
         (!must_be_positive || spla::real(pivot) > 0);
}

// `what` is the pivot's name in the message.
template <class T>
void require_usable_pivot(std::string_view call, std::string_view what, std::size_t row,
                          const T& pivot, bool must_be_positive) {
  if (is_usable_pivot(pivot, must_be_positive)) return;
  const auto refuse = [&](numerical_cause cause, std::string_view fault) {
    fail_at(call, cause, row, row, "the ", what, " of row ", row, " is ", fault);
  };
  if (!is_finite(pivot)) refuse(numerical_cause::not_finite, "not finite");
  if (must_be_positive && spla::real(pivot) <= 0) {
    refuse(numerical_cause::not_positive_definite, "not positive");
  }
  if (pivot == T()) refuse(numerical_cause::singular, "zero or missing");
  refuse(numerical_cause::overflow, "too small to divide by");
}

[[noreturn]] inline void fail_for_row_not_finite(std::string_view call, std::size_t row) {
  fail_at(call, numerical_cause::not_finite, row, row, "row ", row,
          " holds or gives a value that is not finite");
}

template <class T>
struct pivot_is_unusable {
  const T* pivots;
  bool must_be_positive;

  SPLA_HOST_DEVICE bool operator()(std::size_t row) const {
    return !is_usable_pivot(detail::read(pivots[row]), must_be_positive);
  }
};

// Throws for the first pivot that is not usable. Waits.
template <class T, class Space>
void require_usable_pivots(const context& ctx, std::string_view call, std::string_view what,
                           array_view<T, Space> pivots, bool must_be_positive = false) {
  const std::size_t row = detail::find_first(
      ctx, Space{}, pivots.size(), pivot_is_unusable<T>{pivots.raw_data(), must_be_positive});
  if (row == pivots.size()) return;
  require_usable_pivot(call, what, row, detail::read(detail::element_at(ctx, pivots, row)),
                       must_be_positive);
}

template <class Offset, class T>
struct row_is_not_finite {
  const Offset* offsets;
  const T* values;

  SPLA_HOST_DEVICE bool operator()(std::size_t row) const {
    for (Offset k = offsets[row]; k < offsets[row + 1]; ++k) {
      if (!is_finite(detail::read(values[k]))) return true;
    }
    return false;
  }
};

// Returns the number of rows if all are finite. Waits.
template <class Offsets, class Values>
std::size_t first_row_not_finite(const context& ctx, const Offsets& offsets, const Values& values) {
  return detail::find_first(
      ctx, typename Values::memory_space{}, greater<std::size_t>(offsets.size(), 1) - 1,
      row_is_not_finite<typename Offsets::value_type, typename Values::value_type>{
          offsets.raw_data(), values.raw_data()});
}

}  // namespace spla::detail
