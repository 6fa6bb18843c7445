// The basis of a restarted Krylov method. It starts from one vector for each wanted pair: with a
// single vector it would find a multiple eigenvalue only once, and report the next in place of its
// copies.
#pragma once

#include <spla/eigen/detail/basis.h>

#include <cmath>
#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>

namespace spla::detail {

struct krylov_settings {
  pair_order order;
  std::optional<double> tolerance;
  std::size_t iteration_limit;
  std::size_t basis_size;
  bool ends_with_extreme = false;

  [[nodiscard]] krylov_settings checked(std::string_view call, std::size_t wanted,
                                        std::size_t size) const {
    require_eigen_settings(call, wanted, size, tolerance, iteration_limit);
    return *this;
  }
};

// The operator that a method iterates with, which has the problem's eigenvectors.
template <class T, class Space>
struct spectral_transform {
  square_map<T, Space> map;
  bool is_inverted = false;  // if so, it is inverse(K - shift M) M
  complex<double> shift = 0;

  [[nodiscard]] complex<double> eigenvalue_for(complex<double> theta) const {
    return is_inverted ? shift + 1.0 / theta : theta;
  }

  // For a Ritz pair that is to meet a relative tolerance in the problem itself. An inverted pair's
  // error counts there times its distance from the shift, over its own value.
  [[nodiscard]] double allowed_remainder(complex<double> theta, double tolerance) const {
    return tolerance * spla::abs(theta) * lesser(1.0, spla::abs(1.0 + shift * theta));
  }
};

template <class T>
double default_tolerance(std::optional<double> given) {
  return given.value_or(precision<T>::is_single ? 1e-5 : 1e-10);
}

// A V = V H holds for the columns of V that have been multiplied.
template <class T, class Space>
class band_krylov {
  using basis = column_basis<T, Space>;
  using weights = typename basis::weights;

 public:
  // The basis has about `asked` vectors, but at least three for each wanted pair.
  band_krylov(const context& ctx, std::string_view call, const square_map<T, Space>& A,
              const square_map<T, Space>& metric, std::size_t wanted, std::size_t asked)
      : A_(A),
        wanted_(wanted),
        full_(full_basis(call, asked, wanted, A.size)),
        V_(ctx, call, A.size, full_ + wanted + 2, metric),
        ritz_vectors_(ctx, call, A.size, kept(), metric),
        H_(full_ + wanted, full_) {}

  // The Ritz vectors that a restart keeps.
  [[nodiscard]] std::size_t kept() const { return wanted_ + (full_ - wanted_) / 3; }
  [[nodiscard]] basis& ritz_vectors() { return ritz_vectors_; }
  [[nodiscard]] const basis& ritz_vectors() const { return ritz_vectors_; }

  // At least `wanted + 2` columns, which may be used before the first `fill` and after the last.
  [[nodiscard]] const basis& scratch() const { return V_; }

  // Extends the basis, and returns the square part of H.
  [[nodiscard]] weights fill() {
    while (known_ < wanted_) V_.draw(known_++);
    while (multiplied_ < lesser(full_, known_)) {
      // All the waiting vectors are multiplied at once, into the spare Ritz vectors.
      const std::size_t count = lesser(full_, known_) - multiplied_;
      A_.apply_to_columns(V_.columns(multiplied_, count).read_only(),
                          ritz_vectors_.columns(0, count));
      for (std::size_t k = 0; k < count; ++k) {
        // w = A v_j; h_ij = <v_i, w> for i < known; h_(known)j v_known = w - sum of h_ij v_i
        const std::size_t j = multiplied_++;
        V_.copy_columns(known_, ritz_vectors_, k, 1);
        const double left = V_.orthonormalize(known_, &H_(0, j));
        if (known_ == A_.size) continue;
        H_(known_, j) = left;
        if (left != 0 || V_.try_to_draw(known_)) ++known_;
      }
    }
    full_ = multiplied_;  // less only if a singular metric has left no more room
    return H_.corner(full_, full_);
  }

  // The norm of A V y - V H y, for column j of Y, from the rows of H below its square part.
  [[nodiscard]] double remainder(const weights& Y, std::size_t j) const {
    double length = 0;
    for (std::size_t i = full_; i < known_; ++i)
      length = std::hypot(length, spla::abs(below(i, Y, j)));
    return length;
  }

  // Makes V times the first columns of Y the first Ritz vectors.
  void combine(const weights& Y, std::size_t count) const {
    V_.combine(Y.corner(full_, count), ritz_vectors_.columns(0, count));
  }

  // Y has orthonormal columns, the first `kept` of which the square part of H takes to Y S.
  // V = [V Y, the vectors not yet multiplied].
  void restart(const weights& Y, const weights& S) {
    const std::size_t count = kept();
    const std::size_t waiting = known_ - full_;
    combine(Y, count);
    weights H(H_.rows, H_.cols);
    for (std::size_t j = 0; j < count; ++j) {
      for (std::size_t i = 0; i < count; ++i) H(i, j) = S(i, j);
      for (std::size_t i = 0; i < waiting; ++i) H(count + i, j) = below(full_ + i, Y, j);
    }
    H_ = std::move(H);
    V_.copy_columns(0, ritz_vectors_, 0, count);
    for (std::size_t i = 0; i < waiting; ++i) V_.copy_columns(count + i, V_, full_ + i, 1);
    multiplied_ = count;
    known_ = count + waiting;
  }

 private:
  static std::size_t full_basis(std::string_view call, std::size_t asked, std::size_t wanted,
                                std::size_t size) {
    require_size(call, "the basis size", asked);
    const std::size_t enough = greater(asked, 3 * wanted);
    return enough + wanted >= size ? size : enough;
  }

  [[nodiscard]] typename basis::wide below(std::size_t i, const weights& Y, std::size_t j) const {
    typename basis::wide sum{};
    for (std::size_t k = 0; k < full_; ++k) sum += H_(i, k) * Y(k, j);
    return sum;
  }

  square_map<T, Space> A_;
  std::size_t wanted_;
  std::size_t full_;
  std::size_t known_ = 0;       // the orthonormal columns of V
  std::size_t multiplied_ = 0;  // those of them whose products with A are in H
  basis V_;
  basis ritz_vectors_;
  weights H_;
};

}  // namespace spla::detail
