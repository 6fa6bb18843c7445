// What a caller can ask of `spla::solve`.
#pragma once

#include <spla/direct/ordering.h>

#include <cstddef>
#include <cstdint>
#include <functional>

namespace spla {

/// The limits of `spla::solve`. None of them is needed for a right answer.
struct solve_options {
  /// The most steps that one iterative method may take for one right-hand side.
  std::size_t iteration_limit = 5000;

  /// A factor that would take more than either is not made.
  double max_factor_flops = 1e14;
  std::size_t max_factor_bytes = SIZE_MAX;

  /// For the sparse factors.
  direct::ordering order = direct::ordering::automatic();

  /// If it is set, an iterative method calls it every few steps, with its steps so far and its
  /// residual over that of x = 0.
  std::function<void(std::size_t steps, double residual)> progress = nullptr;
};

}  // namespace spla
