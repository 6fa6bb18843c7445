// The rows of a sparse product that fit in a team's workspace.
#pragma once

#include <spla/backend/common/team.h>
#include <spla/core/scalar.h>
#include <spla/primitives/primitives.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace spla::detail {

// A tier holds the rows of at most some capacity, which is 32 times a power of 4.
struct row_tier {
  static constexpr std::uint32_t least_capacity = 32;
  static constexpr std::uint32_t growth = 4;
  static constexpr std::uint32_t most_device_capacity = 2048;
};

constexpr std::uint32_t most_row_capacity(host_memory /*space*/) { return 1U << 17U; }
constexpr std::uint32_t most_row_capacity(device_memory /*space*/) {
  return row_tier::most_device_capacity;
}

// Where this host thread last saw a key, or one with the same hash. It spares most searches.
inline std::uint32_t& likely_place(std::uint64_t key) {
  constexpr unsigned bits = 12;
  thread_local std::array<std::uint32_t, 1U << bits> places{};
  return places[static_cast<std::uint32_t>(key) * 0x9e3779b1U >> (32 - bits)];
}

// The last place whose key is at most `key`, or 0. The keys come from `load_row_keys`.
template <class Key>
SPLA_HOST_DEVICE std::uint32_t find_key(const Key* keys, std::uint32_t capacity, Key key) {
#if defined(__CUDA_ARCH__)
  std::uint32_t at = 0;  // in bytes; a pointer would lose the address space and take 64 bits
  const auto step = [&](std::uint32_t gap) {
    const Key* const here = reinterpret_cast<const Key*>(reinterpret_cast<const char*>(keys) + at);
    if (here[gap] <= key) at += gap * sizeof(Key);
  };
  SPLA_UNROLL()
  for (std::uint32_t gap = row_tier::most_device_capacity / 2; gap >= row_tier::least_capacity;
       gap /= 4) {
    if (capacity <= gap) continue;
    step(gap);
    step(gap / 2);
  }
  SPLA_UNROLL()
  for (std::uint32_t gap = row_tier::least_capacity / 2; gap != 0; gap /= 2) step(gap);
  return at / sizeof(Key);
#else
  const std::uint32_t guess = likely_place(key) & (capacity - 1);
  if (keys[guess] == key) return guess;
  std::uint32_t at = 0;
  for (std::uint32_t gap = capacity / 2; gap != 0; gap /= 2) at += keys[at + gap] <= key ? gap : 0;
  return at;
#endif
}

// Ordered CSR, with its indices as unsigned numbers.
template <class Key>
struct csr_keys {
  const Key* offsets;
  const Key* columns;

  [[nodiscard]] SPLA_HOST_DEVICE Key length(std::size_t row) const {
    return offsets[row + 1] - offsets[row];
  }
};

template <class Key>
struct factor_patterns {
  csr_keys<Key> a;
  csr_keys<Key> b;
  std::size_t cols;

  // For each entry k of a row of A, calls visit(of_a(k), of_b(j, t)) for the entries j of B's
  // matching row, where t counts the terms. Those have distinct columns, so no two threads update
  // one sum between barriers. It ends early if stop(the next entry of A) is true. B must have an
  // entry.
  template <class OfA, class OfB, class Visit, class Stop>
  SPLA_HOST_DEVICE void for_each_term([[maybe_unused]] const lane_team& team, Key first, Key last,
                                      const OfA& of_a, const OfB& of_b, const Visit& visit,
                                      const Stop& stop) const {
#if !defined(__CUDA_ARCH__)
    // One thread has no loads to share, and is much faster without that bookkeeping.
    for (Key terms = 0; first < last;) {
      const Key column = a.columns[first];
      const auto factor = of_a(first);
      const Key end = b.offsets[column + 1];
      for (Key j = b.offsets[column]; j < end; ++j) visit(factor, of_b(j, terms++));
      if (stop(++first)) break;
    }
#else
    constexpr std::uint32_t at_once = 2;  // rows of B, whose loads overlap
    struct b_row {
      Key first;
      Key length;
    };
    for (Key terms = 0; lane_team::any(first < last); first += team.size) {
      b_row mine{};
      decltype(of_a(first)) my_factor{};
      if (first + team.member < last) {
        const Key column = a.columns[first + team.member];
        mine = {b.offsets[column], b.length(column)};
        my_factor = of_a(first + team.member);
      }
      for (std::uint32_t i = 0; i < team.size && lane_team::any(first + i < last); i += at_once) {
        b_row rows[at_once];
        decltype(of_b(0, 0)) entries[at_once];
        Key term = terms;
        SPLA_UNROLL()
        for (std::uint32_t r = 0; r < at_once; ++r) {
          rows[r] = team.from(mine, i + r);
          if (i + r >= team.size) rows[r] = {};
          const bool has_entry = team.member < rows[r].length;
          entries[r] =
              of_b(has_entry ? rows[r].first + team.member : 0, has_entry ? term + team.member : 0);
          term += rows[r].length;
        }
        SPLA_UNROLL()
        for (std::uint32_t r = 0; r < at_once; ++r) {
          const auto factor = team.from(my_factor, i + r);
          if (team.member < rows[r].length) visit(factor, entries[r]);
          SPLA_UNROLL(1)
          for (Key j = team.member + team.size; j < rows[r].length; j += team.size)
            visit(factor, of_b(rows[r].first + j, terms + j));
          terms += rows[r].length;
          lane_team::meet();
        }
      }
      if (stop(first + team.size)) last = 0;
      lane_team::meet();
    }
#endif
  }
};

// Copies the columns of the team's row, pads them with the largest key, and returns their number.
template <class Key>
SPLA_HOST_DEVICE Key load_row_keys(const lane_team& team, const csr_keys<Key>& matrix, Key* keys) {
  const Key start = matrix.offsets[team.task];
  const Key count = team.has_task ? matrix.length(team.task) : 0;
  for (std::uint32_t i = team.member; i < team.capacity; i += team.size)
    keys[i] = i < count ? matrix.columns[start + i] : ~Key{};
#if !defined(__CUDA_ARCH__)
  for (std::uint32_t i = 0; i < count; ++i) likely_place(keys[i]) = i;
#endif
  return count;
}

// Adds up the terms of each entry in a row of `result`, in the order of A's entries, and calls the
// ring's `finish` with the entry's number. Terms outside the result's pattern are skipped.
template <class Key, class ValueA, class ValueB, class Ring>
struct add_terms {
  using sum_type = typename Ring::sum_type;

  factor_patterns<Key> factors;
  csr_keys<Key> result;
  const ValueA* a_values;
  const ValueB* b_values;
  Ring ring;

  static std::size_t workspace_bytes(std::uint32_t capacity) {
    return capacity * (sizeof(Key) + sizeof(sum_type));
  }

  struct b_entry {
    Key column;
    compute_t<ValueB> value;
  };

  SPLA_HOST_DEVICE void operator()(const lane_team& team) const {
    Key* const columns = reinterpret_cast<Key*>(team.workspace);
    auto* const sums = reinterpret_cast<sum_type*>(columns + team.capacity);
    const Key start = result.offsets[team.task];
    const Key count = detail::load_row_keys(team, result, columns);
    for (std::uint32_t i = team.member; i < count; i += team.size) sums[i] = ring.zero();
    lane_team::meet();
    factors.for_each_term(
        team, factors.a.offsets[team.task], count != 0 ? factors.a.offsets[team.task + 1] : 0,
        [&](Key k) { return detail::read(a_values[k]); },
        [&](Key j, Key /*term*/) {
          return b_entry{factors.b.columns[j], detail::read(b_values[j])};
        },
        [&](const compute_t<ValueA>& factor, const b_entry& entry) {
          const std::uint32_t at = detail::find_key(columns, team.capacity, entry.column);
          if (columns[at] == entry.column)
            sums[at] = ring.add(sums[at], ring.term(factor, entry.value));
        },
        [](Key /*next*/) { return false; });
    for (std::uint32_t i = team.member; i < count; i += team.size) ring.finish(start + i, sums[i]);
  }
};

}  // namespace spla::detail
