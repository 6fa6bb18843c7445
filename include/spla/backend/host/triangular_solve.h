// Substitution, with the slices of each level shared among threads.
#pragma once

#include <spla/backend/common/triangular_rows.h>
#include <spla/core/context.h>
#include <spla/core/memory_space.h>

#include <cstddef>

namespace spla::detail {

template <class Index, class Value, class X, class B>
void substitute_steps(const triangular_rows<Index, Value> rows, spaced_elements<X> x,
                      spaced_elements<const B> b, std::size_t first, std::size_t last) {
  using sum_type = common_t<Value, X, B>;
  for (std::size_t step = first; step < last; ++step) {
    sum_type sum = detail::cast<sum_type>(b[rows.row_of_step[step]]);
    for (Index k = rows.offsets[step]; k < rows.offsets[step + 1]; ++k) {
      sum -= detail::times<sum_type>(rows.values[k], x[rows.needed[k]]);
    }
    if (rows.diagonal != nullptr) sum = sum / detail::widen<sum_type>(rows.diagonal[step]);
    detail::write(x[rows.row_of_step[step]], sum);
  }
}

// x may be b.
template <class Index, class Value, class X, class B>
void substitute(const context& /*ctx*/, host_memory /*space*/,
                const triangular_rows<Index, Value>& rows, spaced_elements<X> x,
                spaced_elements<const B> b) {
  if (rows.slice_count == 0) return detail::substitute_steps(rows, x, b, 0, rows.size);
  SPLA_OMP(parallel)
  for (std::size_t first = 0, last = 0; first < rows.slice_count; first = last) {
    last = detail::partition_point(rows.slice_count, [&](std::size_t s) {
      return rows.slices[s].gate <= rows.slices[first].gate;
    });
    SPLA_OMP(for schedule(static))
    for (std::size_t s = first; s < last; ++s)
      detail::substitute_steps(rows, x, b, rows.slices[s].first, rows.slices[s + 1].first);
  }
}

}  // namespace spla::detail
