// y = alpha A x + beta y for slots in any order, by atomic sums whose order cannot matter.
#pragma once

#include <spla/backend/common/slots.h>
#include <spla/backend/cuda/for_each.h>
#include <spla/backend/cuda/transfer.h>
#include <spla/backend/cuda/unordered_sum.h>
#include <spla/core/scratch.h>

#include <cstddef>
#include <type_traits>

namespace spla::detail {

#if SPLA_HAS_KERNELS

// One kernel does both passes, so that both round a term alike. An extra sum after the last row's
// becomes NaN if the matrix is invalid.
template <class Input, class Sum>
struct scatter_term {
  const Input* x;
  unordered_sum<Sum>* sums;
  std::size_t rows;
  std::size_t cols;
  bool prepares;

  template <class Value>
  SPLA_HOST_DEVICE void operator()([[maybe_unused]] std::size_t slot,
                                   [[maybe_unused]] std::size_t row,
                                   [[maybe_unused]] std::size_t column,
                                   [[maybe_unused]] const Value& value) const {
#if defined(__CUDA_ARCH__)
    const bool is_inside = row < rows && column < cols;
    const Sum term = is_inside ? detail::times<Sum>(value, x[column]) : detail::nan_of<Sum>();
    if (prepares) {
      sums[lesser(row, rows)].prepare(term);
    } else {
      sums[lesser(row, rows)].add(term);
    }
#endif
  }
};

template <class Slots, class Sum>
struct note_falling_offset {
  Slots csr;
  unordered_sum<Sum>* fault;

  __device__ void operator()(std::size_t row) const {
    if (csr.row_end(row) < csr.row_start(row)) fault->prepare(detail::nan_of<Sum>());
  }
};

// A kernel cannot throw, so broken offsets and rows outside the matrix show as NaN.
template <class Slots, class Sum, class Output>
struct finish_scattered {
  Slots slots;
  const unordered_sum<Sum>* sums;
  std::size_t rows;
  row_update<Sum, Output> update;

  __device__ void operator()(std::size_t row) const {
    const bool is_broken = !slots.is_sound() || sums[rows].is_nan();
    update(row, detail::nan_if(is_broken, sums[row].value()));
  }
};

template <class Slots, class Input, class Sum, class Output>
void multiply_scattered(const context& ctx, device_memory space, const Slots& slots,
                        std::size_t rows, std::size_t cols, const Input* x,
                        row_update<Sum, Output> update) {
  const device_scope scope(ctx);
  scratch_layout layout;
  const auto sums = layout.add<unordered_sum<Sum>>(rows + 1);
  const scratch memory(scope, layout);
  detail::clear_bytes(ctx, spla::device_view(memory[sums], rows + 1));
  if constexpr (requires { slots.offset_rows(); }) {
    auto csr = slots.offset_rows();
    detail::for_each(ctx, space, csr.count == 0 ? 0 : csr.rows,
                     note_falling_offset<decltype(csr), Sum>{csr, memory[sums] + rows});
  }
  const auto pass = [&](bool prepares) {
    detail::for_each(ctx, space, ceil_div(slots.count, Slots::run),
                     visit_run<Slots, scatter_term<Input, Sum>>{
                         slots, {x, memory[sums], rows, cols, prepares}, Slots::run});
  };
  if constexpr (!std::is_integral_v<Sum>) pass(true);
  pass(false);
  detail::for_each(ctx, space, rows,
                   finish_scattered<Slots, Sum, Output>{slots, memory[sums], rows, update});
}

#else
SPLA_NEEDS_NVCC(multiply_scattered)
#endif

}  // namespace spla::detail
