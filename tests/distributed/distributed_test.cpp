// Distributed vectors, matrices, products and files.
#include <spla/distributed.h>

#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <limits>
#include <map>
#include <random>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "data.h"
#include "ranks.h"

namespace {

namespace dist = spla::distributed;
using spla::invalid_input_exception;
using test::check_throws;
using test::is_last_rank;
using test::joined;
using test::my_rank;
using test::rank_count;
using test::spread;
using test::spread_matrix;
using test::spread_vector;
using test::world;
using host_rows = spla::csr_matrix<std::int64_t, double, spla::host_memory>;
using reals = std::vector<double>;

template <class T>
test::entry_list<T> scattered_matrix(std::mt19937& random, int rows, int cols) {
  std::vector<int> lengths(rows);
  for (int& length : lengths) length = cols == 0 ? 0 : test::below(random, 6);
  if (rows > 0 && cols > 0) lengths[test::below(random, rows)] = 3 * cols;
  return test::with_row_lengths<T>(random, lengths, cols);
}

std::string on_last_rank() {
  return rank_count() == 1 ? "" : "(on rank " + std::to_string(rank_count() - 1) + ")";
}

bool same_matrix(const host_rows& a, const host_rows& b) {
  return a.num_rows == b.num_rows && a.num_cols == b.num_cols && a.row_offsets == b.row_offsets &&
         a.column_indices == b.column_indices &&
         test::same_bits(test::to_std(a.values), test::to_std(b.values));
}

// The read gives what one process's gives, or fails with the same words.
void check_reads_as_serial(const std::string& path) {
  CAPTURE(path);
  spread_matrix<double> A(world());
  host_rows expected;
  try {
    spla::io::read_matrix_market_file(expected, path);
  } catch (const spla::io_exception& error) {
    const std::string message = error.what();
    check_throws<spla::io_exception>([&] { spla::io::read_matrix_market_file(A, path); },
                                     {message.substr(message.find(".mtx"))});
    CHECK(A.num_rows == 0);
    return;
  }
  spla::io::read_matrix_market_file(A, path);
  CHECK(A.num_entries == expected.num_entries);
  CHECK(A.diagonal_block().num_rows <= expected.num_rows / rank_count() + 1);
  host_rows whole;
  dist::gather(A, whole);
  CHECK(same_matrix(whole, my_rank() == 0 ? expected : host_rows()));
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

TEST_CASE("files read as on one process") {
  const test::temporary_folder folder;
  std::string long_array = "array integer general\n3 2000\n";  // several chunks
  for (int k = 0; k < 6000; ++k) long_array += std::string(250, ' ') + std::to_string(k) + "\n";
  for (const std::string& text : std::vector<std::string>{
           "coordinate real general\r\n% note\r\n5 3 4\r\n5 1 2.5\r\n1 3 1\r\n5 1 .5\r\n2 2 0",
           "coordinate pattern symmetric\n5 5 4\n5 1\n2 2\n2 4\n4 3\n",
           "coordinate integer skew-symmetric\n4 4 2\n4 1 3\n2 1 -7\n",
           "coordinate real general\n0 0 0\n", "array real general\n3 2\n1\n2\n0\n4\n5\n6\n",
           "array real symmetric\n3 3\n1\n2\n3\n4\n5\n6\n",
           "array real skew-symmetric\n3 3\n1\n2\n3\n", "array real skew-symmetric\n1 1\n",
           long_array, "array real general\n2 1\n1\n2\n3\n", "array real general\n2 2\n1\n2\n3\n",
           "coordinate real general\n4 4 2\n1 1 1\n4 5 1\n",
           "coordinate real symmetric\n4 4 2\n4 3 1\n3 4 1\n",
           "coordinate real general\n4 4 2\n4 1 1e308\n4 1 1e308\n",
           "coordinate real general\n4 4 1000000000000\n1 1 1\n",
           "coordinate complex general\n1 1 1\n1 1 1 1\n"}) {
    check_reads_as_serial(folder.add("a.mtx", "%%MatrixMarket matrix " + text));
  }

  const std::string banner = "%%MatrixMarket matrix coordinate real general\n";
  const std::string path = folder.add("a.mtx", banner + "2 2 1\n1 1 1\n");
  spread_matrix<double> A(world());
  const auto read = [&](const std::string& on_last) {
    spla::io::read_matrix_market_file(A, is_last_rank() ? on_last : path);
  };
  read(path);
  check_throws<spla::io_exception>([&] { read(folder.path("missing.mtx")); },
                                   {"missing.mtx", "cannot open", on_last_rank()});
  check_throws<spla::io_exception>([&] { read(folder.add("cut.mtx", banner + "2 2 1\n1 1\n")); },
                                   {"cut.mtx: line 3", on_last_rank()});
  if (rank_count() > 1) {
    check_throws<spla::io_exception>([&] { read(folder.add("other.mtx", banner + "2 2 0\n")); },
                                     {"other.mtx", "the same file", on_last_rank()});
    check_throws<spla::io_exception>(
        [&] { read(folder.add("new.mtx", banner + "2 2 1\n1 1 2\n")); },
        {"new.mtx", "entries", on_last_rank()});
  }
  const std::string vast = folder.add("vast.mtx", banner + "90000000000 2 0\n");
  check_throws<spla::io_exception>([&] { spla::io::read_matrix_market_file(A, vast); },
                                   {"line 2", "int32_t"});
  CHECK(A.num_entries == 1);
}

TEST_CASE("vectors are read, and results written") {
  std::mt19937 random(5);
  const test::temporary_folder folder;
  const std::string banner = "%%MatrixMarket matrix ";
  const auto runs = test::random_partition(random, 5);
  spread_vector<double> x(runs);
  const auto read = [&](const std::string& text) {
    spla::io::read_matrix_market_file(x, folder.add("x.mtx", banner + text));
  };
  read("array real general\n5 1\n1\n2\n3\n4\n5\n");
  CHECK(x.partition() == runs);
  CHECK(joined(x) == reals{1, 2, 3, 4, 5});
  read("coordinate real general\n1 6 2\n1 6 0.1\n1 2 7\n");
  check_throws<spla::io_exception>([&] { read("coordinate real general\n2 3 0\n"); },
                                   {"not a vector"});
  CHECK(x.partition() == dist::partition::even(world(), 6));

  spla::io::write_matrix_market_file(x, folder.path("out.mtx"));
  CHECK(test::file_bytes(folder.path("out.mtx")) ==
        (my_rank() == 0 ? banner + "array real general\n6 1\n0\n7\n0\n0\n0\n0.1\n" : ""));
  check_throws<spla::io_exception>(
      [&] { spla::io::write_matrix_market_file(x, folder.path("absent/x.mtx")); }, {"absent"});

  const std::string lower = banner + "coordinate real symmetric\n4 4 3\n1 1 2\n3 2 5\n4 1 -1\n";
  spread_matrix<double> A(world());
  spla::io::read_matrix_market_file(A, folder.add("a.mtx", lower));
  spla::io::write_matrix_market_file(A, folder.path("b.mtx"),
                                     {.symmetry = spla::io::matrix_market_symmetry::symmetric});
  CHECK(test::file_bytes(folder.path("b.mtx")) == (my_rank() == 0 ? lower : ""));
}

TEST_CASE("the reference files read as on one process" * doctest::test_suite("data")) {
  for (const char* const name : {"matrix-market/valid", "matrix-market/invalid"}) {
    const std::filesystem::path folder = test::data_folder(name);
    for (const test::table_row& row : test::read_table(folder / "expected.tsv")) {
      check_reads_as_serial(folder / row.at("file"));
    }
  }
  check_reads_as_serial(test::data_folder("matrices") / "add32.mtx.gz");
}
