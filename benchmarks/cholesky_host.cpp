// direct::cholesky against CHOLMOD in the same order and on the same BLAS, and the fill of spla's
// minimum degree against SuiteSparse AMD's. Every solution is checked.
#include <spla/elementwise.h>
#include <spla/io/matrix_market.h>
#include <suitesparse/amd.h>
#include <suitesparse/cholmod.h>

#include <complex>
#include <cstdio>
#include <filesystem>
#include <iostream>

#include "cholesky_problems.h"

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
  std::cout.flush();
}

// Of the pattern of A + A^T.
void compare_fill(const std::filesystem::path& path) {
  spla::csr_matrix<int, std::complex<double>, spla::host_memory> given;
  spla::io::read_matrix_market_file(given, path);
  if (given.num_rows != given.num_cols) return;
  host_matrix half(given.num_rows, given.num_cols, given.num_entries);
  half.row_offsets = given.row_offsets;
  half.column_indices = given.column_indices;
  host_matrix A;
  spla::add(half, spla::transposed(half), A);
  std::vector<int> order(A.num_rows);
  if (amd_order(static_cast<int>(A.num_rows), A.row_offsets.raw_data(), A.column_indices.raw_data(),
                order.data(), nullptr, nullptr) != AMD_OK) {
    throw std::runtime_error("AMD failed");
  }
  const permutation P(A.num_rows, spla::detail::inverse_permutation(order));
  const std::size_t own = spla::direct::cholesky_analysis(A).cost().entries;
  const std::size_t rival = spla::direct::cholesky_analysis(A, P).cost().entries;
  std::printf("%-32s entries of L %9zu, AMD %9zu (%.3f)\n", path.stem().stem().c_str(), own, rival,
              static_cast<double>(own) / static_cast<double>(rival));
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Times sparse Cholesky against CHOLMOD or, given files, compares fill with AMD's.");
  bench::cholesky_choices choices;
  choices.add_to(app);
  std::vector<std::filesystem::path> files;
  app.add_option("files", files, "Matrix Market files")->check(CLI::ExistingFile);
  CLI11_PARSE(app, argc, argv);
  for (const auto& path : files) compare_fill(path);
  if (files.empty()) choices.for_each(measure);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
