// The Schur form of a small complex matrix, on the host.
#pragma once

#include <spla/eigen/detail/small_problems.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <complex>
#include <cstddef>
#include <string_view>
#include <utility>

namespace spla::detail {

// A Q = Q S, with Q unitary and S upper triangular. Every step is a plane rotation.
class schur_form {
  using value = complex<double>;

 public:
  projected_matrix<value> S;
  projected_matrix<value> Q;

  schur_form(std::string_view call, projected_matrix<value> A)
      : S(std::move(A)), Q(S.rows, S.rows) {
    const std::size_t size = S.rows;
    const double scale = S.normalize();
    for (std::size_t j = 0; j < size; ++j) Q(j, j) = 1;
    for (std::size_t j = 0; j + 2 < size; ++j) {
      for (std::size_t i = size - 2; i > j; --i) zero_below(i, j, size);
    }
    std::size_t steps = 0;
    for (std::size_t end = size; end > 1;) {
      std::size_t first = end - 1;
      while (first > 0 && joins_previous(first)) --first;
      if (first != 0) S(first, first - 1) = 0;
      if (first + 1 == end) {
        steps = 0;
        --end;
        continue;
      }
      if (++steps > 300) fail_for_projected_problem(call);
      // A QR step: the shift makes a bulge, which is chased off the end.
      rotate(first, S(first, first) - shift_for(end - 1, steps), S(first + 1, first), first,
             lesser(first + 3, end));
      for (std::size_t i = first + 1; i + 1 < end; ++i) zero_below(i, i - 1, lesser(i + 3, end));
    }
    for (value& element : S.elements) element *= scale;
  }

  // Brings the first `count` eigenvalues of that order to the front.
  void sort(pair_order order, std::size_t count) {
    for (std::size_t front = 0; front < count; ++front) {
      std::size_t best = front;
      for (std::size_t i = front + 1; i < S.rows; ++i)
        best = rank_in(order, S(i, i)) < rank_in(order, S(best, best)) ? i : best;
      for (std::size_t i = best; i-- > front;) {
        const value rising = S(i + 1, i + 1);
        const value falling = S(i, i);
        rotate(i, S(i, i + 1), rising - falling, i, i + 2);
        S(i, i) = rising;
        S(i + 1, i + 1) = falling;
        S(i + 1, i) = 0;
      }
    }
  }

  // A's unit eigenvectors for the first `count` eigenvalues. Eigenvalues that differ by at most
  // `noise` times their size, and are coupled no more than that, get independent vectors.
  [[nodiscard]] projected_matrix<value> eigenvectors(std::size_t count, double noise) const {
    projected_matrix<value> Y(S.rows, count);
    double largest = 0;
    for (const value& element : S.elements) largest = greater(largest, spla::abs(element));
    const double rounding = greater(epsilon<double> * largest, DBL_MIN);
    for (std::size_t j = 0; j < count; ++j) {
      const double least = noise * spla::abs(S(j, j)) + 8 * rounding;
      projected_matrix<value> z(j + 1, 1);
      z(j, 0) = 1;
      for (std::size_t i = j; i-- > 0;) {
        value sum = 0;
        for (std::size_t k = i + 1; k <= j; ++k) sum += S(i, k) * z(k, 0);
        const value gap = S(j, j) - S(i, i);
        if (spla::abs(gap) <= least && spla::abs(sum) <= least) continue;
        z(i, 0) = sum / (spla::abs(gap) < rounding ? value(rounding) : gap);
        z.normalize();
      }
      const double length = std::sqrt(spla::real(small_inner_product(&z(0, 0), &z(0, 0), j + 1)));
      for (std::size_t k = 0; k <= j; ++k)
        small_add_multiple(&Y(0, j), z(k, 0) / length, &Q(0, k), Q.rows);
    }
    return Y;
  }

 private:
  // Turns lines i and i + 1 so that (a, b) would become (length, 0). Those rows of S are zero
  // before column `left`, and those columns from row `end` on.
  void rotate(std::size_t i, value a, value b, std::size_t left, std::size_t end) {
    if (b == value()) return;
    const double length = std::hypot(spla::abs(a), spla::abs(b));
    const auto turn = [](value& u, value& v, value c, value s) {
      const value turned = c * u + s * v;
      v = spla::conj(c) * v - spla::conj(s) * u;
      u = turned;
    };
    const value c = a / length;
    const value s = b / length;
    for (std::size_t j = left; j < S.cols; ++j)
      turn(S(i, j), S(i + 1, j), spla::conj(c), spla::conj(s));
    for (std::size_t k = 0; k < end; ++k) turn(S(k, i), S(k, i + 1), c, s);
    for (std::size_t k = 0; k < Q.rows; ++k) turn(Q(k, i), Q(k, i + 1), c, s);
  }

  void zero_below(std::size_t i, std::size_t j, std::size_t end) {
    rotate(i, S(i, j), S(i + 1, j), j, end);
    S(i + 1, j) = 0;
  }

  [[nodiscard]] bool joins_previous(std::size_t i) const {
    const double neighbours = spla::abs(S(i - 1, i - 1)) + spla::abs(S(i, i));
    return spla::abs(S(i, i - 1)) > epsilon<double> * std::max(neighbours, 1.0);
  }

  // Wilkinson's shift, perturbed every tenth step in case the iteration cycles.
  [[nodiscard]] value shift_for(std::size_t last, std::size_t steps) const {
    const value half_gap = (S(last - 1, last - 1) - S(last, last)) / 2.0;
    const value square = half_gap * half_gap + S(last - 1, last) * S(last, last - 1);
    value root = std::sqrt(std::complex<double>(square.real(), square.imag()));
    if (spla::abs(half_gap - root) < spla::abs(half_gap + root)) root = -root;
    const double push = steps % 10 == 0 ? spla::abs(S(last, last - 1)) : 0;
    return S(last, last) + half_gap + root + value(0.6, 0.3) * push;
  }
};

// The largest modulus of an eigenvalue.
inline double projected_spectral_radius(std::string_view call,
                                        projected_matrix<complex<double>> H) {
  const schur_form form(call, std::move(H));
  double radius = 0;
  for (std::size_t i = 0; i < form.S.rows; ++i) radius = std::max(radius, spla::abs(form.S(i, i)));
  return radius;
}

}  // namespace spla::detail
