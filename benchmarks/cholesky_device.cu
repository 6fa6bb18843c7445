// direct::cholesky against cusolverSp's low-level Cholesky, both analysed beforehand and in the
// same order. Every solution is checked.
#define DISABLE_CUSOLVER_DEPRECATED
#define DISABLE_CUSPARSE_DEPRECATED
#include <cusolverSp.h>
#include <cusolverSp_LOWLEVEL_PREVIEW.h>
#include <spla/cusparse.h>
#include <spla/direct/mixed_cholesky.h>

#include <cstdio>
#include <iostream>
#include <vector>

#include "cholesky_problems.h"
#include "device_timer.h"

namespace {

using bench::milliseconds;
using spla::detail::check;
using matrix = spla::csr_matrix<int, double, spla::device_memory>;
using vector = spla::array1d<double, spla::device_memory>;

// It takes the matrix and the vectors already permuted, which is not timed.
class cusolver_cholesky {
 public:
  explicit cusolver_cholesky(matrix A) : A_(std::move(A)) {
    check(cusolverSpCreate(&handle_), "start");
    check(cusparseCreateMatDescr(&description_), "start");
    check(cusolverSpCreateCsrcholInfo(&info_), "start");
    check(
        cusolverSpXcsrcholAnalysis(handle_, size(), static_cast<int>(A_.num_entries), description_,
                                   A_.row_offsets.raw_data(), A_.column_indices.raw_data(), info_),
        "analysis");
    std::size_t held = 0;
    std::size_t bytes = 0;
    with_values(cusolverSpDcsrcholBufferInfo, &held, &bytes);
    workspace_.resize(bytes);
  }
  cusolver_cholesky(const cusolver_cholesky&) = delete;
  cusolver_cholesky& operator=(const cusolver_cholesky&) = delete;
  ~cusolver_cholesky() {
    cusolverSpDestroyCsrcholInfo(info_);
    cusparseDestroyMatDescr(description_);
    cusolverSpDestroy(handle_);
  }

  void refactor() { with_values(cusolverSpDcsrcholFactor, workspace_.raw_data()); }

  void solve(vector& x, const vector& b) {
    check(cusolverSpDcsrcholSolve(handle_, size(), b.raw_data(), x.raw_data(), info_,
                                  workspace_.raw_data()),
          "solve");
    check(cudaDeviceSynchronize(), "solve");
  }

 private:
  [[nodiscard]] int size() const { return static_cast<int>(A_.num_rows); }

  template <class Routine, class... Last>
  void with_values(Routine routine, Last*... last) {
    check(routine(handle_, size(), static_cast<int>(A_.num_entries), description_,
                  A_.values.raw_data(), A_.row_offsets.raw_data(), A_.column_indices.raw_data(),
                  info_, last...),
          "factor");
    check(cudaDeviceSynchronize(), "factor");
  }

  matrix A_;
  cusolverSpHandle_t handle_ = nullptr;
  cusparseMatDescr_t description_ = nullptr;
  csrcholInfo_t info_ = nullptr;
  spla::array1d<char, spla::device_memory> workspace_;
};

struct timings {
  double refactor;
  double solve;
};

template <class Factor>
timings time_own(const bench::direct_problem& problem, const matrix& A, Factor factor) {
  const vector b(problem.b);
  vector x(b.size());
  const timings times{milliseconds(5, [&] { factor.refactor(A); }),
                      milliseconds(9, [&] { factor.solve(x, b); })};
  problem.verify("spla", x);
  return times;
}

timings time_rival(const bench::direct_problem& problem, bench::host_matrix A,
                   const spla::permutation_matrix<int, spla::host_memory>& P, int repeats) {
  P.symmetric_permute(A);
  bench::host_vector on_host(A.num_rows);
  spla::multiply(spla::transposed(P), problem.b, on_host);
  const vector b(on_host);
  vector x(b.size());
  cusolver_cholesky rival(A);
  const timings times{milliseconds(repeats, [&] { rival.refactor(); }),
                      milliseconds(3, [&] { rival.solve(x, b); })};
  spla::multiply(P, bench::host_vector(x), on_host);
  problem.verify("cusolverSp", on_host);
  return times;
}

void measure(const bench::direct_problem& problem, const spla::direct::ordering& order,
             bool has_rival) {
  using namespace spla::direct;
  const matrix A(problem.A);
  std::vector<cholesky_analysis<double, spla::device_memory>> made;
  const double analysing = milliseconds(1, [&] { made.emplace_back(A, order); });
  const auto& analysis = made.front();
  const cholesky_cost cost = analysis.cost();
  const timings own = time_own(problem, A, cholesky(A, analysis));
  const timings unjudged =
      time_own(problem, A, cholesky(A, analysis, spla::nearly_singular::allow));
  const timings mixed = time_own(problem, A, mixed_cholesky(A, analysis));
  std::printf("%s: %.1f M entries, %.0f Gflop, %zu MiB, analysis %.0f ms\n", problem.name.c_str(),
              static_cast<double>(cost.entries) / 1e6, cost.flops / 1e9, cost.bytes >> 20U,
              analysing);
  std::printf("  spla       refactor %8.1f ms, solve %7.2f; mixed %.1f, %.2f\n", own.refactor,
              own.solve, mixed.refactor, mixed.solve);
  std::printf("  of that refactor, %.2f ms is the test for a singular matrix\n",
              own.refactor - unjudged.refactor);
  if (!has_rival) return;
  const timings rival =
      time_rival(problem, problem.A, analysis.permutation(), cost.flops < 1e11 ? 3 : 1);
  std::printf("  cusolverSp refactor %8.1f ms, solve %7.2f: %.1fx, %.1fx\n", rival.refactor,
              rival.solve, rival.refactor / own.refactor, rival.solve / own.solve);
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Times sparse Cholesky against cusolverSp.");
  bench::cholesky_choices choices;
  choices.add_to(app);
  bool is_alone = false;
  app.add_flag("--alone", is_alone, "Leave out cusolverSp, which takes minutes");
  CLI11_PARSE(app, argc, argv);
  std::printf("%s\n", bench::device_and_runtime().c_str());
  choices.for_each(
      [&](const auto& problem, const auto& order) { measure(problem, order, !is_alone); });
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
