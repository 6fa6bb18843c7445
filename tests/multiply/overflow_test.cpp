// Integer results are exact or refused, against arithmetic in 128 bits.
#include <spla/array2d.h>
#include <spla/assembly_plan.h>
#include <spla/blas.h>
#include <spla/format_utils.h>
#include <spla/gallery/stencil.h>
#include <spla/multiply.h>
#include <spla/plan.h>
#include <spla/product_plan.h>
#include <spla/scale.h>
#include <spla/sum_plan.h>

#include <climits>
#include <cstdint>
#include <functional>
#include <optional>
#include <tuple>

#include "layouts.h"
#include "plan_patterns.h"

namespace test::overflow {
namespace {

using ints = std::vector<int>;
using longs = std::vector<std::int64_t>;
using matrix = spla::csr_matrix<int, int, space>;
using block = spla::array2d<int, space>;
using exact = __int128_t;

template <class Call>
void overflows(const Call& call) {
  try {
    call();
    FAIL_CHECK("nothing was thrown");
  } catch (const spla::numerical_exception& error) {
    CHECK(error.cause() == spla::numerical_cause::overflow);
  }
}

matrix row_of(const ints& values) {
  entry_list<int> list{1, values.size(), {}};
  for (const int value : values)
    list.entries.push_back({0, static_cast<int>(list.entries.size()), value});
  return list.csr();
}

struct least {
  SPLA_HOST_DEVICE int operator()(int a, int b) const { return a < b ? a : b; }
};

struct long_product {
  SPLA_HOST_DEVICE std::int64_t operator()(std::int64_t a, std::int64_t b) const { return a * b; }
};

TEST_CASE("wide integers agree with the compiler's, and turn NaN past their range") {
  using spla::detail::wide_integer;
  std::mt19937_64 random(1);
  const auto draw = [&] {
    const auto bits = __uint128_t{random()} << 64U | random();
    const auto size = static_cast<exact>(bits >> (1 + random() % 127));
    return random() % 2 == 0 ? size : -size;
  };
  const auto wide = [](exact n) { return wide_integer::from_bits(static_cast<__uint128_t>(n)); };
  int wrong = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    const exact a = draw();
    const exact b = draw();
    const auto most = static_cast<exact>(~__uint128_t{0} >> 1U);
    const auto size = [](exact n) { return n < 0 ? -n : n; };
    const bool sum_fits = (a < 0) != (b < 0) || size(a) <= most - size(b);
    const bool product_fits = b == 0 || size(a) <= most / size(b);
    wrong += wide(a) + wide(b) == (sum_fits ? wide(a + b) : wide_integer::nan()) ? 0 : 1;
    wrong += wide(a) * wide(b) == (product_fits ? wide(a * b) : wide_integer::nan()) ? 0 : 1;
  }
  CHECK(wrong == 0);
  CHECK((wide_integer::nan() * 0 + 1).is_nan());
}

// 3 A x - y, unless an element overflows.
std::optional<ints> updated(const entry_list<int>& list, const ints& x, const ints& y) {
  std::vector<exact> sums(list.rows);
  for (const auto& e : list.entries) sums[e.row] += exact{e.value} * x[e.column];
  ints result;
  for (std::size_t i = 0; i < list.rows; ++i) {
    const exact element = 3 * sums[i] - y[i];
    if (element < INT_MIN || element > INT_MAX) return std::nullopt;
    result.push_back(static_cast<int>(element));
  }
  return result;
}

TEST_CASE("an integer product of any format is exact, or throws and leaves y") {
  std::mt19937 random(2);
  int refused = 0;
  int stored = 0;
  for (int trial = 0; trial < 24; ++trial) {
    auto list = random_list<int>(random);
    for (auto& e : list.entries) e.value *= 1000;
    auto x = small_values<int>(random, list.cols);
    for (int& element : x) element *= 2000 << below(random, 6);
    const auto before = small_values<int>(random, list.rows);
    const auto expected = updated(list, x, before);
    ++(expected ? stored : refused);
    const array<int> input = x;
    const auto check_with = [&](const auto& product) {
      array<int> y = before;
      if (expected) {
        product(y);
      } else {
        overflows([&] { product(y); });
      }
      CHECK(to_std(y) == expected.value_or(before));
    };
    const auto check = [&](const auto& A) {
      check_with([&](array<int>& y) { spla::multiply(3, A, input, -1, y); });
    };
    in_each_format(list, random_block(random),
                   [&](const auto& A, const auto& /*held*/) { check(A); });
    const auto A = list.csr();
    const auto At = flipped(list).csr();
    check(spla::transposed(At));
    check(spla::spmv_plan(A));
    check(block(A));
    check_with([&](array<int>& y) {
      block X(list.cols, 2);
      block Y(list.rows, 2);
      spla::copy(input, X.column(1));
      spla::copy(y, Y.column(1));
      spla::multiply(3, A, X, -1, Y);
      spla::copy(Y.column(1), y);
    });
  }
  CHECK(refused > 3);
  CHECK(stored > 3);
}

TEST_CASE("an overflow is seen in a row that many workers share") {
  std::mt19937 random(3);
  const auto list = in_every_layout<int>(random);
  const auto x = small_values<int>(random, list.cols);
  const ints expected = list.times(x);
  const auto check = [&](const auto& A) {
    array<int> y(list.rows);
    spla::multiply(A, array<int>(x), y);
    CHECK((y == expected));
    auto scaled = x;
    for (int& element : scaled) element *= 1 << 26;
    overflows([&] { spla::multiply(A, array<int>(scaled), y); });
  };
  const auto A = list.csr();
  check(A);
  check(spla::spmv_plan(A));
  check(list.shuffled(random).coo());
}

TEST_CASE("terms that overflow and cancel give the exact result") {
  array<int> y(1);
  spla::multiply(row_of({50000, -50000, 1}), array<int>(ints{50000, 50000, 7}), y);
  CHECK(y == ints{7});
  overflows([&] { spla::multiply(row_of({50000}), array<int>(1, 50000), y); });
  const array<std::int64_t> large(longs{INT64_MAX, INT64_MAX, 5});
  CHECK(spla::blas::dot(large, array<std::int64_t>(longs{INT64_MAX, -INT64_MAX, 1})) == 5);
  // Four of these squares are 2^128.
  const array<std::int64_t> lowest(4, INT64_MIN);
  overflows([&] { return spla::blas::dot(lowest, lowest); });
}

TEST_CASE("vector operations refuse an integer that overflows") {
  namespace blas = spla::blas;
  const ints values{1, 2'000'000'000};
  array<int> x = values;
  overflows([&] { blas::scal(x, 2); });
  overflows([&] { blas::axpy(x, x, 1); });
  overflows([&] { blas::axpby(x, x, x, 3, -1); });
  overflows([&] { blas::axpbypcz(x, x, x, x, 1, 1, 1); });
  overflows([&] { blas::xmy(x, x, x); });
  overflows([&] { blas::dtdxpy(x, x, x); });
  overflows([&] { return blas::dotc(x, x); });
  blas::axpby(x, x, x, 3, -2);
  CHECK(x == values);
  array<unsigned> natural(1, 1);
  overflows([&] { blas::axpy(array<int>(1, -2), natural, 1); });

  const array<int> lowest(ints{INT_MAX, INT_MIN});
  overflows([&] { return blas::nrm1(array<int>(2, -2'000'000'000)); });
  overflows([&] { return blas::nrmmax(lowest); });
  CHECK(blas::amax(lowest) == 1);
  check_throws<spla::invalid_input_exception>(
      [] { return spla::counting_array<int>(3, INT_MAX - 1); }, {"overflow"});
}

TEST_CASE("sums, products and scalings of matrices refuse an integer that overflows") {
  const matrix A = row_of({1, 2'000'000'000});
  const matrix At = flipped(entry_list<int>{1, 2, {{0, 0, 1}, {0, 1, 2}}}).csr();
  matrix C = row_of({7, 8});
  overflows([&] { spla::add(A, A, C); });
  overflows([&] { spla::subtract(row_of({0, -2'000'000'000}), A, C); });
  overflows([&] { spla::elementwise(A, A, C, std::multiplies<>()); });
  overflows([&] { spla::elementwise(A, A, C, long_product()); });
  overflows([&] { spla::sum_plan(A, A).add(A, A, C); });
  overflows([&] { spla::scale_columns(C, array<int>(ints{2, 1 << 29})); });
  CHECK(C.values == ints{7, 8});
  spla::add(3, A, -2, A, C);
  CHECK(C.values == A.values);

  block D(A);
  overflows([&] { spla::add(D, D, D); });
  overflows([&] { spla::scale_rows(D, array<int>(1, 2)); });
  CHECK(D.values == A.values);

  matrix one = row_of({9});
  overflows([&] { spla::multiply(A, At, one); });
  overflows([&] { spla::product_plan(A, At).multiply(A, At, one); });
  overflows([&] {
    spla::generalized_spgemm(A, At, one, std::identity(), std::multiplies<>(), std::plus<>());
  });
  CHECK(one.values == ints{9});
}

TEST_CASE("duplicates whose sum overflows are refused") {
  using refusal = spla::format_conversion_exception;
  const entry_list<std::int64_t> list{1, 1, {{0, 0, INT64_MAX}, {0, 0, INT64_MAX}, {0, 0, 2}}};
  const auto A = list.coo();
  spla::csr_matrix<int, std::int64_t, space> B;
  check_throws<refusal>([&] { spla::convert(A, B); }, {"duplicates"});
  const spla::assembly_plan plan(1, 1, A.row_indices, A.column_indices);
  check_throws<refusal>([&] { plan.assemble(B, A.values); }, {"duplicates"});
  plan.assemble(B, array<std::int64_t>(longs{INT64_MAX, INT64_MAX, -INT64_MAX}));
  CHECK(B.values == longs{INT64_MAX});
  array<std::int64_t> diagonal;
  overflows([&] { spla::extract_diagonal(list.csr(), diagonal); });

  const matrix twice = entry_list<int>{1, 1, {{0, 0, INT_MAX}, {0, 0, 1}}}.csr();
  array<int> x(1);
  array<int> z(1);
  check_throws<refusal>([&] { spla::generalized_spmv(twice, x, x, z, std::plus<>(), least()); },
                        {"int32_t"});
  const std::vector<std::tuple<std::tuple<int>, int>> stencil(2, {{0}, INT_MAX});
  matrix C;
  overflows([&] { spla::gallery::generate_matrix_from_stencil(C, stencil, std::tuple(2)); });
}

TEST_CASE("min-plus saturates, and plus-times throws") {
  const matrix A = entry_list<int>{3, 3, {{1, 0, 5}, {1, 2, 1}, {2, 1, 7}, {0, 0, -1}}}.csr();
  array<int> z(3);
  const auto step = [&](const auto& graph, const ints& from) {
    const array<int> distance = from;
    spla::generalized_spmv(graph, distance, distance, z, std::plus<>(), least());
    return to_std(z);
  };
  CHECK(step(A, {0, INT_MAX, INT_MAX}) == ints{-1, 5, INT_MAX});
  CHECK(step(spla::spmv_plan(A), {0, INT_MAX, INT_MAX}) == ints{-1, 5, INT_MAX});
  CHECK(step(A, {INT_MIN, 0, 0}) == ints{INT_MIN, INT_MIN, 0});
  CHECK(step(A, ints(3, INT_MAX)) == ints(3, INT_MAX));
  const matrix no_edge = entry_list<int>{3, 3, {{1, 0, INT_MAX}, {2, 1, INT_MAX}}}.csr();
  CHECK(step(no_edge, {INT_MIN, -4, INT_MAX}) == ints{INT_MIN, -4, INT_MAX});

  const ints before = to_std(z);
  const array<int> large(3, 1 << 30);
  overflows([&] { spla::generalized_spmv(A, large, large, z, std::multiplies<>(), least()); });
  overflows([&] { spla::generalized_spmv(A, large, large, z, std::plus<>(), std::plus<>()); });
  CHECK(z == before);
#if defined(SPLA_TEST_ON_DEVICE)
  const array<int> far(3, INT_MAX);
  spla::generalized_spmv(A, far, far, z, cuda::std::plus<>(), least());
  CHECK(z == ints(3, INT_MAX));
#endif
}

}  // namespace
}  // namespace test::overflow
