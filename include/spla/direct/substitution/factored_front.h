// What a solve reads of any sparse factor.
//
// A right-hand side has an element for every front row, whose value moves up the tree in the
// forward pass and down it in the backward one. A delayed unknown keeps the element of its own
// supernode's row, which its id names. Between the passes each front holds its summed elements in
// the order of its pivots; without pivoting those are its own first rows.
#pragma once

#include <spla/direct/substitution/pair_inverse.h>
#include <spla/direct/symbolic/front_tree.h>

#include <cstddef>
#include <cstdint>

namespace spla::detail {

// Its summed rows are its pivots and then those that it delays.
template <class T>
struct factored_front {
  const T* panel;
  const front_row_id* ids;     // as in `pivoted_front`; null if there is no pivoting
  std::uint64_t first_summed;  // in a right-hand side
  front_row_id first_row;
  front_row_id first_update_row;
  std::uint32_t pivots;
  std::uint32_t summed;
  std::uint32_t rows;
};

// One pass through some stages, which are those of whole trees.
struct substitution_pass {
  std::size_t first_stage;
  std::size_t end_stage;
  bool is_forward;
  bool reads_u = false;  // as the transpose of a lower triangle
  bool conjugates = false;
  bool is_unit = false;
  bool divides = false;  // by the D of L D L^T, beforehand
};

// Element `row` of inverse(D) z, where z has a front's summed elements.
template <class T>
SPLA_HOST_DEVICE T divided_by_pivot(const factored_front<T>& own, bool is_hermitian, const T* z,
                                    std::uint32_t row) {
  const front_row_id width = own.ids[own.summed + row];
  const std::uint32_t k = width == second_of_pair ? row - 1 : row;
  const T* const corner = own.panel + k * (std::size_t{own.rows} + 1);
  if (width == 1) return z[k] / *corner;
  const pair_inverse<T> inverse(corner, own.rows, is_hermitian);
  return k == row ? inverse.first * z[k] + inverse.above * z[k + 1]
                  : inverse.below * z[k] + inverse.second * z[k + 1];
}

}  // namespace spla::detail
