// Enough of a pattern to tell it from another.
#pragma once

#include <spla/core/exception.h>
#include <spla/core/owner_shape.h>

#include <cstdint>
#include <string_view>

namespace spla::detail {

// What a plan remembers of an operand. Once moved from, it is of a 0 x 0 matrix.
struct pattern_mark : owner_shape {
  std::uint64_t hash = 0;

  [[nodiscard]] bool matches(const pattern_mark& given) const {
    return given.num_rows == num_rows && given.num_cols == num_cols &&
           given.num_entries == num_entries && given.hash == hash;
  }

  void require_same(std::string_view call, std::string_view name, const pattern_mark& given) const {
    if (given.num_rows != num_rows || given.num_cols != num_cols ||
        given.num_entries != num_entries) {
      fail(call, name, " is ", given.num_rows, " x ", given.num_cols, " with ", given.num_entries,
           " entries but was planned as ", num_rows, " x ", num_cols, " with ", num_entries);
    }
    if (given.hash != hash) {
      fail(call, name, "'s pattern is not the one that was planned; make a new plan");
    }
  }
};

}  // namespace spla::detail
