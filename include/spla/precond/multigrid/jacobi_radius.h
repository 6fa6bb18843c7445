// The largest eigenvalue of inv(D) A, by a few steps of Lanczos in the inner product that D gives.
// The scalars stay in the memory space until the last step.
#pragma once

#include <spla/eigen/detail/tridiagonal.h>
#include <spla/plan/solver_matrix.h>
#include <spla/precond/multigrid/rows.h>
#include <spla/primitives/copy_elements.h>
#include <spla/relaxation/detail/smoother.h>

#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace spla::detail {

using lanczos_number = sums<double, 1>;

// The vectors are not normalised. `numbers[2 j]` is <u, u> and `numbers[2 j + 1]` is <u, S u> for
// the j-th vector u, where S is the scaled operator.
template <class T>
struct radius_pass {
  enum class kind : std::uint8_t { start, project, advance };

  kind task;
  std::size_t j;
  std::size_t first_row;
  const lanczos_number* numbers;
  const T* inverse_diagonal;
  const T* u;
  const T* image;
  T* other;  // the vector before u, which becomes the one after

  SPLA_HOST_DEVICE lanczos_number operator()(std::size_t i) const {
    const double inverse = spla::abs(inverse_diagonal[i]);
    const double weight = inverse != 0 ? 1 / inverse : 0;
    if (task == kind::project) return {{weight * spla::real(inner(u[i], image[i]))}};
    T next{};
    if (task == kind::start) {
      next = cast<T>((2 * fraction_of(split_mix(2, first_row + i)) - 1) * ::sqrt(inverse));
    } else {
      const double length = numbers[2 * j].at[0];
      next = image[i] - static_cast<real_t<T>>(numbers[2 * j + 1].at[0] / length) * u[i];
      if (j != 0) next -= static_cast<real_t<T>>(length / numbers[2 * j - 2].at[0]) * other[i];
    }
    other[i] = next;
    return {{weight * squared(next)}};
  }
};

// An underestimate, between 1 and Gershgorin's bound. A should be nearly Hermitian. Waits.
template <class Matrix, class T, class Space>
double jacobi_radius(const context& ctx, const Matrix& A, const inspected_rows<T, Space>& rows) {
  using kind = typename radius_pass<T>::kind;
  constexpr std::size_t steps = 10;
  if (rows.disk <= 1) return 1;
  const std::size_t size = rows.inverse_diagonal.size();
  const T* const inverse = rows.inverse_diagonal.data();
  const buffer<lanczos_number, Space> numbers(ctx, 2 * steps);
  const buffer<T, Space> image(ctx, size);
  buffer<T, Space> u(ctx, A.num_cols);
  buffer<T, Space> other(ctx, A.num_cols);
  const auto halo = halo_of(A);
  const auto run = [&](kind task, std::size_t j, std::size_t result) {
    detail::fold(
        ctx, Space{}, size,
        store_total<lanczos_number, radius_pass<T>>{{task, j, halo.first_row(), numbers.data(),
                                                     inverse, u.data(), image.data(), other.data()},
                                                    numbers.data() + result});
    halo.add_up(ctx, whole(numbers).subarray(result, 1));
  };
  for (std::size_t j = 0; j < steps; ++j) {
    run(j == 0 ? kind::start : kind::advance, j - 1, 2 * j);
    std::swap(u, other);
    halo.fill(ctx, u);
    detail::multiply_short_rows(
        ctx, Space{}, typename Matrix::const_view(A), u.data(),
        row_step<T>::jacobi(image.data(), nullptr, -1 / rows.disk, inverse, nullptr));
    run(kind::project, j, 2 * j + 1);
  }

  const std::vector<lanczos_number> found = detail::download(ctx, numbers);
  std::vector<double> diagonal;
  std::vector<double> beside;
  for (std::size_t j = 0; j < steps; ++j) {
    const double length = found[2 * j].at[0];
    const double shrink = j == 0 ? 1 : std::sqrt(length / found[2 * j - 2].at[0]);
    const bool is_new_direction = length > 0 && shrink * rows.disk > 1e-4;
    if (!is_new_direction) break;
    if (j != 0) beside.push_back(shrink);
    diagonal.push_back(found[2 * j + 1].at[0] / length);
  }
  const std::vector<double> values = tridiagonal_eigenvalues(diagonal, beside);
  if (values.empty() || !(values.back() < 1)) return rows.disk;
  return greater(1.0, values.back() * rows.disk);
}

}  // namespace spla::detail
