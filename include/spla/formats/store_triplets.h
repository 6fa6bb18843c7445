// Puts triplets into an output of any format, and so completes the conversions between formats.
#pragma once

#include <spla/formats/conversion.h>
#include <spla/formats/csr_survey.h>
#include <spla/formats/store.h>
#include <spla/formats/store_transpose.h>
#include <spla/formats/triplets.h>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

namespace spla::detail {

template <class Index, class Value, class Elements>
struct scatter_entry {
  const Index* rows;
  const Index* columns;
  const Value* values;
  Elements dense;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    detail::write(dense(static_cast<std::size_t>(rows[k]), static_cast<std::size_t>(columns[k])),
                  values[k]);
  }
};

// The index type in which to gather triplets for this output.
template <class To>
struct triplet_index {
  using type = std::int64_t;
};

template <sparse_operand To>
struct triplet_index<To> {
  using type = typename To::container::index_type;
};

template <class Index, class Value, class Space, class To>
void store_triplets(const context& ctx, std::string_view call, triplets<Index, Value, Space> from,
                    To& to) {
  const std::size_t entries = from.values.size();
  if constexpr (csr_or_coo_operand<To>) {
    if constexpr (has_format<To, csr_format>) {
      from.rows = detail::offsets_of_rows(ctx, whole(from.rows), from.num_rows);
    }
    detail::store_sparse(ctx, call, from.num_rows, from.num_cols, std::move(from.rows),
                         std::move(from.columns), std::move(from.values), to);
  } else if constexpr (padded_operand<To>) {
    store_padded(ctx, call, from, to);
  } else {
    using order = typename order_of<To>::type;
    const buffer<Value, Space> storage(ctx, from.num_rows * from.num_cols);
    const dense_view<Value, Space, order> dense(
        from.num_rows, from.num_cols, dense_shape<order>(from.num_rows, from.num_cols).width,
        whole(storage));
    detail::clear_bytes(ctx, whole(storage));
    detail::for_each(
        ctx, Space{}, entries,
        scatter_entry<Index, Value, decltype(detail::elements_of(dense))>{
            from.rows.data(), from.columns.data(), from.values.data(), detail::elements_of(dense)});
    if constexpr (dense_operand<To>) {
      detail::store_dense(ctx, call, input_of(call, dense), to);
    } else {
      detail::store_vector(ctx, call, input_of(call, dense.values), to);
    }
  }
}

// Duplicates are added in the wider of the two types, and only then rounded to the output's.
template <class From, class To>
struct sum_type {
  using type =
      std::conditional_t<std::same_as<common_t<From, To>, compute_t<To>>, To, common_t<From, To>>;
};

// Integers are added in 64 bits that keep their sign, so that the output's range is checked.
template <std::integral From, std::integral To>
struct sum_type<From, To> {
  using type = std::conditional_t<sizeof(From) == 8, From, std::int64_t>;
};

template <class From, class To>
using sum_t = typename sum_type<From, To>::type;

// Takes a transposed view of CSR, and checks it. Waits.
template <class Index, class Matrix>
bool can_store_transpose(const context& ctx, std::string_view call, const Matrix& A) {
  return has_spare_key_bit<Index>(A) && detail::survey_csr<false>(ctx, call, A.base).is_ordered();
}

template <matrix_operand From, class To>
void convert_format(through_triplets /*tag*/, const context& ctx, std::string_view call,
                    const From& from, To& to) {
  using sum = sum_t<typename From::value_type, typename view_t<To>::value_type>;
  // A dense output has no index type; using the source's avoids compiling a second, wider sort.
  using index = typename triplet_index<std::conditional_t<sparse_operand<To>, To, From>>::type;
  if constexpr (is_transposed_csr<From> && has_format<To, csr_format>) {
    if (detail::can_store_transpose<index>(ctx, call, from)) {
      detail::store_transpose<index>(ctx, call, from, to);
      return;
    }
  }
  detail::store_triplets(ctx, call, detail::to_triplets<index, sum>(ctx, call, from), to);
}

}  // namespace spla::detail
