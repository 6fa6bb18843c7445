// The product over a plan: one kernel for each layout that it uses.
#pragma once

#include <spla/backend/cuda/plan_diagonals.h>
#include <spla/backend/cuda/plan_sweeps.h>
#include <spla/backend/cuda/plan_windows.h>
#include <spla/core/scratch.h>

#include <cstddef>
#include <type_traits>

namespace spla::detail {

#if SPLA_HAS_KERNELS

// The layouts hold different rows, so a kernel may start before the previous one ends. It must not
// finish first, so it gets one extra block that waits for the previous kernel.
template <bool Early, class Product>
__global__ void SPLA_OCCUPANCY(Product::threads, Product::resident_blocks)
    plan_kernel(Product product, unsigned working_blocks) {
  let_next_kernel_start<Early>();
  if (blockIdx.x < working_blocks) {
    product();
  } else {
    await_previous_kernel<Early>();
  }
}

template <bool Early, class Join>
__global__ void plan_join_kernel(Join join) {
  await_previous_kernel<Early>();
  if (grid_thread() < join.layout.block_count) join(grid_thread());
}

// Launches the kernels of one product.
template <bool Early, bool MaySpill>
class plan_launcher {
 public:
  plan_launcher(const device_scope& scope, const plan_hardware& hardware, std::byte* spill_memory)
      : scope_(&scope), hardware_(hardware), spill_memory_(spill_memory) {}

  [[nodiscard]] block_workspace<MaySpill> workspace(std::size_t bytes) const {
    return {bytes, hardware_.spills(bytes) ? spill_memory_ : nullptr};
  }

  template <class Product>
  void launch(std::size_t blocks, int threads, const Product& product,
              const block_workspace<MaySpill>& workspace = {}) {
    if (blocks == 0) return;
    const bool spills = workspace.spilled != nullptr;
    const std::size_t shared_bytes = spills ? 0 : workspace.bytes;
    const bool starts_early = Early && follows_another_ && !spills;
    detail::launch(*scope_, {blocks + (starts_early ? 1 : 0), threads, starts_early, shared_bytes},
                   plan_kernel<Early, Product>, product, static_cast<unsigned>(blocks));
    follows_another_ = true;
  }

  template <bool HasWindow, class Stored, class Input, class Ring>
  void launch_pieces(const window_layout& layout, const Stored* values, const Input* x,
                     const Ring& ring) {
    using product = window_product<Stored, Input, Ring, MaySpill, HasWindow>;
    const auto memory = workspace(product::workspace_bytes(layout));
    const std::size_t at_once =
        memory.spilled != nullptr ? hardware_.processors : layout.block_count;
    for (std::size_t first = 0; first < layout.block_count; first += at_once) {
      launch(lesser(at_once, layout.block_count - first), product::threads_for(layout, hardware_),
             product{layout, values, x, ring, memory, first}, memory);
    }
  }

 private:
  const device_scope* scope_;
  plan_hardware hardware_;
  std::byte* spill_memory_;
  bool follows_another_ = false;
};

template <class Stored, class Input, class Ring, class Planned>
void multiply_plan(const context& ctx, device_memory /*space*/, const plan_arrays<Stored>& plan,
                   const Input* x, const Ring& ring, std::type_identity<Planned> /*sized_for*/) {
  using sum = typename Ring::sum_type;
  constexpr bool early = SPLA_CAN_START_EARLY;
  constexpr bool may_spill = greater(sizeof(sum), sizeof(Input)) > sizeof(Planned);
  using diagonals = strip_product<Stored, Input, Ring>;
  using windows = window_product<Stored, Input, Ring, may_spill, true>;
  using sweeps = sweep_product<Stored, Input, Ring, may_spill>;
  const std::size_t sweep_bytes = sweeps::workspace_bytes(plan.sweeps);
  const std::size_t most_bytes = greater(
      sweep_bytes,
      greater(windows::workspace_bytes(plan.windows), windows::workspace_bytes(plan.gathers)));
  const device_scope scope(ctx);
  scratch_layout layout;
  const auto ends = layout.add<sweep_ends<sum>>(plan.sweeps.block_count);
  const auto spilled = layout.add<std::byte>(
      plan.hardware.spills(most_bytes) ? plan.hardware.processors * most_bytes : 0);
  const scratch memory(scope, layout);

  plan_launcher<early, may_spill> launcher(scope, plan.hardware, memory[spilled]);
  const auto sums = launcher.workspace(sweep_bytes);
  launcher.launch(plan.sweeps.share_count, sweeps::threads,
                  sweeps{plan.sweeps, plan.sweep_values, x, ring, sums, memory[ends]}, sums);
  launcher.template launch_pieces<false>(plan.gathers, plan.gather_values, x, ring);
  launcher.template launch_pieces<true>(plan.windows, plan.window_values, x, ring);
  launcher.launch(ceil_div<std::size_t>(plan.diagonals.strip_count * warp_size, diagonals::threads),
                  diagonals::threads, diagonals{plan.diagonals, plan.diagonal_values, x, ring});
  if (!plan.sweeps.has_split_rows) return;
  detail::launch(scope,
                 {ceil_div<std::size_t>(plan.sweeps.block_count, warp_size), warp_size, early},
                 plan_join_kernel<early, join_swept_row<Ring>>,
                 join_swept_row<Ring>{plan.sweeps, memory[ends], ring});
}

#else
SPLA_NEEDS_NVCC(multiply_plan)
#endif

}  // namespace spla::detail
