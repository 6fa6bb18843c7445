// The systems of the solvers' benchmarks, and their command line.
#pragma once

#include <spla/direct/metis_ordering.h>
#include <spla/io/matrix_market.h>
#include <spla/transpose.h>

#include <CLI/CLI.hpp>
#include <filesystem>
#include <functional>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include "direct_timing.h"
#include "model_problems.h"

namespace bench {

// A system is a kind and a size, such as poisson:40, or else a real Matrix Market file. The kinds
// `recirculating` and `oseen` also take the diffusion on a unit square, as in oseen:108:1e-2.
inline direct_problem make_system(const std::string& name) {
  const auto peclet = [&](int n) {
    return 1 / (std::stod(name.substr(name.rfind(':') + 1)) * (n + 1));
  };
  using maker = std::pair<std::function<host_matrix(int)>, bool>;  // and whether it is definite
  const std::map<std::string, maker> makers{
      {"poisson", {[](int n) { return laplacian(n, 3); }, true}},
      {"poisson2d", {[](int n) { return laplacian(n, 2); }, true}},
      {"elasticity", {elasticity, true}},
      {"tetrahedra", {tetrahedra, true}},
      {"power-law", {power_law, true}},
      {"convection", {[](int n) { return convection(n, 3); }, false}},
      {"convection2d", {[](int n) { return convection(n, 2); }, false}},
      {"recirculating", {[&](int n) { return convection(n, 2, peclet(n)); }, false}},
      {"rotated", {rotated, true}},
      {"helmholtz", {helmholtz, false}},
      {"stokes", {[](int n) { return stokes(n); }, false}},
      {"oseen", {[&](int n) { return stokes(n, peclet(n)); }, false}},
      {"control", {control, false}}};
  direct_problem problem;
  const std::size_t colon = name.find(':');
  if (const auto kind = makers.find(name.substr(0, colon));
      kind != makers.end() && colon != std::string::npos) {
    const int size = std::stoi(name.substr(colon + 1));
    if (size < 2 || size > (kind->first == "power-law" ? 10'000'000 : 2000))
      throw std::runtime_error("the size of " + name + " is out of range");
    problem.name = name;
    problem.A = kind->second.first(size);
    problem.is_definite = kind->second.second;
  } else {
    problem.name = std::filesystem::path(name).stem().stem();
    spla::io::read_matrix_market_file(problem.A, name);
  }
  host_matrix transpose;
  spla::transpose(problem.A, transpose);
  problem.is_symmetric =
      problem.A.column_indices == transpose.column_indices && problem.A.values == transpose.values;
  problem.b = spla::random_array<double>(problem.A.num_rows);
  return problem;
}

struct system_choices {
  std::vector<std::string> systems;
  bool uses_metis = false;

  void add_to(CLI::App& app, bool takes_ordering = true) {
    app.add_option("systems", systems,
                   "Each a kind and size, such as poisson:40, or a real Matrix Market file")
        ->capture_default_str();
    if (takes_ordering)
      app.add_flag("--metis", uses_metis, "Order by METIS, and not by the default");
  }

  [[nodiscard]] spla::direct::ordering order() const {
    return uses_metis ? spla::direct::metis_ordering() : spla::direct::ordering::automatic();
  }

  template <class Measure>
  void for_each(const Measure& measure) const {
    for (const std::string& name : systems) {
      measure(make_system(name));
      std::cout.flush();
    }
  }
};

// Those for which docs/performance.md has cuDSS's times.
inline std::vector<std::string> large_systems() {
  return {"poisson:40",        "poisson:64",   "poisson:100", "poisson2d:1000", "convection:64",
          "convection2d:1000", "helmholtz:64", "stokes:500",  "control:40"};
}

inline std::vector<std::string> multigrid_systems() {
  return {"poisson:200", "rotated:1500", "convection:160", "convection2d:2000"};
}

}  // namespace bench
