// The memory spaces, and the rule that a call's operands share one.
#pragma once

#include <spla/core/platform.h>

#include <concepts>
#include <type_traits>

namespace spla {

/// Memory that the CPU reads and writes. Algorithms on it use OpenMP where it is enabled.
struct host_memory {};

/// Memory on a CUDA device. Algorithms on it run on the context's stream.
struct device_memory {};

/// The space of an array whose elements are computed on demand; it mixes with both others.
struct any_memory {};

namespace detail {

template <class... Spaces>
inline constexpr bool any_on_device = (std::same_as<Spaces, device_memory> || ...);

template <class... Spaces>
inline constexpr bool any_on_host = (std::same_as<Spaces, host_memory> || ...);

// Where a call on these views runs.
template <class... Views>
using space_of =
    std::conditional_t<any_on_device<typename Views::memory_space...>, device_memory, host_memory>;

// Guard an algorithm's body with `if constexpr` on this, so that the message is the only error.
template <class... Views>
constexpr bool require_one_space() {
  constexpr bool mixed = any_on_host<typename Views::memory_space...> &&
                         any_on_device<typename Views::memory_space...>;
  static_assert(!mixed,
                "spla: some operands are in host memory and some in device memory; copy them to "
                "one space, or wrap a raw device pointer with spla::device_view");
  return !mixed;
}

}  // namespace detail
}  // namespace spla
