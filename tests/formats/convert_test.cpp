#include <spla/array2d.h>
#include <spla/assemble.h>
#include <spla/verify.h>

#include <cstdint>
#include <limits>
#include <map>
#include <sstream>

#include "reference.h"

namespace test::convert {
namespace {

using ints = std::vector<int>;
using doubles = std::vector<double>;
using csr = spla::csr_matrix<int, double, space>;
using coo = spla::coo_matrix<int, double, space>;
using dense = spla::array2d<double, space>;
using sorted_entries = std::vector<std::pair<std::pair<std::int64_t, std::int64_t>, double>>;

sorted_entries merged(const entry_list<double>& list, bool keep_zeros = true) {
  std::map<std::pair<std::int64_t, std::int64_t>, double> sums;
  for (const auto& e : list.entries) sums[{e.row, e.column}] += e.value;
  if (!keep_zeros) std::erase_if(sums, [](const auto& e) { return e.second == 0; });
  return {sums.begin(), sums.end()};
}

// The entries as they are stored.
template <class Matrix>
sorted_entries stored(const Matrix& matrix) {
  const auto columns = to_std(matrix.column_indices);
  const auto values = to_std(matrix.values);
  std::vector<std::int64_t> rows;
  if constexpr (std::is_same_v<typename Matrix::format, spla::csr_format>) {
    const auto offsets = to_std(matrix.row_offsets);
    REQUIRE(offsets.size() == matrix.num_rows + 1);
    for (std::size_t row = 0; row < matrix.num_rows; ++row) {
      rows.resize(offsets[row + 1], static_cast<std::int64_t>(row));
    }
  } else {
    for (const auto row : to_std(matrix.row_indices)) rows.push_back(row);
  }
  REQUIRE(rows.size() == matrix.num_entries);
  sorted_entries entries;
  for (std::size_t k = 0; k < rows.size(); ++k)
    entries.push_back({{rows[k], columns[k]}, values[k]});
  return entries;
}

entry_list<double> random_list(std::mt19937& random, int most_rows) {
  ints lengths(below(random, most_rows));
  for (int& length : lengths) length = below(random, 3) * below(random, 9);
  return with_row_lengths<double>(random, lengths, 1 + below(random, 40)).shuffled(random);
}

TEST_CASE("every conversion gives sorted, unique entries") {
  std::mt19937 random(1);
  for (int round = 0; round < 30; ++round) {
    CAPTURE(round);
    const auto list = random_list(random, round == 0 ? 200000 : 2 * round);
    const auto expected = merged(list);
    const coo unsorted = list.coo();
    const csr repeated = list.csr();
    CHECK((stored(csr(unsorted)) == expected));
    CHECK((stored(coo(repeated)) == expected));
    CHECK((stored(spla::csr_matrix<std::int64_t, float, spla::host_memory>(unsorted)) == expected));
    const spla::coo_matrix<std::int64_t, float, spla::host_memory> on_host = unsorted;
    CHECK((stored(csr(on_host)) == expected));

    csr in_place = repeated;
    spla::convert(in_place, in_place);
    CHECK((stored(in_place) == expected));
    csr assembled;
    spla::assemble(assembled, list.rows, list.cols, unsorted.row_indices, unsorted.column_indices,
                   unsorted.values);
    CHECK((stored(assembled) == expected));
    CHECK(assembled.num_cols == list.cols);

    doubles by_rows(list.rows * list.cols);
    for (const auto& e : list.entries) by_rows[e.row * list.cols + e.column] += e.value;
    const spla::array2d<double, space, spla::column_major> by_columns = repeated;
    CHECK((to_std(dense(unsorted).values) == by_rows));
    CHECK((to_std(dense(by_columns).values) == by_rows));
    CHECK((stored(csr(by_columns)) == merged(list, false)));
  }
}

TEST_CASE("copy keeps a sparse matrix as it is") {
  const entry_list<double> list{2, 2, {{1, 0, 5}, {0, 1, 0}, {1, 0, 2}}};
  spla::coo_matrix<std::int64_t, float, spla::host_memory> copy;
  spla::copy(list.coo(), copy);
  CHECK((stored(copy) == sorted_entries{{{1, 0}, 5}, {{0, 1}, 0}, {{1, 0}, 2}}));
}

TEST_CASE("assembly adds duplicates in their order, every time") {
  std::mt19937 random(2);
  auto list = with_row_lengths<double>(random, ints(50, 200), 4).shuffled(random);
  for (auto& e : list.entries) e.value = 1.0 / (1 + below(random, 1000));
  const coo triplets = list.coo();
  const auto expected = merged(list);
  int different = 0;
  for (int run = 0; run < 100; ++run) {
    coo A;
    spla::assemble(A, 50, 4, triplets.row_indices, triplets.column_indices, triplets.values);
    if (stored(A) != expected) ++different;
  }
  CHECK(different == 0);
}

TEST_CASE("assembly refuses bad triplets and leaves the matrix") {
  using refusal = spla::invalid_input_exception;
  csr A = sample<double>().csr();
  const array<int> good{0, 1};
  const array<double> values{1, 2};
  check_throws<refusal>([&] { spla::assemble(A, 2, 2, array<int>{0, 2}, good, values); },
                        {"assemble", "row_indices[1] is 2", "2 rows"});
  check_throws<refusal>([&] { spla::assemble(A, 2, 2, good, array<int>{-1, 0}, values); },
                        {"column_indices[0] is -1"});
  check_throws<refusal>([&] { spla::assemble(A, 2, 2, good, array<int>(3), values); },
                        {"2 row indices", "3 column indices"});
  check_throws<refusal>([&] { spla::assemble(A, 3'000'000'000, 2, good, good, values); },
                        {"3000000000", "int32_t"});
  CHECK((stored(A) == merged(sample<double>())));
}

TEST_CASE("a shape too large for one sort key") {
  constexpr std::int64_t far = std::int64_t{1} << 40;
  const array<std::int64_t> rows{far, 0, far, far};
  const array<std::int64_t> columns{far, far, 1, far};
  spla::coo_matrix<std::int64_t, double, space> A;
  spla::assemble(A, far + 1, far + 1, rows, columns, array<double>{1, 2, 3, 4});
  CHECK((stored(A) == sorted_entries{{{0, far}, 2}, {{far, 1}, 3}, {{far, far}, 5}}));
}

TEST_CASE("a view is filled in place, or refused") {
  using refusal = spla::invalid_input_exception;
  const coo source = sample<double>().coo();
  csr storage(4, 3, 6);
  spla::convert(source, spla::make_csr_matrix_view(storage));
  CHECK((stored(storage) == merged(sample<double>())));
  csr fewer(4, 3, 5);
  check_throws<refusal>([&] { spla::convert(source, csr::view(fewer)); }, {"6 entries", "has 5"});
  CHECK(to_std(fewer.values) == doubles(5));

  dense padded(5, 5, -1, 7);
  spla::convert(source, padded.block(1, 1, 4, 3));
  CHECK(to_std(padded.row(4)) == doubles{-1, 40, 50, 60, -1});
  check_throws<refusal>([&] { spla::convert(source, padded.T().T()); }, {"4 x 3", "5 x 5"});
  check_throws<refusal>([&] { spla::copy(source.values, fewer.values.subarray(0, 2)); },
                        {"6", "2"});
}

TEST_CASE("source and destination may overlap") {
  array<int> a{1, 2, 3, 4};
  spla::copy(a.subarray(0, 3), a.subarray(1, 3));
  CHECK(to_std(a) == ints{1, 1, 2, 3});
  a = a.subarray(2, 2);
  CHECK(to_std(a) == ints{2, 3});
  dense square{{1, 2}, {3, 4}};
  square = square.T();
  CHECK(to_std(square.values) == doubles{1, 3, 2, 4});
}

TEST_CASE("vectors and matrices convert to each other") {
  const array<double> vector{1, 0, 3};
  const csr column = vector;
  CHECK((stored(column) == sorted_entries{{{0, 0}, 1}, {{2, 0}, 3}}));
  CHECK(to_std(array<double>(column)) == doubles{1, 0, 3});
  const dense padded(3, 1, 7, 4);
  CHECK(to_std(array<double>(padded)) == doubles{7, 7, 7});
  CHECK(to_std(array<double>(padded.T())) == doubles{7, 7, 7});
  check_throws<spla::format_conversion_exception>([] { return array<double>(dense(2, 3)); },
                                                  {"2 x 3", "not a vector"});
}

TEST_CASE("a value that an integer cannot hold is refused") {
  using refusal = spla::format_conversion_exception;
  array<int> target{7, 7};
  for (const double bad : {2147483648.0, -2147483649.0, std::numeric_limits<double>::quiet_NaN()}) {
    check_throws<refusal>([&] { target = array<double>{1, bad}; }, {"value 1", "int32_t"});
  }
  check_throws<refusal>([&] { target = array<std::int64_t>{1LL << 31, 0}; }, {"value 0"});
  CHECK(to_std(target) == ints{7, 7});
  target = array<double>{2147483647.5, -2147483648.5};
  CHECK(to_std(target) == ints{INT32_MAX, INT32_MIN});
}

TEST_CASE("a sum of duplicates that the output's integers cannot hold is refused") {
  using refusal = spla::format_conversion_exception;
  const array<int> zeros(2);
  spla::coo_matrix<int, int, space> A;
  spla::assemble(A, 1, 1, zeros, zeros, array<int>{INT32_MAX, INT32_MIN});
  check_throws<refusal>([&] { spla::assemble(A, 1, 1, zeros, zeros, array<int>{INT32_MAX, 1}); },
                        {"int32_t"});
  CHECK(to_std(A.values) == ints{-1});
  check_throws<refusal>([&] { return spla::csr_matrix<int, unsigned, space>(A); }, {"uint32_t"});
}

TEST_CASE("complex types convert to each other and from reals") {
  const array<std::complex<double>> wide{{1, 2}, {3, -4}};
  const array<spla::complex<float>> narrow = wide;
  CHECK(narrow == wide);
  CHECK(to_std(array<std::complex<double>>(array<int>{5}))[0] == std::complex<double>(5, 0));
}

TEST_CASE("verification names the first fault, and conversion refuses it") {
  const auto check_fault = [](const auto& matrix, std::string_view words) {
    std::ostringstream said;
    CHECK_FALSE(spla::is_valid_matrix(matrix, said));
    CHECK_MESSAGE(said.str().find(words) != std::string::npos, said.str());
    check_throws<spla::format_exception>([&] { spla::assert_is_valid_matrix(matrix); }, {words});
    check_throws<spla::exception>([&] { return dense(matrix); }, {words});
  };
  const csr good = sample<double>().csr();
  CHECK(spla::is_valid_matrix(good));
  CHECK(spla::is_valid_matrix(csr()));
  CHECK(spla::is_valid_matrix(dense(2, 2)));
  csr A = good;
  A.row_offsets = {0, 3, 2, 3, 6};
  check_fault(A, "falls from 3 to 2 at row 1");
  A.row_offsets = {1, 3, 3, 4, 7};
  check_fault(A, "row_offsets[0] is 1");
  A.row_offsets = {0, 2, 2, 3, 5};
  check_fault(A, "row_offsets[4] is 5");
  A = good;
  A.column_indices[4] = 3;
  check_fault(A, "column_indices[4] is 3");
  A.values.clear();
  check_fault(A, "values has 0 elements");
  coo B = good;
  B.row_indices[2] = -1;
  check_fault(B, "row_indices[2] is -1");
}

TEST_CASE("COO sorts stably and keeps duplicates") {
  coo A = entry_list<double>{2, 3, {{1, 2, 1}, {0, 1, 2}, {1, 0, 3}, {1, 2, 4}}}.coo();
  CHECK_FALSE(A.is_sorted_by_row());
  A.sort_by_row();
  CHECK(to_std(A.values) == doubles{2, 1, 3, 4});
  CHECK(A.is_sorted_by_row());
  CHECK_FALSE(A.is_sorted_by_row_and_column());
  coo::view view = A;
  view.sort_by_row_and_column();
  CHECK((stored(A) == sorted_entries{{{0, 1}, 2}, {{1, 0}, 3}, {{1, 2}, 1}, {{1, 2}, 4}}));
  CHECK(view.is_sorted_by_row_and_column());
}

}  // namespace
}  // namespace test::convert
