// Running sums of integers.
#pragma once

#include <spla/backend/host/for_each.h>
#include <spla/views/array_view.h>

#include <concepts>
#include <cstddef>
#include <numeric>
#include <vector>

namespace spla::detail {

// Replaces each element by the sum of those before it.
template <std::integral T>
void exclusive_scan(const context& /*ctx*/, host_memory /*space*/,
                    array_view<T, host_memory> values) {
  T* const data = values.raw_data();
  std::vector<T> before(ceil_div(values.size(), host_piece));
  detail::for_each_range(values.size(), [&](std::size_t first, std::size_t last) {
    before[first / host_piece] = std::accumulate(data + first, data + last, T());
  });
  std::exclusive_scan(before.begin(), before.end(), before.begin(), T());
  detail::for_each_range(values.size(), [&](std::size_t first, std::size_t last) {
    std::exclusive_scan(data + first, data + last, data + first, before[first / host_piece]);
  });
}

}  // namespace spla::detail
