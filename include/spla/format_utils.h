// Goes between CSR's offsets and COO's row indices, takes out a matrix's diagonal, and counts what
// the padded formats would need.
#pragma once

#include <spla/algebra/format_utils.h>
