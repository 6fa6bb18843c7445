// A problem that is spread over the ranks of MPI. Each memory space has its own source file.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "attempt.h"
#include "description.h"
#include "input.h"

namespace spla_solve {

// Every member is collective.
class spread_problem {
 public:
  spread_problem() = default;
  spread_problem(const spread_problem&) = delete;
  spread_problem& operator=(const spread_problem&) = delete;
  virtual ~spread_problem() = default;

  [[nodiscard]] virtual description describe() const = 0;
  virtual chosen_outcome solve(const solve_settings& settings) = 0;

  // |b - A x| / |b|
  [[nodiscard]] virtual double relative_residual() const = 0;
  virtual void write_solution(const std::string& path) const = 0;
};

struct problem_files {
  std::optional<input_file> matrix;
  std::optional<input_file> right_side;
  bool is_complex = false;
};

std::unique_ptr<spread_problem> spread_on_host(const problem_files& files);

// This exists only in a build with CUDA. It gives each rank a GPU.
std::unique_ptr<spread_problem> spread_on_device(const problem_files& files);

}  // namespace spla_solve
