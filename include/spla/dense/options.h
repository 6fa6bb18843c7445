// The options of a dense solve: where it runs, and whether A may be nearly singular.
//   spla::dense::solve(D, x, b, spla::nearly_singular::allow);
#pragma once

#include <spla/core/device_scope.h>
#include <spla/views/operand.h>

#include <concepts>
#include <cstdint>
#include <type_traits>

namespace spla {

/// What to do with a matrix that is singular to working precision: `refuse` throws. `allow` is for
/// methods such as inverse iteration, which want the direction of a huge solution. LU and QR then
/// replace a zero pivot by a tiny one; Cholesky's pivots must still be positive.
enum class nearly_singular : std::uint8_t { refuse, allow };

namespace dense {

/// In place of a context, makes a dense solve or factor of host data run on that context's GPU. The
/// transfers are done for the caller. A plain context never moves work away from its data.
class on_device : public context {
 public:
  explicit on_device(const context& ctx = default_context()) : context(ctx) {}
};

}  // namespace dense

namespace detail {

template <class Context, class Matrix>
using work_space = std::conditional_t<std::same_as<Context, dense::on_device>, device_memory,
                                      typename bare<Matrix>::memory_space>;

}  // namespace detail
}  // namespace spla
