// The work of factoring a stage: adding up its fronts, and the steps that its small ones take
// together.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include <spla/direct/cholesky/front_values.h>

namespace spla::detail {

// Adds the children's updates to one column of a front, always in the same order.
template <class T>
struct assemble_column {
  static constexpr std::uint32_t team_size = 32;

  front_lists lists;
  front_values<T> values;
  std::size_t first_row;

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team) const {
    const auto front_row = static_cast<front_row_id>(first_row + team.task);
    const front own = lists.fronts[lists.front_of_row[front_row]];
    const std::size_t j = front_row - own.first_row;
    T* const column = values.diagonal(own, j);
    if (j >= own.columns) {
      for (std::size_t i = team.member; i < own.rows - j; i += Team::size) column[i] = T();
    }
    for (front_row_id k = lists.source_starts[front_row]; k < lists.source_starts[front_row + 1];
         ++k) {
      const front_row_id source = lists.sources[k];
      const front child = lists.fronts[lists.front_of_row[source]];
      const std::size_t from = source - child.first_row;
      team.meet();
      detail::extend_add(team, values.diagonal(child, from), lists.row_in_parent + source,
                         child.rows - from, column, front_row);
    }
  }
};

// Factors the diagonal block that starts at column `first`. A pivot that is not positive leaves
// NaN.
template <class T>
struct factor_diagonal_block {
  static constexpr std::uint32_t team_size = 256;
  using team_memory = diagonal_block<T>;

  const front* fronts;
  front_values<T> values;
  std::uint32_t first;

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team, team_memory& block) const {
    const team_grid<Team> at(team);
    const front own = fronts[team.task];
    const std::uint32_t width = own.step_width(first);
    T* const corner = values.diagonal(own, first);
    block.load(team, corner, own.rows, width);
    for (std::uint32_t p = 0; p < width; ++p) {
      team.meet();
      const T* const pivot_column = block.columns[p];
      const real_t<T> pivot = spla::real(pivot_column[p]);
      for (std::uint32_t j = p + 1 + at.group; j < width; j += at.groups) {
        const T multiple = spla::conj(pivot_column[j]) / pivot;
        for (std::uint32_t i = j + at.lane; i < width; i += at.lanes) {
          block.columns[j][i] -= pivot_column[i] * multiple;
        }
      }
    }
    // The columns are scaled only now, which spares each step a meeting.
    for (std::uint32_t j = at.group; j < width; j += at.groups) {
      const real_t<T> root = std::sqrt(spla::real(block.columns[j][j]));
      for (std::uint32_t i = j + at.lane; i < width; i += at.lanes) {
        corner[std::size_t{j} * own.rows + i] = i == j ? T(root) : block.columns[j][i] / root;
      }
    }
  }
};

// Finishes one row of the panel under that block.
template <class T>
struct solve_panel_row {
  front_lists lists;
  front_values<T> values;
  std::size_t first_row;
  std::uint32_t first;

  SPLA_HOST_DEVICE void operator()(std::size_t task) const {
    const std::size_t front_row = first_row + task;
    const front own = lists.fronts[lists.front_of_row[front_row]];
    const std::uint32_t width = own.step_width(first);
    const std::size_t row = front_row - own.first_row;
    if (row < first + width) return;
    const std::size_t pitch = own.rows;
    T* const corner = values.diagonal(own, first);
    T* const elements = corner + (row - first);
    T x[front::step];
    for (std::uint32_t j = 0; j < width; ++j) x[j] = elements[j * pitch];
    for (std::uint32_t j = 0; j < width; ++j) {
      const T* const column = corner + j * pitch;
      const T solved = x[j] / spla::real(column[j]);
      x[j] = solved;
      SPLA_UNROLL(4)
      for (std::uint32_t k = j + 1; k < width; ++k) x[k] -= solved * spla::conj(column[k]);
    }
    for (std::uint32_t j = 0; j < width; ++j) elements[j * pitch] = x[j];
  }
};

// Subtracts that step's columns from a tile of later ones. A member keeps 4 x 4 sums.
template <class T>
struct update_tile {
  static constexpr std::uint32_t team_size = 128;
  static constexpr std::uint32_t side = 4;

  const front* fronts;
  const front_tile* tiles;
  front_values<T> values;
  std::uint32_t first;

  // Its rows are `gap` apart from `top`, and its columns run from `left` to before `end`.
  SPLA_HOST_DEVICE void update_patch(const front& own, std::uint32_t top, std::uint32_t gap,
                                     std::uint32_t left, std::uint32_t end) const {
    T sums[side][side] = {};
    const T* column = values.storage + own.panel + std::size_t{first} * own.rows;
    SPLA_UNROLL(2)
    for (std::uint32_t k = own.step_width(first); k > 0; --k, column += own.rows) {
      T down[side];
      SPLA_UNROLL()
      for (std::uint32_t i = 0; i < side; ++i)
        down[i] = column[lesser(top + i * gap, own.rows - 1)];
      SPLA_UNROLL()
      for (std::uint32_t j = 0; j < side; ++j) {
        const T across = spla::conj(column[lesser(left + j, end - 1)]);
        SPLA_UNROLL()
        for (std::uint32_t i = 0; i < side; ++i) sums[j][i] += down[i] * across;
      }
    }
    const auto for_each_element = [&](const auto& visit) {
      SPLA_UNROLL()
      for (std::uint32_t j = 0; j < side; ++j) {
        T* const diagonal = values.diagonal(own, lesser(left + j, end - 1));
        SPLA_UNROLL()
        for (std::uint32_t i = 0; i < side; ++i) {
          const std::uint32_t row = top + i * gap;
          if (left + j < end && left + j <= row && row < own.rows) {
            visit(diagonal[row - (left + j)], sums[j][i]);
          }
        }
      }
    };
    for_each_element([](const T& element, T& sum) { sum = element - sum; });
    for_each_element([](T& element, const T& sum) { element = sum; });
  }

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team) const {
    const team_grid<Team> at(team);
    const front_tile tile = tiles[team.task];
    const front own = fronts[tile.front];
    if (tile.first_column < first + own.step_width(first)) return;
    const std::uint32_t end = lesser(tile.first_column + front::tile,
                                     tile.first_column < own.columns ? own.columns : own.rows);
    for (auto left = tile.first_column + at.group * side; left < end; left += at.groups * side) {
      for (auto top = left + at.lane; top < own.rows; top += at.lanes * side) {
        update_patch(own, top, at.lanes, left, end);
      }
    }
  }
};

}  // namespace spla::detail
