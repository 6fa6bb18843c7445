// Refuses the member `swap` of a view.
#pragma once

#include <spla/core/platform.h>

namespace spla::detail {

// CUSP's exchanges elements, where assigning one of these views repoints it.
template <class View>
void refuse_view_swap() {
  static_assert(never<View>,
                "spla: a.swap(b) on views could mean two things; write std::swap(a, b) to repoint "
                "them, or thrust::swap_ranges(a.begin(), a.end(), b.begin()) on their arrays "
                "(std::swap_ranges on the host) to exchange the elements");
}

}  // namespace spla::detail
