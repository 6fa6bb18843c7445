// What only a device has: streams, and memory that can run out on one rank.
#include <spla/distributed.h>
#include <spla/krylov/gmres.h>
#include <spla/system.h>

#include <cstddef>
#include <exception>
#include <memory>
#include <random>
#include <vector>

#include "ranks.h"
#include "streams.h"
#include "systems.h"

TEST_CASE("ranks take the GPUs in turn") {
  const int device = spla::distributed::select_device(test::world());
  CHECK(device == test::my_rank() % static_cast<int>(spla::devices().size()));
  int current = -1;
  CHECK(cudaGetDevice(&current) == cudaSuccess);
  CHECK(current == device);
}

TEST_CASE("halos keep the order of each stream") {
  std::mt19937 random(21);
  constexpr int size = 20000;
  const auto whole = test::with_row_lengths<double>(random, std::vector<int>(size, 4), size);
  const auto runs = spla::distributed::partition::even(test::world(), size);
  const test::lone_stream first_stream;
  const test::lone_stream second_stream;
  const spla::context first(first_stream.get());
  const spla::context second(second_stream.get());
  const test::spread_matrix<double> A(first, test::world(), test::own_rows(runs, whole));
  test::spread_vector<double> x(first, runs);
  test::spread_vector<double> y(first, runs);
  test::spread_vector<double> z(first, runs);
  const test::spread_vector<double> threes(first, runs, 3.0);

  first_stream.stall();
  spla::blas::fill(first, x, 1);
  spla::multiply(first, A, x, y);
  if (test::is_last_rank()) first_stream.stall();
  spla::multiply(first, A, y, x);
  spla::multiply(second, A, threes, z);
  first.synchronize();
  second.synchronize();
  CHECK(test::joined(x) == whole.times(whole.times(std::vector<double>(size, 1))));
  CHECK(test::joined(z) == whole.times(std::vector<double>(size, 3)));
}

TEST_CASE("sums stay on the device if each rank has a GPU, and give MPI's answers") {
  std::mt19937 random(23);
  const auto whole = test::dominant_matrix<double>(random, 200, true);
  const auto runs = spla::distributed::partition::even(test::world(), whole.rows);
  const test::spread_matrix<double> A(test::world(), test::own_rows(runs, whole));
  const auto b = test::spread(runs, whole.times(std::vector<double>(whole.rows, 1)));
  const auto steps = [&] {
    std::vector<std::size_t> counts;
    const auto check = [&](const auto& solve) {
      test::spread_vector<double> x(runs);
      counts.push_back(solve(x, spla::monitor(b, 200, 1e-10)).iterations);
      for (const double element : test::joined(x)) CHECK(element == doctest::Approx(1));
    };
    check([&](auto& x, auto monitor) { return spla::krylov::cg(A, x, b, monitor); });
    check([&](auto& x, auto monitor) { return spla::krylov::bicgstab(A, x, b, monitor); });
    check([&](auto& x, auto monitor) { return spla::krylov::gmres(A, x, b, 20, monitor); });
    return counts;
  };
  const std::vector<std::size_t> usual = steps();
  spla::detail::rank_group& group = spla::detail::group_of("test", runs);
  group.acts_as_several = true;
  const std::vector<std::size_t> as_several = steps();
  for (std::size_t k = 0; k < usual.size(); ++k)
    CHECK(std::abs(static_cast<int>(usual[k] - as_several[k])) <= 1);
#if defined(SPLA_WITH_NCCL)
  const bool has_own_gpu = std::cmp_less_equal(test::rank_count(), spla::devices().size());
  CHECK((nccl_for(spla::default_context(), spla::device_memory{}, group) != nullptr) ==
        has_own_gpu);
#endif
  group.acts_as_several = false;
}

TEST_CASE("each allocation can fail on one rank alone") {
  std::mt19937 random(22);
  const auto runs = spla::distributed::partition::even(test::world(), 60);
  const auto rows = test::own_rows(runs, test::dominant_matrix<double>(random, 60, false));
  for (std::size_t failing = 0;; failing += 1 + failing / 64) {
    const auto allocator = std::make_shared<test::counting_allocator>();
    if (test::is_last_rank()) allocator->failing = failing;
    bool is_solved = false;
    try {
      const spla::context ctx(nullptr, allocator);
      const test::spread_matrix<double> A(ctx, test::world(), rows);
      const test::spread_vector<double> b(ctx, runs, 1.0);
      test::spread_vector<double> x(ctx, runs);
      spla::monitor monitor(ctx, b);
      const spla::distributed::smoothed_aggregation M(ctx, A, {.coarsest_rows = 5});
      is_solved = spla::krylov::gmres(ctx, A, x, b, 10, monitor, M).converged();
      CHECK(is_solved);
    } catch (const std::exception&) {
      CHECK((!test::is_last_rank() || allocator->made > failing));
    }
    CHECK(test::is_same_on_all_ranks(is_solved ? 1 : 0));
    CHECK(allocator->live == 0);
    int was_refused = allocator->made > failing ? 1 : 0;
    MPI_Bcast(&was_refused, 1, MPI_INT, test::rank_count() - 1, test::world());
    if (was_refused == 0) break;
  }
}
