// The maximum-product matching, at sizes where it searches from many rows at once.
#include <doctest/doctest.h>
#include <spla/direct/pivoted/matching.h>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <random>
#include <set>
#include <vector>

namespace test::matchings {
namespace {

using spla::detail::entry_cost;
using spla::detail::no_node;

constexpr int side = 160;
constexpr int size = side * side;

struct costed_pattern {
  spla::detail::host_pattern pattern;
  std::vector<entry_cost> costs;
};

// A grid's five-point pattern with its columns shuffled. The first `crowded` rows share one column
// and have no other, so all but one of them stay unmatched.
costed_pattern random_problem(std::mt19937& random, unsigned levels, int crowded) {
  std::vector<int> hidden(size);
  std::iota(hidden.begin(), hidden.end(), 0);
  std::ranges::shuffle(hidden, random);
  costed_pattern made;
  made.pattern.offsets.assign(1, 0);
  for (int row = 0; row < size; ++row) {
    std::set<int> columns{hidden[row < crowded ? 0 : row]};
    for (const int near : {row - side, row - 1, row + 1, row + side}) {
      if (row >= crowded && near >= 0 && near < size) columns.insert(hidden[near]);
    }
    for (const int column : columns) {
      made.pattern.columns.push_back(column);
      made.costs.push_back(static_cast<entry_cost>(random() % levels));
    }
    made.pattern.offsets.push_back(made.costs.size());
  }
  return made;
}

TEST_CASE("matching: its prices prove that no perfect matching costs less") {
  std::mt19937 random(1);
  for (const unsigned levels : {1, 3, 40, 2000}) {
    CAPTURE(levels);
    const auto [A, costs] = random_problem(random, levels, 0);
    const spla::detail::sparse_matching found(A, costs);
    std::set<int> tight_columns;
    std::int64_t least_excess = 0;
    for (int row = 0; row < size; ++row) {
      for (auto k = A.offsets[row]; k < A.offsets[row + 1]; ++k) {
        const int column = A.columns[k];
        const std::int64_t excess = costs[k] - found.row_prices[row] - found.column_prices[column];
        least_excess = std::min(least_excess, excess);
        if (excess == 0 && found.column_of_row[row] == column) tight_columns.insert(column);
      }
    }
    CHECK(found.unmatched_row == no_node);
    CHECK(least_excess == 0);
    CHECK(tight_columns.size() == size);
  }
}

TEST_CASE("matching: it leaves out no more rows than it must") {
  constexpr int crowded = 300;
  std::mt19937 random(2);
  for (const unsigned levels : {1, 40}) {
    const auto [A, costs] = random_problem(random, levels, crowded);
    const spla::detail::sparse_matching found(A, costs);
    int matched = 0;
    for (int row = 0; row < size; ++row) {
      for (auto k = A.offsets[row]; k < A.offsets[row + 1]; ++k)
        matched += A.columns[k] == found.column_of_row[row] ? 1 : 0;
    }
    CHECK(matched == size - crowded + 1);
    CHECK(found.unmatched_row < crowded);
    CHECK(std::set(found.column_of_row.begin(), found.column_of_row.end()).size() == size);
  }
}

}  // namespace
}  // namespace test::matchings
