// One step of blocked elimination, which all fronts of a stage take together. Pivots are chosen
// within a diagonal block and tested afterwards against the rows below it, so that no search runs
// down a whole column (a posteriori threshold pivoting, of Duff, Hogg and Lopez).
#pragma once

#include <spla/backend/common/shared_words.h>
#include <spla/direct/pivoted/eliminate.h>
#include <spla/direct/pivoted/front_product.h>

#include <cstddef>
#include <cstdint>

namespace spla::detail {

// Where each row and column of a step's block came from.
struct block_order {
  std::uint8_t rows[front::step];
  std::uint8_t columns[front::step];
};

// 1. Factors the next diagonal block, as far as it has good pivots of its own.
template <class T>
struct factor_block {
  static constexpr std::uint32_t team_size = 128;
  static constexpr std::uint32_t pitch = front::step + 1;

  struct team_memory {
    T elements[front::step * pitch];
    front_row_id rows[front::step];
    front_row_id columns[front::step];
    front_row_id ids[2][front::step];
  };

  pivoted_fronts<T> all;
  pivot_rule rule;
  const std::uint32_t* stepped;
  block_order* orders;  // by front

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team, team_memory& memory) const {
    const std::size_t f = stepped[team.task];
    const front_matrix<T> F = all.matrix(f);
    const front_progress before = all.progress[f];
    front_progress now = before.next(F.summed);
    const std::uint32_t k = now.done;
    const std::uint32_t width = now.width;
    for (std::uint32_t i = 0; i < lesser(before.failures(), before.end - k - before.failures());
         ++i) {
      front_eliminator<Team, T>(team, F, rule).swap_unknowns(k + i, before.end - 1 - i);
    }
    const team_grid<Team> at(team);
    const auto for_each_element = [&](const auto& visit) {
      for (std::uint32_t j = at.group; j < width; j += at.groups) {
        for (std::uint32_t i = at.lane; i < width; i += at.lanes) visit(i, j);
      }
      team.meet();
    };
    const auto given = [&](std::uint32_t i, std::uint32_t j) {
      return all.is_symmetric() && i < j ? mirror_of(all.kind, F(k + j, k + i)) : F(k + i, k + j);
    };
    for (std::uint32_t i = team.member; i < width; i += Team::size) {
      memory.rows[i] = memory.columns[i] = i;
      memory.ids[0][i] = F.row_ids[k + i];
      memory.ids[1][i] = F.column_ids[k + i];
    }
    const front_matrix<T> block{memory.elements, nullptr,     pitch,         width,
                                width,           memory.rows, memory.columns};
    for_each_element([&](std::uint32_t i, std::uint32_t j) { block(i, j) = given(i, j); });

    // Stricter than in the whole front, since the rows below are yet to be seen.
    pivot_rule own{rule.kind, greater(rule.threshold, float{good_pivot}), rule.signs};
    if (own.signs != nullptr) own.signs += all.lists.fronts[f].first_row + k;
    const std::uint32_t found = front_eliminator<Team, T>(team, block, own).run(0, leftovers::stay);

    const front_row_id* const columns = all.is_symmetric() ? memory.rows : memory.columns;
    T* const saved = all.saved_columns(f) + k;
    for_each_element([&](std::uint32_t i, std::uint32_t j) {
      saved[j * F.pitch + i] = given(memory.rows[i], columns[j]);
    });
    for_each_element([&](std::uint32_t i, std::uint32_t j) {
      F(k + i, k + j) = lesser(i, j) < found ? block(i, j) : saved[j * F.pitch + i];
    });
    std::uint32_t is_in_place = 1;
    for (std::uint32_t i = team.member; i < width; i += Team::size) {
      F.row_ids[k + i] = memory.ids[0][memory.rows[i]];
      F.column_ids[k + i] = all.is_symmetric() ? memory.columns[i] : memory.ids[1][columns[i]];
      orders[f].rows[i] = static_cast<std::uint8_t>(memory.rows[i]);
      orders[f].columns[i] = static_cast<std::uint8_t>(columns[i]);
      if (memory.rows[i] != i || columns[i] != i) is_in_place = 0;
    }
    now.is_permuted = team.least(is_in_place) == 0;
    now.accepted = now.found = static_cast<std::uint8_t>(found);
    if (team.member == 0) all.progress[f] = now;
  }
};

template <class T>
SPLA_HOST_DEVICE bool is_stable_multiplier(T value, float threshold) {
  return magnitude(value) * threshold <= 1;
}

// A step's factored block, where a team reads it fastest: on the device, in its own memory.
template <class T>
struct step_block {
  static constexpr std::uint32_t pitch = front::step + 1;

  T elements[front::step * pitch];
  T inverses[front::step];  // of the 1 x 1 pivots
  front_row_id widths[front::step];
  block_order order;

  template <class Team>
  SPLA_HOST_DEVICE front_matrix<T> load(const Team& team, const front_matrix<T>& F,
                                        const front_progress& step, bool is_symmetric,
                                        const block_order& given) {
    const std::uint32_t k = step.done;
    for (std::uint32_t j = team.member; j < step.width; j += Team::size) {
      widths[j] = is_symmetric ? F.pivot_width(k + j) : 1;
      inverses[j] = j < step.found && widths[j] == 1 ? T(1) / F(k + j, k + j) : T();
      order.rows[j] = given.rows[j];
      order.columns[j] = given.columns[j];
    }
    if constexpr (Team::size == 1) {
      return {&F(k, k), nullptr, F.pitch, step.found, step.found, nullptr, widths};
    } else {
      const team_grid<Team> at(team);
      const std::uint32_t pivots = step.found;
      for (std::uint32_t j = at.group; j < pivots; j += at.groups) {
        if (at.lane < pivots)
          elements[j * pitch + at.lane] = F.panel[(k + j) * F.pitch + k + at.lane];
      }
      team.meet();
      return {elements, nullptr, pitch, front::step, front::step, nullptr, widths};
    }
  }
};

// 2. Works out the block's columns of L in the rows below, and accepts the pivots before the first
// that makes one too large.
template <class T>
struct divide_below {
  static constexpr std::uint32_t team_size = front_piece::height;
  static constexpr int resident_blocks = complex_value<T> ? 2 : 4;
  using team_memory = step_block<T>;

  pivoted_fronts<T> all;
  float threshold;
  const front_piece* pieces;
  const block_order* orders;

  // Solves x U = x for the first `found` elements, and returns how many of them are stable.
  SPLA_HOST_DEVICE std::uint32_t divide(T (&x)[front::step], const front_matrix<T>& U,
                                        const T* inverses, std::uint32_t found,
                                        float weight) const {
    std::uint32_t stable = found;
    SPLA_UNROLL()
    for (std::uint32_t j = 0; j < front::step; ++j) {
      if (j >= found) continue;
      const std::uint32_t width = U.pivot_width(j);
      const std::uint32_t next = j + 1 < front::step ? j + 1 : j;
      if (width == 1) x[j] *= inverses[j];
      if (width == 2) U.inverse_of_pair(all.kind, j).times_row(x[j], x[next]);
      if (!is_stable_multiplier(x[j], weight * threshold))
        stable = lesser(stable, width == second_of_pair ? j - 1 : j);
      SPLA_UNROLL()
      for (std::uint32_t i = j + 1; i < front::step; ++i) {
        if (i < found && (i != next || width != 2)) x[i] -= x[j] * U.panel[i * U.pitch + j];
      }
    }
    return stable;
  }

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team, team_memory& memory) const {
    const front_piece piece = pieces[team.task];
    const std::size_t f = piece.front;
    const front_matrix<T> F = all.matrix(f);
    const front_progress step = all.progress[f];
    const std::uint32_t top = step.done + step.width;
    if (step.found == 0 || lesser(piece.row + piece.height, F.rows) <= top) return;
    const front_matrix<T> U = memory.load(team, F, step, all.is_symmetric(), orders[f]);
    piece.for_each_row(team, F.rows, [&](std::uint32_t t) {
      if (t < top) return;
      T* const row = F.panel + step.done * F.pitch + t;
      T* const saved = all.saved_columns(f) + t;
      T x[front::step];
      SPLA_UNROLL()
      for (std::uint32_t j = 0; j < front::step; ++j)
        x[j] = j < step.width ? row[memory.order.columns[j] * F.pitch] : T();
      SPLA_UNROLL()
      for (std::uint32_t j = 0; j < front::step; ++j) {
        if (j < step.width) saved[j * F.pitch] = x[j];
      }
      const std::uint32_t stable = divide(x, U, memory.inverses, step.found, F.weight(t));
      SPLA_UNROLL()
      for (std::uint32_t j = 0; j < front::step; ++j) {
        if (j < step.width) row[j * F.pitch] = x[j];
      }
      if (stable != step.found) shared_word(all.progress[f].accepted).lower_to(stable);
    });
  }
};

// 3. Takes back the columns that were not accepted, and makes the rows of U for those that were.
// The block's order also goes to the earlier parts of L and U.
template <class T>
struct complete_rows {
  static constexpr std::uint32_t team_size = front_piece::height;
  static constexpr int resident_blocks = complex_value<T> ? 2 : 4;
  using team_memory = step_block<T>;

  pivoted_fronts<T> all;
  const front_piece* pieces;
  const block_order* orders;
  bool solves_for_u;  // false where BLAS will

  // Puts `width` elements in order, and solves the first `pivots` with the block's L.
  SPLA_HOST_DEVICE static void permute_and_solve(T* elements, std::size_t gap,
                                                 const std::uint8_t* order, std::uint32_t width,
                                                 const front_matrix<T>& L, std::uint32_t pivots) {
    T x[front::step];
    SPLA_UNROLL()
    for (std::uint32_t i = 0; i < front::step; ++i)
      x[i] = i < width ? elements[order[i] * gap] : T();
    SPLA_UNROLL()
    for (std::uint32_t j = 0; j < front::step; ++j) {
      if (j >= pivots) continue;
      SPLA_UNROLL()
      for (std::uint32_t i = j + 1; i < front::step; ++i) {
        if (i < pivots) x[i] -= L.panel[j * L.pitch + i] * x[j];
      }
    }
    SPLA_UNROLL()
    for (std::uint32_t i = 0; i < front::step; ++i) {
      if (i < width) elements[i * gap] = x[i];
    }
  }

  // A column of U = D L^T, from the row of L whose elements are `gap` apart.
  SPLA_HOST_DEVICE void mirror_row(const T* row, std::size_t gap, const front_matrix<T>& D,
                                   std::uint32_t pivots, T* column) const {
    T x[front::step];
    SPLA_UNROLL()
    for (std::uint32_t j = 0; j < front::step; ++j)
      x[j] = j < pivots ? mirror_of(all.kind, row[j * gap]) : T();
    SPLA_UNROLL()
    for (std::uint32_t j = 0; j < front::step; ++j) {
      if (j >= pivots) continue;
      const T* const own = D.panel + j * D.pitch + j;
      T sum = *own * x[j];
      if (D.pivot_width(j) == 2) sum += own[D.pitch] * x[(j + 1) % front::step];
      if (D.pivot_width(j) == second_of_pair)
        sum += mirror_of(all.kind, own[-1]) * x[(j - 1) % front::step];
      column[j] = sum;
    }
  }

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team, team_memory& memory) const {
    const front_piece piece = pieces[team.task];
    const std::size_t f = piece.front;
    const front_matrix<T> F = all.matrix(f);
    const front_progress step = all.progress[f];
    const std::uint32_t k = step.done;
    if (step.found == 0 || (piece.row + piece.height <= k && !step.is_permuted)) return;
    // Other teams may be taking back the rest of the block.
    front_progress accepted = step;
    accepted.found = static_cast<std::uint8_t>(step.accepted);
    const front_matrix<T> block = memory.load(team, F, accepted, all.is_symmetric(), orders[f]);
    const T* const saved = all.saved_columns(f);
    piece.for_each_row(team, F.rows, [&](std::uint32_t t) {
      if (t >= step.eliminated() && step.accepted != step.found) {
        for (std::uint32_t j = step.accepted; j < step.width; ++j)
          F(t, k + j) = saved[j * F.pitch + t];
      }
      if (t >= step.eliminated() && all.is_symmetric())
        mirror_row(&F(t, k), F.pitch, block, step.accepted, &F(k, t));
      const bool is_u = t >= k + step.width && !all.is_symmetric();
      const std::uint32_t pivots = is_u && solves_for_u ? step.accepted : 0;
      const bool moves = step.is_permuted && (is_u || t < k);
      if (pivots == 0 && !moves) return;
      permute_and_solve(&F(k, t), 1, memory.order.rows, step.width, block, pivots);
      // An earlier row of U follows the columns too.
      if (t < k && !all.is_symmetric())
        permute_and_solve(&F(t, k), F.pitch, memory.order.columns, step.width, block, 0);
    });
  }
};

}  // namespace spla::detail
