// What the benchmarks that mpirun starts share. nvcc builds them for the device.
#pragma once

#include <malloc.h>
#include <spla/distributed.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <stdexcept>
#include <string>

namespace bench::ranks {

#if defined(__CUDACC__)
using space = spla::device_memory;
#else
using space = spla::host_memory;
#endif

namespace dist = spla::distributed;
using spread_matrix = dist::csr_matrix<int, double, space>;
using spread_vector = dist::vector<double, space>;

// Calls visit(column, value) for a row's entries, in order.
template <class Visit>
void poisson_row(std::int64_t side, std::int64_t row, const Visit& visit) {
  const std::array strides{side * side, side, std::int64_t{1}};
  for (const std::int64_t step : strides) {
    if (row / step % side != 0) visit(row - step, -1.0);
  }
  visit(row, 6.0);
  for (const std::int64_t step : {strides[2], strides[1], strides[0]}) {
    if (row / step % side != side - 1) visit(row + step, -1.0);
  }
}

inline spla::csr_matrix<std::int64_t, double, space> poisson_rows(std::int64_t side,
                                                                  const dist::partition& runs) {
  spla::csr_matrix<std::int64_t, double, spla::host_memory> rows(runs.local_size(), runs.size(),
                                                                 7 * runs.local_size());
  std::int64_t entries = 0;
  for (std::size_t i = 0; i < rows.num_rows; ++i) {
    poisson_row(side, runs.first() + i, [&](std::int64_t column, double value) {
      rows.column_indices[entries] = column;
      rows.values[entries++] = value;
    });
    rows.row_offsets[i + 1] = entries;
  }
  rows.resize(rows.num_rows, rows.num_cols, entries);
  return rows;
}

inline void require(bool is_right, const std::string& what) {
  dist::collectively(MPI_COMM_WORLD, [&] {
    if (!is_right) throw std::runtime_error(what + " gave a wrong result");
  });
}

// Until the slowest rank has finished.
template <class Call>
double milliseconds(int repeats, const Call& call) {
  const auto now = [] {
    spla::default_context().synchronize();
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime();
  };
  const double start = now();
  for (int k = 0; k < repeats; ++k) call();
  return 1000 * (now() - start) / repeats;
}

inline double heap_megabytes() {
  const auto heap = mallinfo2();
  return 1e-6 * static_cast<double>(heap.uordblks + heap.hblkhd);
}

// Returns the program's exit status.
template <class Work>
int run_on_ranks(const Work& work) {
  int threads = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &threads);
  int status = 0;
  try {
#if defined(__CUDACC__)
    dist::select_device(MPI_COMM_WORLD);
#endif
    work();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    status = 1;
  }
  MPI_Finalize();
  return status;
}

}  // namespace bench::ranks
