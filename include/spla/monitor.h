// The stopping test of an iterative solve, and its history of residuals.
//   spla::monitor<double> monitor(b, 1000, 1e-8);  // iteration limit, relative tolerance
#pragma once

#include <spla/iterative/monitor.h>
