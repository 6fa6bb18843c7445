// Real Matrix Market files against reference products, and broken ones against their faults.
#include <spla/coo_matrix.h>
#include <spla/csr_matrix.h>
#include <spla/io/matrix_market.h>
#include <spla/multiply.h>

#include <cmath>
#include <complex>
#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "data.h"
#include "support.h"

namespace data_files_test {
namespace {

namespace io = spla::io;

// Also checks that the table leaves no file out.
std::vector<test::table_row> expected_in(const std::filesystem::path& folder) {
  auto rows = test::read_table(folder / "expected.tsv");
  std::size_t files = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    files += entry.path().extension() == ".mtx" || entry.path().extension() == ".gz" ? 1 : 0;
  }
  CHECK(files == rows.size());
  return rows;
}

void check_close(double actual, const std::string& expected_text, double scale) {
  const double expected = std::stod(expected_text);
  if (std::isnan(expected)) {
    CHECK(std::isnan(actual));
  } else if (std::isinf(expected) || !std::isfinite(scale)) {
    CHECK(actual == expected);
  } else {
    CHECK(std::abs(actual - expected) <= 1e-13 * scale);
  }
}

template <class Matrix>
void check_product(const std::filesystem::path& path, const test::table_row& expected) {
  using value = typename Matrix::value_type;
  Matrix A;
  io::read_matrix_market_file(A, path);
  CHECK(A.num_rows == std::stoul(expected.at("rows")));
  CHECK(A.num_cols == std::stoul(expected.at("cols")));
  CHECK(A.num_entries == std::stoul(expected.at("entries")));

  std::vector<value> host_x(A.num_cols);
  for (std::size_t j = 0; j < host_x.size(); ++j) host_x[j] = 1 + static_cast<double>(j % 7) / 8;
  const test::array<value> x(host_x);
  test::array<value> y(A.num_rows);
  spla::multiply(A, x, y);

  std::complex<double> sum;
  double squares = 0;
  for (const std::complex<double> element : test::to_std(y)) {
    sum += element;
    squares += element.real() * element.real() + element.imag() * element.imag();
  }
  const double scale = std::stod(expected.at("sum_abs"));
  check_close(sum.real(), expected.at("sum_re"), scale);
  check_close(sum.imag(), expected.at("sum_im"), scale);
  check_close(std::sqrt(squares), expected.at("norm2"), scale);
}

template <class Value>
void check_products(const std::filesystem::path& path, const test::table_row& expected) {
  check_product<spla::csr_matrix<int, Value, test::space>>(path, expected);
  check_product<spla::coo_matrix<int, Value, test::space>>(path, expected);
}

void check_folder(const std::filesystem::path& folder) {
  using field = io::matrix_market_field;
  using symmetry = io::matrix_market_symmetry;
  const std::map<std::string, field> fields{{"real", field::real},
                                            {"integer", field::integer},
                                            {"complex", field::complex},
                                            {"pattern", field::pattern}};
  const std::map<std::string, symmetry> symmetries{{"general", symmetry::general},
                                                   {"symmetric", symmetry::symmetric},
                                                   {"skew-symmetric", symmetry::skew_symmetric},
                                                   {"hermitian", symmetry::hermitian}};
  for (const test::table_row& expected : expected_in(folder)) {
    const std::filesystem::path path = folder / expected.at("file");
    INFO(path.string());
    const io::matrix_market_header header = io::read_matrix_market_header_file(path);
    CHECK(header.field == fields.at(expected.at("field")));
    CHECK(header.symmetry == symmetries.at(expected.at("symmetry")));
    if (header.field == field::complex) {
      check_products<spla::complex<double>>(path, expected);
    } else {
      check_products<double>(path, expected);
    }
  }
}

TEST_CASE("data files: each valid file gives its reference product") {
  check_folder(test::data_folder("matrix-market/valid"));
}

#if defined(SPLA_WITH_ZLIB)
TEST_CASE("data files: each real matrix gives its reference product") {
  check_folder(test::data_folder("matrices"));
}
#endif

TEST_CASE("data files: each invalid file is refused with its path and line") {
  const std::filesystem::path folder = test::data_folder("matrix-market/invalid");
  for (const test::table_row& expected : expected_in(folder)) {
    const std::string path = folder / expected.at("file");
    INFO(path);
    // A fault with no line of its own is the file's early end.
    const std::string& fault = expected.at("fault");
    const bool has_line = fault.starts_with("line ");
    const std::string place =
        path + ": " + (has_line ? fault.substr(0, fault.find(':') + 1) : "line");
    const std::string cause = fault.starts_with("ends after") ? fault : "size line";
    spla::csr_matrix<int, double, test::space> A;
    test::check_throws<spla::io_exception>([&] { io::read_matrix_market_file(A, path); },
                                           {place, has_line ? place : cause});
  }
}

}  // namespace
}  // namespace data_files_test
