// A front, as the kernels of both memory spaces see it.
//
// A front is the dense, lower triangular matrix of a supernode's rows. Its first columns, the
// panel, become part of L. The rest, its update, are added to its parent's front. Each row of each
// front has a slot, and fronts and slots are numbered in the order of the work.
#pragma once

#include <spla/core/checked_size.h>
#include <spla/core/scalar.h>

#include <cstddef>
#include <cstdint>

namespace spla::detail {

using slot_number = std::uint32_t;

struct front {
  // The panel is factored so many columns at a step, and the rest updated in tiles of half that.
  static constexpr std::uint32_t step = 32;
  static constexpr std::uint32_t tile = 16;

  std::uint64_t panel;   // where it starts in L, by columns
  std::uint64_t update;  // where it starts in the workspace, by columns
  slot_number first_slot;
  std::uint32_t columns;
  std::uint32_t rows;

  [[nodiscard]] SPLA_HOST_DEVICE std::size_t update_rows() const { return rows - columns; }
  [[nodiscard]] SPLA_HOST_DEVICE std::size_t panel_size() const {
    return std::size_t{rows} * columns;
  }

  [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t step_width(std::uint32_t first) const {
    return lesser(columns - first, std::uint32_t{step});
  }
};

struct front_tile {
  std::uint32_t front;
  std::uint32_t first_column;
};

struct front_lists {
  const front* fronts;
  const std::uint32_t* front_of_slot;
  const slot_number* slot_in_parent;  // for the rows of an update
  const slot_number* source_starts;   // the inverse: which slots of children go to each slot
  const slot_number* sources;
};

template <class T>
struct front_values {
  T* factor;
  T* updates;

  // The element (j, j), from which the column runs down.
  [[nodiscard]] SPLA_HOST_DEVICE T* diagonal(const front& f, std::size_t j) const {
    if (j < f.columns) return factor + f.panel + j * f.rows + j;
    return updates + f.update + (j - f.columns) * (f.update_rows() + 1);
  }
};

// How a team spreads over a block: up to a warp down each column, and the warps across.
template <class Team>
struct team_grid {
  static constexpr std::uint32_t lanes = Team::size < 32 ? Team::size : 32;
  static constexpr std::uint32_t groups = Team::size / lanes;

  std::uint32_t lane;
  std::uint32_t group;

  SPLA_HOST_DEVICE explicit team_grid(const Team& team)
      : lane(Team::size == 1 ? 0 : team.member % lanes),
        group(Team::size == 1 ? 0 : team.member / lanes) {}
};

// One step's block of the diagonal, in a team's own memory.
template <class T>
struct diagonal_block {
  T columns[front::step][front::step + 1];

  template <class Team>
  SPLA_HOST_DEVICE void load(const Team& team, const T* corner, std::size_t pitch,
                             std::uint32_t width) {
    const team_grid<Team> at(team);
    for (std::uint32_t j = at.group; j < width; j += at.groups) {
      for (std::uint32_t i = j + at.lane; i < width; i += at.lanes)
        columns[j][i] = corner[j * pitch + i];
    }
  }
};

}  // namespace spla::detail
