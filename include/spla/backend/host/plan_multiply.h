// The product over a plan's layouts.
#pragma once

#include <spla/backend/common/plan_layouts.h>
#include <spla/backend/host/for_each.h>
#include <spla/backend/host/for_each_team.h>
#include <spla/backend/host/row_pieces.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace spla::detail {

// Fixed figures, so that results do not depend on the machine or the number of threads.
inline plan_hardware hardware_of(const context& /*ctx*/, host_memory /*space*/) {
  return {.processors = 64, .workspace_bytes = 512 << 10, .line_bytes = 64, .packs_steps = false};
}

template <class T>
[[gnu::always_inline]] inline void prefetch_run_ahead(const T* first, std::size_t count) {
  for (std::size_t k = 0; k < count; k += ceil_div<std::size_t>(64, sizeof(T))) {
    prefetch_ahead(first + k);
  }
}

template <class Stored, class Input, class Ring>
void multiply_strip(const diagonal_layout& layout, const diagonal_layout::strip strip,
                    const Stored* values, const Input* x, const Ring ring) {
  constexpr std::uint32_t lanes = diagonal_layout::slice_rows;
  std::array<typename Ring::sum_type, lanes> sums;
  sums.fill(ring.zero());
  values += strip.first_value;
  std::uint32_t done = 0;
  for (std::size_t s = strip.first_slot; s < strip.first_slot + strip.slots; ++s) {
    const diagonal_layout::slot slot = layout.slots[s];
    prefetch_run_ahead(values, lanes);
    if (slot.rows == UINT32_MAX) {
      const Input* const run = x + slot.column(0);
      SPLA_OMP(simd)
      for (std::size_t i = 0; i < lanes; ++i) {
        sums[i] = ring.add(sums[i], ring.term(values[i], detail::read(run[i])));
      }
      values += lanes;
    } else {
      for (std::uint32_t left = slot.rows; left != 0; left &= left - 1) {
        const auto i = static_cast<std::uint32_t>(std::countr_zero(left));
        sums[i] = ring.add(sums[i], ring.term(*values++, detail::read(x[slot.column(i)])));
      }
    }
    if (!slot.ends_slice()) continue;
    const std::size_t count = lesser(strip.rows - done, lanes);
    for (std::size_t i = 0; i < count; ++i) ring.finish(strip.first_row + done + i, sums[i]);
    sums.fill(ring.zero());
    done += lanes;
  }
}

template <class Stored, class Input, class Ring>
void multiply_strips(const context& /*ctx*/, host_memory /*space*/, const diagonal_layout& layout,
                     const Stored* values, const Input* x, const Ring& ring) {
  constexpr std::size_t per_task = 32;
  const std::size_t strips = layout.strip_count;
  detail::for_each_piece(ceil_div(strips, per_task), [&](std::size_t task) {
    for (std::size_t s = task * per_task; s < lesser(strips, (task + 1) * per_task); ++s) {
      detail::multiply_strip(layout, layout.strips[s], values, x, ring);
    }
  });
}

template <class Input>
const compute_t<Input>* load_window(const window_layout& layout, const window_layout::block& block,
                                    const Input* x) {
  constexpr std::size_t run = 4;     // a fixed count makes vector moves
  constexpr std::size_t lead = 128;  // scattered granules miss the cache, so ask early
  auto* const window = thread_workspace<compute_t<Input>, window_layout>(layout.widest_window);
  const std::uint32_t* const firsts = layout.granules + block.first_granule;
  const std::size_t granule = std::size_t{1} << layout.granule_bits;
  const std::size_t cols = layout.cols;
  for (std::size_t ahead = 0; ahead < block.granules + lead; ++ahead) {
    if (ahead < block.granules) {
      __builtin_prefetch(x + firsts[ahead]);
      __builtin_prefetch(x + lesser(firsts[ahead] + granule, cols) - 1);
    }
    if (ahead < lead) continue;
    const std::size_t g = ahead - lead;
    const Input* const from = x + firsts[g];
    auto* const to = window + g * granule;
    const std::size_t count = lesser(granule, cols - firsts[g]);
    std::size_t k = 0;
    for (; k + run <= count; k += run) {
      SPLA_OMP(simd)
      for (std::size_t i = 0; i < run; ++i) to[k + i] = detail::read(from[k + i]);
    }
    for (; k < count; ++k) to[k] = detail::read(from[k]);
  }
  return window;
}

// A 16-bit number in an array of words.
struct [[gnu::may_alias]] half_word {
  std::uint16_t number;
};

// `x` is the block's window, or all of x. Leaves each piece's sum at its home.
template <bool HasWindow, class Stored, class Input, class Ring>
void multiply_slice(const window_layout& layout, const window_layout::block& block, std::uint32_t s,
                    const Stored* values, const Input* x, const Ring ring,
                    typename Ring::sum_type* sums) {
  constexpr std::size_t each = window_layout::slice_pieces;
  const std::uint32_t* const index = layout.words + block.first_word;
  const window_layout::slice slice{index[block.slices_at() + s]};
  const half_word* const pieces = reinterpret_cast<const half_word*>(index) + s * each;
  const auto piece = [&](std::size_t i) { return window_layout::piece{pieces[i].number}; };
  const auto used = lesser<std::size_t>(each, block.pieces - s * each);
  std::array<typename Ring::sum_type, each> sorted;
  sorted.fill(ring.zero());
  const std::uint32_t* const levels = index + slice.first_word();
  const std::uint32_t* next = levels + (HasWindow ? slice.depth() : 0);
  const half_word* places = nullptr;
  std::ptrdiff_t shift = 0;  // the steps since the last level that had places
  std::size_t count = used;
  for (std::size_t k = 0; k < slice.depth(); ++k) {
    const std::size_t first = block.first_value + slice.first_value() + k * each;
    while (std::cmp_less_equal(piece(count - 1).length(), k)) --count;
    if constexpr (HasWindow) {
      const window_layout::level level{levels[k]};
      shift = level.width() != 0 ? 0 : shift + level.least_step();
      if (level.width() != 0) places = reinterpret_cast<const half_word*>(next);
      prefetch_run_ahead(places, each);
      next += level.words();
    } else {
      prefetch_run_ahead(layout.columns + first, each);
    }
    prefetch_run_ahead(values + first, each);
    const auto add_terms = [&](std::size_t terms) {
      SPLA_OMP(simd)
      for (std::size_t i = 0; i < terms; ++i) {
        const std::ptrdiff_t at = HasWindow ? places[i].number + shift : layout.columns[first + i];
        sorted[i] = ring.add(sorted[i], ring.term(values[first + i], detail::read(x[at])));
      }
    };
    if (count == each) {
      add_terms(each);  // a fixed count needs no remainder loop
    } else {
      add_terms(count);
    }
  }
  for (std::size_t i = 0; i < used; ++i) sums[piece(i).home()] = sorted[i];
}

template <bool HasWindow, class Stored, class Input, class Ring>
void multiply_pieces(const window_layout& layout, const window_layout::block block,
                     const Stored* values, const Input* x, const Ring ring) {
  using sum_type = typename Ring::sum_type;
  auto* const sums = thread_workspace<sum_type, window_layout::block>(layout.most_pieces);
  for (std::uint32_t s = 0; s < block.slices(); ++s)
    detail::multiply_slice<HasWindow>(layout, block, s, values, x, ring, sums);
  if (!block.splits_rows()) {
    for (std::size_t r = 0; r < block.rows; ++r) ring.finish(block.first_row + r, sums[r]);
    return;
  }
  const std::uint32_t* const ends = layout.words + block.first_word + block.row_ends_at();
  std::size_t piece = 0;
  for (std::uint32_t r = 0; r < block.rows; ++r) {
    const std::size_t end = window_layout::half_of(ends, r + 1);
    sum_type sum = sums[piece];
    for (++piece; piece < end; ++piece) sum = ring.add(sum, sums[piece]);
    ring.finish(block.first_row + r, sum);
  }
}

template <class Stored, class Input, class Ring, class Sum = typename Ring::sum_type>
sweep_ends<Sum> multiply_sweep(const sweep_layout layout, const sweep_layout::block block,
                               const Stored* values, const Input* x, const Ring ring) {
  constexpr std::uint32_t group = sweep_layout::group;
  constexpr std::uint32_t lead = 4 * group;  // how far ahead x is prefetched
  auto* const sums = thread_workspace<Sum, sweep_layout>(layout.largest_block);
  std::fill_n(sums, block.sums, ring.zero());
  for (std::uint32_t first = 0; first < block.entries; first += group) {
    const std::size_t at = block.first_value + first;
    const std::uint32_t base = layout.bases[at / group];
    prefetch_run_ahead(values + at, group);
    prefetch_run_ahead(layout.entries + at, group);
    if (first + lead + group <= block.entries) {
      const std::uint32_t later = layout.bases[(at + lead) / group];
      for (std::uint32_t i = 0; i < group; ++i)
        __builtin_prefetch(x + layout.column(later, layout.entries[at + lead + i], i));
    }
    for (std::uint32_t i = 0; i < lesser(group, block.entries - first); ++i) {
      const sweep_layout::entry entry = layout.entries[at + i];
      const Sum term = ring.term(values[at + i], detail::read(x[layout.column(base, entry, i)]));
      sums[entry.sum()] = ring.add(sums[entry.sum()], term);
    }
  }
  std::uint32_t next = 0;
  const auto sum_up_to = [&](std::uint32_t end) {
    Sum sum = ring.zero();
    for (; next < end; ++next) sum = ring.add(sum, sums[next]);
    return sum;
  };
  sweep_ends<Sum> ends{ring.zero(), ring.zero()};
  for (std::uint32_t row = block.first_row; row < block.end_row; ++row) {
    const Sum sum = sum_up_to(layout.row_sums[row + 1] - block.first_sum);
    if (row == block.first_row && block.earlier_blocks != 0) {
      ends.head = sum;
    } else {
      ring.finish(layout.matrix_row(row), sum);
    }
  }
  ends.tail = sum_up_to(block.sums);
  return ends;
}

template <class Stored, class Input, class Ring, class Planned>
void multiply_plan(const context& ctx, host_memory space, const plan_arrays<Stored>& plan,
                   const Input* x, const Ring& ring, std::type_identity<Planned> /*sized_for*/) {
  const std::size_t sweeps = plan.sweeps.block_count;
  auto* const ends = thread_workspace<sweep_ends<typename Ring::sum_type>, void>(sweeps);
  detail::for_each_piece(sweeps, [&](std::size_t b) {
    ends[b] =
        detail::multiply_sweep(plan.sweeps, plan.sweeps.blocks[b], plan.sweep_values, x, ring);
  });
  const join_swept_row<Ring> join{plan.sweeps, ends, ring};
  for (std::size_t b = 0; b < sweeps; ++b) join(b);
  detail::for_each_piece(plan.windows.block_count, [&](std::size_t b) {
    detail::multiply_pieces<true>(plan.windows, plan.windows.blocks[b], plan.window_values,
                                  detail::load_window(plan.windows, plan.windows.blocks[b], x),
                                  ring);
  });
  detail::for_each_piece(plan.gathers.block_count, [&](std::size_t b) {
    detail::multiply_pieces<false>(plan.gathers, plan.gathers.blocks[b], plan.gather_values, x,
                                   ring);
  });
  detail::multiply_strips(ctx, space, plan.diagonals, plan.diagonal_values, x, ring);
}

}  // namespace spla::detail
