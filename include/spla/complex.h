// A complex number for host and device code.
//   double modulus = spla::abs(spla::complex<double>(3, 4));
#pragma once

#include <spla/core/complex.h>
