// spla::solve on real matrices.
#include <spla/io/matrix_market.h>
#include <spla/solve.h>

#include <complex>
#include <filesystem>
#include <set>
#include <string>

#include "data.h"
#include "pivoting_reference.h"

namespace test::solving_files {
namespace {

template <class T>
void check_file(const std::filesystem::path& path) {
  spla::csr_matrix<int, T, space> A;
  spla::io::read_matrix_market_file(A, path);
  const auto entries = exact_entries(A);
  std::vector<T> known(A.num_cols);
  for (std::size_t j = 0; j < known.size(); ++j) known[j] = 1 + static_cast<double>(j % 7) / 8;
  array<T> b(A.num_rows);
  spla::multiply(A, array<T>(known), b);
  array<T> x;
  const spla::solve_report report = spla::solve(A, x, b);
  const std::set<std::string> singular{"ex6", "mhd1280a_converted", "ceres_6_1384_converted",
                                       "lp_ship04l"};
  CHECK(report.is_singular == singular.contains(path.stem().stem()));
  CHECK(relative_residual(A, x, b) < 1e-10);
  if (report.is_singular || A.num_rows != A.num_cols) return;
  CHECK(pivoting::componentwise_error(entries, x, b) < 1e-14);
  std::vector<exact> errors = exact_elements(x);
  for (std::size_t j = 0; j < known.size(); ++j) errors[j] -= exactly(known[j]);
  CHECK(largest_of(errors) < 10 * report.error_estimate);
}

TEST_CASE("solve answers a consistent system with each file's matrix") {
  for (const char* folder : {"matrices", "systems"}) {
    for (const auto& file : std::filesystem::directory_iterator(data_folder(folder))) {
      // The votes take minutes without optimization.
      if (file.path().extension() != ".gz" || file.path().stem().stem() == "wiki-Vote_converted")
        continue;
      CAPTURE(file.path());
      if (spla::io::read_matrix_market_header_file(file.path()).field ==
          spla::io::matrix_market_field::complex) {
        check_file<std::complex<double>>(file.path());
      } else {
        check_file<double>(file.path());
      }
    }
  }
}

TEST_CASE("solve names an inconsistent system, and fits one with dependent columns") {
  spla::csr_matrix<int, double, space> A;
  array<double> x;
  spla::io::read_matrix_market_file(A, data_folder("matrices") / "ex6.mtx.gz");
  check_throws<spla::numerical_exception>([&] { spla::solve(A, x, array<double>(A.num_rows, 1)); },
                                          {"inconsistent"});

  // The least residual is that of a dense QR factorization, by LAPACK.
  spla::io::read_matrix_market_file(A, data_folder("matrices") / "ceres_6_1384_converted.mtx.gz");
  const array<double> b(A.num_rows, 1);
  spla::solve(A, x, b);
  CHECK(relative_residual(A, x, b) * std::sqrt(A.num_rows) ==
        doctest::Approx(0.248971).epsilon(1e-5));
}

}  // namespace
}  // namespace test::solving_files
