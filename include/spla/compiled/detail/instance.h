// The compiled library has one source file for each choice of types, which holds only this macro.
#pragma once

#include <spla/compiled/detail/eigenpairs.h>
#include <spla/compiled/detail/factor.h>
#include <spla/compiled/detail/multigrid.h>
#include <spla/compiled/detail/products.h>
#include <spla/compiled/detail/solver.h>

#define SPLA_COMPILE(T, Space, Index)                                  \
  template struct spla::detail::compiled_products<T, Space, Index>;    \
  template struct spla::detail::compiled_survey<T, Space, Index>;      \
  template struct spla::detail::compiled_eigensolver<T, Space, Index>; \
  template class spla::compiled::plan<T, Space, Index>;                \
  template class spla::compiled::solver<T, Space, Index>;              \
  template class spla::compiled::factor<T, Space, Index>;              \
  template class spla::compiled::batch<T, Space, Index>;               \
  template class spla::compiled::multigrid<T, Space, Index>
