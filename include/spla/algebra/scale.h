// Scales a matrix's rows or columns in place.
#pragma once

#include <spla/backend/common/shared_words.h>
#include <spla/core/device_scope.h>
#include <spla/formats/verify.h>
#include <spla/primitives/copy_elements.h>
#include <spla/primitives/for_each_entry.h>

#include <concepts>
#include <cstddef>
#include <string_view>

namespace spla {
namespace detail {

template <class First, class Second>
struct joined_values {
  First first;
  std::size_t split;
  Second second;

  SPLA_HOST_DEVICE auto& operator[](std::size_t slot) const {
    return slot < split ? first[slot] : second[slot - split];
  }
};

// A view's values, writable, indexed by the slot numbers that `for_each_stored` gives.
template <class View>
auto slot_values(const View& matrix) {
  if constexpr (has_format<View, hyb_format>) {
    auto ell = detail::slot_values(matrix.ell);
    auto coo = detail::slot_values(matrix.coo);
    return joined_values<decltype(ell), decltype(coo)>{ell, matrix.ell.values.num_entries, coo};
  } else if constexpr (dense_operand<View>) {
    return detail::flat_elements<typename View::orientation>(matrix);
  } else {
    return detail::flat_elements<column_major>(matrix.values);
  }
}

template <class Values, class Factor>
struct scale_entry {
  Values values;
  const Factor* factors;
  bool by_row;

  template <class Value>
  SPLA_HOST_DEVICE void operator()(std::size_t slot, std::size_t row, std::size_t column,
                                   const Value& value) const {
    detail::write(values[slot], detail::times<working_t<common_t<Value, Factor>>>(
                                    factors[by_row ? row : column], value));
  }
};

// A dry run that finds integer overflow before any value is written.
template <class Value, class Factor>
struct note_overflow {
  const Factor* factors;
  bool by_row;
  unsigned* found;

  SPLA_HOST_DEVICE void operator()(std::size_t /*slot*/, std::size_t row, std::size_t column,
                                   Value value) const {
    const auto product = detail::times<wide_integer>(factors[by_row ? row : column], value);
    if (!integer_range<Value>::holds(product)) shared_word(*found).set(1);
  }
};

template <class Order, class Values, class Action>
struct visit_dense_element {
  Values values;
  Action action;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    const std::size_t line = k / values.width;
    const std::size_t place = k % values.width;
    action(k, by_rows<Order> ? line : place, by_rows<Order> ? place : line,
           detail::read(values[k]));
  }
};

// Calls action(slot, row, column, value) for what a checked const view stores.
template <class View, class Action>
void for_each_stored(const context& ctx, const View& A, const Action& action) {
  if constexpr (dense_operand<View>) {
    using order = typename View::orientation;
    auto values = detail::flat_elements<order>(A);
    detail::for_each(ctx, space_of<View>{}, A.num_entries,
                     visit_dense_element<order, decltype(values), Action>{values, action});
  } else {
    detail::for_each_entry(ctx, space_of<View>{}, slots_of(A), action);
  }
}

template <class View>
constexpr bool require_scalable() {
  constexpr bool is_transposed = has_format<View, transposed_format>;
  static_assert(!is_transposed, "spla: a transposed view is read-only; scale its base");
  constexpr bool is_const = std::same_as<View, typename View::const_view>;
  static_assert(is_transposed || !is_const, "spla: the matrix to scale is const");
  return !is_const;
}

template <class View, class Factors>
void scale_lines(const context& ctx, std::string_view call, const View& A, const Factors& d,
                 bool by_row) {
  using space = typename View::memory_space;
  using value = typename View::value_type;
  using factor = typename Factors::value_type;
  if constexpr (require_scalable<View>() && require_one_space<View, Factors>() &&
                require_storable<common_t<value, factor>, value>()) {
    if (const std::size_t needed = by_row ? A.num_rows : A.num_cols; d.size() != needed) {
      fail(call, "d has ", d.size(), " elements but A has ", needed, by_row ? " rows" : " columns");
    }
    // A copy, so that d may be a row or a diagonal of A itself.
    const auto factors = clone_as<factor, space>(ctx, call, d);
    const auto input = input_of(call, A);
    if constexpr (!dense_operand<View>) require_no_fault(call, structure_fault(ctx, input));
    if constexpr (overflowing<value>) {
      const buffer<unsigned, space> found(ctx, 1);
      detail::clear_bytes(ctx, whole(found));
      detail::for_each_stored(ctx, input,
                              note_overflow<value, factor>{factors.data(), by_row, found.data()});
      if (detail::element_at(ctx, whole(found), 0) != 0) {
        fail_at(call, numerical_cause::overflow, 0, 0, "a scaled entry overflows ",
                integer_type_name<value>());
      }
    }
    auto values = detail::slot_values(A);
    detail::for_each_stored(ctx, input,
                            scale_entry<decltype(values), factor>{values, factors.data(), by_row});
  }
}

}  // namespace detail

/// A = diag(d) A, in place, for any sparse or dense matrix or view. Each stored entry is multiplied
/// where it is, in the wider of the two types, so order, duplicates and padding stay as they are.
///
/// Waits to check a sparse matrix's indices and an integer one's range, but not for the scaling.
/// Throws `invalid_input_exception` unless d has an element for each row, `format_exception` for a
/// broken sparse matrix, and `numerical_exception` if an integer overflows; A is then as it was.
template <matrix_operand Matrix, vector_operand Vector>
void scale_rows(const context& ctx, Matrix&& A, const Vector& d) {
  constexpr const char* call = "scale_rows";
  detail::scale_lines(ctx, call, detail::view_of(call, A), detail::input_of(call, d), true);
}

template <matrix_operand Matrix, vector_operand Vector>
void scale_rows(Matrix&& A, const Vector& d) {
  spla::scale_rows(default_context(), A, d);
}

/// A = A diag(d), with an element of d for each column; otherwise as `scale_rows`.
template <matrix_operand Matrix, vector_operand Vector>
void scale_columns(const context& ctx, Matrix&& A, const Vector& d) {
  constexpr const char* call = "scale_columns";
  detail::scale_lines(ctx, call, detail::view_of(call, A), detail::input_of(call, d), false);
}

template <matrix_operand Matrix, vector_operand Vector>
void scale_columns(Matrix&& A, const Vector& d) {
  spla::scale_columns(default_context(), A, d);
}

}  // namespace spla
