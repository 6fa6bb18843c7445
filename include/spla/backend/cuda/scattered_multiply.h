// y = alpha A x + beta y for slots in any order, by atomic sums whose order cannot matter.
#pragma once

#include <spla/backend/cuda/for_each.h>
#include <spla/backend/cuda/transfer.h>
#include <spla/backend/cuda/unordered_sum.h>
#include <spla/backend/slots.h>
#include <spla/core/scratch.h>

#include <cmath>
#include <cstddef>
#include <type_traits>

namespace spla::detail {

#if SPLA_HAS_KERNELS

// One kernel makes both passes, so that both round a term in the same way.
template <class Input, class Sum>
struct scatter_term {
  const Input* x;
  unordered_sum<Sum>* sums;
  bool prepares;

  template <class Value>
  SPLA_HOST_DEVICE void operator()([[maybe_unused]] std::size_t slot,
                                   [[maybe_unused]] std::size_t row,
                                   [[maybe_unused]] std::size_t column,
                                   [[maybe_unused]] const Value& value) const {
#if defined(__CUDA_ARCH__)
    const Sum term = detail::times<Sum>(value, x[column]);
    if (prepares) {
      sums[row].prepare(term);
    } else {
      sums[row].add(term);
    }
#endif
  }
};

// A kernel cannot throw, so broken offsets show as NaN.
template <class Slots, class Sum, class Output>
struct finish_scattered {
  Slots slots;
  const unordered_sum<Sum>* sums;
  row_update<Sum, Output> update;

  __device__ void operator()(std::size_t row) const {
    if (slots.is_sound()) {
      update(row, sums[row].value());
    } else if constexpr (!std::is_integral_v<Output>) {
      detail::write(update.y[row], NAN);
    }
  }
};

template <class Slots, class Input, class Sum, class Output>
void multiply_scattered(const context& ctx, device_memory space, const Slots& slots,
                        std::size_t rows, const Input* x, row_update<Sum, Output> update) {
  const device_scope scope(ctx);
  scratch_layout layout;
  const auto sums = layout.add<unordered_sum<Sum>>(rows);
  const scratch memory(scope, layout);
  detail::clear_bytes(ctx, spla::device_view(memory[sums], rows));
  const auto pass = [&](bool prepares) {
    detail::for_each(
        ctx, space, ceil_div(slots.count, Slots::run),
        visit_run<Slots, scatter_term<Input, Sum>>{slots, {x, memory[sums], prepares}, Slots::run});
  };
  if constexpr (!std::is_integral_v<Sum>) pass(true);
  pass(false);
  detail::for_each(ctx, space, rows,
                   finish_scattered<Slots, Sum, Output>{slots, memory[sums], update});
}

#else
SPLA_NEEDS_NVCC(multiply_scattered)
#endif

}  // namespace spla::detail
