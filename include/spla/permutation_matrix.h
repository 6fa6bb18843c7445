// A permutation matrix that owns its array, and its view.
//   spla::permutation_matrix<int, spla::host_memory>(n, columns).symmetric_permute(A);
#pragma once

#include <spla/formats/permutation_matrix.h>
#include <spla/multiply/permutation.h>
