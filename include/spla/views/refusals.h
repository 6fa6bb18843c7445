// Compile errors that say what to write instead.
#pragma once

#include <spla/core/platform.h>
#include <spla/core/scalar.h>
#include <spla/views/concepts.h>

#include <type_traits>

namespace spla::detail {

// CUSP's swap exchanges elements, whereas assigning a view rebinds it, so neither meaning is safe.
template <class View>
void refuse_view_swap() {
  static_assert(never<View>,
                "spla: a.swap(b) on views could mean two things; write std::swap(a, b) to repoint "
                "them, or thrust::swap_ranges(a.begin(), a.end(), b.begin()) on their arrays "
                "(std::swap_ranges on the host) to exchange the elements");
}

// The deduced result makes this the first error, before any that follow from using the result.
template <class... Arguments>
auto refuse_bare_pointer() {
  static_assert(never<Arguments...>,
                "spla: a pointer has no size or memory space; pass spla::device_view(p, n) or "
                "spla::host_view(p, n)");
}

}  // namespace spla::detail
