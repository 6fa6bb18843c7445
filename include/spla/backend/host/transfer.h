// Copies and clears bytes.
#pragma once

#include <spla/backend/host/for_each.h>
#include <spla/views/array_view.h>
#include <spla/views/operand.h>

#include <cstddef>
#include <cstring>

namespace spla::detail {

// Copies a dense matrix to one of the same shape, type and order.
template <class T, class Order>
void transfer(const context& /*ctx*/, dense_view<const T, host_memory, Order> from,
              dense_view<T, host_memory, Order> to) {
  const std::size_t width = dense_shape<Order>(from.num_rows, from.num_cols).width;
  const bool packed = from.pitch == width && to.pitch == width;
  detail::for_each_range(from.num_entries, [&](std::size_t first, std::size_t last) {
    while (first < last) {
      const std::size_t line = first / width;
      const std::size_t place = first % width;
      const std::size_t count = packed ? last - first : lesser(last - first, width - place);
      std::memcpy(static_cast<void*>(to.values.raw_data() + line * to.pitch + place),
                  static_cast<const void*>(from.values.raw_data() + line * from.pitch + place),
                  count * sizeof(T));
      first += count;
    }
  });
}

template <class T>
void clear_bytes(const context& /*ctx*/, array_view<T, host_memory> array, unsigned char byte = 0) {
  detail::for_each_range(array.size(), [&](std::size_t first, std::size_t last) {
    std::memset(static_cast<void*>(array.raw_data() + first), byte, (last - first) * sizeof(T));
  });
}

}  // namespace spla::detail
