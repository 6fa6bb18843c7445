// The rival of multigrid_host: hypre's BoomerAMG under CG or GMRES, on the ranks that mpirun
// starts. It is timed with several settings. Every solution is checked.
#include <HYPRE.h>
#include <HYPRE_parcsr_ls.h>
#include <mpi.h>

#include <iostream>
#include <numeric>

#include "direct_systems.h"

namespace {

constexpr double tolerance = 1e-8;
constexpr int most_steps = 150;

struct settings {
  const char* name;
  void (*apply)(HYPRE_Solver);
  bool is_for_symmetric;
};

void use_air(HYPRE_Solver M) {
  HYPRE_BoomerAMGSetRestriction(M, 1);
  HYPRE_BoomerAMGSetInterpType(M, 100);  // one point
}

constexpr std::array<settings, 3> all_settings{
    {{"defaults", [](HYPRE_Solver /*M*/) {}, true},
     {"aggressive", [](HYPRE_Solver M) { HYPRE_BoomerAMGSetAggNumLevels(M, 1); }, true},
     {"AIR", use_air, false}}};

// This rank's rows of a system, in hypre's form.
class shared_system {
 public:
  explicit shared_system(const bench::direct_problem& problem) : problem_(&problem) {
    const bench::host_matrix& A = problem.A;
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int first = static_cast<int>(A.num_rows * rank_ / ranks);
    const int last = static_cast<int>(A.num_rows * (rank_ + 1) / ranks) - 1;
    rows_.resize(last + 1 - first);
    std::iota(rows_.begin(), rows_.end(), first);
    std::vector<int> lengths;
    lengths.reserve(rows_.size());
    for (const int row : rows_) lengths.push_back(A.row_offsets[row + 1] - A.row_offsets[row]);
    HYPRE_IJMatrixCreate(MPI_COMM_WORLD, first, last, first, last, &A_);
    HYPRE_IJMatrixSetObjectType(A_, HYPRE_PARCSR);
    HYPRE_IJMatrixSetRowSizes(A_, lengths.data());
    HYPRE_IJMatrixInitialize(A_);
    HYPRE_IJMatrixSetValues(A_, count(), lengths.data(), rows_.data(),
                            &A.column_indices[A.row_offsets[first]],
                            &A.values[A.row_offsets[first]]);
    HYPRE_IJMatrixAssemble(A_);
    for (HYPRE_IJVector* vector : {&b_, &x_}) {
      HYPRE_IJVectorCreate(MPI_COMM_WORLD, first, last, vector);
      HYPRE_IJVectorSetObjectType(*vector, HYPRE_PARCSR);
      HYPRE_IJVectorInitialize(*vector);
      HYPRE_IJVectorSetValues(*vector, count(), rows_.data(), &problem.b[first]);
      HYPRE_IJVectorAssemble(*vector);
    }
  }

  shared_system(const shared_system&) = delete;
  shared_system& operator=(const shared_system&) = delete;

  ~shared_system() {
    HYPRE_IJMatrixDestroy(A_);
    HYPRE_IJVectorDestroy(b_);
    HYPRE_IJVectorDestroy(x_);
  }

  void measure(const settings& chosen) const {
    HYPRE_ParCSRMatrix A = nullptr;
    HYPRE_ParVector b = nullptr;
    HYPRE_ParVector x = nullptr;
    HYPRE_IJMatrixGetObject(A_, reinterpret_cast<void**>(&A));
    HYPRE_IJVectorGetObject(b_, reinterpret_cast<void**>(&b));
    HYPRE_IJVectorGetObject(x_, reinterpret_cast<void**>(&x));
    HYPRE_ParVectorSetConstantValues(x, 0);
    HYPRE_Solver M = nullptr;
    HYPRE_BoomerAMGCreate(&M);
    HYPRE_BoomerAMGSetTol(M, 0);
    HYPRE_BoomerAMGSetMaxIter(M, 1);
    chosen.apply(M);

    const bool uses_cg = problem_->is_symmetric;
    HYPRE_Solver solver = nullptr;
    const auto call = [&](auto for_cg, auto for_gmres, auto... arguments) {
      (uses_cg ? for_cg : for_gmres)(arguments...);
    };
    call(HYPRE_ParCSRPCGCreate, HYPRE_ParCSRGMRESCreate, MPI_COMM_WORLD, &solver);
    call(HYPRE_ParCSRPCGSetTwoNorm, HYPRE_ParCSRGMRESSetKDim, solver, uses_cg ? 1 : 30);
    call(HYPRE_ParCSRPCGSetTol, HYPRE_ParCSRGMRESSetTol, solver, tolerance);
    call(HYPRE_ParCSRPCGSetMaxIter, HYPRE_ParCSRGMRESSetMaxIter, solver, most_steps);
    call(HYPRE_ParCSRPCGSetPrecond, HYPRE_ParCSRGMRESSetPrecond, solver, HYPRE_BoomerAMGSolve,
         HYPRE_BoomerAMGSetup, M);
    MPI_Barrier(MPI_COMM_WORLD);
    const double set_up = bench::milliseconds(
        1, [&] { call(HYPRE_ParCSRPCGSetup, HYPRE_ParCSRGMRESSetup, solver, A, b, x); });
    const double solve = bench::milliseconds(
        1, [&] { call(HYPRE_ParCSRPCGSolve, HYPRE_ParCSRGMRESSolve, solver, A, b, x); });
    int steps = 0;
    call(HYPRE_ParCSRPCGGetNumIterations, HYPRE_ParCSRGMRESGetNumIterations, solver, &steps);
    call(HYPRE_ParCSRPCGDestroy, HYPRE_ParCSRGMRESDestroy, solver);
    HYPRE_BoomerAMGDestroy(M);
    HYPRE_ClearAllErrors();

    const bool is_right = problem_->relative_residual(solution()) <= 1.05 * tolerance;
    if (rank_ != 0) return;
    std::printf("%-26s %-10s %3d steps; set-up %7.0f, solve %7.0f, both %7.0f ms%s\n",
                problem_->name.c_str(), chosen.name, steps, set_up, solve, set_up + solve,
                is_right ? "" : "; it did not converge");
  }

 private:
  [[nodiscard]] int count() const { return static_cast<int>(rows_.size()); }

  [[nodiscard]] bench::host_vector solution() const {
    bench::host_vector x(problem_->A.num_rows);
    HYPRE_IJVectorGetValues(x_, count(), rows_.data(), &x[rows_.front()]);
    MPI_Allreduce(MPI_IN_PLACE, x.data(), static_cast<int>(x.size()), MPI_DOUBLE, MPI_SUM,
                  MPI_COMM_WORLD);
    return x;
  }

  const bench::direct_problem* problem_;
  int rank_ = 0;
  std::vector<int> rows_;
  HYPRE_IJMatrix A_ = nullptr;
  HYPRE_IJVector b_ = nullptr;
  HYPRE_IJVector x_ = nullptr;
};

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Times hypre's BoomerAMG.");
  bench::system_choices choices{bench::multigrid_systems()};
  choices.add_to(app, false);
  CLI11_PARSE(app, argc, argv);
  MPI_Init(&argc, &argv);
  HYPRE_Init();
  choices.for_each([](const bench::direct_problem& problem) {
    const shared_system system(problem);
    for (const settings& each : all_settings) {
      if (each.is_for_symmetric || !problem.is_symmetric) system.measure(each);
    }
  });
  HYPRE_Finalize();
  MPI_Finalize();
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
