// The bytes of binary and DIMACS files: stored, damaged, and as people save them.
#include <spla/array2d.h>
#include <spla/io/binary.h>
#include <spla/io/dimacs.h>

#include <bit>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <numeric>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "data.h"
#include "reference.h"

namespace files_host_test {
namespace {

namespace io = spla::io;
using host = spla::host_memory;
using csr = spla::csr_matrix<int, double, host>;
using reals = std::vector<double>;
using test::to_std;

// Written from docs/binary-format.md by another program. They must never change.
std::string stored_path(const std::string& layout) {
  const auto tests = std::filesystem::path(__FILE__).parent_path().parent_path();
  return tests / "files" / ("version1_" + layout + ".spla");
}

std::string stored(const std::string& layout) { return test::file_bytes(stored_path(layout)); }

template <class Matrix>
std::string bytes_of(const Matrix& matrix) {
  std::ostringstream stream;
  io::write_binary_stream(matrix, stream);
  return stream.str();
}

template <class Matrix>
Matrix from_bytes(const std::string& bytes) {
  std::istringstream stream(bytes);
  Matrix matrix;
  io::read_binary_stream(matrix, stream);
  return matrix;
}

template <class Matrix = csr>
void check_refused(const std::string& bytes, std::string_view words) {
  test::check_throws<spla::io_exception>([&] { from_bytes<Matrix>(bytes); }, {words});
}

// Changes a number in a file, and mends both checksums.
std::string forged(std::string bytes, std::size_t at, std::uint64_t number, std::size_t size) {
  const auto put = [&](std::size_t first, std::uint64_t value, std::size_t count) {
    for (std::size_t k = 0; k < count; ++k) bytes[first + k] = static_cast<char>(value >> (8 * k));
  };
  put(at, number, size);
  put(44, spla::detail::checksum_of(bytes.substr(0, 44)), 4);
  put(bytes.size() - 4, spla::detail::checksum_of(bytes.substr(48, bytes.size() - 52)), 4);
  return bytes;
}

TEST_CASE("binary: the stored files of version 1 are read, and written again byte for byte") {
  csr A;
  io::read_binary_file(A, stored_path("csr"));
  CHECK(A.num_cols == 3);
  CHECK(to_std(A.row_offsets) == std::vector{0, 2, 2, 3, 6});
  CHECK(to_std(A.column_indices) == std::vector{0, 2, 2, 0, 1, 2});
  CHECK(to_std(A.values) == reals{10, 20, 30, 40, 50, 60});
  CHECK(bytes_of(A) == stored("csr"));

  const auto B =
      from_bytes<spla::coo_matrix<std::int64_t, std::complex<float>, host>>(stored("coo"));
  CHECK(to_std(B.row_indices) == std::vector<std::int64_t>{0, 2});
  CHECK(to_std(B.column_indices) == std::vector<std::int64_t>{4'999'999'999, 1});
  CHECK(to_std(B.values) == std::vector<std::complex<float>>{{1.5, -2}, {0, 0}});
  CHECK(bytes_of(B) == stored("coo"));

  using dense = spla::array2d<double, host>;
  CHECK(to_std(from_bytes<dense>(stored("row_major")).values) == reals{1, 0, 3, 4, 5, 0.5});
  CHECK(bytes_of(spla::array2d<float, host>{{1, 0, 3}, {4, 5, 0.5}}) == stored("row_major"));
  CHECK(to_std(from_bytes<dense>(stored("column_major")).values) == reals{1, 0, 3, 4, 5, 65535});
  CHECK(bytes_of(spla::array2d<std::uint16_t, host, spla::column_major>{
            {1, 0, 3}, {4, 5, 65535}}) == stored("column_major"));

  const std::vector<std::int64_t> x{-1, 0, 9123456789012345};
  CHECK(from_bytes<std::vector<std::int64_t>>(stored("vector")) == x);
  CHECK(bytes_of(x) == stored("vector"));

  const io::binary_header header = io::read_binary_header_file(stored_path("coo"));
  CHECK(header.num_rows == 3);
  CHECK(header.num_cols == 5'000'000'000);
  CHECK(header.num_entries == 2);
  CHECK(header.layout == io::binary_layout::coo);
  CHECK(header.field == io::binary_field::complex);
}

TEST_CASE("binary: every cut and every changed bit is refused, and changes nothing") {
  const std::string whole = stored("csr");
  csr A = test::entry_list<double>{1, 1, {{0, 0, 7}}}.csr();
  const std::string before = bytes_of(A);
  const auto check_bytes = [&](const std::string& bytes) {
    std::istringstream stream(bytes);
    CHECK_THROWS_AS(io::read_binary_stream(A, stream), spla::io_exception);
  };
  for (std::size_t k = 0; k < whole.size(); ++k) {
    check_bytes(whole.substr(0, k));
    for (int bit = 0; bit < 8; ++bit) {
      std::string damaged = whole;
      damaged[k] = static_cast<char>(damaged[k] ^ (1 << bit));
      check_bytes(damaged);
    }
  }
  CHECK(bytes_of(A) == before);
  check_refused("%%MatrixMarket", "not in spla's binary format");
  check_refused(std::string(whole).erase(5, 1), "copied as text");
  check_refused(std::string(whole).replace(83, 1, "\xFF"), "does not match its checksum");
}

TEST_CASE("binary: right checksums do not excuse wrong contents") {
  const std::string whole = stored("csr");
  check_refused(forged(whole, 8, 2, 4), "version 2");
  check_refused(forged(whole, 12, 6, 1), "layout 6");
  check_refused(forged(whole, 14, 2, 1), "values of 2 bytes");
  check_refused(forged(whole, 32, 13, 8), "4 x 3 with 13 entries");
  check_refused(forged(whole, 40, 1, 4), "reserved");
  check_refused(forged(whole, 52, 5, 4), "row_offsets falls");
  check_refused(forged(whole, 68, 1, 1), "padding");
  check_refused(forged(whole, 80, 3, 4), "column_indices[0] is 3");
  check_refused(forged(whole, 80, 2, 4), "no duplicates");
  check_refused(forged(whole, 80, UINT32_MAX, 4), "range of int32_t");
}

TEST_CASE("binary: a small file that declares a huge size is refused") {
  const auto vector_of = [](std::uint64_t size) {
    return forged(forged(stored("vector"), 16, size, 8), 32, size, 8);
  };
  check_refused<reals>(vector_of(1'000'000'000'000), "memory");
  check_refused<reals>(vector_of(100'000'000), "ends inside its values");
  check_refused<reals>(vector_of(UINT64_MAX), "cannot be");
  check_refused(forged(stored("csr"), 16, 3'000'000'000, 8), "int32_t");
}

TEST_CASE("binary: values keep their bits, or are checked against the new type") {
  const reals odd{1.0 / 3, -0.0, 5e-324, std::bit_cast<double>(0x7FF8'0000'0000'1234ULL)};
  CHECK(test::same_bits(from_bytes<reals>(bytes_of(odd)), odd));
  CHECK(from_bytes<std::vector<float>>(bytes_of(reals{0.1, 1e-300})) == std::vector{0.1F, 0.0F});
  check_refused<std::vector<float>>(bytes_of(reals{1, 1e300}), "element 1 of the values");
  check_refused<std::vector<int>>(stored("vector"), "range of int32_t");
  check_refused<std::vector<int>>(bytes_of(reals{1}), "real values");
  check_refused(stored("coo"), "complex values");
}

TEST_CASE("binary: a stream may hold several records, and a file holds one") {
  reals large(300'001);
  std::iota(large.begin(), large.end(), 0.5);
  std::istringstream stream(bytes_of(large) + bytes_of(reals{}) + bytes_of(reals{3}));
  reals x;
  for (const reals& expected : {large, reals{}, reals{3}}) {
    io::read_binary_stream(x, stream);
    CHECK(x == expected);
  }
  const test::temporary_folder folder;
  test::check_throws<spla::io_exception>(
      [&] { io::read_binary_file(x, folder.add("two", stream.str())); }, {"two", "goes on"});
  CHECK(x == reals{3});
}

constexpr std::string_view network = "p max 2 2\nn 1 s\nn 2 t\na 1 2 3\na 2 1 4\n";

TEST_CASE("dimacs: a file as people save it reads like a clean one") {
  for (const char* text : {"\xEF\xBB\xBF"
                           "c\r\np max 2 2\r\nn 1 s\r\nn 2 t\r\na 1 2 3\r\na 2 1 4\r\n",
                           "\n \np\tMAX 2 2\n\nn 1 s\nc x\n n 2 t \n\na 1 2 3 c x\na  2\t1 +4",
                           "p max 2 2\rn 2 t\rn 1 s\ra 2 1 4.0\ra 1 2 3\r\rcomment"}) {
    std::istringstream in(text);
    std::ostringstream out;
    csr A;
    const auto nodes = io::read_dimacs_stream(A, in);
    io::write_dimacs_stream(A, nodes, out);
    CHECK(out.str() == network);
  }
}

TEST_CASE("dimacs: a fault is named with its line, and changes nothing") {
  const std::string start = "p max 2 1\nn 1 s\nn 2 t\n";
  const std::vector<std::pair<std::string, std::string>> faults{
      {"", "line 1: the file is empty"},
      {"c\na 1 2 3\n", "line 2: the file must be"},
      {"p sp 2 1\n", "line 1: the problem is \"sp\""},
      {"p max -2 1\n", "line 1: the number of nodes is negative"},
      {"p max 2 1\nn 1 s\n", "line 2: the file ends before"},
      {"p max 2 1\nn 1 s\na 1 2 3\n", "line 3: a line such as \"n 2 t\""},
      {"p max 2 1\nn 1 s\nn 2 s\n", "line 3: there is a second source"},
      {"p max 2 1\nn 3 s\n", "line 2: the node 3 is outside 1 to 2"},
      {"p max 2 1\nn 1 x\n", "line 2: the node is marked \"x\""},
      {"p max 3000000000 0\nn 1 s\nn 2 t\n", "int32_t"},
      {"p max 2 2000000000\nn 1 s\nn 2 t\n", "after 0 of 2000000000"},
      {start + "a 0 1 3\n", "line 4: the first node 0 is outside 1 to 2; DIMACS counts from 1"},
      {start + "a 1 2", "line 4: the line ends before the capacity"},
      {start + "a 1 2 0 3\n", "line 4: unexpected \"3\""},
      {start + "n 1 t\n", "line 4: after the source and the sink"},
      {start + "a 1 2 3\nc\na 1 2 3\n", "line 6: more than the 1"}};
  csr A = from_bytes<csr>(stored("csr"));
  for (const auto& [text, words] : faults) {
    std::istringstream stream(text);
    test::check_throws<spla::io_exception>([&] { io::read_dimacs_stream(A, stream); }, {words});
  }
  CHECK(bytes_of(A) == stored("csr"));
}

#if defined(SPLA_WITH_ZLIB)
TEST_CASE("files: binary and DIMACS files may be gzipped") {
  const test::temporary_folder folder;
  csr A;
  const auto nodes = io::read_dimacs_file(A, folder.add("a.max", std::string(network)));
  io::write_dimacs_file(A, nodes, folder.path("a.max.gz"));
  io::write_binary_file(A, folder.path("a.spla.gz"));
  csr B;
  csr C;
  CHECK(io::read_dimacs_file(B, folder.path("a.max.gz")).sink == 1);
  io::read_binary_file(C, folder.path("a.spla.gz"));
  CHECK(bytes_of(B) == bytes_of(A));
  CHECK(bytes_of(C) == bytes_of(A));
  std::string packed = test::file_bytes(folder.path("a.spla.gz"));
  CHECK(packed.starts_with("\x1F\x8B"));
  packed.pop_back();
  CHECK_THROWS_AS(io::read_binary_file(C, folder.add("cut.gz", packed)), spla::io_exception);
}
#endif

}  // namespace
}  // namespace files_host_test
