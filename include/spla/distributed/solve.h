// `spla::solve` for distributed operands; link `spla::dense` too.
#pragma once

#include <spla/distributed/detail/spread_methods.h>
#include <spla/solve/solver.h>

#include <concepts>
#include <utility>

namespace spla {

/// `solve` for a distributed A, with b on its row partition and x on its column partition, all of
/// one value type. It chooses and checks as in one process. CG uses
/// `distributed::smoothed_aggregation`, and BiCGStab with ILU(0) or multigrid a `block_jacobi`. Any
/// other method gathers A on rank 0, and counts as failed if that has too little memory.
///
/// Collective, and waits. Every rank gets the same report, apart from its times, or the same
/// exception. Also throws `invalid_input_exception` if a partition does not match, if a square A's
/// two partitions differ, or if the ranks' iteration limits do.
template <distributed_matrix_operand Matrix, distributed_vector_operand X,
          distributed_vector_operand B>
solve_report solve(const context& ctx, const Matrix& A, X& x, const B& b,
                   solve_options options = {}) {
  using namespace detail;
  using types = spread_types<Matrix>;
  using index = typename types::index;
  using value = typename types::value;
  using space = typename types::space;
  static_assert(library_value<value> && std::same_as<solve_value_t<X>, value> &&
                    std::same_as<solve_value_t<B>, value>,
                "spla: a distributed solve takes A, x and b of one floating-point type");
  require_one_space<Matrix, X, B>();
  rank_group& group = group_of(solve_call, A.row_partition());
  require_same_setting(solve_call, A, "iteration_limit", options.iteration_limit);
  if (A.row_partition().size() == A.column_partition().size()) require_square_system(solve_call, A);
  method_chooser<index, value, space, spread_methods<Matrix>> chooser((spread_methods<Matrix>(A)));
  chooser.options = std::move(options);
  group.together([&] {
    require_vector(solve_call, "x", x, "A", A.column_partition(), "columns");
    require_vector(solve_call, "b", b, "A", A.row_partition(), "rows");
    require_dense_call(ctx, space{}, solve_call);
    {
      const auto rows = detail::joined_rows<index, value>(ctx, solve_call, A);
      chooser.take(ctx, {ctx, solve_call, input_of(solve_call, rows.view())}, rows.halo);
    }
    const work_vector<value, space> side(ctx, b.local().size());
    const work_vector<value, space> solution(ctx, x.local().size());
    detail::load(ctx, space{}, solve_call, "b", b.local(), side.block());
    group.agree();
    if (A.num_rows != 0 && A.num_cols != 0) chooser.solve(ctx, side, solution.block());
    group.agree();
    blas::copy(ctx, solution.view(), x.local());
    wait_for_stream(ctx, space{});
  });
  return chooser.report;
}

template <distributed_matrix_operand Matrix, distributed_vector_operand X,
          distributed_vector_operand B>
solve_report solve(const Matrix& A, X& x, const B& b, solve_options options = {}) {
  return spla::solve(default_context(), A, x, b, std::move(options));
}

}  // namespace spla
