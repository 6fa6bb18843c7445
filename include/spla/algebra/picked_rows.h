// A submatrix of CSR, which reads only the rows that it takes.
#pragma once

#include <spla/algebra/picked_lines.h>
#include <spla/backend/common/shared_words.h>
#include <spla/formats/csr_result.h>
#include <spla/formats/store_triplets.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace spla::detail {

// The worst condition found in the picked rows, from harmless to invalid.
enum class row_finding : std::uint8_t { nothing, long_row, disorder, fault };

// A team takes a few rows of the result, one after the other.
template <class Slots, class Rows, class Columns>
struct row_picking {
  static constexpr std::uint32_t team_size = 32;
  static constexpr std::size_t longest_sorted_in_place = 128;

  Slots from;
  std::size_t cols;
  Rows rows;
  Columns columns;
  std::size_t rows_per_team;
  std::uint64_t* starts;

  [[nodiscard]] SPLA_HOST_DEVICE std::size_t end_of(std::size_t task) const {
    return lesser((task + 1) * rows_per_team, rows.count);
  }
};

template <class Picking>
struct count_picked_entries : Picking {
  std::uint64_t* finding;

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team) const {
    const Picking own = *this;  // so that stores cannot alias its members
    bool is_long = false;
    bool falls = false;
    bool is_broken = !own.from.is_sound();
    for (std::size_t i = team.task * own.rows_per_team; i < own.end_of(team.task); ++i) {
      const std::size_t first = own.from.row_start(own.rows.line_at(i));
      std::size_t last = own.from.row_end(own.rows.line_at(i));
      if (first > last || last > own.from.count) {
        is_broken = true;
        last = 0;
      }
      std::uint64_t mine = 0;
      for (std::size_t k = first + team.member; k < last; k += Team::size) {
        const std::size_t column = own.from.column(k);
        if (column >= own.cols) {
          is_broken = true;
          break;
        }
        if (k != first && column <= own.from.column(k - 1)) falls = true;
        mine += own.columns.times_picked(column);
      }
      const std::uint64_t length = team.sum_up(mine).total;
      is_long = is_long || length > Picking::longest_sorted_in_place;
      if (team.member == 0) own.starts[i] = length;
    }
    if (is_long) note(row_finding::long_row);
    if (falls) note(row_finding::disorder);
    if (is_broken) note(row_finding::fault);
  }

  SPLA_HOST_DEVICE void note(row_finding found) const {
    shared_word(*finding).raise_to(static_cast<std::uint64_t>(found));
  }
};

template <class Picking, class Index, class Value>
struct write_picked_entries : Picking {
  Index* new_offsets;
  Index* new_columns;
  Value* new_values;

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team) const {
    const write_picked_entries own = *this;  // so that stores cannot alias its members
    for (std::size_t i = team.task * own.rows_per_team; i < own.end_of(team.task); ++i) {
      const std::size_t last = own.from.row_end(own.rows.line_at(i));
      std::size_t next = own.starts[i];
      const std::size_t end = own.starts[i + 1];
      if (team.member == 0) own.new_offsets[i + 1] = static_cast<Index>(end);
      for (std::size_t base = own.from.row_start(own.rows.line_at(i)); next != end;
           base += Team::size) {
        const std::size_t k = base + team.member;
        const std::size_t column = k < last ? own.from.column(k) : 0;
        const std::size_t copies = k < last ? own.columns.times_picked(column) : 0;
        const auto [before, total] = team.sum_up(copies);
        for (std::size_t copy = 0; copy < copies; ++copy) {
          own.new_columns[next + before + copy] =
              static_cast<Index>(own.columns.place_of(column, copy));
          detail::write(own.new_values[next + before + copy], own.from.values[k]);
        }
        next += total;
      }
    }
  }
};

template <class Index, class Value>
struct sort_row_by_insertion {
  const Index* offsets;
  Index* columns;
  Value* values;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    const Index first = offsets[row];
    const Index last = offsets[row + 1];
    for (Index k = first; k < last; ++k) {
      const Index column = columns[k];
      const auto value = detail::read(values[k]);
      Index place = k;
      for (; place != first && column < columns[place - 1]; --place) {
        columns[place] = columns[place - 1];
        detail::write(values[place], values[place - 1]);
      }
      columns[place] = column;
      detail::write(values[place], value);
    }
  }
};

// `A` is a const view, and Index holds the result's shape. Waits.
template <class Index, class Matrix, class Rows, class Columns, class To>
void store_picked_rows(const context& ctx, std::string_view call, const Matrix& A, const Rows& down,
                       Columns& across, To& to) {
  using space = typename Matrix::memory_space;
  using value = typename Matrix::value_type;
  using picking =
      row_picking<decltype(slots_of(A)), decltype(down.picks()), decltype(across.picks())>;
  const std::size_t rows = down.size();
  const std::size_t row_length = A.num_entries / greater<std::size_t>(A.num_rows, 1) + 1;
  across.rank(ctx, lesser(rows, A.num_rows) * row_length);

  // The rows' starts, and after them the finding.
  const buffer<std::uint64_t, space> words(ctx, rows + 2);
  const auto starts = whole(words).subarray(0, rows + 1);
  detail::clear_bytes(ctx, whole(words));
  const std::size_t per_team = any_on_host<space> ? ceil_div(host_piece, row_length) : 1;
  // A matrix with no entries may come without offsets.
  const std::size_t teams = A.num_entries == 0 ? 0 : ceil_div(rows, per_team);
  const picking picks{slots_of(A),    A.num_cols, down.picks(),
                      across.picks(), per_team,   words.data()};
  detail::for_each_team(ctx, space{}, teams,
                        count_picked_entries<picking>{picks, words.data() + rows + 1});
  const auto found = static_cast<row_finding>(detail::element_at(ctx, whole(words), rows + 1));
  if (found == row_finding::fault) require_no_fault(call, detail::structure_fault(ctx, A));
  detail::exclusive_scan(ctx, space{}, starts);
  const sparse_size size{rows, across.size(), detail::element_at(ctx, starts, rows)};
  require_index_fits<Index>(call, "the number of entries", size.entries);

  const bool ends_ordered =
      found == row_finding::nothing || (found == row_finding::long_row && across.ascends());
  const auto write = [&](Index* offsets, Index* columns, value* values) {
    detail::clear_bytes(ctx, array_view<Index, space>(offsets, teams == 0 ? rows + 1 : 1));
    detail::for_each_team(
        ctx, space{}, teams,
        write_picked_entries<picking, Index, value>{picks, offsets, columns, values});
    if (!ends_ordered || across.ascends()) return;
    detail::for_each(ctx, space{}, rows,
                     sort_row_by_insertion<Index, value>{offsets, columns, values});
  };
  if (ends_ordered) {
    detail::write_csr<Index, value, space>(ctx, call, size, to, write, A);
    return;
  }
  const buffer<Index, space> offsets(ctx, rows + 1);
  const buffer<Index, space> columns(ctx, size.entries);
  const buffer<value, space> values(ctx, size.entries);
  write(offsets.data(), columns.data(), values.data());
  detail::convert(
      ctx, call,
      const_csr_view<Index, value, space>(size.rows, size.cols, size.entries, whole(offsets),
                                          whole(columns), whole(values)),
      to);
}

}  // namespace spla::detail
