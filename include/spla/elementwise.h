// Sums, differences and other entry-by-entry operations on two matrices.
//   spla::add(2.0, A, -1.0, B, C);  // C = 2 A - B
#pragma once

#include <spla/algebra/elementwise.h>
