// Triangles, submatrices, diagonals, dropping, scaling and norms, against dense references.
#include <spla/array2d.h>
#include <spla/bsr_matrix.h>
#include <spla/dia_matrix.h>
#include <spla/drop.h>
#include <spla/format_utils.h>
#include <spla/hyb_matrix.h>
#include <spla/norms.h>
#include <spla/scale.h>
#include <spla/submatrix.h>
#include <spla/triangles.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <random>
#include <vector>

#include "reference.h"

namespace parts_test {
namespace {

using csr = spla::csr_matrix<int, double, test::space>;
using coo = spla::coo_matrix<int, double, test::space>;
using dense = spla::array2d<double, test::space>;
using entries = test::entry_list<double>;
using reals = std::vector<double>;
using ints = std::vector<int>;
using invalid = spla::invalid_input_exception;
using spla::index_range;
using test::below;
using test::to_std;

// A dense matrix that knows which of its elements are stored.
struct table {
  int rows;
  int cols;
  std::vector<std::optional<double>> cells;

  [[nodiscard]] std::optional<double> at(int i, int j) const { return cells[i * cols + j]; }
};

template <class Cell>
table tabulate(std::size_t rows, std::size_t cols, const Cell& cell) {
  table made{static_cast<int>(rows), static_cast<int>(cols), {}};
  for (int i = 0; i < made.rows; ++i) {
    for (int j = 0; j < made.cols; ++j) made.cells.push_back(cell(i, j));
  }
  return made;
}

table table_of(const entries& list) {
  table made = tabulate(list.rows, list.cols, [](int, int) { return std::optional<double>(); });
  for (const auto& e : list.entries) {
    made.cells[e.row * made.cols + e.column] = made.at(e.row, e.column).value_or(0) + e.value;
  }
  return made;
}

template <class Keep>
table filtered(const table& from, const Keep& keep) {
  return tabulate(from.rows, from.cols, [&](int i, int j) {
    return keep(i, j, from.at(i, j).value_or(0)) ? from.at(i, j) : std::nullopt;
  });
}

// Also that the result is sorted and unique.
void check_same(const csr& result, const table& expected) {
  ints offsets{0};
  ints columns;
  reals values;
  for (int i = 0; i < expected.rows; ++i) {
    for (int j = 0; j < expected.cols; ++j) {
      if (const auto cell = expected.at(i, j)) {
        columns.push_back(j);
        values.push_back(*cell);
      }
    }
    offsets.push_back(static_cast<int>(values.size()));
  }
  CHECK(result.num_cols == static_cast<std::size_t>(expected.cols));
  CHECK(to_std(result.row_offsets) == offsets);
  CHECK(to_std(result.column_indices) == columns);
  CHECK(to_std(result.values) == values);
}

// Empty, rectangular, unsorted and with duplicates; the last is large enough to be split up.
std::vector<entries> random_matrices() {
  std::mt19937 random(5);
  std::vector<entries> lists{{0, 0, {}}, {0, 3, {}}, {3, 0, {}}, {2, 4, {}}};
  for (int round = 0; round < 16; ++round) {
    ints lengths(1 + below(random, 8));
    for (int& length : lengths) length = below(random, 7);
    lists.push_back(test::with_row_lengths<double>(random, lengths, 1 + below(random, 8)));
  }
  lists.push_back(test::with_row_lengths<double>(random, ints(120, 300), 110));
  for (entries& list : lists) list = list.shuffled(random);
  return lists;
}

template <class Matrix>
void check_parts(const Matrix& A, const table& full, std::mt19937& random) {
  csr B;
  const int offset = below(random, 7) - 3;
  spla::lower_triangle(A, B, offset);
  check_same(B, filtered(full, [&](int i, int j, double) { return j - i <= offset; }));
  spla::upper_triangle(A, B, offset);
  check_same(B, filtered(full, [&](int i, int j, double) { return j - i >= offset; }));
  const double tolerance = below(random, 3);
  spla::drop_small_entries(A, B, tolerance);
  check_same(B, filtered(full, [&](int, int, double v) { return std::abs(v) > tolerance; }));

  const int top = below(random, full.rows + 1);
  const int bottom = top + below(random, full.rows - top + 1);
  const int left = below(random, full.cols + 1);
  const int right = left + below(random, full.cols - left + 1);
  spla::submatrix(A, index_range(top, bottom), index_range(left, right), B);
  check_same(B, tabulate(bottom - top, right - left,
                         [&](int i, int j) { return full.at(top + i, left + j); }));
  const auto some_of = [&](int limit) {
    ints list(below(random, 2 * limit + 1));
    for (int& index : list) index = below(random, limit);
    return list;
  };
  const ints rows = some_of(full.rows);
  const ints columns = some_of(full.cols);
  spla::submatrix(A, test::array<int>(rows), columns, B);
  check_same(B, tabulate(rows.size(), columns.size(),
                         [&](int i, int j) { return full.at(rows[i], columns[j]); }));
  ints rising = columns;
  std::ranges::sort(rising);
  spla::submatrix(A, index_range(top, bottom), rising, B);
  check_same(B, tabulate(bottom - top, rising.size(),
                         [&](int i, int j) { return full.at(top + i, rising[j]); }));
}

TEST_CASE("a submatrix of CSR checks the rows that it takes, however wide the matrix") {
  csr A = entries{3, 1 << 30, {{0, 5, 1}, {0, 1 << 29, 2}, {2, 7, 3}}}.csr();
  const ints columns{1 << 29, 5, 1 << 29};
  csr B;
  spla::submatrix(A, ints{0}, columns, B);
  CHECK(B.values == reals{2, 1, 2});
  A.column_indices[2] = -1;
  test::check_throws<spla::format_exception>([&] { spla::submatrix(A, ints{2}, columns, B); },
                                             {"column_indices[2]"});
  A.row_offsets[1] = 9;
  test::check_throws<spla::format_exception>([&] { spla::submatrix(A, ints{0}, columns, B); },
                                             {"row_offsets"});
  CHECK(B.values == reals{2, 1, 2});
}

template <class Matrix>
void check_measures(const Matrix& A, const table& full) {
  reals diagonal(std::min(full.rows, full.cols));
  reals row_sums(full.rows + 1);
  reals column_sums(full.cols + 1);
  double largest = 0;
  double squares = 0;
  for (int k = 0; k < full.rows * full.cols; ++k) {
    const double value = full.cells[k].value_or(0);
    if (k / full.cols == k % full.cols) diagonal[k / full.cols] = value;
    row_sums[k / full.cols] += std::abs(value);
    column_sums[k % full.cols] += std::abs(value);
    largest = std::max(largest, std::abs(value));
    squares += value * value;
  }
  test::array<double> d(2, 9.0);
  spla::extract_diagonal(A, d);
  CHECK(to_std(d) == diagonal);
  CHECK(spla::norm_1(A) == std::ranges::max(column_sums));
  CHECK(spla::norm_inf(A) == std::ranges::max(row_sums));
  CHECK(spla::norm_max(A) == largest);
  CHECK(spla::norm_frobenius(A) == doctest::Approx(std::sqrt(squares)).epsilon(1e-14));
}

template <class Matrix>
void check_scaling(Matrix A, const table& full, std::mt19937& random) {
  const reals left = test::small_values<double>(random, full.rows);
  const reals right = test::small_values<double>(random, full.cols);
  spla::scale_rows(A, test::array<double>(left));
  spla::scale_columns(typename Matrix::view(A), test::array<double>(right));
  reals expected;
  for (int k = 0; k < full.rows * full.cols; ++k) {
    expected.push_back(left[k / full.cols] * full.cells[k].value_or(0) * right[k % full.cols]);
  }
  CHECK(to_std(dense(A).values) == expected);
}

TEST_CASE("parts of random matrices match a dense reference") {
  std::mt19937 random(6);
  for (const entries& list : random_matrices()) {
    const table full = table_of(list);
    const csr A = list.csr();
    check_parts(A, full, random);
    check_parts(list.coo(), full, random);
    check_parts(spla::transposed(A),
                tabulate(full.cols, full.rows, [&](int i, int j) { return full.at(j, i); }),
                random);
  }
}

TEST_CASE("diagonals, norms and scaling match a dense reference in every format") {
  std::mt19937 random(7);
  for (const entries& list : random_matrices()) {
    const table full = table_of(list);
    const auto check_format = [&](const auto& A) {
      check_measures(A, full);
      check_scaling(A, full, random);
    };
    const csr A = list.csr();
    check_format(A);
    check_format(list.coo());
    check_format(dense(A));
    check_format(spla::dia_matrix<int, double, test::space>(A));
    check_format(spla::hyb_matrix<int, double, test::space>(A));
    check_format(spla::bsr_matrix<int, double, test::space>(
        A, {list.rows % 2 == 0 ? 2U : 1U, list.cols % 3 == 0 ? 3U : 1U}));
  }
}

TEST_CASE("a part may replace its source, and a vast shape costs nothing") {
  csr A = test::sample<double>().csr();
  spla::submatrix(A, ints{3, 0, 3}, index_range(1, 3), A);
  CHECK(to_std(dense(A).values) == reals{50, 60, 0, 20, 50, 60});
  spla::lower_triangle(A, A);
  CHECK(to_std(dense(A).values) == reals{50, 0, 0, 20, 50, 60});
  spla::upper_triangle(A, A, std::numeric_limits<std::ptrdiff_t>::min());
  CHECK(A.num_entries == 4);

  constexpr int last = 1'999'999'999;
  const coo vast = entries{last + 1, last + 1, {{last, 0, -3}, {5, 0, 4}}}.coo();
  CHECK(spla::norm_1(vast) == 7);
  spla::submatrix(vast, ints{last, 5}, index_range(0, 1), A);
  CHECK(to_std(A.values) == reals{-3, 4});
}

TEST_CASE("norms neither overflow nor hide a NaN") {
  for (const double scale : {1e300, 1e-300}) {
    const csr A = entries{2, 2, {{0, 0, 3 * scale}, {1, 0, 4 * scale}}}.csr();
    CHECK(spla::norm_frobenius(A) / scale == doctest::Approx(5));
  }
  constexpr double infinity = std::numeric_limits<double>::infinity();
  for (int place = 0; place < 3; ++place) {
    entries list{3, 3, {{0, 0, infinity}, {1, 1, 1}, {2, 2, infinity}}};
    list.entries[place].value = std::nan("");
    csr A = list.csr();
    for (const double norm :
         {spla::norm_1(A), spla::norm_inf(A), spla::norm_max(A), spla::norm_frobenius(A)}) {
      CHECK(std::isnan(norm));
    }
    spla::drop_small_entries(A, A, infinity);
    CHECK(to_std(A.column_indices) == ints{place});
  }
}

TEST_CASE("complex entries are measured by modulus, and the lowest integer has one") {
  using z = std::complex<double>;
  auto A = test::entry_list<z>{1, 2, {{0, 0, {3, 0}}, {0, 1, {0, 1}}, {0, 0, {0, 4}}}}.csr();
  CHECK(spla::norm_inf(A) == doctest::Approx(6));
  spla::scale_rows(A, spla::constant_array<z>(1, {0, 2}));
  std::vector<z> d;
  spla::extract_diagonal(A, d);
  CHECK(d == std::vector<z>{{-8, 6}});
  spla::drop_small_entries(A, A, 9.5);
  CHECK(to_std(A.values) == d);
  A.values[0] = z(std::numeric_limits<double>::infinity(), std::nan(""));
  CHECK(std::isnan(spla::norm_max(A)));

  const test::entry_list<int> lowest{1, 1, {{0, 0, INT32_MIN}, {0, 0, INT32_MIN}}};
  CHECK(spla::norm_1(lowest.coo()) == 0x1p32);
}

TEST_CASE("a matrix is scaled by its own row, and padding by nothing") {
  dense D{{2, 3}, {1, 1}};
  spla::scale_columns(D, D.row(0));
  spla::scale_rows(D.T(), spla::counting_array<double>(2, 1));
  CHECK(to_std(D.values) == reals{4, 18, 2, 6});
  spla::dia_matrix<int, double, test::space> A(entries{2, 2, {{0, 0, 1}}}.csr());
  spla::scale_rows(A, test::array<double>{2, std::nan("")});
  CHECK(spla::norm_max(A) == 2);
}

TEST_CASE("a refused part, scaling or norm changes nothing") {
  const csr A = test::sample<double>().csr();
  csr B = A;
  const index_range all(0, 3);
  test::check_throws<invalid>([&] { spla::submatrix(A, index_range(2, 5), all, B); },
                              {"submatrix", "[2, 5)", "4 rows"});
  test::check_throws<invalid>([&] { spla::submatrix(A, all, index_range(-1, 2), B); }, {"[-1, 2)"});
  test::check_throws<invalid>([&] { spla::submatrix(A, ints{0, -1}, all, B); }, {"rows[1] is -1"});
  test::check_throws<invalid>([&] { spla::drop_small_entries(A, B, std::nan("")); }, {"NaN"});
  test::check_throws<invalid>([&] { spla::lower_triangle(A, csr::view(B)); }, {"5 entries", "6"});
  test::check_throws<invalid>([&] { spla::scale_rows(B, test::array<double>(3)); },
                              {"3", "4 rows"});
  check_same(B, table_of(test::sample<double>()));

  B.column_indices[5] = 3;
  test::array<double> d(3, 2.0);
  CHECK_THROWS_AS(spla::scale_columns(B, d), spla::format_exception);
  CHECK_THROWS_AS(spla::extract_diagonal(B, d), spla::format_exception);
  CHECK_THROWS_AS(spla::norm_1(B), spla::format_exception);
  CHECK(B.values == A.values);
  CHECK(to_std(d) == reals{2, 2, 2});
}

}  // namespace
}  // namespace parts_test
