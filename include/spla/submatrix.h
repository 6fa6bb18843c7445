// Some rows and columns of a matrix, as a new matrix.
#pragma once

#include <spla/algebra/submatrix.h>
