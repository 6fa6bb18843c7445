// Substitution in one kernel: each row loads its entries, then waits for the unknowns that they
// multiply. Passing unknowns between levels is the critical path, so all other work is done first.
#pragma once

#include <spla/backend/common/triangular_rows.h>
#include <spla/backend/cuda/mailbox.h>
#include <spla/core/scratch.h>

#include <cstddef>
#include <cstdint>

namespace spla::detail {

#if SPLA_HAS_KERNELS

inline constexpr int triangular_block_slices = 8;

// The entries of a row that one lane multiplies next.
template <class Index, class Value>
struct lane_entries {
  static constexpr int most = triangular_slice<Index>::lane_entries;

  std::size_t next;
  std::size_t end;
  unsigned lanes;
  int count = 0;
  Index steps[most] = {};
  Value values[most] = {};

  __device__ void fetch(const triangular_rows<Index, Value>& rows) {
    count = 0;
    SPLA_UNROLL()
    for (int i = 0; i < most; ++i, next += lanes) {
      if (next >= end) continue;
      steps[i] = detail::load<reuse::often>(rows.needed + next);
      values[i] = detail::load<reuse::often>(rows.values + next);
      count = i + 1;
    }
  }

  // Polls all the missing unknowns at once in each round.
  template <class Sum>
  __device__ void await_and_add(Sum& sum, const mailbox<Sum>* boxes) const {
    mailbox<Sum> found[most];
    SPLA_UNROLL()
    for (int i = 0; i < most; ++i) {
      found[i] = i < count ? mailbox<Sum>::nothing() : mailbox<Sum>::holding(Sum());
    }
    for (bool has_all = false; !has_all;) {
      SPLA_UNROLL()
      for (int i = 0; i < most; ++i) {
        if (!found[i].is_full()) found[i] = boxes[steps[i]].look();
      }
      has_all = true;
      SPLA_UNROLL()
      for (int i = 0; i < most; ++i) has_all = has_all && found[i].is_full();
    }
    SPLA_UNROLL()
    for (int i = 0; i < most; ++i) {
      if (i < count) sum += detail::times<Sum>(values[i], found[i].value());
    }
  }
};

template <class Sum, class Index, class Value, class X, class B>
__global__ void __launch_bounds__(triangular_block_slices* warp_size)
    substitute_kernel(triangular_rows<Index, Value> rows, spaced_elements<X> x,
                      spaced_elements<const B> b, post_office<Sum> office) {
  const std::size_t first_slice = take_ticket(office.tickets) * triangular_block_slices;
  const auto slice = rows.slices[lesser(first_slice + warp_index(), rows.slice_count)];
  const std::size_t end =
      rows.slices[lesser(first_slice + warp_index() + 1, rows.slice_count)].first;

  const unsigned lanes = 1U << slice.width;
  const unsigned member = lane_index() & (lanes - 1);
  const std::size_t step = static_cast<std::size_t>(slice.first) + (lane_index() >> slice.width);
  const bool writes = step < end && member == 0;
  lane_entries<Index, Value> entries{0, 0, lanes};
  if (step < end) {
    entries.next = static_cast<std::size_t>(rows.offsets[step]) + member;
    entries.end = rows.offsets[step + 1];
  }
  const std::size_t row = writes ? rows.row_of_step[step] : 0;
  entries.fetch(rows);
  const Sum given = writes ? detail::cast<Sum>(b[row]) : Sum();
  const Value diagonal = writes && rows.diagonal != nullptr ? rows.diagonal[step] : Value(1);

  // Only one thread polls until the block's level is near, which leaves the L2 cache's bandwidth to
  // the rows that are being solved.
  if (threadIdx.x == 0 && slice.gate != 0) {
    while (!office.boxes[slice.gate - 1].look().is_full()) {
    }
  }
  __syncthreads();

  Sum sum{};
  while (true) {
    entries.await_and_add(sum, office.boxes);
    if (entries.next >= entries.end) break;
    entries.fetch(rows);
  }
  sum = given - sum_over_lanes(sum, static_cast<int>(lanes));
  if (!writes) return;
  if (rows.diagonal != nullptr) sum = sum / detail::widen<Sum>(diagonal);
  office.boxes[step].post(mailbox<Sum>::holding(sum));
  detail::write(x[row], sum);
}

// x may be b.
template <class Index, class Value, class X, class B>
void substitute(const context& ctx, device_memory /*space*/,
                const triangular_rows<Index, Value>& rows, spaced_elements<X> x,
                spaced_elements<const B> b) {
  using sum = common_t<Value, X, B>;
  const device_scope scope(ctx);
  scratch_layout layout;
  const auto boxes = layout.add<std::byte>(substitution_bytes<sum>(rows.size));
  const scratch memory(scope, layout);
  detail::launch(scope,
                 {ceil_div<std::size_t>(rows.slice_count, triangular_block_slices),
                  triangular_block_slices * warp_size},
                 substitute_kernel<sum, Index, Value, X, B>, rows, x, b,
                 post_office<sum>(scope, memory[boxes], rows.size));
}

#else
SPLA_NEEDS_NVCC(substitute)
#endif

}  // namespace spla::detail
