// A product with a broken matrix throws or gives NaN, and stays inside its operands.
#include <spla/array2d.h>
#include <spla/multiply.h>
#include <spla/plan.h>

#include <climits>
#include <cmath>

#include "layouts.h"

namespace test::broken_product {
namespace {

using doubles = std::vector<double>;
using block = spla::array2d<double, space>;

constexpr int wild_indices[] = {0, 1, 1 << 28, INT_MAX, -2, INT_MIN};

// Just outside a range, or far from it.
int outside(std::mt19937& random, std::size_t limit) {
  const int wild = wild_indices[below(random, 6)];
  return wild == 0 || wild == 1 ? static_cast<int>(limit) + wild : wild;
}

// Enough entries for several of the device's windows, with long rows and a long run of empty ones.
entry_list<double> uneven_list(std::mt19937& random) {
  std::vector<int> lengths(600);
  for (int& length : lengths) length = 1 + below(random, 30);
  lengths[below(random, 600)] = 5000;
  lengths.insert(lengths.begin() + below(random, 600), 18000, 0);
  return with_row_lengths<double>(random, lengths, 60);
}

doubles times_vector(const auto& A, const doubles& x) {
  array<double> y(A.num_rows);
  spla::multiply(A, array<double>(x), y);
  return to_std(y);
}

doubles times_block(const auto& A, const doubles& x) {
  block X(x.size(), 2);
  block Y;
  spla::copy(x, X.column(1));
  spla::multiply(A, X, Y);
  return to_std(Y.column(1));
}

// `row` is NaN and all others are right.
void check_one_nan(doubles y, doubles expected, std::size_t row) {
  CHECK(std::isnan(y[row]));
  y[row] = expected[row] = 0;
  CHECK((y == expected));
}

// An exception, or NaN in every row.
template <class Product>
void check_refused(const Product& product) {
  try {
    const doubles y = product();
    CHECK(std::ranges::all_of(y, [](double element) { return std::isnan(element); }));
  } catch (const spla::format_exception& error) {
    CHECK(std::string_view(error.what()).starts_with("spla::multiply"));
  }
}

TEST_CASE("a column outside the matrix gives NaN in its row alone") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 12; ++trial) {
    const bool is_large = trial % 3 == 0;
    auto list =
        is_large ? uneven_list(random) : with_row_lengths<double>(random, {2, 5, 1, 4, 6, 3}, 6);
    if (trial % 2 == 0) list = list.shuffled(random);
    const auto x = small_values<double>(random, list.cols);
    const doubles expected = list.times(x);
    auto& wrong = list.entries[below(random, static_cast<int>(list.entries.size()))];
    wrong.column = outside(random, list.cols);
    const auto row = static_cast<std::size_t>(wrong.row);
    const auto A = list.csr();
    check_one_nan(times_vector(A, x), expected, row);
    check_one_nan(times_block(A, x), expected, row);
    check_one_nan(times_vector(list.coo(), x), expected, row);
    check_one_nan(times_vector(as_hyb(list), x), expected, row);
    const auto At = flipped(list).coo();
    check_one_nan(times_vector(spla::transposed(At), x), expected, row);
    check_throws<spla::format_exception>([&] { return spla::spmv_plan(A); }, {"column_indices"});

    // To the transpose it is a row outside, which no one element of y can show.
    const doubles down(list.rows, 1);
    check_refused([&] { return times_vector(spla::transposed(A), down); });
    check_refused([&] { return times_vector(At, down); });
    auto by_row = flipped(list);
    std::ranges::sort(by_row.entries, {}, &entry<double>::row);
    check_refused([&] { return times_vector(by_row.coo(), down); });
    if (is_large) continue;
    const auto table = as_ell(list);
    check_one_nan(times_vector(table, x), expected, row);
    check_refused([&] { return times_vector(spla::transposed(table), down); });
  }
}

TEST_CASE("a block outside the matrix gives NaN in its rows") {
  std::mt19937 random(2);
  const entry_list<double> list{4, 6, {{0, 0, 1}, {1, 4, 2}, {2, 1, 3}, {3, 5, 4}}};
  for (const std::size_t width : {1, 2, 3, 6}) {
    auto A = as_bsr(list, {2, width});
    A.column_indices[0] = outside(random, 6 / width);
    const doubles y = times_vector(A, doubles(6, 1));
    CHECK((std::isnan(y[0]) && std::isnan(y[1]) && y[2] == 3 && y[3] == 4));
    check_refused([&] { return times_vector(spla::transposed(A), doubles(4, 1)); });
  }
}

TEST_CASE("an offset out of place is refused, and the next product is unharmed") {
  std::mt19937 random(3);
  for (int trial = 0; trial < 12; ++trial) {
    const auto list = uneven_list(random);
    const auto x = small_values<double>(random, list.cols);
    auto A = list.csr();
    const std::size_t row =
        trial < 2 ? trial * list.rows : 1 + below(random, static_cast<int>(list.rows) - 1);
    const int right = A.row_offsets[row];
    A.row_offsets[row] =
        trial % 3 == 2 ? A.row_offsets[row + 1] + 1 : outside(random, A.num_entries + 1);
    check_refused([&] { return times_vector(A, x); });
    check_refused([&] { return times_block(A, x); });
    check_refused([&] { return times_vector(spla::transposed(A), doubles(list.rows, 1)); });

    const auto blocks = spla::make_bsr_matrix_view(A.num_rows, A.num_cols, A.num_entries, {1, 1},
                                                   A.row_offsets, A.column_indices, A.values);
    check_refused([&] {
      // On the device, only the rows that cannot be read need be NaN.
      const doubles y = times_vector(blocks, x);
      return doubles{y[std::min(row, list.rows - 1)]};
    });

    A.row_offsets[row] = right;
    CHECK((times_vector(A, x) == list.times(x)));
  }
}

TEST_CASE("with integers, an index outside the matrix throws") {
  const auto A = entry_list<int>{2, 2, {{0, 1, 1}, {1, 2, 1}}}.csr();
  array<int> y(2, 7);
  check_throws<spla::format_exception>([&] { spla::multiply(A, array<int>(2, 1), y); },
                                       {"column_indices[1]"});
  CHECK(y == std::vector{7, 7});

  // Either factor alone may lack a NaN.
  CHECK(std::isnan(times_block(A, doubles(2, 1))[1]));
  array<double> z(2);
  spla::multiply(entry_list<double>{2, 2, {{0, 1, 1}, {1, 2, 1}}}.csr(), y, z);
  check_one_nan(to_std(z), {7, 0}, 1);
}

}  // namespace
}  // namespace test::broken_product
