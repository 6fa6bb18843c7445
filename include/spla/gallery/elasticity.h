// Linear elasticity of a block of unit cubes, and its rigid-body modes.
//   spla::gallery::elasticity3d(A, 20, 10, 10, {.poissons_ratio = 0.25});
#pragma once

#include <spla/formats/array2d.h>
#include <spla/formats/dense_operands.h>
#include <spla/gallery/detail/generate.h>
#include <spla/gallery/detail/rigid_motion.h>

#include <cmath>
#include <concepts>
#include <cstddef>
#include <string_view>

namespace spla {
namespace gallery {

/// An isotropic material, and how the block is held.
struct elasticity_options {
  /// Positive and finite.
  double youngs_modulus = 1;
  /// Above -1 and below 0.5.
  double poissons_ratio = 0.3;
  /// One more layer of cubes joins the face i = 0 to a fixed wall, which makes the matrix positive
  /// definite. Otherwise the block floats, and the rigid-body modes span the null space.
  bool clamped = true;
};

}  // namespace gallery

namespace detail {

// Six times the integrals, along one axis, of a node's hat function times a neighbour's.
struct hat_integrals {
  int of[2][2];  // by whether each of the two is differentiated

  // `below` and `above` count the node's intervals on each side.
  SPLA_HOST_DEVICE static hat_integrals between(int step, int below, int above) {
    if (step != 0) return {{{1, 3 * step}, {-3 * step, -6}}};
    const int slope = 3 * (below - above);
    return {{{2 * (below + above), slope}, {slope, 6 * (below + above)}}};
  }
};

// Trilinear functions are products of hats, so an entry needs no loop over elements. The integrals
// are whole numbers, which makes the matrix exactly symmetric.
struct elasticity_rule {
  std::size_t sizes[3];
  double lambda;
  double mu;
  bool clamped;

  template <class Emit>
  SPLA_HOST_DEVICE void visit(std::size_t row, const Emit& emit) const {
    const std::size_t node = row / 3;
    const std::size_t at[3] = {node % sizes[0], node / sizes[0] % sizes[1],
                               node / sizes[0] / sizes[1]};
    for (int neighbour = 0; neighbour < 27; ++neighbour) {
      const int steps[3] = {neighbour % 3 - 1, neighbour / 3 % 3 - 1, neighbour / 9 - 1};
      hat_integrals hats[3] = {};
      std::size_t other = 0;
      bool is_inside = true;
      for (int axis = 2; axis >= 0; --axis) {
        const std::size_t place = at[axis] + static_cast<std::size_t>(steps[axis]);
        is_inside = is_inside && place < sizes[axis];
        other = other * sizes[axis] + place;
        const bool has_below = at[axis] > 0 || (clamped && axis == 0);
        hats[axis] = hat_integrals::between(steps[axis], has_below ? 1 : 0,
                                            at[axis] + 1 < sizes[axis] ? 1 : 0);
      }
      for (int j = 0; is_inside && j < 3; ++j) {
        emit(3 * other + j, stiffness(hats, static_cast<int>(row % 3), j));
      }
    }
  }

  [[nodiscard]] SPLA_HOST_DEVICE double stiffness(const hat_integrals* hats, int i, int j) const {
    const auto slopes = [hats](int mine, int theirs) {
      int product = 1;
      for (int axis = 0; axis < 3; ++axis) {
        product *= hats[axis].of[axis == mine ? 1 : 0][axis == theirs ? 1 : 0];
      }
      return product;
    };
    const int shear = slopes(j, i) + (i == j ? slopes(0, 0) + slopes(1, 1) + slopes(2, 2) : 0);
    return lambda / 216 * slopes(i, j) + mu / 216 * shear;
  }
};

// From the block's centre.
struct place_from_centre {
  std::size_t sizes[3];

  SPLA_HOST_DEVICE double operator()(std::size_t node, std::size_t axis) const {
    for (std::size_t before = 0; before < axis; ++before) node /= sizes[before];
    return static_cast<double>(node % sizes[axis]) - static_cast<double>(sizes[axis] - 1) / 2;
  }
};

inline std::size_t elastic_unknowns(std::string_view call, std::size_t m, std::size_t n,
                                    std::size_t k) {
  const std::size_t nodes = checked_product(call, checked_product(call, m, n), k);
  if (m < 2 || n < 2 || k < 2) {
    fail(call, "the block has ", m, " x ", n, " x ", k, " nodes but needs 2 along each axis");
  }
  return checked_product(call, nodes, 3);
}

}  // namespace detail

namespace gallery {

/// The stiffness matrix of trilinear hexahedral elements on m x n x k free nodes a unit apart. Row
/// 3 (i + m (j + n l)) + a is the displacement of node (i, j, l) along axis a. Neighbours are
/// joined by full 3 x 3 blocks, zeros included. Waits and throws as `generate_matrix_from_stencil`,
/// and throws for an axis with under 2 nodes or a material out of range.
template <matrix_operand Matrix>
void elasticity3d(const context& ctx, Matrix&& A, std::size_t m, std::size_t n, std::size_t k,
                  const elasticity_options& options = {}) {
  using namespace detail;
  static_assert(!std::integral<typename bare<Matrix>::value_type>,
                "spla: a stiffness matrix needs floating-point values");
  constexpr const char* call = "gallery::elasticity3d";
  const double modulus = options.youngs_modulus;
  const double ratio = options.poissons_ratio;
  if (!std::isfinite(modulus) || modulus <= 0) fail(call, "youngs_modulus must be positive");
  if (std::isnan(ratio) || ratio <= -1 || ratio >= 0.5) {
    fail(call, "poissons_ratio must be above -1 and below 0.5");
  }
  const std::size_t size = elastic_unknowns(call, m, n, k);
  std::size_t entries = 9;
  for (const std::size_t nodes : {m, n, k}) entries = checked_product(call, entries, 3 * nodes - 2);
  require_generable(call, size, size, entries, A);
  const double mu = modulus / (2 * (1 + ratio));
  const elasticity_rule rule{{m, n, k}, 2 * mu * ratio / (1 - 2 * ratio), mu, options.clamped};
  detail::generate(ctx, call, size, entries, rule, A);
}

template <matrix_operand Matrix>
void elasticity3d(Matrix&& A, std::size_t m, std::size_t n, std::size_t k,
                  const elasticity_options& options = {}) {
  gallery::elasticity3d(default_context(), A, m, n, k, options);
}

/// Makes B the 3 m n k x 6 dense matrix of `elasticity3d`'s rigid-body modes: the translations
/// along the three axes, then the rotations about them through the block's centre. The columns are
/// orthogonal but not normalised. An `array2d` is resized. Waits. Throws `invalid_input_exception`
/// for a view of another shape or an axis with under 2 nodes; B is then as it was.
template <dense_operand Modes>
void rigid_body_modes(const context& ctx, Modes&& B, std::size_t m, std::size_t n, std::size_t k) {
  using namespace detail;
  using value = typename bare<Modes>::value_type;
  using space = typename bare<Modes>::memory_space;
  static_assert(!std::integral<value>, "spla: rigid-body modes need floating-point values");
  constexpr const char* call = "gallery::rigid_body_modes";
  const std::size_t size = elastic_unknowns(call, m, n, k);
  overwrite_as(ctx, B, size, 6, [&](auto& modes) {
    require_shape(call, "B", modes, size, 6);
    for_each_element(ctx, space{}, size, 6,
                     write_rigid_motion<place_from_centre, value>{
                         {{m, n, k}}, 3, block_of(view_of(call, modes))});
    wait_for_stream(ctx, space{});
  });
}

template <dense_operand Modes>
void rigid_body_modes(Modes&& B, std::size_t m, std::size_t n, std::size_t k) {
  gallery::rigid_body_modes(default_context(), B, m, n, k);
}

}  // namespace gallery
}  // namespace spla
