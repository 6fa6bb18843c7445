// Const plans that several threads use at once.
#include <spla/assembly_plan.h>
#include <spla/plan.h>
#include <spla/product_plan.h>
#include <spla/sum_plan.h>

#include <thread>

#include "layouts.h"

namespace test::shared_plans {
namespace {

using csr = spla::csr_matrix<int, double, space>;

TEST_CASE("threads share each kind of plan, with contexts of their own or with one") {
  std::mt19937 random(1);
  std::vector<int> lengths(200, 4);
  lengths[7] = 9000;
  const auto list = with_row_lengths<double>(random, lengths, 200);
  const auto triplets = list.coo();
  const csr unsorted = list.csr();
  const csr A = merged(list).csr();
  const spla::context home;
  const spla::spmv_plan copied(home, unsorted);
  const spla::spmv_plan following(home, unsorted, {.storage = spla::plan_storage::no_copy});
  const spla::sum_plan sum(A, A);
  const spla::product_plan product(A, A);
  const spla::assembly_plan assembly(200, 200, triplets.row_indices, triplets.column_indices);

  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int t = 0; t < 4; ++t) {
    threads.emplace_back([&, t, host_x = small_values<double>(random, list.cols)] {
      const spla::context ctx = t < 2 ? home : spla::context();
      const array<double> x(ctx, host_x);
      const auto check = [&](const auto& matrix, const std::vector<double>& expected,
                             int runs = 1) {
        array<double> y(ctx, list.rows);
        for (int run = 0; run < runs; ++run) spla::multiply(ctx, 1, matrix, x, 1, y);
        auto total = expected;
        for (double& element : total) element *= runs;
        CHECK((y == total));
      };
      const auto once = list.times(host_x);
      check(copied, once, 30);
      check(following, once, 30);
      csr C;
      sum.add(ctx, t + 1, A, -t, A, C);
      check(C, once);
      assembly.assemble(ctx, C, triplets.values);
      check(C, once);
      product.multiply(ctx, A, A, C);
      check(C, list.times(once));
    });
  }
}

}  // namespace
}  // namespace test::shared_plans
