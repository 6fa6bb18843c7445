// The near-null space of elasticity, from the coordinates of the nodes.
//   auto rigid = spla::precond::aggregation::rigid_body_modes(X);
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/formats/dense_operands.h>
#include <spla/gallery/detail/rigid_motion.h>
#include <spla/primitives/primitives.h>

#include <cstddef>

namespace spla {
namespace detail {

// From the first node, so that a body far from the origin loses no digits.
template <class T>
struct listed_place {
  dense_block<const T> coordinates;

  SPLA_HOST_DEVICE double operator()(std::size_t node, std::size_t axis) const {
    return static_cast<double>(coordinates(node, axis)) - static_cast<double>(coordinates(0, axis));
  }
};

}  // namespace detail

namespace precond::aggregation {

/// The translations and then the rotations of a body, as the 3 or 6 columns of an `array2d` in the
/// space of `coordinates`. Row v of that dense matrix is the position of node v, in 2 or 3
/// dimensions d. Row d v + a of the result is the displacement of node v along axis a. Waits.
/// Throws `invalid_input_exception` for another number of columns.
template <dense_operand Coordinates>
auto rigid_body_modes(const context& ctx, const Coordinates& coordinates) {
  using namespace detail;
  using value = typename Coordinates::value_type;
  using space = typename Coordinates::memory_space;
  static_assert(!complex_value<value>, "spla: coordinates are real numbers");
  constexpr const char* call = "precond::aggregation::rigid_body_modes";
  const std::size_t dimensions = coordinates.num_cols;
  if (dimensions != 2 && dimensions != 3) {
    fail(call, "the coordinates are ", coordinates.num_rows, " x ", dimensions,
         " but must have a row for each node, and 2 or 3 columns");
  }
  array2d<double, space> modes(ctx, coordinates.num_rows * dimensions, dimensions == 2 ? 3 : 6);
  for_each_element(
      ctx, space{}, modes.num_rows, modes.num_cols,
      write_rigid_motion<listed_place<value>, double>{
          {block_of(input_of(call, coordinates))}, dimensions, block_of(view_of(call, modes))});
  wait_for_stream(ctx, space{});
  return modes;
}

template <dense_operand Coordinates>
auto rigid_body_modes(const Coordinates& coordinates) {
  return aggregation::rigid_body_modes(default_context(), coordinates);
}

}  // namespace precond::aggregation
}  // namespace spla
