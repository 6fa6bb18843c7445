// A matrix in coordinate format that owns its arrays, and its view.
//   spla::coo_matrix<int, double, spla::host_memory> triplets(A);
#pragma once

#include <spla/formats/coo_matrix.h>
