// Files that several ranks read and write.
#include <spla/distributed.h>

#include <array>
#include <cstddef>
#include <filesystem>
#include <random>
#include <string>
#include <vector>

#include "data.h"
#include "ranks.h"

namespace distributed_files_test {
namespace {

namespace dist = spla::distributed;
using test::check_throws;
using test::host_rows;
using test::is_last_rank;
using test::joined;
using test::my_rank;
using test::on_last_rank;
using test::rank_count;
using test::same_matrix;
using test::spread_matrix;
using test::spread_vector;
using test::world;
using reals = std::vector<double>;

// Rank 0's path, once that rank has got this far.
std::string of_root(const std::string& path) {
  std::array<char, 4096> name{};
  path.copy(name.data(), name.size() - 1);
  MPI_Bcast(name.data(), name.size(), MPI_CHAR, 0, world());
  return name.data();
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

// The same for a binary file, except that the words may differ.
void check_binary_as_serial(const std::string& path) {
  CAPTURE(path);
  spread_matrix<double> A(world());
  host_rows expected;
  try {
    spla::io::read_binary_file(expected, path);
  } catch (const spla::io_exception&) {
    check_throws<spla::io_exception>([&] { spla::io::read_binary_file(A, path); }, {".spla"});
    CHECK(A.num_rows == 0);
    return;
  }
  spla::io::read_binary_file(A, path);
  host_rows whole;
  dist::gather(A, whole);
  CHECK(same_matrix(whole, my_rank() == 0 ? expected : host_rows()));
}

}  // namespace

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

TEST_CASE("property: one file that all ranks write has the bytes that one process gives it") {
  std::mt19937 random(9);
  const test::temporary_folder folder;
  const auto shared = [&](const std::string& name) { return of_root(folder.path(name)); };
  for (const int size : {0, 1, 7, 50, 30000}) {
    CAPTURE(size);
    std::vector<int> lengths(size);
    for (int& length : lengths) length = test::below(random, size == 50 ? 2 : 6);
    auto whole = test::with_row_lengths<double>(random, lengths, size + 2);
    const auto rows = test::random_partition(random, whole.rows);
    const spread_matrix<double> A(world(), test::own_rows(rows, whole));
    const reals elements = test::small_values<double>(random, size);
    const auto check = [&](const auto& spread, const auto& local, const std::string& name) {
      if (name.find(".mtx") != std::string::npos) {
        spla::io::write_matrix_market_file(spread, shared(name));
        spla::io::write_matrix_market_file(local, folder.path("own-" + name));
      } else {
        spla::io::write_binary_file(spread, shared(name));
        spla::io::write_binary_file(local, folder.path("own-" + name));
      }
      CHECK(test::file_bytes(shared(name)) == test::file_bytes(folder.path("own-" + name)));
    };
    for (const std::string ending : {"", ".gz"}) {
      for (const std::string kind : {".mtx", ".spla"}) {
        check(A, whole.csr<std::int64_t>(), ("A" + kind).append(ending));
        check(test::spread(rows, elements), elements, ("x" + kind).append(ending));
      }
      check_reads_as_serial(shared("A.mtx" + ending));
      check_binary_as_serial(shared("A.spla" + ending));
      spread_vector<double> x(rows);
      spla::io::read_matrix_market_file(x, shared("x.mtx" + ending));
      CHECK(joined(x) == elements);
      spla::blas::fill(x, 9);
      spla::io::read_binary_file(x, shared("x.spla" + ending));
      CHECK((joined(x) == elements && x.partition() == rows));
    }
  }
  CHECK(folder.count_files() == (my_rank() == 0 ? 16 : 8));
}

TEST_CASE("duplicates add up in the order of the file, whichever ranks parse them") {
  std::mt19937 random(10);
  const test::temporary_folder folder;
  std::string text = "%%MatrixMarket matrix coordinate real symmetric\r\n9 9 60000\r\n";
  for (int k = 0; k < 60000; ++k) {
    const int row = 1 + test::below(random, 9);
    text += std::to_string(row) + " " + std::to_string(1 + test::below(random, row)) + " " +
            std::to_string(test::below(random, 999) - 500) + "e" +
            std::to_string(test::below(random, 20)) + (k % 7 == 0 ? "\r\n% a note\r\n" : "\r\n");
  }
  check_reads_as_serial(of_root(folder.add("a.mtx", text)));
  text[text.size() * 2 / 3] = 'x';
  text[text.size() * 2 / 3 + 12] = 'x';
  check_reads_as_serial(of_root(folder.add("b.mtx", text)));
}

TEST_CASE("binary files of each layout, and broken ones, read as on one process") {
  const test::temporary_folder folder;
  const std::string path = folder.path("a.spla");
  const auto sample = test::sample<float>();
  spla::io::write_binary_file(spla::array2d<float, test::space>(sample.csr()), path);
  check_binary_as_serial(path);
  spla::io::write_binary_file(
      spla::array2d<int, test::space, spla::column_major>(test::sample<int>().csr()), path);
  check_binary_as_serial(path);
  for (const std::size_t rows : {4, 9}) {  // as CSR, and as COO
    auto matrix = sample;
    matrix.rows = rows;
    spla::io::write_binary_file(matrix.csr(), path);
    const std::string good = test::file_bytes(path);
    check_binary_as_serial(path);
    check_binary_as_serial(folder.add("cut.spla", good.substr(0, good.size() - 9)));
    for (std::size_t at = 48; at < good.size() - 4; at += 4) {
      for (const char change : {1, 2}) {
        std::string bytes = good;
        bytes[at] = static_cast<char>(bytes[at] ^ change);
        if (change == 1) check_binary_as_serial(folder.add("damaged.spla", bytes));
        bytes.resize(bytes.size() - 4);
        spla::detail::binary::append_integer(bytes, spla::detail::checksum_of(bytes.substr(48)), 4);
        check_binary_as_serial(folder.add("forged.spla", bytes));
      }
    }
  }
}

}  // namespace distributed_files_test
