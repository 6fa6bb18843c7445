// A stable radix sort of keys with a payload.
#pragma once

#include <spla/backend/host/for_each.h>
#include <spla/backend/host/scan.h>
#include <spla/views/array_view.h>

#include <cstddef>
#include <utility>
#include <vector>

namespace spla::detail {

// Sorts by the low `bits` of the keys. Returns true if the result is in the spare arrays.
template <class Key, class Payload>
bool radix_sort(const context& ctx, host_memory space, std::size_t count, int bits, Key* keys,
                Payload* payload, Key* spare_keys, Payload* spare_payload) {
  constexpr int digit_bits = 8;
  constexpr std::size_t digits = std::size_t{1} << digit_bits;
  constexpr std::size_t piece_size = 8 * host_piece;
  const std::size_t pieces = ceil_div(count, piece_size);

  std::pair from{keys, payload};
  std::pair to{spare_keys, spare_payload};
  std::vector<std::size_t> starts(digits * pieces);  // by digit, then by piece

  for (int shift = 0; shift < bits; shift += digit_bits) {
    const std::size_t mask = (std::size_t{1} << lesser(digit_bits, bits - shift)) - 1;
    const auto visit = [&](std::size_t piece, const auto& action) {
      for (std::size_t i = piece * piece_size; i < lesser(count, (piece + 1) * piece_size); ++i) {
        action(i, (from.first[i] >> shift) & mask);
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
  return from.first != keys;
}

}  // namespace spla::detail
