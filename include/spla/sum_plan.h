// The pattern of a sum of two sparse matrices, found once for many sets of values.
#pragma once

#include <spla/algebra/elementwise.h>
