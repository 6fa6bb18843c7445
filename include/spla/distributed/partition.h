// Which rank holds which rows.
#pragma once

#include <spla/core/checked_size.h>
#include <spla/distributed/detail/rank_group.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

namespace spla {
namespace detail {

struct partition_access;

}  // namespace detail

namespace distributed {

/// Splits the indices from 0 to `size()` into one consecutive run for each rank of a communicator,
/// in the order of the ranks. A run may be empty. spla works on its own duplicate of the
/// communicator, so the caller may go on using theirs, or free it. Copies are cheap, and only
/// making one is collective.
class partition {
 public:
  /// Has no indices and no communicator; collective calls throw if they are given it.
  partition() = default;

  /// This rank holds the next `local_size` indices. Collective. Throws `invalid_input_exception`
  /// for a negative size, a null or inter-communicator, or if MPI is not running.
  partition(MPI_Comm comm, std::size_t local_size)
      : partition(name, detail::rank_group::of(name, comm), local_size) {}

  /// `size` indices in runs that differ by one at most, the longer first. Collective. Throws as the
  /// constructor, and if the ranks give different sizes.
  static partition even(MPI_Comm comm, std::size_t size) {
    return even(name, detail::rank_group::of(name, comm), size);
  }

  // No moves, so that a moved-from object can still take part in collective calls.
  partition(const partition&) = default;
  partition& operator=(const partition&) = default;
  ~partition() = default;

  /// This process's number in the communicator, and how many it has.
  [[nodiscard]] int rank() const { return shared_ ? shared_->group->rank() : 0; }
  [[nodiscard]] int num_ranks() const { return shared_ ? shared_->group->size() : 0; }

  /// The indices of all ranks together.
  [[nodiscard]] std::size_t size() const { return shared_ ? shared_->starts.back() : 0; }

  /// This rank's first index, and how many it holds.
  [[nodiscard]] std::size_t first() const { return shared_ ? first(rank()) : 0; }
  [[nodiscard]] std::size_t local_size() const { return shared_ ? local_size(rank()) : 0; }

  /// The same for any rank. Each throws `invalid_input_exception` if there is no such rank.
  [[nodiscard]] std::size_t first(int of_rank) const {
    if (of_rank < 0 || of_rank >= num_ranks()) {
      detail::fail(name, "there is no rank ", of_rank, " among ", num_ranks());
    }
    return shared_->starts[of_rank];
  }
  [[nodiscard]] std::size_t local_size(int of_rank) const {
    const std::size_t start = first(of_rank);
    return shared_->starts[of_rank + 1] - start;
  }

  /// The rank that holds an index. Throws `invalid_input_exception` if none does.
  [[nodiscard]] int owner(std::size_t index) const {
    if (index >= size()) detail::fail(name, "there is no index ", index, " among ", size());
    const std::vector<std::size_t>& starts = shared_->starts;
    return static_cast<int>(std::ranges::upper_bound(starts, index) - starts.begin()) - 1;
  }

  /// Whether both have the same runs on the same communicator.
  friend bool operator==(const partition& a, const partition& b) {
    return a.shared_ == b.shared_ || (a.shared_ && b.shared_ && *a.shared_ == *b.shared_);
  }

 private:
  friend detail::partition_access;
  using group_pointer = std::shared_ptr<detail::rank_group>;
  static constexpr std::string_view name = "distributed::partition";

  struct runs {
    group_pointer group;
    std::vector<std::size_t> starts;

    bool operator==(const runs&) const = default;
  };

  partition(std::string_view call, const group_pointer& group, std::size_t local_size) {
    group->together([&] { detail::require_size(call, "the local size", local_size); });
    std::vector<std::size_t> starts{0};
    group->attempt([&, sizes = group->values_of_all(local_size)] {
      for (const std::size_t count : sizes) {
        starts.push_back(starts.back() + count);
        if (starts.back() > detail::largest_size) detail::fail(call, "the size overflows 64 bits");
      }
    });
    group->agree();
    shared_ = std::make_shared<const runs>(runs{group, std::move(starts)});
  }

  static partition even(std::string_view call, const group_pointer& group, std::size_t size) {
    group->together([&] { detail::require_size(call, "the size", size); });
    group->require_same(call, "the size", size);
    const auto ranks = static_cast<std::size_t>(group->size());
    return {call, group, size / ranks + (std::cmp_less(group->rank(), size % ranks) ? 1 : 0)};
  }

  std::shared_ptr<const runs> shared_;
};

}  // namespace distributed

namespace detail {

struct partition_access {
  using partition = distributed::partition;

  static const std::shared_ptr<rank_group>& group(std::string_view call, const partition& runs) {
    if (!runs.shared_) fail(call, "an operand is default-constructed, so it has no communicator");
    require_mpi_running(call);
    return runs.shared_->group;
  }

  // `size` indices, shared evenly by the ranks of another partition. Collective.
  static partition even(std::string_view call, const partition& model, std::size_t size) {
    return partition::even(call, group(call, model), size);
  }

  // With `local_size` on this rank, among the ranks of another partition. Collective.
  static partition with_size(std::string_view call, const partition& model,
                             std::size_t local_size) {
    return {call, group(call, model), local_size};
  }

  static bool share_ranks(const partition& a, const partition& b) {
    return a.shared_ && b.shared_ && a.shared_->group == b.shared_->group;
  }
};

inline rank_group& group_of(std::string_view call, const distributed::partition& runs) {
  return *partition_access::group(call, runs);
}

inline void require_same_ranks(std::string_view call, std::string_view name,
                               const distributed::partition& runs, std::string_view model_name,
                               const distributed::partition& model) {
  if (partition_access::share_ranks(runs, model)) return;
  fail(call, name, " and ", model_name, " are not on the same communicator");
}

// Throws unless each rank's own run agrees with every other rank's copy of the partition.
// Collective; it must come after an `agree`.
inline void require_one_partition(std::string_view call, std::string_view name,
                                  const distributed::partition& runs) {
  rank_group& group = group_of(call, runs);
  const std::vector<std::size_t> sizes = group.values_of_all(runs.local_size());
  group.together([&] {
    for (int rank = 0; rank < group.size(); ++rank) {
      if (sizes[rank] == runs.local_size(rank)) continue;
      fail(call, "the ranks give different partitions of ", name, ": rank ", rank, " holds ",
           sizes[rank], " in its own but ", runs.local_size(rank), " in another's");
    }
  });
}

// `model_name` is such as "x" or "A", and `unit` such as "elements" or "columns".
inline void require_partition(std::string_view call, std::string_view name,
                              const distributed::partition& runs, std::string_view model_name,
                              const distributed::partition& model, std::string_view unit) {
  if (runs == model) return;
  require_same_ranks(call, name, runs, model_name, model);
  if (runs.size() != model.size()) {
    fail(call, name, " has ", runs.size(), " elements but ", model_name, " has ", model.size(), " ",
         unit);
  }
  int rank = 0;
  while (runs.local_size(rank) == model.local_size(rank)) ++rank;
  fail(call, "rank ", rank, " holds ", runs.local_size(rank), " elements of ", name, " but ",
       model.local_size(rank), " ", unit, " of ", model_name);
}

}  // namespace detail
}  // namespace spla
