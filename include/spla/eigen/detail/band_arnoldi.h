// Band Arnoldi with Krylov-Schur restarts, on any square operator or on a transform of it.
#pragma once

#include <spla/eigen/detail/band_krylov.h>
#include <spla/eigen/detail/pair_judge.h>
#include <spla/eigen/detail/schur_form.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

namespace spla::detail {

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
               const krylov_settings& options)
      : ctx_(ctx),
        call_(call),
        A_(A),
        transform_(transform),
        options_(options.checked(call, wanted, A.size)),
        wanted_(wanted),
        space_(ctx, call, transform.map, {}, wanted, options.basis_size),
        judge_(ctx, A.size) {}

  eigen::result run() {
    eigen::result result;
    result.reason = stop_reason::converged;
    if (wanted_ == 0) return result;
    judge_.size_rows(A_, space_.scratch()[0], space_.scratch()[1]);
    while (true) {
      ++result.iterations;
      schur_form form(call_, space_.fill());
      form.sort(options_.order, space_.kept());
      double norm = 0;
      for (const number& element : form.S.elements) norm = greater(norm, spla::abs(element));
      const bool is_settled = looks_settled(form, epsilon<T> * norm);
      if (!is_settled && result.iterations < options_.iteration_limit) {
        space_.restart(form.Q, form.S);
        continue;
      }
      if (!transform_.is_inverted) judge_.see(norm);
      space_.combine(form.eigenvectors(wanted_, tolerance() / 4), wanted_);
      // Near a defective eigenvalue the inverse is so large that its rounding errors look like
      // eigenvalues.
      const bool is_drowned =
          transform_.is_inverted &&
          1024 * epsilon<T> * norm > spla::abs(form.S(wanted_ - 1, wanted_ - 1));
      const bool all_pass = measure_residuals(form, result) && !is_drowned;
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
  [[nodiscard]] double tolerance() const { return default_tolerance<T>(options_.tolerance); }

  [[nodiscard]] double allowed_remainder(const schur_form& form, std::size_t j,
                                         double rounding) const {
    return greater(transform_.allowed_remainder(form.S(j, j), tolerance() / 16), rounding);
  }

  // It goes by the Schur vectors, since nearly parallel eigenvectors could hide a missing
  // direction.
  bool looks_settled(const schur_form& form, double rounding) {
    for (std::size_t j = 0; j < wanted_; ++j) {
      if (space_.remainder(form.Q, j) > allowed_remainder(form, j, rounding)) return false;
    }
    // An outlier converges first, even if it is not the most extreme. So the next values must have
    // come far enough to show that they fall short of it. They wander, so one lucky cycle in many
    // is not enough.
    const auto rank = [&](std::size_t j) { return rank_in(options_.order, form.S(j, j)); };
    for (std::size_t j = wanted_; j < space_.kept(); ++j) {
      if (space_.remainder(form.Q, j) <=
          allowed_remainder(form, j, rounding) + rank(j) - rank(wanted_ - 1))
        continue;
      ++doubtful_cycles_;
      return false;
    }
    return 4 * ++clear_cycles_ > doubtful_cycles_;
  }

  // Returns whether every pair passes.
  bool measure_residuals(const schur_form& form, eigen::result& result) {
    const auto& spare = space_.scratch();
    const auto& X = space_.ritz_vectors();
    bool all_pass = true;
    for (std::size_t j = 0; j < wanted_; ++j) {
      if (transform_.is_inverted) {
        transform_.map.apply(X[j], spare[0]);
        X.copy_columns(j, spare, 0, 1);
      }
      X.normalize(j);
      A_.apply(X[j], spare[0]);
      // An inverse step can turn a poor vector into a copy of a good one. Its quotient, though more
      // accurate than the Ritz value, would hide that.
      const number quotient = X.inner_products(j, 1, spare.columns(0, 1))(0, 0);
      const number ritz = transform_.eigenvalue_for(form.S(j, j));
      const bool agrees =
          spla::abs(quotient - ritz) <= std::sqrt(epsilon<T>) * spla::abs(ritz - transform_.shift);
      values_.push_back(agrees ? quotient : ritz);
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
  krylov_settings options_;
  std::size_t wanted_;
  band_krylov<T, Space> space_;
  std::size_t doubtful_cycles_ = 0;
  std::size_t clear_cycles_ = 0;
  std::vector<number> values_;
  pair_judge<T, Space> judge_;
};

}  // namespace spla::detail
