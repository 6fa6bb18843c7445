// A few eigenpairs of any square operator, by Arnoldi's method with Krylov-Schur restarts.
//   std::vector<std::complex<double>> found(3);
//   spla::array2d<std::complex<double>, spla::host_memory> V;
//   auto result = spla::eigen::krylov_schur(A, found, V, {.part =
//   spla::eigen::spectrum_part::rightmost});
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/eigen/detail/band_krylov.h>
#include <spla/eigen/detail/pair_judge.h>
#include <spla/eigen/detail/schur_form.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace spla {
namespace eigen {

/// Which eigenvalues of the complex plane are wanted. The most extreme comes first.
enum class spectrum_part : std::uint8_t { largest_modulus, rightmost, leftmost };

/// What `krylov_schur` looks for, and when it stops.
struct krylov_schur_options {
  spectrum_part part = spectrum_part::largest_modulus;
  /// The residual allowed, relative to the modulus of the pair's eigenvalue. The default is 1e-10
  /// in double precision and 1e-5 in single.
  std::optional<double> tolerance = std::nullopt;
  /// The limit on restart cycles, each of which fills the basis. At least one is run.
  std::size_t iteration_limit = 300;
  /// The basis vectors for k eigenvalues: 30 + 8 k by default, and never fewer than 3 k.
  std::optional<std::size_t> basis_size = std::nullopt;
};

}  // namespace eigen

namespace detail {

// A real map, applied to the real and imaginary parts of a vector in turn.
template <class T, class Space>
auto complex_map(const context& ctx, std::string_view call, square_map<T, Space> A) {
  if constexpr (complex_value<T>) {
    return A;
  } else {
    using value = complex<T>;
    const std::size_t size = A.size;
    auto parts = std::make_shared<buffer<T, Space>>(ctx, 4 * size);
    return square_map<value, Space>{
        size,
        [&ctx, call, size, A, parts](array_view<const value, Space> x, array_view<value, Space> y) {
          const auto part = [&](std::size_t k, std::size_t count) {
            return whole(*parts).subarray(k * size, count * size);
          };
          const array_view<const T, Space> from(reinterpret_cast<const T*>(x.raw_data()), 2 * size);
          const array_view<T, Space> to(reinterpret_cast<T*>(y.raw_data()), 2 * size);
          copy_elements(ctx, call, dense_view<const T, Space, row_major>(size, 2, 2, from),
                        dense_view<T, Space, column_major>(size, 2, size, part(0, 2)));
          A.apply(part(0, 1), part(2, 1));
          A.apply(part(1, 1), part(3, 1));
          copy_elements(ctx, call,
                        dense_view<const T, Space, column_major>(size, 2, size, part(2, 2)),
                        dense_view<T, Space, row_major>(size, 2, 2, to));
        }};
  }
}

// T is complex. With an `inverse` of A - shift I, it iterates with that.
template <class T, class Space>
class band_arnoldi {
  using number = complex<double>;

 public:
  band_arnoldi(const context& ctx, std::string_view call, const square_map<T, Space>& A,
               const spectral_transform<T, Space>& transform, std::size_t wanted,
               const eigen::krylov_schur_options& options)
      : ctx_(ctx),
        call_(call),
        A_(A),
        transform_(transform),
        options_(checked(call, options, wanted, A.size)),
        wanted_(wanted),
        space_(ctx, call, transform.quick, {}, wanted,
               options.basis_size.value_or(30 + 8 * wanted)),
        judge_(ctx, A.size) {}

  eigen::result run() {
    eigen::result result;
    result.reason = stop_reason::converged;
    if (wanted_ == 0) return result;
    judge_.size_rows(A_, space_.scratch()[0], space_.scratch()[1]);
    while (true) {
      ++result.iterations;
      schur_form form(call_, space_.fill());
      form.sort(order(), space_.kept());
      double norm = 0;
      for (const number& element : form.S.elements) norm = greater(norm, spla::abs(element));
      bool is_settled = true;
      // The Schur vectors, since nearly parallel eigenvectors could hide a missing direction.
      for (std::size_t j = 0; j < wanted_; ++j) {
        const double allowed = transform_.allowed_remainder(form.S(j, j), tolerance() / 16);
        is_settled =
            is_settled && space_.remainder(form.Q, j) <= greater(allowed, epsilon<T> * norm);
      }
      if (!is_settled && result.iterations < options_.iteration_limit) {
        space_.restart(form.Q, form.S);
        continue;
      }
      if (!transform_.is_inverted()) judge_.see(norm);
      space_.combine(form.eigenvectors(wanted_, tolerance() / 4), wanted_);
      const bool all_pass = measure_residuals(result);
      if (!is_settled) result.reason = stop_reason::iteration_limit;
      if (is_settled && !all_pass) result.reason = stop_reason::stagnation;
      return result;
    }
  }

  [[nodiscard]] auto values() const { return spla::host_view(values_.data(), wanted_); }
  [[nodiscard]] auto vectors() const {
    return view_of_block<Space>(space_.ritz_vectors().columns(0, wanted_).read_only());
  }

 private:
  static eigen::krylov_schur_options checked(std::string_view call,
                                             eigen::krylov_schur_options options,
                                             std::size_t wanted, std::size_t size) {
    require_eigen_settings(call, wanted, size, options.tolerance, options.iteration_limit);
    return options;
  }

  [[nodiscard]] pair_order order() const {
    if (options_.part == eigen::spectrum_part::largest_modulus) return pair_order::largest_modulus;
    return options_.part == eigen::spectrum_part::rightmost ? pair_order::largest
                                                            : pair_order::smallest;
  }

  [[nodiscard]] double tolerance() const { return default_tolerance<T>(options_.tolerance); }

  // Returns whether every pair passes.
  bool measure_residuals(eigen::result& result) {
    const auto& spare = space_.scratch();
    const auto& X = space_.ritz_vectors();
    bool all_pass = true;
    for (std::size_t j = 0; j < wanted_; ++j) {
      if (transform_.is_inverted()) {
        transform_.exact.apply(X[j], spare[0]);
        X.copy_columns(j, spare, 0, 1);
      }
      X.normalize(j);
      A_.apply(X[j], spare[0]);
      values_.push_back(X.inner_products(j, 1, spare.columns(0, 1))(0, 0));
      blas::axpy(ctx_, X[j], spare[0], -cast<T>(values_[j]));
      const double length = spare.length(0);
      result.residual_norms.push_back(length);
      result.residual_norm = std::max(result.residual_norm, length);
      all_pass = all_pass && judge_.passes(spla::abs(values_[j]), spare[0], length, {tolerance()});
    }
    return all_pass;
  }

  context ctx_;
  std::string_view call_;
  square_map<T, Space> A_;
  spectral_transform<T, Space> transform_;
  eigen::krylov_schur_options options_;
  std::size_t wanted_;
  band_krylov<T, Space> space_;
  std::vector<number> values_;
  pair_judge<T, Space> judge_;
};

}  // namespace detail

namespace eigen {

/// Finds as many eigenvalues as `values` has elements, at one edge of the spectrum of any square
/// matrix, view, plan or operator. `values` and `vectors` are complex, even if A is real, and may
/// be in either space. `vectors` gets unit eigenvectors as columns; an `array2d` is resized. A
/// multiple eigenvalue appears as often as it occurs, but the last value may lack its conjugate.
///
/// A converged value is an exact eigenvalue of a matrix within its residual norm of A. If A is far
/// from normal, it can still be far from A's own. Waits, and throws as `lanczos`.
template <operator_operand Operator, vector_operand Values, dense_operand Vectors>
[[nodiscard]] result krylov_schur(const context& ctx, Operator&& A, Values&& values,
                                  Vectors&& vectors, const krylov_schur_options& options = {}) {
  using namespace detail;
  using output = bare<Vectors>;
  static_assert(complex_value<typename output::value_type> &&
                    complex_value<typename view_t<Values>::value_type>,
                "spla: krylov_schur needs complex values and vectors; lanczos takes a Hermitian A");
  constexpr std::string_view call = "eigen::krylov_schur";
  const auto map =
      complex_map(ctx, call, detail::map_of<real_t<typename output::value_type>>(ctx, call, A));
  const std::size_t wanted = std::size(values);
  require_vectors_shape(call, "vectors", vectors, map.size, wanted);
  band_arnoldi method(ctx, call, map, {map}, wanted, options);
  result outcome = method.run();
  store_pairs(ctx, call, method, values, vectors);
  return outcome;
}

template <operator_operand Operator, vector_operand Values, dense_operand Vectors>
[[nodiscard]] result krylov_schur(Operator&& A, Values&& values, Vectors&& vectors,
                                  const krylov_schur_options& options = {}) {
  return eigen::krylov_schur(default_context(), A, values, vectors, options);
}

}  // namespace eigen
}  // namespace spla
