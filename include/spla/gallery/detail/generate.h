// Builds a matrix where it is to live, from a rule for its rows.
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/formats/store_triplets.h>

#include <cstddef>
#include <string_view>
#include <utility>

namespace spla::detail {

template <class Rule, class Index>
struct count_generated {
  Rule rule;
  std::size_t rows;
  Index* lengths;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    Index length = 0;
    if (row < rows) rule.visit(row, [&](const auto&... /*entry*/) { ++length; });
    lengths[row] = length;
  }
};

template <class Rule, class Index, class Value>
struct write_generated {
  Rule rule;
  const Index* offsets;
  Index* rows;  // null where the offsets will do
  Index* columns;
  Value* values;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    Index k = offsets[row];
    rule.visit(row, [&](std::size_t column, const auto& value) {
      if (rows != nullptr) rows[k] = static_cast<Index>(row);
      columns[k] = static_cast<Index>(column);
      detail::write(values[k++], value);
    });
  }
};

template <class Matrix>
void require_generable(std::string_view call, std::size_t rows, std::size_t cols,
                       std::size_t entries, const Matrix& A) {
  detail::require_shape_storable(call, rows, cols, A);
  require_index_fits<typename triplet_index<Matrix>::type>(call, "the number of entries", entries);
}

// rule.visit(row, emit) calls emit(column, value) for each of a row's entries, with rising columns.
// The sizes have passed `require_generable`. Waits.
template <class Matrix, class Rule>
void generate(const context& ctx, std::string_view call, std::size_t size, std::size_t entries,
              const Rule& rule, Matrix& A) {
  using index = typename triplet_index<Matrix>::type;
  using value = typename Matrix::value_type;
  using space = typename Matrix::memory_space;
  constexpr bool is_csr = has_format<Matrix, csr_format>;
  buffer<index, space> offsets(ctx, size + 1);
  detail::for_each(ctx, space{}, size + 1,
                   count_generated<Rule, index>{rule, size, offsets.data()});
  detail::exclusive_scan(ctx, space{}, whole(offsets));

  triplets<index, value, space> list(ctx, size, size, 0);
  list.rows = {ctx, is_csr ? 0 : entries};
  list.columns = {ctx, entries};
  list.values = {ctx, entries};
  detail::for_each(ctx, space{}, size,
                   write_generated<Rule, index, value>{rule, offsets.data(), list.rows.data(),
                                                       list.columns.data(), list.values.data()});
  if constexpr (is_csr) {
    detail::store_sparse(ctx, call, size, size, std::move(offsets), std::move(list.columns),
                         std::move(list.values), A);
  } else {
    detail::store_triplets(ctx, call, std::move(list), A);
  }
  detail::wait_for_stream(ctx, space{});
}

}  // namespace spla::detail
