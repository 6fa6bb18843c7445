// Factors K - shift M for the eigensolvers, and moves a shift that is too near an eigenvalue.
#pragma once

#include <spla/algebra/elementwise.h>
#include <spla/algebra/format_utils.h>
#include <spla/direct/detail/entry_counts.h>
#include <spla/eigen/detail/band_krylov.h>
#include <spla/eigen/detail/found_pairs.h>
#include <spla/formats/csr_matrix.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <memory>
#include <numeric>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace spla::detail {

inline constexpr std::string_view shift_invert_call = "eigen::shift_invert";

// inverse(factor) M, where an M with no `apply` is the identity. The result owns the factor.
template <class Factor, class T, class Space>
square_map<T, Space> inverse_times(const context& ctx, Factor factor,
                                   const square_map<T, Space>& M) {
  const std::size_t size = factor.num_rows;
  const auto kept = std::make_shared<Factor>(std::move(factor));
  const auto solve = [&ctx, kept, M](dense_block<const T> X, dense_block<T> Y) {
    const buffer<T, Space> images(ctx, M.apply ? X.rows * X.cols : 0);
    if (M.apply) {
      M.apply_to_columns(X, packed_block(images.data(), X.rows, X.cols));
      X.data = images.data();
    }
    kept->solve(ctx, view_of_block<Space>(Y), view_of_block<Space>(X));
  };
  return {size,
          [solve, size](array_view<const T, Space> x, array_view<T, Space> y) {
            solve(packed_block(x.raw_data(), size, 1), packed_block(y.raw_data(), size, 1));
          },
          solve};
}

// K and M as checked CSR, for forming K - shift M.
template <class Index, class T, class Space>
class shifted_matrices {
  using matrix = csr_matrix<Index, T, Space>;

 public:
  matrix K;
  matrix M;

  template <class Stiffness>
  shifted_matrices(const context& ctx, const Stiffness& A) : K(finite(ctx, A)) {
    std::vector<Index> places(K.num_rows + 1);
    std::iota(places.begin(), places.end(), 0);
    const std::vector<T> ones(K.num_rows, T(1));
    const auto offsets = spla::make_array1d_view(places);
    M = matrix(ctx, spla::make_csr_matrix_view(K.num_rows, K.num_rows, K.num_rows, offsets,
                                               offsets.subarray(0, K.num_rows),
                                               spla::make_array1d_view(ones)));
  }

  template <class Stiffness, class Mass>
  shifted_matrices(const context& ctx, const Stiffness& stiffness, const Mass& mass)
      : K(finite(ctx, stiffness)), M(finite(ctx, mass)) {}

  void require_hermitian(const context& ctx, const char* advice) const {
    if (count_entries(ctx, input_of(shift_invert_call, K)).not_hermitian != 0)
      fail(shift_invert_call, "the first matrix is not Hermitian", advice);
    if (count_entries(ctx, input_of(shift_invert_call, M)).not_hermitian != 0)
      fail(shift_invert_call, "M is not Hermitian");
    require_no_negative_mass(ctx, shift_invert_call, M);
  }

  // solve(transform, count) returns the `found_pairs` nearest the transform's shift. A shift that
  // is nearly an eigenvalue drowns the other pairs in rounding errors, so it is moved until they
  // converge.
  template <class Factor, class Solve>
  auto nearest(const context& ctx, complex<double> target, std::size_t wanted,
               const square_map<T, Space>& mass, const Solve& solve) const {
    constexpr int most_runs = 7;
    constexpr double growth = 32;
    const double scale = typical_eigenvalue(ctx) + spla::abs(target);
    const double rounding = 4 * epsilon<T> * scale;
    double move = 0;
    for (int run = 1;; ++run) {
      std::optional<Factor> factor;
      while (!(factor = factor_unless_singular<Factor>(ctx, target - move))) {
        if (move > scale) {
          fail_at(shift_invert_call, numerical_cause::singular, 0, 0,
                  "the matrix to factor is singular for every shift tried",
                  mass.apply ? "; do K and M share a null vector?" : "");
        }
        move = greater(growth * move, 4 * rounding);
      }
      const spectral_transform<T, Space> transform{inverse_times(ctx, std::move(*factor), mass),
                                                   true, target - move};
      auto found = nearest_by(ctx, transform, target, wanted, rounding, solve);
      // Beside an eigenvalue, the rounding errors of the solves can also keep the estimates high.
      const bool is_stuck = found.result.reason == stop_reason::stagnation ||
                            (found.result.reason == stop_reason::iteration_limit && move == 0);
      if (!is_stuck || run == most_runs) return found;
      const double range = found.farthest_from(target);
      const bool may_help = move != 0 ? move < scale / growth
                                      : spla::abs(found.eigenvalues[0] - target) < range / growth;
      if (!may_help) return found;
      const double bold = run == 1 ? 0 : std::sqrt(move * scale) / growth;  // if `range` is noise
      move =
          std::max({growth * move, 4 * rounding, bold, std::sqrt(std::sqrt(epsilon<T>)) * range});
    }
  }

 private:
  // Takes more of the pairs nearest the transform's shift, until they must include those nearest
  // the target.
  template <class Solve>
  auto nearest_by(const context& ctx, const spectral_transform<T, Space>& transform,
                  complex<double> target, std::size_t wanted, double rounding,
                  const Solve& solve) const {
    for (std::size_t count = wanted;; count = lesser(count + count / 2 + 2, K.num_rows)) {
      auto found = solve(transform, count);
      // No eigenvalue that was not found is nearer the target than this.
      const double reach =
          greater(found.farthest_from(transform.shift) - spla::abs(target - transform.shift), 0.0);
      found.keep_nearest(ctx, shift_invert_call, target, wanted);
      const double blur = greater(rounding, found.result.residual_norm);
      if (!found.result.converged() || count == K.num_rows ||
          found.farthest_from(target) <= reach + blur)
        return found;
      if (count <= 4 * wanted + 32) continue;
      found.result.reason = stop_reason::iteration_limit;
      return found;
    }
  }

  // The median of K's diagonal over M's, which a few huge rows do not raise. If that diagonal is
  // zero, it goes by the largest entries.
  [[nodiscard]] double typical_eigenvalue(const context& ctx) const {
    std::vector<T> stiffnesses;
    std::vector<T> masses;
    spla::extract_diagonal(ctx, K, stiffnesses);
    spla::extract_diagonal(ctx, M, masses);
    std::vector<double> ratios;
    for (std::size_t i = 0; i < masses.size(); ++i) {
      const double ratio = double{spla::abs(stiffnesses[i])} / spla::abs(masses[i]);
      if (std::isnormal(ratio)) ratios.push_back(ratio);
    }
    if (ratios.empty())
      ratios.push_back(double{blas::nrmmax(ctx, K.values)} / blas::nrmmax(ctx, M.values));
    const auto middle = ratios.begin() + std::ssize(ratios) / 2;
    std::ranges::nth_element(ratios, middle);
    return std::isnormal(*middle) ? *middle : 1;
  }

  template <class Factor>
  [[nodiscard]] std::optional<Factor> factor_unless_singular(const context& ctx,
                                                             complex<double> shift) const {
    matrix shifted;
    spla::add(ctx, 1, K, -scalar(shift), M, shifted);
    try {
      return Factor(ctx, shifted);
    } catch (const numerical_exception& error) {
      if (error.cause() != numerical_cause::singular) throw;
      return std::nullopt;
    }
  }

  template <class Matrix>
  static matrix finite(const context& ctx, const Matrix& A) {
    require_square(shift_invert_call, A);
    const ordered_csr<Index, T, Space> checked(ctx, shift_invert_call,
                                               input_of(shift_invert_call, A));
    require_finite_part(ctx, shift_invert_call, checked.view, triangle::both);
    return matrix(ctx, checked.view);
  }

  static T scalar(complex<double> shift) {
    if constexpr (complex_value<T>) {
      return cast<T>(shift);
    } else {
      return static_cast<T>(shift.real());
    }
  }
};

}  // namespace spla::detail
