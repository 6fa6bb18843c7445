// Times the ranks' reading of a file, and checks the matrix that they get.
// Usage: mpirun -n <ranks> distributed_reading FILE.mtx|FILE.spla [points a side]
// Given a side, it writes the file instead: a 7-point stencil with random values.
#include <spla/distributed.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <stdexcept>
#include <string>

#include "peak_memory.h"
#include "ranks.h"

namespace {

using namespace bench::ranks;

double value_at(std::size_t row, std::size_t column) {
  return spla::random_array<double>(column + 1, row)[column];
}

void write_file(const std::filesystem::path& path, std::int64_t side) {
  const auto runs = dist::partition::even(MPI_COMM_WORLD, side * side * side);
  auto own = poisson_rows(side, runs);
  for (std::size_t i = 0; i < own.num_rows; ++i) {
    for (auto k = own.row_offsets[i]; k < own.row_offsets[i + 1]; ++k)
      own.values[k] = value_at(runs.first() + i, own.column_indices[k]);
  }
  const spread_matrix A(MPI_COMM_WORLD, own);
  const double time = milliseconds(1, [&] {
    if (path.extension() == ".spla") {
      spla::io::write_binary_file(A, path);
    } else {
      spla::io::write_matrix_market_file(A, path);
    }
  });
  if (runs.rank() == 0) std::printf("%d ranks write in %.0f ms\n", runs.num_ranks(), time);
}

void read_file(const std::filesystem::path& path) {
  spread_matrix A(MPI_COMM_WORLD);
  const std::size_t peak_before = bench::peak_bytes();
  const double heap_before = heap_megabytes();
  const double time = milliseconds(1, [&] {
    if (path.extension() == ".spla") {
      spla::io::read_binary_file(A, path);
    } else {
      spla::io::read_matrix_market_file(A, path);
    }
  });
  double peak = 1e-6 * static_cast<double>(bench::peak_bytes() - peak_before);
  MPI_Allreduce(MPI_IN_PLACE, &peak, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  const double held = heap_megabytes() - heap_before;

  const dist::partition& runs = A.row_partition();
  spread_vector y(runs);
  spla::multiply(A, spread_vector(runs, 1.0), y);
  const std::int64_t side = std::lround(std::cbrt(runs.size()));
  bool is_right = true;
  for (std::size_t i = 0; i < runs.local_size(); ++i) {
    double error = y.local()[i];
    const auto row = static_cast<std::int64_t>(runs.first() + i);
    poisson_row(side, row,
                [&](std::int64_t column, double /*value*/) { error -= value_at(row, column); });
    is_right = is_right && std::abs(error) < 1e-13;
  }
  require(is_right, "reading");
  if (runs.rank() != runs.num_ranks() / 2) return;
  const double csr =
      1e-6 * static_cast<double>(12 * A.num_entries + 4 * A.num_rows) / runs.num_ranks();
  std::printf(
      "%d ranks read in %.0f ms; a rank's peak is %.1f MB, its matrix %.1f MB, its rows as CSR "
      "%.1f MB\n",
      runs.num_ranks(), time, peak, held, csr);
}

}  // namespace

int main(int argc, char** argv) {
  return run_on_ranks([&] {
    if (argc == 2) {
      read_file(argv[1]);
      return;
    }
    const int side = argc == 3 ? std::stoi(argv[2]) : 0;
    if (side < 1 || side > 100000)
      throw std::invalid_argument("usage: FILE [a side from 1 to 100000]");
    write_file(argv[1], side);
  });
}
