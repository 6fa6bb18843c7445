// Decides whether a factored matrix is singular to working precision, for every factorization.
//
// Rounding leaves the factors F of a singular matrix A nearly singular, often with no small pivot.
// A solve with a fixed random vector then grows, and a few more give the unit vectors u and v that
// F shrinks most. A is singular if u^H A v is no more than rounding A's elements could change it
// by, or if it is not what F says, so that a solve would have no correct digit.
#pragma once

#include <spla/dense/detail/load.h>
#include <spla/dense/detail/scaling.h>
#include <spla/dense/options.h>

#include <cmath>
#include <cstddef>
#include <cstdint>

namespace spla::detail {

// The terms conj(u_i) a_ij v_j of u^H A v, added up in three ways.
struct bilinear_sums {
  double real = 0;
  double imag = 0;
  double moduli = 0;
  double squares = 0;

  template <class T>
  SPLA_HOST_DEVICE static bilinear_sums of(T term) {
    const double size = magnitude(term);
    return {spla::real(term), spla::imag(term), size, size * size};
  }

  SPLA_HOST_DEVICE void add(bilinear_sums other) {
    real += other.real;
    imag += other.imag;
    moduli += other.moduli;
    squares += other.squares;
  }
};

struct singularity_verdict {
  bool is_singular = true;
  double smallest = 0;  // singular value, over the matrix's size; an estimate from above
  double moduli = 0;    // |u|^T |A| |v|, likewise

  static constexpr double ill_conditioned = 0x1p-10;
  static constexpr double small_moduli = 0x1p-6;  // under this, u and v miss the large elements

  // Whether the matrix may be better conditioned in other units.
  [[nodiscard]] bool blames_units() const {
    return smallest < ill_conditioned && moduli < small_moduli;
  }
};

// In (-1, 1). Whole numbers would be orthogonal to the null vectors of many integer matrices.
template <class T>
struct draw_probe {
  T* elements;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    detail::write(elements[i], 2 * fraction_of(split_mix(1, i)) - 1);
  }
};

template <class T>
struct squared_element {
  const T* elements;

  SPLA_HOST_DEVICE running_sum operator()(std::size_t i, std::size_t /*j*/) const {
    const auto value = detail::cast<wide_t<T>>(detail::read(elements[i]));
    return {spla::real(value * spla::conj(value))};
  }
};

template <class T>
struct normalize_and_copy {
  T* elements;
  double length;
  T* copy;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    const auto value = detail::cast<wide_t<T>>(detail::read(elements[i])) / length;
    detail::write(elements[i], value);
    detail::write(copy[i], value);
  }
};

// What the probe is told of an equilibrated matrix.
struct probed_matrix {
  std::size_t order;
  double size;            // of the largest element in a typical row
  bool is_gram;           // the solves are with G and its adjoint, where F = G G^H
  double examined_below;  // a first estimate under this is examined, however far from singular
  // The error allowed for in u^H A v, in epsilons, where u and v miss the large elements. With 0
  // the verdict is the same in any units.
  double error_of_small_elements = 1;
};

template <class T, class Space>
class singularity_probe {
 public:
  // solve(column, adjoint) works in place, and measure(u, v) returns `bilinear_sums`. A matrix that
  // is far from singular, in double, costs one call of `solve`. Waits.
  template <class Solve, class Measure>
  singularity_verdict judge(const context& ctx, column_reducer<Space>& reducer,
                            const probed_matrix& matrix, const Solve& solve,
                            const Measure& measure) {
    const std::size_t n = matrix.order;
    vectors_.reshape_to_keep(ctx, n, 2);
    const auto right = vectors_.block().part(0, 0, n, 1);
    const auto left = vectors_.block().part(0, 1, n, 1);
    const auto solve_for_length = [&](dense_block<T> column, bool adjoint) {
      solve(column, adjoint);
      const squared_element<T> square{column.data};
      return std::sqrt(reducer.template all<running_sum>(ctx, n, 1, false, square).value);
    };
    const auto singular_value = [&](double growth) {
      return 1 / (matrix.is_gram ? growth * growth : growth) / matrix.size;
    };
    detail::for_each(ctx, Space{}, n, draw_probe<T>{right.data});
    double length = solve_for_length(right, false);
    const double typical = singular_value(length / std::sqrt(static_cast<double>(n)));
    if (typical > greater(matrix.examined_below, far_from_singular * epsilon<T>))
      return {false, typical, 1};

    const int first_measured = matrix.is_gram ? 1 : 0;  // two solves with F in either case
    for (int round = 0;; ++round) {
      if (!std::isfinite(length)) return {};
      detail::for_each(ctx, Space{}, n, normalize_and_copy<T>{right.data, length, left.data});
      length = solve_for_length(left, true);
      if (!std::isfinite(length)) return {};
      detail::for_each(ctx, Space{}, n, normalize_and_copy<T>{left.data, length, left.data});
      if (round >= first_measured) {
        const bilinear_sums sums = measure(left.data, matrix.is_gram ? left.data : right.data);
        const double expected = singular_value(length);
        const double moduli = sums.moduli / matrix.size;
        const double least =
            moduli < singularity_verdict::small_moduli ? matrix.error_of_small_elements : 1;
        const double noise =
            epsilon<T> * (greater(moduli, least) + 16 * std::sqrt(sums.squares) / matrix.size);
        const double found = sums.real / matrix.size;
        const double error = std::hypot(found - expected, sums.imag / matrix.size);
        const bool is_sound = found > noise && error < expected / 4;
        if (!is_sound || found > 64 * noise || round == first_measured + 2) {
          return {!is_sound, expected, moduli};
        }
      }
      detail::copy_block(ctx, Space{}, left.read_only(), right);
      length = solve_for_length(right, false);
    }
  }

  // The vector that the last solve of `judge` gave. If A is singular, A takes it to about zero.
  [[nodiscard]] const T* null_vector() const { return vectors_.input().data; }

 private:
  // A null vector hides under this only if the random vector is all but orthogonal to it.
  static constexpr double far_from_singular = 1e9;

  dense_storage<T, Space> vectors_;
};

template <class T>
struct dense_bilinear_term {
  scaled_block<T> matrix;
  const T* u;
  const T* v;
  bool u_follows_errors;  // as in a tall matrix, so that the rows' errors do not average out

  SPLA_HOST_DEVICE bilinear_sums operator()(std::size_t i, std::size_t j) const {
    const auto product = matrix.value(i, j) * detail::cast<wide_t<T>>(detail::read(v[j]));
    auto sums =
        bilinear_sums::of(spla::conj(detail::cast<wide_t<T>>(detail::read(u[i]))) * product);
    if (u_follows_errors) sums.squares = 4 * bilinear_sums::of(product).squares;
    return sums;
  }
};

// Waits.
template <class Space, class T>
bilinear_sums measure_dense(const context& ctx, column_reducer<Space>& reducer,
                            const dense_bilinear_term<T>& term) {
  const auto& block = term.matrix.block;
  return reducer.template all<bilinear_sums>(ctx, block.rows, block.cols, block.transposed, term);
}

// A vector in the units of a Hermitian matrix, from one in those that make its diagonal 1.
template <class T>
struct hermitian_form {
  const double* diagonal;
  const T* v;

  [[nodiscard]] SPLA_HOST_DEVICE wide_t<T> at(std::size_t i) const {
    return detail::cast<wide_t<T>>(detail::read(v[i])) / std::sqrt(diagonal[i]);
  }

  // What an element adds to v^H A v, together with its mirror.
  template <class Value>
  [[nodiscard]] SPLA_HOST_DEVICE bilinear_sums term(std::size_t i, std::size_t j,
                                                    Value element) const {
    const auto product = spla::conj(at(i)) * (detail::cast<wide_t<T>>(element) * at(j));
    const double size = magnitude(product);
    const double count = i == j ? 1 : 2;
    return {count * spla::real(product), 0, count * size, count * size * size};
  }
};

template <class T>
struct times_root_of_diagonal {
  const double* diagonal;
  T* elements;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    const auto value = detail::cast<wide_t<T>>(detail::read(elements[i]));
    detail::write(elements[i], value * std::sqrt(diagonal[i]));
  }
};

// Judges A = L L^H in the units that make its diagonal 1. solve(column, adjoint) is with L,
// measure(form) adds up the form's terms, and `weakest` is the least pivot over its element of A.
template <class T, class Space, class Solve, class Measure>
bool cholesky_is_singular(const context& ctx, singularity_probe<T, Space>& probe,
                          column_reducer<Space>& reducer, array_view<const double, Space> diagonal,
                          double weakest, const Solve& solve, const Measure& measure) {
  const std::size_t n = diagonal.size();
  const auto solve_scaled = [&](dense_block<T> column, bool adjoint) {
    if (adjoint) solve(column, true);
    detail::for_each(ctx, Space{}, n, times_root_of_diagonal<T>{diagonal.raw_data(), column.data});
    if (!adjoint) solve(column, false);
  };
  const auto measure_scaled = [&](const T* /*u*/, const T* v) {
    return measure(hermitian_form<T>{diagonal.raw_data(), v});
  };
  const probed_matrix matrix{n, 1, true, weakest < std::sqrt(epsilon<T>) ? HUGE_VAL : 0};
  return probe.judge(ctx, reducer, matrix, solve_scaled, measure_scaled).is_singular;
}

}  // namespace spla::detail
