// The options and the description of an `spmv_plan`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ostream>
#include <string_view>
#include <vector>

#include <spla/core/description.h>

namespace spla {

/// Where a plan's products read the values.
enum class plan_storage : std::uint8_t {
  /// In the plan's own copy. The matrix may then change or be freed; see `update_values`.
  copy,
  /// In a copy rounded to float, or to complex float. Products keep the precision of the vectors.
  float_copy,
  /// In the matrix itself, which must outlive the plan and stay where it is. Products see new
  /// values at once, and are as fast as those without a plan.
  no_copy
};

/// The choices for `spmv_plan`.
struct plan_options {
  plan_storage storage = plan_storage::copy;

  /// The most memory that a plan with a copy may hold. If it needs more, its constructor throws.
  std::size_t max_bytes = SIZE_MAX;
};

/// The part of a matrix that a plan keeps in one layout.
struct plan_layout {
  /// "diagonals", "windows", "gathers" or "sweeps"; with no copy, "original".
  std::string_view name;
  std::size_t rows = 0;
  std::size_t entries = 0;
};

/// What `spmv_plan::describe` returns.
struct plan_description : description {
  plan_storage storage = plan_storage::copy;

  /// The layouts in use. Each row is in exactly one.
  std::vector<plan_layout> layouts;
};

/// Writes the line that every `description` has, one for the storage, and one for each layout.
inline std::ostream& operator<<(std::ostream& stream, const plan_description& plan) {
  stream << static_cast<const description&>(plan) << "  with ";
  if (plan.storage == plan_storage::no_copy) {
    stream << "no copy";
  } else {
    stream << (plan.storage == plan_storage::copy ? "a copy" : "a float copy");
  }
  stream << " of the values\n";
  for (const plan_layout& layout : plan.layouts) {
    stream << "  " << layout.name << ": " << layout.rows << " rows, " << layout.entries
           << " entries\n";
  }
  return stream;
}

}  // namespace spla
