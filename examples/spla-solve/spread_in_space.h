// A spread problem, written once for both memory spaces.
#pragma once

#include <spla/distributed.h>

#include <concepts>
#include <cstddef>
#include <memory>
#include <string>

#include "spread_problem.h"

namespace spla_solve {

template <class T, class Space>
class spread_problem_in final : public spread_problem {
  using vector = spla::distributed::vector<T, Space>;

 public:
  spread_problem_in(const input_file& matrix, const std::optional<input_file>& right_side)
      : A_(MPI_COMM_WORLD) {
    read(matrix, A_);
    x_ = vector(A_.column_partition());
    b_ = vector(A_.row_partition(), T(1));
    if (!right_side) return;
    read(*right_side, b_);
    if (b_.size() == A_.num_rows) return;
    throw bad_input(right_side->path() + " has " + std::to_string(b_.size()) +
                    " elements but the matrix has " + std::to_string(A_.num_rows) + " rows");
  }

  [[nodiscard]] description describe() const override {
    using namespace spla::detail;
    const spla::context& ctx = spla::default_context();
    description found{A_.num_rows, A_.num_cols, A_.num_entries, std::same_as<T, complex>};
    if (!found.is_square()) return found;
    spla::distributed::collectively(MPI_COMM_WORLD, [&] {
      const auto rows = joined_rows<int, T>(ctx, "spla-solve", A_);
      const auto own = square_part(rows.halo, ctx, "spla-solve", rows);
      const entry_counts counts = rows.halo.total(
          count_entries(ctx, input_of("spla-solve", own.view()), rows.values.size()));
      found.is_hermitian = counts.not_hermitian == 0;
      found.is_symmetric = counts.not_symmetric == 0;
      found.positive_diagonal = counts.positive_diagonal;
      found.negative_diagonal = counts.negative_diagonal;
      found.zero_diagonal = found.rows - counts.full_diagonal;
    });
    return found;
  }

  chosen_outcome solve(const solve_settings& settings) override try {
    return {spla::solve(A_, x_, b_, {.iteration_limit = settings.limit}), {}};
  } catch (const spla::numerical_exception& error) {
    if (error.cause() == spla::numerical_cause::not_finite) throw bad_input(error.what());
    return {{}, error.what()};
  }

  [[nodiscard]] double relative_residual() const override {
    vector residual(b_.partition(), b_.local());
    spla::multiply(-1.0, A_, x_, 1.0, residual);
    const double norm = spla::blas::nrm2(residual);
    return norm == 0 ? 0 : norm / spla::blas::nrm2(b_);
  }

  void write_solution(const std::string& path) const override {
    spla::io::write_matrix_market_file(x_, path);
  }

 private:
  template <class Target>
  static void read(const input_file& file, Target& target) {
    if (file.is_binary()) return spla::io::read_binary_file(target, file.path());
    spla::io::read_matrix_market_file(target, file.path());
  }

  spla::distributed::csr_matrix<int, T, Space> A_;
  vector x_;
  vector b_;
};

template <class Space>
std::unique_ptr<spread_problem> spread_in(const problem_files& files) {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): it has been opened
  const input_file& matrix = *files.matrix;
  if (files.is_complex)
    return std::make_unique<spread_problem_in<complex, Space>>(matrix, files.right_side);
  return std::make_unique<spread_problem_in<double, Space>>(matrix, files.right_side);
}

}  // namespace spla_solve
