// The summary that plans, factors and hierarchies give of themselves.
#pragma once

#include <cstddef>
#include <ostream>
#include <string_view>

namespace spla {

/// What `describe()` returns, for every plan, sparse factor, analysis and multigrid hierarchy.
struct description {
  /// Such as "sum plan" or "Cholesky factor".
  std::string_view kind;

  /// The shape of the matrix that the object represents or produces.
  std::size_t rows = 0;
  std::size_t cols = 0;

  /// The entries of that matrix; for a factor or a hierarchy, those that it holds.
  std::size_t entries = 0;

  /// The memory that the object holds in its memory space.
  std::size_t bytes = 0;
};

/// Writes one line.
inline std::ostream& operator<<(std::ostream& stream, const description& object) {
  return stream << object.kind << ": " << object.rows << " x " << object.cols << ", "
                << object.entries << " entries, " << object.bytes << " bytes\n";
}

}  // namespace spla
