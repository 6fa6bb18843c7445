// Matrix norms.
//
// Each takes any sparse or dense matrix and adds duplicates first. The result has the matrix's real
// type, or is a double for integers. It is 0 with no entries and NaN if an entry is. Each waits,
// and throws `format_exception` for a broken sparse matrix.
#pragma once

#include <spla/algebra/norms.h>
