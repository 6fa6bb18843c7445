// Products, solvers and factors that are already compiled, for the CMake target spla::compiled.
//   const spla::solve_report report = spla::compiled::solve(A, x, b);
//   spla::compiled::factor factor(A);
//   factor.solve(x, b);
#pragma once

#include <spla/compiled/eigenpairs.h>
#include <spla/compiled/factor.h>
#include <spla/compiled/multigrid.h>
#include <spla/compiled/products.h>
#include <spla/compiled/solver.h>
#include <spla/core/interruption.h>
