// Copies between any two containers or views.
//   spla::copy(A, B);
#pragma once

#include <spla/formats/store_triplets.h>
