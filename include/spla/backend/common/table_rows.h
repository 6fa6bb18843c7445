// One row of a DIA or ELL product, over any ring. Neighbouring rows read neighbouring addresses,
// and a row loads a batch of slots before it uses any.
#pragma once

#include <spla/backend/common/block_rows.h>
#include <spla/backend/common/padded_slots.h>

#include <cstddef>
#include <type_traits>

namespace spla::detail {

// The host needs no batches, since a CPU overlaps loads by itself.
template <class Space, class Value>
inline constexpr int table_batch = any_on_host<Space> ? 1 : 64 / greater<int>(sizeof(Value), 8);

template <int Batch, class Index, class Value, class Input, class Ring>
struct ell_row {
  using number = std::make_unsigned_t<Index>;

  slot_table<Index> columns;
  slot_table<Value> values;
  std::size_t width;
  number cols;
  const Input* x;
  Ring ring;
  const typename Ring::sum_type* earlier;  // sums to start from, or null

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    auto sum = earlier != nullptr ? earlier[row] : ring.zero();
    for (std::size_t first = 0; first < width; first += Batch) {
      Index at[Batch];
      compute_t<Value> a[Batch] = {};
      compute_t<Input> b[Batch];
      SPLA_UNROLL()
      for (int k = 0; k < Batch; ++k) {
        const bool exists = first + k < width;
        at[k] = exists ? detail::fetch<true>(&columns(row, first + k)) : no_column<Index>;
        if (exists) a[k] = detail::fetch<true>(&values(row, first + k));
      }
      SPLA_UNROLL()
      for (int k = 0; k < Batch; ++k) {
        b[k] = detail::nan_of<Input>();  // which stays if the column is outside the matrix
        if (static_cast<number>(at[k]) < cols) b[k] = detail::fetch<false>(x + at[k]);
      }
      SPLA_UNROLL()
      for (int k = 0; k < Batch; ++k) {
        if (at[k] == no_column<Index>) continue;
        const bool lacks_nan = std::is_integral_v<Input> && static_cast<number>(at[k]) >= cols;
        sum = detail::nan_if(lacks_nan, ring.add(sum, ring.term(a[k], b[k])));
      }
    }
    ring.finish(row, sum);
  }
};

// The transpose has the same diagonals, read from the other end.
template <int Batch, bool Conjugated, bool Flipped, class Index, class Value, class Input,
          class Ring>
struct dia_row {
  const Index* offsets;
  slot_table<Value> values;
  std::size_t diagonals;
  std::size_t cols;
  const Input* x;
  Ring ring;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    auto sum = ring.zero();
    for (std::size_t first = 0; first < diagonals; first += Batch) {
      std::size_t at[Batch];
      compute_t<Value> a[Batch] = {};
      compute_t<Input> b[Batch] = {};
      SPLA_UNROLL()
      for (int k = 0; k < Batch; ++k) {
        const auto offset = static_cast<std::size_t>(
            detail::fetch<false>(offsets + lesser(first + k, diagonals - 1)));
        at[k] = Flipped ? row - offset : row + offset;
      }
      SPLA_UNROLL()
      for (int k = 0; k < Batch; ++k) {
        if (first + k >= diagonals || at[k] >= cols) continue;
        a[k] = detail::fetch<true>(&values(Flipped ? at[k] : row, first + k));
        b[k] = detail::fetch<false>(x + at[k]);
      }
      SPLA_UNROLL()
      for (int k = 0; k < Batch; ++k) {
        if (a[k] == compute_t<Value>()) continue;
        sum = ring.add(sum, ring.term(detail::conjugate_if<Conjugated>(a[k]), b[k]));
      }
    }
    ring.finish(row, sum);
  }
};

}  // namespace spla::detail
