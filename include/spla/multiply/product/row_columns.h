// Finds the columns of a row of a sparse product, in a team's workspace.
#pragma once

#include <spla/backend/common/team.h>
#include <spla/backend/common/team_sort.h>
#include <spla/multiply/product/short_rows.h>

#include <cstddef>
#include <cstdint>

namespace spla::detail {

// A hash set of columns. Each bucket holds a run of 32 columns as a bit mask. A team waits for its
// slowest search, and runs keep the table sparse, and searches short, where columns are adjacent.
template <class Key>
class column_set {
 public:
  static constexpr std::uint32_t run = 32;

  static std::size_t workspace_bytes(std::uint32_t capacity) {
    return buckets_for(capacity) * sizeof(bucket) + (capacity + 2) * sizeof(Key);
  }

  // The team must synchronise (`meet`) before it adds to the set.
  SPLA_HOST_DEVICE column_set(const lane_team& team, bool will_add)
      : buckets_(reinterpret_cast<bucket*>(team.workspace)),
        bucket_count_(buckets_for(team.capacity)),
        capacity_(team.capacity) {
    for (std::uint32_t i = team.member; i < (will_add ? bucket_count_ : 0); i += team.size)
      buckets_[i] = {};
    if (team.member == 0) counters()[0] = counters()[1] = 0;
  }

  SPLA_HOST_DEVICE void add(Key column) {
    const Key key = column / run + 1;
    const std::uint32_t bit = 1U << column % run;
    for (std::uint32_t at = home_of(key); !is_full_; at = after(at)) {
      bucket seen = buckets_[at];
      if (seen.key == 0) seen.key = claim(at, key);
      if (seen.key != key) continue;
      if ((seen.bits & bit) == 0) lane_team::set_bits(buckets_[at].bits, bit);
      return;
    }
  }

  [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t runs() const { return counters()[0]; }
  [[nodiscard]] SPLA_HOST_DEVICE bool has_overflowed() const { return runs() > capacity_; }

  // Counts the columns in every `step`-th run from `first`.
  [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t count_columns(std::uint32_t first,
                                                             std::uint32_t step) const {
    std::uint32_t count = 0;
    for (std::uint32_t i = first; i < runs() && !has_overflowed(); i += step)
      count += count_bits(bits_of(keys()[i]));
    return count;
  }

  // The whole team calls these two.
  [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t size(const lane_team& team) const {
    lane_team::add(counters()[1], count_columns(team.member, team.size));
    lane_team::meet();
    return counters()[1];
  }

  SPLA_HOST_DEVICE void write_sorted(const lane_team& team, Key* columns) const {
    detail::sort_keys(team, keys(), runs());
    for (std::uint32_t i = team.member; lane_team::any(i < runs()); i += team.size) {
      const Key key = i < runs() ? keys()[i] : 0;
      std::uint32_t bits = key != 0 ? bits_of(key) : 0;
      std::uint32_t through_mine = count_bits(bits);
      for (std::uint32_t gap = 1; gap < team.size; gap *= 2) {
        const std::uint32_t lower = team.from(through_mine, team.member - gap);
        if (team.member >= gap) through_mine += lower;
      }
      for (; bits != 0; bits &= bits - 1) {
        columns[through_mine - count_bits(bits)] = (key - 1) * run + count_bits(~bits & (bits - 1));
      }
      columns += team.from(through_mine, team.size - 1);
    }
  }

 private:
  struct alignas(sizeof(Key) == 4 ? 8 : 16) bucket {
    Key key;  // the run's number plus 1
    std::uint32_t bits;
  };

  // With 64-bit keys, a larger table would not fit in the shared memory of every GPU.
  SPLA_HOST_DEVICE static std::uint32_t buckets_for(std::uint32_t capacity) {
    return sizeof(Key) == 4 ? 2 * capacity : capacity * 23 / 16;
  }

  [[nodiscard]] SPLA_HOST_DEVICE Key* keys() const {
    return reinterpret_cast<Key*>(buckets_ + bucket_count_);
  }
  [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t* counters() const {
    return reinterpret_cast<std::uint32_t*>(keys() + capacity_);
  }

  [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t home_of(std::uint64_t key) const {
    const std::uint32_t scrambled = static_cast<std::uint32_t>(key ^ key >> 32U) * 0x9e3779b1U;
    return static_cast<std::uint32_t>(std::uint64_t{scrambled} * bucket_count_ >> 32U);
  }
  [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t after(std::uint32_t at) const {
    return at + 1 == bucket_count_ ? 0 : at + 1;
  }

  [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t bits_of(Key key) const {
    std::uint32_t at = home_of(key);
    while (buckets_[at].key != key) at = after(at);
    return buckets_[at].bits;
  }

  // Returns the key that the bucket then has.
  SPLA_HOST_DEVICE Key claim(std::uint32_t at, Key key) {
    const Key before = lane_team::replace(buckets_[at].key, Key{}, key);
    if (before != 0) return before;
    const std::uint32_t place = lane_team::add(counters()[0], 1);
    is_full_ = place >= capacity_;
    if (!is_full_) keys()[place] = key;
    return key;
  }

  bucket* buckets_;
  std::uint32_t bucket_count_;
  std::uint32_t capacity_;
  bool is_full_ = false;  // each member adds at most one run too many, so a search always ends
};

inline constexpr std::uint64_t length_unknown = UINT64_MAX;

// Counts a row's columns, and also lists them if it is given an array for that.
template <class Key>
struct collect_columns {
  factor_patterns<Key> factors;
  std::uint64_t* lengths;
  const Key* offsets;
  Key* columns;

  static std::size_t workspace_bytes(std::uint32_t capacity) {
    return column_set<Key>::workspace_bytes(capacity);
  }

  SPLA_HOST_DEVICE void operator()(const lane_team& team) const {
    const Key first = factors.a.offsets[team.task];
    const Key last = factors.a.offsets[team.task + 1];
    const bool is_one_row_of_b = columns == nullptr && last - first == 1;
    const bool has_work = team.has_task && first != last && !is_one_row_of_b;
    column_set<Key> set(team, has_work);
    lane_team::meet();
    const auto has_every_column = [&] {
      return std::size_t{set.runs()} * column_set<Key>::run >= factors.cols &&
             set.count_columns(0, 1) == factors.cols;
    };
    factors.for_each_term(
        team, first, has_work ? last : first, [](Key /*k*/) { return false; },
        [&](Key j, Key /*term*/) { return factors.b.columns[j]; },
        [&](bool /*factor*/, Key column) { set.add(column); },
        [&](Key next) {
          return set.has_overflowed() ||
                 ((next - first) % 32 == 0 && next < last && has_every_column());
        });
    if (columns != nullptr) {
      set.write_sorted(team, columns + offsets[team.task]);
      return;
    }
    const std::uint32_t size = set.size(team);
    if (!team.has_task || team.member != 0) return;
    const std::uint64_t counted = set.has_overflowed() ? length_unknown : size;
    lengths[team.task] = is_one_row_of_b ? factors.b.length(factors.a.columns[first]) : counted;
  }
};

}  // namespace spla::detail
