// A matrix in hybrid ELL and COO format that owns its arrays, and its view.
//   spla::hyb_matrix<int, double, spla::host_memory> hybrid(A);
#pragma once

#include <spla/formats/hyb_matrix.h>
#include <spla/multiply/dense.h>
#include <spla/multiply/padded.h>
