// The products of a sparse matrix with a vector, a dense matrix or another sparse matrix.
//   spla::multiply(A, x, y);  // y = A x
#pragma once

#include <spla/multiply/multiply.h>
