// The rows of CSR or BSR, as a product over any ring reads them. CSR has 1 x 1 blocks.
#pragma once

#include <spla/backend/common/product_rows.h>
#include <spla/backend/cuda/warp.h>

#include <cstddef>
#include <type_traits>

namespace spla::detail {

// A load for both spaces. On the device, `Once` marks it as streaming, to leave the caches to x.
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

// Step divides the blocks' width, and that many columns are loaded together; 0 means CSR, whose
// indices must have been checked.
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
  column_limit<Column> limit{1};  // of the blocks' columns

  [[nodiscard]] SPLA_HOST_DEVICE unsigned height() const { return is_scalar ? 1 : block_height; }
  [[nodiscard]] SPLA_HOST_DEVICE unsigned width() const { return is_scalar ? 1 : block_width; }
  [[nodiscard]] SPLA_HOST_DEVICE std::size_t offset(std::size_t block_row) const {
    return static_cast<std::size_t>(offsets[block_row]);
  }

  // The sum over one line of every `stride`-th block. Count holds the length of the range.
  template <int Batch, class Count>
  [[nodiscard]] SPLA_HOST_DEVICE sum_type sum(unsigned line, std::size_t first, std::size_t last,
                                              Count stride) const {
    sum_type total = ring.zero();
    typename column_limit<Column>::number farthest = 0;
    const unsigned area = height() * width();
    const auto length = static_cast<Count>(greater(first, last) - first);
    for (Count base = 0; base < length; base += Batch * stride) {
      const Value* left[Batch];
      const Input* right[Batch];
      bool counts[Batch];
      SPLA_UNROLL()
      for (int b = 0; b < Batch; ++b) {
        // A position past the end rereads the first, so that no load waits for a branch.
        counts[b] = base + b * stride < length;
        const std::size_t k = first + (counts[b] ? base + b * stride : base);
        const Column column = detail::fetch<false>(columns + k);
        const bool is_padding = is_scalar && column == no_column<Column>;
        counts[b] = counts[b] && !is_padding;
        left[b] = values + k * area + static_cast<std::size_t>(line * width());
        if constexpr (is_scalar) {
          right[b] = x + std::make_unsigned_t<Column>(is_padding ? 0 : column);
        } else {
          right[b] = x + std::size_t{width()} * limit.nearest(column);
          farthest = column_limit<Column>::farther(farthest, column);
        }
      }
      // With no test before the first round, the values can load before the columns arrive.
      SPLA_UNROLL(1)
      for (unsigned c = 0; c == 0 || c < width(); c += step) {
        compute_t<Value> a[Batch * step];
        compute_t<Input> b[Batch * step];
        SPLA_UNROLL()
        for (int i = 0; i < Batch * step; ++i) a[i] = detail::fetch<false>(left[i / step]++);
        SPLA_UNROLL()
        for (int i = 0; i < Batch * step; ++i) b[i] = detail::fetch<false>(right[i / step]++);
        SPLA_UNROLL()
        for (int i = 0; i < Batch * step; ++i) {
          if (counts[i / step]) total = ring.add(total, ring.term(a[i], b[i]));
        }
        if (width() == step) break;
      }
    }
    return detail::nan_if(farthest > limit.last, total);
  }
};

}  // namespace spla::detail
