// Solves with one triangle of a sparse matrix.
//   spla::triangular_plan plan(A, spla::triangle::lower);
//   plan.solve(x, b);
#pragma once

#include <spla/triangular/triangular_solve.h>
