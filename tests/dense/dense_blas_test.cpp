#include <spla/blas.h>
#include <spla/multiply.h>
#include <spla/transpose.h>
#include <sys/mman.h>
#include <unistd.h>

#include "dense_reference.h"

namespace test::dense::products {
namespace {

namespace blas = spla::blas;
using invalid = spla::invalid_input_exception;
constexpr precision doubles = precision_of<double>;

// The type and layout of a product's inputs and output.
template <class T, class Left, class Right = Left, class Result = Left, class RightValue = T>
struct setup {
  using value = T;

  static auto left(const matrix& A) { return stored<T, Left>(A, 1); }
  static auto right(const matrix& B) { return stored<RightValue, Right>(B, 2); }
  static auto result(const matrix& C) { return stored<T, Result>(C, 3); }
};

using by_columns = column_major;
using by_rows = row_major;
using complex_double = spla::complex<double>;

#define LIBRARY_SETUPS                                                                          \
  setup<float, by_columns>, setup<double, by_columns>, setup<spla::complex<float>, by_columns>, \
      setup<complex_double, by_columns>, setup<complex_double, by_rows>,                        \
      setup<double, by_rows, by_columns, by_columns>,                                           \
      setup<double, by_columns, by_rows, by_columns>,                                           \
      setup<double, by_columns, by_columns, by_rows>

// A scalar that shows a stray conjugate.
number weight(precision type) { return {2, type.complex ? -1.0 : 0.0}; }

constexpr std::size_t shapes[][3] = {{1, 1, 1}, {1, 5, 1}, {5, 1, 4}, {3, 4, 5},    {17, 33, 1},
                                     {0, 3, 2}, {3, 0, 2}, {3, 2, 0}, {65, 31, 70}, {2, 300, 3}};

TEST_CASE_TEMPLATE("dense multiply is exact on whole numbers", Setup, LIBRARY_SETUPS,
                   setup<int, by_rows>, setup<int, by_columns, by_rows, by_columns>,
                   setup<double, by_columns, by_columns, by_rows, float>) {
  using value = typename Setup::value;
  constexpr precision type = precision_of<value>;
  for (const auto& shape : shapes) {
    INFO(shape[0], " x ", shape[1], " x ", shape[2]);
    const matrix A = whole_matrix(type, shape[0], shape[1], 1);
    const matrix B = whole_matrix(type, shape[1], shape[2], 2);
    const matrix C = whole_matrix(type, shape[0], shape[2], 3);
    auto result = Setup::result(C);
    const std::size_t gaps = count_nan(result);
    spla::multiply(value_as<value>(weight(type)), Setup::left(A), Setup::right(B), value(-3),
                   result);
    CHECK(seen(result) == weight(type) * (A * B) - 3.0 * C);
    CHECK(count_nan(result) == gaps);
    spla::multiply(Setup::left(A), Setup::right(B), result);
    CHECK(seen(result) == A * B);
  }
}

TEST_CASE_TEMPLATE("dense multiply takes contiguous and strided vectors", Setup,
                   setup<double, by_rows>, setup<double, by_columns>, setup<int, by_rows>) {
  using value = typename Setup::value;
  const matrix A = whole_matrix(doubles, 37, 70, 4);
  const matrix X = whole_matrix(doubles, 70, 2, 5);
  const matrix x = X * column_of({0, 1});
  array<value> y(37);
  spla::multiply(Setup::left(A), stored_vector<value>(x), y);
  CHECK(seen(y) == A * x);

  const auto inputs = stored<value, by_rows>(X);
  const matrix Y = whole_matrix(doubles, 37, 3, 6);
  auto outputs = stored<value, by_rows>(Y);
  spla::multiply(2, Setup::left(A), inputs.column(1), 1, outputs.column(2));
  CHECK(seen(outputs) == Y + A * x * from_rows({{0, 0, 2}}));
}

TEST_CASE_TEMPLATE("a zero beta overwrites NaN", Setup, setup<double, by_columns>,
                   setup<double, by_columns, by_columns, by_rows, float>) {
  for (const std::size_t depth : {4, 0}) {
    const matrix A = whole_matrix(doubles, 3, depth, 7);
    const matrix B = whole_matrix(doubles, depth, 5, 8);
    auto result = Setup::result(filled(3, 5, not_a_number));
    spla::multiply(2.0, Setup::left(A), Setup::right(B), 0.0, result);
    CHECK(seen(result) == 2.0 * (A * B));
  }
}

TEST_CASE("dense multiply resizes an owner, and refuses bad shapes and overlap") {
  const matrix A = whole_matrix(doubles, 3, 4, 9);
  const auto left = stored<double>(A);
  owner<double> C;
  spla::multiply(left, left.T(), C);
  const matrix product = A * transposed(A);
  CHECK(seen(C) == product);

  CHECK_THROWS_AS(spla::multiply(left, left, C), invalid);
  CHECK_THROWS_AS(spla::multiply(left, left.T(), C.block(0, 0, 3, 2)), invalid);
  CHECK_THROWS_AS(spla::multiply(C, C, C), invalid);
  CHECK(seen(C) == product);
  array<double> y(3);
  CHECK_THROWS_AS(spla::multiply(left, array<double>(3), y), invalid);
  CHECK_THROWS_AS(spla::multiply(C, y, y), invalid);
}

TEST_CASE_TEMPLATE("transpose does not conjugate, in any layout or in place", Setup,
                   setup<complex_double, by_columns>, setup<double, by_rows>,
                   setup<double, by_columns, by_columns, by_rows>) {
  for (const auto& shape : shapes) {
    const matrix A = whole_matrix(precision_of<typename Setup::value>, shape[0], shape[1], 10);
    auto input = Setup::left(A);
    auto result = Setup::result(matrix(2, 2));
    spla::transpose(input, result);
    CHECK(seen(result) == transposed(A));
    CHECK(seen(input) == A);
    spla::transpose(input, input);
    CHECK(seen(input) == transposed(A));
  }
}

TEST_CASE_TEMPLATE("gemm, gemv and ger match plain loops", Setup, LIBRARY_SETUPS) {
  using value = typename Setup::value;
  constexpr precision type = precision_of<value>;
  const number a = weight(type);
  for (const auto& shape : shapes) {
    INFO(shape[0], " x ", shape[1], " x ", shape[2]);
    const matrix A = whole_matrix(type, shape[0], shape[1], 11);
    const matrix B = whole_matrix(type, shape[1], shape[2], 12);
    const matrix C = whole_matrix(type, shape[0], shape[2], 13);
    auto result = Setup::result(C);
    blas::gemm(Setup::left(A), Setup::right(B), result, value_as<value>(a), value(-3));
    CHECK(seen(result) == a * (A * B) - 3.0 * C);

    const matrix x = whole_matrix(type, shape[1], 1, 14);
    const matrix y = whole_matrix(type, shape[0], 1, 15);
    auto output = stored_vector<value>(y);
    blas::gemv(Setup::left(A), stored_vector<value>(x), output, value_as<value>(a), value(-3));
    CHECK(seen(output) == a * (A * x) - 3.0 * y);

    auto updated = Setup::result(A);
    blas::ger(stored_vector<value>(y), stored_vector<value>(x), updated, value_as<value>(a));
    CHECK(seen(updated) == A + a * (y * transposed(x)));
  }
}

TEST_CASE_TEMPLATE("symmetric operations keep to one triangle", Setup, LIBRARY_SETUPS) {
  using value = typename Setup::value;
  constexpr precision type = precision_of<value>;
  const number a = weight(type);
  const auto alpha = value_as<value>(a);
  for (const triangle part : {triangle::lower, triangle::upper}) {
    for (const auto& shape : shapes) {
      const std::size_t n = shape[0];
      INFO(n, " x ", shape[1], ", lower: ", part == triangle::lower);
      const matrix G = whole_matrix(type, n, n, 16);
      const matrix S = merged(part, G, transposed(G));
      const matrix B = whole_matrix(type, n, shape[1], 17);
      const matrix C = whole_matrix(type, n, shape[1], 18);
      const matrix x = whole_matrix(type, n, 1, 19);
      const auto half = Setup::left(triangle_of(part, S, not_a_number));

      auto result = Setup::result(C);
      blas::symm(half, Setup::right(B), result, alpha, value(-3), part);
      CHECK(seen(result) == a * (S * B) - 3.0 * C);
      auto y = stored_vector<value>(x);
      blas::symv(half, stored_vector<value>(x), y, alpha, value(-3), part);
      CHECK(seen(y) == a * (S * x) - 3.0 * x);

      result = Setup::result(G);
      blas::syr(stored_vector<value>(x), result, alpha, part);
      CHECK(seen(result) == merged(part, G + a * (x * transposed(x)), G));
      result = Setup::result(G);
      blas::syrk(Setup::left(B), result, alpha, value(-3), part);
      CHECK(seen(result) == merged(part, a * (B * transposed(B)) - 3.0 * G, G));
      result = Setup::result(G);
      blas::syr2k(Setup::left(B), Setup::right(C), result, alpha, value(-3), part);
      CHECK(seen(result) == merged(part, a * (B * transposed(C) + C * transposed(B)) - 3.0 * G, G));
    }
  }
}

TEST_CASE_TEMPLATE("triangular operations keep to one triangle", Setup, LIBRARY_SETUPS) {
  using value = typename Setup::value;
  constexpr precision type = precision_of<value>;
  const number a = weight(type);
  for (const triangle part : {triangle::lower, triangle::upper}) {
    for (const std::size_t n : {1, 5, 70}) {
      INFO(n, ", lower: ", part == triangle::lower);
      const matrix A = triangle_of(part, whole_matrix(type, n, n, 20) + 20.0 * identity(n));
      const matrix B = whole_matrix(type, n, 4, 21) + filled(n, 4, 4);
      const matrix x = B * column_of({1, 0, 0, 0});
      const auto half = Setup::left(triangle_of(part, A, not_a_number));

      auto result = Setup::result(filled(n, 4, not_a_number));
      blas::trmm(half, Setup::right(B), result, value_as<value>(a), part);
      CHECK(seen(result) == a * (A * B));
      result = Setup::result(B);
      blas::trmm(half, result, value_as<value>(a), part);
      CHECK(seen(result) == a * (A * B));
      result = Setup::result(B);
      blas::trsm(half, result, value_as<value>(a), part);
      CHECK(solve_residual(type, A, seen(result), a * B) < threshold);

      auto y = stored_vector<value>(x);
      blas::trmv(half, y, part);
      CHECK(seen(y) == A * x);
      blas::trsv(half, y, part);
      CHECK(solve_residual(type, A, seen(y), A * x) < threshold);
    }
  }
}

TEST_CASE("BLAS defaults to a = 1 and b = 0, and takes strided vectors") {
  const auto A = stored<double>(from_rows({{1, 2}, {100, 4}}));
  const auto inputs = stored<double, by_rows>(from_rows({{1, 9}, {3, 9}}));
  const auto x = inputs.column(0);
  auto outputs = stored<double, by_rows>(from_rows({{9, not_a_number}, {9, not_a_number}}));
  const auto y = outputs.column(1);
  blas::gemv(A, x, y);
  CHECK(seen(outputs) == from_rows({{9, 7}, {9, 112}}));
  blas::symv(A, x, y, triangle::upper);
  CHECK(seen(outputs) == from_rows({{9, 7}, {9, 14}}));
  blas::trmv(A, y, triangle::upper);
  CHECK(seen(outputs) == from_rows({{9, 35}, {9, 56}}));
  blas::trsv(A, y, triangle::upper);
  CHECK(seen(outputs) == from_rows({{9, 7}, {9, 14}}));

  owner<double> C(2, 2);
  blas::ger(x, y, C);
  CHECK(seen(C) == from_rows({{7, 14}, {21, 42}}));
  blas::syr(x, C, triangle::upper);
  CHECK(seen(C) == from_rows({{8, 17}, {21, 51}}));
  blas::syrk(A, C, triangle::upper);
  CHECK(seen(C) == from_rows({{5, 108}, {21, 10016}}));
  blas::syrk(A, C, 2, triangle::upper);
  CHECK(seen(C) == from_rows({{10, 216}, {21, 20032}}));
  blas::trmm(A, C, triangle::upper);
  CHECK(seen(C) == from_rows({{52, 40280}, {84, 80128}}));
}

#if !defined(SPLA_TEST_ON_DEVICE)
// Sanitizers do not see inside the library, so the page after x is made unreadable.
TEST_CASE("complex products read nothing past the end of x") {
  constexpr precision type = precision_of<complex_double>;
  constexpr std::size_t n = 70;
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  void* pages = mmap(nullptr, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REQUIRE(mprotect(pages, page, PROT_READ | PROT_WRITE) == 0);
  const auto x =
      spla::host_view(static_cast<complex_double*>(pages) + page / sizeof(complex_double) - n, n);
  const matrix A = triangle_of(triangle::upper, whole_matrix(type, n, n, 22) + 20.0 * identity(n));
  const matrix b = whole_matrix(type, n, 1, 23);
  spla::copy(stored_vector<complex_double>(b), x);
  array<complex_double> y(n);
  spla::multiply(stored<complex_double>(A), x, y);
  CHECK(seen(y) == A * b);
  blas::trsv(stored<complex_double>(A), x, triangle::upper);
  CHECK(solve_residual(type, A, seen(x), b) < threshold);
  munmap(pages, 2 * page);
}
#endif

TEST_CASE("a zero on the diagonal stops a triangular solve") {
  const auto A = stored<double>(from_rows({{1, 2, 3}, {4, 0, 5}, {6, 7, 8}}));
  auto B = stored<double>(filled(3, 1, 7));
  for (const triangle part : {triangle::lower, triangle::upper}) {
    check_failure(failure_of([&] { blas::trsm(A, B, 1, part); }), cause::singular, "singular", 1,
                  1);
    check_failure(failure_of([&] { blas::trsv(A, B.values, part); }), cause::singular, "singular",
                  1, 1);
  }
  CHECK(seen(B) == filled(3, 1, 7));
}

TEST_CASE("BLAS refuses bad shapes and overlap, and writes nothing") {
  const auto square = stored<double>(identity(3));
  const auto tall = stored<double>(filled(4, 3, 1));
  const array<double> four(4);
  auto C = stored<double>(filled(3, 3, 7));
  auto y = stored_vector<double>(filled(3, 1, 7));
  CHECK_THROWS_AS(blas::gemm(square, tall, C), invalid);
  CHECK_THROWS_AS(blas::gemm(square, C, C), invalid);
  CHECK_THROWS_AS(blas::gemv(square, four, y), invalid);
  CHECK_THROWS_AS(blas::gemv(square, y, y), invalid);
  CHECK_THROWS_AS(blas::ger(four, y, C), invalid);
  CHECK_THROWS_AS(blas::symm(tall, square, C, triangle::upper), invalid);
  CHECK_THROWS_AS(blas::symv(square, four, y, triangle::upper), invalid);
  CHECK_THROWS_AS(blas::syr(four, C, triangle::upper), invalid);
  CHECK_THROWS_AS(blas::syrk(tall, C, triangle::upper), invalid);
  CHECK_THROWS_AS(blas::syrk(C, C, triangle::upper), invalid);
  CHECK_THROWS_AS(blas::syr2k(square, tall, C, triangle::upper), invalid);
  CHECK_THROWS_AS(blas::trmm(square, tall, C, triangle::upper), invalid);
  CHECK_THROWS_AS(blas::trmv(tall, y, triangle::upper), invalid);
  CHECK_THROWS_AS(blas::trsm(tall, C, triangle::upper), invalid);
  CHECK_THROWS_AS(blas::trsm(C, C, triangle::upper), invalid);
  CHECK_THROWS_AS(blas::trsv(tall, y, triangle::upper), invalid);
  CHECK(seen(C) == filled(3, 3, 7));
  CHECK(seen(y) == filled(3, 1, 7));
}

}  // namespace
}  // namespace test::dense::products
