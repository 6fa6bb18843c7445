// The transpose of a matrix as a copy, where `transposed(A)` gives a view.
//   spla::transpose(A, B);
#pragma once

#include <spla/algebra/transpose.h>
