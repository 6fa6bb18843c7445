// A stable sort that needs no CUB, for the headers that must stay quick to compile.
#pragma once

#include <spla/detail/light_primitives.h>

#include <cstddef>
#include <utility>

namespace spla::detail {

// Merges neighbouring sorted runs of `length`. Each index writes `share` consecutive results.
template <class T>
struct merge_runs {
  const T* from;
  T* to;
  std::size_t count;
  std::size_t length;
  std::size_t share;  // divides 2 * length

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    const std::size_t first = i * share;
    const std::size_t begin = first & ~(2 * length - 1);
    const std::size_t middle = lesser(begin + length, count);
    const std::size_t end = lesser(middle + length, count);
    const auto right_of = [&](std::size_t left) { return middle + (first - left); };
    std::size_t left = first - lesser(first - begin, end - middle);
    for (std::size_t high = lesser(first, middle); left < high;) {
      const std::size_t probe = left + (high - left) / 2;
      if (from[right_of(probe) - 1] < from[probe]) {
        high = probe;
      } else {
        left = probe + 1;
      }
    }
    std::size_t right = right_of(left);
    for (std::size_t k = first; k < lesser(first + share, end); ++k) {
      const bool takes_right = left == middle || (right < end && from[right] < from[left]);
      to[k] = from[takes_right ? right++ : left++];
    }
  }
};

template <class T, class Space>
void merge_sort(const context& ctx, buffer<T, Space>& items) {
  constexpr std::size_t most_share = any_on_host<Space> ? 64 : 4;
  const std::size_t count = items.size();
  buffer<T, Space> spare(ctx, count);
  for (std::size_t length = 1; length < count; length *= 2) {
    const std::size_t share = lesser(2 * length, most_share);
    detail::for_each(ctx, Space{}, ceil_div(count, share),
                     merge_runs<T>{items.data(), spare.data(), count, length, share});
    std::swap(items, spare);
  }
}

}  // namespace spla::detail
