// A matrix in ELLPACK format that owns its arrays, and its view.
//   spla::ell_matrix<int, double, spla::host_memory> padded(A);
#pragma once

#include <spla/formats/ell_matrix.h>
#include <spla/multiply/dense.h>
#include <spla/multiply/padded.h>
