// The 2 x 2 pivots of L D L^T.
#pragma once

#include <spla/direct/symbolic/front.h>

#include <cstddef>

namespace spla::detail {

// In place of a pivot's width, this marks the second row of a pair.
inline constexpr front_row_id second_of_pair = 0;

template <class T>
struct pair_inverse {
  T first;
  T second;
  T above;
  T below;

  // Reads the pivot's upper triangle, from a matrix that is stored by columns.
  SPLA_HOST_DEVICE pair_inverse(const T* corner, std::size_t pitch, bool is_hermitian) {
    const T off = corner[pitch];
    const T mirror = is_hermitian ? spla::conj(off) : off;
    const T inverse = T(1) / (corner[0] * corner[pitch + 1] - off * mirror);
    first = corner[pitch + 1] * inverse;
    second = corner[0] * inverse;
    above = -off * inverse;
    below = -mirror * inverse;
  }

  SPLA_HOST_DEVICE void times_row(T& x, T& y) const {
    const T kept = x;
    x = kept * first + y * below;
    y = kept * above + y * second;
  }
};

}  // namespace spla::detail
