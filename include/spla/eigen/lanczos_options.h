// The settings of `lanczos`.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace spla::eigen {

/// What `lanczos` looks for, and when it stops. The most extreme value comes first.
template <class = void>
struct lanczos_options {
  /// The largest eigenvalues, or else the smallest; by value, not by modulus.
  bool largest = true;
  /// The residual allowed, relative to the modulus of the pair's eigenvalue. The default is 1e-10
  /// in double precision and 1e-5 in single.
  std::optional<double> tolerance = std::nullopt;
  /// The limit on restart cycles, each of which fills the basis. At least one is run.
  std::size_t iteration_limit = 1000;
  /// The basis vectors for k eigenvalues: 30 + 8 k by default, and never fewer than 3 k.
  std::optional<std::size_t> basis_size = std::nullopt;
};

// NOLINTBEGIN(readability-identifier-naming,cppcoreguidelines-use-enum-class): CUSP's names

/// The smallest or the largest eigenvalues.
enum SpectrumPart : std::uint8_t { SA, LA };

#pragma push_macro("None")  // Xlib's
#undef None
/// Either way, `lanczos` keeps its basis orthogonal.
enum ReorthStrategy : std::uint8_t { None, Full };
#pragma pop_macro("None")

/// The settings as CUSP spells them. With these the values ascend, as CUSP's do.
template <std::floating_point T>
struct lanczos_options<T> {
  SpectrumPart eigPart = LA;
  /// As `tolerance`, which is the default if this is negative.
  T tol = static_cast<T>(1e-4);
  /// As `iteration_limit`, which is the default if this is 0.
  std::size_t maxIter = 0;

  /// These change nothing: vectors are written whenever they are given, and the residuals decide
  /// when to stop.
  bool computeEigVecs = false;
  bool verbose = false;
  ReorthStrategy reorth = Full;
  std::size_t minIter = 0;
  std::size_t extraIter = 10;
  std::size_t stride = 10;
};

// NOLINTEND(readability-identifier-naming,cppcoreguidelines-use-enum-class)

}  // namespace spla::eigen
