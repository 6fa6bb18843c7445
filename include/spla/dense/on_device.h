// Asks a dense solve to run on the GPU, wherever its operands are.
#pragma once

#include <spla/memory.h>
#include <spla/views/operand.h>

#include <concepts>
#include <type_traits>

namespace spla {
namespace dense {

/// In place of a context, makes a dense solve or factor of host data run on that context's GPU. The
/// transfers are done for the caller. A plain context never moves work away from its data.
class on_device : public context {
 public:
  explicit on_device(const context& ctx = default_context()) : context(ctx) {}
};

}  // namespace dense

namespace detail {

template <class Context>
concept any_context = std::derived_from<Context, context>;

template <class Context, class Matrix>
using work_space = std::conditional_t<std::same_as<Context, dense::on_device>, device_memory,
                                      typename bare<Matrix>::memory_space>;

}  // namespace detail
}  // namespace spla
