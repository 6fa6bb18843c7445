// A front of an LU or L D L^T factor, whose size depends on the pivots that its children delayed.
//
// Its rows and columns are the delayed ones, then its supernode's, then those of its update. The
// first two kinds are fully summed, and only they can be pivots. It is kept in three arrays, each
// by columns:
//
//     panel | right        the summed columns; the summed rows of the other columns
//           | update
//
// L has a unit diagonal and lies under U. For a symmetric matrix U is D L^T, only the lower
// triangle of what is left is kept up to date, and `right` lasts only while the front is factored.
#pragma once

#include <spla/direct/substitution/pair_inverse.h>
#include <spla/direct/symbolic/front_team.h>

#include <cstddef>
#include <cstdint>

namespace spla::detail {

enum class front_kind : std::uint8_t { general, symmetric, hermitian };

// The element across the diagonal.
template <class T>
SPLA_HOST_DEVICE T mirror_of(front_kind kind, T value) {
  return kind == front_kind::hermitian ? spla::conj(value) : value;
}

// An id names a summed row or column by the front row that it has in its own supernode. A symmetric
// front has no ids for its columns, and keeps the width of each pivot in their place.
template <class T>
struct front_matrix {
  T* panel;
  T* right;
  std::size_t pitch;
  std::uint32_t rows;
  std::uint32_t summed;
  front_row_id* row_ids;
  front_row_id* column_ids;

  // A dense row adds up whole subtrees, and would fail every pivot above them. So the rows from
  // here on count for less in the test of a pivot.
  std::uint32_t first_dense = UINT32_MAX;
  float dense_weight = 1;

  [[nodiscard]] SPLA_HOST_DEVICE float weight(std::size_t i) const {
    return i < first_dense ? 1 : dense_weight;
  }

  [[nodiscard]] SPLA_HOST_DEVICE T* column(std::size_t j) const {
    return j < summed ? panel + j * pitch : right + (j - summed) * summed;
  }

  // One of the two must be summed.
  [[nodiscard]] SPLA_HOST_DEVICE T& operator()(std::size_t i, std::size_t j) const {
    return column(j)[i];
  }

  [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t pivot_width(std::size_t k) const {
    return column_ids[k];
  }

  [[nodiscard]] SPLA_HOST_DEVICE pair_inverse<T> inverse_of_pair(front_kind kind,
                                                                 std::size_t k) const {
    return {panel + k * (pitch + 1), pitch, kind == front_kind::hermitian};
  }
};

template <class T>
struct pivoted_front {
  T* panel;                     // followed by `right` in an LU factor
  front_row_id* ids;            // of the summed rows, and then of the summed columns
  std::uint64_t update;         // where it starts in the storage
  std::uint64_t scratch;        // where its part of the stage's scratch starts
  std::uint64_t summed_before;  // in all earlier fronts
  std::uint32_t delayed;
  std::uint32_t summed;
  std::uint32_t rows;
  std::uint32_t dense_rows;  // at the end of its update

  [[nodiscard]] SPLA_HOST_DEVICE std::size_t update_rows() const { return rows - summed; }
  [[nodiscard]] SPLA_HOST_DEVICE std::size_t panel_size() const {
    return std::size_t{rows} * summed;
  }
  [[nodiscard]] SPLA_HOST_DEVICE std::size_t right_size() const { return update_rows() * summed; }
};

// How far the elimination of a front has come. A step tries a block of `width` columns, finds some
// pivots within that block, and accepts those that are also stable in the rows below it.
struct front_progress {
  std::uint32_t done;   // before the latest step
  std::uint32_t end;    // the columns from here on have failed, and are set aside
  std::uint32_t round;  // what `done` was when those were last taken back
  std::uint32_t accepted;
  std::uint8_t width;
  std::uint8_t found;
  bool is_permuted;

  [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t eliminated() const { return done + accepted; }

  // How many of the columns that the latest step left are set aside. The rest get another chance in
  // the next block, with new neighbours.
  [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t failures() const {
    if (accepted != found) return accepted == 0 ? 1 : 0;
    const std::uint32_t left = width - found;
    return done + width == end || left > front::step / 2 ? left : 0;
  }

  // The state in which the next step starts. Failed columns come back while rounds make progress.
  [[nodiscard]] SPLA_HOST_DEVICE front_progress next(std::uint32_t summed) const {
    front_progress after{eliminated(), end - failures(), round, 0, 0, 0, false};
    if (after.done == after.end && after.done >= round + front::step / 4) {
      after.end = summed;
      after.round = after.done;
    }
    after.width =
        static_cast<std::uint8_t>(lesser(after.end - after.done, std::uint32_t{front::step}));
    return after;
  }
};

// Everything that a kernel needs to find a front.
template <class T>
struct pivoted_fronts {
  front_kind kind;
  front_lists lists;
  const pivoted_front<T>* fronts;
  front_progress* progress;
  T* updates;
  T* scratch;
  float dense_weight = 1;

  [[nodiscard]] SPLA_HOST_DEVICE bool is_symmetric() const { return kind != front_kind::general; }

  [[nodiscard]] SPLA_HOST_DEVICE front_matrix<T> matrix(std::size_t f) const {
    return matrix(fronts[f]);
  }

  [[nodiscard]] SPLA_HOST_DEVICE front_matrix<T> matrix(const pivoted_front<T>& own) const {
    T* const right = is_symmetric() ? scratch + own.scratch : own.panel + own.panel_size();
    return {own.panel,
            right,
            own.rows,
            own.rows,
            own.summed,
            own.ids,
            own.ids + own.summed,
            own.rows - own.dense_rows,
            dense_weight};
  }

  [[nodiscard]] SPLA_HOST_DEVICE T* update(std::size_t f) const {
    return updates + fronts[f].update;
  }

  // The columns of a step's block as they were before it, so that a pivot can be taken back.
  [[nodiscard]] SPLA_HOST_DEVICE T* saved_columns(std::size_t f) const {
    return scratch + fronts[f].scratch + (is_symmetric() ? fronts[f].right_size() : 0);
  }
};

}  // namespace spla::detail
