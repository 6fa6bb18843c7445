// Remembers where each term of a sparse product goes, so that a repeat need not search.
#pragma once

#include <spla/multiply/product/short_rows.h>

#include <cstddef>
#include <cstdint>

namespace spla::detail {

// A term's place in its row of the result is one byte, so only short rows have them.
struct term_places {
  static constexpr std::uint32_t most_capacity = 128;

  const std::uint64_t* first_terms;  // of each row
  std::uint8_t* places;              // with one to spare
};

template <class Key>
struct terms_of_short_row {
  factor_patterns<Key> factors;
  csr_keys<Key> result;

  SPLA_HOST_DEVICE std::uint64_t operator()(std::size_t row) const {
    if (result.length(row) > term_places::most_capacity) return 0;
    std::uint64_t terms = 0;
    for (Key k = factors.a.offsets[row]; k < factors.a.offsets[row + 1]; ++k)
      terms += factors.b.length(factors.a.columns[k]);
    return terms;
  }
};

// `result` is the whole pattern of the product.
template <class Key>
struct record_places {
  factor_patterns<Key> factors;
  csr_keys<Key> result;
  term_places all;

  static std::size_t workspace_bytes(std::uint32_t capacity) { return capacity * sizeof(Key); }

  struct b_entry {
    Key column;
    Key term;
  };

  SPLA_HOST_DEVICE void operator()(const lane_team& team) const {
    Key* const columns = reinterpret_cast<Key*>(team.workspace);
    const Key count = detail::load_row_keys(team, result, columns);
    std::uint8_t* const places = all.places + all.first_terms[team.task];
    lane_team::meet();
    factors.for_each_term(
        team, factors.a.offsets[team.task], count != 0 ? factors.a.offsets[team.task + 1] : 0,
        [](Key /*k*/) { return false; },
        [&](Key j, Key term) { return b_entry{factors.b.columns[j], term}; },
        [&](bool /*factor*/, const b_entry& entry) {
          places[entry.term] =
              static_cast<std::uint8_t>(detail::find_key(columns, team.capacity, entry.column));
        },
        [](Key /*next*/) { return false; });
  }
};

// As `add_terms`, and in the same order.
template <class Key, class ValueA, class ValueB, class Ring>
struct add_placed_terms : add_terms<Key, ValueA, ValueB, Ring> {
  using sum_type = typename Ring::sum_type;

  term_places all;

  static std::size_t workspace_bytes(std::uint32_t capacity) { return capacity * sizeof(sum_type); }

  struct b_entry {
    std::uint32_t place;
    compute_t<ValueB> value;
  };

  SPLA_HOST_DEVICE void operator()(const lane_team& team) const {
    const auto& a = this->factors.a;
    auto* const sums = reinterpret_cast<sum_type*>(team.workspace);
    const Key start = this->result.offsets[team.task];
    const Key count = team.has_task ? this->result.length(team.task) : 0;
    const std::uint8_t* const places = all.places + all.first_terms[team.task];
    for (std::uint32_t i = team.member; i < count; i += team.size) sums[i] = this->ring.zero();
    lane_team::meet();
    this->factors.for_each_term(
        team, a.offsets[team.task], count != 0 ? a.offsets[team.task + 1] : 0,
        [&](Key k) { return detail::read(this->a_values[k]); },
        [&](Key j, Key term) { return b_entry{places[term], detail::read(this->b_values[j])}; },
        [&](const compute_t<ValueA>& factor, const b_entry& entry) {
          sums[entry.place] =
              this->ring.add(sums[entry.place], this->ring.term(factor, entry.value));
        },
        [](Key /*next*/) { return false; });
    for (std::uint32_t i = team.member; i < count; i += team.size)
      this->ring.finish(start + i, sums[i]);
  }
};

}  // namespace spla::detail
