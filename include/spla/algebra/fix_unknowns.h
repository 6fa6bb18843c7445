// Imposes Dirichlet values on a system, and keeps its pattern and symmetry.
#pragma once

#include <spla/algebra/picked_lines.h>
#include <spla/backend/common/shared_words.h>
#include <spla/formats/csr_adapter.h>
#include <spla/formats/dense_operands.h>
#include <spla/views/generated_array.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace spla {
namespace detail {

// The caller's list, and for each unknown the last place that names it, plus 1.
template <class Index, class T>
struct fixed_unknowns {
  list_picks<Index> list;
  const T* values;
  std::uint64_t* places;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    shared_word(places[list.line_at(k)]).raise_to(k + 1);
  }

  [[nodiscard]] SPLA_HOST_DEVICE bool has(std::size_t unknown) const {
    return places[unknown] != 0;
  }
  [[nodiscard]] SPLA_HOST_DEVICE T value(std::size_t unknown) const {
    return values[places[unknown] - 1];
  }
};

template <class Fixed>
struct has_unusable_value {
  Fixed fixed;

  SPLA_HOST_DEVICE bool operator()(std::size_t k) const {
    return !detail::is_finite(fixed.values[k]) ||
           fixed.values[k] != fixed.value(fixed.list.line_at(k));
  }
};

template <class Slots, class Index>
struct lacks_diagonal_entry {
  Slots A;
  list_picks<Index> list;

  SPLA_HOST_DEVICE bool operator()(std::size_t place) const {
    const std::size_t row = list.line_at(place);
    for (std::size_t k = A.row_start(row); k < A.row_end(row); ++k) {
      if (A.column(k) == row) return false;
    }
    return true;
  }
};

template <class Slots, class Fixed, class Value, class T>
struct fix_row {
  Slots A;
  Fixed fixed;
  Value* values;
  T* b;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    const bool is_fixed = fixed.has(row);
    T moved{};
    compute_t<Value> diagonal{};
    std::size_t diagonal_entry = 0;
    for (std::size_t k = A.row_start(row); k < A.row_end(row); ++k) {
      const std::size_t column = A.column(k);
      if (column == row) {
        diagonal += detail::read(values[k]);
        diagonal_entry = k;
      } else if (!is_fixed && fixed.has(column)) {
        moved += detail::times<T>(values[k], fixed.value(column));
      }
      if (is_fixed || fixed.has(column)) detail::write(values[k], compute_t<Value>());
    }
    if (!is_fixed) {
      b[row] -= moved;
      return;
    }
    if (diagonal == compute_t<Value>()) diagonal = 1;
    detail::write(values[diagonal_entry], diagonal);
    b[row] = detail::times<T>(diagonal, fixed.value(row));
  }
};

}  // namespace detail

/// Changes the square CSR matrix A and b so that the solution of A x = b has x[indices[k]] =
/// values[k], and satisfies the other equations as they were. The fixed unknowns' rows and columns
/// become stored zeros, apart from the diagonal, which keeps its value, or becomes 1 if that is
/// zero. So plans and factors of A's pattern stay valid, and a Hermitian A stays Hermitian.
///
/// `values` is a vector, or one number for all. Both lists may be in either space. The entries of A
/// that the new b needs are gone afterwards, so for other values start from the original A.
///
/// Waits. Throws `invalid_input_exception` if sizes do not match, an index is out of range or has
/// two different values, a value is not finite, or a fixed row stores no diagonal entry, and
/// `format_exception` for broken indices; A and b are then as they were.
template <has_format<csr_format> Matrix, vector_operand B, vector_operand Indices,
          vector_operand Values>
void fix_unknowns(const context& ctx, Matrix&& A, B&& b, const Indices& indices,
                  const Values& values) {
  using namespace detail;
  using index = typename bare<Matrix>::index_type;
  using value = typename bare<Matrix>::value_type;
  using space = typename bare<Matrix>::memory_space;
  using T = compute_t<typename view_t<B>::value_type>;
  static_assert(library_value<value> && library_value<T>,
                "spla: fix_unknowns needs floating-point values in A and b");
  if constexpr (require_one_space<view_t<Matrix>, view_t<B>>() &&
                require_storable<common_t<value, typename input_t<Values>::value_type>,
                                 typename view_t<B>::element_type>()) {
    constexpr const char* call = "fix_unknowns";
    require_square(call, A);
    const auto matrix = view_of(call, A);
    const auto right = view_of(call, b);
    require_shape(call, "b", right, A.num_rows, 1);
    require_disjoint(call, "A", input_of(call, A), "b", right);
    if (std::size(values) != std::size(indices))
      fail(call, "there are ", std::size(indices), " indices and ", std::size(values), " values");
    const auto csr = as_csr(ctx, call, input_of(call, A));
    const picked_list<index, space> list(ctx, call, "unknowns", indices, A.num_rows);
    const auto given = clone_as<T, space>(ctx, call, input_of(call, values));
    const buffer<std::uint64_t, space> places(ctx, A.num_rows);
    clear_bytes(ctx, whole(places));
    using fixed_type = fixed_unknowns<index, T>;
    using slots = decltype(slots_of(csr.view));
    const fixed_type fixed{list.picks(), given.data(), places.data()};
    detail::for_each(ctx, space{}, list.size(), fixed);
    const auto refuse_if = [&](const auto& predicate, const char* fault) {
      const std::size_t k = detail::find_first(ctx, space{}, list.size(), predicate);
      if (k == list.size()) return;
      const array_view<const index, space> all(list.picks().list, list.size());
      fail(call, "unknown ", element_at(ctx, all, k), fault);
    };
    refuse_if(has_unusable_value<fixed_type>{fixed},
              " is given two different values, or one that is not finite");
    refuse_if(lacks_diagonal_entry<slots, index>{slots_of(csr.view), list.picks()},
              " has no diagonal entry; store a zero there");
    const auto updated = clone_as<T, space>(ctx, call, input_of(call, b));
    detail::for_each(ctx, space{}, A.num_rows,
                     fix_row<slots, fixed_type, value, T>{
                         slots_of(csr.view), fixed, matrix.values.raw_data(), updated.data()});
    copy_elements(ctx, call, input_of(call, whole(updated)), right);
    wait_for_stream(ctx, space{});
  }
}

template <has_format<csr_format> Matrix, vector_operand B, vector_operand Indices, class Value>
  requires(!vector_operand<Value>)
void fix_unknowns(const context& ctx, Matrix&& A, B&& b, const Indices& indices,
                  const Value& value) {
  spla::fix_unknowns(ctx, A, b, indices, constant_array<Value>(std::size(indices), value));
}

template <has_format<csr_format> Matrix, vector_operand B, vector_operand Indices, class Values>
void fix_unknowns(Matrix&& A, B&& b, const Indices& indices, const Values& values) {
  spla::fix_unknowns(default_context(), A, b, indices, values);
}

}  // namespace spla
