// Copies and clears bytes. This needs the CUDA runtime but no kernel, so g++ can compile it.
#pragma once

#include <spla/core/device_scope.h>
#include <spla/views/array_view.h>
#include <spla/views/operand.h>

#include <cstddef>
#include <cstdint>

namespace spla::detail {

// Copies a dense matrix to one of the same shape, type and order. Waits if one is on the host.
template <class T, class From, class To, class Order>
  requires any_on_device<From, To>
void transfer([[maybe_unused]] const context& ctx,
              [[maybe_unused]] dense_view<const T, From, Order> from,
              [[maybe_unused]] dense_view<T, To, Order> to) {
#if SPLA_HAS_CUDA
  if (from.num_entries == 0) return;
  const device_scope scope(ctx);
  const auto [lines, width] = dense_shape<Order>(from.num_rows, from.num_cols);
  const auto copy_line = [&](std::size_t line, std::size_t count) {
    check(cudaMemcpyAsync(static_cast<void*>(to.values.raw_data() + line * to.pitch),
                          static_cast<const void*>(from.values.raw_data() + line * from.pitch),
                          count * sizeof(T), cudaMemcpyDefault, scope.stream()),
          "a copy");
  };
  constexpr std::size_t largest_pitch = INT32_MAX / sizeof(T);  // cudaMemcpy2D's limit
  if (lines == 1 || (from.pitch == width && to.pitch == width)) {
    copy_line(0, from.num_entries);
  } else if (greater(from.pitch, to.pitch) > largest_pitch) {
    for (std::size_t line = 0; line < lines; ++line) copy_line(line, width);
  } else {
    check(
        cudaMemcpy2DAsync(static_cast<void*>(to.values.raw_data()), to.pitch * sizeof(T),
                          static_cast<const void*>(from.values.raw_data()), from.pitch * sizeof(T),
                          width * sizeof(T), lines, cudaMemcpyDefault, scope.stream()),
        "a copy");
  }
  if constexpr (any_on_host<From, To>) scope.resources().synchronize();
#else
  needs_cuda_headers<T>();
#endif
}

template <class T>
void clear_bytes([[maybe_unused]] const context& ctx,
                 [[maybe_unused]] array_view<T, device_memory> array,
                 [[maybe_unused]] unsigned char byte = 0) {
#if SPLA_HAS_CUDA
  if (array.empty()) return;
  const device_scope scope(ctx);
  check(cudaMemsetAsync(array.raw_data(), byte, array.size() * sizeof(T), scope.stream()),
        "clearing an array");
#else
  needs_cuda_headers<T>();
#endif
}

}  // namespace spla::detail
