// The rows of a sparse product that fit in a team's workspace.
#pragma once

#include <spla/backend/row_team.h>
#include <spla/core/scalar.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace spla::detail {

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

  // Takes a row's entries of A in turn, and calls visit(of_a(k), of_b(j)) for the entries j of B
  // that each meets. Those have different columns, so members never share a sum between meetings.
  // B must have an entry.
  template <class OfA, class OfB, class Visit, class Stop>
  SPLA_HOST_DEVICE void for_each_term(const row_team& team, Key first, Key last, const OfA& of_a,
                                      const OfB& of_b, const Visit& visit, const Stop& stop) const {
    struct b_row {
      Key first;
      Key length;
    };
    for (; row_team::any(first < last); first += team.size) {
      b_row mine{};
      decltype(of_a(first)) my_factor{};
      if (first + team.member < last) {
        const Key column = a.columns[first + team.member];
        mine = {b.offsets[column], b.length(column)};
        my_factor = of_a(first + team.member);
      }
      const auto first_of = [&](const b_row& row) {
        return of_b(team.member < row.length ? row.first + team.member : 0);
      };
      b_row next = team.from(mine, 0);
      auto ahead = first_of(next);
      for (std::uint32_t i = 0; i < team.size && row_team::any(first + i < last); ++i) {
        const b_row row = next;
        const auto entry = ahead;
        const auto factor = team.from(my_factor, i);
        next = team.from(mine, i + 1);
        ahead = first_of(next);
        if (team.member < row.length) visit(factor, entry);
        for (Key j = team.member + team.size; j < row.length; j += team.size) {
          visit(factor, of_b(row.first + j));
        }
        row_team::meet();
      }
      if (stop()) last = 0;
      row_team::meet();
    }
  }
};

inline constexpr std::uint64_t length_unknown = UINT64_MAX;

// Gathers a row's columns in a hash set. It notes how many there are or, given room, lists them.
template <class Key>
struct collect_columns {
  static constexpr Key none = ~Key{};

  factor_patterns<Key> factors;
  std::uint64_t* lengths;
  const Key* offsets;
  Key* columns;

  // A step lasts as long as its slowest member's search, so a set is sparse where there is room.
  SPLA_HOST_DEVICE static std::uint32_t slots_for(std::uint32_t capacity) {
    return (capacity <= 128 ? 4 : 2) * capacity;
  }

  static std::size_t workspace_bytes(std::uint32_t capacity) {
    return (std::size_t{slots_for(capacity)} + capacity + 1) * sizeof(Key);
  }

  // One multiplication alone would pile up the columns of grids of some sizes.
  SPLA_HOST_DEVICE static std::uint64_t scramble(std::uint64_t column) {
    const std::uint32_t mixed = static_cast<std::uint32_t>(column ^ column >> 32U) * 0x9e3779b1U;
    return static_cast<std::uint32_t>((mixed ^ mixed >> 15U) * 0x85ebca6bU);
  }

  SPLA_HOST_DEVICE void operator()(const row_team& team) const {
    const std::uint32_t slots = slots_for(team.capacity);
    Key* const set = reinterpret_cast<Key*>(team.workspace);
    Key* const list = set + slots;
    auto& count = *reinterpret_cast<std::uint32_t*>(list + team.capacity);
    const Key first = factors.a.offsets[team.row];
    const Key last = factors.a.offsets[team.row + 1];
    const bool is_one_row_of_b = columns == nullptr && last - first == 1;
    const bool has_work = team.has_row && first != last && !is_one_row_of_b;
    for (std::uint32_t i = team.member; i < (has_work ? slots : 0); i += team.size) set[i] = none;
    if (team.member == 0) count = 0;
    row_team::meet();

    bool is_full = false;  // each member adds at most one key too many, so the set never fills
    const auto add = [&](bool /*factor*/, Key column) {
      for (auto at = static_cast<std::uint32_t>(scramble(column) * slots >> 32U); !is_full;
           at = (at + 1) & (slots - 1)) {
        Key held = set[at];
        if (held == none) held = row_team::replace(set[at], none, column);
        if (held == column) return;
        if (held != none) continue;
        const std::uint32_t place = row_team::increment(count);
        is_full = place >= team.capacity;
        if (!is_full) list[place] = column;
        return;
      }
    };
    factors.for_each_term(
        team, first, has_work ? last : first, [](Key /*k*/) { return false; },
        [&](Key j) { return factors.b.columns[j]; }, add,
        [&] { return count > team.capacity || count == factors.cols; });

    if (columns != nullptr) {
      team.sort(list, count);
      for (std::uint32_t i = team.member; i < count; i += team.size) {
        columns[offsets[team.row] + i] = list[i];
      }
    } else if (team.has_row && team.member == 0) {
      const std::uint64_t counted = count > team.capacity ? length_unknown : count;
      lengths[team.row] = is_one_row_of_b ? factors.b.length(factors.a.columns[first]) : counted;
    }
  }
};

// Adds up the terms of each entry in a row of `result`, in the order of A's entries, and hands the
// sum to the ring under the entry's number. Terms for other columns are left out.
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

  SPLA_HOST_DEVICE void operator()(const row_team& team) const {
    Key* const columns = reinterpret_cast<Key*>(team.workspace);
    auto* const sums = reinterpret_cast<sum_type*>(columns + team.capacity);
    const Key start = result.offsets[team.row];
    const Key count = team.has_row ? result.length(team.row) : 0;
    for (std::uint32_t i = team.member; i < team.capacity; i += team.size) {
      columns[i] = i < count ? result.columns[start + i] : ~Key{};
      sums[i] = ring.zero();
    }
    row_team::meet();
    std::uint32_t at = 0;
    factors.for_each_term(
        team, factors.a.offsets[team.row], count != 0 ? factors.a.offsets[team.row + 1] : 0,
        [&](Key k) { return detail::read(a_values[k]); },
        [&](Key j) { return b_entry{factors.b.columns[j], detail::read(b_values[j])}; },
        [&](const compute_t<ValueA>& factor, const b_entry& entry) {
          at = team.find(columns, entry.column, at);
          if (columns[at] == entry.column)
            sums[at] = ring.add(sums[at], ring.term(factor, entry.value));
        },
        [] { return false; });
    for (std::uint32_t i = team.member; i < count; i += team.size) ring.finish(start + i, sums[i]);
  }
};

}  // namespace spla::detail
