// Reads a Matrix Market file into CSR once, and prints as JSON what that cost and what it gave.
// compare_reading.py runs this beside SciPy.
#include <spla/csr_matrix.h>
#include <spla/io/matrix_market.h>

#include <bit>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <iostream>

#include "peak_memory.h"

namespace {

// Changes with any bit of any element, and with their order.
template <class Bits, class Array>
std::uint64_t checksum(const Array& array) {
  std::uint64_t sum = 0;
  for (std::size_t k = 0; k < array.size(); ++k) sum += std::bit_cast<Bits>(array[k]) * (2 * k + 1);
  return sum;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "usage: read_matrix_market FILE.mtx\n";
    return 2;
  }
  spla::csr_matrix<int, double, spla::host_memory> matrix;
  const auto start = std::chrono::steady_clock::now();
  spla::io::read_matrix_market_file(matrix, argv[1]);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

  const std::size_t result_bytes = (matrix.num_rows + 1 + matrix.num_entries) * sizeof(int) +
                                   matrix.num_entries * sizeof(double);
  std::cout << R"({"seconds": )" << elapsed.count() << R"(, "peak_bytes": )" << bench::peak_bytes()
            << R"(, "result_bytes": )" << result_bytes << R"(, "matrix": [)" << matrix.num_rows
            << ", " << matrix.num_cols << ", " << matrix.num_entries << ", "
            << checksum<std::uint32_t>(matrix.row_offsets) << ", "
            << checksum<std::uint32_t>(matrix.column_indices) << ", "
            << checksum<std::uint64_t>(matrix.values) << "]}\n";
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
