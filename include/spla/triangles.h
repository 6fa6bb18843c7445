// The lower and upper triangles of a matrix.
//   spla::lower_triangle(A, B, -1);  // without the diagonal
#pragma once

#include <spla/algebra/kept_entries.h>
