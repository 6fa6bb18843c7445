// Loads or generates a sparse matrix, multiplies it by a vector of ones and times the product.
// A host compiler builds it for the host, and nvcc builds it for the GPU.
#include <spla/assemble.h>
#include <spla/blas.h>
#include <spla/csr_matrix.h>
#include <spla/io/matrix_market.h>
#include <spla/multiply.h>
#include <spla/system.h>

#include <algorithm>
#include <chrono>
#include <complex>
#include <iostream>
#include <vector>

namespace {

#if defined(__CUDACC__)
using space = spla::device_memory;
#else
using space = spla::host_memory;
#endif

template <class Value>
using matrix = spla::csr_matrix<int, Value, space>;

// The Laplacian of an n x n grid, from one triplet for each point and two for each edge.
matrix<double> laplacian(int n) {
  std::vector<int> rows;
  std::vector<int> columns;
  std::vector<double> values;
  const auto add = [&](int i, int j, double value) {
    rows.push_back(i);
    columns.push_back(j);
    values.push_back(value);
  };
  const auto connect = [&](int i, int j) {
    add(i, j, -1);
    add(j, i, -1);
  };
  const int points = n * n;
  for (int i = 0; i < points; ++i) {
    add(i, i, 4);
    if (i % n > 0) connect(i, i - 1);
    if (i >= n) connect(i, i - n);
  }
  matrix<double> A;
  spla::assemble(A, points, points, rows, columns, values);
  return A;
}

template <class Value>
matrix<Value> load(const char* path) {
  matrix<Value> A;
  spla::io::read_matrix_market_file(A, path);
  return A;
}

template <class Value>
void multiply_and_report(const matrix<Value>& A, const char* description) {
  std::cout << "A is " << A.num_rows << " x " << A.num_cols << " with " << A.num_entries
            << " entries: " << description << '\n';

  const spla::array1d<Value, space> x(A.num_cols, Value(1));
  spla::array1d<Value, space> y(A.num_rows);
  spla::multiply(A, x, y);

  constexpr std::size_t shown = 4;
  std::cout << "With x all ones, y = A x =";
  for (std::size_t i = 0; i < std::min(shown, y.size()); ++i) {
    const Value element = y[i];
    std::cout << ' ' << element;
  }
  std::cout << (y.size() > shown ? " ..." : "") << "\n|y| = " << spla::blas::nrm2(y) << '\n';

  constexpr int repeats = 100;
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < repeats; ++i) spla::multiply(A, x, y);
  spla::default_context().synchronize();
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  std::cout << "One product takes " << time.count() / repeats << " microseconds (mean of "
            << repeats << ")\n";
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc > 2) {
    std::cerr << "Usage: demo [file.mtx]\n";
    return 2;
  }
  if constexpr (std::same_as<space, spla::host_memory>) {
    std::cout << "Running on the host\n";
  } else if (const auto gpus = spla::devices(); !gpus.empty()) {
    std::cout << "Running on the GPU: " << gpus.front().name << '\n';
  } else {
    std::cerr << "There is no GPU that CUDA " << spla::runtime_version() << " can use.\n";
    return 77;  // scripts/demo then runs the host build
  }

  if (argc == 1) {
    multiply_and_report(laplacian(1000), "the Laplacian of a 1000 x 1000 grid");
  } else if (spla::io::read_matrix_market_header_file(argv[1]).field ==
             spla::io::matrix_market_field::complex) {
    multiply_and_report(load<std::complex<double>>(argv[1]), argv[1]);
  } else {
    multiply_and_report(load<double>(argv[1]), argv[1]);
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
