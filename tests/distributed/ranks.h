// What the tests on several ranks share. Every rank makes the same whole problem from a seed, and
// hands spla only its own part. They use CHECK alone: a rank that left a test would hang the
// others.
#pragma once

#include <spla/distributed.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <random>
#include <string>
#include <vector>

#include "reference.h"

namespace test {

template <class T>
using spread_vector = spla::distributed::vector<T, space>;

template <class T>
using spread_matrix = spla::distributed::csr_matrix<int, T, space>;

// These are destroyed after MPI_Finalize.
inline spread_matrix<double> lasting_matrix;
inline spread_vector<double> lasting_vector;

// Starts MPI on first use, and ends it at exit.
inline MPI_Comm world() {
  struct running_mpi {
    running_mpi() {
      int provided = 0;
      MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
#if defined(SPLA_TEST_ON_DEVICE)
      spla::distributed::select_device(MPI_COMM_WORLD);
#endif
    }
    running_mpi(const running_mpi&) = delete;
    running_mpi& operator=(const running_mpi&) = delete;
    ~running_mpi() { MPI_Finalize(); }
  };
  static const running_mpi mpi;
  return MPI_COMM_WORLD;
}

inline int my_rank() {
  int rank = 0;
  MPI_Comm_rank(world(), &rank);
  return rank;
}

inline int rank_count() {
  int count = 0;
  MPI_Comm_size(world(), &count);
  return count;
}

inline bool is_last_rank() { return my_rank() == rank_count() - 1; }

using host_rows = spla::csr_matrix<std::int64_t, double, spla::host_memory>;

inline std::string on_last_rank() {
  return rank_count() == 1 ? "" : "(on rank " + std::to_string(rank_count() - 1) + ")";
}

inline bool same_matrix(const host_rows& a, const host_rows& b) {
  return a.num_rows == b.num_rows && a.num_cols == b.num_cols && a.row_offsets == b.row_offsets &&
         a.column_indices == b.column_indices && same_bits(to_std(a.values), to_std(b.values));
}

template <class T>
bool is_same_on_all_ranks(T value) {
  std::vector<T> all(rank_count());
  MPI_Allgather(&value, sizeof(T), MPI_BYTE, all.data(), sizeof(T), MPI_BYTE, world());
  return same_bits(all, std::vector<T>(all.size(), value));
}

// Uneven runs. One cut in three repeats the one before, which leaves a rank nothing.
inline spla::distributed::partition random_partition(std::mt19937& random, std::size_t size) {
  std::vector<std::size_t> cuts{0, size};
  for (int rank = 1; rank < rank_count(); ++rank) {
    const std::size_t cut = random() % (size + 1);
    cuts.push_back(below(random, 3) == 0 ? cuts[random() % cuts.size()] : cut);
  }
  std::ranges::sort(cuts);
  return {world(), cuts[my_rank() + 1] - cuts[my_rank()]};
}

template <class T>
std::vector<T> own_part(const spla::distributed::partition& runs, const std::vector<T>& whole) {
  return {whole.data() + runs.first(), whole.data() + runs.first() + runs.local_size()};
}

template <class T>
spread_vector<T> spread(const spla::distributed::partition& runs, const std::vector<T>& whole) {
  return {runs, own_part(runs, whole)};
}

template <class T>
auto own_rows(const spla::distributed::partition& rows, const entry_list<T>& whole) {
  entry_list<T> own{rows.local_size(), whole.cols, {}};
  for (entry<T> e : whole.entries) {
    e.row -= static_cast<int>(rows.first());
    if (e.row >= 0 && e.row < static_cast<int>(own.rows)) own.entries.push_back(e);
  }
  return own.template csr<std::int64_t>();
}

// All of a vector on every rank, by plain MPI.
template <class T>
std::vector<T> joined(const spread_vector<T>& x) {
  const std::vector<T> own = to_std(x.local());
  std::vector<T> whole(x.size());
  std::ranges::copy(own, whole.data() + x.partition().first());
  MPI_Allreduce(MPI_IN_PLACE, whole.data(), static_cast<int>(whole.size() * sizeof(T)), MPI_BYTE,
                MPI_BOR, world());
  return whole;
}

}  // namespace test
