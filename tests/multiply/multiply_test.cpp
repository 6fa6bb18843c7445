#include <spla/array2d.h>
#include <spla/multiply.h>

#include <cmath>
#include <cstdint>
#include <limits>

#if defined(_OPENMP)
#include <omp.h>
#endif
#if SPLA_HAS_THRUST
#include <thrust/complex.h>
#endif

#include "reference.h"

namespace test::multiply {
namespace {

using doubles = std::vector<double>;
constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

// Calls check(matrix) with the list as CSR, as COO, and as COO in random order.
template <class Index = int, class T, class Check>
void in_each_form(const entry_list<T>& list, const Check& check) {
  std::mt19937 random(list.entries.size());
  check(list.template csr<Index>());
  check(list.template coo<Index>());
  check(list.shuffled(random).template coo<Index>());
}

template <class Index, class T, class V = T>
void check_products(std::mt19937& random, const std::vector<int>& lengths) {
  const auto list = with_row_lengths<T>(random, lengths, 1 + below(random, 3000));
  const auto x = small_values<V>(random, list.cols);
  const auto start = small_values<V>(random, list.rows);
  const V alpha = small_value<V>(random) + V(4);
  const V beta = small_value<V>(random) + V(4);
  const auto product = list.times(x);
  auto updated = start;
  for (std::size_t i = 0; i < list.rows; ++i) updated[i] = alpha * product[i] + beta * start[i];

  in_each_form<Index>(list, [&](const auto& A) {
    array<V> y(list.rows, V(99));
    spla::multiply(A, array<V>(x), y);
    CHECK((to_std(y) == product));
    y = start;
    spla::multiply(alpha, A, array<V>(x), beta, y);
    CHECK((to_std(y) == updated));
  });
}

// Stretches of empty, short and very long rows, in sizes around those at which work is split.
std::vector<int> mixed_lengths(std::mt19937& random, int stretches) {
  std::vector<int> lengths;
  for (int stretch = 0; stretch < stretches; ++stretch) {
    const int longest = std::array{0, 1, 2, 9, 40, 300, 5000, 30000}.at(below(random, 8));
    const int rows = 1 + below(random, 20000 / (longest + 1) + 1);
    for (int row = 0; row < rows; ++row) lengths.push_back(below(random, longest + 1));
  }
  return lengths;
}

std::vector<int> power_law_lengths(int rows) {
  std::vector<int> lengths(rows);
  for (int row = 0; row < rows; ++row) lengths[row] = 40000 / (1 + row * 7 % rows);
  return lengths;
}

entry_list<double> with_random_values(std::mt19937& random, const std::vector<int>& lengths) {
  auto list = with_row_lengths<double>(random, lengths, 1000);
  std::uniform_real_distribution<double> draw(-1, 1);
  for (auto& e : list.entries) e.value = std::ldexp(draw(random), below(random, 40));
  return list;
}

TEST_CASE("multiply overwrites y, NaN included") {
  in_each_form(sample<double>(), [](const auto& A) {
    array<double> y(4, nan);
    spla::multiply(A, array<double>(3, 1), y);
    CHECK(to_std(y) == doubles{30, 0, 30, 150});
  });
}

TEST_CASE("multiply refuses a wrong size and leaves y") {
  const auto A = sample<double>().csr();
  array<double> y(4, 5);
  for (const std::size_t size : {2, 7}) {
    check_throws<spla::invalid_input_exception>([&] { spla::multiply(A, array<double>(size), y); },
                                                {"multiply", "x has " + std::to_string(size), "3"});
  }
  CHECK(to_std(y) == doubles(4, 5));
  for (const std::size_t size : {0, 2, 6}) {
    array<double> wrong(size, 5);
    check_throws<spla::invalid_input_exception>([&] { spla::multiply(A, array<double>(3), wrong); },
                                                {"y has " + std::to_string(size), "4 rows"});
    CHECK(to_std(wrong) == doubles(size, 5));
  }
}

TEST_CASE("multiply refuses an output that overlaps an input") {
  auto A = entry_list<double>{2, 2, {{0, 1, 1}, {1, 0, 1}}}.csr();
  array<double> x(3, 1);
  const auto head = x.subarray(0, 2);
  using refusal = spla::invalid_input_exception;
  check_throws<refusal>([&] { spla::multiply(A, head, head); }, {"shares memory with x"});
  check_throws<refusal>([&] { spla::multiply(A, head, x.subarray(1, 2)); }, {"shares memory"});
  check_throws<refusal>([&] { spla::multiply(A, head, A.values); }, {"shares memory with A"});
}

TEST_CASE("multiply refuses arrays that disagree with the shape") {
  auto A = sample<double>().csr();
  A.values.pop_back();
  array<double> y(4);
  check_throws<spla::invalid_input_exception>([&] { spla::multiply(A, array<double>(3), y); },
                                              {"values has 5", "needs 6"});
}

TEST_CASE("offsets that count from 1 never pass for a result") {
  auto A = sample<double>().csr();
  A.row_offsets = {1, 3, 3, 4, 7};
  array<double> y(4);
  const auto call = [&] { spla::multiply(A, array<double>(3, 1), y); };
  if constexpr (std::is_same_v<space, spla::host_memory>) {
    check_throws<spla::format_exception>(call, {"from 1 to 7", "6"});
  } else {
    call();
    for (const double value : to_std(y)) CHECK(std::isnan(value));
  }
}

TEST_CASE("unsorted COO and duplicates") {
  const auto coo = entry_list<double>{2, 2, {{1, 0, 5}, {0, 1, 7}}}.coo();
  const array<double> x{1, 10};
  array<double> y(2);
  spla::multiply(coo, x, y);
  CHECK(to_std(y) == doubles{70, 5});
  y.assign(2, nan);
  spla::multiply(spla::csr_matrix<int, double, space>(coo), x, y);
  CHECK(to_std(y) == doubles{70, 5});

  in_each_form(entry_list<double>{1, 1, {{0, 0, 10}, {0, 0, 10}, {0, 0, 10}}}, [](const auto& A) {
    array<double> sum(1);
    spla::multiply(A, array<double>(1, 1), sum);
    CHECK(to_std(sum) == doubles{30});
  });
}

TEST_CASE("COO that falls only between two windows") {
  std::mt19937 random(1);
  for (const int half : {2048, 4096, 8192}) {
    auto list = with_row_lengths<double>(random, std::vector<int>(half, 1), 9);
    const auto again = list.entries;
    list.entries.insert(list.entries.end(), again.begin(), again.end());
    const auto x = small_values<double>(random, 9);
    array<double> y(list.rows, nan);
    spla::multiply(list.coo(), array<double>(x), y);
    CHECK((to_std(y) == list.times(x)));
  }
}

TEST_CASE("a float matrix keeps a double vector's precision") {
  in_each_form(sample<float>(), [](const auto& A) {
    array<double> y(4);
    spla::multiply(A, array<double>{1 + 0x1p-30, 0, 0}, y);
    CHECK(to_std(y)[0] == 10 + 10 * 0x1p-30);
  });
}

TEST_CASE("empty matrices with null arrays scale y") {
  const array<int>::view none;
  const array<double>::view no_values;
  for (const auto& [rows, cols] : {std::pair{0, 0}, {0, 3}, {3, 0}, {3, 3}}) {
    const array<double> x(cols, 1);
    array<double> y(rows, 3);
    spla::multiply(1, spla::make_csr_matrix_view(rows, cols, 0, none, none, no_values), x, 2, y);
    const auto coo = spla::make_coo_matrix_view(rows, cols, 0, none, none, no_values);
    spla::multiply(1, coo, x, 2, y);
    CHECK(to_std(y) == doubles(rows, 12));
    y.assign(rows, nan);
    spla::multiply(coo, x, y);
    CHECK(to_std(y) == doubles(rows, 0));
  }
}

TEST_CASE("with alpha = 0, x is not read") {
  array<double> y(4, 3);
  spla::multiply(0, sample<double>().csr(), array<double>(3, nan), 2, y);
  CHECK(to_std(y) == doubles(4, 6));
}

TEST_CASE("an infinity or NaN in x reaches only the rows that use it") {
  const entry_list<double> list{
      6, 3, {{0, 0, 1}, {0, 2, 1}, {1, 0, 1}, {1, 0, -1}, {2, 1, 1}, {3, 2, 5}, {4, 0, -2}}};
  in_each_form(list, [](const auto& A) {
    array<double> y(6);
    spla::multiply(A, array<double>{infinity, nan, 2}, y);
    const doubles got = to_std(y);
    CHECK(std::isnan(got[1]));
    CHECK(std::isnan(got[2]));
    CHECK(doubles{got[0], got[3], got[4], got[5]} == doubles{infinity, 10, -infinity, 0});
  });
}

TEST_CASE("huge and tiny terms add exactly") {
  const double least = std::numeric_limits<double>::denorm_min();
  const entry_list<double> list{3,
                                1,
                                {{2, 0, 0x1p1022},
                                 {1, 0, 3 * least},
                                 {0, 0, -1},
                                 {2, 0, 0x1p1021},
                                 {1, 0, -least},
                                 {0, 0, -0x1p-52}}};
  array<double> y(3);
  spla::multiply(list.coo(), array<double>(1, 1), y);
  CHECK(to_std(y) == doubles{-1 - 0x1p-52, 2 * least, 0x1.8p1022});
}

TEST_CASE("shifted arrays give the same bits") {
  std::mt19937 random(2);
  const auto list = with_random_values(random, mixed_lengths(random, 8));
  const array<double> x = spla::random_array<double>(list.cols);
  const auto csr = list.csr();
  const auto coo = list.coo();
  std::vector<doubles> from_csr;
  std::vector<doubles> from_coo;
  for (std::size_t shift = 0; shift < 4; ++shift) {
    const shifted offsets(csr.row_offsets, shift);
    const shifted rows(coo.row_indices, shift);
    const shifted columns(csr.column_indices, shift);
    const shifted values(csr.values, shift);
    const shifted input(x, shift);
    const shifted y(array<double>(list.rows), shift);
    spla::multiply(spla::make_csr_matrix_view(list.rows, list.cols, csr.num_entries, offsets.view(),
                                              columns.view(), values.view()),
                   input.view(), y.view());
    from_csr.push_back(to_std(y.view()));
    spla::multiply(spla::make_coo_matrix_view(list.rows, list.cols, csr.num_entries, rows.view(),
                                              columns.view(), values.view()),
                   input.view(), y.view());
    from_coo.push_back(to_std(y.view()));
    CHECK(same_bits(from_csr.back(), from_csr.front()));
    CHECK(same_bits(from_coo.back(), from_coo.front()));
  }
}

TEST_CASE("std::complex<double> that is aligned to 8 bytes only") {
  using complex = std::complex<double>;
  std::mt19937 random(3);
  const auto list = with_row_lengths<complex>(random, std::vector<int>(700, 7), 700);
  const auto x = small_values<complex>(random, 700);
  const auto A = list.csr();
  array<double> storage(1 + 2 * (A.num_entries + 1400));
  const array<complex>::view all(reinterpret_cast<complex*>(storage.raw_data() + 1),
                                 A.num_entries + 1400);
  spla::copy(x, all.subarray(0, 700));
  spla::copy(A.values, all.subarray(1400, A.num_entries));
  spla::multiply(spla::make_csr_matrix_view(700, 700, A.num_entries, A.row_offsets,
                                            A.column_indices, all.subarray(1400, A.num_entries)),
                 all.subarray(0, 700), all.subarray(700, 700));
  CHECK((to_std(all.subarray(700, 700)) == list.times(x)));
}

TEST_CASE_TEMPLATE("columns of a dense matrix are vectors", Order, spla::row_major,
                   spla::column_major) {
  const auto A = sample<double>().csr();
  for (std::size_t k = 1; k <= 33; k += 4) {
    spla::array2d<double, space, Order> both(4, 2 * k, nan);
    for (std::size_t j = 0; j < k; ++j) {
      const auto x = both.column(j).subarray(0, 3);
      spla::copy(spla::counting_array<double>(3, 1), x);
      spla::multiply(A, x, both.column(k + j));
    }
    for (std::size_t j = 0; j < k; ++j)
      CHECK(to_std(both.column(k + j)) == doubles{70, 0, 90, 320});
  }
}

TEST_CASE("x may be a generated array, and offsets wider than columns") {
  const auto A = sample<double>().csr();
  const array<std::int64_t> offsets = A.row_offsets;
  array<double> y(4);
  spla::multiply(spla::make_csr_matrix_view(4, 3, 6, offsets, A.column_indices, A.values),
                 spla::counting_array<double>(3, 1), y);
  CHECK(to_std(y) == doubles{70, 0, 90, 320});
}

TEST_CASE("an integer product refuses a fractional alpha") {
  array<int> y(4);
  check_throws<spla::invalid_input_exception>(
      [&] { spla::multiply(0.5, sample<int>().csr(), array<int>(3), 0, y); }, {"alpha is 0.5"});
}

TEST_CASE("sizes at the edges of blocks and windows") {
  std::mt19937 random(4);
  for (const int size : {1, 255, 256, 257, 2047, 2048, 2049, 4095, 4096, 4097, 8192, 12288}) {
    CAPTURE(size);
    check_products<int, double>(random, std::vector<int>(size, 1));
    check_products<int, double>(random, {size});
    check_products<int, double>(random, {0, size, 0, 0, size, size, 0});
  }
}

TEST_CASE("long stretches of empty rows") {
  std::mt19937 random(5);
  for (const int filled : {0, 40000, 99999}) {
    for (const int length : {3, 4096, 50000}) {
      std::vector<int> lengths(100000);
      lengths[filled] = length;
      lengths[below(random, 100000)] += 200;
      check_products<int, double>(random, lengths);
    }
  }
}

TEST_CASE("a matrix of millions of rows and entries") {
  std::mt19937 random(6);
  std::vector<int> lengths = mixed_lengths(random, 100);
  lengths.resize(1'200'000, 1);
  lengths[600'000] = 700'000;
  check_products<int, double>(random, lengths);
}

TEST_CASE("random matrices of every index and value type") {
  std::mt19937 random(7);
  for (int round = 0; round < 4; ++round) {
    CAPTURE(round);
    const auto lengths = mixed_lengths(random, 1 + 3 * round);
    check_products<int, double>(random, lengths);
    check_products<int, float>(random, lengths);
    check_products<int, float, double>(random, lengths);
    check_products<int, int>(random, lengths);
    check_products<std::int64_t, double>(random, lengths);
    check_products<std::int64_t, spla::complex<double>>(random, lengths);
    check_products<int, std::complex<double>>(random, lengths);
    check_products<int, float, spla::complex<float>>(random, lengths);
#if SPLA_HAS_THRUST
    check_products<int, thrust::complex<float>>(random, lengths);
#endif
  }
}

TEST_CASE("products repeat bit for bit, and are accurate") {
  std::mt19937 random(8);
  const auto list = with_random_values(random, power_law_lengths(5000));
  const array<double> x = spla::random_array<double>(list.cols);
  const doubles host_x = to_std(x);
  const auto exact = list.times(std::vector<long double>(host_x.begin(), host_x.end()));
  doubles size(list.rows);
  for (const auto& e : list.entries) size[e.row] += std::abs(e.value * host_x[e.column]);

  in_each_form(list, [&](const auto& A) {
    array<double> y(list.rows);
    spla::multiply(A, x, y);
    const doubles first = to_std(y);
    std::size_t wrong = 0;
    for (std::size_t i = 0; i < list.rows; ++i) {
      if (!(std::abs(first[i] - exact[i]) <= 1e-14 * size[i])) ++wrong;
    }
    for (int run = 0; run < 100; ++run) {
#if defined(_OPENMP)
      const int threads = omp_get_max_threads();
      omp_set_num_threads(1 + run % 3);
      spla::multiply(A, x, y);
      omp_set_num_threads(threads);
#else
      spla::multiply(A, x, y);
#endif
      if (!same_bits(to_std(y), first)) ++wrong;
    }
    CHECK(wrong == 0);
  });
}

}  // namespace
}  // namespace test::multiply
