// Sums, differences and other entry-by-entry operations on two matrices.
#pragma once

#include <spla/algebra/elementwise.h>
