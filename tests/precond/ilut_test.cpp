// Incomplete LU with a threshold.
#include <spla/precond/ilut.h>

#include <array>

#include "flow_systems.h"
#include "pivoting_reference.h"

namespace ilut_test {
namespace {

using namespace test::pivoting;
using spla::precond::ilut;
using test::applied;
using test::array;
using test::gmres_steps;
using list = test::entry_list<double>;

// No rounds of pivots, some, and as many as there can be.
constexpr std::array<spla::detail::round_tuning, 3> tunings{{{SIZE_MAX}, {200}, {0}}};

TEST_CASE_TEMPLATE("property: with nothing dropped, ILUT solves in any units and order", T, double,
                   std::complex<double>) {
  for (unsigned seed = 0; seed < 9; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const auto A = disguised(random, random_matrix<T>(seed, random, shape::general, 60, 3, 20),
                             shape::general, 4 * static_cast<int>(seed % 3));
    std::vector<T> x(60);
    for (T& element : x) element = random_value<T>(random);
    const array<T> b = A.times(x);
    const ilut<T, test::space> M(spla::default_context(), A.csr(), {.drop = 0, .fill = 120},
                                 tunings.at(seed / 3));
    // Pivoting bounds the error in the matching's units. One refinement does so in any.
    std::vector<T> found = applied(M, b);
    for (std::size_t i = 0; i < x.size(); ++i) x[i] -= found[i];
    x = applied(M, A.times(x));
    for (std::size_t i = 0; i < x.size(); ++i) found[i] += x[i];
    CHECK(componentwise_error(test::exact_entries(A.csr()), found, b) < 1e-12);
  }
}

TEST_CASE("ILUT: a zero diagonal is no obstacle, and the options bound the factors") {
  const list K = test::staggered_flow(14, {.peclet = 5});
  const auto matrix = K.csr();
  ilut M(matrix);
  CHECK(gmres_steps(K, M) <= 4);
  const ilut rough(matrix, {.drop = 1e-2});
  CHECK(rough.describe().entries < M.describe().entries);
  CHECK(gmres_steps(K, rough) <= 20);
  CHECK(ilut(matrix, {.fill = 1.5}).describe().entries <= 3 * test::summed(K).size() / 2);

  const list faster = test::staggered_flow(14, {.peclet = 50});
  M.update_values(faster.csr());
  CHECK(gmres_steps(faster, M) <= 4);
  const list singular = test::staggered_flow(8, {.fixes_pressure = false});
  CHECK(gmres_steps(singular, ilut(singular.csr())) <= 5);
}

TEST_CASE("ILUT: rounds of pivots serve as well, repeat, and keep to the bound") {
  const auto in_rounds = [](const list& K, const spla::precond::ilut_options& options = {}) {
    return ilut<double, test::space>(spla::default_context(), K.csr(), options, tunings[2]);
  };
  const list K = test::staggered_flow(10, {.peclet = 5});
  CHECK(gmres_steps(K, in_rounds(K)) <= 4);
  const array<double> ones(K.rows, 1.0);
  CHECK(applied(in_rounds(K), ones) == applied(in_rounds(K), ones));
  CHECK(in_rounds(K).describe().entries != ilut(K.csr()).describe().entries);
  CHECK(in_rounds(K, {.fill = 2}).describe().entries <= 2 * test::summed(K).size());
  const list singular = test::staggered_flow(8, {.fixes_pressure = false});
  CHECK(gmres_steps(singular, in_rounds(singular)) <= 8);  // a replaced pivot costs a few
  const list empty_row{2, 2, {{0, 1, 2}}};
  CHECK(applied(in_rounds(empty_row), array<double>{6.0, 0.0}) == std::vector<double>{0, 3});
  CHECK(in_rounds(list()).describe().entries == 0);
}

TEST_CASE("ILUT: empty rows do not stop it, and bad input is refused") {
  const list empty_row{2, 2, {{0, 1, 2}}};
  CHECK(applied(ilut(empty_row.csr()), array<double>{6.0, 0.0}) == std::vector<double>{0, 3});
  CHECK(ilut(list().csr()).describe().entries == 0);
  using refused = spla::invalid_input_exception;
  test::check_throws<refused>([&] { ilut(empty_row.csr(), {.drop = -1}); }, {"drop"});
  test::check_throws<refused>([&] { ilut(empty_row.csr(), {.fill = 0.5}); }, {"fill"});
  test::check_throws<refused>([] { ilut{test::sample<double>().csr()}; }, {"4 x 3"});
  test::check_throws<spla::numerical_exception>([] { ilut{list{2, 2, {{1, 0, NAN}}}.csr()}; },
                                                {"(1, 0)"});
}

}  // namespace
}  // namespace ilut_test
