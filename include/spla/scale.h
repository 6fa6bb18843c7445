// Scales a matrix's rows or columns in place.
//   spla::scale_rows(A, x);  // A = diag(x) A
#pragma once

#include <spla/algebra/scale.h>
