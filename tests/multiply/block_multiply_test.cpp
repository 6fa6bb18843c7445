#include <spla/array2d.h>
#include <spla/ell_matrix.h>
#include <spla/multiply.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>

#if defined(_OPENMP)
#include <omp.h>
#endif

#include "reference.h"
#if defined(SPLA_TEST_ON_DEVICE)
#include "streams.h"
#endif

namespace test::block_multiply {
namespace {

using spla::column_major;
using spla::row_major;
using refusal = spla::invalid_input_exception;
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

template <class Order = row_major>
using matrix = spla::array2d<double, space, Order>;

// A dense matrix as a list of its columns.
template <class T>
using column_list = std::vector<std::vector<T>>;

template <class T>
column_list<T> random_columns(std::mt19937& random, std::size_t rows, std::size_t cols) {
  column_list<T> columns(cols);
  for (auto& column : columns) column = small_values<T>(random, rows);
  return columns;
}

// Where a dense matrix lies in its allocation.
struct placement {
  std::size_t shift = 0;
  std::size_t padding = 0;
};

// A dense matrix amid filler, which a product must neither use nor change.
template <class T, class Order>
class placed {
 public:
  placed(const column_list<T>& columns, std::size_t rows, placement where)
      : rows_(rows),
        cols_(columns.size()),
        shift_(where.shift),
        pitch_((by_rows ? cols_ : rows_) + where.padding),
        storage_(image_of(columns)) {}

  auto view() {
    return spla::make_array2d_view(rows_, cols_, pitch_,
                                   storage_.subarray(shift_, storage_.size() - shift_), Order{});
  }

  [[nodiscard]] bool holds(const column_list<T>& columns) const {
    return to_std(storage_) == image_of(columns);
  }

 private:
  static constexpr bool by_rows = std::is_same_v<Order, row_major>;

  [[nodiscard]] std::vector<T> image_of(const column_list<T>& columns) const {
    std::vector<T> image(shift_ + (by_rows ? rows_ : cols_) * pitch_, T(77));
    for (std::size_t j = 0; j < cols_; ++j) {
      for (std::size_t i = 0; i < rows_; ++i) {
        image[shift_ + (by_rows ? i * pitch_ + j : j * pitch_ + i)] = columns[j][i];
      }
    }
    return image;
  }

  std::size_t rows_;
  std::size_t cols_;
  std::size_t shift_;
  std::size_t pitch_;
  array<T> storage_;
};

template <class Check>
void in_each_layout(const Check& check) {
  check(row_major{}, row_major{});
  check(row_major{}, column_major{});
  check(column_major{}, row_major{});
  check(column_major{}, column_major{});
}

// Checks both forms of the product of A, which holds the list, in each pair of layouts.
template <class V, class T, class Matrix>
void check_products(std::mt19937& random, const entry_list<T>& list, const Matrix& A,
                    std::size_t cols, placement x_place = {}, placement y_place = {}) {
  CAPTURE(cols);
  const auto x = random_columns<V>(random, list.cols, cols);
  const auto start = random_columns<V>(random, list.rows, cols);
  const V alpha = small_value<V>(random) + V(4);
  const V beta = small_value<V>(random) + V(4);
  auto product = start;
  auto updated = start;
  for (std::size_t j = 0; j < cols; ++j) {
    product[j] = list.times(x[j]);
    for (std::size_t i = 0; i < list.rows; ++i) {
      updated[j][i] = alpha * product[j][i] + beta * start[j][i];
    }
  }
  in_each_layout([&](auto x_order, auto y_order) {
    placed<V, decltype(x_order)> X(x, list.cols, x_place);
    placed<V, decltype(y_order)> Y(start, list.rows, y_place);
    spla::multiply(alpha, A, X.view(), beta, Y.view());
    CHECK(Y.holds(updated));
    spla::multiply(A, X.view(), Y.view());
    CHECK(Y.holds(product));
  });
}

// Stretches of empty, short and long rows, around the lengths at which the work is shared anew.
template <class T>
entry_list<T> uneven_rows(std::mt19937& random) {
  std::vector<int> lengths;
  for (int stretch = 0; stretch < 5; ++stretch) {
    const int longest = std::array{0, 1, 9, 40, 140, 600, 9000}.at(below(random, 7));
    for (int rows = 1 + below(random, 3000 / (longest + 1) + 1); rows > 0; --rows) {
      lengths.push_back(below(random, 100) == 0 ? 200 : below(random, longest + 1));
    }
  }
  return with_row_lengths<T>(random, lengths, 1 + below(random, 300));
}

template <class Index, class T, class V = T>
void check_random_products(unsigned seed, int trials) {
  std::mt19937 random(seed);
  for (int trial = 0; trial < trials; ++trial) {
    CAPTURE(trial);
    const auto list = uneven_rows<T>(random);
    // Every other trial has rows of X that can be read 16 bytes at a time.
    const std::size_t unit = trial % 2 == 0 ? 4 : 1;
    const auto any_place = [&](std::size_t step) {
      return placement{step * below(random, 4), step * below(random, 4)};
    };
    check_products<V>(random, list, list.template csr<Index>(), unit * (1 + below(random, 18)),
                      any_place(unit), any_place(trial % 4 == 0 ? 4 : 1));
  }
}

TEST_CASE("a block product overwrites Y, NaN included, for 1 to 33 columns") {
  const auto A = sample<double>().csr();
  const auto check = [&](std::size_t cols) {
    in_each_layout([&](auto x_order, auto y_order) {
      placed<double, decltype(x_order)> X(column_list<double>(cols, {1, 2, 3}), 3, {});
      placed<double, decltype(y_order)> Y(column_list<double>(cols, {nan, nan, nan, nan}), 4, {});
      spla::multiply(A, X.view(), Y.view());
      CHECK(Y.holds(column_list<double>(cols, {70, 0, 90, 320})));
    });
  };
  for (std::size_t cols = 1; cols <= 33; ++cols) check(cols);
}

TEST_CASE("block products match the reference for uneven rows, any pitch and any alignment") {
  check_random_products<int, double>(1, 16);
}

TEST_CASE("a block of one column, contiguous or not") {
  std::mt19937 random(13);
  const auto list = uneven_rows<double>(random);
  check_products<double>(random, list, list.csr(), 1);
  check_products<double>(random, list, list.csr(), 1, {1, 2}, {0, 0});
  check_products<double>(random, list, list.csr(), 1, {0, 0}, {1, 2});
}

TEST_CASE("block products of other element and index types") {
  check_random_products<std::int64_t, float>(2, 4);
  check_random_products<int, std::complex<double>>(3, 2);
  check_random_products<int, spla::complex<float>>(4, 2);
  check_random_products<int, int>(5, 2);
  check_random_products<int, float, double>(6, 2);
}

TEST_CASE("a float matrix times a double block keeps double's digits") {
  const double fine = 1 + std::ldexp(1.0, -30);
  matrix<> Y;
  spla::multiply(sample<float>().csr(), matrix<>{{fine, 1}, {0, 0}, {0, 0}}, Y);
  CHECK(Y == matrix<>{{10 * fine, 10}, {0, 0}, {0, 0}, {40 * fine, 40}});
}

TEST_CASE("a block of 70000 columns, and one with more rows than A has entries") {
  std::mt19937 random(7);
  check_products<double>(random, sample<double>(), sample<double>().csr(), 70000);
  const auto wide = with_row_lengths<double>(random, {3, 0, 150, 20}, 2000);
  check_products<double>(random, wide, wide.csr(), 19, {1, 2}, {3, 1});
}

TEST_CASE("block products of operands other than CSR") {
  std::mt19937 random(8);
  const auto list = with_row_lengths<double>(random, {3, 0, 50, 20, 1}, 30).shuffled(random);
  check_products<double>(random, list, list.coo(), 3, {1, 1}, {2, 3});
  entry_list<double> mirrored{list.cols, list.rows, {}};
  for (const auto& e : list.entries) mirrored.entries.push_back({e.column, e.row, e.value});
  const auto A = list.csr();
  check_products<double>(random, mirrored, spla::transposed(A), 3);
  check_products<double>(random, list, spla::ell_matrix<int, double, space>(A), 3, {}, {1, 1});
}

TEST_CASE("a dense matrix times a sparse one") {
  const auto A = sample<double>().csr();
  const matrix<> X{{1, 1, 1, 1}, {1, 2, 3, 0}};
  matrix<column_major> Y;
  spla::multiply(X, A, Y);
  CHECK(Y == matrix<>{{50, 50, 110}, {10, 0, 110}});
  matrix<> Z(2, 4, 1);
  spla::multiply(2, Y, spla::transposed(A), -1, Z);
  CHECK(Z == matrix<>{{5399, -1, 6599, 22199}, {4599, -1, 6599, 13999}});
  check_throws<refusal>([&] { spla::multiply(Y, A, Z); }, {"X is 2 x 3", "2 x 4"});
  check_throws<refusal>([&] { spla::multiply(1, X, A, 0, Z); }, {"Y is 2 x 4", "2 x 3"});
}

TEST_CASE("empty block products, and alpha = 0, only scale Y") {
  std::mt19937 random(9);
  for (const auto& [rows, cols] : {std::pair{0U, 0U}, {0, 3}, {3, 0}, {3, 3}}) {
    const entry_list<double> list{rows, cols, {}};
    using indices = array<int>::view;
    const spla::csr_matrix_view null_arrays(rows, cols, 0, indices(), indices(),
                                            array<double>::view());
    check_products<double>(random, list, null_arrays, 5, {}, {1, 2});
  }
  const auto A = sample<double>().csr();
  check_products<double>(random, sample<double>(), A, 0);
  matrix<> Y(4, 2, 3);
  spla::multiply(0, A, matrix<>(3, 2, nan), 2, Y);
  CHECK(Y == matrix<>(4, 2, 6));
}

TEST_CASE("an infinity in X reaches only the rows and the column that use it") {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const entry_list<double> list{3, 2, {{0, 1, 2}, {1, 0, 3}, {2, 1, 4}}};
  in_each_layout([&](auto x_order, auto y_order) {
    placed<double, decltype(x_order)> X({{infinity, 1}, {1, 1}}, 2, {});
    placed<double, decltype(y_order)> Y({{0, 0, 0}, {0, 0, 0}}, 3, {});
    spla::multiply(list.csr(), X.view(), Y.view());
    CHECK(Y.holds({{2, infinity, 4}, {2, 3, 4}}));
  });
}

TEST_CASE("a block product replaces an owner of another shape, and refuses other wrong shapes") {
  const auto A = sample<double>().csr();
  const matrix<> X(3, 2, 1);
  matrix<> Y(5, 2, 7);
  check_throws<refusal>([&] { spla::multiply(A, matrix<>(2, 2), Y); },
                        {"multiply", "X is 2 x 2", "3 x 2"});
  check_throws<refusal>([&] { spla::multiply(1, A, X, 0, Y); }, {"Y is 5 x 2", "4 x 2"});
  check_throws<refusal>([&] { spla::multiply(A, X, spla::make_array2d_view(Y)); }, {"Y is 5 x 2"});
  CHECK(Y == matrix<>(5, 2, 7));
  Y = X;
  spla::multiply(A, Y, Y);
  CHECK(Y == matrix<>{{30, 30}, {0, 0}, {30, 30}, {150, 150}});
}

TEST_CASE("a block product refuses an output that overlaps an input, but not one beside it") {
  auto A = entry_list<double>{2, 2, {{0, 1, 2}, {1, 0, 3}}}.csr();
  matrix<> both{{1, 2, 0, 0}, {3, 4, 0, 0}};
  const auto part = [&](std::size_t left, std::size_t cols) {
    return spla::make_array2d_view(both).block(0, left, 2, cols);
  };
  check_throws<refusal>([&] { spla::multiply(A, both, both); }, {"Y shares memory with X"});
  check_throws<refusal>([&] { spla::multiply(A, part(0, 2), part(1, 2)); }, {"shares memory"});
  check_throws<refusal>(
      [&] { spla::multiply(A, part(0, 1), spla::make_array2d_view(2, 1, 1, A.values)); },
      {"Y shares memory with A"});
  spla::multiply(A, part(0, 2), part(2, 2));
  CHECK(both == matrix<>{{1, 2, 6, 8}, {3, 4, 3, 6}});
}

TEST_CASE("offsets that count from 1 never pass for a block product") {
  auto A = sample<double>().csr();
  A.row_offsets = {1, 3, 3, 4, 7};
  matrix<> Y(4, 2);
  const auto call = [&] { spla::multiply(A, matrix<>(3, 2, 1), Y); };
  if constexpr (std::is_same_v<space, spla::host_memory>) {
    check_throws<spla::format_exception>(call, {"from 1 to 7"});
  } else {
    call();
    for (const double value : to_std(Y.values)) CHECK(std::isnan(value));
  }
}

TEST_CASE("block products repeat bit for bit") {
  std::mt19937 random(10);
  std::vector<int> lengths(300);
  for (int row = 0; row < 300; ++row) lengths[row] = 6000 / (1 + row * 7 % 300);
  auto A = with_row_lengths<double>(random, lengths, 500).csr();
  A.values = spla::random_array<double>(A.num_entries, 1);
  matrix<> X(500, 6);
  X.values = spla::random_array<double>(X.num_entries, 2);
  const auto product = [&]([[maybe_unused]] int threads) {
    matrix<> Y;
#if defined(_OPENMP)
    const int before = omp_get_max_threads();
    omp_set_num_threads(threads);
    spla::multiply(A, X, Y);
    omp_set_num_threads(before);
#else
    spla::multiply(A, X, Y);
#endif
    return to_std(Y.values);
  };
  const auto first = product(1);
  for (int run = 1; run < 10; ++run) CHECK(same_bits(product(1 + run % 3), first));
}

TEST_CASE("a shifted X gives the same bits") {
  std::mt19937 random(12);
  auto A = with_row_lengths<float>(random, {5, 90, 3000, 40}, 300).csr<std::int64_t>();
  A.values = spla::random_array<float>(A.num_entries, 1);
  const array<float> x = spla::random_array<float>(A.num_cols * 8, 2);
  const auto product = [&](std::size_t shift) {
    const shifted moved(x, shift);
    spla::array2d<float, space> Y;
    spla::multiply(A, spla::make_array2d_view(A.num_cols, 8, 8, moved.view()), Y);
    return to_std(Y.values);
  };
  for (std::size_t shift = 1; shift < 4; ++shift) CHECK(same_bits(product(shift), product(0)));
}

#if defined(SPLA_TEST_ON_DEVICE)
TEST_CASE("a block product over enough windows that each panel has its own launch") {
  std::mt19937 random(11);
  const auto list = with_row_lengths<double>(random, std::vector<int>(2100, 1000), 700);
  check_products<double>(random, list, list.csr(), 38);
}

TEST_CASE("a block product is captured in a graph and replayed") {
  const auto A = sample<double>().csr();
  matrix<column_major> X(3, 2);
  matrix<> Y(4, 2);
  const lone_stream stream;
  const spla::context ctx(stream.get());
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  REQUIRE(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal) == cudaSuccess);
  spla::multiply(ctx, A, X, Y);
  REQUIRE(cudaStreamEndCapture(stream.get(), &graph) == cudaSuccess);
  REQUIRE(cudaGraphInstantiate(&replay, graph) == cudaSuccess);
  X.values.assign(6, 2);
  REQUIRE(cudaGraphLaunch(replay, stream.get()) == cudaSuccess);
  REQUIRE(cudaStreamSynchronize(stream.get()) == cudaSuccess);
  CHECK(Y == matrix<>{{60, 60}, {0, 0}, {60, 60}, {300, 300}});
  cudaGraphExecDestroy(replay);
  cudaGraphDestroy(graph);
}
#endif

}  // namespace
}  // namespace test::block_multiply
