// Makes an exception in the caller's own code on one rank an exception on all.
#pragma once

#include <spla/distributed/detail/rank_group.h>

#include <optional>
#include <type_traits>
#include <utility>

namespace spla::distributed {

/// Returns what `work()` returns, unless that throws on some rank; then it throws on all, as
/// spla's own calls do. The work may make spla's collective calls on `comm`, but no others, and
/// must let their exceptions pass. Collective.
template <class Work>
auto collectively(MPI_Comm comm, Work&& work) {
  const auto group = detail::rank_group::of("distributed::collectively", comm);
  using result = std::decay_t<decltype(work())>;
  if constexpr (std::is_void_v<result>) {
    group->together([&] { work(); });
  } else {
    std::optional<result> made;
    group->together([&] { made.emplace(work()); });
    return *std::move(made);  // NOLINT(bugprone-unchecked-optional-access): or it has thrown
  }
}

}  // namespace spla::distributed
