#include <spla/array2d.h>
#include <spla/views/overlap.h>

#include <set>
#include <sstream>
#include <thread>

#include "reference.h"

namespace test::core {
namespace {

static_assert(alignof(spla::complex<double>) == 16);
static_assert(std::is_base_of_v<spla::runtime_exception, spla::cuda_exception>);
static_assert(std::is_base_of_v<spla::runtime_exception, spla::numerical_exception>);

TEST_CASE("sizes are multiplied in 64 bits, and checked") {
  CHECK(spla::detail::checked_product("test", 46341, 46341) == 2147488281U);
  check_throws<spla::invalid_input_exception>(
      [] { return spla::array2d<float, space>(std::size_t{1} << 32U, std::size_t{1} << 32U); },
      {"overflows"});
}

TEST_CASE("complex arithmetic agrees with std::complex") {
  std::mt19937 random(1);
  for (int round = 0; round < 100; ++round) {
    const auto a = small_value<std::complex<double>>(random);
    const auto b = small_value<std::complex<double>>(random) + 0.5;
    const spla::complex<double> x = a;
    const spla::complex<double> y = b;
    CHECK(x + y == a + b);
    CHECK(x - y == a - b);
    CHECK(x * y == a * b);
    CHECK(2.0 * spla::conj(x) == 2.0 * std::conj(a));
    CHECK(spla::abs(x / y - a / b) <= 1e-14);
    CHECK(spla::arg(y) == doctest::Approx(std::arg(b)));
    CHECK(spla::norm(x) == doctest::Approx(std::norm(a)));
  }
  const spla::complex<double> huge(0x1p1000, 0x1p1000);
  CHECK(huge / huge == spla::complex<double>(1));
  std::stringstream text;
  spla::complex<float> read;
  text << spla::complex<float>(1, -2);
  text >> read;
  CHECK(read == spla::complex<float>(1, -2));
}

TEST_CASE("overlap agrees with a comparison of addresses") {
  std::mt19937 random(2);
  std::vector<int> memory(80);
  const auto random_block = [&](std::set<const int*>& addresses) {
    const std::size_t cols = below(random, 4);
    const auto block = spla::make_array2d_view(
        below(random, 6), cols, cols + below(random, 5),
        spla::make_array1d_view(memory.begin() + below(random, 30), memory.end()));
    for (std::size_t k = 0; k < block.num_entries; ++k)
      addresses.insert(&block(k / cols, k % cols));
    return block;
  };
  for (int round = 0; round < 5000; ++round) {
    std::set<const int*> addresses;
    const auto a = random_block(addresses);
    const auto b = random_block(addresses);
    REQUIRE(spla::detail::share_memory(a, b) == (addresses.size() < a.num_entries + b.num_entries));
  }
}

TEST_CASE("each thread has a default context, which passes to a later thread") {
  const spla::context* const mine = &spla::default_context();
  const spla::context* first = nullptr;
  const spla::context* second = nullptr;
  std::thread([&] { first = &spla::default_context(); }).join();
  std::thread([&] { second = &spla::default_context(); }).join();
  CHECK(first != mine);
  CHECK(second == first);
}

TEST_CASE("host work leaves a context without a device") {
  const spla::context ctx;
  const array<int> a(ctx, 3, 1);
  ctx.synchronize();
  CHECK(ctx.device() == spla::current_device);
  CHECK(ctx.reserved_bytes() == 0);
}

}  // namespace
}  // namespace test::core
