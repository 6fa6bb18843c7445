// Adds up the fronts of a stage from the entries of A, the children's updates and their delayed
// pivots. The panels are zero beforehand, and the sums are always taken in the same order.
#pragma once

#include <spla/backend/common/search.h>
#include <spla/direct/pivoted/pivoted_front.h>
#include <spla/direct/symbolic/grouped_entries.h>

#include <cstddef>
#include <cstdint>

namespace spla::detail {

template <class Value, class T>
struct place_entry {
  pivoted_fronts<T> all;
  const front_entry* entries;
  const Value* values;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    const front_entry entry = entries[k];
    const std::uint32_t f = all.lists.front_of_row[entry.row];
    const std::uint32_t shift = all.fronts[f].delayed - all.lists.fronts[f].first_row;
    const T value = detail::cast<T>(values[entry.source / 2]);
    all.matrix(f)(entry.row + shift, entry.column + shift) =
        entry.source % 2 != 0 ? mirror_of(all.kind, value) : value;
  }
};

// Takes one column that is not a delayed one.
template <class T>
struct assemble_pivoted_column {
  static constexpr std::uint32_t team_size = 32;

  pivoted_fronts<T> all;
  std::size_t first_row;

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team) const {
    const front_lists& lists = all.lists;
    const auto id = static_cast<front_row_id>(first_row + team.task);
    const std::uint32_t f = lists.front_of_row[id];
    const front own = lists.fronts[f];
    const front_matrix<T> F = all.matrix(f);
    const std::uint32_t delayed = F.summed - own.columns;
    const std::uint32_t j = id - own.first_row;
    const std::size_t side = own.update_rows();
    const front_row_id first_of_update = own.first_row + own.columns;
    T* const update = j < own.columns ? nullptr : all.update(f) + (j - own.columns) * side;
    if (update != nullptr) {
      for (std::size_t i = (all.is_symmetric() ? j - own.columns : 0) + team.member; i < side;
           i += Team::size)
        update[i] = T();
    } else if (team.member == 0) {
      F.row_ids[delayed + j] = F.column_ids[delayed + j] = id;
      if (j == 0) all.progress[f] = {0, F.summed, 0, 0, 0, 0, false};
    }
    for (front_row_id k = lists.source_starts[id]; k < lists.source_starts[id + 1]; ++k) {
      const front_row_id source = lists.sources[k];
      const front child = lists.fronts[lists.front_of_row[source]];
      const std::size_t count = child.update_rows();
      const std::size_t column = source - child.first_row - child.columns;
      const T* const from = all.updates + child.update + column * count;
      const front_row_id* const places = lists.row_in_parent + child.first_row + child.columns;
      const std::size_t first = all.is_symmetric() ? column : 0;
      // The rows before `split` are summed ones, or go to the panel in any case.
      std::size_t split = count;
      if (update != nullptr)
        split = all.is_symmetric() ? first : count_below(places, count, first_of_update);
      team.meet();
      detail::extend_add(team, from + first, places + first, split - first,
                         F.column(delayed + j) + delayed, own.first_row);
      detail::extend_add(team, from + split, places + split, count - split, update,
                         first_of_update);
    }
  }
};

// The pivots that a child could not take, and where they start in its parent.
struct delayed_pivots {
  std::uint32_t child;
  std::uint32_t parent;
  std::uint32_t place;
};

template <class T>
struct move_delayed_pivots {
  static constexpr std::uint32_t team_size = 256;

  pivoted_fronts<T> all;
  const delayed_pivots* list;

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team) const {
    const delayed_pivots moved = list[team.task];
    const front_matrix<T> from = all.matrix(moved.child);
    const front_matrix<T> to = all.matrix(moved.parent);
    const std::uint32_t first = all.progress[moved.child].eliminated();
    const front child = all.lists.fronts[moved.child];
    const front_row_id* const places = all.lists.row_in_parent + child.first_row + child.columns;
    const std::uint32_t shift =
        all.fronts[moved.parent].delayed - all.lists.fronts[moved.parent].first_row;
    const auto place_of = [&](std::uint32_t i) {
      return i < from.summed ? moved.place + (i - first) : places[i - from.summed] + shift;
    };
    const team_grid<Team> at(team);
    for (std::uint32_t j = first + at.group; j < (all.is_symmetric() ? from.summed : from.rows);
         j += at.groups) {
      const std::uint32_t end = j < from.summed ? from.rows : from.summed;
      for (std::uint32_t i = (all.is_symmetric() ? j : first) + at.lane; i < end; i += at.lanes) {
        to(place_of(i), place_of(j)) = from(i, j);
      }
    }
    for (std::uint32_t i = first + team.member; i < from.summed; i += Team::size) {
      to.row_ids[place_of(i)] = from.row_ids[i];
      to.column_ids[place_of(i)] = from.column_ids[i];
    }
  }
};

}  // namespace spla::detail
