// The command line.
#pragma once

#include <CLI/CLI.hpp>
#include <algorithm>
#include <climits>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "attempt.h"

namespace spla_solve {

// A path that is empty was not given.
struct options {
  std::string matrix;
  std::string right_side;
  std::string solution;
  std::string pattern_picture;
  std::string convergence_picture;
  std::optional<solver> iteration;
  std::optional<preconditioner> helper;
  std::string space = "auto";
  solve_settings settings;
  bool keeps_unconverged = false;
  std::string help;  // if this is set, it is all that is wanted
};

// Known apart from the rest, so that a fault in the rest is reported as JSON too.
inline bool asks_for_json(const std::vector<std::string>& arguments) {
  const auto end = std::ranges::find(arguments, "--");
  return std::any_of(arguments.begin(), end, [](const std::string& word) {
    return word == "--json" || word.starts_with("--json=");
  });
}

template <class Method, std::size_t Count>
void add_method_option(CLI::App& app, const std::string& flags, std::optional<Method>& chosen,
                       const std::array<std::string_view, Count>& names) {
  const auto choose = [&](const std::string& name) {
    chosen = static_cast<Method>(std::ranges::find(names, name) - names.begin());
  };
  app.add_option_function<std::string>(flags, choose, "By default, chosen from the matrix")
      ->check(CLI::IsMember(std::vector<std::string>(names.begin(), names.end())));
}

// Throws `bad_input`.
inline options parse_options(std::vector<std::string> arguments) {
  options given;
  CLI::App app("Solves A x = b, or the least-squares problem if A is not square.", "spla-solve");
  const auto add_path = [&](const char* flags, std::string& path, const char* meaning) {
    return app.add_option(flags, path, meaning)->type_name("FILE")->check([](const auto& text) {
      return std::string(text.empty() ? "the file name is empty" : "");
    });
  };
  const auto add_count = [&](const char* flag, std::size_t& count, int least, const char* meaning) {
    app.add_option(flag, count, meaning)->check(CLI::Range(least, INT_MAX))->capture_default_str();
  };
  add_path("matrix", given.matrix, "A: Matrix Market or spla binary, gzipped or not")->required();
  add_path("rhs", given.right_side, "b, in the same formats; by default all ones");
  add_path("-o,--output", given.solution, "Write x as Matrix Market, if the solve converges");
  app.add_flag("--keep-unconverged", given.keeps_unconverged,
               "Write the best x even if it does not");
  add_method_option(app, "-s,--solver", given.iteration, solver_names);
  add_method_option(app, "-p,--preconditioner", given.helper, preconditioner_names);
  app.add_option("-t,--tolerance", given.settings.tolerance,
                 "The residual to reach, relative to b; with no method named, rounding level")
      ->capture_default_str();
  add_count("--limit", given.settings.limit, 0, "The most steps of each attempt");
  add_count("--restart", given.settings.restart, 1, "The steps after which gmres restarts");
  add_count("--block-size", given.settings.block_size, 1, "The size of block-jacobi's blocks");
  app.add_option("--on", given.space, "Where to solve; auto is the device if there is a GPU")
      ->check(CLI::IsMember({"auto", "host", "device"}))
      ->capture_default_str();
  add_path("--spy", given.pattern_picture, "Draw the pattern of A as SVG");
  add_path("--chart", given.convergence_picture, "Draw the residuals as SVG");
  app.add_flag("--json")
      ->description("Print one JSON object and nothing else")
      ->disable_flag_override();
  app.footer("Exit status: 0 converged, 1 not converged, 2 bad input, 3 any other failure.");

  std::ranges::reverse(arguments);  // as CLI11 wants them
  try {
    app.parse(arguments);
  } catch (const CLI::CallForHelp&) {
    given.help = app.help();
  } catch (const CLI::ParseError& error) {
    throw bad_input(std::string(error.what()) + "; see --help");
  }
  given.settings.has_own_tolerance = app.count("--tolerance") != 0;
  // From 1 on, x = 0 would pass for a solution.
  if (std::isnan(given.settings.tolerance) || given.settings.tolerance < 0 ||
      given.settings.tolerance >= 1) {
    throw bad_input("--tolerance must be at least 0 and less than 1");
  }
  return given;
}

}  // namespace spla_solve
