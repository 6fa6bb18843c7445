// The default ordering against METIS, threaded Scotch and SuiteSparse's AMD: the time to order the
// graph of A + A^T, and the entries of its Cholesky factor.
#include <omp.h>
#include <suitesparse/amd.h>

#include <cstdint>
#include <cstdio>
#include <iostream>

// After <cstdint> and <cstdio>, which it needs.
#include <scotch/scotch.h>

#include "direct_systems.h"

namespace {

using spla::detail::host_pattern;
using order_list = std::vector<int>;

order_list by_amd(const host_pattern& graph) {
  const std::vector<int> offsets(graph.offsets.begin(), graph.offsets.end());
  order_list order(graph.size());
  if (amd_order(graph.size(), offsets.data(), graph.columns.data(), order.data(), nullptr,
                nullptr) != AMD_OK)
    throw std::runtime_error("AMD failed");
  return order;
}

order_list by_scotch(const host_pattern& pattern) {
  const std::vector<int> offsets(pattern.offsets.begin(), pattern.offsets.end());
  order_list order(pattern.size());
  SCOTCH_Context context;
  SCOTCH_Graph graph;
  SCOTCH_Graph threaded;
  SCOTCH_Strat strategy;
  const bool failed =
      SCOTCH_contextInit(&context) != 0 || SCOTCH_graphInit(&graph) != 0 ||
      SCOTCH_graphInit(&threaded) != 0 || SCOTCH_stratInit(&strategy) != 0 ||
      SCOTCH_contextThreadSpawn(&context, omp_get_max_threads(), nullptr) != 0 ||
      SCOTCH_graphBuild(&graph, 0, pattern.size(), offsets.data(), nullptr, nullptr, nullptr,
                        offsets.back(), pattern.columns.data(), nullptr) != 0 ||
      SCOTCH_contextBindGraph(&context, &graph, &threaded) != 0 ||
      SCOTCH_graphOrder(&threaded, &strategy, nullptr, order.data(), nullptr, nullptr, nullptr) !=
          0;
  if (failed) throw std::runtime_error("Scotch failed");
  SCOTCH_stratExit(&strategy);
  SCOTCH_graphExit(&threaded);
  SCOTCH_graphExit(&graph);
  SCOTCH_contextExit(&context);
  return order;
}

void measure(const bench::direct_problem& problem) {
  const bench::host_matrix& A = problem.A;
  if (A.num_rows != A.num_cols) return;
  const host_pattern graph =
      spla::detail::graph_of_edges(static_cast<int>(A.num_rows), [&](const auto& visit) {
        for (int row = 0; row < static_cast<int>(A.num_rows); ++row) {
          for (int k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k)
            visit(row, A.column_indices[k]);
        }
      });
  std::printf("%-20s", problem.name.c_str());
  const auto rate = [&](const char* who, const auto& find) {
    order_list order;
    const double time = bench::milliseconds(1, [&] { order = find(graph); });
    order_list sorted = order;
    std::ranges::sort(sorted);
    if (sorted != spla::detail::natural_order(graph))
      throw std::runtime_error(std::string(who) + " gave no permutation");
    const auto entries = static_cast<double>(spla::detail::rated_order(graph, order).entries);
    std::printf(" | %s %8.1f ms, %9.3f M", who, time, entries / 1e6);
  };
  rate("spla", [](const host_pattern& each) { return spla::detail::automatic_order(each, {}); });
  rate("METIS",
       [](const host_pattern& each) { return spla::detail::metis_order({"METIS", {}}, each); });
  rate("Scotch", by_scotch);
  rate("AMD", by_amd);
  std::printf("\n");
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Compares orderings for a sparse factor.");
  bench::system_choices choices{{"poisson:40", "poisson:100", "poisson2d:1000", "elasticity:30",
                                 "power-law:10000", "power-law:100000"}};
  choices.add_to(app, false);
  CLI11_PARSE(app, argc, argv);
  choices.for_each(measure);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
