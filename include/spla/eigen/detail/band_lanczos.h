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

template <class T, class Space>
class band_lanczos {
  using weights = typename column_basis<T, Space>::weights;

 public:
  band_lanczos(const context& ctx, std::string_view call, const pencil<T, Space>& problem,
               const spectral_transform<T, Space>& transform, std::size_t wanted,
               const krylov_settings& options)
      : call_(call),
        problem_(problem),
        transform_(transform),
        options_(options.checked(call, wanted, problem.K.size)),
        wanted_(wanted),
        space_(ctx, call, transform.map, problem.M, wanted, options.basis_size),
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
        if (!transform_.is_inverted && !problem_.M.apply) judge_.see(norm);
        space_.combine(ritz.vectors, wanted_);
        // The 2-norm of a residual would overlook the rows with little mass.
        if (!measure_residuals(result) || (!is_settled && space_.scratch().has_uneven_metric())) {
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

  // Rounding errors excuse a residual as large as its value only if that value stands well clear of
  // all but its own copies, as the zeros of a floating body do. Otherwise the precision is too low.
  static bool is_resolved(double value, double residual, const std::vector<double>& estimates) {
    constexpr double margin = 100;
    return margin * residual <= std::fabs(value) ||
           std::ranges::none_of(estimates, [&](double other) {
             return std::fabs(other - value) > 4 * residual &&
                    std::fabs(other - value) < margin * residual;
           });
  }

  // Returns whether every pair passes.
  bool measure_residuals(eigen::result& result) {
    const auto& spare = space_.scratch();
    auto& X = space_.ritz_vectors();
    std::vector<double> estimates = values_;
    for (double& value : estimates) value = transform_.eigenvalue_for(value).real();
    bool all_pass = true;
    for (std::size_t j = 0; j < wanted_; ++j) {
      // One more inverse step damps the errors that K would magnify, and those that M cannot see.
      if (transform_.is_inverted) {
        transform_.map.apply(X[j], spare[0]);
        X.copy_columns(j, spare, 0, 1);
      }
      if (X.orthonormalize(j) == 0) X.draw(j);
      problem_.K.apply(X[j], spare[0]);
      auto pair =
          judge_.measure_pair(problem_, X, spare.columns(0, 1), j, spare[1],
                              transform_.is_inverted ? std::nullopt : std::optional(values_[j]));
      values_[j] = pair.value;
      bool passes = judge_.passes(pair, spare[1], {tolerance()}) &&
                    is_resolved(pair.value, pair.residual_norm, estimates);
      // The rounding errors of heavy rows can swamp the 2-norm for a mode of the light ones.
      if (!passes && spare.has_uneven_metric()) {
        problem_.M.apply(X[j], spare[0]);
        pair.residual_norm = X.length(j) * spare.length_in_units(1) / spare.length_in_units(0);
        passes = pair.residual_norm <= tolerance() * std::fabs(pair.value);
      }
      result.residual_norms.push_back(pair.residual_norm);
      result.residual_norm = std::max(result.residual_norm, pair.residual_norm);
      all_pass = all_pass && passes;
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
  krylov_settings options_;
  std::size_t wanted_;
  band_krylov<T, Space> space_;
  std::vector<double> values_;
  pair_judge<T, Space> judge_;
};

}  // namespace spla::detail
