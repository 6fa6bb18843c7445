// Relaxation as a part of multigrid, where each step is one product with its vector work fused in.
#pragma once

#include <spla/backend/common/semiring.h>
#include <spla/primitives/primitives.h>

#include <cmath>
#include <cstddef>
#include <numbers>
#include <utility>
#include <vector>

namespace spla::detail {

// The ring for out = base + weight * scale * (b - A x), where null arrays are omitted. Every
// product of a V-cycle has this form, so each layout needs only one kernel.
template <class T>
struct row_step : plus_times<T, T> {
  const T* base;
  const T* scale;
  const T* b;
  real_t<T> weight;

  static row_step product(T* out, const T* base = nullptr) {
    return {{{out, 1, 0}}, base, nullptr, nullptr, -1};
  }
  static row_step residual(T* out, const T* b) { return {{{out, 1, 0}}, nullptr, nullptr, b, 1}; }
  static row_step jacobi(T* out, const T* x, double weight, const T* inverse_diagonal, const T* b) {
    return {{{out, 1, 0}}, x, inverse_diagonal, b, static_cast<real_t<T>>(weight)};
  }

  SPLA_HOST_DEVICE void finish(std::size_t row, T sum) const {
    const T from = base != nullptr ? base[row] : T();
    const T right = b != nullptr ? b[row] : T();
    const T factor = scale != nullptr ? scale[row] : T(1);
    this->update.y[row] = from + weight * factor * (right - sum);
  }

  // For x = 0, which needs no product.
  SPLA_HOST_DEVICE void operator()(std::size_t row) const { finish(row, T()); }
};

// Jacobi steps with these weights multiply the error by a Chebyshev polynomial of the fourth kind,
// which needs only an upper bound on the eigenvalues.
inline std::vector<double> chebyshev_weights(std::size_t degree, double bound) {
  std::vector<double> weights;
  for (std::size_t k = degree; k > 0; --k) {
    const double angle =
        std::numbers::pi * static_cast<double>(k) / static_cast<double>(2 * degree + 1);
    weights.push_back(1 / (bound * std::sin(angle) * std::sin(angle)));
  }
  return weights;
}

// Repeats x += weight inv(D) (b - A x). Each step writes to `spare` and swaps it with x. `before`
// and `after` together swap an odd number of times.
template <class T, class Space>
class chebyshev_smoother {
 public:
  // The steps stay stable up to a little past the end of their interval.
  static constexpr double margin = 1.1;

  chebyshev_smoother() = default;

  // `radius` estimates the largest eigenvalue of inv(D) A from below, and `bound` is above it.
  chebyshev_smoother(buffer<T, Space> inverse_diagonal, double radius, double bound,
                     std::size_t degree)
      : inverse_diagonal_(std::move(inverse_diagonal)),
        weights_(chebyshev_weights(degree, greater(1.0, lesser(bound, margin * radius)))) {}

  // From x = 0, whatever x holds.
  template <class Matrix>
  void before(const context& ctx, const Matrix& A, const T* b, T*& x, T*& spare) const {
    detail::for_each(ctx, Space{}, inverse_diagonal_.size(),
                     row_step<T>::jacobi(x, nullptr, weights_[0], inverse_diagonal_.data(), b));
    for (std::size_t k = 1; k < weights_.size(); ++k) step(ctx, A, weights_[k], b, x, spare);
  }

  // The same steps in reverse, so that a cycle is Hermitian.
  template <class Matrix>
  void after(const context& ctx, const Matrix& A, const T* b, T*& x, T*& spare) const {
    for (std::size_t k = weights_.size(); k-- > 0;) step(ctx, A, weights_[k], b, x, spare);
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_of(inverse_diagonal_); }
  void detach() { inverse_diagonal_.detach(); }

 private:
  template <class Matrix>
  void step(const context& ctx, const Matrix& A, double weight, const T* b, T*& x,
            T*& spare) const {
    A.multiply_fused(ctx, x, row_step<T>::jacobi(spare, x, weight, inverse_diagonal_.data(), b));
    std::swap(x, spare);
  }

  buffer<T, Space> inverse_diagonal_;
  std::vector<double> weights_;
};

}  // namespace spla::detail
