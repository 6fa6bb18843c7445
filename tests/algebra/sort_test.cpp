// Sorting the caller's arrays, and going between offsets and indices.
#include <spla/array2d.h>
#include <spla/format_utils.h>
#include <spla/sort.h>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <random>
#include <tuple>
#include <utility>
#include <vector>

#include "reference.h"

namespace sort_test {
namespace {

using ints = std::vector<int>;
using array = test::array<int>;
using invalid = spla::invalid_input_exception;
using test::to_std;

ints random_keys(std::mt19937& random, int count, int low, int high) {
  ints keys(count);
  for (int& key : keys) key = std::uniform_int_distribution(low, high)(random);
  return keys;
}

ints gathered(const ints& from, const ints& order) {
  ints to;
  for (const int k : order) to.push_back(from[k]);
  return to;
}

TEST_CASE("each sort orders by its keys, and ties by their places") {
  std::mt19937 random(8);
  for (const int count : {0, 1, 50, 20'000}) {
    for (const auto& [low, high] : {std::pair(4, 4), {-5, 300}, {INT32_MIN, INT32_MAX}}) {
      const ints rows = random_keys(random, count, low, high);
      const ints columns = random_keys(random, count, -3, 3);
      ints numbers(count);
      std::iota(numbers.begin(), numbers.end(), 0);
      ints by_row = numbers;
      ints by_both = numbers;
      std::ranges::sort(by_row, {}, [&](int k) { return std::pair(rows[k], k); });
      std::ranges::sort(by_both, {}, [&](int k) { return std::tuple(rows[k], columns[k], k); });

      for (const bool by_column : {false, true}) {
        array I = rows;
        array J = columns;
        array V = numbers;
        by_column ? spla::sort_by_row_and_column(I, J, V) : spla::sort_by_row(I, J, V);
        const ints& order = by_column ? by_both : by_row;
        CHECK(to_std(I) == gathered(rows, order));
        CHECK(to_std(J) == gathered(columns, order));
        CHECK(to_std(V) == order);
      }
      array keys = rows;
      array values = numbers;
      spla::counting_sort_by_key(keys, values, low, high);
      CHECK(to_std(keys) == gathered(rows, by_row));
      CHECK(to_std(values) == by_row);
      keys = rows;
      spla::counting_sort(keys, low, high);
      CHECK(to_std(keys) == gathered(rows, by_row));
    }
  }
}

TEST_CASE("sorts take strided views, and refuse arrays that do not belong together") {
  spla::array2d<int, test::space> table{{1, 0, 7}, {0, 2, 8}, {0, 1, 9}};
  spla::sort_by_row_and_column(table.column(0), table.column(1), table.column(2));
  CHECK(to_std(table.values) == ints{0, 1, 9, 0, 2, 8, 1, 0, 7});

  array I{2, 1};
  array J{0, 0};
  array V{5};
  test::check_throws<invalid>([&] { spla::sort_by_row(I, J, V); }, {"rows has 2", "values has 1"});
  test::check_throws<invalid>([&] { spla::sort_by_row(I, J, J); }, {"shares memory"});
  test::check_throws<invalid>([&] { spla::counting_sort(I, 2, 9); }, {"keys[1] is 1", "2 to 9"});
  CHECK(to_std(I) == ints{2, 1});
}

TEST_CASE("offsets and indices convert both ways") {
  std::mt19937 random(9);
  for (const int rows : {0, 1, 9, 20'000}) {
    ints offsets{0};
    ints indices;
    for (const int length : random_keys(random, rows, 0, 3)) {
      indices.insert(indices.end(), length, static_cast<int>(offsets.size()) - 1);
      offsets.push_back(static_cast<int>(indices.size()));
    }
    array result(rows + 1, -1);
    spla::indices_to_offsets(array(indices), result);
    CHECK(to_std(result) == offsets);
    spla::offsets_to_indices(result, result);
    CHECK(to_std(result) == indices);
  }

  using broken = spla::format_exception;
  array out(3, 7);
  array none;
  test::check_throws<broken>([&] { spla::offsets_to_indices(array{1, 3}, out); }, {"must be 0"});
  test::check_throws<broken>([&] { spla::offsets_to_indices(array{0, -3}, out); }, {"falls"});
  test::check_throws<broken>([&] { spla::indices_to_offsets(array{1, 0}, out); }, {"from 1 to 0"});
  test::check_throws<broken>([&] { spla::indices_to_offsets(array{0, 2}, out); }, {"2 rows"});
  test::check_throws<invalid>([&] { spla::indices_to_offsets(array{0}, none); }, {"is empty"});
  test::check_throws<invalid>([&] { spla::offsets_to_indices(array{0, 2}, array::view(out)); },
                              {"2", "3"});
  CHECK(to_std(out) == ints{7, 7, 7});
}

}  // namespace
}  // namespace sort_test
