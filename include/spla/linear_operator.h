// Operators that are known only by what they do to a vector.
//   struct twice : spla::linear_operator<double, spla::host_memory> {
//     using linear_operator::linear_operator;
//     void operator()(const auto& x, auto& y) const { spla::blas::axpby(x, x, y, 1, 1); }
//   };
#pragma once

#include <spla/iterative/linear_operator.h>
