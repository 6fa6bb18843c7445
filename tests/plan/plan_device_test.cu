// What only a device plan has: streams, graphs and an allocator.
#include <spla/array2d.h>
#include <spla/plan.h>

#include <memory>
#include <thread>

#include "plan_patterns.h"
#include "streams.h"

namespace test::plan_device {
namespace {

using doubles = std::vector<double>;
using plan_type = spla::spmv_plan<int, double, space>;
using spla::plan_storage;

TEST_CASE("a planned product is captured as kernels alone, and replays with new x and values") {
  std::mt19937 random(1);
  for (auto list : {sample<double>(), in_every_layout<double>(random)}) {
    for (const auto storage : {plan_storage::copy, plan_storage::no_copy}) {
      auto A = list.csr();
      plan_type plan(A, {.storage = storage});
      array<double> x(list.cols);
      array<double> y(list.rows);
      const lone_stream stream;
      const captured graph(stream,
                           [&] { spla::multiply(spla::context(stream.get()), plan, x, y); });
      CHECK(graph.has_only_kernels());
      for (int round = 0; round < 3; ++round) {
        const auto host_x = small_values<double>(random, list.cols);
        x = host_x;
        graph.replay();
        CHECK((y == list.times(host_x)));
        for (auto& e : list.entries) e.value = small_value<double>(random);
        spla::copy(list.csr(), A);
        plan.update_values(A);
      }
    }
  }
}

TEST_CASE("a plan refuses a change that its graph would miss") {
  const auto A = sample<double>().csr();
  spla::array2d<double, space> dense = A;
  plan_type copied(dense);
  plan_type following(A, {.storage = plan_storage::no_copy});
  const array<double> x(3, 1);
  array<double> y(4);
  const lone_stream stream;
  const spla::context ctx(stream.get());
  const captured graph(stream, [&] {
    spla::multiply(ctx, copied, x, y);
    spla::multiply(ctx, 1, following, x, 1, y);
  });
  dense(1, 1) = 7;
  check_throws<spla::invalid_input_exception>([&] { copied.update_values(dense); }, {"pattern"});
  const auto elsewhere = sample<double>().csr();
  check_throws<spla::invalid_input_exception>([&] { following.update_values(elsewhere); },
                                              {"graph"});
  graph.replay();
  CHECK(y == doubles{60, 0, 60, 300});
}

TEST_CASE("a planned product keeps to its stream, allocates nothing and does not wait") {
  std::mt19937 random(2);
  const auto list = in_every_layout<double>(random);
  const auto host_x = small_values<double>(random, list.cols);
  const auto A = list.csr();
  const array<double> ready_x = host_x;
  for (const auto storage : {plan_storage::copy, plan_storage::no_copy}) {
    const lone_stream stream;
    const auto allocator = std::make_shared<counting_allocator>();
    spla::context ctx(spla::context_options{.stream = stream.get(), .allocator = allocator});
    stream.stall();
    const plan_type plan(ctx, A, {.storage = storage});
    array<double> x(list.cols);
    array<double> y(list.rows);
    spla::multiply(plan, x, y);  // the driver waits while it loads a kernel
    ctx.trim();
    const std::size_t made = allocator->made;
    stream.stall();
    spla::copy(ctx, ready_x, x);
    spla::multiply(ctx, plan, x, y);
    CHECK(cudaStreamQuery(stream.get()) == cudaErrorNotReady);
    CHECK(allocator->made == made);
    CHECK((y == list.times(host_x)));
  }
}

TEST_CASE("whichever allocation fails, a plan throws, and nothing leaks") {
  std::mt19937 random(3);
  const auto list = in_every_layout<double>(random);
  const auto x = small_values<double>(random, list.cols);
  const doubles expected = list.times(x);
  const auto A = list.csr();
  int refusals = 0;
  for (std::size_t failing = 0;; ++failing) {
    const auto allocator = std::make_shared<counting_allocator>();
    allocator->failing = failing;
    try {
      const spla::context ctx(spla::context_options{.allocator = allocator});
      const plan_type plan(ctx, A);
      CHECK((product_with(plan, x) == expected));
      CHECK(plan.describe().storage == plan_storage::copy);
      break;
    } catch (const spla::runtime_exception&) {
      REQUIRE(allocator->made > failing);
      ++refusals;
    }
    CHECK(allocator->live == 0);
  }
  CHECK(refusals > 20);
}

TEST_CASE("graphs of one plan run beside each other and beside its own context") {
  std::mt19937 random(5);
  const auto list = in_every_layout<double>(random);
  const auto A = list.csr();
  for (const auto storage : {plan_storage::copy, plan_storage::no_copy}) {
    const lone_stream streams[3];
    const spla::context home(streams[2].get());
    const plan_type plan(home, A, {.storage = storage});
    std::vector<doubles> inputs;
    std::vector<array<double>> x;
    std::vector<array<double>> y;
    for (int i = 0; i < 3; ++i) {
      inputs.push_back(small_values<double>(random, list.cols));
      x.emplace_back(inputs.back());
      y.emplace_back(list.rows);
    }
    const auto add_product = [&](const spla::context& ctx, int i) {
      spla::multiply(ctx, 1, plan, x[i], 1, y[i]);
    };
    const captured first(streams[0], [&] { add_product(spla::context(streams[0].get()), 0); });
    const captured second(streams[1], [&] { add_product(spla::context(streams[1].get()), 1); });
    for (const lone_stream& stream : streams) stream.stall();
    for (int run = 0; run < 100; ++run) {
      first.replay();
      second.replay();
      add_product(home, 2);
    }
    for (int i = 0; i < 3; ++i) {
      auto expected = list.times(inputs[i]);
      for (double& element : expected) element *= 100;
      CHECK((y[i] == expected));
    }
  }
}

TEST_CASE("threads with their own streams share one plan") {
  std::mt19937 random(4);
  const auto list = in_every_layout<double>(random);
  const plan_type plan(list.csr());
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int t = 0; t < 4; ++t) {
    threads.emplace_back([&, host_x = small_values<double>(random, list.cols)] {
      const lone_stream stream;
      const spla::context ctx(stream.get());
      const array<double> x(ctx, host_x);
      array<double> y(ctx, list.rows);
      for (int run = 0; run < 200; ++run) spla::multiply(ctx, 1, plan, x, 1, y);
      auto expected = list.times(host_x);
      for (double& element : expected) element *= 200;
      CHECK((y == expected));
    });
  }
}

}  // namespace
}  // namespace test::plan_device
