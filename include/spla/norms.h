// Matrix norms.
//   double norm = spla::norm_frobenius(A);
#pragma once

#include <spla/algebra/norms.h>
