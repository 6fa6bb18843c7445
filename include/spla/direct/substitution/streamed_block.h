// A warp's part in a sparse solve on the device: one block of a front's rows.
#pragma once

#include <spla/backend/cuda/mailbox.h>
#include <spla/direct/substitution/device_plan.h>

#include <cstddef>
#include <cstdint>

#if SPLA_HAS_KERNELS
namespace spla::detail {

// The mailboxes of a right-hand side are numbered as its elements are.
template <class T>
struct streamed_operands {
  substitution_pass pass;
  front_lists lists;
  const factored_front<T>* fronts;
  const std::uint32_t* delayed_from;
  std::size_t front_rows;
  dense_block<T> work;
  mailbox<T>* boxes;
};

// It works in steps, which count a front's rows in the order of the pass, so that either pass
// solves with a lower triangle. A tile is `Depth` steps of each lane's row, left of the diagonal.
template <class T, int Depth>
class streamed_block {
 public:
  static constexpr int staged = warp_size * (Depth + 1);

  struct tile {
    T at[Depth];
  };

  __device__ streamed_block(const streamed_operands<T>& all, front_block block, std::size_t side,
                            T* staging)
      : all_(all),
        own_(all.fronts[block.front]),
        first_element_(side * all.work.pitch),
        staging_(staging),
        first_(static_cast<int>(block.first)),
        end_(lesser(static_cast<int>(all.pass.is_forward ? own_.pivots : own_.rows),
                    first_ + warp_size)) {}

  // The whole work of the block, by this warp alone.
  __device__ void solve() const {
    int start = first_tile();
    tile next = fetch(start);
    const T pivot = own_pivot();
    T y = given();
    y -= product<warp_size>(start, Depth, next);
    const T inverse = T(1) / conjugated(pivot);
    const std::size_t box = own_box();
    y *= inverse;
    SPLA_UNROLL(1)
    for (start = first_; start < end_; start += Depth) {
      const tile row = scaled(by_rows(next), inverse);
      next = fetch(start + Depth);
      substitute(row, start, y);
    }
    hand_on(y, box);
  }

  // One of so many shares of the lane's row times the unknowns of earlier blocks.
  [[nodiscard]] __device__ T share_of_product(int share, int shares) const {
    const int start = first_tile() + share * Depth;
    tile next = fetch(start);
    return product<Depth>(start, shares * Depth, next);
  }

  // Gets everything ready, and then solves with the diagonal block as soon as await_product()
  // returns the sum of those shares.
  template <class AwaitProduct>
  __device__ void solve_after(const AwaitProduct& await_product) const {
    constexpr int count = warp_size / Depth;
    T y = given();
    const T pivot = own_pivot();
    tile rows[count];
    SPLA_UNROLL()
    for (int t = 0; t < count; ++t) rows[t] = fetch(first_ + t * Depth);
    const std::size_t box = own_box();
    const T inverse = T(1) / conjugated(pivot);
    SPLA_UNROLL()
    for (int t = 0; t < count; ++t) rows[t] = scaled(by_rows(rows[t]), inverse);
    y = (y - await_product()) * inverse;
    SPLA_UNROLL()
    for (int t = 0; t < count; ++t) {
      if (first_ + t * Depth < end_) substitute(rows[t], first_ + t * Depth, y);
    }
    hand_on(y, box);
  }

 private:
  [[nodiscard]] __device__ int product_end() const { return lesser(first_, end_); }

  // The tiles end with the product, so the first may start before step 0.
  [[nodiscard]] __device__ int first_tile() const {
    return product_end() - round_up(product_end(), Depth);
  }

  // Takes every tile that is `stride` after the last, and waits for `Span` unknowns at a time.
  // `next` is the tile at `start`, and is left as the one after the product.
  template <int Span>
  [[nodiscard]] __device__ T product(int start, int stride, tile& next) const {
    const int end = product_end();
    const auto box_from = [&](int step) -> const mailbox<T>* {
      const int mine = step + lane_index();
      const bool is_needed = lane_index() < Span && mine >= 0 && mine < end;
      return is_needed ? boxes() + box_of(row_at(mine)) : nullptr;
    };
    int base = end - round_up(greater(end - start, 0), Span);  // of the next unknowns to wait for
    const mailbox<T>* next_box = box_from(base);
    int known = start;
    T x{};
    T sum{};
    SPLA_UNROLL(1)
    for (; start < end; start += stride) {
      const tile row = by_rows(next);
      next = fetch(start + stride);
      if (start >= known) {
        const mailbox<T>* const box[] = {next_box};
        known = base + Span;
        base += greater(Span, stride);
        next_box = box_from(base);
        x = await_sum(box);
      }
      SPLA_UNROLL()
      for (int k = 0; k < Depth; ++k) sum += row.at[k] * from_lane(x, start + Span - known + k);
    }
    return sum;
  }

  // Solves for a tile's unknowns, with a unit diagonal. Taking two at once halves the number of
  // exchanges that wait for each other.
  __device__ void substitute(const tile& row, int start, T& y) const {
    SPLA_UNROLL()
    for (int k = 0; k < Depth; k += 2) {
      const int lane = start - first_ + k;
      const T link = from_lane(row.at[k], lane + 1);
      const T upper = from_lane(y, lane);
      const T lower = from_lane(y, lane + 1) - link * upper;
      y -= row.at[k] * upper;
      y -= row.at[k + 1] * lower;
      // Its own sum may round differently, and the rows below must get the very value that is kept.
      if (lane_index() == lane + 1) y = lower;
    }
  }

  __device__ static tile scaled(tile row, T factor) {
    SPLA_UNROLL()
    for (T& element : row.at) element *= factor;
    return row;
  }

  // The lane's element of the right-hand side.
  [[nodiscard]] __device__ T given() const {
    const std::uint32_t row = own_row();
    if (!all_.pass.is_forward) {
      if (!has_row()) return T();
      const T* const z = elements() + own_.first_summed;
      return all_.pass.divides ? divided_by_pivot(own_, all_.pass.conjugates, z, row) : z[row];
    }
    const front_row_id id = row < own_.summed ? id_of(row) : update_row(row);
    const bool is_delayed = row < own_.summed && id < own_.first_row;
    const T own = row < own_.summed && !is_delayed ? elements()[id] : T();
    const T sum = own + from_children(id, has_row() && !is_delayed);
    if (!lane_team::any(is_delayed)) return sum;
    const std::size_t place = own_.first_summed - all_.front_rows + row;
    const std::size_t side = all_.pass.reads_u ? 1 : 0;
    const mailbox<T>* const box[] = {
        is_delayed ? boxes() + all_.front_rows + all_.delayed_from[2 * place + side] : nullptr};
    return sum + await_sum(box);
  }

  __device__ void hand_on(T y, std::size_t box) const {
    if (!has_row()) return;
    boxes()[box].post(mailbox<T>::holding(y));
    if (own_row() < own_.pivots) elements()[box] = y;
  }

  // The sum of what arrives in those mailboxes that are not null. The warp waits as one: lanes that
  // left the loop apart would stay apart, which makes each later exchange many times slower.
  template <int Count>
  __device__ static T await_sum(const mailbox<T>* const (&awaited)[Count]) {
    mailbox<T> found[Count] = {};
    for (bool is_missing = true; is_missing; is_missing = lane_team::any(is_missing)) {
      SPLA_UNROLL()
      for (int i = 0; i < Count; ++i) {
        if (awaited[i] != nullptr) found[i] = awaited[i]->look();
      }
      is_missing = false;
      SPLA_UNROLL()
      for (const mailbox<T>& each : found) is_missing |= !each.is_full();
    }
    T sum = found[0].value();
    SPLA_UNROLL()
    for (int i = 1; i < Count; ++i) sum += found[i].value();
    return sum;
  }

  [[nodiscard]] __device__ T* elements() const { return all_.work.data + first_element_; }
  [[nodiscard]] __device__ mailbox<T>* boxes() const { return all_.boxes + first_element_; }

  [[nodiscard]] __device__ bool has_row() const {
    return first_ + lane_index() < static_cast<int>(own_.rows);
  }

  [[nodiscard]] __device__ int row_at(int step) const {
    return all_.pass.is_forward ? step : static_cast<int>(own_.rows) - 1 - step;
  }

  [[nodiscard]] __device__ std::uint32_t own_row() const { return row_at(first_ + lane_index()); }
  [[nodiscard]] __device__ std::size_t own_box() const { return has_row() ? box_of(own_row()) : 0; }

  [[nodiscard]] __device__ T own_pivot() const {
    if (all_.pass.is_unit || first_ + lane_index() >= end_) return T(1);
    return detail::load<reuse::once>(own_.panel + own_row() * (std::size_t{own_.rows} + 1));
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
    return row < own_.summed ? id_of(row) : all_.lists.pivot_row[update_row(row)];
  }

  [[nodiscard]] __device__ T from_children(front_row_id row, bool has_any) const {
    // A batch of loads goes first, since each would otherwise wait for the last.
    constexpr front_row_id batch = 4;
    front_row_id k = has_any ? all_.lists.source_starts[row] : 0;
    const front_row_id end = has_any ? all_.lists.source_starts[row + 1] : 0;
    T sum{};
    for (; lane_team::any(k < end); k = lesser(k + batch, end)) {
      front_row_id sources[batch] = {};
      const mailbox<T>* awaited[batch];
      SPLA_UNROLL()
      for (front_row_id i = 0; i < batch; ++i) {
        if (k + i < end) sources[i] = all_.lists.sources[k + i];
      }
      SPLA_UNROLL()
      for (front_row_id i = 0; i < batch; ++i)
        awaited[i] = k + i < end ? boxes() + sources[i] : nullptr;
      sum += await_sum(awaited);
    }
    return sum;
  }

  [[nodiscard]] __device__ T conjugated(T value) const {
    return all_.pass.conjugates ? spla::conj(value) : value;
  }

  // Whether a row's elements lie side by side. The warp then reads along the rows, and transposes.
  [[nodiscard]] __device__ bool is_transposed() const {
    return all_.pass.is_forward == all_.pass.reads_u;
  }

  // Starts to load a tile, with zeros where there are no elements. A lane reads one place in
  // consecutive columns of the front, which from `summed` on are shorter if they are U's.
  [[nodiscard]] __device__ tile fetch(int start) const {
    const auto rows = static_cast<int>(own_.rows);
    const auto summed = static_cast<int>(own_.summed);
    const int step = first_ + (is_transposed() ? lane_index() / Depth * Depth : lane_index());
    const int earlier = start + (is_transposed() ? lane_index() % Depth : 0);
    const int low = is_transposed() ? earlier + 1 - step : -start;
    int high = step < rows ? lesser(end_, step) - start : 0;
    if (is_transposed()) high = earlier >= 0 && earlier < end_ ? rows - step : 0;

    const int column = row_at(is_transposed() ? step : earlier);
    const int shorter = all_.pass.reads_u ? summed : rows;
    const T* from = own_.panel + std::int64_t{column} * shorter +
                    std::int64_t{lesser(column, summed)} * (rows - shorter) +
                    row_at(is_transposed() ? earlier : step);
    const int turn = all_.pass.is_forward ? summed - column : column - summed;
    const int before_turn = all_.pass.is_forward ? rows : -shorter;
    const int after_turn = all_.pass.is_forward ? shorter : -rows;
    tile loaded{};
    if (start >= end_) return loaded;
    SPLA_UNROLL()
    for (int k = 0; k < Depth; ++k) {
      if (k >= low && k < high) loaded.at[k] = detail::load<reuse::once>(from);
      from += k < turn ? before_turn : after_turn;
    }
    return loaded;
  }

  // Gives each lane its own row of a tile that was fetched.
  [[nodiscard]] __device__ tile by_rows(tile loaded) const {
    SPLA_UNROLL()
    for (T& element : loaded.at) element = conjugated(element);
    if (!is_transposed()) return loaded;
    const int first = lane_index() / Depth * Depth * (Depth + 1) + lane_index() % Depth;
    __syncwarp();
    SPLA_UNROLL()
    for (int k = 0; k < Depth; ++k) staging_[first + k * (Depth + 1)] = loaded.at[k];
    __syncwarp();
    SPLA_UNROLL()
    for (int k = 0; k < Depth; ++k) loaded.at[k] = staging_[lane_index() * (Depth + 1) + k];
    return loaded;
  }

  const streamed_operands<T>& all_;
  factored_front<T> own_;
  std::size_t first_element_;  // of its right-hand side
  T* staging_;
  int first_;  // step
  int end_;    // of the steps that it multiplies by or solves for
};

}  // namespace spla::detail
#endif
