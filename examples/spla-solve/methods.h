// The solvers and preconditioners on offer, and which go together.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace spla_solve {

enum class solver : std::uint8_t {
  cholesky,
  cg,
  cr,
  minres,
  ldlt,
  lu,
  bicgstab,
  bicg,
  gmres,
  lsqr,
  cgls,
  qr
};

enum class preconditioner : std::uint8_t {
  none,
  norms,
  jacobi,
  block_jacobi,
  ilu0,
  ic0,
  gauss_seidel,
  ainv,
  amg,
  // Only `spla::solve` chooses these.
  factor,
  ilut,
  classical,
  saddle
};

// In the order of the enumerators.
inline constexpr std::array<std::string_view, 12> solver_names{
    "cholesky", "cg",   "cr",    "minres", "ldlt", "lu",
    "bicgstab", "bicg", "gmres", "lsqr",   "cgls", "qr"};
inline constexpr std::array<std::string_view, 9> preconditioner_names{
    "none", "norms", "jacobi", "block-jacobi", "ilu0", "ic0", "gauss-seidel", "ainv", "amg"};

constexpr std::string_view name_of(solver method) {
  return solver_names.at(static_cast<std::size_t>(method));
}

constexpr std::string_view name_of(preconditioner method) {
  if (method == preconditioner::factor) return "ldlt";
  if (method == preconditioner::ilut) return "ilut";
  if (method == preconditioner::classical) return "classical-amg";
  if (method == preconditioner::saddle) return "saddle-point";
  return preconditioner_names.at(static_cast<std::size_t>(method));
}

constexpr bool is_least_squares(solver method) { return method >= solver::lsqr; }

constexpr bool needs_hermitian(solver method) { return method <= solver::ldlt; }

constexpr bool is_factor(solver method) {
  return method == solver::cholesky || method == solver::ldlt || method == solver::lu;
}

struct method_pair {
  solver iteration;
  preconditioner helper;

  bool operator==(const method_pair&) const = default;

  [[nodiscard]] constexpr bool fits() const {
    switch (iteration) {
      case solver::cholesky:
      case solver::ldlt:
      case solver::lu:
      case solver::lsqr:
      case solver::qr:
        return helper == preconditioner::none;
      case solver::cgls:
        return helper <= preconditioner::norms;
      case solver::bicg:  // for these, that of the adjoint is the adjoint
        return helper <= preconditioner::ilu0;
      default:
        return true;
    }
  }
};

}  // namespace spla_solve
