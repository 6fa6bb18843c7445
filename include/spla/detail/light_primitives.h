// The primitives that need no CUB, which is slow to include. primitives.h adds the scan and sort.
#pragma once

#include <spla/backend/cuda/for_each.h>
#include <spla/backend/cuda/transfer.h>
#include <spla/backend/host/for_each.h>
#include <spla/backend/host/transfer.h>
#include <spla/core/buffer.h>
#include <spla/views/operand.h>

#include <cstddef>

namespace spla::detail {

template <class T, class Space>
array_view<T, Space> whole(const buffer<T, Space>& storage) {
  return {storage.data(), storage.size()};
}

// Element i of a vector, in the order of the context's stream. Waits.
template <class View>
typename View::value_type element_at(const context& ctx, const View& view, std::size_t i) {
  using value_type = typename View::value_type;
  if constexpr (std::same_as<typename View::memory_space, device_memory>) {
    value_type value{};
    const typename View::const_view element = view.subarray(i, 1);
    detail::transfer(ctx, detail::as_matrix(element),
                     detail::as_matrix(spla::host_view(&value, 1)));
    return value;
  } else {
    return view[i];
  }
}

}  // namespace spla::detail
