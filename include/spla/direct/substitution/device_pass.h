// A pass of a sparse solve in two kernels, one for the small fronts and one for the large.
//
// Each block of rows loads its part of the factor and then waits for the unknowns that it
// multiplies, which arrive in mailboxes. So the factor streams from memory while the unknowns pass
// up or down the tree, and no stage waits for the whole of another.
#pragma once

#include <spla/direct/substitution/streamed_block.h>

#include <cstddef>

namespace spla::detail {

#if SPLA_HAS_KERNELS

// A warp for each block of the small fronts. Short tiles leave registers for many warps.
template <class T>
struct small_fronts {
  static constexpr int warps = 4;
  static constexpr int tasks = warps;
  static constexpr int resident_blocks = sizeof(T) > 8 ? 4 : 6;
  using block = streamed_block<T, (sizeof(T) > 8 ? 4 : 8)>;

  __device__ static void solve(const block& mine, T* /*staging*/) { mine.solve(); }
};

// A thread block for each block of the large fronts. One warp prepares the diagonal block while the
// others share the product.
template <class T>
struct large_fronts {
  static constexpr int warps = 4;
  static constexpr int tasks = 1;
  static constexpr int resident_blocks = sizeof(T) > 8 ? 2 : 4;
  using block = streamed_block<T, (sizeof(T) > 8 ? 8 : 16)>;

  __device__ static void solve(const block& mine, T* staging) {
    if (warp_index() != 0) {
      const T sum = mine.share_of_product(warp_index() - 1, warps - 1);
      __syncwarp();
      staging[lane_index()] = sum;
      meet_from_anywhere();
      return;
    }
    mine.solve_after([&] {
      meet_from_anywhere();
      T sum{};
      SPLA_UNROLL()
      for (int warp = 1; warp < warps; ++warp) sum += staging[warp * block::staged + lane_index()];
      return sum;
    });
  }

  // Unlike __syncthreads, this barrier may be reached at different places in the code.
  __device__ static void meet_from_anywhere() {
#if defined(__CUDA_ARCH__)
    __barrier_sync(0);
#endif
  }
};

template <class Fronts, class T>
__global__ void SPLA_OCCUPANCY(Fronts::warps* warp_size, Fronts::resident_blocks)
    substitution_kernel(const __grid_constant__ streamed_operands<T> all, const front_block* blocks,
                        std::size_t tasks, unsigned* tickets) {
  using block = typename Fronts::block;
  __shared__ shared_array<T, Fronts::warps * block::staged> staging;
  const std::size_t task = take_ticket(tickets) * Fronts::tasks + warp_index() % Fronts::tasks;
  if (task >= tasks) return;
  const std::size_t number = all.work.cols == 1 ? task : task / all.work.cols;
  T* const mine = staging.data() + warp_index() * block::staged;
  Fronts::solve(block(all, blocks[number], task - number * all.work.cols, mine), mine);
}

template <class Fronts, class T>
void substitute_blocks(const device_scope& scope, const streamed_operands<T>& all,
                       const front_block* blocks, std::size_t count, unsigned* tickets) {
  const std::size_t tasks = count * all.work.cols;
  detail::launch(scope, {ceil_div<std::size_t>(tasks, Fronts::tasks), Fronts::warps * warp_size},
                 substitution_kernel<Fronts, T>, all, blocks, tasks, tickets);
}

// Does not wait.
template <class T>
void substitute_pass(const context& ctx, device_memory /*space*/,
                     const front_tree<device_memory>& tree,
                     const device_substitution<T, device_memory>& plan,
                     const substitution_pass& pass, const dense_block<T>& work) {
  const device_scope scope(ctx);
  const std::size_t count = work.pitch * work.cols;
  const buffer<T, device_memory> memory(ctx, count + 2);
  // The spare mailbox counts the second kernel's tickets.
  const post_office<T> office(scope, memory.data(), count + 1);
  const streamed_operands<T> all{
      pass, tree.lists(), plan.fronts.data(), plan.delayed_from.data(), tree.schedule.front_rows,
      work, office.boxes};
  const std::size_t stages = tree.schedule.stages.size();
  for (const bool is_large : {!pass.is_forward, pass.is_forward}) {
    const front_block_list<device_memory>& list = plan.list(pass.is_forward, is_large);
    const std::size_t first =
        list.before[pass.is_forward ? pass.first_stage : stages - pass.end_stage];
    const std::size_t end =
        list.before[pass.is_forward ? pass.end_stage : stages - pass.first_stage];
    const front_block* const blocks = list.blocks.data() + first;
    if (is_large) {
      substitute_blocks<large_fronts<T>>(scope, all, blocks, end - first, office.tickets);
    } else {
      substitute_blocks<small_fronts<T>>(scope, all, blocks, end - first,
                                         reinterpret_cast<unsigned*>(office.boxes + count));
    }
  }
}

#else
SPLA_NEEDS_NVCC(substitute_pass)
#endif

}  // namespace spla::detail
