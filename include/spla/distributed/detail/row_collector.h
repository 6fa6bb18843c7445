// Builds each rank's sorted rows from entries that any rank finds. Duplicates add up in the order
// of the ranks, and on one rank in the order in which they were found.
#pragma once

#include <spla/distributed/detail/messages.h>
#include <spla/distributed/partition.h>
#include <spla/io/detail/destination.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <iterator>
#include <string_view>
#include <utility>
#include <vector>

namespace spla::detail {

template <class Element>
class row_collector {
  using index = std::int64_t;
  using value = compute_t<Element>;
  using entry = bucket_entry<index, value>;  // while it travels, its row is in the whole matrix
  using merger = bucket_merger<index, Element>;

 public:
  // What was found in one piece of the input.
  struct piece {
    bucketed_chunk<entry> own;
    std::vector<entry> others;
  };

  // One thread's entries since its last piece.
  class finder {
   public:
    finder(const context& ctx, row_collector& to, bool drops_others)
        : own_(ctx, to.store_),
          first_(to.rows_.first()),
          count_(to.rows_.local_size()),
          drops_others_(drops_others) {}

    void add(std::size_t row, std::size_t column, const value& found, bool is_mirror = false) {
      if (row - first_ < count_) {
        own_.add(row - first_, column, found, is_mirror);
      } else if (!drops_others_) {
        others_.push_back({2 * row + (is_mirror ? 1 : 0), static_cast<index>(column), found});
      }
    }

    piece finish_chunk() {
      piece made{own_.finish_chunk(), others_};
      others_.clear();
      return made;
    }

   private:
    bucket_filler<index, value> own_;
    std::vector<entry> others_;
    std::size_t first_;
    std::size_t count_;
    bool drops_others_;
  };

  // About so many entries are expected on all ranks together.
  row_collector(std::string_view call, const distributed::partition& rows, std::size_t expected)
      : call_(call), rows_(rows), store_(rows.local_size(), expected / rows.num_ranks()) {}

  void keep(piece found) { pieces_.push_back(std::move(found)); }

  // Calls add(k, a finder) for each k below `count`.
  template <class Add>
  void find_each(const context& ctx, std::size_t count, const Add& add) {
    finder to(ctx, *this, false);
    for (std::size_t k = 0; k < count; ++k) {
      add(k, to);
      if ((k + 1) % piece_entries == 0 || k + 1 == count) keep(to.finish_chunk());
    }
  }

  // Sends each entry to its rank, a share at a time, and stores this rank's rows in a container.
  // Collective.
  template <class To>
  void finish(const context& ctx, std::size_t cols, To& to) {
    constexpr std::size_t rounds = 64;
    rank_group& group = group_of(call_, rows_);
    std::vector<typename merger::chunk_list> by_rank(group.size());
    const std::size_t in_a_round = ceil_div(pieces_.size(), rounds);
    while (group.any(!pieces_.empty())) {
      std::vector<entry> outgoing;
      for (std::size_t k = 0; k < in_a_round && !pieces_.empty(); ++k, pieces_.pop_front()) {
        by_rank[group.rank()].emplace_back().data = std::move(pieces_.front().own);
        std::vector<entry>& others = pieces_.front().others;
        std::ranges::copy(others, std::back_inserter(outgoing));
        return_to_system(others.data(), others.size());
      }
      const auto owner = [&](const entry& each) { return rows_.owner(each.row_in_bucket()); };
      take(ctx, detail::deliver(group, sort_by_rank(group, std::exchange(outgoing, {}), owner)),
           by_rank);
    }
    typename merger::chunk_list chunks;
    for (auto& some : by_rank) std::ranges::move(some, std::back_inserter(chunks));
    detail::store_arrays(
        ctx, call_, rows_.local_size(), cols,
        merger(call_, store_, chunks, row_storage_for<To>, rows_.first()).merge(ctx), to);
  }

 private:
  static constexpr std::size_t piece_entries = 32768;

  void take(const context& ctx, const parcels<entry>& arrived,
            std::vector<typename merger::chunk_list>& by_rank) {
    bucket_filler<index, value> own(ctx, store_);
    const entry* next = arrived.items.data();
    for (std::size_t rank = 0; rank < by_rank.size(); ++rank) {
      for (std::size_t left = arrived.counts[rank]; left-- > 0; ++next) {
        own.add(next->row_in_bucket() - rows_.first(), next->column, next->value,
                next->is_mirror());
        if (left % piece_entries == 0) by_rank[rank].emplace_back().data = own.finish_chunk();
      }
    }
  }

  std::string_view call_;
  distributed::partition rows_;
  bucket_store<entry> store_;
  std::deque<piece> pieces_;
};

}  // namespace spla::detail
