// Permutation matrices, against the entries that they should move.
#include <spla/array2d.h>
#include <spla/multiply.h>
#include <spla/permutation_matrix.h>
#include <spla/print.h>
#include <spla/transpose.h>
#include <spla/verify.h>

#include <sstream>

#include "reference.h"

namespace permutation_test {
namespace {

using permutation = spla::permutation_matrix<int, test::space>;
using dense = spla::array2d<double, test::space>;
using csr = spla::csr_matrix<int, double, test::space>;
using numbers = std::vector<int>;

// By rows, with entry (i, j) at (rows[i], columns[j]).
std::vector<double> moved(const test::entry_list<double>& A, const numbers& rows,
                          const numbers& columns) {
  std::vector<double> elements(A.rows * A.cols);
  for (const auto& e : A.entries) elements[rows[e.row] * A.cols + columns[e.column]] += e.value;
  return elements;
}

template <class Matrix>
std::vector<double> elements_of(const Matrix& A) {
  return test::to_std(dense(A).values);
}

struct shuffle {
  numbers same;
  numbers forward;
  numbers back;

  shuffle(std::mt19937& random, int size) : same(size), back(size) {
    std::iota(same.begin(), same.end(), 0);
    forward = same;
    std::ranges::shuffle(forward, random);
    for (int i = 0; i < size; ++i) back[forward[i]] = i;
  }
};

TEST_CASE("a permutation matrix is a value, and starts as the identity") {
  permutation P(3);
  CHECK(test::to_std(P.permutation) == numbers{0, 1, 2});
  P = {3, numbers{2, 0, 1}};
  const spla::permutation_matrix<long, spla::host_memory> copied = P;
  CHECK(test::to_std(copied.permutation) == std::vector<long>{2, 0, 1});
  CHECK(copied.num_entries == 3);
  CHECK(elements_of(P) == std::vector<double>{0, 0, 1, 1, 0, 0, 0, 1, 0});
  CHECK(test::to_std(csr(spla::transposed(P)).column_indices) == numbers{1, 2, 0});

  std::ostringstream printed;
  std::ostringstream expected;
  spla::print(spla::make_permutation_matrix_view(P), printed);
  spla::print(test::entry_list<double>{3, 3, {{0, 2, 1}, {1, 0, 1}, {2, 1, 1}}}.coo(), expected);
  CHECK(printed.str() == expected.str());

  const int* const storage = P.permutation.raw_data();
  permutation taken = std::move(P);
  CHECK(taken.permutation.raw_data() == storage);
  taken.resize(2);
  CHECK(test::to_std(taken.permutation) == numbers{0, 1});
}

TEST_CASE("a permutation multiplies vectors, dense and sparse matrices on either side") {
  std::mt19937 random(1);
  for (const auto& [height, width] : {std::pair{0, 3}, {1, 1}, {7, 40}, {300, 5}}) {
    const shuffle rows(random, height);
    const shuffle columns(random, width);
    const permutation P(height, rows.forward);
    const permutation Q(width, columns.forward);
    const auto A = test::with_row_lengths<double>(random, numbers(height, 4), width);

    const test::array<double> x = spla::counting_array<double>(height);
    test::array<double> y(height, NAN);
    spla::multiply(P, x, y);
    CHECK(std::ranges::equal(test::to_std(y), rows.forward));
    spla::multiply(spla::transposed(P), x, y);
    CHECK(std::ranges::equal(test::to_std(y), rows.back));

    dense Y;
    spla::multiply(P, dense(A.coo()), Y);
    CHECK(elements_of(Y) == moved(A, rows.back, columns.same));
    spla::multiply(dense(A.coo()), Q, Y);
    CHECK(elements_of(Y) == moved(A, rows.same, columns.forward));
    spla::multiply(2, dense(A.coo()), Q, -1, Y);
    spla::multiply(0, dense(height, width, NAN), Q, 1, Y);
    CHECK(elements_of(Y) == moved(A, rows.same, columns.forward));

    csr C;
    spla::multiply(P, A.csr(), C);
    CHECK(elements_of(C) == moved(A, rows.back, columns.same));
    spla::multiply(A.csr(), Q, C);
    CHECK(elements_of(C) == moved(A, rows.same, columns.forward));
  }
}

TEST_CASE("symmetric_permute renumbers rows and columns alike") {
  std::mt19937 random(2);
  for (const int size : {0, 1, 60}) {
    const shuffle order(random, size);
    const test::array<int> array = order.forward;
    const auto P = spla::make_permutation_matrix_view(size, array);
    const auto A = test::with_row_lengths<double>(random, numbers(size, 5), size).shuffled(random);
    auto sparse = A.csr();
    dense full = A.coo();
    P.symmetric_permute(sparse);
    P.symmetric_permute(full);
    CHECK(elements_of(sparse) == moved(A, order.forward, order.forward));
    CHECK(elements_of(full) == moved(A, order.forward, order.forward));
  }
}

TEST_CASE("an array that is no permutation is refused wherever it is used") {
  const auto refuses = [](const auto& call, std::string_view words) {
    test::check_throws<spla::format_exception>(call, {words});
  };
  refuses([] { permutation(3, numbers{0, 3, 1}); }, "permutation[1] is 3");
  refuses([] { permutation(3, numbers{0, 1, -1}); }, "permutation[2] is -1");

  permutation P(3);
  P.permutation[2] = 0;
  constexpr std::string_view twice = "permutation[0] and permutation[2] are both 0";
  const test::array<double> x(3, 1.0);
  test::array<double> y(3, 7.0);
  dense Y(3, 3, 7.0);
  csr A = Y;
  CHECK(!spla::is_valid_matrix(P));
  refuses([&] { spla::multiply(P, x, y); }, twice);
  refuses([&] { spla::multiply(dense(3, 3), P, Y); }, twice);
  refuses([&] { spla::multiply(A, P, A); }, twice);
  refuses([&] { spla::convert(P, A); }, twice);
  refuses([&] { P.symmetric_permute(A); }, twice);
  CHECK(test::to_std(y) == std::vector<double>(3, 7));
  CHECK(elements_of(Y) == std::vector<double>(9, 7));
  CHECK(elements_of(A) == elements_of(Y));

  using spla::invalid_input_exception;
  test::check_throws<invalid_input_exception>([] { permutation(3, numbers{0, 1}); },
                                              {"2 elements"});
  test::check_throws<invalid_input_exception>([] { permutation(std::size_t{1} << 31U); },
                                              {"int32_t"});
  test::check_throws<invalid_input_exception>([&] { permutation(4).symmetric_permute(A); },
                                              {"3 x 3", "4 elements"});
}

}  // namespace
}  // namespace permutation_test
