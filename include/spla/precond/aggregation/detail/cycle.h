// The levels of a hierarchy, and the V-cycle over them.
#pragma once

#include <spla/precond/aggregation/detail/level_matrix.h>
#include <spla/precond/aggregation/options.h>

#include <cmath>
#include <cstddef>
#include <numbers>
#include <span>
#include <utility>
#include <vector>

namespace spla::detail {

// Sweeps of Jacobi with these weights multiply the error by a Chebyshev polynomial of the fourth
// kind, which needs no more of the spectrum than a bound on it.
inline std::vector<double> chebyshev_sweep_weights(std::size_t degree, double bound) {
  std::vector<double> weights;
  for (std::size_t k = degree; k > 0; --k) {
    const double angle =
        std::numbers::pi * static_cast<double>(k) / static_cast<double>(2 * degree + 1);
    weights.push_back(1 / (bound * std::sin(angle) * std::sin(angle)));
  }
  return weights;
}

template <class Index, class T, class Space>
struct cycle_level {
  using matrix = level_matrix<Index, T, Space>;

  precond::aggregation::multigrid_level size;
  matrix A;
  buffer<T, Space> inverse_diagonal;
  std::vector<double> weights;
  matrix prolongator;  // from the next level
  matrix restrictor;
  matrix inverse;  // of the last level, if it is small
  buffer<T, Space> b;
  buffer<T, Space> x;
  buffer<T, Space> spare;

  void detach() {
    for (matrix* each : {&A, &prolongator, &restrictor, &inverse}) each->detach();
    for (auto* each : {&inverse_diagonal, &b, &x, &spare}) each->detach();
  }
};

// One cycle from a zero guess.
template <class Index, class T, class Space>
void run_v_cycle(const context& ctx, std::span<const cycle_level<Index, T, Space>> levels,
                 const T* b, T* out) {
  using step = row_step<T>;
  const auto& level = levels.front();
  const T* const scale = level.inverse_diagonal.data();
  if (level.inverse.rows.rows != 0) {
    level.inverse.multiply(ctx, b, step::product(out));
    return;
  }
  // The sweeps that change places are odd in number, so the last one writes to `out`.
  T* x = level.spare.data();
  T* spare = out;
  const auto sweep = [&](double weight) {
    level.A.multiply(ctx, x, step::jacobi(spare, x, weight, scale, b));
    std::swap(x, spare);
  };
  const std::size_t degree = level.weights.size();
  detail::for_each(ctx, Space{}, level.size.rows,
                   step::jacobi(x, nullptr, level.weights[0], scale, b));
  for (std::size_t k = 1; k < degree; ++k) sweep(level.weights[k]);
  if (levels.size() > 1) {
    T* const coarse_b = levels[1].b.data();
    level.A.multiply(ctx, x, step::residual(spare, b));
    level.restrictor.multiply(ctx, spare, step::product(coarse_b));
    T* const correction = levels[1].x.data();
    detail::run_v_cycle<Index, T, Space>(ctx, levels.subspan(1), coarse_b, correction);
    level.prolongator.multiply(ctx, correction, step::product(x, x));
  }
  for (std::size_t k = degree; k-- > 0;) sweep(level.weights[k]);
}

}  // namespace spla::detail
