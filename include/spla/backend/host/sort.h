// A stable radix sort of keys with a payload.
#pragma once

#include <spla/backend/host/for_each.h>
#include <spla/backend/host/scan.h>
#include <spla/core/buffer.h>
#include <spla/views/array_view.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace spla::detail {

// Orders the payload by the low `bits` of the keys. The keys are left in no particular order.
template <class Payload>
void sort_by_key(const context& ctx, host_memory space, array_view<std::uint64_t, host_memory> keys,
                 array_view<Payload, host_memory> payload, int bits) {
  constexpr int digit_bits = 8;
  constexpr std::size_t digits = std::size_t{1} << digit_bits;
  constexpr std::size_t piece_size = 8 * host_piece;
  const std::size_t count = keys.size();
  const std::size_t pieces = ceil_div(count, piece_size);

  const buffer<std::uint64_t, host_memory> spare_keys(ctx, count);
  const buffer<Payload, host_memory> spare_payload(ctx, count);
  std::pair from{keys.raw_data(), payload.raw_data()};
  std::pair to{spare_keys.data(), spare_payload.data()};
  std::vector<std::size_t> starts(digits * pieces);  // by digit, then by piece

  for (int shift = 0; shift < bits; shift += digit_bits) {
    const auto visit = [&](std::size_t piece, const auto& action) {
      for (std::size_t i = piece * piece_size; i < lesser(count, (piece + 1) * piece_size); ++i) {
        action(i, (from.first[i] >> shift) % digits);
      }
    };
    detail::for_each_piece(pieces, [&](std::size_t piece) {
      std::size_t tally[digits] = {};
      visit(piece, [&](std::size_t /*i*/, std::size_t digit) { ++tally[digit]; });
      for (std::size_t d = 0; d < digits; ++d) starts[d * pieces + piece] = tally[d];
    });
    detail::exclusive_scan(ctx, space, spla::make_array1d_view(starts));
    detail::for_each_piece(pieces, [&](std::size_t piece) {
      std::size_t next[digits];
      for (std::size_t d = 0; d < digits; ++d) next[d] = starts[d * pieces + piece];
      visit(piece, [&](std::size_t i, std::size_t digit) {
        to.first[next[digit]] = from.first[i];
        to.second[next[digit]++] = from.second[i];
      });
    });
    std::swap(from, to);
  }
  if (from.second != payload.raw_data()) std::copy_n(from.second, count, payload.raw_data());
}

}  // namespace spla::detail
