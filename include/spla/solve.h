// Solves any sparse system by a method that suits it, and checks the answer; link `spla::dense`.
//   const spla::solve_report report = spla::solve(A, x, b);
//   std::cout << report;
#pragma once

#include <spla/solve/solver.h>
