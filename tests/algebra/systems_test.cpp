// Matrices from blocks and from elements, and fixed unknowns.
#include <spla/array2d.h>
#include <spla/block_matrix.h>
#include <spla/elements.h>
#include <spla/fix_unknowns.h>

#include "algebra_reference.h"

namespace systems_test {
namespace {

using namespace test::algebra;
using test::array;
using test::below;
using test::to_std;
using ints = std::vector<int>;
using list = test::entry_list<double>;
using refused = spla::invalid_input_exception;

list random_block(std::mt19937& random, int rows, int cols) {
  ints lengths(rows);
  for (int& length : lengths) length = cols == 0 ? 0 : below(random, 5);
  return test::with_row_lengths<double>(random, lengths, cols);
}

TEST_CASE("property: a block matrix holds each block in its place") {
  for (int seed = 0; seed < 10; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const int n = below(random, 9);
    const int m = below(random, 9);
    const list A = random_block(random, n, n);
    const list B = random_block(random, m, n);
    const list C = random_block(random, m, 3);
    list whole = A;
    for (const auto& e : B.entries)
      whole.entries.insert(whole.entries.end(),
                           {{n + e.row, e.column, e.value}, {e.column, n + e.row, e.value}});
    for (const auto& e : C.entries) whole.entries.push_back({n + e.row, n + m + e.column, e.value});
    csr K = A.csr();
    const csr lower = B.csr();
    spla::block_matrix(K, {{K, spla::transposed(lower), {}}, {lower, {}, C.coo()}});
    CHECK(stores(K, n + m, n + m + 3, test::summed(whole)));
  }
}

TEST_CASE("a block matrix names the block that does not fit, and is then as it was") {
  const csr A = all_ones(2, 2).csr();
  const csr B = all_ones(3, 2).csr();
  csr K = A;
  test::check_throws<refused>([&] { spla::block_matrix(K, {{A, B}}); },
                              {"(0, 1) has 3 rows", "has 2"});
  test::check_throws<refused>([&] { spla::block_matrix(K, {{A, A}, {B}}); }, {"row 1", "1 blocks"});
  test::check_throws<refused>([&] { spla::block_matrix(K, {{A, {}}, {B, {}}}); },
                              {"column 1", "unknown"});
  CHECK(stores(K, 2, 2, test::summed(all_ones(2, 2))));
}

TEST_CASE("property: fixed unknowns keep the pattern, the symmetry and the other equations") {
  for (int seed = 0; seed < 10; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    constexpr int size = 12;
    list A = random_block(random, size, size);
    for (const auto& e : test::flipped(A).entries) A.entries.push_back(e);
    for (int i = 0; i < size; ++i) A.entries.push_back({i, i, 0});
    const doubles x = test::small_values<double>(random, size);
    ints indices(seed);
    doubles values;
    for (int& index : indices) values.push_back(x[index = below(random, size)]);
    const auto is_fixed = [&](int i) { return std::ranges::count(indices, i) != 0; };

    doubles right = A.times(x);
    for (const int index : indices) right[index] = 99;
    csr matrix = A.csr();
    array<double> b = right;
    spla::fix_unknowns(matrix, b, indices, values);
    CHECK(to_std(matrix.column_indices) == to_std(A.csr().column_indices));
    list expected = in_order(A);
    for (auto& e : expected.entries) {
      if (e.row != e.column && (is_fixed(e.row) || is_fixed(e.column))) e.value = 0;
      if (e.row == e.column && is_fixed(e.row) && e.value == 0) e.value = 1;
    }
    const spla::coo_matrix<int, double, test::space> merged = matrix;
    CHECK(stores(csr(merged), size, size, test::summed(expected)));
    CHECK(to_std(b) == expected.times(x));
  }
}

TEST_CASE("fixed unknowns: one value serves all, and bad input changes nothing") {
  csr A = list{2, 2, {{0, 0, 2}, {0, 1, 3}, {1, 0, 5}}}.csr();
  array<double> b{1.0, 1.0};
  test::check_throws<refused>([&] { spla::fix_unknowns(A, b, ints{1}, 0.0); },
                              {"unknown 1", "no diagonal"});
  test::check_throws<refused>([&] { spla::fix_unknowns(A, b, ints{2}, 0.0); }, {"2"});
  test::check_throws<refused>([&] { spla::fix_unknowns(A, b, ints{0, 0}, doubles{1, 2}); },
                              {"unknown 0", "two different"});
  test::check_throws<refused>([&] { spla::fix_unknowns(A, b, ints{0}, doubles{1, 2}); },
                              {"1 indices"});
  CHECK(to_std(A.values) == doubles{2, 3, 5});
  spla::fix_unknowns(A, b, ints{0}, 4.0);
  CHECK(to_std(A.values) == doubles{2, 0, 0});
  CHECK(to_std(b) == doubles{8, -19});
}

TEST_CASE("property: element matrices add up at their nodes' unknowns") {
  for (int seed = 0; seed < 6; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const int unknowns = 1 + seed % 3;
    spla::array2d<int, spla::host_memory> nodes(std::size_t{2} * seed, 3);
    list expected;
    doubles values;
    for (std::size_t e = 0; e < nodes.num_rows; ++e) {
      ints own;
      for (std::size_t corner = 0; corner < 3; ++corner) {
        nodes(e, corner) = below(random, 7);
        for (int u = 0; u < unknowns; ++u) own.push_back(nodes(e, corner) * unknowns + u);
      }
      for (const int row : own) {
        for (const int column : own)
          expected.entries.push_back(
              {row, column, values.emplace_back(test::small_value<double>(random))});
      }
    }
    const spla::array2d<int, test::space> elements = nodes;
    const array<double> given = values;
    const std::size_t size = std::size_t{7} * unknowns;
    csr A;
    spla::assemble_elements(A, 7, elements, given, unknowns);
    CHECK(stores(A, size, size, test::summed(expected)));
    A = {};
    spla::plan_elements(7, elements, unknowns).assemble(A, given);
    CHECK(stores(A, size, size, test::summed(expected)));
    if (seed != 5) continue;
    test::check_throws<refused>([&] { spla::assemble_elements(A, 7, elements, given); },
                                {"810 values", "10 matrices of 3 x 3"});
    test::check_throws<refused>([&] { spla::plan_elements(2, elements); }, {"elements", "2 nodes"});
  }
}

}  // namespace
}  // namespace systems_test
