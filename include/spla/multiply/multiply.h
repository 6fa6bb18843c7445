// The products of a sparse matrix. Each format's header brings what its own products need.
#pragma once

#include <spla/multiply/block.h>
#include <spla/multiply/semiring.h>
#include <spla/multiply/sparse.h>
#include <spla/multiply/vector.h>

namespace spla {

/// Does not compile, and says how to wrap the pointer.
template <class... Arguments>
  requires(bare_pointer<Arguments> || ...)
auto multiply(const Arguments&... /*arguments*/) {
  return detail::refuse_bare_pointer<Arguments...>();
}

}  // namespace spla
