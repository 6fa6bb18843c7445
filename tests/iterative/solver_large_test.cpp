// The solver cases that are too slow for the sanitizers and need no data.
#include <spla/gallery/poisson.h>
#include <spla/krylov/cg.h>

#include "systems.h"

#if !defined(__SANITIZE_ADDRESS__)
namespace solver_large_test {
namespace {

using test::array;

TEST_CASE("krylov: float CG does not believe its recurrence") {
  spla::csr_matrix<int, float, test::space> A;
  spla::gallery::poisson5pt(A, 256, 256);
  const array<float> b(A.num_rows, 1.0F);
  array<float> x(A.num_rows);
  spla::monitor<float> watch(b, 10000, 1e-10);
  const auto result = spla::krylov::cg(A, x, b, watch);
  CHECK(result.reason == spla::stop_reason::stagnation);
  CHECK(!watch.converged());
  CHECK(test::relative_residual(A, x, b) > 1e-10);
  CHECK(test::relative_residual(A, x, b) < 1e-2);
}

}  // namespace
}  // namespace solver_large_test
#endif
