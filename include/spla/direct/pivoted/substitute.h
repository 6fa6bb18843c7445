// The work of solving with the fronts of a stage. A right-hand side has an element for each front
// row, as in Cholesky's solve. The element of a delayed unknown stays in its own supernode's row,
// where later fronts find it by its id. Between the two passes, each front keeps its summed
// elements in the order of its pivots.
#pragma once

#include <spla/direct/pivoted/block_steps.h>
#include <spla/direct/substitution/front_vectors.h>
#include <spla/views/dense_block.h>

#include <cstddef>
#include <cstdint>

namespace spla::detail {

// The pivot columns of L, or the pivot rows of U transposed: a lower triangle and what is under it.
template <class T>
struct front_side {
  dense_block<const T> triangle;
  dense_block<const T> delayed;
  dense_block<const T> rest;
  bool is_u;
  const front_row_id* ids;

  // With `conjugates`, the blocks are ready to be flipped into an adjoint.
  SPLA_HOST_DEVICE front_side(const front_matrix<T>& F, std::size_t pivots, bool of_u,
                              bool conjugates)
      : triangle{F.panel, pivots, pivots, F.pitch, of_u, conjugates},
        delayed{F.panel + pivots * (of_u ? F.pitch : 1),
                F.summed - pivots,
                pivots,
                F.pitch,
                of_u,
                conjugates},
        rest{of_u ? F.right : F.panel + F.summed,
             F.rows - F.summed,
             pivots,
             of_u ? F.summed : F.pitch,
             of_u,
             conjugates},
        is_u(of_u),
        ids(of_u ? F.column_ids : F.row_ids) {}
};

// One pass over the tree.
struct substitution_pass {
  bool is_forward;
  bool is_transposed;

  template <class T>
  [[nodiscard]] SPLA_HOST_DEVICE front_side<T> side_of(front_kind kind, const front_matrix<T>& F,
                                                       std::size_t pivots) const {
    return {F, pivots, kind == front_kind::general && is_forward == is_transposed,
            kind == front_kind::hermitian && !is_forward};
  }
};

// Large fronts are loaded and stored by a team, and solved by BLAS in between.
enum class front_part : std::uint8_t { up_to_blas, after_blas };

// One team takes one front and one right-hand side.
template <class T>
struct substitute_pivoted_front {
  static constexpr std::uint32_t team_size = 256;

  struct team_memory {
    T block[front::step][front::step + 1];
    T x[front::step];
  };

  pivoted_fronts<T> all;
  std::size_t first_front;
  front_vectors<T> work;
  std::size_t front_rows;  // the summed elements follow these
  std::size_t right_sides;
  std::size_t largest_panel;
  substitution_pass pass;
  front_part part;

  // y -= M x
  template <class Team>
  SPLA_HOST_DEVICE static void subtract(const Team& team, const dense_block<const T>& M, const T* x,
                                        T* y) {
    const team_grid<Team> at(team);
    if (M.transposed) {
      for (std::size_t i = at.group; i < M.rows; i += at.groups) {
        T sum{};
        for (std::size_t j = at.lane; j < M.cols; j += at.lanes) sum += M.value(i, j) * x[j];
        sum = detail::team<at.lanes>{{}, i, at.lane}.sum(sum);
        if (at.lane == 0) y[i] -= sum;
      }
    } else {
      for (std::size_t i = team.member; i < M.rows; i += Team::size) {
        T sum{};
        SPLA_UNROLL(8)
        for (std::size_t j = 0; j < M.cols; ++j) sum += M.data[j * M.pitch + i] * x[j];
        y[i] -= sum;
      }
    }
    team.meet();
  }

  // Solves with a lower triangle going forward, and with an upper one going back.
  template <class Team>
  SPLA_HOST_DEVICE void solve(const Team& team, team_memory& memory, const dense_block<const T>& M,
                              bool is_unit, T* x) const {
    const team_grid<Team> at(team);
    const auto steps = ceil_div<std::size_t>(M.rows, front::step);
    for (std::size_t turn = 0; turn < steps; ++turn) {
      const std::size_t first = (pass.is_forward ? turn : steps - 1 - turn) * front::step;
      const auto width =
          static_cast<std::uint32_t>(lesser<std::size_t>(front::step, M.rows - first));
      const dense_block<const T> block = M.part(first, first, width, width);
      const auto element = [&](std::uint32_t i, std::uint32_t j) {
        return Team::size == 1 ? block.value(i, j) : memory.block[j][i];
      };
      if constexpr (Team::size != 1) {
        for (std::uint32_t j = at.group; j < width; j += at.groups) {
          for (std::uint32_t i = at.lane; i < width; i += at.lanes)
            memory.block[j][i] = block.value(i, j);
        }
      }
      for (std::uint32_t i = team.member; i < width; i += Team::size) memory.x[i] = x[first + i];
      for (std::uint32_t k = 0; k < width; ++k) {
        const std::uint32_t j = pass.is_forward ? k : width - 1 - k;
        team.meet();
        if (at.group != 0) continue;
        const T solved = is_unit ? memory.x[j] : memory.x[j] / element(j, j);
        if (team.member == 0) x[first + j] = solved;
        for (auto i = (pass.is_forward ? j + 1 : 0) + team.member;
             i < (pass.is_forward ? width : j); i += Team::size) {
          memory.x[i] -= element(i, j) * solved;
        }
      }
      team.meet();
      const std::size_t top = pass.is_forward ? first + width : 0;
      subtract(team, M.part(top, first, pass.is_forward ? M.rows - top : first, width), x + first,
               x + top);
    }
  }

  // z = inverse(D) z
  template <class Team>
  SPLA_HOST_DEVICE void divide(const Team& team, const front_matrix<T>& F, std::size_t pivots,
                               T* z) const {
    for (std::size_t k = team.member; k < pivots; k += Team::size) {
      if (F.pivot_width(k) == 1) z[k] /= F(k, k);
      if (F.pivot_width(k) != 2) continue;
      F.inverse_of_pair(all.kind, k).times_column(z[k], z[k + 1]);
    }
  }

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team, team_memory& memory) const {
    const std::size_t f = first_front + team.task / right_sides;
    const bool is_large = all.fronts[f].panel_size() > largest_panel;
    if (part == front_part::after_blas && !is_large) return;
    const front_matrix<T> F = all.matrix(f);
    const std::size_t pivots = all.progress[f].eliminated();
    const front_side<T> side = pass.side_of(all.kind, F, pivots);
    T* const w = work[team.task % right_sides];
    T* const z = w + front_rows + all.fronts[f].summed_before;
    T* const rest = w + all.lists.fronts[f].first_row + all.lists.fronts[f].columns;
    if (part == front_part::up_to_blas) {
      for (std::size_t i = (pass.is_forward ? 0 : pivots) + team.member; i < F.summed;
           i += Team::size)
        z[i] = w[side.ids[i]];
      if (is_large) return;
      team.meet();
      if (!pass.is_forward) {
        if (pivots != F.summed) subtract(team, side.delayed.flipped(), z + pivots, z);
        subtract(team, side.rest.flipped(), rest, z);
      }
      solve(team, memory, pass.is_forward ? side.triangle : side.triangle.flipped(), !side.is_u, z);
      if (pass.is_forward) {
        if (pivots != F.summed) subtract(team, side.delayed, z, z + pivots);
        subtract(team, side.rest, z, rest);
      }
    }
    for (std::size_t i = (pass.is_forward ? pivots : 0) + team.member;
         i < (pass.is_forward ? F.summed : pivots); i += Team::size)
      w[side.ids[i]] = z[i];
    if (pass.is_forward && all.is_symmetric()) divide(team, F, pivots, z);
  }
};

}  // namespace spla::detail
