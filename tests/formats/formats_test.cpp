#include <spla/assemble.h>
#include <spla/permutation_matrix.h>
#include <spla/print.h>
#include <spla/verify.h>

#include <cstdint>
#include <sstream>

#include "layouts.h"

namespace test::formats {
namespace {

using ints = std::vector<int>;
using doubles = std::vector<double>;
using coo = spla::coo_matrix<int, double, space>;
using csr = spla::csr_matrix<int, double, space>;
using dia = spla::dia_matrix<int, double, space>;
using ell = spla::ell_matrix<int, double, space>;
using hyb = spla::hyb_matrix<int, double, space>;
using bsr = spla::bsr_matrix<int, double, space>;
using refusal = spla::invalid_input_exception;

void check_entries(const coo& found, const entry_list<double>& list) {
  const coo expected = merged(list).coo();
  CHECK(found.num_rows == list.rows);
  CHECK(found.num_cols == list.cols);
  CHECK((found.row_indices == expected.row_indices &&
         found.column_indices == expected.column_indices && found.values == expected.values));
}

template <class Matrix>
std::string printed(const Matrix& matrix) {
  std::ostringstream text;
  spla::print(matrix, text);
  return text.str();
}

template <class Matrix>
concept can_transpose = requires { spla::transposed(std::declval<Matrix>()); };

static_assert(can_transpose<const ell&> && can_transpose<ell::view> && !can_transpose<ell>);
static_assert(!std::constructible_from<hyb::view, const hyb&> &&
              !std::constructible_from<dia::view, dia>);
static_assert(std::same_as<bsr::rebind<spla::host_memory>::type::value_type, double> &&
              std::same_as<hyb::const_view::container, hyb> && ell::invalid_index == -1);

template <class Matrix, class View>
constexpr bool has_nested_names =
    std::same_as<typename Matrix::index_type, int> &&
    std::same_as<typename Matrix::memory_space, space> &&
    std::same_as<typename Matrix::container, Matrix> && std::same_as<typename Matrix::view, View> &&
    std::same_as<typename View::value_type, typename Matrix::value_type> &&
    std::same_as<typename Matrix::const_view::container, Matrix> &&
    std::same_as<typename Matrix::template rebind<space>::type, Matrix>;

using int_view = array<int>::view;
using double_view = array<double>::view;
using int_slots = spla::array2d_view<int_view, spla::column_major>;
using double_slots = spla::array2d_view<double_view, spla::column_major>;
using coo_view = spla::coo_matrix_view<int_view, int_view, double_view>;
using ell_view = spla::ell_matrix_view<int_slots, double_slots>;
static_assert(has_nested_names<csr, spla::csr_matrix_view<int_view, int_view, double_view>>);
static_assert(has_nested_names<coo, coo_view>);
static_assert(has_nested_names<dia, spla::dia_matrix_view<int_view, double_slots>>);
static_assert(has_nested_names<ell, ell_view>);
static_assert(has_nested_names<hyb, spla::hyb_matrix_view<ell_view, coo_view>>);
static_assert(has_nested_names<spla::permutation_matrix<int, space>,
                               spla::permutation_matrix_view<int_view>>);

TEST_CASE("every format and its transpose converts to sorted, unique entries") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 25; ++trial) {
    CAPTURE(trial);
    const auto list = random_list<double>(random);
    in_each_format(list, random_block(random), [](const auto& A, const auto& held) {
      CHECK(spla::is_valid_matrix(A));
      coo result;
      spla::convert(A, result);
      check_entries(result, held);
      check_entries(spla::transposed(A), flipped(held));
    });
  }
}

TEST_CASE("any entries convert to each padded format") {
  std::mt19937 random(2);
  for (int trial = 0; trial < 25; ++trial) {
    CAPTURE(trial);
    const auto list = random_list<double>(random);
    const auto block = random_block(random);
    const auto check = [](const auto& A, const entry_list<double>& held) {
      CHECK(spla::is_valid_matrix(A));
      check_entries(A, held);
    };
    check(ell(list.coo()), list);
    check(hyb(as_ell(list)), list);
    check(dia(as_hyb(list)), without_zeros(merged(list)));
    check(bsr(list.csr(), block), with_whole_blocks(list, block));
  }
}

TEST_CASE("conversions give the documented arrays") {
  const csr S = sample<double>().csr();
  const ell E = S;
  CHECK(to_std(E.column_indices.values) == ints{0, -1, 2, 0, 2, -1, -1, 1, -1, -1, -1, 2});
  CHECK(to_std(E.values.values) == doubles{10, 0, 30, 40, 20, 0, 0, 50, 0, 0, 0, 60});
  const dia D = S;
  CHECK(to_std(D.diagonal_offsets) == ints{-3, -2, -1, 0, 2});
  CHECK(to_std(D.values.column(3)) == doubles{10, 0, 30, 0});
  const hyb H = S;
  CHECK(H.ell.values.num_cols == 2);
  CHECK(to_std(H.coo.values) == doubles{60});
  const bsr B(S, {2, 3});
  CHECK(B.num_entries == 12);
  CHECK(to_std(B.row_offsets) == ints{0, 1, 2});
  CHECK(to_std(B.values) == doubles{10, 0, 20, 0, 0, 0, 0, 0, 30, 40, 50, 60});
  CHECK(bsr(B).block == spla::block_shape{2, 3});
  CHECK(to_std(bsr(B, {4, 1}).values) == doubles{10, 0, 0, 40, 0, 0, 0, 50, 20, 0, 30, 60});
  CHECK(ell(40, 5, 0, 2).values.pitch == 64);
}

TEST_CASE("padded formats convert across spaces and types, and to and from dense") {
  const spla::array2d<double, space> D{{1, 0, 2}, {0, 3, 0}};
  const spla::ell_matrix<std::int64_t, float, spla::host_memory> narrow = ell(D);
  CHECK(narrow.column_indices(0, 1) == 2);
  CHECK(narrow.values(0, 1) == 2);
  CHECK(spla::array2d<double, space>(dia(D)) == D);
  CHECK(spla::transposed(D) == D.T());

  const spla::hyb_matrix<int, double, spla::host_memory> on_host = sample<double>().csr();
  check_entries(hyb(on_host), sample<double>());
  bsr B({1, 2});
  spla::assemble(B, 2, 4, array<int>{1, 1}, array<int>{3, 3}, array<double>{4, 5});
  CHECK(to_std(B.values) == doubles{0, 9});
}

TEST_CASE("a conversion that would blow up is refused with its size") {
  constexpr int n = 1100;
  entry_list<double> arrow{n, n, {}};
  for (int i = 0; i < n; ++i) arrow.entries.push_back({0, i, 1});
  const csr A = arrow.csr();
  using blow_up = spla::format_conversion_exception;
  ell E = sample<double>().csr();
  check_throws<blow_up>([&] { E = A; }, {"1100 rows of 1100", "1210000 slots", "fill_limit"});
  check_entries(E, sample<double>());
  check_throws<blow_up>([&] { return dia(A); }, {"1100 diagonals", "1210000 slots"});
  check_throws<blow_up>([&] { return bsr(A, {n, n}); }, {"1 blocks", "1210000 slots"});
  check_throws<blow_up>([&] { return bsr(A, {3, 2}); }, {"1100 x 1100", "blocks of 3 x 2"});
  CHECK(hyb(A).coo.num_entries == n);
  E.fill_limit = n;
  E = A;
  CHECK(E.values.num_cols == n);
  CHECK(E.fill_limit == n);

  const entry_list<double> tall{2'000'000'000, 2, {{7, 0, 1}, {7, 1, 1}}};
  check_throws<blow_up>([&] { return ell(tall.coo()); }, {"4000000000 slots"});
}

TEST_CASE("assignment keeps storage that fits, and a view must fit") {
  auto list = sample<double>();
  hyb H = list.csr();
  auto view = spla::make_hyb_matrix_view(H);
  list.entries.back().value = 7;
  H = list.csr();
  check_entries(view, list);
  spla::convert(sample<double>().csr(), view);
  check_entries(H, sample<double>());
  list.entries.pop_back();
  check_throws<refusal>([&] { spla::convert(list.csr(), view); }, {"5 entries", "6 entries"});
  H = spla::transposed(H);
  check_entries(H, flipped(sample<double>()));

  const double* const address = H.ell.values.values.raw_data();
  hyb moved = std::move(H);
  H = hyb();
  H.swap(moved);
  CHECK(H.ell.values.values.raw_data() == address);
  CHECK(spla::is_valid_matrix(moved));
}

TEST_CASE("padded formats are built from sizes and an alignment, or over the caller's arrays") {
  CHECK(ell(10, 5, 0, 2, 4).values.pitch == 12);
  const hyb H(10, 5, 7, 3, 2, 4);
  CHECK(H.num_entries == 10);
  CHECK(H.ell.values.pitch == 12);
  CHECK(H.coo.values.size() == 3);
  CHECK(hyb(40, 5, 7, 3, 2).ell.values.pitch == 64);
  dia D(10, 5, 0, 2, 4);
  CHECK(D.values.pitch == 12);

  array<int> offsets{0, 1};
  array<double> slots{1, 2, 3, 99};
  auto wrapped = spla::make_dia_matrix_view(2, 2, 3, offsets, double_slots(2, 2, 2, slots));
  auto owned = spla::make_dia_matrix_view(D);
  std::swap(owned, wrapped);
  check_entries(owned, {2, 2, {{0, 0, 1}, {0, 1, 3}, {1, 1, 2}}});
  CHECK(wrapped.diagonal_offsets.raw_data() == D.diagonal_offsets.raw_data());
}

TEST_CASE("resizing keeps what fits and pads the rest") {
  ell E = sample<double>().csr();
  E.resize(5, 3, 6, 4);
  auto taller = sample<double>();
  taller.rows = 5;
  check_entries(E, taller);
  auto view = spla::make_ell_matrix_view(E);
  view.resize(3, 3, 2, 1);
  check_entries(view, {3, 3, {{0, 0, 10}, {2, 2, 30}}});
  check_throws<refusal>([&] { view.resize(5, 3, 6, 9); }, {"needs"});
  check_throws<refusal>([&] { E.resize(std::size_t{1} << 31U, 1, 0, 1); }, {"int32_t"});

  dia D = sample<double>().csr();
  D.resize(4, 3, 2, 2);
  check_entries(D, {4, 3, {{3, 0, 40}, {3, 1, 50}}});
  dia::view narrower = D;
  narrower.resize(4, 3, 1, 1);
  check_entries(narrower, {4, 3, {{3, 0, 40}}});
  hyb H;
  H.resize(4, 3, 5, 1, 2);
  hyb::view parts = H;
  parts.resize(4, 3, 5, 0, 2);
  CHECK(parts.num_entries == 5);
  bsr B(sample<double>().csr(), {2, 3});
  bsr::view top = B;
  top.resize(2, 3, 1, {2, 3});
  CHECK(to_std(top.values) == doubles{10, 0, 20, 0, 0, 0});
  check_throws<refusal>([&] { B.resize(5, 3, 1, {2, 3}); }, {"5 x 3", "2 x 3"});
  check_throws<refusal>([&] { B.resize(4, 3, 1, {0, 3}); }, {"0 x 3"});
}

TEST_CASE("is_valid_matrix names what is wrong with a padded matrix") {
  const auto check_fault = [](const auto& A, std::string_view words) {
    check_throws<spla::format_exception>([&] { spla::assert_is_valid_matrix(A); }, {words});
  };
  const csr S = sample<double>().csr();
  hyb H = S;
  H.num_entries = 7;
  check_fault(H, "num_entries is 7 but the parts have 6");
  H.ell.num_entries = 4;
  check_fault(H, "ell.num_entries is 4 but 5 slots");
  H.ell.column_indices(1, 1) = -2;
  check_fault(H, "ell.column_indices(1, 1) is -2");
  check_throws<spla::format_exception>([&] { return coo(H); }, {"is -2"});
  H.coo.num_cols = 9;
  check_fault(H, "coo is 4 x 9");
  dia D = S;
  D.diagonal_offsets.pop_back();
  check_fault(D, "values is 4 x 5 but must be 4 x 4");
  bsr B(S, {2, 3});
  B.column_indices[1] = 1;
  check_fault(spla::transposed(B), "1 columns of blocks");
  B.values.pop_back();
  check_fault(B, "values is 11");
}

TEST_CASE("print shows entries and no padding") {
  const auto list = sample<double>();
  CHECK(printed(as_ell(list)) == printed(list.csr()));
  CHECK(printed(as_dia(list)) == printed(list.csr()));
  const csr S = list.csr();
  const hyb H = S;
  CHECK(printed(spla::transposed(S)) == printed(flipped(list).coo()));
  CHECK(printed(spla::transposed(H)) == printed(flipped(list).coo()));
}

}  // namespace
}  // namespace test::formats
