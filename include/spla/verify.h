// Checks a matrix's arrays and names the first fault, where a product would only give NaN.
//   spla::assert_is_valid_matrix(A);
#pragma once

#include <spla/formats/verify.h>
