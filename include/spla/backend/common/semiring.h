// The arithmetic of a product, as an object that kernels take. A ring has:
//   sum_type           trivially copyable
//   zero()             the sum of no terms
//   term(a, x)         the sum of one
//   add(left, right)   associative and commutative
//   finish(row, sum)   writes the row; called exactly once for each, empty rows included
#pragma once

#include <spla/backend/common/caller_function.h>
#include <spla/backend/common/product_rows.h>

#include <cstddef>

namespace spla::detail {

// y = alpha A x + beta y.
template <class Sum, class Output>
struct plus_times {
  using sum_type = Sum;

  row_update<Sum, Output> update;

  [[nodiscard]] SPLA_HOST_DEVICE Sum zero() const { return Sum(); }
  template <class A, class X>
  [[nodiscard]] SPLA_HOST_DEVICE Sum term(const A& a, const X& x) const {
    return detail::times<Sum>(a, x);
  }
  [[nodiscard]] SPLA_HOST_DEVICE Sum add(Sum left, Sum right) const {
    return static_cast<Sum>(left + right);
  }
  SPLA_HOST_DEVICE void finish(std::size_t row, Sum sum) const { update(row, sum); }
};

// The caller gives no identity element, so a sum says whether it holds a term.
template <class T>
struct optional_sum {
  T value;
  bool has_value;
};

template <overflowing T>
struct optional_sum<T> {
  T value;
  bool has_value;
  bool has_overflowed;
};

// z[i] = reduce(initialize(y[i]), combine(a_ij, x_j), ...), in the type Output. Each function is a
// `caller_function`. A term's `a` must be the whole entry, with its duplicates added.
template <class Value, class Input, class Start, class Output, class Initialize, class Combine,
          class Reduce>
struct caller_semiring {
  using sum_type = optional_sum<compute_t<Output>>;

  // In min-plus and max-plus, the ends of an integer's range stand for the infinities.
  static constexpr bool saturates =
      Combine::kind == arithmetic::plus && Reduce::kind == arithmetic::other;

  const Start* y;
  working_t<Output>* z;
  Initialize initialize;
  Combine combine;
  Reduce reduce;

  template <bool Saturates = false>
  SPLA_HOST_DEVICE static sum_type sum_of(const working_t<compute_t<Output>>& value) {
    if constexpr (overflowing<Output>) {
      using range = integer_range<Output>;
      if (range::holds(value)) return {static_cast<Output>(value), true, false};
      Output end = range::highest;
      if (value.is_negative()) end = range::lowest;
      return {end, true, !Saturates || value.is_nan()};
    } else {
      return {value, true};
    }
  }

  // An empty sum, unless the operand is an end of the output's range.
  SPLA_HOST_DEVICE static sum_type infinity_in(const wide_integer& operand) {
    using range = integer_range<Output>;
    const bool is_end = range::holds(operand) &&
                        (static_cast<Output>(operand) == range::highest ||
                         (operand.is_negative() && static_cast<Output>(operand) == range::lowest));
    return is_end ? sum_of(operand) : sum_type{};
  }

  [[nodiscard]] SPLA_HOST_DEVICE sum_type zero() const { return {}; }

  template <class A, class X>
  [[nodiscard]] SPLA_HOST_DEVICE sum_type term(const A& a, const X& x) const {
    if constexpr (saturates && overflowing<Output> && std::integral<Value> &&
                  std::integral<Input>) {
      const sum_type left = infinity_in(a);
      const sum_type right = infinity_in(x);
      if (left.has_value != right.has_value) return left.has_value ? left : right;
      // Of two opposite infinities, the one that `reduce` discards means "no path", and wins.
      if (left.has_value) return add(left, right).value == left.value ? right : left;
    }
    return sum_of<saturates>(
        combine.template call<Output, Value, Input>(detail::cast<Value>(a), detail::read(x)));
  }

  [[nodiscard]] SPLA_HOST_DEVICE sum_type add(sum_type left, sum_type right) const {
    if (!left.has_value) return right;
    if (!right.has_value) return left;
    if constexpr (overflowing<Output>) {
      if (left.has_overflowed) return left;
      if (right.has_overflowed) return right;
    }
    return sum_of(reduce.template call<Output, Output, Output>(left.value, right.value));
  }

  SPLA_HOST_DEVICE void finish(std::size_t row, sum_type sum) const {
    sum = add(sum_of(initialize.template call<Output, Start>(detail::read(y[row]))), sum);
    if constexpr (overflowing<Output>) {
      z[row] = detail::nan_if<wide_integer>(sum.has_overflowed, sum.value);
    } else {
      detail::write(z[row], sum.value);
    }
  }
};

}  // namespace spla::detail
