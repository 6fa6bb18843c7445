// What the solvers promise on the device alone: streams, memory, and not waiting at every step.
#include <spla/gallery/poisson.h>
#include <spla/krylov/bicgstab.h>
#include <spla/krylov/cg.h>
#include <spla/krylov/gmres.h>
#include <thrust/device_ptr.h>

#include <memory>

#include "streams.h"
#include "systems.h"

namespace krylov_device_test {
namespace {

using test::array;
using matrix = spla::csr_matrix<int, double, spla::device_memory>;
using monitor = spla::monitor<double>;

__global__ void second_difference(int size, const double* x, double* y) {
  const auto i = static_cast<int>(threadIdx.x);
  y[i] = 2 * x[i] - (i > 0 ? x[i - 1] : 0) - (i + 1 < size ? x[i + 1] : 0);
}

// As a program written for CUSP has it: on the default stream.
struct stencil : spla::linear_operator<double, spla::device_memory> {
  explicit stencil(int size) : linear_operator(size, size) {}

  template <class X, class Y>
  void operator()(const X& x, Y& y) const {
    const auto size = static_cast<int>(num_rows);
    second_difference<<<1, size>>>(size, thrust::raw_pointer_cast(&x[0]),
                                   thrust::raw_pointer_cast(&y[0]));
  }
};

TEST_CASE("krylov: an operator on the default stream is ordered with the context's") {
  const test::lone_stream stream;
  const spla::context ctx(stream.get());
  const array<double> b(99, 1.0);
  array<double> x(99, 5.0);
  monitor watch(b, 200, 1e-10);
  stream.stall();
  spla::copy(ctx, spla::constant_array<double>(99, 0), x);
  CHECK(spla::krylov::cg(ctx, stencil(99), x, b, watch).iterations == 50);
  const std::vector<double> solution = test::to_std(x);
  for (int i = 0; i < 99; ++i) CHECK(solution[i] == doctest::Approx((i + 1) * (99 - i) / 2.0));
}

TEST_CASE("krylov: a COO view over Thrust's pointers serves the solver and its monitor") {
  using indices = spla::array1d_view<thrust::device_ptr<int>>;
  using values = spla::array1d_view<thrust::device_ptr<float>>;
  array<int> places(std::vector<int>{0, 0, 1, 1, 0, 1, 0, 1});
  array<float> numbers(std::vector<float>{2, -1, -1, 2, 0, 0, 0, 3});
  const thrust::device_ptr<int> i(places.raw_data());
  const thrust::device_ptr<float> v(numbers.raw_data());
  indices rows(i, i + 4);
  indices columns(i + 4, i + 8);
  values entries(v, v + 4);
  values x(v + 4, v + 6);
  values b(v + 6, v + 8);
  spla::coo_matrix_view<indices, indices, values> A(2, 2, 4, rows, columns, entries);
  spla::monitor<float> watch(b, 10, 1e-5, 0, false);
  spla::krylov::cg(A, x, b, watch);
  CHECK(watch.converged());
  CHECK(static_cast<float>(x[0]) == doctest::Approx(1));
  CHECK(static_cast<float>(x[1]) == doctest::Approx(2));
}

// Notes, each time that it is applied, how many steps the host has seen.
struct spy : spla::linear_operator<double, spla::device_memory> {
  spy(const matrix& given, const monitor& watched)
      : linear_operator(given.num_rows, given.num_cols), A(&given), watch(&watched) {}

  template <class X, class Y>
  void operator()(const spla::context& ctx, const X& x, Y& y) {
    if (seen.empty() || seen.back() != watch->iteration_count()) {
      seen.push_back(watch->iteration_count());
    }
    spla::multiply(ctx, *A, x, y);
  }

  const matrix* A;
  const monitor* watch;
  std::vector<std::size_t> seen;
};

TEST_CASE("krylov: the host looks only now and then, and a solver object allocates once") {
  matrix A;
  spla::gallery::poisson5pt(A, 60, 60);
  const array<double> b(3600, 1.0);
  const auto allocator = std::make_shared<test::counting_allocator>();
  const spla::context ctx(nullptr, allocator);
  monitor watch(b, 2000, 1e-9);
  spy operand(A, watch);
  const auto check = [&](auto solver, auto& map) {
    array<double> x(3600);
    CHECK(solver.solve(ctx, map, x, b, monitor(b, 40, 1e-9)).iterations == 40);
    const std::size_t made = allocator->made;
    operand.seen.clear();
    const auto result = solver.solve(ctx, map, x, b, watch);
    CHECK(result.converged());
    CHECK(test::relative_residual(A, x, b) <= 1e-9);
    CHECK(allocator->made == made);
    CHECK(4 * operand.seen.size() < result.iterations);
  };
  check(spla::krylov::cg_solver(ctx, A), A);
  check(spla::krylov::cg_solver(ctx, operand), operand);
  check(spla::krylov::bicgstab_solver(ctx, operand), operand);
  check(spla::krylov::gmres_solver(ctx, operand, 40), operand);
}

TEST_CASE("krylov: whichever allocation fails, x is untouched or solved, and nothing leaks") {
  matrix A;
  spla::gallery::poisson7pt(A, 56, 56, 56);  // large enough to be planned
  const array<double> b(A.num_rows, 1.0);
  const array<double> zeros(A.num_rows);
  const auto allocator = std::make_shared<test::counting_allocator>();
  for (std::size_t failing = 0;; ++failing) {
    array<double> x = zeros;
    allocator->made = 0;
    allocator->failing = failing;
    try {
      const spla::context ctx(nullptr, allocator);
      const auto result = spla::krylov::cg(ctx, A, x, b, monitor(b, 500, 1e-2));
      CHECK(result.converged());
    } catch (const std::bad_alloc&) {
      CHECK(x == zeros);
    }
    CHECK(allocator->live == 0);
    if (allocator->made <= failing) break;
  }
}

}  // namespace
}  // namespace krylov_device_test
