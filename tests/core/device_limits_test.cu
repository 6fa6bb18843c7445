// What differs on other devices: less shared memory, and peers.
#include <spla/multiply.h>
#include <spla/plan.h>

#include <functional>

#include "layouts.h"
#include "plan_patterns.h"

namespace test::device_limits {
namespace {

// That of compute capability 7.5. A launch that asks for more throws.
spla::context with_little_shared_memory() {
  const spla::context ctx;
  spla::detail::device_resources::of(ctx).shared_bytes() = 64 << 10;
  return ctx;
}

TEST_CASE("a sparse product over a complex semiring fits in 64 KB of shared memory") {
  using complex = spla::complex<double>;
  std::mt19937 random(1);
  const auto left = merged(with_row_lengths<complex>(random, {1, 2, 4, 30}, 6));
  const auto right = merged(with_row_lengths<complex>(random, {5, 100, 400, 900, 1500, 20}, 2000));
  spla::csr_matrix<int, complex, space> C;
  spla::multiply(with_little_shared_memory(), left.csr(), right.csr(), C, std::identity(),
                 std::multiplies<>(), std::plus<>());
  const auto x = small_values<complex>(random, right.cols);
  array<complex> y(left.rows);
  spla::multiply(C, array<complex>(x), y);
  CHECK((y == left.times(right.times(x))));
}

TEST_CASE("each layout of a plan fits in 64 KB of shared memory") {
  std::mt19937 random(2);
  const auto list = in_every_layout<double>(random);
  const auto x = small_values<double>(random, list.cols);
  const spla::context ctx = with_little_shared_memory();
  const spla::spmv_plan plan(ctx, list.csr());
  array<double> y(list.rows);
  spla::multiply(ctx, plan, array<double>(x), y);
  CHECK((y == list.times(x)));
}

TEST_CASE("a pool is opened to each other device that can reach its own") {
  std::vector<int> opened;
  spla::detail::open_to_peers(
      1, 4, [](int peer, int device) { return device == 1 && peer != 2; },
      [&](int peer) { opened.push_back(peer); });
  CHECK(opened == std::vector{0, 3});
}

}  // namespace
}  // namespace test::device_limits
