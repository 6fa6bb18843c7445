// Some rows and columns of a matrix, as a new matrix.
//   spla::submatrix(A, rows, spla::index_range(0, 10), B);
#pragma once

#include <spla/algebra/submatrix.h>
