// Function objects for transforms, semirings and `elementwise`.
//   std::transform(x.begin(), x.end(), y.begin(), spla::sqrt_functor<double>());
#pragma once

#include <spla/core/functional.h>
