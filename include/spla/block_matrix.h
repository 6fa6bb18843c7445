// One matrix from a table of blocks.
//   spla::block_matrix(C, {{A, spla::transposed(B)}, {B, {}}});
#pragma once

#include <spla/algebra/block_matrix.h>
