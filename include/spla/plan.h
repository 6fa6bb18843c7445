// A matrix analysed once, for fast products with many vectors.
//   spla::spmv_plan plan(A);
//   spla::multiply(plan, x, y);
#pragma once

#include <spla/plan/plan.h>
