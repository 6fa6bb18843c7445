// Views of Eigen's types, and Eigen maps of spla's.
#include <spla/array2d.h>
#include <spla/interop/eigen.h>
#include <spla/multiply.h>

#include <complex>
#include <vector>

#include "reference.h"

namespace eigen_interop_test {
namespace {

using spla::interop::eigen_map_of;
using spla::interop::view_of_eigen;
using dense = spla::array2d<double, spla::host_memory>;
using by_rows = Eigen::SparseMatrix<double, Eigen::RowMajor>;
using reals = std::vector<double>;
using test::to_std;

template <class View>
reals elements(const View& view) {
  return to_std(dense(view).values);
}

template <class Source>
void check_refused(const Source& source, const char* words) {
  test::check_throws<spla::invalid_input_exception>([&] { view_of_eigen(source); }, {words});
}

template <class Sparse>
Sparse uncompressed_sample() {
  Sparse matrix(4, 3);
  for (const auto& e : test::sample<double>().entries) matrix.insert(e.row, e.column) = e.value;
  return matrix;
}

TEST_CASE("eigen: sparse matrices of either order are viewed where they are") {
  const reals sample{10, 0, 20, 0, 0, 0, 0, 0, 30, 40, 50, 60};
  auto R = uncompressed_sample<by_rows>();
  auto C = uncompressed_sample<Eigen::SparseMatrix<double>>();
  check_refused(R, "makeCompressed");
  check_refused(C, "makeCompressed");
  R.makeCompressed();
  C.makeCompressed();
  CHECK(view_of_eigen(R).values.raw_data() == R.valuePtr());
  CHECK(view_of_eigen(C).base.values.raw_data() == C.valuePtr());
  CHECK(elements(view_of_eigen(R)) == sample);
  CHECK(elements(view_of_eigen(C)) == sample);
  CHECK(elements(view_of_eigen(R.topRows(2))) == reals{10, 0, 20, 0, 0, 0});
  check_refused(R.bottomRows(2), "start at 2");
  CHECK(view_of_eigen(C.transpose()).num_rows == 3);

  const Eigen::Vector3d x(1, 2, 3);
  Eigen::VectorXd y(4);
  view_of_eigen(R).values[0] = 11;
  spla::multiply(view_of_eigen(R), view_of_eigen(x), view_of_eigen(y));
  CHECK(reals(y.begin(), y.end()) == reals{71, 0, 90, 320});

  const by_rows none;
  const by_rows zeros(2, 1);
  CHECK(view_of_eigen(none).num_rows == 0);
  CHECK(elements(view_of_eigen(zeros)) == reals{0, 0});
}

TEST_CASE("eigen: dense matrices, blocks and maps keep their strides") {
  Eigen::MatrixXd M{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};
  CHECK(elements(view_of_eigen(M.block(1, 1, 2, 2))) == reals{5, 6, 8, 9});
  CHECK(elements(view_of_eigen(M.topRows(2).transpose())) == reals{1, 4, 2, 5, 3, 6});
  CHECK(elements(view_of_eigen(M.block(1, 0, 1, 3))) == reals{4, 5, 6});
  CHECK(view_of_eigen(M.block(3, 0, 0, 3)).num_cols == 3);
  CHECK(to_std(view_of_eigen(M.row(1))) == reals{4, 5, 6});
  CHECK(to_std(view_of_eigen(M.col(1))) == reals{2, 5, 8});
  CHECK(to_std(view_of_eigen(M.diagonal())) == reals{1, 5, 9});
  view_of_eigen(M)(0, 2) = 30;
  CHECK(M(0, 2) == 30);

  using strides = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
  using map = Eigen::Map<const Eigen::MatrixXd, 0, strides>;
  CHECK(elements(view_of_eigen(map(M.data(), 2, 2, strides(4, 1)))) == reals{1, 5, 4, 8});
  check_refused(map(M.data(), 2, 2, strides(4, 2)), "inner stride is 2");
  check_refused(map(M.data(), 2, 2, strides(1, 1)), "outer stride is 1");

  static_assert(spla::detail::eigen_may_own<Eigen::MatrixXd>);
  static_assert(spla::detail::eigen_may_own<Eigen::ArrayXXd>);
  static_assert(spla::detail::eigen_may_own<Eigen::Ref<const Eigen::MatrixXd>>);
}

TEST_CASE("eigen: spla's containers are mapped where they are") {
  const auto A = test::sample<double>().csr();
  CHECK(eigen_map_of(A).coeff(3, 1) == 50);
  CHECK(view_of_eigen(eigen_map_of(A)).values.raw_data() == A.values.raw_data());
  const decltype(A) none;
  CHECK(eigen_map_of(none).nonZeros() == 0);
  const auto repeated = test::entry_list<double>{2, 2, {{1, 0, 1}, {1, 0, 2}}}.csr();
  test::check_throws<spla::format_exception>([&] { eigen_map_of(repeated); }, {"row 1"});

  dense D{{1, 2, 3}, {4, 5, 6}};
  eigen_map_of(D.block(0, 1, 2, 2))(1, 0) = 50;
  CHECK(D(1, 1) == 50);
  CHECK(eigen_map_of(D.T())(2, 0) == 3);
  CHECK(eigen_map_of(D.column(2))[1] == 6);
  const test::array<spla::complex<float>> z(2, {1, -2});
  CHECK(eigen_map_of(z)[1] == std::complex<float>(1, -2));
}

}  // namespace
}  // namespace eigen_interop_test
