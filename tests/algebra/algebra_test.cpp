// Transposes, sums, products and re-assembly of sparse matrices, against maps of entries.
#include <spla/array2d.h>
#include <spla/assembly_plan.h>
#include <spla/product_plan.h>
#include <spla/sum_plan.h>
#include <spla/transpose.h>

#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <utility>

#include "algebra_reference.h"

namespace test::algebra {
namespace {

using complex = std::complex<float>;
using wide_csr = spla::csr_matrix<std::int64_t, complex, space>;

// Calls visit(place, a, b) for each term of the product.
template <class T, class Visit>
void for_each_term(const entry_list<T>& left, const entry_list<T>& right, const Visit& visit) {
  const auto b = summed(right);
  for (const auto& [at, a] : summed(left)) {
    for (auto j = b.lower_bound({at.second, 0}); j != b.end() && j->first.first == at.second; ++j) {
      visit(std::pair{at.first, j->first.second}, a, j->second);
    }
  }
}

template <class T>
entry_map<T> product_of(const entry_list<T>& left, const entry_list<T>& right) {
  entry_map<T> product;
  for_each_term(left, right, [&](auto place, T a, T b) { product[place] += a * b; });
  return product;
}

// Unsorted, with duplicates and empty rows; now and then a row is much longer.
template <class T>
entry_list<T> random_list(std::mt19937& random, int rows, int cols, int longest) {
  std::vector<int> lengths(rows);
  for (int& length : lengths) {
    length = cols == 0 ? 0 : below(random, 1 + longest * (below(random, 30) == 0 ? 8 : 1));
  }
  return with_row_lengths<T>(random, lengths, cols);
}

template <class T>
entry_list<T> with_new_values(std::mt19937& random, entry_list<T> list) {
  for (auto& e : list.entries) e.value = small_value<T>(random);
  return list;
}

int some_size(std::mt19937& random) {
  return below(random, std::array{2, 12, 150}.at(below(random, 3)));
}

struct least {
  SPLA_HOST_DEVICE double operator()(double a, double b) const { return b < a ? b : a; }
};

struct plus_one {
  SPLA_HOST_DEVICE double operator()(double a) const { return a + 1; }
};

TEST_CASE("property: a transpose has each entry at its mirrored place") {
  for (int seed = 0; seed < 30; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const auto list = random_list<double>(random, some_size(random), some_size(random) * 5, 9);
    entry_map<double> expected;
    for (const auto& e : list.entries) expected[{e.column, e.row}] += e.value;
    csr At;
    spla::transpose(list.csr(), At);
    CHECK(stores(At, list.cols, list.rows, expected));
    spla::transpose(list.shuffled(random).coo(), At);
    CHECK(stores(At, list.cols, list.rows, expected));
    spla::transpose(At, At);
    CHECK(stores(At, list.rows, list.cols, summed(list)));
  }
}

TEST_CASE("a complex transpose does not conjugate, and a converted adjoint does") {
  const auto A = entry_list<complex>{1, 2, {{0, 0, {1, 2}}, {0, 1, {0, -3}}}}.csr<std::int64_t>();
  wide_csr B;
  spla::transpose(A, B);
  CHECK(stores(B, 2, 1, entry_map<complex>{{{0, 0}, {1, 2}}, {{1, 0}, {0, -3}}}));
  B = spla::adjoint(A);
  CHECK(stores(B, 2, 1, entry_map<complex>{{{0, 0}, {1, -2}}, {{1, 0}, {0, 3}}}));
}

TEST_CASE("property: sums and element-wise operations work on the union of the patterns") {
  for (int seed = 0; seed < 30; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const int rows = some_size(random);
    const int cols = some_size(random);
    auto a = random_list<double>(random, rows, cols, 6);
    auto b = random_list<double>(random, rows, cols, below(random, 9));
    const auto is_result = [&](const csr& C, const auto& operation) {
      auto left = summed(a);
      auto right = summed(b);
      entry_map<double> expected = left;
      expected.insert(right.begin(), right.end());
      for (auto& [at, value] : expected) value = operation(left[at], right[at]);
      return stores(C, rows, cols, expected);
    };
    csr C = a.csr();
    spla::add(C, b.shuffled(random).coo(), C);
    CHECK(is_result(C, std::plus<>()));
    spla::subtract(in_order(a).csr(), b.csr(), C);
    CHECK(is_result(C, std::minus<>()));
    spla::elementwise(a.csr(), b.csr(), C, least());
    CHECK(is_result(C, least()));

    const spla::sum_plan plan(a.csr(), b.csr());
    CHECK(plan.num_entries == C.num_entries);
    for (csr result : {csr(), C}) {
      a = with_new_values(random, a);
      b = with_new_values(random, b);
      plan.add(2, a.csr(), -3, in_order(b).csr(), result);
      CHECK(is_result(result, [](double x, double y) { return 2 * x - 3 * y; }));
    }
  }
}

TEST_CASE("duplicates add up in a sum, and an infinite weight touches only its own matrix") {
  const auto A = entry_list<double>{1, 2, {{0, 0, 1}, {0, 0, 2}}}.csr();
  csr C;
  spla::add(A, entry_list<double>{1, 2, {{0, 0, 4}}}.csr(), C);
  CHECK(stores(C, 1, 2, entry_map<double>{{{0, 0}, 7}}));
  constexpr double infinity = std::numeric_limits<double>::infinity();
  spla::add(infinity, A, 1, entry_list<double>{1, 2, {{0, 1, 4}}}.csr(), C);
  CHECK(C.values == doubles{infinity, 4});
}

TEST_CASE("dense matrices add, with each other and with sparse ones") {
  const csr S = sample<double>().csr();
  spla::array2d<double, space> D = S;
  const spla::array2d<double, space, spla::column_major> E = S;
  spla::add(1, D, 2, E, D);
  CHECK(D.values == doubles{30, 0, 60, 0, 0, 0, 0, 0, 90, 120, 150, 180});
  spla::subtract(D, S, D);
  CHECK(D.values == doubles{20, 0, 40, 0, 0, 0, 0, 0, 60, 80, 100, 120});
}

template <class Index, class T>
void check_random_product(int seed) {
  CAPTURE(seed);
  std::mt19937 random(seed);
  const int inner = some_size(random);
  auto a = random_list<T>(random, some_size(random), inner, std::array{1, 4, 12}.at(seed % 3));
  auto b =
      random_list<T>(random, inner, some_size(random) * 20, std::array{1, 5, 20, 70}.at(seed % 4));
  spla::csr_matrix<Index, T, space> C;
  spla::multiply(a.template csr<Index>(), b.template csr<Index>(), C);
  CHECK(stores(C, a.rows, b.cols, product_of(a, b)));
  const spla::product_plan plan(a.template csr<Index>(), b.template csr<Index>());
  CHECK(plan.num_entries == C.num_entries);
  a = with_new_values(random, in_order(a));
  b = with_new_values(random, in_order(b));
  if (seed % 2 == 0) C = {};
  plan.multiply(a.template csr<Index>(), b.template csr<Index>(), C);
  CHECK(stores(C, a.rows, b.cols, product_of(a, b)));
}

TEST_CASE("property: a product, and its repeat with new values, equal the reference") {
  for (int seed = 0; seed < 48; ++seed) check_random_product<int, double>(seed);
  for (int seed = 48; seed < 60; ++seed) check_random_product<std::int64_t, complex>(seed);
}

TEST_CASE("a product has rows of every length, short and long") {
  std::mt19937 random(1);
  const auto a = with_row_lengths<double>(random, {0, 1, 2, 3, 9, 0, 30, 45, 60, 400, 1}, 500);
  const auto b = with_row_lengths<double>(random, std::vector<int>(500, 40), 900'000);
  csr C;
  spla::multiply(a.csr(), b.csr(), C);
  CHECK(stores(C, a.rows, b.cols, product_of(a, b)));
  const spla::product_plan plan(a.csr(), b.csr());
  const auto renewed = with_new_values(random, a);
  plan.multiply(renewed.csr(), b.csr(), C);
  CHECK(stores(C, a.rows, b.cols, product_of(renewed, b)));
}

TEST_CASE("property: long rows give the product, however they are found and sliced") {
  namespace detail = spla::detail;
  for (int seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    auto a = random_list<double>(random, 40, 60, 10);
    const auto b = random_list<double>(random, 60, 3000, 20);
    // With no bitmap, the host finds columns as the device does.
    const detail::product_limits<test::space> limits{
        .row_capacity = seed < 8 ? 32U : 512U,
        .slice_terms = std::size_t{1} << (2U * seed),
        .bitmap_columns = seed % 4 == 3 ? SIZE_MAX : 0};
    csr C;
    detail::multiply_sparse<double>(spla::default_context(), "", a.csr(), b.csr(), C, false,
                                    detail::plain_sums_for<double, double>{}, limits);
    CHECK(stores(C, a.rows, b.cols, product_of(a, b)));
  }
}

TEST_CASE("a product takes other formats and views, and may replace an operand") {
  const auto S = sample<double>().csr();
  spla::coo_matrix<int, double, space> normal;
  spla::multiply(spla::transposed(S), sample<double>().coo(), normal);
  CHECK(normal.values == doubles{1700, 2000, 2600, 2000, 2500, 3000, 2600, 3000, 4900});
  csr A = entry_list<double>{2, 2, {{0, 0, 1}, {0, 1, 2}, {1, 0, 3}, {1, 1, 4}}}.csr();
  const spla::product_plan plan(A, A);
  spla::multiply(A, A, A);
  CHECK(A.values == doubles{7, 10, 15, 22});
  plan.multiply(A, A, A);
  CHECK(A.values == doubles{199, 290, 435, 634});
}

TEST_CASE("a product keeps its columns in order, and an entry whose terms cancel") {
  csr C;
  spla::multiply(all_ones(1, 1).csr(),
                 entry_list<double>{1, 3, {{0, 2, 3}, {0, 0, 1}, {0, 1, 2}}}.csr(), C);
  CHECK(stores(C, 1, 3, entry_map<double>{{{0, 0}, 1}, {{0, 1}, 2}, {{0, 2}, 3}}));
  spla::multiply(all_ones(1, 2).csr(), entry_list<double>{2, 1, {{0, 0, 1}, {1, 0, -1}}}.csr(), C);
  CHECK(stores(C, 1, 1, entry_map<double>{{{0, 0}, 0}}));
}

TEST_CASE("products, sums and their plans refuse what does not fit, and leave the result alone") {
  using spla::invalid_input_exception;
  const csr S = sample<double>().csr();
  const csr column = all_ones(46341, 1).csr();
  const csr row = all_ones(1, 46341).csr();
  csr C = S;
  check_throws<invalid_input_exception>([&] { spla::multiply(S, S, C); }, {"multiply", "4 x 3"});
  check_throws<invalid_input_exception>([&] { spla::multiply(column, row, C); },
                                        {"2147488281", "int32_t"});
  check_throws<invalid_input_exception>([&] { spla::add(S, row, C); }, {"4 x 3", "1 x 46341"});

  auto moved = sample<double>();
  moved.entries[1].column = 1;
  const csr ones = all_ones(3, 2).csr();
  const spla::product_plan product(S, ones);
  const spla::sum_plan sum(S, S);
  check_throws<invalid_input_exception>([&] { product.multiply(moved.csr(), ones, C); },
                                        {"A's pattern"});
  check_throws<invalid_input_exception>([&] { product.multiply(S, row, C); }, {"B is 1 x 46341"});
  check_throws<invalid_input_exception>([&] { sum.add(S, moved.csr(), C); }, {"B's pattern"});

  csr broken = S;
  broken.column_indices[5] = 3;
  check_throws<spla::format_exception>([&] { spla::multiply(broken, ones, C); },
                                       {"column_indices[5]"});
  broken = S;
  broken.row_offsets[2] = 900;
  check_throws<spla::format_exception>([&] { spla::add(S, broken, C); }, {"row_offsets"});
  CHECK(stores(C, 4, 3, summed(sample<double>())));
}

TEST_CASE("property: products over a semiring, on their own pattern and on a given one") {
  for (int seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const int inner = some_size(random);
    const int cols = seed == 0 ? 200'000 : some_size(random);
    const auto a = random_list<double>(random, 3 + some_size(random), inner, 6);
    const auto b = random_list<double>(random, inner, cols, 9);
    auto mask = random_list<double>(random, static_cast<int>(a.rows), cols, 12);
    for (int j = 0; seed == 0 && j < 140'000; ++j) mask.entries.push_back({1, j, 0});  // a long row
    entry_map<double> whole;
    auto masked = summed(mask);
    for (auto& entry : masked) entry.second += 1;
    for_each_term(a, b, [&](auto place, double x, double y) {
      double& best = whole.try_emplace(place, 1).first->second;
      best = std::min(best, x + y);
      if (masked.contains(place)) masked[place] = std::min(masked[place], x + y);
    });
    csr C;
    spla::multiply(a.csr(), b.csr(), C, plus_one(), std::plus<>(), least());
    CHECK(stores(C, a.rows, b.cols, whole));
    C = mask.csr();
    spla::generalized_spgemm(a.csr(), b.csr(), C, plus_one(), std::plus<>(), least());
    CHECK(stores(C, a.rows, b.cols, masked));
  }
}

TEST_CASE("a mask may share A's indices, unless the result would reorder them") {
  for (const bool is_sorted : {true, false}) {
    entry_list<double> list{2, 2, {{0, 1, 2}, {0, 0, 1}, {1, 1, 4}, {1, 0, 3}}};
    csr A = (is_sorted ? in_order(list) : list).csr();
    array<double> values(4);
    auto C = spla::make_csr_matrix_view(2, 2, 4, A.row_offsets, A.column_indices, values);
    const auto masked = [&] {
      spla::generalized_spgemm(A, A, C, plus_one(), std::plus<>(), least());
    };
    if (is_sorted) {
      masked();
      CHECK(values == doubles(4, 1));
      spla::add(A, A, C);
      CHECK(values == doubles{2, 4, 6, 8});
    } else {
      check_throws<spla::invalid_input_exception>(masked, {"shares its indices"});
      check_throws<spla::invalid_input_exception>([&] { spla::add(A, A, C); },
                                                  {"shares its indices"});
    }
    check_throws<spla::invalid_input_exception>([&] { spla::multiply(A, A, C); },
                                                {"shares its indices"});
    CHECK(spla::array2d<double, space>(A).values == doubles{1, 2, 3, 4});
  }
}

TEST_CASE("a sum checks a narrower integer result, and a real weight keeps an infinity") {
  const spla::array2d<std::int64_t, space> large(1, 1, 5'000'000'000);
  spla::array2d<int, space> narrow(1, 1);
  check_throws<spla::format_conversion_exception>([&] { spla::add(large, large, narrow); },
                                                  {"int32_t"});
  constexpr float infinity = std::numeric_limits<float>::infinity();
  wide_csr A = entry_list<complex>{1, 1, {{0, 0, {infinity, 1}}}}.csr<std::int64_t>();
  spla::add(2, A, 1, A, A);
  CHECK(to_std(A.values) == std::vector<complex>{{infinity, 3}});
}

TEST_CASE("property: a plan notices any one column that moves") {
  std::mt19937 random(9);
  for (const int rows : {1, 2, 7, 3001}) {
    entry_list<double> list{static_cast<std::size_t>(rows), 20, {}};
    for (int row = 0; row < rows; ++row) {
      for (int k = below(random, row == 0 ? 3 : 10); k < 9; ++k)
        list.entries.push_back({row, 2 * k, 1});
    }
    const spla::sum_plan plan(list.csr(), list.csr());
    const auto count = static_cast<int>(list.entries.size());
    for (const int k : {0, 1, count - 2, count - 1, below(random, count), below(random, count)}) {
      auto moved = list;
      ++moved.entries[k].column;
      csr C;
      check_throws<spla::invalid_input_exception>([&] { plan.add(list.csr(), moved.csr(), C); },
                                                  {"B's pattern"});
    }
  }
}

TEST_CASE("a plan tells apart columns that differ past 32 bits") {
  wide_csr A(2, std::size_t{1} << 33U, 2);
  A.row_offsets = std::vector{0, 1, 2};
  const spla::sum_plan plan(A, A);
  A.column_indices.assign(2, std::int64_t{1} << 32U);
  wide_csr C;
  check_throws<spla::invalid_input_exception>([&] { plan.add(A, A, C); }, {"pattern"});
}

TEST_CASE("products repeat bit for bit") {
  std::mt19937 random(2);
  auto list = random_list<double>(random, 600, 600, 30);
  std::uniform_real_distribution<double> any(-1, 1);
  for (auto& e : list.entries) e.value = any(random);
  const csr A = list.csr();
  csr first;
  csr again;
  spla::multiply(A, A, first);
  spla::multiply(A, A, again);
  CHECK(same_bits(to_std(again.values), to_std(first.values)));
  spla::product_plan(A, A).multiply(A, A, again);
  CHECK(same_bits(to_std(again.values), to_std(first.values)));
}

TEST_CASE("property: re-assembly gives the bits of assembly, in the matrix's own storage") {
  for (int seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    auto list =
        random_list<double>(random, some_size(random), some_size(random), 20).shuffled(random);
    const auto places = list.coo();
    const spla::assembly_plan plan(list.rows, list.cols, places.row_indices, places.column_indices);
    csr A;
    plan.assemble(A, places.values);
    CHECK(stores(A, list.rows, list.cols, summed(list)));

    const double* const storage = A.values.raw_data();
    const array<double> values = spla::random_array<double>(list.entries.size(), seed);
    plan.assemble(A, values);
    csr expected;
    spla::assemble(expected, list.rows, list.cols, places.row_indices, places.column_indices,
                   values);
    CHECK(same_bits(to_std(A.values), to_std(expected.values)));
    CHECK(A.values.raw_data() == storage);
  }
}

TEST_CASE("an assembly plan checks its triplets, and fills any format") {
  using spla::invalid_input_exception;
  const array<int> rows = std::vector{1, 0, 1};
  const array<int> columns = std::vector{0, 1, 0};
  check_throws<invalid_input_exception>([&] { spla::assembly_plan(2, 1, rows, columns); },
                                        {"column_indices[1]"});
  check_throws<invalid_input_exception>([&] { spla::assembly_plan(2, 2, rows, array<int>(2)); },
                                        {"3", "2"});
  const spla::assembly_plan plan(2, 2, rows, columns);
  spla::array2d<double, space> D;
  plan.assemble(D, array<double>(doubles{1, 2, 4}));
  check_throws<invalid_input_exception>([&] { plan.assemble(D, array<double>(4)); },
                                        {"4 values", "3"});
  CHECK(D.values == doubles{0, 2, 5, 0});
}

}  // namespace
}  // namespace test::algebra
