// Sparse algebra on a stream of its own, and with little memory.
#include <spla/assembly_plan.h>
#include <spla/elementwise.h>
#include <spla/product_plan.h>
#include <spla/transpose.h>

#include <memory>

#include "reference.h"
#include "streams.h"

namespace test::algebra_device {
namespace {

using csr = spla::csr_matrix<int, double, space>;

// Refuses every block past a size.
struct small_blocks final : spla::device_allocator {
  std::size_t largest = 0;
  std::size_t refused = 0;
  counting_allocator blocks;

  void* allocate(std::size_t bytes, spla::stream_handle stream) override {
    if (bytes <= largest) return blocks.allocate(bytes, stream);
    ++refused;
    throw std::bad_alloc();
  }

  void deallocate(void* block, std::size_t bytes, spla::stream_handle stream) noexcept override {
    blocks.deallocate(block, bytes, stream);
  }
};

TEST_CASE("a product whose terms do not fit in memory is worked in slices") {
  std::mt19937 random(1);
  const auto a = with_row_lengths<double>(random, std::vector<int>(30, 150), 150);
  const auto b = with_row_lengths<double>(random, std::vector<int>(150, 600), 3000);
  const auto allocator = std::make_shared<small_blocks>();
  allocator->largest = 2 << 20;  // the terms need 12 MB, and C's values 0.7
  const spla::context ctx(spla::context_options{.allocator = allocator});
  csr C;
  spla::multiply(ctx, a.csr(), b.csr(), C);
  CHECK(allocator->refused > 0);
  const auto x = small_values<double>(random, b.cols);
  array<double> y(a.rows);
  spla::multiply(C, array<double>(x), y);
  CHECK((y == a.times(b.times(x))));
}

TEST_CASE("sparse algebra keeps to its stream, and re-assembly neither allocates nor waits") {
  std::mt19937 random(2);
  const auto list = with_row_lengths<double>(random, std::vector<int>(400, 12), 400);
  const auto triplets = list.coo();
  const auto x = small_values<double>(random, list.cols);
  const lone_stream stream;
  const auto allocator = std::make_shared<counting_allocator>();
  const spla::context ctx(spla::context_options{.stream = stream.get(), .allocator = allocator});
  const spla::assembly_plan plan(ctx, 400, 400, triplets.row_indices, triplets.column_indices);
  array<double> values(triplets.num_entries);
  csr A;
  plan.assemble(ctx, A, values);
  spla::copy(ctx, triplets.values, values);  // the driver waits while it loads a kernel

  const std::size_t made = allocator->made;
  stream.stall();
  plan.assemble(ctx, A, values);
  CHECK(cudaStreamQuery(stream.get()) == cudaErrorNotReady);
  CHECK(allocator->made == made);
  csr B;
  csr C;
  spla::transpose(ctx, A, B);
  stream.stall();
  spla::multiply(ctx, A, spla::transposed(B), C);
  stream.stall();
  spla::subtract(ctx, C, A, C);
  ctx.synchronize();

  auto expected = list.times(list.times(x));
  std::ranges::transform(expected, list.times(x), expected.begin(), std::minus<>());
  array<double> y(list.rows);
  spla::multiply(C, array<double>(x), y);
  CHECK((y == expected));
}

}  // namespace
}  // namespace test::algebra_device
