// The work of solving with the small fronts of a stage.
#pragma once

#include <cstddef>
#include <cstdint>

#include <spla/direct/cholesky/front_values.h>
#include <spla/direct/substitution/front_vectors.h>

namespace spla::detail {

// One team solves with one front for one right-hand side, a step of columns at a time.
template <class T>
struct substitute_front {
  static constexpr std::uint32_t team_size = 256;
  static constexpr std::uint32_t most_parts = team_size / front::step;

  struct team_memory {
    diagonal_block<T> block;
    T x[front::step];
    real_t<T> inverses[front::step];
    T parts[front::step][most_parts];
  };

  const front* fronts;
  const T* factor;
  front_vectors<T> work;
  std::size_t right_sides;
  std::size_t largest_panel;  // larger ones are left to the library
  bool is_forward;

  // One step of one front. `corner` is its first pivot and `w` that row's element.
  struct step_view {
    const T* corner;
    T* w;
    std::size_t pitch;
    std::uint32_t width;
    std::uint32_t height;
  };

  // Solves with the diagonal block or its adjoint, for the right-hand side in `memory.x`.
  template <class Team>
  SPLA_HOST_DEVICE void solve_block(const Team& team, team_memory& memory,
                                    const step_view& s) const {
    memory.block.load(team, s.corner, s.pitch, s.width);
    for (std::uint32_t j = team.member; j < s.width; j += Team::size) {
      memory.inverses[j] = 1 / spla::real(s.corner[j * s.pitch + j]);
    }
    for (std::uint32_t turn = 0; turn < s.width; ++turn) {
      const std::uint32_t j = is_forward ? turn : s.width - 1 - turn;
      team.meet();
      const T solved = memory.x[j] * memory.inverses[j];
      if (is_forward) {
        for (auto i = j + 1 + team.member; i < s.width; i += Team::size) {
          memory.x[i] -= memory.block.columns[j][i] * solved;
        }
      } else {
        for (auto i = team.member; i < j; i += Team::size) {
          memory.x[i] -= spla::conj(memory.block.columns[i][j]) * solved;
        }
      }
    }
    team.meet();
    for (std::uint32_t j = team.member; j < s.width; j += Team::size) {
      s.w[j] = memory.x[j] *= memory.inverses[j];
    }
    team.meet();
  }

  template <class Team>
  SPLA_HOST_DEVICE void forward(const Team& team, team_memory& memory, const step_view& s) const {
    for (std::uint32_t j = team.member; j < s.width; j += Team::size) memory.x[j] = s.w[j];
    solve_block(team, memory, s);
    for (std::uint32_t i = s.width + team.member; i < s.height; i += Team::size) {
      T sum{};
      SPLA_UNROLL(8)
      for (std::uint32_t j = 0; j < s.width; ++j) sum += s.corner[j * s.pitch + i] * memory.x[j];
      s.w[i] -= sum;
    }
    team.meet();
  }

  template <class Team>
  SPLA_HOST_DEVICE void backward(const Team& team, team_memory& memory, const step_view& s) const {
    constexpr std::uint32_t parts = Team::size == 1 ? 1 : most_parts;
    for (std::uint32_t t = team.member; t < s.width * parts; t += Team::size) {
      const T* const column = s.corner + t / parts * s.pitch;
      T sum{};
      SPLA_UNROLL(8)
      for (auto i = s.width + t % parts; i < s.height; i += parts)
        sum += spla::conj(column[i]) * s.w[i];
      memory.parts[t / parts][t % parts] = sum;
    }
    team.meet();
    for (std::uint32_t j = team.member; j < s.width; j += Team::size) {
      T left = s.w[j];
      for (std::uint32_t part = 0; part < parts; ++part) left -= memory.parts[j][part];
      memory.x[j] = left;
    }
    solve_block(team, memory, s);
  }

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team, team_memory& memory) const {
    const front own = fronts[team.task / right_sides];
    if (own.panel_size() > largest_panel) return;
    T* const w = work[team.task % right_sides] + own.first_row;
    const std::uint32_t steps = ceil_div(own.columns, std::uint32_t{front::step});
    for (std::uint32_t turn = 0; turn < steps; ++turn) {
      const std::uint32_t first = (is_forward ? turn : steps - 1 - turn) * front::step;
      const step_view s{factor + own.panel + first * (std::size_t{own.rows} + 1), w + first,
                        own.rows, own.step_width(first), own.rows - first};
      if (is_forward) {
        forward(team, memory, s);
      } else {
        backward(team, memory, s);
      }
    }
  }
};

}  // namespace spla::detail
