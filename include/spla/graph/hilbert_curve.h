// Cuts a set of points into compact parts of equal size, along a Hilbert curve.
//   spla::graph::hilbert_curve(X, 8, labels);  // X has one point in each row
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/graph/detail/adjacency.h>
#include <spla/graph/detail/sort_vertices.h>
#include <spla/views/dense_block.h>

#include <cfloat>
#include <cmath>
#include <cstddef>
#include <cstdint>

namespace spla {
namespace detail {

// Holds halved coordinates, so that no difference overflows.
struct bounding_box {
  double low[3] = {DBL_MAX, DBL_MAX, DBL_MAX};
  double high[3] = {-DBL_MAX, -DBL_MAX, -DBL_MAX};

  SPLA_HOST_DEVICE friend bounding_box operator+(bounding_box a, const bounding_box& b) {
    for (int axis = 0; axis < 3; ++axis) {
      a.low[axis] = lesser(a.low[axis], b.low[axis]);
      a.high[axis] = greater(a.high[axis], b.high[axis]);
    }
    return a;
  }
};

template <class T>
struct box_of_point {
  dense_block<const T> points;

  SPLA_HOST_DEVICE bounding_box operator()(std::size_t v) const {
    bounding_box box;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      box.low[axis] = box.high[axis] =
          axis < points.cols ? static_cast<double>(points(v, axis)) / 2 : 0;
    }
    return box;
  }
};

template <class T>
struct coordinate_is_not_finite {
  dense_block<const T> points;

  SPLA_HOST_DEVICE bool operator()(std::size_t k) const {
    return !std::isfinite(static_cast<double>(points(k / points.cols, k % points.cols)));
  }
};

// How far along the curve a point lies, by Skilling's transform of its cell's coordinates.
template <class T>
struct hilbert_key {
  dense_block<const T> points;
  bounding_box box;
  double side;    // one for all axes, so that cells are cubes
  unsigned bits;  // for each axis

  SPLA_HOST_DEVICE std::uint64_t operator()(std::size_t v) const {
    const std::size_t axes = points.cols;
    const std::uint64_t cells = std::uint64_t{1} << bits;
    std::uint64_t cell[3] = {};
    for (std::size_t axis = 0; axis < axes; ++axis) {
      const double share = (static_cast<double>(points(v, axis)) / 2 - box.low[axis]) / side;
      cell[axis] =
          lesser(static_cast<std::uint64_t>(share * static_cast<double>(cells)), cells - 1);
    }

    std::uint64_t key = 0;
    for (std::uint64_t bit = cells / 2; bit != 0; bit /= 2) {
      for (std::size_t axis = 0; axis < axes; ++axis) {
        const bool is_far_half = (cell[axis] & bit) != 0;
        // The sequence of half-space choices is the key in Gray code.
        key = key << 1U | ((key & 1U) ^ (is_far_half ? 1U : 0U));
        // Reflects or exchanges the lower bits to suit the sub-cube that was entered.
        const std::uint64_t change =
            (is_far_half ? ~std::uint64_t{0} : cell[0] ^ cell[axis]) & (bit - 1);
        cell[0] ^= change;
        if (!is_far_half) cell[axis] ^= change;
      }
    }
    return key;
  }
};

// The first `larger` parts have one point more than `smaller_size`.
struct part_of_place {
  const std::uint32_t* places;
  std::size_t smaller_size;
  std::size_t larger;

  SPLA_HOST_DEVICE std::int64_t operator()(std::size_t v) const {
    const std::size_t part = places[v] / (smaller_size + 1);
    return static_cast<std::int64_t>(part < larger ? part : (places[v] - larger) / smaller_size);
  }
};

}  // namespace detail

namespace graph {

/// Labels each point with one of `parts_wanted` parts, which are consecutive stretches of a Hilbert
/// curve through the points' bounding cube and differ in size by at most one. `coords` is a dense
/// matrix with a row for each of fewer than 2^32 points, and 2 or 3 columns.
///
/// Waits. Throws `invalid_input_exception` for another shape or no parts, `numerical_exception` for
/// a coordinate that is not finite, and for `parts` as `breadth_first_search` does.
template <dense_operand Coordinates, vector_operand Parts>
void hilbert_curve(const context& ctx, const Coordinates& coords, std::size_t parts_wanted,
                   Parts&& parts) {
  using namespace detail;
  using value = typename Coordinates::value_type;
  using space = typename Coordinates::memory_space;
  static_assert(std::is_arithmetic_v<value>, "spla: coordinates must be real");
  constexpr const char* call = "graph::hilbert_curve";
  const auto points = block_of(input_of(call, coords));
  const std::size_t size = points.rows;
  const std::size_t axes = points.cols;
  if (axes != 2 && axes != 3) fail(call, "coords has ", axes, " columns but must have 2 or 3");
  require_index_fits<std::uint32_t>(call, "the number of points", size);
  require_at_least_one(call, "parts_wanted", parts_wanted);
  if (const std::size_t bad =
          find_first(ctx, space{}, size * axes, coordinate_is_not_finite<value>{points});
      bad != size * axes) {
    fail_at(call, numerical_cause::not_finite, bad / axes, bad % axes, "coordinate ", bad % axes,
            " of point ", bad / axes, " is not finite");
  }

  const auto box =
      detail::reduce<bounding_box>(ctx, space{}, size, box_of_point<value>{points}, sum_of_two{});
  double side = DBL_TRUE_MIN;
  for (std::size_t axis = 0; axis < axes; ++axis)
    side = greater(side, box.high[axis] - box.low[axis]);
  const auto bits = static_cast<unsigned>(64 / axes);
  auto order = all_vertices<std::uint32_t, space>(ctx, size);
  sort_vertices(ctx, order, hilbert_key<value>{points, box, side, bits},
                static_cast<int>(bits * axes));
  const auto places = places_in(ctx, order);
  store_labels<space>(ctx, call, size,
                      part_of_place{places.data(), size / parts_wanted, size % parts_wanted},
                      parts);
}

template <dense_operand Coordinates, vector_operand Parts>
void hilbert_curve(const Coordinates& coords, std::size_t parts_wanted, Parts&& parts) {
  graph::hilbert_curve(default_context(), coords, parts_wanted, parts);
}

}  // namespace graph
}  // namespace spla
