// The names that are here because CUSP's programs use them.
#include <spla/format_utils.h>
#include <spla/functional.h>
#include <spla/permutation_matrix.h>
#include <spla/sort.h>

#include <set>
#include <tuple>

#include "reference.h"

#if defined(SPLA_TEST_ON_DEVICE)
#include <thrust/iterator/zip_iterator.h>
#include <thrust/transform.h>
#endif

namespace test::cusp_names {
namespace {

using ints = std::vector<int>;

TEST_CASE("the counts for DIA, ELL and HYB follow their definitions") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 20; ++trial) {
    ints lengths(below(random, 40));
    for (int& length : lengths) length = below(random, 1 + below(random, 12));
    const auto list = with_row_lengths<double>(random, lengths, 1 + below(random, 50));
    const auto triplets = list.shuffled(random).coo();
    std::set<int> diagonals;
    for (const auto& e : list.entries) diagonals.insert(e.column - e.row);
    CHECK(spla::count_diagonals(list.rows, list.cols, triplets.row_indices,
                                triplets.column_indices) == diagonals.size());

    const auto A = list.csr();
    const int longest = lengths.empty() ? 0 : std::ranges::max(lengths);
    CHECK(spla::compute_max_entries_per_row(A.row_offsets) == longest);
    const int threshold = below(random, 8);
    int width = 0;
    for (; width < longest; ++width) {
      const auto longer =
          std::ranges::count_if(lengths, [&](int length) { return length > width; });
      if (4 * longer < std::ssize(lengths) || longer < threshold) break;
    }
    CHECK(spla::compute_optimal_entries_per_row(A.row_offsets, 4, threshold) == width);
  }
  const array<int> falling(ints{0, 2, 1});
  check_throws<spla::format_exception>(
      [&] { return spla::compute_optimal_entries_per_row(falling); }, {"falls"});
  check_throws<spla::invalid_input_exception>(
      [&] { return spla::count_diagonals(3, 2, falling, falling); }, {"column_indices[1]"});
}

TEST_CASE("the sorts take bounds, where 0 may stand for an unknown maximum") {
  array<int> rows(ints{2, 0, 2, 1});
  array<int> columns(ints{3, 1, 0, 2});
  array<int> values(ints{1, 2, 3, 4});
  spla::sort_by_row(rows, columns, values, 0, rows.size());
  CHECK(values == ints{2, 4, 1, 3});
  spla::sort_by_row_and_column(rows, columns, values, 0, 2, 0, 0);
  CHECK(values == ints{2, 4, 3, 1});
}

TEST_CASE("a vector times a permutation scatters") {
  const spla::permutation_matrix<int, space> P(3, ints{2, 0, 1});
  array<double> y(3);
  spla::multiply(array<double>(std::vector<double>{10, 20, 30}), P, y);
  CHECK(y == std::vector<double>{20, 30, 10});
}

template <class Result, class T, class Function>
std::vector<Result> mapped(const std::vector<T>& elements, Function function) {
  const array<T> from = elements;
  array<Result> to(from.size());
#if defined(SPLA_TEST_ON_DEVICE)
  thrust::transform(from.begin(), from.end(), to.begin(), function);
#else
  std::transform(from.begin(), from.end(), to.begin(), function);
#endif
  return to_std(to);
}

TEST_CASE("the function objects work in the memory space") {
  const ints x{-4, 3, 9};
  CHECK(mapped<int>(x, spla::plus_value<int>(2)) == ints{-2, 5, 11});
  CHECK(mapped<int>(x, spla::modulus_value<int>(4)) == ints{0, 3, 1});
  CHECK(mapped<int>(x, spla::less_equal_value<int>(3)) == ints{1, 1, 0});
  CHECK(mapped<int>(x, spla::constant_functor<int>()) == ints{0, 0, 0});
  using complex = spla::complex<double>;
  const std::vector<complex> z{{-3, 4}, {3, -4}, {-4, 0}, {0, 0}};
  CHECK(mapped<complex>(z, spla::sqrt_functor<complex>()) ==
        std::vector<complex>{{1, 2}, {2, -1}, {0, 2}, {0, 0}});
  CHECK(mapped<double>(z, spla::norm_functor<complex>()) == std::vector<double>{25, 25, 16, 0});

  CHECK(spla::multiplies_value<int>(3)(5) == 15);
  CHECK(spla::divide_value<int>(2)(7) == 3);
  CHECK((spla::greater_value<int>(3)(4) && !spla::greater_value<int>(3)(3)));
  CHECK((spla::greater_equal_value<int>(3)(3) && !spla::greater_equal_value<int>(3)(2)));
  CHECK((spla::less_value<int>(3)(2) && !spla::less_value<int>(3)(3)));
  CHECK(spla::square_functor<complex>()({1, 2}) == complex(-3, 4));
  CHECK(spla::reciprocal_functor<double>()(4) == 0.25);
  CHECK(spla::conj_functor<std::complex<double>>()({1, 2}).imag() == -2);
  CHECK(spla::abs_functor<complex>()({3, 4}) == 5);
  CHECK(spla::abs_squared_functor<int>()(-3) == 9);
#if defined(SPLA_TEST_ON_DEVICE)
  const array<int> a = x;
  array<int> sums(3);
  const auto pairs = thrust::make_zip_iterator(thrust::make_tuple(a.begin(), a.begin()));
  thrust::transform(pairs, pairs + 3, sums.begin(), spla::sum_pair_functor<int>());
  CHECK(sums == ints{-8, 6, 18});
#else
  CHECK(spla::sum_pair_functor<int>()(std::tuple(2, 3)) == 5);
  CHECK(spla::divide_pair_functor<double>()(std::pair(3, 2)) == 1.5);
  CHECK(spla::equal_pair_functor<int>()(std::pair(2, 2)));
  CHECK(spla::not_equal_pair_functor<int>()(std::pair(2, 3)));
#endif
}

}  // namespace
}  // namespace test::cusp_names
