// The compile error for a pointer where an array is needed.
#pragma once

#include <spla/core/platform.h>
#include <spla/core/scalar.h>

#include <type_traits>

namespace spla::detail {

template <class X>
concept bare_pointer = std::is_pointer_v<X> && number<std::remove_cv_t<std::remove_pointer_t<X>>>;

// The deduced result makes this the first error, before any that follow from using the result.
template <class... Arguments>
auto refuse_bare_pointer() {
  static_assert(never<Arguments...>,
                "spla: a pointer has no size or memory space; pass spla::device_view(p, n) or "
                "spla::host_view(p, n)");
}

}  // namespace spla::detail
