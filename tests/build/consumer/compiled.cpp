// A user's program that solves with the compiled library.
#include <spla/compiled.h>

#include <array>
#include <cmath>
#include <cstdio>
#include <exception>

int main() try {
  const std::array offsets{0, 2, 4};
  const std::array columns{0, 1, 0, 1};
  const std::array values{2.0, 1.0, 1.0, 3.0};
  const std::array b{4.0, 7.0};
  std::array x{0.0, 0.0};
  const auto A = spla::make_csr_matrix_view(2, 2, 4, spla::host_view(offsets.data(), 3),
                                            spla::host_view(columns.data(), 4),
                                            spla::host_view(values.data(), 4));
  spla::compiled::solve(A, spla::host_view(x.data(), 2), spla::host_view(b.data(), 2));
  return std::abs(x[0] - 1) + std::abs(x[1] - 2) < 1e-14 ? 0 : 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
