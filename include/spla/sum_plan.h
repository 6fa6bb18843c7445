// The pattern of a sum of two sparse matrices, found once for many sets of values.
//   spla::sum_plan plan(A, B);
//   plan.add(1.0, A, 0.5, B, C);
#pragma once

#include <spla/algebra/elementwise.h>
