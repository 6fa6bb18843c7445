// Brings a distributed vector or matrix together on one rank.
#pragma once

#include <spla/distributed/detail/collect.h>

namespace spla::distributed {

/// Gives `whole` all of a distributed vector or matrix on the rank `root`, as `convert` would, and
/// leaves it alone on the others. It is any container or view in either space. The root also needs
/// host memory for every element, or for two 64-bit indices and a value an entry.
///
/// Collective, and waits. Throws `invalid_input_exception` unless all ranks name one root that
/// exists, and otherwise as `convert`.
template <detail::distributed_data Source, detail::operand Whole>
void gather(const context& ctx, const Source& source, Whole&& whole, int root = 0) {
  constexpr const char* call = "distributed::gather";
  detail::with_whole(ctx, call, source, root, [&](const auto& all) {
    detail::convert(ctx, call, all, whole);
    detail::wait_for_stream(ctx, typename detail::view_t<Whole>::memory_space{});
  });
}

/// The same on the default context, once the whole device is idle.
template <detail::distributed_data Source, detail::operand Whole>
void gather(const Source& source, Whole&& whole, int root = 0) {
  using space = detail::space_of<Source, detail::view_t<Whole>>;
  distributed::gather(detail::after_all_streams(space{}), source, whole, root);
}

}  // namespace spla::distributed
