// The Matrix Market parser, writer and file handling, none of which involves a memory space.
#include <fcntl.h>
#include <spla/array2d.h>
#include <spla/coo_matrix.h>
#include <spla/csr_matrix.h>
#include <spla/io/matrix_market.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#if defined(_OPENMP)
#include <omp.h>
#endif

#include <array>
#include <bit>
#include <clocale>
#include <cmath>
#include <complex>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <limits>
#include <locale>
#include <map>
#include <random>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "data.h"
#include "support.h"

namespace matrix_market_host_test {
namespace {

namespace io = spla::io;
namespace fs = std::filesystem;
using format = io::matrix_market_format;
using field = io::matrix_market_field;
using symmetry = io::matrix_market_symmetry;
using complex = std::complex<double>;
using csr = spla::csr_matrix<int, double, spla::host_memory>;
using wide_coo = spla::coo_matrix<std::int64_t, double, spla::host_memory>;
template <class T>
using dense = spla::array2d<T, spla::host_memory>;
using reals = std::vector<double>;
using words = std::initializer_list<std::string_view>;

std::string mtx(const std::string& rest) { return "%%MatrixMarket matrix " + rest; }
std::string general(const std::string& rest) { return mtx("coordinate real general\n" + rest); }

template <class Matrix = csr>
Matrix from_text(const std::string& text) {
  std::istringstream stream(text);
  Matrix matrix;
  io::read_matrix_market_stream(matrix, stream);
  return matrix;
}

template <class Matrix>
std::string to_text(const Matrix& matrix, const io::matrix_market_options& options = {}) {
  std::ostringstream stream;
  io::write_matrix_market_stream(matrix, stream, options);
  return stream.str();
}

template <class Matrix = csr>
void check_refused(const std::string& text, words message) {
  INFO(text.substr(0, 200));
  test::check_throws<spla::io_exception>([&] { from_text<Matrix>(text); }, message);
}

std::string one_value(const std::string& kind, const std::string& word) {
  return mtx("array " + kind + " general\n1 1\n" + word + "\n");
}

template <class T>
T value_of(const std::string& word, const std::string& kind = "real") {
  return from_text<dense<T>>(one_value(kind, word))(0, 0);
}

template <class T>
bool same_bits(const std::vector<T>& a, const std::vector<T>& b) {
  return a.size() == b.size() &&
         (a.empty() || std::memcmp(static_cast<const void*>(a.data()),
                                   static_cast<const void*>(b.data()), a.size() * sizeof(T)) == 0);
}

TEST_CASE("matrix market: a file reads the same however it was saved") {
  const std::string clean = general("2 2 2\n1 2 1.5\n2 1 -30\n");
  const std::string banner = mtx("coordinate real general");
  for (const std::string& text : {
           "\xEF\xBB\xBF" + clean,
           "\n \n" + clean + "\n\n \t",
           banner + "\r\n2 2 2\r\n1 2 1.5\r\n\r\n2 1 -30\r\n",
           banner + "\r% note\r2 2 2\r1 2 1.5\r2 1 -30\r",
           general("% caf\xE9\n\n 2\t2  2 % sizes\n\t1 2\t1.5 \n% note\n2 1 -30 % last"),
           general("2 2 2\n+2 01 -3.D+1\n1 2 +.15e1\n"),
           std::string("%matrixmarket MATRIX Coordinate double General\n2 2 2\n1 2 1.5\n2 1 -30"),
       }) {
    INFO(text);
    CHECK(to_text(from_text(text)) == clean);
  }
}

TEST_CASE("matrix market: a broken header is refused with its line and cause") {
  check_refused("", {"read_matrix_market_stream", "line 1", "empty"});
  check_refused("2 2 0\n", {"line 1", "banner", "2 2 0"});
  check_refused(std::string("\xFF\xFE%\0%\0M\0", 8), {"line 1", "UTF-8", R"(\xff\xfe%\x00)"});
  check_refused(mtx("coordinate real\n1 1 0\n"), {"line 1", "symmetry is missing"});
  check_refused(mtx("sparse real general\n"), {"line 1", "\"sparse\"", "coordinate, array"});
  check_refused(mtx("coordinate real general symmetric\n"), {"line 1", "\"symmetric\""});
  check_refused(mtx("array pattern general\n1 1\n"), {"line 1", "pattern"});
  check_refused(general("% note\n"), {"line 2", "size line"});
  check_refused(general("2 2\n"), {"line 2", "number of entries"});
  check_refused(general("2 -2 0\n"), {"line 2", "negative"});
  check_refused(general("2 2 99999999999999999999\n"), {"line 2", "int64_t"});
  check_refused(mtx("array real general\n2 2 4\n"), {"line 2", "unexpected \"4\"", "array"});
  check_refused(mtx("coordinate real symmetric\n2 3 0\n"), {"line 2", "square", "2 x 3"});
}

TEST_CASE("matrix market: a broken entry is refused with its line and cause") {
  check_refused(general("2 2 1\n1 1"), {"line 3", "ends before the value"});
  check_refused(general("2 2 1\n1 1 1\n\n% note\n2 2 2\n"), {"line 6", "more than the 1 entries"});
  check_refused(general("2 2 2\n1 1 1\n"), {"line 3", "ends after 1 of 2"});
  check_refused(general("2 2 1\r\n\r\n0 1 1\r\n"), {"line 4", "row index 0", "counts from 1"});
  check_refused(general("2 2 1\n1 3 1\n"), {"line 3", "column index 3", "1 to 2"});
  check_refused(general("2 2 1\n1 -1 1\n"), {"line 3", "column index -1"});
  check_refused(general("2 2 1\n1 1.5\n"), {"line 3", "column index \"1.5\""});
  check_refused(general("2 2 1\n18446744073709551617 1 1\n"), {"line 3", "row index"});
  check_refused(general("2 2 1\n1 1 1 2\n"), {"line 3", "unexpected \"2\"", "real"});
  check_refused(general("2 2 1\n1 1 1,5\n"), {"line 3", "\"1,5\"", "point before decimals"});
  check_refused(general("2 2 1\n1 1\xC2\xA0 1\n"), {"line 3", "no-break space"});
  check_refused(mtx("coordinate pattern general\n2 2 1\n1 1 5\n"), {"line 3", "pattern"});
  check_refused(mtx("array real general\n2 2\n1 2\n3 4\n"), {"line 3", "one entry"});
  check_refused(one_value("integer", "1.5"), {"line 3", "\"1.5\"", "integer"});
  check_refused<dense<complex>>(one_value("complex", "1"), {"line 3", "imaginary part"});
  for (const char* word : {"x", "-", "+", ".", "+-1", "--1", "1e", "1.2.3", "0x10", "50%", "1-3"}) {
    check_refused(one_value("real", word), {"line 3", word, "not a number"});
  }
}

TEST_CASE("matrix market: entries that contradict the banner's symmetry are refused") {
  check_refused(mtx("coordinate real symmetric\n2 2 2\n2 1 5\n1 2 5\n"),
                {"(1, 2)", "(2, 1)", "one triangle"});
  check_refused(mtx("coordinate real skew-symmetric\n2 2 1\n2 2 5\n"), {"line 3", "diagonal"});
  check_refused<dense<complex>>(mtx("coordinate complex hermitian\n2 2 1\n2 2 5 1\n"),
                                {"line 3", "diagonal"});
  check_refused<dense<complex>>(mtx("array complex hermitian\n2 2\n1 0\n2 1\n\n3 1\n"),
                                {"line 6", "diagonal"});
}

TEST_CASE("matrix market: values that the element type cannot hold are refused") {
  check_refused(one_value("complex", "1 0"), {"line 1", "complex", "double"});
  check_refused<dense<int>>(one_value("real", "1"), {"line 1", "real", "int32_t"});
  check_refused<dense<int>>(one_value("integer", "2147483648"), {"line 3", "int32_t"});
  check_refused<dense<int>>(one_value("integer", "-2147483649"), {"line 3", "int32_t"});
  check_refused<dense<std::uint8_t>>(one_value("integer", "-1"), {"line 3", "uint8_t"});
  check_refused<dense<std::uint8_t>>(one_value("integer", "256"), {"line 3", "uint8_t"});
  check_refused<dense<float>>(one_value("real", "1e39"), {"line 3", "float"});
  check_refused<dense<float>>(one_value("real", "1" + std::string(50, '0') + "e-5"), {"float"});
  check_refused(one_value("real", "-0.001e999999999999999999999"), {"line 3", "double"});
  check_refused<dense<int>>(mtx("array integer skew-symmetric\n2 2\n-2147483648\n"),
                            {"line 3", "negative", "int32_t"});
  check_refused<dense<int>>(mtx("coordinate integer general\n1 2 2\n1 2 2147483647\n1 2 1\n"),
                            {"(1, 2)", "add up", "int32_t"});
  check_refused(general("1 1 2\n1 1 1e308\n1 1 1e308\n"), {"(1, 1)", "add up", "double"});
}

TEST_CASE("matrix market: values at the edges of their types") {
  CHECK(value_of<int>("-2147483648", "integer") == std::numeric_limits<int>::min());
  CHECK(value_of<int>("+000000000002147483647", "integer") == std::numeric_limits<int>::max());
  CHECK(value_of<std::uint8_t>("255", "unsigned-integer") == 255);
  CHECK(value_of<double>("100000000000000000000", "integer") == 1e20);
  CHECK(value_of<complex>("2.5") == complex(2.5, 0));
  CHECK(value_of<double>("4.9e-324") == std::numeric_limits<double>::denorm_min());
  CHECK(value_of<float>("1e-300") == 0);
  CHECK(value_of<float>("0." + std::string(60, '0') + "1e5") == 0);
  CHECK(same_bits<double>({value_of<double>("-1D-999")}, {-0.0}));
  CHECK(value_of<double>("+Infinity") == std::numeric_limits<double>::infinity());
  CHECK(std::isnan(value_of<double>("NaN")));
}

TEST_CASE("matrix market: a header's claims cost nothing") {
  check_refused(general("3000000000 1 0\n"), {"line 2", "3000000000", "int32_t"});
  check_refused(general("9 9 1000000000000\n1 1 1\n"), {"line 2", "int32_t"});
  check_refused(mtx("array real general\n50000 50000\n1\n"), {"line 2", "int32_t"});
  check_refused<wide_coo>(general("9 9 1000000000000\n1 1 1\n"), {"1 of 1000000000000"});
  check_refused<wide_coo>(mtx("array real general\n1000000 1000000\n1\n"), {"1 of 1000000000000"});
  check_refused<wide_coo>(mtx("array real general\n9999999999 9999999999\n"), {"overflows"});

  const std::string huge = general(
      "9223372036854775807 1000000000000000 2\n1 1000000000000000 1\n9223372036854775807 1 2\n");
  CHECK(to_text(from_text<wide_coo>(huge)) == huge);
  check_refused<spla::csr_matrix<std::int64_t, double, spla::host_memory>>(
      huge, {"line 2", "row offsets", "memory"});
  check_refused<dense<double>>(huge, {"line 2", "overflows"});
  check_refused<dense<double>>(general("100000000 100000000 0\n"), {"line 2", "memory"});
}

TEST_CASE("matrix market: the limit on a line's length") {
  constexpr std::size_t limit = std::size_t{512} * 1024;
  const auto comment = [](std::size_t bytes) { return std::string(bytes - 1, '%') + "\n"; };
  CHECK(from_text(general(comment(limit) + "1 1 1\n" + comment(limit) + "1 1 7")).values[0] == 7);
  check_refused(general(comment(limit + 1) + "1 1 0\n"), {"line 2", "512 KiB"});
  check_refused(general("1 1 0\n\n" + comment(limit + 1)), {"line 4", "512 KiB"});
}

TEST_CASE("matrix market: the header alone") {
  std::istringstream stream(mtx("array integer skew-symmetric\n3 3\n1\n2\n3\n"));
  stream.exceptions(std::ios::failbit | std::ios::eofbit);
  const io::matrix_market_header header = io::read_matrix_market_header_stream(stream);
  CHECK(header.num_rows == 3);
  CHECK(header.num_cols == 3);
  CHECK(header.num_listed == 3);
  CHECK(header.format == format::array);
  CHECK(header.field == field::integer);
  CHECK(header.symmetry == symmetry::skew_symmetric);
  dense<int> D;
  io::read_matrix_market_stream(D, stream.seekg(0));
  CHECK(D == dense<int>{{0, -1, -2}, {1, 0, -3}, {2, 3, 0}});
}

template <class Action>
void on_several_thread_counts(const Action& action) {
#if defined(_OPENMP)
  const int before = omp_get_max_threads();
  for (const int threads : {1, 5}) {
    omp_set_num_threads(threads);
    action();
  }
  omp_set_num_threads(before);
#else
  action();
#endif
}

// A random file of several chunks, and what adding its entries into a map one by one gives.
struct random_file {
  std::string text;
  std::map<std::pair<int, int>, double> sums;

  random_file(unsigned rows, unsigned cols, bool skew) {
    constexpr int count = 60000;
    std::mt19937 random(rows);
    std::ostringstream lines;
    lines.precision(17);
    lines << mtx("coordinate real ") << (skew ? "skew-symmetric\n" : "general\n") << rows << ' '
          << cols << ' ' << count << '\n';
    for (int k = 0; k < count; ++k) {
      const auto i = static_cast<int>(k % 5 == 0 ? rows - 1 : random() % rows);  // one long row
      const auto j = static_cast<int>(random() % (skew ? i + 1 : cols));
      // Magnitudes far apart make a sum depend on its order.
      const double drawn = std::ldexp(static_cast<double>(random()) / 3 - 7e8, k % 61);
      const double value = skew && i == j ? 0 : drawn;
      lines << i + 1 << ' ' << j + 1 << ' ' << value << (k % 1000 == 0 ? "\n% note\n" : "\r\n");
      sums[{i, j}] += value;
      if (skew && i != j) sums[{j, i}] -= value;
    }
    text = lines.str();
  }

  void check(const wide_coo& A) const {
    REQUIRE(A.num_entries == sums.size());
    std::size_t k = 0;
    std::size_t wrong = 0;
    for (const auto& [at, sum] : sums) {
      const bool is_right =
          A.row_indices[k] == at.first && A.column_indices[k] == at.second && A.values[k] == sum;
      wrong += is_right ? 0 : 1;
      ++k;
    }
    CHECK(wrong == 0);
  }
};

TEST_CASE("matrix market: large files are sorted and summed in file order on any threads") {
  for (const random_file& file :
       {random_file(301, 97, false), random_file(1, 5000, false),
        random_file(700001, 900000, false), random_file(513, 513, true)}) {
    on_several_thread_counts([&] {
      file.check(from_text<wide_coo>(file.text));
      const csr A = from_text(file.text);
      wide_coo as_stored(A.num_rows, A.num_cols, A.num_entries);
      as_stored.column_indices = A.column_indices;
      as_stored.values = A.values;
      for (std::size_t i = 0; i < A.num_rows; ++i) {
        for (int k = A.row_offsets[i]; k < A.row_offsets[i + 1]; ++k) as_stored.row_indices[k] = i;
      }
      file.check(as_stored);
      file.check(from_text<wide_coo>(to_text(A)));
    });
  }
}

TEST_CASE("matrix market: a large file's first fault is found on any threads") {
  std::string lines;
  for (int k = 0; k < 100000; ++k) lines += "1 1 1\r\n\r\n";
  const std::string two_faults = "1 1 300000\n" + lines + "1 1 x\n" + lines + "y\n";
  const std::string too_many = "1 1 90000\n" + lines + "x\n";
  // The padding moves each part of a line, and the middle of a CRLF, onto a chunk's edge.
  for (std::size_t padding = 0; padding < 9; ++padding) {
    const std::string blanks(padding, ' ');
    on_several_thread_counts([&] {
      check_refused(general(blanks + two_faults), {"line 200003:"});
      check_refused(general(blanks + too_many), {"line 180003:", "more than"});
    });
  }
}

// Whole real parts, and imaginary parts only if the field has them.
dense<complex> random_matrix(std::size_t size, field kind, symmetry mirror) {
  std::mt19937 random(size);
  const auto draw = [&] { return static_cast<double>(random() % 2001) - 1000; };
  dense<complex> D(size, size);
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j < size; ++j) {
      const complex value(draw(), kind == field::complex ? draw() / 7 : 0);
      if (random() % 3 != 0) D(i, j) = kind == field::pattern ? 1 : value;
    }
    for (std::size_t j = 0; j < i; ++j) {
      if (mirror == symmetry::symmetric) D(j, i) = D(i, j);
      if (mirror == symmetry::skew_symmetric) D(j, i) = -D(i, j);
      if (mirror == symmetry::hermitian) D(j, i) = std::conj(D(i, j));
    }
    if (mirror == symmetry::skew_symmetric) D(i, i) = 0;
    if (mirror == symmetry::hermitian) D(i, i) = D(i, i).real();
  }
  return D;
}

void check_round_trip(std::size_t size, const io::matrix_market_options& options,
                      const std::string& banner) {
  INFO(banner, ", size ", size);
  const dense<complex> D =
      random_matrix(size, options.field.value_or(field::complex), options.symmetry);
  const std::string text = to_text(D, options);
  CHECK(text.starts_with(mtx(banner + "\n")));
  CHECK(from_text<dense<complex>>(text) == D);
}

TEST_CASE("matrix market: every banner makes a round trip") {
  for (const auto& [layout, layout_word] :
       {std::pair{format::coordinate, "coordinate "}, {format::array, "array "}}) {
    for (const auto& [mirror, mirror_word] : {std::pair{symmetry::general, "general"},
                                              {symmetry::symmetric, "symmetric"},
                                              {symmetry::skew_symmetric, "skew-symmetric"},
                                              {symmetry::hermitian, "hermitian"}}) {
      for (const auto& [kind, kind_word] : {std::pair{field::real, "real "},
                                            {field::integer, "integer "},
                                            {field::complex, "complex "},
                                            {field::pattern, "pattern "}}) {
        if (layout == format::array && kind == field::pattern) continue;
        const std::string banner = std::string(layout_word) + kind_word + mirror_word;
        for (const std::size_t size : {0, 1, 2, 9}) {
          check_round_trip(size, {layout, kind, mirror}, banner);
        }
        const bool spans_chunks = layout == format::array && kind == field::complex;
        if (spans_chunks) check_round_trip(400, {layout, kind, mirror}, banner);
      }
    }
  }
}

TEST_CASE("matrix market: a symmetry is written as the lower triangle") {
  const dense<int> skew{{0, -1, -2}, {1, 0, -3}, {2, 3, 0}};
  CHECK(to_text(skew, {.symmetry = symmetry::skew_symmetric}) ==
        mtx("array integer skew-symmetric\n3 3\n1\n2\n3\n"));
  CHECK(to_text(skew, {format::coordinate, field::pattern, symmetry::symmetric}) ==
        mtx("coordinate pattern symmetric\n3 3 3\n2 1\n3 1\n3 2\n"));
  const std::string zeros = mtx("coordinate real skew-symmetric\n2 2 2\n1 1 0\n2 1 nan\n");
  CHECK(to_text(from_text(zeros), {.symmetry = symmetry::skew_symmetric}) ==
        mtx("coordinate real skew-symmetric\n2 2 1\n2 1 nan\n"));
  CHECK(to_text(dense<double>{{1e18}}, {.field = field::integer}) ==
        one_value("integer", "1000000000000000000"));
}

TEST_CASE("matrix market: a banner that does not describe the matrix is refused") {
  const auto check = [](const auto& A, const io::matrix_market_options& options, words message) {
    std::ostringstream stream;
    test::check_throws<spla::format_conversion_exception>(
        [&] { io::write_matrix_market_stream(A, stream, options); }, message);
    CHECK(stream.str().empty());
  };
  const io::matrix_market_options symmetric{.symmetry = symmetry::symmetric};
  check(dense<double>{{1, 2}, {3, 4}}, symmetric, {"symmetric", "(1, 0)", "does not match"});
  check(dense<double>(2, 3), symmetric, {"square", "2 x 3"});
  check(from_text(general("2 2 1\n1 2 0\n")), symmetric, {"(0, 1)", "nothing is stored"});
  check(dense<double>{{1}}, {.symmetry = symmetry::skew_symmetric}, {"diagonal"});
  check(dense<int>{{0, INT32_MIN}, {INT32_MIN, 0}}, {.symmetry = symmetry::skew_symmetric},
        {"does not match"});
  const dense<complex> imaginary(2, 2, complex(0, 1));
  check(imaginary, {.symmetry = symmetry::hermitian}, {"diagonal"});
  check(imaginary, {.field = field::real}, {"imaginary part"});
  check(dense<double>{{1, 0.5}}, {.field = field::integer}, {"(0, 1)", "integer"});
  check(dense<double>{{1e19}}, {.field = field::integer}, {"64-bit integer"});
  test::check_throws<spla::invalid_input_exception>(
      [&] { to_text(imaginary, {.field = field::pattern}); }, {"array", "pattern"});
  test::check_throws<spla::io_exception>(
      [] { to_text(wide_coo(100000000, 100000000, 0), {.format = format::array}); }, {"memory"});
}

template <class Real, class Bits>
void check_random_bits_come_back() {
  using limits = std::numeric_limits<Real>;
  std::vector<Real> values{-Real(0), limits::denorm_min(), limits::max(), -limits::infinity()};
  std::mt19937_64 random(sizeof(Real));
  while (values.size() < 5000) {
    const auto value = std::bit_cast<Real>(static_cast<Bits>(random()));
    if (!std::isnan(value)) values.push_back(value);
  }
  CHECK(same_bits(from_text<std::vector<Real>>(to_text(values)), values));
}

TEST_CASE("matrix market: random bits come back") {
  check_random_bits_come_back<float, std::uint32_t>();
  check_random_bits_come_back<double, std::uint64_t>();
}

// Makes the C and C++ locales write 1.234,5. Few machines have such a locale, so it is built here.
class comma_locale {
 public:
  comma_locale() {
    const std::string characters = folder_.add(
        "characters", "<code_set_name> ASCII\nCHARMAP\n<U0000>..<U007F> \\x00\nEND CHARMAP\n");
    const std::string rules =
        folder_.add("rules",
                    "LC_NUMERIC\ndecimal_point \"<U002C>\"\nthousands_sep \"<U002E>\"\n"
                    "grouping 3\nEND LC_NUMERIC\n");
    // Its status is not 0, because the other categories are missing.
    const std::string command = "localedef -c -f '" + characters + "' -i '" + rules + "' '" +
                                folder_.path("comma") + "' >/dev/null 2>&1";
    REQUIRE(std::system(command.c_str()) != -1);
    previous_ = std::locale::global(std::locale(std::locale::classic(), new punctuation));
    ::setenv("LOCPATH", folder_.path().c_str(), 1);
    CHECK(std::setlocale(LC_NUMERIC, "comma") != nullptr);
    ::unsetenv("LOCPATH");
  }
  comma_locale(const comma_locale&) = delete;
  comma_locale& operator=(const comma_locale&) = delete;
  ~comma_locale() { std::locale::global(previous_); }

 private:
  struct punctuation : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };

  test::temporary_folder folder_;
  std::locale previous_;
};

TEST_CASE("matrix market: the locale changes nothing") {
  const comma_locale locale;
  REQUIRE(std::to_string(0.5) == "0,500000");
  REQUIRE((std::ostringstream() << 1234.5).str() == "1.234,5");
  const std::string text = general("2000 2000 1\n1234 1999 1234.5\n");
  CHECK(from_text(text).values[0] == 1234.5);
  CHECK(to_text(from_text(text)) == text);
  CHECK(value_of<double>("+1.5D0") == 1.5);
  check_random_bits_come_back<double, std::uint64_t>();
}

std::string small_text() { return general("1 1 1\n1 1 7\n"); }
void write_small(const std::string& path) {
  io::write_matrix_market_file(from_text(small_text()), path);
}

void check_unreadable(const std::string& path, std::string_view cause) {
  csr A;
  test::check_throws<spla::io_exception>([&] { io::read_matrix_market_file(A, path); },
                                         {"read_matrix_market_file", path, cause});
}

TEST_CASE("matrix market: files and streams that cannot be used") {
  const test::temporary_folder folder;
  check_unreadable(folder.path("absent.mtx"), "No such file");
  check_unreadable(folder.path(), "directory");
  check_unreadable(folder.add("cut.mtx", general("1 1 1\n1 1")), "line 3");
  fs::create_symlink("loop", folder.path("loop"));
  for (const std::string& path : {folder.path("no/a.mtx"), folder.path(), folder.path("loop")}) {
    test::check_throws<spla::io_exception>([&] { write_small(path); }, {path, "cannot"});
  }

  csr A;
  std::ifstream absent(folder.path("absent.mtx"));
  test::check_throws<spla::io_exception>([&] { io::read_matrix_market_stream(A, absent); },
                                         {"not open"});
  std::ifstream directory(folder.path());
  test::check_throws<spla::io_exception>([&] { io::read_matrix_market_stream(A, directory); },
                                         {"cannot read"});
  std::ofstream closed;
  test::check_throws<spla::io_exception>([&] { io::write_matrix_market_stream(A, closed); },
                                         {"cannot write"});
}

// Stands in for a full disk.
class file_size_limit {
 public:
  explicit file_size_limit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    ::getrlimit(RLIMIT_FSIZE, &previous_);
    const rlimit lowered{bytes, previous_.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &lowered);
  }
  file_size_limit(const file_size_limit&) = delete;
  file_size_limit& operator=(const file_size_limit&) = delete;
  ~file_size_limit() {
    ::setrlimit(RLIMIT_FSIZE, &previous_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit previous_{};
};

TEST_CASE("matrix market: a failed write leaves the old file whole") {
  for (const char* name : {"a.mtx", "a.mtx.gz"}) {
    const test::temporary_folder folder;
    const std::string path = folder.add(name, "old");
    test::check_throws<spla::io_exception>(
        [&] {
          const file_size_limit limit(1000);
          io::write_matrix_market_file(spla::random_array<double>(500), path);
        },
        {path});
    CHECK(test::file_bytes(path) == "old");
    CHECK(folder.count_files() == 1);
  }
}

TEST_CASE("matrix market: a write keeps permissions and follows links") {
  const test::temporary_folder folder;
  const std::string path = folder.add("a.mtx", "old");
  const fs::perms for_new_files = fs::status(path).permissions();
  const fs::perms unusual = fs::perms::owner_all | fs::perms::group_read;
  fs::permissions(path, unusual);
  fs::create_symlink("a.mtx", folder.path("link"));
  write_small(folder.path("link"));
  CHECK(fs::is_symlink(folder.path("link")));
  CHECK(test::file_bytes(path) == small_text());
  CHECK(fs::status(path).permissions() == unusual);

  fs::create_symlink("new.mtx", folder.path("dangling"));
  write_small(folder.path("dangling"));
  CHECK(test::file_bytes(folder.path("new.mtx")) == small_text());
  CHECK(fs::status(folder.path("new.mtx")).permissions() == for_new_files);
  CHECK(folder.count_files() == 4);
}

TEST_CASE("matrix market: a pipe or an open descriptor is written to, not replaced") {
  const test::temporary_folder folder;
  const std::string pipe = folder.path("pipe");
  REQUIRE(::mkfifo(pipe.c_str(), S_IRUSR | S_IWUSR) == 0);
  const int reader = ::open(pipe.c_str(), O_RDONLY | O_NONBLOCK);
  write_small(pipe);
  std::array<char, 100> received{};
  CHECK(::read(reader, received.data(), received.size() - 1) > 0);
  CHECK(received.data() == small_text());
  CHECK(fs::is_fifo(pipe));
  ::close(reader);

  // What /dev/stdout is when the output goes to a file.
  const std::string log = folder.add("log", "");
  const int output = ::open(log.c_str(), O_WRONLY);
  fs::create_symlink("/dev/fd/" + std::to_string(output), folder.path("stdout"));
  CHECK(::write(output, "<", 1) == 1);
  write_small(folder.path("stdout"));
  CHECK(::write(output, ">", 1) == 1);
  ::close(output);
  CHECK(test::file_bytes(log) == "<" + small_text() + ">");
}

#if defined(SPLA_WITH_ZLIB)
TEST_CASE("matrix market: gzip makes a round trip, and damage to it is an error") {
  const test::temporary_folder folder;
  const std::string path = folder.path("a.mtx.gz");
  reals values;
  spla::copy(spla::random_array<double>(40000), values);
  io::write_matrix_market_file(values, path);
  const std::string packed = test::file_bytes(path);
  CHECK(packed.starts_with("\x1F\x8B"));
  reals unpacked;
  io::read_matrix_market_file(unpacked, path);
  CHECK(unpacked == values);

  // The last eight bytes are the checksum and length: without them every entry is still there.
  for (const std::size_t size : {packed.size() - 1, packed.size() - 8, packed.size() / 2}) {
    check_unreadable(folder.add("cut.mtx.gz", packed.substr(0, size)), "cut short");
  }
  std::string damaged = packed;
  damaged[damaged.size() - 6] ^= 1;
  check_unreadable(folder.add("damaged.mtx.gz", damaged), "corrupt");
}
#else
TEST_CASE("matrix market: gzip without zlib says what is missing") {
  const test::temporary_folder folder;
  check_unreadable(folder.add("a.mtx.gz", "\x1F\x8B"), "SPLA_WITH_ZLIB");
  test::check_throws<spla::io_exception>([&] { write_small(folder.path("a.mtx.gz")); },
                                         {"SPLA_WITH_ZLIB"});
}
#endif

}  // namespace
}  // namespace matrix_market_host_test
