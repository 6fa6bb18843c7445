// The tentative prolongator of aggregates that cross from rank to rank. Each aggregate is made
// where its root is, unless the next level is so small that it gathers on fewer ranks.
#pragma once

#include <spla/distributed/detail/spread_rows.h>
#include <spla/precond/aggregation/detail/tentative.h>

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string_view>
#include <utility>
#include <vector>

namespace spla::detail {

struct is_own_root {
  const std::uint64_t* roots;
  std::size_t first;

  SPLA_HOST_DEVICE std::uint64_t operator()(std::size_t v) const {
    return roots[v] == first + v ? 1 : 0;
  }
};

struct has_root_elsewhere {
  const std::uint64_t* roots;
  std::uint64_t none;
  std::size_t first;  // of the roots that stay
  std::size_t count;

  SPLA_HOST_DEVICE bool operator()(std::size_t v) const {
    return roots[v] != none && roots[v] - first >= count;
  }
};

// Writes a member's row of the near-null vectors, with its root as the row and itself as the
// column.
template <class T>
struct pack_member {
  const std::uint64_t* leaving;
  const std::uint64_t* roots;
  std::size_t first;
  const T* vectors;  // null for ones
  std::size_t count;
  placed_entry<T>* entries;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    const std::size_t v = leaving[k / count];
    entries[k] = {roots[v], first + v, vectors != nullptr ? vectors[v * count + k % count] : T(1)};
  }
};

// Lists the rank's own rows, without the roots of those that leave, and then the guests.
template <class T>
struct list_member {
  has_root_elsewhere leaves;
  std::size_t own;
  const T* vectors;
  std::size_t count;
  const placed_entry<T>* guests;
  std::uint64_t* all_roots;
  bool* is_member;
  T* all_vectors;

  SPLA_HOST_DEVICE void operator()(std::size_t v) const {
    if (v < own) {
      all_roots[v] = leaves(v) ? leaves.none : leaves.roots[v];
    } else {
      all_roots[v] = guests[(v - own) * count].row;
    }
    is_member[v] = all_roots[v] != leaves.none;
    for (std::size_t k = v * count; k < (v + 1) * count; ++k) {
      if (v < own) {
        all_vectors[k] = vectors != nullptr ? vectors[k] : T(1);
      } else {
        all_vectors[k] = guests[k - own * count].value;
      }
    }
  }
};

// Joins neighbouring ranks' runs until each has more than `least` coarse rows, or all are one.
// Collective.
inline distributed::partition gathered_runs(std::string_view call,
                                            const distributed::partition& rows,
                                            std::size_t coarse_rows, std::size_t least) {
  rank_group& group = group_of(call, rows);
  group.agree();
  const std::vector<std::size_t> counts = group.values_of_all(coarse_rows);
  std::size_t left = std::reduce(counts.begin(), counts.end());
  std::size_t own = 0;
  std::size_t held = 0;
  for (int rank = 0, leader = 0; rank < group.size(); ++rank) {
    if (held > least && left > least) {
      leader = rank;
      held = 0;
    }
    held += counts[rank];
    left -= counts[rank];
    if (leader == group.rank()) own += rows.local_size(rank);
  }
  return partition_access::with_size(call, rows, own);
}

// Collective, and waits.
template <class Index, class T, class Space>
spread_csr<Index, T, Space> tentative_prolongator(const column_halo<Index, Space>& halo,
                                                  const context& ctx, std::string_view call,
                                                  root_list<std::uint64_t, Space> list,
                                                  const buffer<bool, Space>& /*is_coupled*/,
                                                  const near_null_vectors<T, Space>& fine,
                                                  near_null_vectors<T, Space>& coarse,
                                                  std::size_t coarsest_rows) {
  const distributed::partition& rows = halo.rows();
  const std::size_t own = rows.local_size();
  const std::size_t count = fine.count;
  const std::size_t roots = total_of<Space>(ctx, own, is_own_root{list.roots.data(), rows.first()});
  const auto homes = gathered_runs(call, rows, roots * count, 2 * coarsest_rows);

  const has_root_elsewhere leaves{list.roots.data(), list.none, homes.first(), homes.local_size()};
  const auto leaving = detail::select(ctx, Space{}, own, leaves);
  const buffer<placed_entry<T>, Space> packed(ctx, leaving.size() * count);
  detail::for_each(ctx, Space{}, packed.size(),
                   pack_member<T>{leaving.data(), list.roots.data(), rows.first(),
                                  fine.elements.data(), count, packed.data()});
  const auto home = [&](const placed_entry<T>& member) { return homes.owner(member.row); };
  const entry_vector<T> arrived =
      detail::deliver(halo.group(), sort_by_rank(halo.group(), detail::download(ctx, packed), home))
          .items;
  std::vector<std::uint64_t> guests;
  for (std::size_t k = 0; k < arrived.size(); k += count) guests.push_back(arrived[k].column);

  const std::size_t size = own + guests.size();
  require_index_fits<Index>(call, "the number of rows that a rank aggregates", size);
  root_list<std::uint64_t, Space> all{{ctx, size}, list.none};
  const buffer<bool, Space> is_member(ctx, size);
  const near_null_vectors<T, Space> vectors{{ctx, size * count}, count};
  detail::for_each(ctx, Space{}, size,
                   list_member<T>{leaves, own, fine.elements.data(), count,
                                  detail::upload<Space>(ctx, arrived).data(), all.roots.data(),
                                  is_member.data(), vectors.elements.data()});
  const auto mixed = detail::tentative_prolongator<Index>(no_halo{}, ctx, call, std::move(all),
                                                          is_member, vectors, coarse);
  return detail::send_guests_home(
      ctx, call, rows, partition_access::with_size(call, rows, mixed.cols), mixed, guests);
}

}  // namespace spla::detail
