// Sparse Cholesky on real matrices.
#include <spla/direct/cholesky.h>
#include <spla/direct/mixed_cholesky.h>
#include <spla/io/matrix_market.h>

#include <complex>
#include <filesystem>
#include <random>

#include "cholesky_reference.h"
#include "data.h"

namespace cholesky_files_test {
namespace {

template <class T>
void check_file(const std::filesystem::path& path, bool is_positive_definite) {
  spla::csr_matrix<int, T, test::space> A;
  spla::io::read_matrix_market_file(A, path);
  if (!is_positive_definite) {
    CHECK_THROWS_AS(static_cast<void>(spla::direct::cholesky(A)), spla::numerical_exception);
    return;
  }
  std::mt19937 random(1);
  const auto b = test::random_right_side<T>(random, A.num_rows);
  const auto entries = test::exact_entries(A);
  const spla::direct::cholesky_analysis analysis(A);
  test::array<T> x;
  spla::direct::cholesky(A, analysis).solve(x, b);
  CHECK(test::backward_error(entries, x, b) < 1e-14);
  x.clear();
  spla::direct::mixed_cholesky(A, analysis).solve(x, b);
  CHECK(test::backward_error(entries, x, b) < 1e-14);
}

TEST_CASE("sparse Cholesky solves every positive definite file, and refuses the others") {
  const std::filesystem::path folder = test::data_folder("matrices");
  for (const test::table_row& row : test::read_table(folder / "expected.tsv")) {
    if (row.at("rows") != row.at("cols")) continue;
    CAPTURE(row.at("file"));
    if (row.at("field") == "complex") {
      check_file<std::complex<double>>(folder / row.at("file"), row.at("spd") == "yes");
    } else {
      check_file<double>(folder / row.at("file"), row.at("spd") == "yes");
    }
  }
}

}  // namespace
}  // namespace cholesky_files_test
