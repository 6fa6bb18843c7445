// Transposes ordered CSR. A stable sort by column leaves each new row in order. The values are not
// sorted but gathered afterwards: the key's spare bits hold an entry's position in its row, or for
// a long row enough of it to narrow a search.
#pragma once

#include <spla/backend/common/search.h>
#include <spla/formats/csr_result.h>
#include <spla/formats/triplets.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace spla::detail {

template <class View>
inline constexpr bool is_transposed_csr = false;

template <has_format<csr_format> Base, bool Conjugated>
inline constexpr bool is_transposed_csr<transposed_view<Base, Conjugated, true>> = true;

template <class Key, class Slots>
struct transposition {
  static constexpr std::uint32_t team_size = 256;
  static constexpr std::uint32_t batch = 4;  // entries whose loads a thread overlaps
  static constexpr int key_bits = 8 * sizeof(Key);
  static constexpr std::uint32_t tile = team_size * batch;

  Slots from;
  int column_bits;  // these two are at least 1, and fewer than a key has
  int row_bits;
  Key* keys;
  Key* rows;

  [[nodiscard]] SPLA_HOST_DEVICE Key column_of(Key key) const {
    return key & ((Key{1} << column_bits) - 1);
  }

  [[nodiscard]] SPLA_HOST_DEVICE Key row_of(Key row) const {
    return row & ((Key{1} << row_bits) - 1);
  }
  [[nodiscard]] SPLA_HOST_DEVICE int spare_key_bits() const { return key_bits - column_bits; }

  // Calls work(places) for batches that cover the team's tile. The last entry may come twice.
  template <class Team, class Work>
  SPLA_HOST_DEVICE void for_each_batch(const Team& team, const Work& work) const {
    for (std::uint32_t member = team.member; member < team_size; member += Team::size) {
      std::size_t places[batch];
      for (std::uint32_t i = 0; i < batch; ++i)
        places[i] = team.task * tile + i * team_size + member;
      if (places[0] >= from.count) return;
      for (std::size_t& place : places) place = place < from.count ? place : places[0];
      work(places);
    }
  }
};

template <class Slots>
struct find_tile_row {
  Slots from;
  std::size_t tile;
  std::size_t* first_rows;

  SPLA_HOST_DEVICE void operator()(std::size_t t) const {
    first_rows[t] = count_at_most(from.offsets + 1, from.rows, lesser(t * tile, from.count - 1));
  }
};

template <class Key, class Slots>
struct make_transpose_keys : transposition<Key, Slots> {
  const std::size_t* first_rows;

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team) const {
    constexpr std::uint32_t size = transposition<Key, Slots>::batch;
    const auto* const offsets = this->from.offsets + first_rows[team.task];
    const auto row_count = static_cast<Key>(first_rows[team.task + 1] - first_rows[team.task] + 1);
    this->for_each_batch(team, [&](const std::size_t* places) {
      Key columns[size];
      Key found[size] = {};
      for (std::uint32_t i = 0; i < size; ++i)
        columns[i] = static_cast<Key>(this->from.columns[places[i]]);
      for (Key left = row_count; left > 1; left -= left / 2) {
        for (std::uint32_t i = 0; i < size; ++i) {
          if (static_cast<std::size_t>(offsets[found[i] + left / 2]) <= places[i])
            found[i] += left / 2;
        }
      }
      for (std::uint32_t i = 0; i < size; ++i) {
        const auto in_row = static_cast<Key>(places[i] - offsets[found[i]]);
        this->keys[places[i]] = in_row << this->column_bits | columns[i];
        this->rows[places[i]] = in_row >> this->spare_key_bits() << this->row_bits |
                                (static_cast<Key>(first_rows[team.task]) + found[i]);
      }
    });
  }
};

// Leaves the offsets of empty rows unset.
template <class Key, class Slots, class Index, class Value, bool Conjugated>
struct write_transposed_entries : transposition<Key, Slots> {
  Index* offsets;
  Index* columns;
  Value* values;

  [[nodiscard]] SPLA_HOST_DEVICE std::size_t source_of(Key key, Key row, std::size_t start,
                                                       std::size_t end) const {
    const int stride_bits = lesser(this->spare_key_bits() + this->key_bits - this->row_bits, 63);
    std::size_t source =
        start + (row >> this->row_bits << this->spare_key_bits() | key >> this->column_bits);
    for (std::size_t left = ((end - 1 - source) >> stride_bits) + 1; left > 1; left -= left / 2) {
      const std::size_t probe = source + (left / 2 << stride_bits);
      if (static_cast<Key>(this->from.columns[probe]) <= this->column_of(key)) source = probe;
    }
    return source;
  }

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team) const {
    constexpr std::uint32_t size = transposition<Key, Slots>::batch;
    this->for_each_batch(team, [&](const std::size_t* places) {
      struct {
        Key key;
        Key key_before;
        Key row;
        Key start;
        Key end;
        compute_t<Value> value;
      } entries[size];
      for (std::uint32_t i = 0; i < size; ++i) {
        entries[i].key = this->keys[places[i]];
        entries[i].key_before = this->keys[places[i] - (places[i] != 0 ? 1 : 0)];
        entries[i].row = this->rows[places[i]];
      }
      for (auto& entry : entries) {
        entry.start = static_cast<Key>(this->from.offsets[this->row_of(entry.row)]);
        entry.end = static_cast<Key>(this->from.offsets[this->row_of(entry.row) + 1]);
      }
      for (auto& entry : entries)
        entry.start = static_cast<Key>(source_of(entry.key, entry.row, entry.start, entry.end));
      for (auto& entry : entries) entry.value = detail::read(this->from.values[entry.start]);
      for (std::uint32_t i = 0; i < size; ++i) {
        const Key new_row = this->column_of(entries[i].key);
        if (places[i] == 0 || new_row != this->column_of(entries[i].key_before)) {
          offsets[new_row] = static_cast<Index>(places[i]);
        }
        columns[places[i]] = static_cast<Index>(this->row_of(entries[i].row));
        detail::write(values[places[i]], detail::conjugate_if<Conjugated>(entries[i].value));
      }
    });
  }
};

template <class Key, class Slots, class Index>
struct find_unset_offset {
  transposition<Key, Slots> sorted;
  Index* offsets;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    if (offsets[row] != static_cast<Index>(-1)) return;
    const auto is_before = [&](std::size_t k) { return sorted.column_of(sorted.keys[k]) < row; };
    offsets[row] = static_cast<Index>(detail::partition_point(sorted.from.count, is_before));
  }
};

template <class Index, class From>
bool has_spare_key_bit(const From& from) {
  return from.num_entries != 0 &&
         bits_below(greater(from.num_rows, from.num_cols)) < 8 * static_cast<int>(sizeof(Index));
}

// Needs `has_spare_key_bit`.
template <class Index, class From, class To>
void store_transpose(const context& ctx, std::string_view call, const From& from, To& to) {
  using space = typename From::memory_space;
  using value = typename From::value_type;
  using key = position_t<Index>;
  using slots = decltype(slots_of(from.base));
  using work = transposition<key, slots>;
  const std::size_t count = from.num_entries;
  detail::require_room(call, from.num_rows, from.num_cols, count, to);
  buffer<key, space> keys(ctx, count);
  buffer<key, space> rows(ctx, count);
  const int bits = greater(bits_below(from.num_rows), 1);
  const auto entries = [&] {
    return work{slots_of(from.base), bits, greater(bits_below(from.num_cols), 1), keys.data(),
                rows.data()};
  };
  const auto tiles = ceil_div<std::size_t>(count, work::tile);
  const buffer<std::size_t, space> first_rows(ctx, tiles + 1);
  detail::for_each(ctx, space{}, tiles + 1,
                   find_tile_row<slots>{slots_of(from.base), work::tile, first_rows.data()});
  detail::for_each_team(ctx, space{}, tiles,
                        make_transpose_keys<key, slots>{entries(), first_rows.data()});
  detail::sort_pairs(ctx, keys, rows, bits);
  const auto write = [&](Index* offsets, Index* columns, value* values) {
    detail::clear_bytes(ctx, array_view<Index, space>(offsets, from.num_rows + 1), 0xff);
    detail::for_each_team(ctx, space{}, tiles,
                          write_transposed_entries<key, slots, Index, value, From::is_conjugated>{
                              entries(), offsets, columns, values});
    detail::for_each(ctx, space{}, from.num_rows + 1,
                     find_unset_offset<key, slots, Index>{entries(), offsets});
  };
  detail::write_csr<Index, value, space>(ctx, call, {from.num_rows, from.num_cols, count}, to,
                                         write, from.base);
}

}  // namespace spla::detail
