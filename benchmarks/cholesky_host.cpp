// direct::cholesky against CHOLMOD, in the same order and on the same BLAS. Every solution is
// checked.
#include <suitesparse/cholmod.h>

#include <cstdio>
#include <iostream>

#include "direct_systems.h"

namespace {

using bench::host_matrix;
using bench::host_vector;
using bench::milliseconds;
using permutation = spla::permutation_matrix<int, spla::host_memory>;

class cholmod_solver {
 public:
  cholmod_solver(host_matrix A, const permutation& P) : A_(std::move(A)) {
    cholmod_start(&common_);
    common_.nmethods = 1;
    common_.method[0].ordering = CHOLMOD_GIVEN;
    matrix_.nrow = matrix_.ncol = A_.num_rows;
    matrix_.nzmax = A_.num_entries;
    matrix_.p = A_.row_offsets.raw_data();
    matrix_.i = A_.column_indices.raw_data();
    matrix_.x = A_.values.raw_data();
    matrix_.stype = matrix_.sorted = matrix_.packed = 1;
    matrix_.xtype = CHOLMOD_REAL;
    std::vector<int> order =
        spla::detail::inverse_permutation({P.permutation.begin(), P.permutation.end()});
    factor_ = cholmod_analyze_p(&matrix_, order.data(), nullptr, 0, &common_);
    check();
  }
  cholmod_solver(const cholmod_solver&) = delete;
  cholmod_solver& operator=(const cholmod_solver&) = delete;
  ~cholmod_solver() {
    cholmod_free_factor(&factor_, &common_);
    cholmod_finish(&common_);
  }

  void refactor() {
    cholmod_factorize(&matrix_, factor_, &common_);
    check();
  }

  // x holds b at first.
  void solve(host_vector& x) {
    cholmod_dense b{};
    b.nrow = b.nzmax = b.d = x.size();
    b.ncol = 1;
    b.x = x.raw_data();
    b.xtype = CHOLMOD_REAL;
    cholmod_dense* solution = cholmod_solve(CHOLMOD_A, factor_, &b, &common_);
    check();
    std::copy_n(static_cast<const double*>(solution->x), x.size(), x.begin());
    cholmod_free_dense(&solution, &common_);
  }

 private:
  void check() const {
    if (common_.status != CHOLMOD_OK) throw std::runtime_error("CHOLMOD failed");
  }

  host_matrix A_;
  cholmod_common common_{};
  cholmod_sparse matrix_{};
  cholmod_factor* factor_ = nullptr;
};

void measure(const bench::direct_problem& problem, const spla::direct::ordering& order) {
  const spla::direct::cholesky_analysis analysis(problem.A, order);
  const int repeats = analysis.cost().flops < 2e11 ? 3 : 1;
  host_vector x;
  double refactor = 0;
  double solve = 0;
  {
    spla::direct::cholesky factor(problem.A, analysis);
    refactor = milliseconds(repeats, [&] { factor.refactor(problem.A); });
    solve = milliseconds(3, [&] { factor.solve(x, problem.b); });
    problem.verify("spla", x);
  }
  cholmod_solver rival(problem.A, analysis.permutation());
  rival.refactor();
  const double rival_refactor = milliseconds(repeats, [&] { rival.refactor(); });
  const double rival_solve = milliseconds(3, [&] { rival.solve(x = problem.b); });
  problem.verify("CHOLMOD", x);
  std::printf("%-32s refactor %7.1f ms, CHOLMOD %7.1f (%.2f of its time); solve %5.1f, %5.1f\n",
              problem.name.c_str(), refactor, rival_refactor, refactor / rival_refactor, solve,
              rival_solve);
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Times sparse Cholesky against CHOLMOD.");
  bench::system_choices choices{{"poisson:40", "poisson:64", "elasticity:20", "elasticity:30"}};
  choices.add_to(app);
  CLI11_PARSE(app, argc, argv);
  choices.for_each(
      [&](const bench::direct_problem& problem) { measure(problem, choices.order()); });
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
