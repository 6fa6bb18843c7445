// Builds a matrix from unordered triplets.
//   spla::assemble(A, n, n, rows, columns, values);  // duplicates are added
#pragma once

#include <spla/algebra/assemble.h>
