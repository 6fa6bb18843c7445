// Matrix Market into and out of each container and view.
#include <spla/array2d.h>
#include <spla/bsr_matrix.h>
#include <spla/coo_matrix.h>
#include <spla/csr_matrix.h>
#include <spla/dia_matrix.h>
#include <spla/hyb_matrix.h>
#include <spla/io/matrix_market.h>

#include <complex>
#include <cstdint>
#include <sstream>
#include <string>
#include <vector>

#include "data.h"
#include "support.h"

namespace matrix_market_test {
namespace {

namespace io = spla::io;
using csr = spla::csr_matrix<int, double, test::space>;
using coo = spla::coo_matrix<int, double, test::space>;
using dense = spla::array2d<double, test::space>;
using dense_by_columns = spla::array2d<double, test::space, spla::column_major>;
using reals = std::vector<double>;
using ints = std::vector<int>;
using test::to_std;

// [10 0 20; 0 0 30], with one of its zeros stored.
constexpr const char* sparse_text =
    "%%MatrixMarket matrix coordinate real general\n2 3 4\n1 1 10\n1 3 20\n2 2 0\n2 3 30\n";
constexpr const char* dense_text =
    "%%MatrixMarket matrix array real general\n2 3\n10\n0\n0\n0\n20\n30\n";
constexpr const char* vector_text = "%%MatrixMarket matrix array real general\n2 1\n1.5\n-2\n";

template <class Matrix>
void read_text(Matrix&& matrix, const std::string& text) {
  std::istringstream stream(text);
  io::read_matrix_market_stream(matrix, stream);
}

template <class Matrix>
Matrix from_text(const std::string& text) {
  Matrix matrix;
  read_text(matrix, text);
  return matrix;
}

template <class Matrix>
std::string to_text(const Matrix& matrix, const io::matrix_market_options& options = {}) {
  std::ostringstream stream;
  io::write_matrix_market_stream(matrix, stream, options);
  return stream.str();
}

TEST_CASE("matrix market: a symmetric file is expanded in each format") {
  const std::string text =
      "%%MatrixMarket matrix coordinate real symmetric\n2 2 3\n1 1 4\n2 1 1\n2 2 3\n";
  const reals values{4, 1, 1, 3};
  const auto A = from_text<csr>(text);
  CHECK(A.num_entries == 4);
  CHECK(to_std(A.row_offsets) == ints{0, 2, 4});
  CHECK(to_std(A.column_indices) == ints{0, 1, 0, 1});
  CHECK(to_std(A.values) == values);
  const auto B = from_text<coo>(text);
  CHECK(to_std(B.row_indices) == ints{0, 0, 1, 1});
  CHECK(to_std(B.column_indices) == ints{0, 1, 0, 1});
  CHECK(to_std(B.values) == values);
  CHECK(to_std(from_text<dense>(text).values) == values);
  const auto check_padded = [&](auto matrix) {
    read_text(matrix, text);
    CHECK(matrix.num_entries == 4);
    CHECK(to_text(matrix) == to_text(A));
  };
  check_padded(spla::dia_matrix<int, double, test::space>());
  check_padded(spla::hyb_matrix<int, double, test::space>());
  spla::bsr_matrix<int, double, test::space> blocks({2, 2});
  check_padded(blocks);
  test::check_throws<spla::io_exception>([&] { read_text(blocks, sparse_text); },
                                         {"blocks of 2 x 2"});
  CHECK(to_text(spla::transposed(B)) == to_text(A));
}

TEST_CASE("matrix market: either format is read into any matrix") {
  for (const char* text : {sparse_text, dense_text}) {
    CHECK(to_std(from_text<dense>(text).values) == reals{10, 0, 20, 0, 0, 30});
    CHECK(to_std(from_text<dense_by_columns>(text).values) == reals{10, 0, 0, 0, 20, 30});
  }
  CHECK(to_std(from_text<csr>(sparse_text).values) == reals{10, 20, 0, 30});
  const auto A = from_text<csr>(dense_text);
  CHECK(to_std(A.row_offsets) == ints{0, 3, 6});
  CHECK(to_std(A.column_indices) == ints{0, 1, 2, 0, 1, 2});
  CHECK(to_std(A.values) == reals{10, 0, 20, 0, 0, 30});
  CHECK(to_std(from_text<coo>(dense_text).row_indices) == ints{0, 0, 0, 1, 1, 1});
}

TEST_CASE("matrix market: the format follows the container unless one is chosen") {
  CHECK(to_text(from_text<csr>(sparse_text)) == sparse_text);
  CHECK(to_text(from_text<coo>(sparse_text)) == sparse_text);
  CHECK(to_text(from_text<dense>(sparse_text)) == dense_text);
  CHECK(to_text(from_text<dense_by_columns>(sparse_text)) == dense_text);
  CHECK(to_text(from_text<csr>(sparse_text), {.format = io::matrix_market_format::array}) ==
        dense_text);
  CHECK(to_text(from_text<dense>(sparse_text), {.format = io::matrix_market_format::coordinate}) ==
        "%%MatrixMarket matrix coordinate real general\n2 3 3\n1 1 10\n1 3 20\n2 3 30\n");
}

TEST_CASE("matrix market: unsorted entries are written sorted, with duplicates added") {
  coo A(2, 3, 5);
  A.row_indices = {1, 0, 1, 0, 1};
  A.column_indices = {2, 2, 1, 0, 2};
  A.values = {12, 20, 0, 10, 18};
  CHECK(to_text(A) == sparse_text);
  A.column_indices[0] = 3;
  test::check_throws<spla::format_exception>([&] { to_text(A); }, {"column_indices[0] is 3"});
}

TEST_CASE("matrix market: vectors") {
  CHECK(to_text(from_text<test::array<double>>(vector_text)) == vector_text);
  CHECK(to_text(from_text<reals>(vector_text)) == vector_text);
  CHECK(to_std(from_text<test::array<double>>(
            "%%MatrixMarket matrix coordinate real general\n1 3 1\n1 2 7\n")) == reals{0, 7, 0});
  CHECK(to_std(from_text<test::array<double>>(
            "%%MatrixMarket vector coordinate real general\n3 1\n3 7\n")) == reals{0, 0, 7});
  test::check_throws<spla::io_exception>([] { from_text<test::array<double>>(dense_text); },
                                         {"line 2", "2 x 3 matrix is not a vector"});
}

TEST_CASE("matrix market: dense views leave their surroundings alone") {
  for (const char* text : {sparse_text, dense_text}) {
    dense pitched(2, 3, -1.0, 4);
    read_text(pitched, text);
    CHECK(to_std(pitched.values) == reals{10, 0, 20, -1, 0, 0, 30, -1});
    CHECK(to_text(pitched) == dense_text);

    dense outer(3, 3, -1.0);
    read_text(outer.block(0, 1, 3, 2).T(), text);
    CHECK(to_std(outer.values) == reals{-1, 10, 0, -1, 0, 0, -1, 20, 30});
    CHECK(to_text(outer.block(0, 1, 3, 2).T()) == dense_text);
  }
  dense D(2, 2, 9.0);
  read_text(D.column(1), vector_text);
  CHECK(to_std(D.values) == reals{9, 1.5, 9, -2});
  CHECK(to_text(D.column(1)) == vector_text);
}

TEST_CASE("matrix market: a sparse view is filled in place") {
  csr A(2, 3, 4);
  read_text(csr::view(A), sparse_text);
  CHECK(to_text(csr::const_view(A)) == sparse_text);

  test::array<std::int64_t> wide_offsets(3);
  const auto mixed = spla::make_csr_matrix_view(2, 3, 4, wide_offsets, A.column_indices, A.values);
  read_text(mixed, sparse_text);
  CHECK(to_std(wide_offsets) == std::vector<std::int64_t>{0, 2, 4});
  CHECK(to_text(mixed) == sparse_text);
}

TEST_CASE("matrix market: a failed read leaves the destination as it was") {
  auto A = from_text<csr>(sparse_text);
  dense D(2, 3, 5.0);
  const std::string cut = "%%MatrixMarket matrix coordinate real general\n2 3 4\n1 1 7\n2 2";
  test::check_throws<spla::io_exception>([&] { read_text(A, cut); }, {"line 4"});
  test::check_throws<spla::io_exception>([&] { read_text(D, cut); }, {"line 4"});
  test::check_throws<spla::io_exception>([&] { read_text(csr::view(A), dense_text); },
                                         {"6 entries", "view has 4"});
  test::check_throws<spla::io_exception>([&] { read_text(csr::view(A), vector_text); },
                                         {"line 2", "2 x 1", "2 x 3"});
  test::check_throws<spla::io_exception>([&] { read_text(D.row(0), vector_text); },
                                         {"line 2", "2 elements", "view has 3"});
  CHECK(to_text(A) == sparse_text);
  CHECK(to_std(D.values) == reals(6, 5.0));
}

TEST_CASE("matrix market: empty matrices") {
  for (const std::string sizes : {"0 0", "3 0", "0 3", "3 4"}) {
    const std::string text = "%%MatrixMarket matrix coordinate real general\n" + sizes + " 0\n";
    auto A = from_text<csr>(sparse_text);
    read_text(A, text);
    CHECK(to_std(A.row_offsets) == ints(A.num_rows + 1, 0));
    CHECK(to_text(A) == text);
    CHECK(to_text(from_text<coo>(text)) == text);
    CHECK(to_text(from_text<dense>(to_text(from_text<dense>(text))),
                  {.format = io::matrix_market_format::coordinate}) == text);
  }
  CHECK(to_text(csr()) == "%%MatrixMarket matrix coordinate real general\n0 0 0\n");
}

template <class T>
void check_round_trip(const std::vector<T>& values, const std::string& lines) {
  const std::string text = to_text(test::array<T>(values));
  CHECK(text == "%%MatrixMarket matrix array " + lines);
  CHECK(to_std(from_text<test::array<T>>(text)) == values);
}

TEST_CASE("matrix market: each element type comes back exactly") {
  check_round_trip<double>({1.0 / 3}, "real general\n1 1\n0.3333333333333333\n");
  check_round_trip<float>({1.0F / 3}, "real general\n1 1\n0.33333334\n");
  check_round_trip<std::int64_t>({9123456789012345, INT64_MIN},
                                 "integer general\n2 1\n9123456789012345\n-9223372036854775808\n");
  check_round_trip<std::complex<float>>({{0.1F, -2}}, "complex general\n1 1\n0.1 -2\n");
}

TEST_CASE("matrix market: files, with and without a context") {
  const test::temporary_folder folder;
  const spla::context ctx;
  const std::string text =
      "%%MatrixMarket matrix coordinate complex hermitian\n2 2 2\n1 1 4 0\n2 1 1 0.5\n";
  const io::matrix_market_options options{.symmetry = io::matrix_market_symmetry::hermitian};
  spla::csr_matrix<std::int64_t, spla::complex<double>, test::space> A;
  io::read_matrix_market_file(ctx, A, folder.add("in.mtx", text));
  CHECK(to_std(A.values) == std::vector<spla::complex<double>>{{4, 0}, {1, -0.5}, {1, 0.5}});
  io::write_matrix_market_file(ctx, A, folder.path("first.mtx"), options);
  A = {};
  io::read_matrix_market_file(A, folder.path("first.mtx"));
  io::write_matrix_market_file(A, folder.path("second.mtx"), options);
  CHECK(test::file_bytes(folder.path("second.mtx")) == text);
}

}  // namespace
}  // namespace matrix_market_test
