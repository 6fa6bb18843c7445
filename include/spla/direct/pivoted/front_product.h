// The matrix products of an elimination, by teams that each take a piece of a front.
#pragma once

#include <spla/direct/pivoted/pivoted_front.h>

#include <cstddef>
#include <cstdint>

namespace spla::detail {

// A team's part of a front: some rows, or those rows of some columns.
struct front_piece {
  static constexpr std::uint32_t height = 128;
  static constexpr std::uint32_t width = 64;

  std::uint32_t front;
  std::uint32_t row;
  std::uint32_t column;

  // A full team has a member for each row. A loop would make the compiler keep every address.
  template <class Team, class Visit>
  SPLA_HOST_DEVICE void for_each_row(const Team& team, std::uint32_t rows,
                                     const Visit& visit) const {
    if constexpr (Team::size == height) {
      if (row + team.member < rows) visit(row + team.member);
    } else {
      for (std::uint32_t t = row; t < lesser(row + height, rows); ++t) visit(t);
    }
  }
};

// C -= L U, for arrays that are stored by columns.
template <class T>
struct front_product {
  static constexpr std::uint32_t side = 4;

  T* C;
  const T* L;
  const T* U;
  std::size_t pitch_of_c;
  std::size_t pitch_of_l;
  std::size_t pitch_of_u;
  std::uint32_t rows;
  std::uint32_t cols;
  std::uint32_t depth;
  bool is_lower;  // the elements above C's diagonal may be left out

  // A member keeps 4 x 4 sums, for rows that are `gap` apart.
  SPLA_HOST_DEVICE void subtract_patch(std::uint32_t top, std::uint32_t gap, std::uint32_t left,
                                       std::uint32_t bottom, std::uint32_t end) const {
    T sums[side][side] = {};
    const auto for_each_element = [&](const auto& visit) {
      SPLA_UNROLL()
      for (std::uint32_t j = 0; j < side; ++j) {
        SPLA_UNROLL()
        for (std::uint32_t i = 0; i < side; ++i) {
          const std::uint32_t row = top + i * gap;
          if (left + j < end && row < bottom && (!is_lower || row >= left + j)) {
            visit(C[(left + j) * pitch_of_c + row], sums[j][i]);
          }
        }
      }
    };
    for_each_element([](const T& element, T& sum) { sum = element; });
    const T* down[side];
    const T* across[side];
    SPLA_UNROLL()
    for (std::uint32_t i = 0; i < side; ++i) {
      down[i] = L + lesser(top + i * gap, bottom - 1);
      across[i] = U + lesser(left + i, end - 1) * pitch_of_u;
    }
    SPLA_UNROLL(4)
    for (std::size_t k = 0; k < depth; ++k) {
      SPLA_UNROLL()
      for (std::uint32_t j = 0; j < side; ++j) {
        SPLA_UNROLL()
        for (std::uint32_t i = 0; i < side; ++i)
          sums[j][i] -= down[i][k * pitch_of_l] * across[j][k];
      }
    }
    for_each_element([](T& element, const T& sum) { element = sum; });
  }

  // The piece whose corner is at (row, column), which may be outside C.
  template <class Team>
  SPLA_HOST_DEVICE void subtract_piece(const Team& team, std::int64_t row,
                                       std::int64_t column) const {
    const team_grid<Team> at(team);
    const auto within = [](std::int64_t index, std::uint32_t limit) {
      return static_cast<std::uint32_t>(
          lesser<std::int64_t>(greater<std::int64_t>(index, 0), limit));
    };
    const std::uint32_t bottom = within(row + front_piece::height, rows);
    const std::uint32_t end = within(column + front_piece::width, cols);
    for (auto left = within(column, cols) + at.group * side; left < end; left += at.groups * side) {
      const std::uint32_t first = greater(within(row, rows), is_lower ? left : 0);
      for (auto top = first + at.lane; top < bottom; top += at.lanes * side) {
        subtract_patch(top, at.lanes, left, bottom, end);
      }
    }
  }
};

// What a step subtracts from the rest of the panel, or from the rest of `right`.
template <class T>
SPLA_HOST_DEVICE front_product<T> step_product(const pivoted_fronts<T>& all, std::size_t f,
                                               bool of_panel) {
  const front_matrix<T> F = all.matrix(f);
  const front_progress step = all.progress[f];
  const std::uint32_t next = step.eliminated();
  T* const columns = of_panel ? F.panel + next * F.pitch : F.right;
  const std::size_t pitch = of_panel ? F.pitch : F.summed;
  return {columns + next,
          F.panel + step.done * F.pitch + next,
          columns + step.done,
          pitch,
          F.pitch,
          pitch,
          (of_panel ? F.rows : F.summed) - next,
          of_panel ? F.summed - next : F.rows - F.summed,
          step.accepted,
          all.is_symmetric()};
}

// What all of a front's pivots subtract from its update.
template <class T>
SPLA_HOST_DEVICE front_product<T> update_product(const pivoted_fronts<T>& all,
                                                 const pivoted_front<T>& own,
                                                 std::uint32_t pivots) {
  const front_matrix<T> F = all.matrix(own);
  const std::uint32_t rows = F.rows - F.summed;
  return {all.updates + own.update,
          F.panel + F.summed,
          F.right,
          rows,
          F.pitch,
          F.summed,
          rows,
          rows,
          pivots,
          all.is_symmetric()};
}

// Ends a step by subtracting its pivots from the summed rows and columns. After the last step, it
// subtracts all pivots from the update.
template <class T>
struct subtract_pivots {
  static constexpr std::uint32_t team_size = 128;
  static constexpr int resident_blocks = complex_value<T> ? 2 : 4;

  pivoted_fronts<T> all;
  const front_piece* pieces;
  bool of_update;

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team) const {
    const front_piece piece = pieces[team.task];
    const std::int64_t summed = all.fronts[piece.front].summed;
    const std::uint32_t next = all.progress[piece.front].eliminated();
    const bool of_panel = piece.column < summed;
    const front_product<T> product = of_update ? update_product(all, all.fronts[piece.front], next)
                                               : step_product(all, piece.front, of_panel);
    if (product.depth == 0) return;
    product.subtract_piece(team, piece.row - (of_update ? summed : next),
                           piece.column - (of_panel ? next : summed));
  }
};

}  // namespace spla::detail
