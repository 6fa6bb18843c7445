#include <spla/array2d.h>
#include <spla/ell_matrix.h>
#include <spla/plan.h>

#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <sstream>
#include <utility>

#if defined(_OPENMP)
#include <omp.h>
#endif

#include "plan_patterns.h"

namespace test::plan {
namespace {

using doubles = std::vector<double>;
using plan_type = spla::spmv_plan<int, double, space>;
using spla::plan_storage;
constexpr double infinity = std::numeric_limits<double>::infinity();

template <class Index, class T, class V = T>
layout_names check_plan(std::mt19937& random, const entry_list<T>& list) {
  const auto x = small_values<V>(random, list.cols);
  const auto start = small_values<V>(random, list.rows);
  const V alpha = small_value<V>(random) + V(4);
  const V beta = small_value<V>(random) + V(4);
  auto expected = list.times(x);

  const spla::spmv_plan plan(list.template csr<Index>());
  CHECK((product_with(plan, x) == expected));
  array<V> y = start;
  spla::multiply(alpha, plan, array<V>(x), beta, y);
  for (std::size_t i = 0; i < list.rows; ++i) expected[i] = alpha * expected[i] + beta * start[i];
  CHECK((to_std(y) == expected));

  std::size_t rows = 0;
  std::size_t entries = 0;
  for (const spla::plan_layout& layout : plan.describe().layouts) {
    rows += layout.rows;
    entries += layout.entries;
  }
  CHECK(rows == list.rows);
  CHECK(entries == list.entries.size());
  return names_of(plan.describe().layouts);
}

template <class T>
entry_list<T> with_new_values(std::mt19937& random, entry_list<T> list) {
  for (auto& e : list.entries) e.value = small_value<T>(random);
  return list;
}

TEST_CASE("a plan gives the product of the sample, and overwrites NaN") {
  const auto A = sample<double>().csr();
  const spla::spmv_plan plan(A);
  static_assert(std::same_as<decltype(plan), const plan_type>);
  array<double> y(4, std::nan(""));
  spla::multiply(plan, array<double>(3, 1), y);
  CHECK(y == doubles{30, 0, 30, 150});
  CHECK(plan.num_entries == 6);
}

TEST_CASE("each kind of row gets the layout that suits it") {
  std::mt19937 random(1);
  const auto layouts_for = [&](rows_like kind, int rows, int cols) {
    return check_plan<int>(random, with_stretches<double>(random, {{kind, rows}}, cols));
  };
  CHECK(layouts_for(rows_like::stencil, 5000, 5000) == layout_names{"diagonals"});
  CHECK(layouts_for(rows_like::nearby, 3000, 3001) == layout_names{"windows"});
  CHECK(layouts_for(rows_like::nodes, 5000, 7000) == layout_names{"windows"});
  CHECK(layouts_for(rows_like::runs, 2048, 300'000) == layout_names{"windows"});
  CHECK(layouts_for(rows_like::pairs, 2048, 300'000) == layout_names{"gathers"});
  CHECK(layouts_for(rows_like::scattered, 5000, 1'000'000) == layout_names{"sweeps"});
  CHECK(layouts_for(rows_like::clustered, 2048, 1'000'000) == layout_names{"sweeps"});
  CHECK(layouts_for(rows_like::very_long, 9, 100'000).contains("sweeps"));
}

TEST_CASE("a plan mixes layouts, in every element type") {
  std::mt19937 random(2);
  using complex = std::complex<float>;
  CHECK(check_plan<int>(random, in_every_layout<double>(random)) == every_layout());
  CHECK(check_plan<int, float, double>(random, in_every_layout<float>(random)) == every_layout());
  CHECK(check_plan<std::int64_t>(random, in_every_layout<complex>(random)) == every_layout());
  CHECK(check_plan<int>(random, in_every_layout<int>(random)) == every_layout());
}

std::vector<stretch> random_stretches(std::mt19937& random, int most_rows) {
  std::vector<stretch> stretches(1 + below(random, 5));
  for (stretch& each : stretches) {
    each.kind = static_cast<rows_like>(below(random, 9));
    each.rows = 1 + below(random, each.kind == rows_like::very_long ? 3 : most_rows);
  }
  return stretches;
}

TEST_CASE("property: a plan of any mix of rows gives the reference product") {
  for (int seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const int cols = 1 + below(random, std::array{3, 70, 5000, 100'000}.at(seed % 4));
    const auto stretches = random_stretches(random, seed % 3 == 0 ? 40 : 700);
    check_plan<int>(random, with_stretches<double>(random, stretches, cols));
  }
}

// On a small device a modest matrix fills its blocks, as only a huge one does otherwise.
template <class T>
layout_names check_on_small_device(std::mt19937& random, const entry_list<T>& list) {
  namespace detail = spla::detail;
  const auto A = list.csr();
  const spla::context& ctx = spla::default_context();
  detail::plan_hardware small = detail::hardware_of(ctx, space{});
  small.processors = 2;
  small.workspace_bytes = 40 << 10;
  detail::planned_matrix<T, space> packed(ctx, detail::input_of("", A), false, small);
  packed.allocate_values(ctx);
  packed.take_values(ctx, "", detail::input_of("", A));
  const auto host_x = small_values<double>(random, list.cols);
  const array<double> x = host_x;
  array<double> y(list.rows, 99);
  packed.multiply(ctx, x.raw_data(), detail::plus_times<double, double>{{y.raw_data(), 1, 0}});
  CHECK((to_std(y) == list.times(host_x)));
  return names_of(packed.layouts());
}

TEST_CASE("full blocks give the product, with vectors too wide for shared memory as well") {
  std::mt19937 random(3);
  const std::vector<stretch> stretches{{rows_like::scattered, 50'000},
                                       {rows_like::very_long, 3},
                                       {rows_like::stencil, 14'000},
                                       {rows_like::pairs, 5000},
                                       {rows_like::nearby, 11'000}};
  CHECK(check_on_small_device(random, with_stretches<double>(random, stretches, 400'000)) ==
        every_layout());
  CHECK(check_on_small_device(random, with_stretches<float>(random, stretches, 400'000)) ==
        every_layout());
}

TEST_CASE("a block whose window is too wide is split until it fits") {
  std::mt19937 random(12);
  const auto list = with_stretches<float>(random, {{rows_like::runs, 16'000}}, 1'000'003);
  CHECK(check_on_small_device(random, list) == layout_names{"windows"});
}

TEST_CASE("a run of columns takes less than a byte of index for each entry") {
  std::mt19937 random(13);
  const auto A = with_stretches<float>(random, {{rows_like::runs, 6400}}, 1000).csr();
  const auto description = spla::spmv_plan(A).describe();
  CHECK(names_of(description.layouts) == layout_names{"windows"});
  CHECK(description.bytes < 5 * A.num_entries);
}

TEST_CASE_TEMPLATE("a window is read from an x at any address, up to its very end", T, float,
                   double, std::int16_t) {
  std::mt19937 random(14);
  for (std::size_t skipped = 0; skipped < 4; ++skipped) {
    const auto list =
        with_stretches<T>(random, {{rows_like::nearby, 300}}, 400 + static_cast<int>(skipped) / 2);
    const auto all = small_values<T>(random, skipped + list.cols);
    const array<T> x = all;
    array<T> y(list.rows);
    spla::multiply(spla::spmv_plan(list.csr()), x.subarray(skipped, list.cols), y);
    CHECK((to_std(y) == list.times(std::vector<T>(
                            all.begin() + static_cast<std::ptrdiff_t>(skipped), all.end()))));
  }
}

TEST_CASE("rows too sparse to gain from a sweep are gathered, in little more room than CSR") {
  std::mt19937 random(11);
  const auto A = with_row_lengths<float>(random, std::vector<int>(60'000, 10), 1'000'000'000).csr();
  const auto description = spla::spmv_plan(A).describe();
  CHECK(names_of(description.layouts) == layout_names{"gathers"});
  CHECK(description.bytes < (8 * A.num_entries + 4 * A.num_rows) * 6 / 5);
}

TEST_CASE("empty matrices have plans") {
  for (const auto& [rows, cols] : {std::pair{0, 0}, {0, 3}, {3, 0}, {3, 3}}) {
    const spla::csr_matrix<int, double, space> A(rows, cols, 0);
    for (const auto storage : {plan_storage::copy, plan_storage::no_copy}) {
      plan_type plan(A, {.storage = storage});
      plan.update_values(A);
      array<double> y(rows, 2);
      spla::multiply(1, plan, array<double>(cols), 3, y);
      CHECK(y == doubles(rows, 6));
    }
  }
  CHECK(product_with(plan_type(), doubles()).empty());
}

TEST_CASE("an infinity or NaN in x reaches only the rows that use it") {
  std::mt19937 random(4);
  const auto list = in_every_layout<double>(random);
  const plan_type plan(list.csr());
  auto x = small_values<double>(random, list.cols);
  for (std::size_t j = 0; j < x.size(); j += 61) x[j] = j % 2 == 0 ? infinity : std::nan("");
  x.back() = infinity;
  const doubles expected = list.times(x);
  const auto agree = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  CHECK(std::ranges::equal(product_with(plan, x), expected, agree));
  CHECK(std::ranges::count_if(expected, [](double y) { return std::isfinite(y); }) > 5000);
}

TEST_CASE("plans of one matrix give the same bits") {
  std::mt19937 random(5);
  auto list = in_every_layout<double>(random);
  std::uniform_real_distribution<double> any(-1, 1);
  for (auto& e : list.entries) e.value = any(random);
  doubles x(list.cols);
  for (double& element : x) element = any(random);
  const auto A = list.csr();
  const doubles first = product_with(plan_type(A), x);
  for (int threads = 1; threads <= 3; ++threads) {
#if defined(_OPENMP)
    const int before = omp_get_max_threads();
    omp_set_num_threads(threads);
#endif
    const plan_type plan(A);
    for (int run = 0; run < 3; ++run) CHECK(same_bits(product_with(plan, x), first));
#if defined(_OPENMP)
    omp_set_num_threads(before);
#endif
  }
}

TEST_CASE("a copy keeps its values until it is given new ones") {
  std::mt19937 random(6);
  const auto list = in_every_layout<double>(random);
  const auto renewed = with_new_values(random, list);
  const auto x = small_values<double>(random, list.cols);
  for (const auto storage : {plan_storage::copy, plan_storage::float_copy}) {
    auto A = list.csr();
    plan_type plan(A, {.storage = storage});
    CHECK(plan.describe().storage == storage);
    A = renewed.csr();
    CHECK((product_with(plan, x) == list.times(x)));
    plan.update_values(A);
    CHECK((product_with(plan, x) == renewed.times(x)));
  }
}

TEST_CASE("new values for another pattern are refused, and the plan is as before") {
  plan_type plan(sample<double>().csr());
  const auto refused = [&](const entry_list<double>& list, std::string_view word) {
    check_throws<spla::invalid_input_exception>([&] { plan.update_values(list.csr()); },
                                                {"update_values", word});
    CHECK(product_with(plan, doubles{1, 1, 1}) == doubles{30, 0, 30, 150});
  };
  auto other = sample<double>();
  other.entries[1].column = 1;
  refused(other, "pattern");
  other = sample<double>();
  other.entries[2].row = 1;
  refused(other, "pattern");
  other = sample<double>();
  std::swap(other.entries[0], other.entries[1]);
  refused(other, "pattern");
  other.entries.pop_back();
  refused(other, "5 entries");
  other.cols = 4;
  refused(other, "4 x 4");
}

TEST_CASE("a float copy rounds the values but not the vectors, and refuses what it cannot hold") {
  auto list = sample<double>();
  list.entries[0].value = 1.0 / 3;
  plan_type plan(list.csr(), {.storage = plan_storage::float_copy});
  const double x = 1 + 0x1p-28;
  const double expected = static_cast<double>(1.0F / 3) * x;
  CHECK(product_with(plan, doubles{x, 0, 0})[0] == expected);
  for (const double value : {1e39, -1e-39}) {
    list.entries[4].value = value;
    check_throws<spla::format_conversion_exception>([&] { plan.update_values(list.csr()); },
                                                    {"entry 4", "float"});
  }
  CHECK(product_with(plan, doubles{x, 0, 0})[0] == expected);
  check_throws<spla::invalid_input_exception>(
      [] { spla::spmv_plan(sample<int>().csr(), {.storage = plan_storage::float_copy}); },
      {"float copy"});
}

TEST_CASE("a plan with no copy follows the caller's memory") {
  auto A = sample<double>().csr();
  plan_type plan(A, {.storage = plan_storage::no_copy});
  A.values[0] = 11;
  CHECK(product_with(plan, doubles{1, 1, 1}) == doubles{31, 0, 30, 150});
  const auto B = sample<double>().csr();
  plan.update_values(B);
  CHECK(product_with(plan, doubles{1, 1, 1}) == doubles{30, 0, 30, 150});
  CHECK(names_of(plan.describe().layouts) == layout_names{"original"});

  plan.update_values(A);
  check_throws<spla::invalid_input_exception>(
      [&] { spla::multiply(plan, array<double>(3), A.values.subarray(0, 4)); }, {"shares memory"});
  check_throws<spla::invalid_input_exception>([&] { plan.update_values(sample<double>().csr()); },
                                              {"temporary"});
  auto broken = sample<double>().csr();
  broken.column_indices[1] = 1000;
  check_throws<spla::format_exception>([&] { plan.update_values(broken); }, {"column_indices[1]"});
  const auto coo = sample<double>().coo();
  check_throws<spla::invalid_input_exception>(
      [&] { plan_type(coo, {.storage = plan_storage::no_copy}); }, {"Source"});
}

TEST_CASE("a copy that is too large is refused") {
  std::mt19937 random(7);
  const auto list = in_every_layout<double>(random);
  const auto A = list.csr();
  const std::size_t bytes = plan_type(A).describe().bytes;
  CHECK(bytes > 8 * A.num_entries);
  CHECK(plan_type(A, {.max_bytes = bytes}).describe().storage == plan_storage::copy);
  check_throws<spla::runtime_exception>([&] { plan_type(A, {.max_bytes = bytes - 1}); },
                                        {"does not fit", "no_copy"});
  check_throws<spla::runtime_exception>([&] { plan_type(list.csr(), {.max_bytes = bytes - 1}); },
                                        {"does not fit"});
}

TEST_CASE("a plan is made from shuffled COO, a dense matrix and a shifted view") {
  std::mt19937 random(8);
  const auto list = in_every_layout<double>(random).shuffled(random);
  const auto renewed = with_new_values(random, list);
  const auto x = small_values<double>(random, list.cols);
  plan_type plan(list.coo());
  CHECK((product_with(plan, x) == list.times(x)));
  plan.update_values(renewed.coo());
  CHECK((product_with(plan, x) == renewed.times(x)));

  const auto A = list.csr();
  const shifted offsets(A.row_offsets, 1);
  const shifted columns(A.column_indices, 3);
  const shifted values(A.values, 1);
  const spla::spmv_plan of_view(spla::make_csr_matrix_view(
      A.num_rows, A.num_cols, A.num_entries, offsets.view(), columns.view(), values.view()));
  const shifted shifted_x(array<double>(x), 1);
  const shifted y(array<double>(A.num_rows), 3);
  spla::multiply(of_view, shifted_x.view(), y.view());
  CHECK((to_std(y.view()) == list.times(x)));

  spla::array2d<double, space> dense = sample<double>().csr();
  plan_type of_dense(dense);
  check_throws<spla::invalid_input_exception>([&] { of_dense.update_values(dense.T()); },
                                              {"column-major"});
  dense(1, 1) = 7;
  of_dense.update_values(dense);
  CHECK(product_with(of_dense, doubles{1, 1, 1}) == doubles{30, 7, 30, 150});
}

TEST_CASE("a transposed plan takes its new values through the same view") {
  std::mt19937 random(9);
  const auto list = flipped(in_every_layout<double>(random));
  const auto renewed = with_new_values(random, list);
  const auto x = small_values<double>(random, list.rows);
  for (const auto storage : {plan_storage::copy, plan_storage::no_copy}) {
    auto A = list.csr();
    spla::spmv_plan plan(spla::transposed(A), {.storage = storage});
    CHECK((product_with(plan, x) == flipped(list).times(x)));
    A = renewed.csr();
    plan.update_values(spla::transposed(A));
    CHECK((product_with(plan, x) == flipped(renewed).times(x)));
    check_throws<spla::invalid_input_exception>([&] { plan.update_values(A); }, {"transposed(A)"});
  }
}

TEST_CASE("an adjoint plan conjugates") {
  using complex = std::complex<float>;
  const auto A = entry_list<complex>{1, 2, {{0, 0, {1, 2}}, {0, 1, {0, -3}}}}.csr<std::int64_t>();
  const spla::spmv_plan<std::int64_t, complex, space> plan(spla::adjoint(A));
  CHECK(product_with(plan, std::vector<complex>{{0, 1}}) == std::vector<complex>{{2, 1}, {-3, 0}});
}

TEST_CASE("a plan is made from a padded format, and multiplies a dense block") {
  const spla::ell_matrix<int, double, space> A = sample<double>().csr();
  const plan_type plan(A);
  const spla::array2d<double, space> X(3, 2, 1);
  spla::array2d<double, space> Y(4, 2, 99);
  spla::multiply(plan, X, Y);
  CHECK(Y.values == doubles{30, 30, 0, 0, 30, 30, 150, 150});
}

struct least {
  SPLA_HOST_DEVICE double operator()(double a, double b) const { return b < a ? b : a; }
};

TEST_CASE("a plan multiplies over a semiring, if it has no duplicates") {
  std::mt19937 random(10);
  const auto list = in_every_layout<double>(random);
  std::map<std::pair<int, int>, double> merged;
  for (const auto& e : list.entries) merged[{e.row, e.column}] += e.value;
  const auto x = small_values<double>(random, list.cols);
  doubles expected(list.rows, 1);
  for (const auto& [at, value] : merged) {
    expected[at.first] = std::min(expected[at.first], value + x[at.second]);
  }
  array<double> y(list.rows, 1);
  const auto relax = [&](const plan_type& plan) {
    spla::multiply(plan, array<double>(x), y, std::identity(), std::plus<>(), least());
  };
  const plan_type plan(list.coo());
  CHECK(names_of(plan.describe().layouts) == every_layout());
  relax(plan);
  CHECK((to_std(y) == expected));
  check_throws<spla::invalid_input_exception>([&] { relax(plan_type(list.csr())); }, {"convert"});
}

TEST_CASE("a plan checks its matrix and its operands") {
  auto A = sample<double>().csr();
  plan_type plan(A);
  array<double> y(4, 5);
  check_throws<spla::invalid_input_exception>([&] { spla::multiply(plan, array<double>(7), y); },
                                              {"7", "3"});
  check_throws<spla::invalid_input_exception>([&] { spla::multiply(plan, y.subarray(0, 3), y); },
                                              {"shares memory"});
  plan.num_cols = 2;
  check_throws<spla::invalid_input_exception>([&] { spla::multiply(plan, array<double>(2), y); },
                                              {"num_cols"});
  CHECK(y == doubles(4, 5));
  A.column_indices[2] = 3;
  for (const auto storage : {plan_storage::copy, plan_storage::no_copy}) {
    check_throws<spla::format_exception>([&] { plan_type(A, {.storage = storage}); },
                                         {"column_indices[2]"});
  }
}

TEST_CASE("a plan moves, and describes itself") {
  plan_type first(sample<double>().csr());
  plan_type second;
  second.swap(first);
  CHECK(first.num_rows == 0);
  CHECK(product_with(second, doubles{1, 1, 1}) == doubles{30, 0, 30, 150});
  std::ostringstream text;
  text << second.describe();
  CHECK(text.str().starts_with("plan: 4 x 3, 6 entries, "));
  CHECK(text.str().find("with a copy of the values\n") != std::string::npos);
  CHECK(text.str().find(": 4 rows, 6 entries\n") != std::string::npos);
}

}  // namespace
}  // namespace test::plan
