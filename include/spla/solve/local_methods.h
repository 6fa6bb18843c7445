// Makes each method of `spla::solve`, for a matrix in one process.
#pragma once

#include <spla/solve/factor_methods.h>
#include <spla/solve/least_squares_methods.h>

#include <memory>

namespace spla::detail {

template <class Index, class T, class Space>
struct local_methods {
  using halo_type = no_halo;
  template <class Preconditioner>
  using bicgstab_with = bicgstab_method_of<Index, T, Space, Preconditioner>;

  static std::unique_ptr<solution_method<Index, T, Space>> make(solve_method kind) {
    using namespace direct;
    switch (kind) {
      case solve_method::cholesky:
        return std::make_unique<factor_method_of<cholesky_analysis, cholesky, Index, T, Space>>();
      case solve_method::ldlt:
        return std::make_unique<factor_method_of<ldlt_analysis, ldlt, Index, T, Space>>();
      case solve_method::lu:
        return std::make_unique<factor_method_of<lu_analysis, lu, Index, T, Space>>();
      case solve_method::multigrid_cg:
        return std::make_unique<multigrid_cg_method<Index, T, Space>>();
      case solve_method::ilu_bicgstab:
        return std::make_unique<bicgstab_with<precond::ilu0<T, Space, Index>>>();
      case solve_method::ilut_bicgstab:
        return std::make_unique<bicgstab_with<precond::ilut<T, Space, Index>>>();
      case solve_method::multigrid_bicgstab:
        return std::make_unique<bicgstab_with<precond::classical_multigrid<Index, T, Space>>>();
      case solve_method::saddle_bicgstab:
        return std::make_unique<bicgstab_with<precond::block_preconditioner<T, Space, Index>>>();
      case solve_method::dense_qr:
        return std::make_unique<dense_qr_method<Index, T, Space>>();
      case solve_method::augmented_ldlt:
      case solve_method::cgls:
        break;
    }
    return std::make_unique<cgls_method_of<Index, T, Space>>(kind == solve_method::augmented_ldlt);
  }
};

}  // namespace spla::detail
