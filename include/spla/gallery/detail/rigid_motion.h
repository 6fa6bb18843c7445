// The displacements of a body that moves without strain: translations, and then rotations.
#pragma once

#include <spla/core/scalar.h>
#include <spla/views/dense_block.h>

#include <cstddef>

namespace spla::detail {

// place(node, axis) is a coordinate, measured from the centre of the rotations.
template <class Place, class T>
struct write_rigid_motion {
  Place place;
  std::size_t dimensions;
  dense_block<T> modes;

  SPLA_HOST_DEVICE void operator()(std::size_t row, std::size_t mode) const {
    const std::size_t along = row % dimensions;
    const std::size_t about = dimensions == 2 ? 2 : mode % 3;
    double value = mode == along ? 1 : 0;
    if (mode >= dimensions && about != along) {
      const double arm = place(row / dimensions, 3 - about - along);
      value = along == (about + 1) % 3 ? -arm : arm;
    }
    detail::write(modes(row, mode), value);
  }
};

}  // namespace spla::detail
