// A pass of a sparse solve in two kernels, one for the small fronts and one for the large.
//
// Each block of rows loads its part of the factor and then waits for the unknowns that it
// multiplies, which arrive in mailboxes. So the factor streams from memory while the unknowns pass
// up or down the tree, and no stage waits for the whole of another.
#pragma once

#include <spla/backend/cuda/mailbox.h>
#include <spla/direct/substitution/device_plan.h>

#include <cstddef>
#include <cstdint>

namespace spla::detail {

#if SPLA_HAS_KERNELS

inline constexpr int streamed_warps = 8;

// The mailboxes of a right-hand side are numbered as its elements are.
template <class T>
struct streamed_operands {
  substitution_pass pass;
  front_lists lists;
  const front_row_id* pivot_row;
  const factored_front<T>* fronts;
  const std::uint32_t* delayed_from;
  std::size_t front_rows;
  dense_block<T> work;
  mailbox<T>* boxes;
};

// A warp's view of one block of rows. It works in steps, which count a front's rows in the order of
// the pass, so that either pass solves with a lower triangle.
template <class T>
class streamed_block {
 public:
  // The steps that a lane multiplies by at once.
  static constexpr int depth = sizeof(T) > 8 ? 8 : 16;
  static constexpr int staged = warp_size * (depth + 1);

  __device__ streamed_block(const streamed_operands<T>& all, front_block block, std::size_t side,
                            T* staging)
      : all_(all),
        own_(all.fronts[block.front]),
        w_(all.work.data + side * all.work.pitch),
        boxes_(all.boxes + side * all.work.pitch),
        staging_(staging),
        first_(static_cast<int>(block.first)),
        pivots_end_(static_cast<int>(all.pass.is_forward ? own_.pivots : own_.rows)) {}

  // The lane's row times the unknowns of earlier blocks, for one of so many shares of them.
  [[nodiscard]] __device__ T product(int share, int shares) const {
    const int end = lesser(first_, pivots_end_);
    const int tiles = ceil_div(end, depth);
    T sum{};
    for (int left = tiles - share; left > 0; left -= shares) {
      const int start = end - left * depth;
      const int step = start + lane_index();
      const mailbox<T>* const box =
          lane_index() < depth && step >= 0 ? boxes_ + box_of(row_at(step)) : nullptr;
      T tile[depth];
      load(tile, start, end);
      const T x = box != nullptr ? await(*box, first_ - start > 4 * warp_size) : T();
      SPLA_UNROLL()
      for (int k = 0; k < depth; ++k) sum += tile[k] * from_lane(x, k);
    }
    return sum;
  }

  // The lane's element of the right-hand side.
  [[nodiscard]] __device__ T given() const {
    if (!has_row()) return T();
    const std::uint32_t row = row_at(first_ + lane_index());
    const T* const z = w_ + own_.first_summed;
    if (all_.pass.divides) return divided_by_pivot(own_, all_.pass.conjugates, z, row);
    if (!all_.pass.is_forward) return z[row];
    if (row >= own_.summed) return from_children(update_row(row));
    const front_row_id id = id_of(row);
    if (id >= own_.first_row) return w_[id] + from_children(id);
    const std::size_t place = own_.first_summed - all_.front_rows + row;
    return await(
        boxes_[all_.front_rows + all_.delayed_from[2 * place + (all_.pass.reads_u ? 1 : 0)]],
        false);
  }

  // The lane's row of the diagonal block.
  struct diagonal_row {
    T tiles[warp_size / depth][depth];
    T inverse;
    std::size_t place;  // of its result
  };

  __device__ void load(diagonal_row& diagonal) const {
    const int step = first_ + lane_index();
    const bool has_pivot = !all_.pass.is_unit && step < pivots_end_;
    const T pivot = has_pivot ? element(step, step) : T(1);
    SPLA_UNROLL()
    for (int t = 0; t < warp_size / depth; ++t) {
      if (first_ + t * depth < pivots_end_)
        load(diagonal.tiles[t], first_ + t * depth, pivots_end_);
    }
    diagonal.inverse = T(1) / pivot;
    diagonal.place = has_row() ? box_of(row_at(step)) : 0;
  }

  // Solves with the diagonal block, and hands on the result.
  __device__ void finish(const diagonal_row& diagonal, T y) const {
    SPLA_UNROLL()
    for (int k = 0; k < warp_size - 1; ++k) {
      if (first_ + k >= pivots_end_) break;
      const T solved = from_lane(y * diagonal.inverse, k);
      if (lane_index() > k) y -= diagonal.tiles[k / depth][k % depth] * solved;
    }
    y *= diagonal.inverse;
    if (!has_row()) return;
    boxes_[diagonal.place].post(mailbox<T>::holding(y));
    if (row_at(first_ + lane_index()) < own_.pivots) w_[diagonal.place] = y;
  }

 private:
  // Sleeping leaves the L2 cache to the blocks whose turn is near.
  __device__ static T await(const mailbox<T>& box, bool is_far) {
    mailbox<T> found = box.look();
    while (!found.is_full()) {
      if (is_far) __nanosleep(200);
      found = box.look();
    }
    return found.value();
  }

  [[nodiscard]] __device__ bool has_row() const {
    return first_ + lane_index() < static_cast<int>(own_.rows);
  }

  [[nodiscard]] __device__ std::uint32_t row_at(int step) const {
    return all_.pass.is_forward ? step : own_.rows - 1 - step;
  }

  [[nodiscard]] __device__ front_row_id update_row(std::uint32_t row) const {
    return own_.first_update_row + (row - own_.summed);
  }

  [[nodiscard]] __device__ front_row_id id_of(std::uint32_t row) const {
    return own_.ids != nullptr ? own_.ids[(all_.pass.reads_u ? own_.summed : 0) + row]
                               : own_.first_row + row;
  }

  [[nodiscard]] __device__ std::size_t box_of(std::uint32_t row) const {
    if (all_.pass.is_forward) return row < own_.summed ? own_.first_summed + row : update_row(row);
    return row < own_.summed ? id_of(row) : all_.pivot_row[update_row(row)];
  }

  [[nodiscard]] __device__ T from_children(front_row_id row) const {
    // A batch of loads goes first, since each would otherwise wait for the last.
    constexpr front_row_id batch = 4;
    const front_row_id end = all_.lists.source_starts[row + 1];
    T sum{};
    for (front_row_id k = all_.lists.source_starts[row]; k < end; k += batch) {
      front_row_id sources[batch];
      mailbox<T> found[batch];
      SPLA_UNROLL()
      for (front_row_id i = 0; i < batch; ++i)
        sources[i] = all_.lists.sources[lesser(k + i, end - 1)];
      SPLA_UNROLL()
      for (front_row_id i = 0; i < batch; ++i) found[i] = boxes_[sources[i]].look();
      SPLA_UNROLL()
      for (front_row_id i = 0; i < batch; ++i) {
        if (k + i < end)
          sum += found[i].is_full() ? found[i].value() : await(boxes_[sources[i]], true);
      }
    }
    return sum;
  }

  [[nodiscard]] __device__ T element(int step, int earlier) const {
    const std::uint32_t i = row_at(all_.pass.is_forward ? step : earlier);
    const std::uint32_t j = row_at(all_.pass.is_forward ? earlier : step);
    const std::size_t at = all_.pass.reads_u
                               ? j + std::size_t{i} * own_.summed +
                                     std::size_t{lesser(i, own_.summed)} * (own_.rows - own_.summed)
                               : i + std::size_t{j} * own_.rows;
    const T value = detail::load<reuse::once>(own_.panel + at);
    return all_.pass.conjugates ? spla::conj(value) : value;
  }

  // The lane's row from step `start` on, with zeros outside the front and from step `end` on. Where
  // a row's elements lie side by side, the warp reads along them and then transposes.
  __device__ void load(T (&tile)[depth], int start, int end) const {
    const int rows = static_cast<int>(own_.rows);
    if (all_.pass.is_forward != all_.pass.reads_u) {
      SPLA_UNROLL()
      for (int k = 0; k < depth; ++k) {
        const bool exists = has_row() && start + k >= 0 && start + k < end;
        tile[k] = exists ? element(first_ + lane_index(), start + k) : T();
      }
      return;
    }
    constexpr int at_once = warp_size / depth;
    const int row = lane_index() / depth;
    const int column = lane_index() % depth;
    SPLA_UNROLL()
    for (int k = 0; k < depth; ++k) {
      const int step = first_ + k * at_once + row;
      const bool exists = step < rows && start + column >= 0 && start + column < end;
      tile[k] = exists ? element(step, start + column) : T();
    }
    __syncwarp();
    SPLA_UNROLL()
    for (int k = 0; k < depth; ++k) staging_[(k * at_once + row) * (depth + 1) + column] = tile[k];
    __syncwarp();
    SPLA_UNROLL()
    for (int k = 0; k < depth; ++k) tile[k] = staging_[lane_index() * (depth + 1) + k];
  }

  const streamed_operands<T>& all_;
  factored_front<T> own_;
  T* w_;
  mailbox<T>* boxes_;
  T* staging_;
  int first_;       // step
  int pivots_end_;  // the step after the last pivot's
};

// Each warp takes a block of a small front. For a large front, one warp prepares the diagonal block
// while the others share the product.
template <class T, bool IsLarge>
__global__ void SPLA_OCCUPANCY(streamed_warps* warp_size, (sizeof(T) > 8 ? 1 : 2))
    substitution_kernel(const __grid_constant__ streamed_operands<T> all, const front_block* blocks,
                        std::size_t tasks, unsigned* tickets) {
  using block_type = streamed_block<T>;
  __shared__ shared_array<T, streamed_warps * block_type::staged> staging;
  const std::size_t ticket = take_ticket(tickets);
  const std::size_t task = IsLarge ? ticket : ticket * streamed_warps + warp_index();
  if (task >= tasks) return;
  const std::size_t number = all.work.cols == 1 ? task : task / all.work.cols;
  T* const mine = staging.data() + warp_index() * block_type::staged;
  const block_type block(all, blocks[number], task - number * all.work.cols, mine);
  typename block_type::diagonal_row diagonal;
  if constexpr (!IsLarge) {
    const T given = block.given();
    const T y = given - block.product(0, 1);
    block.load(diagonal);
    block.finish(diagonal, y);
  } else {
    T y{};
    if (warp_index() == 0) {
      y = block.given();
      block.load(diagonal);
    } else {
      const T sum = block.product(warp_index() - 1, streamed_warps - 1);
      __syncwarp();
      mine[lane_index()] = sum;
    }
    __syncthreads();
    if (warp_index() != 0) return;
    SPLA_UNROLL()
    for (int warp = 1; warp < streamed_warps; ++warp)
      y -= mine[warp * block_type::staged + lane_index()];
    block.finish(diagonal, y);
  }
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
  const streamed_operands<T> all{pass,
                                 tree.lists(),
                                 tree.pivot_row.data(),
                                 plan.fronts.data(),
                                 plan.delayed_from.data(),
                                 tree.schedule.front_rows,
                                 work,
                                 office.boxes};
  const std::size_t stages = tree.schedule.stages.size();
  for (const bool is_large : {!pass.is_forward, pass.is_forward}) {
    const front_block_list<device_memory>& list = plan.list(pass.is_forward, is_large);
    const std::size_t first =
        list.before[pass.is_forward ? pass.first_stage : stages - pass.end_stage];
    const std::size_t end =
        list.before[pass.is_forward ? pass.end_stage : stages - pass.first_stage];
    const std::size_t tasks = (end - first) * work.cols;
    detail::launch(scope,
                   {is_large ? tasks : ceil_div<std::size_t>(tasks, streamed_warps),
                    streamed_warps * warp_size},
                   is_large ? substitution_kernel<T, true> : substitution_kernel<T, false>, all,
                   list.blocks.data() + first, tasks,
                   is_large ? office.tickets : reinterpret_cast<unsigned*>(office.boxes + count));
  }
}

#else
SPLA_NEEDS_NVCC(substitute_pass)
#endif

}  // namespace spla::detail
