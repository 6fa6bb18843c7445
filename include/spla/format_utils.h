// Converts between CSR offsets and COO row indices, extracts diagonals, and sizes padded formats.
//   spla::offsets_to_indices(A.row_offsets, rows);
#pragma once

#include <spla/algebra/format_utils.h>
