// The numbers in a front, of which Cholesky keeps the lower triangle.
#pragma once

#include <spla/direct/symbolic/front_team.h>

#include <cstddef>
#include <cstdint>

namespace spla::detail {

struct front_tile {
  std::uint32_t front;
  std::uint32_t first_column;
};

template <class T>
struct front_values {
  T* storage;

  // The element (j, j), from which the column runs down.
  [[nodiscard]] SPLA_HOST_DEVICE T* diagonal(const front& f, std::size_t j) const {
    if (j < f.columns) return storage + f.panel + j * f.rows + j;
    return storage + f.update + (j - f.columns) * (f.update_rows() + 1);
  }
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
