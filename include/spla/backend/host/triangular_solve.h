// Substitution, a row at a time.
#pragma once

#include <spla/backend/common/triangular_rows.h>
#include <spla/core/context.h>
#include <spla/core/memory_space.h>

#include <cstddef>

namespace spla::detail {

// x may be b.
template <class Index, class Value, class X, class B>
void substitute(const context& /*ctx*/, host_memory /*space*/,
                const triangular_rows<Index, Value>& rows, spaced_elements<X> x,
                spaced_elements<const B> b) {
  using sum_type = common_t<Value, X, B>;
  for (std::size_t step = 0; step < rows.size; ++step) {
    sum_type sum = detail::cast<sum_type>(b[rows.row_of_step[step]]);
    for (Index k = rows.offsets[step]; k < rows.offsets[step + 1]; ++k) {
      sum -= detail::times<sum_type>(rows.values[k], x[rows.row_of_step[rows.needed_steps[k]]]);
    }
    if (rows.diagonal != nullptr) sum = sum / detail::widen<sum_type>(rows.diagonal[step]);
    detail::write(x[rows.row_of_step[step]], sum);
  }
}

}  // namespace spla::detail
