// Eigenpairs that outlast the method that found them.
#pragma once

#include <spla/eigen/detail/basis.h>

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <string_view>
#include <utility>
#include <vector>

namespace spla::detail {

template <class T, class Space, class Value>
struct found_pairs {
  eigen::result result;
  std::vector<Value> eigenvalues;
  column_basis<T, Space> X;

  // Runs the method.
  template <class Method>
  found_pairs(const context& ctx, std::string_view call, Method method)
      : result(method.run()),
        eigenvalues(method.values().begin(), method.values().end()),
        X(ctx, call, method.vectors().num_rows, eigenvalues.size()) {
    detail::copy_elements(ctx, call, method.vectors(),
                          view_of_block<Space>(X.columns(0, eigenvalues.size())));
  }

  [[nodiscard]] auto values() const {
    return spla::host_view(eigenvalues.data(), eigenvalues.size());
  }
  [[nodiscard]] auto vectors() const {
    return view_of_block<Space>(X.columns(0, eigenvalues.size()).read_only());
  }

  [[nodiscard]] double farthest_from(complex<double> point) const {
    double farthest = 0;
    for (const Value& value : eigenvalues) farthest = greater(farthest, spla::abs(value - point));
    return farthest;
  }

  // Keeps the `count` pairs nearest a point, nearest first.
  void keep_nearest(const context& ctx, std::string_view call, complex<double> point,
                    std::size_t count) {
    std::vector<std::size_t> order(eigenvalues.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(
        order, {}, [&](std::size_t j) { return std::pair(spla::abs(eigenvalues[j] - point), j); });
    column_basis<T, Space> kept(ctx, call, vectors().num_rows, count);
    std::vector<Value> kept_values(count);
    std::vector<double> norms(count);
    for (std::size_t j = 0; j < count; ++j) {
      kept.copy_columns(j, X, order[j], 1);
      kept_values[j] = eigenvalues[order[j]];
      norms[j] = result.residual_norms[order[j]];
    }
    X = std::move(kept);
    eigenvalues = std::move(kept_values);
    set_residual_norms(std::move(norms));
  }

  void set_residual_norms(std::vector<double> norms) {
    result.residual_norm = norms.empty() ? 0 : std::ranges::max(norms);
    result.residual_norms = std::move(norms);
  }
};

}  // namespace spla::detail
