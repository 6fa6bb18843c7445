// Visits every index, adds up the results in a fixed order, and acts on the total.
// backend/common/fold_sums.h describes the work object.
#pragma once

#include <spla/backend/common/fold_sums.h>
#include <spla/backend/host/reduce.h>

#include <cstddef>

namespace spla::detail {

template <class Work>
void fold(const context& ctx, host_memory space, std::size_t count, const Work& work) {
  auto kept = work.begin();
  using total = decltype(work(kept, 0));
  const auto sum = detail::reduce<total>(
      ctx, space, kept.is_idle ? 0 : count, [work, kept](std::size_t i) { return work(kept, i); },
      [](total a, const total& b) { return a += b; });
  if constexpr (Work::has_end) work.end(kept, sum);
}

}  // namespace spla::detail
