// The generators, against their definitions worked out entry by entry.
#include <spla/array2d.h>
#include <spla/dia_matrix.h>
#include <spla/gallery/diffusion.h>
#include <spla/gallery/elasticity.h>
#include <spla/gallery/grid.h>
#include <spla/gallery/poisson.h>
#include <spla/gallery/random.h>

#include <array>
#include <cmath>
#include <numbers>
#include <tuple>

#include "reference.h"

#if defined(SPLA_TEST_ON_DEVICE)
#include <thrust/tuple.h>
#endif

namespace gallery_test {
namespace {

namespace gallery = spla::gallery;
using csr = spla::csr_matrix<int, double, test::space>;
using host_csr = spla::csr_matrix<int, double, spla::host_memory>;
using table = std::vector<std::vector<double>>;
using place = std::array<int, 3>;

// Checks on the way that columns rise.
table table_of(const host_csr& A) {
  table dense(A.num_rows, std::vector<double>(A.num_cols));
  bool rises = true;
  for (std::size_t i = 0; i < A.num_rows; ++i) {
    for (int k = A.row_offsets[i]; k < A.row_offsets[i + 1]; ++k) {
      rises = rises && (k == A.row_offsets[i] || A.column_indices[k - 1] < A.column_indices[k]);
      dense[i].at(A.column_indices[k]) = A.values[k];
    }
  }
  CHECK(rises);
  CHECK(static_cast<std::size_t>(A.row_offsets[A.num_rows]) == A.num_entries);
  return dense;
}

place place_of(int point, place sizes) {
  return {point % sizes[0], point / sizes[0] % sizes[1], point / sizes[0] / sizes[1]};
}

table neighbours(place sizes, int reach, double centre, double other) {
  const int size = sizes[0] * sizes[1] * sizes[2];
  table dense(size, std::vector<double>(size));
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < size; ++j) {
      int distance = 0;
      for (int axis = 0; axis < 3; ++axis) {
        distance +=
            static_cast<int>(std::pow(place_of(i, sizes)[axis] - place_of(j, sizes)[axis], 2));
      }
      if (distance <= reach) dense[i][j] = distance == 0 ? centre : other;
    }
  }
  return dense;
}

TEST_CASE("the Laplacians and grids join the right neighbours") {
  csr A;
  for (const auto& [m, n, k] : {place{0, 3, 2}, {1, 1, 1}, {1, 4, 2}, {2, 2, 1}, {5, 3, 4}}) {
    gallery::poisson5pt(A, m, n);
    CHECK(table_of(A) == neighbours({m, n, 1}, 1, 4, -1));
    gallery::poisson9pt(A, m, n);
    CHECK(table_of(A) == neighbours({m, n, 1}, 2, 8, -1));
    gallery::poisson7pt(A, m, n, k);
    CHECK(table_of(A) == neighbours({m, n, k}, 1, 6, -1));
    gallery::poisson27pt(A, m, n, k);
    CHECK(table_of(A) == neighbours({m, n, k}, 3, 26, -1));
    gallery::grid2d(A, m, n);
    CHECK(table_of(A) == neighbours({m, n, 1}, 1, 0, 1));
    gallery::grid3d(A, m, n, k, gallery::neighbours::with_diagonals);
    CHECK(table_of(A) == neighbours({m, n, k}, 3, 0, 1));
    gallery::grid3d(A, m, n, k, gallery::neighbours::along_axes);
    CHECK(table_of(A) == neighbours({m, n, k}, 1, 0, 1));
  }
  CHECK(A.num_entries == 2 * (4 * 3 * 4 + 5 * 2 * 4 + 5 * 3 * 3));
}

TEST_CASE("a generator fills other formats, and views") {
  spla::dia_matrix<int, double, test::space> banded;
  gallery::poisson5pt(banded, 4, 3);
  CHECK(banded.diagonal_offsets.size() == 5);
  CHECK(table_of(banded) == neighbours({4, 3, 1}, 1, 4, -1));

  csr A(12, 12, 46);
  gallery::poisson5pt(spla::make_csr_matrix_view(A), 3, 4);
  test::check_throws<spla::invalid_input_exception>(
      [&] { gallery::poisson9pt(spla::make_csr_matrix_view(A), 3, 4); }, {"70 entries", "46"});
  CHECK(table_of(A) == neighbours({3, 4, 1}, 1, 4, -1));
}

TEST_CASE("a stencil comes in any order, with repeats and offsets past the grid") {
#if defined(SPLA_TEST_ON_DEVICE)
  using thrust::tuple;
#else
  using std::tuple;
#endif
  using offset = tuple<int, int>;
  const std::vector<tuple<offset, float>> stencil{{offset(-1, 1), 2.0F}, {offset(1, 0), 3.0F},
                                                  {offset(0, 0), 0.0F},  {offset(1, 0), 4.0F},
                                                  {offset(-2, 1), 9.0F}, {offset(0, -1), 5.0F}};
  csr A;
  gallery::generate_matrix_from_stencil(A, stencil, offset(2, 2));
  CHECK(table_of(A) == table{{0, 7, 0, 0}, {0, 0, 2, 0}, {5, 0, 0, 7}, {0, 5, 0, 0}});
  CHECK(A.num_entries == 9);
}

TEST_CASE("diffusion is exact for quadratics") {
  constexpr double eps = 0.01;
  constexpr double theta = 0.4;
  csr differences;
  csr elements;
  gallery::diffusion<gallery::FD>(differences, 3, 3, eps, theta);
  gallery::diffusion<gallery::FE>(elements, 3, 3, eps, theta);
  for (const table& dense : {table_of(differences), table_of(elements)}) {
    // The centre's row times 1 + (a x + b y)^2.
    const auto applied = [&](double a, double b) {
      double sum = 0;
      for (int point = 0; point < 9; ++point) {
        const place at = place_of(point, {3, 3, 1});
        sum += dense[4][point] * (1 + std::pow(a * at[0] + b * at[1], 2));
      }
      return sum;
    };
    CHECK(applied(std::sin(theta), std::cos(theta)) == doctest::Approx(-2));
    CHECK(applied(std::cos(theta), -std::sin(theta)) == doctest::Approx(-2 * eps));
  }
  gallery::diffusion<gallery::FD>(differences, 3, 2, 1, 0);
  CHECK(table_of(differences) == neighbours({3, 2, 1}, 1, 4, -1));
  gallery::diffusion<gallery::FE>(elements, 3, 3, 1, 0);
  CHECK(table_of(elements)[4][0] == doctest::Approx(-1.0 / 3));
  gallery::diffusion<gallery::FE>(elements, 3, 3);
  csr spelled_out;
  gallery::diffusion<gallery::FE>(spelled_out, 3, 3, 1e-5, std::numbers::pi / 4);
  CHECK(elements.values == spelled_out.values);
}

TEST_CASE("a random pattern holds ones, and follows its seed") {
  csr A;
  gallery::random(A, 3, 5, 1000);
  CHECK(table_of(A) == table(3, std::vector<double>(5, 1)));
  gallery::random(A, 40, 70, 100);
  CHECK(A.num_entries > 90);
  CHECK(A.num_entries <= 100);
  host_csr on_host;
  gallery::random(on_host, 40, 70, 100);
  CHECK(table_of(A) == table_of(on_host));
  gallery::random(on_host, 40, 70, 100, 1);
  CHECK(table_of(A) != table_of(on_host));
  gallery::random(A, 0, 4, 0);
  CHECK(A.num_cols == 4);
}

// Adds one Gauss point of the cube whose lowest corner is `cube`. Nodes below 0 are fixed.
void add_gauss_point(table& K, place sizes, place cube, place point, double lambda, double mu) {
  std::vector<std::pair<int, std::array<double, 3>>> gradients;
  for (int corner = 0; corner < 8; ++corner) {
    const place side = place_of(corner, {2, 2, 2});
    if (cube[0] + side[0] < 0) continue;
    std::array<double, 3> gradient{1, 1, 1};
    int node = 0;
    for (int axis = 2; axis >= 0; --axis) {
      const double hat = 0.5 + (side[axis] == point[axis] ? 0.5 : -0.5) / std::sqrt(3.0);
      for (int d = 0; d < 3; ++d) gradient[d] *= d == axis ? 2 * side[axis] - 1 : hat;
      node = node * sizes[axis] + cube[axis] + side[axis];
    }
    gradients.emplace_back(node, gradient);
  }
  for (const auto& [a, g] : gradients) {
    for (const auto& [b, h] : gradients) {
      for (int i = 0; i < 3; ++i) {
        for (int j = 0; j < 3; ++j) {
          K[3 * a + i][3 * b + j] += (lambda * g[i] * h[j] + mu * g[j] * h[i]) / 8;
          K[3 * a + i][3 * b + i] += mu * g[j] * h[j] / 8;
        }
      }
    }
  }
}

TEST_CASE("elasticity matches assembly by quadrature, and rigid motion costs nothing") {
  constexpr place sizes{3, 4, 2};
  constexpr int size = 72;
  spla::array2d<double, test::space, spla::column_major> modes;
  gallery::rigid_body_modes(modes, 3, 4, 2);
  REQUIRE(modes.num_cols == 6);
  for (const bool clamped : {false, true}) {
    table expected(size, std::vector<double>(size));
    for (int cube = 0; cube < 9; ++cube) {
      const place at = place_of(cube, {3, 3, 1});
      for (int point = 0; (clamped || at[0] > 0) && point < 8; ++point) {
        add_gauss_point(expected, sizes, {at[0] - 1, at[1], at[2]}, place_of(point, {2, 2, 2}), 3,
                        2);
      }
    }
    csr A;
    gallery::elasticity3d(A, 3, 4, 2,
                          {.youngs_modulus = 5.2, .poissons_ratio = 0.3, .clamped = clamped});
    const table K = table_of(A);
    int wrong = 0;
    for (int i = 0; i < size; ++i) {
      for (int j = 0; j < size; ++j) {
        wrong += std::abs(K[i][j] - expected[i][j]) < 1e-13 && K[i][j] == K[j][i] ? 0 : 1;
      }
    }
    CHECK(wrong == 0);

    for (std::size_t mode = 0; mode < 6; ++mode) {
      const auto u = test::to_std(modes.column(mode));
      const auto times_u = [&](const std::vector<double>& v) {
        return std::abs(std::inner_product(u.begin(), u.end(), v.begin(), 0.0));
      };
      CHECK(std::ranges::any_of(K, [&](const auto& row) { return times_u(row) > 1e-12; }) ==
            clamped);
      for (std::size_t other = 0; other < 6; ++other) {
        CHECK((times_u(test::to_std(modes.column(other))) > 0) == (other == mode));
      }
    }
  }
}

TEST_CASE("a generator refuses impossible sizes, and leaves its output alone") {
  csr A;
  gallery::poisson5pt(A, 2, 2);
  const auto refuses = [](const auto& call, std::string_view words) {
    test::check_throws<spla::invalid_input_exception>(call, {words});
  };
  refuses([&] { gallery::poisson5pt(A, 50'000, 50'000); }, "rows is 2500000000");
  refuses([&] { gallery::poisson5pt(A, 30'000, 30'000); }, "entries is 4499880000");
  refuses([&] { gallery::poisson7pt(A, 1 << 30, 1 << 30, 1 << 30); }, "overflows");
  refuses([&] { gallery::poisson27pt(A, 1 << 20, 1 << 20, 1 << 20); }, "overflows");
  refuses([&] { gallery::grid2d(A, 0, SIZE_MAX); }, "negative");
  refuses([&] { gallery::random(A, 5, 5, std::size_t{1} << 31U); }, "int32_t");
  refuses([&] { gallery::random(A, 0, 5, 1); }, "no room");
  refuses([&] { gallery::elasticity3d(A, 300, 300, 300); }, "int32_t");
  refuses([&] { gallery::elasticity3d(A, 3, 1, 3); }, "3 x 1 x 3");
  refuses([&] { gallery::elasticity3d(A, 2, 2, 2, {.poissons_ratio = 0.5}); }, "poissons_ratio");
  refuses([&] { gallery::elasticity3d(A, 2, 2, 2, {.youngs_modulus = NAN}); }, "youngs_modulus");
  CHECK(table_of(A) == neighbours({2, 2, 1}, 1, 4, -1));
}

}  // namespace
}  // namespace gallery_test
