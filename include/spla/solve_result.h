// How an iterative solve ended.
//   if (auto result = spla::krylov::cg(A, x, b); !result.converged()) std::cerr << result;
#pragma once

#include <spla/iterative/solve_result.h>
