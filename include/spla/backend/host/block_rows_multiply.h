// A product over any ring for compressed rows. Pieces of work hold about as many blocks plus rows.
#pragma once

#include <spla/backend/common/block_rows.h>
#include <spla/backend/host/for_each.h>
#include <spla/backend/host/row_pieces.h>

#include <cstddef>

namespace spla::detail {

template <class Rows>
void multiply_block_rows(const context& /*ctx*/, host_memory /*space*/, const Rows& rows) {
  if constexpr (!Rows::is_scalar)
    detail::require_rising_offsets(rows.offsets, rows.count, rows.blocks);
  const auto rows_ended_within = [&](std::size_t steps) {
    return detail::count_below(rows.offsets + 1, rows.count, steps, 1);
  };
  detail::for_each_range(rows.count + rows.blocks, [&](std::size_t first, std::size_t last) {
    const Rows local = rows;  // so that stores cannot alias its members
    const std::size_t end = rows_ended_within(last);
    for (std::size_t i = rows_ended_within(first); i < end; ++i) {
      for (unsigned line = 0; line < local.height(); ++line) {
        local.ring.finish(
            i * local.height() + line,
            local.template sum<1>(line, local.offset(i), local.offset(i + 1), std::size_t{1}));
      }
    }
  });
}

}  // namespace spla::detail
