// Splits a level's unknowns into coarse and fine ones, by the parallel modified independent set
// (PMIS) of De Sterck, Yang and Heys.
#pragma once

#include <spla/graph/maximal_independent_set.h>
#include <spla/precond/detail/flagged_entries.h>
#include <spla/precond/multigrid/galerkin.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace spla::detail {

// Scaling a row changes nothing.
template <class Index, class T>
struct mark_strong_entries {
  csr_slots<Index, Index, T> A;
  const T* inverse_diagonal;
  real_t<T> threshold;
  bool* is_strong;

  [[nodiscard]] SPLA_HOST_DEVICE real_t<T> pull(std::size_t row, std::size_t k) const {
    return -spla::real(A.values[k] * inverse_diagonal[row]);
  }

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    real_t<T> most = 0;
    for (std::size_t k = A.row_start(row); k < A.row_end(row); ++k)
      most = greater(most, pull(row, k));
    for (std::size_t k = A.row_start(row); k < A.row_end(row); ++k)
      is_strong[k] = pull(row, k) > 0 && pull(row, k) >= threshold * most;
  }
};

// An unknown on which many depend ranks high. One on which none depends, or that depends on none,
// is of no use as a coarse one.
template <class Graph>
struct rank_by_influence {
  Graph sources;
  Graph dependents;
  std::uint64_t* standings;

  SPLA_HOST_DEVICE void operator()(std::size_t v) const {
    const auto count = lesser<std::uint64_t>(dependents.end(v) - dependents.first(v), 0xfffe);
    const bool is_useful = count != 0 && sources.end(v) != sources.first(v);
    standings[v] = is_useful ? count << 48U | split_mix(0, v) >> 16U : outside_set;
  }
};

// One round. An undecided unknown becomes fine if it depends on a coarse one, and coarse if it
// outranks all its undecided neighbours.
template <class Graph>
struct split_unknown {
  Graph sources;
  Graph dependents;
  const std::uint64_t* from;
  std::uint64_t* to;

  SPLA_HOST_DEVICE void operator()(std::size_t v) const {
    const std::uint64_t own = to[v] = from[v];
    if (own == inside_set || own == outside_set) return;
    std::uint64_t best = outside_set;
    for (std::size_t k = sources.first(v); k < sources.end(v); ++k)
      best = greater(best, from[sources.neighbours[k]]);
    for (std::size_t k = dependents.first(v); k < dependents.end(v) && best <= own; ++k) {
      const std::uint64_t other = from[dependents.neighbours[k]];
      best = greater(best, other != inside_set ? other : outside_set);
    }
    if (best == inside_set) to[v] = outside_set;
    if (best <= own) to[v] = inside_set;
  }
};

template <class Index>
struct number_coarse_unknown {
  const Index* coarse;
  vertex_t<Index>* numbers;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    numbers[coarse[i]] = static_cast<vertex_t<Index>>(i);
  }
};

// A splitting, as kernels read it.
template <class Index>
struct splitting_view {
  const bool* is_strong;
  const Index* coarse;
  const vertex_t<Index>* numbers;

  [[nodiscard]] SPLA_HOST_DEVICE bool is_fine(std::size_t row) const {
    return numbers[row] == no_vertex<vertex_t<Index>>;
  }
};

template <class Index, class Space>
struct splitting {
  buffer<bool, Space> is_strong;           // for each entry
  buffer<Index, Space> coarse;             // the coarse unknowns, ascending
  buffer<vertex_t<Index>, Space> numbers;  // each unknown's place among those, or `no_vertex`

  // Waits.
  template <class T>
  splitting(const context& ctx, std::string_view call, const const_csr_view<Index, T, Space>& A,
            const inspected_rows<T, Space>& rows, double threshold)
      : is_strong(ctx, A.num_entries) {
    using graph = adjacency<Index, Space>;
    const std::size_t size = A.num_rows;
    detail::for_each(
        ctx, Space{}, size,
        mark_strong_entries<Index, T>{slots_of(A), rows.inverse_diagonal.data(),
                                      static_cast<real_t<T>>(threshold), is_strong.data()});
    const auto strong = detail::flagged_entries<Index>(ctx, call, A, is_strong);
    const graph sources{size, strong.offsets.data(), strong.columns.data()};
    numbers = sources.blank_array(ctx);
    if (strong.values.size() == 0) return;
    const auto mirrored = detail::owned_adjoint(ctx, call, strong);
    const graph dependents{size, mirrored.offsets.data(), mirrored.columns.data()};

    buffer<std::uint64_t, Space> standings(ctx, size);
    buffer<std::uint64_t, Space> next(ctx, size);
    detail::for_each(ctx, Space{}, size,
                     rank_by_influence<graph>{sources, dependents, standings.data()});
    while (detail::find_first(ctx, Space{}, size, is_undecided{standings.data()}) != size) {
      for (int round = 0; round < 2; ++round, std::swap(standings, next)) {
        detail::for_each(ctx, Space{}, size,
                         split_unknown<graph>{sources, dependents, standings.data(), next.data()});
      }
    }
    coarse = detail::select<Index>(ctx, Space{}, size,
                                   array_holds<std::uint64_t>{standings.data(), inside_set});
    detail::for_each(ctx, Space{}, coarse.size(),
                     number_coarse_unknown<Index>{coarse.data(), numbers.data()});
  }

  [[nodiscard]] splitting_view<Index> view() const {
    return {is_strong.data(), coarse.data(), numbers.data()};
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_of(is_strong, coarse, numbers); }

  void detach() {
    is_strong.detach();
    coarse.detach();
    numbers.detach();
  }
};

}  // namespace spla::detail
