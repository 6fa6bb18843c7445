#include <spla/blas.h>
#include <spla/dense.h>
#include <spla/multiply.h>
#include <spla/system.h>

#include <future>
#include <memory>

#include "dense_reference.h"
#include "streams.h"

namespace test::dense::device {
namespace {

namespace la = spla::dense;
using invalid = spla::invalid_input_exception;
using host = spla::host_memory;
constexpr precision doubles = precision_of<double>;

template <class Context, class Matrix, class Check>
void for_each_factor(const Context& ctx, const Matrix& A, const Check& check) {
  check(la::cholesky(ctx, A));
  check(la::lu(ctx, A));
  check(la::qr(ctx, A));
  check(la::mixed_cholesky(ctx, A));
}

// Runs every solver on a positive definite A, and checks what it gives. `prepare` comes before each
// call.
template <class T, class Space, class Context, class Prepare>
void check_every_solver(const Context& ctx, std::size_t n, const Prepare& prepare) {
  constexpr precision type = precision_of<T>;
  const matrix A = positive_definite(type, n);
  const matrix b = random_matrix(type, n, 3, 1);
  const auto input = stored<T, column_major, Space>(A);
  const auto right = stored<T, column_major, Space>(b);
  using result = owner<T, column_major, Space>;
  const auto read = [&](const auto& output) {
    ctx.synchronize();
    return seen(output);
  };
  const auto check_solution = [&](const auto& solve) {
    result x(n, 3);
    prepare();
    solve(x);
    CHECK(solve_residual(type, A, read(x), b) < threshold);
  };
  check_solution([&](result& x) { la::cholesky(ctx, input).solve(ctx, x, right); });
  check_solution([&](result& x) { la::solve(ctx, input, x, right); });
  check_solution([&](result& x) { la::qr(ctx, input).solve(ctx, x, right); });
  check_solution([&](result& x) { la::least_squares(ctx, input, x, right); });
  if constexpr (!type.single) {
    check_solution([&](result& x) { la::mixed_cholesky(ctx, input).solve(ctx, x, right); });
  }

  result U;
  result Vh;
  spla::array1d<real_of<T>, Space> s;
  prepare();
  la::inverse(ctx, input, U);
  CHECK(solve_residual(type, A, read(U), identity(n)) < threshold);
  for (const auto method : {la::svd_method::standard, la::svd_method::polar}) {
    prepare();
    la::svd(ctx, input, U, s, Vh, {.method = method});
    CHECK(distance(type, read(U) * diagonal(read(s), n, n) * read(Vh), A) < threshold);
  }
  prepare();
  la::eigh(ctx, input, s, U);
  CHECK(distance(type, read(U) * diagonal(read(s), n, n) * adjoint(read(U)), A) < threshold);
  CHECK(seen(input) == A);
}

TEST_CASE("host data is solved on the GPU only through on_device") {
  const auto allocator = std::make_shared<counting_allocator>();
  const spla::context ctx(nullptr, allocator);
  check_every_solver<double, host>(ctx, 40, [] {});
  CHECK(allocator->made == 0);
  check_every_solver<double, host>(spla::dense::on_device(ctx), 40, [] {});
  CHECK(allocator->made > 0);

  const matrix A = general(doubles, 9, 9);
  const matrix b = random_matrix(doubles, 9, 1, 2);
  spla::array1d<double, host> x;
  la::solve(spla::dense::on_device(), stored<double, row_major, host>(A, 2), x,
            stored_vector<double, host>(b));
  CHECK(solve_residual(doubles, A, seen(x), b) < threshold);
}

TEST_CASE("the host and the device report a bad element in the same words") {
  for (spoiled_matrix& bad : spoiled(doubles, general(doubles, 70, 40))) {
    bad.A(69, 39) = bad.A(bad.row, bad.column);
    const auto A = stored<double, column_major, host>(bad.A);
    spla::array1d<double, host> s;
    const failure on_gpu = failure_of([&] { la::svd(spla::dense::on_device(), A, s); });
    check_not_finite(on_gpu, bad.row, bad.column);
    CHECK(on_gpu.message == failure_of([&] { la::svd(A, s); }).message);
  }
}

TEST_CASE("dense work stays in order on a non-blocking stream behind a slow kernel") {
  const lone_stream stream;
  const spla::context ctx(stream.get());
  const matrix A = positive_definite(doubles, 40);
  const auto source = stored<double>(A);
  const auto unit = stored<double>(identity(40));
  owner<double> input(40, 40);
  owner<double> x(40, 40);
  // Twice, since loading a kernel for the first time waits for the device and would hide a fault.
  for (const double scale : {2, 3}) {
    check_every_solver<double, space>(ctx, 40, [&] { stream.stall(); });
    check_every_solver<double, host>(spla::dense::on_device(ctx), 40, [&] { stream.stall(); });
    stream.stall();
    spla::multiply(ctx, scale, source, unit, 0.0, input);
    la::solve(ctx, input, x, source);
    ctx.synchronize();
    CHECK(distance(doubles, scale * seen(x), identity(40)) < threshold);
  }
}

TEST_CASE("a one-line solve frees its memory without waiting for other streams") {
  const lone_stream stream;
  const lone_stream other;
  const spla::context ctx(stream.get());
  const matrix A = positive_definite(doubles, 40);
  const auto input = stored<double>(A);
  owner<double> x(40, 40);
  la::solve(ctx, input, x, input);  // loading a kernel for the first time does wait
  for (int k = 0; k < 40; ++k) other.stall();
  la::solve(ctx, input, x, input);
  CHECK(cudaStreamQuery(other.get()) == cudaErrorNotReady);
  CHECK(distance(doubles, seen(x), identity(40)) < threshold);
}

TEST_CASE("update_values is refactor, and with no context it sees the work of every stream") {
  const lone_stream stream;
  const spla::context ctx(stream.get());
  const auto source = stored<double>(positive_definite(doubles, 40));
  const auto unit = stored<double>(identity(40));
  owner<double> input(40, 40);
  owner<double> x(40, 40);
  la::lu factor(unit);
  for (const double scale : {2, 3}) {
    stream.stall();
    spla::multiply(ctx, scale, source, unit, 0.0, input);
    factor.update_values(input);
    factor.solve(x, source);
    CHECK(distance(doubles, scale * seen(x), identity(40)) < threshold);
  }
}

TEST_CASE("eight threads solve at once, each with its context") {
  std::vector<std::future<void>> threads;
  threads.reserve(8);
  for (std::size_t t = 0; t < 8; ++t) {
    threads.push_back(std::async(std::launch::async, [t] {
      const lone_stream stream;
      const spla::context ctx(stream.get());
      for (int round = 0; round < 3; ++round) check_every_solver<double, space>(ctx, 60 + t, [] {});
    }));
  }
  for (auto& thread : threads) CHECK_NOTHROW(thread.get());
}

TEST_CASE("a repeated solve or refactor allocates nothing, and every block goes back") {
  const matrix A = positive_definite(doubles, 100);
  const matrix b = random_matrix(doubles, 100, 3, 3);
  const auto input = stored<double>(A);
  const auto right = stored<double>(b);
  owner<double> x(100, 3);
  const auto allocator = std::make_shared<counting_allocator>();
  {
    const spla::context ctx(nullptr, allocator);
    for_each_factor(ctx, input, [&](auto factor) {
      factor.solve(ctx, x, right);
      const std::size_t made = allocator->made;
      for (int round = 0; round < 10; ++round) {
        factor.refactor(ctx, input);
        factor.solve(ctx, x, right);
      }
      CHECK(allocator->made == made);
      CHECK(solve_residual(doubles, A, seen(x), b) < threshold);
    });
  }
  CHECK(allocator->live == 0);
}

TEST_CASE("one deterministic handle serves 1000 solves") {
  const spla::context ctx;
  const matrix A = general(doubles, 8, 8);
  const matrix b = random_matrix(doubles, 8, 1, 4);
  const auto input = stored<double>(A);
  const auto right = stored<double>(b);
  owner<double> x;
  la::solve(ctx, input, x, right);
  cusolverDnHandle_t handle = spla::cusolver::handle(ctx);
  const std::size_t reserved = ctx.reserved_bytes();
  for (int round = 0; round < 1000; ++round) la::solve(ctx, input, x, right);
  CHECK(spla::cusolver::handle(ctx) == handle);
  CHECK(ctx.reserved_bytes() == reserved);
  CHECK(solve_residual(doubles, A, seen(x), b) < threshold);

  auto mode = CUSOLVER_ALLOW_NON_DETERMINISTIC_RESULTS;
  REQUIRE(cusolverDnGetDeterministicMode(handle, &mode) == CUSOLVER_STATUS_SUCCESS);
  CHECK(mode == CUSOLVER_DETERMINISTIC_RESULTS);
}

// Fills each block, and a guard on each side, with bytes that read as NaN. Counts the guards that
// come back changed.
struct guarding_allocator final : spla::device_allocator {
  static constexpr std::size_t guard = 4096;
  static constexpr unsigned char pattern = 0xff;
  std::size_t intact = 0;
  std::size_t broken = 0;

  void* allocate(std::size_t bytes, spla::stream_handle stream) override {
    char* block = nullptr;
    if (cudaMalloc(&block, bytes + 2 * guard) != cudaSuccess) throw std::bad_alloc();
    cudaMemsetAsync(block, pattern, bytes + 2 * guard, stream);
    return block + guard;
  }

  void deallocate(void* block, std::size_t bytes, spla::stream_handle stream) noexcept override {
    char* start = static_cast<char*>(block) - guard;
    cudaStreamSynchronize(stream);
    for (const char* edge : {start, start + guard + bytes}) {
      std::vector<unsigned char> found(guard);
      cudaMemcpy(found.data(), edge, guard, cudaMemcpyDeviceToHost);
      ++(found == std::vector<unsigned char>(guard, pattern) ? intact : broken);
    }
    cudaFree(start);
  }
};

TEST_CASE_TEMPLATE("no solver writes outside its workspace", T, float, spla::complex<double>) {
  const auto allocator = std::make_shared<guarding_allocator>();
  for (const std::size_t n : {1, 33, 200}) {
    const spla::context ctx(nullptr, allocator);
    // Scratch space only grows, and what is left from a larger call would hide an overrun.
    check_every_solver<T, space>(ctx, n, [&] { ctx.trim(); });
  }
  CHECK(allocator->intact > 0);
  CHECK(allocator->broken == 0);
}

TEST_CASE("a capturing stream is refused, and the capture survives") {
  const lone_stream stream;
  const spla::context ctx(stream.get());
  const auto A = stored<double>(identity(4));
  const auto b = stored<double>(filled(4, 1, 1));
  owner<double> x(4, 1);
  owner<double> U(4, 4);
  owner<double> Vh(4, 4);
  array<double> s(4);
  const auto check_refused = [&](const auto& call) {
    REQUIRE(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal) == cudaSuccess);
    check_throws<invalid>(call, {"captur"});
    cudaGraph_t graph = nullptr;
    REQUIRE(cudaStreamEndCapture(stream.get(), &graph) == cudaSuccess);
    cudaGraphDestroy(graph);
  };
  for_each_factor(ctx, A, [&](auto factor) {
    check_refused([&] { return decltype(factor)(ctx, A); });
    check_refused([&] { factor.solve(ctx, x, b); });
    check_refused([&] { factor.refactor(ctx, A); });
  });
  check_refused([&] { la::solve(ctx, A, x, b); });
  check_refused([&] { la::least_squares(ctx, A, x, b); });
  check_refused([&] { la::inverse(ctx, A, U); });
  check_refused([&] { return la::determinant(ctx, A); });
  check_refused([&] { la::svd(ctx, A, U, s, Vh); });
  check_refused([&] { la::eigh(ctx, A, s, U); });
  la::solve(ctx, A, x, b);
  ctx.synchronize();
  CHECK(seen(x) == filled(4, 1, 1));
}

TEST_CASE("shapes past the libraries' limits are refused before any memory is touched") {
  const auto allocator = std::make_shared<counting_allocator>();
  allocator->failing = 0;
  const spla::context ctx(nullptr, allocator);
  const array<double> small(16);
  const auto claimed = [&](std::size_t rows, std::size_t cols) {
    return spla::make_array2d_view(
        rows, cols, rows, spla::device_view(small.raw_data(), rows * cols), column_major());
  };
  // 46341 is the least n whose square passes 2^31 - 1.
  const auto square = claimed(46341, 46341);
  const auto tall = claimed(std::size_t{1} << 31U, 1);
  owner<double> x;
  CHECK_THROWS_AS(la::lu(ctx, square), invalid);
  CHECK_THROWS_AS(la::solve(ctx, square, x, claimed(46341, 1)), invalid);
  CHECK_THROWS_AS(la::inverse(ctx, square, x), invalid);
  CHECK_THROWS_AS(static_cast<void>(la::determinant(ctx, square)), invalid);
  CHECK_THROWS_AS(la::qr(ctx, tall), invalid);
  CHECK_THROWS_AS(la::least_squares(ctx, tall, x, tall), invalid);
  CHECK(allocator->made == 0);
}

// Random signs in a column-major A, and b = A x for x(j) = j % 5 - 2.
__global__ void fill_tall_system(std::size_t rows, int cols, float* A, float* b) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= rows) return;
  std::size_t state = i;
  float sum = 0;
  for (int j = 0; j < cols; ++j) {
    state = (state ^ (state >> 29U)) * 0x9e3779b97f4a7c15U + 1;
    const float sign = (state >> 63U) != 0 ? -1.0F : 1.0F;
    A[j * rows + i] = sign;
    sum += sign * static_cast<float>(j % 5 - 2);
  }
  b[i] = sum;
}

bool gpu_is_small() {
  const auto found = spla::devices();
  return found.empty() || found.front().memory_bytes < 38'000'000'000;
}

TEST_CASE("least squares with more than 2^31 elements (big)" * doctest::skip(gpu_is_small())) {
  constexpr std::size_t rows = 8'400'000;
  constexpr int cols = 256;
  const spla::context ctx;
  owner<float> A(ctx, rows, cols);
  array<float> b(ctx, rows);
  fill_tall_system<<<rows / 256 + 1, 256>>>(rows, cols, A.values.raw_data(), b.raw_data());
  array<float> x;
  CHECK(la::least_squares(ctx, A, x, b) == cols);
  const matrix wanted = tabulate(cols, 1, [](auto j, auto) { return j % 5 - 2.0; });
  CHECK(one_norm(seen(x) - wanted) < 1e-3 * one_norm(wanted));
}

TEST_CASE("least squares past a million rows or columns, where Q is applied without cuSOLVER") {
  using T = spla::complex<double>;
  constexpr precision type = precision_of<T>;
  const matrix tall = random_matrix(type, 1'100'000, 3, 31);
  const matrix wanted = random_matrix(type, 3, 2, 32);
  const matrix spanned = tall * wanted;
  owner<T> x;
  CHECK(la::least_squares(stored<T>(tall), x, stored<T>(spanned)) == 3);
  CHECK(one_norm(seen(x) - wanted) < 1e-12 * one_norm(wanted));
  // The shortest solution of a wide system lies in the span of its rows.
  const matrix wide = adjoint(tall);
  owner<T> shortest;
  CHECK(la::least_squares(stored<T>(wide), shortest, stored<T>(wide * spanned)) == 3);
  CHECK(one_norm(seen(shortest) - spanned) < 1e-12 * one_norm(spanned));
}

}  // namespace
}  // namespace test::dense::device
