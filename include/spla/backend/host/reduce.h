// Combines one term per index, in an order that depends on the count alone.
#pragma once

#include <spla/backend/host/for_each.h>

#include <array>
#include <cstddef>
#include <vector>

namespace spla::detail {

// `combine` must be commutative, with Result() as its identity.
template <class Result, class Term, class Combine>
Result reduce(const context& /*ctx*/, host_memory /*space*/, std::size_t count, const Term& term,
              const Combine& combine) {
  const auto reduce_range = [&](std::size_t first, std::size_t last) {
    std::array<Result, 4> lanes{};  // independent, so that their additions overlap
    for (; first + lanes.size() <= last; first += lanes.size()) {
      for (std::size_t k = 0; k < lanes.size(); ++k) lanes[k] = combine(lanes[k], term(first + k));
    }
    for (; first < last; ++first) lanes[0] = combine(lanes[0], term(first));
    return combine(combine(lanes[0], lanes[1]), combine(lanes[2], lanes[3]));
  };
  if (count <= host_piece) return reduce_range(0, count);

  std::vector<Result> partial(ceil_div(count, host_piece));
  detail::for_each_range(count, [&](std::size_t first, std::size_t last) {
    partial[first / host_piece] = reduce_range(first, last);
  });
  for (std::size_t gap = 1; gap < partial.size(); gap *= 2) {
    for (std::size_t i = 0; i + gap < partial.size(); i += 2 * gap) {
      partial[i] = combine(partial[i], partial[i + gap]);
    }
  }
  return partial[0];
}

}  // namespace spla::detail
