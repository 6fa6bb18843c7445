// y = alpha A x + beta y for slots in any order. Each thread owns a band of rows and takes their
// terms in the order of the slots, so the number of bands does not change the result.
#pragma once

#include <spla/backend/common/slots.h>
#include <spla/backend/host/for_each.h>
#include <spla/backend/host/row_pieces.h>
#include <spla/backend/host/transfer.h>
#include <spla/core/buffer.h>

#include <cstddef>

namespace spla::detail {

struct row_band {
  std::size_t first;
  std::size_t last;
};

struct widen_band {
  row_band* band;
  std::size_t rows;

  template <class Value>
  SPLA_HOST_DEVICE void operator()(std::size_t /*slot*/, std::size_t row, std::size_t /*column*/,
                                   const Value& /*value*/) const {
    row = lesser(row, rows);
    *band = {lesser(band->first, row), greater(band->last, row + 1)};
  }
};

// Rows outside the matrix count as one more row, which is noted instead of summed.
template <class Input, class Sum>
struct add_within_band {
  const Input* x;
  Sum* sums;
  std::size_t rows;
  std::size_t cols;
  bool* has_row_outside;
  row_band band;

  template <class Value>
  SPLA_HOST_DEVICE void operator()(std::size_t /*slot*/, std::size_t row, std::size_t column,
                                   const Value& value) const {
    if (lesser(row, rows) - band.first >= band.last - band.first) return;
    if (row >= rows) {
      *has_row_outside = true;
    } else {
      sums[row] += column < cols ? detail::times<Sum>(value, x[column]) : detail::nan_of<Sum>();
    }
  }
};

// The range of rows that each piece of the slots touches, so that a thread can skip the others.
template <class Slots>
buffer<row_band, host_memory> reach_of_pieces(const context& ctx, const Slots& slots,
                                              std::size_t rows) {
  buffer<row_band, host_memory> reach(ctx, ceil_div(slots.count, host_piece));
  detail::for_each_range(slots.count, [&](std::size_t first, std::size_t last) {
    row_band band{largest_size, 0};
    slots.visit(first, last, widen_band{&band, rows});
    reach.data()[first / host_piece] = band;
  });
  return reach;
}

template <class Slots, class Input, class Sum, class Output>
void multiply_scattered(const context& ctx, host_memory space, const Slots& slots, std::size_t rows,
                        std::size_t cols, const Input* x, row_update<Sum, Output> update) {
  if constexpr (requires { slots.offset_rows(); }) {
    const auto csr = slots.offset_rows();
    if (csr.count != 0) detail::require_rising_offsets(csr.offsets, csr.rows, csr.count);
  }
  bool has_row_outside = false;
  const buffer<Sum, host_memory> storage(ctx, rows);
  Sum* const sums = storage.data();
  detail::clear_bytes(ctx, spla::host_view(sums, rows));
  const auto add_terms = [&](std::size_t piece, row_band band) {
    slots.visit(piece * host_piece, lesser((piece + 1) * host_piece, slots.count),
                add_within_band<Input, Sum>{x, sums, rows, cols, &has_row_outside, band});
  };

  const std::size_t pieces = ceil_div(slots.count, host_piece);
  std::size_t bands = 0;
  SPLA_OMP(parallel reduction(+ : bands) if (pieces >= 8))
  ++bands;
  buffer<row_band, host_memory> reach;
  if (bands > 1) reach = detail::reach_of_pieces(ctx, slots, rows);
  const std::size_t height = ceil_div(rows + 1, bands);
  SPLA_OMP(parallel for if (bands > 1))
  for (std::size_t number = 0; number < bands; ++number) {
    const row_band band{number * height, (number + 1) * height};
    for (std::size_t piece = 0; piece < pieces; ++piece) {
      const row_band reached = bands > 1 ? reach.data()[piece] : band;
      if (reached.first < band.last && band.first < reached.last) add_terms(piece, band);
    }
  }
  if (has_row_outside) {
    fail<format_exception>("multiply", "an index lies outside A; is_valid_matrix says which");
  }
  detail::for_each(ctx, space, rows, update_from_sums<Sum, Sum, Output>{sums, update});
}

}  // namespace spla::detail
