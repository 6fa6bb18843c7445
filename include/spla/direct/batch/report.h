// What a batch tells of its members.
#pragma once

#include <spla/core/exception.h>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

namespace spla::direct {

/// How each member of a batch fared.
struct batch_report {
  /// For each member, nothing or why it has no factor or no solution.
  std::vector<std::optional<numerical_cause>> failures;
  /// The members that the shared pivots did not suit. Each took a `lu` of its own, which is slow.
  std::size_t taken_alone = 0;

  /// Whether no member failed.
  [[nodiscard]] bool succeeded() const {
    return std::ranges::none_of(failures, [](const auto& failure) { return failure.has_value(); });
  }
};

}  // namespace spla::direct
