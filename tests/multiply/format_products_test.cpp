#include <spla/multiply.h>

#include <cmath>
#include <cstdint>
#include <functional>

#if defined(_OPENMP)
#include <omp.h>
#endif
#if defined(SPLA_TEST_ON_DEVICE)
#include <cuda/functional>
#include <cuda/std/functional>

#include "streams.h"
#endif

#include "layouts.h"

namespace test::format_products {
namespace {

using doubles = std::vector<double>;
using refusal = spla::invalid_input_exception;
constexpr double infinity = std::numeric_limits<double>::infinity();

struct least {
  SPLA_HOST_DEVICE double operator()(double a, double b) const { return b < a ? b : a; }
};

struct plus_five {
  SPLA_HOST_DEVICE double operator()(double a) const { return a + 5; }
};

template <class T>
bool same_or_both_nan(const std::vector<T>& a, const std::vector<T>& b) {
  return std::ranges::equal(a, b,
                            [](T p, T q) { return p == q || (std::isnan(p) && std::isnan(q)); });
}

template <class Matrix, class T>
void check_product(std::mt19937& random, const Matrix& A, const entry_list<T>& held) {
  const auto x = small_values<T>(random, held.cols);
  auto expected = held.times(x);
  array<T> y(held.rows, junk<T>());
  spla::multiply(A, array<T>(x), y);
  CHECK((to_std(y) == expected));
  const auto start = small_values<T>(random, held.rows);
  for (std::size_t i = 0; i < held.rows; ++i) expected[i] = T(2) * expected[i] - T(3) * start[i];
  y = start;
  spla::multiply(2, A, array<T>(x), -3, y);
  CHECK((to_std(y) == expected));
}

template <class Matrix>
void check_min_plus(std::mt19937& random, const Matrix& A, const entry_list<double>& held) {
  doubles x(held.cols);
  for (double& value : x) value = below(random, 100000) - 100000;
  doubles expected = small_values<double>(random, held.rows);
  array<double> y = expected;
  for (double& value : expected) value += 5;
  for (const auto& [at, value] : summed(held)) {
    expected[at.first] = std::min(expected[at.first], value + x[at.second]);
  }
  spla::multiply(A, array<double>(x), y, plus_five(), std::plus<>(), least());
  CHECK((to_std(y) == expected));
}

// Rows from none to several thousand entries, around the sizes at which work is split.
entry_list<double> power_law(std::mt19937& random) {
  std::vector<int> lengths(3000);
  for (int row = 0; row < 3000; ++row)
    lengths[row] = 9000 / (1 + row * 7 % 3000) * (row % 5 != 4 ? 1 : 0);
  return with_row_lengths<double>(random, lengths, 12000);
}

TEST_CASE("every format and its transpose multiplies, plainly and over min-plus") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 30; ++trial) {
    CAPTURE(trial);
    auto list = random_list<double>(random);
    if (trial % 2 == 0) list = merged(list);
    in_each_format(list, random_block(random), [&](const auto& A, const auto& held) {
      check_product(random, A, held);
      check_product(random, spla::transposed(A), flipped(held));
      check_product(random, spla::transposed(spla::transposed(A)), held);
      check_min_plus(random, A, held);
      check_min_plus(random, spla::transposed(A), flipped(held));
    });
  }
}

TEST_CASE("products of a power-law matrix") {
  std::mt19937 random(2);
  const auto list = power_law(random);
  const auto sorted = merged(list);
  const auto csr = list.csr();
  check_product(random, spla::transposed(csr), flipped(list));
  check_product(random, as_hyb(list), list);
  check_product(random, as_bsr(list, {2, 3}), list);
  check_min_plus(random, csr, list);
  check_min_plus(random, sorted.csr(), sorted);
  check_min_plus(random, as_hyb(sorted), sorted);
}

TEST_CASE("a duplicate split between the parts of a HYB matrix is added first") {
  const entry_list<double> list{1, 4, {{0, 0, 1}, {0, 1, 1}, {0, 2, 1}, {0, 2, -9}}};
  array<double> y(1, 0);
  spla::multiply(as_hyb(list), array<double>(4, 0), y, plus_five(), std::plus<>(), least());
  CHECK(to_std(y) == doubles{-8});
}

TEST_CASE("an infinity in x reaches only the rows that have an entry in its column") {
  std::mt19937 random(3);
  for (int trial = 0; trial < 10; ++trial) {
    const auto list = merged(random_list<double>(random));
    in_each_format(list, random_block(random), [&](const auto& A, const auto& held) {
      const auto check = [&](const auto& matrix, const entry_list<double>& entries) {
        doubles x(entries.cols, 1);
        if (!x.empty()) x.front() = x.back() = infinity;
        array<double> y(entries.rows);
        spla::multiply(matrix, array<double>(x), y);
        CHECK(same_or_both_nan(to_std(y), entries.times(x)));
      };
      check(A, held);
      check(spla::transposed(A), flipped(held));
    });
  }
}

TEST_CASE_TEMPLATE("property: a transposed product is exact on small integers, in any units", T,
                   float, double) {
  using limits = std::numeric_limits<T>;
  std::mt19937 random(6);
  for (int trial = 0; trial < 4; ++trial) {
    auto list = with_row_lengths<T>(random, std::vector<int>(700, 1 + 9 * trial), 300);
    std::vector<int> units(list.cols);
    // From subnormal numbers to nearly the largest.
    const int least = limits::min_exponent - limits::digits;
    for (int& unit : units) unit = least + below(random, limits::max_exponent - 14 - least);
    units.front() = least;
    for (auto& e : list.entries) e.value = std::ldexp(e.value, units[e.column]);
    const auto x = small_values<T>(random, list.rows);
    array<T> y(list.cols);
    const auto A = list.csr();
    spla::multiply(spla::transposed(A), array<T>(x), y);
    CHECK((to_std(y) == flipped(list).times(x)));
  }
}

TEST_CASE("a transposed product keeps the last bits of many terms") {
  constexpr int rows = 100'000;
  const double value = 1 + 0x1p-35;  // no partial sum of these is rounded
  entry_list<double> list{rows, 1, {}};
  for (int row = 0; row < rows; ++row)
    list.entries.push_back({row, 0, row % 4 == 0 ? -value : value});
  array<double> y(1);
  const auto A = list.csr();
  spla::multiply(spla::transposed(A), array<double>(rows, 1), y);
  CHECK(y == doubles{value * rows / 2});
}

TEST_CASE_TEMPLATE("a transposed product adds up columns that are a power of two apart", T, float,
                   double) {
  std::mt19937 random(7);
  entry_list<T> list{5000, 1 << 16, {}};
  for (int row = 0; row < 5000; ++row) {
    // The largest terms that there are, all of one sign, and then ones that compete for a cache.
    if (row < 3000) list.entries.push_back({row, 5, row < 2500 ? T(-15.5) : T(15.5)});
    for (int k = 0; row >= 2500 && k < 6; ++k)
      list.entries.push_back({row, 1024 * (8 * k + row % 8 + 1) + 5, T(below(random, 19) - 9)});
  }
  const std::vector<T> x(list.rows, 1);
  array<T> y(list.cols);
  const auto A = list.csr();
  spla::multiply(spla::transposed(A), array<T>(x), y);
  CHECK((to_std(y) == flipped(list).times(x)));
}

TEST_CASE("the adjoint conjugates, and its transpose is the conjugate") {
  using T = std::complex<float>;
  std::mt19937 random(4);
  const auto list = with_row_lengths<T>(random, {3, 0, 9, 1, 4}, 7);
  auto conjugate = list;
  for (auto& e : conjugate.entries) e.value = std::conj(e.value);
  const auto check = [&](const auto& A) {
    check_product(random, spla::adjoint(A), flipped(conjugate));
    check_product(random, spla::transposed(spla::adjoint(A)), conjugate);
    static_assert(std::same_as<decltype(spla::adjoint(spla::adjoint(A))),
                               decltype(spla::transposed(spla::transposed(A)))>);
  };
  check(list.csr<std::int64_t>());
  check(as_dia<std::int64_t>(list));
}

TEST_CASE("views of shifted arrays and strided vectors") {
  const auto list = sample<double>();
  const auto B = as_bsr(list, {2, 3});
  const shifted<int> offsets(B.row_offsets, 1);
  const shifted<int> columns(B.column_indices, 3);
  const shifted<double> values(B.values, 1);
  const auto view =
      spla::make_bsr_matrix_view(4, 3, 2, {2, 3}, offsets.view(), columns.view(), values.view());
  spla::array2d<double, space> Y(4, 2, 1);
  spla::multiply(view, spla::constant_array<double>(3, 1), Y.column(1));
  CHECK(to_std(Y.values) == doubles{1, 30, 1, 0, 1, 30, 1, 150});

  const auto E = as_ell(list);
  const auto lower = spla::make_ell_matrix_view(3, 3, 4, E.column_indices.block(1, 0, 3, 3),
                                                E.values.block(1, 0, 3, 3));
  array<double> y(3);
  spla::multiply(lower, array<double>(3, 1), y);
  CHECK(to_std(y) == doubles{0, 30, 150});

  spla::generalized_spmv(list.csr(), array<double>(3, 1), Y.column(1), Y.column(0),
                         std::multiplies<>(), std::plus<>());
  CHECK(to_std(Y.column(0)) == doubles{60, 0, 60, 300});
}

TEST_CASE("transposed and semiring products repeat bit for bit") {
  std::mt19937 random(5);
  auto list = power_law(random);
  std::uniform_real_distribution<double> draw(-1, 1);
  for (auto& e : list.entries) e.value = std::ldexp(draw(random), below(random, 40));
  const auto A = list.csr();
  const array<double> x = spla::random_array<double>(list.rows);
  const auto run = [&] {
    array<double> y(list.cols);
    array<double> z(list.rows);
    spla::multiply(spla::transposed(A), x, y);
    spla::generalized_spmv(A, y, x, z, std::multiplies<>(), std::plus<>());
    z.insert(z.end(), y.begin(), y.end());
    return to_std(z);
  };
  const doubles first = run();
#if defined(_OPENMP)
  const int threads = omp_get_max_threads();
#endif
  for (int repeat = 1; repeat <= 3; ++repeat) {
#if defined(_OPENMP)
    omp_set_num_threads(2 * repeat - 1);
#endif
    CHECK(same_bits(run(), first));
  }
#if defined(_OPENMP)
  omp_set_num_threads(threads);
#endif
}

TEST_CASE("these products refuse wrong sizes, overlap and broken matrices") {
  auto A = sample<double>().csr();
  auto H = as_hyb(sample<double>());
  array<double> three(3, 5);
  array<double> four(4, 5);
  check_throws<refusal>([&] { spla::multiply(spla::transposed(A), three, four); },
                        {"x has 3", "4 columns"});
  check_throws<refusal>(
      [&] { spla::multiply(spla::transposed(H), four, H.ell.values.column(0).subarray(0, 3)); },
      {"shares memory with A"});
  const auto spmv = [&](const auto& x, const auto& y, auto& z) {
    spla::generalized_spmv(A, x, y, z, std::multiplies<>(), std::plus<>());
  };
  check_throws<refusal>([&] { spmv(three, three, four); }, {"generalized_spmv", "y has 3"});
  check_throws<refusal>([&] { spmv(four.subarray(0, 3), four, four); }, {"z shares memory with x"});

  A.row_offsets = {1, 3, 3, 4, 7};
  check_throws<spla::format_exception>([&] { spmv(three, four, four); }, {"row_offsets[0] is 1"});
  CHECK(to_std(four) == doubles(4, 5));
  const auto call = [&] { spla::multiply(spla::transposed(A), four, three); };
  if constexpr (std::is_same_v<space, spla::host_memory>) {
    check_throws<spla::format_exception>(call, {"row_offsets"});
  } else {
    call();
    CHECK(same_or_both_nan(to_std(three), doubles(3, junk<double>())));
  }
}

TEST_CASE("a float HYB matrix times double vectors is accurate to double") {
  const auto list = entry_list<float>{1, 4, {{0, 0, 1}, {0, 1, 1}, {0, 2, 1}, {0, 3, -3}}};
  array<double> y(1);
  spla::multiply(as_hyb(list), array<double>{1 + 0x1p-30, 1, 1, 1}, y);
  CHECK(to_std(y) == doubles{0x1p-30});
}

TEST_CASE("a semiring on the host takes lambdas") {
  const spla::csr_matrix<int, double, spla::host_memory> A = sample<double>().csr();
  const doubles weights{2};
  doubles y(4, 1);
  spla::multiply(
      A, doubles{1, 2, 3}, y, [](double old) { return -old; },
      [weights](double a, double x) { return weights[0] * a * x; },
      [](auto a, auto b) { return std::max(a, b); });
  CHECK(y == doubles{120, -1, 180, 360});
}

#if defined(SPLA_TEST_ON_DEVICE)
TEST_CASE("a semiring on the device takes libcu++ function objects") {
  array<double> y(4, 25);
  spla::multiply(sample<double>().csr(), array<double>(3, 1), y, cuda::std::identity(),
                 cuda::std::plus<double>(), cuda::minimum<>());
  CHECK(to_std(y) == doubles{11, 25, 25, 25});
}

TEST_CASE("each format's product is captured in a graph") {
  std::mt19937 random(6);
  const auto list = with_row_lengths<double>(random, std::vector<int>(12, 5), 6);
  in_each_format(list, {2, 3}, [&](const auto& A, const auto& /*held*/) {
    array<double> x(6);
    array<double> y(12);
    const lone_stream stream;
    const spla::context ctx(stream.get());
    const captured graph(stream, [&] {
      spla::multiply(ctx, A, x, y);
      spla::multiply(ctx, spla::transposed(A), y, x);
    });
    for (const double value : {1, 2}) {
      x.assign(6, value);
      graph.replay();
      CHECK(to_std(array<double>(x)) == flipped(list).times(list.times(doubles(6, value))));
    }
  });
}
#endif

}  // namespace
}  // namespace test::format_products
