// spla-solve: solves a sparse system from a file. docs/spla-solve.md is its manual.
#include <exception>
#include <new>
#include <optional>
#include <string>
#include <vector>

#include "input.h"
#include "output_paths.h"
#include "solve.h"

#if defined(SPLA_SOLVE_WITH_MPI)
#include "solve_on_ranks.h"
#endif

namespace spla_solve {
namespace {

template <class T>
problem<T> read_problem(const input_file& matrix, const std::optional<input_file>& right_side) {
  problem<T> system{read_matrix<T>(matrix), {}};
  const std::size_t rows = system.A.num_rows;
  system.b = right_side ? read_right_side<T>(*right_side, rows) : std::vector<T>(rows, T(1));
  return system;
}

exit_status run(const std::vector<std::string>& arguments, report& out) try {
  const options given = parse_options(arguments);
  if (!given.help.empty()) {
    out.help(given.help);
    return exit_status::success;
  }
#if defined(SPLA_SOLVE_WITH_MPI)
  if (mpi_launch::has_several_ranks()) return solve_on_ranks(given, out);
#endif
  const input_file matrix(given.matrix);
  std::optional<input_file> right_side;
  if (!given.right_side.empty()) right_side.emplace(given.right_side);
  check_output_paths(given);
  const std::string gpu = choose_gpu(given.space);
  if (matrix.is_complex() || (right_side && right_side->is_complex())) {
    return solve(read_problem<complex>(matrix, right_side), given, gpu, out);
  }
  return solve(read_problem<double>(matrix, right_side), given, gpu, out);
} catch (const bad_input& error) {
  return out.error(exit_status::bad_input, error.what());
} catch (const spla::io_exception& error) {
  return out.error(exit_status::bad_input, error.what());
} catch (const std::bad_alloc&) {
  return out.error(exit_status::failure, "out of memory");
} catch (const std::exception& error) {
  return out.error(exit_status::failure, error.what());
}

}  // namespace
}  // namespace spla_solve

int main(int argc, char** argv) {
  using namespace spla_solve;
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  report out(asks_for_json(arguments));
#if defined(SPLA_SOLVE_WITH_MPI)
  const mpi_launch launch(out);
#endif
  const exit_status status = run(arguments, out);
  return static_cast<int>(out.finish() ? status : exit_status::failure);
}
