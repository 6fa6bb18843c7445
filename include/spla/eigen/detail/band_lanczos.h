// Band Lanczos with thick restarts, on a Hermitian problem or on a transform of it.
#pragma once

#include <spla/eigen/detail/band_krylov.h>
#include <spla/eigen/detail/pair_judge.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

namespace spla::detail {

struct lanczos_settings {
  pair_order order;
  std::optional<double> tolerance;
  std::size_t iteration_limit;
  std::size_t basis_size;
  bool ends_with_extreme = false;
};

template <class T, class Space>
class band_lanczos {
  using weights = typename column_basis<T, Space>::weights;

 public:
  band_lanczos(const context& ctx, std::string_view call, const pencil<T, Space>& problem,
               const spectral_transform<T, Space>& transform, std::size_t wanted,
               const lanczos_settings& options)
      : call_(call),
        problem_(problem),
        transform_(transform),
        options_(checked(call, options, wanted, problem.K.size)),
        wanted_(wanted),
        space_(ctx, call, transform.quick, problem.M, wanted, options.basis_size),
        judge_(ctx, problem.K.size) {}

  eigen::result run() {
    eigen::result result;
    result.reason = stop_reason::converged;
    if (wanted_ == 0) return result;
    judge_.size_rows(problem_.K, space_.scratch()[0], space_.scratch()[1]);
    double norm = 0;
    while (true) {
      ++result.iterations;
      // H = V^H A V; H y = theta y; the Ritz pairs are (theta, V y)
      const auto ritz = hermitian_pairs(call_, space_.fill(), options_.order);
      norm = std::max({norm, std::fabs(ritz.values.front()), std::fabs(ritz.values.back())});
      values_ = ritz.values;
      const bool is_settled = looks_settled(ritz.vectors, epsilon<T> * norm);
      if (is_settled || result.iterations >= options_.iteration_limit) {
        if (!transform_.is_inverted() && !problem_.M.apply) judge_.see(norm);
        space_.combine(ritz.vectors, wanted_);
        if (!measure_residuals(result)) {
          result.reason = is_settled ? stop_reason::stagnation : stop_reason::iteration_limit;
        }
        if (options_.ends_with_extreme) reverse(result);
        return result;
      }
      weights diagonal(space_.kept(), space_.kept());
      for (std::size_t j = 0; j < diagonal.cols; ++j) diagonal(j, j) = values_[j];
      space_.restart(ritz.vectors, diagonal);
    }
  }

  [[nodiscard]] auto values() const { return spla::host_view(values_.data(), wanted_); }
  [[nodiscard]] auto vectors() const {
    return view_of_block<Space>(space_.ritz_vectors().columns(0, wanted_).read_only());
  }

 private:
  static lanczos_settings checked(std::string_view call, lanczos_settings options,
                                  std::size_t wanted, std::size_t size) {
    require_eigen_settings(call, wanted, size, options.tolerance, options.iteration_limit);
    return options;
  }

  [[nodiscard]] double tolerance() const { return default_tolerance<T>(options_.tolerance); }

  [[nodiscard]] bool looks_settled(const weights& Y, double rounding) const {
    // The estimate is in M's norm, and the test that follows in the 2-norm.
    const double share = tolerance() / (problem_.M.apply ? 64 : 4);
    for (std::size_t j = 0; j < wanted_; ++j) {
      const double allowed = transform_.allowed_remainder(values_[j], share);
      if (space_.remainder(Y, j) > std::max(allowed, rounding)) return false;
    }
    return true;
  }

  // Returns whether every pair passes.
  bool measure_residuals(eigen::result& result) {
    const auto& spare = space_.scratch();
    auto& X = space_.ritz_vectors();
    bool all_pass = true;
    for (std::size_t j = 0; j < wanted_; ++j) {
      // One more inverse step damps the errors that K would magnify, and those that M cannot see.
      if (transform_.is_inverted()) {
        transform_.exact.apply(X[j], spare[0]);
        X.copy_columns(j, spare, 0, 1);
      }
      if (X.orthonormalize(j) == 0) X.draw(j);
      problem_.K.apply(X[j], spare[0]);
      const auto pair =
          judge_.measure_pair(problem_, X, spare.columns(0, 1), j, spare[1],
                              transform_.is_inverted() ? std::nullopt : std::optional(values_[j]));
      values_[j] = pair.value;
      result.residual_norms.push_back(pair.residual_norm);
      result.residual_norm = std::max(result.residual_norm, pair.residual_norm);
      all_pass = all_pass && judge_.passes(pair, spare[1], {tolerance()});
    }
    return all_pass;
  }

  void reverse(eigen::result& result) {
    const auto& X = space_.ritz_vectors();
    space_.scratch().copy_columns(0, X, 0, wanted_);
    for (std::size_t j = 0; j < wanted_; ++j)
      X.copy_columns(j, space_.scratch(), wanted_ - 1 - j, 1);
    values_.resize(wanted_);
    std::ranges::reverse(values_);
    std::ranges::reverse(result.residual_norms);
  }

  std::string_view call_;
  pencil<T, Space> problem_;
  spectral_transform<T, Space> transform_;
  lanczos_settings options_;
  std::size_t wanted_;
  band_krylov<T, Space> space_;
  std::vector<double> values_;
  pair_judge<T, Space> judge_;
};

}  // namespace spla::detail
