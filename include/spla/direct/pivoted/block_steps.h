// One step of blocked elimination, which all fronts of a stage take together. Pivots are chosen
// within a diagonal block and tested afterwards against the rows below it, so that no search runs
// down a whole column (a posteriori threshold pivoting, of Duff, Hogg and Lopez).
#pragma once

#include <spla/backend/common/shared_words.h>
#include <spla/direct/pivoted/eliminate.h>

#include <cstddef>
#include <cstdint>

namespace spla::detail {

// Where each row and column of a step's block came from.
struct block_order {
  std::uint8_t rows[front::step];
  std::uint8_t columns[front::step];
};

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
    // Stricter than in the whole front, since the rows below are yet to be seen.
    constexpr float block_threshold = 0.25F;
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

    pivot_rule own{rule.kind, greater(rule.threshold, block_threshold), rule.signs};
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

// Solves [x y] D = [x y] for the 2 x 2 pivot at k.
template <class T>
struct pair_inverse {
  T first;
  T second;
  T above;
  T below;

  SPLA_HOST_DEVICE pair_inverse(front_kind kind, const front_matrix<T>& F, std::size_t k) {
    const T off = F(k, k + 1);
    const T inverse = T(1) / (F(k, k) * F(k + 1, k + 1) - off * mirror_of(kind, off));
    first = F(k + 1, k + 1) * inverse;
    second = F(k, k) * inverse;
    above = -off * inverse;
    below = -mirror_of(kind, off) * inverse;
  }

  SPLA_HOST_DEVICE void times_row(T& x, T& y) const {
    const T kept = x;
    x = kept * first + y * below;
    y = kept * above + y * second;
  }
};

template <class T>
SPLA_HOST_DEVICE bool is_stable_multiplier(T value, float threshold) {
  return magnitude(value) * threshold <= 1;
}

// 2. Works out the block's columns of L in the rows below, and accepts the pivots before the first
// that makes one too large.
template <class T>
struct divide_below {
  static constexpr std::uint32_t team_size = front_piece::height;
  static constexpr int resident_blocks = complex_value<T> ? 2 : 4;

  pivoted_fronts<T> all;
  float threshold;
  const front_piece* pieces;
  const block_order* orders;

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team) const {
    const front_piece piece = pieces[team.task];
    const std::size_t f = piece.front;
    const front_matrix<T> F = all.matrix(f);
    const std::uint32_t k = all.progress[f].done;
    const std::uint32_t width = all.progress[f].width;
    const std::uint32_t found = all.progress[f].found;
    if (found == 0) return;
    T* const saved = all.saved_columns(f);
    T* const first = F.panel + k * F.pitch;
    piece.for_each_row(team, F.rows, [&](std::uint32_t t) {
      if (t < k + width) return;
      T x[front::step];
      SPLA_UNROLL()
      for (std::uint32_t j = 0; j < front::step; ++j)
        x[j] = j < width ? first[orders[f].columns[j] * F.pitch + t] : T();
      SPLA_UNROLL()
      for (std::uint32_t j = 0; j < front::step; ++j) {
        if (j < width) saved[j * F.pitch + t] = x[j];
      }
      std::uint32_t accepted = found;
      SPLA_UNROLL()
      for (std::uint32_t j = 0; j < front::step; ++j) {
        if (j >= found) continue;
        // x[j] = (x[j] - sum of x[i] U(i, j)) / U(j, j), where a pair is divided together.
        const std::uint32_t pivot_width = all.is_symmetric() ? F.pivot_width(k + j) : 1;
        const T* const above = first + j * F.pitch + k;
        SPLA_UNROLL()
        for (std::uint32_t i = 0; i < j; ++i) {
          if (i + 1 < j || pivot_width != second_of_pair) x[j] -= x[i] * above[i];
        }
        if (pivot_width == 1) {
          x[j] /= above[j];
          if (!is_stable_multiplier(x[j], threshold)) accepted = lesser(accepted, j);
        } else if (j != 0 && pivot_width == second_of_pair) {
          T& before = x[j != 0 ? j - 1 : 0];
          pair_inverse<T>(all.kind, F, k + j - 1).times_row(before, x[j]);
          if (!is_stable_multiplier(before, threshold) || !is_stable_multiplier(x[j], threshold)) {
            accepted = lesser(accepted, j - 1);
          }
        }
      }
      SPLA_UNROLL()
      for (std::uint32_t j = 0; j < front::step; ++j) {
        if (j < width) first[j * F.pitch + t] = x[j];
      }
      if (accepted != found) shared_word(all.progress[f].accepted).lower_to(accepted);
    });
  }
};

// 3. Takes back the columns that were not accepted, and makes the rows of U for those that were.
// The block's order also goes to the earlier parts of L and U.
template <class T>
struct complete_rows {
  static constexpr std::uint32_t team_size = front_piece::height;
  static constexpr int resident_blocks = complex_value<T> ? 2 : 4;

  pivoted_fronts<T> all;
  const front_piece* pieces;
  const block_order* orders;
  bool solves_for_u;  // false where BLAS will

  // Puts `width` elements in order, and solves the first `pivots` with the block's L.
  SPLA_HOST_DEVICE static void permute_and_solve(T* elements, std::size_t gap,
                                                 const std::uint8_t* order, std::uint32_t width,
                                                 const T* L, std::size_t pitch,
                                                 std::uint32_t pivots) {
    T x[front::step];
    SPLA_UNROLL()
    for (std::uint32_t i = 0; i < front::step; ++i)
      x[i] = i < width ? elements[order[i] * gap] : T();
    SPLA_UNROLL()
    for (std::uint32_t i = 1; i < front::step; ++i) {
      if (i >= pivots) continue;
      SPLA_UNROLL()
      for (std::uint32_t j = 0; j < i; ++j) x[i] -= L[j * pitch + i] * x[j];
    }
    SPLA_UNROLL()
    for (std::uint32_t i = 0; i < front::step; ++i) {
      if (i < width) elements[i * gap] = x[i];
    }
  }

  // Column t of U = D L^T.
  SPLA_HOST_DEVICE void mirror_row(const front_matrix<T>& F, std::uint32_t t, std::uint32_t first,
                                   std::uint32_t end) const {
    T* const column = F.column(t);
    for (std::uint32_t j = first; j < end; ++j) {
      const T* const own = F.panel + j * F.pitch;
      T sum = own[j] * mirror_of(all.kind, own[t]);
      if (F.pivot_width(j) == 2) sum += own[F.pitch + j] * mirror_of(all.kind, own[F.pitch + t]);
      if (F.pivot_width(j) == second_of_pair)
        sum += mirror_of(all.kind, own[j - 1] * (own - F.pitch)[t]);
      column[j] = sum;
    }
  }

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team) const {
    const front_piece piece = pieces[team.task];
    const std::size_t f = piece.front;
    const front_matrix<T> F = all.matrix(f);
    const front_progress step = all.progress[f];
    if (step.found == 0) return;
    const std::uint32_t k = step.done;
    const T* const saved = all.saved_columns(f);
    piece.for_each_row(team, F.rows, [&](std::uint32_t t) {
      if (t >= step.eliminated() && step.accepted != step.found) {
        for (std::uint32_t j = step.accepted; j < step.width; ++j)
          F(t, k + j) = saved[j * F.pitch + t];
      }
      if (t >= step.eliminated() && all.is_symmetric()) mirror_row(F, t, k, step.eliminated());
      const bool is_u = t >= k + step.width && !all.is_symmetric();
      const std::uint32_t pivots = is_u && solves_for_u ? step.accepted : 0;
      if (pivots == 0 && !(step.is_permuted && (is_u || t < k))) return;
      // An earlier row of U follows the columns too.
      for (int turn = 0; turn < (t < k && !all.is_symmetric() ? 2 : 1); ++turn) {
        permute_and_solve(turn == 0 ? &F(k, t) : &F(t, k), turn == 0 ? 1 : F.pitch,
                          turn == 0 ? orders[f].rows : orders[f].columns, step.width, &F(k, k),
                          F.pitch, pivots);
      }
    });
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
          sums[j][i] += down[i][k * pitch_of_l] * across[j][k];
      }
    }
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
    // Loads go first, since a store might change what follows.
    for_each_element([](const T& element, T& sum) { sum = element - sum; });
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

// 4. Subtracts the accepted pivots from the summed rows and columns. After the last step, it
// subtracts all pivots from the update.
template <class T>
struct subtract_pivots {
  static constexpr std::uint32_t team_size = 128;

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
