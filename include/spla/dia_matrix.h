// A matrix in diagonal format that owns its arrays, and its view.
//   spla::dia_matrix<int, double, spla::host_memory> banded(A);
#pragma once

#include <spla/formats/dia_matrix.h>
#include <spla/multiply/dense.h>
#include <spla/multiply/padded.h>
