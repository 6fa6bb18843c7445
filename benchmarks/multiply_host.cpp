// spla::multiply on the host, with and without a plan, against Eigen on the same OpenMP threads,
// and against MKL if the build found it.
#include <omp.h>
#include <spla/plan.h>

#include <Eigen/Sparse>
#include <chrono>
#include <iostream>

#include "harness.h"
#include "mkl_product.h"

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
  spla::array1d<T, spla::host_memory> planned_y = problem.poison();
  spla::array1d<T, spla::host_memory> rival_y = problem.poison();
  const Eigen::Map<const Eigen::SparseMatrix<T, Eigen::RowMajor>> eigen_matrix(
      rows, cols, static_cast<Eigen::Index>(A.num_entries), A.row_offsets.data(),
      A.column_indices.data(), A.values.data());
  const Eigen::Map<const Eigen::VectorX<T>> eigen_x(problem.x.data(), cols);
  Eigen::Map<Eigen::VectorX<T>> eigen_y(rival_y.data(), rows);

  spla::spmv_plan<int, T, spla::host_memory> plan;
  const double build = microseconds(1, [&] { plan = spla::spmv_plan(A); });

  // Taking turns spreads the machine's noise over both.
  const int repeats = A.num_entries < 1'000'000 ? 50 : 1;
  std::vector<double> own;
  std::vector<double> planned;
  std::vector<double> rival;
  for (int round = 0; round < 15; ++round) {
    own.push_back(microseconds(repeats, [&] { spla::multiply(A, problem.x, own_y); }));
    planned.push_back(microseconds(repeats, [&] { spla::multiply(plan, problem.x, planned_y); }));
    rival.push_back(microseconds(repeats, [&] { eigen_y.noalias() = eigen_matrix * eigen_x; }));
  }
  problem.verify("spla on " + name.name, own_y);
  problem.verify("Eigen on " + name.name, rival_y);
  problem.verify("the plan of " + name.name, planned_y);
  const auto report = [&](const char* format, const std::vector<double>& times, double set_up) {
    results.push_back({name,
                       A.num_entries,
                       format,
                       8 * sizeof(typename spla::norm_type<T>::type),
                       bench::median(times),
                       bench::median(rival),
                       {{"build_in_eigen_products", set_up / bench::median(rival)}}});
  };
  report("csr over Eigen", own, 0);
  report("plan over Eigen", planned, build);
#if defined(BENCH_WITH_MKL)
  results.push_back(results.back());
  bench::measurement& over_mkl = results.back();
  over_mkl.format = "plan over MKL";
  over_mkl.rival_microseconds = HUGE_VAL;
  for (int is_told = 0; is_told <= (name.is_symmetric ? 1 : 0); ++is_told) {
    const bench::mkl_product<T> product(A, is_told != 0);
    rival_y = problem.poison();
    for (std::size_t round = 0; round < rival.size(); ++round) {
      planned[round] = microseconds(repeats, [&] { spla::multiply(plan, problem.x, planned_y); });
      rival[round] = microseconds(repeats, [&] { product(problem.x.data(), rival_y.data()); });
    }
    problem.verify("MKL on " + name.name, rival_y);
    if (bench::median(rival) > over_mkl.rival_microseconds) continue;
    over_mkl.rival_microseconds = bench::median(rival);
    over_mkl.own_microseconds = bench::median(planned);
  }
#endif
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string machine = std::to_string(omp_get_max_threads()) + " threads, Eigen " +
                              std::to_string(EIGEN_WORLD_VERSION) + "." +
                              std::to_string(EIGEN_MAJOR_VERSION);
  return bench::run(argc, argv, "rival", machine, [](auto&&... args) { measure(args...); });
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
