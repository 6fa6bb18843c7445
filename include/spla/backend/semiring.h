// The arithmetic of a product, as an object that kernels take. A ring has:
//   sum_type           trivially copyable
//   zero()             the sum of no terms
//   term(a, x)         the sum of one
//   add(left, right)   associative and commutative
//   finish(row, sum)   writes the row; called exactly once for each, empty rows included
#pragma once

#include <spla/backend/caller_function.h>
#include <spla/backend/product_rows.h>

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

// z[i] = reduce(initialize(y[i]), combine(a_ij, x_j), ...), in z's type. Each function is a
// `caller_function`. A term's `a` must be the whole entry, with its duplicates added.
template <class Value, class Input, class Start, class Output, class Initialize, class Combine,
          class Reduce>
struct caller_semiring {
  using sum_type = optional_sum<compute_t<Output>>;

  const Start* y;
  Output* z;
  Initialize initialize;
  Combine combine;
  Reduce reduce;

  [[nodiscard]] SPLA_HOST_DEVICE sum_type zero() const { return {}; }

  template <class A, class X>
  [[nodiscard]] SPLA_HOST_DEVICE sum_type term(const A& a, const X& x) const {
    return {combine.template call<Output, Value, Input>(detail::cast<Value>(a), detail::read(x)),
            true};
  }

  [[nodiscard]] SPLA_HOST_DEVICE sum_type add(sum_type left, sum_type right) const {
    if (!left.has_value) return right;
    if (!right.has_value) return left;
    return {reduce.template call<Output, Output, Output>(left.value, right.value), true};
  }

  SPLA_HOST_DEVICE void finish(std::size_t row, sum_type sum) const {
    const sum_type start{initialize.template call<Output, Start>(detail::read(y[row])), true};
    detail::write(z[row], add(start, sum).value);
  }
};

}  // namespace spla::detail
