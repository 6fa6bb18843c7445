// Removes a matrix's small entries.
//   spla::drop_small_entries(A, B, 1e-12);
#pragma once

#include <spla/algebra/kept_entries.h>
