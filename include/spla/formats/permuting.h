// The slots, checks and symmetric renumbering of a permutation matrix.
#pragma once

#include <spla/backend/common/shared_words.h>
#include <spla/formats/dense_operands.h>
#include <spla/formats/store_triplets.h>
#include <spla/views/permutation_matrix_view.h>

#include <cstddef>
#include <string>
#include <string_view>

namespace spla::detail {

template <class Index>
struct permutation_slots : direct_slots {
  static constexpr bool has_padding = false;

  const Index* columns;

  template <class Visit>
  SPLA_HOST_DEVICE void visit(std::size_t first, std::size_t last, const Visit& action) const {
    for (std::size_t k = first; k < last; ++k) {
      action(k, k, static_cast<std::size_t>(columns[k]), Index{1});
    }
  }
};

template <has_format<permutation_format> View>
auto slots_of(const View& P) {
  return permutation_slots<typename View::index_type>{{P.num_rows}, P.permutation.raw_data()};
}

template <class Index>
struct claim_column {
  const Index* columns;
  position_t<Index>* rows;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    shared_word(rows[columns[row]]).lower_to(static_cast<position_t<Index>>(row));
  }
};

template <class Index>
struct lost_column {
  const Index* columns;
  const position_t<Index>* rows;

  SPLA_HOST_DEVICE bool operator()(std::size_t row) const { return rows[columns[row]] != row; }
};

// The array is public, so each use checks it. The check yields the inverse too. Waits.
template <class Index, class Space>
struct inverted_permutation {
  buffer<position_t<Index>, Space> rows;
  std::string fault;

  inverted_permutation(const context& ctx, array_view<const Index, Space> columns)
      : rows(ctx, columns.size()),
        fault(detail::index_fault(ctx, "permutation", columns, columns.size(), "columns")) {
    if (!fault.empty()) return;
    detail::clear_bytes(ctx, whole(rows), 0xff);
    detail::for_each(ctx, Space{}, rows.size(),
                     claim_column<Index>{columns.raw_data(), rows.data()});
    const std::size_t second = detail::find_first(
        ctx, Space{}, rows.size(), lost_column<Index>{columns.raw_data(), rows.data()});
    if (second == rows.size()) return;
    const Index column = detail::element_at(ctx, columns, second);
    fault = join("permutation[", detail::element_at(ctx, whole(rows), column), "] and permutation[",
                 second, "] are both ", column);
  }
};

template <has_format<permutation_format> View>
std::string structure_fault(const context& ctx, const View& P) {
  return inverted_permutation(ctx, P.permutation).fault;
}

// Calls work(sources) for a permutation or its transpose, whose row i picks element sources[i].
template <class View, class Work>
void with_sources(const context& ctx, std::string_view call, const View& P, const Work& work) {
  if constexpr (has_format<View, transposed_format>) {
    const inverted_permutation inverse(ctx, P.base.permutation);
    require_no_fault(call, inverse.fault);
    work(reinterpret_cast<const typename View::index_type*>(inverse.rows.data()));
  } else {
    require_no_fault(call, detail::structure_fault(ctx, P));
    work(P.permutation.raw_data());
  }
}

template <class From, class To>
void copy_permutation(const context& ctx, std::string_view call, const From& from, To& to) {
  static_assert(has_format<From, permutation_format>,
                "spla: only a permutation matrix converts to a permutation matrix");
  detail::convert(ctx, call, from.permutation, to.permutation);
  to.num_rows = to.num_cols = to.num_entries = from.num_rows;
}

template <matrix_operand From, class Index, class Space>
void convert_format(through_triplets /*tag*/, const context& ctx, std::string_view call,
                    const From& from, permutation_matrix<Index, Space>& to) {
  detail::copy_permutation(ctx, call, from, to);
}

template <matrix_operand From, class Array>
void convert_format(through_triplets /*tag*/, const context& ctx, std::string_view call,
                    const From& from, permutation_matrix_view<Array>& to) {
  detail::copy_permutation(ctx, call, from, to);
}

template <class Index, class Number>
struct renumber_entry {
  const Index* numbers;
  Number* rows;
  Number* columns;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    rows[k] = static_cast<Number>(numbers[rows[k]]);
    columns[k] = static_cast<Number>(numbers[columns[k]]);
  }
};

template <class Index, class T>
struct renumber_element {
  const Index* numbers;
  dense_block<const T> from;
  dense_block<T> to;

  SPLA_HOST_DEVICE void operator()(std::size_t i, std::size_t j) const {
    detail::write(to(numbers[i], numbers[j]), from(i, j));
  }
};

template <class View>
struct symmetric_permuting {
  using index = typename View::index_type;
  using space = typename View::memory_space;
  static constexpr const char* call = "symmetric_permute";

  template <class Permutation, class Matrix>
  static void apply(const context& ctx, const Permutation& given, Matrix& A) {
    if constexpr (require_one_space<View, Matrix>()) {
      const View P = input_of(call, given);
      if (!has_shape(A, P.num_rows, P.num_rows)) {
        fail(call, "A is ", A.num_rows, " x ", A.num_cols, " but the permutation has ", P.num_rows,
             " elements");
      }
      detail::with_sources(ctx, call, P, [&](const index* numbers) { renumber(ctx, numbers, A); });
      wait_for_stream(ctx, space{});
    }
  }

  template <dense_operand Matrix>
  static void renumber(const context& ctx, const index* numbers, Matrix& A) {
    using value = typename Matrix::value_type;
    const auto matrix = input_of(call, A);
    const buffer<value, space> storage(ctx, matrix.num_entries);
    const auto before = shaped_like(storage, matrix);
    detail::copy_elements(ctx, call, matrix, before);
    detail::for_each_element(ctx, space{}, A.num_rows, A.num_cols,
                             renumber_element<index, value>{numbers, block_of(before).read_only(),
                                                            block_of(view_of(call, A))});
  }

  template <sparse_operand Matrix>
  static void renumber(const context& ctx, const index* numbers, Matrix& A) {
    using number = typename triplet_index<Matrix>::type;
    using value = typename Matrix::value_type;
    detail::require_shape_storable(call, A.num_rows, A.num_cols, A);
    const auto matrix = input_of(call, A);
    require_no_fault(call, structure_fault(ctx, matrix));
    const auto list = detail::list_entries(ctx, matrix);
    const coordinates<number, number, space> at{list.rows.data(), list.columns.data(),
                                                list.rows.size(), A.num_rows, A.num_cols};
    detail::for_each(ctx, space{}, at.count,
                     renumber_entry<index, number>{numbers, list.rows.data(), list.columns.data()});
    detail::store_triplets(
        ctx, call,
        detail::sort_and_merge<number, sum_t<value, value>>(ctx, call, at, list.values.data()), A);
  }
};

}  // namespace spla::detail
