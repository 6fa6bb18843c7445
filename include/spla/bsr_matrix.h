// A matrix in block compressed sparse row format that owns its arrays, and its view.
//   spla::bsr_matrix<int, double, spla::host_memory> blocked(A, spla::block_shape{3, 3});
#pragma once

#include <spla/formats/bsr_matrix.h>
#include <spla/multiply/dense.h>
#include <spla/multiply/padded.h>
