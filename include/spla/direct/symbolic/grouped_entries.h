// Sorts the entries of A into the groups in which a factorization reads them.
#pragma once

#include <spla/direct/symbolic/front_tree.h>
#include <spla/primitives/for_each_entry.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

namespace spla::detail {

// An entry of A in the front that it belongs to.
struct front_entry {
  std::uint64_t source;  // twice its number, plus 1 if it crosses the diagonal
  front_row_id row;
  front_row_id column;
};

// The entries inside the diagonal blocks go by stage, and those outside by row or by column.
enum class entry_grouping : std::uint8_t { stage, row, column };

struct entry_sorter {
  static constexpr std::uint32_t left_out = UINT32_MAX;

  entry_grouping by;
  triangle part;  // `both` for LU
  front_lists lists;
  const front_row_id* row_of_equation;
  const front_row_id* row_of_vertex;
  const node_id* blocks = nullptr;  // of each row and then of each column; null if there is one
  std::size_t size = 0;
  const std::uint32_t* stage_of_front = nullptr;

  [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t group(std::size_t row, std::size_t column) const {
    const bool is_inside = blocks == nullptr || blocks[row] == blocks[size + column];
    const bool is_read = part == triangle::both || is_in_part(part, row, column);
    if (!is_read || is_inside != (by == entry_grouping::stage)) return left_out;
    const front_row_id i = row_of_equation[row];
    const front_row_id j = row_of_vertex[column];
    if (is_inside) return stage_of_front[lists.front_of_row[lesser(i, j)]];
    return by == entry_grouping::row ? i : j;
  }

  [[nodiscard]] SPLA_HOST_DEVICE front_entry entry(std::uint64_t k, std::size_t row,
                                                   std::size_t column) const {
    const front_row_id i = row_of_equation[row];
    const front_row_id j = row_of_vertex[column];
    if (by == entry_grouping::row) return {2 * k, i, j};
    if (by == entry_grouping::column) return {2 * k, j, i};
    const front_row_id other =
        lists.row_in(lists.fronts[lists.front_of_row[lesser(i, j)]], greater(i, j));
    if (i >= j) return {2 * k, other, j};
    return part == triangle::both ? front_entry{2 * k, i, other} : front_entry{2 * k + 1, other, i};
  }
};

// A key has the entry's group in its low half, by which it is sorted, and its row in the high half.
template <class Position>
struct write_group_key {
  entry_sorter sorter;
  std::uint64_t* keys;
  Position* numbers;

  template <class Value>
  SPLA_HOST_DEVICE void operator()(std::size_t k, std::size_t row, std::size_t column,
                                   const Value& /*value*/) const {
    keys[k] = row << 32U | sorter.group(row, column);
    numbers[k] = static_cast<Position>(k);
  }
};

struct find_group_start {
  const std::uint64_t* keys;
  std::size_t count;
  std::uint64_t* starts;

  SPLA_HOST_DEVICE void operator()(std::size_t group) const {
    starts[group] = detail::partition_point(
        count, [&](std::size_t k) { return static_cast<std::uint32_t>(keys[k]) < group; });
  }
};

template <class Index, class Position>
struct write_front_entry {
  entry_sorter sorter;
  const Index* columns;
  const std::uint64_t* keys;
  const Position* numbers;
  front_entry* entries;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    entries[k] = sorter.entry(numbers[k], keys[k] >> 32U, columns[numbers[k]]);
  }
};

template <class Space>
struct grouped_entries {
  buffer<std::uint64_t, Space> starts;  // of each group
  buffer<front_entry, Space> entries;

  grouped_entries() = default;

  // Waits.
  template <class Index, class T>
  grouped_entries(const context& ctx, const csr_slots<Index, Index, T>& A, std::size_t groups,
                  const entry_sorter& sorter)
      : starts(ctx, groups + 1) {
    using position = std::make_unsigned_t<Index>;
    buffer<std::uint64_t, Space> keys(ctx, A.count);
    buffer<position, Space> numbers(ctx, A.count);
    detail::for_each_entry(ctx, Space{}, A,
                           write_group_key<position>{sorter, keys.data(), numbers.data()});
    detail::sort_pairs(ctx, keys, numbers, bits_below(groups + 1));
    detail::for_each(ctx, Space{}, starts.size(),
                     find_group_start{keys.data(), A.count, starts.data()});
    entries = {ctx, detail::element_at(ctx, whole(starts), groups)};
    detail::for_each(ctx, Space{}, entries.size(),
                     write_front_entry<Index, position>{sorter, A.columns, keys.data(),
                                                        numbers.data(), entries.data()});
    starts.detach();
    entries.detach();
  }
};

// The entries that go to fronts, stage by stage.
template <class Space>
struct stage_entries {
  buffer<front_entry, Space> all;
  std::vector<std::uint64_t> before;  // each stage

  stage_entries() = default;

  // Waits.
  template <class Slots>
  stage_entries(const context& ctx, const front_schedule& schedule, const Slots& A,
                entry_sorter sorter) {
    std::vector<std::uint32_t> stages;
    stages.reserve(schedule.fronts.size());
    for (std::uint32_t s = 0; s < schedule.stages.size(); ++s)
      stages.resize(schedule.stages[s].end, s);
    const auto stage_of_front = detail::upload<Space>(ctx, stages);
    sorter.stage_of_front = stage_of_front.data();
    grouped_entries<Space> grouped(ctx, A, schedule.stages.size(), sorter);
    all = std::move(grouped.entries);
    before = detail::download(ctx, grouped.starts);
  }

  [[nodiscard]] const front_entry* of(std::size_t stage) const {
    return all.data() + before[stage];
  }
  [[nodiscard]] std::size_t count(std::size_t stage) const {
    return before[stage + 1] - before[stage];
  }
};

}  // namespace spla::detail
