// spla::multiply on the host against Eigen, on the same arrays and the same OpenMP threads.
#include <omp.h>
#include <spla/multiply.h>

#include <Eigen/Sparse>
#include <chrono>
#include <iostream>

#include "harness.h"

namespace {

template <class Call>
double microseconds(int repeats, const Call& call) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < repeats; ++i) call();
  const std::chrono::duration<double, std::micro> spent = std::chrono::steady_clock::now() - start;
  return spent.count() / repeats;
}

template <class T>
void measure(const bench::matrix_name& name, const bench::problem<T>& problem,
             bench::results& results) {
  const auto& A = problem.matrix;
  const auto rows = static_cast<Eigen::Index>(A.num_rows);
  const auto cols = static_cast<Eigen::Index>(A.num_cols);
  spla::array1d<T, spla::host_memory> own_y = problem.poison();
  spla::array1d<T, spla::host_memory> rival_y = problem.poison();
  const Eigen::Map<const Eigen::SparseMatrix<T, Eigen::RowMajor>> eigen_matrix(
      rows, cols, static_cast<Eigen::Index>(A.num_entries), A.row_offsets.data(),
      A.column_indices.data(), A.values.data());
  const Eigen::Map<const Eigen::VectorX<T>> eigen_x(problem.x.data(), cols);
  Eigen::Map<Eigen::VectorX<T>> eigen_y(rival_y.data(), rows);

  // Taking turns spreads the machine's noise over both.
  const int repeats = A.num_entries < 1'000'000 ? 50 : 1;
  std::vector<double> own;
  std::vector<double> rival;
  for (int round = 0; round < 15; ++round) {
    own.push_back(microseconds(repeats, [&] { spla::multiply(A, problem.x, own_y); }));
    rival.push_back(microseconds(repeats, [&] { eigen_y.noalias() = eigen_matrix * eigen_x; }));
  }
  problem.verify("spla on " + name.name, own_y);
  problem.verify("Eigen on " + name.name, rival_y);
  results.push_back({name, A.num_entries, "csr", 8 * sizeof(typename spla::norm_type<T>::type),
                     bench::median(own), bench::median(rival)});
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string machine = std::to_string(omp_get_max_threads()) + " threads, Eigen " +
                              std::to_string(EIGEN_WORLD_VERSION) + "." +
                              std::to_string(EIGEN_MAJOR_VERSION);
  return bench::run(argc, argv, "Eigen", machine, [](auto&&... args) { measure(args...); });
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
