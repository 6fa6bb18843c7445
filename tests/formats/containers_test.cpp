#include <spla/array2d.h>
#include <spla/print.h>
#include <spla/version.h>

#include <cstdint>
#include <iomanip>
#include <list>
#include <sstream>

#include "reference.h"

namespace test::containers {
namespace {

using ints = std::vector<int>;
using csr = spla::csr_matrix<int, double, space>;
using coo = spla::coo_matrix<int, double, space>;
using refusal = spla::invalid_input_exception;

static_assert(std::is_same_v<csr::rebind<spla::host_memory>::type,
                             spla::csr_matrix<int, double, spla::host_memory>>);
static_assert(std::is_same_v<coo::const_view::container, coo>);
static_assert(std::is_nothrow_move_constructible_v<csr>);
static_assert(std::is_base_of_v<spla::exception, spla::not_implemented_exception> &&
              std::is_base_of_v<spla::runtime_exception, spla::cuda_exception>);
static_assert(SPLA_VERSION / 100000 == SPLA_MAJOR_VERSION &&
              SPLA_VERSION / 100 % 1000 == SPLA_MINOR_VERSION &&
              SPLA_VERSION % 100 == SPLA_SUBMINOR_VERSION);

// `D.row(0) = D.row(1)` would look like a copy and do nothing.
template <class View>
constexpr bool only_lvalues_repoint =
    std::is_trivially_copyable_v<View> && std::is_assignable_v<View&, View> &&
    !std::is_assignable_v<View, View>;
static_assert(only_lvalues_repoint<spla::array2d<double, space>::row_view>);
static_assert(only_lvalues_repoint<spla::array2d<double, space>::column_view>);
static_assert(only_lvalues_repoint<spla::array2d<double, space>::view>);

TEST_CASE("array1d has std::vector's constructors") {
  CHECK(array<int>().empty());
  CHECK(to_std(array<int>(3)) == ints{0, 0, 0});
  CHECK(to_std(array<int>(2, 7)) == ints{7, 7});
  CHECK(to_std(array<double>(2.0, 0.5)) == std::vector{0.5, 0.5});
  CHECK(to_std(array<int>{2, 7}) == ints{2, 7});
  const std::list<short> linked{4, 5};
  const array<int> from_list(linked.begin(), linked.end());
  CHECK(to_std(array<int>(from_list.begin() + 1, from_list.end())) == ints{5});
  check_throws<refusal>([] { return array<int>(static_cast<std::size_t>(-1)); }, {"negative (-1)"});
  check_throws<refusal>([] { return array<int>(std::size_t{1} << 62U); }, {"overflows"});
}

TEST_CASE("array1d follows std::vector through random edits") {
  std::mt19937 random(1);
  array<int> a;
  ints model;
  for (int step = 1; step <= 300; ++step) {
    const int at = below(random, static_cast<int>(model.size()) + 1);
    const int count = below(random, 4);
    const auto edit = [&, kind = below(random, 10)](auto& v) {
      const auto size = static_cast<int>(v.size());
      if (kind == 0) v.push_back(step);
      if (kind == 1 && size > 0) v.pop_back();
      if (kind == 2) CHECK(*v.insert(v.begin() + at, step) == step);
      if (kind == 3) v.insert(v.begin() + at, count, step);
      if (kind == 4) v.insert(v.begin() + at, {step, -step});
      if (kind == 5) v.erase(v.begin() + at, v.begin() + std::min(at + count, size));
      if (kind == 6) v.resize(at + count);
      if (kind == 7) v.resize(size + count, step);
      if (kind == 8) v.shrink_to_fit();
      if (kind == 9) v.emplace_back(step);
    };
    edit(a);
    edit(model);
    REQUIRE(to_std(a) == model);
  }
}

TEST_CASE("array1d keeps reserved storage, and can insert part of itself") {
  array<int> a{1, 2, 3};
  a.reserve(10);
  const int* const storage = a.raw_data();
  a.insert(a.begin(), a.begin() + 1, a.end());
  CHECK(to_std(a) == ints{2, 3, 1, 2, 3});
  CHECK(a.raw_data() == storage);
  CHECK(a.capacity() == 10);
}

TEST_CASE("elements are read and written from the host") {
  array<int> a{1, 2, 3};
  a[0] = a[2];
  a[1] += 5;
  ++a.back();
  CHECK(to_std(a) == ints{3, 7, 4});
  CHECK(std::as_const(a).at(1) == 7);
  check_throws<refusal>([&] { return a.at(3) == 0; }, {"3"});
}

TEST_CASE("arrays compare across spaces and types") {
  const array<int> a{1, 2};
  CHECK(a == spla::array1d<double, spla::host_memory>{1, 2});
  CHECK(ints{1, 2} == a);
  CHECK(a != array<int>{1, 3});
  CHECK(a != array<int>{1});
}

TEST_CASE("generated arrays are the same in both spaces") {
  CHECK(to_std(array<int>(spla::counting_array<int>(3, 5))) == ints{5, 6, 7});
  const spla::random_array<float> source(10000, 3);
  const auto drawn = to_std(array<float>(source));
  CHECK((drawn == to_std(source)));
  CHECK((drawn != to_std(spla::random_array<float>(10000, 4))));
  CHECK(*std::ranges::min_element(drawn) >= 0);
  CHECK(*std::ranges::max_element(drawn) < 1);
  CHECK(std::accumulate(drawn.begin(), drawn.end(), 0.0) == doctest::Approx(5000).epsilon(0.02));
}

TEST_CASE_TEMPLATE("a matrix is a value", Matrix, csr, coo, spla::array2d<double, space>) {
  Matrix original = sample<double>().csr();
  const double* const storage = original.values.raw_data();
  Matrix copy = original;
  copy.values[0] = -1;
  CHECK(original.values[0] == 10);

  Matrix moved = std::move(original);
  CHECK(moved.values.raw_data() == storage);
  CHECK(original.num_rows == 0);  // NOLINT(*-use-after-move, *.Move): its state is promised
  moved = copy;
  CHECK(moved.values.raw_data() == storage);
  CHECK(moved.values[0] == -1);
  Matrix other;
  other.swap(moved);
  CHECK(other.values.raw_data() == storage);
  CHECK(other.num_cols == 3);
  CHECK(moved.num_entries == 0);
}

TEST_CASE_TEMPLATE("a shape past the index type is refused", Matrix, csr, coo) {
  constexpr std::size_t too_many = std::size_t{1} << 31U;
  Matrix A(4, 3, 6);
  check_throws<refusal>([&] { A.resize(4, 3, too_many); }, {"entries", "2147483648", "int32_t"});
  check_throws<refusal>([&] { return Matrix(too_many, 3, 0); }, {"rows", "int32_t"});
  check_throws<refusal>([&] { return Matrix(3, static_cast<std::size_t>(-2), 0); },
                        {"columns is negative"});
  CHECK(A.values.capacity() == 6);
  A.resize(5, 5, 9);
  CHECK(A.num_rows == 5);
  CHECK(A.column_indices.size() == 9);
}

TEST_CASE_TEMPLATE("array2d", Order, spla::row_major, spla::column_major) {
  using matrix = spla::array2d<int, space, Order>;
  constexpr bool by_rows = std::is_same_v<Order, spla::row_major>;
  matrix A{{1, 2, 3}, {4, 5, 6}};
  CHECK(to_std(A.values) == (by_rows ? ints{1, 2, 3, 4, 5, 6} : ints{1, 4, 2, 5, 3, 6}));
  A.resize(3, 2, 5);
  A(2, 1) = 9;
  CHECK(A.pitch == 5);
  CHECK(A.num_entries == 6);
  CHECK(A == spla::array2d<int, spla::host_memory>{{1, 2}, {4, 5}, {0, 9}});
  CHECK(A != matrix(3, 2));
  CHECK(to_std(A.row(1)) == ints{4, 5});
  CHECK(to_std(A.column(1)) == ints{2, 5, 9});
  CHECK(to_std(A.T().row(1)) == ints{2, 5, 9});
  const matrix no_rows(0, 4);
  const matrix no_columns(4, 0);
  CHECK(no_rows.column(3).empty());
  CHECK(no_columns.row(3).empty());
  const matrix padded(2, 2, 7, 3);
  CHECK(padded.pitch == 3);
  CHECK(padded == matrix{{7, 7}, {7, 7}});
  check_throws<refusal>([&] { return A.row(3); }, {"3 x 2"});
  check_throws<refusal>([] { return matrix(3, 3, 0, 2); }, {"pitch is 2", "3 elements"});
  check_throws<refusal>([] { return matrix{{1, 2}, {3}}; }, {"row 1 has 1"});
}

template <class X>
std::string printed_words(const X& x) {
  std::stringstream text;
  spla::print(x, text);
  std::string words;
  for (std::string word; text >> word;) words += word + ' ';
  return words;
}

TEST_CASE("print") {
  const std::string sparse =
      "sparse matrix <4, 3> with 6 entries 0 0 10 0 2 20 2 2 30 3 0 40 3 1 50 3 2 60 ";
  CHECK(printed_words(sample<double>().csr()) == sparse);
  CHECK(printed_words(sample<double>().coo()) == sparse);
  const spla::array2d<int, space> wide{{1, 2, 3}, {4, 5, 6}};
  CHECK(printed_words(wide.T()) == "array2d <3, 2> 1 4 2 5 3 6 ");
  CHECK(printed_words(array<spla::complex<float>>{{1, -2}}) == "array1d <1> (1,-2) ");

  std::ostringstream text;
  text << std::fixed << std::setprecision(2);
  const auto flags = text.flags();
  spla::print(array<double>{1.0 / 3}, text);
  CHECK(text.str().ends_with(" 0.33\n"));
  CHECK(text.flags() == flags);
  CHECK(text.precision() == 2);
}

}  // namespace
}  // namespace test::containers
