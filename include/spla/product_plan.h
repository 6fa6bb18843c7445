// The pattern of a product of two sparse matrices, found once for many sets of values.
//   spla::product_plan plan(A, B);
//   plan.multiply(A, B, C);
#pragma once

#include <spla/algebra/product_plan.h>
