// Compressed rows of dense blocks, as a product over any ring reads them. CSR has 1 x 1 blocks.
#pragma once

#include <spla/backend/cuda/warp.h>
#include <spla/backend/product_rows.h>

#include <cstddef>

namespace spla::detail {

// For code that runs in both spaces. What is read only once leaves the device's caches to x.
template <bool Once, class T>
SPLA_HOST_DEVICE compute_t<T> fetch(const T* element) {
#if defined(__CUDA_ARCH__)
  return detail::load<(Once ? reuse::once : reuse::often)>(element);
#else
  return detail::read(*element);
#endif
}

// A slot with this column holds no entry.
template <class Index>
inline constexpr auto no_column = static_cast<Index>(-1);

// Step divides the blocks' width, and that many columns are loaded together; 0 means CSR.
template <int Step, class Offset, class Column, class Value, class Input, class Ring>
struct block_rows {
  using sum_type = typename Ring::sum_type;
  static constexpr bool is_scalar = Step == 0;
  static constexpr int step = is_scalar ? 1 : Step;
  static constexpr int batch = step * sizeof(Value) > 12 ? 2 : 4;

  const Offset* offsets;
  const Column* columns;
  const Value* values;
  const Input* x;
  Ring ring;
  std::size_t count;  // of block rows
  std::size_t blocks;
  unsigned block_height = 1;
  unsigned block_width = 1;

  [[nodiscard]] SPLA_HOST_DEVICE unsigned height() const { return is_scalar ? 1 : block_height; }
  [[nodiscard]] SPLA_HOST_DEVICE unsigned width() const { return is_scalar ? 1 : block_width; }
  [[nodiscard]] SPLA_HOST_DEVICE std::size_t offset(std::size_t block_row) const {
    return static_cast<std::size_t>(offsets[block_row]);
  }

  // The sum over one line of every `stride`-th block, with the loads of Batch blocks in flight.
  template <int Batch = batch>
  [[nodiscard]] SPLA_HOST_DEVICE sum_type sum(unsigned line, std::size_t first, std::size_t last,
                                              unsigned stride) const {
    sum_type total = ring.zero();
    const std::size_t area = std::size_t{height()} * width();
    for (; first < last; first += Batch * stride) {
      Column at[Batch];
      SPLA_UNROLL()
      for (int b = 0; b < Batch; ++b) {
        const std::size_t k = first + std::size_t{stride} * b;
        at[b] = k < last ? detail::fetch<is_scalar>(columns + k) : no_column<Column>;
      }
      const Value* const row = values + first * area + std::size_t{line} * width();
      for (unsigned c = 0; c < width(); c += step) {
        compute_t<Value> a[Batch * step] = {};
        compute_t<Input> b[Batch * step] = {};
        SPLA_UNROLL()
        for (int i = 0; i < Batch * step; ++i) {
          const std::size_t ahead = std::size_t{stride} * (i / step);
          if (first + ahead < last) {
            a[i] = detail::fetch<is_scalar>(row + ahead * area + c + i % step);
          }
        }
        SPLA_UNROLL()
        for (int i = 0; i < Batch * step; ++i) {
          if (at[i / step] == no_column<Column>) continue;
          b[i] = detail::fetch<false>(x + static_cast<std::size_t>(at[i / step]) * width() + c +
                                      i % step);
        }
        SPLA_UNROLL()
        for (int i = 0; i < Batch * step; ++i) {
          if (at[i / step] != no_column<Column>) total = ring.add(total, ring.term(a[i], b[i]));
        }
      }
    }
    return total;
  }
};

}  // namespace spla::detail
