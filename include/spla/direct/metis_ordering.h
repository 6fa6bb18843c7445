// Nested dissection by METIS 5; link `spla::metis`, or -lmetis.
//   spla::direct::lu factor(A, spla::direct::metis_ordering());
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/direct/ordering.h>

#if __has_include(<metis.h>)
#include <metis.h>

#include <mutex>
#include <string_view>
#include <vector>

namespace spla {
namespace detail {

inline std::vector<node_id> metis_order(const order_request& request, const host_pattern& graph) {
  const std::string_view call = request.call;
  if (graph.columns.empty()) return natural_order(graph);
  require_index_fits<idx_t>(call, "the number of entries that METIS is given",
                            graph.columns.size());
  idx_t size = graph.size();
  std::vector<idx_t> offsets(graph.offsets.begin(), graph.offsets.end());
  std::vector<idx_t> neighbours(graph.columns.begin(), graph.columns.end());
  std::vector<idx_t> order(size);
  std::vector<idx_t> numbers(size);
  // METIS has one random generator for the process, so calls side by side would not repeat.
  static std::mutex turn;
  const std::scoped_lock lock(turn);
  const int status = METIS_NodeND(&size, offsets.data(), neighbours.data(), nullptr, nullptr,
                                  order.data(), numbers.data());
  if (status == METIS_ERROR_MEMORY) fail<runtime_exception>(call, "METIS ran out of memory");
  if (status != METIS_OK) fail<runtime_exception>(call, "METIS failed with status ", status);
  return {order.begin(), order.end()};
}

}  // namespace detail

namespace direct {

/// Slower to find than minimum degree, but on 3D problems the factor takes a fraction of the work.
/// An analysis with it throws `runtime_exception` if METIS fails. METIS may reseed `std::rand`.
inline ordering metis_ordering() { return detail::ordering_access::make(detail::metis_order); }

}  // namespace direct
}  // namespace spla

#else

namespace spla::direct {

template <class... None>
ordering metis_ordering() {
  static_assert(detail::never<None...>, "spla: this call needs metis.h, from METIS 5");
  __builtin_unreachable();
}

}  // namespace spla::direct
#endif
