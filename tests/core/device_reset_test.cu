// Work before and after `cudaDeviceReset`, which would end any other test in its program.
#include <spla/blas.h>
#include <spla/multiply.h>
#include <spla/vendor.h>

#include "reference.h"

namespace test::device_reset {
namespace {

// Uses the pool, the scratch memory and a vendor's handle.
void check_work(const spla::context& ctx) {
  const auto A = sample<double>().csr();
  const array<double> x(ctx, 3, 1.0);
  array<double> y(ctx, 4);
  spla::multiply(ctx, A, x, y);
  CHECK(spla::blas::nrm1(ctx, y) == 210);
  double sum = 0;
  CHECK(cublasDasum(spla::cublas::handle(ctx), 4, y.raw_data(), 1, &sum) == CUBLAS_STATUS_SUCCESS);
  CHECK(sum == 210);
}

TEST_CASE("contexts work again after a reset, and may be destroyed after one") {
  const spla::context own;
  for (int round = 0; round < 2; ++round) {
    check_work(spla::default_context());
    check_work(own);
    REQUIRE(cudaDeviceReset() == cudaSuccess);
  }
}

}  // namespace
}  // namespace test::device_reset
