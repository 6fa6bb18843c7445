// Transposes and products whose sizes pass the limits of narrow keys and counts.
#include <spla/multiply.h>
#include <spla/transpose.h>

#include "algebra_reference.h"

// Unoptimized and instrumented, these would take minutes.
#if !defined(__SANITIZE_ADDRESS__)
namespace test::algebra {

TEST_CASE("a transpose finds the values of rows too long for its keys, in the result's storage") {
  std::mt19937 random(3);
  std::vector<int> lengths{3, 0, 9000, 1, 0, 0, 40'000};
  lengths.resize((1 << 24) + 1);  // 25 bits for a row and 25 for a column leave 14
  const auto list = in_order(with_row_lengths<double>(random, lengths, (1 << 24) + 1));
  entry_map<double> expected;
  for (const auto& e : list.entries) expected[{e.column, e.row}] = e.value;
  csr At(list.cols, list.rows, list.entries.size());
  const double* const storage = At.values.raw_data();
  spla::transpose(list.csr(), At);
  CHECK(stores(At, list.cols, list.rows, expected));
  CHECK(At.values.raw_data() == storage);
}

TEST_CASE("the identity of order 4,194,305, squared, is itself") {
  constexpr std::size_t n = 4'194'305;
  csr I(n, n, n);
  I.row_offsets = spla::counting_array<int>(n + 1);
  I.column_indices = spla::counting_array<int>(n);
  I.values = spla::constant_array<double>(n, 1);
  csr C;
  spla::multiply(I, I, C);
  CHECK((C.row_offsets == I.row_offsets && C.column_indices == I.column_indices &&
         C.values == I.values));
}

TEST_CASE("the 1300 x 1300 matrix of ones, squared, is 1300 everywhere") {
  const csr A = all_ones(1300, 1300).csr();
  csr C;
  spla::multiply(A, A, C);
  CHECK((C.column_indices == A.column_indices));
  CHECK((C.values == doubles(A.num_entries, 1300)));
}

}  // namespace test::algebra
#endif
