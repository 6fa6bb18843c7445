// Binary files, DIMACS files and pictures, from and into either space.
#include <spla/array2d.h>
#include <spla/bsr_matrix.h>
#include <spla/io/binary.h>
#include <spla/io/dimacs.h>
#include <spla/io/spy.h>

#include <algorithm>
#include <cstddef>
#include <random>
#include <set>
#include <sstream>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "data.h"
#include "reference.h"

#if defined(SPLA_TEST_ON_DEVICE)
#include <thrust/tuple.h>
#endif

namespace files_test {
namespace {

namespace io = spla::io;
using csr = spla::csr_matrix<int, double, test::space>;
using coo = spla::coo_matrix<int, double, test::space>;
using dense = spla::array2d<double, test::space>;
using reals = std::vector<double>;
using ints = std::vector<int>;
using test::to_std;

template <class From, class To>
void through_binary(const From& from, To&& to) {
  std::stringstream stream;
  io::write_binary_stream(from, stream);
  io::read_binary_stream(to, stream);
}

TEST_CASE("binary: a random matrix comes back in any format") {
  std::mt19937 random(1);
  for (int round = 0; round < 30; ++round) {
    const int cols = 1 + test::below(random, 6);
    ints lengths(test::below(random, 7));
    for (int& length : lengths) length = test::below(random, 1 + round % 6);
    const auto list = test::with_row_lengths<double>(random, lengths, cols).shuffled(random);
    reals expected(list.rows * list.cols);
    std::set<std::pair<int, int>> places;
    for (const auto& e : list.entries) {
      expected[e.row * cols + e.column] += e.value;
      places.emplace(e.row, e.column);
    }
    csr A;
    coo B;
    dense D;
    through_binary(list.coo(), A);
    through_binary(list.csr(), B);
    CHECK(A.num_entries == places.size());
    CHECK(B.num_entries == places.size());
    through_binary(A, D);
    CHECK(D.num_rows == list.rows);
    CHECK(to_std(D.values) == expected);
    CHECK(to_std(dense(B).values) == expected);
    through_binary(D, A);
    CHECK(A.num_entries == expected.size() - std::ranges::count(expected, 0.0));
    CHECK(to_std(dense(A).values) == expected);
  }
}

TEST_CASE("binary: a matrix comes back from a file") {
  const test::temporary_folder folder;
  const csr A = test::sample<double>().csr();
  io::write_binary_file(A, folder.path("a.spla"));
  csr B;
  io::read_binary_file(B, folder.path("a.spla"));
  CHECK(dense(B) == dense(A));
}

TEST_CASE("binary: views, vectors and blocks") {
  dense D{{1, 2, 3}, {4, 5, 6}};
  test::array<double> x;
  through_binary(D.column(1), x);
  CHECK(to_std(x) == reals{2, 5});
  through_binary(x, D.column(2));
  CHECK(to_std(D.values) == reals{1, 2, 2, 4, 5, 5});
  test::check_throws<spla::io_exception>([&] { through_binary(x, D.row(0)); }, {"2", "3"});
  test::check_throws<spla::io_exception>([&] { through_binary(D, x); }, {"not a vector"});
  through_binary(D.block(0, 0, 2, 2).T(), D);
  CHECK(to_std(D.values) == reals{1, 4, 2, 5});

  spla::bsr_matrix<int, double, test::space> blocks({2, 3});
  through_binary(test::sample<double>().csr(), blocks);
  CHECK(to_std(blocks.values) == reals{10, 0, 20, 0, 0, 0, 0, 0, 30, 40, 50, 60});
}

TEST_CASE("dimacs: a network is read and written") {
  std::istringstream text(
      "c pipes\np max 3 4\nn 3 t\nn 1 s\na 2 3 1000000\na 1 2 4\nc again\na 1 2 0.5\na 3 1 0\n");
  csr A;
  const auto nodes = io::read_dimacs_stream(A, text);
  CHECK(nodes.source == 0);
  CHECK(nodes.sink == 2);
  CHECK(to_std(A.row_offsets) == ints{0, 1, 2, 3});
  CHECK(to_std(A.column_indices) == ints{1, 2, 0});
  CHECK(to_std(A.values) == reals{4.5, 1e6, 0});

#if defined(SPLA_TEST_ON_DEVICE)
  const thrust::tuple<int, int> pair = nodes;
#else
  const std::tuple<int, int> pair = nodes;
#endif
  const test::temporary_folder folder;
  io::write_dimacs_file(A, pair, folder.path("a.max"));
  CHECK(test::file_bytes(folder.path("a.max")) ==
        "p max 3 3\nn 1 s\nn 3 t\na 1 2 4.5\na 2 3 1000000\na 3 1 0\n");
  dense D;
  const std::pair<int, int> again = io::read_dimacs_file(D, folder.path("a.max"));
  CHECK(again == std::pair(0, 2));
  CHECK(to_std(D.values) == reals{0, 4.5, 0, 0, 0, 1e6, 0, 0, 0});
}

using cell_set = std::set<std::pair<int, int>>;

template <class Matrix>
std::string picture_of(const Matrix& matrix, const io::spy_options& options = {}) {
  std::ostringstream stream;
  io::spy(matrix, stream, options);
  return stream.str();
}

cell_set cells_in(const std::string& svg) {
  cell_set cells;
  std::istringstream path(svg.substr(svg.find(" d='")));
  for (char mark = 0; path >> mark && mark != '/';) {
    int row = 0;
    int column = 0;
    int length = 0;
    if (mark == 'M') path >> column >> row >> mark >> length;
    while (length-- > 0) cells.emplace(row, column++);
  }
  return cells;
}

TEST_CASE("spy: the cells that hold an entry are filled, and no others") {
  std::mt19937 random(2);
  auto list = test::with_row_lengths<double>(random, ints(95, 1), 31).shuffled(random);
  cell_set entries;
  cell_set nonzeros;
  cell_set coarse;
  for (const auto& e : list.entries) {
    entries.emplace(e.row, e.column);
    if (e.value != 0) nonzeros.emplace(e.row, e.column);
    coarse.emplace(e.row / 5, e.column / 2);
  }
  CHECK(cells_in(picture_of(list.csr())) == entries);
  CHECK(cells_in(picture_of(dense(list.csr()))) == nonzeros);
  const std::string small = picture_of(list.coo(), {.resolution = 20});
  CHECK(cells_in(small) == coarse);
  CHECK(small.find(">95 x 31, in cells of 5 x 2<") != std::string::npos);
  CHECK(cells_in(picture_of(csr())).empty());
  CHECK(cells_in(picture_of(csr(0, 5, 0))).empty());
}

TEST_CASE("spy: the size is bounded for a vast shape and for the worst pattern") {
  test::entry_list<double> list{2'000'000'000, 2'000'000'000, {{1'999'999'999, 0, 1}}};
  CHECK(cells_in(picture_of(list.coo())) == cell_set{{255, 0}});
  list = {256, 256, {}};
  for (int k = 0; k < 256 * 256; k += 2) list.entries.push_back({k / 256, k % 256, 1});
  CHECK(picture_of(list.coo()).size() < 10 * 256 * 256);
}

TEST_CASE("spy: a title stays text") {
  const std::string svg = picture_of(
      csr(), {.title = "</text><script>&\"\xC3\xA9\xF0\x9F\x99\x82\x01\xFF\xED\xA0\x80.\xC3"});
  CHECK(
      svg.find("'>&#60;/text&#62;&#60;script&#62;&#38;\"&#233;&#128578;&#65533;&#65533;&#65533;") !=
      std::string::npos);
  CHECK(svg.find("&#65533;.&#65533;</text>") != std::string::npos);
}

TEST_CASE("files: a refused matrix leaves the old file") {
  const test::temporary_folder folder;
  const std::string path = folder.add("old", "old");
  const coo broken = test::entry_list<double>{2, 2, {{0, 2, 1}}}.coo();
  const coo oblong = test::sample<double>().coo();
  using invalid = spla::invalid_input_exception;
  CHECK_THROWS_AS(io::write_binary_file(broken, path), spla::format_exception);
  CHECK_THROWS_AS(io::write_dimacs_file(broken, {0, 1}, path), spla::format_exception);
  CHECK_THROWS_AS(io::spy(broken, path), spla::format_exception);
  test::check_throws<invalid>([&] { io::write_dimacs_file(oblong, {0, 1}, path); }, {"4 x 3"});
  test::check_throws<invalid>([&] { io::write_dimacs_file(broken, {-1, 1}, path); }, {"is -1"});
  test::check_throws<invalid>([&] { io::spy(oblong, path, {.resolution = 1025}); }, {"1025"});
  CHECK(test::file_bytes(path) == "old");
  CHECK(folder.count_files() == 1);
  io::spy(oblong, path);
  CHECK(test::file_bytes(path) == picture_of(oblong));
}

}  // namespace
}  // namespace files_test
