// Messages from one rank to another.
#pragma once

#include <spla/distributed/detail/rank_group.h>

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

namespace spla::detail {

// Whatever is posted must be waited for before its memory is touched.
class messages {
 public:
  explicit messages(const rank_group& group) : comm_(group.comm()) {}

  template <class T>
  void send(const T* elements, std::size_t count, int to) {
    post(MPI_Isend, reinterpret_cast<const std::byte*>(elements), count * sizeof(T), to);
  }

  template <class T>
  void receive(T* elements, std::size_t count, int from) {
    post(MPI_Irecv, reinterpret_cast<std::byte*>(elements), count * sizeof(T), from);
  }

  void wait() {
    check_mpi(MPI_Waitall(static_cast<int>(posted_.size()), posted_.data(), MPI_STATUSES_IGNORE),
              "exchanging messages");
    posted_.clear();
  }

 private:
  // MPI counts in an int. Parts with one tag arrive in the order in which they were sent.
  template <class Start, class Byte>
  void post(Start start, Byte* bytes, std::size_t size, int peer) {
    constexpr std::size_t longest = std::size_t{1} << 30U;
    for (std::size_t done = 0; done < size; done += longest) {
      const auto length = static_cast<int>(lesser(size - done, longest));
      check_mpi(start(bytes + done, length, MPI_BYTE, peer, 0, comm_, &posted_.emplace_back()),
                "posting a message");
    }
  }

  MPI_Comm comm_;
  std::vector<MPI_Request> posted_;
};

// Items in the order of the ranks that they are for, or from, and how many each rank has.
template <class Item>
struct parcels {
  std::vector<Item> items;
  std::vector<std::uint64_t> counts;
};

// Each rank's items keep their order.
template <class Item, class RankOf>
parcels<Item> sort_by_rank(const rank_group& group, const std::vector<Item>& items,
                           const RankOf& rank_of) {
  parcels<Item> sorted{std::vector<Item>(items.size()), std::vector<std::uint64_t>(group.size())};
  for (const Item& item : items) ++sorted.counts[rank_of(item)];
  std::vector<std::uint64_t> next(sorted.counts.size());
  std::exclusive_scan(sorted.counts.begin(), sorted.counts.end(), next.begin(), std::uint64_t{0});
  for (const Item& item : items) sorted.items[next[rank_of(item)]++] = item;
  return sorted;
}

// Returns what all the ranks have for this one. Collective.
template <class Item>
parcels<Item> deliver(rank_group& group, const parcels<Item>& outgoing) {
  parcels<Item> incoming{{}, outgoing.counts};
  group.agree();
  check_mpi(MPI_Alltoall(MPI_IN_PLACE, 1, MPI_UINT64_T, incoming.counts.data(), 1, MPI_UINT64_T,
                         group.comm()),
            "counting messages");
  group.together(
      [&] { incoming.items.resize(std::reduce(incoming.counts.begin(), incoming.counts.end())); });
  messages posted(group);
  Item* to = incoming.items.data();
  const Item* from = outgoing.items.data();
  for (int rank = 0; rank < group.size(); ++rank) {
    posted.receive(to, incoming.counts[rank], rank);
    posted.send(from, outgoing.counts[rank], rank);
    to += incoming.counts[rank];
    from += outgoing.counts[rank];
  }
  posted.wait();
  return incoming;
}

// The ranks' items end to end on the root, and nothing elsewhere. Collective.
template <class Item>
std::vector<Item> join_on_root(rank_group& group, int root, std::vector<Item> own) {
  parcels<Item> outgoing{std::move(own), std::vector<std::uint64_t>(group.size())};
  outgoing.counts[root] = outgoing.items.size();
  return detail::deliver(group, outgoing).items;
}

}  // namespace spla::detail
