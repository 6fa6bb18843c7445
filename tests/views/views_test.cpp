#include <spla/array2d.h>

#include <span>

#if defined(SPLA_TEST_ON_DEVICE)
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>
#endif

#include "reference.h"

namespace test::views {
namespace {

using ints = std::vector<int>;
using view = spla::array_view<int, space>;
using const_view = spla::array_view<const int, space>;
using refusal = spla::invalid_input_exception;

#if defined(SPLA_TEST_ON_DEVICE)
using foreign_vector = thrust::device_vector<int>;
namespace algorithms = thrust;
static_assert(std::is_same_v<spla::array1d_view<thrust::device_ptr<const int>>, const_view>);
static_assert(std::is_same_v<spla::array1d_view<thrust::host_vector<int>::iterator>,
                             spla::array1d_view<int*>>);
#else
using foreign_vector = std::vector<int>;
namespace algorithms = std;
static_assert(std::is_same_v<spla::array1d_view<const int*>, const_view>);
#endif

static_assert(std::is_same_v<spla::array1d_view<foreign_vector::iterator>, view>);
static_assert(std::is_same_v<spla::array1d_view<array<int>::const_iterator>, const_view>);
static_assert(std::is_trivially_copyable_v<spla::csr_matrix_view<view, view, view>>);
static_assert(!std::is_constructible_v<view, const array<int>&>, "const stays const");
static_assert(!std::is_constructible_v<const_view, array<int>>, "a temporary would dangle");

template <class Array>
concept lends_subarray = requires { std::declval<Array>().subarray(0, 0); };

template <class Matrix>
concept lends_parts =
    requires { std::declval<Matrix>().row(0); } || requires { std::declval<Matrix>().column(0); } ||
    requires { std::declval<Matrix>().block(0, 0, 0, 0); } ||
    requires { std::declval<Matrix>().T(); };

using table = spla::array2d<int, space>;
static_assert(lends_subarray<array<int>&> && lends_subarray<view> && !lends_subarray<array<int>>);
static_assert(lends_parts<const table&> && lends_parts<table::view> && !lends_parts<table>);

TEST_CASE("a view wraps another library's vector without a copy") {
  foreign_vector owner(3, 1);
  const view all = spla::make_array1d_view(owner);
  all[1] = 5;
  CHECK(static_cast<int>(owner[1]) == 5);
  const const_view read_only = spla::make_array1d_view(std::as_const(owner));
  CHECK(read_only.raw_data() == all.raw_data());
  CHECK(view(owner.begin() + 1, owner.end()).raw_data() == all.raw_data() + 1);
  CHECK(to_std(array<int>(owner)) == ints{1, 5, 1});
  spla::copy(array<int>{8, 9}, owner);
  CHECK(to_std(owner) == ints{8, 9});
}

TEST_CASE("spans and C arrays are host operands") {
  int raw[] = {1, 2, 3};
  const array<int> a = std::span<const int>(raw);
  spla::copy(a.subarray(0, 2), std::span(raw).last(2));
  CHECK(to_std(array<int>(raw)) == ints{1, 1, 2});
  CHECK(spla::make_array1d_view(std::span(raw)).raw_data() == &raw[0]);
}

TEST_CASE("a view resizes within its capacity") {
  array<int> owner{1, 2, 3};
  view part = owner;
  part.resize(1);
  CHECK(to_std(part) == ints{1});
  part.resize(3);
  CHECK(part.back() == 3);
  check_throws<refusal>([&] { part.resize(4); }, {"4", "capacity 3"});
  check_throws<refusal>([&] { return part.subarray(2, 2); }, {"2 elements from 2", "3"});
}

TEST_CASE("a view refuses what cannot be an array") {
  array<int> owner(4);
  check_throws<refusal>([] { return view(static_cast<int*>(nullptr), 3); }, {"null", "3"});
  check_throws<refusal>([&] { return view(owner.end(), owner.begin()); }, {"negative"});
  check_throws<refusal>([&] { return spla::make_array2d_view(2, 2, 3, owner); },
                        {"has 4", "needs 5"});
  check_throws<refusal>([&] { return spla::make_csr_matrix_view(4, 4, 4, owner, owner, owner); },
                        {"row_offsets has 4", "needs 5"});
  check_throws<refusal>([&] { return spla::make_coo_matrix_view(4, 4, 3, owner, owner, owner); },
                        {"row_indices has 4", "needs 3"});
}

TEST_CASE("a matrix view shares its owner's arrays") {
  auto A = sample<double>().csr();
  auto whole = spla::make_csr_matrix_view(A);
  whole.values[0] = 11;
  CHECK(A.values[0] == 11);
  whole.resize(3, 3, 3);
  CHECK(to_std(whole.row_offsets) == ints{0, 2, 2, 3});
  check_throws<refusal>([&] { whole.resize(4, 3, 7); }, {"capacity 6"});
  CHECK(whole.num_entries == 3);
  const auto B = sample<double>().coo();
  CHECK(spla::make_coo_matrix_view(B).row_indices.raw_data() == B.row_indices.raw_data());

  array<int> storage{1, 2, 0, 3, 4};
  auto dense = spla::make_array2d_view(2, 2, 3, storage, spla::column_major{});
  CHECK(dense(0, 1) == 3);
  dense.resize(5, 1);
  CHECK(dense(4, 0) == 4);
}

TEST_CASE("iterators work with the space's own algorithms") {
  spla::array2d<int, space> A(100, 3, 1);
  const auto column = A.column(1);
  algorithms::fill(column.begin(), column.end(), 5);
  CHECK(algorithms::reduce(column.begin(), column.end()) == 500);
  CHECK(algorithms::reduce(A.values.begin(), A.values.end()) == 700);
}

}  // namespace
}  // namespace test::views
