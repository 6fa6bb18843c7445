// The orderings of the sparse factors.
#include <spla/direct/cholesky.h>
#include <spla/direct/metis_ordering.h>

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <random>
#include <vector>

#if defined(_OPENMP)
#include <omp.h>
#endif

#include "cholesky_reference.h"

namespace test::orderings {
namespace {

using spla::direct::cholesky_analysis;
using spla::direct::ordering;
using list = entry_list<double>;

// A graph's Laplacian plus the identity.
struct graph : list {
  explicit graph(int size) : list(diagonal_matrix(std::vector<double>(size, 1))) {}

  [[nodiscard]] int size() const { return static_cast<int>(rows); }

  void join(int v, int w) {
    if (v == w) return;
    entries.insert(entries.end(), {{v, w, -1}, {w, v, -1}});
    entries[v].value += 1;
    entries[w].value += 1;
  }

  // On the vertices from `first` on.
  void add_grid(const std::vector<int>& sides, int first = 0) {
    const int count = std::reduce(sides.begin(), sides.end(), 1, std::multiplies());
    for (int v = 0; v < count; ++v) {
      int stride = 1;
      for (const int side : sides) {
        if (v / stride % side != 0) join(first + v, first + v - stride);
        stride *= side;
      }
    }
  }

  [[nodiscard]] graph renumbered(std::mt19937& random) const {
    std::vector<int> numbers(rows);
    std::iota(numbers.begin(), numbers.end(), 0);
    std::ranges::shuffle(numbers, random);
    graph result(size());
    for (const auto& e : entries) {
      if (e.row > e.column) result.join(numbers[e.row], numbers[e.column]);
    }
    return result;
  }

  [[nodiscard]] auto analysis(const ordering& order) const {
    return cholesky_analysis(csr(), order);
  }

  [[nodiscard]] std::size_t fill(const ordering& order) const {
    return analysis(order).cost().entries;
  }
};

graph grid(const std::vector<int>& sides) {
  graph made(std::reduce(sides.begin(), sides.end(), 1, std::multiplies()));
  made.add_grid(sides);
  return made;
}

// Each new vertex joins two, chosen by their degrees.
graph network(std::mt19937& random, int size) {
  graph made(size);
  std::vector<int> ends{0};
  for (int v = 1; v < size; ++v) {
    const int first = ends[below(random, static_cast<int>(ends.size()))];
    const int second = ends[below(random, static_cast<int>(ends.size()))];
    made.join(v, first);
    if (second != first) made.join(v, second);
    ends.insert(ends.end(), {v, first, v, second});
  }
  return made;
}

// With so many unknowns at each vertex.
graph with_twins(const graph& nodes, int count) {
  graph made(count * nodes.size());
  for (const auto& e : nodes.entries) {
    if (e.row < e.column) continue;
    for (int i = 0; i < count; ++i) {
      for (int j = 0; j < (e.row == e.column ? i : count); ++j)
        made.join(count * e.row + i, count * e.column + j);
    }
  }
  return made;
}

std::vector<graph> awkward_graphs(std::mt19937& random) {
  graph islands(900);
  islands.add_grid({20, 20});
  islands.add_grid({300}, 450);
  graph bordered(903);
  bordered.add_grid({30, 30});
  graph star(500);
  graph clique_with_tail(400);
  for (int v = 0; v < 900; ++v) {
    bordered.join(v, 900 + v % 2);
    if (v < 500) star.join(v, 0);
    for (int w = 0; v < 170 && w < v; ++w) clique_with_tail.join(v, w);
    if (v >= 170 && v < 400) clique_with_tail.join(v, v - 1);
  }
  return {graph(400),
          grid({1000}),
          grid({9, 9, 9}),
          islands,
          bordered,
          star,
          clique_with_tail,
          network(random, 700),
          with_twins(grid({18, 15}), 3)};
}

TEST_CASE("property: nested dissection orders any graph, and the analysis counts its factor") {
  std::mt19937 random(1);
  for (const graph& given : awkward_graphs(random)) {
    CAPTURE(given.size());
    for (const graph& each : {given, given.renumbered(random)}) {
      const auto analysis = each.analysis(ordering::nested_dissection());
      const auto lengths = factor_lengths(each, to_std(analysis.permutation().permutation));
      CHECK(analysis.cost().entries == std::reduce(lengths.begin(), lengths.end()));
      CHECK(analysis.cost().entries <= 3 * each.fill(spla::direct::metis_ordering()) / 2);
      CHECK(each.fill(ordering::automatic()) <= analysis.cost().entries);
      // The matrix takes a vector of ones to itself.
      array<double> x(each.rows, 1);
      spla::direct::cholesky(each.csr(), analysis).solve(x, x);
      CHECK(
          std::ranges::all_of(to_std(x), [](double value) { return std::abs(value - 1) < 1e-11; }));
    }
  }
}

// With its first levels cut as those of a large matrix on the device are.
ordering cut_level_by_level() {
  using namespace spla::detail;  // NOLINT(google-build-using-namespace)
  return ordering_access::make([](const order_request& /*request*/, const host_pattern& pattern) {
    return dissection_order(pattern, [](const weighted_graph& whole) {
      return top_levels<space>(spla::default_context(), whole).labels();
    });
  });
}

TEST_CASE("property: cutting all the parts of a level at once fills about as little") {
  std::mt19937 random(2);
  std::vector<graph> graphs = awkward_graphs(random);
  // Large enough to be coarsened, with diagonals that spoil the levels of a search.
  graph& uneven = graphs.emplace_back(grid({100, 90}));
  for (int v = 101; v < 9000; ++v) {
    if (v % 100 != 0 && below(random, 2) == 0) uneven.join(v, v - 101);
  }
  for (const graph& given : graphs) {
    CAPTURE(given.size());
    const graph each = given.renumbered(random);
    const auto analysis = each.analysis(cut_level_by_level());
    CHECK(analysis.cost().entries <= 5 * each.fill(ordering::nested_dissection()) / 4);
    CHECK(to_std(analysis.permutation().permutation) ==
          to_std(each.analysis(cut_level_by_level()).permutation().permutation));
    array<double> x(each.rows, 1);
    spla::direct::cholesky(each.csr(), analysis).solve(x, x);
    CHECK(std::ranges::all_of(to_std(x), [](double value) { return std::abs(value - 1) < 1e-11; }));
  }
}

TEST_CASE("the orderings avoid the fill that they are meant to") {
  graph arrow(400);
  for (int v = 1; v < 400; ++v) arrow.join(v, 0);
  CHECK(arrow.fill(ordering::natural()) == 400 * 401 / 2);
  CHECK(arrow.fill(ordering::minimum_degree()) == 799);
  CHECK(arrow.fill(ordering::nested_dissection()) == 799);

  std::mt19937 random(3);
  const graph chain = grid({300}).renumbered(random);
  CHECK(chain.fill(ordering::natural()) > 700);
  CHECK(chain.fill(ordering::reverse_cuthill_mckee()) == 599);

  const graph square = grid({40, 40});
  CHECK(square.fill(ordering::minimum_degree()) < square.fill(ordering::natural()) / 2);

  for (const graph& each : {grid({20, 20, 20}).renumbered(random), with_twins(grid({50, 40}), 2),
                            network(random, 3000)})
    CHECK(each.fill(ordering::automatic()) < 11 * each.fill(spla::direct::metis_ordering()) / 10);
}

#if defined(_OPENMP)
TEST_CASE("a large analysis is the same on any number of threads, and its factor solves") {
  std::mt19937 random(4);
  const graph large = grid({420, 240}).renumbered(random);
  const int threads = omp_get_max_threads();
  omp_set_num_threads(1);
  const auto alone = large.analysis(ordering::automatic());
  omp_set_num_threads(5);
  const auto together = large.analysis(ordering::automatic());
  const spla::direct::cholesky factor(large.csr(), together);
  omp_set_num_threads(threads);
  CHECK(to_std(alone.permutation().permutation) == to_std(together.permutation().permutation));
  CHECK(alone.cost().entries == together.cost().entries);
  array<double> x(large.rows, 1);
  factor.solve(x, x);
  CHECK(std::ranges::all_of(to_std(x), [](double value) { return std::abs(value - 1) < 1e-11; }));
}
#endif

}  // namespace
}  // namespace test::orderings
