// Sparse LU and L D L^T on real matrices.
#include <spla/dense/lu.h>
#include <spla/direct/ldlt.h>
#include <spla/direct/lu.h>
#include <spla/io/matrix_market.h>

#include <complex>
#include <filesystem>
#include <set>
#include <string>

#include "data.h"
#include "pivoting_reference.h"

namespace test::pivoting_files {
namespace {

template <class T>
void check_file(const std::filesystem::path& path, bool is_symmetric) {
  spla::csr_matrix<int, T, space> A;
  spla::io::read_matrix_market_file(A, path);
  const std::set<std::string> singular{"ex6", "mhd1280a_converted", "wiki-Vote_converted"};
  if (singular.contains(path.stem().stem())) {
    check_throws<spla::numerical_exception>([&] { return spla::direct::lu(A); }, {"singular"});
    return;
  }
  std::mt19937 random(1);
  const auto b = random_right_side<T>(random, A.num_rows);
  const auto check = [&](const auto& factor) {
    array<T> x;
    factor.solve(x, b);
    CHECK(backward_error(exact_entries(A), x, b) < 4e-15);
  };
  check(spla::direct::lu(A));
  if (!is_symmetric) return;
  const spla::direct::ldlt factor(A);
  check(factor);
  if (path.stem().stem() == "hangGlider_2")
    CHECK(factor.inertia() == spla::direct::matrix_inertia{914, 733});
}

TEST_CASE("dense factors too refuse a matrix whose rank rests on its rounding errors") {
  spla::array2d<double, space, spla::column_major> A;
  spla::io::read_matrix_market_file(A, data_folder("matrices") / "ex6.mtx.gz");
  check_throws<spla::numerical_exception>([&] { return spla::dense::lu(A); }, {"singular"});
}

TEST_CASE("LU and L D L^T solve every nonsingular file, and refuse the others") {
  for (const char* folder : {"matrices", "systems"}) {
    for (const auto& file : std::filesystem::directory_iterator(data_folder(folder))) {
      if (file.path().extension() != ".gz") continue;
      CAPTURE(file.path());
      const auto header = spla::io::read_matrix_market_header_file(file.path());
      if (header.num_rows != header.num_cols) continue;
      if (header.field == spla::io::matrix_market_field::complex) {
        check_file<std::complex<double>>(
            file.path(), header.symmetry == spla::io::matrix_market_symmetry::hermitian);
      } else {
        check_file<double>(file.path(),
                           header.symmetry == spla::io::matrix_market_symmetry::symmetric);
      }
    }
  }
}

}  // namespace
}  // namespace test::pivoting_files
