// The Schur complement, against dense elimination.
#include <spla/array2d.h>
#include <spla/direct/schur_complement.h>

#include <complex>

#include "pivoting_reference.h"
#include "square_reference.h"

namespace test::schur {
namespace {

using spla::direct::schur_complement;
using list = entry_list<double>;
using indices = std::vector<int>;

template <class T>
using dense = spla::array2d<T, space>;

// The complement on the rows and columns from `inner` on, by rows.
std::vector<exact> eliminated(const entry_list<exact>& A, std::size_t inner) {
  table<exact> rows = table_of(A);
  for (std::size_t p = 0; p < inner; ++p) {
    for (std::size_t i = p + 1; i < inner; ++i) {
      if (std::norm(rows[i][p]) > std::norm(rows[p][p])) std::swap(rows[i], rows[p]);
    }
    for (std::size_t i = p + 1; i < A.rows; ++i) {
      if (rows[i][p] == exact()) continue;
      const exact multiple = rows[i][p] / rows[p][p];
      for (std::size_t j = p; j < A.rows; ++j) rows[i][j] -= multiple * rows[p][j];
    }
  }
  std::vector<exact> S;
  for (std::size_t i = inner; i < A.rows; ++i)
    S.insert(S.end(), rows[i].begin() + static_cast<std::ptrdiff_t>(inner), rows[i].end());
  return S;
}

TEST_CASE("a Schur complement needs only the rest of A to be nonsingular") {
  // Three springs in a row, held nowhere, act as one with a third of the stiffness.
  list chain = laplacian<double>(4);
  chain.entries.insert(chain.entries.end(), {{0, 0, -1}, {3, 3, -1}});
  const auto A = chain.csr();
  dense<double> S;
  const auto inner = schur_complement(A, indices{3, 0}, S);
  CHECK(distance(to_std(S.values), {1.0 / 3, -1.0 / 3, -1.0 / 3, 1.0 / 3}) < 1e-15);
  array<double> x;
  inner.solve(x, array<double>{0.0, 3.0});
  CHECK(distance(to_std(x), {1, 2}) < 1e-15);

  CHECK(schur_complement(A, indices{1, 0, 2, 3}, S).size() == 0);
  CHECK(to_std(S.values) ==
        std::vector<double>{2, -1, -1, 0, -1, 1, 0, 0, -1, 0, 2, -1, 0, 0, -1, 1});
  CHECK(schur_complement(laplacian<double>(4).csr(), indices{}, S).size() == 4);
  CHECK(S.num_entries == 0);

  // The product of the two tiny entries underflows, and is nothing beside the rest.
  list faint = laplacian<double>(3);
  faint.entries.insert(faint.entries.end(), {{0, 2, 1e-200}, {2, 0, 1e-200}});
  schur_complement(faint.csr(), indices{2}, S);
  CHECK(distance(to_std(S.values), {4.0 / 3}) < 1e-15);
}

TEST_CASE_TEMPLATE("property: a Schur complement is the same in any order and units", T, double,
                   std::complex<double>) {
  std::mt19937 random(1);
  for (unsigned seed = 0; seed < 16; ++seed) {
    CAPTURE(seed);
    const int inner = 1 + below(random, 120);
    const int size = inner + 1 + below(random, 40);
    auto plain = pivoting::random_matrix<T>(seed, random, pivoting::shape::general, inner,
                                            1 + below(random, 3), 1 + below(random, inner));
    plain.rows = plain.cols = size;
    for (int k = 0; k < 3 * (size - inner); ++k) {
      const int own = inner + below(random, size - inner);
      const int other = below(random, size);
      plain.entries.push_back(
          {k % 2 != 0 ? own : other, k % 2 != 0 ? other : own, pivoting::random_value<T>(random)});
    }
    const indices places = pivoting::random_order(random, size);
    std::vector<double> units(2 * static_cast<std::size_t>(size));
    for (double& unit : units) unit = seed % 2 == 0 ? 1 : std::pow(10.0, below(random, 81) - 40);
    auto given = plain;
    for (auto& e : given.entries)
      e = {places[e.row], places[e.column], e.value * (units[e.row] * units[size + e.column])};

    dense<T> S;
    schur_complement(given.csr(), indices(places.begin() + inner, places.end()), S);
    std::vector<exact> found = exact_elements(S.values);
    for (std::size_t k = 0; k < found.size(); ++k)
      found[k] /= units[inner + k / S.num_cols] * units[size + inner + k % S.num_cols];
    CHECK(distance(found, eliminated(exact_entries(plain.csr()), inner)) < 1e-9);
  }
}

TEST_CASE("a Schur complement is refused, with S as it was, for a wrong choice or matrix") {
  const auto A = list{3, 3, {{0, 0, 1}, {0, 2, 1}, {1, 1, 1}, {2, 0, 1}}}.csr();
  dense<double> S(1, 1, 7.0);
  const auto check_refused = [&](const indices& chosen, const char* words) {
    check_throws<spla::invalid_input_exception>([&] { schur_complement(A, chosen, S); }, {words});
  };
  check_refused({3}, "unknown 3 is chosen but A has 3 rows");
  check_refused({-1}, "unknown -1");
  check_refused({2, 2}, "chosen twice");
  const auto check_fails = [&](const auto& matrix, const char* words) {
    check_throws<spla::numerical_exception>([&] { schur_complement(matrix, indices{0}, S); },
                                            {words});
  };
  check_fails(A, "unknown 2 too");
  check_fails(list{2, 2, {{1, 1, 1}, {0, 1, NAN}}}.csr(), "not finite at (0, 1)");
  check_fails(list{2, 2, {{1, 1, 1}, {0, 1, 1e200}, {1, 0, 1e200}}}.csr(), "S overflows");
  CHECK(to_std(S.values) == std::vector{7.0});
}

}  // namespace
}  // namespace test::schur
