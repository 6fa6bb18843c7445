// Distributed vectors, matrices and their algebra.
#include <spla/distributed.h>

#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <limits>
#include <map>
#include <numeric>
#include <random>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "ranks.h"
#include "systems.h"

namespace {

namespace dist = spla::distributed;
using spla::invalid_input_exception;
using test::check_throws;
using test::host_rows;
using test::is_last_rank;
using test::joined;
using test::my_rank;
using test::on_last_rank;
using test::rank_count;
using test::spread;
using test::spread_matrix;
using test::spread_vector;
using test::world;
using reals = std::vector<double>;

template <class T>
test::entry_list<T> scattered_matrix(std::mt19937& random, int rows, int cols) {
  std::vector<int> lengths(rows);
  for (int& length : lengths) length = cols == 0 ? 0 : test::below(random, 6);
  if (rows > 0 && cols > 0) lengths[test::below(random, rows)] = 3 * cols;
  return test::with_row_lengths<T>(random, lengths, cols);
}

}  // namespace

TEST_CASE("a partition knows every rank's run") {
  const dist::partition runs(world(), my_rank() % 2 == 0 ? my_rank() + 2 : 0);
  std::size_t next = 0;
  for (int rank = 0; rank < rank_count(); ++rank) {
    CHECK(runs.first(rank) == next);
    for (int k = 0; rank % 2 == 0 && k < rank + 2; ++k) CHECK(runs.owner(next++) == rank);
  }
  CHECK(runs.size() == next);
  CHECK(runs.rank() == my_rank());
  check_throws<invalid_input_exception>([&] { return runs.owner(next); }, {"no index"});
  check_throws<invalid_input_exception>([&] { return runs.first(rank_count()); }, {"no rank"});

  const auto even = dist::partition::even(world(), 2 * rank_count() - 1);
  CHECK(even == dist::partition(world(), is_last_rank() ? 1 : 2));
  CHECK(even != runs);

  check_throws<invalid_input_exception>(
      [] { return dist::partition(world(), is_last_rank() ? -3 : 1); },
      {"distributed::partition", "negative (-3)", on_last_rank()});
  check_throws<invalid_input_exception>([] { return dist::partition(MPI_COMM_NULL, 1); },
                                        {"MPI_COMM_NULL"});
  check_throws<invalid_input_exception>([] { return spread_vector<double>(dist::partition()); },
                                        {"no communicator"});
  if (rank_count() == 1) return;
  check_throws<invalid_input_exception>(
      [] { return dist::partition::even(world(), is_last_rank() ? 8 : 9); },
      {"the same on every rank", "9 on rank 0 and 8"});
}

TEST_CASE("vector operations span the ranks") {
  namespace blas = spla::blas;
  std::mt19937 random(1);
  for (const std::size_t size : {1, 2, 50, 300}) {
    const auto runs = test::random_partition(random, size);
    reals a = test::small_values<double>(random, size);
    const reals b = test::small_values<double>(random, size);
    const std::size_t peak = random() % size;
    a[peak] = a.back() = -9;
    const auto x = spread(runs, a);
    const auto y = spread(runs, b);
    double dot = 0;
    double squares = 0;
    double moduli = 0;
    reals expected(size);
    for (std::size_t i = 0; i < size; ++i) {
      dot += a[i] * b[i];
      squares += a[i] * a[i];
      moduli += std::abs(a[i]);
      expected[i] = 2 * (2 * a[i] + 3 * b[i]) * b[i] + 4 * a[i] - a[i] + 5 * b[i] + 7;
    }
    CHECK(blas::dot(x, y) == dot);
    CHECK(blas::dotc(x, y) == dot);
    CHECK(blas::nrm2(x) == doctest::Approx(std::sqrt(squares)).epsilon(1e-15));
    CHECK(blas::asum(x) == moduli);
    CHECK(blas::nrmmax(x) == 9);
    CHECK(blas::amax(x) == static_cast<std::ptrdiff_t>(peak));

    spread_vector<double> z(runs);
    spread_vector<double> w = z;
    blas::axpby(x, y, z, 2, 3);
    blas::xmy(z, y, z);
    blas::scal(z, 2);
    blas::axpy(x, z, 4);
    blas::fill(w, 7);
    blas::axpbypcz(x, y, w, w, -1, 5, 1);
    blas::axpy(z, w, 1);
    blas::copy(w, z);
    CHECK(joined(z) == expected);

    blas::fill(z, 1e200);
    CHECK(blas::nrm2(z) == doctest::Approx(1e200 * std::sqrt(size)));
  }
}

TEST_CASE("a wrong vector on one rank is an error on all") {
  const auto runs = dist::partition::even(world(), 8);
  const spread_vector<double> x(runs, 1.0);
  spread_vector<double> y(runs, 2.0);
  spread_vector<double> longer(dist::partition::even(world(), 9));
  auto& odd = is_last_rank() ? longer : y;
  check_throws<invalid_input_exception>([&] { spla::blas::axpy(x, odd, 1); },
                                        {"blas::axpy", "y has 9 elements but x has 8"});
  CHECK(joined(y) == reals(8, 2.0));
  check_throws<invalid_input_exception>([&] { spla::blas::dot(odd, x); }, {on_last_rank()});
  check_throws<invalid_input_exception>(
      [&] { return spread_vector<double>(runs, reals(is_last_rank() ? 11 : runs.local_size())); },
      {"the source has 11 elements"});
  if (rank_count() > 1) {
    const spread_vector<double> lopsided(dist::partition(world(), my_rank() == 0 ? 8 : 0));
    check_throws<invalid_input_exception>([&] { spla::blas::dot(x, lopsided); },
                                          {"rank 0 holds 8 elements of y"});
  }
  spread_vector<int> narrow(runs);
  check_throws<invalid_input_exception>(
      [&] { spla::blas::fill(narrow, is_last_rank() ? INT64_MAX : 1); },
      {"blas::fill", "cannot hold", on_last_rank()});
  spread_vector<double> taker;
  if (is_last_rank()) taker = std::move(y);
  // NOLINTNEXTLINE(bugprone-use-after-move): that is the mistake
  check_throws<invalid_input_exception>([&] { spla::blas::nrm2(y); }, {"moved from"});
}

TEST_CASE("products equal the reference for any partition") {
  std::mt19937 random(2);
  for (int round = 0; round < 24; ++round) {
    CAPTURE(round);
    const int rows = round < 3 ? round : test::below(random, 400);
    const int cols = round % 2 == 0 ? rows : test::below(random, 400);
    auto whole = scattered_matrix<double>(random, rows, cols);
    const auto row_runs = test::random_partition(random, rows);
    const auto column_runs = test::random_partition(random, cols);
    const spla::plan_options options{.storage = round % 4 == 3 ? spla::plan_storage::no_copy
                                                               : spla::plan_storage::copy};
    spread_matrix<double> A;
    if (round % 3 == 0) {
      A = {row_runs, column_runs, test::own_rows(row_runs, whole), options};
    } else {
      A = {world(), test::own_rows(row_runs, whole), options};
    }
    CHECK(A.num_rows == whole.rows);
    CHECK(A.num_cols == whole.cols);
    CHECK(A.num_entries == whole.entries.size());
    CHECK(A.describe().storage == options.storage);

    std::set<int> halo;
    for (const auto& e : whole.entries) {
      if (row_runs.owner(e.row) == my_rank() && A.column_partition().owner(e.column) != my_rank()) {
        halo.insert(e.column);
      }
    }
    CHECK(A.halo_size() == halo.size());

    const reals input = test::small_values<double>(random, cols);
    const auto x = spread(A.column_partition(), input);
    spread_vector<double> y(row_runs, std::numeric_limits<double>::quiet_NaN());
    spla::multiply(A, x, y);
    const reals first = whole.times(input);
    CHECK(joined(y) == first);

    for (auto& e : whole.entries) e.value = test::small_value<double>(random);
    A.update_values(test::own_rows(row_runs, whole));
    spla::multiply(2, A, x, -3, y);
    reals second = whole.times(input);
    for (std::size_t i = 0; i < second.size(); ++i) second[i] = 2 * second[i] - 3 * first[i];
    CHECK(joined(y) == second);

    spla::multiply(0, A, spread_vector<double>(A.column_partition(), HUGE_VAL), 1, y);
    CHECK(joined(y) == second);

    host_rows gathered;
    const int root = round % rank_count();
    dist::gather(A, gathered, root);
    reals all;
    dist::gather(y, all, root);
    CHECK(all == (my_rank() == root ? second : reals()));
    std::map<std::pair<std::int64_t, std::int64_t>, double> sums;
    for (const auto& e : whole.entries) sums[{e.row, e.column}] += e.value;
    decltype(sums) found;
    for (std::size_t i = 0; i < gathered.num_rows; ++i) {
      for (auto k = gathered.row_offsets[i]; k < gathered.row_offsets[i + 1]; ++k) {
        found[{i, gathered.column_indices[k]}] = gathered.values[k];
      }
    }
    CHECK((my_rank() == root ? found == sums : found.empty()));
  }
}

TEST_CASE("columns past 2^32 need no memory for the columns") {
  const std::size_t share = std::size_t{1} << 31U;
  const dist::partition columns(world(), share - 1);
  const dist::partition rows(world(), 1);
  host_rows own(1, columns.size(), 2);
  own.row_offsets = {0, 2};
  own.column_indices = {0, static_cast<std::int64_t>(columns.size()) - 1};
  const spla::csr_matrix<std::int64_t, double, test::space> given(own);
  const spread_matrix<double> A(rows, columns, given);
  CHECK(A.halo_size() == (my_rank() == 0 ? 0U : 1U) + (is_last_rank() ? 0U : 1U));
  host_rows whole;
  dist::gather(A, whole, rank_count() - 1);
  if (is_last_rank()) CHECK(whole.column_indices.back() == own.column_indices.back());

  const dist::partition too_wide(world(), is_last_rank() ? share : 1);
  const spla::csr_matrix<std::int64_t, double, test::space> empty(1, too_wide.size(), 0);
  check_throws<invalid_input_exception>(
      [&] { return spread_matrix<double>(rows, too_wide, empty); },
      {"this rank's columns", "int32_t", on_last_rank()});
}

TEST_CASE("a bad matrix or product on one rank is an error on all") {
  std::mt19937 random(3);
  const auto whole = scattered_matrix<double>(random, 40, 40);
  const auto runs = dist::partition::even(world(), 40);
  const auto good = test::own_rows(runs, whole);
  const auto spoiled = [&](const auto& spoil) {
    auto rows = good;
    if (is_last_rank()) spoil(rows);
    return rows;
  };
  const auto build = [&](const auto& rows) { return spread_matrix<double>(world(), rows); };
  check_throws<spla::format_exception>(
      [&] { build(spoiled([](auto& rows) { rows.column_indices[1] = 40; })); },
      {"distributed::csr_matrix", "column_indices[1] is 40", on_last_rank()});
  check_throws<spla::format_exception>(
      [&] { build(spoiled([](auto& rows) { rows.row_offsets[0] = 1; })); }, {"row_offsets[0]"});
  check_throws<invalid_input_exception>(
      [&] { build(spoiled([](auto& rows) { rows.values.pop_back(); })); }, {on_last_rank()});
  const auto wider = spoiled([](auto& rows) { rows.num_cols = 41; });
  check_throws<invalid_input_exception>([&] { return spread_matrix<double>(runs, runs, wider); },
                                        {"x 41 but the partitions need"});
  if (rank_count() > 1) {
    check_throws<invalid_input_exception>([&] { build(wider); }, {"columns", "40 on rank 0"});
    const dist::partition lopsided(world(), my_rank() == 0 ? 40 : 0);
    check_throws<invalid_input_exception>(
        [&] { return spread_matrix<double>(runs, is_last_rank() ? lopsided : runs, good); },
        {"different partitions of the columns"});
  }

  auto A = build(good);
  auto other =
      spoiled([](auto& rows) { rows.column_indices[0] = (rows.column_indices[0] + 1) % 40; });
  spla::blas::fill(other.values, 5);
  check_throws<invalid_input_exception>([&] { A.update_values(other); },
                                        {"update_values", "pattern", on_last_rank()});

  spread_vector<double> x(runs, 1.0);
  spread_vector<double> y(runs, 7.0);
  spread_vector<double> shorter(dist::partition::even(world(), 39));
  check_throws<invalid_input_exception>([&] { spla::multiply(A, is_last_rank() ? shorter : x, y); },
                                        {"x has 39 elements but A has 40 columns"});
  check_throws<invalid_input_exception>([&] { spla::multiply(A, is_last_rank() ? y : x, y); },
                                        {"shares memory"});
  CHECK(joined(y) == reals(40, 7.0));
  reals all;
  check_throws<invalid_input_exception>([&] { dist::gather(y, all, is_last_rank() ? 9 : 0); },
                                        {"the root is 9"});
  spla::multiply(A, x, y);
  CHECK(joined(y) == whole.times(reals(40, 1.0)));

  test::lasting_matrix = std::move(A);
  test::lasting_vector = y;
}

TEST_CASE("the caller's communicator stays the caller's") {
  MPI_Comm team = MPI_COMM_NULL;
  MPI_Comm_split(world(), my_rank() % 2, 0, &team);
  int message = 0;
  MPI_Request pending = MPI_REQUEST_NULL;
  MPI_Irecv(&message, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, team, &pending);

  std::mt19937 random(4 + my_rank() % 2);
  const auto whole = scattered_matrix<double>(random, 30, 30);
  const auto runs = dist::partition::even(team, 30);
  const spread_matrix<double> A(team, test::own_rows(runs, whole));
  const spread_vector<double> x(runs, 1.0);
  spread_vector<double> y(runs);
  spla::multiply(A, x, y);

  const int sent = 17;
  MPI_Send(&sent, 1, MPI_INT, runs.rank(), 0, team);
  MPI_Wait(&pending, MPI_STATUS_IGNORE);
  CHECK(message == sent);
  MPI_Comm_free(&team);

  spla::multiply(1, A, x, 1, y);
  CHECK(test::to_std(y.local()) == test::own_part(runs, whole.times(reals(30, 2.0))));
  const spread_vector<double> stranger(dist::partition::even(world(), 30));
  check_throws<invalid_input_exception>([&] { spla::multiply(A, stranger, y); },
                                        {"not on the same communicator"});
}

TEST_CASE("collectively spreads the caller's own exceptions") {
  CHECK(dist::collectively(world(), [] { return my_rank(); }) == my_rank());
  const spread_vector<double> x(dist::partition::even(world(), 4), 1.0);
  const auto leave_early = [&] {
    dist::collectively(world(), [&] {
      if (is_last_rank()) throw std::out_of_range("no such mesh");
      spla::blas::nrm2(x);  // the last rank never comes, so this throws
    });
  };
  if (is_last_rank()) {
    check_throws<std::out_of_range>(leave_early, {"no such mesh"});
  } else {
    check_throws<spla::runtime_exception>(leave_early, {"no such mesh", on_last_rank()});
  }
  std::exception_ptr kept;
  try {
    leave_early();
  } catch (...) {
    kept = std::current_exception();
  }
  const auto throw_again = [&] {
    if (is_last_rank()) std::rethrow_exception(kept);
  };
  check_throws<std::exception>([&] { dist::collectively(world(), throw_again); }, {"no such mesh"});
  CHECK(spla::blas::nrm2(x) == 2);
}

TEST_CASE_TEMPLATE("property: transposes and products are those of the whole matrices", T, double,
                   std::complex<double>) {
  std::mt19937 random(6);
  const auto entries_of = [](const spread_matrix<T>& A) {
    spla::coo_matrix<int, T, spla::host_memory> all;
    dist::gather(A, all);
    test::entry_map<T> entries;
    for (std::size_t k = 0; k < all.num_entries; ++k)
      entries[{all.row_indices[k], all.column_indices[k]}] = all.values[k];
    return entries;
  };
  const auto on_root = [](const test::entry_list<T>& list) {
    return my_rank() == 0 ? test::summed(list) : test::entry_map<T>();
  };
  for (int round = 0; round < 12; ++round) {
    CAPTURE(round);
    const int rows = test::below(random, 30);
    const int inner = test::below(random, 30);
    const auto left = scattered_matrix<T>(random, rows, inner);
    const auto right = scattered_matrix<T>(random, inner, test::below(random, 30));
    test::entry_list<T> product{left.rows, right.cols, {}};
    for (const auto& a : left.entries) {
      for (const auto& b : right.entries) {
        if (a.column == b.row) product.entries.push_back({a.row, b.column, a.value * b.value});
      }
    }
    const auto first = test::random_partition(random, left.rows);
    const auto middle = test::random_partition(random, right.rows);
    const auto last = test::random_partition(random, right.cols);
    const spread_matrix<T> A(first, middle, test::own_rows(first, left));
    spread_matrix<T> B(middle, last, test::own_rows(middle, right));
    spla::multiply(A, B, B);
    CHECK(entries_of(B) == on_root(product));
    spla::transpose(B, B);
    CHECK(entries_of(B) == on_root(test::flipped(product)));
    CHECK((B.row_partition() == last && B.column_partition() == first));
    if (first == middle) continue;
    check_throws<invalid_input_exception>([&] { spla::multiply(A, A, B); }, {"of B"});
  }
}

TEST_CASE("property: any rank may give entries for any row") {
  std::mt19937 random(7);
  for (const int size : {0, 3, 40, 20000}) {
    const auto whole = scattered_matrix<double>(random, size, size).shuffled(random);
    const auto runs = test::random_partition(random, size);
    std::vector<int> rows;
    std::vector<int> columns;
    reals values;
    for (const auto& [row, column, value] : whole.entries) {
      if (test::below(random, rank_count()) != my_rank()) continue;
      rows.push_back(row);
      columns.push_back(column);
      values.push_back(value);
    }
    spread_matrix<double> A;
    dist::assemble(runs, runs, test::array<int>(rows), columns, test::array<double>(values), A);
    CHECK(A.num_entries == test::summed(whole).size());
    const reals x = test::small_values<double>(random, size);
    spread_vector<double> y(runs);
    spla::multiply(A, spread(runs, x), y);
    CHECK(joined(y) == whole.times(x));
    dist::assemble(rows, values, y);
    CHECK(joined(y) == whole.times(reals(size, 1)));

    const std::vector<int> wrong(is_last_rank() ? 1 : 0, size);
    check_throws<spla::format_exception>([&] { dist::assemble(wrong, wrong, y); },
                                         {"element 0 of the rows", on_last_rank()});
  }
}

TEST_CASE("repartition: a shuffled mesh gets a small halo, and keeps its product") {
  std::mt19937 random(8);
  constexpr int side = 48;
  auto mesh = test::penalised_grid(side, 1.0);
  std::vector<int> names(mesh.rows);
  std::iota(names.begin(), names.end(), 0);
  std::ranges::shuffle(names, random);
  for (auto& e : mesh.entries)
    e = {names[e.row], names[e.column], e.value + (e.row < e.column ? 1 : 0)};
  for (const auto& whole : {mesh, scattered_matrix<double>(random, 9, 9),
                            test::entry_list<double>(), test::diagonal_matrix(reals(7, 2))}) {
    const auto runs = test::random_partition(random, whole.rows);
    const spread_matrix<double> A(world(), test::own_rows(runs, whole));
    const dist::repartition moved(A);
    const auto B = moved.apply(A);
    CHECK(B.row_partition() == dist::partition::even(world(), whole.rows));
    CHECK(B.halo_size() <= 5 * side / 2);
    const reals x = test::small_values<double>(random, whole.rows);
    spread_vector<double> y(B.row_partition());
    spla::multiply(B, moved.apply(spread(runs, x)), y);
    CHECK(joined(moved.undo(y)) == whole.times(x));
    spread_vector<double> z(runs);
    spla::multiply(moved.undo(B), spread(runs, x), z);
    CHECK(joined(z) == whole.times(x));
    const spread_vector<double> longer(dist::partition::even(world(), whole.rows + 1));
    check_throws<invalid_input_exception>([&] { return moved.apply(longer); }, {"unknowns"});
  }
}
