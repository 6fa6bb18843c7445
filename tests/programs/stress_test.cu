// The whole library under threads, failing allocations and long use.
#include <malloc.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <future>
#include <memory>
#include <vector>

#include "reference.h"
#include "streams.h"
#include "stress_operations.h"

namespace stress_test {
namespace {

using namespace test::stress;
using numbers = std::vector<double>;

numbers result_of(const operation& each, const context& ctx, const inputs& in) {
  outputs out(ctx);
  each.call(ctx, in, out);
  return out.numbers(ctx);
}

// A call that does without some memory may round differently.
bool is_close(const numbers& a, const numbers& b) {
  return std::ranges::equal(
      a, b, [](double x, double y) { return std::abs(x - y) <= 1e-9 * (1 + std::abs(y)); });
}

// Calls attempt(ctx, throws) until no allocation is left to fail. Inside it, throws(call) runs the
// call with one allocation failing, and says whether it threw.
template <class Attempt>
void with_each_allocation_failing(const Attempt& attempt) {
  bool has_failed = true;
  for (std::size_t turn = 0; has_failed; ++turn) {
    CAPTURE(turn);
    const auto allocator = std::make_shared<test::counting_allocator>();
    attempt(context(nullptr, allocator), [&](const auto& call) {
      allocator->failing = allocator->made + turn;
      bool threw = false;
      try {
        call();
      } catch (const std::bad_alloc&) {
        threw = true;
      } catch (const spla::runtime_exception&) {
        threw = true;
      }
      has_failed = allocator->made > std::exchange(allocator->failing, SIZE_MAX);
      REQUIRE((has_failed || !threw));
      return threw;
    });
    REQUIRE(allocator->live == 0);
  }
}

TEST_CASE("eight threads on their own streams get the bits that one thread gets") {
  const inputs in;
  const std::vector<operation> all = operations();
  const auto run_all = [&](const context& ctx, std::size_t first) {
    std::vector<numbers> results(all.size());
    for (std::size_t k = first; k < first + all.size(); ++k) {
      results[k % all.size()] = result_of(all[k % all.size()], ctx, in);
    }
    return results;
  };
  const std::vector<numbers> expected = run_all(spla::default_context(), 0);
  const std::array<test::lone_stream, 8> streams;
  std::vector<std::future<std::vector<numbers>>> threads;
  threads.reserve(streams.size());
  for (const test::lone_stream& stream : streams) {
    // They start in pairs, so that both the same call and different ones meet.
    threads.push_back(std::async(std::launch::async, run_all, context(stream.get()),
                                 threads.size() / 2 * all.size() / 4));
  }
  for (auto& thread : threads) {
    const std::vector<numbers> results = thread.get();
    for (std::size_t k = 0; k < all.size(); ++k) {
      CHECK_MESSAGE(test::same_bits(results[k], expected[k]), all[k].name);
    }
  }
}

TEST_CASE("a call whose allocation fails throws, leaks nothing and leaves its outputs") {
  const inputs in;
  const numbers before = outputs(spla::default_context()).numbers(spla::default_context());
  for (const operation& each : operations()) {
    CAPTURE(each.name);
    const numbers expected = result_of(each, spla::default_context(), in);
    REQUIRE(expected != before);
    with_each_allocation_failing([&](const context& ctx, const auto& throws) {
      outputs out(ctx);
      const bool threw = throws([&] { each.call(ctx, in, out); });
      CAPTURE(threw);
      CHECK((threw ? out.numbers(ctx) == before : is_close(out.numbers(ctx), expected)));
    });
  }
}

TEST_CASE("an update whose allocation fails leaves the object as it was") {
  const inputs in;
  test::array<double> x(inputs::size);
  const auto effect_of = [&](const refreshable& object) {
    object.use(x);
    return test::to_std(x);
  };
  for (const refreshable_maker& each : refreshables()) {
    CAPTURE(each.name);
    const refreshable model = each.make(spla::default_context(), in);
    const numbers before = effect_of(model);
    model.refresh();
    const numbers after = effect_of(model);
    REQUIRE(after != before);
    with_each_allocation_failing([&](const context& ctx, const auto& throws) {
      const refreshable object = each.make(ctx, in);
      const bool threw = throws(object.refresh);
      CAPTURE(threw);
      CHECK(is_close(effect_of(object), threw ? before : after));
    });
  }
}

TEST_CASE("ten thousand solves keep memory level") {
  const inputs in;
  const test::lone_stream stream;
  const auto allocator = std::make_shared<test::counting_allocator>();
  const std::array contexts{context(stream.get()), context(stream.get(), allocator)};
  test::array<double> x(inputs::size);
  multigrid M(contexts[1], in.A);
  spla::direct::cholesky factor(contexts[1], in.A);
  std::size_t unconverged = 0;
  const auto solve = [&](int count) {
    for (int i = 0; i < count; ++i) {
      const context& ctx = contexts.at(i / 20 % 2);
      const matrix& A = i / 10 % 2 == 0 ? in.A : in.twice;
      if (i % 10 == 0) M.update_values(ctx, A);
      if (i % 10 == 0) factor.refactor(ctx, A);
      spla::blas::fill(ctx, x, 0.0);
      spla::monitor<double> monitor(ctx, in.b, 30, 1e-8);
      const spla::solve_result result =
          i % 2 == 0 ? spla::krylov::cg(ctx, A, x, in.b, monitor, M)
                     : spla::krylov::gmres(ctx, A, x, in.b, 5, monitor, factor);
      unconverged += result.converged() ? 0 : 1;
    }
  };
  solve(400);
  const std::size_t blocks = allocator->live;
  const std::size_t pooled = contexts[0].reserved_bytes();
  const std::size_t heap = mallinfo2().uordblks;
  solve(10'000);
  CHECK(unconverged == 0);
  CHECK(allocator->live == blocks);
  CHECK(contexts[0].reserved_bytes() == pooled);
  CHECK(mallinfo2().uordblks < heap + 160'000);  // less than the least block for each solve
}

}  // namespace
}  // namespace stress_test
