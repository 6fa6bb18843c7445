// Adjusts the convergence test for boundary values that are fixed by a penalty, to match the test
// on the system with those values eliminated.
//
// A penalty puts huge numbers into b, so relative to b every other row's residual looks small. Row
// scaling does not cure that for rows that are large themselves, as in a stiff material. So the
// sizes of the ordinary rows are capped, until the row-scaled test compares their residual with
// their own load: their part of b plus the effect of the fixed values.
#pragma once

#include <spla/iterative/goal.h>

#include <cmath>
#include <cstddef>

namespace spla::detail {

// In a row dominated by its diagonal, (A z)_i / z_i is about the same for every random z. This
// compares two such ratios to find penalty rows, marks each by negating its size, and stores in `z`
// the values that those rows fix.
template <class T>
struct find_penalty_row {
  const T* b;
  const T* first_ratio;
  const T* product;
  row_sizes sizes;
  double ordinary_size;
  T* z;
  double* marked_sizes;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    const double size = greater(sizes.largest[i], sizes.least);
    const T ratio = product[i] / z[i];
    const bool is_penalty =
        size > 4 * ordinary_size && 16 * spla::abs(ratio - first_ratio[i]) < spla::abs(ratio);
    z[i] = is_penalty ? b[i] / ratio : T();
    marked_sizes[i] = is_penalty ? -size : size;
  }
};

template <class T>
struct store_ratio {
  const T* product;
  const T* z;
  T* ratio;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const { ratio[i] = product[i] / z[i]; }
};

// Stores the norm of the ordinary rows' loads in `progress.measured.at[0]`.
template <class T>
struct measure_load : pass_over<no_scalars> {
  static constexpr bool runs_when_halted = true;
  using total = sums<sum_of_squares, 1>;

  const T* b;
  const T* from_fixed_values;
  const double* marked_sizes;

  SPLA_HOST_DEVICE total operator()(no_scalars /*s*/, std::size_t i) const {
    const double load = spla::abs(b[i]) + spla::abs(from_fixed_values[i]);
    return {{sum_of_squares::of(marked_sizes[i] < 0 ? 0 : load, i)}};
  }
  SPLA_HOST_DEVICE void after(no_scalars /*s*/, const total& sum, solve_progress& progress) const {
    progress.measured.at[0] = sum.at[0];
  }
};

struct cap_ordinary_size {
  double* marked_sizes;
  double cap;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    marked_sizes[i] = marked_sizes[i] < 0 ? -marked_sizes[i] : lesser(marked_sizes[i], cap);
  }
};

// Computes the initial residual. If b lies mostly in rows far larger than the rest, it then adjusts
// the frame's row sizes, which costs a few more products. Waits.
template <class Method>
measured_norms measure_first_residual(Method& method) {
  auto& frame = method.frame;
  using T = typename bare<decltype(frame)>::value_type;
  const measured_norms first = method.measure();
  const double ordinary_size =
      std::sqrt(static_cast<double>(frame.size_over_ranks())) / first.reciprocal_sizes;
  const bool may_have_penalty = first.b.plain > 16 * ordinary_size * first.b.scaled;
  if (!may_have_penalty) return first;

  const auto for_each_row = [&](const auto& work) {
    detail::for_each(frame.ctx, typename bare<decltype(frame)>::memory_space{}, frame.size(), work);
  };
  T* const z = method.spare();
  T* const ratio = frame.vector();
  auto* const sizes = frame.template take<double>(frame.size());
  for_each_row(draw_signs<T>{1, nullptr, z});
  frame.A.apply(frame.ctx, z, method.r);
  for_each_row(store_ratio<T>{method.r, z, ratio});
  for_each_row(draw_signs<T>{2, nullptr, z});
  frame.A.apply(frame.ctx, z, method.r);
  for_each_row(find_penalty_row<T>{frame.b, ratio, method.r, frame.sizes, ordinary_size, z, sizes});
  frame.A.apply(frame.ctx, z, method.r);
  frame.run(measure_load<T>{{}, frame.b, method.r, sizes});
  const double load = frame.read_measured().residual.plain;
  for_each_row(cap_ordinary_size{sizes, load > 0 ? load / first.b.scaled : HUGE_VAL});
  frame.sizes = {sizes, 0, frame.sizes.is_estimate};
  measured_norms capped = method.measure();
  capped.reciprocal_sizes = first.reciprocal_sizes;
  capped.sizes = first.sizes;
  return capped;
}

}  // namespace spla::detail
