// Messages between pairs of ranks, of any length.
#pragma once

#include <spla/core/checked_size.h>
#include <spla/distributed/detail/rank_group.h>

#include <cstddef>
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

}  // namespace spla::detail
