// Const plans that several threads use at once.
#include <spla/assembly_plan.h>
#include <spla/plan.h>
#include <spla/product_plan.h>
#include <spla/sum_plan.h>
#include <spla/triangular_solve.h>

#include <thread>

#include "layouts.h"

namespace test::shared_plans {
namespace {

using csr = spla::csr_matrix<int, double, space>;

TEST_CASE("every plan describes itself in one shape") {
  const csr A = entry_list<double>{3, 3, {{0, 0, 1}, {1, 1, 1}, {2, 0, 1}, {2, 2, 1}}}.csr();
  const csr B = entry_list<double>{3, 3, {{0, 1, 1}}}.csr();
  const auto check = [](const spla::description& found, std::string_view kind,
                        std::size_t entries) {
    CHECK(found.kind == kind);
    CHECK(found.rows == 3);
    CHECK(found.cols == 3);
    CHECK(found.entries == entries);
    CHECK(found.bytes >= entries * sizeof(int));
  };
  check(spla::spmv_plan(A).describe(), "plan", 4);
  check(spla::sum_plan(A, B).describe(), "sum plan", 5);
  check(spla::product_plan(A, B).describe(), "product plan", 2);
  const array<int> places{0, 2, 2};
  check(spla::assembly_plan(3, 3, places, places).describe(), "assembly plan", 2);
  check(spla::triangular_plan(A, spla::triangle::lower).describe(), "triangular plan", 4);
}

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
