// The problems of the sparse Cholesky benchmarks, and their command line.
#pragma once

#include <spla/direct/cholesky.h>
#include <spla/gallery/elasticity.h>
#include <spla/gallery/poisson.h>

#include "direct_problems.h"

namespace bench {

struct cholesky_choices {
  std::vector<std::size_t> poisson{40, 64};
  std::vector<std::size_t> elasticity{30};
  std::vector<std::string> orderings{"metis", "minimum-degree"};

  void add_to(CLI::App& app) {
    app.add_option("--poisson", poisson, "Sides of 7-point grids");
    app.add_option("--elasticity", elasticity, "Sides of elastic cubes");
    app.add_option("--orderings", orderings)->check(CLI::IsMember(orderings));
  }

  // Calls measure(problem, ordering) for each pair.
  template <class Measure>
  void for_each(const Measure& measure) const {
    const auto with_each_ordering = [&](const std::string& kind, std::size_t side,
                                        const auto& make) {
      direct_problem problem;
      make(problem.A, side);
      problem.b = spla::random_array<double>(problem.A.num_rows);
      for (const std::string& order : orderings) {
        problem.name = spla::detail::join(kind, " ", side, "^3, ", order);
        measure(problem, order == "metis" ? spla::direct::metis_ordering()
                                          : spla::direct::ordering::minimum_degree());
      }
    };
    for (const std::size_t side : poisson) {
      with_each_ordering("Poisson", side,
                         [](auto& A, auto n) { spla::gallery::poisson7pt(A, n, n, n); });
    }
    for (const std::size_t side : elasticity) {
      with_each_ordering("elasticity", side,
                         [](auto& A, auto n) { spla::gallery::elasticity3d(A, n, n, n); });
    }
  }
};

}  // namespace bench
