// The transpose of a matrix, as a copy. `transposed(A)` gives it as a view.
#pragma once

#include <spla/algebra/transpose.h>
