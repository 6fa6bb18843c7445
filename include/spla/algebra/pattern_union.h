// The union of two ordered patterns, and where each of its entries comes from.
#pragma once

#include <spla/backend/common/caller_function.h>
#include <spla/backend/common/search.h>
#include <spla/formats/csr_adapter.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace spla::detail {

template <class Index>
struct entry_sources {
  static constexpr auto absent = static_cast<Index>(-1);

  Index in_a;
  Index in_b;
};

template <class Index>
struct mark_only_in_b {
  row_search<Index> a;
  std::uint64_t* marks;

  SPLA_HOST_DEVICE void operator()(std::size_t k, std::size_t row, std::size_t column,
                                   Index /*value*/) const {
    marks[k] = a(row, column).is_present ? 0 : 1;
  }
};

// An entry's place in the union is the number of A's entries before it, plus those only in B.
template <class Index>
struct place_in_union {
  row_search<Index> other;
  bool is_of_a;
  const std::uint64_t* only_b_before;
  Index* columns;
  entry_sources<Index>* sources;

  SPLA_HOST_DEVICE void operator()(std::size_t k, std::size_t row, std::size_t column,
                                   Index /*value*/) const {
    constexpr Index absent = entry_sources<Index>::absent;
    if (!is_of_a && only_b_before[k] == only_b_before[k + 1]) return;
    const auto [found, is_present] = other(row, column);
    const std::size_t place = is_of_a ? k + only_b_before[found] : found + only_b_before[k];
    columns[place] = static_cast<Index>(column);
    if (is_of_a) {
      sources[place] = {static_cast<Index>(k), is_present ? static_cast<Index>(found) : absent};
    } else {
      sources[place] = {absent, static_cast<Index>(k)};
    }
  }
};

template <class Index>
struct offset_in_union {
  const Index* a_offsets;
  const Index* b_offsets;
  const std::uint64_t* only_b_before;
  Index* offsets;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    offsets[row] = a_offsets[row] + static_cast<Index>(only_b_before[b_offsets[row]]);
  }
};

// An operation takes each value with whether the entry is there; if not, the value is 0.
template <class Index, class ValueA, class ValueB, class Output, class Operation>
struct combine_entry {
  const entry_sources<Index>* sources;
  const ValueA* a_values;
  const ValueB* b_values;
  Output* values;
  Operation operation;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    const auto [in_a, in_b] = sources[k];
    const bool has_a = in_a != entry_sources<Index>::absent;
    const bool has_b = in_b != entry_sources<Index>::absent;
    detail::write(values[k],
                  operation(has_a ? detail::read(a_values[in_a]) : compute_t<ValueA>(), has_a,
                            has_b ? detail::read(b_values[in_b]) : compute_t<ValueB>(), has_b));
  }
};

// A real weight stays real, since 0i times a complex infinity would give NaN.
template <class Result>
struct weighted_entries {
  using result = Result;
  using Sum = working_t<Result>;

  Sum alpha;
  Sum beta;

  template <class Value>
  SPLA_HOST_DEVICE static Sum weigh(Sum weight, const Value& value) {
    if constexpr (complex_value<Sum>) {
      if (weight.imag() == 0) return detail::times<Sum>(weight.real(), value);
    }
    return detail::times<Sum>(weight, value);
  }

  template <class A, class B>
  SPLA_HOST_DEVICE Sum operator()(const A& a, bool has_a, const B& b, bool has_b) const {
    return static_cast<Sum>((has_a ? weigh(alpha, a) : Sum()) + (has_b ? weigh(beta, b) : Sum()));
  }
};

template <class MatrixA, class MatrixB, class Result, class Function>
struct caller_operation {
  using result = compute_t<typename Result::value_type>;

  caller_function<typename MatrixA::memory_space, Function> function;

  template <class A, class B>
  SPLA_HOST_DEVICE auto operator()(const A& a, bool /*has_a*/, const B& b, bool /*has_b*/) const {
    return function.template call<typename Result::value_type, typename MatrixA::value_type,
                                  typename MatrixB::value_type>(a, b);
  }
};

template <class MatrixA, class MatrixB, class Result, class Alpha, class Beta>
auto weighted_entries_for(std::string_view call, const Alpha& alpha, const Beta& beta) {
  using sum = common_t<typename MatrixA::value_type, typename MatrixB::value_type,
                       typename Result::value_type>;
  require_storable<sum, typename Result::value_type>();
  return weighted_entries<sum>{scalar_as<sum>(call, "alpha", alpha),
                               scalar_as<sum>(call, "beta", beta)};
}

template <class A, class B>
void require_same_shape(std::string_view call, const A& a, const B& b) {
  if (has_shape(a, b.num_rows, b.num_cols)) return;
  fail(call, "A is ", a.num_rows, " x ", a.num_cols, " but B is ", b.num_rows, " x ", b.num_cols);
}

// `A` and `B` are ordered const CSR views of one shape.
template <class Index, class Space>
struct pattern_union {
  result_pattern<Index, Space> pattern;
  buffer<entry_sources<Index>, Space> sources;

  pattern_union() = default;

  // Waits.
  template <class A, class B>
  pattern_union(const context& ctx, std::string_view call, const A& a, const B& b) {
    const auto search = [](const auto& matrix) {
      return row_search<Index>{matrix.row_offsets.raw_data(), matrix.column_indices.raw_data()};
    };
    const auto for_each_place = [&](const auto& matrix, const auto& action) {
      const row_search<Index> arrays = search(matrix);  // the columns stand in for the values
      detail::for_each_entry(
          ctx, Space{},
          csr_slots<Index, Index, Index>{matrix.num_entries, matrix.num_rows, arrays.offsets,
                                         arrays.columns, arrays.columns},
          action);
    };
    const buffer<std::uint64_t, Space> before(ctx, b.num_entries + 1);
    detail::clear_bytes(ctx, whole(before).subarray(b.num_entries, 1));
    for_each_place(b, mark_only_in_b<Index>{search(a), before.data()});
    detail::exclusive_scan(ctx, Space{}, whole(before));
    const std::size_t entries =
        a.num_entries + detail::element_at(ctx, whole(before), b.num_entries);
    require_index_fits<Index>(call, "the number of entries in the result", entries);
    pattern = {a.num_rows, a.num_cols, {ctx, a.num_rows + 1}, {ctx, entries}};
    sources = {ctx, entries};
    detail::for_each(ctx, Space{}, a.num_rows + 1,
                     offset_in_union<Index>{search(a).offsets, search(b).offsets, before.data(),
                                            pattern.offsets.data()});
    for_each_place(a, place_in_union<Index>{search(b), true, before.data(), pattern.columns.data(),
                                            sources.data()});
    for_each_place(b, place_in_union<Index>{search(a), false, before.data(), pattern.columns.data(),
                                            sources.data()});
  }

  template <class A, class B, class Output, class Operation>
  void combine(const context& ctx, std::string_view call, const A& a, const B& b, Output* values,
               const Operation& operation) const {
    const array_view<Output, Space> all(values, sources.size());
    detail::store_results<Output>(ctx, call, all, false, [&](const auto& results) {
      detail::for_each(
          ctx, Space{}, sources.size(),
          combine_entry<Index, typename A::value_type, typename B::value_type, working_t<Output>,
                        Operation>{sources.data(), a.values.raw_data(), b.values.raw_data(),
                                   results.raw_data(), operation});
    });
  }
};

}  // namespace spla::detail
