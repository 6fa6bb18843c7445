// One try at a problem with one pair of methods, or with those of `spla::solve`.
// Each memory space has its own source file.
#pragma once

#include <spla/solve/report.h>

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "methods.h"
#include "problem.h"

namespace spla_solve {

struct solve_settings {
  double tolerance = 1e-8;
  bool has_own_tolerance = false;
  std::size_t limit = 5000;
  std::size_t restart = 50;
  std::size_t block_size = 3;
  std::function<void(std::size_t steps, double residual)> progress;  // may be empty
};

struct outcome {
  method_pair methods{};
  std::optional<std::string> setup_error;  // if there is one, nothing below is set
  spla::solve_result result;
  std::vector<double> history;  // the residuals, over that of x = 0
  double setup_seconds = 0;
  double solve_seconds = 0;

  [[nodiscard]] bool converged() const { return !setup_error && result.converged(); }
};

struct chosen_outcome {
  spla::solve_report report;
  std::string error;  // empty if there is an answer
};

// Leaves x as it was if there is no answer.
template <class T>
chosen_outcome solve_on_host(const problem<T>& system, const solve_settings& settings,
                             std::vector<T>& x);

// Starts from zero, and leaves its answer in x.
template <class T>
outcome attempt_on_host(const problem<T>& system, method_pair methods,
                        const solve_settings& settings, std::vector<T>& x);

// These three exist only in a build with CUDA. The name is empty if there is no usable GPU.
std::string gpu_name();

template <class T>
chosen_outcome solve_on_device(const problem<T>& system, const solve_settings& settings,
                               std::vector<T>& x);

template <class T>
outcome attempt_on_device(const problem<T>& system, method_pair methods,
                          const solve_settings& settings, std::vector<T>& x);

}  // namespace spla_solve
