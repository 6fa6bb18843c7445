// Converts between any two formats, memory spaces and element types.
//   spla::convert(A, D);  // from sparse to dense
#pragma once

#include <spla/formats/store_triplets.h>
