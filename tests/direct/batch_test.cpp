// Many small systems with one pattern.
#include <spla/direct/batch.h>

#include <complex>
#include <limits>
#include <map>
#include <optional>
#include <utility>

#include "pivoting_reference.h"
#include "square_reference.h"

namespace test::batches {
namespace {

using namespace pivoting;
using cause = spla::numerical_cause;

template <class T>
using on_host = spla::array2d<T, spla::host_memory, spla::column_major>;
template <class T>
using columns = spla::array2d<T, space>;

template <class T>
std::vector<T> column_of(const on_host<T>& all, std::size_t m) {
  const T* const first = all.values.raw_data() + m * all.pitch;
  return {first, first + all.num_rows};
}

template <class T>
entry_list<T> without_duplicates(entry_list<T> A) {
  std::map<std::pair<int, int>, std::size_t> places;
  for (const auto& e : std::exchange(A.entries, {})) {
    const auto [place, is_new] = places.try_emplace({e.row, e.column}, A.entries.size());
    if (is_new) A.entries.push_back({e.row, e.column, T()});
    A.entries[place->second].value += e.value;
  }
  return A;
}

// Matrices with one pattern, and a right-hand side for each.
template <class T>
struct systems {
  std::vector<entry_list<T>> members;
  on_host<T> b;

  template <class Make>
  systems(std::mt19937& random, std::size_t count, const Make& make) {
    for (std::size_t m = 0; m < count; ++m) members.push_back(without_duplicates(make(m)));
    b = on_host<T>(members[0].rows, count);
    for (T& element : b.values) element = random_value<T>(random);
  }

  [[nodiscard]] columns<T> values() const {
    on_host<T> all(members[0].csr().num_entries, members.size());
    for (std::size_t m = 0; m < members.size(); ++m)
      std::ranges::copy(to_std(members[m].csr().values), all.values.begin() + m * all.pitch);
    return all;
  }

  // Solves in place, and checks each column against what the report says of it.
  spla::direct::batch_report solve_by(spla::direct::batch<T, space>& factors) const {
    columns<T> both = b;
    auto report = factors.solve(both, both);
    const on_host<T> x = both;
    REQUIRE(report.failures.size() == members.size());
    for (std::size_t m = 0; m < members.size(); ++m) {
      CAPTURE(m);
      const std::vector<T> own = column_of(x, m);
      if (report.failures[m]) {
        CHECK(std::ranges::all_of(own, [](T value) { return std::isnan(std::abs(value)); }));
      } else {
        CHECK(componentwise_error(exact_entries(members[m].csr()), array<T>(own),
                                  array<T>(column_of(b, m))) <
              64 * std::numeric_limits<typename spla::norm_type<T>::type>::epsilon());
      }
    }
    return report;
  }
};

template <class T>
entry_list<T> perturbed(std::mt19937& random, entry_list<T> A) {
  for (auto& e : A.entries) e.value += e.value * random_value<T>(random) / T(50);
  return A;
}

TEST_CASE_TEMPLATE("property: a batch solves each member, in any order and units", T, double, float,
                   std::complex<double>) {
  std::mt19937 random(1);
  for (const int size : {1, 5, 40, 150}) {
    CAPTURE(size);
    const auto typical = without_duplicates(
        disguised(random, dominant_matrix<T>(random, size, false), shape::general, 1));
    const auto make = [&](std::size_t /*m*/) {
      auto A = perturbed(random, typical);
      const auto unit =
          static_cast<typename spla::norm_type<T>::type>(std::pow(10.0, below(random, 21) - 10));
      for (auto& e : A.entries) e.value *= unit;
      return A;
    };
    const systems<T> first(random, 11, make);
    spla::direct::batch factors(typical.csr(), first.values());
    const auto report = first.solve_by(factors);
    CHECK(report.succeeded());
    CHECK(report.taken_alone == 0);
    const systems<T> second(random, 11, make);
    factors.refactor(second.values());
    CHECK(second.solve_by(factors).succeeded());
  }
}

TEST_CASE("property: members that want other pivots than the rest are solved too") {
  std::mt19937 random(2);
  const systems<double> all(random, 24, [&](std::size_t /*m*/) {
    return random_matrix<double>(7, random, shape::general, 60, 3, 20, 9);
  });
  spla::direct::batch factors(all.members[0].csr(), all.values());
  CHECK(factors.report().taken_alone != 0);
  const auto report = all.solve_by(factors);
  for (std::size_t m = 0; m < all.members.size(); ++m) {
    bool is_refused = false;
    try {
      const spla::direct::lu alone(all.members[m].csr());
    } catch (const spla::numerical_exception& /*error*/) {
      is_refused = true;
    }
    CHECK(report.failures[m].has_value() == is_refused);
  }
}

TEST_CASE_TEMPLATE("a member that is singular or not finite spoils no other", T, double, float) {
  std::mt19937 random(3);
  systems<T> all(random, 7, [](std::size_t /*m*/) { return laplacian<T>(7, 6); });
  for (auto& e : all.members[0].entries) e.value = 0;
  all.members[2].entries[3].value = std::numeric_limits<T>::quiet_NaN();
  std::vector<T> sums(42);
  for (const auto& e : all.members[4].entries) sums[e.row] += e.value;
  for (auto& e : all.members[4].entries) e.value -= e.row == e.column ? sums[e.row] : 0;
  all.b(8, 5) = std::numeric_limits<T>::infinity();

  spla::direct::batch factors(all.members[1].csr(), all.values());
  CHECK(factors.report().failures[4] == cause::singular);
  CHECK(!factors.report().failures[5]);
  const std::vector<std::optional<cause>> expected{
      cause::singular, {}, cause::not_finite, {}, cause::singular, cause::not_finite, {}};
  CHECK(all.solve_by(factors).failures == expected);

  const systems<T> mended(random, 7, [](std::size_t /*m*/) { return laplacian<T>(7, 6); });
  factors.refactor(mended.values());
  CHECK(mended.solve_by(factors).succeeded());
}

TEST_CASE("a singular member is found even if its residual cancels exactly") {
  std::mt19937 random(4);
  const systems<double> all(random, 3, [](std::size_t m) {
    const std::vector<double> values =
        m == 2 ? std::vector<double>{200, 0.01, -2e4, 200.0, 0.01, -2e4, 0.0, -200.0, 1e-6}
               : std::vector<double>{5, 1, 1, 1, 5, 1, 1, 1, 5};
    entry_list<double> A{3, 3, {}};
    for (int k = 0; k < 9; ++k) A.entries.push_back({k / 3, k % 3, values[k]});
    return A;
  });
  spla::direct::batch factors(all.members[0].csr(), all.values());
  CHECK(all.solve_by(factors).failures[2] == cause::singular);
}

TEST_CASE("a batch refuses wrong shapes and patterns, and may be empty") {
  using invalid = spla::invalid_input_exception;
  using spla::direct::batch;
  auto A = without_duplicates(laplacian<double>(3)).csr();
  check_throws<invalid>([&] { return batch(A, columns<double>(6, 2, 1)); }, {"values"});
  batch factors(A, columns<double>(7, 2, 1));
  columns<double> x;
  check_throws<invalid>([&] { factors.refactor(columns<double>(7, 3, 1)); }, {"values"});
  check_throws<invalid>([&] { return factors.solve(x, columns<double>(3, 1, 1)).succeeded(); },
                        {"B"});
  CHECK(factors.solve(x, columns<double>(3, 2, 1)).succeeded());

  batch none(A, columns<double>(7, 0));
  columns<double> no_x;
  CHECK(none.solve(no_x, columns<double>(3, 0)).failures.empty());

  A.column_indices = std::vector{0, 0, 0, 1, 2, 1, 2};
  check_throws<invalid>([&] { return batch(A, columns<double>(7, 2, 1)); }, {"two entries"});
  const auto gap = entry_list<double>{2, 2, {{0, 0, 1}, {1, 0, 1}}}.csr();
  check_throws<spla::numerical_exception>([&] { return batch(gap, columns<double>(2, 2, 1)); },
                                          {"structurally"});
}

}  // namespace
}  // namespace test::batches
